"""The preview leaves no trace in the scene, in saved or exported files, in undo or in renders."""

import os

import bpy
import numpy as np
import pytest
from preview_kit import add, drive, lead, scene_state, start, wolf_to_drive

from footfall.addon import api
from footfall.addon.preview import live
from footfall.addon.preview.control import keys
from footfall.addon.preview.rig import preview_rig
from footfall.addon.scene.clips.actions import find_action

ops = bpy.ops.footfall
slow = pytest.mark.slow


@pytest.fixture
def rig(addon, tmp_path_factory):
    yield from wolf_to_drive(tmp_path_factory.getbasetemp())


def preview_rigs():
    return [obj for obj in bpy.data.objects if preview_rig.MARK in obj]


@pytest.mark.parametrize("mode", ["OBJECT", pytest.param("POSE", marks=slow)])
def test_driving_moves_a_preview_rig_and_leaves_the_scene_as_it_was(rig, mode):
    bpy.ops.object.mode_set(mode=mode)
    bpy.context.scene.frame_set(7)
    before = scene_state()
    start()
    drive("gait_2", 1)
    (skin,) = [obj for obj in bpy.context.scene.objects if obj.visible_get()]
    corners = np.array(skin.evaluated_get(bpy.context.evaluated_depsgraph_get()).bound_box)
    assert lead()[1] < -1
    assert corners[:, 1].mean() == pytest.approx(lead()[1], abs=0.3)
    drive("hands_off", 0.1)
    assert rig.object.visible_get()
    assert live.session.driver.run.tick == 66
    ops.leave_preview()
    assert scene_state() == before


@slow
def test_a_scripts_export_during_the_preview_leaves_nothing_hidden(rig, tmp_path):
    start()
    api.export(rig.object, tmp_path / "wolf.glb", actions=[find_action(rig, "trot")])
    live.tick(0.1)
    live.stop()
    assert all(obj.visible_get() for obj in bpy.context.scene.objects)


def test_it_outlives_saving_and_undo_and_is_in_neither(rig, tmp_path):
    before = scene_state()
    bpy.ops.ed.undo_push()
    start()
    drive("gait_1", 0.1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"), copy=True, compress=False)
    assert b"(preview)" not in (tmp_path / "saved.blend").read_bytes()
    drive("gait_1", 0.1)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    drive("gait_1", 0.1)
    assert (len(preview_rigs()), live.session.driver.run.tick) == (2, 18)
    live.stop()
    bpy.ops.ed.redo()
    assert scene_state() == before

    start()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert live.session is None
    assert scene_state() == before


def test_deleting_the_rig_or_disabling_ends_it(rig, addon):
    start()
    addon.unregister()
    # As Blender does before its next event. Until then the user's keymap points to the operator that is gone.
    bpy.context.window_manager.keyconfigs.update()
    assert (live.session, preview_rigs(), keys.bindings()["stop"]) == (None, [], [])
    addon.register()

    start()
    bpy.data.objects.remove(rig.object)
    live.tick(0.1)
    assert (live.session, preview_rigs()) == (None, [])
    assert "game rig" in live.failure
    assert bpy.data.objects["Wolf"].visible_get()


@slow
def test_the_file_menus_exporters_do_not_see_it(rig, tmp_path, monkeypatch):
    execute = bpy.types.EXPORT_SCENE_OT_fbx.execute
    start()
    drive("gait_1", 0.1)
    assert preview_rigs() and bpy.types.EXPORT_SCENE_OT_fbx.execute is execute
    monkeypatch.setattr(live, "_is_choosing_file", lambda: True)
    live._on_timer()
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "scene.fbx"), bake_anim=False)
    written = (tmp_path / "scene.fbx").read_bytes()
    assert b"Wolf_game" in written and b"(preview)" not in written


@pytest.mark.skipif(not os.environ.get("FOOTFALL_TEST_EXTENSION"), reason="the exporter calls only installed add-ons")
def test_a_scripts_gltf_export_does_not_see_it(rig, tmp_path):
    start()
    drive("gait_1", 0.1)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "scene.glb"), export_animations=False)
    written = (tmp_path / "scene.glb").read_bytes()
    assert b"Wolf_game" in written and b"(preview)" not in written


@slow
def test_a_render_shows_the_scene_without_it(rig, tmp_path):
    scene = bpy.context.scene
    scene.camera = add(bpy.ops.object.camera_add, rig, (0, -0.5, 6))
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 24
    scene.render.film_transparent, scene.render.filepath = True, str(tmp_path / "shot.png")

    def covered():
        bpy.ops.render.render(write_still=True)
        return np.array(bpy.data.images.load(scene.render.filepath).pixels)[3::4]

    plain = covered()
    start()
    drive("gait_2", 0.6)
    assert plain.any()
    assert np.array_equal(covered(), plain)
    live.tick(0.1)
    assert live.session.preview_rig
