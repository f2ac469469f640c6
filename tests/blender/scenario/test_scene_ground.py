import bpy
import numpy as np
import pytest
from animals import animal
from mathutils import Matrix

from footfall.addon import api
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.scene.ground import SceneGround
from footfall.addon.scene.source.sample import add_sample
from footfall.runtime import FootfallError, Herd, compile_graph


def plate(name, location=(0, 0, 0), half=1.0, collection=None):
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([(-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0)], [], [(0, 1, 2, 3)])
    obj = bpy.data.objects.new(name, mesh)
    obj.location = location
    (collection or bpy.context.scene.collection).objects.link(obj)
    return obj


def heights(ground, *places):
    return ground.probe(np.array([(x, y, 9.0) for x, y in places])).heights


def test_modifiers_and_instances_count_and_animals_do_not():
    scene = bpy.context.scene
    array = plate("Steps").modifiers.new("Array", "ARRAY")
    array.use_constant_offset, array.constant_offset_displace = True, (0, 0, 0.5)
    kit = bpy.data.collections.new("StateContext")
    plate("Rock", (0, 0, 1), collection=kit)
    for x in (10, 20):
        empty = bpy.data.objects.new("Rocks", None)
        empty.instance_type, empty.instance_collection, empty.location = "COLLECTION", kit, (x, 0, x / 10)
        scene.collection.objects.link(empty)
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    scene.collection.objects.link(rig)
    plate("Fur", (0, 0, 3)).modifiers.new("Skin", "ARMATURE").object = rig
    found = heights(SceneGround(scene.collection), (0, 0), (2, 0), (10, 0), (20, 0), (5, 0))
    np.testing.assert_allclose(found, [0, 0.5, 2, 3, np.nan], atol=1e-5)


def test_it_follows_moves_edits_and_deletion_in_the_herds_space():
    floor, lid = plate("Floor", half=9), plate("Lid", (0, 0, 2))
    ground = SceneGround(bpy.context.scene.collection, Matrix.Scale(2, 4))
    np.testing.assert_allclose(heights(ground, (0, 0), (2, 0)), [1, 0], atol=1e-5)
    lid.location.x, lid.rotation_euler.y, lid.scale = 4, -np.pi / 6, (-1, 2, 3)
    ground.refresh()
    hits = ground.probe(np.array([(0, 0, 9), (2.2, 0, 9), (2.2, 0, 0.5)]))
    np.testing.assert_allclose(hits.heights, [0, 1 + 0.2 * np.tan(np.pi / 6), 0], atol=1e-5)
    np.testing.assert_allclose(hits.normals[1], [-0.5, 0, 0.75**0.5], atol=1e-5)
    for vertex in floor.data.vertices:
        vertex.co.z = -1
    bpy.data.objects.remove(lid)
    floor.data.update()
    ground.refresh()
    np.testing.assert_allclose(heights(ground, (2.2, 0)), -0.5, atol=1e-5)


def test_a_hidden_mesh_serves_and_an_empty_collection_is_refused():
    proxy = plate("Proxy", (0, 0, 1))
    bpy.context.view_layer.update()
    proxy.hide_set(True)
    assert heights(SceneGround(proxy), (0, 0)) == pytest.approx(1)
    with pytest.raises(FootfallError, match="'Nothing' has no faces"):
        SceneGround(bpy.data.collections.new("Nothing"))


def test_a_moving_platform_carries_the_animal_on_it():
    wolf = animal("wolf")
    clips = default_clips(wolf, gaits=["walk"])
    plate("Floor", (0, 0, -0.1), half=30)
    raft = plate("Raft")
    ground = SceneGround(bpy.context.scene.collection)
    herd = Herd(compile_graph(default_graph(clips), wolf, clips), 2, ground)
    herd.place([(0.3, 0), (9, 0)])
    feet = wolf.skeleton.to_model(herd.poses)[:, wolf.feet, 4:]
    for share in np.linspace(0.1, 1, 10):
        raft.location, raft.rotation_euler.z = (3 * share, 0, share), share * np.pi / 2
        ground.refresh(herd=herd)
        herd.step()
    np.testing.assert_allclose(herd.roots[:, 4:], [(3, 0.3, 1), (9, 0, -0.1)], atol=1e-4)
    np.testing.assert_allclose(herd.headings, [np.pi / 2, 0], atol=1e-4)
    np.testing.assert_allclose(wolf.skeleton.to_model(herd.poses)[:, wolf.feet, 4:], feet, atol=1e-3)


@pytest.mark.slow
def test_the_ground_of_a_reverse_chain_take_is_exported_under_it(tmp_path):
    take = api.play(add_sample("wolf"), "stairs", gaits=["walk"], reverse_chain=True)
    path = tmp_path / "take.glb"
    api.export(take.rig, path, reverse_chain=True, root_motion=True, actions=[take.action], scenery=[take.terrain])
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(path))
    corners = np.array(bpy.data.objects["Terrain"].bound_box)
    assert corners[:, 0].mean() == pytest.approx(0, abs=1e-4)
    assert np.ptp(corners[:, 2]) == pytest.approx(5 * 0.15 * animal("wolf").hip_height, rel=0.01)
