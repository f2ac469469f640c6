# SPDX-License-Identifier: MIT
"""Foot placement: each foot goal is moved onto the terrain under it."""

import math
from dataclasses import dataclass

import numpy as np

from ...anatomy import FEET
from ...arrays import TINY, Array, highest
from ...errors import FootfallError
from ...feet.footholds import STATIONS, LocalGround, Planner
from ...feet.goals import Goals
from ...motion.ground import rise
from ...plane import flat
from ...state import Arrays
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick, Travel
from .slope import Slope

# A foot is planted from this contact weight up.
_PLANTED = 0.9
# Hip heights by which the gait's landing may stray before the step is planned again, and the share of the way still to
# go by which it may stray besides.
_STRAY, _STRAY_AFAR = 0.025, 0.012
# Hip heights from the animal's plane that a foot is ever put.
_FARTHEST = 0.7
# The trunk gets ready for a foot from when it has this many hip heights still to go.
_NEAR = 0.7
# Radians for each hip height. A tighter turn is one on the spot, whose clips turn by themselves.
_TIGHTEST = 2.0
# In units of sqrt(hip height / g): how long a foot takes to settle where no stride is carrying it.
_SETTLING = 0.15
# Beyond following its slope, a foot rises or drops by this much for each metre that it moves, and besides that at
# this speed, in units of sqrt(g * hip height).
_STEEPEST_PATH, _DROP_SPEED = 2.5, 0.4

# Between probes of the ground, and checks of where it will land, a foot follows the path that was planned.
# The ground is also probed as a foot lifts or lands, and on every tick of a jump, a skid or a start: a surge of this
# many g.
_TICKS_A_PROBE, _SURGING = 4, 0.02

# The state is in model space. These of its arrays are places, vectors that turn with the root, and heights.
_PLACES = ("toe", "start")
_VECTORS = ("shift", "wanted_shift", "gradient", "wanted_gradient", "step")
_HEIGHTS = ("height", "start_height")


@dataclass(frozen=True)
class FootPlacement(Node):
    """Moves each foot goal onto the ground and aligns it. Put it between the foot lock and leg IK.

    The gait's swing is laid on top of a path that clears whatever lies between lift-off and landing.
    """

    pose: str = socket("pose")
    """The pose whose foot goals are moved."""
    slope: str = socket("pose")
    """The slope node before this one. Unless its method is `full`, the feet are left as they are."""
    avoid_edges: bool = True
    """Lengthen or shorten a step so that the whole sole lands clear of risers, edges and holes."""

    engine = "Unreal: Foot Placement, or a Control Rig with traces. Unity and Godot: ray casts that move the IK targets"

    def compile(self, context: Context) -> PoseOp:
        slope = context.nodes.get(self.slope)
        if not isinstance(slope, Slope):
            raise FootfallError(f"'{self.slope}' is not a slope node. Link the one that comes before.")
        return Placement(self, context, slope.method == "full")


class Placement(PoseOp):
    stage = True

    def __init__(self, node: FootPlacement, context: Context, is_wanted: bool) -> None:
        self._node, self.is_wanted = node, is_wanted
        self._height, self._beat = context.anatomy.hip_height, context.anatomy.beat
        self._planner = Planner(context.anatomy, context.bank.clips)
        points = self._planner.soles.shape[-1]
        self._mean = np.full(points, 1 / points, complex)
        self.bypass = node.pose

    def start(self, count: int) -> Arrays:
        feet = (count, len(FEET))
        return {
            **{name: np.zeros(feet, complex) for name in (*_PLACES, *_VECTORS)},
            **{name: np.zeros(feet) for name in (*_HEIGHTS, "way", "correction")},
            # A planned step goes from `start` to `start + step`. These are its heights above `start_height`.
            "path": np.zeros((*feet, STATIONS)),
            "is_planned": np.zeros(feet, bool),
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        if tick.is_flat or not self.is_wanted:
            return tick.result(self._node.pose)
        local, goals, curves = tick.pose(self._node.pose)
        _follow_root(state, tick.travel)
        if np.count_nonzero(is_new := tick.resumes(self._node.name, state["seen"])):
            self._begin(tick, state, goals.place, is_new)
        is_swinging = goals.contact < _PLANTED
        ahead = goals.sweep + goals.travel
        way = np.abs(ahead * ~_is_frozen(tick, goals) if np.count_nonzero(tick.is_still) else ahead)
        is_due = (is_swinging != state["is_planned"]) | (is_swinging & tick.is_still[:, None])
        is_unsteady = np.logical_or(tick.body["state"], tick.body["surge"] > _SURGING)
        is_due[slice(None) if tick.index % _TICKS_A_PROBE == 1 else is_unsteady] = True
        if np.count_nonzero(may_stray := is_due & is_swinging):
            self._replan(tick, state, goals, way, may_stray)
        state["is_planned"] = is_swinging
        self._steer(tick, state, way, is_swinging)
        toe = goals.place + state["shift"]
        path = _path_height(state, toe)
        if np.count_nonzero(is_due):
            self._probe(tick, state, goals._replace(place=toe), path, is_due.nonzero())
        return Pose(local, self._placed(tick, state, goals, toe, path + state["correction"]), curves)

    def _local_ground(self, tick: Tick) -> LocalGround:
        root = tick.root
        return LocalGround(tick.ground, flat(root[:, 4:]), root[:, 6], tick.facing, tick.incline, self._height)

    def _begin(self, tick: Tick, state: Arrays, toe: Array, animals: Array) -> None:
        """Put the feet of `animals`, a mask, straight onto the ground under them."""
        soles = self._planner.soles
        heights, slopes, _ = (
            self._local_ground(tick).of(np.s_[animals, None, None]).probe(toe[animals, :, None] + soles)
        )
        gradient = slopes.mean(-1)
        for name in (*_VECTORS, "correction", "path", "is_planned"):
            state[name][animals] = 0
        state["toe"][animals] = state["start"][animals] = toe[animals]
        state["gradient"][animals] = state["wanted_gradient"][animals] = gradient
        state["height"][animals] = state["start_height"][animals] = highest(heights - rise(gradient[..., None], soles))

    def _replan(self, tick: Tick, state: Arrays, goals: Goals, way: Array, feet: Array) -> None:
        """Of `feet`, a mask, plan the step of each that has just lifted or whose landing has moved."""
        # The clips predict straight travel, so the landing is bent by the root's curvature.
        curvature = tick.value("turn_rate") / np.maximum(np.abs(tick.value("speed")), TINY)
        curvature *= np.abs(curvature) < _TIGHTEST / self._height
        half_turn, is_still = np.exp(0.5j * (curvature[:, None] * np.abs(goals.travel))), _is_frozen(tick, goals)
        aim = np.where(is_still, goals.place, ((goals.place + goals.sweep) * half_turn + goals.travel) * half_turn)
        strayed = np.abs(aim + state["wanted_shift"] - state["start"] - state["step"])
        is_due = ~state["is_planned"] | (strayed > _STRAY * self._height + _STRAY_AFAR * way)
        if not len((steps := (feet & is_due).nonzero())[0]):
            return
        land, feet, way = self._local_ground(tick).of(steps[0]), steps[1], np.where(is_still, self._height, way)[steps]
        hold = self._planner.foothold(land, feet, aim[steps], state["shift"][steps], way, self._node.avoid_edges)
        start, height = state["toe"][steps], state["height"][steps]
        ends, heights = np.array([start, aim[steps] + hold.shift]).T, np.array([height, hold.height]).T
        slopes = np.array([state["gradient"][steps], hold.gradient]).T
        state["path"][steps], state["correction"][steps] = self._planner.path(land, feet, ends, heights, slopes), 0
        state["start"][steps], state["step"][steps], state["start_height"][steps] = start, ends[:, 1] - start, height
        state["wanted_shift"][steps], state["wanted_gradient"][steps] = hold.shift, hold.gradient

    def _steer(self, tick: Tick, state: Arrays, way: Array, is_swinging: Array) -> None:
        """Bring swinging feet round to their footholds, by the share of their way that they have just gone."""
        settling = 1 - math.exp(-tick.dt / (_SETTLING * self._beat))
        gone = np.maximum(1.0 - way / (state["way"] + TINY), 0.0)
        gone[tick.is_still] = settling
        state["way"], share = way * is_swinging, np.where(is_swinging, gone, settling).astype(complex)
        state["shift"] += (state["wanted_shift"] - state["shift"]) * share * is_swinging
        state["gradient"] += (state["wanted_gradient"] - state["gradient"]) * share

    def _probe(self, tick: Tick, state: Arrays, goals: Goals, path: Array, feet: tuple[Array, ...]) -> None:
        """Correct the paths of `feet`: a planted foot stands on the ground, and a swinging one clears it."""
        soles = self._planner.soles[feet[1]] * np.exp(1j * goals.yaw[feet])[:, None]
        heights, slopes, _ = self._local_ground(tick).of((feet[0], None)).probe(goals.place[feet][:, None] + soles)
        above = highest(heights - rise(state["gradient"][feet][:, None], soles)) - path[feet]
        is_swinging, clearing = state["is_planned"][feet], np.maximum(above - np.maximum(goals.lift[feet], 0.0), 0.0)
        state["correction"][feet] = np.where(is_swinging, clearing, above)
        state["wanted_gradient"][feet] = np.where(is_swinging, state["wanted_gradient"][feet], slopes.dot(self._mean))

    def _placed(self, tick: Tick, state: Arrays, goals: Goals, toe: Array, wanted: Array) -> Goals:
        """The goals on their way to the heights `wanted`, with a forecast for the trunk."""
        gradient, moved, incline = state["gradient"], toe - state["toe"], tick.incline[:, None].repeat(len(FEET), 1)
        onward = state["height"] + rise(gradient, moved)
        most = _STEEPEST_PATH * np.abs(moved) + _DROP_SPEED * self._height / self._beat * tick.dt
        plane, farthest = rise(incline, toe), _FARTHEST * self._height
        under = plane - np.minimum(np.maximum(wanted, onward - most), onward + most)
        under = np.minimum(np.maximum(under, -farthest), farthest)
        state["toe"], state["height"] = toe, plane - under

        # A distant landing counts for less, since the ground plane will have changed by then.
        nearness = np.maximum(1.0 - state["way"] / (_NEAR * self._height), 0.0)
        landing = rise(incline, state["start"] + state["step"]) - state["start_height"] - state["path"][..., -1]
        sag = np.where(state["is_planned"], landing * nearness, under)
        ground, descent = state["height"] - rise(gradient, toe), np.maximum(sag - under, 0.0) * nearness
        return goals._replace(place=toe, gradient=gradient, ground=ground, sag=sag, descent=descent, nearness=nearness)


def _is_frozen(tick: Tick, goals: Goals) -> Array:
    """`[animal, foot]` whose stride has stopped short of its landing. A step on the spot has no travel."""
    return tick.is_still[:, None] & ((goals.travel != 0) | (goals.sweep == 0))


def _follow_root(state: Arrays, travel: Travel) -> None:
    """Move the state into this tick's model space, so that it stays fixed in the world."""
    turn, offset, up = travel
    for name in _PLACES:
        state[name] = state[name] * turn + offset
    for name in _VECTORS:
        state[name] = state[name] * turn
    for name in _HEIGHTS:
        state[name] = state[name] + up


def _path_height(state: Arrays, toe: Array) -> Array:
    """`[animal, foot]` the height of each planned path where the toe now is. Beside it, the ground slopes on."""
    step, gone, paths = state["step"], toe - state["start"], state["path"].ravel()
    # A foot that lands a little short has come to the end of its path all the same.
    done = np.maximum(((gone + TINY) / (step + TINY)).real, 1.0 - state["way"] / (np.abs(step) + TINY))
    done = np.minimum(np.maximum(done, 0.0), 1.0)
    # The paths lie end to end, so that one call interpolates all of them.
    stations = np.arange(len(paths), dtype=float)
    along = np.interp(stations[::STATIONS].reshape(done.shape) + done * (STATIONS - 1.0), stations, paths)
    return state["start_height"] + along + rise(state["gradient"], gone - step * done)
