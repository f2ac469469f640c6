"""An export's files, which appear together or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..scene import files


@contextmanager
def atomic_outputs(path: Path) -> Iterator[Path]:
    """`files.atomic_output`, but whatever else is written into the temporary path's folder comes along.

    `path` itself is replaced last, so an engine that is watching it finds the other files in place.
    """
    with tempfile.TemporaryDirectory() as backups, ExitStack() as undo:
        with files.atomic_output(path) as temporary:
            yield temporary
            others = sorted(file for file in temporary.parent.rglob("*") if file.is_file() and file != temporary)
            targets = [files.check_writable(path.parent / file.relative_to(temporary.parent)) for file in others]
            for number, (file, target) in enumerate(zip(others, targets, strict=True)):
                _move(file, target, Path(backups, str(number)), undo)
        undo.pop_all()


def _move(file: Path, target: Path, backup: Path, undo: ExitStack) -> None:
    if not target.parent.exists():
        target.parent.mkdir()
        undo.callback(target.parent.rmdir)
    if target.exists():
        shutil.copy2(target, backup)
    file.replace(target)
    undo.callback(_put_back, backup, target)


def _put_back(backup: Path, target: Path) -> None:
    if backup.exists():
        shutil.move(backup, target)
    else:
        target.unlink()
