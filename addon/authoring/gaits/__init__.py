"""Generating a gait: timing first, then the trunk, what trails from it, and the legs."""

from .family import family_recipes
from .generate import generate_gait
from .patterns import GAITS
from .recipe import CURVES, GaitRecipe

__all__ = ["CURVES", "GAITS", "GaitRecipe", "family_recipes", "generate_gait"]
