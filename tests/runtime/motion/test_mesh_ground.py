import numpy as np
import pytest

from footfall.addon.authoring.scenario.courses import sheet
from footfall.runtime import FootfallError, MeshGround


def square(half, height, centre=(0, 0)):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half + centre
    return np.column_stack([corners, np.full(4, height)])[[(0, 1, 2), (0, 2, 3)],]


def soup(*triangles):
    corners = np.concatenate(triangles).reshape(-1, 3)
    return MeshGround(corners, np.arange(len(corners)).reshape(-1, 3))


def test_a_probe_finds_what_testing_every_triangle_finds():
    random = np.random.default_rng(0)
    corners = random.uniform(-5, 5, (300, 1, 3)) + random.normal(size=(300, 3, 3)) * 10 ** random.uniform(
        -1.5, 0.7, (300, 1, 1)
    )
    points = random.uniform(-6, 6, (5000, 3))
    edges = (corners[:, 1:] - corners[:, :1]).swapaxes(1, 2)
    shares = np.einsum("tij,ptj->pti", np.linalg.inv(edges[:, :2]), points[:, None, :2] - corners[:, 0, :2])
    heights = corners[:, 0, 2] + (shares * edges[:, 2]).sum(-1)
    is_hit = (shares >= 0).all(-1) & (shares.sum(-1) <= 1) & (heights <= points[:, 2:])
    expected = np.fmax.reduce(np.where(is_hit, heights, np.nan), axis=1)
    assert 0.2 < np.isnan(expected).mean() < 0.8
    np.testing.assert_allclose(soup(corners).probe(points).heights, expected, atol=1e-8)


def test_a_bridge_is_ground_only_from_above_and_either_winding_counts():
    ground = soup(square(50, 0), square(1, 2)[:, ::-1])
    hits = ground.probe(np.array([(0, 0, 3), (0, 0, 2), (0, 0, 1), (0, 0, -1), (60, 0, 1), (np.nan, 0, 1.0)]))
    np.testing.assert_array_equal(hits.heights, [2, 2, 0, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(hits.normals, [(0, 0, 1)] * 6)
    ground.remove(slice(2, 4))
    assert ground.probe(np.array([0, 0, 3.0])).heights == 0


def test_no_point_falls_through_a_seam_ten_kilometres_out():
    y, x = np.mgrid[:20, :20] * 0.25 + 1e4
    points = np.stack([x, y, (x - 1e4) * 0.5], axis=-1)
    hits = MeshGround(*sheet(points)).probe(points + np.array([0, 0, 1]))
    np.testing.assert_allclose(hits.heights, points[..., 2], atol=1e-6)
    np.testing.assert_allclose(hits.normals[3, 4], np.array([-1, 0, 2]) / 5**0.5, atol=1e-6)


def test_a_dense_patch_on_a_vast_floor_does_not_crowd_the_cells():
    y, x = np.mgrid[:150, :150] * 0.01
    vertices, faces = sheet(np.stack([x, y, 0 * x + 1], axis=-1))
    ground = soup(square(1e4, 0), vertices[faces])
    assert np.diff(ground._starts).max() < 40
    np.testing.assert_allclose(ground.probe(np.array([(0.7, 0.7, 2), (9, 9, 2.0)])).heights, [1, 0])


def test_nothing_walls_and_slivers_are_no_ground():
    flat = np.array([[(0, 0, 0), (1, 0, 0), (0, 0, 1)], [(0, 0, 0), (0, 0, 0), (0, 0, 0.0)]])
    for ground in (MeshGround([], []), soup(flat)):
        assert np.isnan(ground.probe(np.array([[0.2, 0, 5]])).heights).all()
        assert ground.probe(np.zeros((0, 3))).normals.shape == (0, 3)


@pytest.mark.parametrize(
    ("vertices", "triangles"),
    [(np.eye(3), [[0, 1, 3]]), (np.eye(3), [[0, 1, 2, 0]]), (np.eye(3) * np.nan, [[0, 1, 2]]), ([1, 2], [[0, 0, 0]])],
)
def test_a_broken_mesh_is_refused(vertices, triangles):
    with pytest.raises(FootfallError, match="ground"):
        MeshGround(vertices, triangles)
