"""Baking from a config file. Each character that is baked starts a Blender, so the animals here are small."""

import json
import signal
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import bpy
import numpy as np
import pytest
from io_support import Glb

from footfall.addon import api, cli
from footfall.addon.cli import characters, pipeline
from footfall.addon.cli.bake_cache import hashes
from footfall.addon.cli.config import read_config
from footfall.addon.cli.settings import Settings
from footfall.addon.jobs.clips.recipes import recipe_of
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_name, read_clip
from footfall.addon.scene.files import loading, outputs
from footfall.addon.scene.progress import silent
from footfall.addon.scene.render.figures import figure_of
from footfall.addon.scene.rig.building import GameRig
from footfall.runtime import FootfallError

HEADLESS = Path(__file__).resolve().parents[3] / "scripts" / "headless.py"
# Stands in for a slow disk: the bake stalls with its new files written, just before it moves them into place.
STALL = """
import pathlib, time
def stall(path, target):
    pathlib.Path({!r}).touch()
    time.sleep(100)
pathlib.Path.replace = stall
"""


@pytest.fixture(scope="module")
def small_wolf(tmp_path_factory):
    """A working file with one walk and no mesh."""
    loading.load("sample:wolf")
    rig = api.build_game_rig(bpy.context.object)
    api.generate_gait(rig, "walk")
    bpy.data.batch_remove([*bpy.data.meshes])
    path = tmp_path_factory.mktemp("pipeline") / "wolf.blend"
    outputs.save_copy(path)
    return path


@pytest.fixture
def rig(small_wolf, empty_scene):
    loading.load(small_wolf)
    return GameRig(bpy.data.objects["Wolf_game"])


@pytest.fixture
def bake(capfd):
    """Gives the exit status, the JSON document and standard error."""

    def bake(*words):
        capfd.readouterr()
        status = cli.main(["bake", *map(str, words), "--json"])
        out, err = capfd.readouterr()
        return status, out and json.loads(out), err

    return bake


def statuses(result):
    return {each["name"]: [output["status"] for output in each["outputs"]] for each in result["characters"]}


def with_script(path, script):
    text = bpy.data.texts.get("script.py") or bpy.data.texts.new("script.py")
    text.from_string(script)
    text.use_module = True
    outputs.save_copy(path)


def test_the_sidebars_config_bakes_what_the_sidebar_exports(addon, rig, bake, tmp_path):
    walk = api.update_gait(rig.object, "walk", crouch=0.5, curves={"tail_lift": [(0, 0.4)]})
    api.mirror(rig.object, walk)
    head = rig.object.pose.bones[rig.anatomy.skeleton.names[rig.anatomy.head]].path_from_id("location")
    for point in next(c for c in compat.fcurves(walk, rig.object) if c.data_path == head).keyframe_points:
        point.co.y += 0.05
    options = bpy.context.scene.footfall_export
    options.fps, options.root_motion, options.collider = 24, True, True
    bpy.context.scene.footfall_limits.slip = 7
    folder = tmp_path / "mön tage"
    folder.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "wolf.blend"))
    bpy.ops.footfall.write_config(filepath=str(folder / "zoo"), engine="godot")
    bpy.ops.footfall.export(filepath=str(tmp_path / "Wolf.glb"), engine="godot")
    bpy.ops.footfall.write_review(filepath=str(tmp_path / "page"))

    status, result, err = bake("--config", folder / "zoo.toml")
    assert (status, statuses(result), err) == (0, {"Wolf": ["baked"]}, "[1/1] Wolf: baked\n")
    ours, theirs = Glb(folder / "build" / "Wolf.glb").clips, Glb(tmp_path / "Wolf.glb").clips
    assert ours.keys() == theirs.keys() and len(ours) == 2
    for name, tracks in theirs.items():
        assert all(np.allclose(ours[name][key][1], values, atol=1e-5) for key, (_, values) in tracks.items())
    settings = read_config(folder / "zoo.toml").characters[0].settings
    assert (settings.limits, settings.collider) == ({"slip": 7}, True)
    for page in (tmp_path / "page.html", Path(result["report"])):
        assert '"name":"walk"' in page.read_text("utf-8")

    moved = folder.rename(tmp_path / "moved")
    status, again, _ = bake("--config", moved / "zoo.toml", "--only", "WOLF")
    assert (status, statuses(again)) == (0, {"Wolf": ["skipped"]})
    assert '"name":"walk"' in (moved / "zoo-Wolf.html").read_text("utf-8")

    options.skeleton = "source"
    bpy.ops.footfall.write_config(filepath=str(moved / "source"), engine="godot")
    assert read_config(moved / "source.toml").characters[0].settings.skeleton == "source"


def test_only_what_has_changed_is_baked(bake, tmp_path, monkeypatch):
    class Instant:
        """A worker that writes a word to each output."""

        is_done = True

        def __init__(self, character, outputs, review):
            self.outputs = outputs
            for output in outputs:
                output.path.write_text("baked")

        def answer(self):
            made = {str(o.path): {"result": {"notes": []}, "files": hashes([o.path])} for o in self.outputs}
            return {"outputs": made, "inputs": hashes([tmp_path / "a.glb", tmp_path / "texture.png"])}

        def close(self):
            pass

    def baked(*flags, fps=30):
        config = tmp_path / "zoo.toml"
        config.write_text(f'report = false\nfile = "a.glb"\noutputs = ["x.glb", {{file = "y.fbx", fps = {fps}}}]')
        return [status == "baked" for status in statuses(bake("--config", config, *flags)[1])["a"]]

    monkeypatch.setattr(pipeline, "Worker", Instant)
    assert [baked(), baked(), baked("--force")] == [[True, True], [False, False], [True, True]]
    assert [baked(fps=60), baked()] == [[False, True]] * 2
    (tmp_path / "x.glb").write_text("other")
    assert baked() == [True, False]
    (tmp_path / "y.fbx").unlink()
    assert baked() == [False, True]
    for path in (tmp_path / "a.glb", tmp_path / "texture.png", *tmp_path.glob(".zoo.baked/*")):
        path.write_text("[1]")
        assert [baked(), baked()] == [[True, True], [False, False]]
    monkeypatch.setattr("footfall.addon.cli.bake_cache.version", lambda: "99")
    assert baked() == [True, True]


def test_a_gltf_draws_on_its_buffers_and_textures(tmp_path):
    document = {"buffers": [{"uri": "a%20b.bin"}, {"uri": "data:,"}], "images": [{"uri": "t/é.png"}, {}]}
    (tmp_path / "a.gltf").write_text(json.dumps(document))
    image = bpy.data.images.new("fur", 1, 1)
    image.source, image.filepath = "FILE", str(tmp_path / "fur.png")
    assert loading.referred_to(tmp_path / "a.gltf") == [tmp_path / name for name in ("a b.bin", "fur.png", "t/é.png")]


def test_characters_inherit_and_their_typing_is_forgiven(tmp_path):
    model = tmp_path / "Mes Modèles" / unicodedata.normalize("NFD", "élan.glb")
    model.parent.mkdir()
    model.touch()
    text = """
        FPS = 24
        Outputs = ["out/{name}.glb", {File = "out/{name}.fbx", Engine = "UNREAL", Root-Motion = True}]
        [Gaits.Walk]
        Speed = 1
        Energy = 0.5
        [[Characters]]
        File = 'mes modèles\\Élan.GLB'
        GAITS.walk.SPEED = 2
        [[Characters]]
        Name = "Grey"
        File = "Sample:Wolf"
        Outputs = "grey.blend"
    """
    (tmp_path / "zoo.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    elk, wolf = read_config(tmp_path / "zoo.toml", {"fps": 60}).characters
    assert (elk.name, wolf.name) == ("Élan", "Grey") and model.samefile(elk.file)
    assert elk.settings.gaits == {"walk": {"speed": 2, "energy": 0.5}}
    assert [
        (o.path, o.settings.engine, o.settings.root_motion, o.settings.fps) for o in elk.outputs + wolf.outputs
    ] == [
        (tmp_path / "out/Élan.glb", None, False, 60),
        (tmp_path / "out/Élan.fbx", "unreal", True, 60),
        (tmp_path / "grey.blend", None, False, 60),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fps = 30", "lists no characters"),
        ("[character.a]", "Did you mean 'characters'?"),
        ("[characters.a]", "no model"),
        ('file = "a.glb"', "no outputs"),
        ('file = "a.glb"\noutputs = ["A.glb"]', "is an input"),
        ('file = "a.glb"\noutputs = [{file = "b.glb", engin = "unity"}]', "Did you mean 'engine'?"),
        ('file = "art\\fox.glb"', "forward slashes"),
        ('outputs = ["c.glb"]\ncharacters = {a.file = "a.glb", b.file = "b.glb"}', "which 'a' writes"),
        ('characters = [{file = "a.glb"}, {file = "b/A.fbx"}]', "Two characters"),
        ("gaits.walk.sped = 1", "Did you mean 'speed'?"),
        ("gaits.walk.crouch = 9", "crouch is 9"),
        ('repairs.Run.trim = "no"', "true or false"),
        ("split.Take = {walk = [1]}", "first and last"),
        ("allow_scripts = true", "no setting 'allow_scripts'"),
    ],
)
def test_a_bad_config_bakes_nothing(bake, tmp_path, text, message):
    (tmp_path / "zoo.toml").write_text(text)
    status, result, err = bake("--config", tmp_path / "zoo.toml")
    assert (status, result, err.count("\n")) == (2, "", 1) and message in err
    assert [path.name for path in tmp_path.iterdir()] == ["zoo.toml"]


def test_gaits_are_restyled_or_added(rig):
    gaits = {"walk": {"crouch": 0.3}, "sneak": {"gait": "walk", "speed": 0.5}}
    characters.set_up(rig.object, Settings(gaits=gaits, as_is=True), silent)
    recipes = {clip_name(action): recipe_of(action) for action in clip_actions(rig)}
    assert {name: (r.crouch, r.speed) for name, r in recipes.items()} == {"walk": (0.3, None), "sneak": (0, 0.5)}


def test_scripts_and_drivers_run_only_when_allowed(rig, bake, tmp_path):
    # Python drivers may call only what is on Blender's safe list, unless scripts are trusted.
    rig.object.driver_add("color", 0).driver.expression = f"open({str(tmp_path / 'driver')!r}, 'w').close() or 1"
    with_script(tmp_path / "wolf.blend", f"open({str(tmp_path / 'script')!r}, 'w').close()")
    (tmp_path / "a.toml").write_text("as_is = true")
    words = [tmp_path / "wolf.blend", "-o", tmp_path / "a.footfall", "--config", tmp_path / "a.toml"]
    for flags in ([], ["--allow-scripts"], []):
        marks = [tmp_path / "driver", tmp_path / "script"]
        for mark in marks:
            mark.unlink(missing_ok=True)
        status, result, _ = bake(*words, *flags)
        assert (status, [mark.exists() for mark in marks]) == (0, [bool(flags)] * 2)
        assert any("--allow-scripts" in note for note in result["notes"]) != bool(flags)


@pytest.mark.slow
def test_a_long_action_is_split_by_markers_or_ranges(shared, tmp_path):
    loading.load(shared / "rigs" / "fox_khronos.glb")
    run, long, walk = sorted(bpy.data.actions, key=lambda action: action.name)
    fox = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    bpy.data.batch_remove([run])
    long.name = "Take"
    walking = {(curve.data_path, curve.array_index): curve for curve in compat.fcurves(walk, fox)}
    for curve in compat.fcurves(long, fox):
        steps = [
            (100 + frame, walking[curve.data_path, curve.array_index].evaluate(frame * 21.25 / 20))
            for frame in range(21)
        ]
        keys = [*((frame, curve.evaluate(frame)) for frame in range(80, 100)), *steps]
        curve.keyframe_points.clear()
        for key in keys:
            curve.keyframe_points.insert(*key, options={"FAST"})
        curve.update()
    bpy.data.batch_remove([walk])
    for name, frame in (("Look", 80), ("Stroll", 100)):
        long.pose_markers.new(name).frame = frame
    rig = GameRig(api.build_game_rig(fox))
    whole = read_clip(rig, clip_actions(rig)[0]).poses
    with pytest.raises(FootfallError, match="runs from 80 to 120"):
        api.split(fox, "Take", {"Look": (0, 90)})
    look, stroll = (read_clip(rig, action) for action in api.split(fox, "Take"))
    assert (look.name, look.frames, stroll.name, stroll.gait, stroll.loop) == ("Look", 19, "Stroll", "walk", True)
    assert np.allclose(np.abs(stroll.poses), np.abs(whole[20:]), atol=1e-4)

    api.build_game_rig(fox)
    settings = Settings(split={"take": {"Amble": (100, 120)}}, repairs={"amble": {"speed": 0.6}}, as_is=True)
    characters.set_up(fox, settings, silent)
    clips = {clip.name: clip for clip in (read_clip(rig, action) for action in clip_actions(rig))}
    assert clips.keys() == {"Amble", "Amble_repaired"}
    assert clips["Amble_repaired"].speed == pytest.approx(0.6, rel=0.03)
    red, _, blue = np.median(figure_of(rig).colours, axis=0)
    assert red > 2 * blue, "the fox's texture is orange"


@pytest.mark.slow
def test_a_bad_or_crashing_character_does_not_stop_the_rest(rig, small_wolf, bake, tmp_path):
    with_script(tmp_path / "crash.blend", "import os; os._exit(11)")
    models = {"crash": "crash.blend", "lost": "lost.glb", "good": small_wolf.as_posix()}
    lines = [f'characters.{name}.file = "{file}"' for name, file in models.items()]
    (tmp_path / "zoo.toml").write_text("\n".join(["as_is = true", 'outputs = ["out/{name}.footfall"]', *lines]))
    status, result, err = bake("--config", tmp_path / "zoo.toml", "--jobs", 2, "--allow-scripts")
    assert (status, statuses(result)) == (2, {"crash": ["failed"], "lost": ["failed"], "good": ["baked"]})
    assert "footfall: crash: Blender stopped" in err and "footfall: lost: There is no file" in err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good.footfall"]
    assert "There is no file" in (tmp_path / "zoo.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("whole_config", "how"), [(True, "SIGTERM"), (True, "SIGKILL"), (False, "SIGTERM")])
def test_killing_a_bake_leaves_earlier_outputs_whole(rig, tmp_path, whole_config, how):
    def wait_until(condition):
        deadline = time.monotonic() + 80
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)

    def contents():
        return {path.name: path.is_file() and path.read_bytes() for path in (tmp_path / "out").iterdir()}

    (tmp_path / "out").mkdir()
    for name in ("wolf.glb", "wolf.glb.json"):
        (tmp_path / "out" / name).write_text("{}")
    before = contents()
    with_script(tmp_path / "wolf.blend", STALL.format(str(tmp_path / "stalled")))
    (tmp_path / "zoo.toml").write_text('as_is = true\nfile = "wolf.blend"\noutputs = ["out/wolf.glb"]')
    start = [bpy.app.binary_path, "-b", "--python"] if bpy.app.binary_path else [sys.executable]
    words = [
        "bake",
        "--config",
        "zoo.toml",
        "--allow-scripts",
        *["wolf.blend", "-o", "out/wolf.glb"] * (not whole_config),
    ]
    with subprocess.Popen([*start, HEADLESS, "--", *words], cwd=tmp_path) as process:
        wait_until(lambda: (tmp_path / "stalled").exists() or process.poll() is not None)
        assert len(contents()) == len(before) + 1, "the bake is half-way, with its scratch folder"
        process.send_signal(getattr(signal, how))
    if how == "SIGKILL":
        # The worker notices that it is alone, and tidies up by itself.
        wait_until(lambda: len(contents()) == len(before))
    assert process.returncode == {"SIGTERM": 143, "SIGKILL": -9}[how]
    assert contents() == before
