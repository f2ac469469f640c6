"""Retiming a clip: shifting, cutting, resampling and repeating it."""

from dataclasses import replace

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array
from ....runtime.clip import Clip, Contacts

_SHIFTS = np.arange(200) / 200


def moved_contacts(contacts: Contacts, shift: float) -> Contacts:
    """A loop's contacts, `shift` later."""

    def moved(land: float, lift: float) -> tuple[float, float]:
        start = (land + shift) % 1 if lift - land < 1 else 0.0
        return start, start + lift - land

    return tuple(tuple(sorted(moved(*span) for span in spans)) for spans in contacts)


def sample_loop(clip: Clip, phase: Array) -> Array:
    """Local poses at any `phase`. A root that travels carries on from loop to loop."""
    laps, within = np.divmod(phase, 1)
    poses = clip.sample(within)
    lap = rigid.compose(clip.poses[-1, 0], rigid.inverse(clip.poses[0, 0]))
    for step, sign in ((lap, 1), (rigid.inverse(lap), -1)):
        for count in range(1, int((sign * laps).max()) + 1):
            later = sign * laps >= count
            poses[later, 0] = rigid.compose(step, poses[later, 0])
    return poses


def shifted(clip: Clip, shift: float) -> Clip:
    """A loop in which everything happens `shift` of it later. It starts from the same spot."""
    poses = sample_loop(clip, clip.phases - shift)
    poses[:, 0] = rigid.compose(clip.poses[0, 0], rigid.relative(poses[0, 0], poses[:, 0]))
    events = tuple(sorted(((phase + shift) % 1, name) for phase, name in clip.events))
    return clip.at(clip.phases - shift, poses=poses, contacts=moved_contacts(clip.contacts, shift), events=events)


def cut(clip: Clip, start: float, end: float, loop: bool) -> Clip:
    """The part of `clip` between two phases, at about its own rate. `loop` says whether the result is one."""
    span = end - start
    frames = max(round(span * clip.frames), 1)
    phase = np.linspace(start, end, frames + 1)

    def inside(at: float) -> float:
        return min(max((at - start) / span, 0.0), 1.0)

    def contact(land: float, lift: float) -> tuple[float, float]:
        return inside(land), inside(lift) if lift <= 1 or not loop else 1 + inside(lift - 1)

    return replace(clip, loop=end > 1).at(
        phase,
        poses=sample_loop(clip, phase) if end > 1 else clip.sample(phase),
        fps=frames / (span * clip.duration),
        loop=loop,
        kind=clip.kind,
        contacts=tuple(tuple(c for span in spans if (c := contact(*span))[0] < c[1]) for spans in clip.contacts),
        events=tuple((inside(at), name) for at, name in clip.events if start <= at <= end),
    )


def sped_up(clip: Clip, factor: float) -> Clip:
    """The same poses played `factor` times as fast, with the speed and turn rate to match."""
    velocity = (clip.velocity[0] * factor, clip.velocity[1] * factor)
    return replace(clip, fps=clip.fps * factor, velocity=velocity, turn_rate=clip.turn_rate * factor)


def resampled(anatomy: Anatomy, clip: Clip, fps: float, least: int = 1) -> Clip:
    """The clip in the whole number of frames nearest to its duration. Speed changes so that the stride holds."""
    frames = max(round(clip.duration * fps), least)
    haste = clip.duration * fps / frames
    if frames != clip.frames:
        clip = clip.at(np.linspace(0, 1, frames + 1))
        clip = replace(clip, poses=anatomy.with_targets(clip.poses))
    return replace(sped_up(clip, haste), fps=fps)


def repeated(clip: Clip, times: int) -> Clip:
    """A loop played `times` over, as one clip."""

    def over(phase: float, lap: int) -> float:
        return (phase + lap) / times

    laps, phases = range(times), np.arange(clip.frames * times + 1) / clip.frames
    return clip.at(
        phases,
        poses=sample_loop(clip, phases),
        contacts=tuple(
            spans if spans == ((0, 1),) else tuple((over(a, lap), over(b, lap)) for lap in laps for a, b in spans)
            for spans in clip.contacts
        ),
        events=tuple((over(phase, lap), name) for lap in laps for phase, name in clip.events),
    )


def footfall_mismatch(clip: Clip, other: Clip, shifts: Array) -> Array:
    """`[shift]` the share of the time that a foot of `clip`, made that much later, disagrees with `other`'s."""
    return (clip.planted((_SHIFTS - shifts[:, None]) % 1) != other.planted(_SHIFTS)).mean((1, 2))


def aligning_shift(clip: Clip, other: Clip) -> float:
    """How much later the loop `clip` should be for its footfalls to match those of `other` best."""
    mismatch = footfall_mismatch(clip, other, _SHIFTS)
    # Unequal duties give a range of equally good shifts. Its middle lines up the middles of the contacts.
    best = np.flatnonzero(mismatch <= mismatch.min() + 1e-9)
    if len(best) == len(_SHIFTS):
        return 0.0
    near = (_SHIFTS[best] - _SHIFTS[best[0]] + 0.5) % 1 - 0.5
    return float((_SHIFTS[best[0]] + near[np.abs(near) < 0.2].mean()) % 1)
