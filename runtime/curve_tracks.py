# SPDX-License-Identifier: MIT
"""A clip's curves and holds as bytes, without loss. `docs/bundle.md` gives the layout."""

from collections.abc import Sequence
from typing import Any, get_args, get_type_hints

import numpy as np

from .channels import Channel, Channels
from .clip import Clip

_KINDS = get_args(get_type_hints(Channel)["kind"])
_NUMBER = np.dtype("<f4")


def channels_from(listed: Any, bones: int, kinds: Sequence[str] = _KINDS) -> list[Channel]:
    """From JSON `[kind, target]` pairs. Raises `ValueError` unless each is a different channel of one of `kinds`."""
    channels = [Channel(*pair) for pair in listed]
    for kind, target in channels:
        is_known = isinstance(target, str) if kind == "shape" else type(target) is int and 0 <= target < bones
        if kind not in kinds or not is_known:
            raise ValueError(f"no such channel: {kind} of {target}")
    if len(set(channels)) < len(channels):
        raise ValueError("a channel is listed twice")
    return channels


def size(frames: int, curves: Sequence[Channel], holds: Sequence[Channel]) -> int:
    """Bytes that `pack` gives."""
    return (frames + 1) * sum(channel.width for channel in curves) * _NUMBER.itemsize + -(-frames * len(holds) // 8)


def pack(clip: Clip) -> bytes:
    numbers = np.concatenate([[], *(values.T.ravel() for values in clip.curves.values())]).astype(_NUMBER)
    flags = np.array(list(clip.holds.values()), bool)
    return numbers.view(np.uint8).reshape(-1, _NUMBER.itemsize).T.tobytes() + np.packbits(flags).tobytes()


def unpack(data: bytes, frames: int, curves: Sequence[Channel], holds: Sequence[Channel]) -> dict[str, Channels]:
    """`Clip.curves` and `Clip.holds`, by those names. Raises `ValueError` if `data` is of another size."""
    if len(data) != size(frames, curves, holds):
        raise ValueError("the curves are of another size")
    planes, bits = np.split(np.frombuffer(data, np.uint8), [size(frames, curves, ())])
    tracks = planes.reshape(_NUMBER.itemsize, -1).T.copy().view(_NUMBER).reshape(-1, frames + 1)
    ends = np.cumsum([channel.width for channel in curves], dtype=int)
    flags = np.unpackbits(bits, count=frames * len(holds)).reshape(-1, frames)
    return {
        "curves": {channel: tracks[end - channel.width : end].T for channel, end in zip(curves, ends, strict=True)},
        "holds": dict(zip(holds, flags, strict=True)),
    }
