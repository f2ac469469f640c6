"""Keeps Blender's chatter off the terminal while a command works, and shows progress in its place."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

STDOUT, STDERR = 1, 2
LINE_WIDTH = 72


class Stopped(BaseException):
    """The process was asked to end. Like KeyboardInterrupt, it lets each block tidy up on the way out."""


@dataclass(frozen=True)
class Console:
    """Standard error while it is hushed. Called as a `Progress`, it keeps one line up to date on a terminal."""

    descriptor: int
    is_live: bool

    def __call__(self, done: float, step: str) -> None:
        self.overwrite(f"{done:4.0%} {step}")

    def say(self, text: str) -> None:
        """A line that stays, also in a log."""
        self.overwrite("")
        os.write(self.descriptor, f"{text}\n".encode(errors="replace"))

    def overwrite(self, text: str) -> None:
        if self.is_live:
            os.write(self.descriptor, f"\r{text[:LINE_WIDTH]:<{LINE_WIDTH}}\r".encode(errors="replace"))


@contextmanager
def stoppable() -> Iterator[None]:
    """Turn SIGTERM into `Stopped` in the block."""
    asked = []

    def stop(*_: object) -> None:
        asked.append(True)
        # A second signal must not break off the tidying.
        if len(asked) == 1:
            raise Stopped

    before = None
    with suppress(ValueError):  # Only the main thread can take signals.
        before = signal.signal(signal.SIGTERM, stop) or signal.SIG_DFL
    try:
        yield
    except Exception as error:
        # A Blender operator turns whatever is raised inside it into an error of its own.
        if asked:
            raise Stopped from error
        raise
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)
    if asked:
        raise Stopped


@contextmanager
def hushed(verbose: bool) -> Iterator[Console]:
    """Discard all that Python or C code prints in the block, or with `verbose` send it to standard error."""
    with ExitStack() as stack:
        terminal = os.dup(STDERR)
        stack.callback(os.close, terminal)
        if verbose:
            stack.enter_context(_diverted(STDOUT, terminal))
            stack.enter_context(redirect_stdout(sys.stderr))
        else:
            sink = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8", errors="replace"))
            stack.enter_context(_diverted(STDOUT, sink.fileno()))
            stack.enter_context(_diverted(STDERR, sink.fileno()))
            stack.enter_context(redirect_stdout(sink))
            stack.enter_context(redirect_stderr(sink))
        console = Console(terminal, is_live=os.isatty(terminal) and not verbose)
        stack.callback(console.overwrite, "")
        yield console


@contextmanager
def _diverted(descriptor: int, target: int) -> Iterator[None]:
    # C's buffer is not flushed first: what it holds by now is Blender's greeting.
    _flush_python()
    kept = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        _flush_python()
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(kept, descriptor)
        os.close(kept)


def _flush_python() -> None:
    sys.stdout.flush()
    sys.stderr.flush()
