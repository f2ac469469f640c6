"""Placement, hierarchy, soles, standing and the reverse chain, on a stick animal with box feet."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from footfall.addon.authoring.rig.following import as_loop, follow, object_travel
from footfall.addon.authoring.rig.layout import TARGETS, lay_out
from footfall.addon.authoring.rig.mapping import LegMapping, Mapping
from footfall.addon.authoring.rig.placement import place
from footfall.addon.authoring.rig.rebuild import carry_over, changes
from footfall.addon.authoring.rig.reverse import convert_clip, reverse_anatomy
from footfall.addon.authoring.rig.survey import Skin, Survey
from footfall.runtime import quat, rigid
from footfall.runtime.anatomy import FEET
from footfall.runtime.arrays import LEFT, UP
from footfall.runtime.clip import Clip
from footfall.runtime.errors import FootfallError

MAPPING = Mapping(
    tuple(LegMapping(None, (f"upper{f}", f"lower{f}"), f"paw{f}", (), f[0] == "H") for f in FEET),
    ("hips", "chest"),
    ("neck",),
    "head",
    ("tail",),
)


def stick_bones():
    """`name: (parent, joint)`, with hips 0.8 high and 1 between fore and hind feet."""
    bones = {
        "ground": (None, (0, 0, 0)),
        "hips": ("ground", (0, 0.5, 0.9)),
        "chest": ("hips", (0, -0.4, 0.9)),
        "neck": ("chest", (0, -0.6, 1.0)),
        "head": ("neck", (0, -0.8, 1.2)),
        "tail": ("hips", (0, 0.7, 0.9)),
    }
    for foot in FEET:
        x, y = (0.15 if foot[1] == "L" else -0.15), (0.5 if foot[0] == "H" else -0.5)
        bones[f"upper{foot}"] = ("hips" if y > 0 else "chest", (x, y, 0.8))
        bones[f"lower{foot}"] = (f"upper{foot}", (x, y * 0.7, 0.45))
        bones[f"paw{foot}"] = (f"lower{foot}", (x, y, 0.05))
    return bones


def surveyed(bones=None, world=None, bare=("ground",), unit=1.0):
    """A cube of skin round each joint but those of `bare`."""
    bones = bones or stick_bones()
    world = np.eye(4) if world is None else world
    names = tuple(bones)
    heads = np.array([joint for _, joint in bones.values()], float)
    matrices = np.tile(np.eye(4), (len(names), 1, 1))
    matrices[:, :3, 3] = heads
    skinned = np.array([at for at, name in enumerate(names) if name not in bare], int)
    corners = np.array(list(itertools.product((-0.05, 0.05), repeat=3)))
    points = (heads[skinned, None] + corners).reshape(-1, 3)
    carriers = np.repeat(skinned, 8)[:, None].repeat(4, 1)
    skin = Skin(points @ world[:3, :3].T + world[:3, 3], carriers, np.tile([1.0, 0, 0, 0], (len(points), 1)))
    parents = np.array([names.index(parent) if parent else -1 for parent, _ in bones.values()])
    tails = (heads + np.array([0, -0.1, 0])) @ world[:3, :3].T + world[:3, 3]
    return Survey("Stick", names, parents, world @ matrices, tails, np.ones(len(names), bool), skin, unit)


def laid_out(survey, mapping=MAPPING, hip_height=None, earlier=()):
    return lay_out(survey, mapping, place(survey, mapping, hip_height), earlier)


def parent_names(anatomy):
    skeleton = anatomy.skeleton
    return {name: skeleton.names[at] for name, at in zip(skeleton.names[1:], skeleton.parents[1:], strict=True)}


def world_matrix(axis, degrees, shift=(0, 0, 0), scale=1.0):
    matrix = rigid.to_matrix(rigid.make(quat.about(axis, np.radians(degrees)), np.array(shift, float)))
    return matrix @ np.diag([scale, scale, scale, 1])


def wobble(anatomy, frames=12):
    rest = anatomy.skeleton.rest
    turns = np.random.default_rng(1).normal(0, 0.3, (len(rest), 3))
    swing = np.sin(np.linspace(0, 2 * np.pi, frames + 1))[:, None, None] * turns
    swing[:, 0] = 0
    return Clip(
        "wobble", anatomy.with_targets(rigid.compose(rest, rigid.make(quat.from_vector(swing), np.zeros(3)))), 30
    )


@pytest.mark.parametrize(("degrees", "scale"), [(0, 1), (1.5, 1), (133, 100), (-90, 0.01), (180, 10_000)])
def test_the_game_skeleton_is_the_same_wherever_the_source_stands(degrees, scale):
    world = world_matrix(UP, degrees, (3 * scale, -2 * scale, -1.7 * scale), scale)
    placement = place(surveyed(world=world), MAPPING)
    assert placement.forward == pytest.approx(-world[:3, 1] / scale, abs=1e-6)
    assert placement.hip_height == pytest.approx(0.8 * scale)
    assert changes(laid_out(surveyed()).anatomy, laid_out(surveyed(world=world), hip_height=0.8).anatomy) == []


def test_size_comes_from_the_scene_unit_or_the_animator():
    assert place(surveyed(world=world_matrix(UP, 0, scale=10), unit=0.01), MAPPING).scale == 0.01
    assert laid_out(surveyed(), hip_height=7).anatomy.hip_height == pytest.approx(7)


@pytest.mark.parametrize("height", [0, -1, float("nan"), float("inf")])
def test_an_impossible_hip_height_is_refused(height):
    with pytest.raises(FootfallError, match="hip height"):
        place(surveyed(), MAPPING, height)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"head": "skull"}, "no bone 'skull'"),
        ({"tail": ("hips",)}, "'hips' is mapped to two"),
        ({"spine": ()}, "four legs and a spine"),
        ({"legs": (replace(MAPPING.legs[0], segments=()), *MAPPING.legs[1:])}, "Leg FL"),
    ],
)
def test_a_faulty_mapping_is_refused(change, message):
    with pytest.raises(FootfallError, match=message):
        laid_out(surveyed(), replace(MAPPING, **change))


def test_an_animal_on_its_back_is_refused():
    with pytest.raises(FootfallError, match="does not stand"):
        place(surveyed(world=world_matrix(LEFT, 180)), MAPPING)


def test_a_tail_under_the_ground_does_not_lower_it():
    bones = stick_bones() | {"tail": ("hips", (0, 0.9, -0.3))}
    assert place(surveyed(bones), MAPPING).hip_height == pytest.approx(0.8)


def test_a_sound_hierarchy_is_kept_and_controls_are_dropped():
    bones = stick_bones() | {"pole": (None, (0, 2, 0.4)), "link": ("head", (0, -1, 1.2)), "jaw": ("link", (0, -1, 1))}
    layout = laid_out(surveyed(bones, bare=("ground", "pole", "link")))
    wanted = {name: parent for name, (parent, _) in bones.items() if parent}
    assert parent_names(layout.anatomy) == wanted | {"hips": "root"} | dict.fromkeys(TARGETS, "root")
    assert layout.drivers[0] == "ground"


def test_loose_bones_become_one_tree():
    loose = {name: (None, joint) for name, (_, joint) in stick_bones().items()} | {"ear": (None, (0.1, -0.8, 1.3))}
    assert parent_names(laid_out(surveyed(loose)).anatomy) == parent_names(laid_out(surveyed()).anatomy) | {
        "ear": "head"
    }


def test_twist_halves_hang_beside_the_leg():
    bones = {}
    for name, (parent, joint) in stick_bones().items():
        if name == "lowerFL":
            bones["twist"] = (parent, (0.15, -0.42, 0.62))
        bones[name] = ("twist" if name == "lowerFL" else parent, joint)
    parents = parent_names(laid_out(surveyed(bones)).anatomy)
    assert parents["twist"] == parents["lowerFL"] == "upperFL"


def test_a_skinned_bone_called_root_gives_way_and_moves_with_the_body():
    bones = {
        name.replace("ground", "Root"): (p and p.replace("ground", "Root"), j) for name, (p, j) in stick_bones().items()
    }
    layout = laid_out(surveyed(bones))
    assert parent_names(layout.anatomy)["Root_source"] == "hips"
    assert "Root_source" in layout.notes[0]


def test_a_leg_without_a_foot_gains_one_that_carries_its_sole():
    survey = surveyed(bare=("ground",))
    paws = [survey.names.index(f"paw{foot}") for foot in FEET]
    survey.skin.bones[np.isin(survey.skin.bones, paws)] -= 1
    anatomy = laid_out(survey, replace(MAPPING, legs=tuple(replace(leg, foot=None) for leg in MAPPING.legs))).anatomy
    assert [anatomy.skeleton.names[foot] for foot in anatomy.feet] == [f"lower{foot}_foot" for foot in FEET]
    on_foot = (anatomy.soles.weights * (anatomy.soles.bones == anatomy.feet[:, None, None])).sum(-1)
    assert on_foot[anatomy.soles.points[..., 2] < 1e-6] == pytest.approx(1)


def test_a_few_sole_vertices_touch_the_ground_as_a_dense_foot_does():
    survey = surveyed()
    paw = survey.names.index("pawFL")
    directions = np.random.default_rng(0).normal(size=(3000, 3))
    ball = survey.heads[paw] + directions / np.linalg.norm(directions, axis=1)[:, None] * (0.08, 0.12, 0.05)
    others = survey.skin.bones[:, 0] != paw
    skin = Skin(
        np.concatenate([survey.skin.points[others], ball]),
        np.concatenate([survey.skin.bones[others], np.full((3000, 4), paw)]),
        np.tile([1.0, 0, 0, 0], (others.sum() + 3000, 1)),
    )
    survey = replace(survey, skin=skin)
    sole = laid_out(survey).anatomy.soles.points[0]
    ball += place(survey, MAPPING).to_game[:3, 3]
    assert len(sole) <= 32
    for pitch in np.radians(np.arange(-60, 150, 5)):
        up = np.array([0, np.sin(pitch), np.cos(pitch)])
        assert (sole @ up).min() - (ball @ up).min() < 0.005


def test_without_a_mesh_the_soles_lie_flat_on_one_ground():
    anatomy = laid_out(surveyed(bare=tuple(stick_bones()))).anatomy
    assert anatomy.soles.points[..., 2].min(1) == pytest.approx(0, abs=1e-6)
    assert anatomy.body_length == pytest.approx(1)
    assert "ground" not in anatomy.skeleton.names


@pytest.mark.parametrize("degrees", [-20, 2, 12])
def test_a_tilted_rest_is_brought_to_stand_with_its_bone_lengths(degrees):
    layout = laid_out(surveyed(world=world_matrix(LEFT, degrees, (0, 0, 2))))
    anatomy, level = layout.anatomy, laid_out(surveyed()).anatomy
    assert anatomy.soles.points[..., 2].min(1) == pytest.approx(0, abs=1e-4)
    assert "rebound" in layout.notes[-1]
    legs = [bone for leg in anatomy.legs for bone in (leg.segments[1], leg.foot)]
    lengths = (np.linalg.norm(each.skeleton.rest[legs, 4:], axis=1) for each in (anatomy, level))
    assert next(lengths) == pytest.approx(next(lengths), abs=1e-5)


def test_a_stance_caught_mid_stride_is_squared_up():
    bones = stick_bones() | {"pawFL": ("lowerFL", (0.15, -0.68, 0.2))}
    anatomy = laid_out(surveyed(bones), replace(MAPPING, stance=("Walk", 3))).anatomy
    left, right = anatomy.skeleton.model_rest[anatomy.feet[:2], 4:]
    assert left == pytest.approx(right * (-1, 1, 1), abs=1e-3)
    assert anatomy.soles.points[..., 2].min(1) == pytest.approx(0, abs=1e-4)


def test_rebuilding_keeps_names_and_order_and_reports_what_changed():
    old = laid_out(surveyed(stick_bones() | {"earR": ("head", (-0.1, -0.8, 1.3))})).anatomy
    bones = stick_bones() | {"earL": ("head", (0.1, -0.8, 1.3)), "earR": ("head", (-0.1, -0.8, 1.3))}
    new = laid_out(surveyed(bones, bare=("ground", "earR")), earlier=old.skeleton.names).anatomy
    assert tuple(name for name in new.skeleton.names if name != "earL") == old.skeleton.names
    assert changes(old, new) == ["Bones added: 'earL'."]


def test_clips_are_carried_to_a_skeleton_of_another_size_and_roll():
    old = laid_out(surveyed()).anatomy
    survey = surveyed()
    survey = replace(survey, matrices=survey.matrices @ world_matrix(UP, 70))
    new = laid_out(survey, hip_height=1.6).anatomy
    clip = replace(wobble(old), velocity=(0, -1))
    carried = carry_over(clip, old, new)
    soles = new.sole_points(new.skeleton.to_model(carried.poses)).min(-2)
    assert soles == pytest.approx(2 * old.sole_points(old.skeleton.to_model(clip.poses)).min(-2), abs=1e-4)
    assert carried.velocity == pytest.approx((0, -2))


def test_the_reverse_chain_hangs_from_the_feet_and_moves_the_same():
    anatomy = laid_out(surveyed()).anatomy
    reverse = reverse_anatomy(anatomy)
    parents = parent_names(reverse)
    assert [parents[name] for name in ("pawHL", "lowerHL", "upperHL")] == ["root", "pawHL", "lowerHL"]
    assert reverse.is_reversed
    assert reverse.skeleton.names[reverse.body] == "hips"
    clip = wobble(anatomy)
    converted = convert_clip(clip, anatomy, reverse)
    soles = reverse.sole_points(reverse.skeleton.to_model(converted.poses))
    assert soles == pytest.approx(anatomy.sole_points(anatomy.skeleton.to_model(clip.poses)), abs=1e-5)
    assert convert_clip(converted, reverse, anatomy).poses == pytest.approx(clip.poses, abs=1e-5)


def test_a_cycle_has_the_same_frames_with_or_without_its_closing_key():
    anatomy = laid_out(surveyed()).anatomy
    poses = wobble(anatomy, 24).poses
    poses[:, 0, 5] = np.linspace(0, -1.2, 25)
    for kept in (poses, poses[:-1]):
        assert as_loop(anatomy, Clip("cycle", kept, 24)).poses == pytest.approx(poses, abs=1e-5)
    assert not as_loop(anatomy, Clip("part", poses[:8], 24)).loop


def test_a_tumbling_root_stays_on_the_ground_and_the_joints_do_not():
    anatomy = laid_out(surveyed()).anatomy
    moves = np.array([world_matrix(LEFT, degrees, (0, -degrees / 90, 0.5)) for degrees in range(0, 361, 30)])
    matrices = moves[:, None] @ rigid.to_matrix(anatomy.skeleton.model_rest)
    poses = follow(anatomy, matrices).poses
    assert poses[:, 0, :4] == pytest.approx(np.tile(quat.IDENTITY, (13, 1)), abs=1e-6)
    assert poses[:, 0, 4:] == pytest.approx(moves[:, :3, 3] * (1, 1, 0))
    assert anatomy.skeleton.to_model(poses)[:, 1:, 4:] == pytest.approx(matrices[:, 1:, :3, 3], abs=1e-5)


def test_object_travel_starts_at_the_origin_but_keeps_its_height():
    motion = np.array([world_matrix(UP, 90, (5 + step, 0, 0.1)) for step in range(3)])
    assert object_travel(motion)[:, :3, 3] == pytest.approx(np.array([[0, -step, 0.1] for step in range(3)]), abs=1e-6)
