"""The clips that the animator has picked for a game rig's gaits, kept on its object."""

import json
from collections.abc import Mapping

from bpy.types import Action, Object

from .clips import is_action
from .stored import reading, texts, versioned

PICKS_PROPERTY = "footfall_gait_picks"
VERSION = 1

# Pointers, which follow an action through a change of name.
_ACTIONS_PROPERTY = "footfall_gait_pick_actions"


def stored_picks(rig: Object) -> dict[str, Action]:
    """By gait. A pick whose action was deleted is gone."""
    if PICKS_PROPERTY not in rig:
        return {}
    with reading(f"The choice of gaits of '{rig.name}'", f"Delete its custom property '{PICKS_PROPERTY}'."):
        gaits = texts(versioned(rig[PICKS_PROPERTY], VERSION)["gaits"])
        pointers = rig.get(_ACTIONS_PROPERTY, {})
        return {gaits[int(index)]: action for index, action in pointers.items() if is_action(action)}


def store_picks(rig: Object, picks: Mapping[str, Action]) -> None:
    if picks:
        rig[PICKS_PROPERTY] = json.dumps({"version": VERSION, "gaits": list(picks)})
        rig[_ACTIONS_PROPERTY] = {str(index): action for index, action in enumerate(picks.values())}
    else:
        for key in (PICKS_PROPERTY, _ACTIONS_PROPERTY):
            rig.pop(key, None)
