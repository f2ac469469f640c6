"""An animator's own clips: analysed, checked, repaired, retargeted and driven with."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from io_support import scene_state
from mocap_kit import wandering_take, write_bvh

from footfall.addon import api, cli
from footfall.addon.jobs.graph import driving
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import (
    CLIP_PROPERTY,
    clip_actions,
    clip_info,
    clip_name,
    find_action,
    read_clip,
    set_info,
    write_clip,
)
from footfall.addon.scene.files import loading
from footfall.addon.scene.game_rig import RIG_PROPERTY
from footfall.addon.scene.graph.playable import playable
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.source.survey import find_rig

SPEED, START, SINK = 1.0, -7.5, 3.0


@pytest.fixture(scope="module")
def animators_file(tmp_path_factory):
    """A plain rig with one action, `Stroll`: a walk that sinks, keyed from a negative and fractional frame."""
    loading.clear()
    bpy.context.scene.render.fps = 30
    wolf = api.add_sample("wolf")
    rig = GameRig(api.build_game_rig(wolf))
    action = api.generate_gait(wolf, "walk", speed=SPEED)
    walk = read_clip(rig, action)
    walk.poses[:, rig.anatomy.body, 6] -= SINK / 100 * rig.anatomy.body_length
    write_clip(rig, replace(walk, contacts=((),) * 4), action)
    for curve in compat.fcurves(action, rig.object):
        for key in curve.keyframe_points:
            key.co.x += START
        curve.update()
    action.name, action.use_frame_range = "Stroll", False
    compat.assign_action(rig.object, action)
    del action[CLIP_PROPERTY]
    bpy.data.batch_remove([*wolf.children, wolf])
    for key in [key for key in rig.object.keys() if key.startswith("footfall")]:  # noqa: SIM118
        del rig.object[key]
    rig.object.name = "Dog"
    path = tmp_path_factory.mktemp("own") / "dog.blend"
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return path


@pytest.fixture
def dog(animators_file, empty_scene):
    loading.load(animators_file)
    bpy.context.view_layer.objects.active = bpy.data.objects["Dog"]
    return bpy.data.objects["Dog"]


@pytest.fixture
def command(capfd):
    def command(*arguments, status=0):
        assert cli.main([*map(str, arguments), "--json"]) == status, capfd.readouterr().err
        out, err = capfd.readouterr()
        return err if status == cli.BAD_INPUT else json.loads(out[out.index("{") :])

    return command


@pytest.mark.slow
def test_an_original_is_analysed_and_keeps_corrected_contacts(dog):
    (described,) = api.inspect(dog)["clips"]
    assert (described["gait"], described["speed"]) == ("walk", pytest.approx(SPEED, rel=0.02))
    assert list(described["foot_speeds"].values()) == pytest.approx([SPEED] * 4, rel=0.05)
    assert described["phases"]["HR"] == pytest.approx(0.5, abs=0.06)

    action = find_action(GameRig(api.build_game_rig(dog)), "Stroll")
    assert {"FL down", "HR up"} < {marker.name for marker in action.pose_markers}
    analysed = clip_info(action).contacts
    (land, lift), *_ = analysed[0]
    corrected = [[[land, lift - 0.1]], *analysed[1:]]
    set_info(action, contacts=corrected)
    api.build_game_rig(dog)
    assert np.array_equal(clip_info(action).contacts, corrected)
    assert api.analyse(dog, "Stroll")["duty"]["FL"] == pytest.approx(lift - 0.1 - land, abs=1e-4)
    api.analyse(dog, "Stroll", afresh=True)
    assert np.array(clip_info(action).contacts) == pytest.approx(np.array(analysed))


def test_check_gates_a_build(animators_file, command, tmp_path):
    slip, finding = command("check", animators_file, status=cli.FINDINGS)["findings"]
    assert slip["kind"] == "slip", "its swing is dragged along under the ground"
    assert (finding["kind"], finding["clip"], finding["limit"]) == ("sink", "Stroll", 1)
    assert finding["value"] == pytest.approx(SINK, abs=0.2)
    start, end = bpy.data.actions["Stroll"].frame_range
    assert finding["frame"] == pytest.approx(START + finding["phase"] * (end - start), abs=0.5)
    assert not any(RIG_PROPERTY in obj for obj in bpy.data.objects)

    config = tmp_path / "limits.toml"
    config.write_text("[limits]\nsink = 5\nslip = 1\n")
    assert command("check", animators_file, "--config", config, "--limit", "slip=20")["limits"]["sink"] == 5
    assert "Did you mean 'sink'" in command("check", animators_file, "--limit", "sinc=2", status=cli.BAD_INPUT)


@pytest.mark.slow
def test_driving_uses_the_own_walk_and_generates_the_rest(dog):
    rig = GameRig(api.set_up(dog, own_gaits=True))
    clips = playable(rig, style=None).clips
    gaits = {"Stroll_repaired", "trot", "gallop"}
    assert {clip.name for clip in clips if clip.speed} == {*gaits, *(f"{name}_grounded" for name in gaits)}
    assert set(map(clip_name, clip_actions(rig))) == {clip.name for clip in clips} | {"Stroll"}
    assert not api.check(dog)["findings"]

    api.set_up(dog, gaits=["walk"], own_gaits=True)
    assert driving.selection_of(rig, ["walk"]).gaits[0].name == "walk"


def test_a_repair_follows_its_source_and_refuses_bad_settings(dog):
    rig = GameRig(api.build_game_rig(dog))
    repaired = api.repair(dog, "Stroll", speed=1.2)
    assert api.repair(dog, repaired, root_motion=True) == repaired
    clip = read_clip(rig, repaired)
    assert -clip.poses[-1, 0, 5] / clip.duration == pytest.approx(1.2, rel=0.01)
    set_info(find_action(rig, "Stroll"), events=[(0.5, "bark")])
    assert api.refresh(dog) == ["Stroll_repaired"]
    before = scene_state()
    for settings in ({"sped": 1}, {"stride": 50}, {"align_with": "Nothing"}):
        with pytest.raises(api.FootfallError):
            api.repair(dog, "Stroll", **settings)
    assert scene_state() == before


def test_a_finding_leads_to_its_bone_and_its_repair(addon, dog):
    from footfall.addon.ui.clips import check, playback

    ops, rig = bpy.ops.footfall, GameRig(api.build_game_rig(dog))
    ops.check()
    finding = check.last_report(rig)["findings"][0]
    ops.show_finding(index=0)
    action = playback.selected_clip(bpy.context)
    assert (clip_name(action), rig.object.data.bones.active.name) == ("Stroll", finding["bone"])
    assert bpy.context.scene.frame_current == round(finding["phase"] * action.frame_range[1])
    ops.repair_finding(index=0)
    assert not check.last_report(rig)["findings"]
    api.make_grounded(dog, "Stroll")
    ops.repair(speed=0.8)
    assert read_clip(rig, find_action(rig, "Stroll_repaired_grounded")).speed == pytest.approx(0.8)
    assert read_clip(rig, playback.selected_clip(bpy.context)).speed == pytest.approx(0.8)


@pytest.mark.slow
def test_bake_retargets_another_files_clips(animators_file, command, tmp_path):
    out = tmp_path / "horse.blend"
    clips = command("bake", "sample:horse", "--retarget", animators_file, "--generate", "none", "-o", out)["clips"]
    assert [clip["name"] for clip in clips if clip["gait"] == "walk"] == [
        "Stroll_retargeted",
        "Stroll_retargeted_grounded",
    ]
    assert not api.check(find_rig(None), clips=["Stroll_retargeted"])["findings"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "count"), [("fox_khronos.glb", 2), ("m2m_fox.glb", 3), ("m2m_horse.glb", 3), ("moose/scene.gltf", 1)]
)
def test_published_gaits_are_repaired(shared, solecheck, tmp_path, file, count):
    """The steps of `bake --repair`, but writing only the repaired clips: the rest would take ten times as long."""
    out = tmp_path / "out.glb"
    loading.load(shared / "rigs" / file)
    rig = GameRig(api.set_up(find_rig(None), gaits=(), repair=True))
    clips = list(map(clip_info, clip_actions(rig)))
    repaired = {clip.name: clip.source for clip in clips if clip.origin == "repaired"}
    assert len(repaired) == count
    assert {clip.source for clip in clips if clip.origin == "grounded"} == repaired.keys()

    api.export(rig.object, out, actions=[find_action(rig, name) for name in repaired])
    anatomy, duties = rig.anatomy, {}
    for name, source in repaired.items():
        duties[name] = api.analyse(rig.object, source)["duty"]
        speeds = list(api.analyse(rig.object, name)["foot_speeds"].values())
        assert np.ptp(speeds) < 0.02 * np.mean(speeds), (name, speeds)
        after, before = (read_clip(rig, find_action(rig, each)) for each in (name, source))
        joints = [
            anatomy.skeleton.to_model(poses)[:, [*anatomy.spine, anatomy.head], 4:]
            for poses in (after.poses, before.sample(after.phases))
        ]
        assert np.linalg.norm(joints[0] - joints[1], axis=-1).mean() < 0.03 * anatomy.body_length, name
    rows = solecheck(out, clip="_repaired")
    for name, analysed in duties.items():
        row = rows[name]
        assert row["slip"] <= 3 and row["sink"] <= 1 and row["seam"] <= 0.1, row
        for foot, duty in row["duty"].items():
            assert 0.1 <= duty <= 0.9 and abs(duty - analysed[foot]) <= 0.15, (row, analysed)


@pytest.mark.slow
def test_motion_capture_is_cut_into_a_loop_of_each_gait(command, tmp_path):
    anatomy, take, speeds = wandering_take({"walk": 3, "trot": 2.5, "gallop": 2.5})
    path = write_bvh(tmp_path / "capture.bvh", anatomy, take)
    clips = command("bake", path, "--repair", "--generate", "none", "-o", tmp_path / "out.blend")["clips"]
    source = bpy.data.objects["capture"]
    described = api.inspect(source)
    assert described["hip_height_metres"] == pytest.approx(anatomy.hip_height, rel=0.1)
    assert [section["gait"] for section in described["clips"][0]["sections"]] == list(speeds)
    assert (described["clips"][0]["gait"], described["clips"][0]["speed"]) == (None, None)
    loops = {clip["gait"]: clip["speed"] for clip in clips if clip["origin"] == "repaired" and clip["loop"]}
    assert loops == pytest.approx(speeds, rel=0.1)
    assert not api.check(source, clips=[f"capture_{gait}" for gait in speeds])["findings"]
