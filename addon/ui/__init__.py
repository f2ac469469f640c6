"""The sidebar, its menus and its operators, and the `blender -c footfall` command.

Each module lists its `CLASSES`. One that also has handlers, menu entries or properties adds them to the `Hooks` that
its `register` is given. Panels appear in the order of `MODULES`.
"""

from types import ModuleType

import bpy

from .. import cli
from ..preview.hooks import Hooks
from . import controls, graph, ragdoll
from .clips import behaviours, chart, check, clip_list, status, variants
from .clips import panel as clips_panel
from .export import panel as export_panel
from .export import pipeline
from .gaits import curves, details, fields
from .gaits import panel as gaits_panel
from .graph import gait_choice
from .preview import operators as preview_operators
from .preview import panels as preview_panels
from .preview import settings as preview_settings
from .rig import anatomy, detection, portrait, samples, species
from .rig import operators as rig_operators
from .rig import panel as rig_panel

MODULES: tuple[ModuleType, ...] = (
    samples,
    rig_operators,
    rig_panel,
    detection,
    anatomy,
    species,
    portrait,
    status,
    fields,
    chart,
    clip_list,
    gaits_panel,
    details,
    curves,
    gait_choice,
    behaviours,
    controls,
    clips_panel,
    check,
    variants,
    preview_settings,
    preview_operators,
    preview_panels,
    graph,
    ragdoll,
    export_panel,
    pipeline,
)

_registered = Hooks()


def register() -> None:
    # If a step fails, the stack takes back those before it.
    with Hooks() as hooks:
        for module in MODULES:
            hooks.classes(module.CLASSES)
            if hasattr(module, "register"):
                module.register(hooks)
        hooks.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("footfall", cli.main))
        _registered.push(hooks.pop_all())


def unregister() -> None:
    _registered.close()
