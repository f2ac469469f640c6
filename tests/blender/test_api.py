import bpy
import numpy as np
import pytest
from io_support import scene_state

from footfall.addon import api
from footfall.addon.scene.clips.actions import clip_actions, clip_info, clip_name, read_clip
from footfall.addon.scene.rig.building import GameRig


class CancelledError(Exception):
    pass


def cancel_at(share):
    def progress(done, step):
        if done >= share:
            raise CancelledError

    return progress


def names(rig):
    """Without the poses and rears that every set-up makes."""
    usual = ("look_", "rear_", "pitch_", "roll_")
    return sorted(name for name in map(clip_name, clip_actions(GameRig(rig))) if not name.startswith(usual))


def add_action(armature, name):
    bone = armature.pose.bones[-1]
    action = armature.animation_data_create().action = bpy.data.actions.new(name)
    action.use_fake_user = True
    for frame in (1, 25):
        bone.location.x = frame / 1000
        bone.keyframe_insert("location", frame=frame)
    armature.animation_data.action = None
    bone.location.x = 0
    return action


@pytest.fixture
def wolf():
    return api.add_sample("wolf")


def test_set_up_makes_what_is_missing_and_keeps_the_rest(wolf):
    rig = api.build_game_rig(wolf.children[0])
    stroll = api.generate_gait(rig.children[0], "walk", name="stroll", speed=0.7)
    shares = []
    assert api.set_up(wolf, gaits=["walk", "trot"], progress=lambda done, step: shares.append(done)) == rig
    assert names(rig) == ["idle", "stroll", "stroll_grounded", "trot", "trot_grounded"]
    assert read_clip(GameRig(rig), stroll).speed == pytest.approx(0.7, rel=0.05)
    assert shares and shares == sorted(shares) and shares[0] >= 0 and shares[-1] <= 1

    before = scene_state()
    api.set_up(rig, gaits=["walk", "trot"])
    assert scene_state() == before


@pytest.mark.slow
def test_a_new_size_or_species_remakes_the_gaits(wolf):
    rig = api.set_up(wolf, gaits=["walk"])
    walk = api.generate_gait(rig, "walk")
    seconds = read_clip(GameRig(rig), walk).duration
    api.set_up(wolf, gaits=["walk"], hip_height=2.0, species="Horse")
    assert GameRig(rig).anatomy.hip_height == pytest.approx(2.0)
    assert api.species_of(wolf) == clip_info(walk).recipe["species"]["name"] == "horse"
    assert read_clip(GameRig(rig), walk).duration > 1.4 * seconds
    assert names(rig) == ["idle", "walk", "walk_grounded"]


def test_generated_clips_never_replace_the_animators(wolf):
    add_action(wolf, "Walk")
    rig = api.build_game_rig(wolf)
    walk, trot = api.generate_gait(wolf, "walk"), api.generate_gait(wolf, "trot")
    assert api.generate_gait(wolf, "walk", speed=0.8) == walk
    assert api.make_grounded(wolf, trot) == api.make_grounded(wolf, "trot")
    add_action(wolf, "trot")
    assert api.build_game_rig(wolf) == rig
    assert names(rig) == ["Walk", "trot", "trot_generated", "trot_grounded", "walk_generated"]
    assert clip_name(trot) == "trot_generated"


def test_the_reverse_chain_is_refreshed_in_place(wolf):
    rig = api.build_game_rig(wolf)
    api.generate_gait(wolf, "walk")
    twin = api.make_reverse_chain(wolf)
    objects = sorted(bpy.data.objects.keys())
    trot = api.generate_gait(twin, "trot")
    assert api.make_reverse_chain(twin) == twin
    assert sorted(bpy.data.objects.keys()) == objects
    assert names(twin) == names(rig) == ["trot", "walk"]

    normal, reverse = GameRig(rig), GameRig(twin)
    assert reverse.anatomy.is_reversed and reverse.meshes
    soles = [
        each.anatomy.sole_points(each.anatomy.skeleton.to_model(read_clip(each, action).poses))
        for each, action in ((normal, trot), (reverse, clip_actions(reverse)[0]))
    ]
    assert np.abs(soles[0] - soles[1]).max() < 5e-4 * normal.anatomy.body_length


def test_looking_and_failing_leave_the_scene_as_it_was(wolf):
    add_action(wolf, "Nod")
    before = scene_state()
    assert [clip["name"] for clip in api.inspect(wolf)["clips"]] == ["Nod"]
    for share in (0.25, 0.9):
        with pytest.raises(CancelledError):
            api.set_up(wolf, gaits=["walk"], species="cat", progress=cancel_at(share))
    for call, message in [
        (lambda: api.generate_gait(wolf, "walk"), "no game rig"),
        (lambda: api.set_up(wolf, gaits=["trott"]), "Did you mean 'trot'"),
        (lambda: api.build_game_rig(wolf, hip_height=-1), "hip height"),
        (lambda: api.build_game_rig(wolf, species="wolff"), "Did you mean 'wolf'"),
        (lambda: api.play(wolf, "dance"), "stop-and-go"),
        (lambda: api.add_sample("unicorn"), "unicorn"),
        (lambda: api.inspect(None), "Nothing is selected"),
    ]:
        with pytest.raises(api.FootfallError, match=message):
            call()
    assert scene_state() == before

    rig = api.build_game_rig(wolf)
    idle = api.make_idle(rig)
    before = scene_state()
    assert [clip["name"] for clip in api.inspect(rig)["clips"]] == ["Nod", "idle"]
    with pytest.raises(CancelledError):
        api.build_game_rig(wolf, hip_height=2, progress=cancel_at(1))
    for call, message in [
        (lambda: api.generate_gait(wolf, "walk", sped=1), "Did you mean 'speed'"),
        (lambda: api.make_grounded(wolf, idle), "additive"),
        (lambda: api.make_grounded(wolf, "run"), "no clip 'run'"),
    ]:
        with pytest.raises(api.FootfallError, match=message):
            call()
    assert scene_state() == before
