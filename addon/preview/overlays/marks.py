"""What the preview draws in the scene: the course, footprints, IK targets and the collider. For `POST_VIEW`."""

from collections.abc import Sequence
from itertools import combinations
from weakref import WeakKeyDictionary

import bpy
import gpu
import numpy as np
from gpu.types import GPUBatch
from gpu_extras.batch import batch_for_shader

from ....runtime import FEET, TICK_RATE, Anatomy, rigid
from ....runtime.arrays import UP, Array, normalize
from ....runtime.motion.collider import Collider
from ...authoring.scenario.props import prop_mesh
from ..control.history import Footprint, Moment, footprints
from ..scenario.scenery import Scenery
from ..session import Session
from .chart import VERDICT_COLOURS
from .floor import tiles
from .parts import FOOT_COLOURS

TRAIL = 8.0
"""Seconds for which a footprint stays."""
SLIPS = (0.01, 0.03, 0.06)
"""Body lengths of slip in one stance at which a footprint is green, amber and red."""

_SLIP_COLOURS = np.array([(0.2, 0.9, 0.35), VERDICT_COLOURS["fair"][:3], (1.0, 0.2, 0.15)])
_COLLIDER = (0.45, 0.9, 1.0)
_ROPE = (0.85, 0.7, 0.45, 1.0)
_WOOD = np.array([0.62, 0.45, 0.28])
_SUN, _AMBIENT = normalize(np.array([0.33, 0.1, 0.94])), 0.52
# In hip heights: how far a mark floats over the ground, and the size of an IK target.
_FLOAT, _TARGET = 0.008, 0.045
_RIM = np.exp(2j * np.pi * np.arange(13) / 12)
_DISC = np.stack([np.zeros(12), _RIM[:-1], _RIM[1:]], axis=1).ravel()
_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_DIAMOND = np.array([(a, b) for a, b in combinations(_AXES, 2) if not a @ b]).reshape(-1, 3)

_courses: WeakKeyDictionary[Scenery, GPUBatch] = WeakKeyDictionary()


def draw_marks(session: Session) -> None:
    run, shown, anatomy = session.driver.run, session.choices.overlays, session.lead.anatomy
    moment, course = run.moment, session.scenery.course
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    with gpu.matrix.push_pop():
        gpu.matrix.multiply_matrix(session.scenery.space)
        gpu.state.depth_mask_set(True)
        if course:
            if session.scenery not in _courses:
                _courses[session.scenery] = _lit(course.obstacles.vertices[course.obstacles.faces], course.colours)
            _draw(_courses[session.scenery])
        for item, (prop, transform) in zip(session.choices.stage.props, moment.props.items(), strict=False):
            mesh = prop_mesh(anatomy, item, prop)
            _draw(_lit(rigid.apply(transform, mesh.vertices)[mesh.faces], _WOOD))
        shading = bpy.context.space_data.shading
        for display in session.displays:
            if display.instances:
                display.instances.draw(shading.type in ("MATERIAL", "RENDERED") or shading.color_type == "TEXTURE")
        gpu.state.depth_mask_set(False)
        if course or not session.scenery.is_uneven:
            _fill(*tiles(moment.roots[0][0, 4:] * (1, 1, 0), anatomy.hip_height))
        if "FOOTPRINTS" in shown and (prints := footprints(run.history.before(run.tick, TRAIL))):
            _draw_footprints(prints, run.tick, anatomy)
        if "COLLIDER" in shown:
            for live, roots in zip(session.programs, moment.roots, strict=True):
                _draw_colliders(live.collider, roots)
        if np.isfinite(moment.rope).all():
            _stroke(moment.rope, _ROPE, 3.0)
        gpu.state.depth_test_set("NONE")
        if "TARGETS" in shown:
            _draw_targets(moment, anatomy.hip_height)
    gpu.state.blend_set("NONE")


def slip_colours(slips: Array | Sequence[float]) -> Array:
    """`[slip, 3]`."""
    return np.stack([np.interp(slips, SLIPS, channel) for channel in _SLIP_COLOURS.T], axis=1)


def _lit(triangles: Array, colour: Array) -> GPUBatch:
    normals = normalize(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
    lit = colour * (_AMBIENT + (1 - _AMBIENT) * normals @ _SUN)[:, None]
    return _batch(triangles.reshape(-1, 3), np.column_stack([lit, np.ones(len(lit))]).repeat(3, axis=0))


def _draw_footprints(prints: list[Footprint], tick: int, anatomy: Anatomy) -> None:
    """Ovals the size of a sole, on a dark rim that sets them off from any ground."""
    ticks, places, normals, headings, slips = map(np.array, zip(*prints, strict=True))
    across = normalize(np.cross(np.stack([np.sin(headings), -np.cos(headings), 0 * headings], axis=1), normals))
    width, length = np.maximum(np.ptp(anatomy.soles.points, axis=1).mean(0)[:2] * 0.6, 0.05 * anatomy.hip_height)
    spokes = (
        width * _DISC.real[:, None] * across[:, None]
        + length * _DISC.imag[:, None] * np.cross(normals, across)[:, None]
    )
    opacity = np.minimum(3 * (1 - (tick - ticks) / (TRAIL * TICK_RATE)), 1).clip(0.25)
    centres = (places + _FLOAT * anatomy.hip_height * UP)[:, None]
    for size, inks in ((1.2, np.full((len(prints), 3), 0.08)), (1.0, slip_colours(slips))):
        _fill((centres + size * spokes).reshape(-1, 3), np.column_stack([inks, opacity]).repeat(len(_DISC), axis=0))


def _draw_colliders(collider: Collider, roots: Array) -> None:
    count = len(collider.outline)
    rings = np.arange(3 * count).reshape(3, count)
    edges = np.r_[np.c_[rings.ravel(), np.roll(rings, 1, axis=1).ravel()], np.c_[rings[:-1].ravel(), rings[1:].ravel()]]
    points = rigid.apply(roots[:, None], collider.vertices)
    faces = points[:, collider.triangles].reshape(-1, 3)
    _fill(faces, np.tile((*_COLLIDER, 0.05), (len(faces), 1)))
    _stroke(points[:, edges].reshape(-1, 3), (*_COLLIDER, 0.8), 1.5)


def _draw_targets(moment: Moment, hip_height: float) -> None:
    """A line joins a target to a foot that has not reached it."""
    for foot, ends in zip(FEET, rigid.apply(moment.roots[0][0], moment.targets), strict=True):
        _stroke(np.r_[ends[0] + _DIAMOND * _TARGET * hip_height, ends], FOOT_COLOURS[foot], 2.0)


def _fill(corners: Array, colours: Array) -> None:
    _draw(_batch(corners, colours))


def _batch(corners: Array, colours: Array) -> GPUBatch:
    content = {"pos": np.ascontiguousarray(corners, np.float32), "color": np.ascontiguousarray(colours, np.float32)}
    return batch_for_shader(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", content)


def _draw(batch: GPUBatch) -> None:
    batch.draw(gpu.shader.from_builtin("SMOOTH_COLOR"))


def _stroke(ends: Array, colour: Sequence[float], width: float) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width * bpy.context.preferences.system.ui_scale)
    shader.uniform_float("color", colour)
    batch_for_shader(shader, "LINES", {"pos": np.ascontiguousarray(ends, np.float32)}).draw(shader)
