"""What the preview takes from the scene: the ground, the controller's target, and the frame that both are at."""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene
from mathutils import Matrix
from mathutils.geometry import interpolate_bezier

from ....runtime import TICK_RATE, FlatGround, FootfallError, Ground, Herd, MeshGround
from ....runtime.arrays import Array
from ....runtime.control import Curve
from ...authoring.scenario.playground import Course, obstacle_course
from ...scene.clips.channels import scene_fps
from ...scene.ground import SceneGround
from ..choices import Choices
from ..graph.library import edits_of
from ..graph.live_program import LiveProgram, in_scene
from .hills import rolling_hills

_BEZIER_STEPS, _ROUNDINGS = 16, 3


class Scenery:
    """Holds no Blender data. Tick 0 of a run is the scene's first frame."""

    def __init__(self, choices: Choices, programs: Sequence[LiveProgram], space: Matrix) -> None:
        scene = bpy.context.scene
        self.space = space.copy()
        """The world matrix of the space that the herds move in."""
        self.herds: Sequence[Herd] = ()
        self.course: Course | None = None
        self.fault = ""
        self.is_animated = False
        self._scene, self._home = scene.session_uid, (scene.frame_current, scene.frame_subframe)
        self._tick: int | None = None
        self._curve: tuple[bytes, Curve | None] = b"", None
        self.check_animation(choices)
        self.go_to(0)
        self.grounds = self._grounds(choices, programs)

    @property
    def is_uneven(self) -> bool:
        return not isinstance(self.grounds[0], FlatGround)

    def check_animation(self, choices: Choices) -> None:
        """Find out whether there is animation to play."""
        objects = _watched(choices)
        is_wanted = choices.stage.play_scene or choices.stage.timeline
        was, self.is_animated = self.is_animated, is_wanted and any(_moves(obj) for obj in objects)
        if was and not self.is_animated and not choices.stage.timeline:
            self.restore_frame()

    def go_to(self, tick: int, carries: bool = False) -> None:
        """Bring animated objects to `tick`. Ground that `carries` takes along the animals on it."""
        if not self.is_animated or tick == self._tick:
            return
        scene = bpy.context.scene
        if self._tick is None:
            self._home = scene.frame_current, scene.frame_subframe
        frame, part = divmod(scene.frame_start + tick * scene_fps() / TICK_RATE, 1)
        scene.frame_set(int(frame), subframe=part)
        self._tick = tick
        self.refresh(carries)

    def restore_frame(self, evaluate: bool = True) -> None:
        """Put the scene back on the animator's frame."""
        scene = next((scene for scene in bpy.data.scenes if scene.session_uid == self._scene), None)
        if scene and self._tick is not None:
            scene.frame_current, scene.frame_subframe = self._home
            if evaluate:
                scene.frame_set(self._home[0], subframe=self._home[1])
        self._tick = None

    def refresh(self, carries: bool) -> None:
        """Catch up with terrain that has been moved or edited."""
        for herd in self.herds:
            if isinstance(herd.ground, SceneGround):
                herd.ground.refresh(herd=herd if carries else None)

    def place_of(self, target: Object) -> tuple[float, float]:
        x, y, _ = self.space.inverted_safe() @ target.matrix_world.translation
        return x, y

    def curve_of(self, target: Object) -> Curve | None:
        """The first spline of a curve object. It stays the same `Curve` for as long as it has the same points."""
        points = _line(target, self.space) if target.type == "CURVE" and target.data.splines else np.zeros(0)
        if points.tobytes() != self._curve[0]:
            try:
                self._curve = points.tobytes(), Curve(points, len(points) > 0 and target.data.splines[0].use_cyclic_u)
            except FootfallError:
                self._curve = points.tobytes(), None
        return self._curve[1]

    def _grounds(self, choices: Choices, programs: Sequence[LiveProgram]) -> list[Ground]:
        """One for each herd. Unusable terrain gives a flat floor, so the preview runs on while another is chosen."""
        if choices.stage.ground == "HILLS":
            self.course = rolling_hills(programs[0].anatomy)
        elif choices.stage.ground == "COURSE":
            self.course = obstacle_course(programs[0].anatomy, programs[0].collider.width)
        if self.course:
            return [MeshGround(*self.course.whole)] * len(programs)
        if source := _terrain(choices):
            try:
                return [SceneGround(source, self.space) for _ in programs]
            except FootfallError as error:
                self.fault = str(error)
        return [FlatGround()] * len(programs)


def tick_at(scene: Scene) -> int:
    return max(round((scene.frame_current + scene.frame_subframe - scene.frame_start) * TICK_RATE / scene_fps()), 0)


def _terrain(choices: Choices) -> Object | Collection | None:
    uid = choices.stage.terrain
    if choices.stage.ground == "COLLECTION":
        return next((found for found in bpy.data.collections if found.session_uid == uid), None)
    return in_scene(uid) if choices.stage.ground == "OBJECT" else None


def edits(choices: Choices) -> int:
    """A count that rises whenever the terrain or the target is moved, reshaped or keyed."""
    return edits_of(_watched(choices))


def _watched(choices: Choices) -> list[Object]:
    source = _terrain(choices)
    terrain = [obj for obj in source.all_objects if not _is_animal(obj)] if isinstance(source, Collection) else [source]
    return [obj for obj in (*terrain, in_scene(choices.target)) if obj]


def _is_animal(obj: Object) -> bool:
    return any(link.type == "ARMATURE" for link in _lineage(obj))


def _moves(obj: Object) -> bool:
    owners = (owner for link in _lineage(obj) for owner in (link, getattr(link.data, "shape_keys", None)) if owner)
    animations = [owner.animation_data for owner in owners if owner.animation_data]
    is_keyed = any(animation.action or animation.drivers or animation.nla_tracks for animation in animations)
    return is_keyed or any(link.constraints for link in _lineage(obj))


def _lineage(obj: Object | None) -> Iterator[Object]:
    while obj:
        yield obj
        obj = obj.parent


def _line(target: Object, space: Matrix) -> Array:
    """`[point, 3]` along the first spline, whatever bevel or fill the curve has."""
    spline = target.data.splines[0]
    points = [point.co.xyz for point in spline.points]
    if knots := list(spline.bezier_points):
        ends = knots[1:] + knots[:1] * spline.use_cyclic_u
        for start, end in zip(knots, ends, strict=False):
            points += interpolate_bezier(start.co, start.handle_right, end.handle_left, end.co, _BEZIER_STEPS)
    line = np.array([space.inverted_safe() @ target.matrix_world @ point for point in points]).reshape(-1, 3)
    for _ in range(_ROUNDINGS * (spline.type == "NURBS" and len(line) > 2)):
        line = _rounded(line, spline.use_cyclic_u)
    return line


def _rounded(line: Array, is_closed: bool) -> Array:
    """One step of the subdivision whose limit is the cubic spline of these control points."""
    before, after = np.roll(line, 1, axis=0), np.roll(line, -1, axis=0)
    finer = np.stack([(before + 6 * line + after) / 8, (line + after) / 2], axis=1).reshape(-1, 3)
    return finer if is_closed else np.concatenate([line[:1], finer[1:-2], line[-1:]])
