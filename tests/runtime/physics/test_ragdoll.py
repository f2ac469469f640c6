import json
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from animals import animal, skin_of

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.rig.ragdoll import fit_ragdoll
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.authoring.timing.travel import with_root_motion
from footfall.runtime import rigid
from footfall.runtime.arrays import GRAVITY, length
from footfall.runtime.errors import FootfallError
from footfall.runtime.motion.ground import FlatGround, Hits
from footfall.runtime.physics.ragdoll import Ragdoll
from footfall.runtime.physics.setup import RagdollSetup
from footfall.runtime.physics.solver import Drive, Solver
from footfall.runtime.skeleton import Skeleton

DT = 1 / 60
GROUND = FlatGround()


class Void:
    def probe(self, points):
        return Hits(np.full(points.shape[:-1], np.nan), np.full(points.shape, np.nan))


@cache
def wolf(length=None, gait="gallop", fps=30):
    """The wolf scaled to a body length, a travelling clip of it, and its solver."""
    anatomy = animal("wolf")
    scale = length / anatomy.body_length if length else 1
    skeleton = Skeleton(
        anatomy.skeleton.names, anatomy.skeleton.parents, anatomy.skeleton.rest * ([1] * 4 + [scale] * 3)
    )
    anatomy = replace(anatomy, skeleton=skeleton, soles=replace(anatomy.soles, points=anatomy.soles.points * scale))
    clip = with_root_motion(anatomy, generate_gait(anatomy, GaitRecipe(gait, fps=fps)))
    points, bones, _ = skin_of("wolf")
    return anatomy, clip, Solver(Ragdoll(fit_ragdoll(anatomy, points * scale, bones[:, 0], [clip]), anatomy))


def started(solver, clip, frames):
    joints = solver.ragdoll.joints(rigid.IDENTITY, clip.poses)
    return solver.start(joints[1:][frames], solver.ragdoll.velocities(joints[:-1], joints[1:], 1 / clip.fps)[frames])


@pytest.mark.parametrize(("size", "fps"), [(0.2, 30), pytest.param(3.0, 7, marks=pytest.mark.slow)])
def test_a_fall_from_every_gallop_frame_gains_no_energy_keeps_its_joints_and_settles(size, fps):
    anatomy, clip, solver = wolf(size, fps=fps)
    state = started(solver, clip, np.s_[:])
    energies = [solver.energy(state)]
    for _ in range(round(13 * solver.time / DT)):
        state = solver.step(state, GROUND, DT)
        energies.append(solver.energy(state))
    assert (np.diff(energies, axis=0) < 1e-3 * energies[0]).all()
    assert solver.restlessness(state).max() < 0.02
    assert np.degrees(solver.ragdoll.beyond_limits(state["joints"]).max()) < 3

    local = solver.ragdoll.poses(state["joints"], clip.poses[1:, 0].astype(float), clip.poses[1:])
    jointed = solver.ragdoll.bones[1:]
    assert length(local[:, jointed, 4:] - clip.poses[1:, jointed, 4:]).max() < 1e-4 * size
    model = anatomy.skeleton.to_model(local)
    assert model[:, anatomy.spine[-1], 6].max() < 0.7 * anatomy.hip_height
    assert anatomy.sole_points(model)[..., 2].min() > -0.05 * size


def test_in_the_air_it_keeps_its_momentum_and_falls_at_gravity():
    _, clip, solver = wolf()
    state = before = started(solver, clip, [2])
    for _ in range(20):
        state = solver.step(state, Void(), DT)
    start, end = (
        solver.ragdoll.mass @ each["velocities"][0, :, 3:] / solver.ragdoll.mass.sum() for each in (before, state)
    )
    assert end - start == pytest.approx([0, 0, -20 * DT * GRAVITY], abs=1e-6)


def test_one_animal_falls_the_same_alone_and_in_a_herd():
    _, clip, solver = wolf()
    alone, herd = started(solver, clip, [5]), started(solver, clip, [1, 5])
    for _ in range(10):
        alone, herd = solver.step(alone, GROUND, DT), solver.step(herd, GROUND, DT)
    assert alone["joints"][0] == pytest.approx(herd["joints"][1], abs=1e-6)


def test_motors_keep_a_jolted_animal_running_and_a_limp_part_hangs():
    anatomy, clip, solver = wolf(gait="trot", fps=60)
    doll = solver.ragdoll
    joints = doll.joints(rigid.IDENTITY, clip.poses)
    state = started(solver, clip, [0, 0, 0])
    state["velocities"][1, :, 3] += 2.0
    strength = np.ones((3, len(doll.bones)))
    strength[1] = 0.5
    strength[2, [part.group in ("neck", "head") for part in doll.setup.parts]] = 0
    strays = []
    for before, after in pairwise(joints[1:]):
        state = solver.step(state, GROUND, DT, Drive(np.stack([after] * 3), np.stack([before] * 3), strength))
        strays.append(
            length(doll.to_world(state["joints"])[..., 4:] - doll.to_world(after)[..., 4:]) / anatomy.hip_height
        )
    strays = np.array(strays)
    assert strays[:, 0].max() < 0.06
    assert strays[:, 1, 0].max() > 0.025 > strays[-1, 1, 0]
    assert strays[-1, 2, doll.bones.tolist().index(anatomy.head)] > 0.1


def test_poses_pass_through_a_ragdoll_unchanged_on_either_skeleton():
    anatomy, clip, solver = wolf()
    reverse = reverse_anatomy(anatomy)
    for skeleton, poses in ((anatomy, clip.poses), (reverse, convert_clip(clip, anatomy, reverse).poses)):
        doll, roots = Ragdoll(solver.ragdoll.setup, skeleton), np.tile(rigid.IDENTITY, (len(poses), 1))
        joints = doll.joints(roots, poses)
        assert doll.beyond_limits(joints).max() == 0
        assert rigid.to_matrix(doll.poses(joints, roots, poses)) == pytest.approx(rigid.to_matrix(poses), abs=1e-4)


def test_the_fit_has_a_plausible_mass_and_works_without_a_skin():
    anatomy, _, solver = wolf()
    assert 30 < solver.ragdoll.mass.sum() < 80
    bare = fit_ragdoll(anatomy, np.empty((0, 3)), np.empty(0, int))
    assert [part.bone for part in bare.parts] == [part.bone for part in solver.ragdoll.setup.parts]
    assert 15 < sum(part.mass for part in bare.parts) < 120


def test_a_set_up_survives_json_and_a_bad_one_names_its_part():
    setup = wolf()[2].ragdoll.setup
    data = json.loads(json.dumps(setup.to_json()))
    assert RagdollSetup.from_json(data) == setup
    data["parts"][3]["radius"] = 0
    with pytest.raises(FootfallError, match=setup.parts[3].bone):
        RagdollSetup.from_json(data)
