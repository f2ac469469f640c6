"""Keeps Blender's chatter off the terminal while a command works, and shows progress in its place."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from ..jobs.progress import Progress, silent

STDOUT, STDERR = 1, 2
LINE_WIDTH = 72


@contextmanager
def hushed(verbose: bool) -> Iterator[Progress]:
    """Discard all that Python or C code prints in the block, or with `verbose` send it to standard error.

    Gives a callback that keeps one line of progress on standard error, if that is a terminal.
    """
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
        if verbose or not os.isatty(terminal):
            yield silent
        else:
            stack.callback(_overwrite_line, terminal, "")
            yield lambda done, step: _overwrite_line(terminal, f"{done:4.0%} {step}")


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


def _overwrite_line(terminal: int, text: str) -> None:
    os.write(terminal, f"\r{text[:LINE_WIDTH]:<{LINE_WIDTH}}\r".encode(errors="replace"))
