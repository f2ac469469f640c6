"""What each character was last baked from and into, so that a bake can skip what has not changed."""

import hashlib
import json
import os
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import bpy

from ...runtime.parsing import parse_value
from ..scene.files import outputs
from ..scene.files.own_files import is_path
from ..scene.storage.properties import UNREADABLE, migrated
from .config import Character, Output
from .settings import Settings

_MANIFEST = Path(__file__).parents[2] / "blender_manifest.toml"
_FORMAT = 1
_FOR_CHECKS = ("limits", "blend_spaces", "transitions")
_PATHS = ("mapping", "retarget", "species")

Hashes = dict[str, str | None]
"""By path; None for a file that is missing."""


@cache
def version() -> str:
    return str(tomllib.loads(_MANIFEST.read_text(encoding="utf-8"))["version"])


def hashes(paths: Iterable[Path]) -> Hashes:
    return {str(path): outputs.file_hash(path) for path in paths}


class BakeCache:
    """One character's record. Each has a file of its own, so machines that share a folder do not collide.

    Paths in it are relative to the config, so a project can move. A record that cannot be read counts as none.
    """

    def __init__(self, config: Path, character: Character) -> None:
        self._folder, self._character = config.parent, character
        self.path = config.with_name(f".{config.stem}.baked") / f"{_digest(character.name)[:16]}.json"
        self._inputs: Hashes = {}
        self._made: dict[str, Any] = {}
        with suppress(OSError, *UNREADABLE):
            stored = migrated("ledger", json.loads(self.path.read_text(encoding="utf-8")))
            made = {key: made for key, made in stored["made"].items() if self._holds(made["files"])}
            for each in made.values():
                parse_value(tuple[str, ...], each["result"]["notes" if each["files"] else "facts"], "It")
            if self._holds(stored["inputs"]):
                self._inputs, self._made = stored["inputs"], made

    def result(self, output: Output | None) -> dict[str, Any] | None:
        """What baking `output` gave, or with None the character's review, if it is up to date."""
        return self._made.get(self._key(output), {}).get("result")

    def note(self, output: Output | None, result: dict[str, Any], written: Hashes) -> None:
        portable = {key: value for key, value in result.items() if key != "file"}
        self._made[self._key(output)] = {"files": self._portable(written), "result": portable}

    def save(self, inputs: Hashes) -> None:
        wanted = {self._key(output) for output in (None, *self._character.outputs)}
        made = {key: each for key, each in self._made.items() if key in wanted}
        stored = {"version": _FORMAT, "inputs": self._portable(inputs) | self._inputs, "made": made}
        outputs.sweep(self.path)
        with outputs.atomic_output(self.path) as temporary:
            temporary.write_text(json.dumps(stored), encoding="utf-8")

    def _holds(self, stored: Hashes) -> bool:
        return all(outputs.file_hash(self._folder / path) == value for path, value in stored.items())

    def _key(self, output: Output | None) -> str:
        settings: Settings = (output or self._character.outputs[0]).settings
        values = {key: value for key, value in asdict(settings).items() if not (output and key in _FOR_CHECKS)}
        values |= {key: self._relative(values[key]) for key in _PATHS if values[key]}
        values["behaviours"] = [self._relative(name) if is_path(name) else name for name in settings.behaviours]
        places = [self._relative(self._character.file), output and self._relative(output.path)]
        return _digest(json.dumps([version(), bpy.app.version_string, places, values]))

    def _portable(self, found: Hashes) -> Hashes:
        return {self._relative(path): value for path, value in found.items()}

    def _relative(self, path: str | Path) -> str:
        is_near = Path(path).anchor == self._folder.anchor
        return Path(os.path.relpath(path, self._folder) if is_near else path).as_posix()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
