# SPDX-License-Identifier: MIT
"""A low-poly convex hull round the body, and how it keeps an animal out of walls and off cliffs.

It knows the world only through `Ground.probe`, so it works on any terrain, and a wall needs some thickness.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..anatomy import FORE, HIND, Anatomy
from ..arrays import GRAVITY, TINY, Array
from ..errors import FootfallError
from ..graph.spine import neck_and_head
from ..plane import heading_of, spatial, upright, wrapped
from ..state import Arrays
from .ground import SKY, FlatGround, Ground, probe_at, rise

# In hip heights: what it rides over, what it steps down, and the flesh that it assumes round bare bones.
_STEP, _DROP, _FLESH = 0.45, 1.1, 0.12
# In hip heights: the gap between feelers, the thinnest wall that is sure to be felt, and the gap kept from it.
_FEELER_GAP, _THINNEST, _SKIN = 0.16, 0.05, 0.004
# In body lengths past the feet: where the trunk ends, and the tail or the neck begins.
_OVERHANG = 0.15
# The widths of nose and rump, and the size of the underside, as shares of the hull's.
_NOSE, _RUMP, _UNDERSIDE = 0.3, 0.55, 0.6
# In body lengths. The smaller it is, the more a wall turns the animal rather than slows it.
_GYRATION = 0.14
# In units of sqrt(g / hip height): how fast an animal that is stuck turns on the spot.
_SHUFFLE = 0.3
_MOST_SWEEPS, _PUSHES, _MOST_CEILINGS = 6, 3, 6
_ALONG = np.linspace(0, 1, 13)
_RING = np.exp(2j * np.pi * (np.arange(32) + 0.5) / 32)


@dataclass(frozen=True, eq=False)
class Collider:
    """An eight-sided prism, pointed at the nose, whose underside is bevelled. Set it as `Herd.collider`."""

    outline: Array
    """`[corner]` complex, X + iY in model space, anticlockwise from above."""
    height: float
    step: float
    """Metres up to the top of the bevel: it rides over what is lower."""
    hip_height: float
    body_length: float
    stops_at_cliffs: bool = True
    gravity: float = GRAVITY

    @property
    def width(self) -> float:
        return float(np.ptp(self.outline.real))

    @property
    def length(self) -> float:
        return float(np.ptp(self.outline.imag))

    @property
    def vertices(self) -> Array:
        """`[vertex, 3]` in model space: three rings, from the ground up."""
        rings = np.stack([self.outline * _UNDERSIDE, self.outline, self.outline])
        heights = np.broadcast_to(np.array([[0], [self.step], [self.height]]), rings.shape)
        return np.stack([rings.real, rings.imag, heights], axis=-1).reshape(-1, 3)

    @property
    def triangles(self) -> Array:
        """`[triangle, 3]`, anticlockwise from outside."""
        count = len(self.outline)
        rings = np.arange(3 * count).reshape(3, count)
        after = np.roll(rings, -1, axis=1)
        sides = np.stack([rings[:-1], after[:-1], after[1:], rings[:-1], after[1:], rings[1:]], axis=-1)
        fan = np.array([(0, corner, corner + 1) for corner in range(1, count - 1)])
        return np.concatenate([fan[:, ::-1], sides.reshape(-1, 3), fan + 2 * count])

    @cached_property
    def _feelers(self) -> Array:
        gap = _FEELER_GAP * self.hip_height
        edges = zip(self.outline, np.roll(self.outline, -1), strict=True)
        return np.concatenate([np.linspace(a, b, math.ceil(abs(b - a) / gap), endpoint=False) for a, b in edges])

    def slide(self, body: Arrays, previous_root: Array, ground: Ground, dt: float) -> None:
        """Call after moving the root over the map. It turns, shifts and slows the animals that ran into something."""
        if isinstance(ground, FlatGround):
            return
        start, end = (root[:, 4] + 1j * root[:, 5] for root in (previous_root, body["root"]))
        was = body["heading"] - wrapped(body["heading"] - heading_of(previous_root))
        some = np.flatnonzero(((start != end) | (body["turn_rate"] != 0)) & (body["fall_speed"] == 0))
        if not len(some):
            return
        world = _World(self, ground, start, previous_root[:, 6], body["ground_gradients"][:, 2])
        before = self._placed(start, was)
        caught = world.swept(some, before[some], self._placed(end[some], body["heading"][some]))
        some, caught = some[caught.any(1)], caught[caught.any(1)]
        if len(some):
            some = some[~self._sidestep(world, body, some, caught, end[some], was[some])]
        if not len(some):
            return
        wished = body["heading"][some] + self._shuffle(body, some) * dt
        place, heading = self._pushed_out(world, some, before[some], end[some], wished, was[some])

        forward = -1j * np.exp(1j * heading) * np.sign(body["speed"][some])
        meant = np.maximum(np.abs(end - start)[some], TINY)
        speed = body["speed"][some] * np.clip(rise(forward, place - start[some]) / meant, 0, 1)
        body["speed"][some], body["heading"][some] = speed, heading
        body["step_speed"][some] = np.maximum(np.abs(speed), np.abs(heading - was[some]) / dt * self.body_length / 2)
        body["root"][some, :6] = upright(spatial(place), heading)[:, :6]

    def _placed(self, place: Array, heading: Array) -> Array:
        """`[animal, feeler]` in the world."""
        return place[:, None] + self._feelers * np.exp(1j * heading)[:, None]

    def _sidestep(self, world: "_World", body: Arrays, some: Array, caught: Array, end: Array, was: Array) -> Array:
        """Ease past a corner that catches a flank, or one cheek while the way ahead is clear. Returns who did.

        Turning away from it, as from a wall, would jam the body across a narrow gap.
        """
        start, left = world.places[some], np.exp(1j * was)
        sides = np.sign(self._feelers.real)
        side = (caught & (sides > 0)).any(1) * 1.0 - (caught & (sides < 0)).any(1)
        is_cheek = (caught & (self._feelers.imag <= self.outline[1].imag)).any(1)
        ahead = 1j * (self.outline.imag.min() - _ALONG * self.width)
        is_clear = ~world.blocked(some, start[:, None] + ahead * left[:, None]).any(1)
        # With a wall alongside already, this is a glancing blow, which should turn the body.
        is_clear &= ~world.blocked(some, start + side * left * self.width)
        before = self._placed(start, was)
        # A corner that has got between two feelers of the flank would hook the body.
        is_hooked = ~is_cheek & world.swept(some, before, self._placed(end, was)).any(1)
        todo = (is_cheek & is_clear | is_hooked) & (side != 0)
        shift = -side * left * np.clip(np.abs(end - start), _SKIN * self.hip_height, _THINNEST * self.hip_height / 2)
        done = np.zeros(len(some), bool)
        for place in (end + shift, start + shift):
            if len(rows := np.flatnonzero(todo & ~done)):
                rows = rows[~world.swept(some[rows], before[rows], self._placed(place[rows], was[rows])).any(1)]
                body["root"][some[rows], :6] = upright(spatial(place[rows]), was[rows])[:, :6]
                body["heading"][some[rows]], done[rows] = was[rows], True
        return done

    def _shuffle(self, body: Arrays, some: Array) -> Array:
        """Radians a second. With its nose to a wall an animal has no speed to steer with, so it turns on the spot."""
        rate = _SHUFFLE * math.sqrt(self.gravity / self.hip_height)
        error = wrapped(body["wanted_heading"][some] - body["heading"][some])
        wish = np.where(np.isnan(error), body["wanted_turn"][some], error).clip(-1, 1)
        return wish * np.maximum(rate - np.abs(body["speed"][some]) / self.body_length, 0)

    def _pushed_out(
        self, world: "_World", some: Array, before: Array, place: Array, heading: Array, was: Array
    ) -> tuple[Array, Array]:
        """Free the deepest feeler a few times over. An animal that is still caught stays where it was."""
        left = np.arange(len(some))
        for push in range(_PUSHES + 1):
            after = self._placed(place[left], heading[left])
            rows, feelers = np.nonzero(world.swept(some[left], before[left], after))
            if not len(rows):
                break
            normals, depths = world.contacts(some[left[rows]], before[left[rows], feelers], after[rows, feelers])
            order = np.lexsort((-depths, rows))
            deepest = order[(np.diff(rows[order], prepend=-1) != 0) & (depths[order] > 0)]
            rows, feelers, normals, depths = rows[deepest], feelers[deepest], normals[deepest], depths[deepest]
            arms, left = after[rows, feelers] - place[left[rows]], left[rows]
            if push == _PUSHES or not len(left):
                place[left], heading[left] = world.places[some[left]], was[left]
                break
            # Only the front turns the body. A rump that did so would hold the animal to the wall that it leaves.
            lever = rise(1j * arms, normals) * (self._feelers[feelers].imag < 0)
            inertia = (_GYRATION * self.body_length) ** 2
            shift = depths / (1 + lever**2 / inertia)
            place[left] += shift * normals
            heading[left] += shift * lever / inertia
        return place, heading


@dataclass(frozen=True, eq=False)
class _World:
    """What is solid for each animal, judged from the plane that it stands on. Places are complex: X + iY."""

    collider: Collider
    ground: Ground
    places: Array
    heights: Array
    gradients: Array

    def blocked(self, animals: Array, points: Array) -> Array:
        """For `points` `[animal, ...]`."""
        hull, each = self.collider, animals.reshape(-1, *[1] * (points.ndim - 1))
        level = (self.heights[each] + rise(self.gradients[each], points - self.places[each])).ravel()
        flat, top = points.ravel(), level + hull.height
        found = probe_at(self.ground, flat, np.array(SKY)).heights
        # An odd number of surfaces overhead is the inside of a wall; an even number is a bridge.
        inside = np.zeros(len(flat), bool)
        for _ in range(_MOST_CEILINGS):
            if not len(high := np.flatnonzero(found > top)):
                break
            inside[high] ^= True
            found[high] = probe_at(self.ground, flat[high], found[high] - _SKIN * hull.hip_height).heights
        solid = inside | (found > level + hull.step)
        if hull.stops_at_cliffs:
            solid |= ~(found > level - _DROP * hull.hip_height)
        return solid.reshape(points.shape)

    def swept(self, animals: Array, before: Array, after: Array) -> Array:
        """`[animal, feeler]` which meet something on their way."""
        longest = np.abs(after - before).max(1) / (_THINNEST * self.collider.hip_height)
        # Each animal has its own count, so that how it moves does not depend on the others.
        counts = np.ceil(longest).clip(1, _MOST_SWEEPS)
        shares = np.minimum(np.arange(1, counts.max() + 1) / counts[:, None], 1)[:, None]
        return self.blocked(animals, before[..., None] + (after - before)[..., None] * shares).any(2)

    def contacts(self, animals: Array, before: Array, after: Array) -> tuple[Array, Array]:
        """For one feeler each: the way out, and how far it is. A feeler that was buried already has none."""
        size = self.collider.hip_height
        path = before[:, None] + (after - before)[:, None] * _ALONG
        solid = self.blocked(animals, path)
        edge = path[np.arange(len(path)), np.maximum(solid.argmax(1) - 1, 0)]
        ring = self.blocked(animals, edge[:, None] + _RING * (_THINNEST * size))
        normals = -(ring * _RING).sum(1)
        is_felt = np.abs(normals) > 0.5
        normals = np.where(is_felt, normals, before - after)
        normals /= np.maximum(np.abs(normals), TINY)
        depths = np.maximum(rise(normals, edge - after), 0) + _SKIN * size
        return normals, depths * (is_felt | ~solid[:, 0])


def fit_collider(anatomy: Anatomy, skin: Array | None = None) -> Collider:
    """Fit the trunk, legs and head, without the tail, ears or antlers.

    `skin` is `[vertex, 3]` in model space at rest. Without it, the bones are given some flesh.
    """
    size, soles = anatomy.hip_height, anatomy.soles.points
    joints = anatomy.skeleton.model_rest[:, 4:]
    if skin is None or not len(skin):
        skin = (joints[:, None] + _FLESH * size * np.concatenate([np.eye(3), -np.eye(3)])).reshape(-1, 3)
    if skin.shape[1:] != (3,) or not np.isfinite(skin).all():
        raise FootfallError("A collider needs three finite numbers for each point of the skin.")
    upper = [*anatomy.spine, *neck_and_head(anatomy)]
    ceiling = joints[upper, 2].max() + 2 * _FLESH * size
    overhang = _OVERHANG * anatomy.body_length
    chest, rump = soles[FORE, :, 1].min() - overhang, soles[HIND, :, 1].max() + overhang
    points = np.concatenate([skin, soles.reshape(-1, 3), joints[upper]]).astype(np.float64)
    points = points[(points[:, 2] <= ceiling) & (points[:, 1] <= rump)]
    # Ears may hang beside the shoulders, so the width is taken from further back, and from the feet.
    half = max(np.abs(points[points[:, 1] >= chest + 2.5 * overhang, 0]).max(), np.abs(soles[..., 0]).max())
    back = points[:, 1].max()
    front = min(points[:, 1].min(), chest)
    shoulder, hip = max(chest, front + half), back - min(half, back) / 2
    nose, tail = _NOSE * half + 1j * front, _RUMP * half + 1j * back
    left = np.array([nose, half + 1j * min(shoulder, 0), half + 1j * hip, tail])
    outline = np.concatenate([left, -left[::-1].conj()])
    return Collider(
        outline, float(points[:, 2].max()), _STEP * size, size, anatomy.body_length, gravity=anatomy.gravity
    )
