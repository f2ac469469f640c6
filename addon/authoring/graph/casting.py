"""Which clips an animal is driven with: its own gaits where they will serve, and generated ones for the rest.

There are three places, slow to fast, which a walk, a trot and a gallop usually fill.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import GRAVITY
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ..check import Limits, clip_findings
from ..check.single import words_of
from ..gait import GaitRecipe
from ..repair import RepairRecipe, cut_strides, repair
from ..repair.long_takes import is_long_take
from ..tools.posing import trunk_ends

_PLACES = {"walk": 0, "sneak": 0, "hop": 0, "trot": 1, "pace": 1, "amble": 1, "canter": 2, "gallop": 2, "bound": 2}
_USUAL_GAITS = ("walk", "trot", "gallop")
_USUAL_FROUDE = (0.2, 1.0, 4.0)
_PLAIN_NAMES = {"walk", "walking", "trot", "trotting", "run", "running", "gallop", "cycle", "loop", "forward", "fwd"}
# Below this Froude number any pattern of footfalls is the animal's way of walking.
_STROLLING = 0.25
# Neighbours closer in speed than the first ratio leave no room to change gait. A generated one keeps the second.
_LEAST_RATIO, _COMFORTABLE_RATIO = 1.22, 1.4
# A crouch of a tenth of the hip height is as unusual as twice or half the usual Froude number.
_CROUCH_WEIGHT = 7.0
# A graph plays between frames, where a hoof that is keyed to flip in one frame would swing through the ground.
_DRIVING_FPS = 120


@dataclass(frozen=True, eq=False)
class Cast:
    gaits: dict[int, Clip]
    """By place. One that was repaired for the purpose is not among the clips that it was chosen from."""
    clips: list[Clip]
    """All that a graph should be made from: the gaits, their variants, and the idles."""
    notes: tuple[str, ...]
    """Why own clips were passed over."""

    @property
    def has_own_gaits(self) -> bool:
        return _has_own(self.gaits)


def cast(anatomy: Anatomy, clips: Sequence[Clip], preferred: Collection[str] = ()) -> Cast:
    """The clips to drive with. Those named in `preferred` come first, then the animal's own, then generated ones."""
    own, notes = _own_gaits(anatomy, clips), []
    generated = [clip for clip in clips if clip.origin == "generated" and _is_plain_gait(clip)]

    def rank(clip: Clip) -> tuple[bool, bool, float]:
        is_preferred = clip.name in preferred or clip.source in preferred
        return not is_preferred, clip.origin == "generated", _oddness(anatomy, clip)

    gaits: dict[int, Clip] = {}
    for clip in sorted([*own, *generated], key=rank):
        place = place_of(anatomy, clip)
        if place in gaits:
            continue
        ready, fault = (clip, None) if clip.origin == "generated" else _made_ready(anatomy, clip)
        fault = fault or _clash(ready, place, gaits)
        if not fault:
            gaits[place] = ready
        elif clip.origin != "generated":
            notes.append(f"'{clip.source or clip.name}' is not used for driving: {fault}.")
    # With no own gait to keep clear of, the graph picks among the generated ones, which may be more than three.
    playing = list(gaits.values()) if _has_own(gaits) else generated
    playing = [*playing, *filter(_is_extra, clips)]
    names = {clip.name for clip in playing}
    grounded = [clip for clip in clips if clip.origin == "grounded" and clip.source in names]
    return Cast(gaits, [*playing, *grounded], tuple(notes))


def favoured(clips: Sequence[Clip], selected: Clip | None) -> list[str]:
    """What to prefer while `selected` is being worked on: all generated gaits if it is one, or else itself."""
    if selected and selected.origin == "grounded":
        selected = next((clip for clip in clips if clip.name == selected.source), None)
    if selected is None:
        return []
    return [clip.name for clip in clips if clip is selected or clip.origin == selected.origin == "generated"]


def missing_gaits(anatomy: Anatomy, gaits: dict[int, Clip], wanted: Sequence[GaitRecipe]) -> list[GaitRecipe]:
    """Those of `wanted` whose place is empty, each at a speed that fits between its neighbours, if there is one."""
    speeds = {place: clip.speed for place, clip in gaits.items()}
    places = {_PLACES.get(recipe.pattern.family, 0): recipe for recipe in reversed(wanted)}
    missing = []
    # The middle comes first, since it has the least room.
    for place in sorted(places.keys() - speeds.keys(), key=lambda place: place != 1):
        recipe = places[place]
        slower = max((speed for at, speed in speeds.items() if at < place), default=0.0)
        faster = min((speed for at, speed in speeds.items() if at > place), default=math.inf)
        if faster < slower * _LEAST_RATIO**2:
            continue
        usual = math.sqrt(recipe.pattern.froude * GRAVITY * anatomy.hip_height)
        low, high = slower * _COMFORTABLE_RATIO, faster / _COMFORTABLE_RATIO
        speeds[place] = min(max(usual, low), high) if low < high else math.sqrt(slower * faster)
        missing.append(recipe if speeds[place] == usual else replace(recipe, speed=speeds[place]))
    return missing


def place_of(anatomy: Anatomy, clip: Clip) -> int:
    is_strolling = clip.origin != "generated" and _froude(anatomy, clip) < _STROLLING
    return 0 if is_strolling else _PLACES.get(clip.gait or "", 0)


def _has_own(gaits: dict[int, Clip]) -> bool:
    return any(clip.origin != "generated" for clip in gaits.values())


def _own_gaits(anatomy: Anatomy, clips: Sequence[Clip]) -> list[Clip]:
    """The repaired gaits, and the originals that have no repaired clip yet. A long take gives its strides."""
    own = [clip for clip in clips if clip.origin == "repaired"]
    covered = {clip.source for clip in own}
    for clip in clips:
        if clip.origin == "original" and clip.name not in covered:
            own += cut_strides(anatomy, clip, _DRIVING_FPS) if is_long_take(anatomy, clip) else [clip]
    return [clip for clip in own if _is_plain_gait(clip) and "grounded" not in words_of(clip.name)]


def _is_plain_gait(clip: Clip) -> bool:
    goes_forward = clip.velocity[1] < -abs(clip.velocity[0])
    return clip.gait not in (None, "idle") and not clip.variant and goes_forward


def _is_extra(clip: Clip) -> bool:
    """Whether a graph may use it beside the gaits: an idle, a look pose, a turn or a family's member."""
    is_made = clip.origin not in ("original", "grounded") and clip.recipe.get("kind") != "take"
    return is_made and not _is_plain_gait(clip)


def _froude(anatomy: Anatomy, clip: Clip) -> float:
    return clip.speed**2 / (GRAVITY * anatomy.hip_height)


def _oddness(anatomy: Anatomy, clip: Clip) -> float:
    """How unlike the everyday gait of its place a clip is: by its speed, its crouch, its footfalls and its name."""
    place, skeleton = place_of(anatomy, clip), anatomy.skeleton
    now, rest = (trunk_ends(anatomy, model)[..., 2] for model in (skeleton.to_model(clip.poses), skeleton.model_rest))
    crouch = abs(float(now.mean() - rest.mean())) / anatomy.hip_height
    words = words_of(clip.source or clip.name)
    is_plainly_named = bool(_PLAIN_NAMES.intersection(words))
    return (
        abs(math.log(_froude(anatomy, clip) / _USUAL_FROUDE[place]))
        + _CROUCH_WEIGHT * crouch
        + (clip.gait != _USUAL_GAITS[place])
        + 2 * (not is_plainly_named)
        + sum(word not in _PLAIN_NAMES for word in words)
    )


def _made_ready(anatomy: Anatomy, clip: Clip) -> tuple[Clip, str | None]:
    """An own gait, repaired, and why it will not serve even so."""
    try:
        ready = repair(anatomy, clip, RepairRecipe(fps=_DRIVING_FPS)) if clip.origin == "original" else clip
    except FootfallError as error:
        return clip, str(error).rstrip(".")
    if not (ready.loop and _is_plain_gait(ready)):
        return ready, "it does not loop straight ahead"
    faults = [found for found in clip_findings(anatomy, ready, Limits()) if found.kind in ("slip", "sink")]
    return ready, f"even repaired, its {faults[0].kind} is {faults[0].value:.1f}%" if faults else None


def _clash(clip: Clip, place: int, gaits: dict[int, Clip]) -> str | None:
    for at, other in gaits.items():
        slower, faster = (other, clip) if at < place else (clip, other)
        if faster.speed < _LEAST_RATIO * slower.speed:
            way = "faster" if at < place else "slower"
            return f"at {clip.speed:.2f} m/s it is not clearly {way} than '{other.name}' at {other.speed:.2f} m/s"
    return None
