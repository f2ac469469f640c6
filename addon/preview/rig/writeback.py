"""A herd's poses, written to armature objects as quickly as Blender takes them."""

from collections.abc import Mapping, Sequence

import bpy
import numpy as np

from ....runtime import FootfallError, Herd, Skeleton, rigid
from ....runtime.arrays import Array
from ....runtime.scaling import floored, to_inherited
from .preview_rig import PreviewRig

# Tagging the data too would re-evaluate every object that shares the armature.
_POSE_ONLY = {"OBJECT"}


class PoseWriter:
    """Poses one game rig object for each animal. The travel goes on the root bone, as in a take.

    The objects may share their armature, and must have no action playing. Undo and loading a file invalidate
    them, and the writer with them.

    Blender copies a whole object that has been changed, which costs nearly as much as posing it. So all but the first
    are posed in their evaluated copies alone, and become children of the first, whose tag then reaches them.
    """

    def __init__(self, skeleton: Skeleton, objects: Sequence[bpy.types.Object]) -> None:
        if not objects:
            raise FootfallError("There is no armature to pose. Build the game rig first.")
        for rig in objects:
            _check(skeleton, rig, objects[0])
        self._objects, self._scenes = list(objects), objects[0].users_scene
        self._skeleton, self._is_scaled = skeleton, False
        self._unkept: dict[str, Array] | None = None
        for rig in objects[1:]:
            rig.parent, rig.matrix_parent_inverse = objects[0], objects[0].matrix_world.inverted_safe()
        for layer in self._layers():
            layer.update()
        self._order = np.array([skeleton.index(name) for name in objects[0].pose.bones.keys()])  # noqa: SIM118
        self._root = int(self._order.argmin())
        # Undoing a rest transform is linear in the seven numbers of a pose, but for a constant offset.
        back = rigid.inverse(skeleton.rest[self._order].astype(np.float64))[:, None]
        offsets = rigid.compose(back, np.zeros(7))
        self._matrices = (rigid.compose(back, np.eye(7)) - offsets).astype(np.float32)
        self._offsets = offsets[:, 0, 4:].astype(np.float32)

    def write(self, herd: Herd) -> None:
        """Blender shows it after its next update of the view layer."""
        scales = herd.scales
        self.write_poses(to_inherited(self._skeleton, herd.poses, scales), herd.roots, scales)

    def write_poses(self, local: Array, roots: Array, scales: Array | None = None) -> None:
        """Write local poses `[animal, bone, 7]` with the root bones at `roots` `[animal, 7]`.

        With `scales` `[animal, bone, 3]`, the poses are those that `scaling.to_inherited` gives.
        """
        if len(local) != len(self._objects):
            raise FootfallError(f"{len(local)} animals need as many armatures, not {len(self._objects)}.")
        by_bone = local.swapaxes(0, 1).take(self._order, axis=0)
        by_bone[self._root] = roots
        basis = (by_bone @ self._matrices).swapaxes(0, 1)
        rotations = np.ascontiguousarray(basis[..., :4]).reshape(len(local), -1)
        locations = np.ascontiguousarray(basis[..., 4:]).reshape(len(local), -1) + self._offsets.ravel()
        values = {"rotation_quaternion": rotations, "location": locations}
        # Scales are written from the first that is not 1, so that they also return to 1.
        self._is_scaled |= scales is not None
        if self._is_scaled:
            sizes = np.ones_like(locations) if scales is None else floored(scales.take(self._order, axis=1))
            values["scale"] = sizes.reshape(len(local), -1).astype(np.float32)
        lead, *followers = self._objects
        _set_poses([lead], values)
        lead.update_tag(refresh=_POSE_ONLY)
        if followers:
            self._unkept = {name: rows[1:] for name, rows in values.items()}
            for graph in (layer.depsgraph for layer in self._layers()):
                _set_poses([rig.evaluated_get(graph) for rig in followers], self._unkept)

    def keep(self) -> None:
        """Call when no write is due: the last poses then stay even if an edit makes Blender copy the objects again."""
        if self._unkept:
            _set_poses(self._objects[1:], self._unkept)
            self._objects[0].update_tag(refresh=_POSE_ONLY)
            self._unkept = None

    def _layers(self) -> list[bpy.types.ViewLayer]:
        """Those that are in use, in any window."""
        return [layer for scene in self._scenes for layer in scene.view_layers if layer.depsgraph]


class ShapeWriter:
    """Sets the shape keys of one preview rig for each animal."""

    def __init__(self, preview_rigs: Sequence[PreviewRig]) -> None:
        self._keys: dict[str, list[tuple[int, bpy.types.ShapeKey]]] = {}
        for animal, preview_rig in enumerate(preview_rigs):
            for mesh, curves in preview_rig.shaped:
                for key, name in curves.items():
                    self._keys.setdefault(name, []).append((animal, mesh.shape_keys.key_blocks[key]))
        self._written: Mapping[str, Array] = {}

    def write(self, shapes: Mapping[str, Array]) -> None:
        """`shapes` has `[animal]` values by curve. Each change makes Blender copy a mesh, so only changes are made."""
        for name in shapes.keys() & self._keys.keys():
            if len(changed := np.flatnonzero(shapes[name] != self._written.get(name, np.nan))):
                for animal, key in self._keys[name]:
                    if animal in changed:
                        key.value = float(shapes[name][animal])
        self._written = shapes


def _set_poses(rigs: list[bpy.types.Object], values: Mapping[str, Array]) -> None:
    """`values` has a row for each of `rigs`, by the name of a pose bone's property."""
    for animal, rig in enumerate(rigs):
        # A copy that Blender has yet to make has no pose.
        if pose := rig.pose:
            bones = pose.bones
            for name, rows in values.items():
                bones.foreach_set(name, rows[animal])


def _check(skeleton: Skeleton, rig: bpy.types.Object, first: bpy.types.Object) -> None:
    if rig.type != "ARMATURE" or rig.pose is None or set(rig.pose.bones.keys()) != set(skeleton.names):
        raise FootfallError(f"'{rig.name}' does not have the bones of the game skeleton. Rebuild the game rig.")
    if rig.pose.bones.keys() != first.pose.bones.keys():
        raise FootfallError(f"'{rig.name}' has another hierarchy than '{first.name}'. Use copies of one rig.")
    for bone in rig.pose.bones:
        # Blender would ignore what is written to such a bone, without a word.
        if bone.rotation_mode != "QUATERNION" or bone.bone.use_connect:
            raise FootfallError(
                f"Bone '{bone.name}' of '{rig.name}' is connected or uses Euler angles. Rebuild the rig."
            )
