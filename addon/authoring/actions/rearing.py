"""Rearing up on the hind legs: the sample one-shot.

The animal gathers itself, pushes off with its forelegs, swings up about its hips while they come over the hind
feet, paws the air, falls forward, and lands with give. Curves are keyed in phase; lengths are in hip heights.
"""

from dataclasses import dataclass, replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import FEET, FORE, HIND, Anatomy
from ....runtime.arrays import FORWARD, UP, Array, length, smoothstep
from ....runtime.clip import Clip
from ....runtime.feet.trunk import end_maximum
from ....runtime.parsing import known
from ..posing.body import (
    aimed,
    along_chain,
    along_spine,
    at_rest,
    chain_directions,
    euler,
    is_trunk,
    neck_and_head,
    raised,
    swung,
    trunk_ends,
)
from ..posing.feet import Footing, Prints, footing_of
from ..signals.cycles import spline, wave
from ..signals.smoothing import envelope
from .tucking import fold_foreleg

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


class _Beats:
    """The moments of a rear as phases, and curves through them."""

    def __init__(self, rear: Rear, anatomy: Anatomy, fps: float) -> None:
        times = np.cumsum([_GATHER, _RISE, rear.hold, _FALL, _RECOVER])
        self.unit = 1 / times[-1]
        self.gathered, self.up, self.drops, self.lands = times[:-1] * self.unit
        frames = max(round(times[-1] * anatomy.beat * fps), 12)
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
    beats = _Beats(rear, anatomy, fps)
    local = _tail(anatomy, _head(anatomy, _trunk(footing, rear, beats), rear, beats), beats)

    late = (np.arange(2) != rear.lead) * _STAGGER * beats.unit
    lifts, lands = beats.gathered + 0.2 * beats.unit + late / 2, beats.lands + late - 0.1 * beats.unit
    # Whole frames, so that no foot is between ground and air on the frame that its contact names.
    lifts, lands = (np.rint(phases * (len(local) - 1)) / (len(local) - 1) for phases in (lifts, lands))
    fore = tuple(((0.0, float(lift)), (float(land), 1.0)) for lift, land in zip(lifts, lands, strict=True))
    clip = Clip(
        f"{ACTION}_{style}",
        local,
        fps,
        contacts=(*fore, ((0.0, 1.0),), ((0.0, 1.0),)),
        events=((float(beats.up), "rear_top"), (float(lands.min()), "rear_land")),
        variant=f"{ACTION}_{style}",
        origin="generated",
        recipe={"kind": "rear", "style": style, "fps": fps, "action": ACTION},
    )
    return replace(clip, poses=_legs(footing, clip, rear, beats, lifts, lands))


def _trunk(footing: Footing, rear: Rear, beats: _Beats) -> Array:
    anatomy = footing.anatomy
    skeleton, size, along = anatomy.skeleton, anatomy.hip_height, along_spine(anatomy)
    rest = trunk_ends(anatomy, skeleton.model_rest)
    height, pitch = beats.height(), np.radians(rear.pitch)
    # The back rounds as it gathers and lands, and the pelvis stays tucked under.
    arch = np.outer(0.2 * beats.crouch() + 0.12 * beats.give() + 0.1 * height, along - 0.5)
    sway = np.outer(np.radians(rear.twist) * 0.3 * beats.height(0.4), along)
    turns = euler(arch - pitch * height[:, None], sway)
    local = aimed(anatomy, at_rest(skeleton, len(height)), anatomy.spine, turns)
    ends = trunk_ends(anatomy, skeleton.to_model(local))

    sunk = beats.curve((beats.gathered, 0.6), (beats.gathered + beats.unit, 1), (beats.up, 0.8), (beats.drops, 0.9),
                       (beats.lands, 0.8), (beats.lands + 1.8 * beats.unit, 0.05))  # fmt: skip
    back = beats.curve((beats.gathered, 1), (beats.lands - beats.unit, 0.6), (beats.lands + 0.8 * beats.unit, -0.3))
    ankles = skeleton.model_rest[anatomy.feet[HIND], 5].mean()
    over = ankles + size * (_HIPS_BEHIND[0] + _HIPS_BEHIND[1] * np.cos(pitch)) - rest[1, 1]
    hips = rest[1] - np.outer(size * _HOCK_SINK * sunk, UP)
    hips[:, 1] += size * _WEIGHT_BACK * back * (1 - height) + over * height
    local[:, anatomy.body, 4:] += hips - ends[:, 1]

    ends = trunk_ends(anatomy, skeleton.to_model(local))
    chest = size * (_HOCK_SINK * sunk * (1 - height) - _CROUCH * beats.crouch() - _GIVE * beats.give())
    return raised(anatomy, local, ends, np.stack([chest, np.zeros_like(chest)], axis=1))


def _head(anatomy: Anatomy, local: Array, rear: Rear, beats: _Beats) -> Array:
    """The neck dips and is thrown up ahead of the body, then arches to keep the head near level; it nods on landing."""
    bones = neck_and_head(anatomy)
    if not bones:
        return local
    share = along_chain(bones)
    toss = beats.curve(
        (beats.gathered - 0.3 * beats.unit, 0), (beats.gathered + beats.unit, 1), (beats.up + beats.unit, 0)
    )
    carried = -np.radians(rear.pitch) * beats.height(0.15 * share) * (0.85 - 0.5 * share)
    nod = (0.28 * beats.crouch(-0.2) - 0.25 * toss)[:, None] + 0.3 * beats.give(0.35 * share)
    yaw = np.radians(rear.twist) * beats.height(0.5 * share) * (0.3 + 0.7 * share)
    turns = euler(carried + nod, yaw, -0.3 * yaw)
    local = aimed(anatomy, local, bones, turns)
    for chain in anatomy.danglers:
        push = (
            0.5
            * beats.height(np.linspace(0.1, 0.5, len(chain)))[..., None]
            * (FORWARD if is_trunk(chain) else -FORWARD)
        )
        swing = swung(chain_directions(anatomy, chain), push)
        local = aimed(anatomy, local, chain, quat.multiply(turns[:, -1:], swing))
    return local


def _tail(anatomy: Anatomy, local: Array, beats: _Beats) -> Array:
    """The tail lifts clear of the ground instead of following the pelvis down, and swishes."""
    if not anatomy.tail:
        return local
    along = along_chain(anatomy.tail)
    height = beats.height(0.6 * along)
    lift = height * (0.65 * along - 0.05) + 0.3 * along * (beats.crouch()[:, None] + beats.give(0.7 * along))
    swish = 0.3 * along * height * wave(beats.phase[:, None] / (4 * beats.unit), 0.3 * along)
    return aimed(anatomy, local, anatomy.tail, euler(lift, swish))


def _legs(footing: Footing, clip: Clip, rear: Rear, beats: _Beats, lifts: Array, lands: Array) -> Array:
    """Legs are solved for the ground, and the forelegs then blended to their pose in the air, which cannot flip."""
    anatomy, phase = footing.anatomy, beats.phase[:, None]
    skeleton, frames = anatomy.skeleton, len(phase)
    limit = np.maximum(footing.extension_limit(_EXTENSION), footing.rest_extension)
    local = _within_reach(footing, clip, limit, beats)
    # Legs start from how they stand, whatever the trunk does, so that their joints fold the usual way.
    upright = aimed(anatomy, local, anatomy.tops.tolist(), np.broadcast_to(quat.IDENTITY, (frames, len(FEET), 4)))

    # A foot that has left the ground hangs from its shoulder.
    model = skeleton.to_model(upright)
    legs = skeleton.model_rest[anatomy.feet, 4:] - model[:, anatomy.tops, 4:]
    excess = np.maximum(1 - footing.span(model) * limit / length(legs), 0) * ~clip.planted(clip.phases)
    pull, rest = -legs * excess[..., None], footing.rest
    prints = Prints(rest.toe + pull[..., :2], rest.height + pull[..., 2], np.repeat(rest.rotation, frames, 0))
    posed = footing.plant(upright, prints)

    off, down = (phase - lifts) / beats.unit, (lands - phase) / beats.unit
    free = smoothstep(off / _FOLDING) * smoothstep(down / _FOLDING)
    free *= smoothstep(pull[:, FORE, 2] / (_CLEARANCE * anatomy.hip_height))
    pawing = smoothstep((off - 1) / 1.2) * smoothstep((down - 1.2) / 1.2)
    cycle = rear.strikes * (phase - beats.up) / (beats.drops - beats.up + beats.unit) + (np.arange(2) != rear.lead) / 2
    forward = np.radians(_FOREARM + _PAW_SWING * pawing * wave(cycle, 0.1) - rear.pitch * beats.height()[:, None])
    fold = 1 - _STRIKE * pawing * (1 + wave(cycle, 0.25)) / 2
    for side, leg in enumerate(anatomy.legs[FORE]):
        fold_foreleg(skeleton, local, leg, forward[:, side], fold[:, side])
        bones = [*leg.segments, leg.foot]
        posed[:, bones] = rigid.blend(posed[:, bones], local[:, bones], free[:, side, None])
    return anatomy.with_targets(posed)


def _within_reach(footing: Footing, clip: Clip, extension: Array, beats: _Beats) -> Array:
    """The clip's poses with the whole body eased down wherever a planted foot needs it."""
    anatomy, local = footing.anatomy, clip.poses.astype(np.float64)
    model = anatomy.skeleton.to_model(local)
    need = footing.shortfall(model, anatomy.skeleton.model_rest[anatomy.feet], extension) * clip.planted(clip.phases)
    drop = envelope(end_maximum(need).clip(0), 0.25 * beats.frames_a_unit, loop=False)
    return raised(anatomy, local, trunk_ends(anatomy, model), -drop)
