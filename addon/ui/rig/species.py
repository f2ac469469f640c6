"""Choosing a species and a tempo, and saving a species of one's own."""

import bpy
from bpy.props import FloatProperty, StringProperty
from bpy.types import Context, Event, Menu, UILayout

from ....runtime.anatomy import TEMPOS
from ... import api
from ...authoring.gaits.species import SPECIES
from ...authoring.rig.sizing import stride_seconds
from ...jobs.rig.tempo import chosen_tempo
from ...scene.files.own_files import OWN_SPECIES, SUFFIX
from ...scene.rig.building import GameRig
from ...scene.rig.species import species_of, suggested_species
from ..clips.playback import select_some_clip
from ..common import GameRigOperator, clip_fps, cursor_progress, require_rig, title
from ..gaits.details import GaitOperator
from ..gaits.fields import selected_gait

_TEMPO_STEP = 1.15


def _use_species(context: Context, species: str) -> None:
    with cursor_progress(context) as progress:
        obj = api.set_up(require_rig(context).object, gaits=(), species=species, fps=clip_fps(), progress=progress)
    select_some_clip(context, GameRig(obj))


class FOOTFALL_OT_set_species(GameRigOperator):
    """Choose how the animal moves and carries itself. Generated clips are made again"""

    bl_idname = "footfall.set_species"
    bl_label = "Species"

    species: StringProperty(name="Species", description="A built-in or saved species' name", default=SPECIES[0])

    def run(self, context: Context) -> None:
        _use_species(context, self.species)


class FOOTFALL_OT_load_species(GameRigOperator):
    """Move like the species in a TOML file. The rig keeps a copy of it"""

    bl_idname = "footfall.load_species"
    bl_label = "Load Species"

    filepath: StringProperty(name="File", description="The species to read", subtype="FILE_PATH")
    filter_glob: StringProperty(default=f"*{SUFFIX}", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context) -> None:
        _use_species(context, bpy.path.abspath(self.filepath))


class FOOTFALL_OT_save_species(GaitOperator):
    """Save the selected gait's species and style sliders as a species of your own"""

    bl_idname = "footfall.save_species"
    bl_label = "Save Style as Species"
    bl_options: set[str] = set()

    name: StringProperty(name="Name", description="What to call it. One of yours by that name is replaced")
    filepath: StringProperty(
        name="File",
        description="A .toml file to write. Left empty, it goes in your Blender profile and joins the list",
        subtype="FILE_PATH",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> str:
        path = bpy.path.abspath(self.filepath) or None
        return f"Saved {api.save_species(require_rig(context).object, selected_gait(context), self.name, path)}"


class FOOTFALL_OT_set_tempo(GameRigOperator):
    """Set how quickly the animal moves, without changing its size. Generated clips are made again"""

    bl_idname = "footfall.set_tempo"
    bl_label = "Set Tempo"

    tempo: FloatProperty(
        name="Tempo",
        description="1 moves as a real animal of this size, and 2 twice as quickly. 0 leaves it to Footfall",
        min=0,
        max=TEMPOS[1],
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.properties.is_property_set("tempo"):
            return set(self.execute(context))
        self.tempo = require_rig(context).anatomy.tempo
        return set(context.window_manager.invoke_props_dialog(self))

    def run(self, context: Context) -> None:
        with cursor_progress(context) as progress:
            api.set_tempo(require_rig(context).object, float(f"{self.tempo:.3g}") or None, progress=progress)


def draw_tempo(row: UILayout, rig: GameRig) -> None:
    """Slower, the time that a stride takes, quicker, and a way back to the automatic tempo."""
    name, tempo = FOOTFALL_OT_set_tempo.bl_idname, rig.anatomy.tempo
    row.operator(name, text="", icon="REMOVE").tempo = max(tempo / _TEMPO_STEP, TEMPOS[0])
    row.operator(name, text=f"{stride_seconds(rig.anatomy, species_of(rig)):.2f} s a stride")
    row.operator(name, text="", icon="ADD").tempo = tempo * _TEMPO_STEP
    if chosen_tempo(rig):
        row.operator(name, text="", icon="LOOP_BACK").tempo = 0


class FOOTFALL_MT_species(Menu):
    """How the animal moves and carries itself"""

    bl_label = "Species"

    def draw(self, context: Context) -> None:
        layout, suggested = self.layout, suggested_species(require_rig(context)).name
        for names in filter(None, (SPECIES, OWN_SPECIES.listed())):
            for name in names:
                text = title(name) + " (Suggested)" * (name == suggested)
                layout.operator(FOOTFALL_OT_set_species.bl_idname, text=text).species = name
            layout.separator()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator(FOOTFALL_OT_load_species.bl_idname, text="Load Species...", icon="FILEBROWSER")
        layout.operator(FOOTFALL_OT_save_species.bl_idname, text="Save Style as Species...", icon="FILE_TICK")


CLASSES = (
    FOOTFALL_OT_set_species,
    FOOTFALL_OT_load_species,
    FOOTFALL_OT_save_species,
    FOOTFALL_OT_set_tempo,
    FOOTFALL_MT_species,
)
