import numpy as np
import pytest

from footfall.addon.authoring.samples import SAMPLES, build_sample
from footfall.addon.authoring.samples.decimate import decimate
from footfall.addon.authoring.samples.surface import edges_of, extract_surface, face_normals
from footfall.runtime.errors import FootfallError

HIP_HEIGHTS = {
    "wolf": (0.55, 0.75),
    "cat": (0.2, 0.28),
    "horse": (1.2, 1.5),
    "boar": (0.5, 0.7),
    "deer": (0.75, 1.0),
    "bear": (0.7, 1.0),
    "elephant": (1.9, 2.5),
    "rabbit": (0.1, 0.18),
    "lizard": (0.15, 0.19),
}
# Degrees about +X, by the start of a bone's name.
EXTENDED = {"thigh": 50, "shin": -15, "upper_arm": -50, "spine": -6.25}
GATHERED = {"thigh": -50, "shin": 35, "upper_arm": 50, "forearm": -50, "metacarpus": 110, "spine": 6.25}
POSES = {"extended": EXTENDED, "gathered": GATHERED}


@pytest.fixture(params=SAMPLES)
def sample(request):
    return build_sample(request.param)


def legs_of(sample):
    """Four lists of bone indices, top to toe."""
    legs = {name: [] for name in ("shoulder_l", "shoulder_r", "thigh_l", "thigh_r")}
    tops = {}
    for index, bone in enumerate(sample.bones):
        tops[bone.name] = bone.name if bone.name in legs else tops.get(bone.parent)
        if tops[bone.name]:
            legs[tops[bone.name]].append(index)
    return list(legs.values())


def volume(vertices, faces):
    return (face_normals(vertices[faces]) * vertices[faces[:, 0]]).sum() / 6


def count_pieces(faces):
    labels = np.arange(faces.max() + 1)
    while (np.ptp(labels[faces], axis=1) > 0).any():
        np.minimum.at(labels, faces, labels[faces].min(axis=1, keepdims=True))
    return len(set(labels))


def posed(sample, angles, axis=0):
    plane = np.ix_(*2 * [[(axis + 1) % 3, (axis + 2) % 3]])
    matrices = {None: np.eye(4)}
    for bone in sample.bones:
        angle = np.radians(sum(value for stem, value in angles.items() if bone.name.startswith(stem)))
        turn = np.eye(4)
        turn[plane] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
        turn[:3, 3] = bone.head - turn[:3, :3] @ bone.head
        matrices[bone.name] = matrices[bone.parent] @ turn
    blended = np.tensordot(sample.weights, [matrices[bone.name] for bone in sample.bones], 1)
    return np.einsum("vij,vj->vi", blended[:, :3, :3], sample.vertices) + blended[:, :3, 3]


def test_an_unknown_name_lists_the_samples():
    with pytest.raises(FootfallError, match="unicorn") as refusal:
        build_sample("unicorn")
    assert all(name in str(refusal.value) for name in HIP_HEIGHTS)


@pytest.mark.parametrize("name", SAMPLES)
def test_life_size(name):
    bones = {bone.name: bone for bone in build_sample(name).bones}
    low, high = HIP_HEIGHTS[name]
    assert low < bones["thigh_l"].head[2] < high
    assert bones["head"].tail[1] < bones["chest"].head[1] < bones["pelvis"].head[1]
    assert bones["thigh_l"].head[0] > 0


def test_building_again_gives_the_same_animal():
    first, second = build_sample("rabbit"), build_sample.__wrapped__("rabbit")
    for field in ("vertices", "faces", "colours", "weights"):
        assert np.array_equal(getattr(first, field), getattr(second, field))


def test_the_shared_result_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        build_sample("wolf").vertices[0] = 0


def test_the_body_is_one_closed_outward_surface(sample):
    sides = {(a, b) for face in sample.faces.tolist() for a, b in zip(face, face[1:] + face[:1], strict=True)}
    assert len(sides) == sample.faces.size
    assert sides == {(b, a) for a, b in sides}
    assert count_pieces(sample.faces) == 1
    assert len(sample.vertices) - len(sides) // 2 + len(sample.faces) == 2
    assert volume(sample.vertices, sample.faces) > 0
    assert np.linalg.norm(face_normals(sample.vertices[sample.faces]), axis=1).min() > 0
    assert 1500 <= len(sample.faces) <= 4000


def test_every_colour_is_used(sample):
    assert set(sample.colours) == set(range(len(sample.palette)))


def test_the_sides_mirror_each_other(sample):
    x, y, z = sample.vertices.T
    left, right = np.lexsort((x, y, z)), np.lexsort((-x, y, z))
    assert np.array_equal(sample.vertices[left], sample.vertices[right] * (-1, 1, 1))
    names = [bone.name for bone in sample.bones]
    swap = {"_l": "_r", "_r": "_l"}
    twins = [names.index(name[:-2] + swap.get(name[-2:], name[-2:])) for name in names]
    assert np.array_equal(sample.weights[left], sample.weights[right][:, twins])


def test_weights_suit_a_game_engine(sample):
    assert sample.weights.min() == 0
    assert np.allclose(sample.weights.sum(axis=1), 1)
    assert (sample.weights > 0).sum(axis=1).max() <= 4
    assert sample.weights.any(axis=0).tolist() == [bone.deforms for bone in sample.bones]


def test_no_vertex_follows_two_legs(sample):
    assert sum(sample.weights[:, leg].any(axis=1) for leg in legs_of(sample)).max() == 1


@pytest.mark.parametrize(("name", "colour"), [("deer", "antler"), ("boar", "ivory"), ("elephant", "ivory")])
def test_antlers_and_tusks_do_not_bend(name, colour):
    sample = build_sample(name)
    vertices = sample.faces[sample.colours == list(sample.palette).index(colour)]
    head = [bone.name for bone in sample.bones].index("head")
    assert sample.weights[vertices, head].min() > 0.95


def test_it_stands_on_four_flat_soles_and_nothing_else(sample):
    heights = sample.vertices[:, 2]
    assert heights.min() == 0
    legs = legs_of(sample)
    feet = [bone for leg in legs for bone in leg[-2:]]
    assert not np.delete(sample.weights[heights == 0], feet, axis=1).any()
    lower_legs = [bone for leg in legs for bone in leg[-4:]]
    assert np.allclose(sample.weights[heights < 0.08 * heights.max()][:, lower_legs].sum(axis=1), 1)
    for leg in legs:
        on_sole = (heights == 0) & sample.weights[:, leg].any(axis=1)
        sole = sample.faces[on_sole[sample.faces].all(axis=1)]
        area = -face_normals(sample.vertices[sole])[:, 2].sum() / 2
        assert area > (0.04 * sample.bones[leg[0]].head[2]) ** 2


def test_elbows_point_back_and_knees_forward(sample):
    bones = {bone.name: bone for bone in sample.bones}
    for upper, lower, sign in (("upper_arm_l", "forearm_l", -1), ("thigh_l", "shin_l", 1)):
        first, second = (bones[name].tail - bones[name].head for name in (upper, lower))
        sine = np.cross(first, second)[0] / np.linalg.norm(first) / np.linalg.norm(second)
        assert sign * sine > np.sin(np.radians(10))


@pytest.mark.parametrize("pose", POSES)
def test_neither_the_legs_nor_the_back_deflate_the_body_in_a_gallop(sample, pose):
    at_rest = volume(sample.vertices, sample.faces)
    for angles in ({**POSES[pose], "spine": 0}, {"spine": POSES[pose]["spine"]}):
        assert volume(posed(sample, angles), sample.faces) == pytest.approx(at_rest, rel=0.15)


@pytest.mark.parametrize("pose", POSES)
@pytest.mark.parametrize("name", SAMPLES)
def test_no_edge_is_overstretched_in_a_gallop(name, pose):
    sample = build_sample(name)
    vertices = posed(sample, POSES[pose])
    start, end = edges_of(sample.faces)[0].T
    before, after = (np.linalg.norm(points[start] - points[end], axis=1) for points in (sample.vertices, vertices))
    hip_height = sample.bones[legs_of(sample)[2][0]].head[2]
    assert (after - before).max() < 0.2 * hip_height


def test_the_lizard_sprawls_with_its_belly_and_tail_off_the_ground():
    lizard = build_sample("lizard")
    bones = {bone.name: bone for bone in lizard.bones}
    for pair in (("upper_arm_l", "forearm_l"), ("thigh_l", "shin_l")):
        spans = np.array([bones[name].tail - bones[name].head for name in pair])
        upper, lower = spans / np.linalg.norm(spans, axis=1, keepdims=True)
        assert upper[0] > 0.9
        assert lower[2] < -0.85
        assert abs(upper @ lower) < np.sin(np.radians(10))
    x, _, z = lizard.vertices.T
    assert 0.04 < z[np.abs(x) < 0.12].min() < 0.06


@pytest.mark.parametrize("sign", [1, -1])
def test_the_lizard_keeps_its_shape_when_its_legs_sweep_and_its_spine_bends_sideways(sign):
    lizard = build_sample("lizard")
    vertices = posed(lizard, {"upper_arm": 40 * sign, "thigh": -40 * sign, "spine": -10 * sign}, axis=2)
    assert volume(vertices, lizard.faces) == pytest.approx(volume(lizard.vertices, lizard.faces), rel=0.05)
    start, end = edges_of(lizard.faces)[0].T
    before, after = (np.linalg.norm(points[start] - points[end], axis=1) for points in (lizard.vertices, vertices))
    assert (after - before).max() < 0.03


def test_noise_still_gives_a_manifold():
    grid = np.ones((9, 10, 10), np.float32)
    grid[1:-2, 2:-2, 2:-2] = np.random.default_rng(1).normal(size=(6, 6, 6))
    grid[0] = grid[1]
    vertices, faces = extract_surface(grid, np.full(3, -0.5), 1.0)
    edges, sides = edges_of(faces)
    assert np.array_equal(np.bincount(sides.ravel()), np.where(vertices[edges, 0].any(axis=1), 2, 1))


def test_decimation_keeps_a_ball_round():
    origin = np.array([-0.5, -14.5, -0.5])
    nodes = np.moveaxis(np.indices((15, 30, 30)), 0, -1) + origin
    vertices, faces = extract_surface(np.linalg.norm(nodes - (0, 0, 14), axis=-1) - 10, origin, 1.0)
    vertices, faces = decimate(vertices, faces, np.ones(len(vertices)), 200)
    assert 150 < len(faces) <= 200
    assert np.allclose(np.linalg.norm(vertices - (0, 0, 14), axis=1), 10, atol=0.3)
