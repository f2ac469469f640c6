"""From a bare rig to an animal that can be driven: whatever is missing of its game rig and clips."""

import math
from collections.abc import Sequence
from dataclasses import replace

from bpy.types import Object

from ...runtime.clip import Clip
from ..authoring.gait import GaitRecipe, generate_gait
from ..authoring.grounded import grounded
from ..authoring.idle import additive_idle
from ..authoring.species import Species
from ..export.prepare import free_name
from ..scene.clips import clip_actions, read_clip, write_clip
from ..scene.game_rig import GameRig
from . import building, checks, rigs
from .clips import authoring_anatomy, named_among
from .progress import Progress, part

_SAME_HEIGHT = 1e-3


def set_up(
    obj: Object,
    gaits: Sequence[str] | None,
    hip_height: float | None,
    species: str | None,
    fps: int,
    progress: Progress,
) -> GameRig:
    fps = checks.frame_rate(fps)
    asked = None if gaits is None else [GaitRecipe(gait=gait, fps=fps) for gait in gaits]
    rig = rigs.find_game_rig(rigs.armature_of(obj))
    was = rig and rigs.species_of(rig)
    is_resized = bool(
        rig and hip_height is not None and not math.isclose(hip_height, rig.anatomy.hip_height, rel_tol=_SAME_HEIGHT)
    )
    if rig is None or is_resized:
        rig = building.build(obj, hip_height, species, part(progress, 0, 0.6))
    elif species:
        rigs.set_species(rig.object, species)

    now = rigs.species_of(rig)
    if asked is None:
        asked = [GaitRecipe(gait=gait, fps=fps) for gait in now.default_gaits]
    clips = _ClipSet(rig, part(progress, 0.6, 1))
    if is_resized or (was and was != now):
        clips.remake(now)
    clips.add_gaits([replace(recipe, species=now) for recipe in asked])
    clips.add_grounded()
    clips.add_idle(fps)
    for clip in clips.made.values():
        write_clip(rig, clip)
    return rig


class _ClipSet:
    """A rig's clips and those made to go with them, as arrays, so that a failure has written nothing."""

    def __init__(self, rig: GameRig, progress: Progress) -> None:
        self.rig, self.progress = rig, progress
        self.all = {clip.name: clip for clip in (read_clip(rig, action) for action in clip_actions(rig))}
        self.made: dict[str, Clip] = {}

    def remake(self, species: Species) -> None:
        """Make Footfall's own clips again from their recipes."""
        anatomy = authoring_anatomy(self.rig)
        self.progress(0, "Making the clips again")
        for clip in self._of_kind("gait"):
            self._add(generate_gait(anatomy, replace(GaitRecipe.from_json(clip.recipe), species=species), clip.name))
        for clip in self._of_kind("grounded"):
            if clip.source in self.all:
                self._add(grounded(anatomy, self.all[clip.source], clip.recipe["settle"]))
        for clip in self._of_kind("idle"):
            settings = {key: value for key, value in clip.recipe.items() if key != "kind"}
            self._add(replace(additive_idle(anatomy, **settings), name=clip.name))

    def add_gaits(self, recipes: list[GaitRecipe]) -> None:
        for done, recipe in enumerate(recipes):
            present = (GaitRecipe.from_json(clip.recipe).clip_name for clip in self._of_kind("gait"))
            if recipe.clip_name not in present:
                self.progress(0.6 * done / len(recipes), f"Generating the {recipe.clip_name}")
                self._add(generate_gait(authoring_anatomy(self.rig), recipe), replaces=False)

    def add_grounded(self) -> None:
        covered = {clip.source for clip in self.all.values() if clip.origin == "grounded"}
        for clip in list(self.all.values()):
            if _is_locomotion(clip) and clip.name not in covered:
                self.progress(0.6, f"Grounding {clip.name}")
                self._add(grounded(authoring_anatomy(self.rig), clip))

    def add_idle(self, fps: int) -> None:
        if all(clip.variant for clip in self._of_kind("idle")):
            self.progress(0.9, "Generating the idle")
            self._add(additive_idle(authoring_anatomy(self.rig), fps), replaces=False)

    def _of_kind(self, kind: str) -> list[Clip]:
        return [clip for clip in self.all.values() if clip.recipe.get("kind") == kind]

    def _add(self, clip: Clip, replaces: bool = True) -> None:
        if replaces:
            clip = named_among(clip, [other.meaning() for other in self.all.values()])
        else:
            clip = replace(clip, name=free_name(clip.name, clip.origin, self.all))
        self.all[clip.name] = self.made[clip.name] = clip


def _is_locomotion(clip: Clip) -> bool:
    return clip.origin not in ("grounded", "additive") and clip.loop and bool(clip.speed or clip.turn_rate)
