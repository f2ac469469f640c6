"""From a long take, such as motion capture, to one clean loop of each gait in it."""

from dataclasses import dataclass, replace

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import GRAVITY, Array, length
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ..analysis import analyse
from ..analysis.naming import name_gait
from ..analysis.strides import Stride, strides_of
from ..analysis.tracks import Tracks
from ..timing.retiming import cut
from ..timing.travel import headings, in_place, travelled_path
from .mend import RepairRecipe, repair

# A gait has to last this many strides to count, unless the take has no such run: one alone is a transition.
_STEADY_RUN = 2
# A stride that takes this many times as long as the next one includes a stop.
_INTERRUPTED = 1.6


@dataclass(frozen=True)
class Section:
    """A stretch of a take in one gait."""

    gait: str
    strides: tuple[Stride, ...]

    @property
    def phases(self) -> tuple[float, float]:
        return self.strides[0].start, self.strides[-1].end


def split_by_gait(anatomy: Anatomy, clip: Clip) -> list[Section]:
    """The runs of strides in `clip` that share a gait, in order."""
    clip = clip if any(clip.contacts) else analyse(anatomy, clip).clip
    tracks = Tracks.of(anatomy, clip)
    reach = tracks.reach(np.array(clip.velocity if clip.speed else (0.0, -1.0)), 0.0)
    sections: list[Section] = []
    for stride in strides_of(clip):
        seconds = (stride.end - stride.start) * clip.duration
        swept = np.ptp(reach[int(stride.start * clip.frames) : int(stride.end * clip.frames) + 1], axis=0).mean()
        speed = 0.9 * swept / (stride.duty.mean() * seconds)
        froude = speed**2 / (GRAVITY * anatomy.hip_height)
        gait = name_gait(stride.middles(reach, clip.frames), stride.duty, froude).gait
        if sections and sections[-1].gait == gait and _follows(sections[-1].strides[-1], stride):
            sections[-1] = Section(gait, (*sections[-1].strides, stride))
        else:
            sections.append(Section(gait, (stride,)))
    return [section for section in sections if len(section.strides) >= _STEADY_RUN] or sections


def _follows(before: Stride, stride: Stride) -> bool:
    ratio = (stride.end - stride.start) / (before.end - before.start)
    return before.end == stride.start and 1 / _INTERRUPTED < ratio < _INTERRUPTED


def cut_strides(anatomy: Anatomy, clip: Clip, fps: float = 30) -> list[Clip]:
    """The best stride of each gait in `clip`, as a straight, repaired loop in place. Slowest first."""
    clip = clip if any(clip.contacts) else analyse(anatomy, clip).clip
    sections = split_by_gait(anatomy, clip)
    if not sections:
        raise FootfallError(
            f"Clip '{clip.name}' has no whole stride of all four feet. Choose a clip that walks or runs."
        )
    path, still = travelled_path(anatomy, clip), in_place(anatomy, clip)
    joints = anatomy.skeleton.to_model(still.poses)[..., 4:] / anatomy.body_length
    loops = []
    for gait in dict.fromkeys(section.gait for section in sections):
        strides = [stride for section in sections if section.gait == gait for stride in section.strides]
        best = min(strides, key=lambda stride: _roughness(stride, clip, joints, path))
        loop = repair(anatomy, _as_loop(still, best, gait), RepairRecipe(trim=False, fps=fps))
        recipe = {"kind": "stride", "gait": gait, "fps": fps}
        loops.append(replace(loop, name=f"{clip.name}_{gait}", source=clip.name, recipe=recipe))
    return sorted(loops, key=lambda loop: loop.speed)


def _roughness(stride: Stride, clip: Clip, joints: Array, path: Array | None) -> float:
    """How unlike a steady loop a stride is: by the gap between its ends, its turning, and its change of speed."""
    start, end = (min(round(phase * clip.frames), clip.frames - 1) for phase in (stride.start, stride.end % 1 or 1))
    gap = float(length(joints[end] - joints[start]).mean())
    if path is None:
        return gap
    steps = rigid.relative(path[[start, end, start]], path[[start + 1, end + 1, end]])
    first, last = length(steps[:2, 4:])
    return gap + 0.1 * abs(float(headings(steps[2]))) + 0.1 * abs(last - first) / max(last + first, 1e-9)


def _as_loop(still: Clip, stride: Stride, gait: str) -> Clip:
    contacts = tuple((span,) for span in zip(stride.land.tolist(), (stride.land + stride.duty).tolist(), strict=True))
    loop = replace(cut(still, stride.start, stride.end, loop=False), contacts=contacts, gait=gait, variant=None)
    # What is left of the take's wandering is a slow drift of the body, which closing the loop takes out.
    return replace(loop, loop=True)
