"""Writing clips to the animator's own controls, and choosing or adding those controls."""

from collections.abc import Sequence
from numbers import Real

from bpy.types import Action

from ...runtime.errors import FootfallError
from ..authoring.controls.parts import ControlMap
from ..authoring.mapping import suggestion
from ..scene.capture import capture
from ..scene.clips import read_clip
from ..scene.controls import finding, ik_layer
from ..scene.controls.puppet import puppet_of, source_and_link
from ..scene.controls.record import store_controls, stored_controls
from ..scene.controls.writing import Written, write_action
from ..scene.game_rig import GameRig
from .clips import require_clip
from .progress import Progress

DEFAULT_TOLERANCE = 0.005
TOLERANCES = (0.0001, 0.05)
"""The least and the most, in hip heights."""


def write(rig: GameRig, action: Action | str, tolerance: float, progress: Progress) -> Written:
    least, most = TOLERANCES
    if not (isinstance(tolerance, Real) and least <= tolerance <= most):
        raise FootfallError(f"A tolerance of {tolerance} will not do. Give {least:g} to {most:g}, in hip heights.")
    clip = read_clip(rig, require_clip(rig, action))
    progress(0, "Finding the controls")
    chosen, lift = stored_controls(rig) or find(rig), capture(rig, []).lift
    with puppet_of(rig) as puppet:
        return write_action(
            puppet, chosen, clip, lift, tolerance, lambda done: progress(0.1 + 0.85 * done, f"Posing {clip.name}")
        )


def find(rig: GameRig) -> ControlMap:
    with puppet_of(rig) as puppet:
        found = finding.find_controls(puppet)
    store_controls(rig, found)
    return found


def choose(rig: GameRig, part: str, bones: Sequence[str]) -> ControlMap:
    source, _ = source_and_link(rig)
    bones = (bones,) if isinstance(bones, str) else tuple(bones)
    chosen = stored_controls(rig) or find(rig)
    for bone in bones:
        # One that was renamed stays until it is taken out, so that a list can be mended a bone at a time.
        if bone not in source.pose.bones and bone not in chosen.parts.get(part, ()):
            hint = suggestion(bone, source.pose.bones.keys())
            raise FootfallError(f"'{source.name}' has no bone '{bone}'. {hint}Choose one of its controls.")
    chosen = chosen.with_part(part, bones)
    store_controls(rig, chosen)
    return chosen


def add_ik(rig: GameRig) -> list[str]:
    names = ik_layer.add_ik_layer(rig)
    store_controls(rig, None)
    return names


def remove_ik(rig: GameRig) -> None:
    ik_layer.remove_ik_layer(source_and_link(rig)[0])
    store_controls(rig, None)
