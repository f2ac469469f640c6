"""The wolf on uneven ground, judged by its skinned soles."""

from dataclasses import replace

import numpy as np
import pytest
from watching import world

from footfall.addon.authoring.actions.slopes import missing_slope_poses, slope_pose
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.terrain_layers import GIVE_WAY, with_terrain
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.authoring.scenario.courses import Section, distance_to, sheet, track
from footfall.runtime import FootfallError, Graph, Herd, MeshGround, compile_graph, quat, rigid
from footfall.runtime.arrays import LEFT, UP, length
from footfall.runtime.feet.legs import LegSolver
from footfall.runtime.feet.toes import footprints, toe_shares

AHEAD, LEFTWARD, BACK = 0, np.pi / 2, np.pi


@pytest.fixture(scope="module")
def clips(wolf, wolf_clips):
    return [*wolf_clips, *missing_slope_poses(wolf, [])]


@pytest.fixture(scope="module")
def full(wolf, clips):
    return program_of(wolf, clips)


def program_of(anatomy, clips, method=None):
    return compile_graph(with_terrain(default_graph(clips), clips, method), anatomy, clips)


def ramp(degrees):
    """Rising towards -Y."""
    y, x = np.meshgrid([-99.0, 99], [-99.0, 99], indexing="ij")
    return MeshGround(*sheet(np.stack([x, y, -y * np.tan(np.radians(degrees))], axis=-1)))


@pytest.mark.parametrize("is_hilly", [False, True])
def test_poses_ten_kilometres_from_the_origin_are_those_at_the_origin(full, is_hilly):
    y, x = np.mgrid[-12:13, -12:13].astype(float)
    hills, herds, far = np.stack([x, y, 0.5 * np.sin(x / 2) * np.cos(y / 3)], axis=-1), [], np.array([1e4, -1e4, 0])
    for offset in (0 * far, far):
        herds.append(herd := Herd(full, 2, MeshGround(*sheet(hills + offset)) if is_hilly else None))
        herd.place(np.add(offset[:2], (0.37, 0.21)), [0.3, 2])
        herd.move([full.speeds["walk"], full.speeds["trot"]], turn=0.4)
        herd.advance(1)
    assert herds[0].speeds.min() > 0.5
    np.testing.assert_allclose(herds[1].poses, herds[0].poses, atol=1e-5)
    np.testing.assert_allclose(herds[1].roots - np.pad(far, (4, 0)), herds[0].roots, atol=1e-7)


class Run:
    """`[tick, animal, ...]` of a herd that plays on, in hip heights."""

    def __init__(self, herd, seconds):
        anatomy, frames = herd.program.anatomy, []
        for _ in range(round(seconds * 60)):
            herd.step()
            frames.append((world(herd), herd.contacts > 0.99))
        self.model, self.down = map(np.array, zip(*frames, strict=True))
        soles, size = anatomy.sole_points(self.model), anatomy.hip_height
        self.heights = (soles[..., 2] - herd.ground.probe(soles + 50 * UP).heights).min(-1) / size
        steps = length(np.diff(footprints(soles, toe_shares(anatomy))[..., :2], axis=0)) / size
        self.slide = (steps * self.down[1:] * self.down[:-1]).max()
        solver = LegSolver(anatomy)
        joints = self.model[..., solver.chain, :]
        self.extension = (length(joints[..., -1, 4:] - joints[..., 0, 4:]) / solver.span(joints)).max()
        links = np.diff(joints[..., :3, 4:], axis=-2)
        bends = np.degrees(length(quat.to_vector(quat.between(links[..., 0, :], links[..., 1, :]))))
        self.knee_jump = np.abs(np.diff(bends, 2, axis=0)).max()


def walking(program, ground, places, headings=AHEAD, gait="walk", pace=1.0):
    herd = Herd(program, len(places), ground)
    herd.place(places, headings)
    herd.move(program.speeds[gait] * pace)
    return herd


def test_feet_hold_and_swing_clear_up_down_and_across_thirty_degrees(full):
    level = Run(walking(full, ramp(0), [(0, 0)]), 1.6)
    run = Run(walking(full, ramp(30), [(0, 0)] * 4, [AHEAD, BACK, LEFTWARD, 0.8]), 1.6)
    assert run.slide < 0.004
    assert run.heights.min() > -0.01
    assert run.heights[run.down].max() < 0.015
    assert (run.heights.max(0) > 0.7 * level.heights.max(0)).all()
    assert run.extension < 0.996
    assert run.knee_jump < 2.5 * level.knee_jump


@pytest.mark.parametrize("reverse", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_no_sole_goes_through_a_riser_at_any_phase(wolf, clips, full, reverse):
    anatomy = reverse_anatomy(wolf) if reverse else wolf
    program = program_of(anatomy, [convert_clip(clip, wolf, anatomy) for clip in clips]) if reverse else full
    sections = [Section(1.5), Section(risers=4)]
    top = distance_to(wolf, sections, 2) + 0.7
    starts = [(0, -0.07 * n) for n in range(5)] + [(0, -top - 0.07 * n) for n in range(5)]
    herd = walking(program, MeshGround(*track(wolf, sections)), starts, [AHEAD] * 5 + [BACK] * 5, pace=0.8)
    run = Run(herd, 3.2)
    assert (np.ptp(run.model[:, :, 0, 6], axis=0) > 0.4 * wolf.hip_height).all()
    assert run.heights.min() > -0.02
    assert run.heights[run.down].max() < 0.02
    assert run.slide < 0.005
    assert run.extension < 0.996
    hips = length(run.model[..., anatomy.tops[2], 4:] - run.model[..., anatomy.spine[0], 4:])
    assert np.ptp(hips) < 0.02 * wolf.hip_height


def test_the_trunk_gives_way_to_feet_in_dips(wolf, full):
    y, x = np.meshgrid(*[[-2, -1e-3, 1e-3, 2]] * 2, indexing="ij")
    is_dip = x * y > 0
    # The edge runs between the fore and the hind feet, so that no heel rests on it.
    y = y + 0.15 * wolf.hip_height
    herd = Herd(full, 1, MeshGround(*sheet(np.stack([x, y, -0.5 * wolf.hip_height * is_dip], axis=-1))))
    assert Run(herd, 0.5).heights[-1].max() < 0.015
    herd.switch(GIVE_WAY, False)
    assert Run(herd, 0.05).heights[-1].max() > 0.05


def test_each_method_carries_the_body_its_own_way(wolf, clips):
    def carriage(method):
        herd = Herd(program_of(wolf, clips, method), 2, ramp(30))
        herd.place((0, 0), [AHEAD, LEFTWARD])
        tops = wolf.skeleton.to_model(herd.poses)[:, wolf.tops, 4:]
        across = tops[1, 2] - tops[1, 3]
        return tops[0, :, 1].mean() / wolf.hip_height, abs(np.degrees(np.arcsin(across[2] / length(across))))

    (tilt_back, tilt_roll), (pitch_back, pitch_roll), (full_back, full_roll) = map(carriage, ("tilt", "pitch", "full"))
    assert tilt_roll == pytest.approx(30, abs=4)
    assert pitch_roll < 4 < full_roll < 15
    assert pitch_back == pytest.approx(tilt_back, abs=0.01)
    assert full_back < tilt_back - 0.15


def test_an_edit_to_a_slope_pose_shows_on_its_slope_alone(wolf, clips, full):
    pose = slope_pose(wolf, "pitch_up")
    poses = pose.poses.copy()
    poses[:, wolf.head, :4] = quat.multiply(poses[:, wolf.head, :4], quat.about(LEFT, 0.5))
    edited = program_of(wolf, [replace(pose, poses=poses) if clip.name == pose.name else clip for clip in clips])
    for degrees, turn in ((30, 0.5), (22.5, 0.25), (10, 0)):
        before, after = (Herd(program, 1, ramp(degrees)).poses[0, wolf.head] for program in (full, edited))
        assert length(quat.to_vector(rigid.difference(before, after)[:4])) == pytest.approx(turn, abs=0.02)


def test_holes_cliffs_walls_and_bridges(wolf, full):
    def slab(x, near, far, height):
        return sheet(np.array([[(x + side, y, height) for side in (-2, 2)] for y in (far, near)], float))

    slabs = [slab(0, 2, -1, 0), slab(10, 2, -1, 0), slab(10, -1, -99, -3), slab(20, 2, -99, 0), slab(20, -1, -99, 1.5)]
    faces = np.concatenate([piece.faces + 4 * index for index, piece in enumerate(slabs)])
    ground = MeshGround(np.concatenate([piece.vertices for piece in slabs]), faces)
    herd = walking(full, ground, [(0, 0), (10, 0), (20, 0), (50, 0)], gait="trot")
    run = Run(herd, 2.6)
    assert np.isfinite(run.model).all()
    np.testing.assert_allclose(herd.roots[:, 6], [0, -3, 0, 0], atol=0.01)
    assert np.diff(run.model[:, 1, 0, 6]).min() > -np.sqrt(2 * 9.81 * 3) / 60 * 1.1
    assert length(run.model[..., 4:] - run.model[:, :, :1, 4:]).max() < 2.5 * wolf.hip_height


def test_a_replay_and_a_lone_animal_match_the_herd(wolf, full):
    ground = MeshGround(*track(wolf, [Section(0.7), Section(risers=3)]))
    herd, lone = walking(full, ground, [(0, 0), (0.5, -0.4)]), walking(full, ground, [(0, 0)])
    herd.advance(0.4)
    moment = herd.snapshot()
    herd.advance(0.4)
    first = herd.poses.copy()
    herd.restore(moment)
    herd.advance(0.4)
    lone.advance(0.8)
    np.testing.assert_array_equal(herd.poses, first)
    np.testing.assert_allclose(lone.poses[0], first[0], atol=1e-3)


def test_new_ground_takes_the_animal_at_once(full):
    herd = walking(full, None, [(0, -10)])
    herd.advance(0.2)
    herd.ground = ramp(20)
    assert Run(herd, 0.1).heights.min(-1) == pytest.approx(0, abs=0.02)


def test_bad_settings_are_named(wolf, clips):
    graph = default_graph(clips)
    assert Graph.from_json(graph.to_json()) == graph
    with pytest.raises(FootfallError, match="tilt, pitch, full"):
        with_terrain(graph, clips, "hover")
    nodes = tuple(replace(node, feet="Gaits") if node.name == GIVE_WAY else node for node in graph.nodes)
    with pytest.raises(FootfallError, match=r"Give Way.*not a foot placement"):
        compile_graph(replace(graph, nodes=nodes), wolf, clips)
    for settings in ({}, {"length": np.nan}, {"length": 1, "climb": 90}, {"risers": 2, "tread": 0}):
        with pytest.raises(FootfallError):
            Section(**settings)
