"""Finds the four legs, by their shape or from the animator's pick, or says why there are none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ....runtime.arrays import length
from ....runtime.errors import FootfallError, suggestion
from ..rig.survey import Survey
from .body_tree import BodyTree, find_body_tree
from .limbs import Pair, limb_pairs, limb_tips, lowest_tip, pair_of, rank_fours
from .posture import cannot_carry, measure_posture, two_legged_reason

MOST_COST = 3.0
"""Four limbs that cost more are a chance collection of fingers, tail and jaw."""
CLOSE_CALL = 0.25
"""Another four limbs that cost at most this much more are worth a warning."""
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


@dataclass(frozen=True, eq=False)
class FourLegs:
    body_tree: BodyTree
    pairs: tuple[Pair, Pair]
    doubts: tuple[str, ...] = ()
    picked: tuple[int, ...] = ()


def standing_legs(survey: Survey) -> FourLegs | None:
    body_tree = find_body_tree(survey)
    ranked = rank_fours(body_tree, limb_pairs(body_tree, limb_tips(body_tree)))
    if not ranked or ranked[0][0] > MOST_COST:
        return None
    cost, a, b = ranked[0]
    if two_legged_reason(a, b) or cannot_carry(body_tree, a, b) or not _are_whole_legs(body_tree, a, b):
        return None
    chosen = {chain[-1] for chain in (*a.chains, *b.chains)}
    rivals = {
        chain[-1] for other_cost, c, d in ranked if other_cost < cost + CLOSE_CALL for chain in (*c.chains, *d.chains)
    }
    if rivals == chosen:
        return FourLegs(body_tree, (a, b))
    names = ", ".join(f"'{survey.names[bone]}'" for bone in sorted(rivals - chosen))
    return FourLegs(body_tree, (a, b), (f"{names} could be feet too. If the legs are wrong, {PICK_FEET}.",))


def _are_whole_legs(body_tree: BodyTree, a: Pair, b: Pair) -> bool:
    """A lone bone is a leg only where it has skin and hangs nearly straight down, as on a block-style animal."""
    lone = [pair for pair in (a, b) if min(map(len, pair.chains)) < 2]
    is_skinned = all(body_tree.mass[chain].any() for pair in lone for chain in pair.chains)
    return is_skinned and all(pair.drop > STRAIGHT * pair.length for pair in lone)


def picked_legs(survey: Survey, feet: Sequence[str]) -> FourLegs | None:
    if len(set(feet)) != 4 or len(feet) != 4:
        raise FootfallError(f"Pick four different foot bones, one on each leg; got {', '.join(feet)}.")
    for name in feet:
        if name not in survey.names:
            raise FootfallError(
                f"'{survey.name}' has no bone '{name}'. {suggestion(name, survey.names)}Pick one bone of each foot."
            )
    body_tree = find_body_tree(survey)
    picked = tuple(_body_bone(body_tree, survey.names.index(name)) for name in feet)
    tips = {lowest_tip(body_tree, bone) for bone in picked}
    if len(tips) < 4:
        return None
    ranked = rank_fours(body_tree, [pair_of(body_tree, *two) for two in combinations(sorted(tips), 2)])
    if not ranked:
        return None
    _, a, b = ranked[0]
    chains = (*a.chains, *b.chains)
    if not set(picked) <= {bone for chain in chains for bone in chain}:
        return None
    # Toes of one paw part near the ground.
    if min(a.length, b.length) < 0.25 * max(a.length, b.length):
        return None
    return FourLegs(body_tree, (a, b), picked=picked)


def _body_bone(body_tree: BodyTree, bone: int) -> int:
    """The bone itself or, for a control or a tip, the nearest bone of the body."""
    if bone in body_tree.children:
        return bone
    return int(body_tree.bones[length(body_tree.heads[body_tree.bones] - body_tree.heads[bone]).argmin()])


def bad_pick(feet: Sequence[str]) -> str:
    return f"The bones {', '.join(feet)} are not at the ends of four separate legs. Pick one bone of each foot."


def refusal(survey: Survey) -> str:
    """Why there are no four legs. A rig that lies on its side or back is judged upright as well."""
    name = survey.name
    for axis, view in (("+Z", survey), *_other_views(survey)):
        legs = standing_legs(view) if axis != "+Z" else None
        if legs and measure_posture(legs.body_tree, *legs.pairs).is_stance:
            return f"'{name}' has its back towards {axis}. Rotate it so that it stands on the ground, Z up."
        if reason := _biped_reason(find_body_tree(view)):
            return (
                f"'{name}' stands on two legs: {reason}. Footfall animates four-legged animals; "
                f"if this is one, pose it on all fours or {PICK_FEET}."
            )
    return (
        f"'{name}' does not have four legs that reach down to the ground. "
        f"Choose the armature of a four-legged animal, or {PICK_FEET}."
    )


def _other_views(survey: Survey) -> Iterator[tuple[str, Survey]]:
    for axis, rotation in OTHER_UPS.items():
        turn = np.eye(4)
        turn[:3, :3] = rotation
        yield axis, survey.moved(turn @ survey.matrices)


def is_lying_biped(legs: FourLegs) -> bool:
    """Some importers leave a character on its back or face, where it looks much like a lizard."""
    if any(pair.drop > SPRAWLED * pair.length for pair in legs.pairs):
        return False
    back = legs.pairs[0].middle - legs.pairs[1].middle
    along = "XY"[int(np.abs(back[:2]).argmax())]
    views = [view for axis, view in _other_views(legs.body_tree.survey) if along in axis]
    return any(_biped_reason(find_body_tree(view), STRAIGHT) for view in views)


def _biped_reason(body_tree: BodyTree, least_drop: float = 0.5) -> str | None:
    """`least_drop` is how far a leg must descend, as a share of its length."""
    pairs = limb_pairs(body_tree, limb_tips(body_tree))
    ground = body_tree.lows[body_tree.bones].min()
    standing = [
        pair
        for pair in pairs
        if pair.lows.max() - ground < 0.1 * pair.drop
        and pair.drop > least_drop * pair.length
        and len(pair.chains[0]) > 1
    ]
    if len({chain[-1] for pair in standing for chain in pair.chains}) not in (2, 3):
        return None
    ranked = rank_fours(body_tree, pairs)
    return (two_legged_reason(*ranked[0][1:]) if ranked else None) or "no other pair of limbs reaches the ground"
