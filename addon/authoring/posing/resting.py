"""Laying a chain of bones on the ground by its skin: a folded leg, a tail, an ear or a trunk."""

from collections.abc import Callable, Sequence

import numpy as np

from ....runtime import quat, rigid
from ....runtime.arrays import FORWARD, TINY, UP, Array, cross, length, normalize, smoothstep
from .body import turns_from_rest
from .hull import BodyHull

NEAR = 0.3
"""Skin within this share of a bone's length from its start cannot be turned clear by that bone."""
# A joint is held as high as the next bone is thick, up to this share of its length.
_AT_JOINT = 0.55
_STEEPEST = np.radians(50)
# Sines: with no hint, a bone this near to hanging straight down is left to prop the body up, and this far is not.
_PROPS, _YIELDS = 0.15, 0.5


def swing(model: Array, bones: Array, pivot: Array, turn: Array) -> None:
    """Turn `bones` of the model poses in place by `turn` `[frame, 4]` about `pivot` `[frame, 3]`."""
    move = rigid.make(turn, pivot - quat.rotate(turn, pivot))
    model[:, bones] = rigid.compose(move[:, None], model[:, bones])


class RestingChain:
    """Lifts each bone, base first, until its skin is out of the ground. Those after it keep their direction.

    Each joint is held as high as the skin round it is thick, so that a chain lies flat and does not zigzag.
    """

    def __init__(self, hull: BodyHull, chain: Sequence[int], foot: int | None = None) -> None:
        """A `foot` follows the chain, and is carried and never turned."""
        self._hull, skeleton = hull, hull.anatomy.skeleton
        self._foot, self._sole = foot, hull.patch(hull.on(foot))
        self._links = []
        rest = skeleton.model_rest[None].astype(float)
        for bone, after in zip(chain, (*chain[1:], foot), strict=False):
            onward = np.zeros(len(skeleton), bool) if after is None else skeleton.subtree(after)
            # What is too low at rest may stay that low.
            allowed = max(float(self._ends(rest, bone, after, -FORWARD[None])[2][0]), 0.0)
            self._links.append((bone, after, allowed, np.flatnonzero(skeleton.subtree(bone) & ~onward), onward))

    def _thickness(self, model: Array, bone: int, chosen: Array, hint: Array) -> Array:
        """`[frame, vertex]` how far below the line of `bone` its `chosen` skin would be, were it swung level."""
        hull = self._hull
        turn = turns_from_rest(hull.anatomy.skeleton, model, bone)
        aim = quat.rotate(turn, normalize(hull.links[bone]))
        down = normalize(cross(cross(UP, _giving_way(aim, hint)), aim))
        return quat.rotate(quat.inverse(turn), down) @ (hull.rest[chosen] - hull.starts[bone]).T

    def _ends(self, model: Array, bone: int, after: int | None, hint: Array) -> tuple[Array, Array, Array]:
        """`[frame, 3]` the start and the end of `bone`, and `[frame]` how far its end must rise."""
        hull = self._hull
        move = rigid.compose(model[:, bone], rigid.inverse(hull.anatomy.skeleton.model_rest[bone]))
        start, end = (rigid.apply(move, hull.starts[bone] + share * hull.links[bone]) for share in (0, 1))
        own = (hull.parts == bone) & (hull.along > NEAR)
        thick, along = self._thickness(model, bone, own, hint), np.minimum(hull.along[own], 1)
        least = np.minimum((thick - start[:, 2:] * (1 - along)) / along, thick).max(1, initial=0)
        if after is not None and after == self._foot:
            least = np.maximum(least, end[:, 2] - self._sole.lowest(model))
        elif after is not None:
            near = (hull.parts == after) & (hull.along < _AT_JOINT)
            least = np.maximum(least, self._thickness(model, after, near, hint).max(1, initial=0))
        return start, end, least - end[:, 2]

    def lay(
        self, model: Array, ease: Callable[[Array], Array], hint: Array | None = None, weight: Array | float = 1.0
    ) -> Array:
        """Change the model poses `[frame, bone, 7]` in place, and give the least height `[frame, link]` of each end.

        `ease` smooths a lift over time. A bone that hangs straight down gives way towards `hint`.
        """
        towards, floors = np.zeros(3) if hint is None else hint, np.zeros((len(model), len(self._links)))
        for at, (bone, after, allowed, turned, onward) in enumerate(self._links if np.any(weight) else ()):
            start, end, rise = self._ends(model, bone, after, towards)
            floors[:, at] = end[:, 2] + rise - allowed
            if rise.max() <= allowed:
                continue
            link = end - start
            way = _giving_way(normalize(link), towards)
            out, up = (link * way).sum(1), link[:, 2]
            wanted = np.arcsin(((up + rise - allowed) / (np.hypot(out, up) + TINY)).clip(-1, np.sin(_STEEPEST)))
            lift = (wanted - np.arctan2(up, np.abs(out))).clip(0) * weight
            if hint is None:
                lift *= smoothstep((out / (length(link) + TINY) - _PROPS) / (_YIELDS - _PROPS))
            turn = quat.from_vector(cross(way, UP) * ease(lift)[:, None])
            swing(model, turned, start, turn)
            model[:, onward, 4:] += (quat.rotate(turn, link) - link)[:, None]
        return floors


def _giving_way(aim: Array, hint: Array) -> Array:
    """The level direction in which a bone that points along `aim` is swung up. The steeper, the more `hint` counts."""
    level = aim * (1, 1, 0)
    return normalize(level + hint * (1 - length(level))[..., None])
