from dataclasses import replace

import numpy as np

from footfall.runtime import quat, rigid
from footfall.runtime.arrays import UP
from footfall.runtime.graph.bank import ClipBank


def assert_same_poses(a, b, tolerance=1e-5):
    np.testing.assert_allclose(rigid.to_matrix(a), rigid.to_matrix(b), atol=tolerance)


def sampled(anatomy, clips, phases, weights):
    bank = ClipBank(anatomy, clips)
    return bank.sample(bank.mix(np.arange(len(clips)), np.array(phases), np.array(weights)))


def test_one_clip_samples_as_the_clip_does_for_a_large_herd(wolf, wolf_clips):
    gallop, phases = wolf_clips[2], np.linspace(0, 1, 500)
    pose = sampled(wolf, [gallop], phases[:, None], np.ones((500, 1)))
    assert pose.local.dtype == np.float32
    assert_same_poses(pose.local, gallop.sample(phases))


def test_a_blend_does_not_depend_on_the_sign_of_a_clips_quaternions(wolf, wolf_clips):
    walk, trot = wolf_clips[:2]
    negated = replace(trot, poses=trot.poses * [-1, -1, -1, -1, 1, 1, 1])
    expected = rigid.blend(walk.poses[0], trot.poses[0], 0.5)
    assert_same_poses(sampled(wolf, [walk, negated], [[0.0, 0.0]], [[0.5, 0.5]]).local[0], expected)


def test_root_keys_move_the_body_and_stale_targets_are_refilled(wolf, wolf_clips):
    poses = wolf_clips[0].poses.copy()
    poses[:, 0] = rigid.make(quat.about(UP, 0.3), np.array([0, 0, 0.1]))
    poses[:, wolf.targets] = rigid.IDENTITY
    local = sampled(wolf, [replace(wolf_clips[0], poses=poses)], [[0.0]], [[1.0]]).local[0]

    feet = wolf.skeleton.to_model(poses[0])[wolf.feet]
    assert_same_poses(local[0], rigid.IDENTITY)
    assert_same_poses(wolf.skeleton.to_model(local)[wolf.feet], feet)
    assert_same_poses(local[wolf.targets], feet)


def test_contacts_blend_with_the_pose(wolf, wolf_clips):
    trot, grounded = wolf_clips[1], wolf_clips[4]
    contacts = sampled(wolf, [trot, grounded], [[0.0, 0.0]], [[0.75, 0.25]]).goals.contact[0]
    np.testing.assert_allclose(contacts, np.where(trot.planted(np.array(0.0)), 1, 0.25))
