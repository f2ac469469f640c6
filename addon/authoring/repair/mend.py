"""Repairing one clip: each step is optional, and none touches more than it must."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import smoothstep
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.parsing import arguments, changed, check_ranges, setting
from ..analysis import analyse, summarise
from ..posing.feet import footing_of
from ..timing.retiming import aligning_shift, moved_contacts, resampled, shifted, sped_up
from ..timing.travel import in_place, travelled_path, with_root_motion
from .closing import closed, trimmed, without_stall
from .judging import MOST_SLIP, body_change, slip_of
from .locking import lock_feet

UNLOCKED = "unlocked"
"""In a repaired clip's recipe, if its feet were left as they were: what locking them would have done."""

_FEWEST_FRAMES = 6
# A contact is widened to this share of the stride, and a swing to that, or neither would read as one.
_LEAST_CONTACT = 0.14
_LEAST_SWING = 0.15
# With speed, stride grows as its 0.6th power (the Froude number's 0.3th).
_STRIDE_POWER = 0.6
_STRIDE_SCALES = (0.2, 1.6)
# The shares of each contact that are locked, tried in turn while the body has to dip for the ends of them.
_CONTACT_SHARES = (1.0, 0.8, 0.6, 0.4)
# A `body_change` below this is not worth a shorter contact.
_SLIGHT = 0.6


@dataclass(frozen=True)
class RepairRecipe:
    lock_feet: bool = True
    """Make planted feet stand still, all at one speed."""
    ground_feet: bool = True
    """Bring planted feet that sink or hover onto the ground."""
    trim: bool = True
    """Drop held frames at the ends."""
    close_loop: bool = True
    root_motion: bool = False
    """Key the travel on the root. Otherwise the clip is in place."""
    speed: float | None = setting(None, 0.001, 100, "Metres a second; the stride and the timing both change")
    stride: float | None = setting(None, 0.001, 100, "Metres travelled in one stride")
    shift: float = setting(0.0, -1, 1, "The share of the loop by which everything comes later")
    align_with: str | None = None
    """The name of a clip whose footfalls this one should line up with."""
    fps: float = setting(30, 1, 1000, "Frames a second; the clip takes a whole number of them")

    def __post_init__(self) -> None:
        check_ranges(self, "Repair")

    def to_json(self) -> dict[str, Any]:
        return {"kind": "repaired", **changed(self)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "RepairRecipe":
        settings = {key: value for key, value in data.items() if key not in ("kind", UNLOCKED)}
        return cls(**arguments(cls, settings, "The repair"))


def repair(
    anatomy: Anatomy,
    clip: Clip,
    recipe: RepairRecipe | None = None,
    align_with: Clip | None = None,
    turning: bool = True,
) -> Clip:
    """A new clip, mended as `recipe` says. The contacts of `clip` are used if it has any.

    Without `turning`, a curve is made straight.
    """
    recipe = recipe or RepairRecipe()
    if clip.reference is not None:
        raise FootfallError(f"Clip '{clip.name}' is an additive, which has no steps to repair. Choose a full clip.")
    work = clip if any(clip.contacts) else analyse(anatomy, clip).clip
    if recipe.trim:
        work = trimmed(anatomy, work)
    closes = recipe.close_loop and (work.loop or _is_one_cycle(work))
    # A take keeps its own winding path while its feet are locked. A loop's is a line, which its speed stands for.
    work = replace(work, velocity=(0.0, 0.0), turn_rate=0.0)
    is_take = not (closes or work.loop) and travelled_path(anatomy, work) is not None
    work = with_root_motion(anatomy, work) if is_take else in_place(anatomy, work)
    if closes:
        work = closed(without_stall(anatomy, work) if recipe.trim else work)
    found = summarise(anatomy, work, turning)
    if (is_take or found.footfalls is None) and (recipe.speed or recipe.stride):
        raise FootfallError(
            f"Clip '{clip.name}' has no steady stride to change. Cut one from it, or check its contacts."
        )
    if found.footfalls:
        work = _paced(anatomy, found.clip, found.stride, recipe)
    work = resampled(anatomy, work, recipe.fps, least=_FEWEST_FRAMES if found.footfalls else 1)
    if recipe.speed:
        work = _stretched(anatomy, work, recipe.speed / work.speed)
    work = _shifted(work, recipe.shift, align_with)
    work, harm = _locked(anatomy, work, recipe) if recipe.lock_feet or recipe.ground_feet else (work, "")
    if recipe.root_motion != is_take:
        work = (with_root_motion if recipe.root_motion else in_place)(anatomy, work)
    return replace(
        work,
        name=f"{clip.name}_repaired",
        poses=anatomy.with_targets(work.poses),
        gait=clip.gait or work.gait,
        origin="repaired",
        source=clip.name,
        recipe=recipe.to_json() | ({UNLOCKED: harm} if harm else {}),
    )


def _locked(anatomy: Anatomy, clip: Clip, recipe: RepairRecipe) -> tuple[Clip, str]:
    """`clip` with its feet locked. If that only makes it worse: `clip` as it is, and the harm in words."""
    most_slip = max(slip_of(anatomy, clip), MOST_SLIP) if recipe.lock_feet and clip.speed else np.inf
    good, harms = [], []
    for share in _CONTACT_SHARES if clip.gait not in (None, "idle") else _CONTACT_SHARES[:1]:
        trial = _on_whole_frames(_with_shorter_contacts(clip, share))
        trial = lock_feet(anatomy, trial, slide=recipe.lock_feet, height=recipe.ground_feet)
        change, words = body_change(anatomy, clip, trial)
        slip = slip_of(anatomy, trial) if clip.speed else 0.0
        if change > 1 or slip > most_slip:
            harms.append(words if change > 1 else "make them slide more")
        elif change < _SLIGHT:
            return trial, ""
        else:
            good.append((change - share / 2, trial))
    return (min(good, key=lambda each: each[0])[1], "") if good else (clip, harms[0])


def _with_shorter_contacts(clip: Clip, share: float) -> Clip:
    """The middle `share` of each contact."""
    cut = (1 - share) / 2
    feet = (tuple((a + cut * (b - a), b - cut * (b - a)) for a, b in spans) for spans in clip.contacts)
    return replace(clip, contacts=moved_contacts(tuple(feet), 0.0) if clip.loop else tuple(feet)) if cut else clip


def _is_one_cycle(clip: Clip) -> bool:
    """Whether a clip that does not end as it began was still meant to loop: each foot takes about one step."""
    return all(1 <= len(spans) <= 2 for spans in clip.contacts) and clip.gait not in (None, "idle")


def _paced(anatomy: Anatomy, clip: Clip, stride: float, recipe: RepairRecipe) -> Clip:
    """`clip` with the stride and the speed asked for, at whatever frame rate that takes."""
    if not (recipe.speed or recipe.stride):
        return clip
    if not clip.speed:
        raise FootfallError(f"Clip '{clip.name}' turns on the spot, so it has no speed or stride to change.")
    low, high = _STRIDE_SCALES
    faster = recipe.speed / clip.speed if recipe.speed else None
    longer = recipe.stride / stride if recipe.stride else np.clip((faster or 1) ** _STRIDE_POWER, low, 1.25)
    if not low <= longer <= high:
        raise FootfallError(
            f"Clip '{clip.name}' has a stride of {stride:.3g} m. Ask for one from {low * stride:.3g} to "
            f"{high * stride:.3g} m."
        )
    clip = _stretched(anatomy, clip, float(longer))
    return sped_up(clip, float(faster / longer) if faster else 1.0)


def _stretched(anatomy: Anatomy, clip: Clip, scale: float) -> Clip:
    """Every step `scale` times as long, in the same time."""
    footing = footing_of(anatomy)
    local = clip.poses.astype(np.float64)
    prints = footing.prints(anatomy.skeleton.to_model(local))
    along = np.array(clip.velocity) / clip.speed
    swing = (prints.toe - prints.toe.mean(0)) @ along
    prints = replace(prints, toe=prints.toe + (scale - 1) * swing[..., None] * along)
    softness = 0.03 * smoothstep(prints.height / (0.05 * anatomy.body_length))
    poses = footing.plant(footing.within_reach(local, prints, clip), prints, softness) if scale != 1 else local
    return replace(clip, poses=poses, velocity=(clip.velocity[0] * scale, clip.velocity[1] * scale))


def _shifted(clip: Clip, shift: float, other: Clip | None) -> Clip:
    if not shift and other is None:
        return clip
    if not clip.loop:
        raise FootfallError(f"Clip '{clip.name}' is no loop, so its phase cannot be shifted. Cut a stride from it.")
    if other is not None and not any(other.contacts):
        raise FootfallError(f"Clip '{other.name}' has no contacts to line up with. Analyse it first.")
    # Whole frames keep every pose as it was keyed.
    total = shift + (0 if other is None else aligning_shift(clip, other))
    return shifted(clip, round(total * clip.frames) / clip.frames)


def _on_whole_frames(clip: Clip) -> Clip:
    """Contacts that begin and end half-way between frames, none too short and none too close to the next."""
    count = clip.frames
    if not clip.gait or clip.gait == "idle":
        return clip
    feet = []
    for spans in clip.contacts:
        cycle = count / max(len(spans), 1)
        least, most = max(int(np.ceil(_LEAST_CONTACT * cycle)), 2), int((1 - _LEAST_SWING) * cycle)
        whole = []
        for land, lift in spans:
            width = round((lift - land) * count)
            width = int(np.clip(width, least, max(most, least))) if clip.loop else max(width, 1)
            start = np.floor((land + lift) / 2 * count - width / 2 + 1 - 1e-6) - 0.5
            start = start % count if clip.loop else start
            whole.append((max(float(start / count), 0.0), float((start + width) / count)))
        feet.append(tuple(sorted(whole if clip.loop else ((land, min(lift, 1.0)) for land, lift in whole))))
    return replace(clip, contacts=tuple(feet))
