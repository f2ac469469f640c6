"""Stored records: a rig's controls on its game rig, and a written clip's `Motion` on its action."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from bpy.types import Action, Object

from ....runtime.clip import Clip
from ....runtime.parsing import Range, hints_of
from ...authoring.controls.parts import ControlMap
from .. import compat
from ..clips.channels import scene_fps
from ..clips.fcurves import keys_stamp
from ..clips.info import FASTEST, Motion
from ..clips.markers import add_markers
from ..storage.properties import Property, Size


@dataclass(frozen=True)
class _Written:
    """On an action of the animator's rig: the clip that was written to it."""

    fps: Annotated[float, Range(0, FASTEST)]
    seconds: Size
    hip_height: Size
    clip: str | None
    keys: str | None
    """The `keys_stamp` that the action had then."""
    meaning: Motion


# On the game rig, since the animator's may be linked.
CONTROLS = Property("footfall_controls", ControlMap, "The list of controls on '{}'", "Find the controls again.")
WRITTEN = Property("footfall_written", _Written, "The record of action '{}'")


def note_written(action: Action, source: Object, clip: Clip, hip_height: float) -> None:
    """Record on `action`, which plays `clip` on `source`, the clip's `Motion` at this hip height."""
    add_markers(action, clip.events)
    motion = replace(Motion(*(getattr(clip, name) for name in hints_of(Motion))), events=())
    keys = keys_stamp(action, compat.fcurves(action, source))
    WRITTEN.write(action, _Written(clip.fps, clip.duration, hip_height, clip.name, keys, motion))


def written_steps(action: Action) -> int:
    """How many frames `action` has at the rate of the clip that it was written from; 0 for any other action."""
    stored, (start, end) = WRITTEN.read(action), action.frame_range
    return max(round((end - start) / scene_fps() * stored.fps), 1) if stored else 0


def with_written_motion(clip: Clip, action: Action, source: Object, hip_height: float) -> Clip:
    """`clip`, captured from `action`, with the motion it was written with, allowing for a new length or size."""
    if (stored := WRITTEN.read(action)) is None:
        return clip
    known, pace = replace(clip, **vars(stored.meaning)), stored.seconds / clip.duration
    x, y = (np.array(known.velocity) * pace * hip_height / stored.hip_height).tolist()
    is_polished = stored.keys != keys_stamp(action, compat.fcurves(action, source))
    return replace(
        known,
        velocity=(x, y),
        turn_rate=known.turn_rate * pace,
        events=tuple(sorted({*known.events, *clip.events})),
        recipe=clip.recipe | {"written_from": stored.clip, "polished": is_polished, "repeats": known.loop},
    )
