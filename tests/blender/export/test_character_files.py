"""Which files a character's export writes, and which it leaves alone. These need no Godot."""

import pytest
from export_kit import built

from footfall.addon import api
from footfall.addon.export.engines.godot_character.notation import node_name, quoted
from footfall.addon.jobs.notes import needing_attention


@pytest.fixture
def export():
    rig = api.set_up(built().source, gaits=["walk"])
    return lambda path, **options: api.export(rig, path, **{"engine": "godot", "character": True} | options)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_exporting_again_keeps_what_the_user_changed(export, tmp_path):
    (tmp_path / "project.godot").touch()
    model, scripts = tmp_path / "a" / "dog.glb", tmp_path / "addons" / "footfall"
    written, first = export(model), contents(tmp_path)
    assert all((model.parent / name).is_file() for name in written["beside"])
    assert {"dog.tscn", "../addons/footfall/leg_ik.gd"} < set(written["beside"])
    edited = [model.with_suffix(".tscn"), scripts / "leg_ik.gd", model.with_suffix(".generated.tscn")]
    for path in edited:
        path.write_text(path.read_text() + "\nmine\n")
    crlf = scripts / "rig.gd"
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    (scripts / "slope.gd").unlink()
    notes = " ".join(export(model)["notes"])
    assert all(path.read_text().endswith("mine\n") for path in (*edited[:2], edited[2].with_suffix(".tscn1")))
    assert ("leg_ik.gd" in notes, "dog.generated.tscn1" in notes, "rig.gd" in notes) == (True, True, False)
    for name in ("a/dog.generated.tscn", "addons/footfall/slope.gd"):
        assert contents(tmp_path)[name] == first[name]


def test_a_renamed_rig_keeps_the_paths_that_the_users_nodes_hang_from(tmp_path):
    rig, scenes = api.set_up(built().source, gaits=["walk"]), []
    for name in ("Dog", "Hound"):
        rig.name = f"{name}_game"
        written = api.export(rig, tmp_path / "dog.glb", engine="godot", character=True)
        scenes.append((tmp_path / "dog.generated.tscn").read_text())
    assert scenes[0] == scenes[1]
    assert ("Motion Slot" in str(written["notes"]), "Motion Slot" in str(needing_attention(written["notes"]))) == (
        True,
        False,
    )


def test_a_project_has_one_copy_of_the_scripts_wherever_it_is(export, tmp_path):
    export(tmp_path / "pets" / "dog.glb")
    assert 'path="footfall/animator.gd"' in (tmp_path / "pets" / "dog.generated.tscn").read_text()
    (tmp_path / "project.godot").touch()
    export(tmp_path / "wild" / "fox.glb")
    assert 'path="res://pets/footfall/animator.gd"' in (tmp_path / "wild" / "fox.generated.tscn").read_text()
    assert len(list(tmp_path.rglob("animator.gd"))) == 1


def test_what_cannot_give_a_character_is_refused_and_nothing_is_written(export, tmp_path):
    for name, options, words in (
        ("dog.glb", {"engine": "unity"}, "only be written for Godot"),
        ("dog.glb", {"engine": None}, "only be written for Godot"),
        (".dog.glb", {}, "begins with a dot"),
        ("dog.fbx", {}, r"needs a \.glb"),
        ("dog.glb", {"reverse_chain": True}, "reverse chain off"),
        ("dog.glb", {"skeleton": "source"}, "game skeleton"),
        ("dog.glb", {"clips": "idle"}, "Export a walk"),
    ):
        with pytest.raises(api.FootfallError, match=words):
            export(tmp_path / name, **options)
    assert contents(tmp_path) == {}
    for number, name in enumerate(("dog.tscn", "dog.generated.tscn", "footfall/rig.gd")):
        theirs = tmp_path / str(number) / name
        theirs.parent.mkdir(parents=True)
        theirs.write_bytes(b"theirs")
        with pytest.raises(api.FootfallError, match=theirs.name):
            export(tmp_path / str(number) / "dog.glb")
        assert contents(tmp_path / str(number)) == {name: b"theirs"}


def test_text_cannot_leave_its_quotes():
    assert quoted('a"\\\n[é]') == r'"a\"\\\u000a[é]"'
    assert [node_name(name, ["a_b"]) for name in ("a/b", " ", 'x."y"')] == ["a_b 2", "Node", "x__y_"]
