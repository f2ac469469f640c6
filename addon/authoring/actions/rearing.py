"""Rearing up on the hind legs: the sample one-shot.

The animal gathers itself, pushes off with its forelegs, swings up about its hips while they come over the hind
feet, paws the air, falls forward, and lands with give. Curves are keyed in phase; lengths are in hip heights.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....runtime import rigid
from ....runtime.anatomy import FORE, HIND, Anatomy
from ....runtime.arrays import FORWARD, UP, Array, smoothstep
from ....runtime.clip import ALWAYS_DOWN, Clip
from ....runtime.graph.spine import along_spine, neck_and_head
from ....runtime.parsing import known
from ..posing.body import aimed, along_chain, at_rest, euler, is_trunk, raised, trunk_ends
from ..posing.feet import Footing, Prints, eased_down, footing_of
from ..signals.cycles import spline, wave
from .common import action_clip, fold_foreleg, hanging_pull, swung_dangler, upright_legs

ACTION = "rear"


@dataclass(frozen=True)
class Rear:
    """Times are in units of sqrt(hip height / g)."""

    pitch: float
    """Degrees that the trunk rises."""
    hold: float
    """How long it stays up."""
    strikes: float
    """How often each foreleg paws the air."""
    lead: int
    """The foreleg that leaves first and lands first: 0 left, 1 right."""
    twist: float
    """Degrees that the head turns to the left at the top."""


REARS = {"high": Rear(58, 4.6, 2.0, 0, 14), "low": Rear(38, 2.2, 1.0, 1, -20)}

# In the time unit of `Rear`.
_GATHER, _RISE, _FALL, _RECOVER, _STAGGER = 1.9, 2.3, 1.9, 3.0, 0.22
_CROUCH, _HOCK_SINK, _WEIGHT_BACK, _GIVE = 0.08, 0.16, 0.1, 0.09
# How far behind the hind ankles the hips go to balance the trunk: upright, and more for a level one.
_HIPS_BEHIND = (0.06, 0.3)
# In the air a forearm is this many degrees forward of straight down, and swings this far either way.
_FOREARM, _PAW_SWING = 80.0, 24.0
# The share of the wrist's fold that a strike undoes.
_STRIKE = 0.55
# A foreleg folds over this time, and fully only this far off the ground.
_FOLDING, _CLEARANCE = 1.5, 0.25
_EXTENSION = 0.97


class _Timing:
    """The moments of a rear as phases, and curves through them."""

    def __init__(self, rear: Rear, anatomy: Anatomy, fps: float) -> None:
        ends = np.cumsum([_GATHER, _RISE, rear.hold, _FALL, _RECOVER])
        self.unit = 1 / ends[-1]
        self.gathered, self.up, self.drops, self.lands = ends[:-1] * self.unit
        frames = max(round(ends[-1] * anatomy.beat * fps), 12)
        self.phase = np.linspace(0, 1, frames + 1)
        self.frames_a_unit = frames * self.unit

    def curve(self, *keys: tuple[float, float], lag: Array | float = 0.0) -> Array:
        """`[frame, *lag.shape]` through `keys`, from and to zero. `lag` delays it, and fades out at both ends."""
        delay = np.multiply.outer(np.sin(np.pi * self.phase) * self.unit, lag)
        return spline([(0, 0), (1e-3, 0), *keys, (1 - 1e-3, 0)], (self.phase - delay.T).T)

    def height(self, lag: Array | float = 0.0) -> Array:
        """From 0 on the ground to 1 at the top: quick off the ground, hanging, then gathering speed as it falls."""
        rise, fall, hold = self.up - self.gathered, self.lands - self.drops, self.drops - self.up
        return self.curve(
            (self.gathered, 0),
            (self.gathered + 0.45 * rise, 0.52),
            (self.up, 0.95),
            (self.up + 0.35 * hold, 1),
            (self.drops, 0.9),
            (self.drops + 0.55 * fall, 0.56),
            (self.lands, 0.04),
            (self.lands + 0.5 * self.unit, 0),
            lag=lag,
        )

    def crouch(self, lag: float = 0.0) -> Array:
        return self.curve((0.6 * self.gathered, 1), (self.gathered + 0.6 * self.unit, 0), lag=lag)

    def give(self, lag: Array | float = 0.0) -> Array:
        after = self.lands + self.unit * np.array([-0.25, 0.5, 1.7])
        return self.curve((after[0], 0), (after[1], 1), (after[2], 0.08), lag=lag)


def rear_up(anatomy: Anatomy, style: str = "high", fps: float = 30) -> Clip:
    """One rear, from the rest pose back to it, with the hind feet planted throughout."""
    style = known(style, REARS, "style of rear")
    rear, footing = REARS[style], footing_of(anatomy)
    times = _Timing(rear, anatomy, fps)
    local = _tail(anatomy, _head(anatomy, _trunk(footing, rear, times), rear, times), times)

    late = (np.arange(2) != rear.lead) * _STAGGER * times.unit
    lifts, lands = times.gathered + 0.2 * times.unit + late / 2, times.lands + late - 0.1 * times.unit
    # Whole frames, so that no foot is between ground and air on the frame that its contact names.
    lifts, lands = (np.rint(phases * (len(local) - 1)) / (len(local) - 1) for phases in (lifts, lands))
    fore = tuple(((0.0, float(lift)), (float(land), 1.0)) for lift, land in zip(lifts, lands, strict=True))
    events = (float(times.up), "rear_top"), (float(lands.min()), "rear_land")
    recipe = {"kind": "rear", "style": style, "fps": fps, "action": ACTION}
    clip = action_clip(f"{ACTION}_{style}", local, fps, recipe, contacts=(*fore, *ALWAYS_DOWN[HIND]), events=events)
    return replace(clip, poses=_legs(footing, clip, rear, times, lifts, lands))


def _trunk(footing: Footing, rear: Rear, times: _Timing) -> Array:
    anatomy = footing.anatomy
    skeleton, size, along = anatomy.skeleton, anatomy.hip_height, along_spine(anatomy)
    rest = trunk_ends(anatomy, skeleton.model_rest)
    height, pitch = times.height(), np.radians(rear.pitch)
    # The back rounds as it gathers and lands, and the pelvis stays tucked under.
    arch = np.outer(0.2 * times.crouch() + 0.12 * times.give() + 0.1 * height, along - 0.5)
    sway = np.outer(np.radians(rear.twist) * 0.3 * times.height(0.4), along)
    turns = euler(arch - pitch * height[:, None], sway)
    local = aimed(anatomy, at_rest(skeleton, len(height)), anatomy.spine, turns)
    ends = trunk_ends(anatomy, skeleton.to_model(local))

    sunk = times.curve((times.gathered, 0.6), (times.gathered + times.unit, 1), (times.up, 0.8), (times.drops, 0.9),
                       (times.lands, 0.8), (times.lands + 1.8 * times.unit, 0.05))  # fmt: skip
    back = times.curve((times.gathered, 1), (times.lands - times.unit, 0.6), (times.lands + 0.8 * times.unit, -0.3))
    ankles = skeleton.model_rest[anatomy.feet[HIND], 5].mean()
    over = ankles + size * (_HIPS_BEHIND[0] + _HIPS_BEHIND[1] * np.cos(pitch)) - rest[1, 1]
    hips = rest[1] - np.outer(size * _HOCK_SINK * sunk, UP)
    hips[:, 1] += size * _WEIGHT_BACK * back * (1 - height) + over * height
    local[:, anatomy.body, 4:] += hips - ends[:, 1]

    ends = trunk_ends(anatomy, skeleton.to_model(local))
    chest = size * (_HOCK_SINK * sunk * (1 - height) - _CROUCH * times.crouch() - _GIVE * times.give())
    return raised(anatomy, local, ends, np.stack([chest, np.zeros_like(chest)], axis=1))


def _head(anatomy: Anatomy, local: Array, rear: Rear, times: _Timing) -> Array:
    """The neck dips and is thrown up ahead of the body, then arches to keep the head near level; it nods on landing."""
    bones = neck_and_head(anatomy)
    if not bones:
        return local
    share = along_chain(bones)
    gathered, unit = times.gathered, times.unit
    toss = times.curve((gathered - 0.3 * unit, 0), (gathered + unit, 1), (times.up + unit, 0))
    carried = -np.radians(rear.pitch) * times.height(0.15 * share) * (0.85 - 0.5 * share)
    nod = (0.28 * times.crouch(-0.2) - 0.25 * toss)[:, None] + 0.3 * times.give(0.35 * share)
    yaw = np.radians(rear.twist) * times.height(0.5 * share) * (0.3 + 0.7 * share)
    turns = euler(carried + nod, yaw, -0.3 * yaw)
    local = aimed(anatomy, local, bones, turns)
    for chain in anatomy.danglers:
        away = FORWARD if is_trunk(chain) else -FORWARD
        push = 0.5 * times.height(np.linspace(0.1, 0.5, len(chain)))[..., None] * away
        local = swung_dangler(anatomy, local, chain, turns, push)
    return local


def _tail(anatomy: Anatomy, local: Array, times: _Timing) -> Array:
    """The tail lifts clear of the ground instead of following the pelvis down, and swishes."""
    if not anatomy.tail:
        return local
    along = along_chain(anatomy.tail)
    height = times.height(0.6 * along)
    lift = height * (0.65 * along - 0.05) + 0.3 * along * (times.crouch()[:, None] + times.give(0.7 * along))
    swish = 0.3 * along * height * wave(times.phase[:, None] / (4 * times.unit), 0.3 * along)
    return aimed(anatomy, local, anatomy.tail, euler(lift, swish))


def _legs(footing: Footing, clip: Clip, rear: Rear, times: _Timing, lifts: Array, lands: Array) -> Array:
    """Legs are solved for the ground, and the forelegs then blended to their pose in the air, which cannot flip."""
    anatomy, phase = footing.anatomy, times.phase[:, None]
    skeleton, frames = anatomy.skeleton, len(phase)
    limit = np.maximum(footing.extension_limit(_EXTENSION), footing.rest_extension)
    ankles, planted, rest = skeleton.model_rest[anatomy.feet], clip.planted(clip.phases), footing.rest
    local = clip.poses.astype(np.float64)
    model = skeleton.to_model(local)
    need = footing.shortfall(model, ankles, limit) * planted
    local = eased_down(anatomy, local, model, need, 0.25 * times.frames_a_unit, loop=False)

    upright = upright_legs(anatomy, local)
    # A foot that has left the ground hangs from its shoulder.
    pull = hanging_pull(footing, skeleton.to_model(upright), ankles[:, 4:], limit, planted)
    prints = Prints(rest.toe + pull[..., :2], rest.height + pull[..., 2], np.repeat(rest.rotation, frames, 0))
    posed = footing.plant(upright, prints)

    off, down = (phase - lifts) / times.unit, (lands - phase) / times.unit
    free = smoothstep(off / _FOLDING) * smoothstep(down / _FOLDING)
    free *= smoothstep(pull[:, FORE, 2] / (_CLEARANCE * anatomy.hip_height))
    pawing = smoothstep((off - 1) / 1.2) * smoothstep((down - 1.2) / 1.2)
    cycle = rear.strikes * (phase - times.up) / (times.drops - times.up + times.unit) + (np.arange(2) != rear.lead) / 2
    forward = np.radians(_FOREARM + _PAW_SWING * pawing * wave(cycle, 0.1) - rear.pitch * times.height()[:, None])
    fold = 1 - _STRIKE * pawing * (1 + wave(cycle, 0.25)) / 2
    for side, leg in enumerate(anatomy.legs[FORE]):
        fold_foreleg(skeleton, local, leg, forward[:, side], fold[:, side])
        bones = [*leg.segments, leg.foot]
        posed[:, bones] = rigid.blend(posed[:, bones], local[:, bones], free[:, side, None])
    return anatomy.with_targets(posed)
