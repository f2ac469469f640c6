import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.timing.retiming import repeated
from footfall.addon.authoring.timing.travel import with_root_motion
from footfall.addon.authoring.variants.splitting import marked_ranges, piece
from footfall.runtime import FootfallError


def test_a_marker_runs_to_the_next_or_through_its_end():
    markers = [(60, "sit"), (1, "walk"), (25, "bend"), (40, "Bend_End"), (500, "outside"), (80, "last frame")]
    assert marked_ranges(markers, 1, 80) == {"walk": (1, 24), "bend": (25, 40), "sit": (60, 79)}
    assert marked_ranges([], 1, 80) == {}
    with pytest.raises(FootfallError, match="Two markers"):
        marked_ranges([(1, "walk"), (9, "walk")], 1, 80)


def test_a_piece_of_a_travelling_take_starts_at_the_origin():
    wolf = animal("wolf")
    walk = generate_gait(wolf, GaitRecipe(gait="walk"))
    third = piece(wolf, with_root_motion(wolf, repeated(walk, 3)), "third", 2 / 3, 1)
    expected = wolf.skeleton.to_model(with_root_motion(wolf, walk).poses)[:, wolf.feet, 4:]
    assert third.loop
    assert np.abs(wolf.skeleton.to_model(third.poses)[:, wolf.feet, 4:] - expected).max() < 0.05 * wolf.body_length
