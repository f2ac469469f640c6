"""A clip: dense poses, and what they mean."""

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from . import quat, rigid
from .arrays import Array
from .errors import FootfallError

Origin = Literal["original", "generated", "repaired", "grounded", "additive"]
Contacts = tuple[tuple[tuple[float, float], ...], ...]

MOST_FRAMES = 100_000
"""In a clip that is read from an action or a file."""
NO_CONTACTS: Contacts = ((), (), (), ())
ALWAYS_DOWN: Contacts = (((0.0, 1.0),),) * 4


@dataclass(frozen=True, eq=False)
class Clip:
    """Evenly sampled poses. *Phase* is time as a share of the clip, 0 to 1."""

    name: str
    poses: Array
    """`[frames + 1, bone, 7]` float32 local poses. A loop's last repeats its first; a held pose has two."""
    fps: float
    loop: bool = False
    velocity: tuple[float, float] = (0.0, 0.0)
    """Metres a second over the ground, in model X and Y, at which the planted feet stand still."""
    turn_rate: float = 0.0
    """Radians a second about Z, to the left, at which the planted feet stand still."""
    contacts: Contacts = NO_CONTACTS
    """For each foot, its `(land, lift)` phases. `lift` passes 1 where a contact wraps round a loop."""
    events: tuple[tuple[float, str], ...] = ()
    """`(phase, name)`."""
    gait: str | None = None
    """`walk`, `trot`, `gallop` (of any kind), `idle` or another gait's name."""
    variant: str | None = None
    """None for the plain forward clip and the plain idle."""
    origin: Origin = "original"
    source: str | None = None
    """The name of the clip that this one came from."""
    reference: Literal["first_frame", "rest"] | None = None
    """For an additive, which is stored as full poses: the pose to subtract."""
    recipe: dict[str, Any] = field(default_factory=dict)
    """The JSON settings that made it, with the maker's name under `kind`. The runtime ignores it."""

    def __post_init__(self) -> None:
        poses = np.array(self.poses, np.float32)
        if poses.ndim != 3 or len(poses) < 2 or poses.shape[2] != 7:
            raise FootfallError(f"Clip '{self.name}' needs two or more poses of seven numbers a bone.")
        if not (np.isfinite(poses).all() and 0 < self.fps < math.inf):
            raise FootfallError(f"Clip '{self.name}' holds a value that is not finite. Check its keys and rate.")
        poses[rigid.ROTATION] = quat.unroll(poses[rigid.ROTATION])
        object.__setattr__(self, "poses", poses)

    @property
    def frames(self) -> int:
        return len(self.poses) - 1

    @property
    def duration(self) -> float:
        return self.frames / self.fps

    @property
    def speed(self) -> float:
        return math.hypot(*self.velocity)

    @property
    def phases(self) -> Array:
        """The phase of each pose."""
        return np.linspace(0, 1, len(self.poses))

    def sample(self, phase: Array) -> Array:
        """Local poses `[..., bone, 7]` at `phase` `[...]`, held at both ends."""
        position = np.clip(phase, 0, 1) * self.frames
        before = np.minimum(position.astype(int), self.frames - 1)
        return rigid.blend(self.poses[before], self.poses[before + 1], (position - before)[..., None])

    def planted(self, phase: Array) -> Array:
        """`[..., foot]` whether each foot is down at `phase` `[...]`."""
        down = np.zeros((*np.shape(phase), len(self.contacts)), bool)
        for foot, spans in enumerate(self.contacts):
            if spans:
                lands, lifts = np.array(sorted(spans), float).T
                # Only two can hold a phase: of those begun by then the last to end, and the last of all, round a loop.
                ends = np.maximum.accumulate(lifts)
                begun = ends[lands.searchsorted(phase % 1 if self.loop else phase, side="right") - 1]
                for span in ends.searchsorted(begun), ends.argmax():
                    since = (phase - lands[span]) % 1 if self.loop else phase - lands[span]
                    down[..., foot] |= (since >= 0) & (since <= lifts[span] - lands[span])
        return down

    def meaning(self) -> dict[str, Any]:
        """Everything but the poses, ready for JSON."""
        return {item.name: getattr(self, item.name) for item in fields(self) if item.name != "poses"}

    @classmethod
    def from_meaning(cls, meaning: dict[str, Any], poses: Array) -> "Clip":
        return cls(poses=poses, **{key: _frozen(value) for key, value in meaning.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
