"""Baking the animator's actions onto the game skeleton."""

import json
from contextlib import ExitStack

import bpy
import numpy as np
import pytest
from game_rig_kit import MAPPING, add_action, add_animal, bend, go_to, inventory, joints, skin_points

from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import write_clip
from footfall.addon.scene.files import loading
from footfall.addon.scene.rig.building import build_game_rig, copy_game_rig
from footfall.addon.scene.source.actions import actions_for, tidy_names
from footfall.addon.scene.source.capture import capture, capture_clips
from footfall.addon.scene.source.isolation import silenced
from footfall.addon.scene.source.mappings import mapping_of
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime.errors import FootfallError


def joint_error(rig, clip, lift=0.0):
    """The farthest that a joint of `clip` is from the source's as the scene plays it, in body lengths."""
    source, skeleton, link = rig.source, rig.anatomy.skeleton, rig.record.link
    shared = [at for at, name in enumerate(skeleton.names) if at and link.drivers[at] == name]
    action = bpy.data.actions[clip.recipe["action"]]
    step = bpy.context.scene.render.fps / bpy.context.scene.render.fps_base / clip.fps
    errors = []
    with ExitStack() as undo:
        scene = bpy.context.scene
        undo.enter_context(silenced(source))
        undo.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        if source.name not in scene.collection.objects:
            scene.collection.objects.link(source)
            undo.callback(scene.collection.objects.unlink, source)
        compat.assign_action(source, action)
        for frame in range(0, clip.frames, max(clip.frames // 6, 1)):
            go_to(action.frame_range[0] + frame * step)
            theirs = (
                joints(source, [skeleton.names[at] for at in shared]) @ link.to_game[:3, :3].T + link.to_game[:3, 3]
            )
            theirs[:, 2] += lift
            errors.append(np.linalg.norm(skeleton.to_model(clip.poses[frame])[shared, 4:] - theirs, axis=1).max())
    return max(errors) / rig.anatomy.body_length


def state(source):
    animation, scene = source.animation_data, bpy.context.scene
    return (
        inventory(),
        [np.array(bone.matrix_basis).tolist() for bone in source.pose.bones],
        np.array(source.matrix_basis).tolist(),
        animation and (animation.action, compat.assigned_slot(source), animation.use_nla, animation.action_influence),
        (source.hide_viewport, source.hide_get(), source.data.pose_position, source.users_collection),
        (scene.frame_current, scene.frame_subframe),
    )


def test_nothing_leaks_from_another_action_a_strip_or_a_switch():
    source, _ = add_animal()
    head = source.pose.bones[MAPPING.head]
    head["nod"] = 0.0
    driver = head.driver_add("location", 2).driver
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = source, head.path_from_id() + '["nod"]'
    wag = add_action(source, "A", bend("tail", {1: 0.2, 9: 0.5}), (target.data_path, 0, {1: 0.3}))
    add_action(source, "B", bend("pawFL", {1: 0, 9: 0.2}))
    rig = build_game_rig(source, MAPPING)
    compat.assign_strip_slot(source.animation_data.nla_tracks.new().strips.new("A", 1, wag), source)
    compat.assign_action(source, wag)
    source.animation_data.action_influence = 0.5
    go_to(5)
    before = state(source), head["nod"]
    first, second = capture_clips(rig)
    bones, rest = [rig.anatomy.head, *rig.anatomy.tail], rig.anatomy.skeleton.rest
    assert np.abs(second.poses[:, bones] - rest[bones]).max() < 1e-5
    assert np.linalg.norm(first.poses[0, bones[0], 4:] - rest[bones[0], 4:]) == pytest.approx(0.3, abs=1e-5)
    assert (state(source), head["nod"]) == before


def test_constraints_are_baked_from_a_hidden_rig_that_shows_its_rest_pose():
    source, _ = add_animal()
    constraint = source.pose.bones["upperFR"].constraints.new("COPY_ROTATION")
    constraint.target, constraint.subtarget = source, "upperFL"
    add_action(source, "Wave", bend("upperFL", {1: 0, 9: 0.5}))
    source.hide_set(True)
    source.hide_viewport, source.data.pose_position = True, "REST"
    rig = build_game_rig(source, MAPPING)
    before = state(source)
    (clip,) = capture_clips(rig)
    left, right = rig.anatomy.skeleton.to_model(clip.poses[-1])[rig.anatomy.targets[:2], 4:]
    assert right[2] == pytest.approx(left[2]) and right[2] > 0.2
    assert joint_error(rig, clip) < 1e-4
    assert state(source) == before


@pytest.mark.parametrize("path", ["location", 'pose.bones["ground"].location'])
def test_travel_lands_on_the_root_whichever_frame_the_rig_was_built_on(path):
    source, _ = add_animal()
    compat.assign_action(source, add_action(source, "Go", (path, 1, {1: 0, 13: -1.2})))
    go_to(7)
    rig = build_game_rig(source, MAPPING)
    before = state(source)
    (clip,) = capture_clips(rig)
    assert clip.poses[:, 0, 5] == pytest.approx(np.linspace(0, -1.2, 13), abs=1e-5)
    assert np.abs(clip.poses[:, 1:] - rig.anatomy.skeleton.rest[1:]).max() < 1e-4
    assert state(source) == before


@pytest.mark.parametrize(
    ("frames", "count", "fps"),
    [
        (np.arange(1, 12) * 0.8, 10, 30),
        ([0, 3.2, 8], 10, 30),
        ([1, 25], 24, 24),
        ([4], 1, 24),
        (np.arange(11) * 24 / 35, 10, 35),
    ],
)
def test_an_action_is_sampled_on_its_own_grid(frames, count, fps):
    source, _ = add_animal()
    add_action(source, "Wag", bend("tail", {frame: 0.05 * at for at, frame in enumerate(frames, 1)}))
    (clip,) = capture_clips(build_game_rig(source, MAPPING))
    assert (clip.frames, clip.fps) == (count, pytest.approx(fps))


def test_losses_are_named_and_joints_still_match():
    source, _ = add_animal()
    source.data.bones["tail"].bbone_segments = 4
    add_action(source, "Stretch", ('pose.bones["upperFL"].scale', 1, {1: 1, 9: 1.5}))
    rig = build_game_rig(source, MAPPING)
    result = capture(rig)
    assert result.losses == {"tail": ("bendy",)}
    assert result.clips[0].scales[-1, rig.anatomy.skeleton.index("upperFL")] == pytest.approx([1, 1.5, 1], abs=1e-5)
    assert joint_error(rig, result.clips[0]) < 1e-4


def test_only_the_rigs_own_actions_are_its_own():
    source, body = add_animal()
    twin, _ = add_animal("Twin")
    mine = add_action(twin, "Loose", bend("tail", {1: 0, 3: 0.2}))
    compat.assign_action(twin, add_action(twin, "Theirs", bend("tail", {1: 0})))
    compat.assign_action(body, add_action(body, "Prop", ("location", 0, {1: 0})))
    add_action(source, "Human", bend("hips", {1: 0}), bend("arm", {1: 0}), bend("hand", {1: 0}))
    rig = build_game_rig(source, MAPPING)
    (clip,) = capture_clips(rig)
    write_clip(rig, clip)
    assert actions_for(source) == [mine]
    assert np.ptp(clip.poses, axis=0).max() > 0.1, "a slot named for another rig still plays"


@pytest.mark.skipif(not compat.HAS_SLOTS, reason="slots came with Blender 4.4")
def test_an_action_with_two_slots_plays_the_rigs_own():
    source, _ = add_animal()
    twin, _ = add_animal("Twin")
    action = add_action(twin, "Both", bend("chest", {1: 0.3}), bend("hips", {1: 0.3}))
    bag = action.layers[0].strips[0].channelbag(action.slots.new(id_type="OBJECT", name="Dog"), ensure=True)
    bag.fcurves.new('pose.bones["tail"].location', index=0).keyframe_points.insert(1, 0.2)
    rig = build_game_rig(source, MAPPING)
    (clip,) = capture_clips(rig)
    moved = np.abs(clip.poses[0] - rig.anatomy.skeleton.rest).max(1) > 1e-4
    assert np.flatnonzero(moved).tolist() == list(rig.anatomy.tail)


def test_names_lose_what_importers_add():
    source, _ = add_animal()
    names = ["Dog|Dog|Walk", "walk_Dog", "Dog|Take 001|BaseLayer", "trot fast"]
    assert tidy_names(source, [bpy.data.actions.new(name) for name in names]) == [
        "Walk",
        "walk_2",
        "Take 001",
        "trot fast",
    ]


def test_a_source_that_has_changed_is_explained():
    source, _ = add_animal()
    rig = build_game_rig(source, MAPPING)
    source.data.bones["tail"].name = "brush"
    with pytest.raises(FootfallError, match=r"'tail'\. Rebuild"):
        capture(rig)
    bpy.data.objects.remove(source)
    with pytest.raises(FootfallError, match="is gone"):
        capture(rig)


@pytest.mark.parametrize("is_overridden", [False, True])
def test_a_linked_rig_works_and_its_library_is_untouched(tmp_path, is_overridden):
    source, body = add_animal()
    collection = bpy.data.collections.new("Dog")
    for obj in (source, body):
        collection.objects.link(obj)
    library = tmp_path / "library.blend"
    bpy.data.libraries.write(str(library), {collection, add_action(source, "Wave", bend("upperFL", {1: 0, 9: 0.5}))})
    saved = library.read_bytes()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(library), link=True) as (_, wanted):
        wanted.collections, wanted.actions = ["Dog"], ["Wave"]
    (collection,) = wanted.collections
    bpy.context.scene.collection.children.link(collection)
    if is_overridden:
        collection = collection.override_hierarchy_create(bpy.context.scene, bpy.context.view_layer)
        bpy.context.view_layer.update()
    source = collection.objects["Dog"]
    rig = build_game_rig(source, MAPPING)
    before = state(source)
    (clip,) = capture_clips(rig)
    assert np.ptp(clip.poses, axis=0).max() > 0.3
    assert joint_error(rig, clip) < 1e-4
    assert state(source) == before
    assert [(mesh.library, mesh.data.library, mesh.data.override_library) for mesh in rig.meshes] == [(None,) * 3]
    assert library.read_bytes() == saved


REAL_RIGS = [
    "m2m_horse.glb",
    "m2m_fox_ctrl.blend",
    "q_horse.fbx",
    "q_redfox.blend",
    "elephant/scene.gltf",
    "moose/scene.gltf",
    "rabbit/scene.gltf",
]


@pytest.mark.parametrize(
    "name", ["fox_khronos.glb", *(pytest.param(name, marks=pytest.mark.slow) for name in REAL_RIGS)]
)
def test_real_rigs_stand_follow_their_source_and_reverse(shared, name):
    path = shared / "rigs" / name
    truth = json.loads((shared / "rigs" / "truth.json").read_text())[name]
    if path.suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
    else:
        (bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf)(filepath=str(path))
    if "append_actions_from" in truth:
        if bpy.app.version < (4, 5, 0):
            pytest.skip("the file of its action is in a format that this Blender cannot read")
        with bpy.data.libraries.load(str(path.parent / truth["append_actions_from"])) as (_, wanted):
            wanted.actions = ["Walk"]
    source = bpy.data.objects[truth["armature"]]
    rig = build_game_rig(source, mapping_of(source))
    size = rig.anatomy.body_length
    assert np.abs(rig.anatomy.soles.points[..., 2].min(1)).max() < 0.005 * size
    result = capture(rig, actions_for(source)[-1:])
    (clip,) = result.clips
    assert joint_error(rig, clip, result.lift) < 0.001
    assert not result.lift or name.startswith("rabbit")

    reverse = copy_game_rig(rig, reverse_anatomy(rig.anatomy), bpy.context.scene.collection, "Reverse")
    compat.assign_action(reverse.object, write_clip(reverse, convert_clip(clip, rig.anatomy, reverse.anatomy)))
    compat.assign_action(rig.object, action := write_clip(rig, clip))
    for frame in np.linspace(*action.frame_range, clip.frames + 1):
        go_to(frame)
        apart = skin_points(reverse.meshes, reverse.object) - skin_points(rig.meshes, rig.object)
        assert np.linalg.norm(apart, axis=1).max() < 0.0005 * size


def test_every_take_of_an_fbx_is_found_though_only_one_was_ever_assigned(tmp_path):
    source = add_animal()[0]
    for name in ("first", "second", "third"):
        add_action(source, name, bend("tail", {1: 0, 9: 0.5}))
    source.animation_data_create()
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "takes.fbx"), object_types={"ARMATURE"})
    loading.load(tmp_path / "takes.fbx")
    assert len(actions_for(find_rig(None))) == 3
