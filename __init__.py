"""Footfall: author, preview and export quadruped game animation in Blender.

The add-on is imported only when it is registered, so that `footfall.runtime` works without Blender.
"""


def register() -> None:
    from .addon import ui

    ui.register()


def unregister() -> None:
    from .addon import ui

    ui.unregister()
