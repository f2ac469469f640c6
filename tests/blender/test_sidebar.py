"""The sidebar's operators and fields, used as an animator would."""

from dataclasses import replace

import bpy
import pytest
from mathutils import Vector

from footfall.addon.preview.overlays import parts
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, find_action, read_clip, write_clip
from footfall.addon.scene.source.mappings import stored_mapping
from footfall.addon.ui import common
from footfall.addon.ui.clips import clip_list, playback
from footfall.addon.ui.rig.operators import is_outdated
from footfall.addon.ui.rig.panel import compass
from footfall.addon.ui.rig.samples import step_clear

ops = bpy.ops.footfall


@pytest.fixture
def wolf(addon):
    ops.add_sample(animal="wolf")
    return bpy.context.view_layer.objects.active


@pytest.fixture
def rig(wolf):
    ops.set_up()
    return common.active_rig(bpy.context)


def names():
    return {clip_name(action) for action in clip_actions(common.active_rig(bpy.context))}


def select_bones(obj, bones):
    bpy.ops.object.mode_set(mode="POSE")
    for bone in obj.pose.bones:
        compat.select_bone(bone, bone.name in bones)


def test_set_up_gives_a_playing_animal_and_undoes(wolf):
    bpy.ops.ed.undo_push()
    ops.set_up("EXEC_DEFAULT", True)
    assert {"walk", "trot", "gallop", "walk_grounded"} < names()
    assert clip_name(playback.selected_clip(bpy.context)) == "walk"
    assert not is_outdated(common.active_rig(bpy.context))
    bpy.ops.ed.undo()
    assert common.active_rig(bpy.context) is None
    assert (len(bpy.data.objects), len(bpy.data.actions)) == (2, 0)


@pytest.mark.slow
def test_removing_the_game_rig_brings_back_a_hidden_source(wolf, rig):
    ops.toggle_rig(is_source=True)
    assert {obj for obj in bpy.context.scene.objects if obj.visible_get()} == {rig.object, *rig.meshes}
    ops.remove_game_rig()
    assert {obj for obj in bpy.context.scene.objects if obj.visible_get()} == {wolf, *wolf.children}
    assert (common.active_rig(bpy.context), len(bpy.data.actions)) == (None, 0)
    assert ops.set_up.poll()


def test_a_sample_steps_out_of_a_cube_but_stays_on_the_ground(wolf):
    bpy.ops.mesh.primitive_plane_add(size=6)
    floor = bpy.context.object
    step_clear(bpy.context, wolf, [floor])
    assert wolf.location.x == 0
    bpy.ops.mesh.primitive_cube_add(size=2)
    step_clear(bpy.context, wolf, [floor, bpy.context.object])
    assert 1.2 < wolf.location.x < 3


def test_the_list_folds_what_only_the_graph_needs(rig):
    def listed():
        shown = set(clip_actions(rig)) - clip_list.folded_clips(bpy.context)
        return [clip_name(action) for action in sorted(shown, key=playback.listing_order)]

    write_clip(rig, replace(read_clip(rig, find_action(rig, "walk")), name="Prowl", origin="original", recipe={}))
    assert listed() == ["walk", "trot", "gallop", "Prowl", "idle", "rear_high", "rear_low"]
    playback.select_clip(bpy.context, rig, find_action(rig, "trot_grounded"))
    assert listed()[:3] == ["walk", "trot", "trot_grounded"]
    bpy.context.scene.footfall_clip_fields.show_all = True
    assert set(listed()) == names()


def test_the_clip_list_and_speed_field(rig):
    scene, fields = bpy.context.scene, bpy.context.scene.footfall_clip_fields
    trot, count = find_action(rig, "trot"), len(bpy.data.actions)
    fields.index = bpy.data.actions.find(trot.name)
    assert rig.object.animation_data.action == trot
    gait = scene.footfall_gait
    gait.speed = 1.75
    ops.refresh()
    clip, grounded = read_clip(rig, trot), read_clip(rig, find_action(rig, "trot_grounded"))
    assert (clip.speed, gait.speed) == pytest.approx((1.75, 1.75))
    assert (grounded.frames, len(bpy.data.actions)) == (clip.frames, count)
    assert (scene.frame_preview_start, scene.frame_preview_end) == (0, round(trot.frame_range[1]) - 1)

    gait.speed = 100
    assert "trot" in common.refusal("clip")
    assert gait.speed == pytest.approx(1.75)

    ops.add_gait(gait="trot")
    assert clip_name(playback.selected_clip(bpy.context)) == "trot_2"
    assert clip_info(trot).recipe["speed"] == pytest.approx(1.75)
    ops.make_grounded()
    assert not ops.make_grounded.poll()
    fields.index = bpy.data.actions.find(find_action(rig, "trot_2").name)
    ops.remove_clip()
    assert len(bpy.data.actions) == count


def test_corrections_reach_the_mapping_and_then_the_game_rig(wolf, rig):
    fields, before = bpy.context.scene.footfall_anatomy, stored_mapping(wolf)
    assert (fields.fl_foot, fields.fl_knee, fields.hl_knee) == (before.legs[0].foot, "BACK", "FORWARD")
    fields.fl_foot = before.legs[1].foot
    assert before.legs[1].foot in common.refusal("FL")
    assert stored_mapping(wolf) == before

    fields.tail_last = before.tail[1]
    assert stored_mapping(wolf).tail == before.tail[:2]
    assert is_outdated(rig)
    ops.build()
    rig = common.active_rig(bpy.context)
    assert len(rig.anatomy.tail) == 2
    assert not is_outdated(rig)


@pytest.mark.slow
def test_size_and_species_outlast_a_rebuild(rig):
    speed = bpy.context.scene.footfall_gait.speed
    ops.set_hip_height(metres=1.5)
    ops.set_species(species="horse")
    ops.build()
    rig = common.active_rig(bpy.context)
    assert rig.anatomy.hip_height == pytest.approx(1.5)
    assert clip_info(find_action(rig, "walk")).recipe["species"]["name"] == "horse"
    assert bpy.context.scene.footfall_gait.speed > 1.2 * speed


def test_feet_chains_and_presets_from_the_selection(wolf, tmp_path):
    ops.detect()
    detected, preset = stored_mapping(wolf), str(tmp_path / "wolf.json")
    ops.save_mapping(filepath=preset)
    select_bones(wolf, detected.tail[1:4])
    with pytest.raises(RuntimeError, match="3 selected"):
        ops.pick_feet()
    ops.chain_from_selection(chain="tail")
    assert stored_mapping(wolf).tail == detected.tail[1:4]
    ops.load_mapping(filepath=preset)
    assert stored_mapping(wolf).tail == detected.tail
    with pytest.raises(RuntimeError, match="missing"):
        ops.load_mapping(filepath=str(tmp_path / "missing.json"))

    del wolf["footfall_mapping"]
    select_bones(wolf, [leg.foot for leg in detected.legs])
    ops.pick_feet()
    assert stored_mapping(wolf).legs == detected.legs


def test_the_overlay_follows_the_rig_and_bears_a_renamed_bone(wolf):
    ops.detect()
    mapping = stored_mapping(wolf)
    wolf.rotation_euler.z = 1.5708
    bpy.context.view_layer.update()
    assert compass(parts.facing_of(wolf, mapping)) == "+X"
    assert compass(Vector((1, -10, 0))) == "-Y, 6° to the left"
    paw = parts.parts_of(wolf, mapping)[0].points[-1]
    assert paw.x > 0 < paw.y
    wolf.data.bones[mapping.head].name = "renamed"
    assert "Head" not in [part.label for part in parts.parts_of(wolf, mapping)]


def test_reverse_chain_and_export(rig, tmp_path):
    ops.make_reverse_chain()
    playing = [obj.animation_data.action for obj in bpy.data.objects if obj.animation_data]
    assert [clip_name(action) for action in playing] == ["walk", "walk"]
    bpy.context.scene.footfall_export.format = "blend"
    ops.export(filepath=str(tmp_path / "wolf"))
    with bpy.data.libraries.load(str(tmp_path / "wolf.blend")) as (found, _):
        assert set(found.actions) == names()
    with pytest.raises(RuntimeError, match=r"wolf\.blend"):
        ops.export(filepath=str(tmp_path / "wolf.blend" / "inside.glb"))
