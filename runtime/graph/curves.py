# SPDX-License-Identifier: MIT
"""The curves of a program's clips as the columns of one array, which blends beside the pose."""

from collections.abc import Sequence

import numpy as np

from ..anatomy import Anatomy
from ..arrays import Array
from ..channels import Channel, bone_scales
from ..clip import Clip
from ..scaling import floored
from ..state import State

# The `[animal, column]` arrays of a herd's state: those of the pose, and of inertialization.
_CURVE_ARRAYS = ("curves", "shown_curves", "cut_curves")
# Seconds by which a hold flag rises before its frame, so that no tick passes over it in a clip of many frames a second.
_FLAG_LEAD = 0.03


class CurveTable:
    """Three columns for each bone that some clip scales, and one for each shape key that some clip moves.

    Each channel that has Constant keys gets one more, its *hold flag*: above zero while a clip on show holds it.
    """

    def __init__(self, anatomy: Anatomy, clips: Sequence[Clip]) -> None:
        self._anatomy = anatomy
        curves = dict.fromkeys(channel for clip in clips for channel in clip.curves)
        held = dict.fromkeys(channel for clip in clips for channel in clip.holds)
        self._columns = [(channel, part) for channel in curves for part in range(channel.width)]
        self._values = {c: slice(at, at + c.width) for at, (c, part) in enumerate(self._columns) if not part}
        self._flags = {channel: at for at, channel in enumerate(held, len(self._columns))}
        self.held_bones = [at for channel, at in self._flags.items() if channel not in curves]
        """The columns of the hold flags of bones' rotations and places."""
        self._columns += [(channel, -1) for channel in held]
        self.rest = np.concatenate(
            [*(channel.at_rest(anatomy.shapes) for channel in curves), np.zeros(len(held))], dtype=np.float32
        )
        """`[column]` of a clip that has no curves."""
        self._is_scale = np.array([channel.kind == "scale" and part >= 0 for channel, part in self._columns], bool)
        self._is_shape = np.array([channel.kind == "shape" for channel, _ in self._columns], bool)
        bones = [anatomy.head or 0 if channel.kind == "shape" else channel.target for channel, _ in self._columns]
        self._bones = np.array(bones, np.intp)

    def __len__(self) -> int:
        return len(self._columns)

    def rows(self, clip: Clip) -> tuple[Array, Array]:
        """`[frames + 1, column]` at each pose, and `[frames, column]` what each frame moves towards.

        An additive has the ratios of its scales to those of its reference, and the differences of its shape keys.
        """
        rows = np.tile(self.rest, (clip.frames + 1, 1))
        for channel, values in clip.curves.items():
            rows[:, self._values[channel]] = values
        if clip.reference:
            reference = self.rest if clip.reference == "rest" else rows[0]
            rows = np.where(self._is_scale, floored(rows) / floored(reference), rows - reference)
        arrivals = rows[1:].copy()
        for channel, held in clip.holds.items():
            lead = int(min(_FLAG_LEAD * clip.fps, clip.frames))
            steps = np.append(0, np.pad(held, (0, lead), "wrap" if clip.loop else "constant").cumsum())
            flag = self._flags[channel]
            rows[:-1, flag] = arrivals[:, flag] = steps[lead + 1 :] > steps[: clip.frames]
            if columns := self._values.get(channel):
                arrivals[held, columns] = rows[:-1][held, columns]
        return rows, arrivals

    def shares(self, bones: Array) -> Array:
        """`[animal, column]` from `[animal, bone]`. Shape keys take the head's, or with no head the largest."""
        shares = bones[:, self._bones]
        if self._anatomy.head is None:
            shares[:, self._is_shape] = bones.max(1, keepdims=True)
        return shares

    def added(self, base: Array, change: Array, shares: Array) -> Array:
        """`base` with `shares` of an additive's `change`. All are `[animal, column]`."""
        return base + np.where(self._is_scale, base * (change - 1), change) * shares

    def channels(self, curves: Array) -> dict[Channel, Array]:
        """Each channel's `[..., width]` in `curves` `[..., column]`."""
        return {channel: curves[..., columns] for channel, columns in self._values.items()}

    def holds(self, curves: Array) -> dict[Channel, Array]:
        """`[...]` whether each channel that has Constant keys is being held."""
        return {channel: curves[..., column] > 0 for channel, column in self._flags.items()}

    def scales(self, curves: Array) -> Array | None:
        """`[..., bone, 3]` local scales; None if no clip scales a bone."""
        return bone_scales(self.channels(curves), len(self._anatomy.skeleton))

    def shapes(self, curves: Array) -> dict[str, Array]:
        """`[...]` the value of every shape key of the animal."""
        resting = {name: np.full(curves.shape[:-1], value, np.float32) for name, value in self._anatomy.shapes.items()}
        moving = self.channels(curves).items()
        return resting | {str(channel.target): values[..., 0] for channel, values in moving if channel.kind == "shape"}

    def adopted(self, state: State, other: "CurveTable") -> State:
        """A herd's `state`, with its curves moved from the columns of `other` to these."""
        if other._columns == self._columns:
            return state
        theirs = {column: at for at, column in enumerate(other._columns)}
        ours = [at for at, column in enumerate(self._columns) if column in theirs]
        sources = [theirs[self._columns[at]] for at in ours]

        def moved(curves: Array) -> Array:
            result = np.tile(self.rest, (len(curves), 1))
            result[:, ours] = curves[:, sources]
            return result

        return {
            owner: {
                name: moved(array) if name in _CURVE_ARRAYS and array.ndim == 2 else array
                for name, array in arrays.items()
            }
            for owner, arrays in state.items()
        }
