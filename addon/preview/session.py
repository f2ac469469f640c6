"""The running preview: a driver, the double that shows it, and the view that follows.

Between ticks the session holds Blender data only through its double. `suspend` lets go of that, and the next tick
reads the rig and its clips again, so edits show at once and undo or saving never meet the double.
"""

from dataclasses import dataclass

import bpy
from bpy.types import Object
from mathutils import Vector

from ...runtime import Clip, FootfallError, Graph, compile_part
from ..authoring.casting import cast, favoured
from ..authoring.forms import clip_names
from ..authoring.gears import completed
from ..authoring.travel import in_place
from ..scene.clips import clip_name
from ..scene.game_rig import GameRig
from ..scene.graphs import GRAPH_PROPERTY, own_graph
from ..scene.survey import skinned_meshes
from . import double
from .driver import Driver
from .library import Library
from .view import FollowingView
from .writeback import PoseWriter

LONGEST_STEP = 0.25
"""Seconds. After a longer stall the animal carries on from where it was, rather than race to catch up."""
EYE_LEVEL = 0.8
"""The point that the view looks at, in hip heights above the ground."""
LOOK_INTERVAL = 0.1
"""Seconds between looks for edited keys."""


@dataclass(frozen=True)
class _Shown:
    uid: int
    writer: PoseWriter


class Session:
    """Call `tick` as time passes, and `close` at the end. Nothing of the animator's is posed, keyed or moved."""

    def __init__(self, rig: GameRig, reverse_chain: bool = False, view: FollowingView | None = None) -> None:
        self.library = Library()
        self.solo: str | None = None
        """The node that plays in place of the graph's output."""
        self.fault = ""
        """Why the rig's own graph is not the one playing, which is then the last good one."""
        self.library.refresh(rig)
        clips, graph = self._wanted(rig)
        self.driver = Driver(rig.anatomy, clips, reverse_chain, graph)
        self._graph_text = rig.object.get(GRAPH_PROPERTY)
        self._since_look = 0.0
        self.view = view
        self._reverse_chain = reverse_chain
        self.rig_uid = rig.object.session_uid
        self._shown: _Shown | None = None
        self._is_stale = False

    @property
    def double(self) -> Object | None:
        """The armature that is being posed; None before the first tick and while suspended."""
        return _in_scene(self._shown.uid) if self._shown else None

    def use_reverse_chain(self, reverse_chain: bool) -> None:
        self._reverse_chain = reverse_chain
        self.suspend()

    def play_alone(self, node: str | None) -> None:
        """Play only what feeds one node of the rig's own graph; None for all of it."""
        self.solo, self._graph_text = node, None

    def tick(self, seconds: float) -> None:
        """Play on and pose the double. Raises if the rig or its gaits are gone."""
        obj = _in_scene(self.rig_uid)
        if obj is None:
            raise FootfallError("The preview has stopped, because its game rig is no longer in the scene.")
        shown, armature = self._shown, self.double
        if shown is None or armature is None:
            shown, armature = self._show(GameRig(obj))
        else:
            self._follow_edits(obj, seconds)
        driver = self.driver
        driver.advance(min(seconds, LONGEST_STEP))
        shown.writer.write_poses(driver.poses, driver.herd.roots)
        if self.view:
            height, world = driver.anatomy.hip_height, armature.matrix_world
            centre = Vector(driver.herd.roots[0, 4:]) + Vector((0, 0, EYE_LEVEL * height))
            self.view.follow(world @ centre, world.median_scale * height)

    def suspend(self) -> None:
        """Put the scene back as it was, until the next tick."""
        self._shown, self._is_stale = None, True
        double.take_down()

    def close(self) -> None:
        self.suspend()
        if self.view:
            self.view.restore()

    def _show(self, rig: GameRig) -> tuple[_Shown, Object]:
        double.take_down()
        if self._is_stale:
            self.library.refresh(rig)
            self._load(rig)
        source = rig.source
        armature = double.put_up(rig.object, [source, *skinned_meshes(source)] if source else [])
        self._shown = _Shown(armature.session_uid, PoseWriter(rig.anatomy.skeleton, [armature]))
        return self._shown, armature

    def _follow_edits(self, obj: Object, seconds: float) -> None:
        self._since_look += seconds
        is_rewired = obj.get(GRAPH_PROPERTY) != self._graph_text
        if is_rewired or self._since_look >= LOOK_INTERVAL:
            self._since_look, rig = 0.0, GameRig(obj)
            if self.library.refresh(rig, thorough=False) or is_rewired:
                self._load(rig)

    def _load(self, rig: GameRig) -> None:
        self._graph_text, self.fault = rig.object.get(GRAPH_PROPERTY), ""
        try:
            clips, graph = self._wanted(rig)
            self.driver.load(rig.anatomy, clips, self._reverse_chain, graph)
        except FootfallError as error:
            if self._graph_text is None or rig.anatomy.skeleton.names != self.driver.anatomy.skeleton.names:
                raise
            self.fault = str(error)

    def _wanted(self, rig: GameRig) -> tuple[list[Clip], Graph | None]:
        graph, clips = own_graph(rig.object), self.library.clips
        if graph is None or all(node.name != self.solo for node in graph.nodes):
            self.solo = None
        if graph is None:
            return _ready_made_clips(rig, clips), None
        names = clip_names(graph)
        clips = [in_place(rig.anatomy, clip) for clip in clips if clip.name in names]
        return clips, compile_part(graph, rig.anatomy, clips, self.solo).graph if self.solo else graph


def _in_scene(uid: int) -> Object | None:
    """Unlike a name or a reference, a session uid lasts through renaming and undo."""
    return next((obj for obj in bpy.context.scene.objects if obj.session_uid == uid), None)


def _ready_made_clips(rig: GameRig, clips: list[Clip]) -> list[Clip]:
    """The selected clip says whether the animator is working on the generated gaits or on their own."""
    action = rig.object.animation_data and rig.object.animation_data.action
    selected = next((clip for clip in clips if action and clip.name == clip_name(action)), None)
    return completed(rig.anatomy, cast(rig.anatomy, clips, favoured(clips, selected)).clips, "gaited")
