"""Guessing whether one of the animator's clips is a gait, an idle, a one-shot, a hold or a pose."""

import re
from dataclasses import replace

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.clip import LOOPING_KINDS, Clip, ClipKind
from ..check.single import words_of
from ..posing.body import trunk_ends
from ..rig.following import GAINED_FRAME, landmarks
from ..timing.retiming import cut
from .report import analyse

# Hints in a name, strongest first. Each matches the start of a word.
_HINTS: tuple[tuple[ClipKind, str], ...] = (
    ("idle", r"loop|cycle"),
    ("hold", r"death|dead|die\b|dies\b|dying"),
    (
        "one_shot",
        r"attack|bite|biting|hit|hurt|damage|react|flinch|jump|leap|pounce|kick|swipe|headbutt|rear|roar|howl|bark"
        r"|neigh|shake|spawn|dodge|land|start|stop|begin|end\b|enter|exit|to\b",
    ),
    ("idle", r"idle|idling|breath|stand|sleep|rest|eat|graz|drink|swim|fly|wag|pant|wait"),
)
_GAIT_WORDS = r"walk|trot|run|gallop|canter|pace|amble|bound|hop|sprint|sneak|crawl|limp|turn|strafe|loop|cycle"
# As shares of the body length: a clip that moves less is a pose, and a one-shot goes at least this far from its start.
_STILL, _EXCURSION = 1e-3, 0.08
# In units of sqrt(g * hip height): an idle's head and trunk are never faster.
_SUDDEN = 0.22
# In units of sqrt(hip height / g), about 4 s for a wolf: a longer clip that ends as it began is an idle.
_LONGEST_ONE_SHOT = 16
# A trunk that ends this many hip heights below where it began has lain down, or fallen.
_LOWERED = 0.2


def with_kind(anatomy: Anatomy, clip: Clip, kind: ClipKind | None = None) -> Clip:
    """An analysed clip as the `kind` that the animator chose, or else as the one that it seems to be."""
    guess = guess_kind(anatomy, clip)
    return clip if kind is None and guess == "gait" else _as_kind(anatomy, clip, kind or guess)


def guess_kind(anatomy: Anatomy, clip: Clip) -> ClipKind:
    """For an analysed clip, which is a loop if it ends as it began."""
    words = " ".join(words_of(clip.name))
    hint = next((kind for kind, pattern in _HINTS if re.search(rf"\b({pattern})", words)), None)
    is_set_to_repeat = bool(clip.recipe.get("repeats"))
    if clip.kind == "gait" and (is_set_to_repeat or hint in (None, "idle") or re.search(_GAIT_WORDS, words)):
        return "gait"
    if is_set_to_repeat:
        return "idle"
    points = landmarks(anatomy, clip.poses)
    moves = max(length(points - points[0]).max(), np.ptp(clip.poses[:, [0, anatomy.body]], axis=0).max())
    if moves < _STILL * anatomy.body_length and not _has_moving_curves(clip):
        return "pose"
    if hint in ("hold", "one_shot"):
        return hint
    if not clip.loop:
        heights = trunk_ends(anatomy, anatomy.skeleton.to_model(clip.poses[[0, -1]]))[..., 2].mean(1)
        return "hold" if heights[0] - heights[1] > _LOWERED * anatomy.hip_height else "one_shot"
    return "idle" if hint or not _is_one_burst(anatomy, clip, points) else "one_shot"


def _as_kind(anatomy: Anatomy, clip: Clip, kind: ClipKind) -> Clip:
    """An analysed clip with the loop flag, gait and contacts that go with `kind`."""
    loop = kind in LOOPING_KINDS
    if clip.recipe.get(GAINED_FRAME) and not loop:
        clip = replace(cut(clip, 0, 1 - 1 / clip.frames, loop=False), recipe=clip.recipe | {GAINED_FRAME: False})
    if loop != clip.loop or (kind == "gait") != (clip.kind == "gait"):
        clip = analyse(anatomy, replace(clip, loop=loop, gait=None)).clip
    if kind == "gait":
        return clip if clip.kind == "gait" else replace(clip, gait=clip.name.lower())
    gait = clip.gait if clip.gait == kind else None
    return replace(clip, kind=kind, gait=gait, variant=None, velocity=(0.0, 0.0), turn_rate=0.0)


def _has_moving_curves(clip: Clip) -> bool:
    return any(np.ptp(values, axis=0).max() > _STILL for values in clip.curves.values())


def _is_one_burst(anatomy: Anatomy, clip: Clip, points: Array) -> bool:
    """Whether the head, trunk or legs move far and fast, once. A tail or an ear may do that in any idle."""
    skeleton = anatomy.skeleton
    counted = np.ones(len(skeleton), bool)
    for chain in filter(None, (anatomy.tail, *anatomy.danglers)):
        counted &= ~skeleton.subtree(chain[0])
    points = points[:, counted[1:]].reshape(len(points), -1, 3)
    away, speed = length(points - points[0]).max(1), length(np.diff(points, axis=0)).max() * clip.fps
    is_far = away > away.max() / 2
    bursts = np.count_nonzero(is_far[1:] & ~is_far[:-1])
    is_sudden = away.max() > _EXCURSION * anatomy.body_length and speed > _SUDDEN * anatomy.unit_speed
    return bool(is_sudden and bursts <= 2 and clip.duration < _LONGEST_ONE_SHOT * anatomy.beat)
