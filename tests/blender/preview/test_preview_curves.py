"""Bone scale and shape keys on the preview rigs, in its takes, and in renders."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from curved import standing
from preview_kit import drive, scene_state, start, wolf_to_drive

from footfall.addon.preview import live
from footfall.addon.preview.rig import preview_rig
from footfall.addon.scene import studio
from footfall.addon.scene.clips.actions import write_clip
from footfall.addon.scene.clips.shape_curves import drive_shapes
from footfall.addon.scene.compat import assign_action
from footfall.addon.scene.render import stand_in
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.rig.shape_offsets import shape_offsets
from footfall.runtime.channels import Channel
from footfall.runtime.scaling import model_matrices

PUFF = Channel("shape", "puff")


@pytest.fixture
def rig(addon, tmp_path_factory):
    """With a selected hold, `Swell`, that doubles the neck and brings in a shape key, which lifts a vertex by 9 m."""
    yield from map(with_swell, wolf_to_drive(tmp_path_factory.getbasetemp()))


def with_swell(rig):
    (mesh,) = rig.meshes
    mesh.shape_key_add(name="Basis")
    key = mesh.shape_key_add(name="puff")
    key.value = 0
    key.data[0].co.z += 9
    drive_shapes(mesh, rig.object, {"puff": "puff"})
    replace(rig.record, anatomy=replace(rig.anatomy, shapes={"puff": 0.0})).store(rig.object)
    rig = GameRig(rig.object)
    curves = {Channel("scale", rig.anatomy.neck[0]): (1, 2), PUFF: (0, 1)}
    clip = standing(rig.anatomy, "Swell", curves, frames=15, kind="hold", events=((1.0, "full"),))
    assign_action(rig.object, write_clip(rig, replace(clip, origin="generated")))
    bpy.context.scene.frame_set(100)
    return rig


def shown(anatomy):
    """For each animal: the sizes of its head's axes, its head's place on its root, and how high its skin reaches."""
    graph, seen = bpy.context.evaluated_depsgraph_get(), []
    for skin in (obj for obj in bpy.context.scene.objects if preview_rig.MARK in obj and obj.type == "MESH"):
        bones = skin.find_armature().evaluated_get(graph).pose.bones
        head = bones[anatomy.skeleton.names[0]].matrix.inverted() @ bones[anatomy.skeleton.names[anatomy.head]].matrix
        seen.append(
            (head.to_scale()[0], head.translation[:], np.array(skin.evaluated_get(graph).bound_box)[:, 2].max())
        )
    return seen


@pytest.mark.parametrize("legs", ["IK", "REVERSE"])
def test_each_preview_rig_shows_its_own_curves_live_in_review_and_in_a_take(rig, legs):
    anatomy = rig.anatomy
    bpy.context.scene.footfall_herd, bpy.context.window_manager.footfall_legs = 2, legs
    before = scene_state(), len(bpy.data.shape_keys)
    start()
    drive("stop", 0.1)
    driver = live.session.driver
    assert [(round(size, 3), top < 2) for size, _, top in shown(anatomy)] == [(1, True)] * 2

    driver.act("swell")
    drive("stop", 1)
    (size, place, top), (other_size, _, other_top) = shown(anatomy)
    played = driver.herd.program.anatomy
    assert (size, other_size) == pytest.approx((2, 1), abs=1e-3)
    assert top > 8 and other_top < 2
    assert place == pytest.approx(played.skeleton.to_model(driver.herd.poses)[0, played.head, 4:], abs=1e-4)

    driver.scrub(3)
    live.tick(0.1)
    assert [(round(size, 3), top < 2) for size, _, top in shown(anatomy)] == [(1, True)] * 2

    take = live.session.take(30)
    head = model_matrices(anatomy.skeleton, take.poses, take.scales)[[0, -1], anatomy.head, :3, 0]
    assert np.linalg.norm(head, axis=1) == pytest.approx([1, 2], abs=1e-3)
    assert take.curves[PUFF][[0, -1], 0].tolist() == [0, 1]
    assert [name for _, name in take.events] == ["full"]
    bpy.ops.footfall.leave_preview()
    assert (scene_state(), len(bpy.data.shape_keys)) == before


def test_a_render_shows_the_shape_keys_of_its_own_action(rig):
    action = rig.object.animation_data.action
    with studio.open_studio((64, 64), None) as scene:
        animal, tops = stand_in.copy_into(scene, rig.object), []
        animal.play(action)
        for frame in action.frame_range:
            animal.seek(frame)
            tops.append(max(vertex.co.z for vertex in animal.freeze()[0].vertices))
    assert animal.size < 3 and tops[0] < 2 and tops[1] > 8


def test_shape_offsets_follow_the_chosen_vertices(rig):
    assert shape_offsets(rig.meshes, np.array([5, 0]))["puff"] == pytest.approx(np.array([[0, 0, 0], [0, 0, 9]]))
