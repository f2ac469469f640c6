"""What a scenario can tell its animals to do, in their own gaits, strides and body lengths.

To add a command, write a frozen dataclass with a `run` method and name it in `COMMANDS`. Its fields are its keys in
the file. `run` gives orders, and yields wherever a tick is due; the next command starts when it returns.
"""

from . import acting, falls, moving, physical
from .base import Command

COMMANDS: dict[str, type[Command]] = {
    "stand": moving.Stand,
    "wait": moving.Wait,
    "move": moving.Move,
    "view": moving.View,
    "follow": moving.Follow,
    "go_to": moving.GoTo,
    "charge": moving.Charge,
    "circle": moving.Circle,
    "wander": moving.Wander,
    "act": acting.Act,
    "look": acting.Look,
    "set": acting.Set,
    "hit": falls.Hit,
    "explode": falls.Explode,
    "jump": physical.Jump,
    "perform": physical.Perform,
    "push": physical.Push,
    "tether": physical.Tether,
    "reel": physical.Reel,
    "untether": physical.Untether,
    "haul": physical.Haul,
}
"""By the word after `do`."""
