"""Reading a herd as it plays."""

from dataclasses import replace

import numpy as np

from footfall.runtime import TICK_RATE, quat, rigid
from footfall.runtime.arrays import LEFT
from footfall.runtime.graph.nodes import Stand


def with_frozen_stops(graph):
    return replace(graph, nodes=tuple(replace(n, frozen=True) if isinstance(n, Stand) else n for n in graph.nodes))


def world(herd):
    """`[animal, bone, 7]` in the world."""
    return rigid.compose(herd.roots[:, None], herd.program.anatomy.skeleton.to_model(herd.poses))


def soles(herd):
    """`[animal, foot, vertex, 3]` in the world, in percent of the body length."""
    anatomy = herd.program.anatomy
    points = anatomy.sole_points(anatomy.skeleton.to_model(herd.poses))
    return 100 * rigid.apply(herd.roots[:, None, None], points) / anatomy.body_length


def lefts(herd, bones):
    """`[animal, bone, 3]` where the axis of each bone that points left at rest now points, in model space."""
    skeleton = herd.program.anatomy.skeleton
    turns = quat.multiply(skeleton.to_model(herd.poses)[:, bones, :4], quat.inverse(skeleton.model_rest[bones, :4]))
    return quat.rotate(turns, LEFT)


def yaws(herd, bones):
    """`[animal, bone]` degrees to the left of -Y, in the world."""
    axes = lefts(herd, bones)
    return np.degrees(np.arctan2(axes[..., 1], axes[..., 0]) + herd.headings[:, None])


def record(herd, read, seconds, every=1):
    seen = [read(herd)]
    for _ in range(round(seconds * TICK_RATE / every)):
        herd.advance(every / TICK_RATE)
        seen.append(read(herd))
    return np.array(seen)


def drift(track):
    return np.linalg.norm(track - track[0], axis=-1).max()


def slide(track):
    """`[animal]` how far the planted feet of a track of `soles` slide, in all."""
    down = track[..., 2].min(-1) < 0.2
    steps = np.linalg.norm(np.diff(track[..., :2], axis=0), axis=-1).min(-1)
    return (steps * (down[1:] & down[:-1])).sum((0, 2))
