"""Characters driven in a real Godot, beside the runtime on the same orders."""

import json
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from export_kit import READERS, add_bone, add_clip, from_y_up, sidecar_of
from test_export_channels import dog_with_channels

from footfall.addon import api
from footfall.addon.authoring.graph.node_fields import clip_names
from footfall.addon.jobs.export import showcase
from footfall.addon.jobs.rig import lookup
from footfall.addon.scene.clips.actions import find_action, read_clip, write_clip
from footfall.addon.scene.files import loading
from footfall.addon.scene.graph.own_graph import store_graph
from footfall.addon.scene.graph.playable import playable
from footfall.addon.scene.progress import silent
from footfall.addon.scene.source.survey import find_rig
from footfall.runtime import FEET, Herd, compile_graph, rigid
from footfall.runtime.graph import nodes
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.masks import Part
from footfall.runtime.graph.nodes.machine import State

pytestmark = pytest.mark.slow

# As docs/godot.md states them: body lengths, radians, ticks, and body lengths on average and at worst.
PATH, HEADING, TICKS, FEET_MEAN, FEET_MOST = 0.01, 0.002, 2, 0.01, 0.15
WOLF, DOG = "res://animals/wolf.tscn", "res://mine.tscn"
DOG_FILE = "it's a \"dog\" é 犬/v1.2 [a];#/Rex's é %1.b.glb"
ODD = 'say "hi"\\n\n]犬'
ORDERS = {
    "gears": [(10, 1.0, 0), (190, 2.4, 0), (350, 5.0, 0), (520, 2.0, 0), (650, 0, 0)],
    "slalom": [(10, 1.0, 0.8), (150, 1.1, -0.8), (300, 2.4, 0.8), (450, 5.0, -1), (650, 0, 0)],
    "turning": [(10, 0, 1), (200, 0, 0), (350, -0.4, 0), (500, -0.4, -1), (650, 0, 0)],
}
LENGTH = 900
# Every warning that Godot gives by default, and untyped code, is an error, also in the folder addons.
STRICT = """
untyped_declaration unused_variable unused_local_constant unused_private_class_variable unused_parameter
unused_signal shadowed_variable shadowed_variable_base_class shadowed_global_identifier unreachable_code
standalone_expression standalone_ternary incompatible_ternary unsafe_void_return static_called_on_instance
integer_division narrowing_conversion int_as_enum_without_cast confusable_identifier confusable_local_declaration
confusable_local_usage confusable_capture_reassignment unassigned_variable redundant_await
"""


def export_dog(path):
    """An animal with awkward names, and a graph of its own."""
    loading.clear()
    rig = dog_with_channels()
    add_bone(rig.source, 'sad"dle: 1', (0, 0, 1), "chest")
    api.set_tempo(rig.object, 2.0)
    rig = lookup.require_game_rig(api.set_up(rig.source, gaits=["walk"]))
    add_clip(rig, 'wag "it".1', loop=True)
    act = find_action(rig, "act")
    write_clip(rig, replace(read_clip(rig, act), events=((0.5, ODD),)), act)
    graph, _ = playable(rig, style=None)
    shot = nodes.OneShot(f"{ODD}/:", graph.output, (nodes.one_shot.Variant(ODD, "act"),))
    own = (
        shot,
        nodes.Filter("output", ODD, 0.05),
        nodes.Layer("a.b/c", shot.name, 'wag "it".1', "output", mask=(Part("tail"),)),
        nodes.StateMachine("Moods", (State("calm", "a.b/c"),)),
    )
    graph = replace(graph, nodes=(*graph.nodes, *own), output="Moods", parameters=(*graph.parameters, Parameter(ODD)))
    store_graph(rig.object, graph.to_json(), {name: find_action(rig, name) for name in clip_names(graph)})
    return api.export(rig.object, path, engine="godot", character=True, collider=True, root_motion=True)


def runs(feet):
    def run(ticks, *orders, scene=WOLF, bones=(*feet, "head", "nose", "pelvis"), **more):
        return {"scene": scene, "ticks": ticks, "orders": orders, "bones": bones, **more}

    def acts(*pairs):
        return [(tick, "", "act", name) for tick, name in pairs]

    walk, dog = (0, "", "move", 1.0), {"scene": DOG, "bones": ["tail"]}
    stairs = [[(0, 0.05 + 0.1 * n, 12 + 0.5 * n), (4, 0.1, 20)] for n in range(4)]
    return {
        **{name: run(LENGTH, *((t, "", "move", *order) for t, *order in ORDERS[name])) for name in ORDERS},
        "postures": run(LENGTH, walk, *acts((60, "SIT"), (350, "lie"), (550, "stand")), (551, "", "stop")),
        "death": run(500, *acts((5, "death_left")), (300, "", "move", 1.0)),
        "flinch": run(200, walk, *acts((100, "flinch"))),
        "idle": run(500, walk, (120, "", "stop")),
        "look": run(120, (0, "", "look_at_point", (5, 1, 5))),
        "carried": run(500, (0, "", "set", "moves_itself", False), carried=(300, 2.4, 0.5)),
        "unlocked": run(300, (0, "Foot Lock", "set", "active", False), (10, "", "move", 1.0, 0.8)),
        "wall": run(600, walk, (400, "", "move", 1.0, 1.0), boxes=[[(0, 1, 3.5), (20, 2, 1)]]),
        "stairs": run(420, walk, boxes=stairs),
        "cliff": run(300, (0, "", "set", "position", (0, 2, 0)), walk, boxes=[[(0, 1, 0), (4, 2, 4)]]),
        "big": run(200, (0, "", "set", "scale", (2, 2, 2)), (10, "", "move", 2.0)),
        "far": run(200, walk, camera=[(0, 5, -200), (0, 0, 0)]),
        "unseen": run(60, walk, camera=[(0, 1, -9), (0, 1, -20)]),
        "near": run(60, walk, camera=[(0, 1, -9), (0, 1, 0)]),
        "put": run(120, walk, (60, "", "set", "position", (30, 0, 30))),
        "dog": run(200, *acts((5, ODD)), (100, "", "set_parameter", ODD, 1.0), **dog),
        "fall": run(20, (0, "", "set", "position", (0, 50, 0)), **dog),
    }


@pytest.fixture(scope="module")
def game(godot, tmp_path_factory):
    """One project, since an import takes seconds."""
    folder = tmp_path_factory.mktemp("godot") / "game"

    def run(*words):
        done = subprocess.run(
            [godot, "--headless", "--path", folder, *words], capture_output=True, timeout=300, check=False
        )
        said = (done.stdout + done.stderr).decode(errors="replace")
        assert (done.returncode, "ERROR" in said, "WARNING" in said) == (0, False, False), said[said.find("ERROR") :][
            :2000
        ]

    def drive(fps, asked):
        job, answer = folder.with_name("job.json"), folder.with_name("answer.json")
        job.write_text(json.dumps(asked))
        run("--fixed-fps", str(fps), "--quit-after", "9000", "--script", READERS / "drive_godot.gd", "--", job, answer)
        return json.loads(answer.read_text(encoding="utf-8"))

    loading.load("sample:wolf")
    wolf = lookup.require_game_rig(api.set_up(find_rig(None)))
    for behaviour in ("sit", "lie", "death", "flinch"):
        api.generate_behaviour(wolf.object, behaviour)
    for gait, phase in (("walk", 0.3), ("trot", 0.35)):
        action = find_action(wolf, gait)
        write_clip(wolf, replace(read_clip(wolf, action), events=((phase, "breath"),)), action)
    settings, _ = showcase.write_godot_project(wolf.object, folder, "wolf", silent)
    strict = "".join(f"gdscript/warnings/{name}=2\n" for name in STRICT.split())
    settings.write_text(f"{settings.read_text()}\n[debug]\n\ngdscript/warnings/directory_rules={{}}\n{strict}")
    graph, clips = playable(wolf)
    program = compile_graph(graph, wolf.anatomy, clips)

    dog = export_dog(folder / DOG_FILE)
    path = json.dumps(f"res://{DOG_FILE.removesuffix('.glb')}.tscn", ensure_ascii=False)
    (folder / "mine.tscn").write_text(
        f'[gd_scene format=3]\n[ext_resource type="PackedScene" path={path} id="1"]\n'
        '[node name="Mine" instance=ExtResource("1")]\n[node name="Bell" type="Node3D" parent="."]\n',
        encoding="utf-8",
    )
    run("--import")
    asked = runs([leg["foot"] for leg in sidecar_of(folder / "animals/wolf.glb")["legs"]])
    return SimpleNamespace(
        folder=folder, run=run, drive=drive, asked=asked, did=drive(60, asked), program=program, dog=dog
    )


def said(run, kind):
    return [(tick, word) for tick, which, word in run["signals"] if which == kind]


def words(run, kind):
    return [word for _, word in said(run, kind)]


def in_python(program, orders):
    herd, rows = Herd(program), []
    cycles = [cycle.clip.name for cycle in program.ops["Gaits"].cycles()]
    for tick in range(LENGTH):
        for _, speed, turn in (order for order in orders if order[0] == tick):
            herd.move(speed, turn)
        herd.step()
        feet = rigid.apply(herd.roots[0], program.anatomy.skeleton.to_model(herd.poses[0])[program.anatomy.feet, 4:])
        gait = cycles[herd.node_state("Gaits")["cycle"][0]] if herd.state["motion"]["step_speed"][0] else ""
        rows.append((herd.roots[0, 4:].copy(), herd.headings[0], gait, feet, herd.events_of(0)))
    return zip(*rows, strict=True)


def changes(gaits):
    return [(tick, gait) for tick, gait in enumerate(gaits) if not tick or gait != gaits[tick - 1]]


def assert_alike(ours, theirs):
    assert [word for _, word in ours] == [word for _, word in theirs]
    assert [tick for tick, _ in ours] == pytest.approx([tick for tick, _ in theirs], abs=TICKS)


def slide(run, ticks):
    """The median speed, in metres a second, of the stillest foot."""
    steps = np.diff(np.array(run["bones"])[ticks, :4][..., [0, 2]], axis=0)
    return 60 * np.median(np.linalg.norm(steps, axis=2).min(1))


@pytest.mark.parametrize("name", ORDERS)
def test_godot_does_what_the_runtime_does(game, name):
    did, length = game.did[name], game.program.anatomy.body_length
    places, headings, gaits, feet, events = in_python(game.program, ORDERS[name])
    path = np.linalg.norm(from_y_up(did["places"]) - places, axis=1).max() / length
    heading = np.abs(np.unwrap(did["headings"]) - headings).max()
    gaps = np.linalg.norm(from_y_up(did["bones"])[:, :4] - feet, axis=2) / length
    print(f"path {path:.4f}, heading {heading:.5f}, feet {gaps.mean():.4f} and at most {gaps.max():.4f}")
    assert (path < PATH, heading < HEADING, gaps.mean() < FEET_MEAN, gaps.max() < FEET_MOST) == (True,) * 4
    assert_alike(changes(did["gaits"]), changes(gaits))
    for foot in FEET:
        landings = sum(f"footfall_{foot}" in names for names in events)
        assert words(did, "footfall").count(foot) == pytest.approx(landings, abs=1)


@pytest.mark.parametrize("fps", [30, 144])
def test_the_frame_rate_changes_nothing(game, fps):
    for name, did in game.drive(fps, {name: game.asked[name] for name in ("slalom", "postures", "stairs")}).items():
        assert (did["signals"], did["gaits"]) == (game.did[name]["signals"], game.did[name]["gaits"])
        assert np.abs(np.subtract(did["bones"], game.did[name]["bones"])).max() < 1e-3


def test_a_marker_fires_once_a_stride_also_in_a_blend(game):
    did = game.did["gears"]
    breaths = [tick for tick, word in said(did, "event") if word == "breath" and tick < 350]
    strides = [tick for tick, foot in said(did, "footfall") if foot == "HL" and tick < 350]
    assert len(breaths) == pytest.approx(len(strides), abs=1)
    assert min(np.diff(breaths).min(), np.diff(strides).min()) > 15


def test_it_brakes_sits_lies_down_from_there_and_stands_up(game):
    did = game.did["postures"]
    assert words(did, "action_held") == words(did, "action_finished") == ["sit", "lie"]
    hips, head = np.array(did["bones"])[:, [-1, -3], 1].T
    (sits, _), (lies, _) = said(did, "action_held")
    assert hips[sits:lies].max() < 0.6 * hips[0]
    assert (head[lies] < 0.85 * head[sits], hips[-1]) == (True, pytest.approx(hips[0], rel=0.05))
    assert did["places"][-1] == pytest.approx(did["places"][sits], abs=1e-3)


def test_a_hold_lasts_until_the_next_order(game):
    did = game.did["death"]
    ((held, _),), ((finished, name),) = said(did, "action_held"), said(did, "action_finished")
    assert (name, held < 300 < finished, did["gaits"][-1]) == ("death_left", True, "walk")
    assert did["bones"][290][-1][1] < 0.5 * did["bones"][0][-1][1]


def test_an_additive_action_plays_in_stride(game):
    did, plain = game.did["flinch"], game.did["wall"]
    assert (words(did, "action_finished"), set(did["gaits"])) == (["flinch"], {"walk"})
    gaps = np.linalg.norm(np.subtract(did["bones"][:130], plain["bones"][:130]), axis=2).max(0)
    assert gaps[:4].max() < 0.01 < gaps[4]


def test_the_idle_is_switched_on_again_after_a_walk(game):
    noses = np.array(game.did["idle"]["bones"])[380:, 5]
    assert np.ptp(noses, axis=0).max() > 0.001


def test_it_looks_at_a_point(game):
    before, after = (np.subtract(*game.did["look"]["bones"][tick][-2:-4:-1]) for tick in (0, -1))
    assert np.degrees(np.arctan2(after[0], after[2]) - np.arctan2(before[0], before[2])) == pytest.approx(48, abs=8)


def test_it_follows_a_body_that_the_game_moves(game):
    did = game.did["carried"]
    assert (set(did["gaits"][60:300]), set(did["gaits"][360:])) == ({"trot"}, {""})
    assert slide(did, np.s_[60:300]) < 0.1 * 2.4
    assert did["places"][-1] == did["places"][300]


def test_a_modifier_can_be_switched_off(game):
    assert slide(game.did["unlocked"], np.s_[60:150]) > 2 * slide(game.did["slalom"], np.s_[60:150])


def test_it_stands_at_a_wall_and_turns_away(game):
    did = game.did["wall"]
    assert (set(did["gaits"][250:400]), did["gaits"][-1]) == ({""}, "walk")
    assert 2 < np.array(did["places"])[:, 2].max() < 3


def test_it_climbs_stairs(game):
    feet = np.array(game.did["stairs"]["bones"])[:, :4]
    treads = 0.1 * np.clip(np.ceil((feet[..., 2] - 2) / 0.5), 0, 4)
    assert (feet[-1, :, 2].min() > 4, (feet[..., 1] - treads).min() > 0) == (True, True)


def test_it_falls_off_a_cliff_and_walks_on(game):
    places = np.array(game.did["cliff"]["places"])
    assert (places[60, 1], places[-1, 1]) == pytest.approx((2, 0), abs=0.01)
    assert places[-1, 2] > 4


def test_a_scaled_animal_takes_longer_strides(game):
    did = game.did["big"]
    assert (did["gaits"][-1], 60 * (did["places"][-1][2] - did["places"][-2][2])) == ("walk", pytest.approx(2, 0.01))
    assert slide(did, np.s_[100:]) < 0.1 * 2


def test_far_and_unseen_animals_skip_the_foot_work(game):
    assert [set(game.did[name]["detailed"][5:]) for name in ("near", "far", "unseen")] == [{True}, {False}, {False}]
    assert set(words(game.did["far"], "footfall")) == set(FEET)


def test_its_feet_come_along_when_it_is_put_elsewhere(game):
    did = game.did["put"]
    around = np.array(did["bones"])[:, :4] - np.array(did["places"])[:, None]
    assert np.abs(np.diff(around, axis=0)).max() < 0.15


def test_names_stay_text_and_the_users_additions_are_there(game):
    did = game.did["dog"]
    assert (words(did, "event"), words(did, "action_finished")) == ([ODD], [ODD])
    assert {("Bell", "Node3D"), ("sad_dle_1", "BoneAttachment3D")} <= set(map(tuple, did["nodes"]))
    assert "CharacterBody3D" not in dict(did["nodes"]).values()
    assert any("'Moods'" in note and "'a.b/c' plays in its place" in note for note in game.dog["notes"])
    assert len(list(game.folder.rglob("footfall_animal.gd"))) == 1


def test_it_falls_at_its_own_tempo(game):
    heights = np.array(game.did["fall"]["places"])[5:, 1]
    assert np.diff(heights, 2).mean() * 60**2 == pytest.approx(-9.81 * 2**2, rel=0.01)


def test_the_demo_plays(game):
    game.run("--fixed-fps", "60", "--quit-after", "400")
