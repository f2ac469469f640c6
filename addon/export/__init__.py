"""Game files: gather clips as arrays, build a scene for Blender's exporters, add the animation, read it back."""

from .adapting import for_engine
from .contents import Contents
from .delivery import write
from .engines.presets import ENGINES, PLAIN, Preset
from .formats import OUTPUT_SUFFIXES, check_output
from .keys import Keys
from .sampling import Sampler
from .source_copy import source_skeleton

__all__ = [
    "ENGINES",
    "OUTPUT_SUFFIXES",
    "PLAIN",
    "Contents",
    "Keys",
    "Preset",
    "Sampler",
    "check_output",
    "for_engine",
    "source_skeleton",
    "write",
]
