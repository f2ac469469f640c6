"""The sidebar, its menus and its operators, and the `blender -c footfall` command.

Each module lists its `CLASSES`. One that also has handlers, menu entries or properties adds them to the `Hooks` that
its `register` is given. Panels appear in the order of `MODULES`.
"""

from types import ModuleType

import bpy

from .. import cli
from ..preview.hooks import Hooks
from . import (
    anatomy,
    chart,
    check,
    clip_list,
    clips,
    controls,
    detection,
    export,
    gait_choice,
    gait_curves,
    gait_details,
    gait_fields,
    gaits,
    nodes,
    pipeline,
    preview,
    preview_panels,
    preview_settings,
    ragdoll,
    rig,
    rig_panel,
    samples,
    species,
    status,
    variants,
)

MODULES: tuple[ModuleType, ...] = (
    samples,
    rig,
    rig_panel,
    detection,
    anatomy,
    species,
    status,
    gait_fields,
    chart,
    clip_list,
    gaits,
    gait_details,
    gait_curves,
    gait_choice,
    controls,
    clips,
    check,
    variants,
    preview_settings,
    preview,
    preview_panels,
    nodes,
    ragdoll,
    export,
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
