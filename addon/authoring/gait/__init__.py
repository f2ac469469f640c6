"""Generating a gait: timing first, then the trunk, what trails from it, and the legs."""

from ..patterns import GAITS
from .generate import generate_gait
from .recipe import CURVES, GaitRecipe

__all__ = ["CURVES", "GAITS", "GaitRecipe", "generate_gait"]
