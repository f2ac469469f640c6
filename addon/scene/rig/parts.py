"""Which of an animal's meshes, sockets and clips ship: what is visible, and what the animator has ticked."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import bpy
from bpy.types import Action, LayerCollection, Object

from ...authoring.rig.rebuild import listed
from ..clips.actions import clip_name, find_action
from ..game_rig import GameRig
from ..source.actions import actions_for
from ..source.attachments import PREVIEW_PROPERTY, animated, skinned_meshes
from ..storage.properties import Property

ANIMALS_PROPERTY = "footfall_file_animals"
"""On an imported armature: the animals that its file was named after."""
_ACTIONS_PROPERTY = "footfall_unticked_clips"
"""The action of each unticked clip, by its place in the stored list, so that the choice follows a rename."""
_MESHES_PROPERTY = "footfall_ticked_meshes"
"""The same for the meshes that the animator has ticked or unticked."""

UNTICKED = "unticked"
# The ways to hide an object, from the most casual to the most deliberate.
HIDDEN, DISABLED, EXCLUDED, NOT_RENDERED = _WAYS = (
    "hidden",
    "disabled in viewports",
    "excluded",
    "disabled in renders",
)


@dataclass(frozen=True)
class ExportChoice:
    """Where the animator has overruled the default, which is that all ships but hidden meshes."""

    meshes: dict[str, bool] = field(default_factory=dict)
    """Whether it is ticked, by the name of the source's mesh."""
    unticked_sockets: tuple[str, ...] = ()
    """They stay in the game rig, and an export leaves them out."""
    unticked_clips: tuple[str, ...] = ()


_CHOICE = Property("footfall_export_choice", ExportChoice, "The list of what '{}' exports")


@dataclass(frozen=True)
class Part:
    """One mesh, curve, text or surface object of the animator's."""

    object: Object
    reason: str | None
    """Why it stays out, in words that can follow "is"; None if it ships."""

    @property
    def name(self) -> str:
        return str(self.object.name)

    @property
    def ships(self) -> bool:
        return self.reason is None


def stored_choice(rig: GameRig) -> ExportChoice:
    """What `store_choice` kept, with clips and meshes under their present names."""
    choice = _CHOICE.read(rig.object) or ExportChoice()
    with _CHOICE.reading(rig.object):
        actions, objects = (dict(rig.object.get(name, {})) for name in (_ACTIONS_PROPERTY, _MESHES_PROPERTY))
    clips = tuple(
        clip_name(action) if isinstance(action := actions.get(str(at)), Action) else name
        for at, name in enumerate(choice.unticked_clips)
    )
    meshes = {
        mesh.name if isinstance(mesh := objects.get(str(at)), Object) else name: is_ticked
        for at, (name, is_ticked) in enumerate(choice.meshes.items())
    }
    return replace(choice, meshes=meshes, unticked_clips=clips)


def store_choice(rig: GameRig, choice: ExportChoice) -> None:
    """Keep it on the game rig. A change to the meshes takes effect with the next build."""
    _CHOICE.write(rig.object, choice)
    actions = {str(at): action for at, name in enumerate(choice.unticked_clips) if (action := find_action(rig, name))}
    rig.object[_ACTIONS_PROPERTY] = actions
    parts = {part.name: part for part in skinned_meshes(rig.source)} if rig.source else {}
    rig.object[_MESHES_PROPERTY] = {str(at): parts[name] for at, name in enumerate(choice.meshes) if name in parts}


def source_parts(source: Object, rig: GameRig | None) -> list[Part]:
    """Every mesh of the animal, and whether it ships. `rig` is its game rig, if it has one yet."""
    ticks = stored_choice(rig).meshes if rig else {}
    ways = hidden_ways(skinned_meshes(source))
    if ways and all(ways.values()):
        ways = _as_if_shown(ways, rig.record.left_out if rig else ())

    def reason(obj: Object) -> str | None:
        if obj.name in ticks:
            return None if ticks[obj.name] else UNTICKED
        return max(ways[obj], key=_WAYS.index, default=None)

    return [Part(obj, reason(obj)) for obj in ways]


def left_out_notes(parts: list[Part]) -> list[str]:
    names = {reason: [part.name for part in parts if part.reason == reason] for reason in (*_WAYS, UNTICKED)}
    return [f"Meshes that are {reason} stay out: {listed(found)}." for reason, found in names.items() if found]


def socket_names(rig: GameRig) -> tuple[str, ...]:
    """The game bones that are there only to attach things to, ticked or not."""
    return rig.record.sockets


def hidden_ways(objects: list[Object]) -> dict[Object, set[str]]:
    """The ways in which each object is hidden in the open view layer. Keyed visibility and the preview do not count."""
    layer = bpy.context.view_layer
    by_preview = {name for obj in bpy.data.objects for name in json.loads(obj.get(PREVIEW_PROPERTY, "{}"))}
    homes: dict[Object, list[set[str]]] = {obj: [] for obj in objects}
    for collection, ways in _collection_ways(layer.layer_collection, set()):
        for obj in homes.keys() & set(collection.collection.objects):
            homes[obj].append(ways)
    found = {}
    for obj, paths in homes.items():
        keyed = animated(obj)
        own = {
            HIDDEN: obj.hide_get(view_layer=layer) and obj.name not in by_preview,
            DISABLED: obj.hide_viewport and "hide_viewport" not in keyed,
            NOT_RENDERED: obj.hide_render and "hide_render" not in keyed,
        }
        # An object in several collections shows if any of them does.
        found[obj] = {way for way, is_so in own.items() if is_so} | min(paths, key=len, default={EXCLUDED})
    return found


def _collection_ways(layer: LayerCollection, above: set[str]) -> Iterator[tuple[LayerCollection, set[str]]]:
    own = {
        HIDDEN: layer.hide_viewport,
        DISABLED: layer.collection.hide_viewport,
        NOT_RENDERED: layer.collection.hide_render,
    }
    ways = above | {way for way, is_so in own.items() if is_so}
    # A collection can be included while its parent is not.
    yield layer, ways | ({EXCLUDED} if layer.exclude else set())
    for child in layer.children:
        yield from _collection_ways(child, ways)


def _as_if_shown(ways: dict[Object, set[str]], left_out: tuple[str, ...]) -> dict[Object, set[str]]:
    """For an animal that is hidden as a whole: the ways that set a mesh apart from the least hidden one."""
    shipped = [obj for obj in ways if obj.name not in left_out] or list(ways)
    ignored = min((ways[obj] for obj in shipped), key=lambda own: (len(own), sorted(map(_WAYS.index, own))))
    return {obj: own - ignored if obj in shipped else own for obj, own in ways.items()}


def names_of(source: Object, parts: Sequence[Part]) -> list[str]:
    """Names that may say what animal it is: of its armature, meshes, materials and actions, and of its file."""
    meshes = [part.object for part in parts if part.ships]
    materials = [slot.material for mesh in meshes for slot in mesh.material_slots if slot.material]
    blocks = (source, source.data, *meshes, *(mesh.data for mesh in meshes), *materials, *actions_for(source))
    return [*(block.name for block in blocks), str(source.get(ANIMALS_PROPERTY, "")), Path(bpy.data.filepath).stem]
