"""Families: one gait at several speeds and looks, all with the same footfalls, so that any blend of them is clean."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.errors import FootfallError
from .recipe import GaitRecipe
from .timing import FEWEST_FRAMES, time_gait

LOOKS = (90.0, 180.0)
_MOST_SPEEDS = 12
# The default range, as shares of the recipe's own speed.
_SLOWEST, _FASTEST = 0.3, 1.7


def family_recipes(
    anatomy: Anatomy,
    recipe: GaitRecipe,
    *,
    speeds: int | Sequence[float] = 4,
    looks: Sequence[float] = LOOKS,
    name: str | None = None,
) -> dict[str, GaitRecipe]:
    """Recipes by clip name: `recipe` at each speed, looking ahead and by each of `looks` degrees to either side.

    `speeds` is a list in metres a second, or how many to space in equal ratios. That puts them closest together at
    the slow end, where a poor blend shows most.
    """
    pattern = recipe.pattern
    if pattern.turns or pattern.heading or pattern.swims:
        raise FootfallError(
            f"Gait '{recipe.clip_name}' does not step forward, so it has no family. Choose one that does."
        )
    timing = time_gait(anatomy, recipe, pattern)
    count = speeds if isinstance(speeds, int) else len(set(speeds))
    if not 2 <= count <= _MOST_SPEEDS:
        raise FootfallError(f"A family needs 2 to {_MOST_SPEEDS} different speeds, not {count}.")
    if isinstance(speeds, int):
        # Strides quicken with speed, and a small animal's must still fill enough frames.
        fastest = min(_FASTEST, max(0.8 * timing.frames / FEWEST_FRAMES, 1))
        speeds = [float(f"{timing.speed * share:.3g}") for share in np.geomspace(_SLOWEST, fastest, count)]

    name = name or f"{recipe.gait}_blend"
    shared = replace(
        recipe,
        family=name,
        stride=None,
        frequency=None,
        phases=tuple(timing.land.tolist()),
        duty=tuple(timing.duty.round(3).tolist()),
    )
    angles = [0.0, *(side * look for look in sorted({abs(look) for look in looks} - {0}) for side in (1, -1))]
    recipes = {}
    for number, speed in enumerate(sorted(set(speeds)), 1):
        for look in angles:
            member = replace(shared, speed=speed, look=look)
            recipes[f"{name}_{number}{member.look_suffix}"] = member
    return recipes
