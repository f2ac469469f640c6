"""The nodes and takes of an FBX, played by its own curves."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ....runtime.arrays import Array
from ..euler import bulge
from ..fbx import (
    AXES,
    CONSTANT,
    CUBIC,
    TICKS_A_SECOND,
    WEIGHT,
    Document,
    local_matrices,
    name_of,
)
from .reading import FROM_Y_UP, Reading, Take, locals_of, place

_CENTIMETRE = 0.01


def read_fbx(path: Path, times: Mapping[str, Array]) -> Reading:
    file = Document(path)
    below, rest = file.below, file.rest
    moved = {key: (at, kind) for at, node in enumerate(file.nodes) for key, kind in below[node].items() if kind in rest}
    shaped = {
        group: (mesh, key)
        for mesh, _, key, channel in file.shape_keys()
        for group, kind in below[channel].items()
        if kind == WEIGHT
    }

    def take(stack: int, at: Array) -> Take:
        values, weights = {channel: value.copy() for channel, value in rest.items()}, {}
        moving: dict[bytes, dict[int, Array]] = {channel: {} for channel in rest}
        player = _Player(at)
        for group in (group for layer in below[stack] for group in below[layer]):
            curves = {part: file.objects[curve] for curve, part in below[group].items()}
            if group in moved:
                node, channel = moved[group]
                axes = [player.play(curves[axis]) for axis in AXES]
                if all(len(axis) == 1 for axis in axes):
                    values[channel][node] = np.concatenate(axes)
                else:
                    moving[channel][node] = np.transpose(np.broadcast_arrays(*axes))
            elif group in shaped:
                weights[shaped[group]] = player.play(curves[b"d|" + WEIGHT]) / 100
        return Take(player.seconds, locals_of(values, moving, local_matrices), weights)

    def stored(name: str) -> object:
        layout, numbers = [], []
        for group in (group for layer in below[stacks[name]] for group in below[layer]):
            arrays = [each.props[0] for curve in below[group] for each in file.objects[curve].elems]
            numbers += [each.tobytes() for each in arrays if not isinstance(each, int | float)]
            layout.append((moved.get(group), shaped.get(group), *below[group].values()))
        return repr((layout, list(map(len, numbers)))), np.frombuffer(b"".join(numbers), np.uint8)

    stacks = {name_of(element): key for key, element in file.objects.items() if element.id == b"AnimationStack"}
    axes = FROM_Y_UP if file.header[b"UpAxis"] == [1] else np.eye(3)
    return Reading(
        file.names,
        file.parents,
        file.is_bone,
        list(local_matrices(rest)[:, None]),
        {name: partial(take, stack, times[name]) for name, stack in stacks.items() if name in times},
        stored,
        axes * file.header[b"UnitScaleFactor"][0] * _CENTIMETRE,
    )


class _Player:
    """Plays curves at the same times, and keeps the time of the last key of any."""

    def __init__(self, at: Array) -> None:
        self.seconds, self._at = 0.0, at
        self._places: dict[bytes, tuple[Array, Array, Array]] = {}

    def play(self, curve: Any) -> Array:
        """`[time]`, or `[1]` for a curve that is level."""
        parts = {child.id: child.props[0] for child in curve.elems}
        ticks = parts[b"KeyTime"].tobytes()
        if ticks not in self._places:
            times = np.asarray(parts[b"KeyTime"]) / TICKS_A_SECOND
            first, share = place(times, self._at)
            self._places[ticks], self.seconds = (first, share, np.diff(times)[first]), max(self.seconds, times[-1])
        first, share, span = self._places[ticks]
        values = np.asarray(parts[b"KeyValueFloat"], float)
        if len(values) == 2 and values[0] == values[1] and not parts[b"KeyAttrFlags"][0] & CUBIC:
            return values[:1]
        start, chord = values[first], values[first + 1] - values[first]
        entries = np.cumsum(parts[b"KeyAttrRefCount"]).searchsorted(first, side="right")
        flags = np.asarray(parts[b"KeyAttrFlags"])[entries]
        played = start + chord * np.where(flags & CONSTANT, np.floor(share), share)
        if (is_cubic := flags & CUBIC > 0).any():
            leaving, arriving = np.reshape(parts[b"KeyAttrDataFloat"], (-1, 4))[entries, :2].T * span - chord
            played += bulge(leaving, arriving, share) * is_cubic
        return played
