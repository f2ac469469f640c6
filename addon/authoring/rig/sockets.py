"""Sockets: bones that carry no skin, and are kept for a game to attach things to."""

import re
from dataclasses import dataclass

import numpy as np

from ....runtime.arrays import Array
from .hierarchy import Hierarchy
from .survey import Survey

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SOCKET_WORDS = {"socket", "sock", "attach", "attachment", "mount", "hardpoint", "slot"}
# Rigify and its like name their inner bones this way, whatever else is in the name.
_MECHANISM_WORDS = {"org", "mch", "vis", "wgt", "drv", "ctrl", "ctl", "control", "controller"}
_CONTROL_WORDS = {"ik", "fk", "pole", "pv", "target", "tweak", "def", "twist", "roll", "driver", "pivot", "master"}
_TIP_WORDS = {"end", "tip", "nub", "leaf"}


@dataclass(frozen=True, eq=False)
class AddedSocket:
    """A bone or an empty that the animator put on the game rig itself."""

    name: str
    parent: str
    """A game bone, or an earlier added socket."""
    local: Array
    """`[7]` its rest in the parent's space, in metres."""


def socket_bones(survey: Survey, tree: Hierarchy) -> dict[int, int]:
    """The parent of each bone that is a socket: a kept bone, another socket, or -1 for the root. Parents come first."""
    names, parents = survey.names, survey.parents.tolist()
    is_control = [_is_control(name, name in survey.controls) for name in names]
    # A bone above a control, or above the skin, is a part of the mechanism.
    is_above = [False] * len(names)
    for empty in survey.empties:
        is_above[empty.bone] |= empty.is_control and not _is_named_socket(empty.name)
    is_tip = [_is_tip(survey, bone) for bone in range(len(names))]
    for bone, parent in reversed(list(enumerate(parents))):
        if parent >= 0:
            is_above[parent] |= is_above[bone] or is_control[bone] or bone in tree.parents
            is_tip[parent] &= is_tip[bone]

    sockets: dict[int, int] = {}
    for bone, parent in enumerate(parents):
        if bone in tree.parents or not _has_size(survey.matrices[bone]):
            continue
        is_on_body = parent in sockets or parent in tree.twins
        is_plain = is_on_body and not (is_control[bone] or is_above[bone] or is_tip[bone] or bone in tree.twins)
        if is_plain or (_is_named_socket(names[bone]) and not _ends_a_socket(survey, bone)):
            sockets[bone] = _holder(survey, tree, sockets, parent)
    return sockets


def socket_empties(survey: Survey, tree: Hierarchy, sockets: dict[int, int]) -> dict[int, int]:
    """The same for the survey's empties, by their index. `sockets` are the `socket_bones`."""
    found = {}
    for at, empty in enumerate(survey.empties):
        parent = _holder(survey, tree, sockets, empty.bone)
        is_plain = parent >= 0 and not (_is_control(empty.name, empty.is_control) or _words(empty.name) & _TIP_WORDS)
        if (is_plain or _is_named_socket(empty.name)) and _has_size(survey.matrices[empty.bone] @ empty.local):
            found[at] = parent
    return found


def _holder(survey: Survey, tree: Hierarchy, sockets: dict[int, int], bone: int) -> int:
    """The game's bone at or above `bone`, or -1 outside the body's tree."""
    while bone >= 0 and bone not in sockets and bone not in tree.twins:
        bone = int(survey.parents[bone])
    return bone if bone in sockets else tree.twins.get(bone, -1)


def _is_named_socket(name: str) -> bool:
    words = _words(name)
    return bool(words & _SOCKET_WORDS) and not words & _MECHANISM_WORDS


def _words(name: str) -> set[str]:
    return {word.lower() for word in _WORDS.findall(name)}


def _is_control(name: str, is_used: bool) -> bool:
    return (is_used or bool(_words(name) & (_MECHANISM_WORDS | _CONTROL_WORDS))) and not _is_named_socket(name)


def _is_tip(survey: Survey, bone: int) -> bool:
    """Whether it is named as the end of a chain: by a word, or as the next number after its parent."""
    name, parent = survey.names[bone], survey.parents[bone]
    words = _words(name)
    is_next = parent >= 0 and words == _words(survey.names[parent]) and (survey.parents == parent).sum() == 1
    return bool(words & _TIP_WORDS or (words and is_next))


def _ends_a_socket(survey: Survey, bone: int) -> bool:
    """Whether it is the leaf that an FBX exporter adds to a socket."""
    words, parent = _words(survey.names[bone]), survey.parents[bone]
    return bool(parent >= 0 and words & _TIP_WORDS and words - _words(survey.names[parent]) <= _TIP_WORDS)


def _has_size(matrix: Array) -> bool:
    return bool(np.isfinite(matrix).all() and np.linalg.det(matrix))
