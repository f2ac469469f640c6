"""Records in a .blend: versioned JSON in custom properties, checked on reading since users can edit them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Generic, TypeVar, cast

from bpy.types import ID

from ....runtime.errors import MALFORMED, FootfallError
from ....runtime.parsing import ParseError, Range, parse, parse_value
from .migrations import MIGRATIONS

T = TypeVar("T")

CLIP_PROPERTY = "footfall_clip"
"""Marks an action as a clip of a game rig, and holds its `ClipInfo`."""
LARGEST = 1e6
"""No stored length, rate, time or speed comes near this, nor any size near its inverse."""
Number = Annotated[float, Range(-LARGEST, LARGEST)]
Size = Annotated[float, Range(1 / LARGEST, LARGEST)]
"""A number that can be divided by."""
UNREADABLE = (*MALFORMED, ParseError)


class NewerError(ValueError):
    """The record may be sound, but is of a later version."""


@dataclass(frozen=True, eq=False)
class Property(Generic[T]):
    """A custom property that holds one dataclass. What is read is cached, and must not be changed."""

    name: str
    record: type[T]
    title: str = ""
    """For errors, as the start of a sentence. `{}` is the name of the property's owner."""
    cure: str = ""

    def read(self, owner: ID) -> T | None:
        if self.name not in owner:
            return None
        with self.reading(owner):
            return self.parse(owner[self.name])

    def read_if_sound(self, owner: ID) -> T | None:
        try:
            return self.parse(owner[self.name])
        except UNREADABLE:
            return None

    def write(self, owner: ID, record: T | None) -> None:
        """None deletes the property. An unchanged one is left alone."""
        if record is None:
            owner.pop(self.name, None)
        elif owner.get(self.name) != (text := self.text(record)):
            owner[self.name] = text

    def text(self, record: T) -> str:
        return json.dumps({"version": version_of(self.name), **vars(record)}, default=_plain)

    def parse(self, text: Any) -> T:
        return cast(T, _parsed(self, text if isinstance(text, str) else parse_value(str, text, "It")))

    def reading(self, owner: ID) -> Any:
        return reading(self.title.format(owner.name), self.cure or f"Delete its custom property '{self.name}'.")


@contextmanager
def reading(what: str, cure: str) -> Iterator[None]:
    """Turn any reading error in the block into a `FootfallError`. `what` begins a sentence, and `cure` is one."""
    try:
        yield
    except NewerError as error:
        raise FootfallError(f"{what} was made by a newer Footfall. Update the add-on.") from error
    except json.JSONDecodeError as error:
        raise FootfallError(f"{what} is damaged: it is not JSON at line {error.lineno}. {cure}") from error
    except UNREADABLE as error:
        raise FootfallError(f"{what} is damaged. {cure}") from error


def version_of(name: str) -> int:
    """The version that the property called `name` is written in."""
    return 1 + len(MIGRATIONS.get(name, ()))


def migrated(name: str, data: dict[str, Any]) -> dict[str, Any]:
    """The contents of a record of any released version, as today's version has them."""
    version = int(parse_value(Annotated[float, Range(1, float("inf"))], data["version"], "Its version"))
    if version > version_of(name):
        raise NewerError(version)
    data = {key: value for key, value in data.items() if key != "version"}
    for migration in MIGRATIONS.get(name, ())[version - 1 :]:
        data = migration(data)
    return data


@lru_cache(maxsize=1024)
def _parsed(stored: Property[Any], text: str) -> Any:
    return parse(stored.record, migrated(stored.name, json.loads(text)), "It")


def _plain(value: Any) -> Any:
    """For JSON: numpy's numbers and arrays, and dataclasses."""
    return value.tolist() if hasattr(value, "tolist") else vars(value)
