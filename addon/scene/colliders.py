"""The collider of a game rig, as numbers and as a mesh."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...runtime import Collider, fit_collider
from .game_rig import GameRig


def collider_of(rig: GameRig) -> Collider:
    """Fitted to the rig's meshes at rest, or to its bones if it has none."""
    parts = [np.empty(3 * len(mesh.data.vertices), np.float32) for mesh in rig.meshes]
    for mesh, part in zip(rig.meshes, parts, strict=True):
        mesh.data.vertices.foreach_get("co", part)
    return fit_collider(rig.anatomy, np.concatenate([np.empty(0), *parts]).reshape(-1, 3))


def add_collider_mesh(rig: GameRig, scene: Scene) -> Object:
    """A new object in model space, drawn as a wire."""
    collider, mesh = collider_of(rig), bpy.data.meshes.new("Collider")
    mesh.from_pydata(collider.vertices.tolist(), [], collider.triangles.tolist())
    obj = bpy.data.objects.new(mesh.name, mesh)
    obj.display_type = "WIRE"
    scene.collection.objects.link(obj)
    return obj
