"""A game rig's ragdoll set-ups, kept on its object as JSON."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from ...runtime.physics.setup import RagdollSetup
from .rig_record import GameRig
from .stored import reading, size, versioned

RAGDOLLS_PROPERTY = "footfall_ragdolls"
VERSION = 1


def stored_ragdolls(rig: GameRig) -> tuple[RagdollSetup, ...]:
    """At the rig's present size, if it was rebuilt to another."""
    if RAGDOLLS_PROPERTY not in rig.object:
        return ()
    with reading(f"The list of ragdolls of '{rig.object.name}'", f"Delete its custom property '{RAGDOLLS_PROPERTY}'."):
        return _parsed(rig.object[RAGDOLLS_PROPERTY], rig.anatomy.hip_height)


def store_ragdolls(rig: GameRig, setups: Sequence[RagdollSetup]) -> None:
    if not setups:
        rig.object.pop(RAGDOLLS_PROPERTY, None)
        return
    stored = {"version": VERSION, "hip_height": rig.anatomy.hip_height, "setups": [each.to_json() for each in setups]}
    rig.object[RAGDOLLS_PROPERTY] = json.dumps(stored)


@lru_cache(maxsize=8)
def _parsed(text: str, hip_height: float) -> tuple[RagdollSetup, ...]:
    stored = versioned(text, VERSION)
    scale = hip_height / size(stored["hip_height"])
    return tuple(_scaled(RagdollSetup.from_json(data), scale) for data in stored["setups"])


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
