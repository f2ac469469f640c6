"""Posing chains of bones."""

import numpy as np
from animals import animal

from footfall.addon.authoring.posing.body import aimed, at_rest, turns_from_rest


def test_aiming_a_chain_again_and_again_gathers_no_error():
    anatomy = animal("wolf")
    skeleton, tail = anatomy.skeleton, list(anatomy.tail)
    local = at_rest(skeleton, 1)
    local[:, tail, :4] *= 1.001
    for _ in range(100):
        local = aimed(anatomy, local, tail, turns_from_rest(skeleton, skeleton.to_model(local), tail))
    assert np.abs(local - skeleton.rest).max() < 1e-3
