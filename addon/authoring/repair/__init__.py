"""Repairing a clip's foot sliding, loop and timing while keeping its style, and retargeting it."""

from .cutting import cut_strides
from .mend import RepairRecipe, repair
from .retarget import retarget

__all__ = ["RepairRecipe", "cut_strides", "repair", "retarget"]
