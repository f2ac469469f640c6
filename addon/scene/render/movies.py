"""A movie of an action, from a camera that follows the animal."""

import contextlib
import itertools
import math
import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ....runtime.errors import FootfallError
from ....runtime.files import scratch_folder
from ...authoring.gif import MOST_FPS, choose_palette, write_gif
from .. import compat, studio
from ..bulk import positions
from ..clips.channels import scene_fps
from ..clips.fcurves import stretch_keys
from ..files.outputs import atomic_output
from ..scenario.props import props_in
from . import stand_in
from .shots import TILES_PER_ANIMAL, add_floor, looking, rectangle, take_shots, transform

TERRAIN = "Terrain"
MOVIE_SUFFIXES = (".mp4", ".gif")
MOVIE_SIZE, LARGEST_MOVIE = (480, 270), 4096
MOVIE_RATE = 15  # frames a second, unless a step is given: without a GPU, each takes a tenth of a second or more
MOVIE_PITCH = math.radians(16)
MOVIE_YAW = math.radians(-58)
MOVIE_FIELD = math.radians(24)  # across the picture's shorter side
MOVIE_FILL = 0.8
HERD_ZOOM = 0.8  # how much further off the camera stands, by the root of the number of other animals
LONGEST_STEP = 100
FOLLOW_SECONDS = 0.15
TURN_SECONDS = 1.0
FRAMING_SAMPLES = 24
FLOOR_MARGIN = 60  # in animal lengths
PALETTE_FRAMES = 8
_TARGA_HEADER = 18


def movie(
    rig: bpy.types.Object,
    action: bpy.types.Action,
    path: str | Path,
    *,
    size: tuple[int, int] = MOVIE_SIZE,
    step: int | None = None,
    others: Sequence[bpy.types.Action] = (),
    engine: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Write an MP4 or a GIF, by suffix, of `action` in real time, from a camera that follows the animal.

    The ground is the open scene's mesh named `Terrain`, or else a level floor, and the last take's props show too.
    `step` renders every n-th frame and lowers the frame rate to match; by default that comes to about `MOVIE_RATE`.
    Each of `others` plays on a further copy of the animal. `progress` is called after each frame with the share
    done.
    """
    check_movie(path, size, step)
    is_gif = Path(path).suffix.lower() == ".gif"
    rate = scene_fps()
    step = max(step or round(rate / MOVIE_RATE), math.ceil(rate / MOST_FPS) if is_gif else 1)
    terrain, props = bpy.context.scene.objects.get(TERRAIN), props_in(bpy.context.scene)
    with atomic_output(Path(path)) as output, studio.open_studio(size, engine) as scene:
        animal = stand_in.copy_into(scene, rig)
        start, end = action.frame_range
        frames = np.arange(math.floor(start), math.ceil(end) + 1, step)
        if frames[0] < 0:  # A scene cannot start before frame 0.
            action, *others = (_delayed(each, rig, -int(frames[0])) for each in (action, *others))
            frames = frames - frames[0]
        track = _follow(animal, action, frames, 1 + HERD_ZOOM * math.sqrt(len(others)))
        for other in others:
            stand_in.copy_into(scene, rig).play(other)
        for prop in props:
            scene.collection.objects.link(prop.copy())
        _add_ground(animal, track, terrain if terrain and terrain.type == "MESH" else None)
        scene.frame_start, scene.frame_end, scene.frame_step = int(frames[0]), int(frames[-1]), step
        scene.render.fps_base *= step
        with _reporting(progress, len(frames)):
            (_shoot_gif if is_gif else _shoot_mp4)(scene, output)


def check_movie(path: str | Path, size: tuple[int, int], step: int | None) -> None:
    if Path(path).suffix.lower() not in MOVIE_SUFFIXES:
        raise FootfallError(f"Cannot write the video '{path}': its name must end in {' or '.join(MOVIE_SUFFIXES)}.")
    if not all(4 <= side <= LARGEST_MOVIE and side % 2 == 0 for side in size):
        raise FootfallError(f"Cannot encode {path}: give it an even width and height, from 4 to {LARGEST_MOVIE}.")
    if step is not None and not 1 <= step <= LONGEST_STEP:
        raise FootfallError(f"Cannot encode {path}: give it a step from 1 to {LONGEST_STEP} frames.")


def _delayed(action: bpy.types.Action, rig: bpy.types.Object, frames: int) -> bpy.types.Action:
    copy = action.copy()
    for curve in compat.fcurves(copy, rig):
        stretch_keys(curve, -frames, 1)
    return copy


def _follow(animal: stand_in.StandIn, action: bpy.types.Action, frames: np.ndarray, zoom: float) -> np.ndarray:
    """Play `action` and key the camera to follow it. Returns the footing's world positions, [frame, 3]."""
    scene = animal.scene
    shots = take_shots(animal, action, np.linspace(frames[0], frames[-1], min(len(frames), FRAMING_SAMPLES)))
    offset = _frame_animal(scene, np.concatenate([shot.points for shot in shots]), zoom)
    footings = []
    for frame in frames:
        animal.seek(frame)
        footings.append(animal.footing())
    track = np.array([footing.translation for footing in footings])
    headings = np.unwrap([footing.to_euler().z for footing in footings])

    rate = scene.render.fps / scene.render.fps_base * len(frames) / (frames[-1] - frames[0] + 1)
    places = np.stack([_smooth(axis, FOLLOW_SECONDS * rate) for axis in track.T], axis=1)
    for frame, place, heading in zip(frames, places, _smooth(headings, TURN_SECONDS * rate), strict=True):
        scene.camera.location = Vector(place) + Matrix.Rotation(heading, 3, "Z") @ offset
        scene.camera.rotation_euler = (math.pi / 2 - MOVIE_PITCH, 0, MOVIE_YAW + heading)
        for channel in ("location", "rotation_euler"):
            scene.camera.keyframe_insert(channel, frame=frame)
    return track


def _frame_animal(scene: bpy.types.Scene, points: np.ndarray, zoom: float) -> Vector:
    """Set the lens, and return where the camera stands to see all of `points`, in their space."""
    size = np.array([scene.render.resolution_x, scene.render.resolution_y])
    slopes = math.tan(MOVIE_FIELD / 2) * size / size.min()
    camera = looking(MOVIE_PITCH, MOVIE_YAW)
    seen = transform(camera.inverted(), points)
    middle = (seen.min(0) + seen.max(0)) / 2
    seen -= middle
    distance = zoom * float((np.abs(seen[:, :2]) / (MOVIE_FILL * slopes) + seen[:, 2:]).max())
    lens = scene.camera.data
    lens.angle = 2 * math.atan(slopes.max())
    lens.clip_start, lens.clip_end = distance / 20, distance * FLOOR_MARGIN
    return camera @ (Vector(middle) + Vector((0, 0, distance)))


def _smooth(values: np.ndarray, spread: float) -> np.ndarray:
    """A Gaussian blur of `spread` samples that does not lag behind steady travel, even at the ends."""
    reach = math.ceil(3 * spread)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    extended = np.pad(values, reach, mode="reflect", reflect_type="odd")
    return np.convolve(extended, weights / weights.sum(), mode="valid")


def _add_ground(animal: stand_in.StandIn, track: np.ndarray, terrain: bpy.types.Object | None) -> None:
    scene, tiles_per_unit = animal.scene, TILES_PER_ANIMAL / animal.size
    if terrain is None:
        margin = FLOOR_MARGIN * animal.size
        corners = rectangle(track.min(0) - margin, track.max(0) + margin, animal.rest_low[2])
        add_floor(scene, corners, studio.chequer(), corners[:, :2] * tiles_per_unit)
        return
    mesh = stand_in.frozen_mesh(terrain.evaluated_get(bpy.context.evaluated_depsgraph_get()))
    studio.lay_tiles(mesh, studio.chequer(), positions(mesh)[:, :2] * tiles_per_unit)
    studio.add_object(scene, mesh, shadow=False)


def _shoot_mp4(scene: bpy.types.Scene, path: Path) -> None:
    compat.set_output_format(scene.render.image_settings, "FFMPEG")
    encoder = scene.render.ffmpeg
    encoder.format, encoder.codec, encoder.constant_rate_factor = "MPEG4", "H264", "HIGH"
    studio.shoot(scene, path, animation=True)


def _shoot_gif(scene: bpy.types.Scene, path: Path) -> None:
    """Frames wait on disk, so a long take needs no more memory than a short one."""
    render = scene.render
    compat.set_output_format(render.image_settings, "TARGA_RAW")
    render.image_settings.color_mode = "RGB"
    with scratch_folder() as folder:
        files = studio.render_into(scene, folder, animation=True)
        palette = choose_palette(map(_read_targa, files[:: max(len(files) // PALETTE_FRAMES, 1)]))
        with path.open("wb") as file:
            write_gif(file, map(_read_targa, files), palette, render.fps / render.fps_base)


def _read_targa(path: Path) -> np.ndarray:
    """`[row, column, 3]` RGB, top row first. Blender writes it as BGR from the bottom up."""
    data = path.read_bytes()
    width, height, bits = struct.unpack_from("<HHB", data, 12)
    pixels = np.frombuffer(data, np.uint8, width * height * bits // 8, _TARGA_HEADER + data[0])
    return pixels.reshape(height, width, -1)[::-1, :, 2::-1]


@contextlib.contextmanager
def _reporting(progress: Callable[[float], None] | None, total: int) -> Iterator[None]:
    counter = itertools.count(1)

    def frame_written(*_: object) -> None:
        if progress:
            progress(next(counter) / total)

    bpy.app.handlers.render_write.append(frame_written)
    try:
        yield
    finally:
        bpy.app.handlers.render_write.remove(frame_written)
