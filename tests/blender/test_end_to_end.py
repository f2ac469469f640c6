"""From a rig to an exported .glb, judged by its skin alone. Lengths are in percent of the body's."""

import json

import bpy
import pytest
from io_support import TARGETS, Glb

from footfall.addon import cli

DUTY = {"walk": (0.48, 0.85), "trot": (0.28, 0.62), "gallop": (0.12, 0.5)}
PHASES = {"walk": {"FL": 0.22, "HR": 0.5, "FR": 0.72}, "trot": {"FL": 0.5, "HR": 0.5, "FR": 0.0}}
PHASE_TOLERANCE = 0.12

animals = pytest.mark.parametrize(
    "animal",
    ["sample:wolf", *(pytest.param(name, marks=pytest.mark.slow) for name in ("fox_khronos.glb", "m2m_horse.glb"))],
)
skeletons = pytest.mark.parametrize(
    "skeleton", ["--no-reverse-chain", pytest.param("--reverse-chain", marks=pytest.mark.slow)]
)


@pytest.fixture
def command(shared, tmp_path, capfd):
    def command(name, animal, *flags):
        source = animal if ":" in animal else str(shared / "rigs" / animal)
        status = cli.main([name, source, "-o", str(tmp_path / "out.glb"), "--json", *flags])
        out, err = capfd.readouterr()
        assert status == 0, err
        return tmp_path / "out.glb", json.loads(out[out.index("{") :])

    return command


def only(rows, name):
    """Blender 4.2 and 4.3 add the armature's name to an imported clip's."""
    (rig,) = (obj.name for obj in bpy.data.objects if obj.type == "ARMATURE")
    return rows.get(name) or rows[f"{name}_{rig}"]


@animals
@skeletons
def test_baked_clips_keep_their_feet(command, solecheck, animal, skeleton):
    path, result = command("bake", animal, "--generate", "walk,trot,gallop", skeleton)
    assert set(Glb(path).joints) > TARGETS
    rows = solecheck(path)
    own = {clip["name"] for clip in result["clips"] if clip["origin"] == "original" and not clip["gait"]}
    made = [clip for clip in result["clips"] if clip["origin"] != "original"]
    assert [clip["gait"] for clip in made if clip["origin"] == "generated" and clip["gait"]] == [
        "walk",
        "trot",
        "gallop",
    ]
    assert {"grounded", "additive"} < {clip["origin"] for clip in made}
    for clip in made:
        row = only(rows, clip["name"])
        if clip["origin"] == "grounded":
            assert row["hover"] <= 1, row
        elif clip["origin"] == "additive":
            assert row["drift"] <= 0.5, row
        elif clip["origin"] == "generated" and clip["source"] in own:
            # A way into or out of the animator's own posture is as deep as that is.
            ends = clip["source"], clip["name"].partition("_to_")[0].title()
            assert row["sink"] <= 1 + max(only(rows, end)["sink"] for end in ends if end in own), row
        elif clip["gait"] is None:
            assert row["sink"] <= 1, row
        else:
            assert row["slip"] <= 2 and row["sink"] <= 1 and row["seam"] <= 0.1, row
            assert row["speed"] == pytest.approx(clip["speed"], rel=0.02)
        if clip["origin"] == "generated" and clip["gait"]:
            low, high = DUTY[clip["gait"]]
            assert all(low <= duty <= high for duty in row["duty"].values()), row
            for foot, phase in PHASES.get(clip["gait"], {}).items():
                assert abs((row["phase"][foot] - phase + 0.5) % 1 - 0.5) <= PHASE_TOLERANCE, row


@pytest.mark.slow
@animals
@skeletons
def test_stop_and_go_keeps_its_feet(command, solecheck, animal, skeleton):
    path, _ = command("play", animal, "--scenario", "stop-and-go", skeleton)
    assert list(Glb(path).clips) == ["take"]
    # The course is level, so solecheck's own plane stands in for casting a ray under every vertex.
    row = only(solecheck(path, world=True), "take")
    terrain = bpy.data.objects["Terrain"]
    assert [(terrain.matrix_world @ vertex.co).z for vertex in terrain.data.vertices] == pytest.approx([0] * 4)
    assert row["slip"] <= 4 and row["sink"] <= 1.5, row
    assert row["stops"] >= 6 and row["steps"] >= 6 and row["least_duty"] >= 0.25, row


@pytest.mark.slow
def test_a_blended_slalom_keeps_its_feet(command, solecheck):
    path, _ = command("play", "fox_khronos.glb", "--scenario", "slalom", "--style", "blended")
    row = only(solecheck(path, world=True), "take")
    assert row["slip"] <= 3 and row["sink"] <= 1.5, row
    assert row["turned"] >= 360 and row["least_duty"] >= 0.25, row
