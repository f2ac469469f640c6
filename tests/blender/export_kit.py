"""A small animal to export, and the independent readers in `tests/readers`."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from game_rig_kit import MAPPING, add_animal, edit_bones, go_to, joints, wobble

from footfall.addon import api
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import write_clip
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.source.isolation import pose_kept
from footfall.addon.scene.source.mappings import store_mapping
from footfall.runtime import rigid

READERS = Path(__file__).parents[1] / "readers"
LIMIT = 1e-3
"""Of the body length."""


def built(source=None, mapping=MAPPING):
    """The game rig of `source`, by default a new dog with hips 0.8 m high and a body 1 m long."""
    source = source or add_animal()[0]
    store_mapping(source, mapping)
    return GameRig(api.build_game_rig(source))


def add_clip(rig, name="wobble", frames=12, **meaning):
    """A loop in which every bone but the root moves."""
    clip = wobble(rig.anatomy, name, frames, **meaning)
    poses = clip.poses.copy()
    poses[:, 0] = rigid.IDENTITY
    return write_clip(rig, replace(clip, poses=rig.anatomy.with_targets(poses)))


def add_bone(armature, name, head, parent=None):
    def add(bones):
        bone = bones.new(name)
        bone.head, bone.tail, bone.parent = head, np.add(head, (0, 0.05, 0)), bones.get(parent or "")

    edit_bones(armature, add)


def sidecar_of(path):
    return json.loads(Path(f"{path}.json").read_text(encoding="utf-8"))


def played(armature, action, names, frames):
    """`[frame, bone, 3]` joints as Blender plays them."""
    with pose_kept(armature):
        compat.assign_action(armature, action)
        return np.array([(go_to(frame), joints(armature, names))[1] for frame in frames])


def from_y_up(points):
    return np.asarray(points)[..., [0, 2, 1]] * [1, -1, 1]


def distance(a, b):
    return np.linalg.norm(a - b, axis=-1).max()


def _output(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Three:
    """A .glb as three.js plays it. One that the validator finds fault with fails the test."""

    def __init__(self, path, rate=30, **request):
        self.data = _output("node", READERS / "read_glb.mjs", path, json.dumps({"rate": rate, **request}))
        assert self.data["issues"] == []
        self.bones = self.data["bones"]

    def joints(self, clip, names):
        """`[sample, bone, 3]` in model space."""
        return from_y_up(self.data["joints"][clip])[:, [self.bones.index(name) for name in names]]


class Ufbx:
    """An .fbx as ufbx plays it."""

    def __init__(self, path, rate=30):
        (self.data,) = _output(sys.executable, READERS / "read_fbx.py", rate, path)
        self.names, self.rest = self.data["names"], np.array(self.data["rest"])
        self.parents = dict(zip(self.names, self.data["parents"], strict=True))

    def to_model(self, points):
        return (from_y_up(points) if self.data["axes"][1] == "POSITIVE_Y" else np.array(points)) * self.data["metres"]

    def joints(self, clip, names):
        """`[sample, bone, 3]` in model space; at rest if `clip` is None."""
        local = np.array(self.data["takes"][clip]["local"]) if clip else self.rest[None]
        assert np.abs(local[..., 7:] - 1).max() < 1e-4
        world = {"": rigid.IDENTITY.astype(float)}
        for at, name in enumerate(self.names):
            world[name] = rigid.compose(world[self.parents[name]], local[:, at, :7])
        return self.to_model(np.stack([world[name][:, 4:] for name in names], axis=1))
