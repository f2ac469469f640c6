"""Game files: gather clips as arrays, stage the rig for Blender's exporters, add the animation, read it back."""

from .contents import Contents
from .delivery import write
from .formats import OUTPUT_SUFFIXES, check_output
from .keys import Keys, keys_at_rate
from .outputs import atomic_outputs
from .presets import ENGINES, PLAIN, Preset
from .source_copy import source_skeleton
from .tailoring import tailored

__all__ = [
    "ENGINES",
    "OUTPUT_SUFFIXES",
    "PLAIN",
    "Contents",
    "Keys",
    "Preset",
    "atomic_outputs",
    "check_output",
    "keys_at_rate",
    "source_skeleton",
    "tailored",
    "write",
]
