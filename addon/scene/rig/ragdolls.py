"""A game rig's ragdoll set-ups, kept on its object as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any

from ....runtime.physics.setup import RagdollSetup
from ..game_rig import GameRig
from ..storage.properties import Property, Size


@dataclass(frozen=True, eq=False)
class _Ragdolls:
    hip_height: Size
    setups: tuple[Annotated[Any, RagdollSetup.from_json], ...]


_RAGDOLLS = Property("footfall_ragdolls", _Ragdolls, "The list of ragdolls of '{}'")


def stored_ragdolls(rig: GameRig) -> tuple[RagdollSetup, ...]:
    """At the rig's present size, if it was rebuilt to another."""
    return _resized(stored, rig.anatomy.hip_height) if (stored := _RAGDOLLS.read(rig.object)) else ()


def store_ragdolls(rig: GameRig, setups: Sequence[RagdollSetup]) -> None:
    stored = _Ragdolls(rig.anatomy.hip_height, tuple(setup.to_json() for setup in setups))
    _RAGDOLLS.write(rig.object, stored if setups else None)


@lru_cache(maxsize=8)
def _resized(stored: _Ragdolls, hip_height: float) -> tuple[RagdollSetup, ...]:
    return tuple(_scaled(setup, hip_height / stored.hip_height) for setup in stored.setups)


def _scaled(setup: RagdollSetup, scale: float) -> RagdollSetup:
    def point(values: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(value * scale for value in values)

    parts = (
        replace(
            part,
            start=point(part.start),
            end=point(part.end),
            tips=tuple(map(point, part.tips)),
            radius=part.radius * scale,
            mass=part.mass * scale**3,
        )
        for part in setup.parts
    )
    return replace(setup, parts=tuple(parts))
