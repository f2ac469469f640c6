"""No export costs the user a file, or gives away where theirs are."""

import json
import os
import tempfile
import zlib
from pathlib import Path

import bpy
import pytest
from export_kit import add_clip, built
from game_rig_kit import add_animal
from io_support import scene_state

from footfall.addon import api, cli
from footfall.addon.scene.clips.actions import set_info
from footfall.addon.scene.files import loading, outputs

SECRET = "Unannounced Game"


def textured_dog(folder):
    """Saved in `folder`, with two textures of one name: one by a relative path, and one in a linked node group."""
    for name in ("fur", "eyes"):
        (folder / name).mkdir(parents=True)
        bpy.data.images.new(name, 4, 4).save(filepath=str(folder / name / "colour.png"))
    group = bpy.data.node_groups.new("Dirt", "ShaderNodeTree")
    group.nodes.new("ShaderNodeTexImage").image = bpy.data.images.load(str(folder / "eyes" / "colour.png"))
    bpy.data.libraries.write(str(folder / "library.blend"), {group})
    loading.clear()
    _, body = add_animal()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "dog.blend"))
    with bpy.data.libraries.load(str(folder / "library.blend"), link=True, relative=True) as (_, linked):
        linked.node_groups = ["Dirt"]
    for name in ("fur", "eyes"):
        material = bpy.data.materials.new(name)
        material.use_nodes = True
        tree = material.node_tree
        tree.nodes.new("ShaderNodeGroup").node_tree = linked.node_groups[0]
        texture = tree.nodes.new("ShaderNodeTexImage")
        texture.image = bpy.data.images.load(f"//{name}/colour.png")
        tree.links.new(texture.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
        body.data.materials.append(material)
    body.data.polygons[0].material_index = 1
    bpy.ops.wm.save_mainfile()
    return folder / "dog.blend"


def test_a_working_file_is_kept_and_an_export_is_replaced(tmp_path):
    rig, path = built(), tmp_path / "work.blend"
    path.write_text("work")
    (tmp_path / "work.blend1").write_text("older work")
    assert "kept as 'work.blend2'" in api.export(rig.object, path)["notes"][-1]
    api.export(rig.object, path)
    path.write_text("work on the export")
    api.export(rig.object, path)
    kept = {file.suffix: file.read_text() for file in tmp_path.glob("work.blend?")}
    assert kept == {".blend1": "older work", ".blend2": "work", ".blend3": "work on the export"}


def test_a_copy_in_another_folder_finds_its_textures_and_libraries(tmp_path):
    textured_dog(tmp_path / SECRET)
    outputs.save_copy(tmp_path / "build" / "deep" / "dog.blend")
    assert [path.name for path in (tmp_path / "build" / "deep").iterdir()] == ["dog.blend"]
    loading.load(tmp_path / "build" / "deep" / "dog.blend")
    found = loading.referred_to(tmp_path / "dog.blend")
    assert len(found) == 3 and all(path.is_file() for path in found)


@pytest.mark.parametrize("name", ["dog.fbx", "dog.glb", "dog.blend"])
def test_no_export_holds_a_folder(tmp_path, name):
    textured_dog(tmp_path / SECRET)
    for block in (bpy.data.materials["fur"], *bpy.data.meshes, *bpy.data.objects):
        block["origin"] = {"sculpt": str(tmp_path / SECRET / "dog.ztl")}
    rig = built(bpy.data.objects["Dog"])
    add_clip(rig, frames=2)
    before, path = scene_state(), tmp_path / "Secret Build" / name
    api.export(rig.object, path, engine="unreal" if name == "dog.fbx" else None)
    assert scene_state() == before and sorted(bpy.data.images.keys()) == ["colour.png", "colour.png", "colour.png.001"]
    if name == "dog.blend":
        loading.load(path)
        assert not bpy.data.libraries and len([image for image in bpy.data.images if image.packed_file]) == 3
        assert sorted(bpy.data.materials.keys()) == ["eyes", "fur"]
        # Saved again without compression, which hides any text.
        bpy.data.libraries.write(str(path), {*bpy.data.scenes, *bpy.data.actions}, path_remap="NONE")
    for data in (file.read_bytes() for file in path.parent.rglob("*") if file.is_file()):
        assert not any(folder.encode() in data for folder in (SECRET, "Secret Build", tmp_path.name))
    if name == "dog.fbx":
        loading.load(path)
        assert len({image.filepath for image in bpy.data.images if image.packed_file}) == 2


@pytest.mark.slow
def test_a_pipelines_page_bundle_and_records_hold_no_folder(tmp_path):
    folder = tmp_path / f"Bob's {SECRET}"
    textured_dog(folder)
    lines = ['characters.dog.file = "dog.blend"', 'characters.lost.file = "art/lost.glb"', 'generate = ["walk"]']
    (folder / "zoo.toml").write_text("\n".join([*lines, 'outputs = ["out/{name}.footfall"]']))
    assert cli.main(["bake", "--config", str(folder / "zoo.toml")]) == 2
    page, (record,) = (folder / "zoo.html").read_text("utf-8"), folder.glob(".zoo.baked/*")
    description = zlib.decompressobj().decompress((folder / "out" / "dog.footfall").read_bytes()[24:]).decode()
    assert "There is no file 'lost.glb'" in page and json.loads(description)["clips"]
    assert not any(SECRET in text for text in (page, description, record.read_text()))


@pytest.mark.parametrize("name", ["con.glb", "AUX.blend", "nul/dog.glb", "Com1.tar.glb"])
def test_a_name_that_windows_reserves_is_refused(tmp_path, name):
    with pytest.raises(api.FootfallError, match="Windows reserves"):
        outputs.check_writable(tmp_path / name)


@pytest.mark.slow
def test_a_clip_file_in_another_letter_case_gives_way(tmp_path):
    rig = built()
    action = add_clip(rig, "Sit", 2)
    api.export(rig.object, tmp_path / "dog.fbx", engine="unreal")
    set_info(action, name="sit")
    api.export(rig.object, tmp_path / "dog.fbx", engine="unreal")
    assert [path.name for path in (tmp_path / "dog_clips").iterdir()] == ["dog_sit.fbx"]


@pytest.mark.parametrize("name", ["dog.glb", "dog.footfall"])
def test_scratch_folders_are_plain_ones_that_are_tried_once(tmp_path, monkeypatch, name):
    rig, made, mkdir = built(), [], os.mkdir
    api.generate_gait(rig.object, "walk")
    monkeypatch.delattr(tempfile, "mkdtemp")
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: (made.append(mode), mkdir(path, mode)))
    api.export(rig.object, tmp_path / name)
    assert set(made) == {0o777}

    def refuse(path, mode=0o777):
        made.append(Path(path))
        raise PermissionError(13, "Access is denied")

    made.clear()
    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(api.FootfallError, match="Access is denied"):
        api.export(rig.object, tmp_path / name)
    assert len(made) == 1
