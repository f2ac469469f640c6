"""What the animator's own clips turn out to be, with the contacts that they have corrected."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action

from ...runtime.anatomy import FEET, Anatomy
from ...runtime.arrays import Array
from ...runtime.clip import Clip
from ...runtime.errors import FootfallError
from ..authoring.analysis import Analysis, analyse, summarise
from ..authoring.repair.cutting import split_by_gait
from ..authoring.repair.long_takes import is_long_take
from ..scene.clips import clip_meaning, read_clip, set_meaning
from ..scene.game_rig import GameRig

_FOUND = "found_contacts"
"""In an original's recipe: the contacts as analysed, which tell whether the animator has corrected them since."""
_UNDERSTOOD = ("gait", "variant", "velocity", "turn_rate", "contacts")
_DIGITS = 6


def understood(anatomy: Anatomy, clip: Clip, earlier: dict[str, Any] | None = None) -> Clip:
    """A captured clip with its meaning filled in. `earlier` is the meaning of the clip that it replaces."""
    # An action that Footfall wrote to the animator's controls arrives with its meaning.
    found = clip if clip.gait or any(clip.contacts) else analyse(anatomy, clip).clip
    found = replace(found, recipe=found.recipe | {_FOUND: found.contacts})
    if earlier is None or not has_corrected_contacts(earlier):
        return found
    return summarise(anatomy, replace(found, contacts=Clip.from_meaning(earlier, clip.poses).contacts)).clip


def has_corrected_contacts(meaning: dict[str, Any]) -> bool:
    return _FOUND in meaning["recipe"] and meaning["recipe"][_FOUND] != meaning["contacts"]


def analyse_action(rig: GameRig, action: Action, afresh: bool) -> dict[str, Any]:
    """Describe a clip as it now plays. An original's gait, speed and markers are brought up to date."""
    clip = read_clip(rig, action)
    if clip.origin == "original":
        if afresh or not has_corrected_contacts(clip_meaning(action)):
            clip = understood(rig.anatomy, replace(clip, gait=None, contacts=((),) * len(FEET)))
        else:
            clip = summarise(rig.anatomy, clip).clip
        set_meaning(action, **{key: getattr(clip, key) for key in (*_UNDERSTOOD, "recipe")})
    elif afresh:
        raise FootfallError(f"Clip '{clip.name}' is {clip.origin}, so its contacts are known. Choose an original.")
    return described(rig.anatomy, clip)


def described(anatomy: Anatomy, clip: Clip, metres_per_unit: float = 1.0) -> dict[str, Any]:
    """A clip's meaning and its stride, ready for JSON. What it does not have is None."""
    sections = _sections(anatomy, clip)
    if len({section["gait"] for section in sections}) > 1:
        # No one gait, speed or stride is true of the whole.
        clip = replace(clip, gait=None, variant=None, velocity=(0.0, 0.0))
    found = summarise(anatomy, clip) if clip.gait not in (None, "idle") and clip.origin != "grounded" else None
    return {
        "name": clip.name,
        "gait": clip.gait,
        "variant": clip.variant,
        "speed": _figure(clip.speed / metres_per_unit) if clip.gait or clip.speed else None,
        "origin": clip.origin,
        "seconds": round(clip.duration, _DIGITS),
        "loop": clip.loop,
        **_stride(found, metres_per_unit),
        "sections": sections,
        "contacts": {
            foot: [[round(phase * clip.duration, _DIGITS) for phase in span] for span in spans]
            for foot, spans in zip(FEET, clip.contacts, strict=True)
        },
    }


def _sections(anatomy: Anatomy, clip: Clip) -> list[dict[str, Any]]:
    """A long take's stretches of one gait, in seconds."""
    if clip.origin != "original" or not is_long_take(anatomy, clip):
        return []
    spans = ((section.gait, np.multiply(section.phases, clip.duration)) for section in split_by_gait(anatomy, clip))
    return [{"gait": gait, "start": _figure(start), "end": _figure(end)} for gait, (start, end) in spans]


def _stride(found: Analysis | None, metres_per_unit: float) -> dict[str, Any]:
    if found is None or found.footfalls is None:
        return dict.fromkeys(("footfalls", "lead", "strides", "stride", "frequency", "duty", "phases", "foot_speeds"))
    return {
        "footfalls": found.footfalls.kind,
        "lead": found.footfalls.lead,
        "strides": found.strides,
        "stride": _figure(found.stride / metres_per_unit),
        "frequency": _figure(found.frequency),
        "duty": _by_foot(found.duty),
        "phases": _by_foot(np.round(found.phases, _DIGITS) % 1),
        "foot_speeds": _by_foot(found.foot_speeds / metres_per_unit),
    }


def _by_foot(values: Array) -> dict[str, float]:
    return dict(zip(FEET, map(_figure, values), strict=True))


def _figure(value: float) -> float:
    return float(f"{value:.{_DIGITS}g}")
