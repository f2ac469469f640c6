"""All or nothing: a block that fails, or is interrupted, leaves the open file as it found it.

A `Snapshot` covers what is cheap to note beforehand. Code that changes anything else says how to take that back, with
`on_failure` or the helpers in `backups`. What cannot be taken back, such as deleting, waits for `on_success`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from bpy.types import ID

from .readings import keeping_readings, readings
from .snapshot import Snapshot

Step = Callable[[], object]
"""It is run again if Ctrl+C interrupts it, so it must be safe to repeat."""


@dataclass
class _Journal:
    before: Snapshot = field(default_factory=Snapshot)
    undoing: list[Step] = field(default_factory=list)
    finishing: list[Step] = field(default_factory=list)

    def roll_back(self) -> None:
        readings().clear()
        _run([*reversed(self.undoing), self.before.restore])


_open: list[_Journal] = []


@contextmanager
def transaction() -> Iterator[None]:
    """Take back what the block did if it fails, or if a transaction around it does. Also works as a decorator."""
    journal = _Journal()
    try:
        with _entered(journal):
            yield
    except BaseException:
        journal.roll_back()
        raise
    if _open:
        _open[-1].undoing += journal.undoing
        _open[-1].finishing += journal.finishing
    else:
        _run(journal.finishing)


@contextmanager
def scratch() -> Iterator[None]:
    """Take back what the block did, whatever happens."""
    journal = _Journal()
    try:
        with _entered(journal):
            yield
    finally:
        journal.roll_back()


def on_failure(step: Step) -> None:
    """Call this before the change that `step` takes back. The latest step is run first."""
    if _open:
        _open[-1].undoing.append(step)


def on_success(step: Step) -> None:
    """Run `step` when the outermost transaction has succeeded, or now if none is open."""
    if _open:
        _open[-1].finishing.append(step)
    else:
        step()


def is_open() -> bool:
    """Whether a job is under way. Timers and drawing that run in its pauses must leave its half-made data alone."""
    return bool(_open)


def is_protected(block: ID) -> bool:
    """Whether a failure would have to put `block` back: it was there when the present transaction began."""
    return bool(_open) and block.session_uid in _open[-1].before.names


@contextmanager
def _entered(journal: _Journal) -> Iterator[None]:
    depth = len(_open)
    try:
        _open.append(journal)
        with keeping_readings():
            yield
    finally:
        del _open[depth:]


def _run(steps: list[Step]) -> None:
    """Run every step to its end, and only then raise the first error."""
    errors: list[BaseException] = []
    waiting = steps[::-1]
    while waiting:
        try:
            # A step may refer to data that was made in the block and has been deleted since.
            with suppress(ReferenceError):
                waiting[-1]()
        except BaseException as error:  # noqa: BLE001
            errors.append(error)
            if not isinstance(error, Exception):
                continue
        waiting.pop()
    if errors:
        raise errors[0]
