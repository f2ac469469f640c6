"""Judging a game skeleton that has just been laid out, so that a wrong one is never used in silence."""

import numpy as np

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.errors import FootfallError
from .skin_fit import APART, misfit
from .survey import Skin, Survey

# In body lengths: a sole that is this high does not reach the ground.
_IN_THE_AIR = 0.08
# In hip heights: skin this far under the ground is no slip of the modeller's, if it is this share of all the skin.
_FAR_UNDER, _MUCH_SKIN = 0.3, 0.02


def check_size(survey: Survey, anatomy: Anatomy) -> None:
    if anatomy.body_length <= 0:
        raise FootfallError(
            f"The fore feet of '{survey.name}' are not ahead of its hind feet. Correct the mapping, or choose a "
            "frame in which it stands."
        )
    if anatomy.hip_height <= 0:
        raise FootfallError(
            f"The hips of '{survey.name}' are not above its feet. Look for stray vertices that its legs move, or "
            "correct the mapping."
        )


def check_result(survey: Survey, anatomy: Anatomy, skin: Skin) -> None:
    """Raise unless the animal stands in its skin, on four feet, above the ground. `skin` is the game rig's."""
    names = anatomy.skeleton.names
    if misfit(survey) > APART:
        raise FootfallError(
            f"The skin of '{survey.name}' does not lie round the bones that move it, and no one scale or shift puts it "
            "there. In the rest pose, move each mesh onto its bones. For a glTF file, try importing it with Guess "
            "Original Bind Pose off."
        )
    heights = anatomy.soles.points[..., 2].min(1)
    if heights.max() > _IN_THE_AIR * anatomy.body_length:
        foot = int(heights.argmax())
        raise FootfallError(
            f"The {FEET[foot]} leg of '{survey.name}', from '{names[anatomy.tops[foot]]}', cannot reach the ground "
            "that the others stand on. If it is no leg, pick the four foot bones."
        )
    # Gaits lift a tail or a trunk clear.
    lifted = [anatomy.skeleton.subtree(chain[0]) for chain in (anatomy.tail, *anatomy.danglers) if chain]
    owners = skin.bones[skin.points[:, 2] < -_FAR_UNDER * anatomy.hip_height, 0]
    owners = owners[~np.any(lifted, axis=0)[owners]] if lifted else owners
    if len(owners) > _MUCH_SKIN * len(skin.points):
        raise FootfallError(
            f"The skin of '{names[np.bincount(owners).argmax()]}' in '{survey.name}' lies far below its feet. If the "
            "wrong limbs were taken for legs, pick the four foot bones. If it is scenery, hide that mesh."
        )
