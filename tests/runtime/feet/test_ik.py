import numpy as np
import pytest

from footfall.runtime import quat, rigid
from footfall.runtime.anatomy import Anatomy, Leg, Soles
from footfall.runtime.arrays import length, normalize
from footfall.runtime.feet.legs import LegSolver
from footfall.runtime.skeleton import Skeleton

# Joints below the hip as (y, z), and whether the first points forward.
LEGS = {
    "two": ([(0.15, 0.55), (0, 0.1)], False),
    "two, dead straight": ([(0, 0.55), (0, 0.1)], True),
    "three": ([(-0.2, 0.65), (0.12, 0.35), (0.05, 0.08)], True),
    "three, dead straight": ([(0, 0.6), (0, 0.3), (0, 0.08)], True),
    "three, with a wrist": ([(0.2, 0.7), (0.18, 0.3), (0.17, 0.08)], False),
    "four": ([(-0.2, 0.68), (0.12, 0.42), (0.08, 0.16), (0.02, 0.06)], True),
    "a segment of no length": ([(-0.2, 0.6), (0.1, 0.1), (0.1, 0.1)], True),
}


def table_with(*kinds):
    """An animal whose legs are of these kinds, with every bone rolled at random."""
    points, parents, legs = [(0, 0, 0), (0, 0, 1)], [-1, 0], []
    for kind, (x, y) in zip(kinds, [(0.2, -0.6), (-0.2, -0.6), (0.2, 0.6), (-0.2, 0.6)], strict=True):
        joints, knee_forward = LEGS[kind]
        first, foot = len(points), len(points) + len(joints)
        points += [(x, y + ahead, z) for ahead, z in [(0, 1), *joints, joints[-1]]]
        parents += [1, *range(first, foot), 0]
        legs.append(Leg(None, tuple(range(first, foot)), foot, (), foot + 1, knee_forward))
    rolls = normalize(np.random.default_rng(0).normal(size=(len(points), 4)))
    rolls[0] = quat.IDENTITY
    skeleton = Skeleton.from_model(
        tuple(map(str, range(len(points)))), np.array(parents), rigid.make(rolls, np.array(points))
    )
    soles = Soles(np.zeros((4, 1, 3)), np.zeros((4, 1, 1), int), np.ones((4, 1, 1)))
    return Anatomy(skeleton, tuple(legs), (1,), (), None, (), (), soles)


def solved(anatomy, offsets, softness=0.0):
    """Model poses with every foot at `offsets` `[frame, 3]` from the top of its leg, and the targets."""
    rest = anatomy.skeleton.model_rest.astype(float)
    targets = rigid.make(rest[anatomy.feet, :4], rest[anatomy.tops, 4:] + offsets[:, None])
    local = np.tile(anatomy.skeleton.rest.astype(float), (len(offsets), 1, 1))
    return anatomy.skeleton.to_model(LegSolver(anatomy).solve(local, targets, softness)), targets


@pytest.mark.parametrize("kind", LEGS)
def test_a_sweep_of_reach_never_flips_pops_or_stretches(kind):
    anatomy = table_with(*[kind] * 4)
    solver, leg = LegSolver(anatomy), anatomy.legs[0]
    span = solver.span(anatomy.skeleton.model_rest[solver.chain])[0]
    reach = np.linspace(0.4, 1.1, 450)
    model, targets = solved(anatomy, np.outer(reach * span, [0, 0, -1]) + np.array([0.02, 0, 0]), softness=0.03)

    joints = model[:, [*leg.segments, leg.foot], 4:]
    links = np.diff(joints, axis=1)
    bend = np.cross(links[:, 0], links[:, 1:].sum(1))[:, 0] * (1 if leg.knee_forward else -1)
    assert (bend > -1e-4).all()
    assert length(np.diff(joints, axis=0)).max() < 0.03
    assert np.ptp(length(links), axis=0).max() < 1e-6
    assert model[reach < 0.96][:, anatomy.feet, 4:] == pytest.approx(targets[reach < 0.96, :, 4:], abs=1e-5)


def test_legs_of_different_kinds_are_solved_together():
    anatomy = table_with("two", "four", "three", "three, with a wrist")
    model, targets = solved(anatomy, np.array([[0.1, -0.3, -0.6], [-0.1, 0.35, -0.65]]))
    assert rigid.to_matrix(model[:, anatomy.feet]) == pytest.approx(rigid.to_matrix(targets), abs=1e-5)


@pytest.mark.parametrize("softness", [0, 0.2])
def test_a_target_where_the_foot_is_changes_nothing(softness):
    anatomy = table_with("two", "four", "three", "three, with a wrist")
    skeleton = anatomy.skeleton
    local = LegSolver(anatomy).solve(skeleton.rest, skeleton.model_rest[anatomy.feet], softness)
    assert rigid.to_matrix(local) == pytest.approx(rigid.to_matrix(skeleton.rest), abs=1e-4)


def test_thigh_and_metatarsus_turn_together():
    anatomy = table_with(*["three"] * 4)
    model, _ = solved(anatomy, np.array([[0, 0, -0.9], [0, -0.2, -0.5]]))
    leg = anatomy.legs[0]
    thigh, _, metatarsus = normalize(np.diff(model[:, [*leg.segments, leg.foot], 4:], axis=1)).swapaxes(0, 1)
    assert np.ptp((thigh * metatarsus).sum(1)) < 1e-6


@pytest.mark.parametrize("offset", [(0, 0, 0), (0, 0, 1), (0, 0, -1e6)])
def test_impossible_targets_give_a_finite_pose(offset):
    model, _ = solved(table_with("two, dead straight", "four", "three", "two"), np.array([offset], float))
    assert length(model[..., :4]) == pytest.approx(1, abs=1e-5)
    assert np.abs(model[..., 4:]).max() < 3
