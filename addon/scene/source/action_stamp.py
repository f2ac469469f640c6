"""Digests of what the animator's actions play, which tell whether one must be baked again.

They are the same whatever the frame, the selection or the action that is assigned, and after saving and opening.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from bpy.types import ID, Action, FCurve, Object, bpy_struct

from .. import compat
from ..bulk import column
from ..clips.channels import scene_fps
from ..clips.fcurves import keys_stamp, settings_of
from ..controls.record import WRITTEN
from ..game_rig import GameRig, build_stamp, digest, source_and_link
from .default_pose import Defaults, as_numbers
from .source_clip import SourceClip

_POSE_BONE_SETTINGS = (
    "rotation_mode",
    "ik_stretch",
    *(f"{name}_{axis}" for name in ("lock_ik", "use_ik_limit", "ik_min", "ik_max", "ik_stiffness") for axis in "xyz"),
)
_BONE_SETTINGS = ("use_connect", "use_inherit_rotation", "inherit_scale", "use_local_location", "bbone_segments")
_PLACE = ("location", "rotation_euler", "rotation_quaternion", "scale")


def clip_stamp(clip: SourceClip) -> str:
    """Of one clip's own keys, range and markers. Its name does not count."""
    shapes = (curve for shape in (*clip.shapes, *clip.underneath) for curve in shape.curves)
    return digest(keys_stamp(clip.action, [*clip.curves, *shapes]) + str(clip.action.get(WRITTEN.name, "")))


def rig_stamp(rig: GameRig, defaults: Defaults, shape_keys: Iterable[ID]) -> str:
    """Of all else that decides where an action puts the game bones: constraints, drivers, defaults and the rate."""
    source, link = source_and_link(rig)
    found = hashlib.sha256(f"{build_stamp(rig.anatomy)}{scene_fps():.4f}{link.drivers}".encode())
    found.update((np.round([*link.offsets, link.to_game], 4) + 0.0).tobytes())
    found.update(
        repr([(path, np.round(value, 5).tolist()) for path, value in sorted(defaults.values.items())]).encode()
    )
    for bones, names in ((source.pose.bones, _POSE_BONE_SETTINGS), (source.data.bones, _BONE_SETTINGS)):
        found.update(repr([[getattr(bone, name) for name in names] for bone in bones]).encode())
    waiting, seen = [source, source.data, *shape_keys], []
    while waiting:
        if (block := waiting.pop(0)) not in seen:
            seen.append(block)
            for value in _mechanism(block, source, defaults):
                if isinstance(value, Object | Action):
                    waiting.append(value)
                    value = (seen + waiting).index(value)  # noqa: PLW2901
                found.update(repr(value.name if isinstance(value, ID) else value).encode())
    return found.hexdigest()[:32]


def _mechanism(block: ID, source: Object, defaults: Defaults) -> Iterator[Any]:
    """The settings of one thing that the source's pose depends on, with the other things that they point to."""
    if isinstance(block, Action):
        yield keys_stamp(block, compat.fcurves(block))
        return
    drivers = list(block.animation_data.drivers) if block.animation_data else []
    played = compat.playing_fcurves(block) if block != source and isinstance(block, Object) else []
    animated = {curve.data_path for curve in (*drivers, *played)} | (defaults.keyed if block == source else set())
    for curve in drivers:
        yield from _driver(curve)
    if block == source.data:
        yield [(key, as_numbers(value)) for key, value in block.items() if f'["{key}"]' not in animated]
    if hasattr(block, "key_blocks"):
        yield [(each.name, each.mute, each.slider_min, each.slider_max) for each in block.key_blocks]
    if not isinstance(block, Object):
        return
    if block != source:
        yield from (block.parent, block.parent_bone, played and block.animation_data.action)
        yield [tuple(getattr(block, name)) for name in _PLACE if name not in animated]
        if block.pose and not (played or drivers):
            yield column(block.pose.bones, "matrix_basis", 16).round(5).tolist()
    for owner in (block, *(block.pose.bones if block.pose else ())):
        for constraint in owner.constraints:
            yield from _unanimated(constraint, animated)
            for target in getattr(constraint, "targets", ()):
                yield from _unanimated(target, animated)


def _driver(curve: FCurve) -> Iterator[Any]:
    yield keys_stamp(None, [curve]), curve.driver.type, curve.driver.expression
    for variable in curve.driver.variables:
        yield variable.name, variable.type
        for target in variable.targets:
            yield from settings_of(target).values()


def _unanimated(struct: bpy_struct, animated: set[str]) -> Iterator[Any]:
    head = struct.path_from_id()
    yield head
    yield from (value for name, value in settings_of(struct).items() if f"{head}.{name}" not in animated)
