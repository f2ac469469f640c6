"""Bake the animator's existing actions into clips of the game skeleton, from evaluated poses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ....runtime import quat, rigid
from ....runtime.arrays import Array
from ....runtime.channels import Channel, with_scales
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.scaling import Decomposed
from ...authoring.rig.following import (
    LEAST_STEP,
    NOTICEABLE,
    as_loop,
    floor_of,
    follow,
    just_before,
    object_travel,
    steps,
    with_carried_holds,
)
from ...authoring.rig.rebuild import listed
from ..clips.fcurves import has_steps, keys_of
from ..clips.markers import marked_events
from ..controls.record import with_written_motion, written_steps
from ..game_rig import GameRig, source_and_link
from ..progress import Steps, finished
from .actions import source_clips
from .isolation import Player, playing
from .source_clip import SourceClip
from .survey import skinned_meshes
from .sync_state import sync_state
from .timing import Span, played_span, sample_frames

# Clips that tread this far from the rest pose's ground, as a share of the body length, are moved onto it.
_OFF_GROUND = 0.01
# A shape key that stays this near to its rest value needs no curve.
_SAME_VALUE = 1e-5
# Each batch of clips looks through all the actions for the default pose, so there must not be many.
_BATCHES, _LEAST_BATCH = 12, 3

BAKING = "Baking the rig's actions"


@dataclass(frozen=True, eq=False)
class Capture:
    clips: list[Clip]
    """As they play, and not yet analysed. One that ends as it began, or is set to repeat, is a loop."""
    losses: dict[str, tuple[str, ...]]
    """For each game bone that cannot do all its source does: `shear` or `bendy`."""
    notes: tuple[str, ...]
    """The losses, and anything else the animator should know, in words."""
    lift: float
    """Metres by which every clip was raised to tread on z = 0. Only a rig whose rest is no stance needs it."""
    shapes: dict[str, float]
    """For `Anatomy.shapes`."""


def shaped_meshes(source: Object) -> list[Object]:
    """Those of the animal's meshes that have shape keys, whether or not they ship."""
    return [obj for obj in skinned_meshes(source) if obj.type == "MESH" and obj.data.shape_keys]


def clips_of_source(source: Object) -> list[SourceClip]:
    return source_clips(source, shaped_meshes(source))


def capture_clips(rig: GameRig, actions: Sequence[Action] | None = None) -> list[Clip]:
    """The clips of `capture`."""
    return capture(rig, actions).clips


def lift_of(rig: GameRig) -> float:
    """The `Capture.lift` of the rig's clips."""
    lift = sync_state(rig).lift
    return capture(rig, []).lift if lift is None else lift


def capture(rig: GameRig, actions: Sequence[Action] | None = None, lift: float | None = None) -> Capture:
    """Bake `actions` of the rig's source, by default all of them. Nothing in the scene changes.

    `lift` is that of the clips that were baked before.
    """
    return finished(capturing(rig, actions, lift))


def capturing(rig: GameRig, actions: Sequence[Action] | None = None, lift: float | None = None) -> Steps[Capture]:
    """`capture`, pausing with the share that is done. At each pause the source is as the animator left it."""
    source, _ = source_and_link(rig)
    everything = clips_of_source(source)
    chosen = [each for each in everything if actions is None or each.action in actions]
    clips: list[Clip] = []
    shear, size = np.zeros(len(rig.anatomy.skeleton)), max(len(chosen) // _BATCHES, _LEAST_BATCH)
    for start in range(0, len(chosen) or 1, size):
        yield start / (len(chosen) or 1), BAKING
        with playing(source, shaped_meshes(source)) as player:
            shapes = player.resting_shapes()
            lift = _lift(rig, player, everything) if lift is None else lift
            for each in chosen[start : start + size]:
                clip, sheared = _captured(rig, player, each, lift, shapes)
                clips.append(clip)
                shear = np.maximum(shear, sheared)
    assert lift is not None
    losses = _losses(rig, shear)
    moved = f"The clips of '{source.name}' were moved {lift:+.3g} m in height, to tread on the ground."
    return Capture(clips, losses, (*[moved] * bool(lift), *_loss_notes(losses)), lift, shapes)


def shown_pose(rig: GameRig, posed: Object) -> Array:
    """`[bone, 7]` the local pose of `rig` that `posed` shows now, keyed or not. That is its source, or itself."""
    bpy.context.view_layer.update()
    bones, skeleton = posed.pose.bones, rig.anatomy.skeleton
    if posed == rig.object:
        rig.check_bones()
        moves = np.array([bones[name].matrix @ bones[name].bone.matrix_local.inverted() for name in skeleton.names])
        return follow(rig.anatomy, (moves @ rigid.to_matrix(skeleton.model_rest))[None])[0][0]
    _, link = source_and_link(rig)
    drivers = [link.to_game @ np.array(bones[name].matrix) if name else np.eye(4) for name in link.drivers]
    return follow(rig.anatomy, (np.array(drivers) @ link.offsets)[None])[0][0]


def _captured(
    rig: GameRig, player: Player, source: SourceClip, lift: float, rest: Mapping[str, float]
) -> tuple[Clip, Array]:
    """The clip, and `[bone]` the shear that it loses."""
    anatomy, action = rig.anatomy, source.action
    span, frames, fps = _timing(source)
    count = len(frames)
    every = (*source.curves, *(curve for shape in (*source.shapes, *source.underneath) for curve in shape.curves))
    times = np.concatenate([frames, just_before(frames)]) if any(map(_jumps, every)) else frames
    (poses, scales, shear), shapes = _followed(rig, player, source, times)
    poses[:, anatomy.skeleton.parents == 0, 6] += lift
    moving = (name for name, values in shapes.items() if np.abs(values - rest[name]).max() > _SAME_VALUE)
    curves = with_scales({Channel("shape", name): shapes[name][:, None] for name in moving}, scales)
    holds = _holds(poses, curves, count) if len(times) > count else {}
    curves = {channel: values[:count] for channel, values in curves.items()}
    recipe = {"kind": "captured", "action": action.name, "repeats": span.repeats}
    clip = Clip(source.name, poses[:count], fps, recipe=recipe, curves=curves)
    clip = replace(
        clip,
        holds=with_carried_holds(anatomy, curves, holds),
        events=tuple(marked_events(action, span.start, span.end)),
    )
    clip = as_loop(anatomy, clip, span.repeats)
    return with_written_motion(clip, action, rig.source, anatomy.hip_height), shear


def _jumps(curve: FCurve) -> bool:
    """Importers make Constant keys of channels that never change."""
    return has_steps(curve) and bool(curve.modifiers or np.ptp(keys_of(curve)[:, 1]) > LEAST_STEP)


def _timing(source: SourceClip) -> tuple[Span, Array, float]:
    span = played_span(source.action, source.timed)
    return span, *sample_frames(source.action, source.timed, span, written_steps(source.action))


def _followed(rig: GameRig, player: Player, clip: SourceClip, frames: Array) -> tuple[Decomposed, dict[str, Array]]:
    source, link = source_and_link(rig)
    driven = [bone for bone, driver in enumerate(link.drivers) if driver is not None]
    bones = [source.pose.bones.find(link.drivers[bone]) for bone in driven]
    poses, bases, shapes = player.play(clip, frames, bones)
    if not all(np.isfinite(values).all() for values in (poses, bases, *shapes.values())):
        raise FootfallError(f"Action '{clip.action.name}' gives a pose that is not finite. Check its keys and drivers.")
    travel = object_travel(link.to_game @ np.linalg.pinv(link.basis) @ bases @ np.linalg.inv(link.to_game))
    matrices = np.repeat(travel[:, None], len(link.drivers), axis=1)
    matrices[:, driven] = (travel @ link.to_game)[:, None] @ poses @ link.offsets[driven]
    return follow(rig.anatomy, matrices), shapes


def _holds(poses: Array, curves: Mapping[Channel, Array], count: int) -> dict[Channel, Array]:
    """From samples at `count` frames, followed by those `just_before` them."""
    holds = {channel: steps(values[:count], values[count:]) for channel, values in curves.items()}
    rotations = quat.unroll(poses[:count, :, :4])
    turns = steps(rotations, quat.align(poses[count:, :, :4], rotations[:-1]))
    for kind, held in (("rotation", turns), ("location", steps(poses[:count, :, 4:], poses[count:, :, 4:]))):
        holds |= {Channel(kind, bone): held[:, bone] for bone in np.flatnonzero(held.any(0)).tolist()}  # type: ignore[arg-type]
    return holds


def _lift(rig: GameRig, player: Player, clips: Sequence[SourceClip]) -> float:
    """How far to raise every clip. A rest pose that was no stance says nothing of where the ground is."""
    _, link = source_and_link(rig)
    if not (link.is_rebound and clips):
        return 0.0
    clip = next((clip for clip in clips if clip.action.name == link.stance), clips[0])
    floor = floor_of(rig.anatomy, _followed(rig, player, clip, _timing(clip)[1])[0].poses)
    return -floor if abs(floor) > _OFF_GROUND * rig.anatomy.body_length else 0.0


def _losses(rig: GameRig, shear: Array) -> dict[str, tuple[str, ...]]:
    source, link = source_and_link(rig)
    losses = {}
    for bone, (name, driver) in enumerate(zip(rig.anatomy.skeleton.names, link.drivers, strict=True)):
        if bone and driver is not None:
            kinds = {"shear": shear[bone] > NOTICEABLE, "bendy": source.data.bones[driver].bbone_segments > 1}
            if lost := tuple(kind for kind, is_lost in kinds.items() if is_lost):
                losses[name] = lost
    return losses


def _loss_notes(losses: dict[str, tuple[str, ...]]) -> list[str]:
    wording = {
        "shear": "No engine stores shear, so the skin differs a little on",
        "bendy": "Game bones are straight, so the curve of these bendy bones is lost:",
    }
    bones = {kind: [name for name, lost in losses.items() if kind in lost] for kind in wording}
    return [f"{wording[kind]} {listed(names)}." for kind, names in bones.items() if names]
