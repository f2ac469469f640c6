"""A game rig's clips as arrays, read again only when their actions change."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import ID, Action, Armature, Depsgraph, Mesh, Object, Scene

from ....runtime import Clip
from ...scene.clips.actions import CLIP_PROPERTY, clip_actions, clip_info, read_clip
from ...scene.clips.baseline import write_token
from ...scene.clips.edits import fingerprint
from ...scene.game_rig import RIG_PROPERTY
from ...scene.rig.building import GameRig

# How often Blender has reported a change in each action, object, armature or mesh, by session uid.
_touches: Counter[int] = Counter()


class _Entry(NamedTuple):
    label: object
    """Everything that the clip depends on, except its keys."""
    touches: int
    keys: str
    clip: Clip | None
    """None for a take, which no graph plays."""


class Library:
    """Holds no Blender data, so it lasts through undo."""

    def __init__(self) -> None:
        self._entries: dict[int, _Entry] = {}

    @property
    def clips(self) -> list[Clip]:
        return [entry.clip for entry in self._entries.values() if entry.clip]

    def refresh(self, rig: GameRig, thorough: bool = True) -> bool:
        """Returns whether any clip changed.

        Comparing all keys would stall a tick, so unless `thorough` it compares only the actions that Blender has
        reported. That covers whatever can be edited in its editors.
        """
        before, record = self.clips, hash(rig.object[RIG_PROPERTY])
        self._entries = {action.session_uid: self._fresh(rig, action, record, thorough) for action in clip_actions(rig)}
        return before != self.clips

    def _fresh(self, rig: GameRig, action: Action, record: int, thorough: bool) -> _Entry:
        entry, touches = self._entries.get(action.session_uid), _touches[action.session_uid]
        label = action.name, action[CLIP_PROPERTY], write_token(action), record
        if entry and entry.label == label and entry.touches == touches and not thorough:
            return entry
        if clip_info(action).recipe_kind == "take":
            return _Entry(label, touches, "", None)
        keys = fingerprint(rig, action)
        is_same = entry and (entry.label, entry.keys) == (label, keys)
        return _Entry(label, touches, keys, entry.clip if entry and is_same else read_clip(rig, action))


def edits_of(data: Iterable[ID]) -> int:
    """A count that rises whenever one of these is edited."""
    return sum(_touches[item.session_uid] for item in data)


def note_edits(_scene: Scene, depsgraph: Depsgraph) -> None:
    """For `depsgraph_update_post`."""
    for update in depsgraph.updates:
        is_moved = isinstance(update.id, Object) and (update.is_updated_transform or update.is_updated_geometry)
        if is_moved or isinstance(update.id, Action | Armature | Mesh):
            _touches[update.id.original.session_uid] += 1
