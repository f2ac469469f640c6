"""Game files: gather clips as arrays, set them on a temporary stage, hand that to Blender's exporters, read it back."""

from .contents import Contents
from .delivery import write
from .formats import OUTPUT_SUFFIXES, check_output
from .outputs import atomic_outputs
from .presets import ENGINES, PLAIN, Preset
from .tailoring import tailored

__all__ = [
    "ENGINES",
    "OUTPUT_SUFFIXES",
    "PLAIN",
    "Contents",
    "Preset",
    "atomic_outputs",
    "check_output",
    "tailored",
    "write",
]
