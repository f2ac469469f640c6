"""Frozen dataclasses of settings: their ranges, and reading them from what a user stored or typed."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from ...runtime.errors import FootfallError, suggestion
from ...runtime.plain import is_number


def setting(default: Any, low: float, high: float, description: str = "") -> Any:
    """A field whose numbers `check_ranges` keeps within `low..high`. Panels use the same range and words."""
    return dataclasses.field(default=default, metadata={"low": low, "high": high, "description": description})


def check_ranges(settings: Any, where: str) -> None:
    for item in dataclasses.fields(settings):
        value = getattr(settings, item.name)
        if not item.metadata or (value is None and item.default is None):
            continue
        low, high = item.metadata["low"], item.metadata["high"]
        per_foot = isinstance(value, tuple) and "tuple" in str(item.type)
        if not all(is_number(part) and low <= part <= high for part in (value if per_foot else [value])):
            raise FootfallError(f"{where}: {item.name} is {value!r}. Give a number from {low:g} to {high:g}.")


def known(name: Any, choices: Iterable[str], what: str) -> str:
    """`name` as one of `choices`, forgiving case, spaces and hyphens; otherwise an error with the nearest."""
    choices = list(choices)
    tidy = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if tidy in choices:
        return tidy
    cure = suggestion(tidy, choices).strip() or f"Choose from: {', '.join(choices)}."
    raise FootfallError(f"There is no {what} '{name}'. {cure}")


def table(data: Any, where: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise FootfallError(f"{where} should be a table of keys and values, not {data!r}.")
    return data


def keyed(data: Any, names: Iterable[str], where: str) -> dict[str, Any]:
    """The table `data` with each key as one of `names`, forgiven as by `known`."""
    choices, values = list(names), {}
    for typed, value in table(data, where).items():
        key = known(typed, choices, f"{where} setting")
        if key in values:
            raise FootfallError(f"'{key}' is set twice. Remove one.")
        values[key] = value
    return values


def arguments(cls: type, data: Any, where: str) -> dict[str, Any]:
    """The table `data` as keyword arguments of the dataclass `cls`, with its lists made tuples."""
    names = [item.name for item in dataclasses.fields(cls)]
    return {key: _tuples(value) for key, value in keyed(data, names, where).items()}


def changed(settings: Any) -> dict[str, Any]:
    """The fields that differ from their plain defaults."""
    pairs = ((item, getattr(settings, item.name)) for item in dataclasses.fields(settings))
    return {item.name: value for item, value in pairs if value != item.default}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list | tuple) else value
