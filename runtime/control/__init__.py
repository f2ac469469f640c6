# SPDX-License-Identifier: MIT
"""Controllers, cameras, crowds and recording."""

from .camera import Camera, View
from .crowd import Crowd
from .curve import Curve
from .pilot import MODES, Pilot
from .recorder import Recorder

__all__ = ["MODES", "Camera", "Crowd", "Curve", "Pilot", "Recorder", "View"]
