"""One whole export: the files, their proof, the sidecar and the import script."""

import gc
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..scene import files
from ..scene.colliders import collider_of
from .contents import Contents
from .formats import write_clip_files, write_file
from .outputs import atomic_outputs
from .readback import TOLERANCE, JointError, worst_error
from .sidecar import sidecar, sidecar_path, skeleton_changes
from .stage import staged
from .tailoring import safe_name

_SCRIPTS = Path(__file__).with_name("engines")


class Delivery(NamedTuple):
    beside: list[str]
    """The other files, relative to the main one's folder."""
    joint_error: dict[str, Any]
    notes: list[str]


def write(contents: Contents, path: Path, import_script: bool = False) -> Delivery:
    """Write one skeleton with its meshes and clips, in the format that the suffix names, and all that goes with it."""
    suffix = path.suffix.lower()
    clip_files = _clip_files(contents, path) if suffix == ".fbx" and contents.preset.fbx_clip_files else {}
    files.check_writable(sidecar_path(path))
    collider = collider_of(contents.rig)
    with atomic_outputs(path) as temporary:
        folder = temporary.parent
        with staged(contents, suffix) as stage, _uncollected():
            write_file(stage, temporary)
            write_clip_files(stage, {name: folder / file for name, file in clip_files.items()})
            errors = [worst_error(temporary, contents, [clip.name for clip in contents.clips], stage.animation.morphs)]
            errors += [worst_error(folder / file, contents, [name], {}) for name, file in clip_files.items()]
        error = max(errors, key=lambda error: error.share)
        data = sidecar(contents, collider, path.name, clip_files) | {"joint_error": _described(error, errors)}
        sidecar_path(temporary).write_text(json.dumps(data, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        beside = [sidecar_path(path).name, *clip_files.values()]
        if import_script:
            beside.append(_copy_script(contents.preset.script, folder))
        notes = [*skeleton_changes(sidecar_path(path), data), *_warnings(error, contents.fps)]
    return Delivery(beside, data["joint_error"], notes)


@contextmanager
def _uncollected() -> Iterator[None]:
    """An FBX is many small objects, and Python's cycle collector would search them over and over."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _clip_files(contents: Contents, path: Path) -> dict[str, str]:
    """In a folder of their own, where they cannot take the place of another model."""
    stem = safe_name(path.stem, "animal")
    return {clip.name: f"{path.stem}_clips/{stem}_{clip.name}.fbx" for clip in contents.clips}


def _copy_script(name: str, folder: Path) -> str:
    # Unreal's is kept as .txt, so that nothing takes it for a module of the add-on.
    shutil.copyfile(next(_SCRIPTS.glob(f"{name}*")), folder / name)
    return name


def _described(worst: JointError, errors: list[JointError]) -> dict[str, Any]:
    return {
        "percent": round(100 * worst.share, 4),
        "percent_on_frames": round(100 * max(error.share_on_frames for error in errors), 4),
        "clip": worst.clip,
        "bone": worst.bone,
        "frame": worst.frame,
    }


def _warnings(error: JointError, fps: int) -> list[str]:
    if error.share <= TOLERANCE:
        return []
    where = f"at frame {error.frame:g} of '{error.clip}'" if error.clip else "at rest"
    cure = f" The format fills in fast turns its own way; a rate above {fps} fps lessens that." * bool(error.frame % 1)
    return [f"'{error.bone}' reads back {error.share:.2%} of the body length out of place {where}.{cure}"]
