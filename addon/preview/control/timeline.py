"""Inputs keyed on the scene, read from their curves so that any frame can be asked for in any order."""

import zlib
from collections.abc import Hashable

import bpy
from bpy.types import FCurve

from ....runtime import TICK_RATE, Herd
from ...scene.clips.channels import scene_fps
from ...scene.clips.fcurves import keys_of
from ...scene.compat import playing_fcurves
from .herd_commands import available_actions, perform

SPEED, TURN, ACTION = INPUTS = ("footfall_speed", "footfall_turn", "footfall_action")
"""Properties of the scene."""

# A key's value is a float32, which holds whole numbers of this many bits exactly.
_BITS = 23


def action_number(name: str) -> int:
    """What a key stores for an action. It does not depend on which others the graph has, and 0 is for none."""
    return zlib.crc32(name.encode()) % 2**_BITS + 1


def fingerprint() -> Hashable:
    """Changes whenever the run that the keys ask for does."""
    scene, curves = bpy.context.scene, _curves()
    inputs = (_samples(curves[path]) if path in curves else getattr(scene, path) for path in (SPEED, TURN))
    return scene.frame_start, scene_fps(), *inputs, ACTION in curves and _samples(curves[ACTION])


def inputs_at(herd: Herd, tick: int) -> tuple[float, float]:
    """Start an action whose key is reached in this tick, and return the speed and the turn."""
    scene, curves = bpy.context.scene, _curves()
    before, frame = (scene.frame_start + at * scene_fps() / TICK_RATE for at in (tick - 1, tick))
    if ACTION in curves:
        due = {round(number) for at, number in keys_of(curves[ACTION]).tolist() if before < at <= frame}
        for name in available_actions(herd) if due else ():
            if action_number(name) in due:
                perform(herd, name)
    speed, turn = (curves[path].evaluate(frame) if path in curves else getattr(scene, path) for path in (SPEED, TURN))
    return max(speed, 0.0), min(max(turn, -1.0), 1.0)


def _curves() -> dict[str, FCurve]:
    curves = playing_fcurves(bpy.context.scene)
    return {curve.data_path: curve for curve in curves if curve.data_path in INPUTS and not curve.mute}


def _samples(curve: FCurve) -> Hashable:
    """The keys, and values between and beyond them, which show interpolation and modifiers."""
    keys = keys_of(curve)
    between = [*(keys[1:, 0] + 2 * keys[:-1, 0]) / 3, bpy.context.scene.frame_end + 0.37]
    return keys.tobytes(), *map(curve.evaluate, between)
