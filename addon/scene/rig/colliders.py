"""The collider of a game rig."""

import numpy as np

from ....runtime import Collider, fit_collider
from ..bulk import positions
from ..game_rig import GameRig


def collider_of(rig: GameRig) -> Collider:
    """Fitted to the rig's meshes at rest, or to its bones if it has none."""
    return fit_collider(rig.anatomy, np.concatenate([np.empty((0, 3)), *(positions(obj.data) for obj in rig.meshes)]))
