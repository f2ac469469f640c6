"""What each clip is to the graph's actions: its own name, a behaviour that it stands in for, or a part of a posture."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import NamedTuple

from ....runtime import Anatomy, Clip
from ....runtime.arrays import Array
from ....runtime.graph.sync import stride_count
from ..actions.bridges import BRIDGE, bridge, nearest, needs_bridge
from ..actions.falling import fall_role
from ..check.joints import gaps
from ..check.single import words_of
from ..memo import Memo
from .own_idle import Named, own_idles, own_name

PLAYS = "plays"
"""In an original's recipe: the behaviour that the animator chose for it, or "" for none."""
IN, LOOP, OUT, FROM = "in", "loop", "out", "from_"
"""The parts of a posture. The last begins the part that leads from another, as in `from_sit`."""
BEHAVIOUR, DEATH = "behaviour", "death"

_WORDS = {
    "death": r"death|die[sd]?|dying|dead",
    "sleep": r"sleep\w*|asleep|nap",
    "sit": r"sit(s|ting|down)?|seated",
    "lie": r"lie(s|down)?|lying|lay(ing|down)?",
    "eat": r"eat(s|ing)?|graz\w+|feed(ing)?",
    "drink": r"drink\w*",
    "attack": r"attack\w*|bit(e|ing)|kick\w*|swipe|claw|butt?|headbutt|gore|slash|strike|pounce",
    "flinch": r"flinch\w*|hit|hitreact|gethit|hurt|damaged?",
    "shake": r"shak(e|ing)",
    "call": r"call|howl\w*|bark\w*|roar\w*|neigh|whinny|growl|meow|moo|bleat|trumpet",
}
_GETTING_UP = re.compile(r"\b(to (idle|stand)\w*|(get|stand|wake) ?up|end|exit|out|stop)$")
MATCHABLE = tuple(sorted(_WORDS))
_POSTURES, _ON_THE_GROUND = ("sit", "lie", "sleep", "eat", "drink"), ("sit", "lie", "sleep")
# Two poses meet if they are within this share of the way from standing to the posture.
_MEETS = 0.4
_ROLE = "role"
# A clip that has more strides than this, and does not loop, is a long take of a gait.
_MOST_STRIDES = 2
# A number or a letter at the end of a name, as in `Bite.001`, `bite2` and `Bite_B`.
_NUMBERING = re.compile(r"(?<=.)([ ._-]*\d+|[ ._-][a-z])$")

_bridges = Memo[Clip]()


class Role(NamedTuple):
    actions: tuple[str, ...]
    """The names that it answers to, the main one first."""
    part: str = ""
    """Blank for a clip that is a whole action."""


def role_of(clip: Clip) -> Role | None:
    """None for a gait, a standing idle, a take, and what a motion state plays."""
    recipe = clip.recipe
    if _ROLE in recipe:
        return Role(tuple(recipe[_ROLE][0]), recipe[_ROLE][1])
    if recipe.get("kind") in (BEHAVIOUR, BRIDGE):
        action, part = recipe["action"], recipe["part"]
        if part in (IN, LOOP, OUT) or part.startswith(FROM):
            return Role((action,), part)
        return Role((action, f"{action}_{part}") if part in ("left", "right") else (action,))
    if clip.kind not in ("one_shot", "hold") or clip.origin == "grounded" or fall_role(clip):
        return None
    if recipe.get("kind") in ("jump", "look", "take", "start", "stop") or clip.name == "take":
        return None
    # What Footfall makes and gives a gait, such as the rows of brace poses, serves some other node.
    if clip.gait and not _is_own(clip):
        return None
    if clip.gait not in (None, "idle") and stride_count(clip) > _MOST_STRIDES:
        return None
    return Role((str(recipe.get("action")),) if recipe.get("kind") == "rear" else _names(clip))


def is_death(role: Role | None) -> bool:
    """Whether it is that of a whole death, from standing."""
    return bool(role and DEATH in role.actions and not role.part)


def match_of(clip: Named) -> str | None:
    """The behaviour that one of the animator's clips stands in for: as they chose, or else as its name says."""
    if not _is_own(clip) or clip.kind not in ("one_shot", "hold", "idle"):
        return None
    if PLAYS in clip.recipe:
        return str(clip.recipe[PLAYS]) or None
    words = words_of(own_name(clip))
    found = (name for name, pattern in _WORDS.items() if any(re.fullmatch(pattern, word) for word in words))
    if _GETTING_UP.search(" ".join(words)) and clip.kind != "idle":
        return None
    return next((name for name in found if name in _POSTURES or clip.kind != "idle"), None)


def joined(anatomy: Anatomy, clips: Sequence[Clip], may_make: bool = True) -> list[Clip]:
    """`clips`, with the animator's postures put together, and without the generated behaviours that theirs replace.

    With `may_make`, each posture gets the ways in, out, across and into a death that it lacks.
    """
    chosen = {clip.name: {PLAYS: clip.recipe[PLAYS]} for clip in clips if PLAYS in clip.recipe}
    clips = [
        replace(c, recipe=c.recipe | chosen[c.source]) if c.origin == "repaired" and c.source in chosen else c
        for c in clips
    ]
    mended = {clip.source for clip in clips if clip.origin == "repaired"}
    idles = own_idles(clip for clip in clips if not match_of(clip))
    stance = idles[0].poses[0] if idles else anatomy.at_ease.skeleton.rest
    own = [clip for clip in clips if _is_own(clip) and clip.name not in mended and not clip.reference]
    roles = _posture_roles(anatomy, [clip for clip in own if clip not in idles], stance)
    marked = [replace(clip, recipe=clip.recipe | {_ROLE: roles[clip]}) if clip in roles else clip for clip in clips]
    replaced = {action for clip in marked if _is_own(clip) and (role := role_of(clip)) for action in role.actions}
    stored = [clip for clip in marked if clip.recipe.get("kind") == BRIDGE]
    kept = [
        c
        for c in marked
        if c not in stored and not (c.recipe.get("kind") == BEHAVIOUR and c.recipe["action"] in replaced)
    ]
    for action, part, start, end in _missing(anatomy, kept):
        key = action, part, *(loop.name for loop in (end or start,) if loop)
        if same := [clip for clip in stored if (clip.recipe["action"], clip.recipe["part"], clip.source) == key]:
            kept.append(same[0])
            continue
        loops = start, end, idles[0] if idles else None
        if may_make and ((start and end) or needs_bridge(anatomy, *loops)):
            inputs = anatomy, loops
            kept.append(_bridges.get((action, part), inputs, partial(bridge, anatomy, action, part, *loops)))
    return kept


def _is_own(clip: Named) -> bool:
    return clip.origin in ("original", "repaired")


def _names(clip: Clip) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (match_of(clip), _NUMBERING.sub("", own_name(clip).lower())))))


def _posture_roles(anatomy: Anatomy, own: Sequence[Clip], stance: Array) -> dict[Clip, Role]:
    """Loops that are no standing idle are postures. So is a hold that some other clip gets up from."""

    def gap(one: Array, other: Array) -> float:
        return float(gaps(anatomy, one, other).mean())

    def meets(pose: Array, wanted: Array, posture: Clip) -> bool:
        return gap(pose, wanted) < _MEETS * gap(stance, posture.poses[-1])

    loops = [
        clip for clip in own if clip.kind == "idle" and not fall_role(clip) and match_of(clip) in (None, *_POSTURES)
    ]
    shots = [clip for clip in own if clip.kind in ("one_shot", "hold") and match_of(clip) != DEATH]
    roles = {clip: Role(_names(clip), LOOP) for clip in loops}
    for shot in shots:
        first, last = shot.poses[0], shot.poses[-1]
        leaves, enters = (
            min((c for c in loops if meets(pose, c.poses[0], c)), key=lambda c: gap(pose, c.poses[0]), default=None)
            for pose in (first, last)
        )
        if enters and leaves and enters is not leaves:
            roles[shot] = Role(_names(enters), FROM + _names(leaves)[0])
        elif enters and not leaves and meets(first, stance, enters):
            roles[shot] = Role(_names(enters), IN)
        elif leaves and not enters and meets(last, stance, leaves):
            roles[shot] = Role(_names(leaves), OUT)
    for hold, shot in permutations([shot for shot in shots if shot not in roles], 2):
        rises = meets(shot.poses[0], hold.poses[-1], hold) and meets(shot.poses[-1], stance, hold)
        if hold.kind == "hold" and rises and not {hold, shot} & roles.keys():
            roles |= {hold: Role(_names(hold), IN), shot: Role(_names(hold), OUT)}
    return roles


def _missing(anatomy: Anatomy, clips: Sequence[Clip]) -> list[tuple[str, str, Clip | None, Clip | None]]:
    """Each part that a posture lacks: its action, its name, and the clips that it starts and ends at."""
    parts = {(role.actions[0], role.part): clip for clip in clips if (role := role_of(clip)) and role.part}
    loops = {action: clip for (action, part), clip in parts.items() if part == LOOP}
    wanted: list[tuple[str, str, Clip | None, Clip | None]] = []
    for action, loop in loops.items():
        wanted += [(action, IN, None, loop), (action, OUT, loop, None)]
    for one, other in permutations([action for action in _ON_THE_GROUND if action in loops], 2):
        if _is_own(loops[one]) or _is_own(loops[other]):
            wanted.append((other, FROM + one, loops[one], loops[other]))
    if deaths := [clip for clip in clips if is_death(role_of(clip)) and not (clip.loop or clip.reference)]:
        resting = ((action, loops[action]) for action in _ON_THE_GROUND if action in loops)
        wanted += [(DEATH, FROM + action, loop, nearest(anatomy, loop, deaths)) for action, loop in resting]
    return [each for each in wanted if each[:2] not in parts]
