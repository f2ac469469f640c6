"""Measurements of a looping clip, taken from its poses alone. Lengths are in hip heights and angles in degrees."""

from functools import cached_property

import numpy as np

from footfall.runtime import quat, rigid
from footfall.runtime.arrays import GRAVITY, UP, dot, length, normalize

FL, FR, HL, HR = range(4)


def phase_gap(a, b):
    """How far apart two phases are, the short way round."""
    return np.abs((np.subtract(a, b) + 0.5) % 1 - 0.5)


def angle(a, b):
    return np.degrees(np.arccos(np.clip(dot(normalize(a), normalize(b)), -1, 1)))


class Measured:
    def __init__(self, anatomy, clip):
        self.anatomy, self.clip, self.h = anatomy, clip, anatomy.hip_height
        self.model = anatomy.skeleton.to_model(clip.poses.astype(float))
        self.joints = self.model[..., 4:]
        self.soles = anatomy.sole_points(self.model)
        self.lowest = self.soles[..., 2].min(-1)
        self.phase = clip.phases[:-1]

    @cached_property
    def world_soles(self):
        """The soles of an animal that travels as the clip says it does."""
        seconds = (self.clip.phases * self.clip.duration)[:, None, None]
        turned = quat.rotate(quat.about(UP, self.clip.turn_rate * seconds), self.soles)
        return turned + seconds[..., None] * np.array([*self.clip.velocity, 0])

    @cached_property
    def down(self):
        """`[frame, foot]`."""
        return self.lowest[:-1] < 0.001 * self.h

    @cached_property
    def slides(self):
        """`[frame, foot]` metres that the stillest of each foot's lowest vertices moves before the next frame."""
        steps = length(np.diff(self.world_soles[..., :2], axis=0))
        heights = np.maximum(self.soles[1:, ..., 2], self.soles[:-1, ..., 2])
        return np.where(heights < heights.min(-1, keepdims=True) + 0.01 * self.h, steps, np.inf).min(-1)

    @property
    def planted_slide(self):
        return (self.slides * (self.down & np.roll(self.down, -1, axis=0))).sum(0).max() / self.h

    @property
    def sink(self):
        return max(0, -self.lowest.min()) / self.h

    @property
    def duty(self):
        return self.down.mean(0)

    @property
    def landings(self):
        middle = np.angle(np.exp(2j * np.pi * self.phase) @ self.down) / (2 * np.pi)
        return (middle - self.duty / 2) % 1

    @property
    def stride_ratio(self):
        froude = self.clip.speed**2 / (GRAVITY * self.h)
        return self.clip.speed * self.clip.duration / (2.3 * self.h * froude**0.3)

    @cached_property
    def hips(self):
        return self.joints[:-1, self.anatomy.tops[2:]].mean(1)

    @cached_property
    def withers(self):
        """The point between the resting shoulder joints, as the chest carries it."""
        leg, skeleton = self.anatomy.legs[FL], self.anatomy.skeleton
        chest = skeleton.parents[leg.segments[0] if leg.girdle is None else leg.girdle]
        point = skeleton.model_rest[self.anatomy.tops[:2], 4:].mean(0)
        return rigid.apply(self.model[:-1, chest], rigid.apply(rigid.inverse(skeleton.model_rest[chest]), point))

    def bob(self, point):
        """Its range, its cycles a stride, and the first phase at which it is lowest."""
        heights = point[:, 2]
        spectrum = np.fft.rfft(heights - heights.mean())
        cycles = int(np.abs(spectrum).argmax())
        return np.ptp(heights) / self.h, cycles, (0.5 - np.angle(spectrum[cycles]) / (2 * np.pi)) % 1 / cycles

    @property
    def pitch(self):
        """`[frame]` nose-up."""
        trunk = self.withers - self.hips
        return np.degrees(np.arcsin(trunk[:, 2] / length(trunk)))

    @property
    def lift(self):
        return self.lowest.max(0) / self.h

    def _toe(self, foot):
        rest = self.anatomy.soles.points[foot]
        return self.soles[:, foot, (rest[:, 1] + 3 * rest[:, 2]).argmin()]

    def wrist_fold(self, foot=FL):
        leg = self.anatomy.legs[foot]
        elbow, wrist = (self.joints[:, bone] for bone in (*leg.segments, leg.foot)[1:3])
        return angle(wrist - elbow, self._toe(foot) - wrist).max()

    def straightness(self, foot=HL):
        leg = self.anatomy.legs[foot]
        chain = np.concatenate([self.joints[:, [*leg.segments, leg.foot]], self._toe(foot)[:, None]], axis=1)
        return (length(chain[:, -1] - chain[:, 0]) / length(np.diff(chain, axis=1)).sum(1)).max()

    def knee_bends(self, foot):
        """`[frame]` the first joint's bend, positive the way that the leg is meant to fold."""
        leg = self.anatomy.legs[foot]
        top, knee, below = (self.joints[:, bone] for bone in (*leg.segments, leg.foot)[:3])
        upper, lower = normalize(knee - top), normalize(below - knee)
        sideways = quat.to_matrix(
            quat.multiply(
                self.model[:, leg.segments[0], :4],
                quat.inverse(self.anatomy.skeleton.model_rest[leg.segments[0], :4]),
            )
        )[..., 0]
        return np.degrees(np.arctan2(dot(np.cross(upper, lower), sideways), dot(upper, lower))) * (
            1 if leg.knee_forward else -1
        )
