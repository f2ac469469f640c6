"""Pictures of an animated rig that faces -Y with Z up: a contact sheet and a movie.

Both render copies in a scene of their own, so the open file stays as it was. `engine` is `studio.WORKBENCH`
or `studio.CYCLES`; by default it is Workbench where OpenGL works.
"""

from .movies import MOVIE_SIZE, TERRAIN, check_movie, movie
from .sheets import LABEL_PIXELS, contact_sheet

__all__ = ["LABEL_PIXELS", "MOVIE_SIZE", "TERRAIN", "check_movie", "contact_sheet", "movie"]
