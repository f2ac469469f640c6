"""Rigs from other pipelines give a fitting species and a clean walk with no settings, or a message that helps."""

import bpy
import numpy as np
import odd_rigs
import pytest
from odd_rigs import add_box, blocks, body, nameless, sized, skin_apart

from footfall.addon import api
from footfall.addon.authoring.gaits.species import SPECIES
from footfall.addon.scene.clips.actions import clip_infos, find_action, read_clip
from footfall.addon.scene.files import loading
from footfall.addon.scene.game_rig import GameRig
from footfall.addon.scene.source.survey import find_rig
from footfall.addon.ui.rig.portrait import portrait

OWN = {
    "blocks": (blocks, None),
    "stubby blocks on bones": (lambda: blocks(leg=0.35, rigid=True), None),
    "blocks whose bones point up": (lambda: blocks(flat=True), None),
    "mid-stride": (odd_rigs.mid_stride, "wolf"),
    "mid-stride on four feet": (odd_rigs.level_stride, "wolf"),
    "folded": (odd_rigs.folded, "wolf"),
    "hips as the object": (lambda: odd_rigs.hips_as_object(odd_rigs.mid_stride()), "wolf"),
    "crocodile": (odd_rigs.crocodile, "lizard"),
    "turtle": (odd_rigs.turtle, "lizard"),
    "dragon": (odd_rigs.dragon, "wolf"),
    "skin twice the size": (skin_apart, "wolf"),
    "skin turned and moved": (lambda: skin_apart(1, (0, 1, 0.5), 90), "wolf"),
}
HARD = {
    "lizard.blend": "lizard",
    "toon_cat/scene.gltf": "cat",
    "raven_horse/scene.gltf": "horse",
    "bone_fox/scene.gltf": "wolf",
    "triceratops/scene.gltf": "elephant",
}


def check_walk(rig, solecheck, path, species):
    game = api.build_game_rig(rig)
    api.generate_gait(game, "walk", name="tried")
    assert species in (None, api.species_of(game))
    api.export(game, path, clips=["tried"])
    (walk,) = solecheck(path, clip="tried").values()
    assert walk["slip"] <= 2
    assert walk["sink"] <= 1
    assert 0.45 <= walk["seconds"] <= 2.5


def stride(obj):
    rig = GameRig(obj)
    return read_clip(rig, find_action(rig, "walk")).duration


@pytest.mark.slow
@pytest.mark.parametrize("kind", OWN)
def test_an_odd_rig_walks(kind, solecheck, tmp_path):
    make, species = OWN[kind]
    check_walk(make(), solecheck, tmp_path / "x.glb", species)


@pytest.mark.slow
@pytest.mark.parametrize("name", HARD)
def test_a_hard_public_rig_walks(name, shared, solecheck, tmp_path):
    loading.load(shared / "rigs" / "hard" / name)
    check_walk(find_rig(), solecheck, tmp_path / "x.glb", HARD[name])


@pytest.mark.slow
@pytest.mark.parametrize("species", SPECIES)
def test_the_species_shows_in_the_shape_at_any_size(species):
    assert api.inspect(sized(species, 3.3))["species"] == species


@pytest.mark.parametrize(("species", "height"), [("wolf", 0.05), ("horse", 18)])
def test_a_model_keeps_its_size_and_moves_as_its_species(species, height):
    game = api.set_up(sized(species, height), gaits=["walk"])
    assert max(vertex.co.z for vertex in GameRig(game).meshes[0].data.vertices) == pytest.approx(height, rel=0.01)
    assert api.species_of(game) == species
    assert 0.6 < stride(game) < 1.3


def test_centimetres_are_read_as_such_where_that_suits_the_species():
    rig = GameRig(api.build_game_rig(sized("cat", 33)))
    assert 0.15 < rig.anatomy.hip_height < 0.3
    assert "factor of 100" in rig.notes[0]


def test_a_name_settles_a_doubt_but_does_not_make_a_lizard_a_horse():
    for rig, name, species in ((blocks(), "PiggyBank_pig", "boar"), (nameless("lizard"), "Horse", "lizard")):
        rig.name = name
        assert api.inspect(rig)["species"] == species


def test_the_tempo_is_that_of_the_rigs_own_gaits(shared):
    loading.load(shared / "rigs" / "moose" / "scene.gltf")
    rig = GameRig(api.set_up(find_rig(), gaits=["walk"]))
    (own,) = (info for info in clip_infos(rig) if info.origin == "original")
    strides = len(own.contacts[0])
    assert api.species_of(rig.object) == "deer"
    assert stride(rig.object) == pytest.approx(read_clip(rig, find_action(rig, own.name)).duration / strides, rel=0.1)


def test_a_chosen_tempo_remakes_the_clips_and_lasts():
    game = api.set_up(nameless("wolf"), gaits=["walk"])
    usual = stride(game)
    api.set_tempo(game, 0.5)
    assert stride(game) == pytest.approx(2 * usual, rel=0.08)
    api.set_up(game, gaits=(), species="bear")
    api.build_game_rig(game)
    assert api.tempo_of(game) == 0.5
    with pytest.raises(api.FootfallError, match="A tempo of 0 will not do"):
        api.set_tempo(game, 0)
    api.set_tempo(game, None)
    assert api.tempo_of(game) == 1
    assert not api.stale_clips(game)


def test_stray_vertices_are_neither_sole_nor_nose():
    clean, strayed = (GameRig(api.build_game_rig(rig)).anatomy for rig in (nameless("wolf"), odd_rigs.strays()))
    np.testing.assert_allclose(strayed.skeleton.model_rest, clean.skeleton.model_rest, atol=1e-4)


def test_skin_that_no_move_brings_to_its_bones_is_refused():
    rig = nameless("wolf")
    groups = list(body(rig).vertex_groups)
    names = [group.name for group in groups]
    for group in groups:
        group.name += "'"
    for group, name in zip(groups, np.random.default_rng(1).permutation(names), strict=True):
        group.name = str(name)
    with pytest.raises(api.FootfallError, match="does not lie round the bones"):
        api.build_game_rig(rig)
    assert len(bpy.data.armatures) == 1


def test_legs_apart_from_the_body_are_refused():
    rig = blocks()
    for box in [child for child in rig.children if child.vertex_groups[0].name in "ab"]:
        box.location.z += 0.6
    with pytest.raises(api.FootfallError, match="lie apart from its body"):
        api.build_game_rig(rig)


def test_skin_far_under_the_feet_is_refused():
    rig = blocks()
    add_box(rig, "a", (-0.1, -0.1, -0.9), (0.1, 0.1, 0.8))
    with pytest.raises(api.FootfallError, match="'a' in 'thing' lies far below its feet"):
        api.build_game_rig(rig)


def test_the_portrait_shows_each_leg_in_its_colour():
    from footfall.addon.preview.overlays.parts import FOOT_COLOURS

    pixels = portrait(GameRig(api.build_game_rig(blocks())).anatomy, np.zeros((0, 3)))
    columns = {foot: np.argwhere(np.isclose(pixels, rgba).all(-1))[:, 1].mean() for foot, rgba in FOOT_COLOURS.items()}
    assert columns["FR"] < columns["FL"] < columns["HR"] < columns["HL"]
