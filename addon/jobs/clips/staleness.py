"""Which clips no longer match what they were made from."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial

from bpy.types import Action

from ....runtime.anatomy import Anatomy
from ...scene.clips.actions import actions_but_takes, clip_actions, clip_name, recipe_kind
from ...scene.clips.baseline import Provenance, provenance_of
from ...scene.clips.edits import fingerprint
from ...scene.game_rig import GameRig, build_stamp, digest
from ..rig import lookup
from .recipes import CLIP_BUILDERS

ORIGINAL = "original"
"""The role of a game rig's clip in its copy on the reverse chain."""

Fingerprints = Callable[[Action], str]


def provenance_now(rig: GameRig, inputs: dict[str, Action], prints: Fingerprints | None = None) -> Provenance:
    """The provenance of a clip that is made now from `inputs`."""
    prints = prints or partial(fingerprint, rig)
    parts = [build_stamp(rig.anatomy), *(prints(inputs[role]) for role in sorted(inputs))]
    return Provenance(inputs, digest("".join(parts) + ("" if inputs else _manner(rig.anatomy))))


@lru_cache(maxsize=16)
def _manner(anatomy: Anatomy) -> str:
    """What generated clips depend on besides the bones. Blank for the usual, as in the first release."""
    tempo = "" if anatomy.tempo == 1 else f"{anatomy.tempo:g}"
    return tempo + ("" if anatomy.neutral is None else digest(str(anatomy.neutral.tolist())))


def inputs_of(action: Action) -> dict[str, Action] | None:
    """The clips to make it again from, by role; None if it has no recipe or one of them is gone."""
    builder, provenance = CLIP_BUILDERS.get(recipe_kind(action) or ""), provenance_of(action)
    if builder is None or provenance is None:
        return None
    inputs = {role: provenance.inputs.get(role) for role in builder.inputs}
    return inputs if all(inputs.values()) else None


def stale_clips(
    rig: GameRig, among: Iterable[Action] | None = None, prints: Fingerprints | None = None
) -> list[Action]:
    """The stale ones of `among` (default: all) and of the clips they come from, each after its inputs."""
    prints = prints or cache(partial(fingerprint, rig))
    own, seen = clip_actions(rig), set()
    stale: list[Action] = []

    def visit(action: Action) -> None:
        if action in seen or action not in own or not action.is_editable:
            return
        seen.add(action)
        if (inputs := inputs_of(action)) is None:
            return
        for source in inputs.values():
            visit(source)
        if any(source in stale for source in inputs.values()) or not _is_current(rig, action, inputs, prints):
            stale.append(action)

    for action in own if among is None else among:
        visit(action)
    return stale


def is_reverse_stale(rig: GameRig, prints: Fingerprints | None = None) -> bool:
    """Whether there is a reverse-chain rig whose clips are not those that the game rig has now."""
    twin = lookup.find_reverse_rig(rig)
    if twin is None or not twin.object.is_editable:
        return False
    copies = {clip_name(action): action for action in actions_but_takes(twin) if provenance_of(action)}
    originals = {clip_name(action): action for action in actions_but_takes(rig)}
    return copies.keys() != originals.keys() or not all(
        _is_current(rig, copies[name], {ORIGINAL: action}, prints) for name, action in originals.items()
    )


def _is_current(rig: GameRig, action: Action, inputs: dict[str, Action], prints: Fingerprints | None) -> bool:
    stored = provenance_of(action)
    return stored is not None and stored.stamp == provenance_now(rig, inputs, prints).stamp
