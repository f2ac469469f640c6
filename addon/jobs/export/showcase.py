"""What the demo leaves to look at: a working file that opens ready to play, a contact sheet, a movie and a game."""

from pathlib import Path

import bpy
from bpy.types import Action, Object

from ...export.engines.godot_character import demo
from ...scene.clips.actions import clip_actions, clip_info
from ...scene.compat import assign_action
from ...scene.files import outputs
from ...scene.game_rig import GameRig
from ...scene.progress import Progress, silent
from ...scene.render import contact_sheet, movie
from .. import scenario
from ..clips.creating import DEFAULT_FPS
from ..rig import lookup
from . import exporting

SCENARIO = "day"
_VIEW_DISTANCE = 5
"""Hip heights."""


def save_working_file(rig: Object, path: Path) -> None:
    """Save with the game rig selected and in view, looping its slowest gait."""
    scene, layer = bpy.context.scene, bpy.context.view_layer
    walk = _gaits(rig)[0]
    assign_action(rig, walk)
    scene.frame_start, scene.frame_end = 0, round(walk.frame_range[1]) - 1
    scene.frame_set(0)
    for obj in layer.objects:
        obj.select_set(obj == rig)
    layer.objects.active = rig
    height = GameRig(rig).anatomy.hip_height
    for space in (area.spaces[0] for screen in bpy.data.screens for area in screen.areas if area.type == "VIEW_3D"):
        space.show_region_ui = True
        space.region_3d.view_location = (rig.location.x / 2, rig.location.y, 0.8 * height)
        space.region_3d.view_distance = _VIEW_DISTANCE * height
    outputs.save_copy(path)


def render_preview(rig: Object, sheet: Path, video: Path, progress: Progress) -> None:
    progress(0, "Rendering the contact sheet")
    contact_sheet(rig, _gaits(rig), sheet, views=("side",))
    take = scenario.play(rig, SCENARIO, "gaited", None, False, DEFAULT_FPS, silent)
    movie(take.rig, take.action, video, progress=lambda done: progress(0.1 + 0.9 * done, "Rendering the movie"))


def godot_model(folder: Path, name: str) -> Path:
    return folder / "animals" / f"{name}.glb"


def write_godot_project(rig: Object, folder: Path, name: str, progress: Progress) -> tuple[Path, list[str]]:
    """A project in which the animal is driven over hills. Returns its settings file, and notes."""
    settings, model, anatomy = (
        demo.start_project(folder),
        godot_model(folder, name),
        lookup.require_game_rig(rig).anatomy,
    )
    options = exporting.Options(
        engine="godot",
        import_script=False,
        collider=False,
        character=True,
        reverse_chain=False,
        root_motion=False,
        fps=DEFAULT_FPS,
        skeleton="game",
        clips=None,
        meshes=None,
        sockets=None,
        actions=None,
        scenery=(),
    )
    notes = exporting.export(rig, model, options, progress)["notes"]
    scene = model.with_suffix(".tscn").relative_to(folder).as_posix()
    notes += demo.write_demo(folder, scene, max(anatomy.body_length, anatomy.hip_height))
    return settings, [note for note in notes if "edited" in note]


def _gaits(rig: Object) -> list[Action]:
    """The generated gaits, slowest first."""
    infos = {action: clip_info(action) for action in clip_actions(GameRig(rig))}
    gaits = [action for action, info in infos.items() if info.recipe_kind == "gait"]
    return sorted(gaits, key=lambda action: abs(infos[action].velocity[1]))
