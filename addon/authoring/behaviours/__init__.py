"""Behaviours: key poses in body terms, read from TOML and played on any animal.

`poses` and `behaviour` are the format, and `library` has each species' own. `tracks` makes curves of the keys, and
`trunk`, `legs` and `extremities` pose the body by them, in the order that `playing` gives. `generate` makes the clips,
and `capture` goes the other way.
"""

from .behaviour import Behaviour
from .capture import captured
from .generate import generate_behaviour, remake_behaviour
from .library import behaviour_named, behaviours_of

__all__ = ["Behaviour", "behaviour_named", "behaviours_of", "captured", "generate_behaviour", "remake_behaviour"]
