"""Playing a scenario, and keeping the take and its ground in the scene."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Action, Object

from ...runtime.graph.nodes.slope import checked_method
from ..authoring.graph.gait_set import checked_style
from ..authoring.graph.own_actions import MATCHABLE
from ..authoring.rig.reverse import convert_clip
from ..authoring.scenario.commands.acting import Act
from ..authoring.scenario.commands.falls import Fall
from ..authoring.scenario.courses import Terrain
from ..authoring.scenario.scenarios import Scenario, load_scenario
from ..authoring.scenario.takes import play_scenario
from ..scene.clips.actions import clip_infos, write_clip
from ..scene.compat import assign_action
from ..scene.game_rig import GameRig
from ..scene.graph.playable import playable
from ..scene.progress import Progress, finished, part
from ..scene.render import TERRAIN
from ..scene.rig.colliders import collider_of
from ..scene.scenario.props import lay_props, remove_props
from ..scene.scenario.scenery import is_as_laid, new_scenery, reshape
from ..scene.transaction.backups import assign, discard_objects
from .clips import behaviours
from .clips.creating import named_among
from .graph.driving import request_for
from .ragdoll.falling import ready_to_fall
from .rig import reversing, setup

_TERRAIN_PROPERTY = "footfall_terrain"


class Recording(NamedTuple):
    rig: Object
    """The game rig, or its reverse-chain twin, which now plays the take."""
    action: Action
    """With the travel keyed on the root bone."""
    terrain: Object
    """The ground that it walks on. The next take uses the same object."""
    others: tuple[Action, ...] = ()
    """The takes of the rest of a herd."""
    props: tuple[Object, ...] = ()
    """Rafts, posts and the links of ropes, keyed. The next take replaces them."""


def play(
    obj: Object,
    scenario: str | Path | Scenario,
    style: str,
    gaits: Sequence[str] | None,
    reverse_chain: bool,
    fps: int,
    progress: Progress,
    terrain: str | None = None,
) -> Recording:
    scenario, style = load_scenario(scenario), checked_style(style)
    terrain = None if terrain is None else checked_method(terrain)
    rig = finished(setup.set_up(obj, gaits, None, None, fps), part(progress, 0, 0.5))
    _generate_behaviours(rig, scenario, fps, part(progress, 0.5, 0.5))
    is_felled = any(isinstance(command, Fall) for command in scenario.commands)
    anatomy, falls = ready_to_fall(rig, fps) if is_felled else (rig.anatomy, None)
    graph, clips = playable(rig, None, request_for(rig, gaits), style, falls)
    if reverse_chain:
        rig = reversing.make_reverse_chain(rig, part(progress, 0.5, 0.6))
        clips = [convert_clip(clip, anatomy, rig.anatomy) for clip in clips]
        anatomy = replace(rig.anatomy, ragdolls=anatomy.ragdolls)
    progress(0.6, f"Playing {scenario.name}")
    take = play_scenario(anatomy, clips, scenario, fps, style, graph, terrain, collider_of(rig))
    action, *others = (write_clip(rig, named_among(clip, clip_infos(rig))) for clip in (take.clip, *take.others))
    assign_action(rig.object, action)
    ground = _lay_terrain(rig, take.terrain)
    props = lay_props(take.props, np.array(ground.matrix_world), fps)
    return Recording(rig.object, action, ground, tuple(others), props)


def _generate_behaviours(rig: GameRig, scenario: Scenario, fps: int, progress: Progress) -> None:
    """Those that the scenario asks for. One that another species has, and this one lacks, is refused as such."""
    if rig.anatomy.is_reversed:
        return
    own, wanted = behaviours.available(rig), []
    for command in (command for command in scenario.commands if isinstance(command, Act)):
        name = re.sub(r"[ _-](left|right)$", "", command.action.strip().lower())
        if name in own or (name in MATCHABLE and not command.if_able):
            wanted.append(name)
    behaviours.add_missing(rig, dict.fromkeys(wanted), fps, progress)


def remove_scenery() -> None:
    """Delete the ground and the props of the last take."""
    discard_objects([obj for obj in bpy.context.scene.objects if _TERRAIN_PROPERTY in obj and is_as_laid(obj)])
    remove_props(bpy.context.scene)


def _lay_terrain(rig: GameRig, terrain: Terrain) -> Object:
    laid = (obj for obj in bpy.context.scene.objects if _TERRAIN_PROPERTY in obj and is_as_laid(obj))
    obj = next(laid, None) or new_scenery(TERRAIN, _TERRAIN_PROPERTY, True)
    reshape(obj, terrain.vertices, terrain.faces)
    bpy.context.view_layer.update()
    assign(obj, "matrix_world", rig.object.matrix_world)
    return obj
