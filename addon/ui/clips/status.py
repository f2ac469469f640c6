"""Which clips are stale, edited or played. Reading every key is too slow for a redraw, so answers are kept."""

from dataclasses import dataclass
from functools import partial

from bpy.types import Action, Depsgraph, Scene

from ...authoring.graph import assembly
from ...authoring.graph.gait_selection import Choice
from ...jobs.clips import creating, staleness
from ...preview.graph.library import Library
from ...preview.hooks import Hooks
from ...scene.clips import edits
from ...scene.clips.actions import CLIP_PROPERTY, clip_actions
from ...scene.clips.baseline import write_token
from ...scene.graph.own_graph import GRAPH_PROPERTY, own_graph
from ...scene.graph.playable import request_of
from ...scene.rig.building import GameRig

CLASSES = ()


@dataclass
class _Keys:
    """Each answer is None until it is asked for."""

    written: tuple[object, ...]
    fingerprint: str | None = None
    has_edits: bool | None = None


_known: dict[int, _Keys] = {}
_warnings: dict[tuple[object, ...], list[str]] = {}
_choices: list[tuple[object, tuple[Choice, ...]]] = []
"""The last answer of `gait_choices`, with all that it depends on."""
_library = Library()


def has_edits(rig: GameRig, action: Action) -> bool:
    if (keys := _keys(action)).has_edits is None:
        keys.has_edits = edits.has_edits(rig, action)
    return keys.has_edits


def stale_clips(rig: GameRig) -> list[Action]:
    return staleness.stale_clips(rig, prints=partial(_fingerprint, rig))


def is_reverse_stale(rig: GameRig) -> bool:
    return staleness.is_reverse_stale(rig, partial(_fingerprint, rig))


def additive_warnings(rig: GameRig, action: Action) -> list[str]:
    state = action.session_uid, *(_fingerprint(rig, source) for source in (staleness.inputs_of(action) or {}).values())
    if state not in _warnings:
        _warnings.clear()
        _warnings[state] = creating.additive_warnings(rig, action)
    return _warnings[state]


def gait_choices(rig: GameRig) -> tuple[Choice, ...]:
    actions, request = clip_actions(rig), request_of(rig)
    keys = [(action.name, action[CLIP_PROPERTY], _fingerprint(rig, action)) for action in actions]
    state = rig.anatomy, keys, request, rig.object.get(GRAPH_PROPERTY)
    if not _choices or _choices[0][0] != state:
        # The library keeps the clips that are unchanged, and with them their repairs.
        _library.refresh(rig)
        _choices[:] = [(state, assembly.gait_choices(rig.anatomy, _library.clips, request, own_graph(rig.object)))]
    return _choices[0][1]


def _fingerprint(rig: GameRig, action: Action) -> str:
    if (keys := _keys(action)).fingerprint is None:
        keys.fingerprint = edits.fingerprint(rig, action)
    return keys.fingerprint


def _keys(action: Action) -> _Keys:
    # Blender reports changes only to actions that are playing, and Footfall also writes the others.
    written = action.get(CLIP_PROPERTY), write_token(action)
    known = _known.get(action.session_uid)
    if known is None or known.written != written:
        known = _Keys(written)
        _known[action.session_uid] = known
    return known


def _forget_changed(_scene: Scene, depsgraph: Depsgraph) -> None:
    if _known and depsgraph.id_type_updated("ACTION"):
        for update in depsgraph.updates:
            _known.pop(update.id.original.session_uid, None)


def _forget_all(*_: object) -> None:
    _known.clear()
    _warnings.clear()
    _choices.clear()


def register(hooks: Hooks) -> None:
    hooks.handler(_forget_changed, "depsgraph_update_post")
    hooks.handler(_forget_all, "undo_post", "redo_post", "load_post")
    hooks.callback(_forget_all)
