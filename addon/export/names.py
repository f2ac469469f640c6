"""Names that engines and file systems can tell apart."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, count

from ...runtime.clip import Clip
from ..scene.compat import MAX_NAME_BYTES


def uniquely_named(clips: Sequence[Clip]) -> list[Clip]:
    """The clips, renamed where engines and file systems would confuse two. Originals have first choice."""
    taken: list[str] = []
    names = {}
    for clip in sorted(clips, key=lambda clip: clip.origin != "original"):
        names[clip] = free_name(clip.name, clip.origin, taken)
        taken.append(names[clip])
    renamed = {clip.name: names[clip] for clip in reversed(names)}
    return [
        replace(clip, name=names[clip], source=clip.source and renamed.get(clip.source, clip.source)) for clip in clips
    ]


def free_name(name: str, kind: str, taken: Collection[str]) -> str:
    """`name` if no other has it in any letter case; else with its `kind` (a clip's origin) or a number added."""
    folded = {other.casefold() for other in taken}
    words = [] if kind == "original" or name.endswith(kind) else [kind]
    endings = chain([""], (f"_{word}" for word in chain(words, count(2))))
    names = (name.encode()[: MAX_NAME_BYTES - len(end)].decode(errors="ignore") + end for end in endings)
    return next(candidate for candidate in names if candidate.casefold() not in folded)
