"""Gathering a game rig's clips for a file, and saying what was written."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bpy.types import Action, Object

from ....runtime import Bundle, bundle, save_bundle
from ....runtime.anatomy import Anatomy
from ....runtime.clip import ORIGINS, Clip
from ....runtime.errors import FootfallError
from ....runtime.parsing import known
from ...authoring.graph.node_fields import clip_names, with_clips_renamed
from ...authoring.graph.starts import PARTS
from ...authoring.memo import Memo, stamp_of
from ...authoring.rig.rebuild import listed
from ...authoring.rig.reverse import convert_clip, reverse_anatomy, without_bones
from ...authoring.rig.source_skeleton import SourceSkeleton
from ...authoring.scenario.takes import TAKE
from ...authoring.timing.rates import checked_rate
from ...authoring.timing.retiming import resampled
from ...authoring.timing.travel import in_place, with_root_motion
from ...export import ENGINES, PLAIN, Contents, Keys, Preset, Sampler, check_output, for_engine, source_skeleton, write
from ...export.engines.godot_character import write_character
from ...export.names import free_name, uniquely_named
from ...scene.clips.actions import clip_actions, clip_infos, clip_name, read_clip, recipe_kind
from ...scene.files.outputs import atomic_output
from ...scene.game_rig import GameRig
from ...scene.graph.own_graph import own_graph
from ...scene.graph.playable import playable
from ...scene.progress import Progress, part, silent
from ...scene.rig.additions import added_bones
from ...scene.rig.meshes import source_name
from ...scene.rig.parts import socket_names, source_parts
from ...scene.rig.ragdolls import stored_ragdolls
from ...scene.rig.species import species_of
from ...scene.source.attachments import carried_empties
from ...scene.transaction import scratch, transaction
from ..clips.creating import DEFAULT_FPS, require_clip
from ..clips.regenerating import refresh_clips
from ..clips.staleness import is_reverse_stale, stale_clips
from ..graph.own_graph import shipped_graph
from ..ragdoll.falling import ready_to_fall
from ..rig import building, lookup
from . import choosing
from .character import ARMATURE, character_graph, character_of, check_character
from .choosing import Names

SKELETONS = ("game", "source")

# Matches the build notes that do not apply to the source skeleton.
_OF_THE_GAME_RIG = re.compile(r"game rig|strongest bones|no weight|^Added ")


@dataclass(frozen=True)
class Options:
    """As `api.export` describes them."""

    engine: str | None
    import_script: bool
    collider: bool
    character: bool
    reverse_chain: bool
    root_motion: bool
    fps: int
    skeleton: str
    clips: Names | None
    meshes: Names | None
    sockets: Names | None
    actions: Sequence[Action] | None
    scenery: Sequence[Object]


class _Gathered(NamedTuple):
    clip: Clip
    """At the file's rate, with its speed in the file's units."""
    keys: Keys


_gathered = Memo[_Gathered]()


@dataclass(frozen=True)
class _Target:
    """The skeleton, engine and options that every clip is converted for."""

    anatomy: Anatomy
    source: SourceSkeleton | None
    preset: Preset
    options: Options

    def gathered(self, clip: Clip, own: Anatomy) -> _Gathered:
        """`clip`, which is on the anatomy `own`, as it will be written."""
        inputs = self._stamp, clip, None if own is self.anatomy else own
        return _gathered.get(clip.name, inputs, lambda: self._converted(clip, own))

    @cached_property
    def _stamp(self) -> bytes:
        return stamp_of((self.anatomy, self.source, self.options.fps, self.options.root_motion))

    def _converted(self, clip: Clip, own: Anatomy) -> _Gathered:
        if clip.recipe.get("kind") not in ("take", *PARTS):
            clip = (with_root_motion if self.options.root_motion else in_place)(own, clip)
        if clip.name == free_name(TAKE, clip.origin, [TAKE]):
            # The take was renamed to avoid a clip of the animator's, which may not be going into this file.
            clip = replace(clip, name=TAKE)
        # Resampled on the hierarchy it was made for, so that every skeleton shows the same skin.
        even = resampled(own, clip, self.options.fps)
        keys = Sampler(self.anatomy, self.source, self.options.fps).keys(own, clip, even.frames)
        if own is not self.anatomy:
            even = convert_clip(even, own, self.anatomy)
        if self.source:
            even = replace(even, velocity=(even.velocity[0] * self.source.size, even.velocity[1] * self.source.size))
        return _Gathered(even, keys)


@transaction()
def export(obj: Object, path: str | os.PathLike[str], options: Options, progress: Progress) -> dict[str, Any]:
    output = check_output(path)
    options = replace(options, fps=checked_rate(options.fps), skeleton=skeleton_name(options.skeleton))
    preset = choose_preset(options.engine, output, options.import_script)
    check_skeleton(options.skeleton, output, options.reverse_chain)
    if options.character:
        check_character(output, preset, options.skeleton, options.reverse_chain)
        # The scene has a collider of its own, and the model must not bring another body into it.
        options = replace(options, collider=False)
    is_bundle = output.suffix.lower() == bundle.SUFFIX
    _check_extras(lookup.require_game_rig(obj), options, is_bundle)
    rig = building.up_to_date(obj, part(progress, 0, 0.1))
    actions = _chosen_actions(rig, options)
    is_picked = options.actions is not None and not is_bundle
    needed = [_own_clip(rig, action) for action in actions] if is_picked else None
    refreshed = refresh_clips(rig, needed, part(progress, 0.1, 0.2))
    progress(0.2, "Gathering the clips")
    meshes = choosing.chosen(rig, "meshes", options.meshes)
    notes = [note for note in rig.notes if options.skeleton == "game" or not _OF_THE_GAME_RIG.search(note)]
    notes += [f"Stale clips were made again first: {listed(refreshed)}."] * bool(refreshed)
    building.forget_news(rig)
    with _as_asked(rig, meshes, options, is_bundle) as rig:
        sockets = choosing.chosen(rig, "sockets", options.sockets)
        target = _target(rig, sockets, output, preset, options)
        gathered = _gather(rig, _chosen_actions(rig, options), target)
        progress(0.3, f"Writing {output.name}")
        if is_bundle:
            written = _write_bundle(rig, output, target.anatomy, [each.clip for each in gathered])
        else:
            written = _write_file(obj, rig, output, target, gathered, (meshes, sockets), notes)
    source = target.source
    return written | {
        "file": str(output),
        "engine": preset.name,
        "fps": options.fps,
        "skeleton": options.skeleton,
        "bones": len(source.skeleton) - 1 if source else len(target.anatomy.skeleton),
        "hip_height_metres": round(target.anatomy.hip_height * (source.size if source else 1), 5),
        "species": species_of(lookup.require_game_rig(obj)).name,
        "reverse_chain": target.anatomy.is_reversed,
        "root_motion": options.root_motion,
        "meshes": [] if is_bundle else meshes,
        "sockets": sockets,
        "refreshed": refreshed,
        "notes": notes,
    }


def _write_bundle(rig: GameRig, output: Path, anatomy: Anatomy, chosen: Sequence[Clip]) -> dict[str, Any]:
    """Write the graph's clips as the preview plays them, and the rest of `chosen`, which are on `anatomy` already."""
    ragdolls = stored_ragdolls(rig)
    falls = ready_to_fall(rig, DEFAULT_FPS, keep=False)[1] if ragdolls else None
    graph, played = playable(rig, falls=falls)
    played = [clip for clip in played if clip.name in clip_names(graph)]
    if anatomy is not rig.anatomy:
        played = [convert_clip(clip, rig.anatomy, anatomy) for clip in played]
    clips = tuple({clip.name: clip for clip in (*chosen, *played)}.values())
    with atomic_output(output) as temporary:
        stored = save_bundle(Bundle(replace(anatomy, ragdolls=ragdolls), clips, graph), temporary)
    sizes = {name: {"bytes": size, "loss_percent": round(100 * loss, 4)} for name, (size, loss) in stored.items()}
    return {"beside": [], "joint_error": None, "clips": [_described(clip, 0) | sizes[clip.name] for clip in clips]}


def _write_file(
    obj: Object,
    rig: GameRig,
    output: Path,
    target: _Target,
    gathered: list[_Gathered],
    parts: tuple[list[str], list[str]],
    notes: list[str],
) -> dict[str, Any]:
    """`parts` are the meshes and the sockets that ship. What the animator should know is added to `notes`."""
    options, preset, source, (meshes, sockets) = target.options, target.preset, target.source, parts
    clips = [each.clip for each in gathered]
    is_whole = options.actions is None and {c.name for c in clips}.issuperset(choosing.chosen(rig, "clips", None))
    is_whole = is_whole or (options.actions, options.clips) == (None, None)
    graph, extras, graph_notes = (
        character_graph(rig, clips, is_whole, options.fps) if options.character else shipped_graph(rig, clips, is_whole)
    )
    if options.actions is None or options.character:
        gathered = _in_order([*gathered, *(target.gathered(clip, rig.anatomy) for clip in extras)])
    elif extras:
        graph = None
    unique = uniquely_named([each.clip for each in gathered])
    renames = {old.clip.name: new.name for old, new in zip(gathered, unique, strict=True)}
    twin = lookup.find_reverse_rig(rig)
    contents = Contents(
        rig,
        target.anatomy,
        tuple(unique),
        tuple(each.keys for each in gathered),
        options.fps,
        frozenset(meshes),
        tuple(name for name in sockets if not source or _has_socket(rig, source, name)),
        tuple(options.scenery),
        options.root_motion,
        graph and with_clips_renamed(graph, renames),
        collider=options.collider,
        twin=obj if twin and twin.object == obj else None,
        source=source,
        source_parts=_source_parts(rig, meshes, sockets) if source else (),
        title=ARMATURE if options.character else None,
    )
    contents = for_engine(contents, preset) if preset.name else contents
    character = character_of(contents) if options.character else None
    beside, joint_error, file_notes = write(contents, output, options.import_script)
    if character:
        scenes, scene_notes = write_character(character, contents, output)
        beside, file_notes = [*beside, *scenes], [*character.notes, *file_notes, *scene_notes]
    notes += [*_mesh_notes(rig, meshes, bool(source)), *graph_notes, *file_notes]
    if source and options.root_motion and not source.drivers[0]:
        notes.append("The source skeleton has no root bone on the ground, so the travel is keyed on its top bones.")
    slides = (contents.sampler.slide(keys) if preset.resamples else 0.0 for keys in contents.keys)
    described = [_described(clip, slide) for clip, slide in zip(contents.clips, slides, strict=True)]
    return {"beside": beside, "joint_error": joint_error, "clips": described}


def _chosen_actions(rig: GameRig, options: Options) -> list[Action]:
    if options.actions is not None:
        return list(dict.fromkeys(options.actions))
    names = choosing.chosen(rig, "clips", options.clips)
    return [action for action in clip_actions(rig) if clip_name(action) in names]


@contextmanager
def _as_asked(rig: GameRig, meshes: Sequence[str], options: Options, is_bundle: bool) -> Iterator[GameRig]:
    """The rig with the clips or meshes that the caller named ticked, until the block ends."""
    lacking = set(meshes) - {source_name(mesh) for mesh in rig.meshes}
    if is_bundle and options.clips is not None:
        # A bundle cannot do without its gaits and layers, but it can without the animator's other clips.
        names, infos = choosing.chosen(rig, "clips", options.clips), clip_infos(rig)
        spare = {each.name for each in infos if each.origin == "original" and each.kind != "gait"}
        with scratch():
            choosing.set_ticks(rig, "clips", spare.difference(names), False)
            choosing.set_ticks(rig, "clips", names, True)
            yield rig
    elif lacking and options.meshes is not None and options.skeleton == "game" and not is_bundle:
        with scratch():
            choosing.set_ticks(rig, "meshes", lacking, True)
            yield building.build(rig.object, None, None, silent)
    else:
        yield rig


def _target(rig: GameRig, sockets: list[str], output: Path, preset: Preset, options: Options) -> _Target:
    if options.skeleton == "source":
        return _Target(rig.anatomy, source_skeleton(rig, output.suffix.lower()), preset, options)
    dropped = [name for name in socket_names(rig) if name not in sockets]
    if dropped and output.suffix.lower() == bundle.SUFFIX and (graph := own_graph(rig.object)):
        # A bone that the graph names must stay.
        dropped = [name for name in dropped if f'"bone": {json.dumps(name)}' not in json.dumps(graph.to_json())]
    anatomy = without_bones(rig.anatomy, dropped)
    return _Target(reverse_anatomy(anatomy) if options.reverse_chain else anatomy, None, preset, options)


def _gather(rig: GameRig, actions: Sequence[Action], target: _Target) -> list[_Gathered]:
    twin = lookup.find_reverse_rig(rig)
    owners = [twin if twin and action in clip_actions(twin) else rig for action in actions]
    return _in_order(
        target.gathered(read_clip(owner, require_clip(owner, action)), owner.anatomy)
        for owner, action in zip(owners, actions, strict=True)
    )


def _in_order(gathered: Iterable[_Gathered]) -> list[_Gathered]:
    return sorted(gathered, key=lambda g: (ORIGINS.index(g.clip.origin), g.clip.origin != "original" and g.clip.speed))


def _source_parts(rig: GameRig, meshes: list[str], sockets: list[str]) -> tuple[Object, ...]:
    source = lookup.require_source(rig.object)
    own = (each.object for each in source_parts(source, rig) if each.name in meshes)
    return (*own, *(empty for empty in carried_empties(source) if empty.name in sockets))


def _has_socket(rig: GameRig, source: SourceSkeleton, name: str) -> bool:
    """Whether the source has the socket. One that was added to the game rig by hand is missing there."""
    added = [item.name for item in (*added_bones(rig), *carried_empties(rig.object))]
    return name in source.skeleton.names or name not in added


def _mesh_notes(rig: GameRig, meshes: list[str], is_source: bool) -> list[str]:
    """Notes on meshes missing from this file. Those that the build left out are in the rig's own notes."""
    notes = []
    if left := [name for name in choosing.chosen(rig, "meshes", None) if name not in meshes]:
        notes.append(f"Meshes that were not asked for stay out: {listed(left)}.")
    if meshes and not (rig.meshes or is_source):
        notes.append(f"'{rig.object.name}' has lost its meshes, so the file has no skin. Rebuild it in its own file.")
    return notes


def skeleton_name(name: str) -> str:
    return known(name, SKELETONS, "skeleton")


def check_skeleton(skeleton: str, output: Path, reverse_chain: bool) -> None:
    if skeleton == "source" and reverse_chain:
        raise FootfallError(
            "The source skeleton keeps its own parents. Leave the reverse chain off, or use the game one."
        )
    if skeleton == "source" and output.suffix.lower() == bundle.SUFFIX:
        raise FootfallError("A bundle needs the game skeleton. Write a .glb, .fbx or .blend, or use the game skeleton.")


def engine_name(name: str) -> str:
    """The engine's key, however it was spelt: `three.js` is `threejs`."""
    return known("".join(filter(str.isalnum, str(name))) or name, ENGINES, "engine")


def choose_preset(engine: str | None, output: Path, import_script: bool) -> Preset:
    if engine is None:
        if import_script:
            raise FootfallError(f"An import script is for one engine. Name it too: {', '.join(ENGINES)}.")
        return PLAIN
    preset = ENGINES[engine_name(engine)]
    if output.suffix.lower() == bundle.SUFFIX:
        raise FootfallError(f"{preset.title} cannot read a bundle. Write a {preset.suffix} file, or name no engine.")
    return preset


def _check_extras(rig: GameRig, options: Options, is_bundle: bool) -> None:
    if options.actions is not None and options.clips is not None:
        raise FootfallError("`actions` and `clips` both pick the clips. Give one of them.")
    if options.skeleton == "source" and rig.source is None:
        raise FootfallError(f"The rig that '{rig.object.name}' was built from is gone. Export the game skeleton.")
    if options.skeleton == "source" and options.scenery:
        raise FootfallError("Scenery stands where the game rig does. Leave it out, or export the game skeleton.")
    for item in options.scenery:
        if item.type != "MESH":
            raise FootfallError(f"'{item.name}' is not a mesh, so it cannot be exported as scenery.")
    if is_bundle and options.collider:
        raise FootfallError("A bundle holds no meshes. Leave the collider off, or write a .glb, .fbx or .blend.")
    if is_bundle and options.root_motion:
        raise FootfallError("A bundle's clips stay in place, since the runtime moves the root. Leave root motion off.")


def _own_clip(rig: GameRig, action: Action) -> Action:
    """The clip that `action` stands for. A reverse-chain copy must be up to date, since it is written as it is."""
    twin = lookup.find_reverse_rig(rig)
    if not (twin and action in clip_actions(twin)):
        return require_clip(rig, action)
    if recipe_kind(action) != "take" and (is_reverse_stale(rig) or stale_clips(rig)):
        raise FootfallError(f"The clips of '{twin.object.name}' are stale. Refresh them first.")
    return action


def _described(clip: Clip, slide: float) -> dict[str, Any]:
    return {
        "name": clip.name,
        "kind": clip.kind,
        "gait": clip.gait,
        "variant": clip.variant,
        "origin": clip.origin,
        "source": clip.source,
        "frames": clip.frames,
        "seconds": round(clip.duration, 5),
        "loop": clip.loop,
        "speed": round(clip.speed, 5) if clip.gait or clip.speed else None,
        "resampling_slide_percent": round(100 * slide, 3),
    }
