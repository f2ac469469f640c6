"""Bringing the records of a .blend from each released version to the next.

To change a record's format, add a function to its list. Its version is one more than the length of that list.
"""

from collections.abc import Callable
from typing import Any

Data = dict[str, Any]


def _clip_gains_kind(data: Data) -> Data:
    return data | {"meaning": data["meaning"] | {"kind": None}}


def _baseline_gains_curves(data: Data) -> Data:
    return data | {"curves": [], "holds": [], "steps": []}


def _written_gains_origin(data: Data) -> Data:
    """Version 1 stored neither the clip that an action was written from, nor the stamp of its keys."""
    return data | {"clip": None, "keys": None}


MIGRATIONS: dict[str, tuple[Callable[[Data], Data], ...]] = {
    "footfall_clip": (_clip_gains_kind,),
    "footfall_made": (_baseline_gains_curves,),
    "footfall_written": (_written_gains_origin,),
}
"""By the name of the custom property."""
