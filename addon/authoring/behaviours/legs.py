"""The legs of a behaviour: shaped by their angles and laid on the ground, then solved for where the feet go."""

from typing import NamedTuple

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import FORE, Anatomy, Leg
from ....runtime.arrays import TINY, UP, Array, length, normalize, smoothstep
from ....runtime.feet.trunk import end_maximum
from ..posing.body import aimed, euler
from ..posing.feet import Prints, footing_of
from ..posing.folded import nudged
from ..posing.hull import BodyHull
from ..posing.resting import NEAR, RestingChain, swing
from ..signals.smoothing import rounded_up, smoothed
from .poses import Foot
from .steps import Places
from .tracks import Tracks
from .trunk import Facing

SIDES = np.array([1, -1, 1, -1])
"""`[foot]` the sign of X on its side."""
UPPER, LOWER, CANNON, BLADE = range(4)

_ENDS = [0, 0, 1, 1]
_EXTENSION = 0.98
_DRAWN_IN = 0.8
# A shoulder blade slants forward by more than this. A joint below this share of the shoulder's height is a fetlock.
_BLADE_SLANT, _LOWEST_WRIST = np.radians(15), 0.25
# A leg is cramped once its top is below the first share of its standing height, and fully so this much lower.
_CRAMPED, _CRAMPING = 0.65, 0.15
# The tightest that an elbow folds under a standing animal, and the shortening over which the wrist joins in.
_ELBOW_FOLD, _KNEELING = np.radians(132), 0.5
_WRIST_FOLD = np.radians(115)
_MOST_SPLAY = np.radians(35)
# A thigh starts to meet the belly this far forward of straight down, and lies along it at this.
_MEETS_BELLY, _ALONG_BELLY = np.radians([35, 75])
# In hip heights: the height over which a loose foot is lifted as it leaves its place or comes to it.
_LIFT = 0.08
# A turn in one frame is a snap if it exceeds this many times those round it by these radians, and fully by twice that.
_SUDDEN, _SNAP = 1.6, 0.25


class Shapes(NamedTuple):
    """Arrays `[frame, foot]`."""

    turns: Array
    """`[frame, foot, joint, 4]` from rest, for `LegSolver.chain`."""
    shaped: Array
    """1 for a leg that is given by its angles, and 0 for one that is given by its foot."""


def segment_roles(anatomy: Anatomy, foot: int) -> list[int]:
    """Which of a foot's `angles` each segment takes. A shoulder blade takes none."""
    leg, is_fore = anatomy.legs[foot], foot < 2
    count, joints = len(leg.segments), anatomy.skeleton.model_rest[list(leg.segments), 4:]
    if count == 1:
        return [LOWER if is_fore else CANNON]
    if is_fore and leg.knee_forward and count > 2:
        _, back, up = joints[1] - joints[0]
        if count > 3 or np.arctan2(-back, -up) > _BLADE_SLANT:
            return [BLADE, UPPER, LOWER, CANNON][:count]
        if joints[2, 2] > _LOWEST_WRIST * joints[0, 2]:
            return [UPPER, LOWER, CANNON]
    return ([UPPER, LOWER, CANNON, CANNON] if leg.knee_forward != is_fore else [LOWER, *[CANNON] * 3])[:count]


class Legs:
    def __init__(self, hull: BodyHull) -> None:
        anatomy = self.anatomy = hull.anatomy
        self.footing = footing_of(anatomy)
        self._chain = self.footing.solver.chain
        self._resting = [RestingChain(hull, leg.segments, leg.foot) for leg in anatomy.legs]
        self._skins = [
            hull.patch(hull.on(*leg.segments[1:], leg.foot) | (hull.on(leg.segments[0]) & (hull.along > NEAR)))
            for leg in anatomy.legs
        ]
        self._roles = [segment_roles(anatomy, foot) for foot in range(len(SIDES))]
        self._angles = np.arctan2(-hull.links[self._chain, 1], -hull.links[self._chain, 2])
        self._drawn_in = np.zeros((*self._chain.shape, 3))
        if anatomy.is_sprawled:
            # A sprawler's segments are first swung down, so that angles mean what they do for other legs.
            is_segment = (self._chain != anatomy.feet[:, None])[..., None]
            self._drawn_in = _DRAWN_IN * quat.to_vector(quat.between(hull.links[self._chain], -UP)) * is_segment
            self._angles *= 0
        self._limit = np.maximum(self.footing.extension_limit(_EXTENSION), self.footing.rest_extension + 1e-6)
        self._belly_splay = [0.0, 0.0, *(_belly_splay(hull, leg) for leg in anatomy.legs[2:])]

    def as_played(self, foot: Foot) -> Foot:
        """A sprawler's legs do not fold under it: those that are not free stay where they stand."""
        return Foot() if self.anatomy.is_sprawled and foot.angles and not foot.free else foot

    def shapes(self, tracks: Tracks, facing: Facing) -> Shapes:
        feet = [[self.as_played(foot) for foot in key.pose.feet] for key in tracks.score.keys]
        numbers = tracks.through(np.array([[self._numbers(at, foot) for at, foot in enumerate(row)] for row in feet]))
        shaped, splay, spread = np.moveaxis(numbers[..., :3], -1, 0)
        frame = euler(0.0, facing.yaw[:, _ENDS] * shaped, facing.roll[:, _ENDS] * shaped + SIDES * spread)
        frame = quat.multiply(frame, euler(0.0, SIDES * splay))
        own = quat.multiply(euler(numbers[..., 3:]), quat.from_vector(self._drawn_in * shaped[..., None, None]))
        return Shapes(quat.multiply(frame[:, :, None], own), shaped)

    def _numbers(self, at: int, foot: Foot) -> list[float]:
        """Whether it is shaped, its splay and spread, and the pitch from rest of each joint, in radians."""
        pitches = np.full(self._chain.shape[1], np.radians(foot.pitch))
        pitches[: len(self._roles[at])] = 0
        splay = np.radians(foot.splay)
        if foot.angles is not None:
            angles = np.radians(foot.angles)
            for joint, role in enumerate(self._roles[at]):
                pitches[joint] = 0 if role == BLADE else self._angles[at, joint] - angles[role]
            folded = smoothstep((angles[UPPER] - _MEETS_BELLY) / (_ALONG_BELLY - _MEETS_BELLY))
            splay += self._belly_splay[at] * folded
        return [foot.angles is not None, splay, np.radians(foot.spread), *pitches]

    def shaped(self, local: Array, shapes: Shapes) -> Array:
        """Local poses with the legs at their angles, wherever that puts the feet."""
        bones, first = np.unique(self._chain, return_index=True)
        return aimed(self.anatomy, local, bones.tolist(), shapes.turns.reshape(len(local), -1, 4)[:, first])

    def laid(self, local: Array, shapes: Shapes, tracks: Tracks) -> tuple[Array, Array]:
        """Model poses with the legs `shaped` and out of the ground, and the floors that `nudged` takes."""
        model = self.anatomy.skeleton.to_model(self.shaped(local, shapes))
        floors = np.zeros((len(model), *self._chain[:, 1:].shape))
        for foot, resting in enumerate(self._resting):
            floors[:, foot, : len(self._roles[foot])] = resting.lay(model, tracks.eased, weight=shapes.shaped[:, foot])
        return model, floors

    def prints(self, model: Array, places: Places) -> Prints:
        """Where the feet go: to their places as far as they are held, and otherwise where `model` has them."""
        loose, held = self.footing.prints(model), places.held
        apart = length(loose.toe - places.toe)
        lift = np.minimum(0.4 * apart, _LIFT * self.anatomy.hip_height) * np.sqrt(4 * held * (1 - held)) * places.room
        toe = loose.toe + (places.toe - loose.toe) * smoothstep(held)[..., None]
        height = np.maximum(loose.height.clip(0) * (1 - held) + places.height * held, lift)
        return Prints(toe, height, loose.rotation)

    def planted(self, model: Array, floors: Array, places: Places, shapes: Shapes) -> Array:
        """Local poses with the legs of `model`, which are `laid`, solved for their `prints`."""
        footing, prints = self.footing, self.prints(model, places)
        ankles = footing.ankles(model, prints)[..., 4:]
        model = self._kneeling(model, ankles, 1 - smoothstep(shapes.shaped))
        if shapes.shaped.any():
            model = nudged(footing, model, ankles, floors, smoothstep(3 * shapes.shaped))
        # What a nudge left undone would take a wrench, and a leg that is given by its angles is spared that.
        spared = smoothstep(2.5 * shapes.shaped - 0.75)
        local = self.anatomy.skeleton.to_local(model)
        solved = footing.plant(local, prints, model=model)
        solved[:, self._chain] = rigid.blend(solved[:, self._chain], local[:, self._chain], spared[..., None])
        return solved

    def calmed(self, local: Array, places: Places, shapes: Shapes, tracks: Tracks) -> Array:
        """A cramped leg turns a long way for a small move of its foot. It is smoothed while that foot is moving.

        Any leg is smoothed where it would snap round.
        """
        tops, skeleton = self.anatomy.tops, self.anatomy.skeleton
        if not shapes.shaped.any():
            return local
        cramped = smoothstep(
            (_CRAMPED - skeleton.to_model(local)[:, tops, 6] / skeleton.model_rest[tops, 6]) / _CRAMPING
        )
        is_moving = (places.held < 1) | (places.height > 0)
        rotations = quat.unroll(local[:, self._chain, :4])
        turns = np.pad(2 * length(np.diff(rotations, axis=0)).max(-1), [(0, 1), (0, 0)])
        snaps = smoothstep((turns - _SUDDEN * smoothed(turns, tracks.easing, loop=False)) / _SNAP - 1)
        weight = cramped * smoothstep(2 * smoothed(is_moving * 1.0, tracks.easing, loop=False))
        weight = np.maximum(weight, rounded_up(snaps, 1.3 * tracks.easing).clip(0, 1)) * tracks.inside[:, None]
        calm = normalize(smoothed(rotations, 1.3 * tracks.easing, loop=False))
        local = local.copy()
        local[:, self._chain, :4] = quat.blend(rotations, calm, weight[..., None])
        return local

    def _kneeling(self, model: Array, ankles: Array, weight: Array) -> Array:
        """A foreleg that cannot fold short enough at the elbow gives at the wrist."""
        for foot, roles in enumerate(self._roles[FORE]):
            if UPPER not in roles or CANNON not in roles or self.anatomy.is_sprawled:
                continue
            leg = self.anatomy.legs[foot]
            wrist, joints = leg.segments[roles.index(CANNON)], model[:, self._chain[foot], 4:]
            upper, lower = length(joints[:, 1] - joints[:, 0]), length(joints[:, -1] - joints[:, 1])
            reach, (sine, cosine) = length(ankles[:, foot] - joints[:, 0]), (np.sin(_ELBOW_FOLD), np.cos(_ELBOW_FOLD))
            share = (np.sqrt((reach**2 - (upper * sine) ** 2).clip(0)) - upper * cosine) / (lower + TINY)
            fold = _WRIST_FOLD * smoothstep((1 - share) / _KNEELING) * weight[:, foot]
            if fold.any():
                model, below = model.copy(), np.flatnonzero(self.anatomy.skeleton.subtree(wrist))
                swing(model, below, model[:, wrist, 4:], euler(fold))
        return model

    def shortfall(self, model: Array, prints: Prints, places: Places) -> Array:
        """`[frame, end]` how far the trunk must come down for the feet that bear it."""
        need = self.footing.shortfall(model, self.footing.ankles(model, prints), self._limit)
        return end_maximum(need.clip(0) * places.bearing)

    def sunk(self, model: Array) -> Array:
        """`[frame, end]` how deep the legs are in the ground."""
        return end_maximum(-np.column_stack([skin.lowest(model) for skin in self._skins])).clip(0)


def _belly_splay(hull: BodyHull, leg: Leg) -> float:
    """Radians by which a thigh that points forward is turned out, so that its knee lies beside the belly."""
    top = leg.segments[0]
    hip, reach = hull.starts[top], float(length(hull.links[top]))
    beside = hull.on(*hull.anatomy.spine) & (np.abs(hull.rest[:, 1] - hip[1] + reach) < reach / 2)
    width = np.abs(hull.rest[beside, 0]).max(initial=0)
    knee = abs(hip[0] + hull.links[top, 0])
    return float(np.arcsin(np.clip((width - knee) / (reach + TINY), 0, np.sin(_MOST_SPLAY))))
