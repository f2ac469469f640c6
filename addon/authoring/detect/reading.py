"""Runs the stages of detection and puts their findings, and their doubts, into a mapping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ....runtime.arrays import length
from ....runtime.errors import FootfallError, suggestion
from ..rigging.mapping import LegMapping, Mapping
from ..rigging.survey import Skin, Survey
from .backbone import MARGIN, find_spine, find_tail, link_torso
from .facing import SURE, facing_vote
from .flesh import Flesh, find_flesh
from .geometry import BodyFrame
from .head import find_danglers, find_neck_and_head
from .legs import LegBones, divide_pair
from .limbs import Pair, limb_pairs, limb_tips, lowest_tip, pair_of, rank_fours
from .posture import Posture, cannot_carry, measure_posture, two_legged_reason

MOST_COST = 3.0
"""Four limbs that cost more are a chance collection of fingers, tail and jaw."""
CLOSE_CALL = 0.25
"""Another four limbs that cost at most this much more are worth a warning."""
UNLIKE = 0.2
"""The mismatch between a left and a right leg that is worth one."""
SPRAWLED = 0.3
"""Limbs that descend less than this share of their length may not be standing at all."""
STRAIGHT = 0.7
PICK_FEET = "pick its four foot bones"
OTHER_UPS = {
    "+Y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-Y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "+X": ((0, 0, -1), (0, 1, 0), (1, 0, 0)),
    "-X": ((0, 0, 1), (0, 1, 0), (-1, 0, 0)),
    "-Z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
}
"""Rotations that bring each axis up."""


@dataclass(frozen=True)
class Reading:
    """What one pose of a rig shows."""

    mapping: Mapping
    posture: Posture


@dataclass(frozen=True, eq=False)
class _Legs:
    flesh: Flesh
    pairs: tuple[Pair, Pair]
    doubts: tuple[str, ...] = ()
    picked: tuple[int, ...] = ()


def read(survey: Survey, feet: Sequence[str] | None = None) -> Reading:
    """`detect`, along with how well the pose serves as a stance."""
    if not _has_extent(survey):
        raise FootfallError(
            f"The bones of '{survey.name}' are all in one place, so it has no legs. "
            "Check its scale, or choose the armature that moves the animal."
        )
    reading = try_reading(survey, feet)
    if reading is None:
        raise FootfallError(_bad_pick(feet) if feet else _refusal(survey))
    return reading


def try_reading(survey: Survey, feet: Sequence[str] | None = None) -> Reading | None:
    """`read`, but None if there are no four legs: finding out why takes longer than finding out."""
    if not _has_extent(survey):
        return None
    legs = _picked_legs(survey, feet) if feet else _standing_legs(survey)
    # Skin that covers only a part, such as eyes or a saddle, says nothing about the legs.
    if legs is None and len(survey.skin.points):
        bare = replace(survey, skin=Skin.empty())
        legs = _picked_legs(bare, feet) if feet else _standing_legs(bare)
        if legs:
            legs = replace(legs, doubts=(*legs.doubts, "The legs carry no skin, so the soles are a guess."))
    if legs is None or (not feet and _is_lying_biped(legs)):
        return None
    posture = measure_posture(legs.flesh, *legs.pairs)
    mapping = _map(legs)
    if not posture.is_stance:
        doubt = "The feet are not level in this pose. Give the rig a standing pose or an action that has one."
        mapping = replace(mapping, doubts=(*mapping.doubts, doubt))
    return Reading(mapping, posture)


def _has_extent(survey: Survey) -> bool:
    return bool(np.isfinite(survey.matrices).all() and np.ptp(survey.heads, axis=0).any())


def _standing_legs(survey: Survey) -> _Legs | None:
    flesh = find_flesh(survey)
    ranked = rank_fours(flesh, limb_pairs(flesh, limb_tips(flesh)))
    if not ranked or ranked[0][0] > MOST_COST:
        return None
    cost, a, b = ranked[0]
    if two_legged_reason(a, b) or cannot_carry(flesh, a, b) or min(map(len, (*a.chains, *b.chains))) < 2:
        return None
    chosen = {chain[-1] for chain in (*a.chains, *b.chains)}
    rivals = {
        chain[-1] for other_cost, c, d in ranked if other_cost < cost + CLOSE_CALL for chain in (*c.chains, *d.chains)
    }
    if rivals == chosen:
        return _Legs(flesh, (a, b))
    names = ", ".join(f"'{survey.names[bone]}'" for bone in sorted(rivals - chosen))
    return _Legs(flesh, (a, b), (f"{names} could be feet too. If the legs are wrong, {PICK_FEET}.",))


def _picked_legs(survey: Survey, feet: Sequence[str]) -> _Legs | None:
    if len(set(feet)) != 4 or len(feet) != 4:
        raise FootfallError(f"Pick four different foot bones, one on each leg; got {', '.join(feet)}.")
    for name in feet:
        if name not in survey.names:
            raise FootfallError(
                f"'{survey.name}' has no bone '{name}'. {suggestion(name, survey.names)}Pick one bone of each foot."
            )
    flesh = find_flesh(survey)
    picked = tuple(_body_bone(flesh, survey.names.index(name)) for name in feet)
    tips = {lowest_tip(flesh, bone) for bone in picked}
    if len(tips) < 4:
        return None
    ranked = rank_fours(flesh, [pair_of(flesh, *two) for two in combinations(sorted(tips), 2)])
    if not ranked:
        return None
    _, a, b = ranked[0]
    chains = (*a.chains, *b.chains)
    if min(map(len, chains)) < 2 or not set(picked) <= {bone for chain in chains for bone in chain}:
        return None
    # Toes of one paw part near the ground.
    if min(a.length, b.length) < 0.25 * max(a.length, b.length):
        return None
    return _Legs(flesh, (a, b), picked=picked)


def _body_bone(flesh: Flesh, bone: int) -> int:
    """The bone itself or, for a control or a tip, the nearest bone of the body."""
    if bone in flesh.children:
        return bone
    return int(flesh.bones[length(flesh.heads[flesh.bones] - flesh.heads[bone]).argmin()])


def _bad_pick(feet: Sequence[str]) -> str:
    return (
        f"The bones {', '.join(feet)} are not at the ends of four separate legs of two or more bones. "
        "Pick one bone of each foot."
    )


def _refusal(survey: Survey) -> str:
    """Why there are no four legs. A rig that lies on its side or back is judged upright as well."""
    name = survey.name
    for axis, view in (("+Z", survey), *_other_views(survey)):
        legs = _standing_legs(view) if axis != "+Z" else None
        if legs and measure_posture(legs.flesh, *legs.pairs).is_stance:
            return f"'{name}' has its back towards {axis}. Rotate it so that it stands on the ground, Z up."
        if reason := _biped_reason(find_flesh(view)):
            return (
                f"'{name}' stands on two legs: {reason}. Footfall animates four-legged animals; "
                f"if this is one, pose it on all fours or {PICK_FEET}."
            )
    return (
        f"'{name}' does not have four legs of two or more bones that reach down to the ground. "
        f"Choose the armature of a four-legged animal, or {PICK_FEET}."
    )


def _other_views(survey: Survey) -> Iterator[tuple[str, Survey]]:
    for axis, rotation in OTHER_UPS.items():
        turn = np.eye(4)
        turn[:3, :3] = rotation
        yield axis, survey.moved(turn @ survey.matrices)


def _is_lying_biped(legs: _Legs) -> bool:
    """Some importers leave a character on its back or face, where it looks much like a lizard."""
    if any(pair.drop > SPRAWLED * pair.length for pair in legs.pairs):
        return False
    back = legs.pairs[0].middle - legs.pairs[1].middle
    along = "XY"[int(np.abs(back[:2]).argmax())]
    views = [view for axis, view in _other_views(legs.flesh.survey) if along in axis]
    return any(_biped_reason(find_flesh(view), STRAIGHT) for view in views)


def _biped_reason(flesh: Flesh, least_drop: float = 0.5) -> str | None:
    """`least_drop` is how far a leg must descend, as a share of its length."""
    pairs = limb_pairs(flesh, limb_tips(flesh))
    ground = flesh.lows[flesh.bones].min()
    standing = [
        pair
        for pair in pairs
        if pair.lows.max() - ground < 0.1 * pair.drop
        and pair.drop > least_drop * pair.length
        and len(pair.chains[0]) > 1
    ]
    if len({chain[-1] for pair in standing for chain in pair.chains}) not in (2, 3):
        return None
    ranked = rank_fours(flesh, pairs)
    return (two_legged_reason(*ranked[0][1:]) if ranked else None) or "no other pair of limbs reaches the ground"


def _map(found: _Legs) -> Mapping:
    flesh, (fore, hind), doubts = found.flesh, found.pairs, list(found.doubts)
    names = flesh.survey.names
    vote = facing_vote(flesh, fore, hind)
    if vote < 0:
        fore, hind = hind, fore
    rough = BodyFrame(hind.middle, fore.middle)
    legs = [*divide_pair(flesh, fore, rough, True, found.picked)]
    legs += divide_pair(flesh, hind, rough, False, found.picked)
    limbs = {bone for leg in legs for top in leg.tops for bone in flesh.subtree(top)}
    if len(limbs) == len(flesh.bones):
        raise FootfallError(f"'{flesh.survey.name}' has legs but no bone for the body. Add a spine bone.")
    tops = flesh.heads[[leg.segments[0] for leg in legs]]
    frame = BodyFrame(tops[2:].mean(0), tops[:2].mean(0))
    torso = link_torso(flesh, frame, limbs, fore.fork if fore.fork == hind.fork else -1)
    spine = find_spine(torso, hind.fork, fore.fork)
    neck = find_neck_and_head(torso, spine)
    head = neck.pop() if neck else None
    while len(neck) > 1 and torso.middles[neck[0], 0] < 1 - MARGIN:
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
