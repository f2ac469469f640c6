"""Evaluating the animator's rig: set its controls, and read the resulting pose of the game bones."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Scene
from mathutils import Matrix

from ....runtime import rigid
from ....runtime.arrays import Array
from ....runtime.errors import FootfallError
from ..game_rig import GameRig, source_and_link
from ..source.default_pose import owner_and_key
from ..source.isolation import evaluate, playing, rest_pose, side_scene


class RigEvaluator:
    """Get one from `evaluator_of`. Bones are known by their index in `source.pose.bones`."""

    def __init__(self, rig: GameRig, scene: Scene) -> None:
        self.anatomy, self._scene = rig.anatomy, scene
        self.source, self.link = source_and_link(rig)
        self.bones = list(self.source.pose.bones)
        self.index = {bone.name: at for at, bone in enumerate(self.bones)}
        self.drivers = np.array([self.index.get(name or "", -1) for name in self.link.drivers])
        """For each game bone, the bone that it follows, or -1."""
        self.hip_height = self.anatomy.hip_height / abs(np.linalg.det(self.link.to_game)) ** (1 / 3)
        """In the armature's own units."""
        self.posed_by_default = [bone for bone in self.bones if bone.matrix_basis != Matrix.Identity(4)]
        rest_pose(self.source)
        self._bases = np.tile(rigid.IDENTITY.astype(np.float64), (len(self.bones), 1))
        self._matrices = np.empty((len(self.bones), 4, 4), np.float32)
        self._switches: dict[str, Any] = {}

    def set_bases(self, bones: Array | list[int], bases: Array) -> None:
        """Give `bones` the rotations and locations `[bone, 7]`."""
        bones = np.asarray(bones, int)
        bases = np.broadcast_to(bases, (len(bones), 7))
        is_new = (self._bases[bones] != bases).any(1)
        self._bases[bones] = bases
        if is_new.any():
            for bone, matrix in zip(bones[is_new], rigid.to_matrix(bases[is_new]).tolist(), strict=True):
                self.bones[bone].matrix_basis = Matrix(matrix)

    def set_switch(self, path: str, value: float) -> None:
        owner, key = owner_and_key(self.source, path)
        owner[key] = type(self._switches.setdefault(path, owner[key]))(value)
        self.source.update_tag()

    def reset_switches(self) -> None:
        for path, value in self._switches.items():
            self.set_switch(path, value)

    def matrices(self, frame: float | None = None) -> Array:
        """`[bone, 4, 4]` the evaluated pose, in armature space."""
        evaluated = self.source.evaluated_get(evaluate(self._scene, frame))
        evaluated.pose.bones.foreach_get("matrix", self._matrices.ravel())
        return self._matrices.swapaxes(1, 2).astype(np.float64)

    def in_game(self, matrices: Array) -> Array:
        """`[game bone, 4, 4]` the model pose that goes with `matrices`."""
        pose = self.link.to_game @ matrices[self.drivers] @ self.link.offsets
        pose[self.drivers < 0] = np.eye(4)
        return pose

    def pose(self, frame: float | None = None) -> Array:
        return self.in_game(self.matrices(frame))


@contextmanager
def evaluator_of(rig: GameRig) -> Iterator[RigEvaluator]:
    """An evaluator for the source of `rig`, starting at rest. The source is restored afterwards."""
    source, _ = source_and_link(rig)
    if source.mode == "EDIT":
        raise FootfallError(f"'{source.name}' is in Edit Mode. Leave that first.")
    with playing(source), side_scene([source]) as scene:
        evaluator = RigEvaluator(rig, scene)
        try:
            yield evaluator
        finally:
            evaluator.reset_switches()
