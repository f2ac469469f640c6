"""Engine presets, the sidecar, the read-back and the import scripts."""

import json
from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
import pytest
from export_kit import LIMIT, add_clip, built, distance, played, sidecar_of
from game_rig_kit import add_animal, skin_points
from io_support import TARGETS, Glb, scene_state

from footfall.addon import api, cli
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.node_fields import clip_names
from footfall.addon.export import ENGINES, formats
from footfall.addon.export.adapting import safe_names
from footfall.addon.scene.clips.actions import clip_actions, read_clip
from footfall.addon.scene.files import loading
from footfall.addon.scene.graph.own_graph import store_graph
from footfall.addon.scene.rig.building import GameRig, game_rig_of
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime import Graph
from footfall.runtime.graph.masks import Part
from footfall.runtime.graph.nodes import Additive, BlendSpace1D, ClipPlayer
from footfall.runtime.graph.nodes.blend_space import Sample

TROT = (((0.0, 0.4),), ((0.5, 0.9),), ((0.5, 0.9),), ((0.0, 0.4),))


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("engine", "reverse"), [("unreal", True), ("unity", False), ("godot", False), ("threejs", True)]
)
def test_each_engine_gets_the_whole_animal(request, tmp_path, engine, reverse):
    source, body = add_animal()
    body.data.materials.append(bpy.data.materials.new("Fur"))
    body.shape_key_add(name="Basis")
    snarl = body.shape_key_add(name="Snarl")
    snarl.data[0].co.z += 0.1
    snarl.value = 0
    rig = built(source)
    action, path = add_clip(rig, frames=24), tmp_path / f"dog{ENGINES[engine].suffix}"
    skin, before = skin_points(rig.meshes, rig.object), scene_state()
    result = api.export(rig.object, path, engine=engine, reverse_chain=reverse, import_script=True)
    assert scene_state() == before
    assert {name for name, data in tree(tmp_path).items() if data} - {"dog.glb.import"} == {
        path.name,
        *result["beside"],
    }
    assert result["beside"][-1] == ENGINES[engine].script
    assert result["joint_error"]["percent"] < 100 * LIMIT

    bones, (clip,) = sidecar_of(path)["bones"], result["clips"]
    names = [bone["name"] for bone in bones]
    assert set(names) > {"root", "the_head", *TARGETS}
    if path.suffix == ".glb":
        read, document = request.getfixturevalue("three")(path, rate=120), Glb(path).json
        assert sorted(read.bones) == sorted(names)
        assert [material["name"] for material in document["materials"]] == ["Fur"]
        assert document["meshes"][0]["extras"]["targetNames"] == ["Snarl"]
    else:
        read = request.getfixturevalue("ufbx")(path, rate=120)
        top = "Armature" if engine == "unreal" else "Dog"
        assert sorted(read.names) == sorted([top, "Dog_body", *names])
        for node in (top, "Dog_body", "root"):
            assert read.rest[read.names.index(node)] == pytest.approx([1, 0, 0, 0, 0, 0, 0, 1, 1, 1], abs=1e-5)
        assert (read.data["metres"], read.data["axes"][1]) == ((0.01, "POSITIVE_Z") if reverse else (1, "POSITIVE_Y"))
        assert distance(read.to_model(read.data["vertices"]), skin) < 1e-4
        assert read.to_model(read.data["shapes"]["Snarl"][0]) == pytest.approx([0, 0, 0.1], abs=1e-4)
        assert (read.data["materials"], read.data["key_counts"]) == (["Fur"], [2, 25])
    # The two skeletons agree on frames, and each has its own way between them.
    step = 4 if reverse else 1
    wanted = played(rig.object, action, [bone["authored_name"] for bone in bones], np.arange(0, 97, step) / 4 * 24 / 30)
    assert distance(read.joints(clip["name"], names)[::step], wanted) < LIMIT


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
def test_the_read_back_finds_a_joint_that_was_written_wrongly(tmp_path, monkeypatch, suffix):
    rig = built()
    add_clip(rig)
    write, shifts = formats._WRITERS[suffix], [0.005, 0.05]

    def nudged(stage, path):
        take = stage.animation.takes["wobble"]()
        take.local[3, stage.animation.names.index("tail"), 4] += shifts.pop(0)
        stage.animation.takes["wobble"] = lambda: take
        write(stage, path)

    monkeypatch.setitem(formats._WRITERS, suffix, nudged)
    result = api.export(rig.object, tmp_path / f"dog{suffix}")
    error = result["joint_error"]
    assert (error["clip"], error["bone"], round(error["frame"])) == ("wobble", "tail", 3)
    assert error["percent_on_frames"] == pytest.approx(0.5 / rig.anatomy.body_length, rel=0.01)
    assert any("'tail' reads back" in note for note in result["notes"])
    earlier = tree(tmp_path)
    with pytest.raises(api.FootfallError, match=r"did not read back.*'tail'"):
        api.export(rig.object, tmp_path / f"dog{suffix}")
    assert tree(tmp_path) == earlier


@pytest.mark.slow
def test_the_files_of_an_export_appear_together_or_not_at_all(tmp_path, monkeypatch):
    rig = built()
    add_clip(rig, frames=2)
    for name in ("dog.fbx", "dog.fbx.json"):
        (tmp_path / name).write_text("earlier")
    earlier, move = tree(tmp_path), Path.replace

    def locked(file, target):
        if target == tmp_path / "dog.fbx":
            raise PermissionError(13, "The file is in use")
        return move(file, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(api.FootfallError, match="in use"):
        api.export(rig.object, tmp_path / "dog.fbx", engine="unreal", import_script=True)
    assert tree(tmp_path) == earlier
    monkeypatch.undo()
    result = api.export(rig.object, tmp_path / "dog.fbx", engine="unreal", import_script=True)
    assert result["beside"] == ["dog.fbx.json", "dog_clips/dog_wobble.fbx", "footfall_unreal.py"]
    compile((tmp_path / "footfall_unreal.py").read_text(), "footfall_unreal.py", "exec")


@pytest.mark.parametrize(
    ("flags", "cure"),
    [
        (["-o", "a.glb", "--engine", "unrael"], "Did you mean 'unreal'"),
        (["-o", "a.glb", "--import-script"], "Name it too"),
        (["-o", "a.footfall", "--engine", "Three.js"], "three.js cannot read a bundle"),
    ],
)
def test_a_wrong_engine_is_refused_with_its_cure(tmp_path, monkeypatch, capfd, flags, cure):
    monkeypatch.chdir(tmp_path)
    assert cli.main(["bake", "sample:wolf", *flags]) == 2
    assert cure in capfd.readouterr().err
    assert not tree(tmp_path)


def test_safe_names_are_unique_and_safe_ones_stay():
    names = ["paw.L", "paw_L", "PAW L", "épaule", "...", "None", "前足", "x" * 80, "x" * 81]
    assert list(safe_names(names, "bone").values()) == [
        *("paw_L_2", "paw_L", "PAW_L_3", "epaule", "bone", "None_bone", "前足", "x" * 46, "x" * 46 + "_2")
    ]


def test_the_sidecar_holds_the_default_graph_under_the_names_in_the_file(tmp_path):
    rig = built()
    for gait, speed in (("walk", 1.0), ("trot", 2.5)):
        add_clip(rig, f"my {gait}", 4, gait=gait, velocity=(0, -speed), contacts=TROT, origin="generated")
    api.export(rig.object, tmp_path / "dog.glb", engine="godot")
    data = sidecar_of(tmp_path / "dog.glb")
    wanted = default_graph(replace(read_clip(rig, a), name=a.name.split()[-1]) for a in clip_actions(rig))
    (selector,) = (node for node in wanted.nodes if node.name == "Gaits")
    assert [(row["clip"], row["speed"]) for row in data["gaits"]] == [("my_walk_loop", 1), ("my_trot_loop", 2.5)]
    assert [row["from_speed"] for row in data["gaits"]] == pytest.approx([gait.from_speed for gait in selector.gaits])
    assert set(clip_names(Graph.from_json(data["graph"]))) == set(Glb(tmp_path / "dog.glb").clips)
    hull = np.array(data["collider"]["vertices"])
    assert np.max(data["collider"]["triangles"]) == len(hull) - 1
    assert (hull[:, 0].max(), hull[:, 2].min(), hull[:, 2].max()) == pytest.approx((0.2, 0, 1.15), abs=1e-3)
    assert data["legs"][2] == {
        "leg": "HL",
        "girdle": None,
        "segments": ["upperHL", "lowerHL"],
        "foot": "pawHL",
        "toes": [],
        "ik_target": "ik_foot_hl",
        "knee_forward": True,
    }
    api.export(rig.object, tmp_path / "dog.glb", actions=[])
    assert "graph" not in sidecar_of(tmp_path / "dog.glb")


@pytest.mark.slow
def test_the_sidecar_holds_the_rigs_own_graph(tmp_path):
    rig = built()
    late = tuple(((land + 0.05, lift + 0.05),) for ((land, lift),) in TROT)
    actions = {
        "slow trot": add_clip(rig, "slow trot", 4, velocity=(0, -1), contacts=TROT),
        "fast": add_clip(rig, "fast", 4, velocity=(0, -2), contacts=late),
        "nod": add_clip(rig, "nod", 4, reference="rest"),
    }
    nodes = (
        BlendSpace1D("Trots", (Sample("slow trot", x=1), Sample("fast", x=2))),
        ClipPlayer("Nod", "nod"),
        Additive("Out", "Trots", "Nod", mask=(Part("bone", 'the "head"'),)),
    )
    store_graph(rig.object, Graph(nodes, "Out").to_json(), actions)
    api.export(rig.object, tmp_path / "dog.glb", engine="threejs")
    data = sidecar_of(tmp_path / "dog.glb")
    (space,) = data["blend_spaces"]
    places = [(row["clip"], row["x"], row["start_phase"]) for row in space["samples"]]
    assert (space["x"], places) == ("speed", [("slow_trot", 1, 0), ("fast", 2, 0.05)])
    assert Graph.from_json(data["graph"]).nodes[2].mask[0].bone == "the_head"

    bpy.data.actions.remove(actions["fast"])
    notes = api.export(rig.object, tmp_path / "dog.glb", engine="threejs")["notes"]
    assert "graph" not in sidecar_of(tmp_path / "dog.glb")
    assert any("no graph" in note and "'fast'" in note for note in notes)


def test_an_engines_button_picks_its_format(addon, tmp_path):
    rig = built()
    add_clip(rig, frames=2)
    bpy.context.scene.footfall_export.import_script = True
    bpy.ops.footfall.export(filepath=str(tmp_path / "a"), engine="unity")
    bpy.ops.footfall.export(filepath=str(tmp_path / "b"))
    assert sorted(tree(tmp_path)) == ["FootfallImporter.cs", "a.fbx", "a.fbx.json", "b.glb", "b.glb.json"]
    assert [sidecar_of(tmp_path / name)["engine"] for name in ("a.fbx", "b.glb")] == ["unity", None]


@pytest.mark.slow
def test_a_real_rigs_gallop_plays_alike_between_the_frames_of_an_fbx_and_a_blend(shared, ufbx, tmp_path):
    loading.load(shared / "rigs" / "fox_khronos.glb")
    rig = GameRig(api.build_game_rig(find_rig(None)))
    action, names, size = api.generate_gait(rig.object, "gallop"), rig.anatomy.skeleton.names, rig.anatomy.body_length
    result = api.export(rig.object, tmp_path / "fox.fbx", engine="unity", actions=[action])
    api.export(rig.object, tmp_path / "fox.blend", actions=[action])
    loading.load(tmp_path / "fox.blend")
    wanted = played(
        find_rig(None), bpy.data.actions["gallop"], names, np.arange(8 * result["clips"][0]["frames"] + 1) / 8
    )
    assert distance(ufbx(tmp_path / "fox.fbx", rate=240).joints("gallop", names), wanted) < LIMIT * size


@pytest.mark.slow
def test_a_real_rig_baked_for_three_js_plays_there_as_in_blender(shared, three, tmp_path, capfd):
    path = tmp_path / "fox.glb"
    flags = ["--engine", "threejs", "--import-script", "--json"]
    assert cli.main(["bake", str(shared / "rigs" / "fox_khronos.glb"), "-o", str(path), *flags]) == 0
    out = capfd.readouterr().out
    result, data = json.loads(out[out.index("{") :]), sidecar_of(path)
    speeds = [gait["speed"] for gait in data["gaits"]]
    read = three(path, layers=[], speeds=speeds, laps=1)
    assert sorted(read.data["joints"]) == sorted(clip["name"] for clip in result["clips"])
    assert read.data["gaits"] == [{"clip": gait["clip"], "timeScale": 1} for gait in data["gaits"]]
    rig, names = game_rig_of(find_rig(None)), read.bones
    made = {clip["name"]: clip for clip in data["clips"] if clip["origin"] == "generated" and clip["gait"]}
    assert len(made) >= 3
    for action in clip_actions(rig):
        if clip := made.get(action.name.rpartition("|")[2]):
            wanted = played(rig.object, action, names, range(clip["frames"] + 1))
            assert distance(read.joints(clip["name"], names), wanted) < LIMIT * rig.anatomy.body_length
