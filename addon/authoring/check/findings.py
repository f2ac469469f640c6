"""What the checker can find, and how much of each it lets pass."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ....runtime.parsing import arguments, check_ranges, setting


@dataclass(frozen=True)
class Limits:
    """Lengths are in percent of the body length, which is the distance between fore and hind feet at rest."""

    slip: float = setting(3.0, 0, 1000, "How far planted feet may slide, in percent of the distance travelled")
    sink: float = setting(1.0, 0, 1000, "How deep a sole may go under the ground, in percent of the body length")
    one_shot_sink: float = setting(5.0, 0, 1000, "As Sink, for a clip that is neither a gait nor an idle")
    hover: float = setting(1.0, 0, 1000, "How high a planted sole may stay, in percent of the body length")
    drift: float = setting(0.5, 0, 1000, "How far a foot may move in an additive, in percent of the body length")
    seam: float = setting(0.1, 0, 1000, "How far a loop may end from its start, in percent of the body length")
    pop: float = setting(25.0, 0, 1000, "Degrees by which a leg joint may jump in one frame")
    stretch: float = setting(101.0, 0, 1000, "How far a leg may reach, in percent of its length when straight")
    footfalls: float = setting(10.0, 0, 1000, "How far apart blended clips may step, in percent of a stride")
    transition: float = setting(2.0, 0, 1000, "How far a clip may end from the next, in percent of the body length")
    ragdoll: float = setting(0.0, 0, 1000, "Degrees by which a pose may break the limits of a ragdoll")

    def __post_init__(self) -> None:
        check_ranges(self, "Limits")

    @classmethod
    def from_json(cls, data: Any) -> "Limits":
        return cls(**arguments(cls, data, "The limits"))


class Kind(NamedTuple):
    label: str
    unit: str
    cure: str
    """What the animator can do by hand."""
    repair: str = ""
    """What the repair does, where one is offered."""


KINDS = {
    "slip": Kind(
        "Feet slide",
        "% of the distance",
        "Move the planted feet back at one speed.",
        "Repair locks the planted feet to one speed.",
    ),
    "sink": Kind("Foot sinks", "% of body length", "Raise the foot.", "Repair brings the foot up onto the ground."),
    "hover": Kind(
        "Foot hovers", "% of body length", "Lower the foot.", "Repair brings the planted foot down onto the ground."
    ),
    "drift": Kind("Foot moves in an additive", "% of body length", "Keep the feet still, or follow it with leg IK."),
    "seam": Kind("Loop jumps", "% of body length", "Copy the first pose to the last frame.", "Repair closes the loop."),
    "pop": Kind("Knee pops", "degrees", "Smooth the bone's keys round this frame, or move its pole target."),
    "stretch": Kind("Leg over-stretches", "% of its length", "Lower the body here, or shorten the stride."),
    "footfalls": Kind(
        "Footfalls disagree",
        "% of a stride",
        "Blend only clips of one gait and lead.",
        "Repair shifts the phase to line up with the other clip.",
    ),
    "transition": Kind("Transition jumps", "% of body length", "Copy the pose across, or blend for longer."),
    "ragdoll": Kind("Pose breaks a ragdoll's limits", "degrees", "Press Widen Limits to Clips, or ease the pose."),
}


@dataclass(frozen=True)
class Finding:
    """The worst case of one kind in one clip."""

    kind: str
    clip: str
    phase: float
    bone: str
    foot: str | None
    value: float
    limit: float
    repair: dict[str, Any] | None = None
    """The settings of the repair that cures it; None if it takes the animator's hand."""
    other: str | None = None
    """The clip that it disagrees with."""
