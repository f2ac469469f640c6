"""Blender data to arrays and back.

| Module | Holds |
|---|---|
| `source/` | Reading the animator's rig and actions, and noticing what they changed |
| `game_rig`, `rig/` | The game rig's handle and record; building its armature and meshes |
| `clips/` | Clips as actions, with the animator's edits |
| `graph/` | The rig's graph, its node tree, and the clips that it plays |
| `controls/` | Writing clips back to the animator's controls |
| `ground`, `scenario/` | The scene as ground; the terrain and props of a take |
| `storage/`, `transaction/` | Versioned records in custom properties; undoing a job that fails |
| `files/`, `render/`, `studio` | Opening and writing files; contact sheets and movies |
| `progress` | Reporting, pausing and cancelling long work |
| `compat`, `bulk` | Differences between Blender versions; reading collections into arrays |
"""

import atexit
import typing

import bpy


def _release_bpy() -> None:
    """The bpy module shuts Blender down when it is freed, and the process hangs if it never is.

    `typing` caches the classes that subscript a generic type, and through their modules those would keep it alive.
    """
    for clear in vars(typing)["_cleanups"]:
        clear()


if not bpy.app.binary_path:
    atexit.register(_release_bpy)
