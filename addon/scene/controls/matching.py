"""Pose the controls so that the rig, with its constraints and drivers running, takes a clip's poses.

Controls that carry a bone start where that bone's goal puts them, which on a plain rig is the answer. The
remaining error is then solved for on evaluated poses, part by part from the root outwards.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from bpy.types import Bone
from mathutils import Matrix

from ....runtime import quat, rigid
from ....runtime.anatomy import FEET
from ....runtime.arrays import Array
from ...authoring.controls.goals import Goals
from ...authoring.controls.parts import STAGES
from ...authoring.controls.solver import Solver
from .evaluator import RigEvaluator
from .probing import Control

# The cost of moving a control by a radian or a hip height, as an error in hip heights. Controls that move more bones
# cost less, so that the hips move before a single vertebra does.
_TURN_COST = 0.02
_SHIFT_COST = 0.1
_POLE_COST = 0.02
_SAME_GOAL = 1e-4
_SAME_ANSWER = 0.005


def match(
    evaluator: RigEvaluator, controls: Sequence[Control], goals: Array, progress: Callable[[float], None]
) -> Array:
    """`[pose, control, 7]` the controls' rotations and locations for game poses `goals` `[pose, bone, 4, 4]`."""
    guesses = _first_guess(evaluator, controls, goals)
    measure = Goals(evaluator.anatomy, evaluator.link.drivers)
    served = {control.part for control in controls if control.reach}
    stages = [
        _Stage(evaluator, controls, measure, parts) for stage in STAGES if (parts := [p for p in stage if p in served])
    ]

    def solved(at: int) -> Array:
        poses = guesses[at].copy()
        evaluator.set_bases([control.bone for control in controls], poses)
        for stage in stages:
            stage.solve(poses, goals[at])
        return poses

    bases = np.empty_like(guesses)
    for at in range(len(goals)):
        bases[at] = solved(at)
        progress((at + 1) / len(goals))
    if np.abs(goals[-1] - goals[0]).max() < _SAME_GOAL:
        # The first poses had no earlier solution to start from. Solve a loop's start again until the results agree.
        bases[0] = bases[-1]
        for at in range(1, len(goals) // 2):
            before, bases[at] = bases[at].copy(), solved(at)
            if np.abs(bases[at] - before)[:, :4].max() < _SAME_ANSWER:
                break
    return bases


class _Stage:
    """Parts that are solved together. The unknowns are each control's turn and shift away from its first guess."""

    def __init__(self, evaluator: RigEvaluator, controls: Sequence[Control], measure: Goals, parts: list[str]) -> None:
        self._evaluator, self._measure, self._parts = evaluator, measure, parts
        self._places = [at for part in parts for at, each in enumerate(controls) if each.part == part and each.reach]
        own = [controls[at] for at in self._places]
        self._bones = [control.bone for control in own]
        self._free = np.array([[*control.turns, *control.shifts] for control in own])
        # A leg is never dislocated to reach a goal: its own bones slide only as the clip has them slide.
        self._free[[each.part in FEET and each.bone in evaluator.drivers for each in own], 3:] = False
        costs = np.array([_costs(control) for control in own])
        blocks = [costs[self._free & [[control.part == part] for control in own]] for part in parts]
        self._solver = Solver(blocks, is_steady=not set(parts) & set(FEET))

    def solve(self, bases: Array, goal: Array) -> None:
        """Correct this stage's controls in `bases` `[control, 7]`, and leave the rig so."""
        guess = bases[self._places]
        bases[self._places] = self._posed(guess, self._solver.solve(partial(self._trial, guess, goal)))

    def _trial(self, guess: Array, goal: Array, values: Sequence[Array]) -> list[Array]:
        self._posed(guess, values)
        return self._measure.misses(self._evaluator.pose(), goal, self._parts)

    def _posed(self, guess: Array, values: Sequence[Array]) -> Array:
        changes = np.zeros(self._free.shape)
        changes[self._free] = np.concatenate(values)
        rotations = quat.multiply(guess[:, :4], quat.from_vector(changes[:, :3]))
        bases = rigid.make(rotations, guess[:, 4:] + changes[:, 3:] * self._evaluator.hip_height)
        self._evaluator.set_bases(self._bones, bases)
        return bases


def _costs(control: Control) -> Array:
    """`[6]` for turning about and moving along each axis."""
    shift = _SHIFT_COST if control.turns.any() else _POLE_COST
    return np.repeat([_TURN_COST, shift], 3) / np.sqrt(control.reach)


def _first_guess(evaluator: RigEvaluator, controls: Sequence[Control], goals: Array) -> Array:
    """`[pose, control, 7]` by forward kinematics alone, as if the rig had no constraints."""
    rest, to_game = evaluator.matrices(), evaluator.link.to_game
    moves = np.linalg.inv(to_game) @ goals @ np.linalg.pinv(evaluator.in_game(rest)) @ to_game
    carriers = {control.bone: _carrier(evaluator, control) for control in controls}
    places = {control.bone: at for at, control in enumerate(controls)}
    has_root = any(control.part == "root" for control in controls)
    above = {evaluator.index[parent.name] for bone in places for parent in evaluator.bones[bone].parent_recursive}
    bases = np.tile(rigid.IDENTITY.astype(np.float64), (len(goals), len(controls), 1))
    posed: dict[int, Array] = {}
    unmoved = np.tile(np.eye(4), (len(goals), 1, 1))
    for at in sorted(above | places.keys(), key=lambda at: len(evaluator.bones[at].parent_recursive)):
        bone = evaluator.bones[at]
        parent = evaluator.index[bone.parent.name] if bone.parent else None
        convert = partial(_converted, bone.bone, None if parent is None else posed[parent])
        if (carrier := carriers.get(at)) is not None:
            basis = rigid.from_matrix(convert(moves[:, carrier] @ rest[at], invert=True))
            bases[:, places[at]] = _within_locks(basis, controls[places[at]])
        if at in evaluator.drivers:
            posed[at] = moves[:, evaluator.drivers.tolist().index(at)] @ rest[at]
        elif at in places:
            posed[at] = convert(rigid.to_matrix(bases[:, places[at]]))
        elif parent is None:
            # Constraints on a bone with no parent stand in for one.
            posed[at] = (moves[:, 0] if has_root and bone.constraints else unmoved) @ rest[at]
        else:
            posed[at] = convert(unmoved)
    return bases


def _carrier(evaluator: RigEvaluator, control: Control) -> int | None:
    """The game bone that the first guess moves `control` with. None leaves it at rest."""
    bone = evaluator.bones[control.bone]
    if control.carrier is None:
        return evaluator.anatomy.body if control.shifts.all() and not control.turns.any() else None
    steered = [parent for parent in bone.parent_recursive if parent.constraints and parent.parent]
    is_plain = all(each.type == "IK" for parent in steered for each in parent.constraints)
    return control.carrier if is_plain or control.bone in evaluator.drivers else None


def _converted(bone: Bone, parents: Array | None, matrices: Array, invert: bool = False) -> Array:
    """Bases `[pose, 4, 4]` to armature space, or back, by Blender's own rules of inheritance."""
    results = []
    for at, matrix in enumerate(matrices.tolist()):
        above = {}
        if parents is not None:
            above = {"parent_matrix": Matrix(parents[at].tolist()), "parent_matrix_local": bone.parent.matrix_local}
        results.append(bone.convert_local_to_pose(Matrix(matrix), bone.matrix_local, invert=invert, **above))
    return np.array(results)


def _within_locks(bases: Array, control: Control) -> Array:
    rotations = bases[:, :4] if control.turns.all() else quat.from_vector(quat.to_vector(bases[:, :4]) * control.turns)
    return rigid.make(rotations, bases[:, 4:] * control.shifts)
