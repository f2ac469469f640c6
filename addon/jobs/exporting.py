"""Gathering a game rig's clips for a file, and saying what was written."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ...runtime import bundle
from ...runtime.anatomy import Anatomy
from ...runtime.clip import Clip
from ...runtime.errors import FootfallError
from ..authoring.rigging.rebuild import listed
from ..authoring.rigging.reverse import convert_clip, reverse_anatomy
from ..authoring.scenario.takes import TAKE
from ..authoring.settings import known
from ..authoring.tools.retiming import resampled
from ..authoring.tools.travel import in_place, with_root_motion
from ..export import ENGINES, PLAIN, Contents, Preset, check_output, prepare, tailored, write
from ..export.resampling import added_slide
from ..scene.clips import clip_actions, clip_meaning, read_clip
from ..scene.game_rig import GameRig
from ..scene.meanings import ORIGINS
from ..scene.survey import skinned_meshes
from ..scene.transaction import transaction
from . import bundling, checks, rigs
from .clips import require_clip
from .graphs import sidecar_graph
from .makers import recipe_kind
from .progress import Progress, part
from .regenerating import refresh_clips
from .staleness import is_reverse_stale, stale_clips

# Of the body length: what a viewer may begin to notice.
_NOTABLE_SLIDE = 5e-3


@transaction()
def export(
    obj: Object,
    path: str | os.PathLike[str],
    *,
    reverse_chain: bool,
    root_motion: bool,
    fps: int,
    actions: Sequence[Action] | None,
    scenery: Sequence[Object],
    progress: Progress,
    engine: str | None = None,
    import_script: bool = False,
    collider: bool = False,
) -> dict[str, Any]:
    rig, fps, output = rigs.require_game_rig(obj), checks.frame_rate(fps), check_output(path)
    preset = choose_preset(engine, output, import_script)
    is_bundle = output.suffix.lower() == bundle.SUFFIX
    _check_extras(is_bundle, scenery, collider, root_motion)
    anatomy = reverse_anatomy(rig.anatomy) if reverse_chain else rig.anatomy
    named = None if actions is None else [_own_clip(rig, action) for action in actions]
    refreshed = refresh_clips(rig, None if is_bundle else named, part(progress, 0, 0.2))
    progress(0.2, "Gathering the clips")
    chosen = clip_actions(rig) if actions is None else dict.fromkeys(actions)
    gathered = [_gathered(rig, action, anatomy, root_motion, fps, preset) for action in chosen]
    gathered.sort(key=lambda pair: (ORIGINS.index(pair[0].origin), pair[0].origin != "original" and pair[0].speed))
    clips, slides = [clip for clip, _ in gathered], [slide for _, slide in gathered]
    notes = [*rig.notes, *[f"Stale clips were made again first: {listed(refreshed)}."] * bool(refreshed)]
    if not (is_bundle or rig.meshes) and rig.source and skinned_meshes(rig.source):
        notes.append(f"'{rig.object.name}' has lost its meshes, so the file has no skin. Rebuild the game rig.")
    progress(0.3, f"Writing {output.name}")
    if is_bundle:
        clips, stored = bundling.write_bundle(rig, anatomy, clips, output)
        beside, joint_error, slide_of = list[str](), None, {}
    else:
        unique, stored = prepare.uniquely_named(clips), {}
        graph, graph_notes = sidecar_graph(rig, anatomy, clips, unique, is_whole=actions is None)
        contents = Contents(rig, anatomy, tuple(unique), fps, tuple(scenery), root_motion, graph, collider=collider)
        if (twin := rigs.find_reverse_rig(rig)) and twin.object == obj:
            contents = replace(contents, twin=obj)
        contents = tailored(contents, preset) if preset.name else contents
        beside, joint_error, file_notes = write(contents, output, import_script)
        clips = list(contents.clips)
        slide_of = {clip.name: slide for clip, slide in zip(clips, slides, strict=False)}
        notes += [*graph_notes, *file_notes, *_slide_notes(slide_of, chosen, fps, preset)]
    sizes = {name: {"bytes": size, "loss_percent": round(100 * loss, 4)} for name, (size, loss) in stored.items()}
    return {
        "file": str(output),
        "beside": beside,
        "engine": preset.name,
        "joint_error": joint_error,
        "fps": fps,
        "bones": len(anatomy.skeleton),
        "hip_height_metres": round(anatomy.hip_height, 5),
        "species": rigs.species_of(rig).name,
        "reverse_chain": anatomy.is_reversed,
        "root_motion": root_motion,
        "clips": [_described(clip, slide_of.get(clip.name, 0.0)) | sizes.get(clip.name, {}) for clip in clips],
        "refreshed": refreshed,
        "notes": notes,
    }


def engine_name(name: str) -> str:
    """The engine's key, however it was spelt: `three.js` is `threejs`."""
    return known("".join(filter(str.isalnum, str(name))) or name, ENGINES, "engine")


def choose_preset(engine: str | None, output: Path, import_script: bool) -> Preset:
    if engine is None:
        if import_script:
            raise FootfallError(f"An import script is for one engine. Name it too: {', '.join(ENGINES)}.")
        return PLAIN
    preset = ENGINES[engine_name(engine)]
    if output.suffix.lower() == bundle.SUFFIX:
        raise FootfallError(f"{preset.title} cannot read a bundle. Write a {preset.suffix} file, or name no engine.")
    return preset


def _slide_notes(slides: dict[str, float], actions: Iterable[Action], fps: int, preset: Preset) -> list[str]:
    names = sorted((name for name in slides if slides[name] > _NOTABLE_SLIDE), key=lambda name: -slides[name])
    if not names:
        return []
    rates = sorted({max(round(clip_meaning(action)["fps"]), 1) for action in actions})
    common = math.lcm(*rates)
    cure = f"Export at {common} fps to keep every key."
    if common > checks.FRAME_RATES[-1]:
        cure = f"The clips were keyed at {', '.join(map(str, rates))} fps. Export each at its own rate."
    if preset.import_fps not in (None, fps):
        cure = f"{preset.title} samples at {preset.import_fps} fps unless its importer is set to {fps}."
    return [f"Resampling moves planted feet by up to {slides[names[0]]:.1%} of the body in {listed(names)}. {cure}"]


def _check_extras(is_bundle: bool, scenery: Sequence[Object], collider: bool, root_motion: bool) -> None:
    for item in scenery:
        if item.type != "MESH":
            raise FootfallError(f"'{item.name}' is not a mesh, so it cannot be exported as scenery.")
    if is_bundle and collider:
        raise FootfallError("A bundle holds no meshes. Leave the collider off, or write a .glb, .fbx or .blend.")
    if is_bundle and root_motion:
        raise FootfallError("A bundle's clips stay in place, since the runtime moves the root. Leave root motion off.")


def _own_clip(rig: GameRig, action: Action) -> Action:
    """The clip that `action` stands for. A reverse-chain copy must be up to date, since it is written as it is."""
    twin = rigs.find_reverse_rig(rig)
    if not (twin and action in clip_actions(twin)):
        return require_clip(rig, action)
    if recipe_kind(action) != "take" and (is_reverse_stale(rig) or stale_clips(rig)):
        raise FootfallError(f"The clips of '{twin.object.name}' are stale. Refresh them first.")
    return action


def _gathered(
    rig: GameRig, action: Action, anatomy: Anatomy, root_motion: bool, fps: int, preset: Preset
) -> tuple[Clip, float]:
    """The clip as it will be written, and the slide that resampling adds to it."""
    twin = rigs.find_reverse_rig(rig)
    owner = twin if twin and action in clip_actions(twin) else rig
    # Resampled on the hierarchy it was made for, so that both skeletons show the same skin.
    clip = read_clip(owner, require_clip(owner, action))
    slide = added_slide(owner.anatomy, clip, fps, preset.import_fps)
    clip = resampled(owner.anatomy, clip, fps)
    if clip.recipe.get("kind") != "take":
        clip = (with_root_motion if root_motion else in_place)(owner.anatomy, clip)
    if clip.name == prepare.free_name(TAKE, clip.origin, [TAKE]):
        # It gave way to a clip of the animator's, which may not be going into this file.
        clip = replace(clip, name=TAKE)
    return (clip if owner.anatomy is anatomy else convert_clip(clip, owner.anatomy, anatomy)), slide


def _described(clip: Clip, slide: float) -> dict[str, Any]:
    return {
        "name": clip.name,
        "gait": clip.gait,
        "variant": clip.variant,
        "origin": clip.origin,
        "source": clip.source,
        "frames": clip.frames,
        "seconds": round(clip.duration, 5),
        "loop": clip.loop,
        "speed": round(clip.speed, 5) if clip.gait or clip.speed else None,
        "resampling_slide_percent": round(100 * slide, 3),
    }
