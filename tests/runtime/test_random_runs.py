"""Graphs wired at random, and orders given at random: the poses stay finite and replay, or the error is a clear one."""

import random
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass, replace
from functools import cache
from typing import Literal, get_args, get_origin, get_type_hints

import numpy as np
import pytest
from animals import animal, skin_of

from footfall.addon.authoring.actions.falling import missing_fall_clips
from footfall.addon.authoring.actions.slopes import missing_slope_poses
from footfall.addon.authoring.graph.action_layers import missing_action_clips
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.addon.authoring.graph.motion_layers import missing_motion_clips, with_motion
from footfall.addon.authoring.rig.ragdoll import fit_ragdoll
from footfall.addon.authoring.scenario.courses import sheet
from footfall.runtime import FootfallError, Graph, GraphError, Herd, MeshGround, Prop, compile_graph, fit_collider
from footfall.runtime.arrays import length
from footfall.runtime.graph.bank import ClipBank
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.node import Context, sockets
from footfall.runtime.graph.nodes import NODE_TYPES, RestPose
from footfall.runtime.motion.body import MOTION_VALUES

PARAMETERS = (Parameter("amount", "float", 0.5), Parameter("flag", "bool"), Parameter("point", "vector", 1.0))
COUNT = 3


@cache
def equipped():
    anatomy, (points, bones, _) = animal("wolf"), skin_of("wolf")
    clips = default_clips(anatomy)
    anatomy = replace(anatomy, ragdolls=(fit_ragdoll(anatomy, points, bones[:, 0], clips),))
    clips += [
        *missing_slope_poses(anatomy, []),
        *missing_motion_clips(anatomy, clips),
        *missing_action_clips(anatomy, []),
    ]
    return anatomy, [*clips, *missing_fall_clips(anatomy, clips)]


@cache
def bank():
    return ClipBank(*equipped())


@cache
def whole_program():
    anatomy, clips = equipped()
    return compile_graph(with_motion(default_graph(clips), clips), anatomy, clips)


def rough_ground(chance):
    """Hills, with cliffs, walls and holes."""
    numbers = np.random.default_rng(chance.randrange(1000))
    y, x = np.mgrid[-20:21, -20:21] * 0.5
    z = np.sin(x / 2) * np.cos(y / 3) + numbers.choice([0, 0.2, 2, -3], x.shape, p=[0.85, 0.09, 0.03, 0.03])
    vertices, faces = sheet(np.stack([x, y, z], axis=-1))
    return MeshGround(vertices, faces[numbers.random(len(faces)) > 0.02])


def filled(cls, chance, sources, **given):
    """A node or a row, whose inputs are drawn from `sources`, by kind."""
    hints, words = get_type_hints(cls), ("a", "b", "jump", "head", "tail", "FL")
    for item in (item for item in fields(cls) if item.name not in given):
        hint, kind, is_optional = hints[item.name], item.metadata.get("kind"), item.default not in ("", MISSING)
        if kind and not (is_optional and chance.random() < 0.5):
            # The latest nodes most often, which makes long chains.
            given[item.name] = chance.choice(sources[kind][-chance.choice([2, 5, 0]) :] or [""])
        elif get_origin(hint) is tuple and is_dataclass(row := get_args(hint)[0]):
            given[item.name] = tuple(filled(row, chance, sources) for _ in range(chance.randrange(4)))
        elif get_origin(hint) is Literal:
            given[item.name] = chance.choice(get_args(hint))
        elif hint is bool:
            given[item.name] = chance.random() < 0.5
        elif hint is str:
            given[item.name] = chance.choice(words[: chance.choice([2, 2, 6])])
        elif hint is float and chance.random() < 0.5:
            given[item.name] = chance.choice([0.0, 1e-4, 1.0, 1e3, chance.uniform(-1, 1), chance.uniform(0, 4)])
    return cls(**given)


def random_graph(chance, size=24):
    """New nodes, and nodes of the default graph with other inputs. Each that takes a pose takes the chain so far."""
    (anatomy, clips), models = equipped(), whole_program().graph
    context = Context(anatomy, bank(), {clip.name: at for at, clip in enumerate(clips)}, {})
    sources = {"pose": [], "additive": [], "float": [*MOTION_VALUES], "bool": [], "vector": []}
    sources["clip"], chain = [clip.name for clip in clips][::-1], "rest"
    for parameter in (parameters := PARAMETERS + models.parameters):
        sources[parameter.kind].append(parameter.name)

    def add(node):
        context.nodes[node.name] = node
        if any(kind != "clip" and link not in sources[kind] for _, kind, link in sockets(node)):
            raise FootfallError("loose")
        context.ops[node.name] = op = node.compile(context)
        sources[op.kind].append(node.name)
        return node.name

    add(RestPose(chain))
    for name in map(str, range(size)):
        model = chance.choice(models.nodes)
        is_new = chance.random() < 0.6
        cls = chance.choice(list(NODE_TYPES.values())) if is_new else type(model)
        first = [item.name for item in fields(cls) if item.metadata.get("kind") == "pose"][:1]
        kept = {item.name: getattr(model, item.name) for item in fields(cls) if not is_new and is_setting(item)}
        for _ in range(30):
            with suppress(FootfallError):
                add(filled(cls, chance, sources, **kept | dict.fromkeys(first, chain) | {"name": name}))
                chain = name if first else chain
                break
    return Graph(tuple(context.nodes[name] for name in context.ops), chain, parameters)


def is_setting(item):
    return item.metadata.get("kind", "clip") == "clip"


def give_order(herd, chance):
    who, near = chance.randrange(herd.count), herd.roots[0, 4:] + [chance.uniform(-3, 3) for _ in range(3)]
    kick = np.array([chance.gauss(0, 1) for _ in range(3)]) * chance.choice([0, 1, 5, 1e3])
    speed, angle = chance.choice([0, 1e-6, 1, 3, 9, 1e3]), chance.uniform(-7, 7)
    program = herd.program
    orders = (
        lambda: herd.move(speed, chance.uniform(-1, 1), animals=who),
        lambda: herd.move(speed, heading=angle, course=chance.choice([None, -angle])),
        lambda: herd.face(chance.choice([None, near[:2]])),
        lambda: herd.look_at(near),
        lambda: herd.place(near[:2], angle, who),
        lambda: herd.set("amount", kick[0], who),
        lambda: herd.set("flag", chance.random() < 0.5, who),
        lambda: herd.set("point", kick),
        lambda: herd.act(chance.choice(program.actions or [""]), who),
        lambda: herd.perform(chance.choice(program.roles or [""]), who),
        lambda: herd.jump(near[:2], clamp=True, animals=who),
        lambda: herd.push(kick, near, who),
        lambda: herd.hit(kick, near, who),
        lambda: herd.explode(near),
        lambda: herd.tether(chance.choice([near, "raft", 0]), chance.choice([None, 0, 2]), animals=who),
        lambda: herd.reel(chance.uniform(0, 3), animals=who),
        lambda: herd.untether(who),
        lambda: herd.attach("raft", who),
        lambda: herd.detach(who),
        lambda: herd.switch(chance.choice([stage.name for stage in program.stages] or [""]), chance.random() < 0.5),
    )
    with suppress(FootfallError):
        chance.choice(orders)()


def assert_survives(program, chance, orders):
    herd = Herd(program, COUNT, chance.choice([None, rough_ground(chance)]))
    herd.collider = chance.choice([None, fit_collider(program.anatomy)])
    herd.add_prop(Prop("raft", width=3, length=4, floats=True, waves=7), (0, 0, 0.2))
    herd.move([0, 1, 4], 0.3)
    for _ in range(orders):
        give_order(herd, chance)
        before, seconds = herd.snapshot(), chance.choice([1, 2, 5, 20]) / 60
        herd.advance(seconds)
        assert np.isfinite(herd.roots).all()
        assert np.isfinite(herd.poses).all()
        np.testing.assert_allclose(length(herd.poses[..., :4]), 1, atol=0.02)
    poses, roots = herd.poses.copy(), herd.roots.copy()
    herd.restore(before)
    herd.advance(seconds)
    np.testing.assert_array_equal(herd.roots, roots)
    np.testing.assert_array_equal(herd.poses, poses)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_any_graph_that_compiles_plays(seed):
    chance = random.Random(seed)
    for _ in range(10):
        with suppress(GraphError):
            program = compile_graph(random_graph(chance), *equipped())
            break
    assert Graph.from_json(program.graph.to_json()) == program.graph
    assert_survives(program, chance, 10)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_any_orders_in_any_state_are_obeyed_or_refused(seed):
    assert_survives(whole_program(), random.Random(seed), 20)


def steering_order(herd, numbers, who):
    speed = numbers.choice([0, numbers.uniform(0, 1.3 * herd.program.speeds["gallop"])])
    near, angle = herd.roots[who, 4:] + numbers.uniform(-3, 3, 3), numbers.uniform(-7, 7)
    orders = (
        lambda: herd.move(speed, numbers.uniform(-1, 1), animals=who),
        lambda: herd.move(speed, heading=angle, animals=who),
        lambda: herd.move(speed, heading=angle, course=-angle, animals=who),
        lambda: herd.act("rear", who),
        lambda: herd.jump(near[:2], clamp=True, animals=who),
        lambda: herd.push(numbers.normal(size=3) * 3, near, who),
    )
    with suppress(FootfallError):
        orders[numbers.integers(len(orders))]()


@pytest.mark.parametrize("seed", range(2))
def test_no_leg_bone_turns_by_a_right_angle_in_one_tick(seed):
    numbers, anatomy = np.random.default_rng(seed), whole_program().anatomy
    herd = Herd(whole_program(), 80, rough_ground(random.Random(seed)))
    herd.place(numbers.uniform(-4, 4, (herd.count, 2)), numbers.uniform(0, 7, herd.count))
    bones, rotations = [bone for leg in anatomy.legs for bone in (*leg.segments, leg.foot)], []
    for _ in range(180):
        for who in np.flatnonzero(numbers.random(herd.count) < 1 / 30):
            steering_order(herd, numbers, who)
        herd.step()
        rotations.append([pose[:, bones, :4] for pose in (herd.poses, anatomy.skeleton.to_model(herd.poses))])
    cosines = np.abs((np.array(rotations[1:]) * rotations[:-1]).sum(-1))
    assert 30 < np.degrees(2 * np.arccos(cosines.min())) < 90
