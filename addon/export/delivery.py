"""One whole export: the files, their read-back check, the sidecar, and what the engine needs to import them."""

import gc
import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..scene.files import outputs
from ..scene.files.outputs import sidecar_path
from .adapting import safe_name
from .contents import Contents
from .engines import godot
from .engines.import_scripts import existing_text, script_text
from .formats import write_clip_files, write_collider_file, write_file
from .readback import TOLERANCE, worst_error
from .sidecar import sidecar, skeleton_changes
from .staging import export_scene


class Delivery(NamedTuple):
    beside: list[str]
    """The other files, relative to the main one's folder. Godot's import file is Godot's own, and is not listed."""
    joint_error: dict[str, Any]
    notes: list[str]


def write(contents: Contents, path: Path, import_script: bool = False) -> Delivery:
    """Write one skeleton with its meshes and clips, in the format that the suffix names, and all that goes with it."""
    suffix, preset = path.suffix.lower(), contents.preset
    clip_files = _clip_files(contents, path) if suffix == ".fbx" and preset.fbx_clip_files else {}
    collider_file = f"{path.stem}_collider.fbx" if suffix == ".fbx" and contents.has_collider_mesh else None
    script = path.with_name(preset.script) if import_script or (contents.collider and preset.script_collider) else None
    outputs.check_writable(sidecar_path(path))
    data, notes = sidecar(contents, path.name, clip_files, collider_file), outputs.backup_notes(path)
    with outputs.atomic_output(path) as temporary:
        folder, code = temporary.parent, script_text(script) if script else ""
        if script:
            notes += _write_script(code, script, folder)
        if preset.name == "godot":
            rate = max((clip["import_fps"] for clip in data["clips"]), default=contents.fps)
            settings, remarks = godot.import_settings(path, rate, preset.script if script else None)
            _write_text(godot.import_path(temporary), settings)
            notes += remarks
        # Godot imports a model again only when the model's own bytes change.
        stamp = hashlib.sha256(json.dumps([data, code]).encode()).hexdigest() if preset.name == "godot" else None
        with export_scene(contents, suffix, stamp) as export, _uncollected():
            write_file(export, temporary)
            write_clip_files(export, {name: folder / file for name, file in clip_files.items()})
            if collider_file:
                write_collider_file(export, folder / collider_file)
            morphs = export.animation.morphs
            errors = [worst_error(temporary, contents, [clip.name for clip in contents.clips], morphs)]
            morphs = morphs if export.animation.shaped else {}
            errors += [worst_error(folder / file, contents, [name], morphs) for name, file in clip_files.items()]
        error = max(errors, key=lambda error: error.share)
        data["joint_error"] = {
            "percent": round(100 * error.share, 4),
            "percent_on_frames": round(100 * max(each.share_on_frames for each in errors), 4),
            "clip": error.clip,
            "bone": error.bone,
            "frame": error.frame,
        }
        if suffix == ".blend":
            data["sha256"] = outputs.file_hash(temporary)
        _write_text(sidecar_path(temporary), json.dumps(data, indent=1, ensure_ascii=False) + "\n")
        notes += skeleton_changes(sidecar_path(path), data)
    if error.share > TOLERANCE:
        where = f"at frame {error.frame:g} of '{error.clip}'" if error.clip else "at rest"
        notes.append(f"'{error.bone}' reads back {error.share:.2%} of the body length out of place {where}.")
    _remove_namesakes(path.parent / file for file in clip_files.values())
    beside = [sidecar_path(path).name, *clip_files.values(), collider_file, preset.script if script else None]
    return Delivery(list(filter(None, beside)), data["joint_error"], notes)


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


def _remove_namesakes(files: Iterable[Path]) -> None:
    """Remove earlier clip files that differ from these only in letter case, which Windows cannot hold side by side."""
    written = {file.name.casefold(): file for file in files}
    for folder in {file.parent for file in written.values()}:
        for other in list(folder.iterdir()):
            if (file := written.get(other.name.casefold())) and not other.samefile(file):
                other.unlink()


def _write_script(code: str, target: Path, folder: Path) -> list[str]:
    """A different script that is there may have been edited, so it is kept. Returns notes."""
    _write_text(folder / target.name, code)
    if existing_text(target) in (None, code):
        return []
    shutil.copy2(target, folder / outputs.backup_name(target))
    return [f"The '{target.name}' that was there differed, and is kept as '{outputs.backup_name(target)}'."]


def _write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", errors="surrogateescape", newline="\n")
