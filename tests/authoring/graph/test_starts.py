from dataclasses import replace

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.graph.own_actions import role_of
from footfall.addon.authoring.graph.starts import PARTS, start_or_stop
from footfall.runtime import FootfallError, rigid


@pytest.mark.parametrize("part", PARTS)
def test_a_start_or_a_stop_joins_the_stance_and_the_gaits_first_frame(part):
    wolf = animal("wolf")
    gait = generate_gait(wolf, GaitRecipe("trot"))
    clip = start_or_stop(wolf, gait, part)
    assert (clip.name, clip.kind, clip.source, role_of(clip)) == (f"trot_{part}", "one_shot", "trot", None)

    from_stance = clip.poses if part == "start" else clip.poses[::-1]
    np.testing.assert_allclose(rigid.to_matrix(from_stance[-1, 1:]), rigid.to_matrix(gait.poses[0, 1:]), atol=1e-4)
    body = wolf.at_ease.skeleton.rest[wolf.body]
    np.testing.assert_allclose(from_stance[0, wolf.body], body, atol=0.01)
    speeds = np.abs(np.diff(from_stance[:, 0, 5])) * clip.fps
    assert speeds[[0, -1]] == pytest.approx([0, gait.speed], abs=0.1)

    toes = wolf.sole_points(wolf.skeleton.to_model(clip.poses))
    down = toes[..., 2].min(-1) < 0.002 * wolf.body_length
    assert (down == clip.planted(clip.phases)).mean() > 0.85
    steps = np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1).min(-1) * down[1:] * down[:-1]
    assert steps.sum() < 0.03 * abs(clip.poses[-1, 0, 5])


def test_only_a_forward_loop_has_a_start():
    wolf = animal("wolf")
    for clip in (generate_gait(wolf, GaitRecipe("backward")), replace(generate_gait(wolf, GaitRecipe()), loop=False)):
        with pytest.raises(FootfallError, match="travels forward"):
            start_or_stop(wolf, clip, "start")
