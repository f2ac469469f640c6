"""Which of the animator's own idles a standing animal plays."""

from collections.abc import Iterable
from typing import Any, Protocol

from ....runtime import Clip
from ..actions.falling import fall_role
from ..check.single import words_of

_PLAIN_WORDS = {"idle", "idling", "stand", "standing", "breathe", "breathing"}
# Word prefixes that mark a loop as some activity other than standing idle.
_OTHER_DOINGS = (
    *("sit", "lie", "lying", "lay", "sleep", "crouch", "dead", "death", "die", "swim", "fly", "fall"),
    *("eat", "graz", "drink", "dig", "attack", "bite", "bark", "howl", "hit", "hurt"),
)
# The share of an idle for which each foot of a standing animal is down.
_STANDING = 0.75


class Named(Protocol):
    """A clip, or what is known of one without its poses."""

    @property
    def name(self) -> str: ...
    @property
    def source(self) -> str | None: ...
    @property
    def origin(self) -> str: ...
    @property
    def kind(self) -> str | None: ...
    @property
    def recipe(self) -> dict[str, Any]: ...


def own_idles(clips: Iterable[Clip]) -> list[Clip]:
    """The animator's idles that stand, or their repairs: the most plainly named, then any others that are named so."""

    def oddness(clip: Clip) -> tuple[bool, int, str, bool]:
        words = words_of(own_name(clip))
        others = sum(word not in _PLAIN_WORDS for word in words)
        return others == len(words), others, own_name(clip), clip.origin != "repaired"

    by_name: dict[str, Clip] = {}
    for clip in sorted(filter(_stands_idle, clips), key=oddness):
        if not (by_name and oddness(clip)[0]):
            by_name.setdefault(own_name(clip), clip)
    return list(by_name.values())


def own_idle(clips: Iterable[Clip]) -> Clip | None:
    """The first of `own_idles`."""
    return next(iter(own_idles(clips)), None)


def own_name(clip: Named) -> str:
    """The name that the animator gave the clip, or the one that it is a repair of."""
    return clip.source if clip.origin == "repaired" and clip.source else clip.name


def _stands_idle(clip: Clip) -> bool:
    if clip.kind != "idle" or clip.reference or clip.origin not in ("original", "repaired") or fall_role(clip):
        return False
    if clip.recipe.get("plays"):
        return False
    stands = not any(clip.contacts) or clip.planted(clip.phases).mean(0).min() >= _STANDING
    return stands and not any(word.startswith(_OTHER_DOINGS) for word in words_of(own_name(clip)))
