"""The keyboard of the preview. Each command is one row of `COMMANDS`, and one item of Blender's keymap."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import bpy
from bpy.types import Event, KeyConfig, KeyMapItem

from ....runtime import TICK_RATE
from .driver import Control, Driver
from .herd_commands import HERD_COMMANDS, is_available, own_actions

KEYMAP, OPERATOR = "3D View Generic", "footfall.preview_key"
LEAVE, HANDS_OFF = "leave", "hands_off"

_CONTROLS: dict[Control, tuple[str, str, tuple[str, ...]]] = {
    "faster": ("Faster", "Forward", ("W", "UP_ARROW")),
    "slower": ("Slower", "Back", ("S", "DOWN_ARROW")),
    "left": ("Left", "Left", ("A", "LEFT_ARROW")),
    "right": ("Right", "Right", ("D", "RIGHT_ARROW")),
}
_GAIT_KEYS = ("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")
_ACTION_KEYS = ("Q", "E", "R", "F", "G", "Z", "V", "B")
_SHIFT = "shift "


class Command(NamedTuple):
    title: str
    keys: tuple[str, ...]
    """The defaults, in Blender's names for its events."""
    press: Callable[[Driver], None]
    release: Callable[[Driver], None] | None = None
    label: Callable[[Driver], str | None] | None = None
    """What it does for this animal, or None for nothing. Without this, its title."""
    line: str = ""
    """Commands with the same value share a line of the legend."""
    drives: bool = True
    """False for those that also serve while the timeline has the controls."""
    repeats: bool = False
    tip: str = ""


def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _control(control: Control) -> Command:
    title, in_view, keys = _CONTROLS[control]
    return Command(
        title,
        keys,
        lambda driver: driver.press(control),
        lambda driver: driver.release(control),
        lambda driver: in_view if driver.aims.mode == "VIEW" else title,
        "pace" if control in {"faster", "slower"} else "steer",
    )


def _gait(index: int, key: str) -> Command:
    def label(driver: Driver) -> str | None:
        return words(driver.gaits[index]) if index < len(driver.gaits) else None

    press = partial(Driver.choose_gait, index=index)
    return Command(f"Gait {index + 1}", (key,), press, label=label, line=f"gaits {index // 3}")


def _action(index: int, key: str) -> Command:
    def name(driver: Driver) -> str:
        actions = [action for action in own_actions(driver.herd) if action not in HERD_COMMANDS]
        return actions[index] if index < len(actions) else ""

    return Command(f"Action {index + 1}", (key,), lambda d: d.act(name(d)), label=lambda d: words(name(d)) or None)


def _herd_command(name: str) -> Command:
    def label(driver: Driver) -> str | None:
        return words(name) if is_available(driver.herd, name) or name in driver.herd.program.actions else None

    line = f"commands {list(HERD_COMMANDS).index(name) // 3}"
    return Command(words(name), (HERD_COMMANDS[name].key,), lambda driver: driver.act(name), label=label, line=line)


def _step(title: str, key: str, ticks: int) -> Command:
    return Command(title, (key,), lambda driver: driver.step(ticks), line=f"step {abs(ticks)}", repeats=True)


def _cycle(title: str, key: str, setting: str, line: str = "", drives: bool = False) -> Command:
    """Gives a property of the window manager its next value."""

    def press(_driver: Driver) -> None:
        manager = bpy.context.window_manager
        values = getattr(manager.bl_rna.properties[setting], "enum_items", None)
        values = values.keys() if values else [False, True]
        setattr(manager, setting, values[(values.index(getattr(manager, setting)) + 1) % len(values)])

    return Command(title, (key,), press, line=line, drives=drives)


COMMANDS: dict[str, Command] = {
    **{control: _control(control) for control in _CONTROLS},
    **{f"gait_{index + 1}": _gait(index, key) for index, key in enumerate(_GAIT_KEYS)},
    "stop": Command("Stop", ("SPACE",), Driver.stop),
    **{
        f"action_{index + 1}": _action(index, key)
        for index, key in enumerate([*_ACTION_KEYS, *(_SHIFT + key for key in _ACTION_KEYS)])
    },
    **{name: _herd_command(name) for name in HERD_COMMANDS},
    "pause": Command("Pause", ("P",), Driver.toggle_pause, line="time"),
    "slow_motion": _cycle("Slow motion", "M", "footfall_rate", "time", drives=True),
    "step_back": _step("Step back", "COMMA", -1),
    "step": _step("Step on", "PERIOD", 1),
    "rewind": _step("Rewind", "LEFT_BRACKET", -TICK_RATE // 2),
    "wind_on": _step("Wind on", "RIGHT_BRACKET", TICK_RATE // 2),
    "replay": Command(
        "Replay", ("Y",), Driver.replay, line="again", tip="Play the same input again, with every change made since"
    ),
    "restart": Command(
        "Start again", ("U",), Driver.restart, line="again", tip="Forget the run, and go back to the start"
    ),
    "camera": _cycle("Camera", "C", "footfall_camera", "look"),
    "method": _cycle("Terrain method", "T", "footfall_method", "look"),
    HANDS_OFF: _cycle("Hands off", "L", "footfall_hands_off", "end"),
    LEAVE: Command("Leave", ("ESC",), lambda _driver: None, line="end", drives=False),
}


def bind(config: KeyConfig) -> None:
    keymap = config.keymaps.new(KEYMAP, space_type="VIEW_3D")
    for name, command in COMMANDS.items():
        for key in command.keys:
            item = keymap.keymap_items.new(OPERATOR, key.removeprefix(_SHIFT), "PRESS", shift=key.startswith(_SHIFT))
            item.properties.command = name


def unbind(config: KeyConfig) -> None:
    for item in _items(config):
        config.keymaps[KEYMAP].keymap_items.remove(item)


def bindings() -> dict[str, list[KeyMapItem]]:
    """Each command's items, as the animator has set them. Do not keep them: Blender may free them."""
    configs = bpy.context.window_manager.keyconfigs
    found: dict[str, list[KeyMapItem]] = {name: [] for name in COMMANDS}
    # Blender merges the add-on's items into the user's a moment after they are added.
    for item in sorted(_items(configs.user) or _items(configs.addon), key=lambda item: abs(item.id)):
        found.get(getattr(item.properties, "command", ""), []).append(item)
    return found


def commands_for(event: Event) -> list[str]:
    """A key that is let go counts whatever modifiers are down by then."""

    def matches(item: KeyMapItem) -> bool:
        same = all(bool(getattr(item, name)) == getattr(event, name) for name in ("shift", "ctrl", "alt", "oskey"))
        return bool(item.active and item.type == event.type and (same or item.any or event.value == "RELEASE"))

    return [name for name, items in bindings().items() if any(map(matches, items))]


def label_of(name: str, driver: Driver, hands_off: bool = False) -> str | None:
    """What a command does now; None if its key is left to Blender."""
    command = COMMANDS[name]
    if hands_off:
        return "Take the keys back" if name == HANDS_OFF else None
    if command.drives and driver.script:
        return None
    return command.label(driver) if command.label else command.title


def legend(driver: Driver, hands_off: bool = False) -> list[tuple[str, str]]:
    """`(keys, what they do)`."""
    lines: dict[str, list[tuple[str, str]]] = {}
    for name, items in bindings().items():
        item, label = next((item for item in items if item.active), None), label_of(name, driver, hands_off)
        if item and label:
            lines.setdefault(COMMANDS[name].line or name, []).append((_key_name(item), label))
    return [
        ("  ".join(key for key, _ in line), ", ".join(label for _, label in line).capitalize())
        for line in lines.values()
    ]


def _key_name(item: KeyMapItem) -> str:
    """Blender's short name for the space bar is a sign that few would know."""
    return str(item.to_string(compact=True)).replace("␣", "Space")


def _items(config: KeyConfig | None) -> list[KeyMapItem]:
    keymap = config.keymaps.get(KEYMAP) if config else None
    return [item for item in keymap.keymap_items if item.idname == OPERATOR] if keymap else []
