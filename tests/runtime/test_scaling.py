"""Scale and Constant keys beside rigid poses."""

import numpy as np
import pytest

from footfall.runtime import Clip, Skeleton, quat, rigid
from footfall.runtime.channels import Channel
from footfall.runtime.scaling import SMALLEST, decomposed, model_matrices, to_inherited

CHAIN = Skeleton(tuple("abcd"), [-1, 0, 1, 2], [rigid.IDENTITY, *[[1, 0, 0, 0, 0, 0.3, 0.1]] * 3])


def engine(local, scales):
    """Model matrices as glTF defines them."""
    matrices = rigid.to_matrix(local.astype(float))
    matrices[..., :3, :3] *= scales[..., None, :]
    for bone in range(1, len(CHAIN)):
        matrices[:, bone] = matrices[:, bone - 1] @ matrices[:, bone]
    return matrices


def turned(poses=5):
    local = np.tile(CHAIN.rest, (poses, 1, 1))
    local[:, 1:, :4] = quat.from_vector(np.random.default_rng(0).uniform(-0.5, 0.5, (poses, 3, 3)))
    return local


@pytest.mark.parametrize("scale", [(1.3, 0.7, 1.1), (2, 2, 2), (-1, 1, 1), (1, 1, -0.5)])
def test_inherited_scale_is_kept_exactly_and_joints_need_none(scale):
    local, scales = turned(), np.ones((5, 4, 3))
    scales[:, 1], scales[2:, 2] = scale, (1, 1.2, 1)
    wanted = engine(local, scales)
    poses, found, shear = decomposed(CHAIN, wanted)
    assert found == pytest.approx(scales, abs=1e-5)
    assert shear.max() < 1e-5
    assert CHAIN.to_model(poses)[..., 4:] == pytest.approx(wanted[..., :3, 3], abs=1e-5)
    assert model_matrices(CHAIN, poses, found) == pytest.approx(wanted, abs=1e-5)
    assert engine(to_inherited(CHAIN, poses, found), found) == pytest.approx(wanted, abs=1e-5)


def test_a_bone_scaled_to_nothing_keeps_its_children_ready_to_come_back():
    local, scales = turned(), np.ones((5, 4, 3))
    scales[:2, 1] = 0
    poses, found, _ = decomposed(CHAIN, engine(local, scales))
    assert found[:2, 1] == pytest.approx(SMALLEST)
    assert (found[:, 2:] == 1).all()
    assert to_inherited(CHAIN, poses, found)[..., 4:] == pytest.approx(local[..., 4:], abs=1e-5)


def stepped(loop=False):
    poses = np.tile(CHAIN.rest, (3, 1, 1))
    poses[1, 1:3, 4] = 1
    holds = {Channel("location", 1): [True, True], Channel("shape", "Blink"): [True, False]}
    return Clip("nod", poses, 2, loop, curves={Channel("shape", "Blink"): [[0], [1], [0]]}, holds=holds)


def test_held_channels_step_while_the_others_slide():
    phases = np.array([0.25, 0.5, 0.75, 1])
    assert stepped().sample(phases)[:, 1:3, 4].T.tolist() == [[0, 1, 1, 0], [0.5, 1, 0.5, 0]]
    assert stepped().sample_curves(phases)[Channel("shape", "Blink")].ravel().tolist() == [0, 1, 0.5, 0]


def test_steps_survive_sampling_again_round_a_loop():
    again = stepped(loop=True).at(np.linspace(0.25, 1.25, 5))
    assert again.poses[:, 1, 4].tolist() == [0, 1, 1, 0, 0]
    assert again.holds[Channel("location", 1)].tolist() == [True, False, True, False]
