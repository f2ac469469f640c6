"""The collider of a game rig, as numbers and as a mesh."""

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...runtime import Collider, fit_collider
from .bulk import positions
from .game_rig import GameRig


def collider_of(rig: GameRig) -> Collider:
    """Fitted to the rig's meshes at rest, or to its bones if it has none."""
    return fit_collider(rig.anatomy, np.concatenate([np.empty((0, 3)), *(positions(obj.data) for obj in rig.meshes)]))


def add_collider_mesh(rig: GameRig, scene: Scene) -> Object:
    """A new object in model space, drawn as a wire."""
    collider, mesh = collider_of(rig), bpy.data.meshes.new("Collider")
    mesh.from_pydata(collider.vertices.tolist(), [], collider.triangles.tolist())
    obj = bpy.data.objects.new(mesh.name, mesh)
    obj.display_type = "WIRE"
    scene.collection.objects.link(obj)
    return obj
