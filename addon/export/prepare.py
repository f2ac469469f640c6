"""Clips as an engine wants them: whole frames at one rate, in place or travelling, and uniquely named."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from ...runtime import quat, rigid
from ...runtime.anatomy import Anatomy
from ...runtime.arrays import UP, Array
from ...runtime.clip import Clip
from ..scene.compat import MAX_NAME_BYTES

STILL = 0.02
"""A root that ends within this share of a body length from its start does not travel."""


def resampled(anatomy: Anatomy, clip: Clip, fps: int) -> Clip:
    """The clip in the whole number of frames nearest to its duration. Speed changes so that the stride holds."""
    frames = max(round(clip.duration * fps), 1)
    poses = clip.poses
    if frames != clip.frames:
        poses = anatomy.with_targets(clip.sample(np.linspace(0, 1, frames + 1)))
    haste = clip.duration * fps / frames
    velocity = (clip.velocity[0] * haste, clip.velocity[1] * haste)
    return replace(clip, poses=poses, fps=fps, velocity=velocity, turn_rate=clip.turn_rate * haste)


def with_root_motion(anatomy: Anatomy, clip: Clip) -> Clip:
    """The clip with its speed and turn keyed on the root, unless the root travels already."""
    if _travels(anatomy, clip) or not (clip.speed or clip.turn_rate):
        return clip
    poses = clip.poses.copy()
    poses[:, 0] = rigid.compose(_path(clip), poses[:, 0])
    return replace(clip, poses=poses)


def in_place(anatomy: Anatomy, clip: Clip) -> Clip:
    """The clip without its root's steady travel over the ground. Sway and rise stay."""
    if not _travels(anatomy, clip):
        return clip
    poses = clip.poses.copy()
    poses[:, 0, 4:6] -= clip.phases[:, None] * _travel(clip)
    x, y = (_travel(clip) / clip.duration).tolist()
    return replace(clip, poses=poses, velocity=clip.velocity if clip.speed else (x, y))


def uniquely_named(clips: Sequence[Clip]) -> list[Clip]:
    """The clips, renamed where engines and file systems would confuse two. Originals have first choice."""
    taken: list[str] = []
    names = {}
    for clip in sorted(clips, key=lambda clip: clip.origin != "original"):
        names[clip] = free_name(clip.name, clip.origin, taken)
        taken.append(names[clip])
    renamed = {clip.name: names[clip] for clip in reversed(names)}
    return [
        replace(clip, name=names[clip], source=clip.source and renamed.get(clip.source, clip.source)) for clip in clips
    ]


def free_name(name: str, kind: str, taken: Collection[str]) -> str:
    """`name` if no other has it in any letter case; else with its `kind` (a clip's origin) or a number added."""
    folded = {other.casefold() for other in taken}
    words = [] if kind == "original" or name.endswith(kind) else [kind]
    endings = chain([""], (f"_{word}" for word in chain(words, count(2))))
    names = (name.encode()[: MAX_NAME_BYTES - len(end)].decode(errors="ignore") + end for end in endings)
    return next(candidate for candidate in names if candidate.casefold() not in folded)


def _travel(clip: Clip) -> Array:
    return clip.poses[-1, 0, 4:6] - clip.poses[0, 0, 4:6]


def _travels(anatomy: Anatomy, clip: Clip) -> bool:
    return bool(np.linalg.norm(_travel(clip)) > STILL * anatomy.body_length)


def _path(clip: Clip) -> Array:
    """`[pose, 7]` where the clip's velocity and turn rate carry the root: a line or an arc."""
    seconds = clip.phases * clip.duration
    heading = clip.turn_rate * seconds
    # The chord of an arc points half-way through its turn.
    chord = np.outer(seconds * np.sinc(heading / (2 * np.pi)), (*clip.velocity, 0))
    return rigid.make(quat.about(UP, heading), quat.rotate(quat.about(UP, heading / 2), chord))
