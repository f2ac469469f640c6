"""The props of a scenario: how they are put in a herd, and their meshes and motion in a take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ....runtime import TICK_RATE, Anatomy, FootfallError, Herd, Prop, quat, rigid
from ....runtime.arrays import UP, Array, length, normalize
from ....runtime.motion.ground import SKY
from ....runtime.parsing import setting
from ....runtime.physics.proxy import collar_of
from .commands.base import Point, check_points
from .courses import Terrain

# In hip heights: the height of each kind's deck or top, a raft's draught, and the radii of a post and a rope.
_TOPS = {"raft": 0.55, "cart": 0.3, "post": 1.0}
_DRAUGHT, _POST, _ROPE = 0.35, 0.07, 0.018
# In units of sqrt(hip height / g).
_WAVE_PERIOD = 12.0
_PLANKS, _PLANK_GAP, _HULL = 9, 0.06, 1.5
_LINKS, _SIDES = 12, 8
_WOOD, _HEMP = (0.36, 0.2, 0.09), (0.6, 0.12, 0.08)


@dataclass(frozen=True)
class StageProp:
    """An animal that starts over a raft or a cart stands on it."""

    name: str
    kind: Literal["raft", "cart", "post"] = "raft"
    """A raft floats, and a cart goes where it is hauled."""
    centre: Point = (0.0, 0.0)
    size: Point = (3.0, 5.0)
    """Body lengths across and along a deck."""
    mass: float = setting(4.0, 0.5, 1e6)
    """Of a raft, in animals."""
    waves: float = setting(0.0, 0, 30)
    """Degrees."""

    def __post_init__(self) -> None:
        check_points(self)
        if min(self.size) <= 0 or not self.name:
            raise FootfallError("A prop needs a name, and both numbers of 'size' above 0.")


class Moving(NamedTuple):
    """A mesh beside the animal in a take."""

    name: str
    mesh: Terrain
    colour: tuple[float, float, float]
    track: Array
    """`[frame, 4, 4]` in game space, on the take's frames."""


def set_stage(herd: Herd, props: Sequence[StageProp]) -> None:
    anatomy = herd.program.anatomy
    size = anatomy.hip_height
    for item in props:
        place = np.array(item.centre) * (anatomy.body_length, -anatomy.body_length)
        width, along = (2 * _POST * size,) * 2 if item.kind == "post" else np.array(item.size) * anatomy.body_length
        period = _WAVE_PERIOD * anatomy.beat
        prop = Prop(item.name, width, along, item.kind == "raft", item.mass, _DRAUGHT * size, item.waves, period)
        ground = np.nan_to_num(herd.ground.probe(np.array([[*place, SKY]])).heights[0])
        herd.add_prop(prop, (*place, ground + _TOPS[item.kind] * size))
        aboard = (np.abs(herd.roots[:, 4:6] - place) <= (width / 2, along / 2)).all(1)
        if item.kind != "post" and (aboard := aboard & (herd.motion_states != "attached")).any():
            herd.attach(item.name, aboard)


class PropRecorder:
    """Call `add` at the start and after every tick."""

    def __init__(self, herd: Herd, props: Sequence[StageProp]) -> None:
        self._herd, self._props = herd, props
        self._transforms: list[Array] = []
        self._ropes: dict[int, Array] = {}

    def add(self) -> None:
        herd = self._herd
        if not np.isnan(herd.rope_lengths).all():
            self._ropes[len(self._transforms)] = _hanging(herd)
        self._transforms.append(np.array(list(herd.props.values())).reshape(-1, 7))

    def moving(self, frames: int, fps: float) -> tuple[Moving, ...]:
        """On `frames + 1` frames."""
        anatomy, last = self._herd.program.anatomy, len(self._transforms) - 1
        at = np.minimum(np.arange(frames + 1) * TICK_RATE / fps, last)
        before, ticks = at.astype(int), np.array(self._transforms)
        sampled = rigid.blend(ticks[before], ticks[np.minimum(before + 1, last)], (at - before)[:, None])
        made = [
            Moving(item.name.title(), prop_mesh(anatomy, item, prop), _WOOD, rigid.to_matrix(sampled[:, index]))
            for index, (item, prop) in enumerate(zip(self._props, self._herd.props, strict=True))
        ]
        if self._ropes:
            made += self._links(np.rint(at).astype(int))
        return tuple(made)

    def _links(self, ticks: Array) -> list[Moving]:
        """A rope is a row of straight links, which shrink to nothing while it is not tied."""
        untied = np.full((self._herd.count, _LINKS + 1, 3), np.nan)
        points = np.array([self._ropes.get(tick, untied) for tick in ticks.tolist()])
        link, links = _prism(_ROPE * self._herd.program.anatomy.hip_height, -0.03, 1.03), []
        for rope in points.swapaxes(0, 1)[~np.isnan(points).all((0, 2, 3))]:
            is_tied = ~np.isnan(rope).any((1, 2))
            held = rope[np.flatnonzero(is_tied)[np.maximum(is_tied.cumsum() - 1, 0)]]
            spans = np.diff(held, axis=1)
            tracks = rigid.to_matrix(rigid.make(quat.between(UP, normalize(spans)), held[:, :-1]))
            tracks[..., :3, 2] *= np.maximum(length(spans), 1e-4)[..., None]
            tracks[~is_tied, :, :3, :3] *= 1e-3
            links += list(tracks.swapaxes(0, 1))
        return [Moving(f"Rope {number}", link, _HEMP, track) for number, track in enumerate(links, 1)]


def _hanging(herd: Herd) -> Array:
    """`[animal, point, 3]` each rope as a parabola of its length, from the posed neck, lying on the ground."""
    anatomy, (collars, far) = herd.program.anatomy, herd.ropes.swapaxes(0, 1)
    bone, point = collar_of(anatomy)
    skeleton = anatomy.skeleton
    moved = rigid.compose(skeleton.to_model(herd.poses)[:, bone], rigid.inverse(skeleton.model_rest[bone]))
    necks, span = rigid.apply(herd.roots, rigid.apply(moved, point)), length(far - collars)
    slack = np.maximum(herd.rope_lengths - span, 0)
    along = np.linspace(0, 1, _LINKS + 1)[:, None]
    sag = np.sqrt(3 * span * slack / 8 + slack**2 / 4)[:, None, None] * 4 * along * (1 - along)
    straight = necks[:, None] + (far - necks)[:, None] * along
    ground = herd.ground.probe(np.nan_to_num(straight)).heights + _ROPE * anatomy.hip_height
    points = straight - UP * sag
    points[..., 2] = np.fmax(points[..., 2], ground)
    return np.asarray(points)


def prop_mesh(anatomy: Anatomy, item: StageProp, prop: Prop) -> Terrain:
    top = _TOPS[item.kind] * anatomy.hip_height
    if item.kind == "post":
        return _prism(prop.width / 2, -top, 0)
    box = _prism(math.sqrt(0.5), -top * (_HULL if prop.floats else 0.9), 0, sides=4)
    pitch = prop.width / _PLANKS
    plank = box.vertices * (pitch * (1 - _PLANK_GAP), prop.length, 1)
    vertices = plank + np.outer((np.arange(_PLANKS) - (_PLANKS - 1) / 2) * pitch, (1, 0, 0))[:, None]
    faces = box.faces + len(plank) * np.arange(_PLANKS)[:, None, None]
    return Terrain(vertices.reshape(-1, 3).astype(np.float32), faces.reshape(-1, 3))


def _prism(radius: float, low: float, high: float, sides: int = _SIDES) -> Terrain:
    """Upright, in triangles."""
    ring, a = radius * np.exp(2j * np.pi * (np.arange(sides) + 0.5) / sides), np.arange(sides)
    vertices = np.column_stack([np.tile(ring.real, 2), np.tile(ring.imag, 2), np.repeat([low, high], sides)])
    b, fan = (a + 1) % sides, np.column_stack([0 * a[2:], a[1:-1], a[2:]])
    walls = np.column_stack([a, b, b + sides, a, b + sides, a + sides]).reshape(-1, 3)
    return Terrain(vertices.astype(np.float32), np.concatenate([fan[:, ::-1], walls, fan + sides]))
