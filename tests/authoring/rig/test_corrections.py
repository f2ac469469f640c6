"""Correcting a mapping one bone at a time."""

import pytest

from footfall.addon.authoring.rig import corrections
from footfall.addon.authoring.rig.mapping import LegMapping, Mapping
from footfall.runtime import FootfallError

LEGS = tuple(LegMapping(None, (f"a{n}", f"b{n}", f"c{n}"), f"foot{n}", (f"toe{n}",), n > 1) for n in range(4))
MAPPING = Mapping(LEGS, ("hips", "back", "chest"), ("neck",), "head", ("t1", "t2"))
PARENTS = {"hips": None, "back": "hips", "chest": "back", "neck": "chest", "head": "neck", "loose": None}
PARENTS |= {"t1": "hips", "t2": "t1", "t3": "t2", "t4": "t3", "fork": "t1"}


@pytest.mark.parametrize(
    ("slot", "bone", "segments", "foot", "toes"),
    [
        ("segment_4", "d0", ("a0", "b0", "c0", "d0"), "foot0", ("toe0",)),
        ("segment_2", None, ("a0", "c0"), "foot0", ("toe0",)),
        ("girdle", "a0", ("b0", "c0"), "foot0", ("toe0",)),
        ("foot", "toe0", ("a0", "b0", "c0"), "toe0", ()),
        ("foot", "c0", ("a0", "b0"), "c0", ("toe0",)),
        ("foot", None, ("a0", "b0", "c0"), None, ()),
        ("segment_4", "foot0", ("a0", "b0", "c0", "foot0"), "toe0", ()),
        ("toe", None, ("a0", "b0", "c0"), "foot0", ()),
    ],
)
def test_a_leg_closes_up_round_the_bone_that_was_picked(slot, bone, segments, foot, toes):
    legs = corrections.with_leg_bone(MAPPING, 0, slot, bone).legs
    assert (legs[0].segments, legs[0].foot, legs[0].toes) == (segments, foot, toes)
    assert legs[1:] == LEGS[1:]


@pytest.mark.parametrize(
    ("last", "bone", "tail"),
    [
        (True, "t4", ("t1", "t2", "t3", "t4")),
        (True, "t1", ("t1",)),
        (False, "t2", ("t2",)),
        (True, "fork", ("t1", "fork")),
        (True, None, ()),
    ],
)
def test_a_chain_follows_the_hierarchy_to_its_new_end(last, bone, tail):
    assert corrections.with_chain_end(MAPPING, "tail", last, bone, PARENTS).tail == tail


def test_a_bone_moves_from_one_chain_to_the_next():
    mapping = corrections.with_chain_end(MAPPING, "neck", False, "chest", PARENTS)
    assert (mapping.spine, mapping.neck) == (("hips", "back"), ("chest", "neck"))
    assert corrections.with_head(MAPPING, "neck").neck == ()


def test_an_end_that_no_parents_lead_to_is_refused():
    with pytest.raises(FootfallError, match="'loose'"):
        corrections.with_chain_end(MAPPING, "tail", True, "loose", PARENTS)
