"""The user's own species and behaviours: TOML files in their Blender profile, or anywhere else."""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import bpy

from ....runtime.errors import FootfallError
from ....runtime.parsing import known, located
from ...authoring.behaviours import Behaviour
from ...authoring.gaits.species import SPECIES, Species, species_named
from ...authoring.toml_text import read_toml, to_toml
from .outputs import atomic_output, check_writable

SUFFIX = ".toml"
_ROOT_PACKAGE = __name__.rpartition(".addon.")[0]

T = TypeVar("T", Species, Behaviour)


@dataclass(frozen=True)
class OwnFiles(Generic[T]):
    what: str
    plural: str
    parse: Callable[[Any], T]
    built_in: Collection[str] = ()
    """Names that a file in the folder cannot take."""

    @property
    def folder(self) -> Path:
        """It may not exist yet."""
        if _ROOT_PACKAGE.startswith("bl_ext."):
            return Path(bpy.utils.extension_path_user(_ROOT_PACKAGE), self.plural)
        return Path(bpy.utils.user_resource("CONFIG"), "footfall", self.plural)

    def listed(self) -> dict[str, Path]:
        """The files in the folder, by the name that finds them."""
        paths = sorted(path for path in self.folder.glob("*") if path.suffix.lower() == SUFFIX)
        return {_tidy(path.stem): path for path in paths if _tidy(path.stem) not in self.built_in}

    def path_of(self, wanted: str | os.PathLike[str]) -> Path | None:
        """The file that a path or a name stands for; None for a name that is not one of the user's."""
        if isinstance(wanted, os.PathLike) or is_path(str(wanted)):
            return Path(wanted).expanduser()
        return self.listed().get(_tidy(str(wanted)))

    def read(self, path: Path) -> T:
        data = read_toml(path, self.what)
        with located(str(path)):
            return self.parse(data)

    def save(self, item: T, path: str | os.PathLike[str] | None = None) -> Path:
        """Write it to `path`, or else to the folder, where its name will find it."""
        name = _tidy(item.name)
        if not name:
            raise FootfallError(f"A {self.what} needs a name with a letter or a digit in it.")
        if path is None and name in self.built_in:
            raise FootfallError(f"'{name}' is a built-in {self.what}. Choose another name.")
        if path is None:
            path = self.listed().get(name, self.folder / f"{name}{SUFFIX}")
        if Path(path).suffix.lower() != SUFFIX:
            raise FootfallError(f"Cannot write the {self.what} '{path}': its name must end in {SUFFIX}.")
        target = check_writable(path)
        with atomic_output(target) as temporary:
            temporary.write_text(to_toml(item.to_json()), encoding="utf-8")
        return target


OWN_SPECIES = OwnFiles("species", "species", Species.from_json, SPECIES)
OWN_BEHAVIOURS = OwnFiles("behaviour", "behaviours", Behaviour.from_json)


def is_path(text: str) -> bool:
    return text.strip().lower().endswith(SUFFIX) or "/" in text or "\\" in text


def find_species(wanted: str | os.PathLike[str]) -> Species:
    """A built-in species or one of the user's by name, or the one in a TOML file."""
    if path := OWN_SPECIES.path_of(wanted):
        return OWN_SPECIES.read(path)
    return species_named(known(wanted, [*SPECIES, *OWN_SPECIES.listed()], "species"))


def _tidy(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")
