"""Detects a rig's mapping, keeps it in the file, and saves and loads it as a preset."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Action, Object

from ....runtime.errors import FootfallError
from ....runtime.parsing import table
from ...authoring.detect import Reading, read, try_reading
from ...authoring.detect.search import PICK_FEET
from ...authoring.rig.mapping import DEFAULT_POSE, Mapping, check_names, with_bones_found
from ...authoring.rig.survey import Survey
from ..files.outputs import atomic_output
from ..storage.properties import reading
from ..transaction.backups import is_linked
from .actions import actions_for
from .survey import posed_surveys, survey

PROPERTY = "footfall_mapping"
"""On the rig: JSON text, which outlives the add-on."""
SCENE_PROPERTY = "footfall_linked_mappings"
"""On the scene, for rigs that cannot be edited: a JSON table of that text by library and rig."""
POSES_TRIED = 48
MOST_ACTIONS = 8
LEAST_FOUR_LEGGED = 0.5
"""The share of poses that must be on all fours to overrule a rest pose that is not: bipeds crawl too."""


def mapping_of(rig: Object) -> Mapping:
    """The stored mapping, checked against the rig; without one, a detected one, which is not stored."""
    mapping = stored_mapping(rig)
    if mapping is None:
        return detect_mapping(rig)
    if any(bone not in rig.data.bones for _, bone in mapping.parts()):
        # A renamed bone is found again by its place in the animal.
        with suppress(FootfallError):
            mapping = with_bones_found(mapping, detect_mapping(rig), rig.data.bones.keys())
    check_names(mapping, rig.name, rig.data.bones.keys())
    return mapping


def detect_mapping(rig: Object, feet: Sequence[str] | None = None) -> Mapping:
    """Detect the anatomy at rest. If that is no stance: in the default pose, or the frame that stands best."""
    rest = survey(rig)
    at_rest = try_reading(rest, feet)
    # An importer that misplaced the skin has guessed the rest pose, and the actions do not start from it.
    if at_rest and at_rest.posture.is_stance and rest.skin_correction is None:
        return at_rest.mapping
    own = next(_posed_readings(rig, rest, feet, [None]))
    if stance := next((each for each in (own, at_rest) if each and each.posture.is_stance), None):
        return stance.mapping
    readings = list(_posed_readings(rig, rest, feet, _spread_of_actions(rig)))
    standing = [reading for reading in readings if reading]
    # Motion capture, which has no skin, may run from end to end and never stand.
    has_stance = any(reading.posture.is_stance for reading in standing) or not len(rest.skin.points)
    is_four_legged = len(standing) > LEAST_FOUR_LEGGED * len(readings) and has_stance
    if not (at_rest or is_four_legged):
        return read(rest, feet).mapping
    best = min(filter(None, [at_rest, *standing]), key=lambda reading: reading.posture.cost)
    if best.posture.is_detached and not feet:
        raise FootfallError(
            f"The legs of '{rig.name}' lie apart from its body, at rest and in every action. Pose them onto the body "
            f"and key that pose in an action. If they are meant to float, {PICK_FEET}."
        )
    return best.mapping


def store_mapping(rig: Object, mapping: Mapping) -> None:
    """Keep the mapping in the open file. One that does not fit the rig is refused."""
    check_names(mapping, rig.name, rig.data.bones.keys())
    text = json.dumps(mapping.to_json())
    if not is_linked(rig):
        rig[PROPERTY] = text
    else:
        bpy.context.scene[SCENE_PROPERTY] = json.dumps({**_scene_table(), _key(rig): text})


def stored_mapping(rig: Object) -> Mapping | None:
    """What `store_mapping` kept, unchecked. A linked rig may bring one from its library."""
    # The first release kept an override's under its own name.
    text = is_linked(rig) and (_scene_table().get(_key(rig)) or _scene_table().get(rig.name))
    text = text or rig.get(PROPERTY)
    return (
        None
        if text is None
        else _parse(text if isinstance(text, str | bytes) else "", f"The mapping stored for '{rig.name}'")
    )


def rename_stance(rig: Object, old: str, new: str) -> None:
    """Follow the action that gives the stance, if it is the one that was renamed."""
    mapping = stored_mapping(rig)
    if mapping and mapping.stance and mapping.stance[0] == old:
        store_mapping(rig, replace(mapping, stance=(new, mapping.stance[1])))


def save_preset(mapping: Mapping, path: str | os.PathLike[str]) -> None:
    """Write the mapping as JSON, for other rigs with the same bone names."""
    with atomic_output(path) as temporary:
        text = json.dumps(replace(mapping, doubts=()).to_json(), indent=2, ensure_ascii=False)
        temporary.write_text(text + "\n", encoding="utf-8")


def load_preset(path: str | os.PathLike[str]) -> Mapping:
    """Read what `save_preset` wrote. `store_mapping` then checks it against a rig."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise FootfallError(f"Cannot read the preset '{path}': {error.strerror}. Check the path.") from None
    return _parse(content, f"The preset '{path}'")


def _spread_of_actions(rig: Object) -> list[Action]:
    actions = list(actions_for(rig))
    return actions[:: 1 + (len(actions) - 1) // MOST_ACTIONS] if actions else []


def _posed_readings(
    rig: Object, rest: Survey, feet: Sequence[str] | None, actions: Sequence[Action | None]
) -> Iterator[Reading | None]:
    """A reading of each of a spread of poses; None for one that is not on four legs. No action is the default pose."""
    for action in actions:
        count = min(POSES_TRIED // len(actions), POSES_TRIED // 2)
        first, last = action.frame_range if action else (0.0, 0.0)
        frames = np.unique(np.linspace(first, last, count).round(2)).tolist()
        for frame, posed in zip(frames, posed_surveys(rig, rest, action, frames), strict=True):
            if reading := try_reading(posed, feet):
                stance = action.name if action else DEFAULT_POSE, frame
                reading = replace(reading, mapping=replace(reading.mapping, stance=stance))
            yield reading


def _key(rig: Object) -> str:
    """The rig's name in its library, which lasts when an override is renamed."""
    linked = rig.override_library.reference if rig.override_library else rig
    return f"{linked.library.name}/{linked.name}"


def _scene_table() -> dict[str, str]:
    scene = bpy.context.scene
    with reading(f"The list of mappings on '{scene.name}'", f"Delete its custom property '{SCENE_PROPERTY}'."):
        return table(json.loads(scene.get(SCENE_PROPERTY, "{}")), "It")


@lru_cache(maxsize=8)
def _parse(text: str | bytes, source: str) -> Mapping:
    with reading(source, "Detect the anatomy again."):
        return Mapping.from_json(json.loads(text), source)
