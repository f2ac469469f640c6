"""Blender data to arrays and back.

| For | Modules |
|---|---|
| Reading the animator's rig | `survey`, `mappings`, `parts`, `attachments`, `isolation` |
| Reading their actions | `actions`, `timing`, `default_pose`, `gltf_import`, `source_clip`, `capture` |
| Noticing what they changed | `stamps`, `model_stamp`, `mesh_stamp`, `sync_state` |
| The game rig | `game_rig`, `rig_record`, `armatures`, `game_meshes`, `skins`, `shaping`, `additions`, `ownership` |
| Its clips | `clips`, `infos`, `made`, `edits`, `markers`, `channels`, `curves`, `shape_curves` |
| What it plays | `playable`, `gait_picks` |
| What else it keeps | `graphs`, `node_tree`, `ragdolls`, and `controls` for writing back to the animator's rig |
| Its surroundings | `ground`, `props`, `colliders`, `sample` |
| Failing safely | `transaction`, `snapshot`, `backups`, `stored` |
| Files and pictures | `files`, `own_species`, `figures`, `render`, `studio` |
| Blender itself | `compat`, `bulk` |
"""
