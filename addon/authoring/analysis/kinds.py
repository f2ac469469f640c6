"""Guessing whether one of the animator's clips is a gait, an idle, a one-shot, a hold or a pose."""

import re
from dataclasses import replace

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.clip import LOOPING_KINDS, Clip, ClipKind
from ....runtime.graph.sync import stride_count
from ..check.single import words_of
from ..posing.body import trunk_ends
from ..rig.following import GAINED_FRAME, landmarks
from ..timing.retiming import cut
from .naming import names_a_gait
from .report import analyse

# Hints in a name, strongest first. Each matches the start of a word.
_HINTS: tuple[tuple[ClipKind, str], ...] = (
    ("idle", r"loop|cycle"),
    ("hold", r"death|dead|die\b|dies\b|dying"),
    (
        "one_shot",
        r"attack|bite|biting|hit|hurt|damage|react|flinch|jump|leap|pounce|kick|swipe|headbutt|rear|roar|howl|bark"
        r"|neigh|shake|spawn|dodge|land|start|stop|begin|end\b|enter|exit|to\b"
        r"|impact|stagger|knock|recoil|pain|wound|turn",
    ),
    ("idle", r"idle|idling|breath|stand|sleep|rest|eat|graz|drink|swim|paddl|fly|wag|pant|wait"),
)
_CYCLE_WORDS = r"turn|loop|cycle"
_LEAP_WORDS = r"jump|leap|pounce"
_OFF_GROUND_WORDS = r"\b(swim|paddl|fly|glid|float|hover)"
# As shares of the body length: a clip that moves less is a pose, and a one-shot goes at least this far from its start.
_STILL, _EXCURSION = 1e-3, 0.08
# Body lengths a second: an idle's head and trunk are never faster. A model's size says little of its timing.
_SUDDEN = 0.8
# Seconds: a longer clip that ends as it began is an idle.
_LONGEST_ONE_SHOT = 4.0
# A jolt goes at least this many body lengths, and most of the way within these seconds and this share of its clip.
_JOLT, _JOLT_SECONDS, _JOLT_SHARE = 0.025, 0.3, 0.25
# Body lengths from the ground.
_AFLOAT = 0.08
# Feet that are down for less than this share of a stride are running, which covers at least this many body lengths.
_RUNNING_DUTY, _SHORTEST_RUN = 0.4, 0.8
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
    if clip.kind == "gait" and _stays_a_gait(anatomy, clip, words, is_doubted=hint in ("hold", "one_shot")):
        return "gait"
    if clip.recipe.get("repeats"):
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
    is_one_shot = not (hint or _is_afloat(anatomy, clip)) and _is_one_burst(anatomy, clip, points)
    return "one_shot" if is_one_shot else "idle"


def _stays_a_gait(anatomy: Anatomy, clip: Clip, words: str, is_doubted: bool) -> bool:
    """Whether a clip that steps like a gait is one. A name that `is_doubted` counts only where the feet allow it."""
    if names_a_gait(clip.name):
        return True
    if re.search(_OFF_GROUND_WORDS, words) or _only_rocks(anatomy, clip):
        return False
    if not is_doubted or clip.recipe.get("repeats") or re.search(_CYCLE_WORDS, words):
        return True
    # A one-shot starts or ends on all fours, unless it is a leap out of a run.
    heights = anatomy.sole_points(anatomy.skeleton.to_model(clip.poses[[0, -1]]))[..., 2].min(-1)
    stands = heights.max(1).min() < _AFLOAT * anatomy.body_length
    return clip.loop and not (stands or re.search(_LEAP_WORDS, words))


def _only_rocks(anatomy: Anatomy, clip: Clip) -> bool:
    """Whether its feet are in the air as much as in a run, though it hardly gets anywhere."""
    stride = clip.speed * clip.duration / stride_count(clip) / anatomy.body_length
    is_mostly_up = clip.planted(clip.phases).mean() < _RUNNING_DUTY
    return bool(clip.loop and is_mostly_up and not clip.turn_rate and stride < _SHORTEST_RUN)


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


def _is_afloat(anatomy: Anatomy, clip: Clip) -> bool:
    """Whether the feet never stand on the ground together, as in a swim or a flight."""
    heights = anatomy.skinned_soles(anatomy.skeleton.model_of(anatomy.sole_bones, clip.poses))[..., 2].min(-1)
    return bool(np.abs(heights).max(1).min() > _AFLOAT * anatomy.body_length)


def _is_one_burst(anatomy: Anatomy, clip: Clip, points: Array) -> bool:
    """Whether the head, trunk or legs move far and fast, or with a jolt, once. A tail or an ear may in any idle."""
    skeleton = anatomy.skeleton
    counted = np.ones(len(skeleton), bool)
    for chain in filter(None, (anatomy.tail, *anatomy.danglers)):
        counted &= ~skeleton.subtree(chain[0])
    points = points[:, counted[1:]].reshape(len(points), -1, 3)
    away, speed = length(points - points[0]).max(1), length(np.diff(points, axis=0)).max() * clip.fps
    is_far = away > away.max() / 2
    bursts = np.count_nonzero(is_far[1:] & ~is_far[:-1])
    size = anatomy.body_length
    is_sudden = away.max() > _EXCURSION * size and speed > _SUDDEN * size
    onset = np.argmax(away > 0.8 * away.max()) - np.argmax(away > 0.1 * away.max()) + 1
    is_jolt = away.max() > _JOLT * size and onset < min(_JOLT_SECONDS * clip.fps, _JOLT_SHARE * clip.frames)
    return bool(((is_sudden and bursts <= 2) or (is_jolt and bursts == 1)) and clip.duration < _LONGEST_ONE_SHOT)
