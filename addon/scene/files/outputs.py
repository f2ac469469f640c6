"""Writing output files atomically, with a backup of any working .blend that they replace."""

import hashlib
import json
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import bpy

from ....runtime.errors import MALFORMED, FootfallError
from ....runtime.files import scratch_folder, unwritable

# Windows takes these for devices, in any folder and with any suffix.
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def check_writable(path: str | os.PathLike[str]) -> Path:
    """`path` made absolute, once it is known that it can be written. Creates nothing that lasts."""
    path = Path(path).expanduser().absolute()
    try:
        for new in (path, *(folder for folder in path.parents if not folder.exists())):
            if device := _DEVICE.fullmatch(new.name):
                raise FootfallError(f"Cannot write '{path}': Windows reserves '{device[1]}'. Choose another name.")
        if path.is_dir():
            raise FootfallError(f"Cannot write '{path}': it is a folder. Give a file name.")
        if path.exists() and not os.access(path, os.W_OK):
            raise FootfallError(f"Cannot write '{path}': it is read-only. Unlock it, or choose another name.")
        nearest = next((folder for folder in path.parents if folder.exists()), path.parent)
        if not nearest.is_dir():
            raise FootfallError(f"Cannot write '{path}': '{nearest}' is not a folder. Choose another place.")
        with scratch_folder(nearest, _scratch_prefix(path)) as scratch:
            (scratch / path.name).touch()
    except OSError as error:
        raise unwritable(path, error) from error
    return path


@contextmanager
def atomic_output(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path of the same name. If the block succeeds, all that its folder holds moves beside `path`.

    `path` is replaced last, so an engine that watches it finds the other files in place. Missing folders are created.
    After a failure they are gone again, and earlier files are as they were.
    """
    target = path = check_writable(path)
    missing = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(path.parent, _scratch_prefix(path)) as scratch, ExitStack() as undo:
            temporary = scratch / path.name
            yield temporary
            if is_working_file(path):
                shutil.copy2(path, scratch / backup_name(path))
            others = sorted(file for file in scratch.rglob("*") if file.is_file() and file != temporary)
            targets = [check_writable(path.parent / file.relative_to(scratch)) for file in others]
            for file, target in zip(others, targets, strict=True):
                _move(file, target, undo)
            target = path
            temporary.replace(path)
            undo.pop_all()
    except OSError as error:
        raise unwritable(target, error) from error
    finally:
        for folder in missing:
            with suppress(OSError):  # It holds the output.
                folder.rmdir()


def save_copy(path: Path) -> None:
    """Write the open file to `path`, and go on working in the original."""
    with atomic_output(path) as temporary:
        # Blender makes relative paths suit the folder that it saves in, so that must be the final one.
        saved = temporary.parent.with_name(f"{temporary.parent.name}.blend")
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(saved), copy=True, compress=True, relative_remap=True)
            saved.replace(temporary)
        finally:
            saved.unlink(missing_ok=True)


def sidecar_path(output: Path) -> Path:
    """The suffix stays, so that a .glb and an .fbx of one name each have their own."""
    return output.with_name(f"{output.name}.json")


def file_hash(path: Path) -> str | None:
    """None for a file that cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def is_working_file(path: Path) -> bool:
    """Whether `path` is a .blend other than an export that nobody has saved since."""
    if path.suffix.lower() != ".blend" or not path.is_file():
        return False
    with suppress(OSError, *MALFORMED):
        return bool(json.loads(sidecar_path(path).read_bytes())["sha256"] != file_hash(path))
    return True


def backup_name(path: Path) -> str:
    """`work.blend1`, as Blender has it, or the next number that is free."""
    return next(name for number in count(1) if not path.with_name(name := f"{path.name}{number}").exists())


def backup_notes(path: Path) -> list[str]:
    """A note on the backup that writing `path` will make. Call it before writing."""
    return [f"The '{path.name}' that was there is kept as '{backup_name(path)}'."] if is_working_file(path) else []


def sweep(path: Path) -> None:
    """Remove what a process that was killed while writing `path` has left beside it."""
    for scratch in path.parent.glob(f"{_scratch_prefix(path)}*"):
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):
            scratch.unlink()


def _scratch_prefix(path: Path) -> str:
    """Differs by file, so that `sweep` spares the work of other processes in the same folder."""
    return f".footfall-{zlib.crc32(os.fsencode(path)):08x}-"


def _move(file: Path, target: Path, undo: ExitStack) -> None:
    if not target.parent.exists():
        target.parent.mkdir()
        undo.callback(target.parent.rmdir)
    earlier = shutil.copy2(target, file.with_name(f"{file.name}~")) if target.exists() else None
    file.replace(target)
    if earlier:
        undo.callback(Path(earlier).replace, target)
    else:
        undo.callback(target.unlink)
