"""The preview without a window: its controls, its tick, and what it leaves behind."""

import bpy
import numpy as np
import pytest

from footfall.addon.preview import double, floor, keys, live
from footfall.addon.preview.driver import SPRINT, Driver
from footfall.addon.scene.clips import clip_actions, read_clip
from footfall.addon.ui import common
from footfall.addon.ui.preview import equivalent

ops = bpy.ops.footfall


@pytest.fixture
def rig(addon):
    ops.add_sample(animal="wolf")
    ops.set_up()
    yield common.active_rig(bpy.context)
    live.stop()


def scene_state():
    context = bpy.context
    context.view_layer.update()
    objects = {
        obj.name: (
            obj.hide_get(),
            obj.select_get(),
            np.array(obj.matrix_world).tolist(),
            obj.animation_data and obj.animation_data.action and obj.animation_data.action.name,
            obj.pose and [np.array(bone.matrix_basis).tolist() for bone in obj.pose.bones],
            obj.data.users,
        )
        for obj in bpy.data.objects
    }
    return objects, context.view_layer.objects.active.name, context.scene.frame_current, context.mode


def drive(key, seconds):
    keys.press(live.session.driver, key)
    for _ in range(round(seconds * 10)):
        live.tick(0.1)
    keys.release(live.session.driver, key)
    bpy.context.view_layer.update()


def doubles():
    return [obj for obj in bpy.data.objects if double.MARK in obj]


def test_controls(rig):
    clips = [read_clip(rig, action) for action in clip_actions(rig)]
    drivers = [Driver(rig.anatomy, clips), Driver(rig.anatomy, clips)]
    for driver, fps in zip(drivers, (10, 144), strict=True):
        keys.press(driver, "W")
        keys.press(driver, "LEFT_ARROW")
        for _ in range(3 * fps):
            driver.advance(1 / fps)
    assert np.array_equal(drivers[0].poses, drivers[1].poses)
    assert driver.wanted_speed == pytest.approx(SPRINT * driver.herd.program.speeds["gallop"])
    assert (driver.gait, driver.herd.headings[0] > 1) == ("gallop", True)
    keys.release(driver, "W")
    keys.press(driver, "S")
    keys.release(driver, "LEFT_ARROW")
    driver.advance(4)
    assert (driver.gait, driver.speed) == (None, 0)
    assert not keys.press(driver, "MIDDLEMOUSE")


@pytest.mark.parametrize("mode", ["OBJECT", pytest.param("POSE", marks=pytest.mark.slow)])
def test_driving_moves_a_double_and_leaves_the_scene_as_it_was(rig, mode):
    bpy.ops.object.mode_set(mode=mode)
    bpy.context.scene.frame_set(7)
    before = scene_state()
    ops.preview()
    drive("TWO", 2)
    assert live.session.driver.gait == "trot"
    (skin,) = [obj for obj in bpy.context.scene.objects if obj.visible_get()]
    corners = np.array(skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box)
    assert corners[:, 1].mean() == pytest.approx(live.session.driver.herd.roots[0, 5], abs=0.3)
    assert corners[:, 1].max() < -2
    ops.leave_preview()
    assert scene_state() == before


def test_drive_sets_up_what_is_missing_but_not_what_was_removed(addon):
    ops.add_sample(animal="wolf")
    ops.preview()
    assert live.session.driver.gaits == ["walk", "trot", "gallop"]
    ops.remove_clip()
    ops.preview()
    assert live.session.driver.gaits == ["trot", "gallop"]


def test_edits_legs_and_stages_take_effect_while_it_runs(rig):
    ops.preview()
    drive("ONE", 1)
    driver = live.session.driver
    bpy.context.scene.footfall_gait.speed = 0.8
    live.tick(0)
    assert driver.herd.program.speeds["walk"] == pytest.approx(0.8)
    assert driver.speed > 0

    bpy.context.window_manager.footfall_legs = "REVERSE"
    drive("SPACE", 1.5)
    reverse = driver.herd.program.anatomy
    feet = reverse.skeleton.to_model(driver.herd.poses)[0, reverse.feet, 4:]
    drive("SPACE", 1)
    assert driver.herd.program.anatomy.is_reversed
    assert not driver.herd.is_on("Leg IK")
    bones = live.session.double.pose.bones
    shown = [bones[driver.anatomy.skeleton.names[foot]].head for foot in driver.anatomy.feet]
    assert np.array(shown) - driver.herd.roots[0, 4:] == pytest.approx(feet, abs=0.001)
    ops.switch_stage(stage="Idle")
    assert not driver.herd.is_on("Idle")
    bpy.context.window_manager.footfall_legs = "IK"
    live.tick(0)
    assert driver.herd.is_on("Leg IK")


def test_it_outlives_saving_and_undo_and_is_in_neither(rig, tmp_path):
    before = scene_state()
    bpy.ops.ed.undo_push()
    ops.preview()
    drive("ONE", 0.3)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"), copy=True)
    drive("ONE", 0.1)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    drive("ONE", 0.1)
    assert len(doubles()) == 2
    live.stop()
    bpy.ops.ed.redo()
    assert scene_state() == before

    ops.preview()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert live.session is None
    assert scene_state() == before


def test_deleting_the_rig_or_disabling_ends_it(rig, addon):
    ops.preview()
    addon.unregister()
    addon.register()
    assert (live.session, doubles()) == (None, [])

    ops.preview()
    bpy.data.objects.remove(rig.object)
    live.tick(0.1)
    assert (live.session, doubles()) == (None, [])
    assert "game rig" in live.failure
    assert bpy.data.objects["Wolf"].visible_get()


def test_the_floor_stays_put_under_a_moving_animal():
    def light_tiles(y):
        corners, colours = floor.tiles(np.array([0.0, y, 0.0]), 1.0)
        return {tuple(corner) for corner in corners[::6][colours[::6, 0] > min(floor.SHADES) + 0.01].round(3)}

    assert len(light_tiles(0) & light_tiles(-floor.TILE)) > 0.9 * len(light_tiles(0))


def test_a_stage_is_labelled_in_one_engines_terms():
    description = "Unreal: Foot Placement. Unity and Godot: a script"
    assert [equivalent(description, name) for name in ("Unreal", "Godot")] == ["Foot Placement", "a script"]
