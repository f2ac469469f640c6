"""Cutting one long action that holds many clips into those clips."""

import re
from collections.abc import Iterable

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ..rig.following import as_loop
from ..timing.retiming import cut
from ..timing.travel import on_path

Ranges = dict[str, tuple[float, float]]
"""The first and last frame of each clip, by name."""

_END = re.compile(r"(.*[ ._-])?end", re.IGNORECASE)
# Of the body length. A clip that starts further from the origin than this was carried there by those before it.
_ASTRAY = 0.5


def marked_ranges(markers: Iterable[tuple[float, str]], first: float, last: float) -> Ranges:
    """A `(frame, name)` marker starts a clip, which runs up to the next, or through one named like `walk_end`."""
    inside = [(frame, name.strip()) for frame, name in markers if first <= frame <= last]
    inside.sort(key=lambda marker: (marker[0], not _END.fullmatch(marker[1])))
    ranges: Ranges = {}
    for (start, name), (stop, following) in zip(inside, [*inside[1:], (last, "end")], strict=False):
        end = stop if _END.fullmatch(following) else stop - 1
        if _END.fullmatch(name) or end <= start:
            continue
        if name in ranges:
            raise FootfallError(f"Two markers are called '{name}'. Give each clip's marker a name of its own.")
        ranges[name] = (start, end)
    return ranges


def piece(anatomy: Anatomy, clip: Clip, name: str, start: float, end: float) -> Clip:
    """The part of `clip` between two phases, as a clip that starts at the origin and has yet to be analysed."""
    part = cut(clip, start, end, loop=False)
    poses, skeleton = part.poses, anatomy.skeleton
    away = (skeleton.to_model(poses[0]) - skeleton.model_rest)[anatomy.body, 4:6]
    if np.linalg.norm(away) > _ASTRAY * anatomy.body_length:
        path = poses[:, 0].copy()
        path[:, 4:6] += away - path[0, 4:6]
        poses = on_path(anatomy, poses, path)
        poses[:, 0, 4:6] -= away
    return as_loop(anatomy, Clip(name, poses, part.fps, events=part.events, curves=part.curves, holds=part.holds))
