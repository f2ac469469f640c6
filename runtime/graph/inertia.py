# SPDX-License-Identifier: MIT
"""Inertialization: cut to a new pose at once, and let the difference from the old one die away."""

import numpy as np

from .. import quat, rigid
from ..anatomy import FEET
from ..arrays import Array, smoothstep
from ..plane import flat, spatial
from ..state import Arrays
from .pose import Pose

# The foot goals are smoothed as more bones: the ankles, and three sets of translations.
_GOAL_BONES = 4 * len(FEET)


def start(count: int, bones: int, curves: Array) -> Arrays:
    """Gaps and speeds are a rotation vector and an offset.

    `curves` is `[column]` at rest. Curves fade from their values at the cut: a speed could carry a scale past 0.
    """
    poses = np.tile(rigid.IDENTITY, (count, bones + _GOAL_BONES, 1))
    gaps = np.zeros((count, bones + _GOAL_BONES, 6), np.float32)
    return {
        "shown": poses,
        "shown_before": poses.copy(),
        "shown_curves": np.tile(curves, (count, 1)),
        "cut_curves": np.tile(curves, (count, 1)),
        "gap": gaps,
        "gap_speed": gaps.copy(),
        # Ticks since the cut, and for how many ticks in a row the animal has been shown.
        "since_cut": np.zeros(count, np.intp),
        "history": np.zeros(count, np.intp),
        # Ticks that the gap takes to close; 0 once it has.
        "decay": np.zeros(count),
    }


def cut(state: Arrays, animals: Array, ticks: Array) -> None:
    """The next pose of `animals` is unrelated to their last; hide that over `ticks`."""
    state["since_cut"][animals] = 0
    state["cut_curves"][animals] = state["shown_curves"][animals]
    state["decay"][animals] = ticks * (state["history"][animals] > 0)


def smoothed(state: Arrays, pose: Pose, active: Array, dt: float) -> Pose:
    """`pose` with what is left of the last cut. Call it once a tick; `active` `[animal]` says who is on show."""
    goals = pose.goals
    points = spatial(goals.place, goals.lift), spatial(goals.gradient, goals.ground), spatial(goals.yaw, goals.drop)
    shown = np.concatenate([pose.local, goals.ankle, rigid.make(quat.IDENTITY, np.hstack(points))], 1, dtype=np.float32)
    # When the herd is only posed again, the moment is that of the last tick.
    since = state["since_cut"] if dt else state["since_cut"] - 1
    if dt:
        _measure(state, shown, active)
    some = np.flatnonzero(active & (state["decay"] > 0))
    curves = pose.curves
    if len(some):
        ticks = state["decay"][some, None, None]
        t = np.minimum(since[some, None, None] / ticks, 1)
        # A cubic that starts at the gap and its speed, and ends at rest on zero.
        left = (1 - t) ** 2 * (state["gap"][some] * (1 + 2 * t) + state["gap_speed"][some] * ticks * t)
        shown[some] = _moved(shown[some], left)
        if curves.size:
            curves = curves.copy()
            curves[some] += (state["cut_curves"][some] - curves[some]) * (1 - smoothstep(t[:, 0]))
        state["decay"][some[t[:, 0, 0] >= 1]] = 0
    state["shown_before"], state["shown"] = state["shown"], shown
    state["shown_curves"] = curves.copy()
    state["history"] = (state["history"] + 1) * active
    state["since_cut"] = since + active
    ankle, toe, ground, rest = np.split(shown[:, -_GOAL_BONES:].astype(float), 4, axis=1)
    goals = goals._replace(ankle=ankle.astype(np.float32), place=flat(toe[..., 4:]), lift=toe[..., 6], yaw=rest[..., 4])
    goals = goals._replace(gradient=flat(ground[..., 4:]), ground=ground[..., 6], drop=rest[..., 6])
    return Pose(shown[:, :-_GOAL_BONES].copy(), goals, curves)


def _measure(state: Arrays, new: Array, active: Array) -> None:
    """The gap is known on the tick of the cut, and the new pose's own speed only on the next."""
    decaying = active & (state["decay"] > 0)
    if len(first := np.flatnonzero(decaying & (state["since_cut"] == 0))):
        speed = _gap(state["shown_before"][first], state["shown"][first]) * (state["history"][first, None, None] > 1)
        state["gap"][first] = _gap(new[first], _moved(state["shown"][first], speed))
        state["gap_speed"][first] = speed
    if len(second := np.flatnonzero(decaying & (state["since_cut"] == 1))):
        old = _moved(state["shown"][second], state["gap_speed"][second])
        state["gap_speed"][second] = _gap(new[second], old) - state["gap"][second]


def _gap(origin: Array, end: Array) -> Array:
    difference = rigid.difference(origin, end)
    return np.concatenate([quat.to_vector(difference[..., :4]), difference[..., 4:]], axis=-1)


def _moved(pose: Array, gap: Array) -> Array:
    return rigid.add(pose, rigid.make(quat.from_vector(gap[..., :3]), gap[..., 3:]))
