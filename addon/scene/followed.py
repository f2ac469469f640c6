"""What a game rig remembers of the last time that it was brought up to date with its source."""

from dataclasses import dataclass, field

from .rig_record import GameRig
from .stored import Number, Property


@dataclass(frozen=True)
class Followed:
    """The defaults are those of a game rig that has never been compared with its source."""

    model: str = ""
    """The stamp of the bones and meshes that it was built from."""
    rig: str = ""
    """The `stamps.rig_stamp` that its clips were baked with."""
    lift: Number | None = None
    """Metres by which they were raised, once there was an action to measure."""
    removed: dict[str, str] = field(default_factory=dict)
    """The actions whose clips the animator removed, each with its stamp at the time."""
    news: tuple[str, ...] = ()
    """Those of the rig's notes that tell of an event, and go once an export has reported them."""

    def store(self, rig: GameRig) -> None:
        _FOLLOWED.write(rig.object, self)


_FOLLOWED = Property("footfall_followed", Followed, "What '{}' knows of its source")


def followed(rig: GameRig) -> Followed:
    return _FOLLOWED.read(rig.object) or Followed()
