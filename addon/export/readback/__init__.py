"""Reading a written file back, without importing it, and comparing its joints with the clips that went in."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....runtime import Anatomy, Clip, FootfallError
from ....runtime.arrays import length
from .blend import read_blend
from .fbx import read_fbx
from .gltf import read_glb

TOLERANCE = 1e-3
"""Of the body length. A larger error is worth a note."""

_READERS = {".glb": read_glb, ".fbx": read_fbx, ".blend": read_blend}
_SAMPLES_A_FRAME = 4
# Of the body length. A joint that is further off on a key was not written as it was given.
_BROKEN = 1e-2
_SAME_LENGTH = 0.01  # frames


class JointError(NamedTuple):
    """The worst of a file. Shares are of the body length."""

    share: float
    clip: str | None
    """None for the rest pose."""
    bone: str
    frame: float
    share_on_frames: float


def worst_error(path: Path, anatomy: Anatomy, clips: Sequence[Clip]) -> JointError:
    """Compare on every frame and at the quarters between, as the format itself interpolates."""
    skeleton = anatomy.skeleton
    frames = {clip.name: np.arange(clip.frames * _SAMPLES_A_FRAME + 1) / _SAMPLES_A_FRAME for clip in clips}
    read = _READERS[path.suffix.lower()](path, {clip.name: frames[clip.name] / clip.fps for clip in clips})
    for name, parent in zip(skeleton.names, skeleton.parents, strict=True):
        if read.names.count(name) != 1:
            raise _miswritten(path, f"bone '{name}' is missing or doubled")
        if parent >= 0 and read.names[read.parents[read.names.index(name)]] != skeleton.names[parent]:
            raise _miswritten(path, f"bone '{name}' has another parent")
    bones = [read.names.index(name) for name in skeleton.names]

    pairs: dict[str | None, np.ndarray] = {None: read.joints(read.rest)[:, bones] - skeleton.model_rest[:, 4:]}
    for clip in clips:
        take = read.takes.get(clip.name)
        if take is None or abs(take.seconds - clip.duration) * clip.fps > _SAME_LENGTH:
            raise _miswritten(path, f"clip '{clip.name}' is missing or has another length")
        wanted = skeleton.to_model(clip.sample(frames[clip.name] / clip.frames).astype(np.float64))
        pairs[clip.name] = read.joints(take.local)[:, bones] - wanted[..., 4:]
    errors = {name: length(offsets) / anatomy.body_length for name, offsets in pairs.items()}
    on_frames = float(np.max([shares[::_SAMPLES_A_FRAME].max() for shares in errors.values()]))
    worst = max(errors, key=lambda name: errors[name].max())
    sample, bone = np.unravel_index(errors[worst].argmax(), errors[worst].shape)
    if not on_frames < _BROKEN:
        raise _miswritten(path, f"bone '{skeleton.names[bone]}' is {on_frames:.1%} of the body length out of place")
    frame = int(sample) / _SAMPLES_A_FRAME
    return JointError(float(errors[worst].max()), worst, skeleton.names[bone], frame, on_frames)


def _miswritten(path: Path, fault: str) -> FootfallError:
    return FootfallError(
        f"'{path.name}' did not read back as it was written: {fault}. Nothing was saved. "
        "Turn off other add-ons that act on exports or frame changes, or try another format."
    )
