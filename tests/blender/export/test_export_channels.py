"""Scale, shape keys and held keys in every format."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from export_kit import add_clip, built, sidecar_of
from game_rig_kit import add_animal
from io_support import Glb

from footfall.addon import api
from footfall.addon.export import euler, formats
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import write_clip
from footfall.addon.scene.files import loading
from footfall.runtime import Clip, quat
from footfall.runtime.arrays import LEFT, normalize
from footfall.runtime.channels import Channel

SNARL = Channel("shape", "Snarl")


@pytest.fixture
def rig():
    return dog_with_channels()


def dog_with_channels():
    """Its clip `act` has 12 frames at 24 fps. The tail steps on every third, and the head grows as the lips part."""
    source, body = add_animal()
    body.shape_key_add(name="Basis")
    for name, value in (("Fat", 0.25), ("Snarl", 0)):
        key = body.shape_key_add(name=name, from_mix=False)
        key.data[0].co.z += 0.1
        key.value = value
    rig = built(source)
    anatomy, frames = rig.anatomy, np.arange(13)
    poses, tail = np.tile(anatomy.skeleton.rest, (13, 1, 1)), anatomy.tail[0]
    poses[:, tail, :4] = quat.multiply(poses[:, tail, :4], quat.about(LEFT, 0.5 * (frames // 3 % 2)))
    # It glides for half of the clip, holds, and shuts at once.
    snarl = np.minimum(frames / 6, 1) * (frames < 9)
    curves = {Channel("scale", anatomy.head): 1 + np.outer(frames / 12, [1, 0, 0.5]), SNARL: snarl[:, None]}
    holds = {Channel("rotation", tail): np.ones(12, bool), SNARL: frames[:-1] >= 6}
    write_clip(rig, Clip("act", poses, 24, curves=curves, holds=holds, events=((0.5, "bark"),)))
    write_clip(rig, Clip("still", poses[[0, 0]], 24))
    return rig


def wanted(seconds):
    """The tail's turn, the head's width and the snarl."""
    frames = np.round(np.asarray(seconds) * 24, 6)
    return 0.5 * (frames // 3 % 2), 1 + frames / 12, np.minimum(frames / 6, 1) * (frames < 9)


def turns(rotations):
    rotations = np.asarray(rotations, float)
    return 2 * np.linalg.norm(quat.align(rotations, rotations[0]) - rotations[0], axis=1)


@pytest.mark.parametrize("options", [{}, {"engine": "godot", "reverse_chain": True}, {"skeleton": "source"}])
def test_a_glb_steps_at_the_true_times_and_keys_every_clip_alike(rig, tmp_path, options):
    api.export(rig.object, tmp_path / "dog.glb", **options)
    glb = Glb(tmp_path / "dog.glb")
    act, still = glb.clips["act"], glb.clips["still"]
    assert set(act) == set(still)
    (head,) = (node for node, path in act if path == "scale")
    (mesh,) = (node for node, path in act if path == "weights")
    times, tail = act["tail", "rotation"]
    assert glb.modes["act", "tail", "rotation"] == "STEP"
    assert times[1:][np.abs(np.diff(turns(tail))) > 0.1] == pytest.approx([0.125, 0.25, 0.375, 0.5], abs=1e-6)
    assert act[head, "scale"][1][-1] == pytest.approx([2, 1, 1.5], abs=1e-5)
    times, weights = act[mesh, "weights"]
    seconds = np.arange(121) / 240 + 1e-6
    assert np.interp(seconds, times, weights[:, 1]) == pytest.approx(wanted(seconds)[2], abs=1e-4)
    assert (weights[:, 0] == 0.25).all()
    assert still[mesh, "weights"][1].tolist() == [[0.25, 0]] * 2
    assert still[head, "scale"][1] == pytest.approx(1)
    assert glb.json["meshes"][0]["weights"] == [0.25, 0]
    clip = sidecar_of(tmp_path / "dog.glb")["clips"][0]
    assert clip["curves"] == [{"kind": "scale", "name": head}, {"kind": "shape", "name": "Snarl"}]
    assert (clip["kind"], clip["events"]) == ("one_shot", [{"name": "bark", "time": 0.25, "phase": 0.5}])


def test_the_validator_and_three_js_take_a_glb_with_every_channel(rig, tmp_path, three):
    api.export(rig.object, tmp_path / "dog.glb", engine="threejs", root_motion=True)
    assert set(three(tmp_path / "dog.glb").data["joints"]) == {"act", "still"}


@pytest.mark.parametrize("options", [{}, {"engine": "unreal"}, {"engine": "unity", "reverse_chain": True}])
def test_ufbx_plays_every_channel(rig, tmp_path, ufbx, options):
    api.export(rig.object, tmp_path / "dog.fbx", **options)
    read = ufbx(tmp_path / "dog.fbx", rate=240)
    take, (turn, width, snarl) = read.data["takes"]["act"], wanted(np.arange(121) / 240)
    local, head = np.array(take["local"]), next(at for at, name in enumerate(read.names) if "head" in name)
    assert turns(local[:, read.names.index("tail"), :4]) == pytest.approx(turn, abs=2e-3)
    assert local[:, head, 7] == pytest.approx(width, abs=1e-4)
    assert take["weights"]["Snarl"] == pytest.approx(snarl, abs=1e-4)
    assert take["weights"]["Fat"] == pytest.approx([0.25] * 121)


@pytest.mark.parametrize(("suffix", "skeleton"), [(".blend", "game"), (".blend", "source"), (".fbx", "game")])
def test_blender_plays_every_channel(rig, tmp_path, suffix, skeleton):
    head = rig.anatomy.skeleton.names[rig.anatomy.head]
    api.export(rig.object, tmp_path / f"dog{suffix}", skeleton=skeleton, clips="act")
    loading.load(tmp_path / f"dog{suffix}")
    armature, action = bpy.data.objects["Dog"], bpy.data.objects["Dog"].animation_data.action
    frames, seen = np.arange(60) / 4 + 0.01, []
    for frame in frames + action.frame_range[0]:
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        bones, keys = armature.pose.bones, bpy.data.objects["Dog body"].data.shape_keys.key_blocks
        seen.append((bones["tail"].matrix_basis.to_quaternion().angle, bones[head].scale.x, keys["Snarl"].value))
    assert np.transpose(seen) == pytest.approx(np.array(wanted(frames / 30)), abs=2e-3)
    if suffix == ".blend":
        tail = next(c for c in compat.fcurves(action) if c.data_path == 'pose.bones["tail"].rotation_quaternion')
        assert "CONSTANT" in {key.interpolation for key in tail.keyframe_points}
        assert [marker.name for marker in action.pose_markers] == ["bark"]


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
@pytest.mark.parametrize("fault", ["scale", "weight", "step"])
def test_the_read_back_finds_a_channel_that_was_written_wrongly(rig, tmp_path, monkeypatch, suffix, fault):
    write = formats._WRITERS[suffix]

    def spoiled(stage, path):
        take = stage.animation.takes["act"]()
        stage.animation.takes["act"] = lambda: take
        if fault == "scale":
            take.local[..., 7:] = 1
        elif fault == "weight":
            take.weights["Snarl"][:] = 0
        else:
            leading = np.flatnonzero(np.diff(take.times) == 0)
            take.local[leading] = take.local[leading + 1]
        write(stage, path)

    monkeypatch.setitem(formats._WRITERS, suffix, spoiled)
    with pytest.raises(api.FootfallError, match={"scale": "head", "weight": "'Snarl'", "step": "'tail'"}[fault]):
        api.export(rig.object, tmp_path / f"dog{suffix}")


def test_an_additives_reference_clip_has_its_curves(rig, tmp_path):
    poses = np.tile(rig.anatomy.skeleton.rest, (2, 1, 1))
    growl = Clip("growl", poses, 30, curves={SNARL: [[0.5], [1]]}, origin="additive", reference="first_frame")
    write_clip(rig, growl)
    write_clip(rig, replace(growl, name="sneer", reference="rest"))
    api.export(rig.object, tmp_path / "dog.glb", engine="threejs")
    clips = Glb(tmp_path / "dog.glb").clips
    assert [clips[name]["Dog_body", "weights"][1][0, 1] for name in ("growl_reference", "rest_pose")] == [0.5, 0]


def test_clips_with_no_curves_get_no_scale_or_weight_tracks(rig, tmp_path):
    api.export(rig.object, tmp_path / "dog.glb", actions=[add_clip(rig)])
    assert {path for _, path in Glb(tmp_path / "dog.glb").clips["wobble"]} == {"rotation", "translation"}


def test_euler_angles_are_exact_and_pass_through_gimbal_lock_without_a_jump():
    flip = quat.about(np.array([0, 1.0, 0]), np.linspace(0, 2 * np.pi, 25))
    assert euler.to_euler(flip[:, None])[[3, 9, 24], 0] == pytest.approx(np.outer([45, 135, 360], [0, 1, 0]), abs=1e-6)
    wild = quat.unroll(normalize(np.random.default_rng(0).normal(size=(50, 8, 4))))
    assert np.abs((euler.from_euler(euler.to_euler(wild)) * wild).sum(-1)) == pytest.approx(1)
