from dataclasses import replace

import bpy
import numpy as np
import pytest
from io_support import TARGETS, Glb, scene_state

from footfall.addon import api
from footfall.addon.authoring.timing import travel
from footfall.addon.export import formats, names
from footfall.addon.scene.clips.actions import clip_actions, read_clip, write_clip
from footfall.addon.scene.compat import assign_action
from footfall.addon.scene.files import loading, outputs
from footfall.addon.scene.rig.building import GameRig


@pytest.fixture(scope="module")
def working_file(tmp_path_factory):
    loading.clear()
    bpy.context.scene.render.fps = 24
    wolf = api.add_sample("wolf")
    api.build_game_rig(wolf)
    api.make_grounded(wolf, api.generate_gait(wolf, "trot"))
    path = tmp_path_factory.mktemp("export") / "wolf.blend"
    outputs.save_copy(path)
    return path


@pytest.fixture
def rig(empty_scene, working_file):
    loading.load(working_file)
    return GameRig(bpy.data.objects["Wolf_game"])


@pytest.fixture
def trot(rig):
    return read_clip(rig, clip_actions(rig)[0])


@pytest.mark.parametrize("reverse", [False, True])
def test_a_glb_has_one_skeleton_and_every_key(rig, trot, tmp_path, reverse):
    result = api.export(rig.object, tmp_path / "Wolf.GLB", reverse_chain=reverse)
    glb, skeleton = Glb(tmp_path / "Wolf.GLB"), rig.anatomy.skeleton
    assert len(glb.json["skins"]) == len(glb.json["scenes"]) == 1
    assert sorted(glb.nodes) == sorted([*skeleton.names, "Wolf", "Wolf_body"])
    assert set(glb.joints) == set(skeleton.names) > TARGETS
    assert {glb.parents[target] for target in TARGETS} == {"root"}
    assert (glb.parents[skeleton.names[rig.anatomy.feet[0]]] == "root") == reverse
    assert sorted(glb.clips) == [clip["name"] for clip in result["clips"]] == ["trot", "trot_grounded"]
    assert set(glb.clips["trot"]) == {(bone, path) for bone in glb.joints for path in ("rotation", "translation")}
    for times, _ in glb.clips["trot"].values():
        frames = np.arange(trot.frames + 1) if len(times) > 2 else np.array([0, trot.frames])
        assert times == pytest.approx(frames / 30, abs=1e-5)
    assert not glb.clips["trot"]["root", "translation"][1].any()
    assert np.ptp(glb.clips["trot"]["ik_foot_fl", "translation"][1][:, 2]) > 0.2


def test_root_motion_travels_forward_by_one_stride_at_any_rate(rig, trot, tmp_path):
    (clip, _) = api.export(rig.object, tmp_path / "wolf.glb", root_motion=True, fps=24)["clips"]
    times, path = Glb(tmp_path / "wolf.glb").clips["trot"]["root", "translation"]
    assert set(np.round(times.ravel() * 24, 3)) >= set(range(round(trot.duration * 24) + 1))
    assert path[-1] == pytest.approx([0, 0, trot.speed * trot.duration], abs=1e-3)
    assert clip["speed"] * clip["seconds"] == pytest.approx(path[-1, 2], abs=1e-3)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
def test_joints_read_back_where_they_were_and_the_scene_is_untouched(rig, trot, tmp_path, suffix):
    bpy.data.actions.new("trot").use_fake_user = True
    rig.object.rotation_euler.z = 1
    bpy.context.view_layer.objects.active = rig.object
    bpy.ops.object.mode_set(mode="POSE")
    skeleton, before = rig.anatomy.skeleton, scene_state()
    api.export(rig.object, tmp_path / f"out{suffix}", actions=clip_actions(rig)[:1])
    assert scene_state() == before

    loading.load(tmp_path / f"out{suffix}")
    (armature,) = [obj for obj in bpy.data.objects if obj.type == "ARMATURE"]
    (action,) = bpy.data.actions
    assert sorted(armature.data.bones.keys()) == sorted(skeleton.names)
    assert action.name in ("trot", "trot_Wolf", "Wolf|trot")
    assert bpy.context.scene.render.fps == 30
    assert tuple(armature.scale) == pytest.approx((1, 1, 1))
    start, end = action.frame_range
    assert end - start == pytest.approx(trot.frames, abs=1e-3)
    assign_action(armature, action)
    for frame in (0, 5, trot.frames):
        bpy.context.scene.frame_set(round(start) + frame)
        joints = [armature.matrix_world @ armature.pose.bones[name].head for name in skeleton.names]
        assert np.abs(joints - skeleton.to_model(trot.poses[frame])[:, 4:]).max() < 1e-3 * rig.anatomy.body_length


def test_a_failed_export_leaves_the_scene_and_the_earlier_file(rig, tmp_path, monkeypatch):
    def full_disk(stage, path):
        path.write_text("half")
        raise RuntimeError("Error: No space left on device")

    monkeypatch.setitem(formats._WRITERS, ".glb", full_disk)
    (tmp_path / "wolf.glb").write_text("whole")
    before = scene_state()
    with pytest.raises(api.FootfallError, match="No space left"):
        api.export(rig.object, tmp_path / "wolf.glb")
    with pytest.raises(api.FootfallError, match="overwrite the open file"):
        api.export(rig.object, bpy.data.filepath)
    assert scene_state() == before
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("wolf.glb", "whole")]


def test_names_that_an_engine_would_confuse_are_told_apart(rig, trot, tmp_path):
    write_clip(rig, replace(trot, name="Trot", origin="original", recipe={}))
    rig.object.name = "root_game"
    result = api.export(rig.object, tmp_path / "wolf.glb")
    sources = {clip["name"]: clip["source"] for clip in result["clips"]}
    played = {"Trot_repaired": "Trot", "Trot_repaired_grounded": "Trot_repaired"}
    assert sources == {"Trot": None, "trot_generated": None, "trot_grounded": "trot_generated"} | played
    glb = Glb(tmp_path / "wolf.glb")
    assert set(glb.clips) == set(sources)
    assert len(set(glb.nodes)) == len(glb.nodes)


def test_long_names_stay_unique_within_blenders_limit():
    taken = []
    for _ in range(4):
        taken.append(names.free_name("é" * 40, "generated", taken))
    assert len(set(taken)) == 4
    assert max(len(name.encode()) for name in taken) <= 63


def test_root_motion_follows_an_arc_and_comes_off_again(rig, trot):
    turning = replace(trot, velocity=(0, -1), turn_rate=np.pi / 2 / trot.duration)
    radius = 1 / turning.turn_rate
    end = travel.with_root_motion(rig.anatomy, turning).poses[-1, 0]
    assert end == pytest.approx([0.5**0.5, 0, 0, 0.5**0.5, radius, -radius, 0], abs=1e-5)

    travelling = travel.with_root_motion(rig.anatomy, trot)
    assert travel.with_root_motion(rig.anatomy, travelling).poses == pytest.approx(travelling.poses, abs=1e-5)
    back = travel.in_place(rig.anatomy, replace(travelling, velocity=(0, 0)))
    assert back.poses == pytest.approx(trot.poses, abs=1e-5)
    assert back.velocity == pytest.approx(trot.velocity, abs=1e-4)


def test_an_export_does_not_touch_a_scene_that_the_context_once_knew(rig, tmp_path, monkeypatch):
    # Up to 4.3 this read ties the context to the scene. The scene stays alive here, so a failure is not a crash.
    earlier = bpy.data.scenes.new("Earlier")
    with bpy.context.temp_override(scene=earlier):
        assert bpy.context.tool_settings == earlier.tool_settings
    owners, write = [], formats._WRITERS[".glb"]

    def write_and_read(stage, path):
        owners.append(bpy.context.id_data)
        write(stage, path)
        assert bpy.context.layer_collection

    monkeypatch.setitem(formats._WRITERS, ".glb", write_and_read)
    api.export(rig.object, tmp_path / "wolf.glb")
    assert owners == [None]
    assert bpy.context.id_data is None
