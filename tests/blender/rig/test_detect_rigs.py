"""Detection on other people's rigs and on Rigify's, against what is known to be true of them."""

import json
import re
from dataclasses import replace

import bpy
import numpy as np
import pytest
from mathutils import Matrix

from footfall.addon.authoring.detect import detect
from footfall.addon.scene.files import loading
from footfall.addon.scene.source.mappings import detect_mapping
from footfall.addon.scene.source.survey import find_rig, survey
from footfall.runtime.anatomy import FEET
from footfall.runtime.errors import FootfallError

RIGS = [
    *("fox_khronos.glb", "m2m_fox.glb", "m2m_horse.glb", "m2m_fox_ctrl.blend", "q_horse.fbx"),
    *("q_redfox.blend", "elephant/scene.gltf", "moose/scene.gltf", "rabbit/scene.gltf"),
]
TIP = re.compile(r"_end$|_Tip_")
PAWS = ("front_thigh front_shin front_foot front_toe", "thigh shin foot toe", "spine.011", 4)
RIGIFY = {
    "basic_quadruped": PAWS,
    "wolf": PAWS,
    "horse": ("upper_arm forearm forefoot f_toe f_hoof", "thigh lower_leg hind_foot r_toe r_hoof", "head", 5),
    "cat": ("upper_arm forearm hand f_toe", "thigh shin foot r_toe", "spine.006", 4),
}
"""The foreleg, the hind leg, the head, and the number of tail bones."""


def assert_disguise_changes_nothing(plain):
    expected = list(detect(plain).parts())
    random = np.random.default_rng(0)
    for scale in (0.01, 100):
        names = tuple(f"n{number}" for number in random.permutation(len(plain.names)))
        rolls = np.array([Matrix.Rotation(angle, 4, "Y") for angle in random.uniform(0, 7, len(names))])
        rolled = replace(plain, names=names, matrices=plain.matrices @ rolls)
        world = Matrix.Scale(scale, 4) @ Matrix.Translation(random.normal(0, 9, 3))
        world = np.array(world @ Matrix.Rotation(random.uniform(0, 7), 4, "Z"))
        found = detect(rolled.moved(world @ rolled.matrices))
        assert [(part, plain.names[names.index(bone)]) for part, bone in found.parts()] == expected


@pytest.mark.parametrize("name", RIGS)
def test_third_party_rigs_agree_with_their_labels(shared, name):
    truth = json.loads((shared / "rigs" / "truth.json").read_text())[name]
    loading.load(shared / "rigs" / name)
    rig = find_rig(None)
    mapping = detect_mapping(rig)
    for foot, leg in zip(FEET, mapping.legs, strict=True):
        listed = [*truth["legs"][foot], *truth.get("detached_feet", {}).get(foot, [])]
        assert [b for b in leg.bones if not TIP.search(b)] == [b for b in listed if not TIP.search(b)]
        assert [leg.girdle] == truth.get("girdle", {}).get(foot, [None])
    assert (list(mapping.spine), list(mapping.neck)) == (truth["spine"], truth["neck"])
    assert mapping.head == truth["head"]
    assert list(mapping.tail) in (truth["tail"], truth["tail"][:-1])
    assert (mapping.stance is not None) == name.startswith("rabbit")
    assert mapping.doubts == ()

    standing = survey(rig, mapping.stance)
    tops = standing.heads[[standing.names.index(leg.segments[0]) for leg in mapping.legs]]
    forward = (tops[:2] - tops[2:]).mean(0)[:2]
    assert forward @ truth["forward"][:2] > 0.99 * np.linalg.norm(forward)
    assert_disguise_changes_nothing(standing)


@pytest.mark.slow
def test_a_cat_on_two_legs_is_refused(shared):
    loading.load(shared / "rigs" / "biped_cat" / "scene.gltf")
    with pytest.raises(FootfallError, match="stands on two legs"):
        detect_mapping(find_rig(None))


@pytest.fixture
def rigify():
    import addon_utils  # Importable only once bpy has been.

    addon_utils.enable("rigify", default_set=True)
    yield
    addon_utils.disable("rigify", default_set=True)


def assert_rigify_parts(rig, species, prefix):
    fore, hind, head, tail_bones = RIGIFY[species]
    mapping = detect_mapping(rig)
    for foot, leg in zip(FEET, mapping.legs, strict=True):
        bones = (fore if foot[0] == "F" else hind).split()
        assert leg.bones == tuple(f"{prefix}{bone}.{foot[1]}" for bone in bones)
        assert leg.knee_forward == (foot[0] == "H")
    assert [leg.girdle for leg in mapping.legs[:2]] == [f"{prefix}shoulder.L", f"{prefix}shoulder.R"]
    assert (mapping.head, len(mapping.tail), mapping.doubts) == (prefix + head, tail_bones, ())
    assert all("ear." in bone for chain in mapping.danglers for bone in chain)
    assert_disguise_changes_nothing(survey(rig))


@pytest.mark.parametrize("species", RIGIFY)
def test_rigify_metarigs(rigify, species):
    getattr(bpy.ops.object, f"armature_{species}_metarig_add")()
    assert_rigify_parts(bpy.context.object, species, "")


@pytest.mark.parametrize(
    "species", ["basic_quadruped", *(pytest.param(name, marks=pytest.mark.slow) for name in ("horse", "wolf"))]
)
def test_generated_rigify_rigs(rigify, species):
    getattr(bpy.ops.object, f"armature_{species}_metarig_add")()
    bpy.ops.pose.rigify_generate()
    assert_rigify_parts(find_rig(None), species, "DEF-")
