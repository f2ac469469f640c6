"""Bake the animator's existing actions into clips of the game skeleton, from evaluated poses."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Action, Object

from ...runtime.arrays import Array
from ...runtime.clip import MOST_FRAMES, Clip
from ...runtime.errors import FootfallError
from ..authoring.rigging.following import NOTICEABLE, Followed, as_loop, floor_of, follow, object_travel
from ..authoring.rigging.rebuild import listed
from . import compat
from .backups import is_set_aside
from .bulk import column
from .channels import scene_fps
from .clips import CLIP_PROPERTY
from .controls.record import with_written_meaning, written_steps
from .isolation import Player, playing
from .rig_record import GameRig, Link, source_and_link

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_COMMON_RATES = (24, 25, 30, 30 / 1.001, 48, 50, 60, 60 / 1.001, 100, 120)
# How far off its grid a key may lie, in steps of the grid.
_ON_GRID = 0.02
_FBX_LAYERS = re.compile(r"Base ?Layer|Layer ?\d+|AnimStack")
# Clips that tread this far from the rest pose's ground, as a share of the body length, are moved onto it.
_OFF_GROUND = 0.01


@dataclass(frozen=True, eq=False)
class Capture:
    clips: list[Clip]
    losses: dict[str, tuple[str, ...]]
    """For each game bone that cannot do all its source does: `scale`, `shear` or `bendy`."""
    notes: tuple[str, ...]
    """The losses, and anything else the animator should know, in words."""
    lift: float = 0.0
    """Metres by which every clip was raised to tread on z = 0. Only a rig whose rest is no stance needs it."""


def actions_for(rig: Object) -> list[Action]:
    """The actions that animate `rig`: those it uses, and those that key its bones and are no other rig's."""
    bones, own = set(rig.pose.bones.keys()), _used_by(rig)
    others = [
        (set(other.data.bones.keys()), _used_by(other))
        for other in bpy.data.objects
        if other.type == "ARMATURE" and other != rig
    ]

    def belongs(action: Action) -> bool:
        curves = compat.fcurves(action, rig)
        if CLIP_PROPERTY in action or is_set_aside(action) or not curves:
            return False
        keyed = {bpy.utils.unescape_identifier(m[1]) for c in curves if (m := _BONE_PATH.match(c.data_path))}
        fit = len(keyed & bones)
        if action in own:
            return fit > 0 or not keyed
        is_taken = any(len(keyed & theirs) + (action in used) > fit for theirs, used in others)
        return 2 * fit > len(keyed) and not is_taken

    return [action for action in bpy.data.actions if belongs(action)]


def tidy_names(rig: Object, actions: Sequence[Action]) -> list[str]:
    """A clip name for each action, without what importers add, and unique whatever the case."""
    owners = {rig.name, rig.data.name, rig.name.rpartition(".")[0]} - {""}
    names: list[str] = []
    for action in actions:
        parts = [part for part in action.name.split("|") if part.strip() and not _FBX_LAYERS.fullmatch(part)]
        stem = parts[-1] if parts else "clip"
        for owner in owners:
            stem = stem.removesuffix(f"_{owner}") or stem
        name, number = stem.strip(), 1
        while name.lower() in map(str.lower, names):
            number += 1
            name = f"{stem.strip()}_{number}"
        names.append(name)
    return names


def capture_clips(rig: GameRig, actions: Sequence[Action] | None = None) -> list[Clip]:
    """The clips of `capture`."""
    return capture(rig, actions).clips


def capture(
    rig: GameRig, actions: Sequence[Action] | None = None, progress: Callable[[float], None] | None = None
) -> Capture:
    """Bake `actions` of the rig's source, by default all of them. Nothing in the scene changes.

    `progress` is told the share that is done.
    """
    source, link = source_and_link(rig)
    everything = actions_for(source)
    actions = everything if actions is None else actions
    everything = everything + [action for action in actions if action not in everything]
    names = dict(zip(everything, tidy_names(source, everything), strict=True))
    clips, results, notes = [], [], []
    with playing(source) as player:
        lift = _lift(rig, player, everything)
        for done, action in enumerate(actions, 1):
            frames, fps = _sample_times(action, source)
            results.append(_followed(rig, player, action, frames))
            poses = results[-1].poses
            poses[:, rig.anatomy.skeleton.parents == 0, 6] += lift
            cycle = as_loop(rig.anatomy, poses)
            if cycle is not None and len(cycle) > len(poses):
                poses = cycle
                notes.append(f"'{names[action]}' stopped one frame short of its first pose, and gained that frame.")
            loop = action.use_cyclic or cycle is not None
            clip = Clip(names[action], poses, fps, loop, recipe={"kind": "captured", "action": action.name})
            clips.append(with_written_meaning(clip, action, rig.anatomy.hip_height))
            if progress:
                progress(done / len(actions))
    if lift:
        notes.append(f"The clips of '{source.name}' were moved {lift:+.3g} m in height, to tread on the ground.")
    losses = _losses(rig, source, link, results)
    return Capture(clips, losses, (*notes, *_loss_notes(losses)), lift)


def _used_by(rig: Object) -> set[Action]:
    animation = rig.animation_data
    if animation is None:
        return set()
    return {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}


def _sample_times(action: Action, source: Object) -> tuple[Array, float]:
    """The scene frames to sample, on the action's own grid of keys if it has one, and their rate a second."""
    start, end = action.frame_range
    rate = scene_fps()
    times = [column(curve.keyframe_points, "co", 2)[:, 0] for curve in compat.fcurves(action, source)]
    keyed = np.unique(np.concatenate([np.empty(0), *times]))
    span = (end - start) or 1.0
    if span > MOST_FRAMES:
        raise FootfallError(
            f"Action '{action.name}' is {span:,.0f} frames long, and the limit is {MOST_FRAMES:,}. "
            "Delete its stray keys, or set its frame range."
        )
    offsets = np.append(keyed[(keyed >= start) & (keyed <= end)] - start, span)
    steps = (offsets * fps / rate for fps in (rate, *_COMMON_RATES))
    fitting = (round(at[-1]) for at in steps if np.abs(at - at.round()).max() < _ON_GRID)
    count = written_steps(action) or next(fitting, 0) or _even_steps(offsets[:-1], span) or math.ceil(span)
    return np.linspace(start, end, count + 1), float(f"{count * rate / span:.6g}")


def _even_steps(offsets: Array, span: float) -> int:
    """The number of steps between keys that are evenly spread at an unusual rate, or else 0."""
    count = len(offsets) - 1
    is_even = count >= span / 2 and np.abs(offsets * count / span - np.arange(count + 1)).max() < _ON_GRID
    return count if is_even else 0


def _followed(rig: GameRig, player: Player, action: Action, frames: Array) -> Followed:
    source, link = source_and_link(rig)
    driven = [bone for bone, driver in enumerate(link.drivers) if driver is not None]
    poses, bases = player.sample(action, frames, [source.pose.bones.find(link.drivers[bone]) for bone in driven])
    if not np.isfinite(poses).all():
        raise FootfallError(f"Action '{action.name}' gives a pose that is not finite. Check its keys and drivers.")
    travel = object_travel(link.to_game @ np.linalg.pinv(link.basis) @ bases @ np.linalg.inv(link.to_game))
    matrices = np.repeat(travel[:, None], len(link.drivers), axis=1)
    matrices[:, driven] = (travel @ link.to_game)[:, None] @ poses @ link.offsets[driven]
    return follow(rig.anatomy, matrices)


def _lift(rig: GameRig, player: Player, actions: Sequence[Action]) -> float:
    """How far to raise every clip. A rest pose that was no stance says nothing of where the ground is."""
    source, link = source_and_link(rig)
    if not (link.is_rebound and actions):
        return 0.0
    action = next((action for action in actions if action.name == link.stance), actions[0])
    floor = floor_of(rig.anatomy, _followed(rig, player, action, _sample_times(action, source)[0]).poses)
    return -floor if abs(floor) > _OFF_GROUND * rig.anatomy.body_length else 0.0


def _losses(rig: GameRig, source: Object, link: Link, results: list[Followed]) -> dict[str, tuple[str, ...]]:
    losses = {}
    for bone, (name, driver) in enumerate(zip(rig.anatomy.skeleton.names, link.drivers, strict=True)):
        if bone and driver is not None:
            kinds = {
                "scale": any(result.scale[bone] > NOTICEABLE for result in results),
                "shear": any(result.shear[bone] > NOTICEABLE for result in results),
                "bendy": source.data.bones[driver].bbone_segments > 1,
            }
            if lost := tuple(kind for kind, is_lost in kinds.items() if is_lost):
                losses[name] = lost
    return losses


def _loss_notes(losses: dict[str, tuple[str, ...]]) -> list[str]:
    wording = {
        "scale": "Game bones do not scale. Joints are in place, but the skin does not stretch on",
        "shear": "Game bones do not shear, so the skin differs a little on",
        "bendy": "Game bones are straight, so the curve of these bendy bones is lost:",
    }
    bones = {kind: [name for name, lost in losses.items() if kind in lost] for kind in wording}
    return [f"{wording[kind]} {listed(names)}." for kind, names in bones.items() if names]
