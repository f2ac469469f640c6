"""Learn what a bone does by nudging it. Names are never read."""

from dataclasses import dataclass

import numpy as np
from bpy.types import PoseBone

from ....runtime import quat, rigid
from ....runtime.arrays import Array, length, normalize
from ...authoring.controls.goals import LEVER
from ...authoring.controls.parts import STAGES, bones_of_parts
from .evaluator import RigEvaluator

# In radians and hip heights.
_TURN = 0.05
_SHIFT = 0.02
# Along no axis of any likely rig. The shift is mostly upwards, which folds a leg rather than stretching it.
_TURN_AXIS = np.array([0.7, 0.45, 0.55])
_SHIFT_DIRECTION = normalize(np.array([0.35, 0.5, 0.8]))
# As shares of the nudge:
_FELT = 0.02
_STRETCHED = 0.03
_CARRIED = 0.7
_RIGIDLY = 0.05
_BENT = 0.1


@dataclass(frozen=True, eq=False)
class Control:
    """A bone that moves some part of the animal."""

    bone: int
    part: str
    turns: Array
    """`[3]` the axes that it is worth turning about."""
    shifts: Array
    """`[3]` the axes that it is worth moving along."""
    carrier: int | None
    """The game bone that it moves as one piece with itself."""
    reach: int
    """How many bones of its part it moves."""
    lever: float
    """The farthest that anything goes when it turns, in hip heights a radian."""
    is_tweak: bool
    """Whether it only dents or twists the skin between joints."""


class Prober:
    def __init__(self, evaluator: RigEvaluator) -> None:
        self._evaluator = evaluator
        self._parts = bones_of_parts(evaluator.anatomy)
        self._mapped = np.array([bone for bones in self._parts.values() for bone in bones])
        self._matrices = evaluator.matrices()
        self._rest = evaluator.in_game(self._matrices)
        self._poles = {getattr(each, "pole_subtarget", "") for bone in evaluator.bones for each in bone.constraints}

    def effective(self, bones: list[int]) -> list[int]:
        """Those of `bones` that move a mapped bone. Bisection rules out most of a face rig in a few evaluations."""
        if len(bones) <= 2:
            return bones
        nudges = np.array([rigid.make(self._turn(bone)[:4], self._shift(bone)[4:]) for bone in bones])
        if not self._felt(self._nudged(bones, nudges)[0], _SHIFT)[self._mapped].any():
            return []
        return self.effective(bones[: len(bones) // 2]) + self.effective(bones[len(bones) // 2 :])

    def fk_legs(self, bone: int) -> Array:
        """`[foot]` whether each leg fails to fold, or its foot to stay put, when `bone` is lowered."""
        rest = self._evaluator.pose()
        lowered, _ = self._nudged([bone], rigid.inverse(self._shift(bone)))
        anatomy = self._evaluator.anatomy
        is_stiff = np.abs(lowered - rest)[anatomy.tops, :3, :3].max((1, 2)) < _FELT * _SHIFT
        return is_stiff | (self._moved(lowered, rest)[anatomy.feet] > (1 - _CARRIED) * _SHIFT)

    def probe(self, bone: int, part: str | None = None) -> Control | None:
        """What `bone` does for `part`, or for the part that it suits best. None if it does nothing."""
        evaluator = self._evaluator
        turns, shifts = _free_axes(evaluator.bones[bone])
        turned, turn = self._nudged([bone], self._turn(bone)) if turns.any() else (self._rest, None)
        shifted, shift = self._nudged([bone], self._shift(bone)) if shifts.any() else (self._rest, None)
        by_turn, by_shift = self._felt(turned, _TURN * LEVER), self._felt(shifted, _SHIFT)

        moves_foot = self._moved(shifted)[evaluator.anatomy.feet].max() > _CARRIED * _SHIFT
        # A shift that only stretches the neighbouring part does not make this a control of that part.
        part = part or self._part(by_turn if by_turn[self._mapped].any() and not moves_foot else by_turn | by_shift)
        if part is None or not (by_turn | by_shift)[self._mapped].any():
            return None
        own = self._parts[part]
        is_limited = not (turns.all() or bone in evaluator.drivers)
        swings = self._moved(turned)[own].max(initial=0) > _FELT * _TURN * LEVER
        may_turn = by_turn[self._mapped].any() and (swings or not is_limited)
        may_shift = by_shift[own].any() and self._is_worth_shifting(bone, own, shifted, is_limited)
        is_tweak = not (may_turn or may_shift)
        if is_tweak:
            may_turn, may_shift = by_turn[own].any(), by_shift[own].any()
        return Control(
            bone,
            part,
            turns & may_turn,
            shifts & may_shift,
            self._carrier(bone, own, *((turned, turn) if may_turn else (shifted, shift))),
            max(int((by_turn | by_shift)[own].sum()), 1),
            float(self._moved(turned).max() / _TURN + LEVER),
            is_tweak,
        )

    def _is_worth_shifting(self, bone: int, own: list[int], shifted: Array, is_limited: bool) -> bool:
        """Whether moving `bone` poses the game bones `own`, rather than only stretching them."""
        evaluator, moved = self._evaluator, self._moved(shifted) / _SHIFT
        if evaluator.bones[bone].name in self._poles:
            return True
        sizes = [length(pose[own, :3, :3].swapaxes(1, 2)) for pose in (shifted, self._rest)]
        stretches = np.abs(sizes[0] - sizes[1]).max() * LEVER > _STRETCHED * _SHIFT
        joints = (moved[own] > _BENT).sum()
        if moved[evaluator.anatomy.feet].max() > _CARRIED:
            # Legs with stretchy IK stretch a little whatever moves them.
            return bone in evaluator.drivers or not stretches or (joints > 1 and not is_limited)
        slides_girdle = any(leg.girdle in own and moved[leg.girdle] > _CARRIED for leg in evaluator.anatomy.legs)
        return joints > 0 and not is_limited and (slides_girdle or not stretches)

    def _part(self, felt: Array) -> str | None:
        for stage in STAGES:
            if parts := [part for part in stage if felt[self._parts[part]].any()]:
                return parts[0] if len(parts) == 1 else "trunk"
        return None

    def _carrier(self, bone: int, own: list[int], pose: Array, move: Array | None) -> int | None:
        drivers = self._evaluator.drivers
        if bone in drivers:
            return int(np.flatnonzero(drivers == bone)[0])
        if move is None or not own:
            return None
        expected = move @ self._rest
        is_rigid = self._apart(pose, expected)[own] < _RIGIDLY * self._apart(expected, self._rest)[own]
        joint = (self._evaluator.link.to_game @ self._matrices[bone])[:3, 3]
        distances = np.where(is_rigid, length(self._rest[own, :3, 3] - joint), np.inf)
        return own[distances.argmin()] if is_rigid.any() else None

    def _turn(self, bone: int) -> Array:
        axis = normalize(_TURN_AXIS * _free_axes(self._evaluator.bones[bone])[0])
        return rigid.make(quat.from_vector(_TURN * axis), np.zeros(3))

    def _shift(self, bone: int) -> Array:
        evaluator = self._evaluator
        direction = np.linalg.pinv((evaluator.link.to_game @ self._matrices[bone])[:3, :3]) @ _SHIFT_DIRECTION
        direction = normalize(normalize(direction) * _free_axes(evaluator.bones[bone])[1])
        return rigid.make(quat.IDENTITY, _SHIFT * evaluator.hip_height * direction)

    def _nudged(self, bones: list[int], bases: Array) -> tuple[Array, Array]:
        """The game pose with `bones` nudged, and how the first of them moved in game space."""
        evaluator, to_game = self._evaluator, self._evaluator.link.to_game
        evaluator.set_bases(bones, bases)
        matrices = evaluator.matrices()
        evaluator.set_bases(bones, rigid.IDENTITY)
        move = to_game @ matrices[bones[0]] @ np.linalg.pinv(to_game @ self._matrices[bones[0]])
        return evaluator.in_game(matrices), move

    def _moved(self, pose: Array, start: Array | None = None) -> Array:
        """`[game bone]` how far each joint went, in hip heights."""
        return length((pose - (self._rest if start is None else start))[:, :3, 3]) / self._evaluator.anatomy.hip_height

    def _apart(self, pose: Array, other: Array) -> Array:
        return self._moved(pose, other) + LEVER * np.abs(pose - other)[:, :3, :3].max((1, 2))

    def _felt(self, pose: Array, nudge: float) -> Array:
        return self._apart(pose, self._rest) > _FELT * nudge


def _free_axes(bone: PoseBone) -> tuple[Array, Array]:
    """`[3]` the axes that the animator can turn `bone` about, and move it along."""
    return ~np.array(bone.lock_rotation), ~np.array(bone.lock_location) & (not bone.bone.use_connect)
