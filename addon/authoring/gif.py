"""An animated GIF from arrays of pixels, since Blender's encoders have none."""

import struct
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from ...runtime.arrays import Array

MOST_FPS = 50
"""Viewers slow down a GIF that is any faster."""

_COLOURS = 256
_CLEAR, _END, _FIRST_CODE, _CODES = 256, 257, 258, 4096
_BLOCK = 255
# Bits of each channel that tell colours apart.
_BITS = 6
_LOOP_FOREVER = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"


def choose_palette(frames: Iterable[Array]) -> Array:
    """`[256, 3]` bytes for some `[row, column, 3]` frames, by splitting the widest cluster of colours."""
    pixels = np.concatenate([frame.reshape(-1, 3) for frame in frames])
    _, cluster, counts = np.unique(_keys(pixels), return_inverse=True, return_counts=True)
    colours = np.stack([np.bincount(cluster, channel) for channel in pixels.T], axis=1) / counts[:, None]
    boxes = [np.arange(len(colours))]
    # By the root of the count, so that a wide floor does not take the colours from a small animal.
    spreads = [np.inf if len(colours) > 1 else 0.0]
    while len(boxes) < _COLOURS and max(spreads) > 0:
        widest = int(np.argmax(spreads))
        box, _ = boxes.pop(widest), spreads.pop(widest)
        channel = colours[box, np.ptp(colours[box], axis=0).argmax()]
        is_low = channel < (channel.min() + channel.max()) / 2
        for half in (box[is_low], box[~is_low]):
            boxes.append(half)
            spreads.append(float(colours[half].var(0).sum() * np.sqrt(counts[half]).sum()))
    means = [np.average(colours[box], axis=0, weights=counts[box]) for box in boxes]
    return np.resize(np.rint(means), (_COLOURS, 3)).astype(np.uint8)


def write_gif(file: BinaryIO, frames: Iterable[Array], palette: Array, fps: float) -> None:
    """Write `[row, column, 3]` frames of bytes, top row first, as a loop. Only one is in memory at a time."""
    nearest = np.full(1 << 3 * _BITS, -1, np.int16)
    for number, frame in enumerate(frames):
        height, width, _ = frame.shape
        if not number:
            file.write(b"GIF89a" + struct.pack("<HHBBB", width, height, 0xF7, 0, 0) + palette.tobytes() + _LOOP_FOREVER)
        pixels = frame.reshape(-1, 3)
        keys = _keys(pixels)
        unseen = np.flatnonzero(nearest[keys] < 0)
        new, first = np.unique(keys[unseen], return_index=True)
        colours = palette.astype(np.int32)
        nearest[new] = ((colours**2).sum(1) - 2 * pixels[unseen[first]].astype(np.int32) @ colours.T).argmin(1)
        # Delays are whole hundredths of a second. Rounding the running total keeps the length true.
        delay = round((number + 1) * 100 / fps) - round(number * 100 / fps)
        file.write(struct.pack("<4BHBB", 0x21, 0xF9, 4, 0, min(delay, 0xFFFF), 0, 0))
        file.write(struct.pack("<B4HBB", 0x2C, 0, 0, width, height, 0, 8))
        data = _packed(_compressed(nearest[keys].astype(np.uint8).tobytes()))
        blocks = (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
        file.write(b"".join(bytes([len(block)]) + block for block in blocks) + b"\0")
    file.write(b";")


def _keys(pixels: Array) -> Array:
    red, green, blue = (pixels >> (8 - _BITS)).astype(np.int32).T
    return (red << _BITS | green) << _BITS | blue


def _compressed(indices: bytes) -> list[int]:
    """LZW codes."""
    table: dict[int, int] = {}
    codes, run = [_CLEAR], indices[0]
    for index in indices[1:]:
        key = run << 8 | index
        if key in table:
            run = table[key]
            continue
        codes.append(run)
        table[key], run = _FIRST_CODE + len(table), index
        if _FIRST_CODE + len(table) == _CODES:
            codes.append(_CLEAR)
            table.clear()
    return [*codes, run, _END]


def _packed(codes: list[int]) -> bytes:
    """Each code takes as many bits as the largest that the table could hold by then, lowest bit first."""
    array, position = np.array(codes), np.arange(len(codes))
    last_clear = np.maximum.accumulate(np.where(array == _CLEAR, position, 0))
    largest = _END + np.append(0, (position - last_clear)[:-1])
    widths = np.minimum(np.frexp(largest)[1], _CODES.bit_length() - 1)
    bits = np.arange(widths.max())
    return np.packbits((array[:, None] >> bits & 1)[bits < widths[:, None]], bitorder="little").tobytes()
