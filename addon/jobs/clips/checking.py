"""Checking an animal's clips, and saying where in its file each finding is."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import bpy
from bpy.types import Object

from ....runtime.anatomy import Anatomy
from ....runtime.clip import Clip
from ....runtime.errors import FootfallError
from ....runtime.graph.nodes import BlendSpace1D, BlendSpace2D
from ....runtime.physics.ragdoll import Ragdoll
from ...authoring import check as rules
from ...authoring.check import KINDS, Finding, Limits
from ...scene.clips.channels import scene_fps
from ...scene.game_rig import GameRig
from ...scene.graph.own_graph import own_graph
from ...scene.graph.playable import rig_clips
from ...scene.progress import Progress, part
from ...scene.rig.ragdolls import stored_ragdolls
from ...scene.source.mappings import mapping_of
from ...scene.transaction import transaction
from ..rig import building, lookup
from .regenerating import ready

Groups = Sequence[Sequence[str]]


def check(
    obj: Object,
    limits: dict[str, float],
    names: Sequence[str] | None,
    blend_spaces: Groups,
    transitions: Groups,
    progress: Progress,
) -> dict[str, Any]:
    bounds = Limits.from_json(limits)
    anatomy, clips = clips_of(obj, part(progress, 0, 0.6))
    repaired = {clip.name for clip in clips} & {clip.source for clip in clips if clip.origin == "repaired"}
    chosen = [clip for clip in clips if clip.name not in repaired] if names is None else _named(clips, names)
    findings: list[Finding] = []
    rig = lookup.find_game_rig(lookup.armature_of(obj))
    dolls = [Ragdoll(setup, anatomy) for setup in (stored_ragdolls(rig) if rig else ())]
    for done, clip in enumerate(chosen):
        progress(0.6 + 0.4 * done / len(chosen), f"Checking {clip.name}")
        findings += rules.clip_findings(anatomy, clip, bounds)
        findings += [found for doll in dolls for found in rules.ragdoll_findings(doll, clip, bounds)]
    findings += _between(anatomy, clips, blend_spaces, transitions, bounds)
    findings += _in_graph(rig, anatomy, clips, bounds)
    findings = list({(each.clip, each.kind, each.other): each for each in findings}.values())
    by_name = {clip.name: clip for clip in chosen}
    skipped = sorted(repaired) if names is None else []
    return {
        "armature": lookup.armature_of(obj).name,
        "clips": list(by_name),
        "limits": asdict(bounds),
        "findings": [
            _described(each, clip) for clip in by_name.values() for each in findings if each.clip == clip.name
        ],
        "notes": [f"'{name}' has been repaired, so the repaired clip was checked in its place." for name in skipped],
    }


def clips_of(obj: Object, progress: Progress) -> tuple[Anatomy, list[Clip]]:
    """The clips that an export would hold, without takes. An animal with no game rig gets a temporary one."""
    if lookup.find_game_rig(lookup.armature_of(obj)):
        with transaction():
            rig = ready(obj, progress)
        return rig.anatomy, rig_clips(rig)
    source = lookup.require_source(obj)
    with building.trial_rig(source, mapping_of(source), None) as trial:
        return trial.anatomy, building.trial_clips(trial, progress).clips


def _between(
    anatomy: Anatomy, clips: list[Clip], blend_spaces: Groups, transitions: Groups, limits: Limits
) -> Iterator[Finding]:
    def latest(names: Sequence[str]) -> list[Clip]:
        repairs = {clip.source: clip for clip in clips if clip.recipe.get("kind") == "repaired"}
        return [repairs.get(clip.name, clip) for clip in _named(clips, names)]

    spaces = [[clip.name for clip in space] for space in rules.implied_blend_spaces(clips)]
    for space in (*spaces, *blend_spaces):
        yield from rules.blend_findings(anatomy, latest(space), limits)
    implied = ((before.name, after.name) for before, after in rules.implied_transitions(clips))
    for pair in dict.fromkeys((*implied, *map(tuple, transitions))):
        if len(pair) != 2:
            raise FootfallError(f"The transition {list(pair)} is not two clips. Name the one that ends, then the next.")
        before, after = latest(pair)
        yield from rules.transition_findings(anatomy, before, after, limits)


def _in_graph(rig: GameRig | None, anatomy: Anatomy, clips: list[Clip], limits: Limits) -> Iterator[Finding]:
    """Findings in the blend spaces of the rig's own graph. Missing clips are skipped: the compiler reports them."""
    graph = own_graph(rig.object) if rig else None
    for node in graph.nodes if graph else ():
        if isinstance(node, BlendSpace1D | BlendSpace2D):
            space = [clip for sample in node.samples for clip in clips if clip.name == sample.clip]
            yield from rules.blend_findings(anatomy, space, limits, synced=node.sync == "footfall")


def _named(clips: list[Clip], names: Sequence[str]) -> list[Clip]:
    by_name = {clip.name: clip for clip in clips}
    for name in names:
        if name not in by_name:
            raise FootfallError(f"There is no clip '{name}' to check. Choose from: {', '.join(by_name) or 'none'}.")
    return [by_name[name] for name in names]


def _described(finding: Finding, clip: Clip) -> dict[str, Any]:
    """A finding, ready for JSON. For an original, `frame` is a frame of the animator's action."""
    action = bpy.data.actions.get(clip.recipe.get("action", "")) if clip.origin == "original" else None
    start = action.frame_range[0] if action else 0.0
    kind = KINDS[finding.kind]
    return asdict(finding) | {
        "frame": round(start + finding.phase * clip.duration * scene_fps()),
        "phase": round(float(finding.phase), 6),
        "value": round(finding.value, 2),
        "unit": kind.unit,
        "problem": kind.label,
        "cure": kind.cure if finding.repair is None else kind.repair,
    }
