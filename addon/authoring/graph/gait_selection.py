"""Which clip fills each gait, and why. Nothing else ranks clips.

The order is: a pick, polished work, the animal's own gaits, and generated ones. An animal with gaits of its own has one
for each of the three `speed_slots`. One with none plays every generated gait whose speed is clear of the others'.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ..check import Limits, clip_findings
from ..check.single import words_of
from ..memo import Memo
from ..repair import RepairRecipe, cut_strides, repair
from ..repair.long_takes import is_long_take
from ..timing.rates import driving_rate, on_scene_frames
from .gait_set import are_as_fast, goes_forward, is_plain_gait, look_of
from .replacements import freely_named, is_polished, is_written, original_of, origins_of, polish_order, polished_clips
from .speed_slots import LEAST_RATIO, PLACES, USUAL_GAITS, oddness, place_of

_CLIPS_CACHED = 64


@dataclass(frozen=True)
class GaitRequest:
    """What bears on the choice besides the clips. Clips are given by name."""

    picks: Mapping[str, str] = field(default_factory=dict)
    """The animator's clip for a gait. An original stands for its repair."""
    preferred: Collection[str] = ()
    """These come before all others, for one run."""
    left_out: Collection[str] = ()
    """These do not ship, so they fill no gait and are not made again."""
    fps: float = 30
    """The scene's frame rate."""
    may_make: bool = True
    """Whether repairs and variants that are missing may be made."""


class Candidate(NamedTuple):
    name: str
    """Of a clip that the rig has: an original stands for a repair that is yet to be kept."""
    why_not: str
    is_faulty: bool = False
    """Whether it is one of the animal's own, and lost by its speed or its feet rather than to a better clip."""


class Choice(NamedTuple):
    gait: str
    clip: Clip | None
    """None if no candidate will serve. A repair that was made for the purpose is not among the rig's clips."""
    reason: str
    others: tuple[Candidate, ...] = ()
    is_picked: bool = False


@dataclass(frozen=True, eq=False)
class Selection:
    choices: tuple[Choice, ...]
    """Slowest first."""
    has_own_gaits: bool

    @property
    def gaits(self) -> list[Clip]:
        return [choice.clip for choice in self.choices if choice.clip]

    @property
    def by_place(self) -> dict[int, Clip]:
        return {PLACES.get(choice.gait, 0): choice.clip for choice in self.choices if choice.clip}

    @property
    def notes(self) -> tuple[str, ...]:
        """Why own clips were passed over."""
        others = (other for choice in self.choices for other in choice.others if other.is_faulty)
        return tuple(f"'{other.name}' is not used for driving: {other.why_not}." for other in others)


class _Tier(IntEnum):
    POLISHED = 0
    OWN = 1
    GENERATED = 2
    SPARE = 3


@dataclass(frozen=True, eq=False)
class _Entry:
    clip: Clip
    name: str
    """As in `Candidate`."""
    gait: str
    tier: _Tier
    order: tuple[float, ...]
    """Within its tier."""
    is_own: bool
    """Whether it is, or stands in for, a gait that Footfall did not generate."""
    reason: str
    """Why it plays, if it does."""
    why_not: str = ""
    """Why it does not, where there is more to say than that another is better."""
    needs_repair: bool = False
    is_picked: bool = False
    is_preferred: bool = False

    @property
    def place(self) -> int:
        return PLACES.get(self.gait, 0)


def select_gaits(anatomy: Anatomy, clips: Sequence[Clip], request: GaitRequest | None = None) -> Selection:
    request = request or GaitRequest()
    chosen: dict[str, _Entry] = {}
    others: dict[str, list[Candidate]] = {}
    entries = _with_picks(anatomy, _entries(anatomy, clips, request), request)
    for entry in sorted(entries, key=lambda e: (not e.is_preferred, not e.is_picked, e.tier, e.order, e.name)):
        rival = _rival(entry, chosen)
        if entry.name in request.left_out:
            loser = Candidate(entry.name, "it is not ticked for export")
        elif rival:
            loser = Candidate(entry.name, _why_beaten(entry, rival))
        else:
            ready, fault = _made_ready(anatomy, entry, request.fps)
            if not (fault := fault or _clash(ready, chosen)):
                is_new = ready.clip not in clips and ready.clip.origin == "repaired"
                chosen[entry.gait] = replace(ready, clip=freely_named(ready.clip, clips)) if is_new else ready
                continue
            loser = Candidate(entry.name, fault, entry.is_own and entry.tier != _Tier.SPARE)
        others.setdefault((rival or entry).gait, []).append(loser)
    choices = [
        Choice(gait, entry.clip, entry.reason, tuple(others.pop(gait, ())), entry.is_picked)
        for gait, entry in sorted(chosen.items(), key=lambda pair: pair[1].clip.speed)
    ]
    for gait, losers in others.items():
        at = sum(PLACES.get(choice.gait, 0) <= PLACES.get(gait, 0) for choice in choices)
        choices.insert(at, Choice(gait, None, "no clip will serve", tuple(losers)))
    return Selection(tuple(choices), any(entry.is_own and entry.tier != _Tier.SPARE for entry in chosen.values()))


def on_trial(anatomy: Anatomy, clips: Sequence[Clip], request: GaitRequest, selected: Clip | None) -> GaitRequest:
    """The request while `selected` is previewed: it plays, and so do all generated gaits if it is one."""
    if selected and selected.origin == "grounded":
        selected = next((clip for clip in clips if clip.name == selected.source), None)
    if selected is None:
        return request
    alike = [clip.name for clip in clips if clip is selected or clip.origin == selected.origin == "generated"]
    picks = {gait: name for gait, name in request.picks.items() if name != selected.name}
    picks |= {entry.gait: entry.name for entry in _entries(anatomy, clips, request) if entry.name == selected.name}
    return replace(request, picks=picks, preferred=alike)


def _entries(anatomy: Anatomy, clips: Sequence[Clip], request: GaitRequest) -> list[_Entry]:
    """Every clip that could fill a gait. A polished one ranks just ahead of the clip that it was written from."""
    repaired = {clip.source for clip in clips if clip.origin == "repaired" and clip.name not in request.left_out}
    entries = [
        _entry(anatomy, gait, clip, clips, request)
        for clip in clips
        if is_polished(clip) or clip.origin != "original" or clip.name not in repaired
        for gait in _gaits_in(anatomy, clip, clips, request)
    ]
    # A family stands in for a gait that has no plain clip.
    plain = {entry.clip.gait for entry in entries if not entry.clip.variant}
    entries = [entry for entry in entries if not (entry.clip.variant and entry.clip.gait in plain)]
    replaced = polished_clips(clips, request.left_out)
    best_first = sorted(entries, key=lambda entry: (entry.tier, entry.order, entry.name))
    return [_with_polish(entry, best_first, replaced, clips) for entry in entries]


def _gaits_in(anatomy: Anatomy, clip: Clip, clips: Sequence[Clip], request: GaitRequest) -> list[Clip]:
    """The clip itself, the strides of a long take, or nothing."""
    if clip.origin not in ("original", "repaired", "generated") or clip.recipe.get("kind") == "take":
        return []
    source = next((other for other in clips if other.name == clip.source and clip.origin == "repaired"), clip)
    # A repair that closed a loop is a gait, unless the animator has since said that its source is none.
    if clip.kind != "gait" or source.recipe.get("chosen_kind", "gait") != "gait":
        return []
    if any(origin.origin in ("grounded", "additive") for origin in origins_of(clip, clips)):
        return []
    if _needs_repair(clip, clips, request) and (strides := _strides(anatomy, clip, request.fps)) is not None:
        return [stride for stride in strides if is_plain_gait(stride)]
    if clip.origin != "generated" and not is_polished(clip) and "grounded" in words_of(clip.name):
        return []
    is_member = clip.variant == "blend" and not look_of(clip) and goes_forward(clip)
    # A repair closes a cycle that does not end as it began.
    closed = replace(clip, loop=True) if not clip.loop and _needs_repair(clip, clips, request) else clip
    return [clip] if is_plain_gait(closed) or is_member else []


def _needs_repair(clip: Clip, clips: Sequence[Clip], request: GaitRequest) -> bool:
    """An original whose repair is left out plays as it is."""
    has_repair = any(other.origin == "repaired" and other.source == clip.name for other in clips)
    return clip.origin == "original" and request.may_make and not (is_polished(clip) or has_repair)


def _entry(anatomy: Anatomy, clip: Clip, kept: Clip, clips: Sequence[Clip], request: GaitRequest) -> _Entry:
    """`kept` is the rig's clip: `clip` itself, or the long take that it was cut from."""
    is_preferred = kept.name in request.preferred or (clip.origin == "repaired" and clip.source in request.preferred)
    if clip.origin == "generated":
        is_plainly_named = clip.name in (clip.gait, f"{clip.gait}_generated")
        order: tuple[float, ...] = (clip.gait not in USUAL_GAITS, not is_plainly_named, oddness(anatomy, clip))
        entry = _Entry(clip, kept.name, str(clip.gait), _Tier.GENERATED, order, False, "generated")
    else:
        gait, order = USUAL_GAITS[place_of(anatomy, clip)], (oddness(anatomy, clip),)
        entry = _Entry(clip, kept.name, gait, _Tier.OWN, order, True, "your own, repaired")
    entry = replace(entry, is_preferred=is_preferred, needs_repair=_needs_repair(clip, clips, request))
    if clip.origin == "original" and not entry.needs_repair:
        entry = replace(entry, tier=_Tier.SPARE, reason="your own, as it is", why_not="it has no repair that ships")
    if clip.variant:
        return replace(entry, tier=_Tier.SPARE, reason="from its family, for want of a plain clip")
    source = next((other for other in clips if other.name == clip.source and clip.origin == "repaired"), kept)
    if original := original_of(kept, clips) or original_of(source, clips):
        return replace(entry, tier=_Tier.SPARE, why_not=f"it is a copy of '{original.name}'")
    if is_polished(clip):
        return replace(entry, tier=_Tier.POLISHED, reason="polished on your controls", why_not="")
    if is_polished(source):
        return replace(entry, tier=_Tier.SPARE, why_not=f"'{source.name}' is polished, and plays with no repair")
    if is_written(source) and origins_of(source, clips):
        return replace(entry, tier=_Tier.SPARE, why_not="it has not been changed since it was written to the controls")
    return entry


def _with_polish(entry: _Entry, best_first: list[_Entry], replaced: dict[str, Clip], clips: Sequence[Clip]) -> _Entry:
    """A polished clip takes the gait and the rank of its origin, which then comes after it."""
    if polished := replaced.get(entry.name):
        entry = replace(entry, why_not=f"'{polished.name}' is polished from it")
    if entry.tier != _Tier.POLISHED:
        return entry
    names = [origin.name for origin in origins_of(entry.clip, clips)[-1:]]
    origin = next((e for e in best_first if e.name in names or (e.is_own and e.clip.source in names)), None)
    depth = polish_order(entry.clip, clips)[0]
    if origin is None:
        return replace(entry, order=(*entry.order, depth))
    # The everyday generated gait gives way to the animal's own, but not once the animator has polished it.
    first = next((e for e in best_first if e.gait == origin.gait and not e.is_own), None)
    is_everyday = origin is first and origin.gait in USUAL_GAITS
    return replace(
        entry,
        gait=origin.gait,
        tier=_Tier.POLISHED if is_everyday else origin.tier,
        order=(*origin.order[:-1], origin.order[-1] - 1e-6, depth),
        is_own=origin.is_own,
        is_preferred=entry.is_preferred or origin.is_preferred,
        reason=f"polished from '{origin.name}'",
    )


def _with_picks(anatomy: Anatomy, entries: list[_Entry], request: GaitRequest) -> list[_Entry]:
    for gait, name in request.picks.items():
        named = [entry for entry in entries if entry.name == name]
        named = named or [entry for entry in entries if entry.clip.origin == "repaired" and entry.clip.source == name]
        free = [entry for entry in named if not entry.is_picked]
        # A long take has a stride for each of several gaits.
        if pick := min(free, key=lambda e: abs(place_of(anatomy, e.clip) - PLACES.get(gait, 0)), default=None):
            picked = replace(pick, gait=gait, is_picked=True, reason="your pick", why_not="")
            entries = [picked if entry is pick else entry for entry in entries]
    return entries


def _rival(entry: _Entry, chosen: dict[str, _Entry]) -> _Entry | None:
    """The clip that has the gait already or, on an animal with gaits of its own, the place."""
    if entry.gait in chosen:
        return chosen[entry.gait]
    if entry.is_picked or not any(other.is_own for other in (entry, *chosen.values())):
        return None
    return next((other for other in chosen.values() if other.place == entry.place), None)


def _why_beaten(entry: _Entry, rival: _Entry) -> str:
    if rival.is_picked:
        return "you picked another"
    if entry.why_not:
        return entry.why_not
    if is_polished(rival.clip):
        is_first_by_name = (entry.tier, entry.order) == (rival.tier, rival.order)
        return f"'{rival.name}' is polished" + " too, and first by name" * is_first_by_name
    if rival.is_preferred and not entry.is_preferred:
        return f"'{rival.name}' was asked for"
    if rival.is_own and not entry.is_own:
        return "your own clip comes first"
    return f"'{rival.name}' is the more ordinary {rival.gait}"


def _made_ready(anatomy: Anatomy, entry: _Entry, fps: float) -> tuple[_Entry, str | None]:
    """An own gait, repaired, and why it will not serve even so. A pick may slide."""
    if not entry.needs_repair and entry.clip.origin != "repaired":
        return entry, None
    try:
        ready = _repaired(anatomy, entry.clip, fps) if entry.needs_repair else entry.clip
    except FootfallError as error:
        return entry, str(error).rstrip(".")
    if not is_plain_gait(ready):
        return entry, "it does not loop straight ahead"
    return replace(entry, clip=ready), None if entry.is_picked else _foot_fault(anatomy, ready)


def _clash(entry: _Entry, chosen: dict[str, _Entry]) -> str | None:
    clip = entry.clip
    for other in chosen.values():
        keeps_place = entry.is_own or other.is_own or entry.is_picked or other.is_picked
        keeps_place = keeps_place and other.place != entry.place
        is_faster = other.place < entry.place if keeps_place else other.clip.speed < clip.speed
        slower, faster = (other.clip, clip) if is_faster else (clip, other.clip)
        if faster.speed < LEAST_RATIO * slower.speed if keeps_place else are_as_fast(slower, faster):
            way, speed = "faster" if is_faster else "slower", other.clip.speed
            return f"at {clip.speed:.2f} m/s it is not clearly {way} than '{other.clip.name}' at {speed:.2f} m/s"
    return None


_repairs = Memo[Clip]()


# These are cached because the preview and the panel choose again after every edited key.
@lru_cache(_CLIPS_CACHED)
def _repaired(anatomy: Anatomy, clip: Clip, fps: float) -> Clip:
    def repaired() -> Clip:
        return on_scene_frames(anatomy, repair(anatomy, clip, RepairRecipe(fps=driving_rate(fps))), fps)

    # Each job reads the clips anew, and so asks with other objects.
    return _repairs.get(clip.name, (anatomy, clip, fps), repaired)


@lru_cache(_CLIPS_CACHED)
def _strides(anatomy: Anatomy, clip: Clip, fps: float) -> list[Clip] | None:
    if not is_long_take(anatomy, clip):
        return None
    return [on_scene_frames(anatomy, stride, fps) for stride in cut_strides(anatomy, clip, driving_rate(fps))]


@lru_cache(_CLIPS_CACHED)
def _foot_fault(anatomy: Anatomy, clip: Clip) -> str | None:
    faults = [found for found in clip_findings(anatomy, clip, Limits()) if found.kind in ("slip", "sink")]
    return f"even repaired, its {faults[0].kind} is {faults[0].value:.1f}%" if faults else None
