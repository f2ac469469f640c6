"""A contact sheet: the moments of some actions, side by side in one picture."""

import math
from collections.abc import Sequence
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ....runtime.errors import FootfallError
from .. import studio
from ..clips.actions import clip_name
from ..files.outputs import atomic_output
from . import stand_in
from .shots import TILES_PER_ANIMAL, Shot, add_floor, looking, rectangle, take_shots, transform

# How far each view turns the animal about Z, in degrees, before a camera that looks along +Y.
VIEWS = {"side": 90.0, "left": -90.0, "front": 0.0, "back": 180.0, "three_quarter": 50.0}
SHEET_PITCH = math.radians(9)
CELL_FILL = 0.92
PAD_MARGIN = 0.2  # of floor to either side, in animal lengths
LABEL_PIXELS = 20
INK: studio.Colour = (0.02, 0.025, 0.035)


def contact_sheet(
    rig: bpy.types.Object,
    actions: Sequence[bpy.types.Action],
    path: str | Path,
    *,
    views: Sequence[str] = ("side", "front"),
    columns: int = 8,
    cell: tuple[int, int] = (240, 160),
    engine: str | None = None,
) -> None:
    """Write one PNG with a row for each action and view, all to one scale, in cells of `cell` pixels.

    The columns divide the action evenly. Its last frame is left out, since in a loop it repeats the first.
    """
    if unknown := [view for view in views if view not in VIEWS]:
        raise FootfallError(f"There is no view '{unknown[0]}'. Choose from {', '.join(VIEWS)}.")
    if not actions or not views or columns < 1 or min(cell) <= 2 * LABEL_PIXELS:
        raise FootfallError(
            f"The contact sheet of '{rig.name}' would be empty. "
            f"Give it an action, a view, a column, and cells of more than {2 * LABEL_PIXELS} pixels."
        )
    size = (columns * cell[0], len(actions) * len(views) * cell[1])
    with atomic_output(Path(path)) as output, studio.open_studio(size, engine) as scene:
        animal = stand_in.copy_into(scene, rig)
        rows = []
        for action in actions:
            start, end = action.frame_range
            shots = take_shots(animal, action, np.linspace(start, end, columns, endpoint=False))
            rows += [(f"{clip_name(action)}  ·  {view.replace('_', ' ')}", VIEWS[view], shots) for view in views]
        for skin in animal.skins:
            skin.hide_render = True
        _lay_out_sheet(animal, rows, cell)
        studio.shoot(scene, output)


def _lay_out_sheet(animal: stand_in.StandIn, rows: list[tuple[str, float, list[Shot]]], cell: tuple[int, int]) -> None:
    """Stand every shot on one plane, scaled so that a cell is a unit wide, before an orthographic camera."""
    scene, camera = animal.scene, looking(SHEET_PITCH)
    height, label = cell[1] / cell[0], LABEL_PIXELS / cell[0]
    turns = [Matrix.Rotation(math.radians(degrees), 4, "Z") for _, degrees, _ in rows]
    pads = [_pad(shots, animal.size) for _, _, shots in rows]
    seen = [
        transform(camera.inverted() @ turn, np.concatenate([pad, *(shot.points for shot in shots)]))[:, :2]
        for turn, pad, (_, _, shots) in zip(turns, pads, rows, strict=True)
    ]
    scale = CELL_FILL * min(np.min((1, height - label) / np.ptp(points, axis=0)) for points in seen)
    row_depth = height / math.sin(SHEET_PITCH)
    tiles, ink = studio.chequer(), studio.matte(INK)

    for row, (title, _, shots) in enumerate(rows):
        across = scale * (seen[row][:, 0].min() + seen[row][:, 0].max()) / 2
        lift = (1 - CELL_FILL) * height / 2 - scale * seen[row][:, 1].min()
        depth = lift / math.sin(SHEET_PITCH) - (row + 1) * row_depth
        for column, shot in enumerate(shots):
            place = Matrix.Translation((column + 0.5 - across, depth, 0)) @ Matrix.Scale(scale, 4) @ turns[row]
            for mesh in shot.meshes:
                studio.add_object(scene, mesh).matrix_world = place @ shot.footing.inverted()
            plan = transform(shot.footing, pads[row])[:, :2] * TILES_PER_ANIMAL / animal.size
            add_floor(scene, pads[row], tiles, plan).matrix_world = place
        corner = Matrix.Translation((0.3 * label, -row * row_depth, 0)) @ camera
        _add_label(scene, title, 0.8 * label, ink).matrix_world = corner @ Matrix.Translation((0, -label, 0))

    columns, distance = len(rows[0][2]), len(rows) * row_depth + 2
    middle = Matrix.Translation((columns / 2, -len(rows) * row_depth / 2, 0))
    scene.camera.matrix_world = middle @ camera @ Matrix.Translation((0, 0, distance))
    lens = scene.camera.data
    lens.type, lens.sensor_fit, lens.ortho_scale, lens.clip_end = "ORTHO", "HORIZONTAL", columns, 2 * distance


def _pad(shots: list[Shot], size: float) -> np.ndarray:
    """The corners of a piece of floor under all of `shots`: [4, 3] in their footing's space."""
    plan = np.concatenate([shot.points for shot in shots])
    margin = np.array([PAD_MARGIN * size, 0, 0])
    return rectangle(plan.min(0) - margin, plan.max(0) + margin, 0.0)


def _add_label(scene: bpy.types.Scene, text: str, size: float, ink: bpy.types.Material) -> bpy.types.Object:
    curve = bpy.data.curves.new("Label", "FONT")
    curve.body, curve.size = text, size
    curve.materials.append(ink)
    return studio.add_object(scene, curve, shadow=False)
