"""Writing clips to the animator's own controls, and choosing or adding those controls."""

from collections.abc import Sequence
from numbers import Real
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ...runtime.errors import FootfallError, suggestion
from ..authoring.controls.parts import ControlMap
from ..scene import compat
from ..scene.clips.actions import clip_actions, clip_info, read_clip
from ..scene.controls import finding, ik_layer
from ..scene.controls.evaluator import evaluator_of
from ..scene.controls.record import CONTROLS
from ..scene.controls.writing import Written, write_action
from ..scene.files import outputs
from ..scene.game_rig import GameRig, source_and_link
from ..scene.progress import Progress, part
from ..scene.source.capture import lift_of
from ..scene.transaction.backups import assign
from .clips.creating import require_clip

DEFAULT_TOLERANCE = 0.005
TOLERANCES = (0.0001, 0.05)
"""The least and the most, in hip heights."""


def write(rig: GameRig, action: Action | str, tolerance: float, progress: Progress) -> Written:
    least, most = TOLERANCES
    if not (isinstance(tolerance, Real) and least <= tolerance <= most):
        raise FootfallError(f"A tolerance of {tolerance} will not do. Give {least:g} to {most:g}, in hip heights.")
    clip = read_clip(rig, require_clip(rig, action))
    progress(0, "Finding the controls")
    chosen, lift = CONTROLS.read(rig.object) or find(rig), lift_of(rig)
    with evaluator_of(rig) as evaluator:
        return write_action(
            evaluator, chosen, clip, lift, tolerance, lambda done: progress(0.1 + 0.85 * done, f"Posing {clip.name}")
        )


def save_gaits(rig: GameRig, path: Path, progress: Progress) -> dict[str, Any]:
    """Write every generated gait to the controls, save the open file as `path`, and say what was done."""
    source, _ = source_and_link(rig)
    infos = {action: clip_info(action) for action in clip_actions(rig)}
    gaits = [action for action, info in infos.items() if info.origin == "generated" and info.gait]
    if not gaits:
        raise FootfallError(f"'{source.name}' has no generated gait to write to its controls. Generate one.")
    clips = []
    for done, action in enumerate(gaits):
        written = write(rig, action, DEFAULT_TOLERANCE, part(progress, done / len(gaits), (done + 1) / len(gaits)))
        info = {key: getattr(infos[action], key) for key in ("gait", "variant", "origin")}
        figures = {key: getattr(written, key) for key in ("keys", "foot_error", "trunk_error")}
        clips.append({"name": written.action.name, **info, "source": infos[action].name, **figures})
    play(source, written.action)
    notes = [*rig.notes, *outputs.backup_notes(path)]
    outputs.save_copy(path)
    chosen = (CONTROLS.read(rig.object) or find(rig)).parts
    return {"file": str(path), "armature": source.name, "controls": chosen, "clips": clips, "notes": notes}


def play(source: Object, action: Action) -> None:
    """Put `action` on the animator's rig, unless that would disturb a strip that is being edited."""
    animation = source.animation_data
    if animation and animation.use_tweak_mode:
        return
    if animation and animation.action and animation.action.users == 1 and animation.action.is_editable:
        # Blender would drop it from the file.
        assign(animation.action, "use_fake_user", True)
    compat.assign_action(source, action)


def find(rig: GameRig) -> ControlMap:
    with evaluator_of(rig) as evaluator:
        found = finding.find_controls(evaluator)
    CONTROLS.write(rig.object, found)
    return found


def choose(rig: GameRig, name: str, bones: Sequence[str]) -> ControlMap:
    source, _ = source_and_link(rig)
    bones = (bones,) if isinstance(bones, str) else tuple(bones)
    chosen = CONTROLS.read(rig.object) or find(rig)
    for bone in bones:
        # One that was renamed stays until it is taken out, so that a list can be mended a bone at a time.
        if bone not in source.pose.bones and bone not in chosen.parts.get(name, ()):
            hint = suggestion(bone, source.pose.bones.keys())
            raise FootfallError(f"'{source.name}' has no bone '{bone}'. {hint}Choose one of its controls.")
    chosen = chosen.with_part(name, bones)
    CONTROLS.write(rig.object, chosen)
    return chosen


def add_ik(rig: GameRig) -> list[str]:
    names = ik_layer.add_ik_layer(rig)
    CONTROLS.write(rig.object, None)
    return names


def remove_ik(rig: GameRig) -> None:
    ik_layer.remove_ik_layer(source_and_link(rig)[0])
    CONTROLS.write(rig.object, None)
