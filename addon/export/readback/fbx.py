"""The nodes and takes of a binary FBX as Blender writes it: XYZ Euler angles, linear keys and no pivots."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime import quat
from ....runtime.arrays import Array
from .reading import FROM_Y_UP, Reading, Take, matrices

_TICKS_A_SECOND = 46186158000
_DEFAULTS = {b"Lcl Rotation": (0, 0, 0), b"Lcl Translation": (0, 0, 0), b"Lcl Scaling": (1, 1, 1)}
_AXES = {b"d|X": 0, b"d|Y": 1, b"d|Z": 2}
_CENTIMETRE = 0.01


def read_fbx(path: Path, times: Mapping[str, Array]) -> Reading:
    # It can be imported only while Blender's FBX add-on is on.
    from io_scene_fbx import parse_fbx

    root, _ = parse_fbx.parse(str(path))
    objects = {element.props[0]: element for element in _child(root, b"Objects").elems}
    models = [key for key, element in objects.items() if element.id == b"Model"]
    places = {key: at for at, key in enumerate(models)}
    below: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
    driven, parents = {}, {}
    for link in _child(root, b"Connections").elems:
        _, child, parent, channel, *_ = (*link.props, b"")
        below[parent].append((child, channel))
        if parent in places and channel in _DEFAULTS:
            driven[child] = places[parent], channel
        elif parent in places and child in places:
            parents[child] = places[parent]
    settings = [_settings(objects[key]) for key in models]
    rest = {key: np.array([[each.get(key, value) for each in settings]], float) for key, value in _DEFAULTS.items()}

    def take(stack: int, at: Array) -> Take:
        values, seconds = {key: value.repeat(len(at), 0) for key, value in rest.items()}, 0.0
        for group in (group for layer, _ in below[stack] for group, _ in below[layer] if group in driven):
            node, channel = driven[group]
            for curve, axis in below[group]:
                keys = np.asarray(_child(objects[curve], b"KeyTime").props[0]) / _TICKS_A_SECOND
                numbers = np.asarray(_child(objects[curve], b"KeyValueFloat").props[0])
                values[channel][:, node, _AXES[axis]] = np.interp(at, keys, numbers)
                seconds = max(seconds, keys[-1])
        return Take(seconds, _local(values))

    stacks = {_name(element): key for key, element in objects.items() if element.id == b"AnimationStack"}
    header = _settings(_child(root, b"GlobalSettings"))
    axes = FROM_Y_UP if header[b"UpAxis"] == [1] else np.eye(3)
    return Reading(
        [_name(objects[key]) for key in models],
        [parents.get(key, -1) for key in models],
        _local(rest),
        {name: take(key, times[name]) for name, key in stacks.items() if name in times},
        axes * header[b"UnitScaleFactor"][0] * _CENTIMETRE,
    )


def _child(element: Any, kind: bytes) -> Any:
    return next(child for child in element.elems if child.id == kind)


def _name(element: Any) -> str:
    return str(element.props[1].partition(b"\x00\x01")[0].decode())


def _settings(element: Any) -> dict[bytes, list[float]]:
    return {row.props[0]: row.props[4:] for row in _child(element, b"Properties70").elems}


def _local(values: Mapping[bytes, Array]) -> Array:
    degrees, translation, scale = (values[key] for key in _DEFAULTS)
    x, y, z = (quat.about(axis, np.radians(degrees[..., at])) for at, axis in enumerate(np.eye(3)))
    return matrices(quat.to_matrix(quat.multiply(z, quat.multiply(y, x))), translation, scale)
