"""The rears that every set-up makes. Their keys are in `data/behaviours/common.toml`."""

from dataclasses import replace

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.parsing import known
from ..behaviours import generate_behaviour

ACTION = "rear"
REARS = ("high", "low")


def rear_up(anatomy: Anatomy, style: str = "high", fps: float = 30) -> Clip:
    """One rear, from the neutral pose back to it, with the hind feet planted throughout. Every species has the same."""
    style = known(style, REARS, "style of rear")
    (clip,) = generate_behaviour(anatomy, ACTION, "horse", fps, part=style)
    return replace(clip, recipe={"kind": "rear", "style": style, "fps": fps, "action": ACTION})
