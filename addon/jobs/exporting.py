"""Gathering a game rig's clips for a file, and saying what was written."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bpy.types import Action, Object

from ...runtime import bundle
from ...runtime.anatomy import Anatomy
from ...runtime.clip import Clip
from ...runtime.errors import FootfallError
from ..authoring.rebuild import listed
from ..authoring.retiming import resampled
from ..authoring.reverse import convert_clip, reverse_anatomy
from ..authoring.takes import TAKE
from ..authoring.travel import in_place, with_root_motion
from ..export import Contents, check_output, prepare, write
from ..scene.clips import clip_actions, read_clip
from ..scene.game_rig import GameRig
from . import bundling, checks, rigs
from .clips import require_clip
from .makers import kind_of
from .progress import Progress, part
from .regenerating import refresh_clips
from .staleness import is_reverse_stale, stale_clips

_ORDER = ("original", "repaired", "generated", "grounded", "additive")


def export(
    obj: Object,
    path: str | os.PathLike[str],
    reverse_chain: bool,
    root_motion: bool,
    fps: int,
    actions: Sequence[Action] | None,
    scenery: Sequence[Object],
    progress: Progress,
) -> dict[str, Any]:
    rig, fps, output = rigs.require_game_rig(obj), checks.frame_rate(fps), check_output(path)
    for item in scenery:
        if item.type != "MESH":
            raise FootfallError(f"'{item.name}' is not a mesh, so it cannot be exported as scenery.")
    is_bundle = output.suffix.lower() == bundle.SUFFIX
    if is_bundle and root_motion:
        raise FootfallError("A bundle's clips stay in place, since the runtime moves the root. Leave root motion off.")
    anatomy = reverse_anatomy(rig.anatomy) if reverse_chain else rig.anatomy
    named = None if actions is None else [_own_clip(rig, action) for action in actions]
    refreshed = refresh_clips(rig, None if is_bundle else named, part(progress, 0, 0.2))
    progress(0.2, "Gathering the clips")
    chosen = clip_actions(rig) if actions is None else dict.fromkeys(actions)
    clips = [_gathered(rig, action, anatomy, root_motion, fps) for action in chosen]
    clips.sort(key=lambda clip: (_ORDER.index(clip.origin), clip.origin != "original" and clip.speed))
    progress(0.3, f"Writing {output.name}")
    if is_bundle:
        clips, stored = bundling.write_bundle(rig, anatomy, clips, output)
    else:
        clips, stored = prepare.uniquely_named(clips), {}
        write(Contents(rig, anatomy, tuple(clips), fps, tuple(scenery)), output)
    sizes = {name: {"bytes": size, "loss_percent": round(100 * loss, 4)} for name, (size, loss) in stored.items()}
    return {
        "file": str(output),
        "fps": fps,
        "bones": len(anatomy.skeleton),
        "hip_height_metres": round(anatomy.hip_height, 5),
        "species": rigs.species_of(rig).name,
        "reverse_chain": anatomy.is_reversed,
        "root_motion": root_motion,
        "clips": [_described(clip) | sizes.get(clip.name, {}) for clip in clips],
        "refreshed": refreshed,
        "notes": [*rig.notes, *[f"Stale clips were made again first: {listed(refreshed)}."] * bool(refreshed)],
    }


def _own_clip(rig: GameRig, action: Action) -> Action:
    """The clip that `action` stands for. A reverse-chain copy must be up to date, since it is written as it is."""
    twin = rigs.find_reverse_rig(rig)
    if not (twin and action in clip_actions(twin)):
        return require_clip(rig, action)
    if kind_of(action) != "take" and (is_reverse_stale(rig) or stale_clips(rig)):
        raise FootfallError(f"The clips of '{twin.object.name}' are stale. Refresh them first.")
    return action


def _gathered(rig: GameRig, action: Action, anatomy: Anatomy, root_motion: bool, fps: int) -> Clip:
    twin = rigs.find_reverse_rig(rig)
    owner = twin if twin and action in clip_actions(twin) else rig
    # Resampled on the hierarchy it was made for, so that both skeletons show the same skin.
    clip = resampled(owner.anatomy, read_clip(owner, require_clip(owner, action)), fps)
    if clip.recipe.get("kind") != "take":
        clip = (with_root_motion if root_motion else in_place)(owner.anatomy, clip)
    if clip.name == prepare.free_name(TAKE, clip.origin, [TAKE]):
        # It gave way to a clip of the animator's, which may not be going into this file.
        clip = replace(clip, name=TAKE)
    return clip if owner.anatomy is anatomy else convert_clip(clip, owner.anatomy, anatomy)


def _described(clip: Clip) -> dict[str, Any]:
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
    }
