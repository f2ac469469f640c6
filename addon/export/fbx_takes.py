"""The takes of an FBX, written from arrays in the layout that Blender's exporter uses."""

from collections import Counter
from collections.abc import Sequence
from itertools import count

import numpy as np

from ...runtime.arrays import Array
from . import fbx
from .animation import TO_Y_UP, Animation, Take, in_file_frames
from .euler import euler_tracks
from .fbx import ROTATION, SCALING, TRANSLATION, Document, Element, child
from .keys import Tracks, tracks_of

_KINDS = (b"AnimationStack", b"AnimationLayer", b"AnimationCurveNode", b"AnimationCurve")
_LETTERS = {ROTATION: b"R", TRANSLATION: b"T", SCALING: b"S"}
_KEY_VERSION = 4008
_AUTO_TANGENTS, _OWN_BROKEN_TANGENTS = 0x6100, 0xC00
# Two tangent weights of a third, packed into the bits of one float.
_PLAIN_WEIGHTS = np.array(0x0D050D05, np.uint32).view(np.float32)
_CENTIMETRES = 100


def replace_takes(document: Document, animation: Animation) -> None:
    """The document must have been written with a take, so that it has the templates for one."""
    by_name = {node: at for at, node in enumerate(zip(document.names, document.is_bone, strict=True))}
    ours = [by_name[name, at < animation.bones] for at, name in enumerate(animation.names)]
    units = _CENTIMETRES / document.header[b"UnitScaleFactor"][0]
    to_file = (TO_Y_UP if document.header[b"UpAxis"] == [1] else np.eye(4)) @ np.diag([units, units, units, 1])
    shapes = [
        (geometry, key.encode(), channel, curve)
        for mesh, geometry, key, channel in document.shape_keys()
        if (curve := animation.morphs.get(mesh, {}).get(key)) in animation.shaped
    ]
    writer = _TakeWriter(document)
    for take in in_file_frames(animation, ours, document.parents, fbx.local_matrices(document.rest), to_file):
        writer.begin(take)
        for channel, (keyed, values) in zip(_LETTERS, animation.parts(take), strict=True):
            for found in map(Tracks.with_leads, tracks_of(take.times, values, channel == ROTATION)):
                for tracks, extra in euler_tracks(found) if channel == ROTATION else [(found, None)]:
                    owners = [document.nodes[ours[node]] for node in keyed[tracks.targets]]
                    writer.add_transforms(owners, channel, tracks, extra)
        for geometry, key, shape, curve in shapes:
            (tracks,) = tracks_of(take.times, 100 * take.weights[curve][:, None, None])
            # Blender keys a shape on its channel and on its mesh alike.
            for owner, name in ((shape, fbx.WEIGHT), (geometry, key)):
                writer.add_weight(owner, name, tracks.with_leads())
    writer.finish()


class _TakeWriter:
    """Takes the animation out of a document, and puts in what it is given."""

    def __init__(self, document: Document) -> None:
        self._root = document.root
        self._objects, self._links, self._takes = (
            child(self._root, kind).elems for kind in (b"Objects", b"Connections", b"Takes")
        )
        self._objects[:] = [element for element in self._objects if element.id not in _KINDS]
        kept = {element.props[0] for element in self._objects}
        self._links[:] = [link for link in self._links if link.props[1] in kept]
        self._takes[:] = [element for element in self._takes if element.id != b"Take"]
        self._free_keys = (key for key in count(1_000_000) if key not in kept)
        self._layer = 0

    def begin(self, take: Take) -> None:
        name, end = take.name.encode(), int(_ticks(take.times)[-1])
        stops = [_property(stop, b"KTime", b"Time", b"", end) for stop in (b"LocalStop", b"ReferenceStop")]
        stack = self._add(b"AnimationStack", name, b"AnimStack", [Element(b"Properties70", [], b"", stops)])
        self._layer = self._add(b"AnimationLayer", name, b"AnimLayer", [])
        self._link(self._layer, stack)
        spans = [Element(span, [0, end], b"LL") for span in (b"LocalTime", b"ReferenceTime")]
        self._takes.append(Element(b"Take", [name], b"S", [Element(b"FileName", [name + b".tak"], b"S"), *spans]))

    def add_transforms(self, owners: Sequence[int], channel: bytes, tracks: Tracks, extra: Array | None) -> None:
        """`extra` is as in `EulerTracks`."""
        values, ticks, plain = tracks.values, _ticks(tracks.times), _attributes(tracks.held)
        is_curved = np.zeros(len(owners), bool)
        if extra is not None:
            slopes = (np.diff(values, axis=0)[..., None] + extra) / np.diff(tracks.times)[:, None, None, None]
            slopes[tracks.held] = 0
            is_curved = extra.any((0, 2, 3))
        for at, owner in enumerate(owners):
            group = self._add_group(owner, channel, _LETTERS[channel], fbx.AXES, values[0, at])
            for axis, name in enumerate(fbx.AXES):
                attributes = _attributes(tracks.held, slopes[:, at, axis]) if is_curved[at] else plain
                self._add_curve(group, name, ticks, values[:, at, axis], attributes)

    def add_weight(self, owner: int, name: bytes, tracks: Tracks) -> None:
        values = tracks.values[:, 0, 0]
        group = self._add_group(owner, name, name, [b"d|" + name], values[:1])
        self._add_curve(group, b"d|" + name, _ticks(tracks.times), values, _attributes(tracks.held))

    def finish(self) -> None:
        """Bring the counts of the definitions up to date."""
        definitions, counts = child(self._root, b"Definitions"), Counter(element.id for element in self._objects)
        for definition in (each for each in definitions.elems if each.id == b"ObjectType" and each.props[0] in _KINDS):
            users = child(definition, b"Count").props
            child(definitions, b"Count").props[0] += counts[definition.props[0]] - users[0]
            users[0] = counts[definition.props[0]]

    def _add_group(self, owner: int, channel: bytes, name: bytes, parts: Sequence[bytes], values: Array) -> int:
        rows = [
            _property(part, b"Number", b"", b"A", value) for part, value in zip(parts, values.tolist(), strict=True)
        ]
        group = self._add(b"AnimationCurveNode", name, b"AnimCurveNode", [Element(b"Properties70", [], b"", rows)])
        self._link(group, self._layer)
        self._link(group, owner, channel)
        return group

    def _add_curve(self, group: int, part: bytes, ticks: Array, values: Array, attributes: list[Element]) -> None:
        keys = [
            Element(b"Default", [float(values[0])], b"D"),
            Element(b"KeyVer", [_KEY_VERSION], b"I"),
            Element(b"KeyTime", [ticks], b"l"),
            Element(b"KeyValueFloat", [values.astype(np.float32)], b"f"),
        ]
        self._link(self._add(b"AnimationCurve", b"", b"AnimCurve", keys + attributes), group, part)

    def _add(self, kind: bytes, name: bytes, family: bytes, children: list[Element]) -> int:
        key = next(self._free_keys)
        self._objects.append(Element(kind, [key, name + b"\x00\x01" + family, b""], b"LSS", children))
        return key

    def _link(self, key: int, owner: int, channel: bytes = b"") -> None:
        link = ([b"OP", key, owner, channel], b"SLLS") if channel else ([b"OO", key, owner], b"SLL")
        self._links.append(Element(b"C", *link))


def _ticks(seconds: Array) -> Array:
    return np.round(seconds * fbx.TICKS_A_SECOND).astype(np.int64)


def _property(name: bytes, kind: bytes, label: bytes, flags: bytes, value: float) -> Element:
    return Element(b"P", [name, kind, label, flags, value], b"SSSSL" if isinstance(value, int) else b"SSSSD")


def _attributes(held: Array, slopes: Array | None = None) -> list[Element]:
    """How a curve leaves each key. `slopes` `[key - 1, 2]`, at both ends of each interval, make it cubic."""
    moving = fbx.LINEAR | _AUTO_TANGENTS if slopes is None else fbx.CUBIC | _OWN_BROKEN_TANGENTS
    flags = np.where(np.append(held, False), fbx.CONSTANT, moving).astype(np.int32)
    data = np.zeros((len(flags), 4), np.float32)
    data[:-1, :2], data[:, 2] = 0 if slopes is None else slopes, _PLAIN_WEIGHTS
    # Keys in a row that agree share one entry.
    firsts = np.flatnonzero(np.diff(flags, prepend=0)) if slopes is None else np.arange(len(flags))
    return [
        Element(b"KeyAttrFlags", [flags[firsts]], b"i"),
        Element(b"KeyAttrDataFloat", [data[firsts].ravel()], b"f"),
        Element(b"KeyAttrRefCount", [np.diff(firsts, append=len(flags)).astype(np.int32)], b"i"),
    ]
