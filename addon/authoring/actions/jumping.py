"""Jumps: gather, push off with the hind legs, fly, land on the forelegs, and recover.

The travel is keyed on the root bone, with the arc of the flight as its height. Inside this module lengths are in hip
heights, times in sqrt(hip height / g), and so gravity is 1. *Way* is the distance travelled forward.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import FEET, FORE, Anatomy
from ....runtime.arrays import FORWARD, LEFT, UP, Array, length, smoothstep
from ....runtime.clip import Clip
from ....runtime.graph.spine import along_spine, neck_and_head
from ....runtime.motion.states.jump import ARRIVAL, JUMP
from ....runtime.parsing import known
from ..posing.body import aimed, along_chain, at_rest, chain_directions, euler, trunk_ends
from ..posing.feet import Footing, Prints, footing_of
from .common import action_clip, fold_foreleg, hanging_pull, swung_dangler, upright_legs


@dataclass(frozen=True)
class Leap:
    speed: float
    """Over the ground, in the air."""
    flight: float
    """How long no foot is down."""
    pitch: float
    """Degrees that the trunk points up at take-off, and down at the landing."""
    runs: bool
    """Whether it comes and goes at its speed, or stands before and after."""


LEAPS = {
    "standing": Leap(0.95, 1.8, 27, False),
    "running": Leap(1.15, 1.8, 22, True),
    "flying": Leap(2.0, 1.7, 15, True),
}

# How far ahead of its rest a foot lands, fore and hind, and how much later the second of a pair does, as way.
_REACH, _STAGGER = (0.22, 0.38), (0.14, 0.05)
_CROUCH, _GIVE, _WEIGHT_BACK = 0.2, 0.09, 0.07
# Radians: a foot's roll over its toe as it leaves, fore and hind; and a tucked forearm, from straight down.
_ROLL, _FOREARM = (0.6, 0.9), np.radians(62)
# How long a foot takes to gain or lose the body's speed.
_EASING = 0.3
_EXTENSION = 0.97
# The most way in a frame. A small, fast animal gets a multiple of the frame rate, or its steps would fall between.
_LONGEST_FRAME = 0.35


class _Contact(NamedTuple):
    """One contact of one foot."""

    land: float
    lift: float
    way: float
    """At which the foot is where it rests."""


def _curve(time: Array, *keys: tuple[float, ...]) -> Array:
    """A Hermite curve through `(time, value)` or `(time, value, slope)`, level where no slope is given."""
    at, values, slopes = np.array([(*key, 0)[:3] for key in keys]).T
    piece = np.clip(at.searchsorted(time) - 1, 0, len(at) - 2)
    width = np.maximum(at[piece + 1] - at[piece], 1e-6)
    t = np.clip((time - at[piece]) / width, 0, 1)
    bulge = width * t * (1 - t) * (slopes[piece] * (1 - t) - slopes[piece + 1] * t)
    return values[piece] + (values[piece + 1] - values[piece]) * smoothstep(t) + bulge


class _Plan:
    """When things happen, and how the trunk travels."""

    def __init__(self, leap: Leap, anatomy: Anatomy, fps: float) -> None:
        self.leap, speed = leap, leap.speed
        self.frame = 1 / (fps * anatomy.beat)
        self.lift = self._whole(1.8 / speed if leap.runs else 2.9)
        self.land = self.lift + max(self._whole(leap.flight), 3 * self.frame)
        self.end = self.land + self._whole(2.3 / speed if leap.runs else 3.2)
        self.time = np.arange(round(self.end / self.frame) + 1) * self.frame
        self.lowest = self.lift - (0.62 / speed if leap.runs else 1.1)
        self.deepest = self.land + (0.75 / speed if leap.runs else 0.95)
        self.contacts = [self._contacts(foot) for foot in range(len(FEET))]

    def _whole(self, time: float) -> float:
        """On a frame, so that no foot is between ground and air on the frame that its contact names."""
        return float(max(round(time / self.frame), 1) * self.frame)

    def way(self, time: Array | float) -> Array:
        speed, flown = self.leap.speed, self.leap.speed * (self.land - self.lift)
        if self.leap.runs:
            return np.asarray(speed * time)
        keys = (0, 0), (self.lift - 1.3, -_WEIGHT_BACK), (self.lift, 0.52, speed), (self.land, 0.52 + flown, speed)
        return _curve(np.asarray(time), *keys, (self.land + 2.0, 1.5 + flown), (self.end, 1.47 + flown))

    def _contacts(self, foot: int) -> list[_Contact]:
        is_hind, speed = foot >= 2, self.leap.speed
        late = (foot % 2) * _STAGGER[is_hind] / speed
        lift, land, never = self.lift, self.land, 2 * self.end

        def step(down: float, up: float, way: float | None = None) -> _Contact:
            down = self._whole(down)
            up = max(self._whole(up), down + self.frame)
            return _Contact(down, up, float(self.way(down)) + _REACH[is_hind] if way is None else way)

        if self.leap.runs and is_hind:
            return [step(0.87 / speed + late, lift), step(land + 0.8 / speed + late, land + 1.62 / speed + late)]
        if self.leap.runs:
            spans = (0.2 / speed, 0.9 / speed), (land, land + 0.72 / speed), (land + 1.6 / speed, never)
            return [step(down + late, up + late) for down, up in spans]
        home = float(self.way(self.end))
        if is_hind:
            return [_Contact(0, lift, 0), step(land + 0.7 + late, never, home)]
        first = _Contact(0, self._whole(lift - 0.8 + late / 2), 0)
        return [first, step(land + late, land + 0.8 + 1.5 * late), step(land + 1.6 + 3 * late, never, home)]

    def arc(self) -> Array:
        return np.maximum((self.time - self.lift) * (self.land - self.time) / 2, 0)

    def height(self, tilted: float) -> Array:
        """Of the middle of the trunk, which is `tilted` above its rest as the feet leave and meet the ground."""
        rising, depth = (self.land - self.lift) / 2, min(1 / self.leap.speed, 1) * (0.6 if self.leap.runs else 1)
        flight = (self.lift, tilted, rising), (self.land, tilted, -rising)
        keys = (self.lowest, -_CROUCH * depth), *flight, (self.deepest, -_GIVE * depth)
        return _curve(self.time, (0, 0), *keys, (self.end, 0))

    def pitch(self, lag: Array | float = 0.0) -> Array:
        """`[frame, *lag.shape]` from 1, nose up at take-off, to -1 at the landing."""
        turning, ground = -2.2 / (self.land - self.lift), self.lift - self.lowest
        keys = (
            (self.lowest - 0.6 * ground, -0.14),
            (self.lift, 1, 0.2),
            ((self.lift + self.land) / 2, 0.1, turning),
            (self.land, -1, 0.2 * turning),
            (self.deepest + 0.6 * (self.deepest - self.land), 0.12),
        )
        return _curve(self.late(lag), (0, 0), *keys, (self.end, 0))

    def rounding(self) -> Array:
        """The back rounds to gather, stretches at take-off, rounds over the top, and again as the hind feet land."""
        top = self.lift + 0.6 * (self.land - self.lift)
        keys = (self.lowest, 1), (self.lift + 0.15, -0.55), (top, 0.45), (self.land, 0), (self.deepest, 0.9)
        return _curve(self.time, (0, 0), *keys, (self.end, 0))

    def late(self, lag: Array | float) -> Array:
        """The time for a part that trails by `lag`, which fades out at both ends."""
        return np.asarray((self.time - np.multiply.outer(np.sin(np.pi * self.time / self.end), lag).T).T)


def jump(anatomy: Anatomy, style: str = "standing", fps: float = 30) -> Clip:
    """One of `LEAPS`. A standing jump goes from the neutral pose back to it."""
    anatomy, style = anatomy.at_ease, known(style, LEAPS, "style of jump")
    rate = fps * int(np.ceil(LEAPS[style].speed / (_LONGEST_FRAME * fps * anatomy.beat)))
    plan, footing = _Plan(LEAPS[style], anatomy, rate), footing_of(anatomy)
    arrival = max(contacts[-1].land for contacts in plan.contacts[2:]) if plan.leap.runs else plan.end
    marks = ((plan.lift, "jump_lift"), (plan.land, "jump_land"), (arrival, ARRIVAL))
    # A hair wide, so that rounding does not take the frames at its ends out of a contact.
    contacts = tuple(
        tuple((max(each.land / plan.end - 1e-6, 0.0), min(each.lift / plan.end + 1e-6, 1.0)) for each in foot)
        for foot in plan.contacts
    )
    events = tuple((time / plan.end, name) for time, name in marks)
    poses = _extremities(anatomy, _trunk(anatomy, plan), plan)
    recipe = {"kind": JUMP, "style": style, "fps": fps}
    clip = action_clip(f"{JUMP}_{style}", poses, rate, recipe, contacts=contacts, events=events)
    local = _legs(footing, clip, plan)
    way = np.maximum.accumulate(plan.way(plan.time)).clip(max=plan.way(plan.end))
    root = rigid.make(quat.IDENTITY, anatomy.hip_height * (np.outer(way, FORWARD) + np.outer(plan.arc(), UP)))
    tops = anatomy.skeleton.parents == 0
    local[:, tops], local[:, 0] = rigid.relative(root[:, None], local[:, tops]), root
    return replace(clip, poses=anatomy.with_targets(local))


def _trunk(anatomy: Anatomy, plan: _Plan) -> Array:
    skeleton, size, steepest = anatomy.skeleton, anatomy.hip_height, np.radians(plan.leap.pitch)
    arch = np.outer(0.42 * plan.rounding(), along_spine(anatomy) - 0.5)
    local = at_rest(skeleton, len(arch))
    local = aimed(anatomy, local, anatomy.spine, euler(arch - steepest * plan.pitch()[:, None]))
    rest, ends = trunk_ends(anatomy, skeleton.model_rest), trunk_ends(anatomy, skeleton.to_model(local))
    tilted = length(rest[0] - rest[1]) / size / 2 * np.sin(steepest) - 0.05
    travel = np.outer(plan.way(plan.time), FORWARD) + np.outer(plan.height(tilted), UP)
    local[:, anatomy.body, 4:] += rest.mean(0) + size * travel - ends.mean(1)
    return local


def _extremities(anatomy: Anatomy, local: Array, plan: _Plan) -> Array:
    """The neck reaches out and keeps the eyes on the landing, then nods; tail and ears trail the arc."""
    steepest = np.radians(plan.leap.pitch)
    if bones := neck_and_head(anatomy):
        share = along_chain(bones)
        flight = plan.land - plan.lift
        keys = (plan.lowest - 0.2, 0.8), (plan.lift - 0.1, 0.3), (plan.lift + flight / 2, 1), (plan.land, -0.2)
        stretch = _curve(plan.late(0.2 * share), (0, 0), *keys, (plan.deepest + 0.2, 0.9), (plan.end, 0))
        turns = euler(0.36 * stretch * (1.2 - share) - steepest * plan.pitch(0.1 * share) * (0.8 - 0.5 * share))
        local = aimed(anatomy, local, bones, turns)
        for chain in anatomy.danglers:
            push = -0.35 * np.abs(plan.pitch(np.linspace(0.1, 0.4, len(chain))))[..., None] * FORWARD
            local = swung_dangler(anatomy, local, chain, turns, push)
    if anatomy.tail:
        along = along_chain(anatomy.tail)
        lift_keys = (0, 0), (plan.lowest, 0.3), (plan.lift, 0.8), (plan.land, 1), (plan.end, 0)
        out = _curve(plan.late(0.3 * along), *lift_keys)
        hanging = np.arcsin(-chain_directions(anatomy, anatomy.tail)[:, 2].clip(-1, 0))
        local = aimed(anatomy, local, anatomy.tail, euler(0.65 * hanging * out - 0.45 * plan.pitch(0.6 * along)))
    return local


def _legs(footing: Footing, clip: Clip, plan: _Plan) -> Array:
    """Legs are solved to their paths, and the forelegs then blended to their tuck, which cannot flip."""
    anatomy, local = footing.anatomy, clip.poses.astype(np.float64)
    skeleton, limit = anatomy.skeleton, np.maximum(footing.extension_limit(_EXTENSION), footing.rest_extension)
    down = clip.planted(clip.phases)
    prints = _prints(footing, local, plan)
    # Only planted feet bring the body down.
    lowered = footing.within_reach(local, replace(prints, height=np.where(down, prints.height, 1e3)), clip, limit.max())
    prints = _prints(footing, lowered, plan)
    upright = upright_legs(anatomy, lowered)
    model = skeleton.to_model(upright)
    pull = hanging_pull(footing, model, footing.ankles(model, prints)[..., 4:], limit, down)
    posed = footing.plant(upright, Prints(prints.toe + pull[..., :2], prints.height + pull[..., 2], prints.rotation))

    for side, leg in enumerate(anatomy.legs[FORE]):
        off, on = plan.contacts[side][0].lift, plan.contacts[side][1].land
        top = plan.lift + 0.4 * (plan.land - plan.lift)
        tuck = _curve(plan.time, (off, 0), (plan.lift + 0.1, 1), (top, 1), (on - 0.25, 0))
        tuck *= smoothstep(prints.height[:, side] / (0.2 * anatomy.hip_height))
        unfolding = _curve(plan.time, (top - 0.2, 1), (on - 0.3, 0.1))
        fold_foreleg(skeleton, lowered, leg, np.full(len(tuck), _FOREARM), 1.15 * unfolding)
        bones = [*leg.segments, leg.foot]
        posed[:, bones] = rigid.blend(posed[:, bones], lowered[:, bones], tuck[:, None])
    return posed


def _prints(footing: Footing, local: Array, plan: _Plan) -> Prints:
    anatomy, rest = footing.anatomy, footing.rest
    moved = anatomy.skeleton.to_model(local)[:, anatomy.tops, 4:] - anatomy.skeleton.model_rest[anatomy.tops, 4:]
    tops = np.stack([moved @ FORWARD, moved @ UP], axis=-1) / anatomy.hip_height
    way, height, roll = np.stack([_path(plan, foot, tops[:, foot]) for foot in range(len(FEET))], axis=-1)
    toe = rest.toe + anatomy.hip_height * way[..., None] * FORWARD[:2]
    return Prints(toe, rest.height + anatomy.hip_height * height, quat.multiply(quat.about(LEFT, roll), rest.rotation))


def _path(plan: _Plan, foot: int, top: Array) -> Array:
    """`[3, frame]` a foot's way, height and roll. `top` `[frame, 2]` is the way and rise of the top of its leg."""
    time, is_hind, contacts = plan.time, foot >= 2, plan.contacts[foot]
    if plan.leap.runs:
        # The strides before and after, of which the clip shows a part.
        stride, swing = 1.6, 0.9 / plan.leap.speed
        first, last = contacts[0], contacts[-1]
        before = _Contact(-plan.end, first.land - swing, first.way - stride)
        after = _Contact(last.lift + swing, 4 * plan.end, last.way + stride)
        contacts = [before, *contacts, after]
    path = np.zeros((3, len(time)))
    for contact in contacts:
        on = time >= contact.land - 1e-9
        path[0, on] = contact.way
        rolling = min(0.6 * (contact.lift - contact.land), 0.6)
        path[2, on] = _ROLL[is_hind] * smoothstep((time[on] - contact.lift) / rolling + 1)
    for left, next_ in pairwise(contacts):
        air = (time > left.lift + 1e-9) & (time < next_.land - 1e-9)
        t, span = (time[air] - left.lift) / (next_.land - left.lift), next_.land - left.lift
        if left.lift <= plan.lift < next_.land:
            ends = np.array([[np.interp(at, time, part) for part in top.T] for at in (left.lift, next_.land)])
            (back, under), (ahead, below) = np.array([[left.way, 0], [next_.way, 0]]) - ends
            way, height = top[air].T + _flown(t, is_hind, back, under, ahead, below)
            for contact, gap in ((left, t * span), (next_, (1 - t) * span)):
                way += (contact.way - way) * (1 - smoothstep(gap / min(_EASING, span / 2)))
            path[:2, air] = way, np.maximum(height, 0.12 * np.sin(np.pi * t))
            path[2, air] = _curve(t, (0, _ROLL[is_hind]), (0.25, 1.5), (0.6, 0.9), (0.92, 0), (1, 0))
        else:
            height = min(0.2 * (next_.way - left.way), 0.2) * np.sin(np.pi * t)
            path[:2, air] = left.way + (next_.way - left.way) * smoothstep(t), height
            path[2, air] = _curve(t, (0, _ROLL[is_hind]), (0.3, 1.1), (0.9, 0), (1, 0))
    return path


def _flown(t: Array, is_hind: bool, back: float, under: float, ahead: float, below: float) -> Array:
    """`[2, frame]` a foot in the flight, ahead of and above its rest under the top of its leg."""
    if is_hind:
        # They trail stretched out, fold over the top, and swing under the body to land.
        way = _curve(t, (0, back, -1), (0.2, -0.72), (0.62, -0.28, 1.6), (0.92, ahead + 0.03), (1, ahead))
        return np.stack([way, _curve(t, (0, under), (0.25, 0.36, 0.5), (0.62, 0.4), (1, below))])
    way = _curve(t, (0, back), (0.4, 0.2, 0.8), (0.8, 0.55), (1, ahead, -1))
    return np.stack([way, _curve(t, (0, under), (0.4, 0.45), (0.8, 0.2, -0.9), (1, below))])
