"""Setting the pose that generated clips start from."""

import bpy
import numpy as np
import odd_rigs
import pytest
from mathutils import Matrix

from footfall.addon import api
from footfall.addon.scene.clips.actions import find_action, read_clip
from footfall.addon.scene.game_rig import GameRig


def walking(obj, part):
    """The mean place in the walk of the bone that `part` picks from the anatomy."""
    rig = GameRig(obj)
    model = rig.anatomy.skeleton.to_model(read_clip(rig, find_action(rig, "walk")).poses)
    return model[:, part(rig.anatomy), 4:].mean(0)


def tail_height(obj):
    return walking(obj, lambda anatomy: anatomy.tail[-1])[2]


def raise_tail(armature):
    armature.animation_data_clear()
    armature.pose.bones["tail_01"].matrix_basis = Matrix.Rotation(1.3, 4, "X")


@pytest.mark.parametrize("on_source", [True, False])
def test_the_shown_pose_becomes_the_neutral_pose_and_outlives_a_new_size(addon, on_source):
    source = api.add_sample("wolf")
    game = api.set_up(source, gaits=["walk"])
    usual, posed = tail_height(game), source if on_source else game
    raise_tail(posed)
    bpy.context.view_layer.objects.active = posed
    assert bpy.ops.footfall.set_neutral() == {"FINISHED"}
    raised = tail_height(game)
    assert raised > usual + 0.25
    assert not api.stale_clips(game)

    posed.pose.bones["tail_01"].matrix_basis.identity()
    api.set_up(game, gaits=(), hip_height=2 * GameRig(game).anatomy.hip_height)
    assert tail_height(game) == pytest.approx(2 * raised, rel=0.03)
    api.set_neutral_pose(game, None)
    assert tail_height(game) == pytest.approx(2 * usual, rel=0.03)


def test_it_follows_the_rigs_own_idle():
    source = api.add_sample("wolf")
    game = api.set_up(source, gaits=["walk"])
    usual = tail_height(game)
    raise_tail(source)
    for frame, nod in ((1, 0), (30, 0.1), (60, 0)):
        source.pose.bones["head"].matrix_basis = Matrix.Rotation(nod, 4, "X")
        for name in ("head", "tail_01"):
            source.pose.bones[name].keyframe_insert("rotation_quaternion", frame=frame)
    source.animation_data.action.name = "Idle"
    api.refresh(game)
    assert tail_height(game) > usual + 0.25


def test_spread_wings_are_folded():
    game = api.set_up(odd_rigs.dragon(), gaits=["walk"])
    anatomy = GameRig(game).anatomy
    assert len(anatomy.wings) == 2
    spread = abs(anatomy.skeleton.model_rest[anatomy.wings[0][-1], 4])
    assert np.abs(walking(game, lambda anatomy: anatomy.wings[0][-1])[0]) < 0.45 * spread
