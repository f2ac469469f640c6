"""Smoothing knee pops in swinging legs, and soles that dip under the ground between frames."""

from dataclasses import replace

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import FORE
from ....runtime.arrays import Array, length, normalize, smoothstep
from ....runtime.clip import Clip
from ..check.joints import pops
from ..posing.body import shift_leg
from ..posing.feet import Footing, Prints
from ..signals.smoothing import smoothed

_ROUNDS = 5
# Degrees of a pop that are left alone. From twice as many it is eased in full.
_UNSEEN_POP = 12.0
# Frames: wide enough to share a jump with the frame on either side, and no more.
_SPREAD = 0.8
# Body lengths that a sole may dip between two frames.
_UNSEEN_DIP = 0.008
# How far a shoulder may slide along its leg, as a share of the leg's span.
_MOST_SLIDE = 0.08


def without_pops(footing: Footing, clip: Clip, airborne: Array, lowest: Array) -> Clip:
    """`clip` with each leg's jumps spread over the frames round them, as far as it is `airborne` `[frame, foot]`.

    No foot is brought below the height `lowest` `[frame, foot]`.
    """
    anatomy = footing.anatomy
    for _ in range(_ROUNDS):
        jumps = np.column_stack([pops(clip, list(leg.segments))[1:].max(1) for leg in anatomy.legs])
        shares = airborne * smoothstep(_on_both_frames(jumps, clip.loop) / _UNSEEN_POP - 1)
        if not shares.any():
            break
        local = clip.poses.astype(np.float64)
        for leg, share in zip(anatomy.legs, shares.T, strict=True):
            bones = [*leg.segments, leg.foot]
            turns = local[:, bones, :4]
            local[:, bones, :4] = quat.blend(turns, _smoothed_turns(turns, clip.loop), share[:, None])
        prints = footing.prints(anatomy.skeleton.to_model(local))
        clip = replace(clip, poses=footing.plant(local, replace(prints, height=np.maximum(prints.height, lowest))))
    return clip


def without_dips(footing: Footing, clip: Clip) -> Clip:
    """`clip` with its soles kept nearer to the ground between its frames, and its planted feet where they were.

    Players blend joint angles, so a sole swings through the ground where a joint turns far in one frame. There a
    foot rolls more gradually, one in the air is lifted, and the shoulder over a planted one slides to spare the elbow.
    """
    anatomy, skeleton = footing.anatomy, footing.anatomy.skeleton
    down, slid = clip.planted(clip.phases), np.zeros((clip.frames + 1, 2))
    for _ in range(_ROUNDS):
        between = footing.prints(skeleton.to_model(clip.sample(clip.phases[1:] - 0.5 / clip.frames))).height
        dips = _on_both_frames((-between - _UNSEEN_DIP * anatomy.body_length).clip(0), clip.loop)
        if not dips.any():
            break
        local = clip.poses.astype(np.float64)
        model = skeleton.to_model(local)
        legs = (model[:, anatomy.tops, 4:] - model[:, anatomy.feet, 4:])[:, FORE]
        uneven = smoothed(length(legs), _SPREAD, clip.loop) - length(legs)
        shares = smoothstep(dips / (_UNSEEN_DIP * anatomy.body_length))
        most = _MOST_SLIDE * footing.span(model)[:, FORE]
        slides = np.clip(slid + (down * shares)[:, FORE] * uneven, -most, most) - slid
        slid += slides
        for foot, leg in enumerate(anatomy.legs[FORE]):
            shift_leg(skeleton, local, model, leg, normalize(legs[:, foot]) * slides[:, foot, None])
        prints = footing.prints(model)
        rotation = quat.blend(prints.rotation, _smoothed_turns(prints.rotation, clip.loop), shares)
        clip = replace(clip, poses=footing.plant(local, Prints(prints.toe, prints.height + 2 * dips * ~down, rotation)))
    return clip


def _on_both_frames(between: Array, loop: bool) -> Array:
    """`[frame, ...]` the larger of the values `[frame - 1, ...]` of the gaps before and after each frame."""
    padded = np.pad(between, [(1, 1), (0, 0)], mode="wrap" if loop else "constant")
    return np.maximum(padded[:-1], padded[1:])


def _smoothed_turns(turns: Array, loop: bool) -> Array:
    return normalize(smoothed(quat.align(turns, quat.unroll(turns).mean(0)), _SPREAD, loop))
