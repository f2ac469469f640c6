import hashlib
import json

import bpy
import numpy as np
import pytest
from controls_kit import skin_with_boxes
from game_rig_kit import add_action, add_animal, bend, edit_bones, go_to, inventory, skin_points

from footfall.addon import api, cli
from footfall.addon.jobs.rig import lookup
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import find_action, read_clip, write_clip
from footfall.addon.scene.controls.ik_layer import LAYER_PROPERTY
from footfall.addon.scene.controls.record import CONTROLS
from footfall.addon.scene.files import loading
from footfall.addon.scene.rig.building import remove_game_rig
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime import FootfallError
from footfall.runtime.anatomy import FEET


def trotting(source):
    api.build_game_rig(source)
    return api.generate_gait(source, "trot")


def joint_error(source, action, written):
    """The farthest that a joint of the source is from the clip's, in hip heights, read from the open scene."""
    rig = lookup.require_game_rig(source)
    clip, link = read_clip(rig, action), rig.record.link
    compat.assign_action(source, written)
    worst = 0
    for phase, pose in zip(clip.phases, rig.anatomy.skeleton.to_model(clip.poses), strict=True):
        go_to(phase * written.frame_range[1])
        for bone, driver in enumerate(link.drivers):
            if driver:
                joint = (link.to_game @ np.array(source.pose.bones[driver].matrix) @ link.offsets[bone])[:3, 3]
                worst = max(worst, np.linalg.norm(joint - pose[bone, 4:]))
    return worst / rig.anatomy.hip_height


def test_a_plain_rig_gets_a_sparse_cyclic_action_and_is_otherwise_untouched():
    source, _ = add_animal()
    source.pose.bones["tail"].location = (0, 0.1, 0)
    trot = trotting(source)
    written = api.write_to_controls(source, trot)

    assert source.animation_data is None
    assert source.pose.bones["tail"].location.y == pytest.approx(0.1)
    curves = compat.fcurves(written.action, source)
    assert all(curve.data_path.startswith(source.pose.bones[curve.group.name].path_from_id()) for curve in curves)
    assert {tuple(modifier.type for modifier in curve.modifiers) for curve in curves} == {("CYCLES",)}
    assert {key.interpolation for curve in curves for key in curve.keyframe_points} == {"BEZIER"}
    assert written.keys < len(curves) * written.action.frame_range[1] / 2
    assert max(written.foot_error, written.trunk_error) < 0.005
    assert joint_error(source, trot, written.action) < 0.02
    again = api.write_to_controls(source, "trot", tolerance=0.03)
    assert again.action != written.action
    assert again.keys < written.keys


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "AXIS_ANGLE"])
def test_any_rotation_mode_inheritance_unit_facing_and_rate(mode):
    def change(bones):
        for bone in bones:
            bone.use_connect = bone.name.startswith(("lower", "paw"))
            bone.use_inherit_rotation = not bone.name.startswith("paw")
            bone.use_local_location = bone.name != "hips"

    source, _ = add_animal()
    edit_bones(source, change)
    source.scale, source.rotation_euler = (100,) * 3, (0, 0, 2)
    bpy.context.scene.render.fps = 60
    for bone in source.pose.bones:
        bone.rotation_mode = mode
    bpy.context.view_layer.update()
    trot = trotting(source)
    written = api.write_to_controls(source, trot)

    assert {bone.rotation_mode for bone in source.pose.bones} == {mode}
    assert written.action.frame_range[1] == pytest.approx(trot.frame_range[1])
    assert written.foot_error < 0.005
    assert joint_error(source, trot, written.action) < 0.02


def test_travel_goes_on_the_root_and_adds_up():
    source, _ = add_animal()
    trot = trotting(source)
    rig = lookup.require_game_rig(source)
    clip = read_clip(rig, trot)
    clip.poses[:, 0, 5] = -clip.phases
    written = api.write_to_controls(source, write_clip(rig, clip))
    assert joint_error(source, trot, written.action) < 0.02
    go_to(3 * written.action.frame_range[1])
    assert source.pose.bones["ground"].matrix.translation.y == pytest.approx(-3, abs=0.01)


def test_a_polished_action_comes_back_as_the_same_gait():
    source, _ = add_animal()
    trot = trotting(source)
    before = read_clip(lookup.require_game_rig(source), trot)
    action = api.write_to_controls(source, trot).action
    for curve in compat.fcurves(action, source):
        for key in curve.keyframe_points:
            for point in (key.co, key.handle_left, key.handle_right):
                point.x *= 2
    action.frame_end *= 2
    api.build_game_rig(source, hip_height=1.5 * lookup.require_game_rig(source).anatomy.hip_height)

    rig = lookup.require_game_rig(source)
    after = read_clip(rig, find_action(rig, action.name))
    assert (after.gait, after.origin, after.loop, after.frames) == ("trot", "original", True, 2 * before.frames)
    assert after.speed == pytest.approx(before.speed * 1.5 / 2, rel=1e-3)
    assert after.contacts == before.contacts


@pytest.mark.parametrize("has_loose_feet", [False, True])
def test_the_ik_layer_changes_no_pose_carries_clips_and_comes_off(has_loose_feet):
    def loosen(bones):
        for foot in FEET:
            bones[f"paw{foot}"].parent = bones["ground"]

    source, body = add_animal()
    api.detect(source)
    if has_loose_feet:
        edit_bones(source, loosen)
    kick = add_action(source, "kick", bend("upperFL", {1: 0, 9: 0.6}))
    trot = trotting(source)

    def looks(action):
        compat.assign_action(source, action)
        for bone in source.pose.bones:
            bone.matrix_basis.identity()
        go_to(6)
        return skin_points([body])

    bones, curves = source.data.bones.keys(), len(compat.fcurves(kick, source))
    objects = bpy.data.objects.keys()
    rest, kicking = looks(None), looks(kick)
    handle, pole, *_ = api.add_ik_controls(source)
    assert looks(None) == pytest.approx(rest, abs=1e-5)
    source.pose.bones[handle]["ik"] = 1.0
    source.update_tag()
    assert looks(None) == pytest.approx(rest, abs=1e-3)

    written = api.write_to_controls(source, trot)
    assert {handle, pole} <= set(CONTROLS.read(lookup.require_game_rig(source).object).parts["FL"])
    assert written.foot_error < 0.005
    assert joint_error(source, trot, written.action) < 0.02
    paw = source.pose.bones["pawFL"].matrix.translation
    assert (paw - source.pose.bones[handle].matrix.translation).length < 1e-3
    assert looks(kick) == pytest.approx(kicking, abs=1e-5)
    with pytest.raises(FootfallError, match="already"):
        api.add_ik_controls(source)

    api.remove_ik_controls(source)
    assert source.data.bones.keys() == bones
    assert not any(bone.constraints for bone in source.pose.bones)
    assert not source.animation_data.drivers
    assert not source.data.collections
    assert bpy.data.objects.keys() == objects
    assert len(compat.fcurves(kick, source)) == curves
    assert looks(kick) == pytest.approx(kicking, abs=1e-5)


def test_chosen_controls_are_kept_and_bad_ones_lose_nothing():
    source, _ = add_animal()
    trot = trotting(source)
    api.set_controls(source, "tail", [])
    api.build_game_rig(source)
    keyed = {curve.group.name for curve in compat.fcurves(api.write_to_controls(source, trot).action, source)}
    assert "hips" in keyed
    assert "tail" not in keyed

    api.set_controls(source, "FL", [])
    before = inventory()
    with pytest.raises(FootfallError, match="front left leg"):
        api.write_to_controls(source, trot)
    with pytest.raises(FootfallError, match="Did you mean 'pawFL'"):
        api.set_controls(source, "FL", ["pawFL_"])
    with pytest.raises(FootfallError, match="no part 'wing'"):
        api.set_controls(source, "wing", [])
    with pytest.raises(FootfallError, match="tolerance"):
        api.write_to_controls(source, trot, tolerance=float("nan"))
    lookup.require_game_rig(source).object[CONTROLS.name] = json.dumps({"version": 99})
    with pytest.raises(FootfallError, match="newer"):
        api.write_to_controls(source, trot)
    assert inventory() == before
    assert api.find_controls(source).parts["FL"] == ("upperFL", "lowerFL", "pawFL")


@pytest.mark.parametrize("is_overridden", [False, True])
def test_a_linked_rig_plays_the_clip_and_its_library_is_untouched(tmp_path, is_overridden):
    library = tmp_path / "library.blend"
    bpy.data.libraries.write(str(library), set(add_animal()))
    digest = hashlib.sha256(library.read_bytes()).digest()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(library), link=True) as (available, wanted):
        wanted.objects = available.objects
    for obj in wanted.objects:
        bpy.context.scene.collection.objects.link(obj)
    source = next(obj for obj in wanted.objects if obj.type == "ARMATURE")
    if is_overridden:
        source = source.override_create(remap_local_usages=True)
    bpy.context.view_layer.update()
    trot = trotting(source)
    written = api.write_to_controls(source, trot)

    assert written.action.library is None
    assert joint_error(source, trot, written.action) < 0.02
    with pytest.raises(FootfallError, match="linked"):
        api.add_ik_controls(source)
    assert hashlib.sha256(library.read_bytes()).digest() == digest


def test_the_panel_writes_the_selected_clip(addon):
    source, _ = add_animal()
    trot = trotting(source)
    compat.assign_action(lookup.require_game_rig(source).object, trot)
    assert bpy.ops.footfall.find_controls() == {"FINISHED"}
    bpy.ops.footfall.drop_control(bone="upperFL")
    bpy.context.scene.footfall_control_fields.addition = "upperFL"
    assert CONTROLS.read(lookup.require_game_rig(source).object).parts["FL"] == ("lowerFL", "pawFL", "upperFL")
    assert bpy.ops.footfall.write_to_controls() == {"FINISHED"}
    assert source.animation_data.action.name == "trot_controls"


def test_bake_saves_the_animators_rig_with_the_clips_on_it(tmp_path):
    add_animal()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "dog.blend"), copy=True)
    command = ["bake", str(tmp_path / "dog.blend"), "--generate", "trot", "--controls", "-o"]
    assert cli.main([*command, str(tmp_path / "out.glb")]) == 2
    assert cli.main([*command, str(tmp_path / "out.blend")]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    assert bpy.data.objects["Dog"].animation_data.action.name == "trot_controls"


def assert_planted(source, gait, solecheck, folder):
    api.build_game_rig(source)
    written = api.write_to_controls(source, api.generate_gait(source, gait))
    name = written.action.name
    assert max(written.foot_error, written.trunk_error) < 0.02
    remove_game_rig(lookup.require_game_rig(source))
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "played.blend"))
    measured = solecheck(folder / "played.blend", clip=name)[name]
    assert measured["slip"] <= 2
    assert measured["sink"] <= 1
    assert measured["seam"] < 0.1


@pytest.mark.parametrize("file", ["m2m_fox_ctrl.blend", "fox_khronos.glb", "q_horse.fbx"])
def test_real_rigs_keep_their_feet_planted(shared, solecheck, tmp_path, file):
    loading.load(str(shared / "rigs" / file))
    bpy.data.batch_remove(list(bpy.data.actions))
    assert_planted(find_rig(None), "trot", solecheck, tmp_path)


@pytest.mark.slow
def test_rigify_is_switched_to_ik_and_keyed_on_its_main_controls(solecheck, tmp_path):
    import addon_utils

    addon_utils.enable("rigify", default_set=True)
    try:
        bpy.ops.object.armature_basic_quadruped_metarig_add()
        metarig = bpy.context.object
        bpy.ops.pose.rigify_generate()
    finally:
        addon_utils.disable("rigify", default_set=True)
    source = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj != metarig)
    bpy.data.objects.remove(metarig)
    skin_with_boxes(source)
    source.pose.bones["thigh_parent.L"]["IK_FK"] = 1.0
    api.build_game_rig(source)

    found = api.find_controls(source)
    assert {"torso", "hips", "chest"} <= set(found.parts["trunk"])
    assert {"foot_ik.L", "foot_heel_ik.L"} <= set(found.parts["HL"])
    assert not [name for names in found.parts.values() for name in names if "tweak" in name or "thigh_fk" in name]
    assert found.switches['pose.bones["thigh_parent.L"]["IK_FK"]'] == 0
    assert source.pose.bones["thigh_parent.L"]["IK_FK"] == 1
    assert_planted(source, "gallop", solecheck, tmp_path)


def test_ik_controls_with_a_damaged_record_can_be_removed_and_newer_ones_are_kept():
    source, _ = add_animal()
    bones = source.data.bones.keys()
    api.build_game_rig(source)
    api.add_ik_controls(source)
    source[LAYER_PROPERTY] = json.dumps({"version": 99})
    with pytest.raises(FootfallError, match="newer Footfall"):
        api.remove_ik_controls(source)
    source[LAYER_PROPERTY] = "{"
    api.remove_ik_controls(source)
    assert source.data.bones.keys() == bones
