"""The JSON beside an export, with what the formats drop.

It uses lists of records and never maps keyed by a name, so that Unity's own JSON reader can take it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...runtime import Anatomy, Clip, Graph, quat, rigid
from ...runtime.anatomy import FEET
from ...runtime.arrays import length, normalize, transformed
from ...runtime.graph.nodes import BlendSpace1D, BlendSpace2D, GaitSelector, OneShot
from ...runtime.graph.nodes.one_shot import Variant
from ...runtime.graph.sync import lag_behind, stride_count
from ..authoring.graph.starts import PARTS
from ..authoring.rig.rebuild import listed
from ..scene.clips.shape_curves import driven_shapes
from ..scene.rig.colliders import collider_of
from .animation import TO_Y_UP
from .contents import Contents
from .keys import Keys

FORMAT, VERSION = "footfall-sidecar", 1

_DIGITS = 6
# A joint that moves by less than this (body lengths, radians) has not moved.
_SAME_PLACE, _SAME_TURN = 1e-3, 1e-2


def sidecar(contents: Contents, file: str, clip_files: Mapping[str, str], collider_file: str | None) -> dict[str, Any]:
    """Metres, seconds and radians, in the file's world with Z up. Names are those in the file.

    A game skeleton faces -Y. The animator's own stands, faces and measures as it does in their scene.
    """
    anatomy, graph, source, size = contents.anatomy, contents.graph, contents.source, contents.size
    to_world = source.from_game if source else np.eye(4)
    clips = {clip.name: clip for clip in contents.clips}
    shape_keys = {name: key for mesh in contents.rig.meshes for key, name in driven_shapes(mesh).items()}
    data = {
        "format": FORMAT,
        "version": VERSION,
        "file": file,
        "engine": contents.preset.name,
        "fps": contents.fps,
        "root_motion": contents.root_motion,
        "reverse_chain": anatomy.is_reversed,
        "skeleton": "source" if source else "game",
        "forward": normalize(-to_world[:3, 1]).tolist(),
        "hip_height": anatomy.hip_height * size,
        "tempo": anatomy.tempo,
        "body_length": anatomy.body_length * size,
        **_anatomy(anatomy, source.drivers if source else anatomy.skeleton.names),
        "sockets": [name if source else contents.bone_names.get(name, name) for name in contents.sockets],
        "collider": _collider(contents) | {"file": collider_file},
        "bones": _bones(contents),
        "shapes": [
            {"name": name, "key": shape_keys.get(name, name), "rest": value} for name, value in anatomy.shapes.items()
        ],
        "clips": [
            _clip(contents, clip, clip_files.get(clip.name))
            | {"curves": _curves(contents, keys), "import_fps": contents.sampler.import_rate(keys)}
            for clip, keys in zip(contents.clips, contents.keys, strict=True)
        ],
        "gaits": _gaits(graph, clips, size) if graph else [],
        "actions": _actions(graph, clips) if graph else [],
        "blend_spaces": _blend_spaces(graph, clips, size) if graph else [],
    }
    # The graph itself is made for the game skeleton.
    return dict(_rounded(data)) | ({"graph": graph.to_json()} if graph and not source else {})


def skeleton_changes(earlier: Path, new: dict[str, Any]) -> list[str]:
    """What would stop an engine from merging the `new` skeleton with that of an `earlier` sidecar, in words."""
    try:
        old = {bone["name"]: bone for bone in json.loads(earlier.read_text(encoding="utf-8"))["bones"]}
        now = {bone["name"]: bone for bone in new["bones"]}
        kept = [name for name in now if name in old]
        kinds = {
            "added": [name for name in now if name not in old],
            "removed": [name for name in old if name not in now],
            "with a new parent": [name for name in kept if old[name]["parent"] != now[name]["parent"]],
            "with a new rest pose": [name for name in kept if _has_moved(old[name], now[name], new["body_length"])],
        }
    except (OSError, ValueError, LookupError, TypeError):
        return []
    changes = "; ".join(f"bones {kind}: {listed(names)}" for kind, names in kinds.items() if names)
    return [f"The skeleton differs from the last export's ({changes}). Import it as a new one."] * bool(changes)


def _has_moved(old: dict[str, Any], new: dict[str, Any], size: float) -> bool:
    change = rigid.difference(*(np.array([*bone["rotation"], *bone["position"]], float) for bone in (old, new)))
    return bool(length(change[4:]) > _SAME_PLACE * size or length(quat.to_vector(change[:4])) > _SAME_TURN)


def _anatomy(anatomy: Anatomy, names: Sequence[str | None]) -> dict[str, Any]:
    """`names` has what each game bone is called in the file; None if it is not there."""

    def named(bones: tuple[int, ...]) -> list[str | None]:
        return [names[bone] for bone in bones]

    legs = [
        {
            "leg": foot,
            "girdle": None if leg.girdle is None else names[leg.girdle],
            "segments": named(leg.segments),
            "foot": names[leg.foot],
            "toes": named(leg.toes),
            "ik_target": names[leg.target],
            "knee_forward": bool(leg.knee_forward),
        }
        for foot, leg in zip(FEET, anatomy.legs, strict=True)
    ]
    return {
        "root": names[0],
        "legs": legs,
        "spine": named(anatomy.spine),
        "neck": named(anatomy.neck),
        "head": None if anatomy.head is None else names[anatomy.head],
        "tail": named(anatomy.tail),
    }


def _collider(contents: Contents) -> dict[str, Any]:
    """For an import script that is to make it, it is also given as flat lists with Y up."""
    collider, (vertices, triangles) = collider_of(contents.rig), contents.hull
    flat = {"positions": transformed(TO_Y_UP, vertices).ravel().tolist(), "indices": triangles.ravel().tolist()}
    sizes = {name: getattr(collider, name) * contents.size for name in ("width", "length", "height", "step")}
    mesh = {"vertices": vertices.tolist(), "triangles": triangles.tolist()}
    return sizes | mesh | (flat if contents.collider else {})


def _bones(contents: Contents) -> list[dict[str, Any]]:
    skeleton, first, to_world = contents.file_skeleton
    authored = {} if contents.source else {new: old for old, new in contents.bone_names.items()}
    rests = rigid.from_matrix(to_world @ rigid.to_matrix(skeleton.model_rest)) if first else skeleton.model_rest
    return [
        {
            "name": name,
            "authored_name": authored.get(name, name),
            "parent": skeleton.names[parent] if parent >= first else None,
            "position": rest[4:],
            "rotation": rest[:4],
        }
        for name, parent, rest in list(zip(skeleton.names, skeleton.parents, rests.tolist(), strict=True))[first:]
    ]


def _curves(contents: Contents, keys: Keys) -> list[dict[str, Any]]:
    """The bones that the clip scales and the shape keys that it moves. Their values are in the file."""
    names = contents.file_skeleton.skeleton.names
    return [
        {"kind": kind, "name": target if isinstance(target, str) else names[target]}
        for kind, target in sorted(keys.samples.curves)
    ]


def _clip(contents: Contents, clip: Clip, file: str | None) -> dict[str, Any]:
    feet = list(zip(FEET, clip.contacts, strict=True))
    contacts = [(foot, land, lift) for foot, spans in feet for land, lift in spans]
    # A foot that is down when a one-shot starts or ends has not just landed or lifted.
    steps = [span for span in contacts if span[2] - span[1] < 1]
    markers = [(land, f"{foot}_down") for foot, land, _ in steps if clip.loop or land > 0]
    markers += [(lift, f"{foot}_up") for foot, _, lift in steps if clip.loop or lift < 1]
    authored = next((old for old, new in contents.clip_names.items() if new == clip.name), clip.name)
    additive = {"reference": clip.reference, "reference_clip": contents.references.get(clip.name)}
    return {
        "name": clip.name,
        "authored_name": authored,
        "imported_name": clip.name.removesuffix(contents.preset.loop_suffix * clip.loop),
        "file": file,
        "kind": clip.kind,
        "gait": clip.gait,
        "variant": clip.variant,
        "origin": clip.origin,
        "source": clip.source,
        "frames": clip.frames,
        "seconds": clip.duration,
        "loop": bool(clip.loop),
        "speed": clip.speed,
        "forward_speed": -clip.velocity[1],
        "left_speed": clip.velocity[0],
        "turn_rate": clip.turn_rate,
        "contacts": [{"leg": foot, "land": a * clip.duration, "lift": b * clip.duration} for foot, a, b in contacts],
        "markers": _marks(clip, markers),
        "events": _marks(clip, list(clip.events)),
        "additive": additive if clip.reference else None,
    }


def _marks(clip: Clip, marks: list[tuple[float, str]]) -> list[dict[str, Any]]:
    """In order of time. A loop's seam counts once, as its start."""
    exact = ((round(float(phase), _DIGITS), name) for phase, name in marks)
    inside = {(phase % 1 if clip.loop else min(max(phase, 0), 1), name) for phase, name in exact}
    return [{"name": name, "time": phase * clip.duration, "phase": phase} for phase, name in sorted(inside)]


def _gaits(graph: Graph, clips: Mapping[str, Clip], size: float) -> list[dict[str, Any]]:
    """The rows of every node that chooses among gaits, each with its start and stop clips if the file has them."""
    ends = {(clip.source, clip.recipe.get("kind")): clip.name for clip in clips.values()}
    return [
        {"node": node.name, **asdict(gait), "speed": clips[gait.clip].speed, "hysteresis": node.hysteresis}
        | {"from_speed": gait.from_speed * size}
        | {part: ends.get((gait.clip, part)) for part in PARTS}
        for node in graph.nodes
        if isinstance(node, GaitSelector)
        for gait in node.gaits
    ]


def _actions(graph: Graph, clips: Mapping[str, Clip]) -> list[dict[str, Any]]:
    """What `act` takes. Each of an action's `variants` is one way to perform it."""
    rows: dict[str, list[Variant]] = {}
    for row in (row for node in graph.nodes if isinstance(node, OneShot) for row in node.variants):
        rows.setdefault(row.action, []).append(row)
    actions = []
    for name, variants in rows.items():
        first = variants[0]
        played = list(dict.fromkeys(clip for row in variants for clip in (row.clip, row.loop, row.leave) if clip))
        kind = "additive" if clips[first.clip].reference else "hold" if first.hold else "one_shot"
        actions.append(
            {
                "name": name,
                "kind": "posture" if first.loop or first.leave else kind,
                "clips": played,
                "events": sorted({event for clip in played for _, event in clips[clip].events}),
                "variants": [
                    {key: getattr(row, key) for key in ("clip", "loop", "leave", "after")} for row in variants
                ],
            }
        )
    return actions


def _blend_spaces(graph: Graph, clips: Mapping[str, Clip], size: float) -> list[dict[str, Any]]:
    """Every node that lays clips out along axes."""
    spaces = []
    for node in graph.nodes:
        if isinstance(node, BlendSpace1D | BlendSpace2D) and (samples := node.samples):
            leader = clips[samples[0].clip]
            lags = [lag_behind(clips[s.clip], leader) * (node.sync == "footfall") for s in samples]
            rows = [
                {"y": 0.0, **asdict(sample), "start_phase": round(lag, _DIGITS) % 1 / stride_count(clips[sample.clip])}
                for sample, lag in zip(samples, lags, strict=True)
            ]
            axes = {"x": node.x, "y": getattr(node, "y", None)}
            speeds = [axis for axis, parameter in axes.items() if str(parameter).endswith("speed")]
            rows = [row | {axis: row[axis] * size for axis in speeds} for row in rows]
            spaces.append({"node": node.name, **axes, "samples": rows})
    return spaces


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(float(value), _DIGITS) + 0.0 if isinstance(value, float | np.floating) else value
