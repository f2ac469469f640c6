"""Footfall: author, preview and export quadruped game animation in Blender.

The add-on is imported only when it is registered, so that `footfall.runtime` works without Blender.
"""


def register() -> None:
    from .addon import ui

    ui.register()


def unregister() -> None:
    from .addon import ui

    ui.unregister()


def glTF2_pre_export_callback(_settings: object) -> None:
    """Blender's glTF exporter calls a function of this name in every enabled add-on, also when a script runs it."""
    from .addon.preview import live

    live.suspend()


class glTF2ImportUserExtension:
    """Blender's glTF importer looks for a class of this name in every enabled add-on."""

    def gather_import_scene_after_nodes_hook(self, _gltf_scene: object, _scene: object, importer: object) -> None:
        from .addon.scene.source.gltf_import import note_default_poses

        note_default_poses(importer)
