"""Whether stepping feet carry the body. A swim, a flinch and a single leap all move the feet as a gait does."""

import numpy as np

from ....runtime.arrays import Array, length
from .contacts import ON_THE_GROUND, Contact
from .tracks import Tracks, bearing_steps

# In body lengths: how far above and below the ground a sloppy gait treads, and how far apart its feet's floors lie.
_HOVERS, _SINKS, _UNEVEN = 0.08, 0.15, 0.15
# Off the ground, a planted foot rises and falls by less than this share of the way that it goes back.
_FLAT = 0.035
# An animal stands while its feet go back at less than this share of its speed. A gait does so for less than this share.
_STANDING_PACE, _LONGEST_STAND = 0.4, 0.08


def treads_on_ground(tracks: Tracks, contacts: list[Contact], reach: Array, may_hover: bool) -> bool:
    """Whether the planted feet share one floor. If that is not the ground, they must also move flat along it."""
    strokes = [(foot, np.s_[first : last + 1, foot]) for foot, first, last in contacts]
    lows = [[np.median(tracks.heights[span]) for own, span in strokes if own == foot] for foot in range(4)]
    floors = np.array([np.median(low) for low in lows if low]) / tracks.size
    floor = float(np.median(floors))
    if np.ptp(floors) > _UNEVEN or (floor > _HOVERS and not may_hover):
        return False
    if -_SINKS < floor < _HOVERS or tracks.path is not None or (may_hover and floor > 0):
        return True
    # A paddling foot goes round, so it is measured over the middle of its whole stroke and not only at its lowest.
    low, high = reach.min(0), reach.max(0)
    is_passing = (np.abs(reach - (low + high) / 2) < 0.38 * (high - low)) & (np.gradient(reach, axis=0) < 0)
    rises = [np.ptp(tracks.heights[is_passing[:, foot], foot]) for foot in range(4) if is_passing[:, foot].any()]
    return bool(rises and np.median(rises) < _FLAT * np.median(high - low))


def comes_to_a_stand(tracks: Tracks, trunk: Array, reach: Array, pace: float, is_paired: bool) -> bool:
    """Whether a single stride stops on all fours, as a leap or a flinch does and no bound or gallop.

    `trunk` is `[frame, 2, 3]` its ends as the clip has them. `is_paired` says that left and right do not alternate.
    """
    count = len(trunk)
    heights = tracks.heights[:count] / tracks.size
    is_down = heights.max(1) < ON_THE_GROUND
    is_down = is_down[1:] | is_down[:-1] if is_paired else is_down[1:]
    is_held = ~np.diff(trunk[..., 2], axis=0).any(1) & ~np.diff(heights, axis=0).any(1)
    if is_paired:
        speeds = -np.median(np.diff(reach[:count], axis=0), axis=1) * tracks.fps
        # Where the travel is keyed, the feet keep pace with the smooth root even while the trunk waits.
        steps = length(np.diff(trunk.mean(1)[:, :2], axis=0)) * tracks.fps
        speeds = np.minimum(speeds, steps) if length(trunk[-1] - trunk[0]).mean() > _HOVERS * tracks.size else speeds
    elif (heights.min(1) > 2 * ON_THE_GROUND).any():
        speeds = np.median(length(bearing_steps(tracks.soles[:count], tracks.size)), axis=1) * tracks.fps
    else:
        return False
    stands = is_down & (speeds < _STANDING_PACE * pace) & ~is_held
    return bool(stands.mean() > _LONGEST_STAND or (is_paired and (stands[0] or stands[-1])))
