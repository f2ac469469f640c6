"""The Pipeline panel: a config file that repeats the export headless, and the review page."""

import os
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event, UILayout

from ....runtime import FootfallError, bundle
from ... import api
from ...authoring.toml_text import to_toml
from ...cli import config
from ...export import ENGINES
from ...scene.files import outputs
from ..clips.check import chosen_limits
from ..common import GameRigOperator, SidebarPanel, paragraph, require_rig
from .panel import ENGINE_CHOICES, FOOTFALL_PT_export, SavesFile, last_exports


class _SavingOperator(SavesFile, GameRigOperator):
    """Asks where to write a file that ends in `suffix`."""

    bl_options: set[str] = set()
    suffix = ""

    def invoke(self, context: Context, event: Event) -> set[str]:
        return self.ask_where(context, _name(context) + self.suffix)

    def check(self, context: Context) -> bool:
        """Complete the name while the file browser is open, so that it can warn of overwriting."""
        before = self.filepath
        if bpy.path.basename(before):
            self.filepath = bpy.path.ensure_ext(before, self.suffix)
        return bool(self.filepath != before)

    def target(self, context: Context) -> Path:
        self.check(context)
        if not bpy.path.basename(self.filepath):
            raise FootfallError(f"No file was named. Give a name that ends in {self.suffix}.")
        return outputs.check_writable(bpy.path.abspath(self.filepath))


class FOOTFALL_OT_write_config(_SavingOperator):
    """Write a config file with which `footfall bake --config` repeats this export from the saved .blend"""

    bl_idname = "footfall.write_config"
    bl_label = "Write Bake Config"
    needs = (*GameRigOperator.needs, (lambda _context: bpy.data.filepath, "Save the file first: the bake reads it"))
    suffix = ".toml"

    engine: EnumProperty(name="Engine", description="Whose names, axes and units the bake uses", items=ENGINE_CHOICES)
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if last := last_exports.get(require_rig(context).object.session_uid):
            self.properties.engine = last.engine
        return super().invoke(context, event)

    def run(self, context: Context) -> str:
        path, blend = self.target(context), Path(bpy.data.filepath)
        options, preset, name = context.scene.footfall_export, ENGINES.get(self.engine), _name(context)
        suffix = preset.suffix if preset else f".{options.format}"
        character = {
            "file": Path(os.path.relpath(blend, path.parent) if blend.anchor == path.anchor else blend).as_posix(),
            "armature": self.rig.object.name,
            "as_is": True,
            "fps": options.fps,
            "engine": preset and preset.name,
            "import_script": bool(preset and options.import_script),
            "character": options.character and self.engine == "godot",
            "collider": options.collider and suffix != bundle.SUFFIX,
            "skeleton": options.skeleton,
            "reverse_chain": options.reverse_chain and options.skeleton == "game",
            "root_motion": options.root_motion and suffix != bundle.SUFFIX,
            "outputs": [f"build/{name}{suffix}"],
            "limits": chosen_limits(context) or None,
        }
        with outputs.atomic_output(path) as temporary:
            text = to_toml({"version": config.VERSION, "characters": {name: character}})
            temporary.write_text(text, encoding="utf-8")
        if bpy.data.is_dirty:
            self.report({"WARNING"}, "Save the .blend too, or the bake will lack your latest changes")
        return f"Wrote {path}"


class FOOTFALL_OT_write_review(_SavingOperator):
    """Write one HTML page that plays every clip with its footfalls and findings, for someone who has no Blender"""

    bl_idname = "footfall.write_review"
    bl_label = "Write Review Page"
    bl_options = {"UNDO"}
    suffix = ".html"

    show: BoolProperty(name="Open It", description="Show the page in your web browser", default=True)
    filter_glob: StringProperty(default="*.html", options={"HIDDEN"})

    def run(self, context: Context) -> str:
        path, fps = self.target(context), context.scene.footfall_export.fps
        api.review(self.rig.object, path, fps=fps, limits=chosen_limits(context), progress=self.progress)
        if self.show and not bpy.app.background:
            bpy.ops.wm.url_open(url=path.as_uri())
        return f"Wrote {path}"


class FOOTFALL_PT_pipeline(SidebarPanel):
    bl_label = "Pipeline"
    bl_parent_id = FOOTFALL_PT_export.__name__

    def fill(self, layout: UILayout, context: Context) -> None:
        column = layout.column()
        column.operator(FOOTFALL_OT_write_review.bl_idname, icon="URL")
        column.operator(FOOTFALL_OT_write_config.bl_idname, icon="CONSOLE")
        if not bpy.data.filepath:
            paragraph(layout, context, "A bake config needs the file saved.")


def _name(context: Context) -> str:
    rig = require_rig(context)
    return str(bpy.path.clean_name((rig.source or rig.object).name))


CLASSES = (FOOTFALL_OT_write_config, FOOTFALL_OT_write_review, FOOTFALL_PT_pipeline)
