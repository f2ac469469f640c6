"""An animal as a game character, described for any engine: `describe` reads it from a graph and an anatomy."""

from .describing import describe
from .description import Character
from .preparing import stance_clip, without_motion_states

__all__ = ["Character", "describe", "stance_clip", "without_motion_states"]
