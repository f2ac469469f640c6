"""What scripts, operators and the command line call. Everything else under `addon` is private.

`obj` is the animator's armature, its game rig, or a mesh of either. Bad input raises `FootfallError`, and a call
that fails leaves the scene as it was. `progress`, where given, is called with the share done (0 to 1) and a few
words on the step that is starting.
"""

import os
from collections.abc import Sequence
from typing import Any

from bpy.types import Action, Object

from ..runtime.errors import FootfallError
from .authoring.mapping import Mapping
from .jobs import building, clips, exporting, inspection, reversing, rigs, setup, takes
from .jobs.clips import DEFAULT_FPS
from .jobs.progress import Progress, silent
from .jobs.takes import Recording
from .scene import sample
from .scene.transaction import transaction

__all__ = [
    "FootfallError",
    "Progress",
    "Recording",
    "add_sample",
    "build_game_rig",
    "detect",
    "export",
    "generate_gait",
    "inspect",
    "make_grounded",
    "make_idle",
    "make_reverse_chain",
    "play",
    "set_species",
    "set_up",
    "species_of",
]


@transaction()
def add_sample(name: str = "wolf") -> Object:
    """Add a skinned sample animal to the scene, and return its armature."""
    armature = sample.add_sample(name)
    rigs.set_species(armature, name)
    return armature


def detect(obj: Object, feet: Sequence[str] | None = None) -> Mapping:
    """Find the legs, spine, neck, head and tail afresh, and keep the result with the armature.

    `feet` names one bone in each foot (front left, front right, hind left, hind right) where the guess is wrong.
    """
    return rigs.detect(obj, feet)


def inspect(obj: Object, *, hip_height: float | None = None, species: str | None = None) -> dict[str, Any]:
    """Describe the animal and its clips, ready for JSON, in the armature's own bone names and world space."""
    return inspection.inspect(obj, hip_height, species)


def species_of(obj: Object) -> str:
    """The species that sets the animal's defaults: the one chosen, or else the one its proportions suggest."""
    return rigs.species_of(rigs.require_game_rig(obj)).name


def set_species(obj: Object, species: str) -> None:
    """Choose the species for the clips made from now on."""
    rigs.set_species(obj, species)


@transaction()
def build_game_rig(
    obj: Object, hip_height: float | None = None, species: str | None = None, *, progress: Progress = silent
) -> Object:
    """Build or rebuild the game rig, bake the armature's actions onto it, and return it.

    `hip_height` is the real animal's, in metres; the default is the height in the scene.
    """
    return building.build(obj, hip_height, species, progress).object


@transaction()
def generate_gait(obj: Object, gait: str, *, name: str | None = None, **settings: Any) -> Action:
    """Make a looping gait on the game rig. Making it again under the same name updates the same action.

    `settings` are those of a gait recipe, such as `speed` (metres a second), `fps` and `species`.
    """
    return clips.make_gait(rigs.require_game_rig(obj), gait, name, settings)


@transaction()
def make_grounded(obj: Object, action: Action | str) -> Action:
    """Make or update the variant of a locomotion clip that keeps every foot on the ground."""
    return clips.make_grounded(rigs.require_game_rig(obj), action)


@transaction()
def make_idle(obj: Object, *, fps: int = DEFAULT_FPS) -> Action:
    """Make or update the additive idle."""
    return clips.make_idle(rigs.require_game_rig(obj), fps)


@transaction()
def make_reverse_chain(obj: Object, *, progress: Progress = silent) -> Object:
    """Make or refresh a second skeleton whose legs hang from the feet, with every clip re-baked, and return it."""
    return reversing.make_reverse_chain(rigs.require_game_rig(obj), progress).object


@transaction()
def set_up(
    obj: Object,
    *,
    gaits: Sequence[str] | None = None,
    hip_height: float | None = None,
    species: str | None = None,
    fps: int = DEFAULT_FPS,
    progress: Progress = silent,
) -> Object:
    """Take an armature to an animal that can be driven and exported, and return its game rig.

    Makes whatever is missing of the game rig, `gaits` (default: the species' own), their grounded variants and
    the idle. Clips that exist are kept, unless they were made for another `hip_height` or `species`.
    """
    return setup.set_up(obj, gaits, hip_height, species, fps, progress).object


@transaction()
def play(
    obj: Object,
    scenario: str,
    *,
    gaits: Sequence[str] | None = None,
    reverse_chain: bool = False,
    fps: int = DEFAULT_FPS,
    progress: Progress = silent,
) -> Recording:
    """Run a scenario through the animation graph, after `set_up`, and keep it as the clip `take`."""
    return takes.play(obj, scenario, gaits, reverse_chain, fps, progress)


def export(
    obj: Object,
    path: str | os.PathLike[str],
    *,
    reverse_chain: bool = False,
    root_motion: bool = False,
    fps: int = DEFAULT_FPS,
    actions: Sequence[Action] | None = None,
    scenery: Sequence[Object] = (),
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write the game rig, its meshes and its clips to a .glb, .fbx or .blend file. The scene is not changed.

    `actions` picks some of the clips, and `scenery` adds meshes such as a take's terrain. Returns what was
    written, ready for JSON.
    """
    return exporting.export(obj, path, reverse_chain, root_motion, fps, actions, scenery, progress)
