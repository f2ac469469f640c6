"""Which of the file's actions are an animal's, what each is called, and which shape key actions play with it."""

import re
from collections.abc import Sequence
from typing import Any

import bpy
from bpy.types import ID, Action, FCurve, Key, Object

from ...authoring.check.single import words_of
from .. import compat
from ..clips.actions import CLIP_PROPERTY, captured_names
from ..clips.fcurves import is_playing
from ..game_rig import SOURCE_PROPERTY, GameRig, game_rig_of
from ..transaction.backups import is_set_aside
from .source_clip import ShapeAction, SourceClip

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_SHAPE_PATH = re.compile(r'key_blocks\["((?:[^"\\]|\\.)*)"\]')
_FBX_LAYERS = re.compile(r"Base ?Layer|Layer ?\d+|AnimStack")
# Blender's own names for NLA tracks, which say nothing of what is on them.
_UNNAMED_TRACK = re.compile(r"(NlaTrack|\[Action Stash\])(\.\d+)?")


def actions_for(rig: Object) -> list[Action]:
    """Those that `rig` uses or has had baked, and those that key its bones and are no other rig's."""
    bones, own, game_rig = set(rig.pose.bones.keys()), set(_users(rig)), game_rig_of(rig)
    baked = captured_names(game_rig) if game_rig and game_rig.object != rig else set()
    others = [
        (set(other.data.bones.keys()), set(_users(other)))
        for other in bpy.data.objects
        if other.type == "ARMATURE" and other != rig
    ]

    def belongs(action: Action) -> bool:
        if CLIP_PROPERTY in action or is_set_aside(action) or not (curves := compat.fcurves(action, rig)):
            return False
        keyed = _named(_BONE_PATH, curves)
        fit = len(keyed & bones)
        if action in own or action.name in baked:
            return fit > 0 or not keyed
        is_taken = any(len(keyed & theirs) + (action in used) > fit for theirs, used in others)
        return 2 * fit > len(keyed) and not is_taken

    return [action for action in bpy.data.actions if belongs(action)]


def source_clips(rig: Object, meshes: Sequence[Object]) -> list[SourceClip]:
    """A clip for each action of `rig`, and for each action of the shape keys of `meshes` that goes with none."""
    actions = actions_for(rig)
    clips = [
        SourceClip(action, name, _playing_curves(rig, action))
        for action, name in zip(actions, tidy_names(rig, actions), strict=True)
    ]
    alone: dict[str, SourceClip] = {}
    for keys, mesh in {mesh.data.shape_keys: mesh for mesh in meshes}.items():
        for shape in _shape_actions(keys, mesh):
            clip = _partner(rig, clips, shape)
            if clip is None and clips and _users(keys).get(shape.action, ("",))[0] is None:
                for each in clips:
                    each.underneath.append(shape)
                continue
            if clip is None:
                name = _stem(shape.action, {mesh.name, mesh.data.name, keys.name})
                clip = alone.setdefault(name, SourceClip(shape.action, name, []))
            if all(other.keys != keys for other in clip.shapes):
                clip.shapes.append(shape)
    for clip in clips:
        clip.underneath = [under for under in clip.underneath if all(own.keys != under.keys for own in clip.shapes)]
    for clip in alone.values():
        clip.name = _unused(clip.name, [other.name for other in clips])
        clips.append(clip)
    return clips


def stray_actions(rig: GameRig) -> list[Action]:
    """Those that play on the game rig, and are neither its clips nor the animator's rig's."""
    strays = [action for action in _users(rig.object) if CLIP_PROPERTY not in action]
    own = actions_for(rig.object[SOURCE_PROPERTY]) if strays and rig.source else []
    return [action for action in strays if action not in own]


def tidy_names(rig: Object, actions: Sequence[Action]) -> list[str]:
    """A clip name for each action, without what importers add, and unique whatever the case."""
    owners = {rig.name, rig.data.name, rig.name.rpartition(".")[0]} - {""}
    names: list[str] = []
    for action in actions:
        names.append(_unused(_stem(action, owners), names))
    return names


def _stem(action: Action, owners: set[str]) -> str:
    parts = [part for part in action.name.split("|") if part.strip() and not _FBX_LAYERS.fullmatch(part)]
    stem = parts[-1] if parts else "clip"
    for owner in sorted(owners):
        stem = stem.removesuffix(f"_{owner}") or stem
    return str(stem.strip())


def _unused(stem: str, taken: Sequence[str]) -> str:
    name, number = stem, 1
    while name.lower() in map(str.lower, taken):
        number += 1
        name = f"{stem}_{number}"
    return name


def _users(owner: ID) -> dict[Action, tuple[str | None, Any]]:
    """The actions that `owner` uses, each with its NLA track's name, or None if it is only assigned, and its slot."""
    animation = owner.animation_data
    if animation is None:
        return {}
    players = [(None, animation), *((track.name, strip) for track in animation.nla_tracks for strip in track.strips)]
    return {each.action: (track, getattr(each, "action_slot", None)) for track, each in players if each.action}


def _named(pattern: re.Pattern[str], curves: Sequence[FCurve]) -> set[str]:
    paths = {curve.data_path for curve in curves}
    return {bpy.utils.unescape_identifier(found[1]) for path in paths if (found := pattern.match(path))}


def _playing_curves(rig: Object, action: Action) -> list[FCurve]:
    """Without those that are muted, or are of a bone that the rig lacks."""
    curves = [curve for curve in compat.fcurves(action, rig) if is_playing(curve)]
    lost = tuple(
        f'pose.bones["{bpy.utils.escape_identifier(name)}"]'
        for name in _named(_BONE_PATH, curves)
        if name not in rig.pose.bones
    )
    return [curve for curve in curves if not curve.data_path.startswith(lost)] if lost else curves


def _shape_actions(keys: Key, mesh: Object) -> list[ShapeAction]:
    """Those that `keys` uses, then those that fit it and are no other mesh's."""
    own, found = _users(keys), []
    others = [other for other in bpy.data.shape_keys if other != keys and not is_set_aside(other.user)]
    taken = {(action, slot) for other in others for action, (_, slot) in _users(other).items()}
    names, other_names = {keys.name, mesh.name, mesh.data.name}, {other.name for other in others}
    for action in (action for action in bpy.data.actions if not is_set_aside(action)):
        for slot, curves in compat.shape_fcurves(action):
            keyed, label = _named(_SHAPE_PATH, curves), slot.name_display if slot else action.name.partition("|")[0]
            fits = 2 * len(keyed.intersection(keys.key_blocks.keys())) > len(keyed) or not keys.use_relative
            is_free = label in names or not ((action, slot) in taken or label in other_names)
            if (action in own and own[action][1] == slot) or (fits and is_free):
                found.append(ShapeAction(keys, action, slot, curves))
    return sorted(found, key=lambda shape: own.get(shape.action, (None, False))[1] != shape.slot)


def _partner(rig: Object, clips: list[SourceClip], shape: ShapeAction) -> SourceClip | None:
    """The clip with the same action, or else on an NLA track of the same name, or else the best named for it."""
    track, tracks = _users(shape.keys).get(shape.action, (None,))[0], _users(rig)
    is_named = track is not None and not _UNNAMED_TRACK.fullmatch(track)
    words, stem = set(words_of(shape.action.name)), _stem(shape.action, set()).casefold()

    def closeness(clip: SourceClip) -> tuple[bool, bool, int]:
        own = set(words_of(clip.name))
        is_on_track = is_named and tracks.get(clip.action, (None,))[0] == track
        is_alike = stem.startswith(clip.name.casefold()) and not stem[len(clip.name) :][:1].isalnum()
        return clip.action == shape.action, is_on_track, len(clip.name) * (is_alike + bool(own and own <= words))

    best = max(clips, key=closeness, default=None)
    return best if best and any(closeness(best)) else None
