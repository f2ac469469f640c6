"""What is remembered: a rig's controls on its game rig, and a written clip's meaning on its action."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ....runtime.clip import Clip
from ...authoring.controls import parts
from ...authoring.controls.parts import ControlMap
from .. import compat
from ..channels import scene_fps
from ..curves import keys_stamp
from ..markers import add_markers
from ..meanings import FASTEST, check_motion
from ..rig_record import GameRig
from ..stored import number, reading, size, texts, typed, versioned

CONTROLS_PROPERTY = "footfall_controls"
MEANING_PROPERTY = "footfall_written"
VERSION = 2
"""Of an action's meaning. Version 1 did not know its clip or its keys, and had its events here and not as markers."""

_KEPT = ("loop", "velocity", "turn_rate", "contacts", "events", "gait", "variant")


def stored_controls(rig: GameRig) -> ControlMap | None:
    text = rig.object.get(CONTROLS_PROPERTY)
    if text is None:
        return None
    with reading(f"The list of controls on '{rig.object.name}'", "Find the controls again."):
        stored = versioned(text, parts.VERSION)
        for bones in stored["parts"].values():
            texts(bones)
        for value in stored["switches"].values():
            number(value)
        return ControlMap.from_json(stored)


def store_controls(rig: GameRig, controls: ControlMap | None) -> None:
    """Keep `controls`, or forget them. They are on the game rig, since the animator's may be linked."""
    if controls is None:
        rig.object.pop(CONTROLS_PROPERTY, None)
    else:
        rig.object[CONTROLS_PROPERTY] = json.dumps(controls.to_json())


def store_meaning(action: Action, source: Object, clip: Clip, hip_height: float) -> None:
    """Say on `action`, which plays `clip` on `source`, what that means for an animal of this size."""
    add_markers(action, clip.events)
    meaning = {key: getattr(clip, key) for key in _KEPT} | {"events": ()}
    stored: dict[str, Any] = {"version": VERSION, "fps": clip.fps, "seconds": clip.duration, "hip_height": hip_height}
    stored |= {"clip": clip.name, "keys": keys_stamp(action, compat.fcurves(action, source))}
    action[MEANING_PROPERTY] = json.dumps(stored | {"meaning": meaning}, default=lambda value: value.tolist())


def written_steps(action: Action) -> int:
    """How many frames `action` has at the rate of the clip that it was written from; 0 for any other action."""
    stored = _stored(action)
    start, end = action.frame_range
    return max(round((end - start) / scene_fps() * stored["fps"]), 1) if stored else 0


def with_written_meaning(clip: Clip, action: Action, source: Object, hip_height: float) -> Clip:
    """`clip`, captured from `action`, with the meaning it was written with, allowing for a new length or size."""
    stored = _stored(action)
    if not stored:
        return clip
    known = Clip.from_meaning({**clip.meaning(), **stored["meaning"]}, clip.poses, curves=clip.curves, holds=clip.holds)
    pace = stored["seconds"] / clip.duration
    x, y = (np.array(known.velocity) * pace * hip_height / stored["hip_height"]).tolist()
    is_polished = stored["keys"] != keys_stamp(action, compat.fcurves(action, source))
    return replace(
        known,
        velocity=(x, y),
        turn_rate=known.turn_rate * pace,
        events=tuple(sorted({*known.events, *clip.events})),
        recipe=clip.recipe | {"written_from": stored["clip"], "polished": is_polished, "repeats": known.loop},
    )


def _stored(action: Action) -> dict[str, Any] | None:
    if MEANING_PROPERTY not in action:
        return None
    cure = f"Write it again, or delete its custom property '{MEANING_PROPERTY}'."
    with reading(f"The meaning of action '{action.name}'", cure):
        stored = versioned(action[MEANING_PROPERTY], VERSION)
        check_motion(stored["meaning"])
        sizes = {key: size(stored[key]) for key in ("seconds", "hip_height")}
        meaning = {key: stored["meaning"][key] for key in _KEPT}
        words = {key: typed(stored[key], str) if stored["version"] > 1 else None for key in ("clip", "keys")}
        return sizes | words | {"fps": number(stored["fps"], 0, FASTEST), "meaning": meaning}
