"""Finding the kind, gait, speed and contacts of the animator's own clips, keeping the contacts they corrected."""

from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.arrays import Array
from ....runtime.clip import CLIP_KINDS, NO_CONTACTS, Clip
from ....runtime.errors import FootfallError
from ....runtime.parsing import as_tuples, known
from ...authoring.analysis import Analysis, analyse, summarise
from ...authoring.analysis.kinds import with_kind
from ...authoring.analysis.sections import split_by_gait
from ...authoring.graph.own_actions import PLAYS
from ...authoring.repair.long_takes import is_long_take
from ...authoring.rig.following import as_loop
from ...scene.clips.actions import clip_info, read_clip, set_info
from ...scene.clips.baseline import Provenance, provenance_of
from ...scene.clips.edits import read_as_made, write_over
from ...scene.clips.info import ClipInfo
from ...scene.game_rig import GameRig
from .creating import remove_by_products, require_clip

_FOUND = "found_contacts"
"""In an original's recipe: the contacts as analysed, which tell whether the animator has corrected them since."""
_CHOSEN = "chosen_kind"
"""In an original's recipe: the kind that the animator chose."""
# If edits to a written action change its measured speed by more than this share, the measured motion is used.
_NEW_PACE = 0.05
_UNDERSTOOD = ("kind", "gait", "variant", "velocity", "turn_rate", "contacts")
_DIGITS = 6


def analysed(anatomy: Anatomy, clip: Clip, earlier: ClipInfo | None = None) -> Clip:
    """A captured clip with its info filled in. It keeps the corrections in `earlier`, which it replaces."""
    chosen = earlier.recipe.get(_CHOSEN) if earlier else None
    # An action that Footfall wrote to the animator's controls arrives with its info.
    found = clip if clip.gait or any(clip.contacts) else analyse(anatomy, clip).clip
    if clip.recipe.get("polished") and clip.speed:
        measured = analyse(anatomy, clip).clip
        if measured.speed and abs(measured.speed / clip.speed - 1) > _NEW_PACE:
            found = replace(measured, gait=clip.gait, variant=clip.variant)
    found = with_kind(anatomy, found, chosen)
    kept = {key: earlier.recipe[key] for key in (_CHOSEN, PLAYS) if earlier and key in earlier.recipe}
    found = replace(found, recipe=found.recipe | {_FOUND: found.contacts} | kept)
    if earlier is None or not has_corrected_contacts(earlier):
        return found
    return _summarised(anatomy, replace(found, contacts=earlier.contacts))


def set_kind(rig: GameRig, action: Action | str, kind: str | None) -> Action:
    """Correct the kind of one of the animator's clips. None, or `auto`, goes back to the guess."""
    action = require_clip(rig, action)
    choice = None if kind is None else known(kind, (*CLIP_KINDS, "auto"), "kind")
    info = clip_info(action)
    if info.origin != "original":
        raise FootfallError(f"Clip '{info.name}' is {info.origin}, so its kind is known. Choose your own.")
    recipe = {key: value for key, value in info.recipe.items() if key != _CHOSEN}
    info = replace(info, recipe=recipe | ({} if choice in (None, "auto") else {_CHOSEN: choice}))
    made = replace(read_as_made(rig, action), gait=None, variant=None, contacts=NO_CONTACTS, recipe=info.recipe)
    made = as_loop(rig.anatomy, replace(made, velocity=(0.0, 0.0), turn_rate=0.0), bool(made.recipe.get("repeats")))
    clip = analysed(rig.anatomy, made, info)
    if info.kind == "gait" != clip.kind:
        remove_by_products(rig, action)
    return write_over(rig, clip, provenance_of(action) or Provenance(), action)


def _summarised(anatomy: Anatomy, clip: Clip) -> Clip:
    """`clip` with the gait and speed that follow from its contacts, within the kind that the animator chose."""
    found, chosen = summarise(anatomy, clip).clip, clip.recipe.get(_CHOSEN)
    return replace(with_kind(anatomy, found, chosen), contacts=found.contacts) if chosen else found


def has_corrected_contacts(info: ClipInfo) -> bool:
    return _FOUND in info.recipe and as_tuples(info.recipe[_FOUND]) != info.contacts


def analyse_action(rig: GameRig, action: Action, afresh: bool) -> dict[str, Any]:
    """Describe a clip as it now plays. An original's gait, speed and markers are brought up to date."""
    clip = read_clip(rig, action)
    if clip.origin == "original":
        if afresh or not has_corrected_contacts(clip_info(action)):
            blank = replace(clip, gait=None, contacts=NO_CONTACTS, recipe=clip.recipe | {_FOUND: NO_CONTACTS})
            found = analysed(rig.anatomy, blank, ClipInfo.of(blank))
            # The keys stay as they are, so the clip cannot become a loop here, or stop being one.
            clip = found if (found.loop, found.frames) == (clip.loop, clip.frames) else analyse(rig.anatomy, blank).clip
        else:
            clip = _summarised(rig.anatomy, clip)
        set_info(action, **{key: getattr(clip, key) for key in (*_UNDERSTOOD, "recipe")})
    elif afresh:
        raise FootfallError(f"Clip '{clip.name}' is {clip.origin}, so its contacts are known. Choose an original.")
    return described(rig.anatomy, clip)


def described(anatomy: Anatomy, clip: Clip, metres_per_unit: float = 1.0) -> dict[str, Any]:
    """A clip's info and its stride, ready for JSON. What it does not have is None."""
    sections = _sections(anatomy, clip)
    if len({section["gait"] for section in sections}) > 1:
        # No one gait, speed or stride is true of the whole.
        clip = replace(clip, gait=None, variant=None, velocity=(0.0, 0.0))
    found = summarise(anatomy, clip) if clip.gait not in (None, "idle") and clip.origin != "grounded" else None
    return {
        "name": clip.name,
        "kind": clip.kind,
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
    sections = split_by_gait(anatomy, clip)
    times = np.array([section.phases for section in sections]) * clip.duration
    # The last strides of one gait overlap the first of the next.
    times[:-1, 1] = np.minimum(times[:-1, 1], times[1:, 0])
    spans = zip(sections, times, strict=True)
    return [{"gait": section.gait, "start": _figure(start), "end": _figure(end)} for section, (start, end) in spans]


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
