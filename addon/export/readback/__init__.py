"""Reading a written file back, without importing it, and comparing it with the clips that went in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....runtime import FootfallError, quat, rigid, scaling
from ....runtime.arrays import Array, length, normalize
from ....runtime.channels import Channel
from ...authoring.memo import Memo, stamp_of
from ...authoring.signals.stillness import moves
from ..animation import ROTATION, Morphs, to_matrices
from ..contents import Contents
from ..keys import LEAD, Keys
from .blend import read_blend
from .fbx import read_fbx
from .gltf import read_glb
from .reading import Posed, Reading, blocks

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


_compared = Memo[tuple[JointError, Array]]()


class _Probes(NamedTuple):
    """The moments at which a clip is compared."""

    seconds: Array
    first: Array
    """The key that each follows."""
    share: Array
    """Of the way to the next key."""
    exact: Array
    """Those that are on a key or just before a step, where every format must agree."""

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
    rest = read.matrices(read.rest, bones)[0]
    wanted_rest = (to_world @ rigid.to_matrix(skeleton.model_rest))[first:, :3]
    # The file's bones may have other axes than ours, but the same ones throughout.
    own_axes = np.linalg.inv(rest[..., :3]) @ wanted_rest[..., :3]
    judge = _Judge(path, contents, morphs, read, bones, own_axes, wanted_rest)
    file = repr((read.names, read.parents, bones)), np.array(read.rest), read.to_model
    setting = stamp_of((file, contents.file_skeleton, contents.anatomy.shapes, contents.fps, morphs, size))

    on_keys = length(rest[..., 3] - wanted_rest[..., 3]) / size
    worst = JointError(float(on_keys.max()), None, names[on_keys.argmax()], 0.0, 0.0)
    for name, at in probes.items():
        if name not in read.takes:
            raise _miswritten(path, f"clip '{name}' is missing or has another length")
        # A clip that went in and came out as it did last time is as far off as it was then.
        inputs = setting, keys[name], read.stored(name)
        error, own = _compared.get((path.name, name), inputs, partial(judge.compare, name, keys[name], at))
        worst, on_keys = max(worst, error, key=lambda each: each.share), np.maximum(on_keys, own)
    if not on_keys.max() < _BROKEN:
        bone = names[on_keys.argmax()]
        raise _miswritten(path, f"bone '{bone}' is {on_keys.max():.1%} of the body length out of place")
    return worst._replace(share_on_frames=float(on_keys.max()))


@dataclass(frozen=True, eq=False)
class _Judge:
    """Compares the takes of one file with their clips."""

    path: Path
    contents: Contents
    morphs: Morphs
    read: Reading
    nodes: list[int]
    """The file's node for each bone."""
    own_axes: Array
    """`[bone, 3, 3]` from the axes of the file's bones to ours."""
    rest: Array
    """`[bone, 3, 4]` ours, in the file's world."""

    def compare(self, name: str, keys: Keys, at: _Probes) -> tuple[JointError, Array]:
        """The clip's worst joint, and `[bone]` the worst of each on a key."""
        contents, take = self.contents, self.read.takes[name]()
        skeleton, first, _ = contents.file_skeleton
        if abs(take.seconds - at.seconds.max()) * contents.fps > _SAME_LENGTH:
            raise _miswritten(self.path, f"clip '{name}' is missing or has another length")
        found, wanted, names = self.read.posed(take.local), _wanted(contents, keys, at), skeleton.names[first:]
        errors, misshapen = np.empty((len(names), len(at.seconds))), np.empty(len(names))
        # Bones that hold still on one parent, in the file and in the clip, are compared together.
        groups: dict[tuple[int, ...], list[int]] = {}
        for bone, node in enumerate(self.nodes):
            rides = found.rides(node) and wanted.rides(first + bone)
            parents = self.read.parents[node], int(skeleton.parents[first + bone])
            groups.setdefault(parents if rides else (bone,), []).append(bone)
        for group in groups.values():
            for bones in (group[some] for some in blocks(len(group), len(at.seconds))):
                pair = found.siblings([self.nodes[b] for b in bones]), wanted.siblings([first + b for b in bones])
                errors[bones], misshapen[bones] = _apart(*pair, self.own_axes[bones], self.rest[bones], at)
        errors /= contents.anatomy.body_length * contents.size
        if not misshapen.max() < _OTHER_SHAPE:
            raise _miswritten(self.path, f"bone '{names[misshapen.argmax()]}' has another turn or scale in '{name}'")
        for mesh, key, curve in ((mesh, *pair) for mesh, curves in self.morphs.items() for pair in curves.items()):
            still = contents.anatomy.shapes.get(curve, 0.0)
            values = keys.samples.curves.get(Channel("shape", curve), np.full((len(keys.times), 1), still))
            if not np.abs(take.weights.get((mesh, key), still) - at.blended(values[:, 0])).max() < _OTHER_SHAPE:
                raise _miswritten(self.path, f"shape key '{key}' of '{mesh}' has another value in '{name}'")
        worst, probe = np.unravel_index(errors.argmax(), errors.shape)
        frame = round(float(at.seconds[probe]) * contents.fps, 2)
        return JointError(float(errors.max()), name, names[worst], frame, 0.0), errors[:, at.exact].max(1)


def _apart(found: Array, wanted: Array, own_axes: Array, rest: Array, at: _Probes) -> tuple[Array, Array]:
    """For `[bone, 4, probe, 3]`: `[bone, probe]` how far apart the joints are, and `[bone]` the axes at worst.

    The second is a share of their size.
    """
    offsets = np.square(found[:, 3] - wanted[:, 3])
    axes, wanted_axes = (each[:, :3].take(at.exact if each.shape[2] > 1 else [0], 2) for each in (found, wanted))
    turned = (own_axes.swapaxes(1, 2) @ axes.reshape(len(axes), 3, -1)).reshape(axes.shape)
    misses, least = np.abs(turned - wanted_axes), np.abs(rest[..., :3]).max((1, 2))
    # Axes count as no shorter than at rest, which settles it for all but a bone that is scaled up.
    if not (shares := misses.reshape(len(misses), -1).max(1) / least).max() < _OTHER_SHAPE:
        shares = (misses.max((1, 3)) / np.maximum(np.abs(wanted_axes).max((1, 3)), least[:, None])).max(1)
    return np.sqrt(offsets[..., 0] + offsets[..., 1] + offsets[..., 2]), shares


def _probes(seconds: Array) -> _Probes:
    spans = np.diff(seconds)
    intervals, steps = np.flatnonzero(spans), np.flatnonzero(spans == 0)
    first = np.concatenate([intervals.repeat(len(_SHARES)), steps - 1, [len(spans) - 1]])
    share = np.concatenate([np.tile(_SHARES, len(intervals)), np.ones(len(steps) + 1)])
    # Nothing is compared while a step is under way.
    leads_to_step = np.isin(first, steps - 1)
    share[leads_to_step] = share[leads_to_step].clip(0, np.maximum(1 - 2 * LEAD / spans[first[leads_to_step]], 0))
    is_exact = (share == 0) | (np.arange(len(share)) >= len(intervals) * len(_SHARES))
    return _Probes(seconds[first] + spans[first] * share, first, share, np.flatnonzero(is_exact))


def _wanted(contents: Contents, keys: Keys, at: _Probes) -> Posed:
    """The bones in the file's world."""
    skeleton, _, to_world = contents.file_skeleton
    poses, scales = keys.samples.poses, keys.samples.scales
    sizes = np.ones((*poses.shape[:2], 3), np.float32) if scales is None else scaling.floored(scales)
    values = np.dstack([scaling.to_inherited(skeleton, poses, scales), sizes])
    local, moving = list(to_matrices(values[0].astype(np.float64))[:, None]), np.flatnonzero(moves(values))
    for some in blocks(len(moving), len(at.first)):
        own = values[:, moving[some]].astype(np.float64)
        before, after = own[:-1], own[1:].copy()
        after[ROTATION] = quat.align(after[ROTATION], before[ROTATION])
        blended = before[at.first] + (after - before)[at.first] * at.share[:, None, None]
        blended[ROTATION] = normalize(blended[ROTATION])
        for bone, matrices in zip(moving[some], to_matrices(blended.swapaxes(0, 1)), strict=True):
            local[bone] = matrices
    return Posed(skeleton.parents.tolist(), local, to_world[:3])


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
