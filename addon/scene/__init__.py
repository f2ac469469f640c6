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
| `compat`, `bulk` | Differences between Blender versions; reading collections into arrays |
"""
