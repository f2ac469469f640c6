"""Reading the files that Footfall takes, and writing files so that a failure leaves nothing behind."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import bpy
import numpy as np

from ...runtime.errors import FootfallError
from . import compat
from .sample import add_sample

SAMPLE_PREFIX = "sample:"
INPUT_SUFFIXES = (".blend", ".glb", ".gltf", ".fbx", ".bvh")

IMPORT_RATE = 30
"""The scene rate for a file that declares none, unless its keys ask for another."""
KEY_RATES = (24, 25, 30, 48, 50, 60, 120)
KEY_TOLERANCE = 1e-3
"""Seconds between a key and a frame that still count as on it. Files round their times."""

_SCRATCH_PREFIX = ".footfall-"


def load(source: str | os.PathLike[str]) -> None:
    """Replace the open file with a model file or `sample:NAME`. Scripts inside a .blend do not run."""
    if name := sample_name(source):
        clear()
        add_sample(name)
        return
    path = Path(source).expanduser().absolute()
    _check_readable(path)
    try:
        _read(path)
    except RuntimeError as error:
        raise FootfallError(
            f"Cannot read '{path}' ({_reason(error, path)}). "
            "The file may be damaged or incomplete: copy or export it again."
        ) from error


def sample_name(source: str | os.PathLike[str]) -> str | None:
    """NAME, if `source` is `sample:NAME`."""
    text = os.fspath(source).lower()
    return text.removeprefix(SAMPLE_PREFIX).strip() if text.startswith(SAMPLE_PREFIX) else None


def clear() -> None:
    """Replace the open file with an empty one. Add-ons stay enabled."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = IMPORT_RATE


def save_copy(path: Path) -> None:
    """Write the open file to `path`, and go on working in the original."""
    with atomic_output(path) as temporary:
        # Relative paths would be made relative to the temporary folder, not to where the file ends up.
        with absolute_paths():
            bpy.ops.wm.save_as_mainfile(
                filepath=str(temporary), copy=True, compress=True, relative_remap=False
            )


@contextmanager
def absolute_paths() -> Iterator[None]:
    """Make the paths of images and libraries absolute for a while, so that a copy finds them anywhere."""
    local = [item for item in (*bpy.data.images, *bpy.data.libraries) if not item.library]
    relative = [(item, item.filepath) for item in local if item.filepath.startswith("//")]
    try:
        for item, path in relative:
            _set_path(item, bpy.path.abspath(path))
        yield
    finally:
        for item, path in relative:
            _set_path(item, path)


def _set_path(item: bpy.types.ID, path: str) -> None:
    # Setting an image's `filepath` would reload it and drop unsaved painting.
    setattr(item, "filepath_raw" if isinstance(item, bpy.types.Image) else "filepath", path)


def check_writable(path: str | os.PathLike[str]) -> Path:
    """`path` made absolute, once it is known that it can be written. Creates nothing that lasts."""
    path = Path(path).expanduser().absolute()
    try:
        if path.is_dir():
            raise FootfallError(f"Cannot write '{path}': it is a folder. Give a file name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise FootfallError(f"Cannot write '{path}': it is read-only. Unlock it, or choose another name.")
        nearest = next(folder for folder in path.parents if folder.exists())
        if not nearest.is_dir():
            raise FootfallError(f"Cannot write '{path}': '{nearest}' is not a folder. Choose another place.")
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=nearest) as scratch:
            (Path(scratch) / path.name).touch()
    except OSError as error:
        raise _unwritable(path, error) from error
    return path


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path of the same name, and move it to `path` if the block succeeds.

    Missing folders are created. After a failure they are gone again, and an earlier file is still whole.
    """
    path = check_writable(path)
    missing = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=path.parent) as scratch:
            temporary = Path(scratch) / path.name
            yield temporary
            temporary.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        for folder in missing:
            with suppress(OSError):  # It holds the output.
                folder.rmdir()


def _unwritable(path: Path, error: OSError) -> FootfallError:
    return FootfallError(f"Cannot write '{path}' ({error.strerror or error}). Choose another place.")


def _check_readable(path: Path) -> None:
    try:
        if not path.exists():
            raise FootfallError(f"There is no file '{path}'. Check the path, or try {SAMPLE_PREFIX}wolf.")
        if path.is_dir() or path.suffix.lower() not in INPUT_SUFFIXES:
            raise FootfallError(f"Cannot read '{path}': give a file that ends in {', '.join(INPUT_SUFFIXES)}.")
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise FootfallError(f"Cannot read '{path}' ({error.strerror}). Check its permissions.") from error
    if not start:
        raise FootfallError(f"Cannot read '{path}': the file is empty. Copy or export it again.")
    if start.startswith(b"version https://git-lfs"):
        raise FootfallError(f"'{path}' is a Git LFS pointer, not the model. Run `git lfs pull` first.")


def _read(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        return
    clear()
    if suffix == ".fbx":
        result = bpy.ops.import_scene.fbx(filepath=str(path))
    elif suffix == ".bvh":
        result = bpy.ops.import_anim.bvh(filepath=str(path), update_scene_fps=True)
    else:
        result = compat.call_operator(bpy.ops.import_scene.gltf, filepath=str(path), disable_bone_shape=True)
    if "FINISHED" not in result:
        raise RuntimeError("the importer gave up")
    _restore_clip_names()
    _fit_rate_to_keys(bpy.context.scene)


def _reason(error: RuntimeError, path: Path) -> str:
    """The gist of an importer's complaint, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
    gist = lines[-1] if lines else "unknown error"
    return gist.removeprefix("Error: ").replace(str(path), path.name).strip(" .")


def _restore_clip_names() -> None:
    """Undo what importers add to an animation's name: `Rig|Rig|Walk` and `Walk_Rig` become `Walk`."""
    for obj in bpy.data.objects:
        if obj.type != "ARMATURE":
            continue
        names = {action: action.name.split("|")[-1] for action in bpy.data.actions if "|" in action.name}
        # glTF's importer stashes each animation on a track that has its true name.
        for track in obj.animation_data.nla_tracks if obj.animation_data else ():
            for strip in track.strips:
                if strip.action and strip.action.name == f"{track.name}_{obj.name}"[: len(strip.action.name)]:
                    names[strip.action] = track.name
        for action, name in names.items():
            if name and name not in bpy.data.actions and compat.fcurves(action, obj):
                action.name = name


def _fit_rate_to_keys(scene: bpy.types.Scene) -> None:
    """Move to the lowest usual rate that has a frame on every key, since clips are read at whole frames."""
    rate = scene.render.fps / scene.render.fps_base
    curves = [curve for action in bpy.data.actions for curve in compat.fcurves(action)]
    keys = [_keys(curve, "co")[:, 0] / rate for curve in curves if len(curve.keyframe_points) > 2]
    if not keys:
        return
    seconds = np.unique(np.concatenate([times - times[0] for times in keys]))

    def fits(candidate: float) -> bool:
        frames = seconds * candidate
        return bool(np.abs(frames - frames.round()).max() < KEY_TOLERANCE * candidate)

    if fits(rate):
        return
    densest = max((len(times) - 1) / (times[-1] - times[0]) for times in keys)
    dense_enough = next((usual for usual in KEY_RATES if usual >= round(max(densest, rate))), KEY_RATES[-1])
    better = next(filter(fits, KEY_RATES), dense_enough)
    scene.render.fps, scene.render.fps_base = better, 1.0
    for curve in curves:
        for part in ("co", "handle_left", "handle_right"):
            curve.keyframe_points.foreach_set(part, (_keys(curve, part) * (better / rate, 1)).ravel())
        curve.update()


def _keys(curve: bpy.types.FCurve, part: str) -> np.ndarray:
    values = np.empty(2 * len(curve.keyframe_points), np.float32)
    curve.keyframe_points.foreach_get(part, values)
    return values.reshape(-1, 2)
