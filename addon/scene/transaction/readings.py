"""What has been read from actions during a job, in which the animator can edit nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_open: list[dict[int, Any]] = []


@contextmanager
def keeping_readings() -> Iterator[None]:
    """`readings` last until the outermost of these blocks ends. Every transaction is one."""
    depth = len(_open)
    try:
        _open.append(readings())
        yield
    finally:
        del _open[depth:]


def readings() -> dict[int, Any]:
    """What each action plays, by its `session_uid`. Whatever changes an action's curves removes its entry."""
    return _open[0] if _open else {}
