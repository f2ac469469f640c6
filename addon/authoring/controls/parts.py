"""The parts of an animal that have controls, and which controls each has."""

from dataclasses import dataclass, field

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.errors import FootfallError
from ..posing.body import neck_and_head

STAGES = (("root",), ("trunk",), (*FEET, "head", "tail"), ("ears",))
"""A part may carry those of later stages, but does not move the others of its own."""
PARTS = tuple(part for stage in STAGES for part in stage)
LABELS = {
    "root": "Root",
    "trunk": "Trunk",
    "FL": "Front Left Leg",
    "FR": "Front Right Leg",
    "HL": "Hind Left Leg",
    "HR": "Hind Right Leg",
    "head": "Neck and Head",
    "tail": "Tail",
    "ears": "Ears or Trunk Tip",
}


@dataclass(frozen=True)
class ControlMap:
    """The bones of the animator's rig that clips are keyed on."""

    parts: dict[str, tuple[str, ...]]
    """The controls of each of `PARTS`."""
    switches: dict[str, float] = field(default_factory=dict)
    """The custom properties that steer the rig's constraints, by data path, and the values they are keyed at."""

    def __post_init__(self) -> None:
        if self.parts.keys() != set(PARTS):
            raise ValueError("its parts are not those of an animal")

    def with_part(self, part: str, bones: tuple[str, ...]) -> "ControlMap":
        """A map in which `bones` are the controls of `part`, and of no other."""
        if part not in PARTS:
            raise FootfallError(f"There is no part '{part}'. Choose from {', '.join(PARTS)}.")
        others = {key: tuple(name for name in names if name not in bones) for key, names in self.parts.items()}
        return ControlMap(others | {part: tuple(dict.fromkeys(bones))}, self.switches)


def bones_of_parts(anatomy: Anatomy) -> dict[str, list[int]]:
    """The game bones of each of `PARTS`."""
    legs = {
        foot: [*([] if leg.girdle is None else [leg.girdle]), *leg.segments, leg.foot, *leg.toes]
        for foot, leg in zip(FEET, anatomy.legs, strict=True)
    }
    return {
        "root": [0],
        "trunk": list(anatomy.spine),
        **legs,
        "head": neck_and_head(anatomy),
        "tail": list(anatomy.tail),
        "ears": [bone for chain in anatomy.danglers for bone in chain],
    }
