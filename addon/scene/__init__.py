"""Blender data to arrays and back.

| For | Modules |
|---|---|
| Reading the animator's rig | `survey`, `mappings`, `capture`, `isolation` |
| The game rig | `game_rig`, `rig_record`, `armatures`, `skins`, `ownership` |
| Its clips | `clips`, `meanings`, `edits`, `channels`, `curves` |
| What else it keeps | `graphs`, `node_tree`, `ragdolls`, and `controls` for writing back to the animator's rig |
| Its surroundings | `ground`, `props`, `colliders`, `sample` |
| Failing safely | `transaction`, `snapshot`, `backups`, `stored` |
| Files and pictures | `files`, `own_species`, `figures`, `render`, `studio` |
| Blender itself | `compat`, `bulk` |
"""
