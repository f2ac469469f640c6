import json
import subprocess
import sys
from pathlib import Path

import bpy
import pytest
from io_support import Glb

from footfall.addon import api, cli
from footfall.addon.authoring.actions.slopes import SLOPE_POSES
from footfall.addon.cli import text
from footfall.addon.cli.config import read_config
from footfall.addon.scene.files import loading, outputs

HEADLESS = Path(__file__).resolve().parents[3] / "scripts" / "headless.py"


@pytest.fixture
def run(capfd):
    """Run a command that must succeed, and give its standard output."""

    def run(*argv):
        capfd.readouterr()
        status = cli.main([str(item) for item in argv])
        out, err = capfd.readouterr()
        assert (status, err) == (0, "")
        return out

    return run


@pytest.fixture
def refuse(capfd, tmp_path):
    """Run a command that must exit 2 with one line, and change no file. Gives the line."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refuse(*argv):
        before = contents()
        capfd.readouterr()
        status = cli.main([str(item) for item in argv])
        out, err = capfd.readouterr()
        assert (status, out, err.count("\n")) == (2, "", 1), err
        assert contents() == before
        return err

    return refuse


@pytest.fixture
def fox(shared):
    return shared / "rigs" / "fox_khronos.glb"


def test_a_bake_sums_up_and_keeps_the_detail_for_verbose(run, shared, tmp_path):
    fox, flags = shared / "rigs" / "m2m_fox.glb", ["--generate", "none", "--no-starts", "--clips", "Run,Bite,look_*"]
    result = json.loads(run("bake", fox, "-o", tmp_path / "fox.glb", *flags, "--json"))
    assert any("gained that frame" in note for note in result["notes"])
    brief, full = (text.bake(result, verbose) for verbose in (False, True))
    assert len(brief.splitlines()) == 5
    assert "6 clips at 30 fps, in place: 2 of your own, 4 generated." in brief
    assert all(clip["name"] in full for clip in result["clips"])
    assert all(note in full for note in result["notes"])
    loss = "'Cape': modifiers that act on the moving mesh are left off."
    assert text.bake(result | {"notes": [*result["notes"], loss]}, False) == f"{brief}\nNote: {loss}"


def test_inspect_speaks_in_the_files_own_terms(run, fox):
    found = json.loads(run("inspect", fox, "--json"))
    assert found["forward"] == [0, -1, 0]
    assert found["hip_height"] == pytest.approx(49.4, rel=0.02)
    assert found["legs"]["FL"] == ["b_LeftUpperArm_09", "b_LeftForeArm_010", "b_LeftHand_011"]
    assert found["head"] == "b_Head_05"
    assert {"armature", "spine", "neck", "tail"} <= found.keys()
    assert [clip["name"] for clip in found["clips"]] == ["Run", "Survey", "Walk"]
    assert all({"gait", "speed"} <= clip.keys() for clip in found["clips"])
    assert "b_LeftUpperArm_09 > b_LeftForeArm_010" in run("inspect")


@pytest.mark.slow
def test_bake_reports_what_it_wrote_and_flags_beat_the_config(run, fox, tmp_path):
    config, out = tmp_path / "fox.toml", tmp_path / "new földer" / "fox.glb"
    config.write_text('generate = ["Walk"]\nfps = 60\nhip_height = 0.3\nreverse_chain = true')
    result = json.loads(run("bake", fox, "-o", out, "--config", config, "--fps", 24, "--no-reverse-chain", "--json"))
    assert (result["fps"], result["hip_height_metres"], result["reverse_chain"]) == (24, 0.3, False)
    clips = {clip["name"]: clip for clip in result["clips"]}
    assert set(Glb(out).clips) == set(clips)
    assert {name: (clip["origin"], clip["gait"]) for name, clip in clips.items() if name.islower()} == {
        "walk_generated": ("generated", "walk"),
        "walk_generated_grounded": ("grounded", "walk"),
        "idle": ("additive", "idle"),
        **{f"look_{side}": ("additive", None) for side in ("left", "right", "up", "down")},
        **dict.fromkeys(SLOPE_POSES, ("additive", None)),
        **{f"rear_{style}": ("generated", None) for style in ("high", "low")},
    }
    assert clips["walk_generated_grounded"]["source"] == "walk_generated"
    assert (clips["Walk"]["origin"], clips["Walk"]["frames"]) == ("original", 17)


def test_an_exported_blend_can_be_inspected_and_baked_again(run, fox, tmp_path):
    first = json.loads(run("bake", fox, "-o", tmp_path / "fox.blend", "--generate", "trot", "--json"))
    found = json.loads(run("inspect", tmp_path / "fox.blend", "--json"))
    assert found["hip_height"] == pytest.approx(first["hip_height_metres"], abs=1e-4)
    assert "Wrote" in run("bake", "-o", tmp_path / "again.glb", "--generate", "none")
    assert set(Glb(tmp_path / "again.glb").clips) == {clip["name"] for clip in first["clips"]}


def test_a_z_up_bvh_with_no_mesh_is_baked(run, fox, tmp_path):
    loading.load(fox)
    bpy.context.view_layer.objects.active = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    bpy.ops.export_anim.bvh(filepath=str(tmp_path / "fox.bvh"), frame_start=0, frame_end=5)
    run("bake", tmp_path / "fox.bvh", "-o", tmp_path / "fox.glb", "--generate", "walk")
    assert ("ik_foot_fl", "translation") in Glb(tmp_path / "fox.glb").clips["walk"]


def test_a_config_is_forgiven_its_typing(tmp_path):
    config = tmp_path / "fox.toml"
    text = (
        'Version = 1\r\nHip-Height = "0.5"\r\nSPECIES = " Wolf"\r\ngenerate = "Walk, trot"\r\nmapping = "a\\\\b.json"'
    )
    config.write_bytes(text.encode("utf-8-sig"))
    expected = {"hip_height": 0.5, "species": "wolf", "generate": ("walk", "trot"), "mapping": tmp_path / "a/b.json"}
    assert read_config(config).shared == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hip_hieght = 1", "Did you mean 'hip_height'?"),
        ("version = 2\nnovelty = 1", "Update Footfall"),
        ("fps = 30\nFPS = 24", "twice"),
        ("fps = true", "not a number"),
        ("species = wolf", "line 1"),
        ('feet = ["a", "b"]', "four different bones"),
        ('feet = "a,b,c,d"\nmapping = "m.json"', "Remove one"),
    ],
)
def test_a_bad_config_is_refused(refuse, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text + "\n")
    error = refuse("inspect", "sample:wolf", "--config", tmp_path / "bad.toml")
    assert message in error and "bad.toml" in error


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("bake sample:wolf", "--output"),
        ("bake sample:wolf -o out.obj", ".glb, .fbx, .blend"),
        ("bake sample:wolf -o out.glb --generate walk,galop", "Did you mean 'gallop'?"),
        ("bake sample:wolf -o out.glb --fps 0", "--fps"),
        ("bake sample:wolf -o out.glb --hip-height nan", "--hip-height"),
        ("bake sample:unicorn -o new/out.glb", "unicorn"),
        ("bake missing.glb -o out.glb", "no file"),
        ("bake -o out.glb", "No FILE"),
        ("bake sample:wolf -o file/out.glb", "not a folder"),
        ("play sample:wolf -o out.glb --scenario dance", "stop-and-go"),
        ("play sample:wolf -o out.glb --scenario gears --video file/take.mp4", "not a folder"),
        ("demo -o file", "not a folder"),
        ("dance", "invalid choice"),
    ],
)
def test_bad_usage_is_refused(refuse, tmp_path, monkeypatch, words, message):
    (tmp_path / "file").touch()
    monkeypatch.chdir(tmp_path)
    assert message in refuse(*words.split())


def test_a_file_with_no_armature_is_refused(refuse, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    outputs.save_copy(tmp_path / "cube.blend")
    assert "no armature" in refuse("bake", tmp_path / "cube.blend", "-o", tmp_path / "new" / "out.glb")


@pytest.mark.slow
def test_a_two_legged_rig_is_refused(refuse, shared, tmp_path):
    assert "legs" in refuse("bake", shared / "rigs/biped_cat/scene.gltf", "-o", tmp_path / "out.glb", "--json")


@pytest.mark.parametrize("name", ["fox_khronos.glb", "q_horse.fbx", "q_redfox.blend"])
def test_a_truncated_file_is_refused(refuse, shared, tmp_path, name):
    whole = (shared / "rigs" / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    assert "damaged or incomplete" in refuse("bake", tmp_path / name, "-o", tmp_path / "out.glb")


def test_the_input_is_never_overwritten(refuse, tmp_path):
    (tmp_path / "fox.glb").write_text("precious")
    (tmp_path / "link.glb").symlink_to(tmp_path / "fox.glb")
    assert "overwrite the input" in refuse("bake", tmp_path / "link.glb", "-o", tmp_path / "fox.glb")


@pytest.mark.slow
def test_a_process_prints_nothing_but_its_json(fox, tmp_path):
    start = [bpy.app.binary_path, "-b", "--python"] if bpy.app.binary_path else [sys.executable]
    command = [*start, HEADLESS, "--", "bake", fox, "-o", tmp_path / "fox.fbx", "--generate", "walk", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert json.loads(done.stdout)["file"] == str(tmp_path / "fox.fbx")


@pytest.mark.slow
def test_the_demo_leaves_a_working_file_an_export_and_a_preview(run, tmp_path, monkeypatch):
    monkeypatch.setattr("footfall.addon.scene.render.movies.MOVIE_RATE", 0.3)
    assert "wolf.blend" in run("demo", "-o", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "godot",
        *(f"wolf.{suffix}" for suffix in ("blend", "glb", "glb.json", "mp4", "png")),
    ]
    assert all((tmp_path / "godot" / name).is_file() for name in ("project.godot", "demo.tscn", "animals/wolf.tscn"))
    loading.load(tmp_path / "wolf.blend")
    clips = {clip["name"] for clip in api.inspect(bpy.context.view_layer.objects.active)["clips"]}
    deaths = {f"{posture}_to_death" for posture in ("sit", "lie", "sleep")}
    assert clips | deaths == set(Glb(tmp_path / "wolf.glb").clips) > {"walk", "trot", "gallop", "idle"}
