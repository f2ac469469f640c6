# SPDX-License-Identifier: MIT
"""Scratch folders, in which a file is written whole before it takes its place."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import FootfallError


@contextmanager
def scratch_folder(parent: Path | None = None, prefix: str = ".footfall-") -> Iterator[Path]:
    """A new folder in `parent`, or else a private one in the system's, which is removed after the block.

    `tempfile.mkdtemp` will not do. On Windows it retries for ever where it may not write, and a file that is moved
    out of its folder stays unreadable to other users.
    """
    folder = (parent or Path(tempfile.gettempdir())) / f"{prefix}{secrets.token_hex(4)}"
    folder.mkdir(0o777 if parent else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def unwritable(path: Path, error: OSError) -> FootfallError:
    # Windows refuses to replace an open file with the same error as for a lack of permission.
    cure = "Close it in any program that has it open, or choose" if isinstance(error, PermissionError) else "Choose"
    return FootfallError(f"Cannot write '{path}' ({error.strerror or error}). {cure} another place.")
