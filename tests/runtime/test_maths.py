import json

import numpy as np
import pytest

from footfall.runtime import quat, rigid
from footfall.runtime.arrays import FORWARD, LEFT, UP, normalize
from footfall.runtime.clip import Clip
from footfall.runtime.errors import FootfallError
from footfall.runtime.skeleton import Skeleton


def transforms(seed, *shape):
    random = np.random.default_rng(seed)
    return rigid.make(normalize(random.normal(size=(*shape, 4))), random.normal(size=(*shape, 3)))


def test_a_quarter_turn_about_up_takes_forward_to_left():
    assert quat.rotate(quat.about(UP, np.pi / 2), FORWARD) == pytest.approx(LEFT, abs=1e-6)


def test_transforms_compose_as_their_matrices_do():
    a, b = transforms(1, 5, 3), transforms(2, 3)
    assert rigid.to_matrix(rigid.compose(a, b)) == pytest.approx(rigid.to_matrix(a) @ rigid.to_matrix(b))
    assert rigid.relative(a, rigid.compose(a, b)) == pytest.approx(np.broadcast_to(b, a.shape))


@pytest.mark.parametrize("axis", [LEFT, FORWARD, UP])
def test_half_turns_survive_a_matrix(axis):
    matrix = quat.to_matrix(quat.about(axis, np.pi))
    assert quat.to_matrix(quat.from_matrix(matrix)) == pytest.approx(matrix, abs=1e-6)


def test_scale_is_dropped_from_a_matrix():
    matrix = rigid.to_matrix(transforms(3, 8))
    assert rigid.to_matrix(rigid.from_matrix(matrix @ np.diag([2, 0.5, 3, 1]))) == pytest.approx(matrix)


def test_turns_between_degenerate_directions_are_none():
    assert quat.between(UP, np.zeros(3)) == pytest.approx(quat.IDENTITY)
    assert quat.between(UP, -UP) == pytest.approx(quat.IDENTITY)
    assert quat.to_vector(quat.from_vector(np.zeros(3))) == pytest.approx(np.zeros(3))


def test_blending_with_a_negated_quaternion_changes_nothing():
    q = transforms(4, 6)[:, :4]
    assert quat.blend(q, -q, 0.5) == pytest.approx(q)


def test_a_base_plus_its_difference_is_the_pose():
    base, pose = transforms(5, 9), transforms(6, 9)
    assert rigid.to_matrix(rigid.add(base, rigid.difference(base, pose))) == pytest.approx(rigid.to_matrix(pose))


def test_a_clip_of_a_full_turn_never_flips():
    turn = quat.align(quat.about(UP, np.linspace(0, 2 * np.pi, 13)), quat.IDENTITY)
    rotations = Clip("turn", rigid.make(turn, np.zeros(3))[:, None], 30).poses[:, 0, :4]
    assert ((rotations[1:] * rotations[:-1]).sum(1) > 0).all()


def test_a_contact_wraps_round_a_loop_and_survives_json():
    clip = Clip("walk", transforms(7, 3, 1), 30, loop=True, contacts=(((0.8, 1.2),), (), (), ()))
    again = Clip.from_metadata(json.loads(json.dumps(clip.metadata())), clip.poses)
    assert again.planted(np.array([0.1, 0.5, 0.9]))[:, 0].tolist() == [True, False, True]
    assert again.metadata() == clip.metadata()


def test_a_clip_with_a_nan_is_refused_by_name():
    with pytest.raises(FootfallError, match="'broken'"):
        Clip("broken", np.full((2, 1, 7), np.nan), 30)


@pytest.mark.parametrize(
    ("names", "parents", "culprit"),
    [("abc", [-1, 2, 0], "'b'"), ("abc", [-1, 0, -1], "'c'"), ("aba", [-1, 0, 0], "'a'")],
)
def test_a_skeleton_that_is_not_one_ordered_tree_is_refused(names, parents, culprit):
    with pytest.raises(FootfallError, match=culprit):
        Skeleton(tuple(names), np.array(parents), transforms(8, 3))
