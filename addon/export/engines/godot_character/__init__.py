"""A character as a Godot scene: a body that takes orders, a stock AnimationTree, and the scripts in `scripts/`."""

from .files import check_files, write_character

__all__ = ["check_files", "write_character"]
