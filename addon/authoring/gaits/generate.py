"""From a recipe to a clip."""

import numpy as np

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.clip import Clip
from .extremities import pose_extremities
from .legs import pose_legs
from .plan import Plan
from .recipe import GaitRecipe
from .swimming import paddle
from .timing import time_gait
from .trunk import pose_trunk


def generate_gait(anatomy: Anatomy, recipe: GaitRecipe, name: str | None = None) -> Clip:
    """One looping stride, in place, with its true speed and contacts."""
    pattern = recipe.pattern
    timing = time_gait(anatomy.at_ease, recipe, pattern)
    plan = Plan(anatomy.at_ease, recipe, pattern, timing, anatomy.neutral is None)
    poses = pose_extremities(plan, (paddle if pattern.swims else pose_legs)(plan, pose_trunk(plan)))[
        :: timing.samples_per_frame
    ]
    return Clip(
        name or recipe.clip_name,
        np.concatenate([poses, poses[:1]]),
        recipe.fps,
        loop=True,
        velocity=(float(timing.velocity[0]), float(timing.velocity[1])),
        turn_rate=timing.turn_rate,
        contacts=((),) * len(FEET) if pattern.swims else timing.contacts,
        gait=pattern.family,
        variant=recipe.variant,
        origin="generated",
        recipe=recipe.to_json(),
    )
