# SPDX-License-Identifier: MIT
"""Loops laid out along one or two axes, and blended in step."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...arrays import TINY, Array
from ...clip import Clip
from ...errors import FootfallError
from ...state import Arrays, spread
from ..blending import are_additive, reference_of
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix
from ..sync import OUT_OF_STEP, are_in_step, footfalls, lag_behind, stride_count
from ..tick import Tick
from .stride_warp import StrideScale


@dataclass(frozen=True)
class Sample:
    """One clip of a blend space."""

    clip: str = socket("clip")
    """A loop."""
    grounded: str | None = socket("clip", None)
    """The same cycle with every foot on the ground."""
    x: float = 0.0
    """The value of X at which the clip plays alone."""


@dataclass(frozen=True)
class Sample2D(Sample):
    """One clip of a blend space with two axes."""

    y: float = 0.0
    """The value of Y at which the clip plays alone. Samples with the same Y make a row."""


@dataclass(frozen=True)
class BlendSpace1D(Node):
    """Blends the two loops on either side of X, in step. Beyond the ends, the last one plays."""

    samples: tuple[Sample, ...] = ()
    """The clips and their places, in any order."""
    x: str | float = socket("float", "speed")
    """The place along the axis."""
    speed: str | float = socket("float", "speed")
    """Metres a second that the feet must match. Clips that do not travel play at their own rate."""
    grounding: str | float = socket("float", 0.0)
    """The share of the grounded variants, which mirror the whole space."""
    sync: Literal["footfall", "time"] = "footfall"
    """By footfall, clips are shifted and repeated so that their feet land together. By time, they start together."""

    engine = "Unreal: Blend Space 1D with sync markers. Unity: a 1D blend tree. Godot: AnimationNodeBlendSpace1D"

    def compile(self, context: Context) -> PoseOp:
        return Space(self, context)


@dataclass(frozen=True)
class BlendSpace2D(Node):
    """Blends loops in step: along X within the rows on either side of Y, and then between those rows."""

    samples: tuple[Sample2D, ...] = ()
    """The clips and their places, in any order. Rows need not be equally long."""
    x: str | float = socket("float", "speed")
    """The place along a row."""
    y: str | float = socket("float", "face_angle")
    """The place across the rows."""
    speed: str | float = socket("float", "speed")
    """Metres a second that the feet must match. Clips that do not travel play at their own rate."""
    grounding: str | float = socket("float", 0.0)
    """The share of the grounded variants, which mirror the whole space."""
    sync: Literal["footfall", "time"] = "footfall"
    """By footfall, clips are shifted and repeated so that their feet land together. By time, they start together."""

    engine = "Unreal: Blend Space with sync markers. Unity: a 2D blend tree. Godot: AnimationNodeBlendSpace2D"

    def compile(self, context: Context) -> PoseOp:
        return Space(self, context)


class _Layout:
    """Finds the samples round a point, for every animal at once."""

    def __init__(self, places: Array) -> None:
        self._x = x = places[:, 0]
        self._columns, self._rows = np.unique(x), np.unique(places[:, 1])
        # `[row, gap between columns, 2]` the samples of each row on either side of each gap.
        pairs = []
        for y in self._rows:
            row = np.flatnonzero(places[:, 1] == y)
            row = row[x[row].argsort()]
            after = x[row].searchsorted([*self._columns, np.inf])
            pairs.append(row[np.clip(after[:, None] + [-1, 0], 0, len(row) - 1)])
        self._pairs = np.array(pairs)

    def around(self, x: Array, y: Array | None) -> tuple[Array, Array]:
        """`[animal, term]` samples and their weights."""
        rows, row_weights = np.zeros((len(x), 1), np.intp), np.ones((len(x), 1))
        if y is not None:
            place = np.interp(y, self._rows, np.arange(len(self._rows)))[:, None]
            rows = np.minimum(place.astype(np.intp) + np.arange(2), len(self._rows) - 1)
            row_weights = np.hstack([1 - place % 1, place % 1])
        pairs = self._pairs[rows, self._columns.searchsorted(x)[:, None]]
        low, high = self._x[pairs[..., 0]], self._x[pairs[..., 1]]
        upper = row_weights * np.minimum(np.maximum((x[:, None] - low) / np.maximum(high - low, TINY), 0), 1)
        return pairs.reshape(len(x), -1), np.stack([row_weights - upper, upper], -1).reshape(len(x), -1)


class Space(PoseOp):
    """A compiled blend space. A gait selector may set its `clock`, which counts strides."""

    def __init__(self, node: BlendSpace1D | BlendSpace2D, context: Context) -> None:
        self._node, self._bank = node, context.bank
        self._y = node.y if isinstance(node, BlendSpace2D) else None
        places = [(sample.x, sample.y if isinstance(sample, Sample2D) else 0.0) for sample in node.samples]
        self._scale = StrideScale(context, node.name)
        self._clips = clips = [context.clip(sample.clip) for sample in node.samples]
        grounded = [context.clip(sample.grounded) for sample in node.samples if sample.grounded]
        _check(clips, grounded, places)
        self.kind = "additive" if are_additive([*clips, *grounded]) else "pose"
        self.reference = reference_of(context.anatomy, clips[0])
        self._layout = _Layout(np.array(places))
        self._indices = np.array([context.indices[sample.clip] for sample in node.samples])
        self._grounded = np.array([context.indices[sample.grounded or sample.clip] for sample in node.samples])
        # `[clip]` units of the shared clock in each loop, and by which each is played ahead to make up for its lag.
        self._counts, self._lags = np.ones(len(clips), int), np.zeros(len(clips))
        if node.sync == "footfall":
            leader = next((clip for clip in clips if footfalls(clip).any()), clips[0])
            self._counts = np.array([stride_count(clip) for clip in clips])
            self._lags = np.array([lag_behind(clip, leader) for clip in clips])
        # The clock wraps once every clip has played a whole number of times.
        self._period = math.lcm(*self._counts.tolist())
        self._durations = np.array([clip.duration for clip in clips]) / self._counts
        self._speeds = np.array([clip.speed for clip in clips])
        self._travels = np.array([clip.velocity for clip in clips]) * self._durations[:, None]
        self.warnings = _stumbles(clips, node.sync)

    def clock_at(self, clip: Clip) -> tuple[float, int]:
        """The clock when `clip`, played in step with this space, begins; and the units that it lasts."""
        if self._node.sync == "time":
            return 0.0, 1
        return -lag_behind(clip, self._clips[0]) - self._lags[0], stride_count(clip)

    def start(self, count: int) -> Arrays:
        terms = (count, 2 if self._y is None else 4)
        return {
            "clock": spread(count),
            "stride": np.ones(count),
            "samples": np.zeros(terms, np.intp),
            "shares": np.zeros(terms),
        }

    def update(self, tick: Tick, state: Arrays, weight: Array) -> None:
        node = self._node
        samples, shares = self._layout.around(tick.value(node.x), None if self._y is None else tick.value(self._y))
        dt = (weight > 0) * tick.dt
        played = dt / (self._durations[samples] * shares).sum(1)
        if self._speeds.any():
            speed = np.maximum(tick.value(node.speed), 0)
            stride = np.hypot(*(self._travels[samples] * shares[..., None]).sum(1).T)
            # Towards a clip that stands, the stride shrinks with the speed and the tempo stays.
            played = np.where(stride > TINY, speed * dt / np.maximum(stride * state["stride"], TINY), played)
            ratio = speed / np.maximum((self._speeds[samples] * shares).sum(1), TINY)
            state["stride"] = self._scale.eased(tick, state["stride"], ratio, played)
        state.update(samples=samples, shares=shares, clock=(state["clock"] + played) % self._period)

    def pose(self, tick: Tick, state: Arrays) -> Mix:
        samples, shares = state["samples"], state["shares"]
        phases = (state["clock"][:, None] + self._lags[samples]) / self._counts[samples] % 1
        grounded = shares * np.minimum(np.maximum(tick.value(self._node.grounding), 0), 1)[:, None]
        weights = np.hstack([shares - grounded, grounded])
        playing = np.flatnonzero(weights.any(0))
        clips = np.hstack([self._indices[samples], self._grounded[samples]])
        return self._bank.mix(clips[:, playing], phases[:, playing % phases.shape[1]], weights[:, playing])


def _check(clips: list[Clip], grounded: list[Clip], places: list[tuple[float, float]]) -> None:
    if not clips:
        raise FootfallError("it has no samples. Add a clip.")
    for clip in (*clips, *grounded):
        if not clip.loop:
            raise FootfallError(f"clip '{clip.name}' does not loop. Choose one that does.")
    for at, place in enumerate(places):
        if not np.isfinite(place).all():
            raise FootfallError(f"the place of '{clips[at].name}' is not finite. Give it a number.")
        if (first := places.index(place)) != at:
            raise FootfallError(f"'{clips[first].name}' and '{clips[at].name}' are in the same place. Move one.")


def _stumbles(clips: list[Clip], sync: str) -> tuple[str, ...]:
    leader = max(clips, key=lambda clip: bool(clip.speed))
    warnings = []
    for clip in clips:
        pair = f"'{leader.name}' and '{clip.name}'"
        starts_apart = stride_count(clip) != stride_count(leader) or abs(lag_behind(clip, leader)) > OUT_OF_STEP
        if not are_in_step(clip, leader):
            warnings.append(f"{pair} have different footfalls, so their blend stumbles. Use a gait selector.")
        elif sync == "time" and clip.speed and starts_apart:
            warnings.append(f"{pair} are out of step by time, so their blend shuffles. Sync them by footfall.")
    return tuple(warnings)
