"""The reverse-chain rig, as a second skeleton in the scene."""

import bpy
from mathutils import Matrix

from ....runtime.errors import FootfallError
from ...authoring.rig.reverse import convert_clip, reverse_anatomy
from ...scene.clips.actions import BASELINE_PROPERTY, clip_actions, clip_info, read_clip, remove_clip
from ...scene.clips.edits import is_touched, write_over
from ...scene.progress import Progress
from ...scene.rig.building import GameRig, copy_game_rig, refresh_copy
from ...scene.transaction.backups import is_linked, keep_action
from ..clips.recipes import recipe_kind
from ..clips.staleness import ORIGINAL, provenance_now
from . import lookup

_GAP = 1.5
"""Hip heights from the normal rig to the reversed one beside it."""


def make_reverse_chain(rig: GameRig, progress: Progress) -> GameRig:
    if rig.anatomy.is_reversed:
        return rig
    old = lookup.find_reverse_rig(rig)
    if old and is_linked(old.object):
        raise FootfallError(f"The reverse-chain rig '{old.object.name}' is linked. Refresh it in its own file.")
    anatomy, actions = reverse_anatomy(rig.anatomy), clip_actions(rig)
    clips = []
    for done, action in enumerate(actions):
        progress(done / len(actions), "Baking the clips onto the reverse chain")
        clips.append(convert_clip(read_clip(rig, action), rig.anatomy, anatomy))

    name = rig.object.name.removesuffix("_game") + "_reverse"
    home = next((home for home in rig.object.users_collection if not home.library), bpy.context.scene.collection)
    if old:
        made = refresh_copy(old, rig, anatomy)
    else:
        made = copy_game_rig(rig, anatomy, home, name, is_lasting=True)
        made.object[lookup.NORMAL_PROPERTY] = rig.object
        made.object.matrix_basis = rig.object.matrix_basis @ Matrix.Translation((_GAP * anatomy.hip_height, 0, 0))
    for action in clip_actions(made):
        if clip_info(action).name in [clip.name for clip in clips]:
            continue
        if recipe_kind(action) != "take" and (is_touched(made, action) or BASELINE_PROPERTY not in action):
            # It follows nothing now, and so never goes stale.
            keep_action(action)
            action.pop(BASELINE_PROPERTY, None)
        else:
            remove_clip(action)
    bpy.context.view_layer.update()
    # Sources first, so that derived clips find them.
    for clip, action in sorted(zip(clips, actions, strict=True), key=lambda pair: pair[0].source is not None):
        write_over(made, clip, provenance_now(rig, {ORIGINAL: action}))
    return made
