import numpy as np
import pytest

from footfall.addon.authoring.controls.solver import Solver
from footfall.addon.authoring.signals.bezier import fit, through

TIMES = np.arange(0, 30.5, 0.5)
WAVES = np.column_stack([np.sin(TIMES * np.pi / 15), 0.3 * np.cos(TIMES * np.pi / 7.5)])


@pytest.mark.parametrize(("tolerance", "most"), [(0.02, 9), (0.002, 18)])
def test_few_keys_stay_within_the_tolerance(tolerance, most):
    keys = fit(TIMES, WAVES, tolerance, loop=True)
    assert np.abs(keys(TIMES) - WAVES).max() <= tolerance
    assert len(keys.times) <= most
    assert (keys.times == keys.times.round()).all()
    assert keys.slopes[0] == pytest.approx(keys.slopes[-1])


def test_a_planted_stretch_is_held_between_samples():
    height = np.where(TIMES < 15, 0, np.sin((TIMES - 15) * np.pi / 15) ** 2)[:, None]
    keys = fit(TIMES, height, np.where(TIMES <= 15, 1e-4, 0.05), loop=True)
    assert np.abs(keys(np.linspace(0, 15, 500))).max() < 2e-4


def test_a_still_channel_gets_one_key_and_a_line_two():
    assert fit(TIMES, np.full((len(TIMES), 3), 2.0), 0.01, loop=True).points().shape == (3, 3, 1, 2)
    assert len(fit(TIMES, TIMES[:, None], 0.01, loop=True).times) == 2
    assert len(fit(np.array([0.0, 1]), np.array([[0.0], [1]]), 0.01, loop=False).times) == 2


def test_noise_gets_every_key_and_no_more():
    noise = np.random.default_rng(1).normal(size=(12, 1))
    assert fit(TIMES[:12], noise, 1e-6, loop=False)(TIMES[:12]) == pytest.approx(noise, abs=1e-6)


def test_smoothing_does_not_overshoot_a_corner():
    ramp = np.maximum(TIMES - 10, 0)[:, None]
    assert np.abs(through(TIMES, ramp, loop=False)(np.linspace(0, 9.5, 99))).max() < 1e-9


def test_the_solver_follows_one_arm_while_another_cannot_reach():
    def hand(angles):
        turns = np.cumsum(angles + np.array([0, 1]))
        return np.array([np.cos(turns).sum(), np.sin(turns).sum()])

    solver = Solver([np.full(2, 1e-3)] * 2, is_steady=False)
    for height in np.linspace(0.8, -0.8, 9):
        near, far = np.array([1.2, height]), np.array([3, height])
        found = solver.solve(lambda values, near=near, far=far: [hand(values[0]) - near, hand(values[1]) - far])
        assert hand(found[0]) == pytest.approx(near, abs=2e-3)
        assert np.linalg.norm(hand(found[1]) - far) < np.linalg.norm(far) - 1.8
