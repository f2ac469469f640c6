"""The takes of a .blend, keyed into the export scene's actions."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Action, Object

from ..scene import compat
from ..scene.clips.channels import bone_path
from ..scene.clips.fcurves import set_keys
from ..scene.clips.shape_curves import shape_path
from ..scene.scenario.props import key_track
from .animation import Animation, Take, between, to_matrices
from .keys import Tracks, tracks_of
from .staging import ExportScene

_PATHS = ("rotation_quaternion", "location", "scale")


def key_actions(export: ExportScene) -> None:
    """Also make the scene play the first when it is opened."""
    animation, rig, fps = export.animation, export.rig, export.scene.render.fps
    rig_bones = [rig.data.bones[name] for name in animation.names[: animation.bones]]
    model = np.array([*(bone.matrix_local for bone in rig_bones), np.eye(4)])
    parents = animation.parents[: animation.bones]
    # A bone may be turned about its joint, as in any file. Its keys are measured from its rest.
    own = np.linalg.inv(animation.rest[: animation.bones]) @ animation.spaces[0] @ model[:-1]
    own[:, :3, 3] = 0
    above = np.linalg.inv(model[:-1]) @ model[parents] @ np.linalg.inv([*own, np.eye(4)])[parents]
    for action, take in zip(export.actions, animation.each_take(), strict=True):
        basis = between(above, take.local[:, : animation.bones], own)
        _fill(action, rig, _channels(animation, take._replace(local=basis)), fps)
    for node in range(animation.bones, len(animation.names)):
        take = next(animation.each_take())
        frames, keys = np.unique(take.times * fps, return_index=True)
        key_track(export.scene.objects[animation.names[node]], to_matrices(take.local[keys, node]), frames)
    if export.actions:
        action = export.actions[0]
        compat.assign_action(rig, action)
        export.scene.frame_end = round(action.frame_range[1]) - action.use_cyclic
    export.scene.view_layers[0].objects.active = rig


def _channels(animation: Animation, take: Take) -> Iterator[tuple[str, str, Tracks, int]]:
    """The data path and group of each channel, with its tracks and its place in them."""
    for path, (keyed, values) in zip(_PATHS, animation.parts(take), strict=True):
        for tracks in tracks_of(take.times, values, path == "rotation_quaternion"):
            for at, node in enumerate(keyed[tracks.targets]):
                yield bone_path(animation.names[node], path), animation.names[node], tracks, at
    for name in sorted(animation.shaped.intersection(take.weights)):
        (tracks,) = tracks_of(take.times, take.weights[name][:, None, None])
        yield shape_path(name), "Shape Keys", tracks, 0


def _fill(action: Action, rig: Object, channels: Iterator[tuple[str, str, Tracks, int]], fps: int) -> None:
    curves = {(curve.data_path, curve.array_index): curve for curve in compat.fcurves(action, rig)}
    for path, group, tracks, at in channels:
        for index, values in enumerate(tracks.values[:, at].T):
            if (curve := curves.get((path, index))) is None:
                (curve,) = compat.new_fcurves(action, rig, [(path, index, group)])
                if action.use_cyclic:
                    curve.modifiers.new("CYCLES")
            set_keys(curve, tracks.times * fps, values)
            for key in np.flatnonzero(tracks.held).tolist():
                curve.keyframe_points[key].interpolation = "CONSTANT"
