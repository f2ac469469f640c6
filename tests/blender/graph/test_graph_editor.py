"""The node editor: trees and graphs, storage, faults, and edits in a running preview."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from footfall.addon import api
from footfall.addon.authoring.graph import node_fields
from footfall.addon.preview import live
from footfall.addon.scene import compat
from footfall.addon.scene.clips.actions import find_action, read_clip
from footfall.addon.scene.graph import node_tree, own_graph
from footfall.addon.ui import common
from footfall.addon.ui.graph import drawing, editing
from footfall.addon.ui.graph.tree import CLASSES
from footfall.runtime import FootfallError, Graph, GraphError, load_bundle
from footfall.runtime.graph.nodes import NODE_TYPES

ops = bpy.ops.footfall


@pytest.fixture
def rig(addon):
    api.set_up(api.add_sample("wolf"), gaits=("walk", "trot"))
    ops.build_graph()
    yield common.active_rig(bpy.context)
    live.stop()


def example(entry, count):
    """A value that is not the default. Inputs take turns at each thing that they can hold."""
    if entry.shape == "list":
        rows = [{inner.name: example(inner, count + row) for inner in entry.entries} for row in range(3)]
        return [row[entry.name] for row in rows] if entry.is_bare else rows
    if entry.shape == "group":
        return {inner.name: example(inner, count) for inner in entry.entries}
    plain = {"float": 0.37, "int": 3, "bool": not entry.default, "text": f"text {count}", "clip": "gone"}
    if entry.shape == "input":
        options = ["Source", *["speed"] * (not entry.is_pose), *([plain[entry.constant]] if entry.constant else [])]
    else:
        assert entry.shape != "other", f"The editor has no field for '{entry.name}'"
        options = list(entry.choices) or [plain[entry.shape]]
    options += [None] * entry.is_optional
    return options[count % len(options)]


def by_name(graph):
    return replace(graph, nodes=tuple(sorted(graph.nodes, key=lambda node: node.name)))


def play(seconds):
    for _ in range(round(seconds * 10)):
        bpy.context.view_layer.update()
        live.tick(0.1)


def test_every_node_type_comes_back_from_a_tree(addon):
    tree = bpy.data.node_groups.new("Graph", node_tree.TREE_TYPE)
    for count in range(3):
        nodes = [{"type": "ClipPlayer", "name": "Source"}]
        for name, cls in NODE_TYPES.items():
            settings = {entry.name: example(entry, count) for entry in node_fields.node_entries(cls)}
            nodes.append({"type": name, "name": name, **settings})
        settings = {entry.name: example(entry, count) for entry in node_tree.GRAPH_ENTRIES}
        graph = Graph.from_json(Graph((), "Source").to_json() | settings | {"nodes": nodes})
        with editing.batch():
            node_tree.write_tree(tree, graph, {})
        assert Graph.from_json(node_tree.read_tree(tree)[0]) == by_name(graph)
    for name, cls in NODE_TYPES.items():
        fresh = tree.nodes.new(node_tree.NODE_PREFIX + name)
        assert cls(fresh.name) in Graph.from_json(node_tree.read_tree(tree)[0]).nodes
        assert fresh.bl_description


def test_rows_keep_their_links(addon):
    tree = bpy.data.node_groups.new("Graph", node_tree.TREE_TYPE)
    machine, clip = (tree.nodes.new(node_tree.NODE_PREFIX + name) for name in ("StateMachine", "ClipPlayer"))
    for name in ("Stand", "Move", "Swim"):
        node_tree.add_row(machine.value_states).value_name = name
    node_tree.link(clip, machine.inputs[2])
    machine.value_states.remove(0)
    machine.value_states.move(1, 0)
    row = node_tree.add_row(machine.value_transitions)
    row.value_target, row.name_condition, row.value_negate = "Swim", "dry", True
    settings = next(node for node in node_tree.read_tree(tree)[0]["nodes"] if node["name"] == machine.name)
    assert [(state["name"], state["pose"]) for state in settings["states"]] == [("Swim", clip.name), ("Move", "")]
    assert [socket.name for socket in machine.inputs if not socket.hide] == ["Swim", "Move"]
    assert drawing.summary(row, node_tree.entries_in(machine)[1].entries, machine) == "Any → Swim: not dry"

    node_tree.add_row(tree.value_parameters).value_name = "dry"
    tree.value_parameters[0].value_name, machine.value_states[0].value_name = "ashore", "Paddle"
    assert (row.value_target, row.name_condition) == ("Paddle", "ashore")


@pytest.mark.parametrize(
    ("version", "problem"), [("one", "footfall_version"), ([1, 2], "footfall_version"), (99, "newer")]
)
def test_a_tree_of_an_unknown_version_is_reported_and_left_alone(addon, version, problem):
    tree = bpy.data.node_groups.new("Graph", node_tree.TREE_TYPE)
    node = tree.nodes.new(node_tree.NODE_PREFIX + "ClipPlayer")
    tree[node_tree.VERSION_PROPERTY], node.label = version, "Renamed"
    editing.check(tree)
    assert problem in editing.report_of(tree).problem
    assert node.label == "Renamed"


def test_edits_reach_the_running_preview_and_faults_are_marked(rig):
    tree = own_graph.tree_of(rig.object)
    boxes = [(*node.location, node.width, drawing.height_of(node)) for node in tree.nodes]
    for index, (x, y, width, height) in enumerate(boxes):
        assert not any(x < a + w and a < x + width and y - height < b and b - h < y for a, b, w, h in boxes[:index])
    assert all(link.from_node.location.x < link.to_node.location.x for link in tree.links)

    ops.preview()
    session, gaits, lock = live.session, tree.nodes["Gaits"], tree.nodes["Foot Lock"]
    session.driver.choose_gait(0)
    play(0.6)
    assert (session.driver.gait, drawing.weight_of(gaits)) == ("walk", 1)
    gaits.value_gaits[1].value_from_speed = 0.1
    play(0.3)
    assert session.driver.gait == "trot"

    for name in ("Gaits", "Idle Clip"):
        ops.solo_node(node=name)
        play(0.1)
        assert (drawing.weight_of(tree.nodes[name]), drawing.weight_of(lock)) == (1, 0)
    ops.solo_node(node="Idle Clip")
    ops.edit_rows(rows="value_parameters", change="ADD")
    ops.bind_input(node="Idle Clip", key="_rate", source="parameter_1")
    play(0.1)
    tree.value_parameters[-1].value_default = 2
    gaits.value_gaits[0].pick_grounded = ""
    play(0.1)
    program = session.driver.herd.program
    assert session.driver.herd.get("parameter_1") == 2
    assert next(node.rate for node in program.graph.nodes if node.name == "Idle Clip") == "parameter_1"
    assert "walk_grounded" not in [clip.name for clip in program.bank.clips]

    trot = find_action(rig, "trot")
    compat.assign_action(rig.object, trot)
    before = next(clip for clip in session.driver.herd.program.bank.clips if clip.name == "trot")
    body = rig.object.pose.bones[rig.anatomy.skeleton.names[rig.anatomy.body]].path_from_id("location")
    next(curve for curve in compat.fcurves(trot) if curve.data_path == body).keyframe_points[0].co.y += 0.2
    play(0.3)
    after = next(clip for clip in session.driver.herd.program.bank.clips if clip.name == "trot")
    assert np.abs(after.poses - before.poses).max() > 0.01

    feeder = lock.inputs[0].links[0].from_node
    faults = [
        (lambda: tree.links.remove(lock.inputs[0].links[0]), "Foot Lock", "loose"),
        (lambda: node_tree.link(tree.nodes["Leg IK"], lock.inputs[0]), "Leg IK", "feeds itself"),
        (lambda: (node_tree.link(feeder, lock.inputs[0]), bpy.data.actions.remove(trot)), "Gaits", "no clip 'trot'"),
    ]
    for spoil, name, problem in faults:
        spoil()
        editing.check(tree)
        play(0.3)
        editing.check(tree)
        assert problem in session.lead.fault
        assert problem in editing.report_of(tree).problem
        assert [node.name for node in tree.nodes if node.color[0] > 4 * node.color[1]] == [name]
    assert live.session is session

    gaits.value_gaits.remove(1)
    editing.check(tree)
    play(0.1)
    assert (session.lead.fault, editing.report_of(tree).problem, session.driver.gaits) == ("", "", ["walk"])


def test_the_graph_outlasts_renaming_and_the_node_classes(rig, tmp_path):
    tree = own_graph.tree_of(rig.object)
    tree.nodes["Foot Lock"].value_reach = 0.125
    tree.nodes["Toe Blend"].mute = True
    rig.object.name, find_action(rig, "walk").name = "Renamed", "amble"
    graph = own_graph.own_graph(rig.object)
    assert "amble" in node_fields.clip_names(graph)
    assert graph == Graph.from_json(node_tree.read_tree(tree)[0])

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "wolf.blend"))
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "wolf.blend"))
        written = api.export(bpy.data.objects["Renamed"], tmp_path / "wolf.footfall")
    finally:
        for cls in CLASSES:
            bpy.utils.register_class(cls)
    bundle = load_bundle(tmp_path / "wolf.footfall")
    assert bundle.graph == graph
    assert "Toe Blend" not in bundle.program.ops
    assert all(clip["bytes"] > 0 and clip["loss_percent"] < 0.05 for clip in written["clips"])

    ops.open_graph()
    tree = own_graph.tree_of(bpy.data.objects["Renamed"])
    assert tree.nodes["Foot Lock"].value_reach == 0.125
    tree.nodes["Foot Lock"].value_release = -1
    with pytest.raises(GraphError, match="Foot Lock"):
        api.play(bpy.data.objects["Renamed"], "gears", gaits=())
    bpy.data.objects["Renamed"][own_graph.GRAPH_PROPERTY] = '{"version": 99}'
    with pytest.raises(FootfallError, match="newer"):
        api.export(bpy.data.objects["Renamed"], tmp_path / "wolf.footfall")
    ops.remove_graph()
    assert not bpy.data.node_groups


@pytest.mark.slow
def test_a_blended_graph_plays_from_actions_and_bundles_on_the_reverse_chain(rig, tmp_path):
    ops.build_graph(style="blended")
    tree = own_graph.tree_of(rig.object)
    editing.check(tree)
    assert not editing.report_of(tree).problem
    assert all(row.value_clip and row.value_grounded for row in tree.nodes["Blend Space"].value_samples)
    assert not api.stale_clips(rig.object)
    api.export(rig.object, tmp_path / "wolf.footfall", reverse_chain=True, actions=[])
    bundle = load_bundle(tmp_path / "wolf.footfall")
    assert bundle.anatomy.is_reversed
    assert "Blend Space" in bundle.program.ops
    take = read_clip(rig, api.play(rig.object, "gears", gaits=()).action)
    assert np.abs(take.poses[-1, 0, 4:]).max() > rig.anatomy.body_length
