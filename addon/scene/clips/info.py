"""What is stored beside a clip's keys: every field of a `Clip` but its arrays, which that class explains."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from ....runtime.arrays import Array
from ....runtime.clip import Clip, ClipKind, Origin
from ....runtime.parsing import Range
from ..storage.properties import Number, Size

FASTEST = 10_000
"""Frames a second: the most that a recipe may ask for."""

# A contact may run into a second lap, but is no longer than one.
_Phase = Annotated[float, Range(-0.999, 2.999)]
_LAP = 1.001
_Spans = tuple[tuple[_Phase, _Phase], ...]


@dataclass(frozen=True)
class Motion:
    """What a clip does."""

    loop: bool
    velocity: tuple[Number, Number]
    turn_rate: Number
    contacts: tuple[_Spans, _Spans, _Spans, _Spans]
    events: tuple[tuple[_Phase, str], ...]
    gait: str | None
    variant: str | None

    def __post_init__(self) -> None:
        if any(abs(lift - land) > _LAP for spans in self.contacts for land, lift in spans):
            raise ValueError("a contact is longer than its clip")


@dataclass(frozen=True)
class ClipInfo(Motion):
    """A clip's `Motion`, with its name, rate, kind and origin."""

    name: str
    fps: Size
    origin: Origin
    source: str | None
    reference: Literal["first_frame", "rest"] | None
    recipe: dict[str, Any]
    kind: ClipKind | None

    def __post_init__(self) -> None:
        super().__post_init__()
        action = self.recipe["action"] if self.recipe_kind == "captured" else self.recipe.get("action", "")
        if not (isinstance(self.recipe.get("kind", ""), str) and isinstance(action, str)):
            raise TypeError("a recipe's kind and action are names")

    @property
    def recipe_kind(self) -> str | None:
        """What made the clip: one of `jobs.clips.recipes.CLIP_BUILDERS`, or `captured`, `copy` or `take`."""
        return self.recipe.get("kind")

    @classmethod
    def of(cls, clip: Clip) -> "ClipInfo":
        return cls(**clip.metadata())

    def with_poses(self, poses: Array, **arrays: Any) -> Clip:
        return Clip(poses=poses, **arrays, **vars(self))
