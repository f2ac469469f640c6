"""Reading a written file back, without importing it, and comparing it with the clips that went in."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....runtime import FootfallError, rigid, scaling
from ....runtime.arrays import Array, length
from ....runtime.channels import Channel
from ..animation import Morphs
from ..contents import Contents
from ..keys import LEAD, Keys
from .blend import read_blend
from .fbx import read_fbx
from .gltf import read_glb
from .reading import Reading

TOLERANCE = 1e-3
"""Of the body length. A larger error is worth a note."""

_READERS = {".glb": read_glb, ".fbx": read_fbx, ".blend": read_blend}
_SHARES = np.arange(4) / 4
# Of the body length. A joint that is further off on a key was not written as it was given.
_BROKEN = 1e-2
# The same for a bone's axes, as a share of their length, and for a shape key's weight.
_OTHER_SHAPE = 2e-2
_SAME_LENGTH = 0.01  # frames


class JointError(NamedTuple):
    """The worst of a file. Shares are of the body length."""

    share: float
    clip: str | None
    """None for the rest pose."""
    bone: str
    frame: float
    share_on_frames: float


class _Probes(NamedTuple):
    """The moments at which a clip is compared."""

    seconds: Array
    first: Array
    """The key that each follows."""
    share: Array
    """Of the way to the next key."""
    is_exact: Array
    """Whether it is on a key or just before a step, where every format must agree."""

    def blended(self, values: Array) -> Array:
        share = self.share.reshape(-1, *[1] * (values.ndim - 1))
        return values[self.first] * (1 - share) + values[self.first + 1] * share


def worst_error(path: Path, contents: Contents, clips: Sequence[str], morphs: Morphs) -> JointError:
    """Compare `clips` on every key and at the quarters between, as the format itself interpolates.

    Raises if a key or a step has another place, turn, scale or weight than it was given.
    """
    skeleton, first, to_world = contents.file_skeleton
    keys = {clip.name: own for clip, own in zip(contents.clips, contents.keys, strict=True) if clip.name in clips}
    probes = {name: _probes(own.times) for name, own in keys.items()}
    read = _READERS[path.suffix.lower()](path, {name: own.seconds for name, own in probes.items()})
    bones, names = _bones(path, read, contents), skeleton.names[first:]
    size = contents.anatomy.body_length * contents.size
    rest, wanted_rest = read.matrices(read.rest, bones), (to_world @ rigid.to_matrix(skeleton.model_rest))[first:, :3]
    # The file's bones may have other axes than ours, but the same ones throughout.
    own_axes = np.linalg.inv(rest[..., :3]) @ wanted_rest[..., :3]

    errors: dict[str | None, Array] = {None: length(rest[..., 3] - wanted_rest[..., 3]) / size}
    on_keys = errors[None].max(0)
    for name, at in probes.items():
        take, samples = read.takes.get(name), keys[name].samples
        if take is None or abs(take.seconds - at.seconds.max()) * contents.fps > _SAME_LENGTH:
            raise _miswritten(path, f"clip '{name}' is missing or has another length")
        found, wanted = read.matrices(take.local, bones), _wanted(contents, keys[name], at)
        errors[name] = length(found[..., 3] - wanted[..., 3]) / size
        on_keys = np.maximum(on_keys, errors[name][at.is_exact].max(0))
        axes, wanted_axes = found[at.is_exact][..., :3] @ own_axes, wanted[at.is_exact][..., :3]
        sizes = np.maximum(np.abs(wanted_axes).max((2, 3)), np.abs(wanted_rest[..., :3]).max((1, 2)))
        misshapen = (np.abs(axes - wanted_axes).max((2, 3)) / sizes).max(0)
        if not misshapen.max() < _OTHER_SHAPE:
            raise _miswritten(path, f"bone '{names[misshapen.argmax()]}' has another turn or scale in '{name}'")
        for mesh, key, curve in ((mesh, *pair) for mesh, curves in morphs.items() for pair in curves.items()):
            still = contents.anatomy.shapes.get(curve, 0.0)
            values = samples.curves.get(Channel("shape", curve), np.full((len(samples.poses), 1), still))
            if not np.abs(take.weights.get((mesh, key), still) - at.blended(values[:, 0])).max() < _OTHER_SHAPE:
                raise _miswritten(path, f"shape key '{key}' of '{mesh}' has another value in '{name}'")
    if not on_keys.max() < _BROKEN:
        bone = names[on_keys.argmax()]
        raise _miswritten(path, f"bone '{bone}' is {on_keys.max():.1%} of the body length out of place")
    worst = max(errors, key=lambda name: errors[name].max())
    probe, bone_at = np.unravel_index(errors[worst].argmax(), errors[worst].shape)
    frame = 0.0 if worst is None else round(float(probes[worst].seconds[probe]) * contents.fps, 2)
    return JointError(float(errors[worst].max()), worst, names[bone_at], frame, float(on_keys.max()))


def _probes(times: Array) -> _Probes:
    spans = np.diff(times)
    intervals, steps = np.flatnonzero(spans), np.flatnonzero(spans == 0)
    first = np.concatenate([intervals.repeat(len(_SHARES)), steps - 1, [len(spans) - 1]])
    share = np.concatenate([np.tile(_SHARES, len(intervals)), np.ones(len(steps) + 1)])
    # Nothing is compared while a step is under way.
    leads_to_step = np.isin(first, steps - 1)
    share[leads_to_step] = share[leads_to_step].clip(0, np.maximum(1 - 2 * LEAD / spans[first[leads_to_step]], 0))
    is_exact = (share == 0) | (np.arange(len(share)) >= len(intervals) * len(_SHARES))
    return _Probes(times[first] + spans[first] * share, first, share, is_exact)


def _wanted(contents: Contents, keys: Keys, at: _Probes) -> Array:
    """`[probe, bone, 3, 4]` in the file's world."""
    skeleton, first, to_world = contents.file_skeleton
    scales = keys.samples.scales
    local = scaling.to_inherited(skeleton, keys.samples.poses.astype(np.float64), scales)
    local = rigid.blend(local[at.first], local[at.first + 1], at.share[:, None])
    scales = None if scales is None else at.blended(scaling.floored(scales))
    model = scaling.model_matrices(skeleton, scaling.from_inherited(skeleton, local, scales), scales)
    return to_world[:3] @ model[:, first:]


def _bones(path: Path, read: Reading, contents: Contents) -> list[int]:
    """The file's node for each bone, once it is known that they hang together as they should."""
    skeleton, first, _ = contents.file_skeleton
    nodes: dict[int, int] = {}
    for bone, name in list(enumerate(skeleton.names))[first:]:
        named = [node for node, other in enumerate(read.names) if other == name]
        found = [node for node in named if read.is_bone[node]] or named
        if len(found) != 1:
            raise _miswritten(path, f"bone '{name}' is missing or doubled")
        nodes[bone], parent = found[0], int(skeleton.parents[bone])
        if parent >= first and read.parents[found[0]] != nodes[parent]:
            raise _miswritten(path, f"bone '{name}' has another parent")
    return list(nodes.values())


def _miswritten(path: Path, fault: str) -> FootfallError:
    return FootfallError(
        f"'{path.name}' did not read back as it was written: {fault}. Nothing was saved. "
        "Turn off other add-ons that act on exports or frame changes, or try another format."
    )
