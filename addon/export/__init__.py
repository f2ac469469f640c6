"""Game files: gather clips as arrays, set them on a temporary stage, and hand that to Blender's exporters."""

from .contents import Contents
from .formats import OUTPUT_SUFFIXES, check_output, write

__all__ = ["OUTPUT_SUFFIXES", "Contents", "check_output", "write"]
