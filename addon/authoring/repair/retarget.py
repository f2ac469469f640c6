"""Moving a clip from one quadruped to another.

Animals of different sizes move alike at the same Froude number, so lengths scale with the legs and time with their
square root. The trunk and its chains take the source's turns, the feet take its scaled paths, and IK does the rest.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....runtime import quat
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import LEFT, Array, dot, smoothstep
from ....runtime.channels import Channel, bone_scales, renumbered
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.scaling import from_inherited
from ..analysis import analyse
from ..posing.body import (
    aimed,
    along_axes_of,
    at_rest,
    chain_directions,
    pitch_bone,
    raised,
    shank_of,
    trunk_ends,
    turns_from_rest,
)
from ..posing.feet import Prints, footing_of
from ..timing.retiming import resampled
from ..timing.travel import in_place, travelled_path
from .locking import lock_feet


def retarget(source: Anatomy, clip: Clip, target: Anatomy, fps: float = 30) -> Clip:
    """`clip` of the animal `source`, as `target` would do it, with its contacts planted."""
    if clip.reference is not None:
        raise FootfallError(f"Clip '{clip.name}' is an additive. Retarget the clips that it was made from.")
    clip = clip if any(clip.contacts) else analyse(source, clip).clip
    path, still = travelled_path(source, clip), in_place(source, clip)
    model = source.skeleton.to_model(still.poses.astype(np.float64))
    source_ends, target_ends = (trunk_ends(animal, animal.skeleton.model_rest) for animal in (source, target))
    # All feet must cover the same ground, so the shorter pair of legs sets the stride.
    scale = float((target_ends[:, 2] / source_ends[:, 2]).min())

    curves, holds = _channels(source, still, target)
    local = from_inherited(target.skeleton, _chains(source, model, target), bone_scales(curves, len(target.skeleton)))
    ends = trunk_ends(target, target.skeleton.to_model(local))
    wanted = target_ends + (trunk_ends(source, model) - source_ends) * scale
    local = raised(target, local, ends, (wanted - ends)[..., 2])
    local[:, target.body, 4:6] += (wanted - ends).mean(1)[:, :2]
    local = _legs(source, model, target, local, scale, still)

    pace = np.sqrt(scale)
    moved = replace(
        still,
        poses=local,
        curves=curves,
        holds=holds,
        fps=clip.fps / pace,
        velocity=(still.velocity[0] * pace, still.velocity[1] * pace),
        turn_rate=still.turn_rate / pace,
        origin="repaired",
        source=None,
        recipe={"kind": "retargeted", "clip": clip.name, "fps": fps},
    )
    if path is not None and not clip.loop:
        local[:, 0] = path * [1, 1, 1, 1, scale, scale, scale]
        moved = replace(moved, poses=local)
    return lock_feet(target, resampled(target, moved, fps))


def _channels(source: Anatomy, clip: Clip, target: Anatomy) -> tuple[dict[Channel, Array], dict[Channel, Array]]:
    """The curves and holds of `clip`, for the bones and shape keys that `target` has too."""
    bones = _counterparts(source, target)
    curves = {}
    for (kind, its), values in clip.curves.items():
        if its in target.shapes:
            curves[Channel(kind, its)] = values
        elif isinstance(its, int) and its in bones:
            turns = source.skeleton.model_rest[its, :4], target.skeleton.model_rest[bones[its], :4]
            curves[Channel(kind, bones[its])] = along_axes_of(values, *turns)
    holds = renumbered(clip.holds, bones)
    return curves, {c: held for c, held in holds.items() if c in curves or c.kind in ("rotation", "location")}


def _counterparts(source: Anatomy, target: Anatomy) -> dict[int, int]:
    """The target's bone for each of the source's: by its place in a part of the same length, or else by its name."""

    def parts(animal: Anatomy) -> list[tuple[int, ...]]:
        legs = (part for leg in animal.legs for part in (leg.segments, (leg.foot,), leg.toes))
        return [animal.spine, animal.neck, () if animal.head is None else (animal.head,), animal.tail, *legs]

    bones: dict[int, int] = {}
    for theirs, ours in zip(parts(source), parts(target), strict=True):
        if len(theirs) == len(ours):
            bones |= dict(zip(theirs, ours, strict=True))
    free = {name: bone for bone, name in enumerate(target.skeleton.names) if bone and bone not in bones.values()}
    return {bone: free[name] for bone, name in enumerate(source.skeleton.names) if name in free} | bones


def _chains(source: Anatomy, model: Array, target: Anatomy) -> Array:
    """Poses of `target` whose spine, neck, head and tail are turned as those of the source's `model` poses."""
    local = at_rest(target.skeleton, len(model))
    pairs = [(source.spine, target.spine), (source.neck, target.neck), (source.tail, target.tail)]
    if source.head is not None and target.head is not None:
        pairs.append(((source.head,), (target.head,)))
    pairs = [(theirs, ours) for theirs, ours in pairs if theirs and ours]
    turns = [_spread(turns_from_rest(source.skeleton, model, list(theirs)), len(ours)) for theirs, ours in pairs]
    if len(source.tail) > 1 and len(target.tail) > 1:
        # A tail may be modelled hanging or straight out, so it is the direction that carries over, not the turn.
        given, own = (chain_directions(animal, animal.tail) for animal in (source, target))
        resting = given[np.linspace(0, len(given) - 1, len(own)).round().astype(int)]
        index = pairs.index((source.tail, target.tail))
        turns[index] = quat.multiply(turns[index], quat.between(own, resting))
    return aimed(target, local, [bone for _, ours in pairs for bone in ours], np.concatenate(turns, axis=1))


def _spread(turns: Array, count: int) -> Array:
    """The `[frame, bone, 4]` turns of a chain, for one of `count` bones."""
    last = turns.shape[1] - 1
    place = np.linspace(0, last, count) if count > 1 else np.array([last / 2])
    before = place.astype(int)
    return quat.blend(turns[:, before], turns[:, np.minimum(before + 1, last)], place - before)


def _legs(source: Anatomy, model: Array, target: Anatomy, local: Array, scale: float, clip: Clip) -> Array:
    theirs, ours = footing_of(source), footing_of(target)
    prints = theirs.prints(model)
    turns = turns_from_rest(source.skeleton, model, source.feet)
    # A foot keeps its place under its own end of the trunk, however the trunks differ in length and bend.
    posed = target.skeleton.to_model(local)
    shifts = [
        np.repeat(trunk_ends(animal, pose) - trunk_ends(animal, animal.skeleton.model_rest), 2, axis=1)[..., :2].mean(0)
        for animal, pose in ((source, model), (target, posed))
    ]
    toe = ours.rest.toe + shifts[1] + (prints.toe - theirs.rest.toe - shifts[0]) * scale
    wanted = Prints(toe, prints.height.clip(0) * scale, quat.multiply(turns, ours.rest.rotation))

    for foot, fold in enumerate(_wrist_folds(source, model).T):
        if (shank := shank_of(target.legs[foot], fore=True)) is not None:
            airborne = smoothstep(wanted.height[:, foot] / (0.04 * target.hip_height))
            pitch_bone(target.skeleton, local, shank, fold * airborne)
            pitch_bone(target.skeleton, local, target.skeleton.parents[shank], -fold * airborne)
    softness = 0.03 * smoothstep(wanted.height / (0.05 * target.body_length))
    return ours.plant(ours.within_reach(local, wanted, clip), wanted, softness)


def _wrist_folds(anatomy: Anatomy, model: Array) -> Array:
    """`[frame, 2]` radians that each foreleg is folded at the wrist."""
    below = [shank_of(leg, fore=True) or leg.foot for leg in anatomy.legs[:2]]
    above: Sequence[int] = anatomy.skeleton.parents[below].tolist()
    upper, lower = (turns_from_rest(anatomy.skeleton, model, bones) for bones in (above, below))
    return dot(quat.to_vector(quat.multiply(quat.inverse(upper), lower)), LEFT).clip(0)
