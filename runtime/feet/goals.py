# SPDX-License-Identifier: MIT
"""Foot goals: where each foot is wanted. They travel through the graph with the pose."""

from typing import NamedTuple

import numpy as np

from .. import quat, rigid
from ..anatomy import Anatomy
from ..arrays import Array
from ..plane import flat, flat_view, spatial
from .toes import footprints, toe_shares


class Goals(NamedTuple):
    """Arrays `[animal, foot]` in model space. Places and gradients are complex, X + iY. Lengths are in metres."""

    ankle: Array
    """`[animal, foot, 7]` the animated foot bone, relative to the point (`place`, `lift`) on level ground."""
    place: Array
    """The toe: the point that stands still under a planted foot, however the foot rolls."""
    lift: Array
    """The height of the lowest part of the sole above its ground."""
    contact: Array
    """1 for a planted foot, 0 for a swinging one."""
    sweep: Array
    """How far the toe will move relative to the root before it next lands."""
    travel: Array
    """How far the root will move in that time."""
    gradient: Array
    """With `ground`, the plane that the foot stands on: `ground + rise(gradient, place)` is its height."""
    ground: Array
    yaw: Array
    """Radians by which the foot is turned to the left about its toe."""
    refit: Array
    """0..1: how far `ankle` is measured again from the skin. A blend of two tilts swings the toe off its place."""
    sag: Array
    """How far under the animal's ground plane the foot stands, or will stand when it lands."""
    descent: Array
    """How far a swinging foot's ground has yet to come down before it lands."""
    nearness: Array
    """0..1: how soon a swinging foot lands."""
    drop: Array
    """How far this leg's end of the trunk is lowered, whatever the leg needs."""
    give: Array
    """The most that this end may be lowered in all, if that is more than leg IK's own `crouch`."""
    slack: Array
    """The share of its full length that the leg is not stretched by, unless the clip has it straighter."""
    resting: Array
    """0..1: how far the body itself is on the ground, so that it lies along a slope and is lowered no farther."""


def animated_goals(feet: Array, place: Array, lift: Array, contact: Array, sweep: Array, travel: Array) -> Goals:
    """The goals that leave a pose as it is. It overwrites `feet` `[animal, foot, 7]`, the model transforms."""
    flat_view(feet[..., 4:])[:] -= place
    feet[..., 6] -= lift
    none = np.zeros(lift.shape)
    return Goals(feet, place, lift, contact, sweep, travel, np.zeros(lift.shape, complex), *[none] * 10)


def standing_goals(anatomy: Anatomy, model: Array) -> Goals:
    """The goals of model poses `[animal, bone, 7]` whose feet are all planted."""
    prints = footprints(anatomy.sole_points(model), toe_shares(anatomy))
    place, lift = flat(prints), prints[..., 2].astype(float)
    feet = model.take(anatomy.feet, axis=1).astype(np.float32)
    return animated_goals(feet, place, lift, np.ones_like(lift), 0 * place, 0 * place)


def ankle_targets(goals: Goals) -> Array:
    """`[animal, foot, 7]` float32: the model transform that each goal gives its foot bone."""
    gradient, half_yaw = goals.gradient, np.exp(0.5j * goals.yaw)
    # The yaw, then the shortest turn from upright to the ground's normal. As a quaternion: W + iZ, and X + iY.
    secant = np.hypot(np.abs(gradient), 1.0)
    weight = secant + 1.0
    scale = (2.0 * secant * weight) ** -0.5
    upright, tilt = half_yaw * (weight * scale), gradient * scale / half_yaw
    height = goals.ground + goals.lift + (gradient.conj() * goals.place).real
    frame = np.array(
        [upright.real, tilt.imag, -tilt.real, upright.imag, goals.place.real, goals.place.imag, height], np.float32
    )
    return rigid.compose(frame.transpose(1, 2, 0), goals.ankle)


def blended_goals(goals: Goals, other: Goals, shares: Array) -> Goals:
    """`shares` `[animal, foot]` is the share of `other`."""
    ankle = goals.ankle if goals.ankle is other.ankle else rigid.blend(goals.ankle, other.ankle, shares)
    return Goals(ankle, *(a if a is b else a + (b - a) * shares for a, b in zip(goals[1:], other[1:], strict=True)))


class SkinFit:
    """Measures `Goals.ankle` again, so that the toe and the lowest skin of a blended foot are exactly at its goal."""

    def __init__(self, anatomy: Anatomy) -> None:
        self._anatomy, self._toe_shares = anatomy, toe_shares(anatomy)
        self.bones = np.concatenate([anatomy.feet, anatomy.sole_bones])
        """The bones whose model transforms it needs."""

    def ankles(self, goals: Goals, animals: Array, model: Array) -> Array:
        """`Goals.ankle` with `animals` (indices) refitted. `model` is `[len(animals), len(bones), 7]`."""
        ankle, count = goals.ankle.copy(), len(self._anatomy.feet)
        to_goal = rigid.compose(ankle[animals], rigid.inverse(model[:, :count]))
        soles = self._anatomy.skinned_soles(model[:, count:]) @ quat.to_matrix(to_goal[..., :4]).swapaxes(-1, -2)
        error = footprints(soles, self._toe_shares) + to_goal[..., 4:]
        ankle[animals, :, 4:] -= error * goals.refit[animals, :, None]
        return ankle


class PegFit:
    """For legs of one bone that carry their own soles, which therefore tilt with the leg and not with the ground."""

    def __init__(self, anatomy: Anatomy) -> None:
        rest, soles = anatomy.skeleton.model_rest, anatomy.soles
        self.is_peg = ~((soles.bones != anatomy.tops[:, None, None]) * soles.weights).any((1, 2))
        """`[foot]`."""
        to_leg, ankles = quat.inverse(rest[anatomy.tops, :4]), rest[anatomy.feet, 4:]
        self._soles = quat.rotate(to_leg[:, None], soles.points - ankles[:, None])
        self._legs, self._toe_shares = quat.rotate(to_leg, ankles - rest[anatomy.tops, 4:]), toe_shares(anatomy)

    def ankles(self, goals: Goals, tops: Array, ankles: Array) -> Array:
        """`ankles` `[animal, foot, 3]`, moved so that legs pointing at them from `tops` (transforms) meet `goals`."""
        for _ in range(2):
            swing = quat.between(quat.rotate(tops[..., :4], self._legs), ankles - tops[..., 4:])
            soles = quat.rotate(quat.multiply(swing, tops[..., :4])[:, :, None], self._soles) + ankles[:, :, None]
            soles[..., 2] -= (goals.gradient.conj()[..., None] * flat(soles)).real
            error = footprints(soles, self._toe_shares) - spatial(goals.place, goals.ground + goals.lift)
            error[..., 2] += (goals.gradient.conj() * flat(error)).real
            ankles = ankles - (error * self.is_peg[:, None]).astype(ankles.dtype)
        return ankles
