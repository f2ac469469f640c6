"""A character's blend tree in Godot's stock nodes, and what the script `animator.gd` must know to drive it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ....authoring.character.description import Actions, Blend, Gaits, Mask, Play, Pose, Space, Stance, Value
from .notation import Raw, Resources, node_name, record, string_name

_COLUMN, _ROW = 260, 190
# A curve from 0 to 1 with level ends, which is a smoothstep.
_EASED = {"_data": Raw("[Vector2(0, 0), 0.0, 0.0, 0, 0, Vector2(1, 1), 0.0, 0.0, 0, 0]"), "point_count": 2}


class Model(NamedTuple):
    """What Godot makes of the exported file."""

    clips: Mapping[str, str]
    """From each clip's name in the file to its name once it is imported."""
    references: Mapping[str, str]
    """From each additive to the clip of its reference pose."""
    subtracted: frozenset[str]
    """The additives whose reference differs from what Godot adds to: the rest pose, with every shape key at 0."""
    bones: Mapping[str, str]
    """From each bone to the path of its tracks, without the root and the IK targets."""
    targets: Mapping[str, str]
    shapes: Sequence[str]
    """The paths of the shape keys' tracks."""
    head: str | None


class TreeWriter:
    def __init__(self, resources: Resources, model: Model, still: str) -> None:
        self._resources, self._model, self._still = resources, model, still
        self._nodes: dict[str, Raw] = {}
        self._inputs: dict[str, Sequence[str]] = {}
        self._eased = resources.add("Curve", _EASED)
        self.parameters: dict[str, Any] = {}
        """The AnimationTree's properties."""
        self.data: dict[str, Any] = {"stance": None, "actions": [], "players": [], "weights": [], "inputs": []}
        """For the description that the scripts read."""

    def write(self, pose: Pose) -> Raw:
        self._inputs["output"] = [self._pose(pose, 1.0)]
        places: dict[str, tuple[int, float]] = {}
        self._place("output", 0, 0, places)
        properties: dict[str, Any] = {}
        for name, (column, row) in places.items():
            properties |= {f"nodes/{name}/node": self._nodes[name]} if name in self._nodes else {}
            properties[f"nodes/{name}/position"] = Raw(f"Vector2({-column * _COLUMN}, {round(row * _ROW)})")
        properties["node_connections"] = [
            part
            for name, inputs in self._inputs.items()
            for port, source in enumerate(inputs)
            for part in (string_name(name), port, string_name(source))
        ]
        return self._resources.add("AnimationNodeBlendTree", properties)

    def _place(self, name: str, column: int, row: int, places: dict[str, tuple[int, float]]) -> int:
        """Lay out a node and its inputs from `row` down, and return the first row that is left free."""
        places[name], free = (column, row), row
        for source in self._inputs[name]:
            free = self._place(source, column + 1, free, places)
        return max(free, row + 1)

    def _add(self, wanted: str, kind: str, inputs: Sequence[str] = (), **properties: Any) -> str:
        name = node_name(wanted, [*self._nodes, "output"])
        self._nodes[name], self._inputs[name] = self._resources.add(f"AnimationNode{kind}", properties), inputs
        return name

    def _clip(self, clip: str) -> str:
        return self._add(self._model.clips[clip], "Animation", animation=string_name(self._model.clips[clip]))

    def _change(self, clip: str, source: str) -> str:
        """`source`, which plays `clip`, as an input for an Add2 if that is an additive."""
        if clip not in self._model.subtracted:
            return source
        return self._mix(f"{source} change", "Sub2", source, self._clip(self._model.references[clip]), 1.0)[0]

    def _mix(self, wanted: str, kind: str, base: str, other: str, amount: float, **settings: Any) -> tuple[str, Raw]:
        """The node, and the path of its amount."""
        name = self._add(wanted, kind, [base, other], **settings)
        path = f"parameters/{name}/{kind.lower()[:-1]}_amount"
        self.parameters[path] = amount
        return name, string_name(path)

    def _nothing(self) -> str:
        """An empty node, which adds no change. Godot spends time on a clip even while that has no weight."""
        return self._add("nothing", "BlendSpace1D")

    def _layer(self, wanted: str, base: str, other: str, adds: bool, mask: Mask, sync: bool) -> tuple[str, Raw]:
        """An additive leaves the IK targets alone, so that the feet stay. With `sync`, an unseen input plays on."""
        model = self._model
        tracks = {**model.bones, **({} if adds else model.targets)}
        paths = [path for bone, path in tracks.items() if mask is None or bone in mask]
        paths += model.shapes if mask is None or model.head in mask else []
        settings = {"filter_enabled": True, "filters": paths} if adds or mask is not None else {}
        return self._mix(wanted, "Add2" if adds else "Blend2", base, other, 0.0, sync=sync, **settings)

    def _choice(self, wanted: str, inputs: Sequence[str], seconds: float, resets: bool) -> tuple[str, Raw]:
        """A transition whose inputs have the names of their nodes, and the path of its request."""
        settings: dict[str, Any] = {"xfade_time": seconds, "xfade_curve": self._eased}
        settings["allow_transition_to_self"] = resets
        for at, source in enumerate(inputs):
            settings |= {f"input_{at}/name": source, f"input_{at}/reset": resets}
        name = self._add(wanted, "Transition", inputs, **settings)
        self.parameters |= {f"parameters/{name}/current_state": inputs[0], f"parameters/{name}/current_index": 0}
        return name, string_name(f"parameters/{name}/transition_request")

    def _seekable(self, wanted: str, source: str) -> tuple[str, Raw]:
        name = self._add(f"{wanted} phase", "TimeSeek", [source])
        return name, string_name(f"parameters/{name}/seek_request")

    def _pose(self, pose: Pose, weight: Value) -> str:
        """`weight` is that of the nearest layer that shows it."""
        match pose:
            case Play():
                return self._play(pose, weight)
            case Space():
                return self._space(pose)
            case Blend():
                return self._blend(pose, self._pose(pose.base, weight))
            case Gaits():
                return self._gaits(pose)
            case Stance():
                return self._stance(pose, self._pose(pose.base, weight))
            case Actions():
                return self._actions(pose, self._pose(pose.base, weight))

    def _blend(self, blend: Blend, base: str) -> str:
        """An additive waits while it has no weight, so a switch takes its clips out of the tree's work meanwhile."""
        other = self._pose(blend.other, blend.weight)
        row: dict[str, Any] = {"weight": blend.weight}
        if blend.adds and isinstance(blend.other, Play | Space):
            row |= {"on": other, "off": self._nothing()}
            other, row["request_path"] = self._choice(f"{blend.name} switch", [other, row["off"]], 0.0, resets=False)
        name, row["path"] = self._layer(blend.name, base, other, blend.adds, blend.mask, sync=not blend.adds)
        self.data["weights"].append(row)
        return name

    def _play(self, play: Play, weight: Value) -> str:
        clip = self._clip(play.clip)
        name, seek = self._seekable(clip, clip)
        position = string_name(f"parameters/{clip}/current_position")
        self.data["players"].append({"clip": play.clip, "weight": weight, "seek_path": seek, "position_path": position})
        if play.rate != 1:
            name = self._add(f"{clip} rate", "TimeScale", [name])
            self.data["inputs"].append((string_name(f"parameters/{name}/scale"), play.rate))
        return self._change(play.clip, name)

    def _space(self, space: Space) -> str:
        settings: dict[str, Any] = {"min_space": min(space.points[0][0], -1.0), "sync": True}
        settings["max_space"] = max(space.points[-1][0], 1.0)
        for at, (x, clip) in enumerate(space.points):
            node = self._resources.add("AnimationNodeAnimation", {"animation": string_name(self._model.clips[clip])})
            settings |= {f"blend_point_{at}/node": node, f"blend_point_{at}/pos": float(x)}
        name = self._add(space.name, "BlendSpace1D", **settings)
        self.data["inputs"].append((string_name(f"parameters/{name}/blend_position"), space.x))
        return self._change(space.points[0][1], name)

    def _gaits(self, gaits: Gaits) -> str:
        cycles: list[dict[str, Any]] = []
        for cycle in gaits.cycles:
            source = clip = self._clip(cycle.clip)
            paths = {}
            if cycle.grounded:
                grounded = self._clip(cycle.grounded)
                source, paths["grounding_path"] = self._mix(f"{clip} stop", "Blend2", clip, grounded, 0.0, sync=True)
            source, paths["seek_path"] = self._seekable(clip, source)
            source = self._add(f"{clip} rate", "TimeScale", [source])
            cycles.append(
                record(cycle) | paths | {"input": source, "rate_path": string_name(f"parameters/{source}/scale")}
            )
        name, request = self._choice(gaits.name, [cycle["input"] for cycle in cycles], gaits.blend, resets=False)
        self.data["gaits"] = record(gaits) | {"cycles": cycles, "request_path": request}
        return name

    def _stance(self, stance: Stance, base: str) -> str:
        idles: list[dict[str, Any]] = [record(idle) | {"input": self._clip(idle.clip)} for idle in stance.idles]
        source, paths = idles[0]["input"], {}
        if len(idles) > 1:
            source, paths["request_path"] = self._choice("Idles", [i["input"] for i in idles], stance.blend, True)
        source, paths["seek_path"] = self._seekable(source, source)
        name, paths["share_path"] = self._mix(stance.name, "Blend2", base, source, 1.0, sync=True)
        self.data["stance"] = record(stance, "base") | paths | {"idles": idles}
        return name

    def _actions(self, actions: Actions, base: str) -> str:
        clips = dict.fromkeys(clip for row in actions.variants for clip in (row.clip, row.loop, row.leave) if clip)
        nothing = self._nothing() if actions.adds else self._clip(self._still)
        inputs = {"": nothing} | {clip: self._change(clip, self._clip(clip)) for clip in clips}
        shot, request = self._choice(f"{actions.name} clip", list(inputs.values()), actions.fade_out, resets=True)
        name, share = self._layer(actions.name, base, shot, actions.adds, actions.mask, sync=True)
        paths = {"inputs": inputs, "request_path": request, "share_path": share}
        self.data["actions"].append(record(actions, "base", "mask") | paths)
        return name
