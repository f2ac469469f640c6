# SPDX-License-Identifier: MIT
"""A ragdoll set-up: plain data that an animator can edit and a file can hold."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

from ..errors import FootfallError
from ..parsing import parse

VERSION = 1
MOST_PARTS = 64
Group = Literal["trunk", "neck", "head", "tail", "forelegs", "hindlegs"]
GROUPS: tuple[Group, ...] = get_args(Group)


@dataclass(frozen=True)
class Part:
    """One rigid piece, jointed to its parent at its bone's origin. Points are in model space at rest, in metres."""

    bone: str
    parent: str | None
    """The bone of an earlier part; None for the first."""
    group: Group
    start: tuple[float, ...]
    """The centre of one end of its capsule."""
    end: tuple[float, ...]
    radius: float
    mass: float
    """Kilograms."""
    low: tuple[float, ...]
    """The least that it turns from rest on its parent: degrees about the animal's X (pitch), Y and Z."""
    high: tuple[float, ...]
    tips: tuple[tuple[float, ...], ...] = ()
    """Points of skin that stand out from the capsule and collide too, such as a nose or an antler."""

    def __post_init__(self) -> None:
        if any(len(triple) != 3 for triple in (self.start, self.end, self.low, self.high, *self.tips)):
            raise FootfallError(f"Ragdoll part '{self.bone}' needs three numbers for each point and limit.")
        if not (1e-5 < self.radius < 1e3 and 1e-9 < self.mass < 1e7):
            raise FootfallError(f"Ragdoll part '{self.bone}' needs a radius and a mass above zero.")
        if not all(-175 <= low <= high <= 175 for low, high in zip(self.low, self.high, strict=True)):
            raise FootfallError(f"Ragdoll part '{self.bone}' needs limits within 175 degrees, the low ones first.")


@dataclass(frozen=True)
class RagdollSetup:
    name: str
    parts: tuple[Part, ...]
    friction: float = 0.8
    """Against the ground."""
    tone: float = 0.25
    """How far joints resist being moved, from 0 (a rag) to 1 (nearly able to hold a limb out)."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.parts) <= MOST_PARTS:
            raise FootfallError(f"Ragdoll '{self.name}' has {len(self.parts)} parts. It needs 1 to {MOST_PARTS}.")
        if not (0 <= self.friction <= 5 and 0 <= self.tone <= 1):
            raise FootfallError(f"Ragdoll '{self.name}' needs a friction of 0 to 5 and a tone of 0 to 1.")
        earlier: list[str] = []
        for part in self.parts:
            if part.bone in earlier or (part.parent not in earlier if earlier else part.parent is not None):
                raise FootfallError(f"Ragdoll '{self.name}': part '{part.bone}' must come once, after its parent.")
            earlier.append(part.bone)

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}

    @classmethod
    def from_json(cls, data: Any) -> "RagdollSetup":
        if not isinstance(data, dict) or data.get("version") != VERSION:
            raise FootfallError("This ragdoll is damaged, or from a newer Footfall. Fit it again, or update.")
        return parse(cls, {key: value for key, value in data.items() if key != "version"}, "A ragdoll")
