"""The nodes and takes of an FBX, played by its own curves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ....runtime import quat
from ....runtime.arrays import Array
from ..fbx import ROTATION, SCALING, TRANSLATION, Document, from_euler
from .reading import FROM_Y_UP, Reading, Take, matrices

_DEFAULTS = {ROTATION: (0, 0, 0), TRANSLATION: (0, 0, 0), SCALING: (1, 1, 1)}
_CENTIMETRE = 0.01


def read_fbx(path: Path, times: Mapping[str, Array]) -> Reading:
    file = Document(path)
    rest = {key: np.array([[own.get(key, value) for own in file.settings]], float) for key, value in _DEFAULTS.items()}

    def take(name: str) -> Take:
        values, seconds = {key: value.repeat(len(times[name]), 0) for key, value in rest.items()}, 0.0
        for channel in _DEFAULTS:
            for node, curves in file.tracks(name, channel):
                values[channel][:, node] = np.transpose([curve.at(times[name]) for curve in curves])
                seconds = max(seconds, curves[0].times[-1])
        return Take(seconds, _local(values))

    axes = FROM_Y_UP if file.header[b"UpAxis"] == [1] else np.eye(3)
    takes = {name: take(name) for name in file.takes if name in times}
    return Reading(
        file.names, file.parents, _local(rest), takes, axes * file.header[b"UnitScaleFactor"][0] * _CENTIMETRE
    )


def _local(values: Mapping[bytes, Array]) -> Array:
    return matrices(quat.to_matrix(from_euler(values[ROTATION])), values[TRANSLATION], values[SCALING])
