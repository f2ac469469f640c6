"""A config file: settings that all share, and the characters with their own files, settings and outputs."""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...runtime.errors import FootfallError, suggestion
from ...runtime.parsing import keyed, located, table
from ..authoring.toml_text import read_toml
from ..scene.files.loading import sample_name
from .settings import EXPORT_KEYS, KEYS, Settings, flag_values, folded, laid_over, model_at, read_values, typed_path

VERSION = 1
NAME = "{name}"
"""In a path, stands for the character's name."""

_PLACES = ("file", "outputs")


@dataclass(frozen=True)
class Output:
    path: Path
    settings: Settings


@dataclass(frozen=True)
class Character:
    name: str
    file: str
    settings: Settings
    outputs: tuple[Output, ...]


@dataclass(frozen=True)
class Config:
    path: Path
    shared: dict[str, Any]
    """The checked values at the top of the file."""
    characters: tuple[Character, ...]
    report: Path | None

    def only(self, names: list[str]) -> "Config":
        """The same with fewer characters, and a review page of their own, so that farm jobs do not share one."""
        by_name = {folded(character.name): character for character in self.characters}
        for name in names:
            if folded(name) not in by_name:
                known = [character.name for character in self.characters]
                cure = suggestion(name, known).strip() or f"Choose from: {', '.join(known)}."
                raise FootfallError(f"{self.path} has no character '{name}'. {cure}")
        chosen = tuple(by_name[name] for name in dict.fromkeys(map(folded, names)))
        ending = "-".join("".join(c if c.isalnum() else "_" for c in character.name) for character in chosen)
        return replace(
            self, characters=chosen, report=self.report and self.report.with_stem(f"{self.report.stem}-{ending}")
        )


def settings_from(arguments: argparse.Namespace) -> Settings:
    """For a command on one FILE: the flags, over what the config says of that file or else of all."""
    flags = flag_values(arguments)
    if not arguments.config:
        return Settings(**flags)
    config = read_config(Path(arguments.config), flags)
    own = (each.settings for each in config.characters if arguments.file and _is_same(each.file, arguments.file))
    return next(own, None) or Settings(**laid_over(config.shared, flags))


def read_config(path: Path, flags: dict[str, Any] | None = None) -> Config:
    """Its paths are relative to its own folder. `flags` are checked values that win over all of it."""
    path = path.expanduser().absolute()
    data = read_toml(path, "config")
    with located(str(path)):
        _check_version(next((value for key, value in data.items() if key.strip().lower() == "version"), VERSION))
        top = keyed(data, ["version", "report", "characters", *_PLACES, *KEYS], "The config")
        if isinstance(top.get("character"), dict | list):
            raise FootfallError("'character' is a switch, and holds no table. Did you mean 'characters'?")
        shared = read_values(top, path.parent)
        entries = _entries(top)
        characters = tuple(_character(name, own, top, shared, flags or {}, path.parent) for name, own in entries)
        return Config(path, shared, characters, _report(top.get("report", True), path))


def _check_version(version: Any) -> None:
    if str(version).strip() not in (str(VERSION), f"{VERSION}.0"):
        raise FootfallError(
            f"this Footfall reads config version {VERSION}, not {version}. Update Footfall, or correct the number."
        )


def _entries(top: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """From `[characters.NAME]` tables, `[[characters]]` entries, or a `file` at the top."""
    listed = top.get("characters", [{}] if "file" in top else [])
    pairs = [(None, own) for own in listed] if isinstance(listed, list) else table(listed, "characters").items()
    entries: dict[str, tuple[str, dict[str, Any]]] = {}
    for number, (key, data) in enumerate(pairs, 1):
        with located(f"character {key or number}"):
            own = keyed(data, ["name", *_PLACES, *KEYS], "It")
            file = own.get("file", top.get("file"))
            if file is None:
                raise FootfallError('It has no model. Add a line such as file = "fox.glb".')
            name = str(own.get("name") or key or sample_name(str(file)) or typed_path(file).stem).strip()
        if folded(name) in entries:
            raise FootfallError(f"Two characters are called '{name}'. Give each a name of its own.")
        entries[folded(name)] = (name, own)
    return list(entries.values())


def _character(
    name: str, own: dict[str, Any], top: dict[str, Any], shared: dict[str, Any], flags: dict[str, Any], folder: Path
) -> Character:
    with located(f"character '{name}'"):
        values = laid_over(shared, read_values(own, folder))
        file = model_at(str(own.get("file", top.get("file"))).replace(NAME, name), folder)
        listed, outputs = own.get("outputs", top.get("outputs", [])), []
        for entry in listed if isinstance(listed, list) else [listed]:
            output = keyed(entry if isinstance(entry, dict) else {"file": entry}, ["file", *EXPORT_KEYS], "An output")
            if "file" not in output:
                raise FootfallError('An output has no file. Add one, such as file = "build/fox.glb".')
            path = folder / str(typed_path(output["file"])).replace(NAME, name)
            outputs.append(Output(path, Settings(**laid_over(values | read_values(output, folder), flags))))
        return Character(name, file, Settings(**laid_over(values, flags)), tuple(outputs))


def _report(value: Any, config: Path) -> Path | None:
    if isinstance(value, bool):
        return config.with_suffix(".html") if value else None
    with located("report"):
        return config.parent / typed_path(value)


def _is_same(file: str, other: str) -> bool:
    if sample_name(file):
        return sample_name(file) == sample_name(other)
    return Path(file).resolve() == Path(other).expanduser().resolve()
