"""The running preview: a driver, the preview rigs that show it, and the view that follows.

Between ticks the session holds Blender data only through its preview rigs. `suspend` removes those, and the next tick
reads the game rigs and their clips again, so edits show at once and undo, saving and exporting never see a copy.
"""

from collections.abc import Callable
from functools import partial

import bpy
from bpy.types import Object

from ...runtime import Clip, FootfallError, Herd
from ...runtime.control.take import in_whole_frames
from ..authoring.graph.default_graph import GROUNDING
from ..authoring.rig.reverse import convert_clip
from ..scene.game_rig import RIG_PROPERTY
from ..scene.rig.building import GameRig
from ..scene.source.survey import skinned_meshes
from .choices import NEED_TARGET, Choices
from .control import timeline
from .control.driver import Driver
from .control.history import Moment
from .control.orders import Aims
from .graph.library import Library
from .graph.live_program import FitRagdolls, LiveProgram, in_scene
from .rig import preview_rig
from .rig.display import HerdDisplay, shown_on
from .scenario.scenery import Scenery, edits, tick_at
from .viewport.view import FollowingView, Subject

LONGEST_STEP = 0.25
"""Seconds. After a longer stall the animal carries on from where it was, rather than race to catch up."""
POLL_INTERVAL = 0.1
"""Seconds between checks for edited keys."""
CATCH_UP = 120
"""The most ticks played at once on the way to the timeline's frame, so that Blender stays responsive."""


class Session:
    """Call `tick` as time passes, and `close` at the end. Nothing of the animator's is posed, keyed or moved."""

    def __init__(
        self,
        rig: GameRig,
        choose: Callable[[], Choices] = Choices,
        view: FollowingView | None = None,
        fit: FitRagdolls | None = None,
    ) -> None:
        """`choose` is asked on every tick. Without `fit`, only a rig that has a ragdoll of its own can fall."""
        self.view = view
        self.choices = choose()
        self.lead = LiveProgram(rig, fit)
        self.programs = [self.lead]
        """One for each game rig that is playing."""
        self.left_out = ""
        """Why some other game rig has not joined in."""
        self.displays: list[HerdDisplay] = []
        """One for each of `programs`; none before the first tick and while suspended."""
        self._choose, self._fit = choose, fit
        self._preview_rigs: list[int] = []
        self._since_poll, self._is_stale = 0.0, False
        self._posed: tuple[Moment, object] | None = None
        self._keyed: object = None
        self._stage(rig.object)

    @property
    def rig_uid(self) -> int:
        return self.lead.uid

    @property
    def library(self) -> Library:
        return self.lead.library

    @property
    def preview_rig(self) -> Object | None:
        """The armature that shows the lead; None before the first tick and while suspended."""
        return in_scene(self._preview_rigs[0]) if self._preview_rigs else None

    def is_on(self, stage: str) -> bool:
        """Grounding is no stage of the program, but is switched like one."""
        return self.choices.playing.grounding if stage == GROUNDING else self.driver.herd.is_on(stage)

    def tick(self, seconds: float) -> bool:
        """Play on, pose the preview rigs, and return whether there is anything new to draw.

        Raises if the rig or its gaits are gone.
        """
        obj = in_scene(self.rig_uid)
        if obj is None:
            raise FootfallError("The preview has stopped, because its game rig is no longer in the scene.")
        before, self.choices = self.choices, self._choose()
        present = {other.session_uid for other in bpy.context.scene.objects}
        if self.choices.stage != before.stage or not present.issuperset(live.uid for live in self.programs):
            self.suspend()
            self._restage(obj)
        elif not present.issuperset(self._preview_rigs) or self.choices.rigging != before.rigging:
            self.suspend()
        self._follow_edits(seconds, self.choices != before)
        if not self._preview_rigs:
            self._add_preview_rigs()
        self._aim()
        if self.choices.stage.timeline:
            self._seek_frame()
        else:
            self.driver.advance(min(seconds, LONGEST_STEP) * self.choices.rate)
            self.scenery.go_to(self.driver.run.tick)
        moment, run = self.driver.run.moment, self.driver.run
        rest = self.choices, self.driver.is_paused, run.is_replaying, self.lead.fault, self._preview_rigs
        if self._posed and self._posed[0] is moment and self._posed[1] == rest:
            for display in self.displays:
                display.bones.keep()
            return False
        self._posed = moment, rest
        self._pose(moment)
        return True

    def take(self, fps: float) -> Clip:
        """The lead's run as it was seen, on the game skeleton, with the travel on the root bone."""
        played, anatomy = self.driver.herd.program.anatomy, self.lead.anatomy
        ticks = self.driver.run.history.clip(played)
        if played.skeleton is not anatomy.skeleton:
            ticks = convert_clip(ticks, played, anatomy)
        return in_whole_frames(anatomy, ticks, fps)

    def suspend(self) -> None:
        """Put the scene back as it was, until the next tick."""
        self.displays, self._preview_rigs, self._posed, self._is_stale = [], [], None, True
        preview_rig.remove_preview_rigs()
        self.scenery.restore_frame(evaluate=False)

    def close(self) -> None:
        self.scenery.restore_frame()
        self.suspend()
        if self.view:
            self.view.restore()

    def _stage(self, obj: Object) -> None:
        stage, playing = self.choices.stage, self.choices.playing
        self.programs, self.left_out = [self.lead], ""
        self.lead.refresh(GameRig(obj), playing, stage.is_uneven, thorough=True)
        for other in _other_rigs(obj) if stage.others else ():
            try:
                live = LiveProgram(GameRig(other), self._fit)
                live.refresh(GameRig(other), playing, stage.is_uneven, thorough=True)
                self.programs.append(live)
            except FootfallError as error:
                self.left_out = f"'{other.name}' is left out. {error}"
        self.scenery = Scenery(self.choices, self.programs, obj.matrix_world)
        pairs = zip(self.programs, self.scenery.grounds, strict=True)
        self.scenery.herds = herds = [Herd(live.program, stage.herd, ground) for live, ground in pairs]
        for live, herd in zip(self.programs, herds, strict=True):
            live.load_into(herd, playing)
        self.driver = Driver(herds, self._move_scenery, stage.props)
        self.driver.script = partial(timeline.inputs_at, herds[0]) if stage.timeline else None
        self._keyed, self._is_stale = None, False
        if stage.timeline:
            self.scenery.restore_frame()

    def _restage(self, obj: Object) -> None:
        """Start again with other animals or ground, but the same switches."""
        old = self.driver.herd
        changed = {stage.name for stage in old.program.stages if stage.starts_on and not old.is_on(stage.name)}
        self._stage(obj)
        for name in changed & {stage.name for stage in self.driver.herd.program.stages}:
            self.driver.switch(name, False)

    def _move_scenery(self, tick: int, carries: bool) -> None:
        self.scenery.go_to(tick, carries)
        if carries and self.scenery.is_animated:
            self._aim()

    def _follow_edits(self, seconds: float, has_new_choices: bool) -> None:
        self._since_poll += seconds
        rigs = [in_scene(live.uid) for live in self.programs]
        is_due = self._is_stale or has_new_choices or self._since_poll >= POLL_INTERVAL
        if is_due or self.lead.is_rewired(rigs[0]):
            self.scenery.check_animation(self.choices)
            for live, obj, herd in zip(self.programs, rigs, self.driver.crowd.herds, strict=True):
                skeleton = herd.program.anatomy.skeleton
                if live.refresh(GameRig(obj), self.choices.playing, self.choices.stage.is_uneven, self._is_stale):
                    self._load(live, herd, skeleton.names != live.program.anatomy.skeleton.names)
            self._since_poll, self._is_stale = 0.0, False
        if not self.scenery.is_animated:
            self.scenery.refresh(carries=self.driver.run.is_recording)

    def _load(self, live: LiveProgram, herd: Herd, has_other_bones: bool) -> None:
        run = self.driver.run
        is_other = has_other_bones or live.program.anatomy.is_reversed != herd.program.anatomy.is_reversed
        live.load_into(herd, self.choices.playing)
        if is_other:
            # Earlier poses are of another skeleton, and can no longer be shown.
            run.show(run.history.last)
            run.history.keep(run.tick, run.tick)
        run.retake()

    def _add_preview_rigs(self) -> None:
        preview_rig.remove_preview_rigs()
        for live, herd in zip(self.programs, self.driver.crowd.herds, strict=True):
            rig = GameRig(in_scene(live.uid))
            # Blender's editors list no keys of a hidden object, and nobody can pose one.
            originals = () if self.choices.hands_off else filter(None, (rig.object, rig.source))
            hidden = [obj for original in originals for obj in (original, *skinned_meshes(original))]
            count = min(herd.count, self.choices.armatures) if skinned_meshes(rig.object) else herd.count
            preview_rigs = preview_rig.add_preview_rigs(rig.object, hidden, count, self.scenery.space)
            self.displays.append(HerdDisplay(rig.object, live.anatomy.skeleton, preview_rigs, herd.count))
            self._preview_rigs += [each.armature.session_uid for each in preview_rigs]

    def _aim(self) -> None:
        controller = self.choices.controller
        target = in_scene(self.choices.target) if controller in NEED_TARGET else None
        if self.choices.stage.timeline and controller == "VIEW":
            controller = "CAR"
        yaw, pitch = self.view.angles(self.scenery.space) if self.view else (0.0, 0.0)
        curve = self.scenery.curve_of(target) if target and controller == "FOLLOW" else None
        self.driver.aims = Aims(controller, self.scenery.place_of(target) if target else None, curve, yaw, pitch)

    def _seek_frame(self) -> None:
        """A frame that has been played is shown from the history, so it is the same in either direction."""
        driver, aims, wanted = self.driver, self.driver.aims, tick_at(bpy.context.scene)
        herd, world = driver.herd, (aims.controller, self.choices.target, edits(self.choices))
        switches = tuple(herd.is_on(stage.name) for stage in herd.program.stages)
        keyed = timeline.fingerprint(), [live.program for live in self.programs], switches, world
        if keyed != self._keyed or wanted < driver.run.history.first:
            self._keyed = keyed
            driver.restart()
        driver.run.show(wanted)
        driver.play(min(wanted - driver.run.tick, CATCH_UP))
        self.scenery.restore_frame()

    def _pose(self, moment: Moment) -> None:
        eye = self.view.eye(self.scenery.space) if self.view else None
        herds = zip(self.programs, self.displays, moment.roots, moment.poses, moment.curves, moment.tables, strict=True)
        for live, display, roots, poses, curves, table in herds:
            shown = shown_on(live.anatomy.skeleton, live.program.anatomy.skeleton, poses, curves, table)
            display.show(shown, roots, moment.roots[0][0, 4:] if eye is None else eye)
        if self.view:
            subject = Subject(self.lead.anatomy, self.scenery.space, self.driver.herd.ground)
            self.view.follow(self.choices.camera, subject, moment, swings=self.driver.aims.mode != "VIEW")


def _other_rigs(lead: Object) -> list[Object]:
    rigs = (obj for obj in bpy.context.scene.objects if RIG_PROPERTY in obj and obj != lead and obj.visible_get())
    return sorted((obj for obj in rigs if not GameRig(obj).anatomy.is_reversed), key=lambda obj: obj.name)
