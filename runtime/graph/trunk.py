# SPDX-License-Identifier: MIT
"""Moving the trunk of either kind of skeleton with its legs still attached."""

import numpy as np

from .. import rigid
from ..anatomy import Anatomy
from ..arrays import Array
from ..kinematics import Kinematics


class Hangers:
    """A reversed leg hangs from its foot, and would stay behind when the trunk moves."""

    def __init__(self, anatomy: Anatomy) -> None:
        ends = [anatomy.spine[-1]] * 2 + [anatomy.spine[0]] * 2
        bones = [end if leg.girdle is None else leg.girdle for end, leg in zip(ends, anatomy.legs, strict=True)]
        self._carriers = Kinematics(anatomy.skeleton.parents, np.array(bones)) if anatomy.is_reversed else None
        self._feet = anatomy.feet

    def carry_legs(self, before: Array, after: Array) -> None:
        """Move the legs of the local poses `after`, in place, as the trunk has moved since `before`."""
        if self._carriers:
            was, now = self._carriers(np.stack([before, after]))
            after[:, self._feet] = rigid.compose(now, rigid.relative(was, before[:, self._feet]))
