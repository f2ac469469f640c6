"""The preview without a window: controls, terrain, herds, recording and the timeline."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from preview_kit import add, drive, lead, press, scene_state, start, wolf_to_drive

from footfall.addon import api
from footfall.addon.preview import live
from footfall.addon.preview.control import keys, timeline
from footfall.addon.preview.control.driver import SPRINT
from footfall.addon.preview.control.history import footprints
from footfall.addon.preview.overlays import floor
from footfall.addon.preview.overlays.readings import method_of
from footfall.addon.preview.rig import preview_rig
from footfall.addon.scene.clips.actions import clip_actions, find_action, read_clip, write_clip
from footfall.addon.ui import common
from footfall.addon.ui.preview.panels import equivalent
from footfall.addon.ui.preview.played import is_passed_over, played_gaits
from footfall.runtime import load_bundle, rigid

ops = bpy.ops.footfall
slow = pytest.mark.slow


@pytest.fixture
def rig(addon, tmp_path_factory):
    yield from wolf_to_drive(tmp_path_factory.getbasetemp())


def shown_pose():
    bpy.context.view_layer.update()
    return np.array([bone.matrix for bone in live.session.preview_rig.pose.bones])


def go_to_frame(frame):
    bpy.context.scene.frame_set(frame)
    for _ in range(3):
        live.tick(0)
    return shown_pose()


@slow
def test_keys_pause_step_and_slow_motion(rig):
    start()
    driver = live.session.driver
    assert {("1  2  3", "Walk, trot, gallop"), ("Q", "Rear")} <= set(keys.legend(driver))
    drive("gait_1", 0.2)
    drive("pause", 0.2)
    press("step")
    assert driver.run.tick == 13
    press("slow_motion")
    drive("pause", 0.2)
    assert driver.run.tick == 19
    drive("action_1", 0.1)
    assert driver.herd.is_acting("rear")[0]
    defaults = [key for command in keys.COMMANDS.values() for key in command.keys]
    assert len(defaults) == len(set(defaults))


@slow
def test_held_controls_give_the_same_motion_at_any_rate(rig):
    start()
    driver, poses = live.session.driver, []
    for fps in (10, 144):
        driver.release_all()
        driver.restart()
        press("faster", "left")
        for _ in range(2 * fps):
            driver.advance(1 / fps)
        poses.append(driver.herd.poses)
    assert np.array_equal(*poses)
    assert driver.herd.program.speeds["trot"] < driver.wanted_speed <= SPRINT * driver.herd.program.speeds["gallop"]
    assert driver.herd.headings[0] > 0.5


@slow
def test_drive_sets_up_what_is_missing_but_not_what_was_removed(addon):
    ops.add_sample(animal="wolf")
    ops.preview()
    assert live.session.driver.gaits == ["walk", "trot", "gallop"]
    ops.remove_clip()
    ops.preview()
    assert live.session.driver.gaits == ["trot", "gallop"]
    drive("knock_down", 0.1)
    assert live.session.driver.run.moment.state == "ragdoll"


@slow
def test_edits_legs_and_stages_take_effect_while_it_runs(rig):
    start()
    drive("gait_1", 0.4)
    driver = live.session.driver
    bpy.context.scene.footfall_gait.speed = 0.8
    live.tick(0)
    assert driver.herd.program.speeds["walk"] == pytest.approx(0.8)
    assert driver.speed > 0

    bpy.context.window_manager.footfall_legs = "REVERSE"
    drive("stop", 1)
    reverse = driver.herd.program.anatomy
    assert reverse.is_reversed
    assert not driver.herd.is_on("Leg IK")
    feet = reverse.skeleton.to_model(driver.herd.poses)[0, reverse.feet, 4:]
    shown = [live.session.preview_rig.pose.bones[reverse.skeleton.names[foot]].head for foot in reverse.feet]
    assert np.array(shown) - lead() == pytest.approx(feet, abs=0.001)
    ops.switch_stage(stage="Idle")
    assert not driver.herd.is_on("Idle")
    assert dict(driver.run.moment.weights)["Grounding"] == 1
    ops.switch_stage(stage="Grounding")
    live.tick(0.25)
    assert dict(driver.run.moment.weights)["Grounding"] == 0


@slow
def test_rewind_replay_and_bake(rig):
    bpy.ops.ed.undo_push()
    start()
    driver = live.session.driver
    with pytest.raises(RuntimeError, match="Nothing has been recorded"):
        ops.bake_take()
    drive("gait_2", 0.5)
    earlier = shown_pose()
    drive("left", 0.5)
    end, last = lead(), shown_pose()
    drive("rewind", 0.1)
    assert np.array_equal(shown_pose(), earlier)
    drive("replay", 1.2)
    assert np.array_equal(shown_pose(), last)
    assert driver.is_paused

    def worst_slip():
        return max(mark.slip for mark in footprints(driver.run.history.before(driver.run.tick, 1)))

    slip = worst_slip()
    ops.switch_stage(stage="Foot Lock")
    drive("replay", 1.2)
    assert lead() == pytest.approx(end)
    assert worst_slip() > 2 * slip

    press("rewind")
    drive("stop", 0.1)
    last = shown_pose()
    press("step")
    assert driver.run.history.last == 31, "driving from the past records over the rest"
    actions = len(clip_actions(rig))
    ops.bake_take("EXEC_DEFAULT", True)
    scene = bpy.context.scene
    scene.frame_set(scene.frame_start + scene.render.fps // 2)
    assert np.array([bone.head for bone in rig.object.pose.bones if bone.bone.use_deform]) == pytest.approx(
        last[[bone.bone.use_deform for bone in rig.object.pose.bones], :3, 3], abs=1e-4
    )
    bpy.ops.ed.undo()
    assert len(clip_actions(common.active_rig(bpy.context))) == actions


@slow
def test_the_timeline_is_the_same_from_either_side_and_follows_its_keys(rig):
    scene = bpy.context.scene
    scene.footfall_timeline = True
    start()
    for frame, path, value in ((1, timeline.SPEED, 0), (9, timeline.SPEED, 1), (14, timeline.ACTION, "jump")):
        setattr(scene, path, value)
        scene.keyframe_insert(path, frame=frame)
    early, late = go_to_frame(10), go_to_frame(20)
    assert live.session.driver.run.moment.state == "jump"
    assert np.array_equal(go_to_frame(10), early)
    scene.footfall_turn = 1
    assert not np.allclose(go_to_frame(10), early)
    scene.footfall_turn = 0
    assert np.array_equal(go_to_frame(20), late)


@slow
def test_a_moving_platform_carries_it_and_rewinds_with_it(rig):
    scene = bpy.context.scene
    lift = add(bpy.ops.mesh.primitive_plane_add, rig, (0, 0, 0), size=8)
    for frame in (1, 13):
        lift.keyframe_insert("location", frame=frame)
        lift.location = np.add(lift.location, (0.5, 0, 0.25))
    scene.footfall_ground, scene.footfall_terrain_object = "OBJECT", lift
    scene.frame_set(5)
    before = scene_state()
    start()
    drive("method", 0.5)
    assert method_of(live.session.driver.herd) == "tilt"
    assert lead() == pytest.approx((0.5, 0, 0.25), abs=0.01)
    assert max(mark.slip for mark in live.session.driver.run.moment.prints) < 0.01
    drive("rewind", 0.1)
    assert lift.location.z == pytest.approx(lead()[2], abs=1e-4) == 0
    live.stop()
    assert scene_state() == before

    scene.footfall_timeline = True
    start()
    go_to_frame(13)
    assert (lead()[2], scene.frame_current) == (pytest.approx(0.25, abs=0.01), 13)
    lift.location.z = 0.4
    lift.keyframe_insert("location")
    bpy.context.view_layer.update()
    live.tick(0)
    assert lead()[2] == pytest.approx(0.4, abs=0.01), "an edit of the terrain plays the run again"


@slow
def test_another_game_rig_joins_in_and_the_view_steers(rig):
    api.set_up(api.add_sample("elephant"), gaits=["walk"])
    bpy.context.view_layer.objects.active = rig.object
    bpy.context.scene.footfall_others, bpy.context.scene.footfall_controller = True, "VIEW"
    before = scene_state()
    start()
    drive("left", 1)
    assert lead()[0] > 0.3
    assert lead()[1] == pytest.approx(0, abs=0.05)
    assert live.session.driver.crowd.herds[1].speeds[0] > 0
    live.stop()
    assert scene_state() == before


@slow
def test_a_herd_makes_for_its_target_and_keeps_apart(rig):
    scene = bpy.context.scene
    scene.footfall_herd, scene.footfall_controller = 3, "CHARGE"
    start()
    live.tick(0)
    assert live.session.driver.aims.mode == "CAR", "without a target"
    scene.footfall_target = add(bpy.ops.object.empty_add, rig, (20, -5, 0))
    drive("gait_2", 1.8)
    herd = live.session.driver.herd
    places = herd.roots[:, 4] + 1j * herd.roots[:, 5]
    assert (herd.headings > 0.4).all()
    assert np.abs(places - np.roll(places, 1)).min() > rig.anatomy.body_length
    assert sum(obj.visible_get() for obj in scene.objects if obj.type == "MESH") == 3
    scene.footfall_controller = "FOLLOW"
    scene.footfall_target = add(bpy.ops.curve.primitive_bezier_circle_add, rig, (0, 0, 0), radius=5)
    live.tick(0.05)
    assert live.session.driver.aims.curve.length == pytest.approx(10 * np.pi, rel=0.01)


@slow
def test_it_plays_a_bundles_gaits_unless_the_selected_one_is_tried(rig, tmp_path):
    walk = read_clip(rig, find_action(rig, "walk"))
    write_clip(rig, replace(walk, name="Stroll", origin="original", recipe={}))
    ops.preview()
    played = played_gaits(live.session)
    assert played[0] == "Stroll_repaired"
    assert [is_passed_over(live.session, name) for name in ("walk", "Stroll", "idle")] == [True, False, False]
    api.export(rig.object, tmp_path / "wolf.footfall")
    (selector,) = (node for node in load_bundle(tmp_path / "wolf.footfall").graph.nodes if node.name == "Gaits")
    assert [gait.clip for gait in selector.gaits] == played
    assert not live.session.lead.is_on_trial
    pace = api.generate_gait(rig.object, "pace", speed=0.8 * read_clip(rig, find_action(rig, "trot")).speed)
    api.export(rig.object, tmp_path / "wolf.blend", actions=[pace, *(find_action(rig, name) for name in played)])
    assert [gait["clip"] for gait in json.loads((tmp_path / "wolf.blend.json").read_text())["gaits"]] == played

    bpy.context.window_manager.footfall_try_selected = True
    live.tick(0)
    assert played_gaits(live.session)[0] == "walk"
    assert live.session.lead.is_on_trial
    ops.build_graph()
    live.tick(0)
    assert played_gaits(live.session)[0] == "walk"
    assert not live.session.lead.is_on_trial


@slow
def test_it_climbs_the_hills_without_sliding(rig):
    bpy.context.scene.footfall_ground = "HILLS"
    start()
    drive("gait_2", 2.5)
    run, hills = live.session.driver.run, live.session.scenery.course.obstacles
    assert lead()[2] > rig.anatomy.hip_height
    assert max(mark.slip for mark in footprints(run.history.before(run.tick, 2))) < 0.02
    corners = hills.vertices[hills.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert 20 < np.degrees(np.arctan2(np.hypot(*normals.T[:2]), normals[:, 2])).max() < 30


def test_the_floor_stays_put_under_a_moving_animal():
    def light_tiles(y):
        corners, colours = floor.tiles(np.array([0.0, y, 0.0]), 1.0)
        return {tuple(corner) for corner in corners[::6][colours[::6, 0] > min(floor.SHADES) + 0.01].round(3)}

    assert len(light_tiles(0) & light_tiles(-floor.TILE)) > 0.9 * len(light_tiles(0))


def test_a_stage_is_labelled_in_one_engines_terms():
    description = "Unreal: Foot Placement. Unity and Godot: a script"
    assert [equivalent(description, name) for name in ("Unreal", "Godot")] == ["Foot Placement", "a script"]


@slow
def test_the_animal_rides_a_rocking_raft(rig):
    bpy.context.scene.footfall_ground = "RAFT"
    start()
    for _ in range(6):
        live.session.tick(0.25)
    moment = live.session.driver.run.moment
    assert max(footprint.slip for footprint in moment.prints) < 0.02
    (deck,) = moment.props.values()
    assert live.session.driver.herd.motion_states.tolist() == ["attached"]
    assert np.abs(deck[1:3]).max() > 0.005
    assert rigid.relative(deck, moment.roots[0][0])[6] == pytest.approx(0, abs=0.01)


def test_distant_animals_have_no_armature_and_the_pose_that_one_would_show(rig):
    def bones_on_rigs():
        graph = bpy.context.evaluated_depsgraph_get()
        rigs = [obj for obj in bpy.context.scene.objects if preview_rig.MARK in obj and obj.type == "ARMATURE"]
        poses = [obj.evaluated_get(graph).pose.bones for obj in rigs]
        return np.array([[bones[name].matrix for name in rig.anatomy.skeleton.names] for bones in poses])

    scene = bpy.context.scene
    scene.footfall_herd, scene.footfall_armatures = 5, 5
    start()
    live.session.driver.choose_gait(1)
    live.tick(0.2)
    live.tick(0)
    every = bones_on_rigs()
    assert live.session.displays[0].instances is None

    scene.footfall_armatures = 2
    live.tick(0)
    near, far = bones_on_rigs(), live.session.displays[0].instances.matrices
    assert (len(near), len(far)) == (2, 3)
    misses = np.abs(np.concatenate([near, far])[:, None] - every).max((2, 3, 4))
    assert sorted(misses.argmin(1)) == list(range(5)) and misses.min(1).max() < 1e-4
    away = [np.linalg.norm(each[:, 0, :3, 3] - near[0, 0, :3, 3], axis=1) for each in (near, far)]
    assert away[0].max() <= away[1].min()


def test_a_large_herd_starts_on_the_hills_and_not_on_the_floor_beneath_them(rig):
    bpy.context.scene.footfall_herd, bpy.context.scene.footfall_ground = 120, "HILLS"
    start()
    herd, size = live.session.driver.herd, rig.anatomy.hip_height
    surface = herd.ground.probe(herd.roots[:, 4:] + (0, 0, 100 * size)).heights
    assert surface.max() > 2 * size
    assert herd.roots[:, 6] == pytest.approx(surface, abs=0.1 * size)
