# SPDX-License-Identifier: MIT
"""Reading plain data, stored as JSON or typed as TOML or flags, into frozen dataclasses by their annotations.

`Annotated[float, Range(0, 1)]` and `setting` give a number its limits. `Annotated[T, convert]` hands the plain value
to `convert`. Keys and choices may differ in letter case, and have spaces or hyphens for underscores.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from .errors import FootfallError, suggestion

T = TypeVar("T")

_WORDS = {str: "text", bool: "true or false", int: "a whole number", float: "a finite number"}


class ParseError(FootfallError):
    """Data of the wrong shape."""


class Range(NamedTuple):
    low: float
    high: float


def setting(default: Any, low: float, high: float, description: str = "") -> Any:
    """A field whose numbers `check_ranges` keeps within `low..high`. Panels use the same range and words."""
    return field(default=default, metadata={"low": low, "high": high, "description": description})


def check_ranges(settings: Any, where: str) -> None:
    for item in fields(settings):
        value = getattr(settings, item.name)
        if "low" not in item.metadata or (value is None and item.default is None):
            continue
        low, high = item.metadata["low"], item.metadata["high"]
        per_foot = isinstance(value, tuple) and "tuple" in str(item.type)
        if not all(is_number(part) and low <= part <= high for part in (value if per_foot else [value])):
            raise ParseError(f"{where}: {item.name} is {value!r}. Give a number from {low:g} to {high:g}.")


def parse(cls: type[T], data: Any, where: str) -> T:
    """The reverse of `dataclasses.asdict`. `where` begins every error message."""
    hints = hints_of(cast(Any, cls))
    given = keyed(data, hints, where)
    for item in fields(cast(Any, cls)):
        if item.name not in given and item.default is MISSING and item.default_factory is MISSING:
            raise ParseError(f"{where} needs the setting '{item.name}'.")
    parsed = cls(**{key: parse_value(hints[key], value, f"{where}: '{key}'") for key, value in given.items()})
    check_ranges(parsed, where)
    return parsed


def parse_value(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return value
    if origin is Annotated:
        return _within(value, arguments[1], where) if isinstance(arguments[1], Range) else arguments[1](value)
    if origin in (UnionType, Union):
        options = [option for option in arguments if option is not NoneType]
        if value is None and NoneType in arguments:
            return None
        return parse_value(next((option for option in options if _fits(option, value)), options[0]), value, where)
    if origin is tuple:
        if not isinstance(value, list | tuple) or (... not in arguments and len(value) != len(arguments)):
            raise ParseError(f"{where} must be a list" + ("." if ... in arguments else f" of {len(arguments)}."))
        hints = arguments[:1] * len(value) if ... in arguments else arguments
        return tuple(parse_value(each, item, where) for each, item in zip(hints, value, strict=True))
    if origin is dict:
        return {key: parse_value(arguments[1], item, where) for key, item in table(value, where).items()}
    if origin is Literal:
        if _tidy(value) not in arguments:
            raise ParseError(f"{where} must be one of {', '.join(arguments)}.")
        return _tidy(value)
    if isinstance(hint, type) and is_dataclass(hint):
        return parse(hint, value, where)
    if not _fits(hint, value):
        raise ParseError(f"{where} must be {_WORDS[hint]}.")
    return hint(value)


@cache
def hints_of(cls: type) -> dict[str, Any]:
    """The annotation of each field of a dataclass."""
    hints = get_type_hints(cls, include_extras=True)
    return {item.name: hints[item.name] for item in fields(cls)}


def arguments(cls: type, data: Any, where: str) -> dict[str, Any]:
    """Some of the keyword arguments of a dataclass that checks its own values. Lists become tuples."""
    return {key: as_tuples(value) for key, value in keyed(data, hints_of(cls), where).items()}


def keyed(data: Any, names: Iterable[str], where: str) -> dict[str, Any]:
    """The table `data`, with each key as one of `names`."""
    choices, values = list(names), {}
    for typed, value in table(data, where).items():
        if (key := _tidy(typed)) not in choices:
            cure = suggestion(key, choices).strip() or f"Its settings are {', '.join(choices)}."
            raise ParseError(f"{where} has no setting '{typed}'. {cure}")
        if key in values:
            raise ParseError(f"{where}: '{key}' is set twice. Remove one.")
        values[key] = value
    return values


def table(data: Any, where: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise ParseError(f"{where} must be a table of keys and values, not {data!r}.")
    return data


def known(name: Any, choices: Iterable[str], what: str) -> str:
    """`name` as one of `choices`; otherwise an error that offers the nearest."""
    if (tidy := _tidy(name)) in (choices := list(choices)):
        return tidy
    cure = suggestion(tidy, choices).strip() or f"Choose from: {', '.join(choices)}."
    raise ParseError(f"There is no {what} '{name}'. {cure}")


@contextmanager
def located(where: str) -> Iterator[None]:
    """Put `where` before the message of any error in the block."""
    try:
        yield
    except FootfallError as error:
        raise FootfallError(f"{where}: {str(error).removeprefix('It: ')}") from error


def changed(settings: Any) -> dict[str, Any]:
    """The fields that differ from their plain defaults."""
    return {item.name: value for item in fields(settings) if (value := getattr(settings, item.name)) != item.default}


def is_number(value: Any) -> bool:
    """Finite as a float, and not a bool."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max


def as_tuples(value: Any) -> Any:
    return tuple(map(as_tuples, value)) if isinstance(value, list | tuple) else value


def _within(value: Any, limits: Range, where: str) -> Any:
    if not (is_number(value) and limits.low <= value <= limits.high):
        raise ParseError(f"{where} must be a number from {limits.low:g} to {limits.high:g}.")
    return value


def _tidy(name: Any) -> str:
    return str(name).strip().lower().replace("-", "_").replace(" ", "_")


def _fits(hint: Any, value: Any) -> bool:
    return is_number(value) if hint is float else type(value) is hint
