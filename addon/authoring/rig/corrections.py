"""The animator's corrections to a mapping, one bone or one chain at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ....runtime.anatomy import Anatomy
from ....runtime.errors import FootfallError
from .mapping import LegMapping, Mapping

SEGMENT_SLOTS = ("segment_1", "segment_2", "segment_3", "segment_4")
LEG_SLOTS = ("girdle", *SEGMENT_SLOTS, "foot", "toe")
CHAINS = ("spine", "neck", "tail")

Parents = dict[str, str | None]
"""Each bone's parent, by name."""


def leg_slots(leg: LegMapping) -> dict[str, str | None]:
    """The bone in each of `LEG_SLOTS`. Of several toes, that is the first."""
    segments = [*leg.segments, *[None] * len(SEGMENT_SLOTS)][: len(SEGMENT_SLOTS)]
    return dict(zip(LEG_SLOTS, (leg.girdle, *segments, leg.foot, next(iter(leg.toes), None)), strict=True))


def with_leg(mapping: Mapping, index: int, **changes: Any) -> Mapping:
    legs = list(mapping.legs)
    legs[index] = replace(legs[index], **changes)
    return replace(mapping, legs=tuple(legs))


def with_leg_bone(mapping: Mapping, index: int, slot: str, bone: str | None) -> Mapping:
    """Put a bone in a slot of one leg, or empty the slot. The bone leaves the part that had it."""
    mapping, leg = _without(mapping, {bone}), mapping.legs[index]
    slots = {key: None if name == bone else name for key, name in leg_slots(leg).items()} | {slot: bone}
    toes = [name for name in leg.toes if name != bone]
    if slot == "toe":
        toes = [] if bone is None else list(leg.toes[leg.toes.index(bone) :]) if bone in leg.toes else [bone]
    if slots["foot"] is None and toes and slot != "toe":
        slots["foot"], toes = (None, []) if slot == "foot" else (toes[0], toes[1:])
    segments = tuple(filter(None, map(slots.get, SEGMENT_SLOTS)))
    return with_leg(mapping, index, girdle=slots["girdle"], segments=segments, foot=slots["foot"], toes=tuple(toes))


def with_head(mapping: Mapping, bone: str | None) -> Mapping:
    return replace(_without(mapping, {bone}), head=bone)


def with_chain(mapping: Mapping, chain: str, bones: Sequence[str]) -> Mapping:
    """Replace one of `CHAINS`. The bones leave the other chains."""
    changes: dict[str, Any] = {chain: tuple(bones)}
    return replace(_without(mapping, set(bones)), **changes)


def with_chain_end(mapping: Mapping, chain: str, last: bool, bone: str | None, parents: Parents) -> Mapping:
    """Shorten or lengthen a chain so that `bone` is its first or its last; None takes the chain away."""
    bones = list(getattr(mapping, chain))[:: 1 if last else -1]
    if bone is None:
        return with_chain(mapping, chain, ())
    if bone in bones:
        bones = bones[: bones.index(bone) + 1]
    elif bones:
        path = _path(bones[-1], bone, parents)
        # The way to the new end may lead back along the chain first.
        fork = [name for name in path if name in bones][-1]
        bones = bones[: bones.index(fork)] + path[path.index(fork) :]
    else:
        bones = [bone]
    return with_chain(mapping, chain, bones[:: 1 if last else -1])


def was_built_from(mapping: Mapping, anatomy: Anatomy, drivers: Sequence[str | None]) -> bool:
    """Whether a game skeleton, whose bones follow `drivers`, has the parts that the mapping now gives."""

    def named(*bones: int | None) -> set[str | None]:
        return {drivers[bone] for bone in bones if bone is not None} - {None}

    legs_agree = (
        mine.knee_forward == built.knee_forward
        and {mine.girdle} - {None} == named(built.girdle)
        and set(mine.segments) == named(*built.segments)
        and set(mine.bones) == named(*built.segments, built.foot, *built.toes)
        for mine, built in zip(mapping.legs, anatomy.legs, strict=True)
    )
    chains_agree = (set(getattr(mapping, chain)) == named(*getattr(anatomy, chain)) for chain in CHAINS)
    return all(legs_agree) and all(chains_agree) and {mapping.head} - {None} == named(anatomy.head)


def _without(mapping: Mapping, bones: set[str | None]) -> Mapping:
    """Legs keep their bones: taking one by mistake should be refused, not leave a leg short."""

    def kept(chain: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in chain if name not in bones)

    return replace(
        mapping,
        spine=kept(mapping.spine),
        neck=kept(mapping.neck),
        tail=kept(mapping.tail),
        head=None if mapping.head in bones else mapping.head,
        danglers=tuple(filter(None, map(kept, mapping.danglers))),
    )


def _path(start: str, end: str, parents: Parents) -> list[str]:
    """The bones from `start` to `end` through the hierarchy, both included."""

    def lineage(bone: str | None) -> list[str]:
        names = []
        while bone is not None:
            names.append(bone)
            bone = parents.get(bone)
        return names

    up, down = lineage(start), lineage(end)
    meeting = next((bone for bone in up if bone in down), None)
    if meeting is None:
        raise FootfallError(
            f"No chain of parents joins '{start}' to '{end}'. Select the bones in Pose Mode and use them instead."
        )
    return up[: up.index(meeting)] + down[: down.index(meeting) + 1][::-1]
