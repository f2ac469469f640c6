"""Whatever step of an operator or an API call fails, or is interrupted, the file stays as it was.

`FOOTFALL_FAULTS=30` tries that many steps of each, in the place of one.
"""

import os
import random
from dataclasses import replace
from functools import partial
from itertools import cycle

import bpy
import pytest
from file_state import changed, failing, file_state
from game_rig_kit import add_action, add_animal, bend, edit_bones
from test_operators import ARGUMENTS, LEFT_OUT, UNDOABLE, operator

from footfall.addon import api
from footfall.addon.jobs.rig import lookup
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import find_action, read_clip
from footfall.addon.scene.files.own_files import find_species
from footfall.addon.scene.graph.own_graph import store_graph
from footfall.addon.scene.rig import armatures
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.transaction import on_failure, transaction
from footfall.addon.scene.transaction.backups import discard, is_set_aside
from footfall.addon.ui.clips import playback
from footfall.addon.ui.graph.tree import show
from footfall.runtime import Graph
from footfall.runtime.graph.nodes import ClipPlayer

FAULTS = int(os.environ.get("FOOTFALL_FAULTS", "1"))
# These take longest, and all but the last share their steps with `play`. By default they fail only at their end.
DEAR = () if FAULTS > 1 else ("set_up", "set_species", "set_hip_height", "build_graph", "add_sample")
RAFT = """
version = 1
prop = [{ name = "raft", kind = "raft", centre = [0, 0], size = [3, 4], waves = 7 }]
command = [{ do = "stand", seconds = 0.1 }]
"""


def edit_by_hand(action):
    curves = compat.fcurves(action)
    key = curves[15].keyframe_points[2]
    key.co.y, key.interpolation, key.handle_left_type = key.co.y + 0.1, "BEZIER", "FREE"
    key.handle_left.y += 0.2
    curves[15].update()
    curves[16].modifiers.new("NOISE").strength = 0.01
    curves[17].mute = True


@pytest.fixture
def dog():
    """With an edited trot, whose grounded variant is stale."""
    source, _ = add_animal()
    add_action(source, "wag", bend("tail", {0: 0, 3: 0.4, 6: 0}))
    rig = GameRig(api.build_game_rig(source))
    trot = api.generate_gait(source, "trot")
    api.make_grounded(source, trot)
    edit_by_hand(trot)
    return source, rig


def break_everywhere(name, call, before, errors=(api.FootfallError, KeyboardInterrupt)):
    """Fail at the very end, and then at some of the steps in the later half, where the writing is."""
    with failing(api.FootfallError("Planted")) as calls, pytest.raises((api.FootfallError, RuntimeError)) as refusal:
        call()
    assert "Planted" in str(refusal.value), name
    assert not changed(before), f"{name}, at its end"
    firsts, lasts = {step: at for at, step in reversed(list(enumerate(calls)))}, {s: at for at, s in enumerate(calls)}
    steps = sorted({*firsts.values(), *lasts.values()})
    steps = random.Random(name).sample(steps[len(steps) // 2 :], 0 if name in DEAR else min(FAULTS, len(steps) // 2))
    for at, error in zip(steps, cycle(errors[::-1])):
        with failing(error("Planted"), at) as done, pytest.raises((*errors, RuntimeError)):
            call()
        assert not changed(before), f"{name}, in {done[-3:]}"


@pytest.mark.slow
def test_an_operator_that_fails_changes_nothing(addon, dog, tmp_path):
    source, rig = dog
    show(rig, Graph((ClipPlayer("Trot", "trot"),), "Trot"))
    api.fit_ragdoll(source)
    lookup.set_species(source, replace(find_species("wolf"), name="trotter", default_gaits=("trot",)))
    api.make_idle(source, seconds=1)
    edit_by_hand(trot := find_action(rig, "trot"))
    playback.select_clip(bpy.context, rig, trot)
    own = {"apply_additive": {"additive": "idle"}, "write_review": {"filepath": str(tmp_path / "dog.html")}}
    own["export"] = {"filepath": str(tmp_path / "dog.footfall")}
    before, arguments = file_state(), ARGUMENTS | own
    names = [name for name in UNDOABLE if name not in LEFT_OUT and operator(name).poll()]
    # These need arguments that name a file, a finding or a bone.
    names = [name for name in names if not name.endswith(("_finding", "_control")) and not name.startswith("load_")]
    for name in sorted(
        {*names, "tidy_graph"} - {"remove_ik_controls", "match_clip", "capture_behaviour", "show_behaviour"}
    ):
        call = partial(operator(name), **arguments.get(name, {}))
        break_everywhere(name, call, before, (api.FootfallError,))
    assert len(names) > 20


@pytest.mark.slow
def test_a_take_that_fails_leaves_the_last_one_with_its_ground_and_props(dog, tmp_path):
    source, rig = dog
    (tmp_path / "raft.toml").write_text(RAFT)
    store_graph(rig.object, Graph((ClipPlayer("Trot", "trot"),), "Trot").to_json(), {})
    play = partial(api.play, source, tmp_path / "raft.toml", gaits=["trot"])
    assert play().props
    rig.object.location.x += 1
    break_everywhere("play", play, file_state())


@pytest.mark.slow
def test_a_call_that_fails_changes_nothing(dog, tmp_path):
    source, rig = dog
    api.make_reverse_chain(source)
    api.add_ik_controls(source)
    api.update_gait(source, "trot", speed=2)
    before = file_state()
    calls = {
        "refresh": lambda: api.refresh(source),
        "export": lambda: api.export(source, tmp_path / "dog.blend", actions=[find_action(rig, "trot_grounded")]),
        "split": lambda: api.split(source, "wag", {"left": (0, 3), "right": (3, 6)}),
        "match_clip": lambda: api.match_clip(source, "wag", "shake"),
        "remove_ik_controls": lambda: api.remove_ik_controls(source),
        "set_controls": lambda: api.set_controls(source, "tail", ["tail"]),
        "remove_game_rig": lambda: api.remove_game_rig(source),
        "add_sample": lambda: api.add_sample("cat"),
    }
    for name, call in calls.items():
        break_everywhere(name, call, before)


def test_an_interrupted_rebuild_gives_back_bones_meshes_and_clips(dog):
    source, rig = dog
    edit_bones(source, lambda bones: bones.remove(bones["tail"]))
    api.detect(source)
    rig.object.pose.bones["tail"].constraints.new("LIMIT_ROTATION").use_limit_x = True
    rig.object.pose.bones["chest"].rotation_mode = "XYZ"
    rig.object.data.bones["hips"].name = "pelvis"
    trot = find_action(rig, "trot")
    compat.assign_action(rig.object, trot)
    before, poses = file_state(), read_clip(rig, trot).poses
    break_everywhere("build", lambda: api.build_game_rig(source, 1.2), before)
    assert (read_clip(rig, trot).poses == poses).all(), "a script's hold on the action lasts"

    api.build_game_rig(source, 1.2)
    assert not [block for block in bpy.data.user_map() if is_set_aside(block)]


def test_an_interruption_does_not_strand_the_animators_bones_in_edit_mode(monkeypatch):
    def enter_and_stop(obj, mode):
        monkeypatch.undo()
        armatures._set_mode(obj, mode)
        raise KeyboardInterrupt

    source, _ = add_animal()
    api.build_game_rig(source)
    before = file_state()
    monkeypatch.setattr(armatures, "_set_mode", enter_and_stop)
    with pytest.raises(KeyboardInterrupt):
        api.add_ik_controls(source)
    assert (changed(before), source.data.is_editmode) == ([], False)


def test_a_second_interruption_does_not_stop_the_taking_back():
    interruptions = [KeyboardInterrupt()]

    def stumble():
        if interruptions:
            raise interruptions.pop()

    def job():
        with transaction():
            discard([action])
        on_failure(stumble)
        raise api.FootfallError("No.")

    action = bpy.data.actions.new("mine")
    before = file_state()
    with pytest.raises(KeyboardInterrupt):
        transaction()(job)()
    assert not changed(before)


def test_every_call_that_writes_is_a_transaction():
    readers = {"inspect", "species_of", "save_species", "additive_warnings", "check", "stale_clips"}
    readers |= {"tempo_of"}
    # These clear the preview away first, and then open one.
    readers |= {"remove_game_rig", "export"}
    assert {
        name for name in api.__all__ if name.islower() and not hasattr(getattr(api, name), "__wrapped__")
    } == readers
