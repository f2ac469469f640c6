"""What sheets and movies share: moments of an action, cameras and floors."""

import math
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ....runtime.arrays import transformed
from .. import studio
from ..bulk import positions
from . import stand_in

TILES_PER_ANIMAL = 4


@dataclass(frozen=True)
class Shot:
    """One moment of an action."""

    meshes: list[bpy.types.Mesh]  # world space
    footing: Matrix  # see `StandIn.footing`
    points: np.ndarray  # [vertex, 3], in the footing's space


def take_shots(animal: stand_in.StandIn, action: bpy.types.Action, frames: np.ndarray) -> list[Shot]:
    animal.play(action)
    shots = []
    for frame in frames:
        animal.seek(frame)
        meshes, footing = animal.freeze(), animal.footing()
        points = np.concatenate([positions(mesh) for mesh in meshes])
        shots.append(Shot(meshes, footing, transform(footing.inverted(), points)))
    return shots


def transform(matrix: Matrix, points: np.ndarray) -> np.ndarray:
    return transformed(np.array(matrix.to_4x4()), points)


def looking(pitch: float, yaw: float = 0.0) -> Matrix:
    """The rotation of a camera that looks along +Y, tipped down by `pitch` and then turned by `yaw`."""
    return Matrix.Rotation(yaw, 4, "Z") @ Matrix.Rotation(math.pi / 2 - pitch, 4, "X")


def rectangle(low: np.ndarray, high: np.ndarray, height: float) -> np.ndarray:
    corners = [(low[0], low[1]), (high[0], low[1]), (high[0], high[1]), (low[0], high[1])]
    return np.array([(x, y, height) for x, y in corners])


def add_floor(
    scene: bpy.types.Scene, corners: np.ndarray, tiles: bpy.types.Material, plan: np.ndarray
) -> bpy.types.Object:
    mesh = bpy.data.meshes.new("Floor")
    mesh.from_pydata(corners.tolist(), [], [range(4)])
    studio.lay_tiles(mesh, tiles, plan)
    return studio.add_object(scene, mesh, shadow=False)
