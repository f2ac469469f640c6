"""A game rig's clips as arrays, read again only when their actions change."""

from bpy.types import Action

from ...runtime import Clip
from ..scene.clips import CLIP_PROPERTY, clip_actions, clip_meaning, read_clip
from ..scene.edits import fingerprint
from ..scene.game_rig import GameRig
from ..scene.rig_record import RIG_PROPERTY


class Library:
    """Holds no Blender data, so it lasts through undo."""

    def __init__(self) -> None:
        self._clips: dict[int, Clip] = {}
        self._labels: dict[int, object] = {}
        self._keys: dict[int, str] = {}
        self._turn = 0

    @property
    def clips(self) -> list[Clip]:
        return list(self._clips.values())

    def refresh(self, rig: GameRig, thorough: bool = True) -> bool:
        """Returns whether any clip changed.

        Blender does not announce an edit of keys. Comparing them all would stall a tick, so unless `thorough` it
        compares the action that the rig plays, which is the one in Blender's editors, and one other in turn.
        """
        actions = [action for action in clip_actions(rig) if not _is_take(action)]
        playing = rig.object.animation_data and rig.object.animation_data.action
        record = hash(rig.object[RIG_PROPERTY])
        self._turn += 1
        clips = {}
        for index, action in enumerate(actions):
            uid, label = action.session_uid, (action.name, action[CLIP_PROPERTY], record)
            is_relabelled = uid not in self._clips or self._labels[uid] != label
            is_due = thorough or is_relabelled or action == playing or index == self._turn % len(actions)
            keys = fingerprint(rig, action) if is_due else self._keys[uid]
            if is_relabelled or keys != self._keys[uid]:
                clips[uid] = read_clip(rig, action)
            else:
                clips[uid] = self._clips[uid]
            self._labels[uid], self._keys[uid] = label, keys
        before, self._clips = self._clips, clips
        return before != clips


def _is_take(action: Action) -> bool:
    return bool(clip_meaning(action)["recipe"].get("kind") == "take")
