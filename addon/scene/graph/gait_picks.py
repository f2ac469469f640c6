"""The clips that the animator has picked for a game rig's gaits, kept on its object."""

from collections.abc import Mapping
from dataclasses import dataclass

from bpy.types import Action, Object

from ..clips.actions import is_action
from ..storage.properties import Property


@dataclass(frozen=True)
class _Picks:
    gaits: tuple[str, ...]


PICKS = Property("footfall_gait_picks", _Picks, "The choice of gaits of '{}'")
# Pointers, which follow an action through a change of name.
_ACTIONS_PROPERTY = "footfall_gait_pick_actions"


def stored_picks(rig: Object) -> dict[str, Action]:
    """By gait. A pick whose action was deleted is gone."""
    picks = PICKS.read(rig)
    with PICKS.reading(rig):
        pointers = rig.get(_ACTIONS_PROPERTY, {}).items()
        return {picks.gaits[int(index)]: action for index, action in pointers if is_action(action)} if picks else {}


def store_picks(rig: Object, picks: Mapping[str, Action]) -> None:
    PICKS.write(rig, _Picks(tuple(picks)) if picks else None)
    rig[_ACTIONS_PROPERTY] = {str(index): action for index, action in enumerate(picks.values())}
    if not picks:
        del rig[_ACTIONS_PROPERTY]
