"""Generated jumps and brace poses."""

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.actions.bracing import brace_row
from footfall.addon.authoring.actions.jumping import LEAPS, jump
from footfall.runtime import FootfallError
from footfall.runtime.arrays import GRAVITY
from footfall.runtime.feet.toes import footprints, toe_shares


def toes(anatomy, clip):
    return footprints(anatomy.sole_points(anatomy.skeleton.to_model(clip.poses)), toe_shares(anatomy))


@pytest.mark.parametrize("style", LEAPS)
@pytest.mark.parametrize("name", ["wolf", "horse"])
def test_a_jump_leaves_from_the_hind_feet_flies_at_gravity_and_lands_on_the_fore(name, style):
    anatomy = animal(name)
    clip = jump(anatomy, style)
    down, prints = clip.planted(clip.phases), toes(anatomy, clip)
    air = np.flatnonzero(clip.poses[:, 0, 6] > 1e-4)
    assert not down[air].any()
    assert down[air[0] - 1].tolist() == [False, False, True, True]
    assert down[air[-1] + 1, 0]
    assert not down[air[-1] + 1, 2:].any()
    assert np.diff(clip.poses[air, 0, 6], 2) * clip.fps**2 == pytest.approx(-GRAVITY, rel=0.01)
    assert np.linalg.norm(np.diff(prints, axis=0), axis=-1)[down[1:] & down[:-1]].max() < 0.01 * anatomy.body_length
    assert prints[..., 2].min() > -0.01 * anatomy.hip_height


def test_a_brace_row_leans_from_right_to_left_over_still_feet():
    wolf = animal("wolf")
    row = brace_row(wolf, "brace_back")
    assert (np.diff(row.poses[:, wolf.body, 4]) > 0).all()
    assert np.ptp(toes(wolf, row), axis=0).max() < 0.005 * wolf.body_length
    with pytest.raises(FootfallError, match="sideways"):
        jump(wolf, "sideways")
