# SPDX-License-Identifier: MIT
"""Frozen dataclasses from plain JSON or TOML data, checked against their annotations."""

import sys
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from .errors import FootfallError, suggestion

T = TypeVar("T")

_WORDS = {str: "text", bool: "true or false", int: "a whole number", float: "a finite number"}


def from_plain(cls: type[T], data: Any, where: str) -> T:
    """The reverse of `dataclasses.asdict`. `where` begins every error message."""
    if not isinstance(data, dict):
        raise FootfallError(f"{where} must be a table of settings.")
    known = {item.name: item for item in fields(cls)}  # type: ignore[arg-type]
    for key in data:
        if key not in known:
            near = suggestion(str(key).lower(), known)
            raise FootfallError(f"{where} has no setting '{key}'. {near}Its settings are {', '.join(known)}.")
    for key, item in known.items():
        if key not in data and item.default is MISSING and item.default_factory is MISSING:
            raise FootfallError(f"{where} needs the setting '{key}'.")
    hints = get_type_hints(cls)
    return cls(**{key: _read(hints[key], value, f"{where}: '{key}'") for key, value in data.items()})


def is_number(value: Any) -> bool:
    """Finite as a float, and not a bool."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= sys.float_info.max


def _read(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        options = [option for option in arguments if option is not NoneType]
        if value is None and NoneType in arguments:
            return None
        return _read(next((option for option in options if _fits(option, value)), options[0]), value, where)
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise FootfallError(f"{where} must be a list.")
        return tuple(_read(arguments[0], item, where) for item in value)
    if origin is Literal:
        if value not in arguments:
            raise FootfallError(f"{where} must be one of {', '.join(arguments)}.")
        return value
    if isinstance(hint, type) and is_dataclass(hint):
        return from_plain(hint, value, where)
    if not _fits(hint, value):
        raise FootfallError(f"{where} must be {_WORDS[hint]}.")
    return hint(value)


def _fits(hint: Any, value: Any) -> bool:
    if hint is float:
        return is_number(value)
    return type(value) is hint
