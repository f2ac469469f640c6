"""Animals and clips as compact JSON, and the page that carries it."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, Array
from ....runtime.clip import Clip
from ....runtime.scaling import model_matrices
from ..analysis.strides import strides_of
from ..chart import pieces
from ..timing.travel import headings, with_root_motion
from .figure import Figure

VERSION = 1

_FOLDER = Path(__file__).parent
_SCRIPTS = ("scene.js", "page.js")
_MOST_FRAMES = 1800
_INT16 = 32767
_GAMMA = 2.2
_UNSCALED = 1e-3


def page(title: str, characters: Sequence[dict[str, Any]]) -> str:
    """Each character has a `name`, and either an `error` or the keys of `animal_data` with `clips` and `facts`."""
    script = "\n".join((_FOLDER / name).read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps({"version": VERSION, "title": title, "characters": characters}, separators=(",", ":"))
    return Template((_FOLDER / "page.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        style=(_FOLDER / "page.css").read_text("utf-8"),
        # Only `<` can end the element that holds the data.
        data=data.replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def animal_data(anatomy: Anatomy, figure: Figure) -> dict[str, Any]:
    """The figure and its bind pose. Its vertices must be few enough for 16-bit indices."""
    skin = figure.skin
    return {
        "bones": len(anatomy.skeleton),
        "hip_height": anatomy.hip_height,
        "unbind": _scaled(rigid.inverse(anatomy.skeleton.model_rest)),
        "points": _scaled(skin.points),
        "joints": _packed(skin.bones, "<u2"),
        "weights": _packed(np.round(skin.weights * 255), "u1"),
        "triangles": _packed(figure.triangles, "<u2"),
        "colours": _packed(np.round(np.clip(figure.colours, 0, 1) ** (1 / _GAMMA) * 255), "u1"),
        "shapes": [_shape(name, offsets, anatomy.shapes.get(name, 0.0)) for name, offsets in figure.shapes.items()],
    }


def _shape(name: str, offsets: Array, rest: float) -> dict[str, Any]:
    moved = np.flatnonzero(offsets.any(1))
    return {"name": name, "rest": rest, "vertices": _packed(moved, "<u2"), "offsets": _scaled(offsets[moved])}


def clip_data(anatomy: Anatomy, clip: Clip) -> dict[str, Any]:
    """Model poses on the spot, and the path over the ground that the clip's speed claims for them."""
    travelling = with_root_motion(anatomy, clip)
    sampled = travelling.at(np.linspace(0, 1, min(clip.frames, _MOST_FRAMES) + 1))
    local = sampled.poses.copy()
    path = np.column_stack([local[:, 0, 4:6], np.unwrap(headings(local[:, 0]))])
    local[:, 0] = rigid.IDENTITY
    model = anatomy.skeleton.to_model(local)
    strides = [stride.end - stride.start for stride in strides_of(clip)] if clip.speed else []
    return {
        "name": clip.name,
        "gait": clip.gait,
        "origin": clip.origin,
        "source": clip.source,
        "loop": bool(clip.loop),
        "frames": clip.frames,
        "seconds": clip.duration,
        "speed": clip.speed,
        "stride": float(np.mean(strides)) * clip.duration * clip.speed if strides else None,
        "bars": [[part for span in spans for part in pieces(span, clip.loop)] for spans in clip.contacts],
        "prints": _prints(anatomy, travelling),
        "turns": _scaled(model[rigid.ROTATION]),
        "places": _scaled(model[rigid.TRANSLATION]),
        "path": _packed(path, "<f4"),
        "stretches": _stretches(anatomy, local, sampled.scales),
        "shapes": [
            [key.target, _packed(values, "<f4")] for key, values in sampled.curves.items() if key.kind == "shape"
        ],
    }


def _stretches(anatomy: Anatomy, local: Array, scales: Array | None) -> list[list[Any]]:
    """`[bone, [frame, 3, 3]]` for each bone that has or inherits a scale: what it does along the bone's own axes."""
    if scales is None:
        return []
    skeleton = anatomy.skeleton
    turns = quat.to_matrix(skeleton.to_model(local)[rigid.ROTATION])
    stretches = turns.swapaxes(-1, -2) @ model_matrices(skeleton, local, scales)[..., :3, :3]
    scaled = np.flatnonzero(np.abs(stretches - np.eye(3)).max((0, 2, 3)) > _UNSCALED)
    return [[int(bone), _scaled(stretches[:, bone])] for bone in scaled]


def _prints(anatomy: Anatomy, travelling: Clip) -> list[list[float]]:
    """`[foot, landing phase, x, y]` of each contact: where the sole is on the ground once it has settled."""
    prints = []
    for foot, spans in enumerate(travelling.contacts):
        for land, lift in spans:
            if travelling.origin == "grounded":  # Its feet are meant to glide.
                continue
            settled = min(land + (lift - land) / 4, 1)
            soles = anatomy.sole_points(anatomy.skeleton.to_model(travelling.sample(np.array([settled]))))
            prints.append([foot, *(round(float(value), 5) for value in (land, *soles[0, foot, :, :2].mean(axis=0)))])
    return prints


def _scaled(values: Array) -> dict[str, Any]:
    step = max(float(np.abs(values).max(initial=0)), TINY) / _INT16
    return {"step": step, "counts": _packed(np.round(values / step), "<i2")}


def _packed(values: Array, kind: str) -> str:
    return base64.b64encode(np.ascontiguousarray(values).astype(kind).tobytes()).decode()
