"""What can be done to the lead animal besides the graph's own actions. Each is one row of `DEEDS`."""

from collections.abc import Callable
from typing import NamedTuple

from ...runtime import Herd


class Deed(NamedTuple):
    key: str
    """The default, in Blender's name for the event."""
    do: Callable[[Herd], None]
    is_possible: Callable[[Herd], bool] = lambda _herd: True


DEEDS: dict[str, Deed] = {}


def repertoire(herd: Herd) -> list[str]:
    """The names that `perform` takes now."""
    return list(dict.fromkeys([*herd.program.actions, *(n for n, deed in DEEDS.items() if deed.is_possible(herd))]))


def perform(herd: Herd, name: str) -> None:
    if name in DEEDS and DEEDS[name].is_possible(herd):
        DEEDS[name].do(herd)
    else:
        herd.act(name, animals=0)
