"""Posing an animal by a score. A key's pose depends on no other key, so clips that share one join exactly."""

from functools import lru_cache

import numpy as np

from ....runtime.anatomy import FORE, Anatomy
from ....runtime.arrays import Array
from ..posing.hull import hull_of
from .behaviour import Key, Score
from .extremities import Head, Tail
from .legs import SIDES, Legs, Shapes
from .poses import Pose
from .steps import Places, kept_still, places
from .tracks import Tracks, at_keys, sampled
from .trunk import Facing, Trunk

# In hip heights: how deep a limb presses into the ground before it props the body up, and the deepest that it may.
_DENT, _DEEPEST = 0.008, 0.014
# Of the way that the chest stoops to graze: how far the hips come too, and how far each forefoot steps out.
_HIPS_STOOP, _STRADDLE = 0.25, 0.45
# In hip heights: a stoop that needs no straddle, and the widest straddle.
_SLIGHT_STOOP, _WIDEST = 0.08, 0.26
_DEEPEST_STOOP = 0.5  # of the height of the shoulders
_GRAZING = Pose(graze=1, head=-65)
_PASSES = 3


class Player:
    """Plays scores on one anatomy, whose rest pose is taken as the neutral one."""

    def __init__(self, anatomy: Anatomy) -> None:
        hull = hull_of(anatomy)
        self.anatomy = anatomy
        self.trunk, self.legs, self.head, self.tail = Trunk(hull), Legs(hull), Head(hull), Tail(hull)

    def poses(self, score: Score, frames: int, strength: float = 1.0) -> Array:
        """`[frames + 1, bone, 7]` local poses."""
        anatomy, skeleton, legs = self.anatomy, self.anatomy.skeleton, self.legs
        tracks = sampled(score, frames, strength)
        feet = self._places(tracks)
        local, facing, shapes = self._body(tracks)
        model, _ = legs.laid(local, shapes, tracks)
        local = self.trunk.lifted(local, -legs.shortfall(model, legs.prints(model, feet), feet))
        # The skin of the rump moves with the tail.
        local = self.tail.posed(local, tracks, facing)

        for _ in range(_PASSES):
            headed = self.head.lowered(self.head.aimed(local, tracks, facing), tracks, facing)
            posed = legs.planted(*legs.laid(headed, shapes, tracks), feet, shapes)
            posed = legs.calmed(posed, feet, shapes, tracks)
            if (rise := self._rise(posed, tracks, _DENT)) is None:
                break
            local = self.trunk.lifted(local, rise)
        # If the legs have not made room by now, they are lifted with the body.
        for _ in range(_PASSES):
            if rise is None or (rise := self._rise(posed, tracks, _DEEPEST)) is None:
                break
            posed = self.trunk.lifted(posed, rise)

        posed = self.tail.posed(self.head.with_danglers(posed, tracks, facing), tracks, facing)
        posed = anatomy.with_targets(posed)
        for end in (0, -1):
            if score.keys[end].pose == Pose():
                posed[end] = skeleton.rest
        return posed

    def _rise(self, local: Array, tracks: Tracks, dent: float) -> Array | None:
        """`[frame, end]` metres that leave no skin deeper in the ground than `dent` hip heights. None if none is."""
        model = self.anatomy.skeleton.to_model(local)
        sunk = np.maximum(self.trunk.sunk(model), self.legs.sunk(model))
        sunk[:, 0] = np.maximum(sunk[:, 0], -self.head.neck_skin.lowest(model))
        rise = (sunk - dent * self.anatomy.hip_height).clip(0)
        return tracks.eased(rise) if rise.any() else None

    def _body(self, tracks: Tracks) -> tuple[Array, Facing, Shapes]:
        """Local poses with the trunk in its place."""
        local, facing = self.trunk.turned(tracks)
        shapes = self.legs.shapes(tracks, facing)
        # A thigh's skin is part of what the hips rest on, and the legs keep their angles as the trunk tips.
        local = self.trunk.placed(self.legs.shaped(local, shapes), tracks)
        local = self.legs.shaped(local, shapes)
        stoop, deepest = np.zeros(len(local)), _DEEPEST_STOOP * self.trunk.rest[0, 2]
        for _ in range(3 if tracks["graze"].any() else 1):
            if tracks["graze"].any():
                model = self.anatomy.skeleton.to_model(self.head.aimed(local, tracks, facing))
                stoop = (stoop + 0.8 * tracks["graze"] * self.head.out_of_reach(model)).clip(0, deepest)
            lowered = np.outer(stoop * tracks["graze"], [1, _HIPS_STOOP])
            local = self.trunk.placed(local, tracks, lowered)
        return local, facing, shapes

    def _places(self, tracks: Tracks) -> Places:
        keys, size = at_keys(tracks.score), self.anatomy.hip_height
        feet = [[self.legs.as_played(foot) for foot in key.pose.feet] for key in tracks.score.keys]
        out, forward, up = size * np.array([[(f.out, f.forward, f.up) for f in row] for row in feet]).transpose(2, 0, 1)
        if keys["graze"].any():
            straddles = (keys["graze"][:, None] > 0) & (out[:, FORE] == 0)
            out[:, FORE] += self._straddle() * straddles
        toes = self.legs.footing.rest.toe + np.dstack([out * SIDES, -forward])
        is_shaped = np.array([[foot.angles is not None for foot in row] for row in feet])
        if is_shaped.any():
            local, _, shapes = self._body(keys)
            toes = np.where(
                is_shaped[..., None], self.legs.footing.prints(self.legs.laid(local, shapes, keys)[0]).toe, toes
            )
        return places(tracks, kept_still(toes, self.legs.footing.rest.toe[0], feet, size), up, feet, size)

    def _straddle(self) -> float:
        """Metres that each forefoot steps out to graze if the neck is short, unless its key says how far."""
        tracks = at_keys(Score((Key(0, _GRAZING, None, False), Key(1, _GRAZING, None, False)), (), "loop", 0))
        local, facing = self.trunk.turned(tracks)
        stoop = self.head.out_of_reach(self.anatomy.skeleton.to_model(self.head.aimed(local, tracks, facing)))[0]
        size = self.anatomy.hip_height
        is_needed = stoop > _SLIGHT_STOOP * size and not self.anatomy.is_sprawled
        return float(min(_STRADDLE * stoop, _WIDEST * size)) if is_needed else 0.0


@lru_cache(maxsize=8)
def player_of(anatomy: Anatomy) -> Player:
    return Player(anatomy)
