"""Faults that exports to game engines are known for, each on the smallest input that would show it."""

from dataclasses import replace

import bpy
import numpy as np
import pytest
from export_kit import LIMIT, add_bone, add_clip, built, distance, from_y_up, played, sidecar_of
from game_rig_kit import MAPPING, add_action, add_animal, bend, edit_bones, overridden_animal
from io_support import TARGETS, Glb, scene_state
from mathutils import Matrix

from footfall.addon import api
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import find_action, read_clip, write_clip
from footfall.addon.scene.files import loading
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime import Clip, Graph, Herd, compile_graph, quat, rigid
from footfall.runtime.arrays import LEFT, UP
from footfall.runtime.graph.nodes import Additive, ClipPlayer

slow = pytest.mark.slow


@pytest.fixture
def export(tmp_path):
    def export(rig, name="dog.glb", **options):
        return tmp_path / name, api.export(rig.object, tmp_path / name, **options)

    return export


def track(path, clip, bone, channel):
    return Glb(path).clips[clip][bone, channel][1]


def source_error(read, rig, action, names, frames):
    """Metres between the file's joints and those of the animator's own rig."""
    to_game = rig.record.link.to_game
    wanted = played(rig.source, bpy.data.actions[action], list(names), frames) @ to_game[:3, :3].T + to_game[:3, 3]
    return distance(read.joints(action, list(names.values())), wanted)


@slow
@pytest.mark.parametrize(("unit", "data_scale", "object_scale"), [(1, 1, 1), (0.01, 100, 1), (1, 100, 0.01)])
def test_the_size_does_not_depend_on_units_or_object_scale(export, ufbx, unit, data_scale, object_scale):
    bpy.context.scene.unit_settings.scale_length = unit
    source, body = add_animal()
    for obj in (source, body):
        obj.data.transform(Matrix.Scale(data_scale, 4))
    source.scale = (object_scale,) * 3
    bpy.context.view_layer.update()
    rig = built(source)
    for engine in ("unreal", "unity", None):
        read = ufbx(export(rig, "dog.fbx", engine=engine)[0])
        assert read.joints(None, ["upperHL"])[0, 0, 2] == pytest.approx(0.8, abs=1e-3)
        assert np.ptp(read.data["vertices"], axis=0).max() * read.data["metres"] == pytest.approx(1.5, abs=1e-3)


@slow
def test_a_clips_own_file_travels_its_stride_on_the_bind_pose_of_the_mesh(export, ufbx):
    rig = built()
    add_clip(rig, "walk", 6, gait="walk", velocity=(0, -6))
    add_clip(rig, "other", 2)
    path, _ = export(rig, "dog.fbx", engine="unreal", root_motion=True)
    files_of = {clip["name"]: clip["file"] for clip in sidecar_of(path)["clips"]}
    mesh, clip = ufbx(path), ufbx(path.parent / files_of["walk"])
    assert (set(mesh.data["takes"]), list(clip.data["takes"])) == ({"walk", "other"}, ["walk"])
    assert clip.joints("walk", ["root"])[-1, 0] == pytest.approx([0, -1.2, 0], abs=1e-3)
    bind = mesh.data["bind"]
    assert distance(clip.joints(None, list(bind))[0], mesh.to_model(list(bind.values()))) < 1e-5


@slow
def test_a_new_control_leaves_the_skeleton_and_a_real_change_is_reported(export):
    rig = built()
    bones = sidecar_of(export(rig)[0])["bones"]
    add_bone(rig.source, "control", (1, 0, 0))
    path, result = export(built(rig.source))
    assert sidecar_of(path)["bones"] == bones
    assert not any("differs" in note for note in result["notes"])
    edit_bones(rig.source, lambda bones: setattr(bones["tail"], "head", (0, 0.6, 0.9)))
    assert "bones with a new rest pose: 'tail'" in export(built(rig.source))[1]["notes"][-1]


def test_one_root_under_a_top_node_of_the_exact_name(export, ufbx):
    source, _ = add_animal("Wolf")
    for number in range(4):
        add_bone(source, f"ik_{number}", (number, 0, 0))
    bystander = bpy.data.objects.new("Armature", None)
    bpy.context.scene.collection.objects.link(bystander)
    read = ufbx(export(built(source), "wolf.fbx", engine="unreal")[0])
    assert sorted(name for name, parent in read.parents.items() if not parent) == ["Armature", "Wolf_body"]
    assert [name for name, parent in read.parents.items() if parent == "Armature"] == ["root"]
    assert not any(name.startswith("ik_") for name in set(read.names) - TARGETS)
    assert bystander.name == "Armature"


@slow
@pytest.mark.parametrize("engine", ["unreal", "unity", "godot"])
def test_a_round_trip_adds_no_bone_and_a_tip_is_no_segment(export, engine):
    source = api.add_sample("wolf")
    add_bone(source, "paw_end", source.data.bones["fore_toe_l"].tail_local, "fore_toe_l")
    name = "wolf.glb" if engine == "godot" else "wolf.fbx"
    path, _ = export(GameRig(api.build_game_rig(source)), name, engine=engine)
    first = sidecar_of(path)
    loading.load(path)
    second = sidecar_of(export(GameRig(api.build_game_rig(find_rig(None))), f"again_{name}", engine=engine)[0])
    assert {bone["name"] for bone in second["bones"]} == {bone["name"] for bone in first["bones"]}
    assert second["legs"] == first["legs"]
    assert "paw_end" not in str(first["legs"])
    assert second["hip_height"] == pytest.approx(first["hip_height"], abs=1e-4)


@slow
def test_the_unweighted_root_and_targets_are_kept_and_animated(export, ufbx):
    rig = built()
    add_clip(rig, frames=4, gait="walk", velocity=(0, -1))
    glb = Glb(export(rig, engine="threejs", root_motion=True)[0])
    fbx = ufbx(export(rig, "dog.fbx", engine="unity", root_motion=True)[0])
    assert fbx.data["bind"]
    for bone in ("root", *TARGETS):
        assert bone in glb.joints
        assert np.ptp(glb.clips["wobble"][bone, "translation"][1], axis=0).max() > 0.01
        assert np.ptp(fbx.joints("wobble", [bone]), axis=0).max() > 0.01


@pytest.fixture
def rigify():
    import addon_utils  # Blender provides it, once bpy is imported.

    addon_utils.enable("rigify", default_set=True)

    def generate(species, segments):
        getattr(bpy.ops.object, f"armature_{species}_metarig_add")()
        metarig = bpy.context.object
        for bone in metarig.pose.bones:
            if bone.rigify_type.startswith("limbs.") and "paw" in bone.rigify_type + bone.rigify_parameters.limb_type:
                bone.rigify_parameters.segments = segments
            elif "face" in bone.rigify_type:
                bone.rigify_type = ""
        bpy.ops.pose.rigify_generate()
        return bpy.context.object

    yield generate
    addon_utils.disable("rigify", default_set=True)


def assert_one_tree(path):
    glb, data = Glb(path), sidecar_of(path)
    assert [joint for joint in glb.joints if glb.parents[joint] not in glb.joints] == ["root"]
    for leg in data["legs"]:
        line = [leg["foot"]]
        while line[-1] in glb.parents:
            line.append(glb.parents[line[-1]])
        assert set(line) >= set(leg["segments"]) and set(line) & set(data["spine"])


@slow
@pytest.mark.parametrize("segments", [1, 2, 3])
@pytest.mark.parametrize("species", ["wolf", "horse", "cat"])
def test_rigify_deform_bones_come_out_as_one_tree(export, rigify, species, segments):
    assert_one_tree(export(GameRig(api.build_game_rig(rigify(species, segments))), engine="godot")[0])


@slow
def test_a_curled_rigify_cat_keeps_its_joints_and_its_bendy_bones_are_reported(export, rigify, three):
    source = rigify("cat", 2)
    curl = [bend(bone, {0: 0, 4: turn}) for bone, turn in (("hips", -0.4), ("chest", 0.3), ("head", 0.3))]
    sit = ('pose.bones["torso"].location', 2, {0: 0, 4: -0.05})
    compat.assign_action(source, add_action(source, "sit", *curl, sit))
    rig = GameRig(api.build_game_rig(source))
    path, result = export(rig, engine="threejs", fps=24)
    drivers = dict(zip(rig.anatomy.skeleton.names, rig.record.link.drivers, strict=True))
    names = {b["authored_name"]: b["name"] for b in sidecar_of(path)["bones"][1:]}
    names = {old: new for old, new in names.items() if drivers[old] == old}
    assert len(names) > 40
    assert source_error(three(path, rate=24), rig, "sit", names, range(5)) < 1e-3
    assert any("bend" in note.lower() for note in result["notes"])


@slow
def test_a_rig_with_random_names_exports_with_its_legs_found(export, three):
    source, rng = api.add_sample("wolf"), np.random.default_rng(0)
    paw = source.data.bones["hind_paw_r"]
    for bone in source.data.bones:
        bone.name = "".join(rng.choice(list("aA.:/[] é"), 4))
    path, _ = export(GameRig(api.build_game_rig(source)), engine="threejs")
    data = sidecar_of(path)
    names = {bone["authored_name"]: bone["name"] for bone in data["bones"]}
    assert data["legs"][3]["foot"] == names[paw.name]
    assert sorted(three(path).bones) == sorted(names.values())


@pytest.mark.parametrize("tail", [(0, 0.3, 0), (0, -0.3, 0), (0, 0, 0.3)])
def test_a_turn_is_about_up_from_an_identity_rest_whichever_way_the_root_points(export, tail):
    source, _ = add_animal()
    edit_bones(source, lambda bones: setattr(bones["ground"], "tail", tail))
    up = np.array(source.data.bones["ground"].matrix_local)[2, :3]
    turns = quat.about(up, np.linspace(0, np.pi / 2, 7))
    path = 'pose.bones["ground"].rotation_quaternion'
    add_action(source, "turn", *((path, at, dict(enumerate(turns[:, at]))) for at in range(4)))
    path, _ = export(built(source), engine="godot", root_motion=True, fps=24)
    glb = Glb(path)
    root = glb.json["nodes"][glb.nodes.index("root")]
    assert root.get("rotation", [0, 0, 0, 1]) == pytest.approx([0, 0, 0, 1], abs=1e-6)
    (clip,) = glb.clips
    keys = track(path, clip, "root", "rotation")
    assert np.abs(keys[:, [0, 2]]).max() < 1e-5
    assert np.abs(keys[[0, -1]][:, [1, 3]]) == pytest.approx(np.array([[0, 1], [0.5**0.5] * 2]), abs=1e-3)


@slow
def test_swaying_hips_leave_the_root_straight_and_the_joints_where_they_were(export, three):
    source, _ = add_animal()
    sway = {frame: 0.03 * np.sin(frame * np.pi / 6) for frame in range(13)}
    hips = 'pose.bones["hips"].location'
    add_action(source, "walk", (hips, 0, sway), (hips, 1, {0: 0, 12: 1.2}))
    rig = built(source)
    read = three(export(rig, engine="threejs", root_motion=True, fps=24)[0], rate=24)
    root = read.joints("walk", ["root"])[:, 0]
    assert distance(root, np.linspace([0, 0, 0], [0, -1.2, 0], 13)) < 1e-3
    assert source_error(read, rig, "walk", {name: name for name in ("hips", "pawFL", "tail")}, range(13)) < 1e-3


def test_quaternions_never_flip_in_a_full_turn_or_from_negated_keys(export):
    rig = built()
    action = add_clip(rig, "spin", gait="walk", turn_rate=2 * np.pi / 0.4)
    plain = Glb(export(rig, root_motion=True)[0]).clips["spin"]
    for curve in compat.fcurves(action):
        for key in list(curve.keyframe_points)[1:-1:2] if "quaternion" in curve.data_path else ():
            key.co.y *= -1
    for name, (_, keys) in Glb(export(rig, root_motion=True)[0]).clips["spin"].items():
        assert keys == pytest.approx(plain[name][1], abs=1e-5)
        assert name[1] != "rotation" or (keys[1:] * keys[:-1]).sum(1).min() > 0
    assert plain["root", "rotation"][1][0] == pytest.approx(-plain["root", "rotation"][1][-1], abs=1e-4)


def test_an_action_made_for_another_rig_is_not_frozen(export):
    source, _ = add_animal()
    other, body = add_animal("Other")
    add_action(other, "wag", bend("tail", {0: 0, 4: 0.5}))
    bpy.data.batch_remove([other, body])
    assert np.ptp(track(export(built(source))[0], "wag", "tail", "rotation"), axis=0).max() > 0.2


@slow
def test_clips_do_not_leak_into_each_other_in_any_order(export, ufbx):
    source, _ = add_animal()
    wag = add_action(source, "A", bend("tail", {0: 0.2, 4: 0.6}))
    add_action(source, "B", bend("chest", {0: 0, 4: 0.2}))
    strip = source.animation_data_create().nla_tracks.new().strips.new("A", 0, wag)
    compat.assign_strip_slot(strip, source)
    rig = built(source)
    a, b = (find_action(rig, name) for name in "AB")
    orders = ([a, b], [b, a], [b])
    tails = [track(export(rig, actions=order)[0], "B", "tail", "rotation") for order in orders]
    takes = [ufbx(export(rig, "dog.fbx", actions=order)[0]) for order in orders[:2]]
    tails += [np.array(read.data["takes"]["B"]["local"])[:, read.names.index("tail"), [1, 2, 3, 0]] for read in takes]
    rest = np.roll(rig.anatomy.skeleton.rest[rig.anatomy.tail[0], :4], -1)
    assert np.abs(np.abs(np.concatenate(tails) @ rest) - 1).max() < 1e-6


@slow
def test_a_held_pose_a_constraint_and_noise_all_arrive(export, three, ufbx):
    source, _ = add_animal()
    follow = source.pose.bones["lowerFL"].constraints.new("COPY_ROTATION")
    follow.target, follow.subtarget, follow.owner_space, follow.target_space = source, "tail", "LOCAL", "LOCAL"
    add_action(source, "slope", bend("chest", {0: 0.1}))
    noisy = add_action(source, "noisy", bend("tail", {0: 0, 8: 0.3}), bend("upperHL", {0: 0, 8: 0.3}))
    compat.fcurves(noisy)[0].modifiers.new("NOISE").strength = 0.5
    rig, names = built(source), {name: name for name in ("tail", "lowerFL", "pawFL")}
    glb, fbx = (export(rig, name, fps=24)[0] for name in ("dog.glb", "dog.fbx"))
    for read in (three(glb, rate=24), ufbx(fbx, rate=24)):
        assert source_error(read, rig, "slope", names, [0, 0]) < LIMIT
        assert source_error(read, rig, "noisy", names, range(9)) < LIMIT


@slow
def test_names_stay_apart_in_three_js_and_match_the_sidecar(export, three):
    source, _ = add_animal()
    source.data.bones["pawFL"].name, source.data.bones["pawHL"].name = "paw.L", "pawL"
    legs = [replace(leg, foot={"pawFL": "paw.L", "pawHL": "pawL"}.get(leg.foot, leg.foot)) for leg in MAPPING.legs]
    rig = built(source, replace(MAPPING, legs=tuple(legs)))
    for name in ("walk.001", "trot fast", "trot_fast"):
        add_clip(rig, name, 2)
    path, result = export(rig, engine="threejs")
    read, data = three(path), sidecar_of(path)
    assert [leg["foot"] for leg in data["legs"][::2]] == ["paw_L", "pawL"]
    assert sorted(read.bones) == sorted(bone["name"] for bone in data["bones"])
    names = {clip["authored_name"]: clip["name"] for clip in data["clips"]}
    assert names == {"walk.001": "walk_001", "trot fast": "trot_fast_2", "trot_fast": "trot_fast"}
    assert set(read.data["joints"]) == set(names.values()) == {clip["name"] for clip in result["clips"]}


@pytest.mark.parametrize("keys", [24, 25])
def test_a_loop_has_its_closing_sample_and_no_spike(export, keys):
    source, _ = add_animal()
    add_action(source, "wag", bend("tail", {frame + 1: 0.2 * np.sin(frame * np.pi / 12) for frame in range(keys)}))
    times, turns = Glb(export(built(source), engine="threejs", fps=24)[0]).clips["wag"]["tail", "rotation"]
    assert times == pytest.approx(np.linspace(0, 1, 25), abs=1e-6)
    assert turns[0] == pytest.approx(turns[-1], abs=1e-5)
    steps = np.linalg.norm(np.diff(turns, axis=0), axis=1)
    assert steps[-1] == pytest.approx(steps[0], rel=0.01)


@slow
def test_godot_sees_no_false_loop_and_no_two_clips_of_one_name(export):
    rig = built()
    for name, loop in {"walk": True, "walk_cycle": True, "jump_loop": False, "loophole": False, "RESET": False}.items():
        add_clip(rig, name, 2, loop=loop)
    path, _ = export(rig, engine="godot")
    names = {clip["authored_name"]: (clip["name"], clip["imported_name"]) for clip in sidecar_of(path)["clips"]}
    assert names == {
        "walk": ("walk_loop", "walk"),
        "walk_cycle": ("walk_cycle_clip_loop", "walk_cycle_clip"),
        "jump_loop": ("jump_loop_clip",) * 2,
        "loophole": ("clip_loophole",) * 2,
        "RESET": ("RESET_clip",) * 2,
    }
    assert set(Glb(path).clips) == {name for name, _ in names.values()}


@slow
def test_a_long_idle_keeps_its_breath_and_its_feet_between_frames(export, three, ufbx):
    rig = built()
    api.make_idle(rig.object, seconds=10)
    feet = [leg.foot for leg in MAPPING.legs]
    glb, fbx = export(rig, engine="threejs")[0], export(rig, "dog.fbx", engine="unity")[0]
    for read in (three(glb, rate=90), ufbx(fbx, rate=90)):
        joints = read.joints("idle", [*feet, "chest"])
        assert len(joints) == 901
        assert distance(joints[:, :4], joints[0, :4]) < 0.5e-3
        assert np.ptp(joints[:, 4], axis=0).max() > 3e-3


@pytest.mark.parametrize(("rate", "fps"), [(24, 24), (29.97, 30), (60, 60)])
def test_a_short_gallop_keeps_its_duration_and_godot_is_told_its_rate(export, rate, fps):
    rig = built()
    gallop = read_clip(rig, api.generate_gait(rig.object, "gallop"))
    poses = rig.anatomy.with_targets(gallop.sample(np.linspace(0, 1, 11)))
    action = write_clip(rig, replace(gallop, name="dash", poses=poses, fps=rate, origin="original", recipe={}))
    path, result = export(rig, engine="godot", fps=fps, actions=[action])
    assert Glb(path).clips["dash_loop"]["root", "rotation"][0][-1] == pytest.approx(10 / rate, abs=5e-4)
    assert result["clips"][0]["resampling_slide_percent"] == 0
    needed = sidecar_of(path)["clips"][0]["import_fps"]
    assert needed % fps == 0 and f"animation/fps={needed}\n" in path.with_name("dog.glb.import").read_text()


@slow
def test_contacts_and_markers_reach_the_engine_and_fire_once_a_loop(export, three):
    rig = built()
    contacts = (((0.0, 0.6),), ((0.5, 1.1),), ((0.75, 1.35),), ((0.4, 1.0),))
    add_clip(rig, "walk", 6, contacts=contacts, events=((0.0, "pant"), (1.0, "pant"), (0.3, "sniff")))
    path, _ = export(rig, engine="threejs", import_script=True)
    (clip,) = sidecar_of(path)["clips"]
    spans = [(span["land"], span["lift"]) for span in clip["contacts"]]
    assert spans == pytest.approx(np.array(contacts)[:, 0] * 0.2)
    marks = [f"{foot}_{way}" for foot in ("FL", "FR", "HL", "HR") for way in ("down", "up")] + ["pant", "sniff"]
    assert sorted(three(path, layers=[], speeds=[], laps=3).data["fired"]["walk"]) == sorted(marks * 3)


@slow
@pytest.mark.parametrize("reference", ["first_frame", "rest"])
def test_additives_add_up_in_three_js_as_in_the_runtime(export, three, reference):
    rig = built()
    anatomy, skeleton = rig.anatomy, rig.anatomy.skeleton

    def turned(pose, axis, degrees):
        pose = pose.copy()
        pose[anatomy.head, :4] = quat.multiply(pose[anatomy.head, :4], quat.about(axis, np.radians(degrees)))
        return pose

    crouch = turned(skeleton.rest, UP, 15)
    crouch[anatomy.body, 6] -= 0.2
    start = crouch if reference == "first_frame" else skeleton.rest
    nod = anatomy.with_targets(np.stack([start, *[turned(start, LEFT, 30)] * 2]))
    clips = [
        Clip("yaw", np.stack([turned(skeleton.rest, UP, 40)] * 2), 30),
        Clip("start", nod[[0, 0]], 30),
        Clip("nod", nod, 30, reference=reference, origin="additive"),
    ]
    for clip in clips:
        write_clip(rig, clip)
    path, _ = export(rig, engine="threejs", import_script=True)
    layers = [["yaw", "nod", 1, 0], ["start", "nod", 1, 1], ["yaw", "nod", 0.5, 1], ["yaw", "nod", 1, 1]]
    read = three(path, layers=layers, speeds=[], laps=1)
    wanted = [clips[0].poses[0], nod[-1]]
    for weight in (0.5, 1.0):
        nodes = (ClipPlayer("Base", "yaw"), ClipPlayer("Nod", "nod"), Additive("Out", "Base", "Nod", weight))
        herd = Herd(compile_graph(Graph(nodes, "Out"), anatomy, clips), 1)
        herd.advance(1)
        wanted.append(herd.poses[0])
    for theirs, ours in zip(np.array(read.data["layers"]), wanted, strict=True):
        change = rigid.difference(ours[anatomy.head].astype(float), theirs[read.bones.index("the_head")])
        assert np.degrees(np.linalg.norm(quat.to_vector(change[:4]))) < 0.01
        assert from_y_up(theirs[read.bones.index("hips"), 4:]) == pytest.approx(ours[anatomy.body, 4:], abs=1e-5)
    pose = sidecar_of(path)["clips"][2]["additive"]["reference_clip"]
    assert distance(read.joints(pose, ["hips"]), start[anatomy.body, 4:]) < 1e-5


@slow
def test_a_linked_and_overridden_rig_exports_and_its_library_is_untouched(export, ufbx, tmp_path):
    library = tmp_path / "library.blend"
    source, saved = overridden_animal(library, "Armature")
    rig = built(source)
    api.generate_gait(rig.object, "trot")
    before = scene_state()
    read = ufbx(export(rig, "dog.fbx", engine="unreal")[0])
    assert (list(read.data["takes"]), read.parents["root"]) == (["trot"], "Armature")
    assert (scene_state(), library.read_bytes()) == (before, saved)
