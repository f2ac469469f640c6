"""Exports are right between frames."""

import numpy as np
import pytest
from export_kit import LIMIT, add_clip, built, distance, played, sidecar_of
from io_support import Glb

from footfall.addon import api
from footfall.addon.export import euler
from footfall.addon.export.keys import Tracks
from footfall.addon.export.readback.gltf import read_glb
from footfall.addon.scene.files import loading
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime import quat, rigid


def deepest_dip(path, anatomy):
    """In body lengths, of all the clips that Footfall made, at eight moments of each frame."""
    clips = [clip for clip in sidecar_of(path)["clips"] if clip["origin"] != "original"]
    read = read_glb(path, {clip["name"]: np.linspace(0, clip["seconds"], 8 * clip["frames"] + 1) for clip in clips})
    bones, depths = [read.names.index(name) for name in anatomy.skeleton.names], []
    rest = read.matrices(read.rest, bones)[..., :3]
    for play in read.takes.values():
        matrices = read.matrices(play().local, bones)
        turns = quat.from_matrix(matrices[..., :3] @ np.linalg.inv(rest))
        model = rigid.make(quat.multiply(turns, anatomy.skeleton.model_rest[:, :4]), matrices[..., 3])
        depths.append(-anatomy.sole_points(model)[..., 2].min())
    return max(depths) / anatomy.body_length


@pytest.mark.slow
@pytest.mark.parametrize("animal", ["sample:cat", "sample:rabbit", "q_redfox.blend", "rabbit/scene.gltf"])
def test_no_sole_dips_and_every_joint_reads_back(shared, tmp_path, animal):
    loading.load(animal if ":" in animal else shared / "rigs" / animal)
    rig = GameRig(api.set_up(find_rig(None)))
    for reverse in (False, True):
        written = api.export(rig.object, tmp_path / "x.glb", reverse_chain=reverse, fps=24 if reverse else 30)
        assert written["joint_error"]["percent"] <= 0.1
        assert deepest_dip(tmp_path / "x.glb", rig.anatomy) < 0.01


@pytest.mark.slow
def test_a_hoof_that_passes_gimbal_lock_reads_back_from_an_fbx(shared, tmp_path):
    loading.load(shared / "rigs" / "q_horse.fbx")
    rig = api.set_up(find_rig(None), gaits=[], hip_height=0.6, species="wolf")
    assert api.export(rig, tmp_path / "x.fbx", engine="unity", clips="Run*")["joint_error"]["percent"] <= 0.1


def test_euler_curves_stay_on_the_arc_near_gimbal_lock():
    turns = quat.unroll(euler.from_euler(np.array([[[10, 70, 0.0]], [[200, 60, 170]], [[30, 89, -40]]])))
    ((tracks, extra),) = euler.euler_tracks(Tracks(np.arange(1), np.arange(3.0), turns, np.zeros(2, bool)))
    middles = (tracks.values[:-1] + tracks.values[1:]) / 2 + euler.bulge(extra[..., 0], extra[..., 1], 0.5)
    frames, shares = np.divmod((tracks.times[:-1] + tracks.times[1:]) / 2, 1)
    arc = quat.blend(turns[frames.astype(int)], turns[frames.astype(int) + 1], shares[:, None])
    assert np.abs(quat.align(euler.from_euler(middles), arc) - arc).max() < 2e-4


def test_another_rate_keeps_the_clips_own_keys_and_a_slow_clip_gains_none(tmp_path, three):
    rig = built()
    fast, _ = add_clip(rig, "fast", 4, fps=24), add_clip(rig, "slow", 240)
    notes = api.export(rig.object, tmp_path / "dog.glb", engine="unreal")["notes"]
    assert notes == list(rig.notes)
    assert {clip["name"]: clip["import_fps"] for clip in sidecar_of(tmp_path / "dog.glb")["clips"]} == {
        "fast": 120,
        "slow": 30,
    }
    assert len(Glb(tmp_path / "dog.glb").clips["slow"]["tail", "rotation"][0]) == 241
    wanted = played(rig.object, fast, ["pawFL"], range(5))
    assert distance(three(tmp_path / "dog.glb", rate=24).joints("fast", ["pawFL"]), wanted) < LIMIT
