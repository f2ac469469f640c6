# SPDX-License-Identifier: MIT
"""Names for what a clip animates, and for the curves that it carries beside its poses."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from .arrays import Array


class Channel(NamedTuple):
    """Rotations and locations are in a clip's poses. Scales and shape keys are its curves."""

    kind: Literal["rotation", "location", "scale", "shape"]
    target: int | str
    """A bone's index, or a shape key's name in `Anatomy.shapes`."""

    @property
    def width(self) -> int:
        """How many numbers it has."""
        return {"rotation": 4, "shape": 1}.get(self.kind, 3)

    def at_rest(self, shapes: Mapping[str, float]) -> Array:
        """`[width]` the value of a curve in a clip that does not have it. `shapes` is `Anatomy.shapes`."""
        return np.full(self.width, shapes.get(str(self.target), 0.0) if self.kind == "shape" else 1.0, np.float32)


Channels = Mapping[Channel, Array]


def bone_scales(curves: Channels, bones: int) -> Array | None:
    """`[..., bone, 3]` local scales from curves `[..., 3]`; None if no bone is scaled."""
    scaled = {int(channel.target): values for channel, values in curves.items() if channel.kind == "scale"}
    if not scaled:
        return None
    scales = np.ones((*next(iter(scaled.values())).shape[:-1], bones, 3), np.float32)
    for bone, values in scaled.items():
        scales[..., bone, :] = values
    return scales


def with_scales(curves: Channels, scales: Array) -> dict[Channel, Array]:
    """`curves` with their scale curves replaced by one for each bone whose `scales` `[pose, bone, 3]` are not 1."""
    others = {channel: values for channel, values in curves.items() if channel.kind != "scale"}
    return others | {Channel("scale", int(bone)): scales[:, bone] for bone in np.flatnonzero((scales != 1).any((0, 2)))}


def renumbered(channels: Channels, bones: Mapping[int, int]) -> dict[Channel, Array]:
    """For another skeleton: `bones` maps old indices to new ones. The channels of other bones are dropped."""
    moved = {}
    for channel, values in channels.items():
        if isinstance(channel.target, str):
            moved[channel] = values
        elif channel.target in bones:
            moved[Channel(channel.kind, int(bones[channel.target]))] = values
    return moved


def values_of(channel: Channel, poses: Array, curves: Channels) -> Array:
    """`[pose, width]` a channel's values, from the poses or the curves. A missing curve is all zero."""
    if channel.kind in ("rotation", "location"):
        return poses[:, int(channel.target), np.s_[:4] if channel.kind == "rotation" else np.s_[4:]]
    return curves.get(channel, np.zeros((len(poses), channel.width)))
