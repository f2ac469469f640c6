"""Steps that several of the action generators share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import FEET, Anatomy, Leg
from ....runtime.arrays import Array, length
from ....runtime.clip import ALWAYS_DOWN, Clip
from ....runtime.skeleton import Skeleton
from ..posing.body import aimed, at_rest, chain_directions, euler, pitch_bone, raised, shank_of, swung, trunk_ends
from ..posing.feet import Footing, footing_of

# The share of the forearm's rise that the shoulder takes.
_AT_SHOULDER = 0.3
_WRIST_FOLD, _PAW_CURL = np.radians(90), np.radians(30)


def action_clip(name: str, poses: Array, fps: float, recipe: dict[str, Any], **fields: Any) -> Clip:
    """A generated clip whose variant is its name."""
    return Clip(name, poses, fps, variant=name, origin="generated", recipe=recipe, **fields)


def additive_pose(name: str, poses: Array, fps: float, recipe: dict[str, Any], **fields: Any) -> Clip:
    """The same for an additive that is measured from the rest pose and has all four feet down."""
    fields |= {"contacts": ALWAYS_DOWN, "reference": "rest"}
    return Clip(name, poses, fps, variant=name, origin="additive", recipe=recipe, **fields)


def leaning(anatomy: Anatomy, frames: int, rolls: Array, crouch: Array, shift: Array, turns: dict[int, Array]) -> Array:
    """Local poses with the spine rolled by `rolls` radians and each end of the trunk lowered by the share `crouch`.

    The body is `shift` `[..., 3]` metres off its rest, and `turns` has each other bone's model-space turn from rest.
    """
    skeleton = anatomy.skeleton
    local = aimed(anatomy, at_rest(skeleton, frames), anatomy.spine, euler(0.0, 0.0, rolls))
    ends, rest = trunk_ends(anatomy, skeleton.to_model(local)), trunk_ends(anatomy, skeleton.model_rest)
    local = raised(anatomy, local, ends, rest[:, 2] * (1 - crouch) - ends[..., 2])
    local[:, anatomy.body, 4:6] += (shift + (rest - ends).mean(1))[:, :2]
    if not turns:
        return local
    return aimed(anatomy, local, list(turns), np.hstack([turn.reshape(-1, 1, 4) for turn in turns.values()]))


def planted_as_in(anatomy: Anatomy, local: Array, clip: Clip) -> Clip:
    """`clip` with the poses `local`, whose feet are put back where the clip's own were."""
    footing = footing_of(anatomy)
    prints = footing.prints(anatomy.skeleton.to_model(clip.poses))
    return replace(clip, poses=footing.plant(footing.within_reach(local, prints, clip), prints))


def swung_dangler(anatomy: Anatomy, local: Array, chain: Sequence[int], neck: Array, push: Array) -> Array:
    """Lean an ear or a trunk towards `push`, on a head that has the last of the turns `neck` `[frame, bone, 4]`."""
    return aimed(anatomy, local, chain, quat.multiply(neck[:, -1:], swung(chain_directions(anatomy, chain), push)))


def upright_legs(anatomy: Anatomy, local: Array) -> Array:
    """Each leg at its rest orientation whatever the trunk does, so that IK folds its joints the usual way."""
    return aimed(anatomy, local, anatomy.tops.tolist(), np.broadcast_to(quat.IDENTITY, (len(local), len(FEET), 4)))


def hanging_pull(footing: Footing, model: Array, ankles: Array, limit: Array, down: Array) -> Array:
    """`[frame, foot, 3]` the move that brings each of `ankles` that is not `down` within the extension `limit`."""
    legs = ankles - model[:, footing.anatomy.tops, 4:]
    return -legs * (np.maximum(1 - footing.span(model) * limit / length(legs), 0) * ~down)[..., None]


def fold_foreleg(skeleton: Skeleton, local: Array, leg: Leg, forward: Array, fold: Array) -> None:
    """Raise the forearm by `forward` radians from the chest, and let what is below it hang by the share `fold`."""
    shank = shank_of(leg, fore=True)
    arm = leg.segments if shank is None else leg.segments[: leg.segments.index(shank)]
    pitch_bone(skeleton, local, arm[max(len(arm) - 2, 0)], -_AT_SHOULDER * forward)
    pitch_bone(skeleton, local, arm[-1], (_AT_SHOULDER - 1) * forward)
    pitch_bone(skeleton, local, leg.foot if shank is None else shank, _WRIST_FOLD * fold)
    pitch_bone(skeleton, local, leg.foot, _PAW_CURL * fold)
