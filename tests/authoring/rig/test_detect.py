from dataclasses import replace

import numpy as np
import pytest
from synthetic_rigs import KINDS, PILLAR, altered, animal, biped, controls, disguised, toes

from footfall.addon.authoring.detect import detect, read
from footfall.addon.authoring.rig.mapping import check
from footfall.addon.authoring.rig.survey import Skin
from footfall.runtime.anatomy import FEET
from footfall.runtime.errors import FootfallError


def assert_legs(mapping, rig, old_name=None):
    name = old_name.get if old_name else str
    for foot, leg in zip(FEET, mapping.legs, strict=True):
        assert tuple(map(name, leg.segments)) == rig.segments[foot]
        assert name(leg.foot) == rig.feet[foot]
        assert leg.knee_forward == (foot[0] == "H")
        assert (leg.girdle is not None) == (f"{foot}girdle0" in rig.bones)


@pytest.mark.parametrize("skin", [True, False], ids=["skinned", "bare"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_part_is_found(kind, skin):
    rig = KINDS[kind]
    survey = rig.survey(skin)
    mapping = detect(survey)
    check(mapping, survey)
    assert_legs(mapping, rig)
    assert mapping.spine == ("back0", "back1", "back2", "back3")
    assert (mapping.neck, mapping.head, mapping.tail) == (("nape0", "nape1"), "face0", rig.tail)
    assert bool(mapping.doubts) == (kind == "ears on the ground")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_legs_are_found_when_bones_point_anywhere(kind):
    survey, old_name = disguised(KINDS[kind].survey(), seed=1, lose_tails=True)
    assert_legs(detect(survey), KINDS[kind], old_name)


def test_names_rolls_and_placement_change_nothing():
    hypothesis = pytest.importorskip("hypothesis")
    some = hypothesis.strategies

    @hypothesis.settings(max_examples=40)
    @hypothesis.given(
        kind=some.sampled_from(list(KINDS)),
        skin=some.booleans(),
        seed=some.integers(0, 999),
        scale=some.sampled_from([0.01, 1, 100]),
        yaw=some.floats(-np.pi, np.pi),
        shift=some.tuples(*[some.floats(-50, 50)] * 3),
    )
    def holds(kind, skin, **disguise):
        plain = KINDS[kind].survey(skin)
        survey, old_name = disguised(plain, **disguise)
        mapping = detect(survey)
        assert [(part, old_name[bone]) for part, bone in mapping.parts()] == list(detect(plain).parts())
        assert_legs(mapping, KINDS[kind], old_name)

    holds()


def test_misleading_names_lose_to_shape():
    survey = animal().survey()
    names = tuple(name.replace("face", "tail").replace("brush", "head") for name in survey.names)
    assert detect(replace(survey, names=names)).head == "tail0"


def test_ears_and_trunk_dangle():
    danglers = detect(KINDS["trunk"].survey()).danglers
    assert danglers == (("lugL0", "lugL1"), ("lugR0", "lugR1"), tuple(f"hose{i}" for i in range(5)))


def test_a_leg_without_a_foot_bone_ends_in_a_segment():
    stilt = [(0.15, 0, 1), (0.15, 0.02, 0.52), (0.15, 0, 0)]
    for foot, leg in zip(FEET, detect(animal(stilt, stilt).survey()).legs, strict=True):
        assert (leg.segments, leg.foot) == ((f"{foot}0", f"{foot}1"), None)


def test_a_knee_that_is_clearly_bent_keeps_its_direction():
    hock = [(0.15, 0, 1), (0.15, -0.15, 0.55), (0.15, 0, 0.08), (0.15, 0.1, 0.02)]
    assert [leg.knee_forward for leg in detect(animal(hind=hock).survey()).legs] == [False] * 4


@pytest.mark.parametrize("skin", [True, False])
@pytest.mark.parametrize(("upright", "reason"), [(True, "upright"), (False, "too short")])
def test_a_biped_is_refused_with_the_reason(upright, reason, skin):
    with pytest.raises(FootfallError, match=f"'Rig' stands on two legs.*{reason}"):
        detect(biped(upright).survey(skin))


def test_a_biped_lying_on_its_face_is_no_lizard():
    arm = [(0.15, 0, 0.22), (0.45, -0.1, 0.17), (0.7, -0.2, 0.08), (0.8, -0.25, 0.02)]
    leg = [(0.1, 0, 0.22), (0.1, -0.45, 0.17), (0.1, -0.9, 0.2), (0.1, -0.95, 0.02)]
    with pytest.raises(FootfallError, match="two legs"):
        detect(animal(arm, leg, length=0.6, neck=(0.2, 0), tail=False).survey())


def test_a_rig_with_only_two_limbs_is_refused():
    rig = animal()
    rig.bones = {name: bone for name, bone in rig.bones.items() if name[0] != "F"}
    with pytest.raises(FootfallError, match="two legs"):
        detect(rig.survey())


@pytest.mark.parametrize("keep", [("root",), ("root", "back0"), ("root", "back", "nape", "brush")])
@pytest.mark.parametrize("skin", [True, False])
def test_a_rig_without_legs_is_refused(keep, skin):
    rig = animal()
    rig.bones = {name: bone for name, bone in rig.bones.items() if name.startswith(keep)}
    with pytest.raises(FootfallError, match="legs"):
        detect(rig.survey(skin))


@pytest.mark.parametrize(
    ("turn", "axis"), [([[1, 0, 0], [0, 0, 1], [0, -1, 0]], "+Y"), ([[0, 0, 1], [0, 1, 0], [-1, 0, 0]], "+X")]
)
def test_an_animal_that_is_not_upright_is_told_so(turn, axis):
    survey = animal().survey()
    world = np.eye(4)
    world[:3, :3] = turn
    with pytest.raises(FootfallError, match=rf"back towards \{axis}"):
        detect(survey.moved(world @ survey.matrices))


def test_skin_on_the_head_alone_is_set_aside():
    survey = animal().survey()
    skin = survey.skin
    head = skin.bones[:, 0] == survey.names.index("face0")
    mapping = detect(replace(survey, skin=Skin(skin.points[head], skin.bones[head], skin.weights[head])))
    assert_legs(mapping, animal())
    assert "no skin" in mapping.doubts[0]


def test_a_raised_forehand_is_no_stance():
    rig = animal(fore=np.add(PILLAR, (0, 0, 0.3)))
    reading = read(rig.survey())
    assert_legs(reading.mapping, rig)
    assert not reading.posture.is_stance
    assert "not level" in reading.mapping.doubts[0]


def test_an_animal_with_two_like_ends_is_doubted():
    post = [(0.15, 0, 1), (0.15, 0, 0.55), (0.15, 0, 0)]
    rig = animal(post, post, tail=False, ears=False)
    rig.bones = {name: bone for name, bone in rig.bones.items() if not name.startswith(("nape", "face"))}
    doubts = " ".join(detect(rig.survey(skin=False)).doubts)
    assert "Front and back" in doubts
    assert "No head" in doubts


def test_six_legs_are_doubted_until_the_feet_are_picked():
    rig = animal(PILLAR, PILLAR)
    rig.both("M", "back2", np.add(PILLAR, (0, 0.6, 0)), girth=0.02)
    assert "could be feet too" in detect(rig.survey()).doubts[0]
    assert detect(rig.survey(), ["ML2", "HR2", "HL2", "MR2"]).legs[0].foot == "ML2"
    assert detect(rig.survey(), list(rig.feet.values())).doubts == ()


@pytest.mark.parametrize("kind", ["plain", "loose pieces", "sprawled legs", "everything"])
def test_picked_feet_in_any_order_give_the_same_animal(kind):
    survey = KINDS[kind].survey()
    assert detect(survey, [KINDS[kind].feet[foot] for foot in ("HR", "FL", "HL", "FR")]) == detect(survey)


@pytest.mark.parametrize("pick", ["{}target0", "{}3digit01", "{}3digit20"])
def test_a_control_or_a_toe_stands_for_its_foot(pick):
    rig = altered(controls, toes)
    assert_legs(detect(rig.survey(), [pick.format(foot) for foot in FEET]), rig)


def test_a_higher_pick_makes_a_longer_foot():
    legs = detect(animal().survey(), ["FL3", "FR3", "HL2", "HR2"]).legs
    assert (legs[2].segments, legs[2].foot, legs[2].toes) == (("HL0", "HL1"), "HL2", ("HL3",))


def test_picked_feet_overrule_a_refusal():
    rig = biped(upright=False)
    assert detect(rig.survey(), list(rig.feet.values())).legs[0].segments[0] == "FL0"


@pytest.mark.parametrize(
    ("feet", "message"),
    [
        (["FL3", "FR3", "HL3"], "four different"),
        (["FL3", "FL3", "HL3", "HR3"], "four different"),
        (["FL3", "FR3", "HL3", "HR33"], "no bone 'HR33'. Did you mean 'HR3'"),
        (["FL3", "FL2", "HL3", "HR3"], "four separate legs"),
        (["FL3digit01", "FL3digit11", "HL3", "HR3"], "four separate legs"),
        (["back0", "FR3", "HL3", "HR3"], "four separate legs"),
    ],
)
def test_a_bad_pick_is_explained(feet, message):
    with pytest.raises(FootfallError, match=message):
        detect(altered(toes).survey(), feet)
