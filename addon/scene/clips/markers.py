"""A clip's events and contacts as pose markers, which the animator may add to, move and delete."""

from collections.abc import Iterable
from typing import NamedTuple

from bpy.types import Action

from ....runtime.anatomy import FEET
from .info import Motion

Event = tuple[float, str]
"""A phase and a name."""

_CONTACT_NAMES = {f"{foot} {way}" for foot in FEET for way in ("down", "up")}


class MarkerEdits(NamedTuple):
    """How an action's markers differ from the events that it was written with. A moved one is in both lists."""

    added: tuple[Event, ...] = ()
    removed: tuple[Event, ...] = ()

    def applied(self, events: Iterable[Event]) -> tuple[Event, ...]:
        kept = [(phase, name) for phase, name in events]
        for gone, name in self.removed:
            if alike := [event for event in kept if event[1] == name]:
                kept.remove(min(alike, key=lambda event: abs(event[0] - gone)))
        return tuple(sorted({*kept, *self.added}))


def marked_events(action: Action, start: float, end: float) -> list[Event]:
    """The markers from frame `start` to `end`, but for those that show contacts."""
    return sorted(
        (min(max((marker.frame - start) / (end - start or 1), 0.0), 1.0), marker.name)
        for marker in action.pose_markers
        if round(start) <= marker.frame <= round(end) and marker.name not in _CONTACT_NAMES
    )


def marker_edits(action: Action, events: Iterable[Event]) -> MarkerEdits:
    start, end = action.frame_range
    shown = {(_frame(action, phase), name): (phase, name) for phase, name in marked_events(action, start, end)}
    made = {(_frame(action, phase), name): (phase, name) for phase, name in events if name not in _CONTACT_NAMES}
    added, removed = ([one[key] for key in one if key not in other] for one, other in ((shown, made), (made, shown)))
    return MarkerEdits(tuple(added), tuple(removed))


def show_markers(action: Action, info: Motion, edits: MarkerEdits) -> None:
    """Replace the markers with one for every event, landing and lift-off."""
    markers = list(edits.applied(info.events))
    for foot, spans in zip(FEET, info.contacts, strict=True):
        for land, lift in spans:
            if lift - land < 1:
                markers += [(land, f"{foot} down"), (lift % 1 if info.loop else lift, f"{foot} up")]
    for marker in list(action.pose_markers):
        action.pose_markers.remove(marker)
    add_markers(action, markers)


def add_markers(action: Action, events: Iterable[Event]) -> None:
    for phase, name in sorted(events):
        action.pose_markers.new(name).frame = _frame(action, phase)


def _frame(action: Action, phase: float) -> int:
    start, end = action.frame_range
    return round(start + phase * (end - start))
