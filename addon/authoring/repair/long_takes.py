"""Telling a long take, which is cut into loops, from a clip that is repaired whole."""

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ..analysis.contacts import FEWEST_STEPS
from ..analysis.sections import split_by_gait
from ..analysis.strides import strides_of
from ..timing.travel import travelled_path

# With fewer strides than this, a clip is one cycle that fails to close.
_FEWEST_STRIDES = 1.25
# Fewer strides than this in one loop are the animator's way of adding variety.
_MOST_IN_A_LOOP = 8


def is_long_take(anatomy: Anatomy, clip: Clip) -> bool:
    """Of an analysed clip. One that starts and ends standing may look like a loop, and still be a take."""
    if clip.gait == "idle" or clip.reference or min(map(len, clip.contacts)) < FEWEST_STEPS:
        return False
    if clip.gait is None and travelled_path(anatomy, clip) is None:
        return False
    sections = split_by_gait(anatomy, clip)
    if not clip.loop:
        return sum(section.strides for section in sections) >= _FEWEST_STRIDES
    return bool(sections) and (len(strides_of(clip)) > _MOST_IN_A_LOOP or len({each.gait for each in sections}) > 1)
