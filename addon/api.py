"""What scripts, operators and the command line call. Everything else under `addon` is private.

`obj` is the animator's armature, its game rig, or a mesh of either. Bad input raises `FootfallError`, and a call
that fails leaves the scene as it was. `progress`, where given, is called with the share done (0 to 1) and a few
words on the step that is starting.

A call that reads the animator's clips or meshes first brings the game rig up to date with their rig.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpy.types import Action, Object

from ..runtime.errors import FootfallError
from .authoring.controls.parts import ControlMap
from .authoring.gaits.family import LOOKS
from .authoring.rig.mapping import Mapping
from .authoring.scenario.scenarios import Scenario
from .jobs import controls
from .jobs import scenario as takes
from .jobs.clips import (
    analysing,
    behaviours,
    checking,
    recipes,
    regenerating,
    repairing,
    splitting,
    staleness,
    starting,
)
from .jobs.clips import creating as clips
from .jobs.clips.creating import DEFAULT_FPS
from .jobs.export import exporting, reviewing
from .jobs.graph import driving
from .jobs.ragdoll import fitting
from .jobs.rig import building, inspection, lookup, removing, reversing, setup
from .jobs.rig.neutral import choose_neutral
from .jobs.rig.tempo import choose_species, choose_tempo
from .jobs.scenario import Recording
from .preview import live
from .scene.clips import edits
from .scene.clips.actions import read_clip
from .scene.controls.writing import Written
from .scene.files.own_files import OWN_SPECIES
from .scene.progress import Progress, finished, silent
from .scene.rig import species as rig_species
from .scene.source import sample
from .scene.source.capture import shown_pose
from .scene.transaction import transaction

SHOWN = ""
"""In place of a clip: the pose that the rig shows now."""

__all__ = [
    "ControlMap",
    "FootfallError",
    "Progress",
    "Recording",
    "Written",
    "add_ik_controls",
    "add_sample",
    "additive_warnings",
    "analyse",
    "apply_additive",
    "build_game_rig",
    "capture_behaviour",
    "change_ragdoll",
    "check",
    "choose_gait",
    "clear_edits",
    "cut_strides",
    "detect",
    "export",
    "find_controls",
    "fit_ragdoll",
    "generate_behaviour",
    "generate_gait",
    "inspect",
    "make_additive",
    "make_family",
    "make_grounded",
    "make_idle",
    "make_reverse_chain",
    "make_starts_and_stops",
    "match_clip",
    "mirror",
    "play",
    "refresh",
    "remove_game_rig",
    "remove_ik_controls",
    "repair",
    "retarget",
    "review",
    "save_species",
    "set_clip_kind",
    "set_controls",
    "set_neutral_pose",
    "set_species",
    "set_tempo",
    "set_up",
    "species_of",
    "split",
    "stale_clips",
    "tempo_of",
    "update_gait",
    "write_to_controls",
]


@transaction()
def add_sample(name: str = "wolf") -> Object:
    """Add a skinned sample animal to the scene, and return its armature."""
    armature = sample.add_sample(name)
    lookup.set_species(armature, name)
    return armature


@transaction()
def detect(obj: Object, feet: Sequence[str] | None = None) -> Mapping:
    """Find the legs, spine, neck, head and tail afresh, and keep the result with the armature.

    `feet` names one bone in each foot (front left, front right, hind left, hind right) where the guess is wrong.
    """
    return lookup.detect(obj, feet)


def inspect(obj: Object, *, hip_height: float | None = None, species: str | None = None) -> dict[str, Any]:
    """Describe the animal and its clips, ready for JSON, in the armature's own bone names and world space."""
    return inspection.inspect(obj, hip_height, species)


def species_of(obj: Object) -> str:
    """The species that sets the animal's defaults: the one chosen, or else the one its shape and names suggest."""
    return rig_species.species_of(lookup.require_game_rig(obj)).name


@transaction()
def set_species(obj: Object, species: str) -> None:
    """Choose the species for the clips made from now on: a built-in or saved one's name, or a .toml file."""
    choose_species(obj, species)


def tempo_of(obj: Object) -> float:
    """How many times as quickly the animal moves as a real one of its size would."""
    return lookup.require_game_rig(obj).anatomy.tempo


@transaction()
def set_tempo(obj: Object, tempo: float | None, *, progress: Progress = silent) -> None:
    """Choose the tempo, and make generated clips again. None takes it from the rig's gaits, size or species."""
    regenerating.refresh_clips(choose_tempo(lookup.require_game_rig(obj), tempo), progress=progress)


@transaction()
def set_neutral_pose(obj: Object, pose: Action | str | None = SHOWN, *, progress: Progress = silent) -> None:
    """Choose the pose that generated clips start from, and make them again.

    By default it is the pose that `obj` shows now. A clip gives its first frame. None leaves the choice to Footfall.
    """
    rig = lookup.require_game_rig(obj)
    if pose is None:
        local = None
    elif pose == SHOWN:
        local = shown_pose(rig, lookup.posed_armature(obj))
    else:
        rig = building.up_to_date(obj)
        local = read_clip(rig, clips.require_clip(rig, pose)).poses[0]
    regenerating.refresh_clips(choose_neutral(rig, local), progress=progress)


def save_species(obj: Object, gait: Action | str, name: str, path: str | os.PathLike[str] | None = None) -> Path:
    """Save a generated gait's species and style sliders as a species, by default where `name` will find it."""
    recipe = recipes.recipe_of(clips.require_clip(lookup.require_game_rig(obj), gait))
    species = replace(recipe.species, name=name.strip(), style=recipe.species.style.then(recipe))
    return OWN_SPECIES.save(species, path)


@transaction()
def build_game_rig(
    obj: Object, hip_height: float | None = None, species: str | None = None, *, progress: Progress = silent
) -> Object:
    """Build or rebuild the game rig, bake the armature's actions onto it, and return it.

    `hip_height` is the real animal's, in metres; the default is the one given last, or else the scene's.
    """
    return building.build(obj, hip_height, species, progress).object


def remove_game_rig(obj: Object, *, keep_edited: bool = True) -> list[Action]:
    """Delete the game rig with its meshes, clips, graph and reverse-chain rig. The animator's own data stays.

    With `keep_edited`, takes, clips that have hand edits and their sources stay in the file, and are returned.
    """
    return removing.remove_game_rig(obj, keep_edited)


@transaction()
def generate_gait(obj: Object, gait: str, *, name: str | None = None, **settings: Any) -> Action:
    """Make a looping gait on the game rig. Making it again under the same name updates the same action.

    `settings` are those of a gait recipe, such as `speed` (metres a second), `fps` and `species`.
    """
    return clips.make_gait(lookup.require_game_rig(obj), gait, name, settings)


@transaction()
def generate_behaviour(
    obj: Object,
    behaviour: str | os.PathLike[str],
    *,
    speed: float = 1.0,
    strength: float = 1.0,
    fps: int = DEFAULT_FPS,
    progress: Progress = silent,
) -> list[Action]:
    """Make or update the clips of a behaviour: a built-in or saved one's name, or a .toml file.

    `all` makes those of the species that neither the animator's clips nor generated ones give yet.
    """
    rig = building.up_to_date(obj)
    if str(behaviour).strip().lower() == behaviours.ALL:
        return behaviours.add_missing(rig, [behaviour], fps, progress, speed, strength)
    return behaviours.make_behaviour(rig, behaviour, fps, speed, strength)


@transaction()
def match_clip(obj: Object, clip: Action | str, behaviour: str | None) -> Action:
    """Have one of the animator's clips play as `behaviour`, or as `none`. None goes by the clip's name again."""
    return behaviours.set_match(building.up_to_date(obj), clip, behaviour)


@transaction()
def capture_behaviour(
    obj: Object, name: str, clip: Action | str | None = None, path: str | os.PathLike[str] | None = None
) -> Path:
    """Save the pose that `obj` shows, or the key poses of `clip`, as a behaviour; by default where `name` finds it."""
    rig = lookup.require_game_rig(obj) if clip is None else building.up_to_date(obj)
    return behaviours.capture(rig, lookup.posed_armature(obj), name, clip, path)


@transaction()
def update_gait(obj: Object, action: Action | str, **settings: Any) -> Action:
    """Change some settings of a generated gait and make it again, with hand edits kept. None means automatic."""
    rig = lookup.require_game_rig(obj)
    return regenerating.update_gait(rig, clips.require_clip(rig, action), settings)


@transaction()
def make_family(
    obj: Object,
    gait: Action | str,
    *,
    speeds: int | Sequence[float] = 4,
    looks: Sequence[float] = LOOKS,
    progress: Progress = silent,
) -> list[Action]:
    """Make or update a generated gait's blend space: `speeds` (how many, or m/s) by `looks` (degrees each way)."""
    return clips.make_family(lookup.require_game_rig(obj), gait, speeds, looks, progress)


@transaction()
def mirror(obj: Object, action: Action | str) -> Action:
    """Make or update the clip with left and right exchanged."""
    return clips.derive(building.up_to_date(obj), {"kind": "mirror"}, action)


@transaction()
def make_additive(obj: Object, action: Action | str, base: Action | str) -> Action:
    """Make or update the additive `action` minus `base`."""
    return clips.derive(building.up_to_date(obj), {"kind": "difference"}, action, base)


@transaction()
def apply_additive(obj: Object, additive: Action | str, base: Action | str, *, weight: float = 1.0) -> Action:
    """Make or update the clip that is `base` with `additive` on top, and its feet where they were."""
    return clips.derive(building.up_to_date(obj), {"kind": "layered", "weight": weight}, base, additive)


def additive_warnings(obj: Object, action: Action | str) -> list[str]:
    """Why the base's hip motion may spoil a result of `make_additive` or `apply_additive`."""
    rig = lookup.require_game_rig(obj)
    return clips.additive_warnings(rig, clips.require_clip(rig, action))


@transaction()
def clear_edits(obj: Object, action: Action | str) -> None:
    """Take a generated or derived clip back to how it was made."""
    rig = lookup.require_game_rig(obj)
    edits.clear_edits(rig, clips.require_clip(rig, action))


@transaction()
def analyse(obj: Object, action: Action | str, *, afresh: bool = False) -> dict[str, Any]:
    """Describe a clip's gait, speed and contacts, and update an original's. `afresh` drops corrected contacts."""
    rig = building.up_to_date(obj)
    return analysing.analyse_action(rig, clips.require_clip(rig, action), afresh)


@transaction()
def set_clip_kind(obj: Object, action: Action | str, kind: str | None) -> Action:
    """Say what one of the animator's clips is: gait, idle, one_shot, hold or pose. None goes back to the guess."""
    return analysing.set_kind(building.up_to_date(obj), action, kind)


@transaction()
def repair(obj: Object, action: Action | str, **settings: Any) -> Action:
    """Make or update the clip's repaired copy. `settings` are a repair recipe's, such as `speed` or `align_with`."""
    return repairing.repair_clip(building.up_to_date(obj), action, settings)


@transaction()
def cut_strides(obj: Object, action: Action | str, *, fps: int = DEFAULT_FPS) -> list[Action]:
    """Make or update a clean, straight loop of each gait in a long take. Slowest first."""
    return repairing.cut_loops(building.up_to_date(obj), action, fps)


@transaction()
def split(obj: Object, action: Action | str, ranges: dict[str, tuple[float, float]] | None = None) -> list[Action]:
    """Replace a long clip by its parts: `ranges` gives first and last frames by name, or else its markers do."""
    return splitting.split_clip(building.up_to_date(obj), action, ranges)


@transaction()
def retarget(
    obj: Object,
    source: Object,
    clips: Sequence[str] | None = None,
    *,
    fps: int = DEFAULT_FPS,
    progress: Progress = silent,
) -> list[Action]:
    """Give the animal the `clips` (default: all) of `source`, another quadruped, with their contacts planted."""
    return repairing.retarget_clips(lookup.require_game_rig(obj), repairing.donor_of(source), clips, fps, progress)


def check(
    obj: Object,
    *,
    limits: dict[str, float] | None = None,
    clips: Sequence[str] | None = None,
    blend_spaces: Sequence[Sequence[str]] = (),
    transitions: Sequence[Sequence[str]] = (),
    progress: Progress = silent,
) -> dict[str, Any]:
    """Find sliding, sinking, seams, pops and the like in `clips` (default: all), ready for JSON."""
    return checking.check(obj, limits or {}, clips, blend_spaces, transitions, progress)


@transaction()
def review(
    obj: Object,
    path: str | os.PathLike[str],
    *,
    fps: int = DEFAULT_FPS,
    limits: dict[str, float] | None = None,
    progress: Progress = silent,
) -> Path:
    """Write one HTML page that plays each clip with its footfall chart and findings. Refreshes stale clips."""
    character = reviewing.review(obj, fps, limits or {}, progress)
    return reviewing.write_page(path, character["name"], [character])


def stale_clips(obj: Object) -> list[Action]:
    """The clips whose source or rig has changed since they were made."""
    return staleness.stale_clips(building.up_to_date(obj))


@transaction()
def refresh(obj: Object, *, progress: Progress = silent) -> list[str]:
    """Make the stale clips and the reverse-chain rig again, with hand edits kept, and return their names."""
    return regenerating.refresh(lookup.require_game_rig(obj), progress)


@transaction()
def make_grounded(obj: Object, action: Action | str) -> Action:
    """Make or update the variant of a locomotion clip that keeps every foot on the ground."""
    return clips.make_grounded(building.up_to_date(obj), action)


@transaction()
def make_starts_and_stops(
    obj: Object, gait: Action | str | None = None, *, progress: Progress = silent
) -> list[Action]:
    """Make or update the clips that lead from the stance into `gait` and back, with the travel on the root.

    With no `gait`, make those that the played gaits lack.
    """
    rig = building.up_to_date(obj)
    if gait is None:
        return finished(starting.add_missing_starts(rig), progress)
    return starting.make_start_and_stop(rig, gait)


@transaction()
def make_idle(
    obj: Object,
    *,
    mood: str = "calm",
    seconds: float | None = None,
    strength: float = 1.0,
    seed: int = 0,
    fps: int = DEFAULT_FPS,
) -> Action:
    """Make or update an additive idle: calm, alert, panting or aggressive, or a long layer of `noise`."""
    return clips.make_idle(lookup.require_game_rig(obj), fps, mood, seconds, strength, seed)


@transaction()
def make_reverse_chain(obj: Object, *, progress: Progress = silent) -> Object:
    """Make or refresh a second skeleton whose legs hang from the feet, with every clip re-baked, and return it."""
    return reversing.make_reverse_chain(building.up_to_date(obj), progress).object


@transaction()
def set_up(
    obj: Object,
    *,
    gaits: Sequence[str] | None = None,
    hip_height: float | None = None,
    species: str | None = None,
    tempo: float | None = None,
    fps: int = DEFAULT_FPS,
    repair: bool = False,
    own_gaits: bool = False,
    progress: Progress = silent,
) -> Object:
    """Take an armature to an animal that can be driven and exported, and return its game rig.

    Makes whatever is missing of the game rig, `gaits` (default: the species' own), their grounded variants and
    the idle. Clips that exist are kept, and made again if they are stale or of another `species`. `repair` adds a
    repaired clip for every original gait. With `own_gaits`, only the gaits that the file lacks are generated.
    """
    steps = setup.set_up(obj, gaits, hip_height, species, fps, repair=repair, own_gaits=own_gaits, tempo=tempo)
    return finished(steps, progress).object


@transaction()
def choose_gait(obj: Object, gait: str, clip: Action | str | None) -> None:
    """Play `clip` as the `gait` in the preview, takes and exports. None leaves the choice to Footfall again."""
    driving.choose_gait(building.up_to_date(obj), gait, clip)


@transaction()
def fit_ragdoll(obj: Object, name: str = fitting.DEFAULT) -> dict[str, Any]:
    """Fit a ragdoll set-up to the skin and the clips, keep it under `name`, and return it, ready for JSON."""
    return fitting.fit(building.up_to_date(obj), name).to_json()


@transaction()
def change_ragdoll(obj: Object, setup: str, bone: str | None = None, **settings: Any) -> dict[str, Any]:
    """Change a set-up (`name`, `friction`, `tone`), or its part on `bone` (`radius`, `mass`, `low`, `high`...)."""
    return fitting.change(lookup.require_game_rig(obj), setup, bone, settings).to_json()


@transaction()
def play(
    obj: Object,
    scenario: str | Path | Scenario,
    *,
    style: str = "gaited",
    terrain: str | None = None,
    gaits: Sequence[str] | None = None,
    reverse_chain: bool = False,
    fps: int = DEFAULT_FPS,
    progress: Progress = silent,
) -> Recording:
    """Run a built-in scenario or a TOML file through the graph, after `set_up`, and keep it as the clip `take`."""
    return takes.play(obj, scenario, style, gaits, reverse_chain, fps, progress, terrain)


@transaction()
def write_to_controls(
    obj: Object, action: Action | str, *, tolerance: float = controls.DEFAULT_TOLERANCE, progress: Progress = silent
) -> Written:
    """Key a clip on the controls of the animator's rig, as a new action. `tolerance` is in hip heights."""
    return controls.write(building.up_to_date(obj), action, tolerance, progress)


@transaction()
def find_controls(obj: Object) -> ControlMap:
    """Find afresh which bones of the animator's rig drive each part, and keep the result with the game rig."""
    return controls.find(lookup.require_game_rig(obj))


@transaction()
def set_controls(obj: Object, part: str, bones: Sequence[str]) -> ControlMap:
    """Choose the bones that are keyed for one part, such as `trunk`, `FL` or `tail`."""
    return controls.choose(lookup.require_game_rig(obj), part, bones)


@transaction()
def add_ik_controls(obj: Object) -> list[str]:
    """Add foot controls and poles to the animator's plain FK rig, and return their names."""
    return controls.add_ik(lookup.require_game_rig(obj))


@transaction()
def remove_ik_controls(obj: Object) -> None:
    """Take away what `add_ik_controls` added, with every key on it."""
    controls.remove_ik(lookup.require_game_rig(obj))


def export(
    obj: Object,
    path: str | os.PathLike[str],
    *,
    engine: str | None = None,
    import_script: bool = False,
    collider: bool = False,
    character: bool = False,
    reverse_chain: bool = False,
    root_motion: bool = False,
    fps: int = DEFAULT_FPS,
    skeleton: str = "game",
    clips: str | Sequence[str] | None = None,
    meshes: str | Sequence[str] | None = None,
    sockets: str | Sequence[str] | None = None,
    actions: Sequence[Action] | None = None,
    scenery: Sequence[Object] = (),
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write the game rig, its meshes and its clips to a .glb, .fbx or .blend file, or a .footfall bundle.

    `engine` is unreal, unity, godot or threejs, and `import_script` puts its script beside the file and the sidecar.
    `collider` gives it a convex collider. With `skeleton="source"` the clips are on the animator's own bones.
    With `character`, a .glb for Godot also gets a scene in which the animal can be driven, and that scene's scripts.
    `clips`, `meshes` and `sockets` are names or patterns such as `walk*`; the default is what is ticked in the panel.
    `actions` picks clips by their actions instead, and `scenery` adds meshes such as a take's terrain. Returns what
    was written, ready for JSON. The game rig is brought up to date first; nothing else in the scene changes.
    """
    # Before the transaction, which would hide again what the preview hid.
    live.suspend()
    options = exporting.Options(
        engine=engine,
        import_script=import_script,
        collider=collider,
        character=character,
        reverse_chain=reverse_chain,
        root_motion=root_motion,
        fps=fps,
        skeleton=skeleton,
        clips=clips,
        meshes=meshes,
        sockets=sockets,
        actions=actions,
        scenery=scenery,
    )
    return exporting.export(obj, path, options, progress)
