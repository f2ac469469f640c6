"""A herd's poses, written to armature objects as quickly as Blender takes them."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...runtime import FootfallError, Herd, Skeleton, rigid
from ...runtime.arrays import Array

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
        self._unkept: tuple[Array, Array] | None = None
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
        self.write_poses(herd.poses, herd.roots)

    def write_poses(self, local: Array, roots: Array) -> None:
        """Write local poses `[animal, bone, 7]` with the root bones at `roots` `[animal, 7]`."""
        if len(local) != len(self._objects):
            raise FootfallError(f"{len(local)} animals need as many armatures, not {len(self._objects)}.")
        by_bone = local.swapaxes(0, 1).take(self._order, axis=0)
        by_bone[self._root] = roots
        basis = (by_bone @ self._matrices).swapaxes(0, 1)
        rotations = np.ascontiguousarray(basis[..., :4]).reshape(len(local), -1)
        locations = np.ascontiguousarray(basis[..., 4:]).reshape(len(local), -1) + self._offsets.ravel()
        lead, *followers = self._objects
        _set_poses([lead], rotations[:1], locations[:1])
        lead.update_tag(refresh=_POSE_ONLY)
        if followers:
            self._unkept = rotations[1:], locations[1:]
            for graph in (layer.depsgraph for layer in self._layers()):
                _set_poses([rig.evaluated_get(graph) for rig in followers], *self._unkept)

    def keep(self) -> None:
        """Call when no write is due: the last poses then stay even if an edit makes Blender copy the objects again."""
        if self._unkept:
            _set_poses(self._objects[1:], *self._unkept)
            self._objects[0].update_tag(refresh=_POSE_ONLY)
            self._unkept = None

    def _layers(self) -> list[bpy.types.ViewLayer]:
        """Those that are in use, in any window."""
        return [layer for scene in self._scenes for layer in scene.view_layers if layer.depsgraph]


def _set_poses(rigs: list[bpy.types.Object], rotations: Array, locations: Array) -> None:
    for rig, rotation, location in zip(rigs, rotations, locations, strict=True):
        # A copy that Blender has yet to make has no pose.
        if pose := rig.pose:
            pose.bones.foreach_set("rotation_quaternion", rotation)
            pose.bones.foreach_set("location", location)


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
