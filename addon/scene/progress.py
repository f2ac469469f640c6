"""Progress reporting for long jobs."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

_Result = TypeVar("_Result")

Progress = Callable[[float, str], None]
"""Called with the share done, 0 to 1, and a few words on the step that is starting."""

Steps = Generator[tuple[float, str], None, _Result]
"""A job that pauses to yield what it would tell a `Progress`, so that a window can draw. Closing it cancels it."""


def silent(done: float, step: str) -> None:
    """A `Progress` that reports nothing."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` for a sub-job that takes the whole from `start` to `end`."""
    return lambda done, step: progress(start + (end - start) * done, step)


def within(steps: Steps[_Result], start: float, end: float) -> Steps[_Result]:
    """`part`, for a sub-job in steps."""
    with closing(steps):
        while True:
            try:
                done, step = next(steps)
            except StopIteration as over:
                result: _Result = over.value
                return result
            yield start + (end - start) * done, step


def finished(steps: Steps[_Result], progress: Progress = silent) -> _Result:
    """Run a job to its end without pausing."""
    with closing(steps):
        while True:
            try:
                done, step = next(steps)
            except StopIteration as over:
                result: _Result = over.value
                return result
            progress(done, step)
