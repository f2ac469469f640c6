import numpy as np
import pytest
from animals import skin_of

from footfall.runtime import Graph, Herd, MeshGround, compile_graph, fit_collider
from footfall.runtime.graph.nodes import RestPose

EDGE = 12


@pytest.fixture(scope="module")
def collider(wolf):
    return fit_collider(wolf, skin_of("wolf")[0])


@pytest.fixture(scope="module")
def yard(wolf, collider):
    """Seven animals, each walking towards -Y at something else. Gives the last herd, and `[tick, animal]` outlines."""
    gap = 0.55 * collider.width
    blocks = [
        (-EDGE, EDGE, -EDGE, EDGE, 0, 0),
        (-10.05, -10, -9, 5, 0, 3),
        (-8, -7 - gap, -2, -1, 0, 1),
        (-7 + gap, -6, -2, -1, 0, 1),
        (-5, -3, -1.5, -1.2, 0, 0.12),
        (-2, 2, -3, -1.5, 0, 2),
        (3, 5, -2, -1, 1.5, 1.7),
    ]
    corners = [
        [(x0, y0, z), (x1, y0, z), (x1, y1, z), (x0, y1, z)] for x0, x1, y0, y1, *heights in blocks for z in heights
    ]
    faces = np.arange(4 * len(corners)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    program = compile_graph(Graph((RestPose("rest"),), "rest"), wolf, [])
    herd = Herd(program, 7, MeshGround(np.reshape(corners, (-1, 3)), faces))
    herd.collider, headings = collider, [-0.6, 0, 0, 0, 0, 0, 0]
    herd.place([(-9, 3), (-7.08, 0), (-4, 0), (0, 0), (4, 0), (8, -10), (30, 0)], headings)
    herd.move([4, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5], heading=headings)
    outlines = []
    for _ in range(210):
        herd.step()
        turned = collider.outline * np.exp(1j * herd.headings)[:, None]
        outlines.append(turned + (herd.roots[:, 4:6] @ (1, 1j))[:, None])
    return herd, np.array(outlines)


@pytest.mark.parametrize("has_skin", [True, False])
def test_the_hull_is_closed_convex_and_bevelled(wolf, collider, has_skin):
    hull = collider if has_skin else fit_collider(wolf)
    points, corners = hull.vertices, hull.vertices[hull.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert len(hull.triangles) == 2 * len(points) - 4 <= 44
    assert np.einsum("ti,tpi->tp", normals, points - corners[:, :1]).max() < 1e-9
    assert np.ptp(points[points[:, 2] == 0, 1]) < 0.7 * hull.length
    assert hull.width < wolf.body_length < hull.length


def test_it_slides_along_a_thin_wall_at_speed(yard):
    herd, outlines = yard
    assert outlines[:, 0].real.min() > -10.001
    assert herd.speeds[0] > 3.5 and herd.roots[0, 5] < -5


@pytest.mark.parametrize("animal", [1, 2, 4, 6], ids=["narrow gap", "log", "under a bridge", "no ground"])
def test_it_gets_past(yard, animal):
    assert yard[0].roots[animal, 5] < -4


@pytest.mark.parametrize(("animal", "limit", "half"), [(3, -1.5, 2), (5, -EDGE, EDGE)], ids=["wall", "cliff"])
def test_it_goes_up_to_but_not_past(yard, animal, limit, half):
    corners = yard[1][:, animal]
    assert corners[np.abs(corners.real) < half].imag.min() == pytest.approx(limit + 0.01, abs=0.011)
    assert yard[0].roots[animal, 6] == pytest.approx(0, abs=0.01)
