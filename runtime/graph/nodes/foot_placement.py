# SPDX-License-Identifier: MIT
"""Each foot on its own piece of ground."""

import math
from dataclasses import dataclass

import numpy as np

from ... import quat, rigid
from ...anatomy import FEET
from ...arrays import GRAVITY, TINY, Array, dot, highest
from ...errors import FootfallError
from ...motion.ground import rise, tipped
from ...plane import flat, flat_view
from ...state import Arrays
from ..footholds import STATIONS, Land, Landings, Planner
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
# Hip heights from its place in the gait, beyond which a planted foot is dragged.
_MOST_SHIFT = 0.4
# The trunk gets ready for a foot from when it has this many hip heights still to go.
_NEAR = 0.7
# Radians for each hip height. A tighter turn is one on the spot, whose clips turn by themselves.
_TIGHTEST = 2.0
# In units of sqrt(hip height / g): how long a foot takes to settle where no stride is carrying it.
_SETTLING = 0.15
# Beyond following its slope, a foot rises or drops by this much for each metre that it moves, and besides that at
# this speed, in units of sqrt(g * hip height).
_STEEPEST_PATH, _DROP_SPEED = 2.5, 0.4
_STATION_NUMBERS = np.arange(STATIONS, dtype=float)

# In the state, which is in model space: what turns as the root does.
_VECTORS = ("shift", "wanted_shift", "gradient", "wanted_gradient")
_HEIGHTS = ("height", "start_height", "end_height")


@dataclass(frozen=True)
class FootPlacement(Node):
    """Moves each IK target onto the ground and aligns it. Put it between the slope and leg IK.

    The gait's swing is laid on top of a path that clears whatever lies between lift-off and landing.
    """

    pose: str = socket("pose")
    """The pose whose IK targets are moved."""
    slope: str = socket("pose")
    """The slope node before this one. Unless its method is `full`, the feet are left as they are."""
    avoid_edges: bool = True
    """Lengthen or shorten a step so that the whole sole lands clear of risers, edges and holes."""

    engine = "Unreal: Foot Placement, or a Control Rig with traces. Unity and Godot: ray casts that move the IK targets"

    def compile(self, context: Context) -> PoseOp:
        slope = context.nodes.get(self.slope)
        if not isinstance(slope, Slope):
            raise FootfallError(f"'{self.slope}' is not a slope node. Link the one that comes before.")
        return _Place(self, context, slope.method == "full")


class _Place(PoseOp):
    stage = True

    def __init__(self, node: FootPlacement, context: Context, is_wanted: bool) -> None:
        self._node, self._is_wanted = node, is_wanted
        self._targets, self._height = context.anatomy.targets, context.anatomy.hip_height
        self._beat = context.anatomy.beat
        self._landings, self._planner = Landings(context.bank), Planner(context.anatomy, context.bank)
        points = self._planner.soles.shape[-1]
        self._mean = np.full(points, 1 / points, complex)
        self.bypass = node.pose

    def start(self, count: int) -> Arrays:
        feet = (count, len(FEET))
        return {
            **{name: np.zeros(feet, complex) for name in ("toe", "aim", "start", "end", *_VECTORS)},
            **{name: np.zeros(feet) for name in (*_HEIGHTS, "way", "nearness", "sag", "descent")},
            "facing": np.ones(feet, complex),
            "clearance": np.zeros((*feet, STATIONS)),
            "is_planned": np.zeros(feet, bool),
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        if tick.is_flat or not self._is_wanted:
            return tick.result(self._node.pose)
        pose, root = tick.pose(self._node.pose), tick.root
        land = Land(tick.ground, flat(root[:, 4:]), root[:, 6], tick.facing, tick.incline, self._height)
        toe, lift = flat(pose.prints), pose.prints[..., 2]
        _go_by(state, tick.travel)
        is_new = state["seen"] < tick.index - 1 if tick.index else np.ones(tick.count, bool)
        if np.count_nonzero(is_new):
            self._begin(state, land, toe, is_new)
        state["seen"][tick.weights[self._node.name] > 0] = tick.index

        is_swinging = pose.contacts < _PLANTED
        # A planted toe stays put, however the slope node has moved it.
        held = np.where(is_swinging, state["shift"], state["toe"] - toe)
        state["shift"] = held / np.maximum(np.abs(held) / (_MOST_SHIFT * self._height), 1.0)
        self._steer(tick, state, land, toe, is_swinging)
        self._follow(tick, state, land, toe + state["shift"], lift, is_swinging)
        return self._placed(tick, state, pose)

    def _begin(self, state: Arrays, land: Land, toe: Array, animals: Array) -> None:
        """Put the feet of `animals`, a mask, straight onto the ground under them."""
        soles = self._planner.soles
        heights, slopes, _ = land.of(np.s_[animals, None, None]).probe(toe[animals, :, None] + soles)
        gradient = slopes.mean(-1)
        state["toe"][animals], state["gradient"][animals] = toe[animals], gradient
        state["height"][animals] = highest(heights - rise(gradient[..., None], soles))
        state["shift"][animals], state["facing"][animals], state["is_planned"][animals] = 0, 1, False

    def _steer(self, tick: Tick, state: Arrays, land: Land, toe: Array, is_swinging: Array) -> None:
        """Bring swinging feet round to their footholds, by the share of their way that they have just gone."""
        stride = np.cos(tick.value("slope_pitch"))
        for gaits in list(tick.warps)[:1]:
            stride *= tick.state(gaits)["stride"]
        still = tick.is_still.nonzero()[0]
        stride[still] = 0
        ahead, travel = self._landings(tick.sampled, tick.count).swapaxes(0, 1) * stride[:, None]
        # The clips go straight on, where the root may be coming round.
        curvature = tick.value("turn_rate") / np.maximum(tick.value("speed"), TINY)
        curvature *= np.abs(curvature) < _TIGHTEST / self._height
        half_turn = np.exp(0.5j * (curvature[:, None] * np.abs(travel)))
        sweep = ahead - travel if tick.leg_turns is None else (ahead - travel) * tick.leg_turns
        way, aim = np.abs(ahead), ((toe + sweep) * half_turn + travel) * half_turn
        gone = np.maximum(1.0 - way / np.maximum(state["way"], TINY), 0.0)
        gone[still] = 1 - math.exp(-tick.dt / (_SETTLING * self._beat))
        share = (gone * is_swinging).astype(complex)
        state["way"] = way

        has_strayed = np.abs(aim - state["aim"]) > _STRAY * self._height + _STRAY_AFAR * way
        is_due = is_swinging & (~state["is_planned"] | has_strayed)
        if np.count_nonzero(is_due):
            self._plan(state, land, aim, is_due.nonzero(), np.where(tick.is_still[:, None], self._height, way))
        state["is_planned"] = is_swinging
        state["shift"] += (state["wanted_shift"] - state["shift"]) * share
        state["gradient"] += (state["wanted_gradient"] - state["gradient"]) * share
        state["facing"] += (1 - state["facing"]) * share

    def _plan(self, state: Arrays, land: Land, aim: Array, steps: tuple[Array, ...], way: Array) -> None:
        land, feet, aim = land.of(steps[0]), steps[1], aim[steps]
        hold = self._planner.foothold(land, feet, aim, state["shift"][steps], way[steps], self._node.avoid_edges)
        ends = np.array([state["toe"][steps], aim + hold.shift]).T
        heights = np.array([state["height"][steps], hold.height]).T
        slopes = np.array([state["gradient"][steps], hold.gradient]).T
        state["clearance"][steps] = self._planner.clearance(land, feet, ends, heights, slopes)
        state["aim"][steps], state["start"][steps], state["end"][steps] = aim, ends[:, 0], ends[:, 1]
        state["start_height"][steps], state["end_height"][steps] = heights[:, 0], hold.height
        state["wanted_shift"][steps], state["wanted_gradient"][steps] = hold.shift, hold.gradient

    def _follow(self, tick: Tick, state: Arrays, land: Land, toe: Array, lift: Array, is_swinging: Array) -> None:
        """Find the height that each foot's lift starts from: the ground, or in a swing the planned path."""
        soles = self._planner.soles * state["facing"][..., None]
        heights, slopes, _ = land.of(np.s_[:, None, None]).probe(toe[..., None] + soles)
        settling = 1 - math.exp(-tick.dt / (_SETTLING * self._beat))
        gradient = state["gradient"]
        gradient += (slopes.dot(self._mean) - gradient) * np.where(is_swinging, 0j, settling)
        floor = highest(heights - rise(gradient[..., None], soles))
        wanted = np.where(is_swinging, np.maximum(_on_path(state, toe), floor - np.maximum(lift, 0.0)), floor)

        moved = toe - state["toe"]
        onward = state["height"] + rise(gradient, moved)
        most = _STEEPEST_PATH * np.abs(moved) + _DROP_SPEED * GRAVITY * self._beat * tick.dt
        incline = land.incline[:, None].repeat(len(FEET), 1)
        plane, farthest = rise(incline, toe), _FARTHEST * self._height
        height = np.minimum(np.maximum(wanted, onward - most), onward + most)
        state["toe"], state["height"] = toe, np.minimum(np.maximum(height, plane - farthest), plane + farthest)
        self._forecast(state, incline, plane - state["height"], is_swinging)

    def _forecast(self, state: Arrays, incline: Array, sag: Array, is_swinging: Array) -> None:
        """For the trunk: how near each foot is to standing, how far under the plane that will be, and how far its
        path has yet to come down. The plane says little about a landing that is still far off."""
        landing = rise(incline, state["end"]) - state["end_height"]
        nearness = np.maximum(1.0 - state["way"] * is_swinging / (_NEAR * self._height), 0.0)
        state["nearness"], state["sag"] = nearness, np.where(is_swinging, landing * nearness, sag)
        state["descent"] = np.maximum(state["sag"] - sag, 0.0) * nearness

    def _placed(self, tick: Tick, state: Arrays, pose: Pose) -> Pose:
        turn, targets = tipped(state["gradient"]), pose.local.take(self._targets, axis=1)
        targets[..., 4:] -= pose.prints
        if tick.is_at_work(self._node.slope):
            slope = tick.state(self._node.slope)
            turn = quat.multiply(turn, quat.inverse(slope["turn"])[:, None])
            targets[..., 6] -= slope["under"]
        prints = pose.prints.copy()
        flat_view(prints)[:] = state["toe"]
        targets = rigid.turned(turn, targets)
        targets[..., 4:] += prints
        targets[..., 6] += state["height"]
        local = pose.local.copy()
        local[:, self._targets] = targets
        return Pose(local, prints, pose.contacts, pose.curves)


def _go_by(state: Arrays, travel: Travel) -> None:
    # One for each foot: numpy is quicker with arrays of one shape.
    turn, offset, up = (each.repeat(len(FEET), 1) for each in travel)
    for name in ("toe", "aim", "start", "end"):
        state[name] = state[name] * turn + offset
    for name in (*_VECTORS, "facing"):
        state[name] = state[name] * turn
    for name in _HEIGHTS:
        state[name] = state[name] + up


def _on_path(state: Arrays, toe: Array) -> Array:
    """`[animal, foot]` the height of each planned path where the toe now is."""
    step, gone, first = state["end"] - state["start"], toe - state["start"], state["start_height"]
    done = (rise(step, gone) + TINY) / (rise(step, step) + TINY)
    done = np.minimum(np.maximum(done, 0.0), 1.0)
    between = np.maximum(1.0 - np.abs((done * (STATIONS - 1.0))[..., None] - _STATION_NUMBERS), 0.0)
    straight = first + (state["end_height"] - first) * done
    return straight + dot(state["clearance"], between) + rise(state["gradient"], gone - step * done)
