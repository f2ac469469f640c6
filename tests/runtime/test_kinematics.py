import numpy as np
import pytest

from footfall.runtime import quat, rigid
from footfall.runtime.arrays import normalize
from footfall.runtime.kinematics import Kinematics


def random_poses(rng, *shape):
    return rigid.make(normalize(rng.normal(size=(*shape, 4))), rng.normal(size=(*shape, 3)))


def bone_by_bone(parents, local):
    model = local.copy()
    for bone in range(1, len(parents)):
        model[..., bone, :] = rigid.compose(model[..., parents[bone], :], local[..., bone, :])
    return model


@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 3), (700,)])
@pytest.mark.parametrize("bones", [1, 2, 17, 40])
@pytest.mark.parametrize("reach", [1, 5])
def test_any_number_of_poses_matches_composing_bone_by_bone(shape, bones, reach):
    rng = np.random.default_rng(bones)
    parents = np.array([-1, *(rng.integers(max(0, bone - reach), bone) for bone in range(1, bones))])
    local = random_poses(rng, *shape, bones)
    expected = bone_by_bone(parents, local)

    np.testing.assert_allclose(Kinematics(parents, np.arange(bones))(local), expected, atol=1e-9)
    some = rng.integers(bones, size=(2, 3))
    np.testing.assert_allclose(Kinematics(parents, some)(local), expected[..., some, :], atol=1e-9)


def test_a_product_too_large_for_one_piece_matches_its_rows():
    a, b = random_poses(np.random.default_rng(0), 2, 9000)[..., :4]
    np.testing.assert_allclose(quat.multiply(a, b)[::1000], quat.multiply(a[::1000], b[::1000]), atol=1e-12)
