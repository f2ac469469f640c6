"""Scenarios: TOML files in the animal's own gaits and size, so that one course suits any animal."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....runtime import FootfallError
from ....runtime.parsing import hints_of, keyed, known, located, parse, setting, table
from ..data import DATA
from ..toml_text import read_toml
from .commands import COMMANDS
from .commands.base import Command
from .courses import Section
from .obstacles import Obstacle
from .props import StageProp

VERSION = 1
MAX_COUNT = 50
"""Animals. Each becomes an action of its own."""
MAX_ENTRIES = 1000
"""Of each list."""

_FOLDER = DATA / "scenarios"
SCENARIOS = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))
"""The names of the built-in ones."""


@dataclass(frozen=True)
class Options:
    """The plain keys at the top of a file."""

    description: str = ""
    count: int = setting(1, 1, MAX_COUNT)
    collider: bool = False
    """Slide along walls, and stop at cliffs."""


@dataclass(frozen=True)
class Scenario:
    name: str
    commands: tuple[Command, ...]
    ground: tuple[Section, ...] = ()
    """A straight track; without it the ground is flat."""
    obstacles: tuple[Obstacle, ...] = ()
    options: Options = Options()
    props: tuple[StageProp, ...] = ()


def load_scenario(source: "str | Path | Scenario") -> Scenario:
    """A built-in scenario by name, or a .toml file."""
    if isinstance(source, Scenario):
        return source
    path = Path(source)
    if path.suffix.lower() != ".toml":
        by_key = {name.replace("-", "_"): name for name in SCENARIOS}
        try:
            path = _FOLDER / f"{by_key[known(source, by_key, 'scenario')]}.toml"
        except FootfallError:
            raise FootfallError(
                f"There is no scenario '{source}'. Choose from: {', '.join(SCENARIOS)}, or give a .toml file."
            ) from None
    data = read_toml(path, "scenario")
    with located(str(path)):
        return scenario_from(data, path.stem)


def scenario_from(data: dict[str, Any], name: str) -> Scenario:
    """From the tables of a file."""
    version = next((value for key, value in data.items() if key.lower() == "version"), None)
    if type(version) is int and version > VERSION:
        raise FootfallError(f"The scenario is of version {version}, and this Footfall reads {VERSION}. Update it.")
    data = keyed(data, ["version", *_LISTS, *hints_of(Options)], "It")
    if data.pop("version", None) != VERSION:
        raise FootfallError(f"A scenario starts with the line: version = {VERSION}")
    lists = {field: _entries(data.pop(key, []), key, cls) for key, (field, cls) in _LISTS.items()}
    scenario = Scenario(name, options=parse(Options, data, "It"), **lists)
    if not scenario.commands:
        raise FootfallError('The scenario has no command. Add one, such as [[command]] with do = "move", strides = 4.')
    for number, command in enumerate(scenario.commands, 1):
        if getattr(command, "to_section", 0) > len(scenario.ground):
            raise FootfallError(f"command {number}: 'to_section' is past the {len(scenario.ground)} of the ground.")
    return scenario


def _command(data: Any) -> Command:
    rest = {key: value for key, value in table(data, "It").items() if key.lower() != "do"}
    if len(rest) != len(data) - 1:
        raise FootfallError(f"It needs one key 'do', with one of: {', '.join(COMMANDS)}.")
    word = next(value for key, value in data.items() if key not in rest)
    return parse(COMMANDS[known(word, COMMANDS, "command")], rest, "It")


def _entries(data: Any, key: str, cls: type) -> tuple[Any, ...]:
    entries = data if isinstance(data, list) else [data]
    if len(entries) > MAX_ENTRIES:
        raise FootfallError(f"'{key}' has {len(entries)} entries. Give {MAX_ENTRIES} at most.")
    items = []
    for number, entry in enumerate(entries, 1):
        with located(f"{key} {number}"):
            items.append(_command(entry) if cls is Command else parse(cls, entry, "It"))
    return tuple(items)


# By key in the file: the field of `Scenario`, and the type of its entries.
_LISTS = {
    "command": ("commands", Command),
    "ground": ("ground", Section),
    "obstacle": ("obstacles", Obstacle),
    "prop": ("props", StageProp),
}
