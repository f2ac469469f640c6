"""Where a character's files go, and which of them an export may write again.

`NAME.tscn` is the user's, and is written only if it is missing. It inherits from `NAME.generated.tscn`. That and the
scripts end in a stamp, which tells whether they have been edited since.
"""

import hashlib
import os
import re
import shutil
from pathlib import Path
from typing import Literal

from ..... import runtime
from .....runtime.errors import FootfallError
from ....authoring.character import Character
from ....authoring.rig.rebuild import listed
from ....scene.files import outputs
from ...contents import Contents
from ..import_scripts import existing_text
from .notation import quoted
from .scene import ROOT_SCRIPT, generated_scene, own_scene

_SCRIPTS = Path(__file__).with_name("scripts")
_LICENCE = Path(runtime.__file__).with_name("LICENSE")
_STAMP = re.compile(r"^[#;] Written by Footfall: (\w+)\n?", re.MULTILINE)
# Godot drops the stamp when it saves a scene, and keeps this.
_OUR_SCENE = f'/{ROOT_SCRIPT}"'
_State = Literal["missing", "ours", "edited", "foreign"]


def check_files(model: Path) -> None:
    """Raise if a file that is not ours has the name of one of the character's, or if those cannot be written."""
    _check_name(model)
    scene, generated = _scenes(model)
    outputs.check_writable(generated)
    own = existing_text(scene)
    if own is None:
        outputs.check_writable(scene)
    if _state(generated) == "foreign" or (own is not None and not _inherits(own, generated)):
        taken = generated if _state(generated) == "foreign" else scene
        raise FootfallError(f"'{taken}' is not this character's scene. Rename it, or export under another name.")
    folder = _script_folder(model)
    for script in _SCRIPTS.glob("*.gd"):
        # One that has lost its stamp beside our own is an edited one.
        if _state(folder / script.name) == "foreign" and not any(map(_has_stamp, folder.glob("*.gd"))):
            raise FootfallError(f"'{folder / script.name}' is not Footfall's script. Move it to another folder.")
    if not (folder / ROOT_SCRIPT).exists():
        outputs.check_writable(folder / ROOT_SCRIPT)


def write_character(character: Character, contents: Contents, model: Path) -> tuple[list[str], list[str]]:
    """Write the scenes and the scripts for the written `model`. Returns them relative to its folder, and notes."""
    (scene, generated), folder, notes = _scenes(model), _script_folder(model), []
    scripts = {folder / file.name: file.read_text(encoding="utf-8") for file in sorted(_SCRIPTS.glob("*.gd"))}
    if edited := [path.name for path, text in scripts.items() if not write_unless_edited(path, text)]:
        notes.append(
            f"Scripts in '{folder.name}' have been edited, and are kept: {listed(edited)}. Delete them and export "
            "again to get Footfall's own."
        )
    if not (folder / "LICENSE.txt").exists():
        _write(folder / "LICENSE.txt", _LICENCE.read_text(encoding="utf-8"))
    if _state(generated) == "edited":
        backup = shutil.copy2(generated, generated.with_name(outputs.backup_name(generated)))
        notes.append(f"'{generated.name}' had been edited, and is kept as '{Path(backup).name}'. Edit '{scene.name}'.")
    project = _project(model)
    address = f"res://{folder.relative_to(project).as_posix()}".rstrip("/") if project else folder.name
    _write(generated, _stamped(generated_scene(character, contents, model, address), ";"))
    if not scene.exists():
        _write(scene, own_scene(model.stem, generated.name))
    files = (scene, generated, *scripts)
    return [Path(os.path.relpath(file, model.parent)).as_posix() for file in files], notes


def write_unless_edited(path: Path, text: str) -> bool:
    """Write a script or a scene with a stamp. Returns False, and writes nothing, if the one there has been edited."""
    if _state(path) not in ("missing", "ours"):
        return False
    _write(path, _stamped(text, "#" if path.suffix == ".gd" else ";"))
    return True


def _check_name(model: Path) -> None:
    """Godot passes over hidden files, and cannot find a model again whose name has one of a few characters."""
    project = _project(model)
    *folders, name = Path(os.path.normpath(model)).relative_to(project).parts if project else (model.name,)
    for part in (*folders, name):
        if part.startswith("."):
            raise FootfallError(f"Godot passes over '{part}', since it begins with a dot. Choose another name.")
        if odd := re.search(r"\\|::|[\x00-\x1f]" + '|"' * (part == name), part):
            raise FootfallError(f"Godot cannot load from {part!r}, since it has {odd[0]!r} in it. Choose another name.")


def _scenes(model: Path) -> tuple[Path, Path]:
    return model.with_name(f"{model.stem}.tscn"), model.with_name(f"{model.stem}.generated.tscn")


def _inherits(text: str, generated: Path) -> bool:
    """Godot escapes a path in one of two ways when it saves a scene."""
    name = quoted(generated.name)[1:]
    return any(before + each in text for each in (name, name.replace("'", "\\'")) for before in '/"')


def _project(model: Path) -> Path | None:
    folders = Path(os.path.normpath(model)).parents
    return next((folder for folder in folders if (folder / "project.godot").is_file()), None)


def _script_folder(model: Path) -> Path:
    """The project's copy, wherever it has been moved to. Outside a project, it is beside the model."""
    project, beside = _project(model), Path(os.path.normpath(model)).with_name("footfall")
    if project is None:
        return beside
    usual = project / "addons" / "footfall"
    if found := next((folder for folder in (usual, beside) if (folder / ROOT_SCRIPT).is_file()), None):
        return found
    for folder, folders, files in os.walk(project):
        is_apart = ".gdignore" in files or ("project.godot" in files and Path(folder) != project)
        folders[:] = [] if is_apart else sorted(name for name in folders if not name.startswith("."))
        if ROOT_SCRIPT in files and not is_apart:
            return Path(folder)
    return usual


def _digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="surrogateescape")).hexdigest()[:16]


def _stamped(text: str, comment: str) -> str:
    return f"{text}\n{comment} Written by Footfall: {_digest(text)}\n"


def _has_stamp(path: Path) -> bool:
    return bool(_STAMP.search(existing_text(path) or ""))


def _state(path: Path) -> _State:
    text = existing_text(path)
    if text is None:
        return "missing"
    if stamp := _STAMP.search(text):
        return "ours" if stamp[1] == _digest(_STAMP.sub("", text)) else "edited"
    return "edited" if path.suffix == ".tscn" and _OUR_SCENE in text else "foreign"


def _write(path: Path, text: str) -> None:
    """A file that is as it should be is left alone, so that Godot does not load it again."""
    if existing_text(path) != text:
        with outputs.atomic_output(path) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="surrogateescape", newline="\n")
