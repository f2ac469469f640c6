"""Each foot on its own piece of ground."""

import math
from dataclasses import dataclass

import numpy as np

from ... import quat
from ...anatomy import FEET
from ...arrays import GRAVITY, TINY, Array, dot
from ...errors import FootfallError
from ...motion.ground import rise, tipped
from ...state import Arrays
from ..footholds import STATIONS, Land, Landings, Planner
from ..node import Context, Node, PoseOp, socket
from ..pose import Mix, Pose
from ..tick import Tick
from .slope import Slope

# A foot is planted from this contact weight up.
_PLANTED = 0.9
# Hip heights by which the gait's landing may stray before the step is planned again.
_STRAY = 0.025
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
_AS_PAIRS = np.array([0, 3, 4, 5])
_STATION_NUMBERS = np.arange(STATIONS, dtype=float)

# In the state, which is in model space: what turns as the root does.
_VECTORS = ("shift", "wanted_shift", "gradient", "wanted_gradient")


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
        self._beat = math.sqrt(self._height / GRAVITY)
        self._landings, self._planner = Landings(context.bank), Planner(context.anatomy, context.bank)
        self.bypass = node.pose

    def start(self, count: int) -> Arrays:
        feet = (count, len(FEET))
        return {
            **{name: np.zeros(feet, complex) for name in ("toe", "aim", *_VECTORS)},
            **{name: np.zeros(feet) for name in ("height", "way", "nearness", "sag", "descent")},
            "facing": np.ones(feet, complex),
            "ends": np.zeros((*feet, 2), complex),
            "end_heights": np.zeros((*feet, 2)),
            "clearance": np.zeros((*feet, STATIONS)),
            "is_planned": np.zeros(feet, bool),
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        if tick.is_flat or not self._is_wanted:
            return tick.result(self._node.pose)
        pose, root = tick.pose(self._node.pose), tick.root
        land = Land(tick.ground, root[:, 4] + 1j * root[:, 5], root[:, 6], tick.facing, tick.incline, self._height)
        toe, lift = pose.prints[..., 0] + 1j * pose.prints[..., 1], pose.prints[..., 2]
        _go_by(state, tick.travel)
        is_new = (state["seen"] < tick.index - 1) | (tick.index == 0)
        if np.count_nonzero(is_new):
            self._begin(state, land, toe, is_new)
        state["seen"][tick.weights[self._node.name] > 0] = tick.index

        is_swinging = pose.contacts < _PLANTED
        # A planted toe stays put, however the slope node has moved it.
        held = np.where(is_swinging, state["shift"], state["toe"] - toe)
        state["shift"] = held / np.maximum(np.abs(held) / (_MOST_SHIFT * self._height), 1)
        self._steer(tick, state, land, toe, is_swinging)
        self._follow(tick, state, land, toe + state["shift"], lift, is_swinging)
        return self._placed(tick, state, pose)

    def _begin(self, state: Arrays, land: Land, toe: Array, animals: Array) -> None:
        """Put the feet of `animals`, a mask, straight onto the ground under them."""
        soles = self._planner.soles
        heights, slopes, _ = land.of(np.s_[animals, None, None]).probe(toe[animals, :, None] + soles)
        gradient = slopes.mean(-1)
        state["toe"][animals], state["gradient"][animals] = toe[animals], gradient
        state["height"][animals] = (heights - rise(gradient[..., None], soles)).max(-1)
        state["shift"][animals], state["facing"][animals], state["is_planned"][animals] = 0, 1, False

    def _steer(self, tick: Tick, state: Arrays, land: Land, toe: Array, is_swinging: Array) -> None:
        """Bring swinging feet round to their footholds, by the share of their way that they have just gone."""
        is_still = tick.is_still[:, None]
        stride = np.cos(tick.value("slope_pitch")) * ~is_still[:, 0]
        for gaits in list(tick.warps)[:1]:
            stride *= tick.state(gaits)["stride"]
        ahead, travel = self._landings(tick.sampled, tick.count).swapaxes(0, 1) * stride[:, None]
        # The clips go straight on, where the root may be coming round.
        curvature = tick.value("turn_rate") / np.maximum(tick.value("speed"), TINY)
        curvature *= np.abs(curvature) < _TIGHTEST / self._height
        half_turn = np.exp(0.5j * curvature[:, None] * np.abs(travel))
        way, aim = np.abs(ahead), ((toe + ahead - travel) * half_turn + travel) * half_turn
        gone = np.maximum(1 - way / np.maximum(state["way"], TINY), 0)
        share = np.where(is_still, 1 - math.exp(-tick.dt / (_SETTLING * self._beat)), gone) * is_swinging
        state["way"] = way

        is_due = is_swinging & (~state["is_planned"] | (np.abs(aim - state["aim"]) > _STRAY * self._height))
        if np.count_nonzero(is_due):
            self._plan(state, land, aim, np.nonzero(is_due), np.where(is_still, self._height, way))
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
        state["aim"][steps], state["ends"][steps], state["end_heights"][steps] = aim, ends, heights
        state["wanted_shift"][steps], state["wanted_gradient"][steps] = hold.shift, hold.gradient

    def _follow(self, tick: Tick, state: Arrays, land: Land, toe: Array, lift: Array, is_swinging: Array) -> None:
        """Find the height that each foot's lift starts from: the ground, or in a swing the planned path."""
        soles = self._planner.soles * state["facing"][..., None]
        heights, slopes, _ = land.of(np.s_[:, None, None]).probe(toe[..., None] + soles)
        settling = 1 - math.exp(-tick.dt / (_SETTLING * self._beat))
        gradient = state["gradient"]
        gradient += (slopes.sum(-1) / soles.shape[-1] - gradient) * (settling * ~is_swinging)
        floor = (heights - rise(gradient[..., None], soles)).max(-1)
        wanted = np.where(is_swinging, np.maximum(_on_path(state, toe), floor - np.maximum(lift, 0)), floor)

        moved = toe - state["toe"]
        onward = state["height"] + rise(gradient, moved)
        most = _STEEPEST_PATH * np.abs(moved) + _DROP_SPEED * GRAVITY * self._beat * tick.dt
        plane, farthest = rise(land.incline[:, None], toe), _FARTHEST * self._height
        height = np.minimum(np.maximum(wanted, onward - most), onward + most)
        state["toe"], state["height"] = toe, np.minimum(np.maximum(height, plane - farthest), plane + farthest)
        self._forecast(state, land, plane - state["height"], is_swinging)

    def _forecast(self, state: Arrays, land: Land, sag: Array, is_swinging: Array) -> None:
        """For the trunk: how near each foot is to standing, how far under the plane that will be, and how far its
        path has yet to come down. The plane says little about a landing that is still far off."""
        landing = rise(land.incline[:, None], state["ends"][..., 1]) - state["end_heights"][..., 1]
        nearness = np.maximum(1 - state["way"] * is_swinging / (_NEAR * self._height), 0)
        state["nearness"], state["sag"] = nearness, np.where(is_swinging, landing * nearness, sag)
        state["descent"] = np.maximum(state["sag"] - sag, 0) * nearness

    def _placed(self, tick: Tick, state: Arrays, pose: Pose) -> Pose:
        turn, targets = tipped(state["gradient"]), pose.local.take(self._targets, axis=1)
        targets[..., 4:] -= pose.prints
        if tick.matters(self._node.slope):
            slope = tick.state(self._node.slope)
            turn = quat.multiply(turn, quat.inverse(slope["turn"])[:, None])
            targets[..., 6] -= slope["under"]
        prints = pose.prints.copy()
        prints[..., 0], prints[..., 1] = state["toe"].real, state["toe"].imag
        targets[..., :4], targets[..., 4:] = quat.multiply(turn, targets[..., :4]), quat.rotate(turn, targets[..., 4:])
        targets[..., 4:] += prints
        targets[..., 6] += state["height"]
        local = pose.local.copy()
        local[:, self._targets] = targets
        return pose._replace(local=local, prints=prints)


def _go_by(state: Arrays, travel: Array) -> None:
    # W + iZ of the rotation, and X + iY of the translation.
    pairs = travel.take(_AS_PAIRS, axis=1).astype(float).view(complex)
    turn, offset = pairs[:, :1] ** 2, pairs[:, 1:]
    for name in ("toe", "aim"):
        state[name] = state[name] * turn + offset
    for name in (*_VECTORS, "facing"):
        state[name] = state[name] * turn
    state["ends"] = state["ends"] * turn[..., None] + offset[..., None]
    state["height"] = state["height"] + travel[:, 6:]
    state["end_heights"] = state["end_heights"] + travel[:, 6:, None]


def _on_path(state: Arrays, toe: Array) -> Array:
    """`[animal, foot]` the height of each planned path where the toe now is."""
    start, heights = state["ends"][..., 0], state["end_heights"]
    step = state["ends"][..., 1] - start
    done = (rise(step, toe - start) + TINY) / (np.abs(step) ** 2 + TINY)
    done = np.minimum(np.maximum(done, 0), 1)
    between = np.maximum(1 - np.abs(done[..., None] * (STATIONS - 1) - _STATION_NUMBERS), 0)
    straight = heights[..., 0] + (heights[..., 1] - heights[..., 0]) * done
    return straight + dot(state["clearance"], between) + rise(state["gradient"], toe - start - step * done)
