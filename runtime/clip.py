# SPDX-License-Identifier: MIT
"""A clip: evenly sampled poses and curves, with their speed, foot contacts and events."""

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from . import quat, rigid
from .arrays import Array
from .channels import Channel, Channels, bone_scales
from .errors import FootfallError
from .parsing import as_tuples

Origin = Literal["original", "generated", "repaired", "grounded", "additive"]
ORIGINS: tuple[Origin, ...] = ("original", "repaired", "generated", "grounded", "additive")
ClipKind = Literal["gait", "idle", "one_shot", "hold", "pose"]
CLIP_KINDS: tuple[ClipKind, ...] = get_args(ClipKind)
LOOPING_KINDS = ("gait", "idle")
Contacts = tuple[tuple[tuple[float, float], ...], ...]

MOST_FRAMES = 100_000
"""In a clip that is read from an action or a file."""
NO_CONTACTS: Contacts = ((), (), (), ())
ALWAYS_DOWN: Contacts = (((0.0, 1.0),),) * 4

ARRAYS = ("poses", "curves", "holds")
"""The fields of a `Clip` that are not its metadata."""

# In frames. A phase that misses a key by less than this is on it, which matters where the key is a step.
_ON_KEY = 1e-4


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
    kind: ClipKind | None = None
    """Always set once the clip is made. It is a `gait` if it has one or loops while it travels, and any other loop is
    an `idle`. The rest are a `one_shot`, a `hold` (a one-shot that stays at its end) or a `pose`."""
    curves: Channels = field(default_factory=dict)
    """`[frames + 1, width]` for each bone that is scaled and each shape key that leaves its rest value. A scale is
    local and inherited; see `scaling`."""
    holds: Channels = field(default_factory=dict)
    """`[frames]` for each channel that has Constant keys: whether it keeps that frame's value until the next frame."""

    def __post_init__(self) -> None:
        poses = np.array(self.poses, np.float32)
        if poses.ndim != 3 or len(poses) < 2 or poses.shape[2] != 7:
            raise FootfallError(f"Clip '{self.name}' needs two or more poses of seven numbers a bone.")
        if not (np.isfinite(poses).all() and 0 < self.fps < math.inf):
            raise FootfallError(f"Clip '{self.name}' holds a value that is not finite. Check its keys and rate.")
        turning = (poses != poses[0]).any(0)[:, :4].any(1)
        poses[:, turning, :4] = quat.unroll(poses[:, turning, :4])
        curves = {channel: np.asarray(values, np.float32) for channel, values in self.curves.items()}
        holds = {channel: np.asarray(held, bool) for channel, held in self.holds.items() if np.any(held)}
        for channel, values in curves.items():
            if values.shape != (len(poses), channel.width) or not np.isfinite(values).all():
                raise FootfallError(
                    f"Clip '{self.name}' needs a finite {channel.kind} of {channel.target} in each pose."
                )
        if any(held.shape != (len(poses) - 1,) for held in holds.values()):
            raise FootfallError(f"Clip '{self.name}' needs to know of each frame whether its keys hold.")
        for name, value in (("poses", poses), ("curves", curves), ("holds", holds)):
            object.__setattr__(self, name, value)
        object.__setattr__(self, "kind", self._fitting_kind())

    def _fitting_kind(self) -> ClipKind:
        if self.gait not in (None, "idle") or (self.loop and (self.speed or self.turn_rate)):
            return "gait"
        if self.loop:
            return "idle"
        if self.kind and self.kind not in LOOPING_KINDS:
            return self.kind
        return "pose" if self.frames < 2 else "one_shot"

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

    @property
    def scales(self) -> Array | None:
        """`[frames + 1, bone, 3]` local scales; None if no bone is scaled."""
        return bone_scales(self.curves, self.poses.shape[1])

    @cached_property
    def arrivals(self) -> Array:
        """`[frames, bone, 7]` the pose that each frame moves towards: the next one, but for the channels that hold."""
        poses = self.poses[1:].copy() if self.holds else self.poses[1:]
        for channel, held in self.holds.items():
            if channel.kind in ("rotation", "location"):
                part = np.s_[:4] if channel.kind == "rotation" else np.s_[4:]
                poses[held, channel.target, part] = self.poses[:-1][held, channel.target, part]
        return poses

    def sample(self, phase: Array) -> Array:
        """Local poses `[..., bone, 7]` at `phase` `[...]`, held at both ends."""
        before, share = self._frame_at(phase)
        after = self.arrivals[before]
        if self.holds:
            after = np.where((share == 1)[..., None, None], self.poses[-1], after)
        return rigid.blend(self.poses[before], after, share[..., None])

    def sample_curves(self, phase: Array) -> dict[Channel, Array]:
        """Each curve `[..., width]` at `phase` `[...]`."""
        before, share = self._frame_at(phase)
        sampled = {}
        for channel, values in self.curves.items():
            own = np.where(self.holds[channel][before], share == 1, share) if channel in self.holds else share
            sampled[channel] = values[before] + (values[before + 1] - values[before]) * own[..., None]
        return sampled

    def at(self, phases: Array, **changes: Any) -> "Clip":
        """A clip of this one's poses, curves and holds at rising `phases`, with `changes` to any of its fields.

        Phases outside 0 to 1 wrap round a loop, and are at the ends of any other clip.
        """
        inside = (phases >= 0) & (phases <= 1)
        within = np.where(inside, phases, phases % 1) if self.loop else phases
        arrays: dict[str, Any] = {"curves": self.sample_curves(within), "holds": self._holds_between(phases)}
        if "poses" not in changes:
            arrays["poses"] = self.sample(within)
        return replace(self, **arrays | changes)

    def _frame_at(self, phase: Array) -> tuple[Array, Array]:
        """The frame that each `phase` is in, and the share of it that has passed."""
        position = np.asarray(np.clip(phase, 0, 1) * self.frames)
        if self.holds:
            position = np.where(np.abs(position - position.round()) < _ON_KEY, position.round(), position)
        before = np.minimum(position.astype(int), self.frames - 1)
        return before, position - before

    def _holds_between(self, phases: Array) -> dict[Channel, Array]:
        """A new frame holds if a step of this clip falls within it or at its end."""
        keys = np.floor((phases if self.loop else phases.clip(0, 1)) * self.frames + _ON_KEY).astype(int)
        laps, keys = np.divmod(keys, self.frames)
        steps = {channel: np.append(0, held.cumsum()) for channel, held in self.holds.items()}
        return {channel: np.diff(laps * count[-1] + count[keys]) > 0 for channel, count in steps.items()}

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

    def metadata(self) -> dict[str, Any]:
        """Everything but the arrays, ready for JSON."""
        return {item.name: getattr(self, item.name) for item in fields(self) if item.name not in ARRAYS}

    @classmethod
    def from_metadata(cls, metadata: dict[str, Any], poses: Array, **arrays: Any) -> "Clip":
        return cls(poses=poses, **arrays, **{key: as_tuples(value) for key, value in metadata.items()})
