"""Additives made from two clips, and laid over a third.

An additive is stored as full poses, as engines import them. Its `reference` says which pose to subtract.
"""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import HIND, Anatomy
from ....runtime.arrays import Array, length, normalize
from ....runtime.channels import Channel, values_of
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.graph.blending import reference_of
from ....runtime.scaling import floored
from ..posing.body import turns_from_rest
from ..posing.feet import footing_of
from ..timing.retiming import aligning_shift, repeated, shifted

# Beyond these, an additive's turns and offsets point noticeably elsewhere than they were posed.
_MOST_HIP_TURN = 15.0  # degrees
_MOST_HIP_RISE = 0.12  # hip heights


def make_additive(anatomy: Anatomy, clip: Clip, base: Clip) -> Clip:
    """What `clip` has that `base` has not, such as a tired run minus the run. Loops are matched by footfall."""
    if clip.name == base.name:
        raise FootfallError(f"'{clip.name}' minus itself is nothing. Choose two different clips.")
    in_step = shifted(base, aligning_shift(base, clip)) if base.loop and clip.loop else base
    under = in_step.at(clip.phases)
    difference = rigid.difference(under.poses, clip.poses)
    difference[:, 0] = rigid.IDENTITY
    curves = {}
    for channel in {**clip.curves, **under.curves}:
        ours, theirs = _curve(anatomy, clip, channel), _curve(anatomy, under, channel)
        is_scale, rest = channel.kind == "scale", channel.at_rest(anatomy.shapes)
        curves[channel] = floored(ours) / floored(theirs) if is_scale else rest + ours - theirs
    return replace(
        clip,
        name=f"{clip.name}_minus_{base.name}",
        poses=anatomy.with_targets(rigid.add(anatomy.skeleton.rest, difference)),
        curves=curves,
        holds=_holds_with(clip, under),
        velocity=(0.0, 0.0),
        turn_rate=0.0,
        events=(),
        variant="difference",
        origin="additive",
        source=clip.name,
        reference="rest",
        recipe={"kind": "difference", "base": base.name, "strides": bool(clip.speed or clip.turn_rate)},
    )


def differences(anatomy: Anatomy, additive: Clip, phase: Array) -> Array:
    """`[..., bone, 7]` what `additive` adds at `phase`."""
    if additive.reference is None:
        raise FootfallError(f"Clip '{additive.name}' is not an additive. Make one from two clips first.")
    return rigid.difference(reference_of(anatomy, additive), additive.sample(phase))


def apply_additive(anatomy: Anatomy, additive: Clip, base: Clip, weight: float = 1.0) -> Clip:
    """`base` with `additive` on top, and its feet where they were.

    An additive that came from strides keeps step with the base's. Any other keeps about its own duration, over as
    many loops of the base as that takes.
    """
    if not 0 <= weight <= 2:
        raise FootfallError(f"An additive's weight is 0 to 2, not {weight}.")
    if base.reference is not None:
        raise FootfallError(f"'{base.name}' is itself an additive. Lay '{additive.name}' over an ordinary clip.")
    if additive.recipe.get("strides") and base.loop:
        under, phase, wraps = base, base.phases - aligning_shift(additive, base), True
    else:
        under = repeated(base, max(round(additive.duration / base.duration), 1)) if base.loop else base
        loops = under.duration / additive.duration
        phase, wraps = under.phases * (max(round(loops), 1) if under.loop else loops), additive.loop
    added = differences(anatomy, additive, phase % 1 if wraps else phase).astype(np.float64)
    added = rigid.make(quat.from_vector(weight * quat.to_vector(added[rigid.ROTATION])), weight * added[..., 4:])
    # Legs start from the base's own shape; solving them again is what keeps the feet.
    added[:, [bone for leg in anatomy.legs for bone in (*leg.segments, leg.foot, *leg.toes)]] = rigid.IDENTITY
    over, curves = replace(additive, loop=wraps).at(phase), dict(under.curves)
    for channel, values in over.curves.items():
        start = channel.at_rest(anatomy.shapes) if additive.reference == "rest" else additive.curves[channel][0]
        own = _curve(anatomy, under, channel)
        change = own * (floored(values) / floored(start) - 1) if channel.kind == "scale" else values - start
        curves[channel] = own + weight * change

    footing = footing_of(anatomy)
    prints = footing.prints(anatomy.skeleton.to_model(under.poses.astype(np.float64)))
    return replace(
        under,
        name=f"{base.name}_plus_{additive.name}",
        poses=footing.plant(footing.within_reach(rigid.add(under.poses, added), prints, under), prints),
        curves=curves,
        holds=_holds_with(under, over),
        variant="layered",
        origin="generated",
        source=base.name,
        recipe={"kind": "layered", "additive": additive.name, "weight": weight},
    )


def _curve(anatomy: Anatomy, clip: Clip, channel: Channel) -> Array:
    return clip.curves.get(channel, channel.at_rest(anatomy.shapes))


def _holds_with(clip: Clip, other: Clip) -> dict[Channel, Array]:
    """The holds of `clip`, and the frames at whose end `other`, which has as many, takes a step."""
    holds = dict(clip.holds)
    for channel, held in other.holds.items():
        steps = held & np.diff(values_of(channel, other.poses, other.curves), axis=0).any(1)
        holds[channel] = steps | holds.get(channel, False)
    return holds


def base_warnings(anatomy: Anatomy, base: Clip) -> list[str]:
    """Why `base` is a poor clip to subtract, or to lay an additive over; empty when it is a good one."""
    local = base.poses.copy()
    local[:, 0] = rigid.IDENTITY
    model = anatomy.skeleton.to_model(local)
    turns = normalize(turns_from_rest(anatomy.skeleton, model, anatomy.spine[0]))
    turn = np.degrees(length(quat.to_vector(turns)).max())
    rise = np.ptp(model[:, anatomy.tops[HIND], 6].mean(1)) / anatomy.hip_height
    warnings = []
    if turn > _MOST_HIP_TURN:
        warnings.append(
            f"The hips of '{base.name}' turn up to {turn:.0f}° from rest, which will turn an additive with them. "
            "Use a calmer base, or pose the additive on this one."
        )
    if rise > _MOST_HIP_RISE:
        warnings.append(
            f"The hips of '{base.name}' rise and fall by {rise:.0%} of their height, so an additive's own rise may "
            "put the feet out of reach. Use a steadier base, or a lower weight."
        )
    return warnings
