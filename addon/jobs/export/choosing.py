"""Which meshes, sockets and clips go into an export: those that are ticked, or those that a caller names."""

import fnmatch
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

from ....runtime.errors import FootfallError, suggestion
from ...scene.clips.actions import clip_actions, clip_name
from ...scene.game_rig import GameRig
from ...scene.rig.meshes import source_name
from ...scene.rig.parts import UNTICKED, socket_names, source_parts, store_choice, stored_choice

Kind = Literal["meshes", "sockets", "clips"]
Names = str | Sequence[str]
"""Names or patterns such as `walk*`, in a list or with commas between."""


def ticks(rig: GameRig, kind: Kind) -> dict[str, str | None]:
    """Everything of that kind by name, with why it stays out; None if it ships."""
    choice = stored_choice(rig)
    if kind == "meshes":
        own = {source_name(mesh): None for mesh in rig.meshes}
        return own | {part.name: part.reason for part in source_parts(rig.source, rig)} if rig.source else dict(own)
    names = socket_names(rig) if kind == "sockets" else [clip_name(action) for action in clip_actions(rig)]
    unticked = choice.unticked_sockets if kind == "sockets" else choice.unticked_clips
    return {name: UNTICKED if name in unticked else None for name in names}


def set_ticks(rig: GameRig, kind: Kind, names: Iterable[str], is_ticked: bool) -> None:
    """A change to the meshes takes effect with the next build."""
    choice, named = stored_choice(rig), frozenset(names)
    if kind == "meshes":
        store_choice(rig, replace(choice, meshes={**choice.meshes, **dict.fromkeys(named, is_ticked)}))
    else:
        before = set(choice.unticked_sockets if kind == "sockets" else choice.unticked_clips)
        after: Any = tuple(sorted(before - named if is_ticked else before | named))
        store_choice(rig, replace(choice, **{f"unticked_{kind}": after}))


def chosen(rig: GameRig, kind: Kind, wanted: Names | None) -> list[str]:
    """The names that `wanted` matches, ticked or not; or without it, those that are ticked."""
    listed = ticks(rig, kind)
    if wanted is None:
        return [name for name, reason in listed.items() if reason is None]
    return matching(wanted, list(listed), kind)


def matching(wanted: Names, names: Sequence[str], kind: str) -> list[str]:
    """Those of `names` that are wanted, in their own order. `none` wants nothing, unless something has that name."""
    found: set[str] = set()
    for text in [wanted] if isinstance(wanted, str) else wanted:
        pieces = str(text).split(",")
        while pieces:
            # A name may have commas of its own, so the longest run of pieces that is a name comes first.
            runs = ((end, _named(",".join(pieces[:end]), names)) for end in range(len(pieces), 0, -1))
            end, own = next((run for run in runs if run[1]), None) or (1, _like(pieces[0].strip(), names, kind))
            found.update(own)
            del pieces[:end]
    return [name for name in names if name in found]


def _named(text: str, names: Sequence[str]) -> list[str]:
    exact = [name for name in names if name in (text, text.strip())]
    return exact or [name for name in names if name.strip().casefold() == text.strip().casefold()]


def _like(pattern: str, names: Sequence[str], kind: str) -> list[str]:
    found = [name for name in names if fnmatch.fnmatchcase(name.casefold(), pattern.casefold())]
    if not found and pattern.casefold() not in ("", "none", "*"):
        choices = f"Choose from: {', '.join(names)}." if names else f"The animal has no {kind}."
        raise FootfallError(f"None of the {kind} matches '{pattern}'. {suggestion(pattern, names)}{choices}")
    return found
