"""Foot contact detection.

Height alone will not do: keyed feet hover, sink or barely lift. But a stepping foot goes back and forth under the
body, and is down once in each backward stroke. So the strokes are found first. The lowest part of each gives the line
that a planted foot follows, and the contact is as much of the stroke as stays near that line. How near is set by how
clean the clip is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from ....runtime.arrays import FORWARD, TINY, Array, length
from ..timing.travel import steady_path
from .tracks import Tracks, bearing_steps, carried, fit_travel, running_total

Contact = tuple[int, int, int]
"""A foot, and the first and last frame that it is down."""
Timed = tuple[int, float, float]
"""The same where it is known more finely: the foot lands half a frame before the first, and lifts half after."""

FEWEST_STEPS = 2
"""Of each foot, in a clip that is more than one leap or lunge."""

# Lengths are in body lengths.
_SHORTEST_STROKE = 0.06
_TIGHTEST = 0.002
ON_THE_GROUND = 0.02
# Below this much agreement between the low feet, their heights do not tell which way the animal goes.
_CONVINCING = 0.3
# At the ends of a stroke, a foot slower than this share of its pace is turning round.
_TURNING_ROUND = 0.3
# In a take, a planted foot's speed over the ground is within this share of the body's of the stroke's slowest.
_PLANTED_PACE = 0.35
# Feet whose speeds scatter by less than this share have one speed.
_ONE_SPEED = 0.08
# A foot rises with about this power of the time since it left the ground.
_RISE_POWER = 1.55


@dataclass(frozen=True, eq=False)
class _Stroke:
    foot: int
    start: int
    core: Array
    """Its lowest frames, counted from `start`."""
    above: Array
    """`[frame]` height over the core."""
    astray: Array
    """`[frame]` distance from the line through the core."""
    slip: Array
    """`[2]` how far that line moves over the ground in a frame."""
    keeps_pace: Array
    """`[frame]` whether the foot goes back under the body as a planted one would."""


def stepping_contacts(tracks: Tracks) -> Sequence[Timed]:
    """The contacts of feet that step; none for a foot that never does."""
    velocity, turn_rate = _rough_travel(tracks)
    path = tracks.path
    if path is None:
        path = steady_path(velocity, turn_rate, np.arange(len(tracks.toes)) / tracks.fps)
    over_ground = running_total(bearing_steps(carried(path, tracks.soles), tracks.size))
    heights, reach = tracks.heights, tracks.reach(velocity, turn_rate)
    lifts = heights.max(0).clip(0) - heights.min(0).clip(0)

    # Where the travel is keyed, a planted foot is known by standing still, whatever height its marker has.
    ground_speeds = length(np.gradient(over_ground, axis=0))
    body_speeds = length(np.gradient(path[:, 4:], axis=0))

    strokes = []
    for foot in range(4):
        for start, end in _backward_strokes(reach[:, foot], tracks.size):
            span = np.s_[start : end + 1, foot]
            near = 0.12 * lifts[foot] + 0.5 * ON_THE_GROUND * tracks.size
            still = None
            if tracks.path is not None:
                speeds = ground_speeds[span]
                still = speeds <= np.quantile(speeds, 0.2) + _PLANTED_PACE * body_speeds[span[0]].max()
            strokes.append(_stroke(foot, start, heights[span], over_ground[span], reach[span], near, still))
    if not strokes:
        return []
    errors = np.concatenate([np.hypot(stroke.above, stroke.astray)[stroke.core] for stroke in strokes])
    floors = [heights[stroke.start + stroke.core, stroke.foot].mean() for stroke in strokes]
    untidiness = np.sqrt(np.square(errors).mean()) + 0.5 * np.std(floors)
    loose = max(3.5 * untidiness, _TIGHTEST * tracks.size)
    highest = np.maximum((0.15 if tracks.path is None else 0.4) * lifts, ON_THE_GROUND * tracks.size)
    contacts = [_contact(stroke, min(loose, highest[stroke.foot]), 2 * loose) for stroke in strokes]
    slips = np.array([stroke.slip for stroke in strokes]) * tracks.fps
    pace = length(velocity) + abs(turn_rate) * tracks.size / 2
    if tracks.path is not None or np.sqrt(slips.var(0).sum()) > _ONE_SPEED * pace:
        return contacts
    # The feet agree, so the clip is exact but for noise, which hides the first frames of each lift.
    return [_sharpened(contact, heights[:, contact[0]], lifts[contact[0]]) for contact in contacts]


def standing_contacts(tracks: Tracks) -> list[Contact]:
    """The contacts of a clip that goes nowhere, by height."""
    down = tracks.heights < ON_THE_GROUND * tracks.size + tracks.heights.min(0).clip(0, ON_THE_GROUND * tracks.size)
    return [(foot, first, last) for foot in range(4) for first, last in runs(down[:, foot])]


def runs(flags: Array) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(zip(edges[::2].tolist(), (edges[1::2] - 1).tolist(), strict=True))


def _rough_travel(tracks: Tracks) -> tuple[Array, float]:
    """The way that the ground passes under whichever feet are lowest."""
    heights = tracks.heights[1:] + tracks.heights[:-1]
    low = heights <= np.quantile(heights, 0.3, axis=0) + 1e-4 * tracks.size
    toes = (tracks.toes[1:] + tracks.toes[:-1])[low] / 2
    terms = np.dstack([np.broadcast_to(np.eye(2), (len(toes), 2, 2)), toes[:, ::-1] * [-1, 1]]).reshape(-1, 3)
    moved = -np.diff(tracks.toes, axis=0)[low].ravel() * tracks.fps
    velocity, turn_rate, explained = fit_travel(terms, moved, tracks.size)
    if explained < _CONVINCING:
        return FORWARD[:2] * (np.abs(moved).mean() + 1e-9), 0.0
    return velocity, turn_rate


def _backward_strokes(reach: Array, size: float) -> list[tuple[int, int]]:
    """The frames from each of a foot's farthest reaches forward to its next farthest back."""
    return [(start, end) for start, end in pairwise(turning_points(reach, size)) if reach[start] > reach[end]]


def turning_points(reach: Array, size: float) -> list[int]:
    """The frames at which a foot is farthest forward and farthest back, by turns."""
    least = max(0.3 * np.ptp(np.quantile(reach, [0.05, 0.95])), _SHORTEST_STROKE * size)
    values = reach.tolist()
    turns, highest, lowest, direction = [], 0, 0, 0
    for frame, value in enumerate(values):
        highest = frame if value > values[highest] else highest
        lowest = frame if value < values[lowest] else lowest
        if direction >= 0 and value < values[highest] - least:
            turns.append(highest)
            direction, lowest = -1, frame
        elif direction <= 0 and value > values[lowest] + least:
            turns.append(lowest)
            direction, highest = 1, frame
    turns.append(highest if direction > 0 else lowest)
    return turns


def _stroke(
    foot: int, start: int, heights: Array, track: Array, reach: Array, near: float, still: Array | None
) -> _Stroke:
    """`still` `[frame]` says when the foot stands still over the ground, if the clip shows that."""
    among = heights if still is None else heights[still]
    is_low = heights <= min(median(among.tolist()) + 1e-3 * near, max(among.min(), 0) + near)
    core = np.flatnonzero(is_low if still is None else is_low & still)
    frames = np.arange(len(heights)) - core.mean()
    slope = frames[core] @ track[core] / max(frames[core] @ frames[core], TINY)
    line = track[core].mean(0) + np.outer(frames, slope)
    floor = median(heights[core].tolist())
    above = heights - floor if floor > 0 else np.where(heights > 0, heights, (heights - floor).clip(max=0))
    pace = -np.gradient(reach)
    keeps_pace = pace >= _TURNING_ROUND * pace.mean() if still is None else still
    return _Stroke(foot, start, core, above, length(track - line), slope, keeps_pace)


def _contact(stroke: _Stroke, height: float, distance: float) -> Contact:
    """From the first to the last frame of a stroke that is within `height` and `distance` of being planted."""
    down = (stroke.above < height) & (stroke.astray < distance) & stroke.keeps_pace
    frames = np.flatnonzero(down) if down.any() else stroke.core
    return stroke.foot, stroke.start + int(frames[0]), stroke.start + int(frames[-1])


def _sharpened(contact: Contact, heights: Array, lift: float) -> Timed:
    """A contact narrowed to where the foot's descent and climb, followed back, meet the ground."""
    foot, first, last = contact
    heights = heights - median(heights[first : last + 1].tolist())
    end, room = len(heights) - 1, (last - first) // 3
    return foot, end - _climb_start(heights[::-1], end - first, room, lift), _climb_start(heights, last, room, lift)


def _climb_start(heights: Array, last: int, room: int, lift: float) -> float:
    """Half a frame before the start of the climb that follows `last`, at most `room` frames earlier."""
    clear = np.flatnonzero(heights[last + 1 : last + 4 * room + 4] > 0.45 * lift)
    if not (len(clear) and room):
        return last
    frames = np.arange(last - room, last + 2 + clear[0])
    starts = np.arange(last - room + 0.02, last + 0.95, 0.1)
    shapes = (frames - starts[:, None]).clip(0) ** _RISE_POWER
    return float(starts[(shapes @ heights[frames] / length(shapes)).argmax()] - 0.5)
