"""Lay out the game skeleton of a surveyed rig."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import FEET, Anatomy, Leg, Soles
from ....runtime.arrays import Array, transformed
from ....runtime.skeleton import Skeleton
from .appendages import with_appendages
from .binding import AddedFoot, Binding, blended
from .hierarchy import Hierarchy, arrange, tree_order
from .mapping import Mapping
from .placement import Placement
from .sanity import check_result, check_size
from .sockets import AddedSocket, socket_bones, socket_empties
from .soles import pick_hull, pick_soles, standing_points
from .standing import is_off_ground, standing_pose
from .survey import Skin, Survey

ROOT = "root"
TARGETS = tuple(f"ik_foot_{foot.lower()}" for foot in FEET)

# An added foot starts this far up the last segment, but no higher than this share of the hip height.
_ADDED_ANKLE = 0.25
_HIGHEST_ADDED_ANKLE = 0.1
# A root of the animator's lies below this share of the hip height.
_GROUND_ROOT = 0.2
# Blender's limit for a bone's name, and what leaves room for a suffix.
_NAME_BYTES = 63
_STEM_BYTES = 50


@dataclass(frozen=True, eq=False)
class Layout:
    """A game skeleton, and how it follows the rig it was made from."""

    anatomy: Anatomy
    drivers: tuple[str | None, ...]
    """For each game bone, the source bone that it follows. None for IK targets, and a root with no forerunner."""
    offsets: Array
    """`[bone, 4, 4]`: a game bone's model transform is `to_game @ its driver's world matrix @ offset`.

    A socket with no driver is at `the root's transform @ offset`.
    """
    binding: Binding
    is_rebound: bool
    """Whether the source's rest pose was no stance, and so says nothing of where the ground is."""
    notes: tuple[str, ...]
    sockets: tuple[str, ...]
    skin: Skin
    """In the game rest pose, weighted to game bones."""


@dataclass(frozen=True, eq=False)
class _Bone:
    name: str
    parent: str | None
    rest: Array
    """`[7]` in game space, as surveyed."""
    driver: int | None
    """In the survey."""


def lay_out(
    survey: Survey,
    mapping: Mapping,
    placement: Placement,
    earlier: Sequence[str] = (),
    earlier_sockets: Collection[str] = (),
    added_sockets: Sequence[AddedSocket] = (),
) -> Layout:
    """Make one tree under one root, standing on z = 0.

    `earlier` are the bones of the skeleton that this one replaces: they stay, and stay in order, where they can.
    Its `earlier_sockets` stay only if they still are sockets.
    """
    reserved = {ROOT, *TARGETS}
    tree = arrange(survey, mapping, set(earlier) - reserved - set(earlier_sockets))
    hip = placement.hip_height * placement.scale
    stands = transformed(placement.to_game, standing_points(survey, mapping, tree))
    matrices = placement.to_game @ survey.matrices

    kept = sorted(tree.parents)
    taken = reserved | {survey.names[bone].lower() for bone in kept}
    names = {bone: survey.names[bone] for bone in kept}
    clashes = {bone: _unused(name, "source", taken) for bone, name in names.items() if name.lower() in reserved}
    notes = [f"Bone '{names[bone]}' is called '{name}' in the game rig." for bone, name in clashes.items()]
    names |= clashes
    bones = {ROOT: _Bone(ROOT, None, rigid.IDENTITY, _ground_root(survey, tree, matrices, hip))}
    for bone, rest in zip(kept, rigid.from_matrix(_unmirrored(matrices[kept])), strict=True):
        bones[names[bone]] = _Bone(names[bone], names.get(tree.parents[bone], ROOT), rest, bone)
    game_name = {survey.names[bone]: name for bone, name in names.items()}

    feet = []
    for leg, stand, target in zip(mapping.legs, stands, TARGETS, strict=True):
        own = leg.foot or next(iter(leg.toes), None)
        foot = bones[game_name[own]] if own else _added_foot(bones[game_name[leg.segments[-1]]], stand, hip, taken)
        bones |= {foot.name: foot, target: _Bone(target, ROOT, foot.rest, None)}
        feet.append(foot.name)
    animal = set(bones)
    _add_sockets(bones, survey, tree, names, matrices, taken)
    for socket in added_sockets:
        # An IK target goes where its foot goes.
        leader = bones[dict(zip(TARGETS, feet, strict=True)).get(socket.parent, socket.parent)]
        name = _unused(socket.name, "socket", taken) if socket.name in bones else socket.name
        bones[name] = _Bone(name, socket.parent, rigid.compose(leader.rest, socket.local), leader.driver)
    ordered = _ordered(list(bones.values()), earlier)
    skeleton = _skeleton(ordered)
    index = {source: skeleton.index(name) for source, name in game_name.items()}
    legs = _legs(mapping, index, skeleton, feet)

    is_added = [not (leg.foot or leg.toes) for leg in mapping.legs]
    added = tuple(
        AddedFoot(leg.foot, _below(skeleton, leg.segments[-1]), float(skeleton.model_rest[leg.foot, 6]), stand[2])
        for leg, stand, is_new in zip(legs, stands, is_added, strict=True)
        # A leg of one bone stays rigid, so the foot that it gets carries no skin.
        if is_new and len(leg.segments) > 1
    )
    if added:
        listed = ", ".join(f"'{skeleton.names[foot.bone]}'" for foot in added)
        notes.append(f"Added {listed}, so that legs without a foot bone can keep their soles flat.")
    binding = Binding(np.array([index[survey.names[heir]] for heir in tree.heirs]), added)
    skin = binding.reweigh(replace(survey.skin, points=transformed(placement.to_game, survey.skin.points)))
    anatomy = _anatomy(mapping, index, skeleton, legs, _soles(skin, hip, skeleton, legs, stands, mapping))
    anatomy = replace(anatomy, hull=pick_hull(anatomy, skin))
    check_size(survey, anatomy)

    if survey.skin_correction is not None:
        notes.append(f"The skin of '{survey.name}' did not lie round its bones. In the game rig it does.")
    if mapping.stance:
        action, frame = mapping.stance
        pose = f"frame {frame:g} of '{action}'" if action else "the pose that your rig has with no action"
        notes.append(f"The game rig's rest pose is {pose}.")
    is_rebound = bool(mapping.stance) or survey.skin_correction is not None or is_off_ground(anatomy)
    standing = standing_pose(anatomy, mapping.stance is not None, skin.points[:, 2].max(initial=0))
    if standing is not None:
        moves = rigid.compose(standing, rigid.inverse(skeleton.model_rest))
        binding = replace(binding, moves=rigid.to_matrix(moves))
        anatomy = anatomy.rested_in(standing)
        skin = replace(skin, points=transformed(blended(rigid.to_matrix(moves), skin), skin.points))
        check_size(survey, anatomy)
        notes.append(
            f"'{survey.name}' did not stand level on four feet alone. The game rig does, with its skin rebound."
        )
    check_result(survey, anatomy, skin)
    anatomy = with_appendages(anatomy, skin)
    drivers = tuple(None if bone.driver is None else survey.names[bone.driver] for bone in ordered)
    sockets = tuple(name for name in skeleton.names if name not in animal)
    return Layout(anatomy, drivers, _offsets(ordered, matrices), binding, is_rebound, tuple(notes), sockets, skin)


def _add_sockets(
    bones: dict[str, _Bone], survey: Survey, tree: Hierarchy, kept: dict[int, str], matrices: Array, taken: set[str]
) -> None:
    """Add the source's sockets to `bones`. `kept` gives the game's name for each bone of `tree`."""
    names = dict(kept)

    def add(name: str, parent: int, matrix: Array, driver: int) -> str:
        name = _unused(name, "socket", taken) if name.lower() in taken or len(name.encode()) > _NAME_BYTES else name
        taken.add(name.lower())
        bones[name] = _Bone(name, names.get(parent, ROOT), rigid.from_matrix(_unmirrored(matrix[None]))[0], driver)
        return name

    sockets = socket_bones(survey, tree)
    for bone, parent in sockets.items():
        names[bone] = add(survey.names[bone], parent, matrices[bone], bone)
    for at, parent in socket_empties(survey, tree, sockets).items():
        empty = survey.empties[at]
        add(empty.name, parent, matrices[empty.bone] @ empty.local, empty.bone)


def _unused(stem: str, suffix: str, taken: set[str]) -> str:
    """A new name, which is added to `taken`. Engines do not tell names apart by case."""
    name = f"{stem.encode()[:_STEM_BYTES].decode(errors='ignore')}_{suffix}"
    while name.lower() in taken:
        name += "_"
    taken.add(name.lower())
    return name


def _unmirrored(matrices: Array) -> Array:
    """Matrices of a mirrored object with X turned round, so that Y still runs along each bone."""
    matrices = matrices.copy()
    matrices[np.linalg.det(matrices[:, :3, :3]) < 0, :3, 0] *= -1
    return matrices


def _ground_root(survey: Survey, tree: Hierarchy, matrices: Array, hip: float) -> int | None:
    """The animator's own root: the last bone on the ground above the body, or else the one that carries most."""
    is_low = (matrices[:, 2, 3] < _GROUND_ROOT * hip) & (np.linalg.det(matrices) != 0)
    bone = survey.parents[next(bone for bone, parent in tree.parents.items() if parent < 0)]
    while bone >= 0 and not is_low[bone]:
        bone = survey.parents[bone]
    if bone >= 0:
        return int(bone)
    # Constraints can stand in for parenting, so the body need not descend from the root.
    carried = np.ones(len(survey.names))
    for bone in np.flatnonzero(survey.parents >= 0)[::-1]:
        carried[survey.parents[bone]] += carried[bone]
    carried[~is_low | (survey.parents >= 0)] = 0
    carried[list(tree.parents)] = 0
    return int(carried.argmax()) if carried.max() > len(FEET) else None


def _added_foot(shin: _Bone, stand: Array, hip: float, taken: set[str]) -> _Bone:
    up = shin.rest[4:] - stand
    share = min(_ADDED_ANKLE, _HIGHEST_ADDED_ANKLE * hip / float(np.linalg.norm(up) or hip))
    rest = rigid.make(shin.rest[:4], stand + up * share)
    return _Bone(_unused(shin.name, "foot", taken), shin.name, rest, shin.driver)


def _ordered(bones: list[_Bone], earlier: Sequence[str]) -> list[_Bone]:
    at = {bone.name: at for at, bone in enumerate(bones)}
    known = {name: rank - len(earlier) for rank, name in enumerate(earlier)}
    ranks = [
        len(bones) + at[bone.name] if bone.name in TARGETS else known.get(bone.name, at[bone.name]) for bone in bones
    ]
    return [bones[bone] for bone in tree_order([at.get(bone.parent or "", -1) for bone in bones], ranks)]


def _skeleton(bones: list[_Bone]) -> Skeleton:
    names = tuple(bone.name for bone in bones)
    parents = np.array([names.index(bone.parent) if bone.parent else -1 for bone in bones])
    return Skeleton.from_model(names, parents, np.array([bone.rest for bone in bones]))


def _legs(mapping: Mapping, index: dict[str, int], skeleton: Skeleton, feet: list[str]) -> tuple[Leg, ...]:
    return tuple(
        Leg(
            girdle=index[leg.girdle] if leg.girdle else None,
            segments=tuple(index[name] for name in leg.segments),
            foot=skeleton.index(foot),
            toes=tuple(index[name] for name in leg.toes[0 if leg.foot else 1 :]),
            target=skeleton.index(target),
            knee_forward=leg.knee_forward,
        )
        for leg, foot, target in zip(mapping.legs, feet, TARGETS, strict=True)
    )


def _below(skeleton: Skeleton, bone: int) -> Array:
    return np.flatnonzero(skeleton.subtree(bone))


def _soles(skin: Skin, hip: float, skeleton: Skeleton, legs: Sequence[Leg], stands: Array, mapping: Mapping) -> Soles:
    return pick_soles(
        skin,
        [_below(skeleton, leg.foot) for leg in legs],
        [_below(skeleton, leg.segments[-1]) for leg in legs],
        skeleton.model_rest[[leg.foot for leg in legs], 4:],
        stands,
        hip,
        is_captured=bool(mapping.stance) and not len(skin.points),
    )


def _anatomy(
    mapping: Mapping, index: dict[str, int], skeleton: Skeleton, legs: tuple[Leg, ...], soles: Soles
) -> Anatomy:
    def found(names: Sequence[str]) -> tuple[int, ...]:
        return tuple(index[name] for name in names)

    head = index[mapping.head] if mapping.head else None
    danglers = tuple(found(chain) for chain in mapping.danglers if chain)
    spine, neck, tail = found(mapping.spine), found(mapping.neck), found(mapping.tail)
    return Anatomy(skeleton, legs, spine, neck, head, tail, danglers, soles)


def _offsets(bones: list[_Bone], matrices: Array) -> Array:
    offsets = rigid.to_matrix(
        np.array([rigid.IDENTITY if bone.name in TARGETS else bone.rest for bone in bones], float)
    )
    driven = [at for at, bone in enumerate(bones) if bone.driver is not None]
    rests = rigid.to_matrix(np.array([bones[at].rest for at in driven], np.float64))
    offsets[driven] = np.linalg.pinv(np.array([matrices[bones[at].driver] for at in driven])) @ rests
    return offsets
