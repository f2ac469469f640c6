"""Fitting and changing a game rig's ragdolls."""

from typing import Any

import numpy as np

from ....runtime.arrays import transformed
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.parsing import parse
from ....runtime.physics.setup import RagdollSetup
from ...authoring.rig.ragdoll import fit_ragdoll, widened
from ...scene.game_rig import GameRig
from ...scene.graph.playable import rig_clips
from ...scene.rig.ragdolls import store_ragdolls, stored_ragdolls
from ...scene.source.survey import survey

DEFAULT = "Default"


def ragdolls_of(rig: GameRig, clips: list[Clip] | None = None) -> tuple[RagdollSetup, ...]:
    """The rig's set-ups, or else a newly fitted one that is not stored. Pass `clips` if they are already read."""
    return stored_ragdolls(rig) or (_fitted(rig, DEFAULT, clips),)


def fit(rig: GameRig, name: str) -> RagdollSetup:
    """Fit a set-up afresh, in the place of any of that name."""
    if not name.strip():
        raise FootfallError("A ragdoll's name cannot be blank. Give one.")
    return _put(rig, name, _fitted(rig, name))


def named(rig: GameRig, name: str) -> RagdollSetup:
    setups = stored_ragdolls(rig)
    for setup in setups:
        if setup.name == name:
            return setup
    known = ", ".join(setup.name for setup in setups) or "none yet"
    raise FootfallError(f"'{rig.object.name}' has no ragdoll '{name}'. It has: {known}.")


def change(rig: GameRig, name: str, bone: str | None, changes: dict[str, Any]) -> RagdollSetup:
    """Change settings of a set-up, or of its part on `bone`."""
    data = named(rig, name).to_json()
    del data["version"]
    target = data if bone is None else next((part for part in data["parts"] if part["bone"] == bone), None)
    if target is None:
        raise FootfallError(f"Ragdoll '{name}' has no part on bone '{bone}'. Choose one of its parts.")
    target |= changes
    return _put(rig, name, parse(RagdollSetup, data, f"Ragdoll '{name}'"))


def widen(rig: GameRig, name: str) -> RagdollSetup:
    """Widen the joint limits until every clip stays within them."""
    return _put(rig, name, widened(named(rig, name), rig.anatomy, rig_clips(rig)))


def remove(rig: GameRig, name: str) -> None:
    gone = named(rig, name)
    store_ragdolls(rig, [setup for setup in stored_ragdolls(rig) if setup is not gone])


def _put(rig: GameRig, name: str, new: RagdollSetup) -> RagdollSetup:
    setups = {setup.name: setup for setup in stored_ragdolls(rig)}
    if new.name != name and (new.name in setups or not new.name.strip()):
        raise FootfallError(f"A ragdoll cannot be called '{new.name}'. Give it a name of its own.")
    store_ragdolls(rig, list((setups | {name: new}).values()))
    return new


def _fitted(rig: GameRig, name: str, clips: list[Clip] | None = None) -> RagdollSetup:
    seen = survey(rig.object)
    to_model = np.linalg.inv(np.array(rig.object.matrix_world))
    names = rig.anatomy.skeleton.names
    bones = np.array([names.index(bone) if bone in names else 0 for bone in seen.names])
    points = transformed(to_model, seen.skin.points)
    strongest = np.take_along_axis(seen.skin.bones, seen.skin.weights.argmax(1)[:, None], axis=1)[:, 0]
    return fit_ragdoll(rig.anatomy, points, bones[strongest], clips or rig_clips(rig), name)
