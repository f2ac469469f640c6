"""The Export panel."""

from pathlib import Path
from typing import Any, NamedTuple

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Context, Event, PropertyGroup, UILayout

from ....runtime import bundle
from ... import api
from ...authoring.timing.rates import FASTEST, SLOWEST
from ...export import ENGINES
from ...jobs.clips.creating import DEFAULT_FPS
from ...jobs.notes import needing_attention
from ...preview.hooks import Hooks
from ..common import GameRigOperator, SidebarPanel, active_rig, paragraph, require_rig
from .lists import FOOTFALL_OT_tick, draw_lists

FORMATS = [
    ("glb", "glTF (.glb)", "One binary glTF file, for Godot, three.js, Unreal and Unity"),
    ("fbx", "FBX (.fbx)", "One FBX file, for Unreal and Unity"),
    ("blend", "Blender (.blend)", "A file with only the game rig, its meshes and its clips"),
    ("footfall", "Bundle (.footfall)", "Skeleton, clips and graph without meshes, for the Footfall runtime"),
]
ENGINE_CHOICES = [("none", "None", "Keep every name"), *((key, preset.title, "") for key, preset in ENGINES.items())]
SKELETONS = [
    ("game", "Game", "Footfall's skeleton: one root, IK targets, and only the bones that a game needs"),
    ("source", "Source", "Your own bones, names, rest pose and weights, for a character that is in a game already"),
]
SUFFIXES = [f".{name}" for name, _, _ in FORMATS]


class LastExport(NamedTuple):
    path: Path
    engine: str
    outcome: str
    warnings: list[str]


last_exports: dict[int, LastExport] = {}
"""By the game rig's session uid."""


class FootfallExport(PropertyGroup):
    format: EnumProperty(name="Format", description="The kind of file to write", items=FORMATS)
    skeleton: EnumProperty(name="Skeleton", description="Whose bones the clips are written on", items=SKELETONS)
    fps: IntProperty(
        name="Frame Rate",
        description="Frames a second of the exported clips, which keep their duration",
        default=DEFAULT_FPS,
        min=SLOWEST,
        max=FASTEST,
    )
    root_motion: BoolProperty(
        name="Root Motion", description="Key each clip's travel on the root bone. Otherwise clips stay in place"
    )
    reverse_chain: BoolProperty(
        name="Reverse Chain",
        description="Export the skeleton whose legs hang from the feet, which holds them still without IK",
    )
    collider: BoolProperty(name="Collider", description="Give the engine a convex collider that is fitted to the body")
    character: BoolProperty(
        name="Godot Character",
        description="With the Godot button, also write a scene in which the animal can be driven, and its scripts",
    )
    import_script: BoolProperty(
        name="Import Script",
        description="With an engine's button, also write the script that applies the sidecar in that engine",
    )


class SavesFile:
    """A mix-in for an operator that asks where to write: Blender takes no properties from an operator base class."""

    filepath: StringProperty(name="File", description="Where to write", subtype="FILE_PATH")
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def ask_where(self, context: Context, name: str, folder: Path | None = None) -> set[str]:
        self.filepath = str((folder or Path(self.filepath or bpy.data.filepath).parent) / name)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}


class FOOTFALL_OT_export(SavesFile, GameRigOperator):
    """Write the game rig, with the meshes, sockets and clips that are ticked, to a file"""

    bl_idname = "footfall.export"
    bl_label = "Export"

    engine: EnumProperty(
        name="Engine",
        description="Whose names, axes and units to use",
        items=ENGINE_CHOICES,
        options={"HIDDEN", "SKIP_SAVE"},
    )
    character: BoolProperty(
        name="Godot Character", description="Tick Godot Character first", options={"HIDDEN", "SKIP_SAVE"}
    )
    filter_glob: StringProperty(default=";".join(f"*{suffix}" for suffix in SUFFIXES), options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.character:
            return "Write a .glb, and a Godot scene in which the animal can be driven"
        if preset := ENGINES.get(properties.engine):
            return f"Write a {preset.suffix} file with the names, axes and units that {preset.title} expects"
        return ""

    def suffix(self, context: Context) -> str:
        preset = ENGINES.get(self.engine)
        return preset.suffix if preset else f".{context.scene.footfall_export.format}"

    def invoke(self, context: Context, event: Event) -> set[str]:
        obj = require_rig(context).object
        if last := last_exports.get(obj.session_uid):
            return self.ask_where(context, last.path.stem + self.suffix(context), last.path.parent)
        return self.ask_where(context, bpy.path.clean_name(obj.name) + self.suffix(context))

    def check(self, context: Context) -> bool:
        """Complete the name while the file browser is open, so that it can warn of overwriting."""
        before = self.filepath
        if bpy.path.basename(before) and Path(before).suffix.lower() not in SUFFIXES:
            self.filepath += self.suffix(context)
        return bool(self.filepath != before)

    def draw(self, context: Context) -> None:
        self.layout.label(text="The file's ending picks the format", icon="INFO")

    def run(self, context: Context) -> str:
        self.check(context)
        options, path = context.scene.footfall_export, bpy.path.abspath(self.filepath)
        options.character |= self.character
        known = require_rig(context).notes
        written = api.export(
            require_rig(context).object,
            path,
            engine=self.engine if self.engine in ENGINES else None,
            collider=options.collider and not path.lower().endswith(bundle.SUFFIX),
            import_script=options.import_script and self.engine in ENGINES,
            character=options.character and self.engine == "godot",
            skeleton=options.skeleton,
            reverse_chain=options.reverse_chain and options.skeleton == "game",
            root_motion=options.root_motion and not path.lower().endswith(bundle.SUFFIX),
            fps=options.fps,
            progress=self.progress,
        )
        rig = require_rig(context)
        # The rig's earlier notes are in its panel already.
        warnings = [note for note in needing_attention(written["notes"]) if note not in known]
        for warning in warnings:
            self.warn(warning)
        outcome = _outcome(written, Path(path).name)
        last_exports[rig.object.session_uid] = LastExport(Path(path), self.engine, outcome, warnings)
        return _outcome(written, path)


def _outcome(written: dict[str, Any], file: str) -> str:
    refreshed, error = written["refreshed"], written["joint_error"]
    return (
        f"Exported {len(written['clips'])} clips to {file}"
        + "".join(f" and {name}" for name in written["beside"] if name == f"{Path(file).stem}.tscn")
        + f", after refreshing {len(refreshed)}" * bool(refreshed)
        + (f". Read back, the worst joint is off by {error['percent']:.3f}% of the body length" if error else "")
    )


class FOOTFALL_PT_export(SidebarPanel):
    bl_label = "Export"
    bl_options = {"DEFAULT_CLOSED"}

    def fill(self, layout: UILayout, context: Context) -> None:
        options, rig = context.scene.footfall_export, active_rig(context)
        column = layout.column()
        for name in ("root_motion", "import_script", "character"):
            column.prop(options, name)
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        buttons.scale_y = 1.3
        for key, preset in ENGINES.items():
            buttons.operator(FOOTFALL_OT_export.bl_idname, text=preset.title, icon="EXPORT").engine = key
        # Blender's own reports are gone in a few seconds.
        if rig and (last := last_exports.get(rig.object.session_uid)):
            box = layout.box()
            paragraph(box, context, f"{last.outcome}.", "CHECKMARK")
            for warning in last.warnings:
                paragraph(box, context, warning, "ERROR")
        if rig:
            draw_lists(layout, rig)
        if body := _folded(layout, "Skeleton and Rate"):
            column = body.column()
            for name in ("skeleton", "fps", "reverse_chain", "collider"):
                row = column.row()
                row.enabled = name != "reverse_chain" or options.skeleton == "game"
                row.prop(options, name)
        if body := _folded(layout, "Without an Engine"):
            body.prop(options, "format")
            body.operator(FOOTFALL_OT_export.bl_idname, text="Export as It Is", icon="EXPORT")


def _folded(layout: UILayout, title: str) -> UILayout | None:
    header, body = layout.panel(f"footfall_export_{title}", default_closed=True)
    header.label(text=title)
    return body


class FOOTFALL_MT_export(bpy.types.Menu):
    """Write the animal for an engine, with the settings of the Export panel"""

    bl_label = "Export"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for key, preset in ENGINES.items():
            self.layout.operator(FOOTFALL_OT_export.bl_idname, text=preset.title).engine = key
        self.layout.separator()
        playable = self.layout.operator(FOOTFALL_OT_export.bl_idname, text="Godot Character")
        playable.engine, playable.character = "godot", True


CLASSES = (FootfallExport, FOOTFALL_OT_export, FOOTFALL_OT_tick, FOOTFALL_MT_export, FOOTFALL_PT_export)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_export=PointerProperty(type=FootfallExport))
