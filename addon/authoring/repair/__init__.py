"""Mending a clip and keeping its style."""

from .cutting import cut_strides
from .mend import RepairRecipe, repair
from .retarget import retarget

__all__ = ["RepairRecipe", "cut_strides", "repair", "retarget"]
