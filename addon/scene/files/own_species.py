"""The user's own species: TOML files like the built-in ones, in their Blender profile or anywhere else."""

import os
import re
from pathlib import Path

import bpy

from ....runtime.errors import FootfallError
from ....runtime.parsing import known
from ...authoring.gaits.species import SPECIES, Species, species_named
from ...authoring.toml_text import read_toml, to_toml
from .outputs import atomic_output, check_writable

SUFFIX = ".toml"
_ROOT_PACKAGE = __name__.rpartition(".addon.")[0]


def species_folder() -> Path:
    """The folder of the user's species. It may not exist yet."""
    if _ROOT_PACKAGE.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(_ROOT_PACKAGE), "species")
    return Path(bpy.utils.user_resource("CONFIG"), "footfall", "species")


def own_species() -> dict[str, Path]:
    """The files in the folder, by the name that finds them."""
    paths = sorted(path for path in species_folder().glob("*") if path.suffix.lower() == SUFFIX)
    return {_tidy(path.stem): path for path in paths if _tidy(path.stem) not in SPECIES}


def is_path(text: str) -> bool:
    return text.strip().lower().endswith(SUFFIX) or "/" in text or "\\" in text


def find_species(wanted: str | os.PathLike[str]) -> Species:
    """A built-in species or one of the user's by name, or the one in a TOML file."""
    if isinstance(wanted, os.PathLike) or is_path(str(wanted)):
        return _read(Path(wanted).expanduser())
    if path := species_file(str(wanted)):
        return _read(path)
    return species_named(known(wanted, [*SPECIES, *own_species()], "species"))


def species_file(name: str) -> Path | None:
    """Where the user's own species of that name is saved."""
    return own_species().get(_tidy(name))


def save_species(species: Species, path: str | os.PathLike[str] | None = None) -> Path:
    """Write it to `path`, or else to the folder, where its name will find it."""
    name = _tidy(species.name)
    if not name:
        raise FootfallError("A species needs a name with a letter or a digit in it, such as 'hyena'.")
    if path is None and name in SPECIES:
        raise FootfallError(f"'{name}' is a built-in species. Choose another name.")
    if path is None:
        path = own_species().get(name, species_folder() / f"{name}{SUFFIX}")
    if Path(path).suffix.lower() != SUFFIX:
        raise FootfallError(f"Cannot write the species '{path}': its name must end in {SUFFIX}.")
    target = check_writable(path)
    with atomic_output(target) as temporary:
        temporary.write_text(to_toml(species.to_json()), encoding="utf-8")
    return target


def _read(path: Path) -> Species:
    data = read_toml(path, "species")
    try:
        return Species.from_json(data)
    except FootfallError as error:
        raise FootfallError(f"{path}: {error}") from error


def _tidy(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")
