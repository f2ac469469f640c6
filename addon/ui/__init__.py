"""The sidebar, its menus and its operators, and the `blender -c footfall` command.

Each module lists its `CLASSES`. One that also has handlers, menu entries or properties has a `register` and an
`unregister` for them. Panels appear in the order of `MODULES`.
"""

from contextlib import ExitStack
from types import ModuleType

import bpy

from .. import cli
from . import (
    anatomy,
    chart,
    check,
    clips,
    controls,
    detection,
    export,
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
    samples,
    species,
    status,
    variants,
)

MODULES: tuple[ModuleType, ...] = (
    samples,
    rig,
    detection,
    anatomy,
    species,
    status,
    gait_fields,
    chart,
    gaits,
    gait_details,
    gait_curves,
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

_registered = ExitStack()


def register() -> None:
    # If a step fails, the stack takes back those before it.
    with ExitStack() as steps:
        for module in MODULES:
            for cls in module.CLASSES:
                bpy.utils.register_class(cls)
                steps.callback(bpy.utils.unregister_class, cls)
            if hasattr(module, "register"):
                module.register()
                steps.callback(module.unregister)
        steps.callback(bpy.utils.unregister_cli_command, bpy.utils.register_cli_command("footfall", cli.main))
        _registered.push(steps.pop_all())


def unregister() -> None:
    _registered.close()
