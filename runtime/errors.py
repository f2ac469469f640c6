# SPDX-License-Identifier: MIT
"""The one exception that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
"""What stored data of the wrong shape raises on its way through json, numpy and the dataclasses."""


class FootfallError(Exception):
    """Bad input. The message names the bone, clip or file at fault and the cure."""


def suggestion(name: str, names: Iterable[str]) -> str:
    """A sentence, with a space after it, that offers the nearest of `names`; empty if none is near."""
    return "".join(f"Did you mean '{close}'? " for close in get_close_matches(name, list(names), n=1))
