"""Reading the model files that Footfall takes."""

import json
import os
import struct
from pathlib import Path
from urllib.parse import unquote

import bpy

from ....runtime.errors import FootfallError
from ...authoring.gaits.suggesting import animals_named
from .. import compat
from ..rig.parts import ANIMALS_PROPERTY
from ..source import gltf_import
from ..source.sample import add_sample

SAMPLE_PREFIX = "sample:"
INPUT_SUFFIXES = (".blend", ".glb", ".gltf", ".fbx", ".bvh")

IMPORT_RATE = 30
"""For a file that declares no rate. Keys between frames are kept, and read where they lie."""

# Ends with the length and the type of the JSON chunk.
_GLB_HEADER = struct.Struct("<12xI4x")


def load(source: str | os.PathLike[str], allow_scripts: bool = False) -> None:
    """Replace the open file with a model file or `sample:NAME`. A .blend's scripts and Python drivers need leave."""
    if name := sample_name(source):
        clear()
        with compat.in_window():
            add_sample(name)
        return
    path = Path(source).expanduser().absolute()
    _check_readable(path)
    try:
        _read(path, allow_scripts)
    except RuntimeError as error:
        raise FootfallError(
            f"Cannot read '{path}' ({gist(error, path)}). "
            "The file may be damaged or incomplete: copy or export it again."
        ) from error


def referred_to(path: Path) -> list[Path]:
    """The other files that the model just loaded from `path` draws on: buffers, textures and libraries."""
    found = [Path(os.path.normpath(each)) for each in bpy.utils.blend_paths(absolute=True, packed=False) if each]
    if path.suffix.lower() in (".gltf", ".glb"):
        data = path.read_bytes()
        if data.startswith(b"glTF"):
            data = data[_GLB_HEADER.size :][: _GLB_HEADER.unpack_from(data)[0]]
        document = json.loads(data)
        addresses = (item.get("uri") for kind in ("buffers", "images") for item in document.get(kind, ()))
        found += [path.parent / unquote(uri) for uri in addresses if uri and not uri.startswith("data:")]
    return sorted(set(found))


def sample_name(source: str | os.PathLike[str]) -> str | None:
    """NAME, if `source` is `sample:NAME`."""
    text = os.fspath(source).lower()
    return text.removeprefix(SAMPLE_PREFIX).strip() if text.startswith(SAMPLE_PREFIX) else None


def clear() -> None:
    """Replace the open file with an empty one. Add-ons stay enabled."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = IMPORT_RATE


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


def _read(path: Path, allow_scripts: bool) -> None:
    suffix = path.suffix.lower()
    if suffix == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=allow_scripts)
        with compat.in_window():
            if bpy.context.mode != "OBJECT":
                bpy.ops.object.mode_set(mode="OBJECT")
        return
    clear()
    with compat.in_window():
        if suffix == ".fbx":
            result = bpy.ops.import_scene.fbx(filepath=str(path))
        elif suffix == ".bvh":
            result = bpy.ops.import_anim.bvh(filepath=str(path), update_scene_fps=True)
        else:
            with gltf_import.hooked():
                result = compat.call_operator(bpy.ops.import_scene.gltf, filepath=str(path), disable_bone_shape=True)
    if "FINISHED" not in result:
        raise RuntimeError("the importer gave up")
    # A .gltf comes in a folder of its own, which often has the more telling name.
    if animals := animals_named([path.stem, path.parent.name if suffix == ".gltf" else ""]):
        for armature in (obj for obj in bpy.data.objects if obj.type == "ARMATURE"):
            armature[ANIMALS_PROPERTY] = " ".join(sorted(animals))


def gist(error: RuntimeError, path: Path) -> str:
    """The gist of an importer's complaint, which may be a whole traceback."""
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("Location")]
    gist = lines[-1] if lines else "unknown error"
    return gist.removeprefix("Error: ").replace(str(path), path.name).strip(" .")
