import numpy as np
import pytest

from footfall.runtime import TICK_RATE, Camera, Crowd, Curve, FootfallError, Herd, quat
from footfall.runtime.control.spacing import Group, neighbours, pushes


def places(herd):
    return herd.roots[:, 4] + 1j * herd.roots[:, 5]


def run(crowd, seconds):
    """`[tick, animal]` places and speeds."""
    rows = []
    for _ in range(round(seconds * TICK_RATE)):
        crowd.step()
        rows.append(np.concatenate([[places(herd), herd.speeds] for herd in crowd.herds], axis=1))
    return np.array(rows)[:, 0], np.array(rows)[:, 1].real


@pytest.fixture(scope="module")
def errands(bare):
    herd = Herd(bare, 5)
    crowd = Crowd([herd], keep_apart=False)
    pilot = crowd.pilots[0]
    pilot.follow(Curve([(0, 0), (0, -14), (14, -14)]), 6, animals=0)
    pilot.go_to((0.8, 0), 2, animals=1)
    pilot.circle((6, 0), 9, 3, clockwise=True, animals=2)
    pilot.charge((3, -6), 5, animals=3)
    pilot.wander((0, 0), 2, 5, animals=4)
    return pilot, *run(crowd, 12)


def test_a_curve_is_followed_slowly_round_its_corner_and_to_its_end(errands, wolf):
    pilot, track, speeds = errands[0], errands[1][:, 0], errands[2][:, 0]
    corner = np.abs(track + 14j).argmin()
    assert np.minimum(np.abs(track.real), np.abs(track.imag + 14)).max() < 1.2 * wolf.body_length
    assert speeds[corner] < 0.7 * speeds[:corner].max()
    assert pilot.arrived[0] and speeds[-1] == 0
    assert abs(track[-1] - (14 - 14j)) < wolf.body_length / 2


def test_a_target_inside_the_turning_circle_is_reached(errands, wolf):
    pilot, track, speeds = errands
    assert pilot.arrived[1] and speeds[-1, 1] == 0
    assert abs(track[-1, 1] - 0.8) < wolf.body_length / 2


def test_a_circle_holds_its_radius_at_a_speed_that_grips(errands):
    late = errands[1][-180:, 2] - 6
    assert np.abs(late) == pytest.approx(3, rel=0.05)
    assert (np.diff(np.unwrap(np.angle(late))) < 0).all()


def test_a_charge_runs_through_its_target_again_and_again(errands, wolf):
    is_near = np.abs(errands[1][:, 3] - (3 - 6j)) < wolf.body_length
    assert (np.diff(is_near * 1) > 0).sum() >= 2
    assert errands[2][is_near, 3].min() > 3.5


def test_wandering_stays_near(errands):
    assert np.abs(errands[1][:, 4]).max() < 8


def test_view_control_strafes_at_once_and_the_body_follows(bare):
    crowd = Crowd([herd := Herd(bare, 2)])
    crowd.pilots[0].view(2, [(0, 1), (1, 0)], 0)
    track, _ = run(crowd, 1.2)
    assert np.abs(track[:, 1].imag).max() < 1e-9
    assert -track[:, 1].real == pytest.approx(-track[:, 0].imag)
    assert herd.headings == pytest.approx([0, -np.pi / 2], abs=0.05)


def test_a_standing_body_turns_only_for_a_view_beyond_a_right_angle(bare):
    crowd = Crowd([herd := Herd(bare, 2)])
    crowd.pilots[0].view(2, (0, 0), np.radians([80, 140]))
    run(crowd, 1.5)
    assert np.degrees(herd.headings) == pytest.approx([0, 50], abs=4)
    assert not places(herd).any()


def test_animals_that_meet_head_on_pass_each_other(bare, wolf):
    crowd = Crowd([Herd(bare, 2), Herd(bare, 2)])
    for pilot, side in zip(crowd.pilots, (1, -1), strict=True):
        pilot.herd.place([(0, 3 * side), (2, 3 * side)], 0 if side > 0 else np.pi)
        pilot.go_to([(0, -4 * side), (2, -4 * side)], 1.5)
    track, _ = run(crowd, 8)
    assert np.abs(track[:, :2, None] - track[:, None, 2:]).min() > wolf.body_length
    assert all(pilot.arrived.all() for pilot in crowd.pilots)


def test_neighbours_are_all_found_with_work_in_proportion_to_the_count():
    random = np.random.default_rng(1)
    few = (random.random((200, 2)) - 0.5) @ (20, 20j)
    assert set(zip(*np.nonzero(np.abs(few[:, None] - few) < 1), strict=True)) <= set(
        zip(*neighbours(few, few, 1), strict=True)
    )
    heap = np.zeros(2000, complex)
    assert len(neighbours(heap, heap, 1)[0]) <= 8 * len(heap)
    assert np.isfinite(pushes([Group(heap, heap, 1.0)])[0]).all()


@pytest.mark.parametrize("person", ["first", "third"])
def test_a_camera_keeps_up_over_the_map_and_eases_over_a_step(wolf, person):
    camera, root, views = Camera(wolf, person), np.array([1.0, 0, 0, 0, 0, 0, 0]), []
    for tick in range(90):
        root[5:] = -0.05 * tick, 0.3 * (tick > 10)
        views.append(camera.follow(root, 0.5, -0.2, 1 / TICK_RATE))
    steps = np.diff([view.position for view in views], axis=0)
    assert steps[:, 1] == pytest.approx(-0.05)
    assert steps[:, 2].max() < 0.03 and steps[:, 2].sum() == pytest.approx(0.3, abs=0.01)
    looks = quat.rotate(views[-1].rotation, np.array([0, 0, -1.0]))
    assert looks == pytest.approx([np.sin(0.5) * np.cos(0.2), -np.cos(0.5) * np.cos(0.2), -np.sin(0.2)], abs=1e-6)


def test_a_bad_order_changes_nothing(bare):
    pilot = Crowd([Herd(bare)]).pilots[0]
    for order in (
        lambda: pilot.go_to((np.nan, 0), 1),
        lambda: pilot.steer(-1),
        lambda: pilot.circle((0, 0), 1, 2, animals=4),
        lambda: Curve([(0, 0, 0), (0, 0, 5)]),
    ):
        with pytest.raises(FootfallError):
            order()
    assert not pilot.orders["mode"].any()
