"""Everything that the parts of the generator share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ....runtime.anatomy import FORE, HIND, Anatomy
from ....runtime.arrays import Array, smoothstep
from ..signals.cycles import wave
from .patterns import Pattern
from .recipe import GaitRecipe
from .timing import BRIEFEST_SWING, Timing, girdle_swing

# How a look is shared out, in degrees: the neck goes first, the spine follows, and then the whole body strafes.
_LOOKS = [0, 45, 90, 135, 180]
_HIP_YAW = [0, 0, 12, 42, 80]
_CHEST_YAW = [0, 12, 40, 76, 112]
# Turning on the spot, the head leads and the spine follows.
_TURNING_LOOK = 35
# A step as low as this many body lengths reads as a shuffle. None is raised beyond this many hip heights.
_LOWEST_STEP, _LOWEST_SPRAWLED_STEP, _HIGHEST_RAISED_STEP = 0.04, 0.055, 0.4
# How far a foot carries on backwards after lift-off, and reaches past its landing, in hip heights.
_OVERSHOOT = 0.06
# Below this many body lengths a foot seems to touch the ground. Its ramps last this many times as long as it does.
_SEEMS_DOWN, _RAMP_MARGIN = 0.02, 2.0
# The phase after its foot lands.
_HIP_FARTHEST_FORWARD = -0.08

_LONGEST_RAMP = 0.5  # swings
_FULL_STRETCH = 0.25  # hip heights

ARC_POWER = 1.5
"""A foot's height in swing is a half sine to this power."""


@dataclass(frozen=True, eq=False)
class Plan:
    anatomy: Anatomy
    recipe: GaitRecipe
    pattern: Pattern
    timing: Timing
    is_bind_pose: bool
    """Whether the anatomy's rest pose is the one that it was skinned in, and not a neutral pose."""

    @property
    def height(self) -> float:
        return self.anatomy.hip_height

    @cached_property
    def lift(self) -> Array:
        """`[foot]` metres that a foot rises. A long, low animal steps higher for its legs than its species does."""
        usual = self.recipe.usual_pattern
        lowest = _LOWEST_SPRAWLED_STEP if self.anatomy.is_sprawled else _LOWEST_STEP
        least = min(lowest * self.anatomy.body_length / self.height, _HIGHEST_RAISED_STEP)
        gain = np.maximum(least / np.array([usual.fore_lift, usual.hind_lift]), 1)
        return np.repeat(gain * [self.pattern.fore_lift, self.pattern.hind_lift], 2) * self.height

    @cached_property
    def folding(self) -> Array:
        """`[foot]` the share of its usual folding that a leg has time for in its swing. All of it would be a snap."""
        return np.minimum((1 - self.timing.duty) * self.timing.duration / BRIEFEST_SWING, 1) ** 2

    @cached_property
    def lag(self) -> Array:
        """`[sample, foot]` the share of a stride by which each foot is behind its place at mid-stance.

        In swing the foot eases from standing still on the ground to an even speed and back, so it neither skids off
        nor skids in. The ramps are as long as the overshoot allows, or as the foot needs to get clear of the ground.
        """
        timing = self.timing
        allowed = (_OVERSHOOT + self.overreach) * self.height / (0.3 * timing.stride * (1 - timing.duty) ** 2)
        needed = _RAMP_MARGIN * (_SEEMS_DOWN * self.anatomy.body_length / self.lift) ** (1 / ARC_POWER) / np.pi
        off, on = np.clip(np.maximum(allowed, needed), 0.12, np.minimum(0.42 + self.overreach, _LONGEST_RAMP))

        def covered(swing: Array, ramp: Array) -> Array:
            t = np.minimum(swing / ramp, 1)
            return (ramp * (t**3 - t**4 / 2) + np.maximum(swing - ramp, 0)) / (1 - (off + on) / 2)

        progress = np.where(timing.swing < off, covered(timing.swing, off), 1 - covered(1 - timing.swing, on))
        return timing.since_landing - timing.duty / 2 - progress

    @cached_property
    def airborne(self) -> Array:
        """`[sample, foot]` from 0 on the ground to 1 at mid-swing."""
        return np.sin(np.pi * self.timing.swing) ** 2

    @cached_property
    def overreach(self) -> Array:
        """`[2, foot]` hip heights by which each foot carries on behind its lift-off, and past its landing."""
        gather, stretch = self.pattern.gather, self.pattern.stretch
        return np.repeat([[gather, stretch], [stretch, gather]], 2, axis=1) * self.folding

    @cached_property
    def opened(self) -> Array:
        """`[sample, foot]` the share by which a leg is straight in the air: a foreleg reaching, a hind leg trailing."""
        swing = self.timing.swing
        late = np.hstack([swing[:, FORE], 1 - swing[:, HIND]])
        return min(self.pattern.stretch / _FULL_STRETCH, 1) * smoothstep((late - 0.46) / 0.3)

    @cached_property
    def foot_yaw(self) -> Array:
        """`[sample, foot]` radians to the left of the root's facing."""
        return np.repeat(self.end_yaw, 2) - self.timing.turn_rate * self.lag * self.timing.duration

    @cached_property
    def head_yaw(self) -> float:
        """Radians to the left of the root's facing."""
        return float(np.radians(self.recipe.look + _TURNING_LOOK * np.sign(self.timing.turn_rate)))

    @cached_property
    def end_yaw(self) -> Array:
        """`[2]` the steady yaw of the chest and of the hips."""
        look = abs(np.degrees(self.head_yaw))
        return np.sign(self.head_yaw) * np.radians([np.interp(look, _LOOKS, end) for end in (_CHEST_YAW, _HIP_YAW)])

    @cached_property
    def girdle_yaw(self) -> Array:
        """`[sample, 2]` radians by which the chest and the hips would swing to the left with their legs."""
        return -girdle_swing(self.anatomy, self.pattern) / 2 * self.left_minus_right(_HIP_FARTHEST_FORWARD)

    @cached_property
    def wince(self) -> Array:
        """`[sample, 2]` for the fore and the hind pair: up to 1 while a sore foot bears weight, and -1 in between."""
        loaded = wave(self.timing.since_landing, self.timing.duty / 2) * self.recipe.limp
        return loaded[:, ::2] + loaded[:, 1::2]

    def curve(self, name: str) -> Array:
        return self.recipe.curve(name, self.timing.phase)

    def left_minus_right(self, delay: Array | float) -> Array:
        """`[sample, 2]` for the fore and the hind pair: 1 at `delay` after the left lands, -1 after the right.

        It fades as the two feet come to move together.
        """
        feet = wave(self.timing.since_landing, delay)
        return (feet[:, ::2] - feet[:, 1::2]) / 2
