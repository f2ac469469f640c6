"""Putting feet on the ground by their skin.

A foot is placed by two things a viewer can see: where its toe is, and how high its lowest point is. The ankle is
wherever that takes. So a foot can roll over its toe, whatever its shape and weights, and neither slide nor sink.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import FEET, Anatomy
from ....runtime.arrays import TINY, Array, length
from ....runtime.clip import Clip
from ....runtime.feet.legs import LegSolver
from ....runtime.feet.toes import footprints, toe_shares
from ....runtime.feet.trunk import end_maximum, shortfall
from ..signals.smoothing import envelope
from .body import raised, trunk_ends

# About how many vertices lie near the lowest, so that blurring does not also raise the foot.
_BLURRED_VERTICES = 6
# Soles weighted partly to the leg shift as the leg moves; each pass removes most of what is left.
_PASSES = 3
_SETTLED = 1e-5  # hip heights
# A leg that rests straighter than this is still not asked to be: its knee would snap.
_STRAIGHTEST = 0.985
_STANDING_EXTENSION = 0.98
# How gently the body dips for a foot, in units of the time that the animal takes to fall half its height.
_EASING = 0.3
_NEARLY_DOWN = 0.02  # hip heights


@dataclass(frozen=True, eq=False)
class Prints:
    """Where the feet are, or are wanted, in model space."""

    toe: Array
    """`[frame, foot, 2]` over the ground."""
    height: Array
    """`[frame, foot]` of the lowest skin."""
    rotation: Array
    """`[frame, foot, 4]` of the foot bone."""
    blur: Array | float = 0.0
    """`[frame, foot]` metres over which "lowest" passes from toe to heel, so that a tilting foot does not jolt."""


class Footing:
    """Measures and places the feet of one anatomy. Poses are `[frame, bone, 7]`."""

    def __init__(self, anatomy: Anatomy, steady: bool = False) -> None:
        self.anatomy = anatomy
        self.solver = LegSolver(anatomy, steady)
        self._toe = toe_shares(anatomy)
        rest = anatomy.skeleton.model_rest[None]
        self.rest = self.prints(rest)
        self.rest_extension = self.extension(rest)[0]

    def _read(self, soles: Array, blur: Array | float = 0.0) -> tuple[Array, Array]:
        toes = footprints(soles, self._toe)
        lowest = toes[..., 2]
        if np.any(blur):
            near = np.exp((lowest[..., None] - soles[..., 2]) / np.maximum(blur, TINY)[..., None]).sum(-1)
            # A coarse foot has fewer, and would be held too low.
            usual = np.minimum(near[np.argmax(blur, axis=0), np.arange(len(FEET))], _BLURRED_VERTICES)
            lowest = lowest - blur * np.log(near / usual)
        return toes[..., :2], lowest

    def prints(self, model: Array) -> Prints:
        return Prints(*self._read(self.anatomy.sole_points(model)), model[:, self.anatomy.feet, :4])

    def span(self, model: Array) -> Array:
        """`[frame, foot]` the farthest that each ankle can be from the top of its leg."""
        return self.solver.span(model[:, self.solver.chain])

    def extension(self, model: Array) -> Array:
        """`[frame, foot]` how much of its span each leg uses; 1 is straight."""
        reach = length(model[:, self.anatomy.feet, 4:] - model[:, self.anatomy.tops, 4:])
        return reach / np.maximum(self.span(model), TINY)

    def extension_limit(self, wanted: float) -> Array:
        """`[foot]` the extension `wanted`, or more for a leg that stands nearly that straight."""
        return np.maximum(wanted, np.minimum(self.rest_extension + 0.02, _STRAIGHTEST))

    def ankles(self, model: Array, prints: Prints) -> Array:
        """`[frame, foot, 7]` foot bone transforms that give `prints`, with the soles shaped as in `model`."""
        feet = model[:, self.anatomy.feet]
        turn = quat.multiply(prints.rotation, quat.inverse(feet[..., :4]))
        soles = (self.anatomy.sole_points(model) - feet[..., None, 4:]) @ quat.to_matrix(turn).swapaxes(-1, -2)
        toe, height = self._read(soles, prints.blur)
        return rigid.make(prints.rotation, np.dstack([prints.toe - toe, prints.height - height]))

    def shortfall(self, model: Array, ankles: Array, extension: Array | float) -> Array:
        """`[frame, foot]` how far each leg must come down to reach `ankles` `[..., foot, 7]` at that `extension`."""
        return shortfall(ankles[..., 4:] - model[:, self.anatomy.tops, 4:], self.span(model) * extension)

    def within_reach(self, local: Array, prints: Prints, clip: Clip, extension: float = _STRAIGHTEST) -> Array:
        """Local poses, timed as `clip`, with each end of the body eased down wherever a planted foot needs it."""
        anatomy = self.anatomy
        model = anatomy.skeleton.to_model(local)
        low = clip.planted(clip.phases) | (prints.height < _NEARLY_DOWN * anatomy.hip_height)
        need = self.shortfall(model, self.ankles(model, prints), extension) * low
        return eased_down(anatomy, local, model, need, _EASING * clip.fps * anatomy.beat, clip.loop)

    def plant(self, local: Array, prints: Prints, softness: Array | float = 0.0, model: Array | None = None) -> Array:
        """Local poses with the feet at `prints`, as nearly as the legs reach, and the IK targets on them.

        `model` is `local` in model space, from a caller that has it already.
        """
        anatomy, chain = self.anatomy, self.solver.chain
        model = anatomy.skeleton.to_model(local) if model is None else model
        solved, ankles = model.copy(), np.full(7, np.inf)
        for _ in range(_PASSES):
            before, ankles = ankles, self.ankles(solved, prints)
            if np.abs(ankles - before).max() < _SETTLED * anatomy.hip_height:
                break
            solved[:, chain] = joints = self.solver.solve_joints(model[:, chain], ankles, softness)
            for bones, parents in self._riders:
                solved[:, bones] = rigid.compose(solved[:, parents], local[:, bones])
        planted = self.solver.with_joints(local, model, joints)
        planted[:, anatomy.targets] = rigid.relative(solved[:, :1], solved[:, anatomy.feet])
        return planted

    @cached_property
    def _riders(self) -> list[tuple[Array, Array]]:
        """`(bones, their parents)`, top first, of all that hangs from the solver's joints: toes and twist bones."""
        moved = np.isin(np.arange(len(self.anatomy.skeleton)), self.solver.chain)
        riders = []
        for bones, parents in self.anatomy.skeleton.levels:
            if (rides := moved[parents] & ~moved[bones]).any():
                moved[bones[rides]] = True
                riders.append((bones[rides], parents[rides]))
        return riders


@lru_cache(maxsize=16)
def footing_of(anatomy: Anatomy, steady: bool = False) -> Footing:
    """A cached `Footing`, since building one costs as much as using it."""
    return Footing(anatomy, steady)


def eased_down(anatomy: Anatomy, local: Array, model: Array, need: Array, spread: float, loop: bool) -> Array:
    """Lower each end of the body by the metres that its feet `need` `[frame, foot]`, eased over `spread` frames."""
    ends = rigid.apply(rigid.inverse(local[:, :1]), trunk_ends(anatomy, model))
    return raised(anatomy, local, ends, -envelope(end_maximum(need).clip(0), spread, loop))


def on_its_feet(anatomy: Anatomy, local: Array) -> Array:
    """Local poses with the feet at rest. The legs take up all motion, and the body sits low enough that they can."""
    skeleton, footing = anatomy.skeleton, footing_of(anatomy)
    feet = skeleton.model_rest[anatomy.feet]
    model = skeleton.to_model(local)
    drop = end_maximum(footing.shortfall(model, feet, footing.extension_limit(_STANDING_EXTENSION)).max(0)).clip(0)
    local = raised(anatomy, local, trunk_ends(anatomy, model), np.tile(-drop, (len(local), 1)))
    return footing.solver.solve(local, feet)
