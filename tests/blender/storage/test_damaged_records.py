"""Whatever is typed over a stored record, using it works or is refused in words."""

import json

import bpy
import numpy as np
import pytest
from game_rig_kit import add_action, add_animal, bend
from mutations import mutations

from footfall.addon import api
from footfall.addon.cli.bake_cache import BakeCache
from footfall.addon.cli.config import Character, Output
from footfall.addon.cli.settings import Settings
from footfall.addon.jobs.clips import recipes as clip_recipes
from footfall.addon.jobs.clips import staleness
from footfall.addon.jobs.rig import lookup
from footfall.addon.scene import compat
from footfall.addon.scene.clips import edits
from footfall.addon.scene.clips.actions import clip_actions, clip_info, find_action, read_clip
from footfall.addon.scene.controls.record import note_written
from footfall.addon.scene.files.own_files import find_species
from footfall.addon.scene.graph import node_tree, own_graph
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.scene.source.capture import capture
from footfall.addon.scene.source.mappings import mapping_of
from footfall.addon.scene.transaction import scratch
from footfall.runtime import FootfallError, Graph
from footfall.runtime.graph.nodes import ClipPlayer

TYPED_OVER = ("", "{", "[]", '"x"', "[" * 9_999, 7, 0.5, [1, 2], {"x": 1}, {"version": "one"}, b"\xff")


def outcomes(holder, key, use, values):
    """The message with which each value was refused, or None."""
    found = []
    for what, value in values:
        holder[key] = value
        try:
            with scratch(), np.errstate(all="ignore"):
                use()
            found.append(None)
        except FootfallError as error:
            found.append(str(error))
        except Exception as error:  # noqa: BLE001
            pytest.fail(f"{key}: {what}: {error!r}")
    return found


def damaged(text, count):
    return [(what, json.dumps(data)) for what, data in mutations(json.loads(text), count)]


def check_record(holder, key, use, count=12):
    sound = holder[key]
    data = json.loads(sound)
    versions = [(version, json.dumps(data | {"version": version})) for version in ("1", None, [1], 0)]
    versions.append(("no version", json.dumps({name: data[name] for name in data if name != "version"})))
    assert all(outcomes(holder, key, use, versions)), key
    newer, whole = outcomes(holder, key, use, [("newer", json.dumps(data | {"version": 99})), ("sound", sound)])
    assert (bool(newer), whole) == (True, None), key
    outcomes(holder, key, use, [*damaged(sound, count), *((repr(value)[:20], value) for value in TYPED_OVER)])
    holder[key] = sound


@pytest.fixture
def dog():
    source, _ = add_animal()
    add_action(source, "wag", bend("tail", {0: 0, 6: 0.4}))
    return source, GameRig(api.build_game_rig(source))


@pytest.mark.slow
def test_the_records_of_both_rigs(dog):
    source, rig = dog
    obj, baked, wag = rig.object, find_action(rig, "wag"), bpy.data.actions["wag"]
    api.fit_ragdoll(obj)
    api.find_controls(obj)
    own_graph.store_graph(obj, Graph((ClipPlayer("Wag", "wag"),), "Wag").to_json(), {"wag": baked})
    obj["footfall_species"] = json.dumps(find_species("horse").to_json())
    note_written(wag, source, read_clip(rig, baked), 0.8)
    check_record(source, "footfall_mapping", lambda: mapping_of(source))
    check_record(obj, "footfall_rig", lambda: api.stale_clips(obj))
    check_record(obj, "footfall_species", lambda: api.species_of(obj))
    check_record(obj, "footfall_ragdolls", lambda: api.check(obj))
    check_record(obj, "footfall_graph", lambda: api.check(obj))
    check_record(obj, "footfall_controls", lambda: api.set_controls(obj, "tail", ["tail"]))
    check_record(wag, "footfall_written", lambda: capture(rig))
    check_record(baked, "footfall_clip", lambda: api.analyse(obj, baked))


@pytest.mark.slow
def test_the_recipe_of_every_kind_of_clip(dog):
    source, rig = dog
    api.set_up(source, gaits=["trot"])
    api.repair(source, "trot")
    api.apply_additive(source, api.make_additive(source, "trot", "trot_grounded"), "trot")
    api.make_family(source, "trot", speeds=2, looks=())
    kinds = {
        clip_recipes.recipe_kind(action): action
        for action in clip_actions(rig)
        if staleness.inputs_of(action) is not None
    }
    assert len(kinds) > 8
    for action in kinds.values():
        inputs, stored = staleness.inputs_of(action).values(), json.loads(action["footfall_clip"])

        def use(action=action, inputs=inputs):
            if staleness.inputs_of(action) is not None:
                clip_recipes.remake(rig, clip_info(action).recipe, *inputs)

        recipes = mutations(stored["meaning"]["recipe"], 4)
        texts = [(what, json.dumps(stored | {"meaning": stored["meaning"] | {"recipe": r}})) for what, r in recipes]
        assert outcomes(action, "footfall_clip", use, [*texts, ("sound", json.dumps(stored))])[-1] is None


@pytest.mark.slow
def test_the_record_of_hand_edits(dog):
    source, rig = dog
    trot = api.generate_gait(source, "trot")
    compat.fcurves(trot)[13].keyframe_points[2].co.y += 0.05
    clip, provenance = edits.read_as_made(rig, trot), edits.provenance_of(trot)
    edits.write_over(rig, clip, provenance, trot)

    def use():
        api.stale_clips(source)
        assert np.isfinite(read_clip(rig, edits.write_over(rig, clip, provenance, trot)).poses).all()

    sound = trot["footfall_made"].to_dict()
    values = [(what, sound | {"record": text}) for what, text in damaged(sound["record"], 12)]
    values += [(f"{key} = {value}", sound | {key: value}) for key in sound for value in ("x", 7, {"x": 1})]
    values += [(f"no {key}", {other: sound[other] for other in sound if other != key}) for key in sound]
    outcomes(trot, "footfall_made", use, values)
    assert all(outcomes(trot, "footfall_made", use, [(repr(value)[:20], value) for value in TYPED_OVER]))
    assert "newer" in outcomes(trot, "footfall_made", use, [("newer", sound | {"version": 99})])[0]


def test_links_and_marks_of_the_wrong_type_are_passed_over(dog):
    source, rig = dog
    own_graph.store_graph(rig.object, Graph((ClipPlayer("Wag", "wag"),), "Wag").to_json(), {})
    values = [("text", "x"), ("number", 7), ("table", {"x": 1}), ("pointer", source.data)]
    for key in ("footfall_reverse_of", "footfall_graph_actions", "footfall_graph_tree", "footfall_source"):
        use = lambda: (own_graph.own_graph(lookup.require_game_rig(rig.object).object), api.species_of(rig.object))  # noqa: E731
        assert not any(outcomes(rig.object, key, use, values))


def test_a_node_tree_with_an_odd_version_is_refused():
    tree = bpy.data.node_groups.new("Graph", "GeometryNodeTree")
    found = outcomes(tree, "footfall_version", lambda: node_tree.read_tree(tree), [("text", "one"), ("newer", 2)])
    assert ("'Graph' is damaged" in found[0], "newer" in found[1]) == (True, True)


def test_a_damaged_ledger_counts_as_none(tmp_path):
    output = Output(tmp_path / "dog.glb", Settings())
    config, character = tmp_path / "zoo.toml", Character("dog", "sample:wolf", Settings(), (output,))
    ledger = BakeCache(config, character)
    ledger.note(output, {"notes": ["a"]}, {str(output.path): None})
    ledger.note(None, {"facts": ["b"]}, {})
    ledger.save({})
    assert BakeCache(config, character).result(None) == {"facts": ["b"]}
    for what, text in damaged(ledger.path.read_text(), 40):
        ledger.path.write_text(text)
        baked, review = map(BakeCache(config, character).result, (output, None))
        assert baked is None or isinstance(baked, dict), what
        assert review is None or isinstance(review["facts"], list), what
