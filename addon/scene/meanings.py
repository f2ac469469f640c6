"""Checking a stored `Clip.meaning()`."""

from dataclasses import fields
from typing import Any

from ...runtime.anatomy import FEET
from ...runtime.clip import ARRAYS, CLIP_KINDS, Clip
from .stored import number, size, typed

FIELDS = {item.name for item in fields(Clip)} - set(ARRAYS)
ORIGINS = ("original", "repaired", "generated", "grounded", "additive")
FASTEST = 10_000
"""Frames a second: the most that a recipe may ask for."""

# A contact may run into a second lap.
_PHASES = (-0.999, 2.999)
_LAP = 1.001


def check_motion(meaning: dict[str, Any]) -> None:
    """What a clip does. For use within `stored.reading`."""
    x, y = meaning["velocity"]
    for value in (x, y, meaning["turn_rate"]):
        number(value)
    for _, spans in zip(FEET, typed(meaning["contacts"], list), strict=True):
        for land, lift in typed(spans, list):
            number(number(lift, *_PHASES) - number(land, *_PHASES), -_LAP, _LAP)
    for phase, name in typed(meaning["events"], list):
        number(phase, *_PHASES)
        typed(name, str)
    typed(meaning["loop"], bool)
    _check_words(meaning, ("gait", "variant"))


def check_meaning(meaning: dict[str, Any]) -> None:
    """That, and where it came from."""
    check_motion(meaning)
    size(meaning["fps"])
    typed(meaning["name"], str)
    _check_words(meaning, ("source",))
    recipe = typed(meaning["recipe"], dict)
    typed(recipe.get("kind", ""), str)
    typed(recipe["action"] if recipe.get("kind") == "captured" else recipe.get("action", ""), str)
    is_known = meaning["origin"] in ORIGINS and meaning["reference"] in (None, "first_frame", "rest")
    if meaning.keys() != FIELDS or not is_known or meaning["kind"] not in (None, *CLIP_KINDS):
        raise ValueError("it has a field or a choice that no clip has")


def _check_words(meaning: dict[str, Any], keys: tuple[str, ...]) -> None:
    for key in keys:
        if meaning[key] is not None:
            typed(meaning[key], str)
