# SPDX-License-Identifier: MIT
"""A whole animal in one file: skeleton, anatomy, clips and graph. `docs/bundle.md` gives the layout."""

import json
import math
import os
import struct
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import curve_tracks, tracks
from .anatomy import FEET, Anatomy
from .channels import Channel
from .clip import CLIP_KINDS, MOST_FRAMES, Clip
from .errors import MALFORMED, FootfallError
from .files import scratch_folder, unwritable
from .graph.definition import Graph
from .graph.program import Program, compile_graph
from .herd import Herd
from .skeleton import Skeleton

SUFFIX = ".footfall"
VERSION = 2
LIMITS = {
    "bones": 1024,
    "clips": 1024,
    "frames in one clip": MOST_FRAMES,
    "curves and held channels": 8192,
    "nodes": 1024,
    "entries in one list of a node": 128,
    "bytes of description": 8 << 20,
    "bytes when unpacked": 256 << 20,
}

# Far above any real scale or shape value, and low enough that blends of them stay finite.
_LARGEST_CURVE = 1e9
_COLUMN_BYTES = 4
_MAGIC = b"FOOTFALL"
# Magic, version, bytes of the compressed description, bytes after this preamble, and their CRC-32.
_PREAMBLE = struct.Struct("<8sIIII")


@dataclass(frozen=True, eq=False)
class Bundle:
    """`Herd(bundle.program)` plays it."""

    anatomy: Anatomy
    clips: tuple[Clip, ...]
    graph: Graph

    @cached_property
    def program(self) -> Program:
        return compile_graph(self.graph, self.anatomy, self.clips)


class StoredClip(NamedTuple):
    size: int
    """Bytes that its poses and curves take in the file."""
    loss: float
    """The farthest that storing moved a joint or the skin, in body lengths."""


def save_bundle(bundle: Bundle, path: str | os.PathLike[str]) -> dict[str, StoredClip]:
    """Write the file whole or not at all, and say what became of each clip. The graph must compile."""
    anatomy, path = bundle.anatomy, Path(path)
    entries = [
        {
            **clip.metadata(),
            "recipe": {},
            "frames": clip.frames,
            "curves": _listed(clip.curves),
            "holds": _listed(clip.holds),
        }
        for clip in bundle.clips
    ]
    description = {
        "skeleton": anatomy.skeleton.to_json(),
        "anatomy": anatomy.to_json(),
        "graph": bundle.graph.to_json(),
        "levers": tracks.levers(anatomy).tolist(),
        "clips": entries,
    }
    _check_clips(anatomy, bundle.clips)
    try:
        _check_sizes(description)
    except ValueError as error:
        raise FootfallError(f"A clip was made for another skeleton ({error}). Bake it again.") from error
    Herd(bundle.program)
    blocks, stored = [], {}
    for clip, entry in zip(bundle.clips, entries, strict=True):
        packed = tracks.pack(anatomy, clip)
        blocks.append(zlib.compress(curve_tracks.pack(clip) + packed.data, zlib.Z_BEST_COMPRESSION))
        entry |= {"step": packed.step, "bytes": len(blocks[-1])}
        stored[clip.name] = StoredClip(len(blocks[-1]), packed.loss)
    text = json.dumps(description, separators=(",", ":"), default=lambda number: number.tolist()).encode()
    _limit("bytes of description", len(text))
    head = zlib.compress(text, zlib.Z_BEST_COMPRESSION)
    body = b"".join([head, *blocks])
    data = _PREAMBLE.pack(_MAGIC, VERSION, len(head), len(body), zlib.crc32(body)) + body
    try:
        with scratch_folder(path.parent) as scratch:
            (scratch / path.name).write_bytes(data)
            (scratch / path.name).replace(path)
    except OSError as error:
        raise unwritable(path, error) from error
    return stored


def load_bundle(path: str | os.PathLike[str]) -> Bundle:
    """Read a bundle that is known to play. Anything else raises `FootfallError`; nothing in the file is run."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            bundle = _decoded(*_read(Path(path)))
            Herd(bundle.program).step()
    except FootfallError as error:
        raise FootfallError(f"Cannot load '{path}'. {error}") from error
    except OSError as error:
        raise FootfallError(f"Cannot load '{path}' ({error.strerror}). Check the path.") from error
    except (*MALFORMED, zlib.error) as error:
        raise FootfallError(f"Cannot load '{path}'. {_damaged('its contents do not fit together')}") from error
    return bundle


def _read(path: Path) -> tuple[bytes, bytes]:
    """The compressed description, and the clips' blocks."""
    if path.exists() and not path.is_file():
        raise FootfallError(f"It is not a file. Give the path of a {SUFFIX} file.")
    with path.open("rb") as file:
        preamble = file.read(_PREAMBLE.size)
        if not _MAGIC.startswith(preamble[: len(_MAGIC)]):
            raise FootfallError(f"It is not a Footfall bundle. Write one with `footfall bake FILE -o NAME{SUFFIX}`.")
        _require(len(preamble) == _PREAMBLE.size, "it is cut short")
        _, version, head, size, checksum = _PREAMBLE.unpack(preamble)
        if version > VERSION:
            raise FootfallError(f"It is of version {version}, and this Footfall reads {VERSION}. Update Footfall.")
        _limit("bytes when unpacked", size)
        body = file.read(size + 1)
    _require(len(body) >= size, "it is cut short")
    _require(version > 0 and len(body) == size and zlib.crc32(body) == checksum, "its checksum is wrong")
    return body[:head], body[head:]


def _decoded(head: bytes, blocks: bytes) -> Bundle:
    text = _inflated(head, LIMITS["bytes of description"])
    description = json.loads(text, parse_float=_finite, parse_constant=_finite)
    _check_sizes(description)
    anatomy = Anatomy.from_json(Skeleton.from_json(description["skeleton"]), description["anatomy"])
    if fault := anatomy.fault():
        raise _damaged(fault)
    levers = np.array(description["levers"], float).reshape(len(anatomy.skeleton))
    clips, start = [], 0
    for entry in description["clips"]:
        frames, step, end = entry.pop("frames"), entry.pop("step"), start + entry.pop("bytes")
        curves, holds = _channels(entry, len(levers))
        split = curve_tracks.size(frames, curves, holds)
        data = _inflated(blocks[start:end], split + tracks.largest_size(frames, len(levers)))
        metadata = {key: value for key, value in entry.items() if key not in ("curves", "holds")}
        poses = tracks.unpack(data[split:], frames, levers, float(step))
        clips.append(Clip.from_metadata(metadata, poses, **curve_tracks.unpack(data[:split], frames, curves, holds)))
        start = end
    _check_clips(anatomy, tuple(clips))
    return Bundle(anatomy, tuple(clips), Graph.from_json(description["graph"]))


def _listed(channels: Iterable[Channel]) -> list[tuple[str, int | str]]:
    return [(kind, target if isinstance(target, str) else int(target)) for kind, target in channels]


def _channels(entry: dict[str, Any], bones: int) -> tuple[list[Channel], list[Channel]]:
    """A clip's curves and its held channels. Version 1 has neither."""
    return (
        curve_tracks.channels_from(entry.get("curves", ()), bones, ("scale", "shape")),
        curve_tracks.channels_from(entry.get("holds", ()), bones),
    )


def _inflated(block: bytes, most: int) -> bytes:
    stream = zlib.decompressobj()
    data = stream.decompress(block, most + 1)
    _require(stream.eof and len(data) <= most, f"a part of it does not end within {most:,} bytes")
    return data


def _finite(text: str) -> float:
    _require(math.isfinite(number := float(text)), "it holds a number that is not finite")
    return number


def _check_sizes(description: dict[str, Any]) -> None:
    """Comes before anything is unpacked, since a few bytes can stand for any number of constant tracks."""
    bones, nodes = len(description["skeleton"]["names"]), description["graph"]["nodes"]
    frames = [entry["frames"] for entry in description["clips"]]
    _require(all(type(count) is int and count > 0 for count in frames), "a clip has no frames")
    _limit("bones", bones)
    _limit("clips", len(frames))
    _limit("frames in one clip", max(frames, default=0))
    _limit("nodes", len(nodes))
    lists = (value for node in nodes for value in node.values() if isinstance(value, list | tuple))
    _limit("entries in one list of a node", max(map(len, lists), default=0))
    # Compiling skins the soles in every frame.
    widest = max(bones, sum(map(len, description["anatomy"]["soles"]["points"])) // 2)
    channels = [_channels(entry, bones) for entry in description["clips"]]
    curves, holds = ({channel for pair in channels for channel in pair[part]} for part in range(2))
    _limit("curves and held channels", len(curves) + len(holds))
    # Compiled, every clip has the columns of all, and one with holds has two rows for each frame.
    row = _COLUMN_BYTES * (sum(channel.width for channel in curves) + len(holds))
    sizes = (tracks.largest_size(count, widest) + (count + 1) * row for count in frames)
    _limit("bytes when unpacked", sum(size * (1 + bool(held)) for size, (_, held) in zip(sizes, channels, strict=True)))


def _check_clips(anatomy: Anatomy, clips: tuple[Clip, ...]) -> None:
    for name, uses in Counter(clip.name for clip in clips).items():
        if uses > 1:
            raise FootfallError(f"Two clips are called '{name}'. Rename one.")
    for clip in clips:
        if clip.poses.shape[1] != len(anatomy.skeleton):
            raise FootfallError(f"Clip '{clip.name}' was made for another skeleton. Bake it again.")
        numbers = [clip.speed, clip.turn_rate, *(phase for phase, _ in clip.events)]
        numbers += [lift - land for spans in clip.contacts for land, lift in spans]
        words = [clip.name, clip.gait or "", clip.variant or "", *(name for _, name in clip.events)]
        is_whole = all(map(math.isfinite, numbers)) and all(isinstance(word, str) for word in words)
        is_whole &= clip.kind in CLIP_KINDS
        is_whole &= all(np.abs(values).max() < _LARGEST_CURVE for values in clip.curves.values())
        _require(is_whole and len(clip.contacts) == len(FEET), f"clip '{clip.name}' is described wrongly")


def _limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise FootfallError(
            f"A bundle can have {LIMITS[what]:,} {what}, and this one has {count:,}. Export less of the animal."
        )


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise _damaged(fault)


def _damaged(fault: str) -> FootfallError:
    return FootfallError(f"The bundle is damaged: {fault}. Copy or export it again.")
