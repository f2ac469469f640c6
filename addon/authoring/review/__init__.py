"""The review page: one HTML file that plays an animal's clips, for someone who has no Blender."""

from .figure import Figure, bone_figure, simplified
from .page import animal_data, clip_data, page

__all__ = ["Figure", "animal_data", "bone_figure", "clip_data", "page", "simplified"]
