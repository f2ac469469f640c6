"""The one exception that users are meant to read."""


class FootfallError(Exception):
    """Bad input. The message names the bone, clip or file at fault and the cure."""
