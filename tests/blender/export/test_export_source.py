"""Clips written on the animator's own skeleton."""

import bpy
import numpy as np
import pytest
from export_kit import add_bone, built, distance, played, sidecar_of
from game_rig_kit import add_action, add_animal, bend
from io_support import Glb, scene_state

from footfall.addon import api
from footfall.addon.scene.files import loading
from footfall.addon.scene.source.survey import find_rig


def skeleton_of(armature):
    """Each bone's parent, and the bones' rest matrices in the world."""
    bones = sorted(armature.data.bones, key=lambda bone: bone.name)
    parents = {bone.name: bone.parent and bone.parent.name for bone in bones}
    return parents, np.array([armature.matrix_world @ bone.matrix_local for bone in bones])


def weights_of(mesh):
    return {mesh.vertex_groups[pull.group].name: round(pull.weight, 3) for pull in mesh.data.vertices[0].groups}


@pytest.fixture
def source():
    """Turned and scaled, with a control on a foot, a loose one, and a vertex that six bones move."""
    source, body = add_animal()
    add_bone(source, "foot.ik", source.data.bones["pawFL"].head_local, "ground")
    add_bone(source, "pole", (1, 0, 0))
    for at, group in enumerate(body.vertex_groups):
        group.add([0], 1 / 6, "REPLACE") if at < 6 else group.remove([0])
    source.rotation_euler.z, source.scale = 1, (2, 2, 2)
    bpy.context.view_layer.update()
    add_action(source, "paw", bend("upperFL", {0: 0, 4: 0.4}), bend("tail", {0: 0, 4: 0.5}))
    return source


@pytest.mark.parametrize("name", ["dog.glb", "dog.fbx", "dog.blend"])
def test_the_file_has_the_same_bones_weights_and_motion(source, tmp_path, name):
    (parents, rest), weights = skeleton_of(source), weights_of(bpy.data.objects["Dog body"])
    names, rig = ["pawFL", "tail", "hips"], built(source)
    motion = played(source, bpy.data.actions["paw"], names, range(5))
    before = scene_state()
    api.export(rig.object, tmp_path / name, skeleton="source", engine="unreal", fps=24)
    assert scene_state() == before

    loading.load(tmp_path / name)
    copy = find_rig(None)
    assert (copy.name, skeleton_of(copy)[0]) == ("Dog", parents)
    assert skeleton_of(copy)[1] == pytest.approx(rest, abs=1e-3)
    (mesh,) = (obj for obj in copy.children if obj.type == "MESH")
    assert weights in [
        {mesh.vertex_groups[g.group].name: round(g.weight, 3) for g in v.groups} for v in mesh.data.vertices
    ]
    (action,) = bpy.data.actions
    frames = np.linspace(*action.frame_range, 5)
    assert distance(played(copy, action, [*names, "foot.ik"], frames), motion[:, [0, 1, 2, 0]]) < 1e-3


def test_root_motion_is_on_the_sources_root_at_the_speed_that_the_sidecar_gives(source, tmp_path):
    api.build_game_rig(built(source).object, hip_height=0.4)
    api.generate_gait(source, "walk", speed=0.5)
    api.export(source, tmp_path / "dog.glb", skeleton="source", root_motion=True, clips="walk")
    data, tracks = sidecar_of(tmp_path / "dog.glb"), Glb(tmp_path / "dog.glb").clips["walk"]
    clip = data["clips"][0]
    assert (data["root"], data["hip_height"], clip["speed"]) == ("ground", pytest.approx(1.6), pytest.approx(2, 0.05))
    assert data["forward"] == pytest.approx([np.sin(1), -np.cos(1), 0], abs=1e-3)
    assert {bone["name"] for bone in data["bones"]} == set(source.data.bones.keys())
    travel = {name: 2 * np.linalg.norm(np.ptp(tracks[name, "translation"][1], axis=0)) for name in ("ground", "pole")}
    assert list(travel.values()) == pytest.approx([clip["speed"] * clip["seconds"]] * 2, abs=1e-3)


def test_what_cannot_be_is_refused_with_a_cure(source, tmp_path):
    rig = built(source)
    with pytest.raises(api.FootfallError, match="Leave the reverse chain off"):
        api.export(source, tmp_path / "dog.glb", skeleton="source", reverse_chain=True)
    with pytest.raises(api.FootfallError, match="A bundle needs the game skeleton"):
        api.export(source, tmp_path / "dog.footfall", skeleton="source")
    bpy.data.objects.remove(source)
    with pytest.raises(api.FootfallError, match=r"is gone\. Export the game skeleton"):
        api.export(rig.object, tmp_path / "dog.glb", skeleton="source")


@pytest.mark.slow
@pytest.mark.parametrize("file", ["m2m_horse.glb", "q_horse.fbx"])
def test_a_generated_trot_stands_on_the_sources_own_feet(shared, solecheck, tmp_path, file):
    loading.load(shared / "rigs" / file)
    rig = api.build_game_rig(find_rig(None))
    api.export(rig, tmp_path / "trot.glb", skeleton="source", actions=[api.generate_gait(rig, "trot")])
    (row,) = solecheck(tmp_path / "trot.glb").values()
    assert row["slip"] <= 2 and row["sink"] <= 1
