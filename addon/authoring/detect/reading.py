"""Runs the stages of detection and puts their findings, and their doubts, into a mapping."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....runtime.errors import FootfallError
from ..rig.mapping import LegMapping, Mapping
from ..rig.survey import Skin, Survey
from .backbone import MARGIN, Torso, find_spine, find_tail, link_torso
from .facing import SURE, facing_vote
from .geometry import BodyFrame
from .head import find_danglers, find_neck_and_head
from .legs import LegBones, divide_pair
from .posture import OFF_THE_GROUND, Posture, measure_posture
from .search import PICK_FEET, FourLegs, bad_pick, is_lying_biped, picked_legs, refusal, standing_legs

UNLIKE = 0.2
"""The mismatch between a left and a right leg that is worth a warning."""


@dataclass(frozen=True)
class Reading:
    """What one pose of a rig shows."""

    mapping: Mapping
    posture: Posture


def read(survey: Survey, feet: Sequence[str] | None = None) -> Reading:
    """`detect`, along with how well the pose serves as a stance."""
    if not _has_extent(survey):
        raise FootfallError(
            f"The bones of '{survey.name}' are all in one place, so it has no legs. "
            "Check its scale, or choose the armature that moves the animal."
        )
    reading = try_reading(survey, feet)
    if reading is None:
        raise FootfallError(bad_pick(feet) if feet else refusal(survey))
    return reading


def try_reading(survey: Survey, feet: Sequence[str] | None = None) -> Reading | None:
    """`read`, but None if there are no four legs: finding out why takes longer than finding out."""
    if not _has_extent(survey):
        return None
    legs = picked_legs(survey, feet) if feet else standing_legs(survey)
    # Skin that covers only a part, such as eyes or a saddle, says nothing about the legs.
    if legs is None and len(survey.skin.points):
        bare = replace(survey, skin=Skin.empty())
        legs = picked_legs(bare, feet) if feet else standing_legs(bare)
        if legs:
            legs = replace(legs, doubts=(*legs.doubts, "The legs carry no skin, so the soles are a guess."))
    if legs is None or (not feet and is_lying_biped(legs)):
        return None
    posture = measure_posture(legs.body_tree, *legs.pairs)
    mapping = _map(legs)
    if posture.unevenness >= OFF_THE_GROUND:
        doubt = "The feet are not level in this pose. Give the rig a standing pose or an action that has one."
        mapping = replace(mapping, doubts=(*mapping.doubts, doubt))
    return Reading(mapping, posture)


def _has_extent(survey: Survey) -> bool:
    return bool(np.isfinite(survey.matrices).all() and np.ptp(survey.heads, axis=0).any())


def _map(found: FourLegs) -> Mapping:
    body_tree, (fore, hind), doubts = found.body_tree, found.pairs, list(found.doubts)
    names = body_tree.survey.names
    vote = facing_vote(body_tree, fore, hind)
    if vote < 0:
        fore, hind = hind, fore
    rough = BodyFrame(hind.middle, fore.middle)
    legs = [*divide_pair(body_tree, fore, rough, True, found.picked)]
    legs += divide_pair(body_tree, hind, rough, False, found.picked)
    limbs = {bone for leg in legs for top in leg.tops for bone in body_tree.subtree(top)}
    if len(limbs) == len(body_tree.bones):
        raise FootfallError(f"'{body_tree.survey.name}' has legs but no bone for the body. Add a spine bone.")
    tops = body_tree.heads[[leg.segments[0] for leg in legs]]
    frame = BodyFrame(tops[2:].mean(0), tops[:2].mean(0))
    torso = link_torso(body_tree, frame, limbs, fore.fork if fore.fork == hind.fork else -1)
    spine = find_spine(torso, hind.fork, fore.fork)
    neck = find_neck_and_head(torso, spine)
    head = neck.pop() if neck else None
    # What lies behind the shoulders is back, unless it rises as an upright neck does.
    while len(neck) > 1 and torso.middles[neck[0], 0] < 1 - MARGIN and not _rises(torso, neck[0]):
        spine.append(neck.pop(0))
    if head is not None and not neck and len(spine) > 1 and spine[-1] != fore.fork:
        neck.append(spine.pop())
    danglers = [] if head is None else find_danglers(torso, head, spine + neck)
    tail = find_tail(torso, spine, [*neck, *([] if head is None else [head])])

    if abs(vote) < SURE:
        doubts.append(f"Front and back look alike. Check that '{names[legs[0].segments[0]]}' is a foreleg.")
    if head is None:
        doubts.append("No head was found. Choose its bone if the animal has one.")
    for pair, (left, right) in ((fore, legs[:2]), (hind, legs[2:])):
        if pair.mismatch > UNLIKE or len(left.segments) != len(right.segments):
            first, second = names[left.segments[0]], names[right.segments[0]]
            doubts.append(f"The legs from '{first}' and '{second}' differ. If one is no leg, {PICK_FEET}.")
    return Mapping(
        legs=tuple(_named_leg(leg, names) for leg in legs),
        spine=_named(spine, names),
        neck=_named(neck, names),
        head=None if head is None else names[head],
        tail=_named(tail, names),
        danglers=tuple(_named(chain, names) for chain in danglers),
        doubts=tuple(doubts),
    )


def _rises(torso: Torso, bone: int) -> bool:
    ahead, _, up = torso.ends[bone] - torso.heads[bone]
    return bool(up > abs(ahead))


def _named(bones: list[int], names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(names[bone] for bone in bones)


def _named_leg(leg: LegBones, names: tuple[str, ...]) -> LegMapping:
    return LegMapping(
        girdle=None if leg.girdle is None else names[leg.girdle],
        segments=_named(leg.segments, names),
        foot=None if leg.foot is None else names[leg.foot],
        toes=_named(leg.toes, names),
        knee_forward=leg.knee_forward,
    )
