"""Telling a long take, which is cut into loops, from a clip that is repaired whole."""

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ..analysis.strides import strides_of
from ..timing.travel import travelled_path
from .cutting import split_by_gait

_FEWEST_STRIDES = 2
# Fewer strides than this in one loop are the animator's way of adding variety.
_MOST_IN_A_LOOP = 8


def is_long_take(anatomy: Anatomy, clip: Clip) -> bool:
    """Of an analysed clip. One that starts and ends standing may look like a loop, and still be a take."""
    count = len(strides_of(clip))
    if count < _FEWEST_STRIDES or clip.gait == "idle" or clip.reference:
        return False
    if clip.gait is None and travelled_path(anatomy, clip) is None:
        return False
    sections = split_by_gait(anatomy, clip)
    if not clip.loop:
        return bool(sections)
    return bool(sections) and (count > _MOST_IN_A_LOOP or len({section.gait for section in sections}) > 1)
