"""Changing when a clip's feet are down."""

from dataclasses import fields, replace

from bpy.types import Action

from ....runtime.clip import Contacts
from ...authoring.chart import Span
from ...authoring.gaits import GaitRecipe
from ...scene.clips.actions import clip_info, recipe_kind, set_info
from ...scene.game_rig import GameRig
from .recipes import recipe_of
from .regenerating import regenerate_gait
from .staleness import inputs_of

_DUTY = next(item.metadata for item in fields(GaitRecipe) if item.name == "duty")
_SAME = 1e-5


def is_inherited(action: Action) -> bool:
    """Whether the contacts come with the clip's recipe, which would put them back at the next refresh."""
    return recipe_kind(action) != "gait" and inputs_of(action) is not None


class FootfallEdit:
    """Sets a clip's contacts repeatedly during a drag, each time relative to the clip's state at the start.

    A generated gait is made again to match them. Any other clip keeps its keys.
    """

    def __init__(self, rig: GameRig, action: Action) -> None:
        self.rig, self.action, self.before = rig, action, clip_info(action).contacts
        self.recipe = recipe_of(action) if recipe_kind(action) == "gait" else None
        self.now: Contacts = self.before

    @property
    def lengths(self) -> Span:
        """The shortest and longest that a contact may be."""
        return (_DUTY["low"], _DUTY["high"]) if self.recipe else (0, 1)

    def set(self, contacts: Contacts) -> None:
        if contacts == self.now:
            return
        if self.recipe is None:
            set_info(self.action, contacts=contacts)
        else:
            was, wanted = _timing(self.before), _timing(contacts)
            # What the drag has not changed stays automatic.
            changes = {
                name: tuple(round(value, 4) for value in wanted[name])
                for name in wanted
                if any(abs(a - b) > _SAME for a, b in zip(was[name], wanted[name], strict=True))
            }
            regenerate_gait(self.rig, self.action, replace(self.recipe, **changes))  # type: ignore[arg-type]
        self.now = contacts


def _timing(contacts: Contacts) -> dict[str, list[float]]:
    return {"phases": [spans[0][0] for spans in contacts], "duty": [spans[0][1] - spans[0][0] for spans in contacts]}
