"""All the motion of a file as arrays that belong to no format, and the same in the frames of a file's own nodes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...runtime import quat, rigid, scaling
from ...runtime.arrays import Array, length, transformed
from ...runtime.channels import Channel
from ..authoring.signals.stillness import for_each_bone
from ..scene.scenario.props import decomposed
from .contents import Contents

ROTATION, TRANSLATION, SCALE = np.s_[..., :4], np.s_[..., 4:7], np.s_[..., 7:]
"""The parts of a local transform of ten numbers. The quaternion has w first."""
TO_Y_UP = np.array([(1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)], float)

Morphs = Mapping[str, Mapping[str, str]]
"""For each mesh, the curve that each of its shape keys follows."""


class Take(NamedTuple):
    name: str
    times: Array
    """`[key]` seconds; see `Keys`."""
    local: Array
    """`[key, node, 10]` of the first so many nodes. Scale is inherited."""
    weights: Mapping[str, Array]
    """`[key]` for every shape curve of the rig."""


@dataclass(frozen=True, eq=False)
class Animation:
    """The nodes are the bones, and then the props, which only the first take moves."""

    names: tuple[str, ...]
    parents: Array
    """`[node]`; -1 for a node that hangs from no other of these."""
    rest: Array
    """`[node, 4, 4]` in the world, in metres with Z up."""
    spaces: Array
    """`[node, 4, 4]` to the world from the space that a node with no parent is keyed in."""
    bones: int
    takes: Mapping[str, Callable[[], Take]]
    """In the file's order. Each is worked out when it is called, so that only one is in memory."""
    scaled: Array
    """`[node]` whether any take scales it. Every take then keys its scale, so that none is left over from another."""
    morphs: Morphs
    shaped: frozenset[str]
    """The shape curves that any take has, and so every take keys."""

    def each_take(self) -> Iterator[Take]:
        return (make() for make in self.takes.values())

    def parts(self, take: Take) -> list[tuple[Array, Array]]:
        """`(nodes, [key, node, number])` for the rotations, translations and scales that `take` keys."""
        every = np.arange(take.local.shape[1])
        scaled = np.flatnonzero(self.scaled[every])
        return [(every, take.local[ROTATION]), (every, take.local[TRANSLATION]), (scaled, take.local[:, scaled][SCALE])]

    def only(self, take: Take) -> "Animation":
        """One take, without the props."""
        nodes = {name: getattr(self, name)[: self.bones] for name in ("names", "parents", "rest", "spaces", "scaled")}
        return replace(self, **nodes, takes={take.name: lambda: take._replace(local=take.local[:, : self.bones])})


def animation_of(contents: Contents, morphs: Morphs, props: Mapping[str, Array]) -> Animation:
    """`props` has each one's `[key, 4, 4]` track through the first clip."""
    skeleton, first, to_world = contents.file_skeleton
    bones = len(skeleton) - first

    def take(at: int) -> Take:
        times, samples = contents.keys[at]
        poses, scales = samples.poses, samples.scales
        sizes = np.ones((*poses.shape[:2], 3), np.float32) if scales is None else scaling.floored(scales)
        local = np.dstack([scaling.to_inherited(skeleton, poses, scales), sizes])[:, first:]
        moving = [] if at else [decomposed(track)[:, None] for track in props.values()]
        weights = {
            name: samples.curves.get(Channel("shape", name), np.full((len(times), 1), value))[:, 0].astype(np.float64)
            for name, value in contents.anatomy.shapes.items()
        }
        return Take(contents.clips[at].name, times, np.hstack([local, *moving]) if moving else local, weights)

    used = {channel for keys in contents.keys for channel in keys.samples.curves}
    rest = to_world @ rigid.to_matrix(skeleton.to_model(skeleton.rest.astype(np.float64)))[first:]
    return Animation(
        names=(*skeleton.names[first:], *props),
        parents=np.array([*(skeleton.parents[first:] - first), *[-1] * len(props)]),
        rest=np.array([*rest, *(track[0] for track in props.values())]),
        spaces=np.array([*[to_world] * bones, *[np.eye(4)] * len(props)]),
        bones=bones,
        takes={clip.name: partial(take, at) for at, clip in enumerate(contents.clips)},
        scaled=np.array([Channel("scale", bone) in used for bone in range(first, len(skeleton))] + [True] * len(props)),
        morphs=morphs,
        shaped=frozenset(str(channel.target) for channel in used if channel.kind == "shape"),
    )


def in_file_frames(
    animation: Animation, nodes: Sequence[int], parents: Sequence[int], local_rest: Array, to_file: Array
) -> Iterator[Take]:
    """The takes as local transforms of a written file's nodes, each of which may be turned about its joint.

    `nodes` are ours among the file's. `parents` and `local_rest` `[node, 4, 4]` are of all that it has, and `to_file`
    `[4, 4]` gives its axes and units.
    """
    world = world_matrices(parents, local_rest)
    own = np.linalg.inv(to_file @ animation.rest) @ np.array([world[node] for node in nodes])
    own[:, :3, 3] = 0
    tops = np.linalg.inv([world[parents[node]] for node in nodes]) @ to_file @ animation.spaces
    above = np.where((animation.parents < 0)[:, None, None], tops, np.linalg.inv(own)[animation.parents])
    return (take._replace(local=between(above, take.local, own)) for take in animation.each_take())


def world_matrices(parents: Sequence[int], local: Array) -> dict[int, Array]:
    """Each node's `[..., 4, 4]` from `local` `[node, ..., 4, 4]`, in any order. -1 is the world itself."""
    world = {-1: np.eye(4)}
    while len(world) <= len(parents):
        for node, parent in enumerate(parents):
            if node not in world and parent in world:
                world[node] = world[parent] @ local[node]
    return world


def between(before: Array, local: Array, after: Array) -> Array:
    """`before @ local @ after` for `[node, 4, 4]` of even scale, and `local` `[key, node, 10]`.

    `after` has no translation, and turns axes onto axes.
    """
    (first, _), (last, axes) = _turn(before), _turn(after)

    def converted(values: Array, nodes: Array) -> Array:
        rotation = quat.unroll(quat.multiply(quat.multiply(first[nodes], values[ROTATION]), last[nodes]))
        scale = np.take_along_axis(values[SCALE], np.abs(axes[nodes]).argmax(1)[None], axis=2)
        return np.dstack([rotation, transformed(before[nodes], values[TRANSLATION]), scale])

    return for_each_bone(converted, local)


def _turn(matrices: Array) -> tuple[Array, Array]:
    """The rotations `[node, 4]` and `[node, 3, 3]` of matrices with an even scale."""
    axes = matrices[:, :3, :3] / np.cbrt(np.linalg.det(matrices[:, :3, :3]))[:, None, None]
    rotation = quat.from_matrix(axes)
    return rotation / length(rotation)[:, None], axes


def to_matrices(local: Array) -> Array:
    """`[..., 4, 4]` from `[..., 10]`."""
    matrices = rigid.to_matrix(local[..., :7])
    matrices[..., :3, :3] *= local[SCALE][..., None, :]
    return matrices
