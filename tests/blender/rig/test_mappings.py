from dataclasses import replace

import bpy
import pytest
from mathutils import Matrix

from footfall.addon.scene.source import mappings
from footfall.addon.scene.source.sample import add_sample
from footfall.runtime.errors import FootfallError


@pytest.fixture(scope="module")
def wolf_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("wolf") / "wolf.blend"
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    add_sample("wolf")
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


@pytest.fixture
def wolf(wolf_file):
    bpy.ops.wm.open_mainfile(filepath=str(wolf_file))
    return bpy.data.objects["Wolf"]


def reopened(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.context.scene.objects["Wolf"]


def test_the_sample_is_detected_without_storing(wolf):
    mapping = mappings.mapping_of(wolf)
    assert mapping.legs[0].segments == ("upper_arm_l", "forearm_l", "metacarpus_l")
    assert mapping.legs[3].bones == ("thigh_r", "shin_r", "metatarsus_r", "hind_paw_r", "hind_toe_r")
    assert (mapping.head, mapping.stance, mapping.doubts) == ("head", None, ())
    assert mappings.stored_mapping(wolf) is None


def test_a_correction_survives_saving_and_is_checked(wolf, tmp_path):
    corrected = replace(mappings.detect_mapping(wolf), tail=())
    mappings.store_mapping(wolf, corrected)
    with pytest.raises(FootfallError, match="no bone 'hat'"):
        mappings.store_mapping(wolf, replace(corrected, head="hat"))
    wolf = reopened(tmp_path / "saved.blend")
    assert mappings.mapping_of(wolf) == corrected
    wolf.data.bones["head"].name = "skull"
    assert mappings.mapping_of(wolf) == replace(corrected, head="skull")
    mappings.store_mapping(wolf, replace(corrected, head="skull", danglers=(*corrected.danglers, ("jaw",))))
    wolf.data.bones["jaw"].name = "chin"
    with pytest.raises(FootfallError, match="no bone 'jaw'"):
        mappings.mapping_of(wolf)


@pytest.mark.parametrize("damage", ["{", 7])
def test_a_damaged_stored_mapping_is_explained(wolf, damage):
    wolf[mappings.PROPERTY] = damage
    with pytest.raises(FootfallError, match="'Wolf' is damaged"):
        mappings.mapping_of(wolf)


@pytest.mark.parametrize("override", [False, True])
def test_a_linked_rig_keeps_its_mapping_in_the_scene(wolf_file, tmp_path, override):
    library = wolf_file.read_bytes()
    with bpy.data.libraries.load(str(wolf_file), link=True) as (source, target):
        target.objects = source.objects
    for obj in target.objects:
        bpy.context.scene.collection.objects.link(obj)
    rig = bpy.data.objects["Wolf"]
    if override:
        rig = rig.override_create(remap_local_usages=True)
    corrected = replace(mappings.detect_mapping(rig), tail=())
    mappings.store_mapping(rig, corrected)
    assert mappings.stored_mapping(reopened(tmp_path / "shot.blend")) == corrected
    assert wolf_file.read_bytes() == library


def test_a_rig_that_rests_on_its_side_stands_in_a_frame_of_its_action(wolf):
    upright = mappings.detect_mapping(wolf)
    lying = Matrix.Rotation(1.5708, 4, "Y")
    wolf.data.transform(lying)
    wolf.children[0].data.transform(lying)
    with pytest.raises(FootfallError, match="Rotate it"):
        mappings.detect_mapping(wolf)
    root = wolf.pose.bones["root"]
    root.matrix = lying.inverted() @ root.bone.matrix_local
    root.keyframe_insert("rotation_quaternion", frame=3)
    assert mappings.detect_mapping(wolf) == replace(upright, stance=(wolf.animation_data.action.name, 3))


def test_presets_round_trip_and_bad_ones_are_explained(wolf, tmp_path):
    mapping, path = mappings.detect_mapping(wolf), tmp_path / "wolf.json"
    with pytest.raises(FootfallError, match="Cannot read"):
        mappings.load_preset(path)
    mappings.save_preset(mapping, path)
    assert mappings.load_preset(path) == mapping
    with pytest.raises(FootfallError, match="Cannot write"):
        mappings.save_preset(mapping, path / "under a file.json")
    path.write_bytes(b"\xff\x00 not JSON")
    with pytest.raises(FootfallError, match=r"wolf\.json' is damaged"):
        mappings.load_preset(path)
