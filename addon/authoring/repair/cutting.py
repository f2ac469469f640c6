"""From a long take, such as motion capture, to one clean loop of each gait in it."""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, UP, Array, length, normalize
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ..analysis import analyse, summarise
from ..analysis.sections import Cycle, Section, cycles_of, split_by_gait
from ..signals.smoothing import smoothed
from ..timing.retiming import cut, shifted
from ..timing.travel import headings, in_place, on_path, travelled_path
from .closing import closed
from .judging import MOST_SLIP, slip_of
from .mend import UNLOCKED, RepairRecipe, repair

# How many of a gait's strides are repaired, the steadiest first, in search of one that does not slip.
_TRIES = 6
# In frames of the loop: the blur that keeps a faster take's jitter out of it.
_BLUR = 0.35
# A stride that shares less than this with the steady ones is a gait that was missed.
_APART = 0.2
_HIND_LEFT = 2


def cut_strides(anatomy: Anatomy, clip: Clip, fps: float = 30) -> list[Clip]:
    """The best stride of each gait in `clip`, as a straight, repaired loop in place. Slowest first."""
    loops, notes = loops_and_notes(anatomy, clip, fps)
    if not loops:
        raise FootfallError(" ".join(notes))
    return loops


def loops_and_notes(anatomy: Anatomy, clip: Clip, fps: float) -> tuple[list[Clip], list[str]]:
    """As `cut_strides`, with the reason for each loop that is missing or still slips."""
    clip = clip if any(clip.contacts) else analyse(anatomy, clip).clip
    sections = split_by_gait(anatomy, clip)
    if not sections:
        return [], [
            f"No loop was cut from '{clip.name}': it has no whole stride in which all four feet step and come back "
            "to where they were. Choose a clip that keeps to one gait for two strides."
        ]
    path, still = travelled_path(anatomy, clip), _without_jitter(in_place(anatomy, clip), fps)
    joints = anatomy.skeleton.to_model(still.poses)[..., 4:] / anatomy.body_length
    gaits = dict.fromkeys(section.gait for section in sections)
    loops, notes = [], []
    for gait in gaits:
        cycles = [cycle for section in sections if section.gait == gait for cycle in section.cycles]
        cycles.sort(key=lambda cycle: _roughness(cycle, joints, path))
        loop, fault = _best_loop(anatomy, still, cycles[:_TRIES], fps)
        if loop:
            recipe = {"kind": "stride", "gait": gait, "fps": fps}
            loops.append(replace(loop, name=f"{clip.name}_{gait}", source=clip.name, recipe=recipe))
        if fault:
            notes.append(f"{'The' if loop else 'No'} {gait} loop {'' if loop else 'was '}cut from '{clip.name}'{fault}")
    # What lies in a section, or joins two, is no gait of its own.
    passing = {
        cycle.gait: cycle.stride.start * clip.duration
        for cycle in reversed(cycles_of(anatomy, clip))
        if cycle.gait not in gaits and sum(_overlap(cycle, section) for section in sections) < _APART
    }
    notes += [
        f"No {gait} loop was cut from '{clip.name}': the {gait} at {seconds:.1f} s changes before a stride repeats."
        for gait, seconds in passing.items()
    ]
    return sorted(loops, key=lambda loop: loop.speed), notes


def _overlap(cycle: Cycle, section: Section) -> float:
    """The share of `cycle` that lies in `section`."""
    (first, last), start, end = section.phases, cycle.stride.start, cycle.stride.end
    return max(min(last, end) - max(first, start), 0.0) / (end - start)


def _best_loop(anatomy: Anatomy, still: Clip, cycles: list[Cycle], fps: float) -> tuple[Clip | None, str]:
    """The first of `cycles` that repairs well, or else the best; and the end of a sentence on what is wrong."""
    tried, fault = [], ": its feet do not carry the body over one floor at a steady speed."
    for cycle in cycles:
        loop = _as_loop(anatomy, still, cycle)
        found = summarise(anatomy, loop, turning=False)
        if found.footfalls is None:
            continue
        loop = _squared(anatomy, loop, found.clip.velocity)
        loop = repair(anatomy, loop, RepairRecipe(trim=False, fps=fps), turning=False)
        if UNLOCKED in loop.recipe:
            fault = f": locking its feet would {loop.recipe[UNLOCKED]}."
        elif (slip := slip_of(anatomy, loop)) < MOST_SLIP / 2:
            return loop, ""
        else:
            tried.append((slip, loop))
    if not tried:
        return None, fault
    slip, loop = min(tried, key=lambda each: each[0])
    return loop, f" still slips {slip:.0%}. Correct the take's contacts, or raise the fps." * (slip > MOST_SLIP)


def _squared(anatomy: Anatomy, loop: Clip, velocity: tuple[float, float]) -> Clip:
    """`loop` turned to travel along the nearest axis. A real animal goes a little crabwise, above all in a curve."""
    askew = (np.arctan2(velocity[1], velocity[0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    poses = on_path(anatomy, loop.poses, rigid.make(quat.about(UP, askew), np.zeros(3)))
    poses[:, 0] = rigid.IDENTITY
    return replace(loop, poses=poses)


def _without_jitter(clip: Clip, fps: float) -> Clip:
    """A take that is sampled much faster than `fps`, without what those frames could only show as noise."""
    if clip.fps < 2 * fps or clip.holds:
        return clip
    poses = smoothed(clip.poses.astype(np.float64), _BLUR * clip.fps / fps, loop=False)
    return replace(clip, poses=rigid.make(normalize(poses[..., :4]), poses[..., 4:]))


def _roughness(cycle: Cycle, joints: Array, path: Array | None) -> float:
    """How unlike a steady loop a stride is: by the gap between its ends, its turning, and its change of speed."""
    start, end = (min(round(at * (len(joints) - 1)), len(joints) - 2) for at in (cycle.stride.start, cycle.stride.end))
    gap = float(length(joints[end] - joints[start]).mean()) + 0.2 * cycle.gap
    if path is None:
        return gap
    steps = rigid.relative(path[[start, end, start]], path[[start + 1, end + 1, end]])
    first, last = length(steps[:2, 4:])
    return gap + 0.1 * abs(float(headings(steps[2]))) + 0.1 * abs(last - first) / max(last + first, TINY)


def _as_loop(anatomy: Anatomy, still: Clip, cycle: Cycle) -> Clip:
    """A stride on its own floor, closed, and starting as the left hind foot lands."""
    stride = cycle.stride
    contacts = tuple((span,) for span in zip(stride.land.tolist(), (stride.land + stride.duty).tolist(), strict=True))
    loop = replace(cut(still, stride.start, stride.end, loop=False), contacts=contacts, gait=cycle.gait, variant=None)
    # What is left of the take's wandering is a slow drift of the body, which closing the loop takes out.
    loop = closed(replace(loop, loop=True))
    heights = anatomy.sole_points(anatomy.skeleton.to_model(loop.poses))[..., 2].min(-1)
    poses, down = loop.poses.copy(), loop.planted(loop.phases)
    # The floor leans to the foot that treads highest, since a leg can always bend but not always stretch.
    floors = [np.median(heights[down[:, foot], foot]) for foot in range(4) if down[:, foot].any()]
    poses[:, anatomy.skeleton.parents == 0, 6] -= (np.mean(floors) + max(floors)) / 2
    return shifted(replace(loop, poses=poses), -round(stride.land[_HIND_LEFT] * loop.frames) / loop.frames)
