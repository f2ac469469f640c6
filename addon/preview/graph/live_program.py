"""One game rig in the preview: its clips and its graph, compiled, and kept up with the animator's edits."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from weakref import WeakKeyDictionary

import bpy
from bpy.types import Object

from ....runtime import Anatomy, Clip, FootfallError, Graph, Herd, Program, compile_graph, compile_part
from ....runtime.graph.nodes import Fade
from ....runtime.physics.setup import RagdollSetup
from ...authoring.actions.falling import fall_role, missing_fall_clips
from ...authoring.gaits.species import Species
from ...authoring.graph.action_layers import last_leg_ik
from ...authoring.graph.default_graph import GROUNDING
from ...authoring.graph.gait_selection import GaitRequest, on_trial, select_gaits
from ...authoring.graph.terrain_layers import with_terrain
from ...authoring.rig.reverse import convert_clip, reverse_anatomy
from ...scene.clips.actions import clip_name
from ...scene.graph.own_graph import GRAPH_PROPERTY
from ...scene.graph.playable import playable, request_of
from ...scene.rig.building import GameRig
from ...scene.rig.colliders import collider_of
from ...scene.rig.ragdolls import stored_ragdolls
from ...scene.rig.species import species_of
from ..choices import Playing
from .library import Library

_RIGS_CACHED = 8

FitRagdolls = Callable[[GameRig, list[Clip]], tuple[RagdollSetup, ...]]

_fitted: WeakKeyDictionary[Anatomy, tuple[RagdollSetup, ...]] = WeakKeyDictionary()


class LiveProgram:
    """Holds no Blender data, so it lasts through undo."""

    def __init__(self, rig: GameRig, fit: FitRagdolls | None = None) -> None:
        """`fit` gives a ragdoll to a rig that has none of its own."""
        self._fit = fit
        self.uid = rig.object.session_uid
        self.library = Library()
        self.solo: str | None = None
        """The node that plays in place of the graph's output."""
        self.fault = ""
        """Why the rig's own graph is not the one playing, which is then the last good one."""
        self.is_on_trial = False
        """Whether the selected clip has brought in other gaits than an export would choose."""
        self.anatomy = rig.anatomy
        self.collider = collider_of(rig)
        self._program: Program | None = None
        self._made_from: object = None

    @property
    def program(self) -> Program:
        assert self._program, "call refresh first"
        return self._program

    def is_rewired(self, obj: Object) -> bool:
        return not isinstance(self._made_from, tuple) or self._made_from[:2] != (obj.get(GRAPH_PROPERTY), self.solo)

    def refresh(self, rig: GameRig, playing: Playing, is_uneven: bool, thorough: bool) -> bool:
        """Compile again if anything has changed, and return whether there is a new program."""
        text, has_changed = rig.object.get(GRAPH_PROPERTY), self.library.refresh(rig, thorough)
        selected = _selected(rig, self.library.clips) if playing.tries_selected else None
        request = request_of(rig)
        made_from = text, self.solo, playing, is_uneven, selected, request, stored_ragdolls(rig)
        if made_from == self._made_from and not has_changed:
            return False
        self._made_from, self.fault = made_from, ""
        try:
            self._program = self._compile(rig, request, selected, playing, is_uneven)
        except FootfallError as error:
            if text is None or self._program is None or rig.anatomy.skeleton.names != self.anatomy.skeleton.names:
                raise
            self.fault = str(error)
            return False
        if rig.anatomy is not self.anatomy:
            self.anatomy, self.collider = rig.anatomy, collider_of(rig)
        return True

    def load_into(self, herd: Herd, playing: Playing) -> None:
        """Carry on in mid-stride. A parameter whose default was edited takes it."""
        before = herd.program.graph.parameters
        herd.load(self.program)
        herd.collider = self.collider if playing.collider else None
        for parameter in set(self.program.graph.parameters) - set(before):
            herd.set(parameter.name, bool(parameter.default) if parameter.kind == "bool" else parameter.default)

    def _ragdolls(self, rig: GameRig) -> tuple[RagdollSetup, ...]:
        if (stored := stored_ragdolls(rig)) or not self._fit:
            return stored
        if rig.anatomy not in _fitted:
            _fitted[rig.anatomy] = self._fit(rig, self.library.clips)
        return _fitted[rig.anatomy]

    def _compile(
        self, rig: GameRig, request: GaitRequest, selected: Clip | None, playing: Playing, is_uneven: bool
    ) -> Program:
        anatomy, has_own = _with_ragdolls(rig.anatomy, self._ragdolls(rig)), GRAPH_PROPERTY in rig.object
        clips, falls = self.library.clips, [clip for clip in self.library.clips if fall_role(clip)]
        missing = _missing_falls(anatomy, json.dumps(species_of(rig).to_json()), *falls)
        falls = [*sorted(falls, key=lambda clip: clip.origin != "original"), *missing]
        tried = request if has_own else on_trial(rig.anatomy, clips, request, selected)
        self.is_on_trial = tried != request and _gaits(rig, clips, tried) != _gaits(rig, clips, request)
        graph, clips = playable(rig, clips, tried, playing.style, falls=falls)
        if not has_own or all(node.name != self.solo for node in graph.nodes):
            self.solo = None
        if self.solo:
            graph = compile_part(graph, anatomy, clips, self.solo).graph
        elif is_uneven and last_leg_ik(graph):
            graph = with_terrain(graph, clips, playing.method)
        if playing.reverse_chain:
            reverse = reverse_anatomy(anatomy)
            anatomy, clips = reverse, [convert_clip(clip, anatomy, reverse) for clip in clips]
        return compile_graph(graph if playing.grounding else _without_grounding(graph), anatomy, clips)


def in_scene(uid: int | None) -> Object | None:
    """Unlike a name or a reference, a session uid lasts through renaming and undo."""
    return next((obj for obj in bpy.context.scene.objects if obj.session_uid == uid), None) if uid else None


# These are cached because every edited key compiles the graph again.
@lru_cache(_RIGS_CACHED)
def _with_ragdolls(anatomy: Anatomy, ragdolls: tuple[RagdollSetup, ...]) -> Anatomy:
    return replace(anatomy, ragdolls=ragdolls)


@lru_cache(_RIGS_CACHED)
def _missing_falls(anatomy: Anatomy, species: str, *present: Clip) -> list[Clip]:
    """`species` is JSON, which can be a key."""
    if not anatomy.ragdolls:
        return []
    return missing_fall_clips(anatomy, present, species=Species.from_json(json.loads(species)))


def _gaits(rig: GameRig, clips: list[Clip], request: GaitRequest) -> list[str]:
    return [clip.name for clip in select_gaits(rig.anatomy, clips, request).gaits]


def _without_grounding(graph: Graph) -> Graph:
    """No speed is under the threshold, so a stop freezes the gait wherever it is."""
    nodes = (replace(n, threshold=-1.0) if isinstance(n, Fade) and n.name == GROUNDING else n for n in graph.nodes)
    return replace(graph, nodes=tuple(nodes))


def _selected(rig: GameRig, clips: list[Clip]) -> Clip | None:
    action = rig.object.animation_data and rig.object.animation_data.action
    name = clip_name(action) if action else None
    return next((clip for clip in clips if clip.name == name), None)
