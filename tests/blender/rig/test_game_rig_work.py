"""What the animator does to a game rig survives a rebuild, and its removal."""

import bpy
import numpy as np
import pytest
from game_rig_kit import (
    MAPPING,
    add_action,
    add_animal,
    add_bone,
    add_cubes,
    add_empty,
    bend,
    edit_bones,
    hang,
    inventory,
    skin_points,
)

from footfall.addon.scene import compat
from footfall.addon.scene.rig.building import build_game_rig, remove_game_rig
from footfall.addon.scene.rig.parts import socket_names
from footfall.addon.scene.source.capture import capture
from footfall.addon.scene.source.mappings import store_mapping
from footfall.addon.scene.transaction import scratch

EDITS = {
    "vertex": lambda mesh: setattr(mesh.data.vertices[0], "co", (0, 0, 2)),
    "weight": lambda mesh: mesh.vertex_groups["tail"].add([0], 0.5, "REPLACE"),
    "material": lambda mesh: mesh.data.materials.append(bpy.data.materials.new("Fur")),
}


def contents(mesh):
    vertex = mesh.data.vertices[0]
    return tuple(vertex.co), len(vertex.groups), mesh.data.materials[:]


def kept_copies():
    return [obj for obj in bpy.data.objects if "(edited)" in obj.name]


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_mesh_stays_until_its_source_changes_too(edit):
    source, body = add_animal()
    (mesh,) = build_game_rig(source, MAPPING).meshes
    EDITS[edit](mesh)
    edited = contents(mesh)
    add_bone(source, "saddle", "chest")
    body.name = "Coat"
    assert build_game_rig(source, MAPPING).meshes == [mesh]
    assert (contents(mesh), kept_copies()) == (edited, [])
    body.data.vertices[9].co.z += 0.01
    rig = build_game_rig(source, MAPPING)
    (kept,) = kept_copies()
    assert (contents(kept), kept.parent, kept.modifiers[:], kept.visible_get()) == (edited, None, [], False)
    assert any(kept.name in note for note in rig.notes)
    assert skin_points(rig.meshes, rig.object) == pytest.approx(skin_points([body]), abs=1e-5)


@pytest.mark.parametrize("is_stamped", [True, False])
@pytest.mark.parametrize("edit", [None, *EDITS])
@pytest.mark.parametrize("step", ["resize", "remove"])
def test_only_an_edited_mesh_is_kept(step, edit, is_stamped):
    source, _ = add_animal()
    store_mapping(source, MAPPING)
    rig = build_game_rig(source, MAPPING, hip_height=0.5)
    (mesh,) = rig.meshes
    if not is_stamped:
        mesh["footfall_skin"] = True
    EDITS.get(edit, id)(mesh)
    wanted = [contents(mesh)] if edit else []
    if step == "resize":
        build_game_rig(source, MAPPING, hip_height=1)
    else:
        assert len(remove_game_rig(rig)) == len(wanted)
    assert list(map(contents, kept_copies())) == wanted


def test_a_duplicated_game_mesh_is_the_animators():
    source, _ = add_animal()
    (mesh,) = build_game_rig(source, MAPPING).meshes
    twin = mesh.copy()
    bpy.context.scene.collection.objects.link(twin)
    assert set(build_game_rig(source, MAPPING).meshes) == {mesh, twin}


@pytest.mark.parametrize("parent", ["chest", "root", "ik_foot_fl"])
def test_added_bones_and_empties_become_sockets(parent):
    source, _ = add_animal()
    add_action(source, "Wag", bend("tail", {0: 0, 5: 0.5}))
    obj = build_game_rig(source, MAPPING).object
    add_bone(obj, "rider", parent)
    hook = hang(add_empty("Hook"), obj, "rider")
    joints = np.array([obj.data.bones["rider"].head_local, obj.data.bones["rider"].tail_local])
    for height in (0.8, 1.6, 1.6):
        rig = build_game_rig(source, MAPPING, height)
    assert socket_names(rig) == ("rider", "Hook")
    assert obj.data.bones["rider"].parent.name == parent
    assert np.array(hook.matrix_world.translation - obj.location) == pytest.approx(2 * joints[1], rel=1e-5, abs=1e-5)
    skeleton = rig.anatomy.skeleton
    played = skeleton.to_model(capture(rig).clips[0].poses[3])[[skeleton.index("rider"), skeleton.index("Hook")], 4:]
    assert played == pytest.approx(2 * joints, rel=1e-5, abs=1e-5)
    bpy.data.objects.remove(hook)
    edit_bones(obj, lambda bones: bones.remove(bones["rider"]))
    assert socket_names(build_game_rig(source, MAPPING)) == ()


def test_what_is_attached_stays_in_place_and_a_failure_puts_all_back():
    source, body = add_animal()
    add_bone(source, "saddle", "chest")
    armour = hang(add_cubes("Armour", [(0, 0, 0)]), source, "chest")
    rig = build_game_rig(source, MAPPING)
    plate, skin = rig.meshes[::-1] if rig.meshes[0].name.startswith("Dog") else rig.meshes
    things = seat, badge, stud, tag = [add_cubes(name, [(0, 0, 0.1)]) for name in ("Seat", "Badge", "Stud", "Tag")]
    hang(seat, rig.object, "saddle")
    badge.parent, badge.parent_type, badge.parent_vertices = plate, "VERTEX_3", (0, 1, 2)
    stud.constraints.new("COPY_LOCATION").target = plate
    tag.parent = skin
    EDITS["vertex"](skin)
    edit_bones(source, lambda bones: bones.remove(bones["saddle"]))
    armour.hide_set(True)
    body.data.vertices[9].co.z += 0.01
    places, before = skin_points(things), (inventory(), skin["footfall_skin"], contents(skin))
    with scratch():
        build_game_rig(source, MAPPING)
    assert (inventory(), skin["footfall_skin"], contents(skin)) == before
    assert (seat.parent_bone, badge.parent, stud.constraints[0].target) == ("saddle", plate, plate)
    assert skin_points(things) == pytest.approx(places, abs=1e-5)
    build_game_rig(source, MAPPING)
    assert (seat.parent_bone, badge.parent_bone, stud.constraints[0].target) == ("chest", "chest", rig.object)
    assert tag.parent == skin
    assert skin_points(things) == pytest.approx(places, abs=1e-5)


def test_an_action_that_is_no_clip_survives_removal():
    rig = build_game_rig(add_animal()[0], MAPPING)
    action = add_action(rig.object, "Mine", bend("tail", {0: 0, 5: 0.5}))
    action.use_fake_user = False
    compat.assign_action(rig.object, action)
    remove_game_rig(rig)
    assert action.use_fake_user
