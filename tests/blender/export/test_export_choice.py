"""Which meshes, sockets and clips an export holds."""

import json

import bpy
import pytest
from export_kit import add_clip, built, sidecar_of
from game_rig_kit import add_action, add_animal, bend
from io_support import Glb, scene_state

from footfall.addon import api, cli
from footfall.addon.jobs.export.choosing import matching, set_ticks
from footfall.addon.scene.files import outputs
from footfall.addon.scene.rig.building import GameRig
from footfall.runtime import load_bundle

NAMES = ["Walk", "walk_b", "Run [fast]", "Sit, stay", "stay"]


@pytest.fixture
def rig():
    source, body = add_animal()
    armour, saddle = body.copy(), bpy.data.objects.new("Saddle", None)
    armour.name, armour.data, armour.hide_render = "Armour", body.data.copy(), True
    saddle.parent, saddle.parent_type, saddle.parent_bone = source, "BONE", "chest"
    for obj in (armour, saddle):
        bpy.context.scene.collection.objects.link(obj)
    add_action(source, "Wag", bend("tail", {0: 0, 4: 0.5, 8: 0}))
    rig = built(source)
    add_clip(rig, "nod", 2)
    return rig


def held(path):
    glb = Glb(path)
    return (
        sorted(node["name"] for node in glb.json["nodes"] if "mesh" in node),
        "Saddle" in glb.nodes,
        sorted(glb.clips),
    )


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("WALK*", NAMES[:2]),
        ("walk, run [FAST]", ["Walk", "Run [fast]"]),
        ("walk_?,Sit, stay", ["walk_b", "Sit, stay"]),
        (["stay", "[rs][ui]*"], NAMES[2:]),
        ("none", []),
    ],
)
def test_names_and_patterns(wanted, found):
    assert matching(wanted, NAMES, "clips") == found


def test_a_pattern_that_matches_nothing_lists_the_clips():
    with pytest.raises(api.FootfallError, match=r"'trot\*'.*Walk, walk_b"):
        matching("walk,trot*", NAMES, "clips")


@pytest.mark.parametrize("skeleton", ["game", "source"])
def test_named_parts_hold_for_one_export_and_change_nothing(rig, tmp_path, skeleton):
    path, before = tmp_path / "dog.glb", scene_state()
    api.export(rig.object, path, skeleton=skeleton, meshes="arm*", sockets=[], clips="wag")
    assert held(path) == (["Armour"], False, ["Wag"])
    assert scene_state() == before
    notes = api.export(rig.object, path, skeleton=skeleton)["notes"]
    assert held(path) == (["Dog body"], True, ["Wag", "nod"])
    assert sidecar_of(path)["sockets"] == ["Saddle"]
    assert any("stay out: 'Armour'" in note for note in notes)


def test_ticks_are_saved_with_the_rig_and_a_new_clip_ships(addon, rig, tmp_path):
    bpy.ops.footfall.tick(kind="meshes", item="Armour", state=True)
    bpy.ops.footfall.tick(kind="sockets", item="Saddle", state=False)
    bpy.ops.footfall.tick(kind="clips", state=False)
    add_clip(GameRig(rig.object), "new", 2)
    outputs.save_copy(tmp_path / "dog.blend")
    (tmp_path / "dog.toml").write_text("as_is = true")
    command = ["bake", tmp_path / "dog.blend", "-o", tmp_path / "dog.glb", "--config", tmp_path / "dog.toml"]
    assert cli.main(list(map(str, command))) == 0
    assert held(tmp_path / "dog.glb") == (["Armour", "Dog body"], False, ["new"])


def test_a_bundle_leaves_out_what_its_graph_does_not_need(rig, tmp_path):
    api.generate_gait(rig.object, "walk")
    api.export(rig.object, tmp_path / "dog.footfall", sockets="none", clips="nod")
    bundle = load_bundle(tmp_path / "dog.footfall")
    names = {clip.name for clip in bundle.clips}
    assert "Saddle" not in bundle.anatomy.skeleton.names
    assert names >= {"nod", "walk"} and "Wag" not in names


def test_the_flags_pick_clips_gaits_and_kinds(rig, tmp_path, capfd):
    for name in ("amble_a", "amble_b"):
        api.generate_gait(rig.object, "walk", name=name)
    outputs.save_copy(tmp_path / "dog.blend")
    flags = ["--generate", "none", "--clips", "wag,amble*", "--kind", "wag=hold", "--gait-clip", "walk=Amble_B"]
    capfd.readouterr()
    assert cli.main(["bake", str(tmp_path / "dog.blend"), "-o", str(tmp_path / "dog.glb"), "--json", *flags]) == 0
    out = capfd.readouterr().out
    kinds = {clip["name"]: clip["kind"] for clip in json.loads(out[out.index("{") :])["clips"]}
    assert (kinds["Wag"], kinds["amble_a"], "nod" in kinds) == ("hold", "gait", False)
    assert [gait["clip"] for gait in sidecar_of(tmp_path / "dog.glb")["gaits"]] == ["amble_b"]


def test_a_tick_follows_a_renamed_mesh_and_an_edit_returns_with_its_mesh(rig, tmp_path):
    def shipped():
        return api.export(rig.object, tmp_path / "dog.glb")["meshes"]

    armour = bpy.data.objects["Armour"]
    set_ticks(rig, "meshes", ["Armour"], True)
    armour.name = "Plate"
    assert "Plate" in shipped()
    bpy.data.objects["Plate_game"].data.vertices[0].co.z = 3
    for is_ticked in (False, True):
        set_ticks(rig, "meshes", ["Plate"], is_ticked)
        assert ("Plate" in shipped()) == is_ticked
    assert bpy.data.objects["Plate_game"].data.vertices[0].co.z == 3


def test_godot_gets_no_mesh_of_the_source_under_a_bones_name_or_a_command(rig, tmp_path):
    bpy.data.objects["Armour"].hide_render = False
    bpy.data.objects["Armour"].name, bpy.data.objects["Dog body"].name = "Collar_col", "tail"
    api.export(rig.object, tmp_path / "dog.glb", engine="godot", skeleton="source")
    names = {node["name"] for node in Glb(tmp_path / "dog.glb").json["nodes"] if "mesh" in node}
    assert names == {"Collar_col_mesh", "tail_mesh"}
