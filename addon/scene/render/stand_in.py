"""A copy of a rig and its skin in a studio scene, to be posed and rendered in place of the animator's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....runtime.errors import FootfallError
from .. import compat, studio
from ..bulk import positions
from ..clips.shape_curves import set_shapes
from ..game_rig import RIG_PROPERTY, GameRig
from ..source.isolation import evaluate
from .figures import upstream

BARE_SKIN: studio.Colour = (0.55, 0.33, 0.17)
DEFAULT_GREY = 0.8
# A root lower than this share of the animal's height is on the ground: it carries height and heading.
GROUND_LEVEL = 0.1


@dataclass(frozen=True)
class StandIn:
    scene: bpy.types.Scene
    rig: bpy.types.Object
    skins: tuple[bpy.types.Object, ...]
    root: str
    placement: Matrix  # the rig's own transform, which an action may key
    rest_root: Matrix  # world
    rest_low: np.ndarray  # [3], the resting skin's bounds in world space
    rest_high: np.ndarray
    rest_shapes: Mapping[str, float]  # a game rig's `Anatomy.shapes`

    @property
    def size(self) -> float:
        """The longest side of the resting skin's box."""
        return float((self.rest_high - self.rest_low).max())

    def play(self, action: bpy.types.Action) -> None:
        self.rig.matrix_basis = self.placement
        for bone in self.rig.pose.bones:
            bone.matrix_basis.identity()
        set_shapes(self.rig, self.rest_shapes)
        compat.assign_action(self.rig, action)

    def seek(self, frame: float) -> None:
        evaluate(self.scene, frame)

    def footing(self) -> Matrix:
        """The ground under the animal now: an upright frame in world space that travels with the root."""
        root = _evaluated(self.scene, self.rig)
        moved = root.matrix_world @ root.pose.bones[self.root].matrix
        travel = moved.translation - self.rest_root.translation
        rest = Matrix.Translation((*(self.rest_low + self.rest_high)[:2] / 2, self.rest_low[2]))
        height = self.rest_high[2] - self.rest_low[2]
        if self.rest_root.translation.z - self.rest_low[2] > GROUND_LEVEL * height:
            return Matrix.Translation((travel.x, travel.y, 0.0)) @ rest
        turn = moved.to_quaternion() @ self.rest_root.to_quaternion().inverted()
        heading = Matrix.Rotation(2 * math.atan2(turn.z, turn.w), 4, "Z")
        pivot = self.rest_root.translation
        return Matrix.Translation(pivot + travel) @ heading @ Matrix.Translation(-pivot) @ rest

    def freeze(self) -> list[bpy.types.Mesh]:
        """The skin as it is now, as new meshes in world space."""
        return [frozen_mesh(_evaluated(self.scene, skin)) for skin in self.skins]


def copy_into(scene: bpy.types.Scene, rig: bpy.types.Object) -> StandIn:
    """Copy `rig` and the meshes it moves into `scene`. A rig without any is drawn as sticks."""
    if rig.type != "ARMATURE" or not rig.data.bones:
        raise FootfallError(f"'{rig.name}' has no bones to render. Choose the animal's armature.")
    rig_copy = _linked_copy(scene, rig)
    rig_copy.data = rig.data.copy()
    animation = rig_copy.animation_data_create()
    animation.use_tweak_mode = False
    animation.use_nla, animation.action = False, None
    shapes = GameRig(rig).anatomy.shapes if RIG_PROPERTY in rig else {}
    set_shapes(rig_copy, shapes)
    skins = tuple(_copy_skin(scene, skin, rig, rig_copy) for skin in _skins_of(rig)) or (_sticks(scene, rig_copy),)

    rig_copy.data.pose_position = "REST"
    scene.frame_set(scene.frame_current)
    points = np.concatenate([positions(frozen_mesh(_evaluated(scene, skin))) for skin in skins])
    root = max((bone for bone in rig.data.bones if not bone.parent), key=lambda b: len(b.children_recursive))
    rest_root = _evaluated(scene, rig_copy).matrix_world @ root.matrix_local
    rig_copy.data.pose_position = "POSE"
    return StandIn(
        scene, rig_copy, skins, root.name, rig.matrix_basis.copy(), rest_root, points.min(0), points.max(0), shapes
    )


def frozen_mesh(evaluated: bpy.types.Object) -> bpy.types.Mesh:
    """A new mesh of an evaluated object, in world space."""
    mesh = bpy.data.meshes.new_from_object(evaluated)
    mesh.transform(evaluated.matrix_world)
    return mesh


def _evaluated(scene: bpy.types.Scene, obj: bpy.types.Object) -> bpy.types.Object:
    return obj.evaluated_get(scene.view_layers[0].depsgraph)


def _skins_of(rig: bpy.types.Object) -> list[bpy.types.Object]:
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH" and obj.users_scene and obj.data.vertices]
    skins = [obj for obj in meshes if obj.find_armature() == rig or (obj.parent == rig and obj.parent_bone)]
    # Hidden meshes beside visible ones are spares or proxies; a wholly hidden skin is still the skin.
    return [skin for skin in skins if skin.visible_get() and not skin.hide_render] or skins


def _linked_copy(scene: bpy.types.Scene, obj: bpy.types.Object) -> bpy.types.Object:
    copy = obj.copy()
    copy.hide_viewport = copy.hide_render = False
    scene.collection.objects.link(copy)
    return copy


def _copy_skin(
    scene: bpy.types.Scene, skin: bpy.types.Object, rig: bpy.types.Object, rig_copy: bpy.types.Object
) -> bpy.types.Object:
    copy = _linked_copy(scene, skin)
    copy.data = skin.data.copy()
    if skin.parent == rig:
        copy.parent = rig_copy
        copy.parent_type, copy.parent_bone = skin.parent_type, skin.parent_bone
        copy.matrix_parent_inverse = skin.matrix_parent_inverse
    for modifier in copy.modifiers:
        if modifier.type == "ARMATURE" and modifier.object == rig:
            modifier.object = rig_copy
    keys = copy.data.shape_keys
    for curve in keys.animation_data.drivers if keys and keys.animation_data else ():
        for target in (target for variable in curve.driver.variables for target in variable.targets):
            if target.id == rig:
                target.id = rig_copy
    if not copy.material_slots:
        copy.data.materials.append(None)
    for slot in copy.material_slots:
        slot.material = _matte_like(slot.material)
    return copy


def _matte_like(material: bpy.types.Material | None) -> bpy.types.Material:
    """The base colour or base colour image of `material`, and nothing else of it."""
    if material is None:
        return studio.matte(BARE_SKIN)
    nodes = material.node_tree.nodes if material.node_tree else ()
    base = next((node.inputs["Base Color"] for node in nodes if node.type == "BSDF_PRINCIPLED"), None)
    if base is None or base.is_linked:
        images = [node.image for node in upstream(base) if node.type == "TEX_IMAGE"] if base else []
        return studio.matte(material.diffuse_color[:3], next((each for each in images if each and each.size[0]), None))
    # Scripts and importers often set only one of the two colours.
    untouched = np.allclose(base.default_value[:3], DEFAULT_GREY)
    return studio.matte((material.diffuse_color if untouched else base.default_value)[:3])


def _sticks(scene: bpy.types.Scene, rig: bpy.types.Object) -> bpy.types.Object:
    """A skin of one octahedron for each deforming bone."""
    bones = [bone for bone in rig.data.bones if bone.use_deform] or list(rig.data.bones)
    shape = [(0, 0, 0), (0.1, 0.2, 0), (0, 0.2, -0.1), (-0.1, 0.2, 0), (0, 0.2, 0.1), (0, 1, 0)]
    ring = [(1, 2), (2, 3), (3, 4), (4, 1)]
    faces = np.array([(0, b, a) for a, b in ring] + [(5, a, b) for a, b in ring])
    starts = range(0, len(bones) * len(shape), len(shape))
    mesh = bpy.data.meshes.new("Bones")
    mesh.from_pydata(
        [bone.matrix_local @ (Vector(point) * bone.length) for bone in bones for point in shape],
        [],
        np.concatenate([faces + start for start in starts]).tolist(),
    )
    mesh.materials.append(studio.matte(BARE_SKIN))
    skin = studio.add_object(scene, mesh)
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    for bone, start in zip(bones, starts, strict=True):
        bone.use_deform = True
        skin.vertex_groups.new(name=bone.name).add(range(start, start + len(shape)), 1.0, "REPLACE")
    return skin
