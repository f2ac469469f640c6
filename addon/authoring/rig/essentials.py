"""An animal without the bones that only ride along, such as those for fur, on which posing is quicker."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ....runtime import Anatomy, Clip
from ....runtime.channels import renumbered
from ..signals.stillness import moves
from .reverse import without_bones

# In quaternion components and metres.
_SAME = 1e-5


class Essentials:
    """`anatomy` has the whole one's body parts, and the other bones that `clips` move from the neutral pose."""

    def __init__(self, whole: Anatomy, clips: Sequence[Clip]) -> None:
        skeleton, self._neutral = whole.skeleton, whole.at_ease.skeleton.rest
        is_needed = whole.carriers == np.arange(len(skeleton))
        is_needed[[*whole.targets, *whole.sole_bones, whole.jaw or 0]] = True
        is_needed[[bone for chain in (*whole.wings, *(leg.toes for leg in whole.legs)) for bone in chain]] = True
        for clip in clips:
            is_needed |= moves(np.vstack([clip.poses, self._neutral[None]]), _SAME)
            is_needed[[int(each.target) for each in (*clip.curves, *clip.holds) if each.kind != "shape"]] = True
        _, self.kept = skeleton.leading_to(np.flatnonzero(is_needed))
        """The whole one's number for each bone of `anatomy`."""
        # The skin of a bone that is left out goes with the nearest one above it.
        bearers = np.arange(len(skeleton))
        for bone in np.setdiff1d(bearers, self.kept):
            bearers[bone] = bearers[skeleton.parents[bone]]
        whole = replace(whole, hull=whole.hull and replace(whole.hull, bones=bearers[whole.hull.bones]))
        self.anatomy = without_bones(
            whole, {skeleton.names[bone] for bone in np.setdiff1d(range(len(skeleton)), self.kept)}
        )

    def reduced(self, clip: Clip) -> Clip:
        moved_to = {old: new for new, old in enumerate(self.kept.tolist())}
        curves, holds = renumbered(clip.curves, moved_to), renumbered(clip.holds, moved_to)
        return replace(clip, poses=clip.poses[:, self.kept], curves=curves, holds=holds)

    def completed(self, clip: Clip) -> Clip:
        """A clip of `anatomy` for the whole animal."""
        poses, moved_to = np.tile(self._neutral, (len(clip.poses), 1, 1)), dict(enumerate(self.kept.tolist()))
        poses[:, self.kept] = clip.poses
        return replace(
            clip, poses=poses, curves=renumbered(clip.curves, moved_to), holds=renumbered(clip.holds, moved_to)
        )


@lru_cache(maxsize=8)
def essentials_of(anatomy: Anatomy) -> Essentials:
    """For work that poses body parts alone."""
    return Essentials(anatomy, ())
