# SPDX-License-Identifier: MIT
"""Reading the channels that a clip holds, be they in its poses or among its curves."""

import numpy as np

from .arrays import Array
from .channels import Channel, Channels


def values_of(channel: Channel, poses: Array, curves: Channels) -> Array:
    """`[pose, width]` of a channel, to find where it changes. A curve that is missing never does, and is all zero."""
    if channel.kind in ("rotation", "location"):
        return poses[:, int(channel.target), np.s_[:4] if channel.kind == "rotation" else np.s_[4:]]
    return curves.get(channel, np.zeros((len(poses), channel.width)))
