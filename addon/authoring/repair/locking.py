"""Locking planted feet to the ground, with the least change to their swing and to the body."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length, normalize, smoothstep
from ....runtime.clip import Clip
from ....runtime.feet.trunk import shortfall
from ..analysis.report import contact_frames
from ..analysis.tracks import bearing_steps, carried, running_total
from ..posing.feet import Footing, Prints
from ..signals.smoothing import smoothed
from ..timing.travel import own_path
from .easing import without_dips, without_pops

Span = tuple[int, int]

# A swinging foot clears the ground by at least this many body lengths at mid-swing, so that it does not scuff.
_CLEARANCE = 0.045
# The share of a swing, at each end, over which a foot eases from and to standing still.
_EASING = 0.22
_SOFTNESS = 0.03
_EXTENSION = 0.98
# Where along its way of travel a contact may be moved to come within reach, in hip heights.
_SLIDES = np.linspace(-0.25, 0.25, 41)
_PASSES = 2
# In units of sqrt(hip height / gravity).
_FOOT_EASING = 0.1


def lock_feet(anatomy: Anatomy, clip: Clip, *, slide: bool = True, height: bool = True) -> Clip:
    """`clip` with its feet, in their contacts, standing still (`slide`) and at z = 0 (`height`).

    The ground passes at the clip's velocity, or along the path of its root if that moves and it is no loop.
    """
    footing = Footing(anatomy, steady=True)
    local = clip.poses.astype(np.float64)
    root, local[:, 0] = local[:, 0].copy(), rigid.IDENTITY
    model = anatomy.skeleton.to_model(local)
    before = footing.prints(model)
    laps = np.arange(-clip.frames, 2 * clip.frames + 1) if clip.loop else np.arange(clip.frames + 1)
    frames, here = laps % clip.frames if clip.loop else laps, (laps >= 0) & (laps <= clip.frames)
    path = (own_path(clip, laps / clip.frames) if clip.loop or not np.ptp(root, axis=0).any() else root)[:, None]
    spans = _spans(clip)

    heights = before.height[frames]
    if height:
        heights = np.column_stack([_levelled(heights[:, foot], spans[foot], anatomy.body_length) for foot in range(4)])
    # A foot that is keyed to flip in a frame would jerk the leg, now that it turns about its toe, and cut the ground.
    spread = min(_FOOT_EASING * clip.fps * anatomy.beat, _FOOT_EASING * clip.frames / 3)
    rotation = normalize(smoothed(quat.align(before.rotation, footing.rest.rotation), spread, clip.loop))
    prints = Prints(before.toe, heights[here], rotation)
    airborne = smoothstep(prints.height / (_CLEARANCE * anatomy.body_length))
    posed = local
    for attempt in range(_PASSES if slide else 1):
        if slide:
            # Soles change shape a little as the legs move, so the second pass locks what the first one left.
            now = anatomy.skeleton.to_model(posed)
            toes = _over_ground(path, footing.prints(now).toe[frames])
            soles = carried(path[:, 0], anatomy.sole_points(now)[frames])
            drift = running_total(bearing_steps(soles, anatomy.body_length))
            for foot in range(4):
                toes[:, foot] = _pinned(toes[:, foot], drift[:, foot], spans[foot], ease=not attempt)
            prints = replace(prints, toe=_over_ground(rigid.inverse(path), toes)[here])
            if not attempt:
                prints = _slid_within_reach(footing, clip, model, prints)
        posed = footing.plant(footing.within_reach(local, prints, clip, _EXTENSION), prints, _SOFTNESS * airborne)
    lowest = np.where(airborne > 0, 0.4 * _CLEARANCE * anatomy.body_length * airborne, prints.height)
    eased = replace(clip, poses=_eased_in_the_air(footing, clip, local, posed, airborne, lowest))
    # A kick snaps on purpose.
    if clip.gait:
        eased = without_pops(footing, eased, airborne, lowest)
    posed = (without_dips(footing, eased) if clip.gait and height else eased).poses
    if clip.loop:
        posed[-1] = posed[0]
    posed[:, 0] = root
    return replace(clip, poses=posed)


def _eased_in_the_air(
    footing: Footing, clip: Clip, local: Array, posed: Array, airborne: Array, lowest: Array
) -> Array:
    """A swinging leg need not be exact, so its correction is smoothed: IK snaps where the keys have it straight."""
    anatomy, posed = footing.anatomy, posed.copy()
    local = footing.plant(local, footing.prints(anatomy.skeleton.to_model(local)))
    for foot, leg in enumerate(anatomy.legs):
        bones = list(leg.segments)
        change = rigid.difference(local[:, bones], posed[:, bones])[..., :4]
        eased = quat.multiply(local[:, bones, :4], normalize(smoothed(change, 0.05 * clip.fps, clip.loop)))
        posed[:, bones, :4] = quat.blend(posed[:, bones, :4], eased, airborne[:, foot, None] ** 2)
    prints = footing.prints(anatomy.skeleton.to_model(posed))
    return footing.plant(posed, replace(prints, height=np.maximum(prints.height, lowest)))


def _over_ground(path: Array, points: Array) -> Array:
    return rigid.apply(path, np.pad(points, [(0, 0), (0, 0), (0, 1)]))[..., :2]


def _spans(clip: Clip) -> list[list[Span]]:
    """Each foot's contacts in order, as frames. A loop's are laid out over three laps, and cut to them."""
    count = clip.frames
    end, offsets = (3 * count, range(-count, 3 * count, count)) if clip.loop else (count, range(1))
    feet: list[list[Span]] = [[], [], [], []]
    for foot, first, last in contact_frames(clip):
        moved = ((max(first + offset, 0), min(last + offset, end)) for offset in offsets)
        feet[foot] += [(start, stop) for start, stop in moved if start <= stop]
    return [sorted(spans) for spans in feet]


def _swings(spans: list[Span]) -> list[tuple[int, int, Array]]:
    """Between each two contacts: the last planted frame, the next, and the share of the way at each frame."""
    return [(a, b, np.linspace(0, 1, b - a + 1)) for (_, a), (b, _) in pairwise(spans) if b > a + 1]


def _bridged(offsets: Array, spans: list[Span]) -> Array:
    """`offsets` `[frame, ...]`, which count only in contacts, carried smoothly across the frames between."""
    offsets = offsets.copy()
    if spans:
        offsets[: spans[0][0]], offsets[spans[-1][1] :] = offsets[spans[0][0]], offsets[spans[-1][1]]
    for a, b, share in _swings(spans):
        offsets[a : b + 1] = offsets[a] + np.multiply.outer(smoothstep(share), offsets[b] - offsets[a])
    return offsets


def _levelled(heights: Array, spans: list[Span], size: float) -> Array:
    if not spans:
        return heights.clip(0)
    heights = heights - _bridged(heights, spans)
    for a, b, share in _swings(spans):
        least = _CLEARANCE * size * np.sin(np.pi * share).clip(0) ** 0.8
        own = heights[a : b + 1]
        heights[a : b + 1] = (own + least + np.hypot(own - least, 0.3 * least)) / 2
    return heights.clip(0)


def _pinned(toe: Array, drift: Array, spans: list[Span], ease: bool) -> Array:
    """A toe's path over the ground `[frame, 2]`, without the `drift` that its sole has in each contact."""
    offsets = np.zeros_like(toe)
    for first, last in spans:
        offsets[first : last + 1] = drift[first : last + 1].mean(0) - drift[first : last + 1]
    toe = toe + _bridged(offsets, spans)
    for a, b, share in _swings(spans) if ease else ():
        ramp = min(max(_EASING, 1.6 / (b - a)), 0.5)
        leaving, landing = (1 - smoothstep(part / ramp)[:, None] for part in (share, 1 - share))
        swing = toe[a : b + 1]
        toe[a : b + 1] = swing + leaving * (toe[a] - swing) + landing * (toe[b] - swing)
    return toe


def _slid_within_reach(footing: Footing, clip: Clip, model: Array, prints: Prints) -> Prints:
    """`prints`, with each foot's whole path moved fore or aft if that spares the body a dip."""
    anatomy = footing.anatomy
    along = normalize(np.array([*clip.velocity, 0.0]))
    slides = _SLIDES[:, None] * anatomy.hip_height * along
    ankles = footing.ankles(model, prints)[..., 4:] + slides[:, None, None]
    need = shortfall(ankles - model[:, anatomy.tops, 4:], footing.span(model) * _EXTENSION)
    dip = np.where(clip.planted(clip.phases), need, 0).clip(0).max(1)
    best = (dip + 0.15 * length(slides)[:, None]).argmin(0)
    return replace(prints, toe=prints.toe + slides[best, :2])
