"""The analysis of a clip: its gait, speed, strides and contacts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.clip import ALWAYS_DOWN, Clip, Contacts
from ....runtime.feet.trunk import end_points
from ..posing.body import trunk_ends
from .contacts import FEWEST_STEPS, Contact, Timed, standing_contacts, stepping_contacts
from .naming import Footfalls, name_gait, names_a_gait
from .strides import mean_stride, strides_of
from .support import comes_to_a_stand, treads_on_ground
from .tracks import Tracks, moving_range

# To be a gait, one steady travel must explain this much of the planted feet's movement, ...
_COHERENT = 0.6
# ... a stride must cover this many body lengths, ...
_SHORTEST_STRIDE = 0.12
# ... feet must be down this share of it, ...
_LEAST_DUTY = 0.1
# ... and the trunk must rise less than this many hip heights times the feet's share in the air (a jump does not).
_STEADY_TRUNK = 0.9
# An idle keeps its feet, and its trunk, within these many body lengths of where they stand.
_IDLE_FEET = 0.08
_IDLE_TRUNK = 0.12


@dataclass(frozen=True, eq=False)
class Analysis:
    """Per-foot figures are in the order of `FEET`. Those of a stride are zero for a clip that has none."""

    clip: Clip
    """The same poses, with gait, variant, velocity, turn rate and contacts filled in."""
    footfalls: Footfalls | None
    strides: int
    stride: float
    """Metres."""
    frequency: float
    """Strides a second, held frames aside."""
    foot_speeds: Array
    """Metres a second at which each foot would stand still. The more they differ, the more the clip slides."""
    duty: Array
    phases: Array
    """When each foot lands, as a share of a stride after the left hind."""
    moving: tuple[int, int]
    """The first and last frame without the held ones at either end."""


def analyse(anatomy: Anatomy, clip: Clip) -> Analysis:
    """Detect the contacts, travel and gait of `clip` from its poses, ignoring its metadata."""
    first, last = moving_range(anatomy, clip)
    moving = replace(clip, poses=clip.poses[first : last + 1], gait=None, curves={}, holds={})
    tracks = Tracks.of(anatomy, moving)
    found = _summary(anatomy, replace(moving, contacts=_spans(stepping_contacts(tracks), moving)), tracks)
    # A take whose gait and speed change has no one stride, but its steps are real.
    is_take = tracks.path is not None and min(map(len, found.clip.contacts)) >= FEWEST_STEPS
    if found.footfalls is None and not is_take:
        return summarise(anatomy, replace(clip, contacts=_spans(standing_contacts(Tracks.of(anatomy, clip)), clip)))

    def in_whole(phase: float) -> float:
        laps, within = divmod(phase, 1) if phase > 1 else (0, phase)
        return laps + (first + within * moving.frames) / clip.frames

    contacts = tuple(tuple((in_whole(land), in_whole(lift)) for land, lift in spans) for spans in found.clip.contacts)
    whole = replace(found.clip, poses=clip.poses, curves=clip.curves, holds=clip.holds, contacts=contacts)
    return replace(found, clip=whole, moving=(first, last))


def summarise(anatomy: Anatomy, clip: Clip, turning: bool = True) -> Analysis:
    """As `analyse`, but using the clip's own contacts, which the animator may have corrected.

    Without `turning`, it is taken to go straight.
    """
    return _summary(anatomy, clip, Tracks.of(anatomy, clip), turning)


def contact_frames(clip: Clip) -> list[Contact]:
    """The clip's contacts in whole frames. Those of a loop may run on into its second lap."""
    frames = [
        (foot, int(np.ceil(land * clip.frames - 1e-6)), int(np.floor(lift * clip.frames + 1e-6)))
        for foot, spans in enumerate(clip.contacts)
        for land, lift in spans
    ]
    return [(foot, first, last) for foot, first, last in frames if first <= last]


def _spans(contacts: Sequence[Timed], clip: Clip) -> Contacts:
    """Contacts found in `Tracks` as phases. A foot lands and lifts half-way between frames."""
    count = clip.frames
    feet: list[list[tuple[float, float]]] = [[], [], [], []]
    for foot, first, last in contacts:
        land, lift = (first - 0.5) / count, (last + 0.5) / count
        if not clip.loop:
            feet[foot].append((max(land, 0.0), min(lift, 1.0)))
        elif lift - land >= 1:
            feet[foot] = [(0.0, 1.0)]
        elif 1 <= land < 2:
            feet[foot].append((land - 1, lift - 1))
    return tuple(map(tuple, feet))


def _summary(anatomy: Anatomy, clip: Clip, tracks: Tracks, turning: bool = True) -> Analysis:
    contacts, strides = contact_frames(clip), strides_of(clip)
    velocity, turn_rate, explained = tracks.travel(contacts, turning)
    pace = max(float(length(velocity)), abs(turn_rate) * tracks.size / 2)
    trunk = end_points(anatomy.skeleton.model_of(anatomy.tops, clip.poses)[..., 4:])
    rise = trunk[..., 2] - trunk_ends(anatomy, anatomy.skeleton.model_rest)[:, 2]
    stride = mean_stride(strides) if strides else None
    if (
        stride is None
        or explained < _COHERENT
        or pace * stride.end * clip.duration < _SHORTEST_STRIDE * tracks.size
        or stride.duty.mean() < _LEAST_DUTY
        or np.ptp(rise.mean(1)) > _STEADY_TRUNK * (1 - stride.duty.mean()) * anatomy.hip_height
    ):
        return _standing(clip, tracks, rise)

    reach, seconds = tracks.reach(velocity, turn_rate), stride.end * clip.duration
    names = [
        name_gait(each.middles(reach, clip.frames), each.duty, pace * seconds / anatomy.hip_height) for each in strides
    ]
    footfalls = Counter(names).most_common(1)[0][0]
    if not treads_on_ground(tracks, contacts, reach, may_hover=tracks.path is not None or names_a_gait(clip.name)) or (
        len(strides) == 1 and comes_to_a_stand(tracks, trunk, reach, pace, footfalls.is_paired)
    ):
        return _standing(clip, tracks, rise)

    by_foot = ([contact for contact in contacts if contact[0] == foot] for foot in range(4))
    speeds = np.array([float(length(tracks.travel(own, turning=False)[0])) for own in by_foot])
    x, y = velocity.tolist()
    variant = _direction(x, y, turn_rate * tracks.size / 2)
    gait = "walk" if variant and footfalls.gait in ("trot", "pace") and stride.duty.mean() > 0.5 else footfalls.gait
    named = replace(clip, gait=gait, variant=variant, velocity=(x, y), turn_rate=turn_rate)
    metres, whole = named.speed * seconds, (0, clip.frames)
    return Analysis(named, footfalls, len(strides), metres, 1 / seconds, speeds, stride.duty, stride.land, whole)


def _direction(left: float, back: float, turning: float) -> str | None:
    """The variant that this travel makes a clip; None when it is straight ahead."""
    if abs(turning) > np.hypot(left, back):
        return "turn_left" if turning > 0 else "turn_right"
    if abs(left) > abs(back):
        return "step_left" if left > 0 else "step_right"
    if back > 0:
        return "backward"
    return None if not turning else "curve_left" if turning > 0 else "curve_right"


def _standing(clip: Clip, tracks: Tracks, rise: Array) -> Analysis:
    is_idle = (
        clip.loop
        and np.ptp(clip.poses, axis=0).max() > 1e-3
        and np.ptp(tracks.soles, axis=0).max(-1).min(-1).max() < _IDLE_FEET * tracks.size
        and np.abs(rise).max() < _IDLE_TRUNK * tracks.size
    )
    named = replace(clip, gait="idle" if is_idle else None, variant=None, velocity=(0.0, 0.0), turn_rate=0.0)
    named = replace(named, contacts=ALWAYS_DOWN) if is_idle else named
    down = named.planted(named.phases).mean(0)
    return Analysis(named, None, 0, 0.0, 0.0, np.zeros(4), down, np.zeros(4), (0, clip.frames))
