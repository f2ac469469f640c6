"""Progress reporting for long jobs."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share done, 0 to 1, and a few words on the step that is starting."""


def silent(done: float, step: str) -> None:
    """A `Progress` that reports nothing."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` for a sub-job that takes the whole from `start` to `end`."""
    return lambda done, step: progress(start + (end - start) * done, step)
