"""Fitting a file's contents to one engine: names that survive its importer, and reference poses as clips."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from ...runtime import Anatomy, Clip, rigid
from ...runtime.arrays import Array
from ...runtime.channels import Channels
from ...runtime.graph.blending import reference_of
from ...runtime.graph.masks import Part
from ...runtime.graph.node import renamed
from ...runtime.graph.nodes.springs import Chain
from ..authoring.graph.node_fields import with_clips_renamed
from .contents import Contents
from .engines.presets import Preset
from .keys import Keys
from .names import free_name

# Leaves room, within Blender's limit, for what tells names apart and marks a loop.
_NAME_BYTES = 46
# Unreal reads the first as no name at all, and skips a node that has the second.
_RESERVED = ("none", "armature")
_REST_POSE = "rest_pose"
_SAME_POSE = 1e-5


def for_engine(contents: Contents, preset: Preset) -> Contents:
    skeleton = contents.anatomy.skeleton
    bones = safe_names(skeleton.names, "bone")
    anatomy = replace(contents.anatomy, skeleton=replace(skeleton, names=tuple(bones.values())))
    clips, references = _with_references(anatomy, contents.clips)
    names = safe_names([clip.name for clip in clips], "clip", preset.clip_commands)
    names = {clip.name: names[clip.name] + preset.loop_suffix * clip.loop for clip in clips}
    graph = contents.graph and with_clips_renamed(contents.graph, names)
    poses = [contents.source.converted(pose) if contents.source else pose for pose in clips[len(contents.clips) :]]
    return replace(
        contents,
        anatomy=anatomy,
        clips=tuple(replace(c, name=names[c.name], source=names.get(c.source or "", c.source)) for c in clips),
        keys=(*contents.keys, *(Keys(np.arange(2) / contents.fps, pose) for pose in poses)),
        graph=renamed(graph, bones, lambda item: item in (*fields(Part), *fields(Chain)) and item.name == "bone"),
        preset=preset,
        bone_names=bones,
        clip_names=names,
        references={names[additive]: names[pose] for additive, pose in references.items()},
    )


def safe_names(names: Sequence[str], kind: str, commands: str = "") -> dict[str, str]:
    """A `safe_name` for each, unique in any letter case. Those that are safe already have first choice."""
    wanted = {name: safe_name(name, kind, commands) for name in names}
    given: dict[str, str] = {}
    for name in sorted(names, key=lambda name: wanted[name] != name):
        given[name] = free_name(wanted[name], "original", given.values())
    return {name: given[name] for name in names}


def safe_name(name: str, kind: str, commands: str = "") -> str:
    """Letters, digits and underscores, which do not match `commands`. Latin letters lose their accents."""
    plain = "".join(_unaccented(letter) for letter in unicodedata.normalize("NFC", name))
    safe = "_".join(filter(None, re.split(r"\W+", plain))).encode()[:_NAME_BYTES].decode(errors="ignore") or kind
    options = (safe, f"{safe}_{kind}", f"{kind}_{safe}", f"{kind}_{safe}_{kind}")
    return next(
        option
        for option in options
        if option.lower() not in _RESERVED and not (commands and re.search(commands, option, re.IGNORECASE))
    )


def _unaccented(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter)[0]
    return base if base.isascii() else letter


def _with_references(anatomy: Anatomy, clips: Sequence[Clip]) -> tuple[list[Clip], dict[str, str]]:
    """The clips, and a one-frame clip for each different reference pose; and which additive uses which."""
    poses: list[Clip] = []
    references = {}
    for additive in (clip for clip in clips if clip.reference):
        pose = reference_of(anatomy, additive)
        curves = {c: values[[0, 0]] for c, values in additive.curves.items() if additive.reference == "first_frame"}
        held = next((clip for clip in poses if _is_same(anatomy, clip, pose, curves)), None)
        if held is None:
            rest = Clip(_REST_POSE, np.stack([anatomy.skeleton.rest] * 2), additive.fps, variant="reference")
            name = _REST_POSE if _is_same(anatomy, rest, pose, curves) else f"{additive.name}_reference"
            name = free_name(name, "original", [clip.name for clip in (*clips, *poses)])
            held = replace(
                rest, name=name, poses=np.stack([pose] * 2), curves=curves, origin="additive", source=additive.name
            )
            poses.append(held)
        references[additive.name] = held.name
    return [*clips, *poses], references


def _is_same(anatomy: Anatomy, clip: Clip, pose: Array, curves: Channels) -> bool:
    """Whether the still `clip` shows `pose` and `curves`."""
    changes = [rigid.difference(clip.poses[0], pose) - rigid.IDENTITY]
    for channel in {*clip.curves, *curves}:
        rest = channel.at_rest(anatomy.shapes)
        changes.append(clip.curves.get(channel, rest) - curves.get(channel, rest))
    return all(np.abs(change).max() < _SAME_POSE for change in changes)
