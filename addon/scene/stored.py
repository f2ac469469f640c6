"""Reading what Footfall stored earlier, which anyone may have typed over since.

Inside `reading`, a parser just takes what it expects. Whatever it trips over becomes one message with the cure.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ...runtime.errors import MALFORMED, FootfallError
from ...runtime.plain import is_number

T = TypeVar("T")

CLIP_PROPERTY = "footfall_clip"
"""Marks an action as a clip of a game rig, and holds its meaning."""
LARGEST = 1e6
"""No stored length, rate, time or speed comes near this, nor any size near its inverse."""


class NewerError(ValueError):
    """The record is sound, for all that is known, but of a later version."""


@contextmanager
def reading(what: str, cure: str) -> Iterator[None]:
    """`what` begins a sentence, and `cure` is one."""
    try:
        yield
    except NewerError as error:
        raise FootfallError(f"{what} was made by a newer Footfall. Update the add-on.") from error
    except json.JSONDecodeError as error:
        raise FootfallError(f"{what} is damaged: it is not JSON at line {error.lineno}. {cure}") from error
    except MALFORMED as error:
        raise FootfallError(f"{what} is damaged. {cure}") from error


def versioned(text: Any, newest: int) -> dict[str, Any]:
    """The table in JSON `text`, whose version is at most `newest`."""
    record: dict[str, Any] = typed(json.loads(text), dict)
    check_version(record["version"], newest)
    return record


def check_version(found: Any, newest: int) -> None:
    if number(found, 1, float("inf")) > newest:
        raise NewerError(found)


def typed(value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r} is no {kind.__name__}")
    return value


def texts(values: Any) -> tuple[str, ...]:
    return tuple(typed(value, str) for value in typed(values, list))


def number(value: Any, low: float = -LARGEST, high: float = LARGEST) -> float:
    if not (is_number(value) and low <= value <= high):
        raise ValueError(f"{value!r} is no number from {low:g} to {high:g}")
    return float(value)


def size(value: Any) -> float:
    """A number that can be divided by."""
    return number(value, 1 / LARGEST)
