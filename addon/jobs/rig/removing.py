"""Taking an animal back to the animator's own rig."""

from contextlib import suppress

import bpy
from bpy.types import Action, Object

from ....runtime.errors import FootfallError
from ...preview import live
from ...preview.rig import preview_rig
from ...scene.clips.actions import clip_actions
from ...scene.game_rig import RIG_PROPERTY
from ...scene.rig import building
from ...scene.rig.building import GameRig
from ...scene.transaction import transaction
from ...scene.transaction.backups import discard_objects, is_linked, is_set_aside
from .. import scenario
from ..clips.originals import is_own_work
from ..clips.staleness import inputs_of
from ..preview.baking import course_of
from . import lookup
from .building import up_to_date


def remove_game_rig(obj: Object, keep_edited: bool) -> list[Action]:
    """Returns the clips that were kept."""
    rig = lookup.require_game_rig(obj)
    doomed = [each for each in (lookup.find_reverse_rig(rig), rig) if each]
    for each in doomed:
        if is_linked(each.object):
            raise FootfallError(f"The game rig '{each.object.name}' is linked. Remove it in its own file.")
    # Before the transaction, which would hide again what the preview hid.
    live.stop()
    preview_rig.remove_preview_rigs()
    return _remove(rig, doomed, keep_edited)


@transaction()
def _remove(rig: GameRig, doomed: list[GameRig], keep_edited: bool) -> list[Action]:
    source = rig.source
    if keep_edited:
        with suppress(FootfallError):
            # This tells the edited copies of a version 1 file from the rest.
            up_to_date(rig.object, model=False)
    kept = [action for each in doomed for action in edited_clips(each)] if keep_edited else []
    with suppress(FootfallError):
        discard_objects(list(filter(None, [course_of(rig)])))
    for each in doomed:
        building.remove_game_rig(each, kept)
    if not any(RIG_PROPERTY in other and other.users_collection for other in bpy.data.objects):
        scenario.remove_scenery()
    layer = bpy.context.view_layer
    if source and source.visible_get() and (layer.objects.active is None or is_set_aside(layer.objects.active)):
        source.select_set(True)
        layer.objects.active = source
    return kept


def edited_clips(rig: GameRig) -> list[Action]:
    """The clips that are the animator's work, then those that they come from. A damaged rig cannot name its clips."""
    kept = []
    with suppress(FootfallError):
        kept = [action for action in clip_actions(rig) if _may_have_edits(rig, action)]
    for action in kept:
        with suppress(FootfallError):
            kept += [source for source in (inputs_of(action) or {}).values() if source and source not in kept]
    return kept


def _may_have_edits(rig: GameRig, action: Action) -> bool:
    try:
        return is_own_work(rig, action)
    except FootfallError:
        return True
