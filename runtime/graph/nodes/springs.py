# SPDX-License-Identifier: MIT
"""Follow-through: the tail, the ears and other loose chains swing when the body's speed or direction changes."""

from dataclasses import dataclass

import numpy as np

from ... import quat
from ...anatomy import Anatomy
from ...arrays import TINY, UP, Array, cross, length, normalize
from ...errors import FootfallError
from ...kinematics import Kinematics
from ...motion.ground import probe_at, rise
from ...plane import flat
from ...state import Arrays
from ..node import NOT_NEGATIVE, POSITIVE, Context, Node, PoseOp, limited, socket
from ..pose import Mix, Pose
from ..tick import Tick

# Radians: a lean too small to see, and the most that a chain leans.
_UNSEEN, _MOST_LEAN = 2e-3, 1.0
# A chain that is thrown forward is also thrown up by this share, or one that streams behind would not answer a stop.
_FLICK = 0.6
# How many times as far as a pendulum a chain leans, and as quickly as one it swings.
_SWING, _QUICKNESS = 1.5, 1.3
_SUBSTEPS = 16
# In hip heights: the room under the skin, the radius of a chain whose skin is not known, and how far rough ground may
# rise towards a chain.
_ROOM, _RADIUS, _ROUGHNESS = 0.015, 0.05, 0.45
# A link lifts its end by at most this share of its length. The rest falls to the links before it.
_STEEPEST_LIFT = 0.6
# In units of sqrt(hip height / g): how slowly a chain sinks back once the ground has dropped away.
_SINKING = 0.8
_TICKS_A_PROBE = 3


@dataclass(frozen=True)
class Chain:
    """A loose chain besides the tail, the ears and a trunk; or one of those, to tune it alone."""

    bone: str = ""
    """The name of its first bone. The chain goes on through each first child."""
    swing: float = limited(1.0, NOT_NEGATIVE)
    """How far it swings, as a share of the usual. 0 keeps it as it is animated."""


@dataclass(frozen=True)
class Springs(Node):
    """Lets loose chains trail through starts, turns, stops and landings, and keeps them above the ground."""

    pose: str = socket("pose")
    """The finished pose."""
    swing: float = limited(1.0, NOT_NEGATIVE)
    """How far the chains swing."""
    stiffness: float = limited(1.0, POSITIVE)
    """How quickly they swing back."""
    damping: float = limited(0.35, POSITIVE)
    """How soon they settle. Under 1 they overshoot."""
    chains: tuple[Chain, ...] = ()
    """More chains, such as a mane, a dewlap or a strap."""

    engine = "Unreal: AnimDynamics. Unity: Damped Transform. Godot: a skeleton modifier"

    def compile(self, context: Context) -> PoseOp:
        return _Springs(self, context.anatomy)


def loose_chains(anatomy: Anatomy, rows: tuple[Chain, ...]) -> dict[tuple[int, ...], float]:
    """The bones of each chain, base to tip, and its own `swing`."""
    skeleton, chains = anatomy.skeleton, dict.fromkeys(filter(None, (anatomy.tail, *anatomy.danglers)), 1.0)
    for row in rows:
        bones = [skeleton.index(row.bone)]
        if skeleton.subtree(bones[0])[[*anatomy.spine, *anatomy.feet, *anatomy.tops]].any():
            raise FootfallError(f"'{row.bone}' carries the spine or a leg, so it cannot swing. Choose a loose bone.")
        while len(children := np.flatnonzero(skeleton.parents == bones[-1])):
            bones.append(int(children[0]))
        chains[next((chain for chain in chains if chain[0] == bones[0]), tuple(bones))] = row.swing
    return {chain: swing for chain, swing in chains.items() if swing}


class _Springs(PoseOp):
    """Each chain has one spring, whose stretch is a lean in radians. Its tip follows that a little later."""

    stage = keeps_targets = True

    def __init__(self, node: Springs, anatomy: Anatomy) -> None:
        self._node, self._anatomy, self.bypass = node, anatomy, node.pose
        chains = loose_chains(anatomy, node.chains)
        self._bones = np.array([bone for chain in chains for bone in chain], np.intp)
        self._count = len(chains)
        if not chains:
            return
        skeleton, owners = anatomy.skeleton, np.repeat(np.arange(len(chains)), list(map(len, chains)))
        self._model = Kinematics(skeleton.parents, self._bones)
        links, self._radii = (
            np.concatenate(each) for each in zip(*(chain_links(anatomy, c) for c in chains), strict=True)
        )
        self._links = quat.rotate(quat.inverse(skeleton.model_rest[self._bones, :4]), links).astype(np.float32)
        self._lengths = length(links) + TINY
        is_same = owners[:, None] == owners
        # `[link, link]`: what each link has, less what the one before it has; and the lift that each needs of another.
        self._steps = (np.eye(len(owners)) - np.eye(len(owners), k=-1) * is_same).astype(np.float32)
        along = np.cumsum(self._lengths)
        self._falloff = np.where(np.triu(is_same), _STEEPEST_LIFT * (along - along[:, None]), np.inf)

        sizes, joints = np.bincount(owners, self._lengths), skeleton.model_rest[self._bones, 4:]
        share = (np.tril(is_same) @ self._lengths) / sizes[owners]
        # `[link, chain * (lean, rate, later lean)]`.
        spread = np.zeros((len(owners), len(chains), 3))
        spread[np.arange(len(owners)), owners] = np.column_stack([1 - share, 0 * share, share]) * (0.3 + share[:, None])
        self._spread = spread.reshape(len(owners), -1).astype(np.float32)
        self._levers = flat(np.array([joints[owners == chain].mean(0) for chain in range(len(chains))]))
        self._rates = node.stiffness * np.sqrt(anatomy.gravity / sizes.clip(0.15 * anatomy.hip_height)) * _QUICKNESS
        self._gains = _SWING * node.swing * np.array(list(chains.values())) * self._rates / anatomy.gravity
        self._transitions: dict[float, Array] = {}
        lowest = skeleton.model_rest[[chain[0] for chain in chains], 6] - sizes - self._radii.max()
        self._clearance = float(lowest.min()) / anatomy.hip_height
        self._reach = max(0.6 * sizes.max(), anatomy.hip_height)
        self._outwards = (np.sign(joints[:, 1:2]) * [0, 0.3, 0] * self._lengths[:, None]).astype(np.float32)

    def start(self, count: int) -> Arrays:
        return {
            # `[animal, chain, (lean, rate, later lean), 3]` in model space.
            "springs": np.zeros((count, self._count, 3, 3), np.float32),
            "velocity": np.zeros((count, 3)),
            "turn_rate": np.zeros(count),
            "floor": np.zeros((count, len(self._bones))),
            "seen": np.full(count, -2),
        }

    def pose(self, tick: Tick, state: Arrays) -> Pose | Mix:
        if not self._count:
            return tick.result(self._node.pose)
        is_new = tick.resumes(self._node.name, state["seen"])
        if tick.dt:
            self._advance(tick, state, is_new)
        leans = self._spread @ state["springs"].reshape(tick.count, -1, 3)
        is_rough = not tick.is_flat and self._clearance < _ROUGHNESS
        if not is_rough and np.abs(leans).max() < _UNSEEN:
            return tick.result(self._node.pose)
        local, goals, curves = tick.pose(self._node.pose)
        model = self._model(local)
        links = quat.rotate(model[..., :4], self._links)
        leans /= np.hypot(1, length(leans) / _MOST_LEAN)[..., None] * self._lengths[:, None].astype(np.float32)
        turns = cross(links, leans)
        if is_rough or self._clearance < 0:
            turns += self._lifts(tick, state, model[..., 4:], links, cross(turns, links), is_new)
        # Each bone adds to what its parent has turned, about its own axes.
        own = quat.rotate(quat.inverse(model[..., :4]), self._steps @ turns)
        local = local.copy()
        local[:, self._bones, :4] = quat.multiply(local.take(self._bones, axis=1)[..., :4], quat.from_vector(own))
        return Pose(local, goals, curves)

    def _advance(self, tick: Tick, state: Arrays, is_new: Array) -> None:
        """Kick each spring by the change in the velocity of its chain, and let it swing."""
        velocity, turn_rate = tick.body["velocity"], tick.body["turn_rate"]
        change, spin = velocity - state["velocity"], turn_rate - state["turn_rate"]
        state["velocity"], state["turn_rate"] = velocity.copy(), turn_rate.copy()
        level = (flat(change) * tick.facing.conj())[:, None] + 1j * spin[:, None] * self._levers
        kicks = np.array([level.real, level.imag, change[:, 2:] - _FLICK * level.imag]) * self._gains
        springs = state["springs"]
        springs[:, :, 1] -= np.tanh(kicks.transpose(1, 2, 0))
        if np.count_nonzero(is_new):
            springs[is_new] = 0
        if tick.dt not in self._transitions:
            self._transitions[tick.dt] = _transition(self._rates * tick.dt, self._node.damping)
        state["springs"] = self._transitions[tick.dt] @ springs

    def _lifts(self, tick: Tick, state: Arrays, joints: Array, links: Array, swings: Array, is_new: Array) -> Array:
        """`[animal, link, 3]` rotation vectors that raise the links out of the ground."""
        ends = joints + links
        floor = 0.0 if tick.is_flat else self._floor(tick, state, ends, is_new)
        # A chain that a clip lays on the ground stays as low as that.
        above_plane = ends[..., 2] - rise(tick.incline[:, None], flat(ends))
        floor = floor + np.minimum(self._radii + _ROOM * self._anatomy.hip_height, np.maximum(above_plane, 0))
        needed = floor - ends[..., 2] - swings[..., 2] @ np.isfinite(self._falloff)
        if needed.max() <= 0:
            return np.zeros_like(links)
        rises = (needed[:, None] - self._falloff).max(2).clip(0)
        rises = np.maximum(rises @ self._steps.T, 0) / self._lengths
        sines = (links[..., 2] + swings[..., 2]) / self._lengths
        angles = np.arcsin((sines + rises).clip(-1, 0.9)) - np.arcsin(sines.clip(-1, 0.9))
        return (normalize(cross(links + self._outwards, UP)) * angles[..., None]).astype(np.float32)

    def _floor(self, tick: Tick, state: Arrays, ends: Array, is_new: Array) -> Array:
        """`[animal, link]` the height of the ground under `ends`. Between probes it tilts with the animal."""
        plane, is_due = rise(tick.incline[:, None], flat(ends)), is_new | (tick.index % _TICKS_A_PROBE == 0)
        if np.count_nonzero(is_due):
            root, was = tick.root, state["floor"]
            places = flat(root[:, None, 4:]) + tick.facing[:, None] * flat(ends)
            tops = root[:, 6:] + plane + self._reach
            ground = np.nan_to_num(probe_at(tick.ground, places, tops).heights - root[:, 6:] - plane)
            sunk = was + (ground - was) * min(_TICKS_A_PROBE * tick.dt / (_SINKING * self._anatomy.beat), 1)
            state["floor"] = np.where(is_due[:, None], np.maximum(ground, np.where(is_new[:, None], ground, sunk)), was)
        return plane + state["floor"]


def chain_links(anatomy: Anatomy, chain: tuple[int, ...]) -> tuple[Array, Array]:
    """`[link, 3]` from each joint to the next at rest, and `[link]` the radius of the skin at each link's end."""
    rest = anatomy.skeleton.model_rest
    links = np.diff(rest[[anatomy.skeleton.parents[chain[0]], *chain], 4:], axis=0)
    links = np.vstack([links[1:], links[-1:]])
    radii = np.full(len(chain), _RADIUS * anatomy.hip_height)
    for at, bone in enumerate(chain):
        if (hull := anatomy.hull) and len(
            skin := hull.points[anatomy.carriers[hull.bones[:, 0]] == bone] - rest[bone, 4:]
        ):
            if at == len(chain) - 1:
                links[at] = skin[length(skin).argmax()]
            radii[at] = length(cross(skin, normalize(links[at]))).max()
    return links, np.append(np.maximum(radii[1:], radii[:-1] * 0.8), 0.5 * radii[-1])


def _transition(turns: Array, damping: float) -> Array:
    """`[chain, 3, 3]` one tick of springs that swing through `turns` radians of phase in it."""
    change = np.array([[0, 1, 0], [-1, -2 * damping, 0], [2, 0, -2]])
    # An implicit step is stable however stiff the spring.
    step = np.linalg.inv(np.eye(3) - change * (turns / _SUBSTEPS)[:, None, None])
    return np.linalg.matrix_power(step, _SUBSTEPS).astype(np.float32)
