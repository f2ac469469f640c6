"""Which clip stands in for which: duplicates, and actions that were written to the controls and polished there."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from ....runtime import Anatomy, Clip
from ..variants.grounded import grounded
from ..variants.mirror import mirrored

_CLIPS_CACHED = 32


def is_written(clip: Clip) -> bool:
    """Whether it was baked from an action that Footfall wrote to the animator's controls."""
    return clip.origin == "original" and "written_from" in clip.recipe


def is_polished(clip: Clip) -> bool:
    return clip.origin == "original" and bool(clip.recipe.get("polished"))


def original_of(clip: Clip, clips: Sequence[Clip]) -> Clip | None:
    """The clip that `clip` is a duplicate of, if that is still among `clips`."""
    return next((other for other in clips if other.name == clip.recipe.get("copy_of") and other is not clip), None)


def origins_of(clip: Clip, clips: Sequence[Clip]) -> list[Clip]:
    """The clips that `clip` was written from, nearest first: it may come from another written action.

    Where that name is unknown or gone, the last is the first of `clips` with the same gait and variant.
    """
    line = [clip]
    while is_written(line[-1]) or is_polished(line[-1]):
        last, others = line[-1], [other for other in clips if other not in line]
        named = (other for other in others if other.name == last.recipe.get("written_from"))
        made = (other for other in others if last.gait and other.origin in ("generated", "repaired"))
        wanted = last.gait, last.variant or None, None
        alike = (other for other in made if (other.gait, other.variant or None, other.reference) == wanted)
        origin = next(named, None) or min(alike, key=lambda other: other.origin != "generated", default=None)
        if origin is None:
            break
        line.append(origin)
    return line[1:]


def polish_order(clip: Clip, clips: Sequence[Clip]) -> tuple[int, str]:
    """Of several polished clips, one that was written from another comes first. Names settle the rest."""
    return -sum(map(is_polished, origins_of(clip, clips))), clip.name


def polished_clips(
    clips: Sequence[Clip], left_out: Collection[str] = (), picks: Collection[str] = ()
) -> dict[str, Clip]:
    """The polished clip that takes the place of each clip that has one, by that clip's name. `picks` come first."""
    polished = [c for c in clips if is_polished(c) and c.name not in left_out]
    polished = [clip for clip in polished if clip.name in picks or not original_of(clip, clips)]
    found: dict[str, Clip] = {}
    for clip in sorted(polished, key=lambda clip: (clip.name not in picks, polish_order(clip, clips))):
        origins = origins_of(clip, clips)
        # An original plays by way of its repair, so to polish one is to polish the other.
        names = {origin.name for origin in origins}
        sources = {origin.source for origin in origins if origin.recipe.get("kind") == "repaired"}
        origins += [c for c in clips if c.name in sources or (c.recipe.get("kind") == "repaired" and c.source in names)]
        for origin in origins:
            if clip.reference == origin.reference and (clip.kind == "gait") == (origin.kind == "gait"):
                found.setdefault(origin.name, clip)
    return found


def grounded_variant(anatomy: Anatomy, clip: Clip, clips: Sequence[Clip]) -> Clip:
    """The grounded variant of `clip` among `clips`, or else a new one under a free name."""
    return _derived(grounded, "grounded", anatomy, clip, clips)


def mirror_image(anatomy: Anatomy, clip: Clip, clips: Sequence[Clip]) -> Clip:
    """The mirror image of `clip` among `clips`, or else a new one under a free name."""
    return _derived(mirrored, "mirror", anatomy, clip, clips)


def freely_named(clip: Clip, clips: Sequence[Clip]) -> Clip:
    name, taken = clip.name, {other.name.casefold() for other in clips}
    while name.casefold() in taken:
        name += "_2"
    return clip if name == clip.name else replace(clip, name=name)


def _derived(make: Callable[..., Clip], kind: str, anatomy: Anatomy, clip: Clip, clips: Sequence[Clip]) -> Clip:
    kept = (other for other in clips if other.source == clip.name and other.recipe.get("kind") == kind)
    found = min(kept, key=lambda other: "copy_of" in other.recipe, default=None)
    return found or freely_named(_made(make, anatomy, clip), clips)


# The preview assembles its graph again after every edited key.
@lru_cache(_CLIPS_CACHED)
def _made(make: Callable[..., Clip], anatomy: Anatomy, clip: Clip) -> Clip:
    return make(anatomy, clip)
