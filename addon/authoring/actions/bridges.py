"""A way into, out of or between postures for which the animator made only the loop, or from one into a death."""

from collections.abc import Sequence

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length, normalize, smoothstep
from ....runtime.clip import Clip
from ..posing.body import trunk_ends
from ..posing.feet import Footing, Prints, footing_of
from ..posing.folded import nudged
from ..posing.hull import hull_of
from ..posing.resting import RestingChain
from ..rig.essentials import essentials_of
from ..signals.smoothing import envelope

BRIDGE = "bridge"

# In units of sqrt(hip height / g): the least time, and the time for each hip height that the trunk or the head moves.
_LEAST_TIME, _TIME_A_HEIGHT = 2.0, 3.0
# The shares of the clip in which each foot moves, one after another.
_STEPS = np.array([[0.1, 0.4, 0.3, 0.0], [0.6, 0.9, 0.9, 0.6]])
# In hip heights: a foot that moves less than the first stays down, and one that moves more lifts by up to the second.
_SHUFFLE, _LIFT = 0.02, 0.07
# In hip heights: how far a fade may carry a part of the body, and a depth in the ground that does not show.
_NEAR, _UNSEEN = 0.15, 0.002
_PASSES = 3
_LANDS = 0.9  # the phase of the events of a death


def needs_bridge(anatomy: Anatomy, start: Clip | None, end: Clip | None, idle: Clip | None) -> bool:
    """False for poses so alike that the graph's own fade leads from one to the other."""
    return _farthest(anatomy, _ends(anatomy, [start or idle, end or idle]), anatomy.feet.tolist()) > _NEAR


def bridge(anatomy: Anatomy, action: str, part: str, start: Clip | None, end: Clip | None, idle: Clip | None) -> Clip:
    """From the first pose of one loop to that of another. Either may be None, for the `idle` or the neutral pose.

    An `end` that is no loop gives its last pose, which the bridge then holds.
    """
    clips, source = [start or idle, end or idle], end or start
    assert source
    poses, essentials = _ends(anatomy, clips), essentials_of(anatomy)
    frames = max(round((_LEAST_TIME + _TIME_A_HEIGHT * _farthest(anatomy, poses)) * anatomy.beat * source.fps), 4)
    time = np.linspace(0, 1, frames + 1)[:, None]
    local = rigid.blend(poses[:1], poses[1:], smoothstep(time) * np.ones(len(anatomy.skeleton)))
    local[:, essentials.kept] = _stepping(essentials.anatomy, local[:, essentials.kept], time)
    local[[0, -1]] = anatomy.with_targets(poses)

    channels = {channel for clip in clips if clip for channel in clip.curves}
    values = {
        c: [clip.curves[c][_met(clip)] if clip and c in clip.curves else c.at_rest(anatomy.shapes) for clip in clips]
        for c in channels
    }
    name = f"{part.removeprefix('from_')}_to_{action}" if start and end else f"{action}_{part}"
    return Clip(
        name,
        local,
        source.fps,
        variant=name,
        kind="one_shot" if source.loop else "hold",
        events=() if source.loop else tuple((_LANDS, event) for event in dict.fromkeys(e for _, e in source.events)),
        origin="generated",
        source=source.name,
        recipe={
            "kind": BRIDGE,
            "action": action,
            "part": part,
            "from": start and start.name,
            "idle": idle and idle.name,
        },
        curves={c: first + (np.asarray(last) - first) * smoothstep(time) for c, (first, last) in values.items()},
    )


def nearest(anatomy: Anatomy, start: Clip, ends: Sequence[Clip]) -> Clip:
    """The one of `ends` that `start` has the shortest way to."""
    return min(ends, key=lambda end: _farthest(anatomy, _ends(anatomy, [start, end]), anatomy.feet.tolist()))


def _met(clip: Clip) -> int:
    return 0 if clip.loop else -1


def _ends(anatomy: Anatomy, clips: list[Clip | None]) -> Array:
    poses = np.array([clip.poses[_met(clip)] if clip else anatomy.at_ease.skeleton.rest for clip in clips], float)
    poses[:, 0] = rigid.IDENTITY
    if clips[1] and not clips[1].loop:
        # It dies where it lies, not where it would have fallen.
        middles = trunk_ends(anatomy, anatomy.skeleton.to_model(poses)).mean(1)
        poses[1, anatomy.skeleton.parents == 0, 4:6] += (middles[0] - middles[1])[:2]
    return poses


def _farthest(anatomy: Anatomy, poses: Array, more: Sequence[int] = ()) -> float:
    """The most hip heights that the spine, the head or `more` bones move between two poses."""
    joints = anatomy.skeleton.to_model(poses)[:, [*anatomy.spine, anatomy.head or anatomy.body, *more], 4:]
    return float(length(np.diff(joints, axis=0)).max() / anatomy.hip_height)


def _stepping(anatomy: Anatomy, local: Array, time: Array) -> Array:
    """A plain blend between two poses, with the feet stepping from the one to the other."""
    skeleton, footing, size = anatomy.skeleton, footing_of(anatomy), anatomy.hip_height
    model = skeleton.to_model(local[[0, -1]])
    prints = footing.prints(model)
    # The feet of an animal that rolls over go with its legs, and do not take turns.
    is_level = (
        np.abs(np.diff(trunk_ends(anatomy, model)[..., 2], axis=0)).max() < size
        and (prints.height < _LIFT * size).all()
    )
    share = smoothstep((time - _STEPS[0]) / np.diff(_STEPS, axis=0)) if is_level else smoothstep(time) * np.ones(4)
    way = prints.toe[1] - prints.toe[0]
    lift = np.minimum(length(way) / 2, _LIFT * size) * (length(way) > _SHUFFLE * size)
    heights = prints.height[0] + share * np.diff(prints.height, axis=0) + lift * np.sin(np.pi * share)
    steps = Prints(
        prints.toe[0] + share[..., None] * way, heights, quat.blend(prints.rotation[0], prints.rotation[1], share)
    )
    # The body goes no deeper into the ground than it does at either end, though knees may have to prop it up.
    hull = hull_of(anatomy)
    skin = hull.patch(~hull.on(*anatomy.feet.tolist(), *anatomy.tail))
    depth = np.interp(smoothstep(time[:, 0]), [0, 1], skin.lowest(model).clip(max=0))
    planted = _planted(footing, local, steps)

    def eased(need: Array) -> Array:
        return envelope(need, 0.06 * (len(time) - 1), loop=False) * (4 * time[:, 0] * (1 - time[:, 0])) ** 0.3

    for _ in range(_PASSES):
        sunk = (depth - skin.lowest(skeleton.to_model(planted))).clip(0)
        if sunk.max() < _UNSEEN * size:
            break
        local[:, anatomy.body, 6] += eased(sunk)
        planted = _planted(footing, local, steps)
    model = skeleton.to_model(planted)
    behind = normalize(np.diff(trunk_ends(anatomy, model), axis=1)[:, 0] * (1, 1, 0))
    RestingChain(hull, anatomy.tail).lay(model, eased, behind)
    return skeleton.to_local(model)


def _planted(footing: Footing, local: Array, steps: Prints) -> Array:
    """The legs are nudged first, since the solver alone puts the foot of a tightly folded one through the ground."""
    skeleton = footing.anatomy.skeleton
    model = skeleton.to_model(local)
    ankles = footing.ankles(model, steps)[..., 4:]
    model = nudged(footing, model, ankles, np.zeros(1), np.ones(ankles.shape[:2]))
    return footing.plant(skeleton.to_local(model), steps, model=model)
