"""What can be done to the lead animal besides the graph's own actions. Each is one row of `HERD_COMMANDS`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....runtime import Herd
from ....runtime.arrays import Array
from ....runtime.graph.nodes import OneShot

# In units of sqrt(g * hip height): the speed that each blow gives the body.
_PUSH, _HIT, _KNOCK_DOWN = 0.6, 0.45, 0.9
# In body lengths: how far aside a blast goes off, and how long a rope is.
_BLAST, _ROPE = 0.8, 4.0


class HerdCommand(NamedTuple):
    key: str
    """The default, in Blender's name for the event."""
    do: Callable[[Herd], object]
    is_possible: Callable[[Herd], bool] = lambda _herd: True


def _left(herd: Herd) -> Array:
    return np.array([math.cos(herd.headings[0]), math.sin(herd.headings[0]), 0])


def _blow(herd: Herd, strength: float) -> Array:
    """A velocity to the lead's left."""
    return _left(herd) * strength * herd.program.anatomy.unit_speed


def _can_fall(herd: Herd) -> bool:
    return bool(herd.program.anatomy.ragdolls) and "get_up" in herd.program.roles


def _explode(herd: Herd) -> object:
    return herd.explode(herd.roots[0, 4:] - _left(herd) * _BLAST * herd.program.anatomy.body_length, seed=herd.ticks)


def _tie_or_untie(herd: Herd) -> None:
    if np.isnan(herd.rope_lengths[0]):
        herd.tether(herd.roots[0, 4:].copy(), _ROPE * herd.program.anatomy.body_length, animals=0)
    else:
        herd.untether(0)


HERD_COMMANDS: dict[str, HerdCommand] = {
    "jump": HerdCommand(
        "J", lambda herd: herd.can_jump[0] and herd.jump(animals=0), lambda h: "jump" in h.program.roles
    ),
    "push": HerdCommand("N", lambda herd: herd.push(_blow(herd, _PUSH), animals=0)),
    "tether": HerdCommand("O", _tie_or_untie),
    "hit": HerdCommand("H", lambda herd: herd.hit(_blow(herd, _HIT), animals=0), _can_fall),
    "knock_down": HerdCommand("K", lambda herd: herd.knock_down(_blow(herd, _KNOCK_DOWN), animals=0), _can_fall),
    "explode": HerdCommand("X", _explode, _can_fall),
}


def is_available(herd: Herd, name: str) -> bool:
    return name in HERD_COMMANDS and HERD_COMMANDS[name].is_possible(herd)


def own_actions(herd: Herd) -> dict[str, str]:
    """The graph's actions, by the names that `perform` takes. One that shares its name with a command gains `own_`."""
    return {f"own_{name}" if is_available(herd, name) else name: name for name in herd.program.actions}


def available_actions(herd: Herd) -> list[str]:
    """The names that `perform` takes now."""
    return [*own_actions(herd), *(name for name in HERD_COMMANDS if is_available(herd, name))]


def main_actions(herd: Herd) -> list[str]:
    """`available_actions`, without those whose clips all play under an earlier name too."""
    rows = [row for node in herd.program.graph.nodes if isinstance(node, OneShot) for row in node.variants]
    first = {row.clip: row.action for row in reversed(rows)}
    aliases = {row.action for row in rows} - set(first.values())
    return [name for name in available_actions(herd) if own_actions(herd).get(name) not in aliases]


def perform(herd: Herd, name: str) -> None:
    if is_available(herd, name):
        HERD_COMMANDS[name].do(herd)
    else:
        herd.act(own_actions(herd).get(name, name), animals=0)
