"""Gathering what the review page shows of an animal, and writing the page."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bpy.types import Object

from ....runtime.errors import FootfallError
from ...authoring.review import animal_data, clip_data, page
from ...authoring.timing.rates import checked_rate
from ...authoring.timing.retiming import resampled
from ...scene.files import outputs
from ...scene.graph.playable import rig_clips
from ...scene.progress import Progress, part
from ...scene.render.figures import figure_of
from ...scene.rig.species import species_of
from ..clips import checking
from ..clips.checking import Groups
from ..clips.regenerating import ready

_ORDER = ("repaired", "original", "generated", "grounded", "additive")


def check_page(path: str | os.PathLike[str]) -> Path:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise FootfallError(f"Cannot write the review page '{path}': its name must end in .html.")
    return outputs.check_writable(path)


def write_page(path: str | os.PathLike[str], title: str, characters: Sequence[dict[str, Any]]) -> Path:
    target = check_page(path)
    with outputs.atomic_output(target) as temporary:
        temporary.write_text(page(title, characters), encoding="utf-8", errors="replace", newline="\n")
    return target


def review(
    obj: Object,
    fps: int,
    limits: dict[str, float],
    progress: Progress,
    blend_spaces: Groups = (),
    transitions: Groups = (),
) -> dict[str, Any]:
    """One character of the page, with no clip stale. Takes are left out: they have a ground of their own."""
    fps, rig = checked_rate(fps), ready(obj)
    checked = checking.check(rig.object, limits, None, blend_spaces, transitions, part(progress, 0, 0.7))
    progress(0.7, "Drawing the review")
    anatomy = rig.anatomy
    clips = rig_clips(rig)
    clips.sort(
        key=lambda clip: (not clip.speed, clip.recipe.get("kind") == "family", _ORDER.index(clip.origin), clip.speed)
    )
    return animal_data(anatomy, figure_of(rig)) | {
        "name": (rig.source or rig.object).name,
        "facts": [
            species_of(rig).name,
            f"hips at {anatomy.hip_height:.3g} m",
            f"{len(anatomy.skeleton)} bones",
            f"{fps} fps",
        ],
        "notes": list(rig.notes),
        "clips": [
            clip_data(anatomy, resampled(anatomy, clip, fps))
            | {
                "checked": clip.name in checked["clips"],
                "findings": [found for found in checked["findings"] if found["clip"] == clip.name],
            }
            for clip in clips
        ],
    }
