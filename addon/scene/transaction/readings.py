"""What has been read from actions during a job, in which the animator can edit nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_open: list[dict[int, dict[str, Any]]] = []


@contextmanager
def keeping_readings() -> Iterator[None]:
    """`readings` last until the outermost of these blocks ends. Every transaction is one."""
    depth = len(_open)
    try:
        _open.append(readings())
        yield
    finally:
        del _open[depth:]


def readings() -> dict[int, dict[str, Any]]:
    """What is known of each action, by its `session_uid`. Whatever changes an action's curves removes its entry."""
    return _open[0] if _open else {}


def reading_of(uid: int, what: str, question: object, read: Callable[[], T]) -> T:
    """`read()`, unless the action's curves and the `question` are as they were when it was last called."""
    known = readings().setdefault(uid, {})
    if what not in known or known[what][0] != question:
        known[what] = question, read()
    answer: T = known[what][1]
    return answer
