# SPDX-License-Identifier: MIT
"""The ragdoll's time step.

Parts are posed by their joint angles alone, so a joint cannot come apart, however light the part or hard the blow.
Each substep chooses the joint velocities that come nearest, by kinetic energy, to letting every part fly free (Gauss's
principle of least constraint), with the mass matrix from Featherstone's composite rigid body algorithm. Contacts,
limits, friction and motors are implicit terms of that one least-squares problem, as in stable proportional-derivative
control (Tan, Liu and Turk, 2011), reweighted a few times. A projection cannot add energy, so only motors do.

A *twist* is `[..., 6]`: spin, then the velocity of the point at the first part's origin. Unknowns are three numbers
for the first part's velocity, then three for the world spin of each joint.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import quat, rigid
from ..arrays import TINY, UP, Array, cross, dot, length, normalize, times
from ..motion.ground import Ground
from ..state import Arrays
from .ragdoll import Ragdoll

SUBSTEPS = 3
_ITERATIONS = 3
# Below, mass is in the animal's own, length in hip heights, and time in sqrt(hip height / gravity).
_CONTACT_STIFFNESS = 40.0
_LIMIT_STIFFNESS = 2.0
_CREEP = 0.004
_JOINT_CREEP = 0.02
_JOINT_DAMPING = 1.5
_MOTOR_FREQUENCY = 30.0
# Overlap that is tolerated, and how fast the rest is undone. Undoing moves the parts and leaves their velocity alone.
_SLACK = 0.01
_JOINT_SLACK = np.radians(2)
_RECOVERY = 3.0

_CROSS = -np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9)
# Radians a second. A light paw that is caught between the ground and a limit would otherwise flip in one step.
_FASTEST_JOINT = 30.0
_EYE = np.eye(3)
_Planes = tuple[Array, Array]
"""The ground under each ball: world normals `[animal, ball, 3]`, and offsets along them."""


@dataclass(frozen=True, eq=False)
class Drive:
    """What motors pull towards."""

    joints: Array
    """`[animal, part, 7]` at the end of the step."""
    before: Array
    """The same at its start."""
    strength: Array
    """`[animal, part]` 0 to 1. That of the first part holds the whole body to its place in the world."""


class _Terms(NamedTuple):
    """Quadratic terms in 3 or 6 unknowns each."""

    matrix: Array
    goals: Array
    """`[..., unknown, 2]` for velocity, and for undoing overlap."""


def skew(vectors: Array) -> Array:
    """`[..., 3, 3]` such that `skew(a) @ b` is `cross(a, b)`."""
    return times(vectors, _CROSS).reshape(*vectors.shape, 3)


def _apply(matrix: Array, vectors: Array) -> Array:
    return np.einsum("...ij,...j->...i", matrix, vectors)


def _point_rows(points: Array) -> Array:
    """`[..., 3, 6]` from a twist to the velocity at `points`."""
    rows = np.empty((*points.shape, 6))
    rows[..., :3], rows[..., 3:] = -skew(points), _EYE
    return rows


class Solver:
    def __init__(self, ragdoll: Ragdoll) -> None:
        self.ragdoll = doll = ragdoll
        self.time = float(np.sqrt(doll.size / doll.gravity))
        self.speed = doll.size / self.time
        self.balls_of = np.eye(len(doll.bones))[:, doll.ball_parts]
        # The first part's velocity counts as one more joint, which carries everything.
        self._carries = np.vstack([doll.carries[:1], doll.carries])
        above = np.triu(np.hstack([np.zeros((len(self._carries), 1)), self._carries]), 1)
        self._above = np.kron(above + np.eye(len(above)) / 2, np.ones((3, 3)))
        self.jointed = (doll.parents >= 0)[:, None]

    def start(self, joints: Array, velocities: Array) -> Arrays:
        """The state of ragdolls that begin at `joints` with `Ragdoll.velocities`."""
        loads = np.zeros((len(joints), len(self.ragdoll.ball_parts)))
        return {"joints": joints.copy(), "velocities": velocities.copy(), "loads": loads}

    def energy(self, state: Arrays) -> Array:
        """`[animal]` joules, kinetic and potential."""
        return np.add(*self._energies(state))

    def _energies(self, state: Arrays) -> tuple[Array, Array]:
        world = self.ragdoll.to_world(state["joints"])
        heights = rigid.apply(world, self.ragdoll.centres)[..., 2]
        spin = quat.rotate(quat.inverse(world[..., :4]), state["velocities"][..., :3])
        moving = state["velocities"][..., 3:]
        spinning = dot(spin, _apply(self.ragdoll.inertia, spin)).sum(1)
        return (
            dot(moving, moving) @ self.ragdoll.mass + spinning
        ) / 2, self.ragdoll.gravity * heights @ self.ragdoll.mass

    def restlessness(self, state: Arrays) -> Array:
        """`[animal]` the parts' mean speed by mass, in units of sqrt(gravity x hip height)."""
        return length(state["velocities"][..., 3:]) @ self.ragdoll.mass / (self.ragdoll.mass.sum() * self.speed)

    def step(self, state: Arrays, ground: Ground, dt: float, drive: Drive | None = None) -> Arrays:
        """The state `dt` seconds later."""
        doll = self.ragdoll
        balls = rigid.apply(doll.to_world(state["joints"])[:, doll.ball_parts], doll.ball_centres)
        # The ground is asked once, and taken to be a plane under each ball for this step.
        heights, normals = ground.probe(balls + UP * (doll.ball_radii[:, None] + 0.5 * doll.size))
        found = np.isfinite(heights)
        balls[..., 2] = np.where(found, heights, balls[..., 2] - 1e6 * doll.size)
        normals = np.where(found[..., None], normals, UP).astype(np.float64)
        planes = (normals, dot(normals, balls))
        allowed = self.energy(state) if drive is None else None
        for substep in range(SUBSTEPS):
            state = self._substep(state, planes, dt / SUBSTEPS, drive, substep / SUBSTEPS)
        if allowed is not None:
            # A contact that has not converged, or an overlap being undone, can add energy. Take it off the speed.
            kinetic, potential = self._energies(state)
            kept = ((allowed - potential) / np.maximum(kinetic, TINY)).clip(0, 1)
            state["velocities"] *= np.sqrt(kept)[:, None, None]
        return state

    def _substep(self, state: Arrays, planes: _Planes, dt: float, drive: Drive | None, done: float) -> Arrays:
        doll, joints = self.ragdoll, state["joints"].copy()
        if drive is not None:
            # Blades slide and spines bend between the parts, so joint offsets follow the animation.
            pull = drive.strength[:, 1:, None] / (SUBSTEPS * (1 - done))
            joints[:, 1:, 4:] += pull * (drive.joints[:, 1:, 4:] - joints[:, 1:, 4:])
        world = doll.to_world(joints)
        origin, turns = world[:, :1, 4:], quat.to_matrix(world[..., :4])
        pivots = world[..., 4:] - origin
        centres = pivots + _apply(turns, doll.centres)
        to_parent = np.where(self.jointed[..., None], turns[:, doll.parents].swapaxes(-1, -2), _EYE)

        axes = np.zeros((len(joints), len(self._carries), 6, 3))
        axes[:, 0, 3:], axes[:, 1:, :3], axes[:, 1:, 3:] = _EYE, _EYE, skew(pivots)
        centre_rows = _point_rows(centres)
        spin, moving = state["velocities"][..., :3], state["velocities"][..., 3:]
        twists = np.concatenate([spin, moving + cross(centres, spin)], axis=-1)
        rates = spin - np.where(self.jointed, spin[:, doll.parents], 0)

        limp = np.ones((1, 1)) if drive is None else 1 - drive.strength
        falling = moving - UP * (self.ragdoll.gravity * dt * np.maximum(limp, limp[:, :1])[..., None])
        free = self._free_flight(turns, centre_rows, spin, falling)
        motors = self._motors(drive, joints, to_parent, dt, done)
        contacts = _Contacts(self, pivots, turns, origin, planes, state["loads"], dt)
        limits = _Limits(self, joints, to_parent, dt)
        for _ in range(_ITERATIONS):
            on_parts, on_joints = contacts.terms(twists), limits.terms(rates)
            matrix = motors.matrix.copy()
            matrix[:, 1:] += on_joints.matrix + (limp * self._joint_friction(rates, dt))[..., None, None] * _EYE
            goals = motors.goals.copy()
            goals[:, 1:] += on_joints.goals
            parts = _Terms(free.matrix + on_parts.matrix, free.goals + on_parts.goals)
            solved = self._solve(axes, parts, _Terms(matrix, goals))
            twists, rates = self._carries.T @ _apply(axes, solved[..., 0]), solved[:, 1:, :, 0]

        moves = dt * solved.sum(-1)
        moves[:, 2:] /= np.maximum(length(moves[:, 2:]) / (_FASTEST_JOINT * dt), 1)[..., None]
        joints[:, 0, 4:] += moves[:, 0]
        joints[..., :4] = normalize(quat.multiply(quat.from_vector(_apply(to_parent, moves[:, 1:])), joints[..., :4]))
        velocities = np.concatenate([twists[..., :3], _apply(centre_rows, twists)], axis=-1)
        return {"joints": joints, "velocities": velocities, "loads": contacts.loads(twists)}

    def _free_flight(self, turns: Array, centre_rows: Array, spin: Array, moving: Array) -> _Terms:
        doll = self.ragdoll
        inertia = turns @ doll.inertia @ turns.swapaxes(-1, -2)
        weighted = centre_rows.swapaxes(-1, -2) * doll.mass[:, None, None]
        matrix, goals = weighted @ centre_rows, np.zeros((*spin.shape[:-1], 6, 2))
        matrix[..., :3, :3] += inertia
        goals[..., 0] = _apply(weighted, moving)
        goals[..., :3, 0] += _apply(inertia, spin)
        return _Terms(matrix, goals)

    def _joint_friction(self, rates: Array, dt: float) -> Array:
        """`[animal, part]` muscle tone, as dry friction and a little viscous drag."""
        doll = self.ragdoll
        dry = doll.gravity * doll.carried_moment / np.maximum(length(rates), _JOINT_CREEP / self.time)
        # The trunk's joints carry the whole animal, and would be rigid if they resisted in proportion.
        share = np.minimum(1, 0.15 * doll.mass.sum() / (doll.carries @ doll.mass)) * self.jointed[:, 0]
        return dt * share * (doll.setup.tone * dry + doll.carried_inertia * _JOINT_DAMPING / self.time)

    def _motors(self, drive: Drive | None, joints: Array, to_parent: Array, dt: float, done: float) -> _Terms:
        """Critically damped springs to where the drive is now, and to how fast it is going."""
        doll, count = self.ragdoll, len(self._carries)
        if drive is None:
            return _Terms(np.zeros((len(joints), count, 3, 3)), np.zeros((len(joints), count, 3, 2)))

        def away(start: Array, end: Array) -> Array:
            turns = quat.to_vector(quat.multiply(end[..., :4], quat.inverse(start[..., :4])))
            return np.concatenate([end[:, :1, 4:] - start[:, :1, 4:], _apply(to_parent.swapaxes(-1, -2), turns)], 1)

        frequency = np.hstack([drive.strength[:, :1], drive.strength])[..., None] ** 2 * _MOTOR_FREQUENCY / self.time
        inertia = np.concatenate([[doll.mass.sum()], doll.carried_inertia])[:, None]
        pace = away(drive.before, drive.joints) / (dt * SUBSTEPS)
        error = away(joints, rigid.blend(drive.before, drive.joints, done))
        weight = inertia * dt * frequency * (2 + dt * frequency)
        goal = weight * pace + inertia * dt * frequency**2 * error
        return _Terms(weight[..., None] * _EYE, np.stack([goal, np.zeros_like(goal)], axis=-1))

    def _solve(self, axes: Array, parts: _Terms, joints: _Terms) -> Array:
        """`[animal, 1 + part, 3, 2]` the unknowns that best meet terms on the parts' twists and on the joints."""
        animals, count = axes.shape[:2]
        composite = (self._carries @ parts.matrix.reshape(animals, -1, 36)).reshape(animals, count, 6, 6)
        rows = axes.swapaxes(-1, -2)
        upper = rows.reshape(animals, -1, 6) @ (composite @ axes).swapaxes(1, 2).reshape(animals, 6, -1) * self._above
        matrix = (upper + upper.swapaxes(1, 2)).reshape(animals, count, 3, count, 3)
        np.einsum("ajkjl->ajkl", matrix)[...] += joints.matrix
        goals = rows @ (self._carries @ parts.goals.reshape(animals, -1, 12)).reshape(animals, count, 6, 2)
        flat = np.linalg.solve(matrix.reshape(animals, 3 * count, -1), (goals + joints.goals).reshape(animals, -1, 2))
        return flat.reshape(animals, count, 3, 2)


class _Contacts:
    """Balls against their planes, for one substep. A ball may close its gap and no more."""

    def __init__(
        self, solver: Solver, pivots: Array, turns: Array, origin: Array, planes: _Planes, loads: Array, dt: float
    ) -> None:
        doll = solver.ragdoll
        normals, offsets = planes
        balls = pivots[:, doll.ball_parts] + _apply(turns[:, doll.ball_parts], doll.ball_centres)
        gaps = dot(normals, balls + origin) - offsets - doll.ball_radii
        rows = _point_rows(balls - normals * doll.ball_radii[:, None])
        self._solver, self._stiffness = solver, _CONTACT_STIFFNESS * doll.mass.sum()
        self._normal = np.einsum("...i,...ij->...j", normals, rows)
        self._along = rows - normals[..., None] * self._normal[..., None, :]
        self._pressing = self._normal[..., None] * self._normal[..., None, :]
        self._rubbing = self._along.swapaxes(-1, -2) @ self._along
        self._least = -np.maximum(gaps, 0) / dt
        self._recovery = np.minimum((-gaps - _SLACK * doll.size).clip(0) / dt / 2, _RECOVERY * solver.speed)
        # Friction is bounded by the load of the substep before, which keeps each problem convex.
        self._grip = doll.setup.friction * loads

    def loads(self, twists: Array) -> Array:
        """`[animal, ball]` the impulse of the ground."""
        return self._stiffness * (self._least - dot(self._normal, twists[:, self._solver.ragdoll.ball_parts])).clip(0)

    def terms(self, twists: Array) -> _Terms:
        solver = self._solver
        pressing = self._stiffness * (self.loads(twists) > 0)
        sliding = length(_apply(self._along, twists[:, solver.ragdoll.ball_parts]))
        rubbing = self._grip / np.maximum(sliding, _CREEP * solver.speed)
        matrix = pressing[..., None, None] * self._pressing + rubbing[..., None, None] * self._rubbing
        goals = self._normal[..., None] * (pressing[..., None] * np.dstack([self._least, self._recovery]))[:, :, None]
        shape = (len(twists), -1)
        return _Terms(
            (solver.balls_of @ matrix.reshape(*shape, 36)).reshape(*shape, 6, 6),
            (solver.balls_of @ goals.reshape(*shape, 12)).reshape(*shape, 6, 2),
        )


class _Limits:
    """Each joint's rotation vector against its box, for one substep."""

    def __init__(self, solver: Solver, joints: Array, to_parent: Array, dt: float) -> None:
        doll = solver.ragdoll
        turns = quat.to_vector(joints[..., :4])
        angle, bracket = np.maximum(length(turns), 1e-3)[..., None, None], skew(turns)
        # How the rotation vector changes with spin: the inverse of the rotation group's left Jacobian.
        curvature = (1 - angle / 2 / np.maximum(np.tan(angle / 2), TINY)) / angle**2
        self._rows = (_EYE - bracket / 2 + curvature * bracket @ bracket) @ to_parent
        self._least, self._most = np.minimum(doll.low - turns, 0) / dt, np.maximum(doll.high - turns, 0) / dt
        over = turns.clip(doll.low - _JOINT_SLACK, doll.high + _JOINT_SLACK) - turns
        self._recovery = (over / dt / 2).clip(-_RECOVERY / solver.time, _RECOVERY / solver.time)
        self._held = np.zeros(turns.shape, bool)
        self._stiffness = _LIMIT_STIFFNESS * doll.mass.sum() * doll.size**2 * solver.jointed

    def terms(self, rates: Array) -> _Terms:
        change = _apply(self._rows, rates)
        allowed = change.clip(self._least, self._most)
        # A joint that is pressed against its limit stays there for the rest of the substep, or a light part would
        # rattle through it. Holding still cannot add energy.
        met = allowed != change
        self._held |= met & (allowed == 0)
        weighted = self._rows.swapaxes(-1, -2) * (self._stiffness * (met | self._held))[..., None, :]
        return _Terms(weighted @ self._rows, weighted @ np.stack([allowed * ~self._held, self._recovery], axis=-1))
