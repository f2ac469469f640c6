"""What a game rig remembers of the last time that it was brought up to date with its source."""

import json
from dataclasses import asdict, dataclass, field

from .rig_record import GameRig
from .stored import number, reading, texts, typed, versioned

PROPERTY = "footfall_followed"
VERSION = 1


@dataclass(frozen=True)
class Followed:
    """The defaults are those of a game rig that has never been compared with its source."""

    model: str = ""
    """The stamp of the bones and meshes that it was built from."""
    rig: str = ""
    """The `stamps.rig_stamp` that its clips were baked with."""
    lift: float | None = None
    """Metres by which they were raised, once there was an action to measure."""
    removed: dict[str, str] = field(default_factory=dict)
    """The actions whose clips the animator removed, each with its stamp at the time."""
    news: tuple[str, ...] = ()
    """Those of the rig's notes that tell of an event, and go once an export has reported them."""

    def store(self, rig: GameRig) -> None:
        text = json.dumps({"version": VERSION, **asdict(self)})
        if rig.object.get(PROPERTY) != text:
            rig.object[PROPERTY] = text


def followed(rig: GameRig) -> Followed:
    if PROPERTY not in rig.object:
        return Followed()
    with reading(f"What '{rig.object.name}' knows of its source", f"Delete its custom property '{PROPERTY}'."):
        stored = versioned(rig.object[PROPERTY], VERSION)
        lift = None if stored["lift"] is None else number(stored["lift"])
        stamps = typed(stored["model"], str), typed(stored["rig"], str)
        return Followed(*stamps, lift, typed(stored["removed"], dict), texts(stored.get("news", [])))
