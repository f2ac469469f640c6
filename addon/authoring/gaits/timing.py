"""The stride: how long, how fast, and when each foot is down.

Stride length follows Alexander and Jayes' rule for mammals, 2.3 h Fr^0.3, and duty a fit to dogs, 0.40 Fr^-0.24,
where h is the hip height and Fr = v^2 / (g h).
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, LEFT, Array, length
from ....runtime.clip import Contacts
from ....runtime.errors import FootfallError
from ..posing.feet import footing_of
from .patterns import MIRRORED_FEET, Pattern
from .recipe import GaitRecipe

FEWEST_FRAMES = 6
BRIEFEST_SWING = 0.15
"""Seconds. A leg that folds and opens in less is seen to snap."""
_MOST_FRAMES = 3000
# A cycle is worked out on at least this many samples, so that its shape does not depend on the frame rate.
_FEWEST_SAMPLES = 48
# The ground that a planted foot can sweep, in lengths of its leg from the top joint to the ground.
_USUAL_SWEEP = 0.9
_WIDEST_SWEEP = 1.5
_PENDULUM_SWEEP = 0.8
# The share of its full length to which a sprawled leg stretches at each end of its sweep.
_SPRAWLED_REACH = 0.88
# The share of its reach over the ground at rest that it keeps to the side.
_LEAST_SPRAWL = 0.55
_ROOM_FOR_A_SET_DUTY = 1.1
# At the worst limp: the share of its stance that the sore leg loses, as does the speed; and the share by which the
# sound one lands early, and the stride shortens.
_LIMP_DUTY, _LIMP_HURRY = 0.36, 0.16


@dataclass(frozen=True, eq=False)
class Timing:
    frames: int
    fps: float
    speed: float
    velocity: Array
    """`[2]` metres a second in model X and Y."""
    turn_rate: float
    land: Array
    """`[foot]` phase."""
    duty: Array
    """`[foot]` share of the stride."""

    @property
    def duration(self) -> float:
        return self.frames / self.fps

    @property
    def stride(self) -> float:
        return self.speed * self.duration

    @property
    def samples_per_frame(self) -> int:
        return math.ceil(_FEWEST_SAMPLES / self.frames)

    @cached_property
    def phase(self) -> Array:
        """`[sample]`, without the closing one."""
        count = self.frames * self.samples_per_frame
        return np.arange(count) / count

    @cached_property
    def since_landing(self) -> Array:
        """`[sample, foot]` phase."""
        return (self.phase[:, None] - self.land) % 1

    @cached_property
    def stance(self) -> Array:
        """`[sample, foot]` from 0 at landing to 1 at lift-off, and 1 in swing."""
        return np.minimum(self.since_landing / self.duty, 1)

    @cached_property
    def swing(self) -> Array:
        """`[sample, foot]` from 0 at lift-off to 1 at landing, and 0 in stance."""
        return np.maximum(self.since_landing - self.duty, 0) / (1 - self.duty)

    @property
    def contacts(self) -> Contacts:
        return tuple(((land, land + duty),) for land, duty in zip(self.land.tolist(), self.duty.tolist(), strict=True))


def time_gait(anatomy: Anatomy, recipe: GaitRecipe, pattern: Pattern) -> Timing:
    height = anatomy.hip_height
    legs = _leg_lengths(anatomy)
    sweep = _USUAL_SWEEP * legs + [pattern.shoulder_travel * height, pattern.shoulder_travel * height, 0, 0]
    if anatomy.is_sprawled:
        sweep = _sprawled_sweep(anatomy, pattern)
    elif any(len(leg.segments) == 1 for leg in anatomy.legs):
        sweep = _PENDULUM_SWEEP * legs
    # Legs reach less far sideways than fore and aft.
    sweep *= 1 - 0.3 * (abs(recipe.look) / 180) ** 2

    speed = _speed(recipe, pattern, anatomy)
    froude = speed**2 / (anatomy.gravity * height)
    least_duty = pattern.least_duty if recipe.duty is None else np.array(recipe.duty) / _ROOM_FOR_A_SET_DUTY
    natural = min(pattern.stride * 2.3 * height * froude**0.3, (sweep / least_duty).min())
    natural *= 1 - _LIMP_HURRY * max(recipe.limp)
    duration = 1 / recipe.frequency if recipe.frequency else (recipe.stride or natural) / speed

    frames = duration * recipe.fps
    if recipe.speed is None and not (recipe.stride and recipe.frequency):
        # Nobody asked for this speed, so it gives way to an even count that samples left and right alike.
        count = max(round(frames) if recipe.frequency else 2 * round(frames / 2), FEWEST_FRAMES)
        speed *= frames / count
    else:
        count = round(frames)
    _check_frames(recipe, count)

    stride = speed * count / recipe.fps
    duty = np.minimum(0.40 * froude**-0.24 + 0.03 * recipe.weight, sweep / stride)
    if not pattern.bounces:
        # A small animal's steps are so quick that it has to give more of each to the swing.
        duty = np.minimum(duty, 1 - BRIEFEST_SWING * recipe.fps / count)
    duty = np.clip(duty, pattern.least_duty, pattern.most_duty) if recipe.duty is None else np.ones(4) * recipe.duty
    if (duty * stride > _WIDEST_SWEEP * legs).any():
        raise FootfallError(
            f"Gait '{recipe.gait}': the legs cannot cover a stride of {stride:.3g} m. Keep it under "
            f"{(_WIDEST_SWEEP * legs / duty).min():.3g} m, or lower the duty, or raise the frequency."
        )
    land = np.array(recipe.phases or pattern.phases, float) % 1
    if any(recipe.limp):
        # The sound leg of the pair hurries down, to take the weight off the sore one.
        spared = np.array(recipe.limp)
        helps = (spared[MIRRORED_FEET] - spared).clip(0)
        early = _LIMP_HURRY * helps * duty * (np.abs((land - land[MIRRORED_FEET]) % 1 - 0.5) < 0.25)
        land, duty = (land - early) % 1, np.minimum(duty * (1 - _LIMP_DUTY * spared) + early, 0.9)
    return Timing(count, recipe.fps, speed, *_travel(anatomy, pattern, speed), land, duty)


def _leg_lengths(anatomy: Anatomy) -> Array:
    """`[foot]` from the top joint to the ground with the leg nearly straight."""
    joints = [anatomy.skeleton.model_rest[[*leg.segments, leg.foot], 4:] for leg in anatomy.legs]
    return np.array([0.95 * length(np.diff(leg, axis=0)).sum() + max(leg[-1, 2], 0) for leg in joints], float)


def sprawled_lanes(anatomy: Anatomy, pattern: Pattern) -> Array:
    """`[foot]` the X along which each ankle of a sprawler steps: well outside its leg's top, in any rest pose."""
    tops, ankles = (anatomy.skeleton.model_rest[bones, 4:] for bones in (anatomy.tops, anatomy.feet))
    least = np.abs(tops[:, 0]) + _LEAST_SPRAWL * length((ankles - tops)[:, :2])
    return np.copysign(np.maximum(np.abs(ankles[:, 0]) * pattern.track, least), tops[:, 0])


def _sprawled_sweep(anatomy: Anatomy, pattern: Pattern) -> Array:
    """`[foot]` the ground that a foot covers in its own lane, with its hip or shoulder swinging along with it."""
    rest, solver = anatomy.skeleton.model_rest, footing_of(anatomy).solver
    tops, is_rigid = rest[anatomy.tops, 4:], [len(leg.segments) == 1 for leg in anatomy.legs]
    reach = np.where(is_rigid, 1, _SPRAWLED_REACH) * solver.span(rest[solver.chain])
    across = (sprawled_lanes(anatomy, pattern) - tops[:, 0]) ** 2 + (rest[anatomy.feet, 6] - tops[:, 2]) ** 2
    swing = girdle_swing(anatomy, pattern) * np.repeat([pattern.chest_swing, 1], 2) * np.abs(tops[:, 0])
    sweep = 2 * np.sqrt(np.maximum(reach**2 - across, (0.35 * reach) ** 2)) + swing
    # A hind foot must not run into the fore foot on its side.
    room = tops[2, 1] - tops[0, 1] - np.ptp(anatomy.soles.points[2, :, 1])
    return np.clip(room, sweep / 2, sweep)


def girdle_swing(anatomy: Anatomy, pattern: Pattern) -> float:
    """Radians through which the pelvis yaws. A sprawler with hardly a tail is a turtle, whose trunk is stiff."""
    if not anatomy.is_sprawled:
        return math.radians(pattern.pelvis_yaw)
    tail = length(np.diff(anatomy.skeleton.model_rest[list(anatomy.tail), 4:], axis=0)).sum()
    # A spine of few joints would kink.
    joints = len(np.unique((anatomy.skeleton.model_rest[list(anatomy.spine), 5] / anatomy.body_length).round(2)))
    suppleness = min((1.5 * tail / anatomy.body_length) ** 2, (joints - 1) / 3)
    return math.radians(pattern.pelvis_yaw) * float(np.clip(suppleness, 0.15, 1))


def _speed(recipe: GaitRecipe, pattern: Pattern, anatomy: Anatomy) -> float:
    if not (recipe.stride and recipe.frequency):
        usual = math.sqrt(pattern.froude * anatomy.gravity * anatomy.hip_height)
        return recipe.speed or usual * (1 - _LIMP_DUTY * max(recipe.limp))
    speed = recipe.stride * recipe.frequency
    if recipe.speed and not math.isclose(recipe.speed, speed, rel_tol=0.01):
        raise FootfallError(
            f"Gait '{recipe.gait}': that stride and frequency make {speed:.3g} m/s, not {recipe.speed:.3g}. "
            "Leave one of the three automatic."
        )
    return speed


def _check_frames(recipe: GaitRecipe, count: int) -> None:
    if FEWEST_FRAMES <= count <= _MOST_FRAMES:
        return
    cure = "Lower the speed or frequency, or raise the frame rate" if count < FEWEST_FRAMES else "Raise the speed"
    raise FootfallError(
        f"Gait '{recipe.gait}': a stride would take {count} frames at {recipe.fps:g} frames a second, and must "
        f"take {FEWEST_FRAMES} to {_MOST_FRAMES}. {cure}."
    )


def _travel(anatomy: Anatomy, pattern: Pattern, speed: float) -> tuple[Array, float]:
    """The velocity and turn rate of the root."""
    if pattern.turns:
        radius = float(length(anatomy.soles.points[..., :2].mean(1)).mean())
        return np.zeros(2), speed / radius * (1 if pattern.side == "left" else -1)
    heading = np.radians(pattern.heading)
    direction = (np.cos(heading) * FORWARD[:2].astype(float) + np.sin(heading) * LEFT[:2].astype(float)).round(12)
    return speed * direction + 0.0, 0.0
