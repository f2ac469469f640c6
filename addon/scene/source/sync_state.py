"""What a game rig remembers of the last time that it was brought up to date with its source."""

from dataclasses import dataclass, field

from ..game_rig import GameRig
from ..storage.properties import Number, Property


@dataclass(frozen=True)
class SyncState:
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
        _SYNC_STATE.write(rig.object, self)


_SYNC_STATE = Property("footfall_followed", SyncState, "What '{}' knows of its source")


def sync_state(rig: GameRig) -> SyncState:
    return _SYNC_STATE.read(rig.object) or SyncState()
