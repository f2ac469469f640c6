"""Tells the notes that ask something of the animator from those that only say what was done."""

import re
from collections.abc import Iterable

# Notes are stored with the game rig as plain sentences, also in files of earlier releases, so the wording decides.
_ROUTINE = re.compile(
    r"and gained that frame\.$"
    r"|can keep their soles flat\.$"
    r"|in height, to tread on the ground\.$"
    r"|^The game rig's rest pose is "
    r"|keeps its gait or its stance through a jump, a fall or a push\.$"
    r"|^Stale clips were made again first: "
)


def needing_attention(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if not _ROUTINE.search(note)]
