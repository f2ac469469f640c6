"""What a real Godot shows of an export, with nothing set by hand."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from export_kit import LIMIT, READERS, Three, add_clip, built, distance, from_y_up, sidecar_of
from test_export_channels import dog_with_channels, wanted

from footfall.addon import api
from footfall.addon.authoring.variants.edits import interpolated
from footfall.addon.export.engines.godot import import_settings
from footfall.addon.scene.clips.actions import find_action, read_clip, write_clip
from footfall.addon.scene.files import loading
from footfall.addon.scene.source.survey import find_rig

slow = pytest.mark.slow
RATES = (24, 30, 60)
USERS_SETTINGS = """[remap]

importer="scene"
importer_version=1
uid="uid://b6gwo87ckp6kh"

[params]

; a comment with a " and a {
nodes/root_name="Rex, the \\"dog\\" {"
animation/fps=15
_subresources={
"materials": {
"Fur, dark: }": {
"use_external/path": Resource("uid://a", "res://fur.tres")
}
},
"nodes": {
"PATH:AnimationPlayer": {
"compression/page_size": 4,
"optimizer/enabled": true
}
}
}
"""


class Project:
    def __init__(self, godot, folder):
        self.folder, self._command = folder, [godot, "--headless", "--path", folder]
        folder.mkdir(exist_ok=True)
        (folder / "project.godot").write_text("config_version=5\n")

    def run(self, *words):
        done = subprocess.run([*self._command, *words], capture_output=True, text=True, timeout=300, check=True)
        print(done.stdout.partition("\n")[0])
        assert [line for line in (done.stdout + done.stderr).splitlines() if "ERROR" in line or "WARNING" in line] == []

    def shown(self, *models):
        self.run("--import")
        answer, paths = self.folder.with_name("answer.json"), (f"res://{model}" for model in models)
        self.run("--script", READERS / "read_godot.gd", "--", answer, "120", *paths)
        return json.loads(answer.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def game(godot, tmp_path_factory):
    """One project, since an import takes seconds: its folder, and what Godot shows of each model."""
    project = Project(godot, tmp_path_factory.mktemp("godot") / "game")
    loading.clear()
    dog, options = dog_with_channels().object, {"engine": "godot", "import_script": True}
    for fps in RATES:
        api.export(dog, project.folder / f"dogs é/dog{fps}.glb", fps=fps, **options)
    api.export(dog, project.folder / "dog.fbx", engine="godot", collider=True)
    loading.load("sample:wolf")
    wolf = api.set_up(find_rig(None), gaits=["gallop"])
    api.export(wolf, project.folder / "plain.glb", collider=True, clips="gallop")
    for fps in RATES:
        # Exported elsewhere, and copied in.
        path = project.folder.with_name(f"wolf{fps}") / "wolf.glb"
        api.export(wolf, path, fps=fps, clips="gallop,rear_low", root_motion=True, collider=True, engine="godot")
        path.parent.rename(project.folder / path.parent.name)
    models = [path.relative_to(project.folder) for end in ("glb", "fbx") for path in project.folder.rglob(f"*.{end}")]
    return project.folder, project.shown(*models)


@slow
@pytest.mark.parametrize("fps", RATES)
def test_poses_loops_root_motion_and_markers(game, node_readers, fps):
    folder, shown = game
    name = f"wolf{fps}/wolf.glb"
    model, data, file = shown[name], sidecar_of(folder / name), Three(folder / name, rate=120)
    assert sorted(model["clips"]) == ["gallop", "rear_low"]
    rate = max(record["import_fps"] for record in data["clips"])
    for record in data["clips"]:
        clip = model["clips"][record["imported_name"]]
        assert (clip["loop"], clip["seconds"]) == (record["loop"], pytest.approx(record["seconds"], abs=1e-5))
        joints = from_y_up([sample["joints"] for sample in clip["samples"]])
        error = np.linalg.norm(joints - file.joints(record["name"], model["bones"])[:-1], axis=-1).max(1)
        assert error[:: 120 // fps].max() < LIMIT * data["body_length"]
        if 120 % rate:
            # Godot samples on import, and cuts across the keys that lie between its samples.
            sampled = Three(folder / name, rate=rate).joints(record["name"], model["bones"])
            between = interpolated(
                np.arange(len(joints)) * rate / 120, np.arange(len(sampled)), sampled.reshape(len(sampled), -1)
            )
            error = np.linalg.norm(joints - between.reshape(joints.shape), axis=-1)
        assert error.max() < 5 * LIMIT * data["body_length"]
        marks = [
            mark["name"]
            for lap in range(1 + clip["loop"])
            for mark in record["markers"] + record["events"]
            if lap + mark["phase"] < 1.98
        ]
        assert sorted(clip["fired"]) == sorted(marks) != []
        assert clip["travel"] == pytest.approx([0, 0, 1.98 * record["speed"] * record["seconds"]], abs=0.01)


@slow
@pytest.mark.parametrize("name", [*(f"dogs é/dog{fps}.glb" for fps in RATES), "dog.fbx"])
def test_scale_shape_keys_steps_and_events(game, name):
    model = game[1][name]
    act, head, tail = model["clips"]["act"], model["bones"].index("the_head"), model["bones"].index("tail")
    fps = sidecar_of(game[0] / name)["fps"]
    samples = act["samples"][:: 120 // fps]
    _, width, snarl = wanted(np.arange(len(samples)) / fps)
    assert [sample["scales"][head][0] for sample in samples] == pytest.approx(width, abs=2e-3)
    assert [sample["shapes"]["Snarl"] for sample in samples] == pytest.approx(snarl, abs=2e-3)
    assert distance(np.array([sample["joints"][tail] for sample in samples]), samples[0]["joints"][tail]) < 1e-5
    assert (act["fired"], act["loop"]) == (["bark"], False)
    assert model["clips"]["still"]["samples"][0]["shapes"]["Snarl"] == 0


@slow
def test_the_collider_is_a_shape_and_no_mesh(game):
    folder, shown = game
    for name, body in (
        ("wolf30/wolf.glb", "CharacterBody3D"),
        ("dog.fbx", "CharacterBody3D"),
        ("plain.glb", "StaticBody3D"),
    ):
        (hull,), vertices = shown[name]["hulls"], sidecar_of(folder / name)["collider"]["vertices"]
        assert (hull["body"], len(shown[name]["meshes"])) == (body, 1)
        assert hull["size"] == pytest.approx(np.ptp(vertices, axis=0)[[0, 2, 1]], abs=1e-3)
    assert shown["dogs é/dog30.glb"]["hulls"] == []


@slow
def test_a_new_event_alone_is_imported_and_the_id_stays(godot, tmp_path):
    project, rig = Project(godot, tmp_path / "game"), built()
    add_clip(rig, frames=6, events=((0.5, "sniff"),))
    path, fired, ids = project.folder / "dog.glb", [], set()
    for event in ("sniff", 'say "hi"\\'):
        write_clip(
            rig, replace(read_clip(rig, find_action(rig, "wobble")), events=((0.5, event),)), find_action(rig, "wobble")
        )
        api.export(rig.object, path, engine="godot", import_script=True)
        fired += project.shown(path.name)[path.name]["clips"]["wobble"]["fired"][:1]
        ids |= {line for line in path.with_name("dog.glb.import").read_text().splitlines() if line.startswith("uid=")}
    assert (fired, len(ids)) == (["sniff", 'say "hi"\\'], 1)


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_the_users_import_settings_stay(tmp_path, saved):
    (tmp_path / "project.godot").touch()
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b" / "dog.glb.import").write_bytes(saved(USERS_SETTINGS))
    text, notes = import_settings(tmp_path / "a b" / "dog.glb", 60, "footfall_import.gd")
    changed = USERS_SETTINGS.replace("fps=15", "fps=60").replace('enabled": true', 'enabled": false')
    assert (text, notes) == (changed + 'import_script/path="res://a b/footfall_import.gd"\n', [])


def test_the_users_own_import_script_stays(tmp_path):
    (tmp_path / "dog.glb.import").write_text(USERS_SETTINGS + 'import_script/path="res://mine.gd"\n')
    text, (note,) = import_settings(tmp_path / "dog.glb", 30, "footfall_import.gd")
    assert 'path="res://mine.gd"' in text and "your own import script" in note


@pytest.mark.parametrize("text", [USERS_SETTINGS[:-5], "<<<<<<< ours\n" + USERS_SETTINGS, "hello"])
def test_a_damaged_import_file_is_named_and_kept(tmp_path, text):
    (tmp_path / "dog.glb.import").write_text(text)
    with pytest.raises(api.FootfallError, match=r"dog\.glb\.import.*Mend it"):
        api.export(built().object, tmp_path / "dog.glb", engine="godot")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("dog.glb.import", text)]
