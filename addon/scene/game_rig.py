"""The handle on a game rig, and what its armature object remembers between sessions."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...runtime.anatomy import Anatomy
from ...runtime.arrays import Array
from ...runtime.errors import FootfallError
from ...runtime.skeleton import Skeleton
from .rig.armatures import NAME_PROPERTY
from .source.attachments import skinned_meshes
from .storage.properties import LARGEST, Property

RIG_PROPERTY = "footfall_rig"
SOURCE_PROPERTY = "footfall_source"
# Parts of an anatomy that the baked copy of an action does not depend on.
_NOT_STAMPED = ("shapes", "hull", "tempo", "jaw", "gape", "wings", "neutral")


@dataclass(frozen=True, eq=False)
class Link:
    """How a game rig follows its source. Matrices are `[4, 4]`."""

    drivers: tuple[str | None, ...]
    """For each game bone, the source bone it follows."""
    offsets: Array
    """`[bone, 4, 4]`: a game bone's model transform is `to_game @ its driver's pose matrix @ offset`."""
    to_game: Array
    """From the source's armature space, so that moving the source object changes nothing."""
    basis: Array
    """The source object's own transform when the rig was built, which keyed travel is measured from."""
    stance: str | None
    """The action that the rest pose was taken from."""
    is_rebound: bool

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Link":
        offsets, to_game, basis = (np.array(data[key], float) for key in ("offsets", "to_game", "basis"))
        drivers = tuple(None if name is None else str(name) for name in data["drivers"])
        matrices = np.array([*offsets.reshape(len(drivers), 4, 4), to_game, basis])
        if not (np.abs(matrices) < LARGEST).all() or not np.linalg.det(to_game):
            raise ValueError("a matrix is unusable")
        return cls(drivers, offsets, to_game, basis, data["stance"], data["is_rebound"])


@dataclass(frozen=True, eq=False)
class Record:
    """All that is stored on the armature object."""

    key: str
    """Ties clips to the rig, whatever either is called."""
    anatomy: Anatomy
    link: Link | None = None
    notes: tuple[str, ...] = ()
    sockets: tuple[str, ...] = ()
    """The bones that carry no skin and are no part of the anatomy."""
    left_out: tuple[str, ...] = ()
    """The source's meshes that the last build left out."""
    species: str = ""
    """The one that was suggested when it was first built. Blank for a rig of the first release."""

    def store(self, obj: Object) -> None:
        parts = self.anatomy.skeleton.to_json(), self.anatomy.to_json(), self.link
        _RIG.write(obj, _Stored(self.key, *parts, self.notes, self.sockets, self.left_out, self.species))


@dataclass(frozen=True, eq=False)
class _Stored:
    key: str
    skeleton: Any
    anatomy: Any
    link: Any
    notes: tuple[str, ...]
    sockets: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    species: str = ""


_RIG = Property(RIG_PROPERTY, _Stored, "The game rig '{}'", "Remove it and build it again.")


@dataclass(frozen=True)
class GameRig:
    """A game rig's armature object and what is known of it. Get a new one after undo, loading or rebuilding."""

    object: Object

    @cached_property
    def record(self) -> Record:
        with _RIG.reading(self.object):
            return _record(_RIG.parse(self.object[RIG_PROPERTY]))

    @property
    def anatomy(self) -> Anatomy:
        return self.record.anatomy

    @property
    def notes(self) -> tuple[str, ...]:
        """What the last build did that the animator should know."""
        return self.record.notes

    @property
    def meshes(self) -> list[Object]:
        return skinned_meshes(self.object)

    @property
    def source(self) -> Object | None:
        """The animator's rig; None for a copy, or if it has been deleted."""
        source = self.object.get(SOURCE_PROPERTY)
        return source if isinstance(source, Object) and _is_present(source) else None

    def check_bones(self) -> None:
        """Raise unless the armature still has every bone of the skeleton."""
        # A bone that has taken another's name does not count.
        present = {name for name, bone in self.object.data.bones.items() if bone.get(NAME_PROPERTY, name) == name}
        for name in self.anatomy.skeleton.names:
            if name not in present:
                raise FootfallError(
                    f"Bone '{name}' of the game rig '{self.object.name}' was renamed or deleted. Undo that, or "
                    "rebuild the game rig."
                )


def source_and_link(rig: GameRig) -> tuple[Object, Link]:
    """The animator's rig and what ties `rig` to it. Raises if it, or a bone that `rig` follows, is gone."""
    source, link = rig.source, rig.record.link
    if source is None or link is None:
        raise FootfallError(
            f"The rig that '{rig.object.name}' was built from is gone. Build a game rig from the animator's rig."
        )
    if lost := next((name for name in link.drivers if name and name not in source.pose.bones), None):
        raise FootfallError(f"'{source.name}' no longer has the bone '{lost}'. Rebuild the game rig.")
    return source, link


def game_rig_of(obj: Object | None) -> GameRig | None:
    """The game rig that `obj` is, was the source of, or is a mesh of; or whose source it is a mesh of."""
    armature = _armature_of(obj)
    if armature is None:
        return None
    if RIG_PROPERTY in armature:
        return GameRig(armature)
    built = (other for other in bpy.data.objects if other.get(SOURCE_PROPERTY) == armature)
    return next((GameRig(other) for other in built if RIG_PROPERTY in other and _is_present(other)), None)


@lru_cache(maxsize=16)
def build_stamp(anatomy: Anatomy) -> str:
    """A digest of the skeleton and anatomy that ignores rounding errors."""
    parts = {key: value for key, value in anatomy.to_json().items() if key not in _NOT_STAMPED}
    text = json.dumps([anatomy.skeleton.to_json(), parts])
    return digest(json.dumps(json.loads(text, parse_float=lambda number: float(np.round(float(number), 5)) + 0.0)))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _armature_of(obj: Object | None) -> Object | None:
    while obj is not None and obj.type != "ARMATURE":
        deformers = (modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE")
        obj = next(filter(None, deformers), obj.parent)
    return obj


def _is_present(obj: Object) -> bool:
    """Whether it is in a collection. A deleted object stays in the file while a property points to it."""
    return bool(obj.users_collection)


@lru_cache(maxsize=16)
def _record(data: _Stored) -> Record:
    try:
        anatomy = Anatomy.from_json(Skeleton.from_json(data.skeleton), data.anatomy)
    except FootfallError as error:
        raise ValueError(error) from error
    link = None if data.link is None else Link.from_json(data.link)
    if fault := anatomy.fault():
        raise ValueError(fault)
    if link and len(link.drivers) != len(anatomy.skeleton):
        raise ValueError("its link is to another skeleton")
    return Record(data.key, anatomy, link, data.notes, data.sockets, data.left_out, data.species)
