"""Which bones of the animator's rig a game needs, and how they hang together as one tree."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ....runtime.anatomy import FEET
from ....runtime.arrays import TINY, Array, length, normalize
from ....runtime.errors import FootfallError
from .distances import segment_distance, squared_distances
from .mapping import LegMapping, Mapping
from .survey import Survey

# Joints this close, as a share of the animal's size, are one joint.
_SAME_JOINT = 1e-3


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The kept bones as one tree. Indices are the survey's."""

    parents: dict[int, int]
    """The parent of each kept bone; -1 for the body."""
    heirs: Array
    """`[bone]` the bone itself if it is kept, or else the kept bone that stands in for it."""
    twins: dict[int, int]
    """For each bone that is kept or lies on a kept bone, that bone."""

    def subtree(self, top: int) -> list[int]:
        found = [top]
        for bone in found:
            found += self._children.get(bone, [])
        return found

    @cached_property
    def _children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        for bone, parent in self.parents.items():
            children.setdefault(parent, []).append(bone)
        return children


def arrange(survey: Survey, mapping: Mapping, keep: Collection[str] = ()) -> Hierarchy:
    """Keep the bones that carry skin or anatomy, or are named in `keep`, re-parented as little as possible."""
    _check(survey, mapping)
    index = {name: bone for bone, name in enumerate(survey.names)}
    lines = _source_lineages(survey)
    parents = _anatomical_parents(mapping, index, lines)
    kept = _kept(survey, lines, set(parents), {index[name] for name in keep if name in index})
    twins = _twins(survey, sorted(kept), size=np.ptp(survey.heads[list(parents)], axis=0).max())
    body = next(bone for bone, parent in parents.items() if parent < 0)

    def stand_ins(bone: int) -> Iterator[int]:
        """The kept bones above `bone`, nearest first. A mechanism bone counts as the kept bone it lies on."""
        return (twins[above] for above in lines[bone][1:] if above in twins and twins[above] != bone)

    _attach_limbs(mapping, index, parents, lines, twins)
    above_spine = {above for name in mapping.spine for above in lines[index[name]]}
    parts = list(parents)
    for bone in sorted(kept - set(parents)):
        fitting = (above for above in stand_ins(bone) if bone not in _lineage(parents, above))
        parent = body if bone in above_spine else next(fitting, None)
        parents[bone] = _neighbour(survey, bone, parts, parents) if parent is None else parent
    heirs = [bone if bone in kept else next(stand_ins(bone), body) for bone in range(len(survey.names))]
    return Hierarchy(parents, np.array(heirs), twins)


def leg_chain(leg: LegMapping) -> list[str]:
    """The bones of a leg from girdle to last toe."""
    return [name for name in (leg.girdle, *leg.segments, leg.foot, *leg.toes) if name is not None]


def tree_order(parents: Sequence[int], ranks: Sequence[float]) -> list[int]:
    """Bones depth first, as Blender and file formats list them, with siblings in the order of `ranks`."""
    children: dict[int, list[int]] = {}
    for bone in sorted(range(len(parents)), key=ranks.__getitem__, reverse=True):
        children.setdefault(int(parents[bone]), []).append(bone)
    order, pending = [], children[-1]
    while pending:
        order.append(pending.pop())
        pending += children.get(order[-1], [])
    return order


def _chains(mapping: Mapping) -> list[list[str]]:
    """Every run of bones that hangs from the spine or the head."""
    neck = [*mapping.neck, *([mapping.head] if mapping.head else [])]
    chains = [*map(leg_chain, mapping.legs), neck, list(mapping.tail), *map(list, mapping.danglers)]
    return [chain for chain in chains if chain]


def _check(survey: Survey, mapping: Mapping) -> None:
    if len(broken := np.flatnonzero(~np.isfinite(survey.matrices).all((1, 2)))):
        raise FootfallError(f"Bone '{survey.names[broken[0]]}' of '{survey.name}' is at no finite place. Reset it.")
    if len(mapping.legs) != len(FEET) or not mapping.spine:
        raise FootfallError(f"The mapping of '{survey.name}' needs four legs and a spine. Detect it again.")
    for foot, leg in zip(FEET, mapping.legs, strict=True):
        if not 1 <= len(leg.segments) <= 4:
            raise FootfallError(
                f"Leg {foot} of '{survey.name}' has {len(leg.segments)} bones above its foot. Map one to four."
            )
    names = Counter([*mapping.spine, *(name for chain in _chains(mapping) for name in chain)])
    volumes = dict(zip(survey.names, np.abs(np.linalg.det(normalize(survey.matrices[:, :3, :3]))), strict=True))
    for name, uses in names.items():
        if name not in volumes:
            raise FootfallError(f"'{survey.name}' has no bone '{name}'. Correct the mapping or detect it again.")
        if uses > 1:
            raise FootfallError(f"Bone '{name}' is mapped to two parts of '{survey.name}'. Give it to one.")
        if volumes[name] < TINY:
            raise FootfallError(f"Bone '{name}' of '{survey.name}' is scaled to nothing. Give it a size.")


def _source_lineages(survey: Survey) -> list[list[int]]:
    """For each bone: itself, its parent, and so on up."""
    lines: list[list[int]] = []
    for bone, parent in enumerate(survey.parents.tolist()):
        lines.append([bone, *(lines[parent] if parent >= 0 else [])])
    return lines


def _lineage(parents: dict[int, int], bone: int) -> Iterator[int]:
    while bone >= 0:
        yield bone
        bone = parents.get(bone, -1)


def _anatomical_parents(mapping: Mapping, index: dict[str, int], lines: list[list[int]]) -> dict[int, int]:
    """Link the spine into one piece, and each chain within itself. For now, chains hang from the body."""
    spine = [index[name] for name in mapping.spine]
    top = max(range(len(spine)), key=lambda at: sum(spine[at] in lines[bone] for bone in spine))
    parents = {spine[top]: -1}
    for at in sorted(range(len(spine)), key=lambda at: abs(at - top))[1:]:
        own = next((above for above in lines[spine[at]][1:] if above in parents), None)
        parents[spine[at]] = spine[at + (1 if at < top else -1)] if own is None else own
    for chain in _chains(mapping):
        parents |= {bone: above for above, bone in pairwise([spine[top], *map(index.__getitem__, chain)])}
    return parents


def _attach_limbs(
    mapping: Mapping,
    index: dict[str, int],
    parents: dict[int, int],
    lines: list[list[int]],
    twins: dict[int, int],
) -> None:
    """Hang legs, neck and tail from the spine, and danglers from the head."""
    spine = [index[name] for name in mapping.spine]

    def carrier(name: str) -> int | None:
        return next((twins[above] for above in lines[index[name]] if twins.get(above) in spine), None)

    tops = [leg_chain(leg)[0] for leg in mapping.legs]
    neck = mapping.neck[0] if mapping.neck else mapping.head
    front = {name: carrier(name) for name in (*tops[:2], neck) if name}
    rear = {name: carrier(name) for name in (*tops[2:], *mapping.tail[:1])}
    # Hips and shoulders cannot move apart while one bone carries both.
    shared = {front[name] for name in tops[:2]} & {rear[name] for name in tops[2:]}
    # A tail or neck that only constraints tie to the spine belongs at its end.
    for limbs, name in ((front, neck), (rear, next(iter(mapping.tail), None))):
        if name and limbs[name] not in lines[index[name]]:
            limbs[name] = None
    for end, limbs in ((spine[-1], front), (spine[0], rear)):
        for name, bone in limbs.items():
            parents[index[name]] = end if bone is None or bone in shared else bone
    for chain in filter(None, mapping.danglers):
        parents[index[chain[0]]] = index[mapping.head] if mapping.head else spine[-1]


def _kept(survey: Survey, lines: list[list[int]], parts: set[int], wanted: set[int]) -> set[int]:
    skin = survey.skin
    carriers = skin.bones[skin.weights > 0] if len(skin.points) else np.flatnonzero(survey.deform)
    above_parts = {above for bone in parts for above in lines[bone]}
    extras = set(np.unique(carriers).tolist()) - parts
    if not len(skin.points):
        # With no skin to go by, a deforming bone outside the body's tree is a root or a control.
        tops = {bone for bone in extras if not parts.intersection(lines[bone])}
        extras -= tops & above_parts if not survey.deform.all() else tops
    kept = parts | extras | wanted
    for bone in extras:
        # An unweighted link in the middle of a chain, such as the base of a wing, is still a joint.
        reach = next((at for at, above in enumerate(lines[bone]) if at and above in kept), 0)
        kept |= {link for link in lines[bone][:reach] if survey.deform[link] and link not in above_parts}
    return kept


def _twins(survey: Survey, kept: list[int], size: float) -> dict[int, int]:
    """For each bone that lies on a kept bone, that bone."""
    bones, others = np.nonzero(squared_distances(survey.heads, survey.heads[kept]) < (_SAME_JOINT * size) ** 2)
    mismatch = np.full((len(survey.names), len(kept)), np.inf)
    mismatch[bones, others] = length(survey.tails[bones] - survey.tails[kept][others])
    reach = length(survey.tails - survey.heads)
    # A bone that is split into twist halves ends beyond its first half, but never farther than its own length.
    found = np.flatnonzero(mismatch.min(1) < 0.9 * reach)
    return {int(bone): kept[mismatch[bone].argmin()] for bone in found} | {bone: bone for bone in kept}


def _neighbour(survey: Survey, bone: int, parts: list[int], parents: dict[int, int]) -> int:
    """The part for a loose bone to hang from: the one it shares most skin with, or else the nearest."""
    skin = survey.skin
    vertices, slots = np.divmod(np.flatnonzero(skin.bones == bone), skin.bones.shape[1])
    together = skin.weights[vertices] * skin.weights[vertices, slots, None]
    shared = np.bincount(skin.bones[vertices].ravel(), together.ravel(), len(survey.names))[parts]
    if shared.any():
        return parts[shared.argmax()]
    # Each part reaches from its own joint to its children's.
    links = np.array([(part, part) for part in parts] + [(parents[p], p) for p in parts if parents[p] >= 0])
    starts, ends = survey.heads[links.T]
    return int(links[segment_distance(survey.heads[bone], starts, ends).argmin(), 0])
