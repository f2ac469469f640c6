# SPDX-License-Identifier: MIT
"""A ragdoll set-up compiled for one skeleton, with conversions between its parts and the skeleton's bones.

A part's frame has its origin at the bone's and, at rest, the model's axes. *Joints* `[animal, part, 7]` are parts
relative to their parents, the first being relative to the world.
"""

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import Array, length, normalize
from ..kinematics import Kinematics
from .setup import GROUPS, RagdollSetup

_TIP_RADIUS = 0.01  # hip heights


class Ragdoll:
    def __init__(self, setup: RagdollSetup, anatomy: Anatomy) -> None:
        parts, skeleton = setup.parts, anatomy.skeleton
        names = [part.bone for part in parts]
        self.setup, self.skeleton, self.size = setup, skeleton, anatomy.hip_height
        self.gravity = anatomy.gravity
        self.bones = np.array([skeleton.index(name) for name in names])
        self.parents = np.array([-1 if part.parent is None else names.index(part.parent) for part in parts])
        self.groups = np.array([GROUPS.index(part.group) for part in parts])
        self.low = np.radians([part.low for part in parts])
        self.high = np.radians([part.high for part in parts])
        self.to_world = Kinematics(self.parents, np.arange(len(parts)))
        """World frames of the parts, from joints."""

        self.carries = np.eye(len(parts))
        """`[part, other]` 1 where `other` is that part or hangs from it."""
        for part in range(len(parts) - 1, 0, -1):
            self.carries[self.parents[part]] += self.carries[part]

        rest = skeleton.model_rest[self.bones].astype(np.float64)
        self._bone_frames = rigid.make(normalize(rest[:, :4]), np.zeros(3))
        ends = np.array([[part.start, part.end] for part in parts]) - rest[:, None, 4:]
        radii = np.array([part.radius for part in parts])
        self.mass = np.array([part.mass for part in parts])
        self.centres = ends.mean(1)
        self.inertia = _capsule_inertia(ends[:, 1] - ends[:, 0], radii, self.mass)

        # Against the ground a capsule acts as the two balls at its ends.
        tips = [(index, tip - rest[index, 4:]) for index, part in enumerate(parts) for tip in np.array(part.tips)]
        self.ball_parts = np.array([*np.repeat(np.arange(len(parts)), 2), *(index for index, _ in tips)])
        self.ball_centres = np.array([*ends.reshape(-1, 3), *(point for _, point in tips)])
        self.ball_radii = np.concatenate([np.repeat(radii, 2), np.full(len(tips), _TIP_RADIUS * self.size)])

        levers = length(self.centres + rest[:, 4:] - rest[:, None, 4:])
        own = np.trace(self.inertia, axis1=1, axis2=2) / 3
        self.carried_inertia = (self.carries * (self.mass * levers**2 + own)).sum(1)
        """`[part]` about its joint, of all that it carries."""
        self.carried_moment = (self.carries * self.mass * levers).sum(1)

    def joints(self, roots: Array, local: Array) -> Array:
        """The joints of animals at the world `roots` `[animal, 7]` in the local poses `[animal, bone, 7]`."""
        model = self.skeleton.to_model(local.astype(np.float64))[:, self.bones]
        model[..., :4] = normalize(model[..., :4])
        frames = rigid.compose(model, rigid.inverse(self._bone_frames))
        joints = rigid.relative(frames[:, self.parents], frames)
        joints[:, 0] = rigid.compose(roots, frames[:, 0])
        return joints

    def poses(self, joints: Array, roots: Array, local: Array) -> Array:
        """Local poses under `roots` that show `joints`. Bones that are no part keep their `local` transform."""
        skeleton = self.skeleton
        model = local.astype(np.float64)
        model[:, self.bones] = rigid.relative(roots[:, None], rigid.compose(self.to_world(joints), self._bone_frames))
        riding = np.ones(len(skeleton), bool)
        riding[self.bones] = False
        for bones, parents in skeleton.levels:
            if (riders := riding[bones]).any():
                model[:, bones[riders]] = rigid.compose(model[:, parents[riders]], model[:, bones[riders]])
        local = local.copy()
        local[:, self.bones] = rigid.relative(model[:, skeleton.parents[self.bones]], model[:, self.bones])
        return local

    def velocities(self, before: Array, joints: Array, dt: float) -> Array:
        """`[animal, part, 6]` world spin, then the velocity of each part's centre, over a step of `dt`."""
        then, now = self.to_world(before), self.to_world(joints)
        spin = quat.to_vector(quat.multiply(now[..., :4], quat.inverse(then[..., :4])))
        return np.concatenate([spin, rigid.apply(now, self.centres) - rigid.apply(then, self.centres)], axis=-1) / dt

    def beyond_limits(self, joints: Array) -> Array:
        """`[animal, part]` radians by which each joint breaks its limits; 0 where it keeps them."""
        turns = quat.to_vector(joints[..., :4])
        excess = np.maximum(self.low - turns, turns - self.high).max(-1).clip(0)
        excess[:, 0] = 0
        return excess


def _capsule_inertia(axes: Array, radii: Array, mass: Array) -> Array:
    """`[part, 3, 3]` about the centre, as for a cylinder that reaches half-way into the caps."""
    along = mass * radii**2 / 2
    across = mass * (3 * radii**2 + (length(axes) + radii) ** 2) / 12
    direction = normalize(axes)
    outer = direction[:, :, None] * direction[:, None]
    return across[:, None, None] * np.eye(3) + (along - across)[:, None, None] * outer
