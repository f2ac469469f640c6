# SPDX-License-Identifier: MIT
"""What a standing animal shows: its neutral pose, or its own idles in turn, with the soles on the ground."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, smoothstep
from ..errors import FootfallError
from ..feet.goals import standing_goals
from ..state import Arrays, drawn, spread
from .node import POSITIVE, Context, limited, socket
from .pose import Pose
from .tick import Tick

# In hip heights above its lowest: an idle's foot is held on the ground up to the first, and is free from the second.
_DOWN, _FREE = 0.03, 0.08
# In units of sqrt(hip height / g): how long one idle blends into the next, and the least time for which one plays.
IDLE_BLEND, _SHORTEST = 2.0, 10.0


@dataclass(frozen=True)
class Idle:
    """A loop for a standing animal."""

    clip: str = socket("clip")
    """Full poses, in place."""
    chance: float = limited(1.0, POSITIVE)
    """How likely it is, beside the other rows after the first."""


class NeutralStance:
    """The neutral pose, held still. A stance's goals have each foot's `place` relative to its home."""

    def __init__(self, context: Context, curves: Array) -> None:
        anatomy, skeleton = context.anatomy, context.anatomy.at_ease.skeleton
        goals = standing_goals(anatomy, skeleton.model_rest[None])
        self._homes = goals.place
        goals = goals._replace(place=0 * goals.place, lift=0 * goals.lift)
        self._pose = Pose(skeleton.rest[None].astype(np.float32), goals, curves)

    def start(self, count: int) -> Arrays:
        return {}

    def advance(self, tick: Tick, state: Arrays, weight: Array) -> None:
        """Play on for the animals that have `weight`."""

    def homes(self, state: Arrays) -> Array:
        """`[animal or 1, foot]` where the toes belong, X + iY in model space."""
        return self._homes

    def pose(self, state: Arrays, animals: Array) -> Pose:
        return self._pose.rows(0 * animals)


class IdleStance:
    """The first idle, and about `every` so many seconds one of the others. It has the methods of `NeutralStance`."""

    def __init__(self, context: Context, idles: Sequence[Idle], every: float, seed: int) -> None:
        clips = [context.clip(idle.clip) for idle in idles]
        for clip in clips:
            if clip.reference or clip.kind != "idle":
                raise FootfallError(f"clip '{clip.name}' is not a loop of full poses that stays in place. Choose one.")
        self._bank, self._every, self._seed = context.bank, every, seed
        self._height, self._blend = context.anatomy.hip_height, IDLE_BLEND * context.anatomy.beat
        self._clips = np.array([context.indices[clip.name] for clip in clips])
        self._has_events = any(clip.events for clip in clips)
        self._durations = np.array([clip.duration for clip in clips])
        self._spells = self._durations * np.ceil(_SHORTEST * context.anatomy.beat / self._durations) - self._blend
        self._bounds = np.cumsum([idle.chance for idle in idles[1:]])
        feet = [self._bank.pose_at(self._clips[[at]], clip.phases).goals for at, clip in enumerate(clips)]
        self._homes = np.array([np.median(f.place.real, 0) + 1j * np.median(f.place.imag, 0) for f in feet])
        self._floors = np.array([np.median(f.lift, 0) for f in feet])

    def start(self, count: int) -> Arrays:
        return {
            # `[animal, 2]` the idle that plays and the one before it, and how far the first has blended in.
            "idles": np.zeros((count, 2), np.intp),
            "phases": spread(count)[:, None].repeat(2, 1),
            "blend": np.ones(count),
            # Seconds to the next change of idle, and how often each has played.
            "spell": self._every * (0.5 + drawn(self._seed, np.arange(count), np.zeros(count, np.uint64))),
            "plays": np.zeros((count, len(self._clips)), np.uint64),
        }

    def advance(self, tick: Tick, state: Arrays, weight: Array) -> None:
        dt = (weight > 0) * tick.dt
        if len(self._clips) > 1:
            # Every stop begins with the first idle.
            state["idles"] = state["idles"] * (weight > 0)[:, None]
            state["spell"] = np.maximum(state["spell"] - dt * ~tick.held, np.where(weight > 0, -1, self._every / 2))
            state["blend"] = np.minimum(state["blend"] + dt / self._blend, 1)
            if len(due := ((state["spell"] < 0) & (state["blend"] == 1)).nonzero()[0]):
                self._change(state, due)
        before = state["phases"]
        laps, state["phases"] = np.divmod(before + dt[:, None] / self._durations[state["idles"]], 1)
        if self._has_events:
            clips, after = self._clips[state["idles"][:, :1]], state["phases"][:, :1]
            tick.crossings.add(clips, before[:, :1], after, weight[:, None], laps[:, :1])

    def _change(self, state: Arrays, animals: Array) -> None:
        last = state["idles"][animals, 0]
        state["plays"][animals, last] += np.uint64(1)
        draws = drawn(self._seed, animals, state["plays"][animals].sum(1))
        idles = np.where(last, 0, 1 + self._bounds.searchsorted(draws * self._bounds[-1]))
        state["spell"][animals] = np.where(idles, self._spells[idles], self._every * (0.5 + draws))
        state["idles"][animals] = np.stack([idles, last], 1)
        state["phases"][animals] = state["phases"][animals, :1] * [0, 1]
        state["blend"][animals] = 0

    def homes(self, state: Arrays) -> Array:
        return self._homes[state["idles"][:, 0]]

    def pose(self, state: Arrays, animals: Array) -> Pose:
        idles, share = state["idles"][animals], smoothstep(state["blend"][animals, None])
        weights = np.hstack([share, 1 - share])
        local, goals, curves = self._bank.sample(self._bank.mix(self._clips[idles], state["phases"][animals], weights))
        homes, floors = ((each[idles] * weights[..., None]).sum(1) for each in (self._homes, self._floors))
        lift = goals.lift - floors
        free, none = smoothstep((lift / self._height - _DOWN) / (_FREE - _DOWN)), 0 * homes
        goals = goals._replace(place=(goals.place - homes) * free, lift=lift * free, contact=1.0 * (free == 0))
        return Pose(local, goals._replace(sweep=none, travel=none, refit=np.ones(lift.shape) * (share < 1)), curves)
