"""Finds the parts of a four-legged animal from the shape of its rig and skin. Names only break ties.

The stages: `members` keeps the bones of the body and `body_tree` links them, `limbs` finds the pairs of chains that
descend to the ground and `search` takes two of them, `facing` says which pair is in front, `legs` divides them, and
`backbone` and `head` sort the rest. `reading` runs them all.
"""

from collections.abc import Sequence

from ..rig.mapping import Mapping
from ..rig.survey import Survey
from .posture import Posture
from .reading import Reading, read, try_reading

__all__ = ["Posture", "Reading", "detect", "read", "try_reading"]


def detect(survey: Survey, feet: Sequence[str] | None = None) -> Mapping:
    """The best guess at the anatomy, with its `doubts`. Raises if the rig does not stand on four legs.

    `feet` is the animator's pick of four foot bones in any order.
    """
    return read(survey, feet).mapping
