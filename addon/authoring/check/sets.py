"""Faults between clips: those that are blended, and those that follow one another."""

from collections.abc import Sequence

import numpy as np

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.arrays import Array
from ....runtime.clip import Clip
from ....runtime.graph.sync import footfalls, lag_behind, stride_count
from ..timing.travel import in_place
from .findings import Finding, Limits
from .joints import gaps
from .single import foot_of, words_of

_OUT_OF_STEP = 0.5


def implied_blend_spaces(clips: Sequence[Clip]) -> list[list[Clip]]:
    """The members of each family."""
    families: dict[str, list[Clip]] = {}
    for clip in clips:
        if clip.recipe.get("family") and clip.origin == "generated":
            families.setdefault(clip.recipe["family"], []).append(clip)
    return list(families.values())


def implied_transitions(clips: Sequence[Clip]) -> list[tuple[Clip, Clip]]:
    """A clip called `sit_to_walk` follows `sit` and leads to `walk`, where there are such clips."""
    named = {tuple(words_of(clip.name)): clip for clip in sorted(clips, key=lambda clip: -len(clip.name))}
    pairs = []
    for clip in clips:
        words = tuple(words_of(clip.name))
        if "to" in words:
            at = words.index("to")
            pairs += [(named.get(words[:at]), clip), (clip, named.get(words[at + 1 :]))]
    return [(before, after) for before, after in pairs if before and after]


def blend_findings(anatomy: Anatomy, space: Sequence[Clip], limits: Limits, synced: bool = False) -> list[Finding]:
    """The clips of `space` that step out of time with the one that most agree with.

    In a `synced` space the player lines the clips up, so only their patterns have to agree.
    """
    stepping = [clip for clip in space if clip.loop and clip.gait not in (None, "idle") and all(clip.contacts)]
    if not stepping:
        return []
    apart = np.array([[_apart(clip, other, synced) for other in stepping] for clip in stepping])
    usual = int(apart.max(-1).sum(0).argmin())
    other, findings = stepping[usual].name, []
    for clip, feet in zip(stepping, apart[:, usual], strict=True):
        foot, value = int(feet.argmax()), 100 * float(feet.max())
        if round(value, 2) > limits.footfalls:
            phase, bone = clip.contacts[foot][0][0], anatomy.skeleton.names[anatomy.feet[foot]]
            can_align = not synced and 100 * _apart(clip, stepping[usual], True).max() <= limits.footfalls
            is_possible = can_align and stride_count(clip) == stride_count(stepping[usual])
            repair = {"align_with": other} if is_possible else None
            found = Finding("footfalls", clip.name, phase, bone, FEET[foot], value, limits.footfalls, repair, other)
            findings.append(found)
    return findings


def _apart(clip: Clip, other: Clip, synced: bool) -> Array:
    """`[foot]` shares of a stride between the middles of the contacts, which a longer stance does not move."""
    if not synced and stride_count(clip) != stride_count(other):
        return np.full(len(FEET), _OUT_OF_STEP)
    offsets = np.angle(footfalls(clip) * footfalls(other).conj()) / (2 * np.pi) - synced * lag_behind(clip, other)
    return np.abs((offsets + 0.5) % 1 - 0.5)


def transition_findings(anatomy: Anatomy, before: Clip, after: Clip, limits: Limits) -> list[Finding]:
    """Reported on whichever clip is no loop, since a loop's ends are not free to change."""
    gap = gaps(anatomy, in_place(anatomy, before).poses[-1], in_place(anatomy, after).poses[0])
    bone, value = int(gap.argmax()), float(gap.max())
    if round(value, 2) <= limits.transition:
        return []
    clip, phase, other = (after, 0.0, before) if before.loop and not after.loop else (before, 1.0, after)
    name, foot = anatomy.skeleton.names[bone], foot_of(anatomy, bone)
    return [Finding("transition", clip.name, phase, name, foot, value, limits.transition, None, other.name)]
