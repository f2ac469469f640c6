"""The faults of one clip. Which checks apply depends on its role: a fall may slide, and a walk may not."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import FEET, Anatomy
from ....runtime.arrays import Array
from ....runtime.clip import Clip
from ....runtime.physics.ragdoll import Ragdoll
from ..analysis.report import contact_frames
from ..analysis.strides import strides_of
from ..posing.body import trunk_ends
from ..timing.travel import in_place
from .findings import Finding, Limits
from .joints import gaps, pops, reaches
from .soles import SoleTracks, slips

Role = Literal["gait", "idle", "grounded", "additive", "one_shot"]

# A trunk below this share of its height is lying down, and its feet are not what touches the ground.
_UPRIGHT = 0.7
_NO_REPAIR = ("drift", "pop", "stretch")


def clip_findings(anatomy: Anatomy, clip: Clip, limits: Limits) -> list[Finding]:
    """At most one finding of each kind: the worst."""
    role = role_of(clip)
    found = (*_feet(anatomy, clip, role, limits), *_legs(anatomy, clip, role, limits))
    # A one-shot that ends about where it began is not thereby meant to loop.
    if (clip.loop and role != "one_shot") or (role == "gait" and len(strides_of(clip)) <= 1):
        found += (_seam(anatomy, clip, role, limits),)
    return [finding for finding in found if round(finding.value, 2) > finding.limit]


def ragdoll_findings(ragdoll: Ragdoll, clip: Clip, limits: Limits) -> list[Finding]:
    """The pose that is furthest outside the ragdoll's joint limits, if any is."""
    excess = np.degrees(ragdoll.beyond_limits(ragdoll.joints(rigid.IDENTITY, clip.poses)))
    frame, part = np.unravel_index(excess.argmax(), excess.shape)
    if excess.max() <= limits.ragdoll:
        return []
    bone, phase = ragdoll.setup.parts[part].bone, float(clip.phases[frame])
    return [Finding("ragdoll", clip.name, phase, bone, None, float(excess.max()), limits.ragdoll)]


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def role_of(clip: Clip) -> Role:
    """An exported file keeps only the names, so a name decides where the poses cannot."""
    words = words_of(clip.name) if clip.origin == "original" else []
    if clip.reference or "additive" in words:
        return "additive"
    if clip.origin == "grounded" or "grounded" in words:
        return "grounded"
    return "one_shot" if clip.gait is None else "idle" if clip.gait == "idle" else "gait"


def _feet(anatomy: Anatomy, clip: Clip, role: Role, limits: Limits) -> Iterator[Finding]:
    def worst(kind: str, values: Array, limit: float, total: float | None = None) -> Finding:
        # Of several places that are as bad, it is the first that is named, and not whichever rounding favours.
        foot = int((values.max(0) if total is None else values.sum(0)).round(2).argmax())
        frame = int(values[:, foot].round(2 if total is None else 4).argmax())
        phase = frame / (len(values) - (total is None))
        value = float(values.max()) if total is None else total
        bone = anatomy.skeleton.names[anatomy.feet[foot]]
        return Finding(kind, clip.name, phase, bone, FEET[foot], value, limit, _repair(kind, role))

    soles = SoleTracks.of(anatomy, clip.poses)
    heights = soles.heights
    if role == "additive":
        start = SoleTracks.of(anatomy, anatomy.skeleton.rest if clip.reference == "rest" else clip.poses[0])
        yield worst("drift", soles.strays(start.points), limits.drift)
    elif role == "one_shot":
        yield worst("sink", -heights * _is_upright(anatomy, clip)[:, None], limits.one_shot_sink)
    else:
        if role == "gait":
            slid = slips(anatomy, clip)
            yield worst("slip", slid, limits.slip, float(slid.sum()))
        yield worst("sink", -heights, limits.sink)
        yield worst("hover", _planted_heights(clip, heights) if role == "gait" else heights, limits.hover)


def _is_upright(anatomy: Anatomy, clip: Clip) -> Array:
    skeleton = anatomy.skeleton
    now, rest = (trunk_ends(anatomy, model)[..., 2] for model in (skeleton.to_model(clip.poses), skeleton.model_rest))
    return (now > _UPRIGHT * rest).all(-1)


def _planted_heights(clip: Clip, heights: Array) -> Array:
    """`[frame, foot]` in the middle of each contact, the height that the foot is at for most of it."""
    planted = np.zeros_like(heights)
    for foot, first, last in contact_frames(clip):
        frames = np.arange(first, last + 1)
        frames = frames % clip.frames if clip.loop else frames.clip(0, clip.frames)
        planted[frames[len(frames) // 2], foot] = np.median(heights[frames, foot])
    return planted


def _legs(anatomy: Anatomy, clip: Clip, role: Role, limits: Limits) -> Iterator[Finding]:
    names = anatomy.skeleton.names
    # A kick snaps on purpose, and a grounded variant is only ever seen a frame at a time.
    if role in ("gait", "idle") and not anatomy.is_reversed:
        joints = [(foot, bone) for foot, leg in zip(FEET, anatomy.legs, strict=True) for bone in leg.segments]
        jumps = pops(clip, [bone for _, bone in joints])
        frame, joint = np.unravel_index(jumps.argmax(), jumps.shape)
        foot, bone = joints[joint]
        yield Finding("pop", clip.name, int(frame) / clip.frames, names[bone], foot, float(jumps.max()), limits.pop)
    reach = reaches(anatomy, anatomy.skeleton.to_model(clip.poses))
    frame, leg = np.unravel_index(reach.argmax(), reach.shape)
    top = names[anatomy.tops[leg]]
    yield Finding("stretch", clip.name, int(frame) / clip.frames, top, FEET[leg], float(reach.max()), limits.stretch)


def _seam(anatomy: Anatomy, clip: Clip, role: Role, limits: Limits) -> Finding:
    poses = in_place(anatomy, clip).poses if clip.turn_rate else clip.poses
    gap = gaps(anatomy, poses[0], poses[-1])
    bone = int(gap.argmax())
    name, foot = anatomy.skeleton.names[bone], foot_of(anatomy, bone)
    return Finding("seam", clip.name, 1.0, name, foot, float(gap[bone]), limits.seam, _repair("seam", role))


def foot_of(anatomy: Anatomy, bone: int) -> str | None:
    legs = zip(FEET, anatomy.legs, strict=True)
    return next((foot for foot, leg in legs if bone in (*leg.segments, leg.foot, *leg.toes)), None)


def _repair(kind: str, role: Role) -> dict[str, Any] | None:
    if kind in _NO_REPAIR or role in ("grounded", "additive"):
        return None
    # A one-shot's feet may be meant to slide.
    return {"lock_feet": False, "ground_feet": kind == "sink", "trim": False} if role == "one_shot" else {}
