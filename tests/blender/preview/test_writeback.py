import bpy
import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import gaited_graph
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.preview.rig.writeback import PoseWriter
from footfall.addon.scene.rig.armatures import new_armature
from footfall.runtime import FootfallError, Herd, compile_graph, rigid


def add_rigs(anatomy, count):
    data = new_armature("Wolf", anatomy)
    rigs = [bpy.data.objects.new("Wolf", data) for _ in range(count)]
    for rig in rigs:
        bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.update()
    return rigs


@pytest.mark.parametrize("reverse", [False, True])
def test_blender_shows_each_animals_pose_and_travel(reverse):
    wolf = animal("wolf")
    anatomy = reverse_anatomy(wolf) if reverse else wolf
    clips = [convert_clip(clip, wolf, anatomy) for clip in default_clips(wolf, gaits=["trot"])]
    herd = Herd(compile_graph(gaited_graph(clips), anatomy, clips), 3)
    rigs, skeleton = add_rigs(anatomy, 3), anatomy.skeleton
    writer = PoseWriter(skeleton, rigs)
    herd.move([0, 1, 2], turn=1)
    for _ in range(2):
        herd.advance(0.3)
        writer.write(herd)
        bpy.context.view_layer.update()

    shown = [[np.array(rig.pose.bones[name].matrix) for name in skeleton.names] for rig in rigs]
    expected = rigid.compose(herd.roots[:, None], skeleton.to_model(herd.poses))
    np.testing.assert_allclose(shown, rigid.to_matrix(expected), atol=1e-3)


def test_a_herd_stays_in_place_and_posed_in_every_view_layer_and_when_blender_copies_it_again():
    wolf = animal("wolf")
    rigs, skeleton = add_rigs(wolf, 3), wolf.skeleton
    for at, rig in enumerate(rigs):
        rig.location, rig.rotation_euler = (1 + at, 2, 3), (0, 0, 1)
    layers = bpy.context.view_layer, bpy.context.scene.view_layers.new("Other")
    for layer in layers:
        layer.update()
    places = np.array([rig.matrix_world for rig in rigs])
    writer, poses = PoseWriter(skeleton, rigs), default_clips(wolf, gaits=["trot"])[0].poses

    for first, retagged in ((0, []), (3, []), (6, rigs[2:])):
        writer.write_poses(poses[first : first + 3], poses[first : first + 3, 0])
        for rig in retagged:
            writer.keep()
            rig.update_tag()
        for layer in layers:
            layer.update()
            copies = [rig.evaluated_get(layer.depsgraph) for rig in rigs]
            shown = [[np.array(rig.pose.bones[name].matrix) for name in skeleton.names] for rig in copies]
            np.testing.assert_allclose(shown, rigid.to_matrix(skeleton.to_model(poses[first : first + 3])), atol=1e-3)
            np.testing.assert_allclose([rig.matrix_world for rig in copies], places, atol=1e-5)


def test_ten_kilometres_out_only_the_root_is_rounded():
    wolf = animal("wolf")
    rigs, skeleton = add_rigs(wolf, 2), wolf.skeleton
    pose = default_clips(wolf, gaits=["trot"])[0].poses[3]
    near = np.array([0.8, 0, 0, 0.6, 0.1234, 0.5678, 0])
    writer = PoseWriter(skeleton, rigs)
    writer.write_poses(np.array([pose, pose]), np.array([near, near + np.eye(7)[4] * 1e4]))
    writer.keep()
    bpy.context.view_layer.update()

    channels = np.array([[rig.pose.bones[name].matrix_basis for name in skeleton.names[1:]] for rig in rigs])
    np.testing.assert_allclose(channels[1], channels[0], atol=1e-6)
    # Blender's matrices are float32, which has steps of a millimetre there.
    joints = np.array([[bone.head for bone in rig.pose.bones] for rig in rigs], float)
    np.testing.assert_allclose(joints[1] - (1e4, 0, 0), joints[0], atol=3e-3)


def test_rigs_that_would_not_show_the_pose_are_refused():
    skeleton = animal("wolf").skeleton
    good, euler = add_rigs(animal("wolf"), 2)
    euler.pose.bones[skeleton.names[3]].rotation_mode = "XYZ"
    with pytest.raises(FootfallError, match=skeleton.names[3]):
        PoseWriter(skeleton, [good, euler])
    with pytest.raises(FootfallError, match="Lamp"):
        PoseWriter(skeleton, [bpy.data.objects.new("Lamp", None)])
    with pytest.raises(FootfallError, match="2 animals"):
        PoseWriter(skeleton, [good]).write_poses(np.stack([skeleton.rest] * 2), np.zeros((2, 7)))
