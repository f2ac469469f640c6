"""One character's settings: flags laid over a config file, both checked the same way."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...runtime.anatomy import FEET
from ...runtime.errors import FootfallError
from ..authoring.check import Limits
from ..authoring.idle import MOODS
from ..authoring.patterns import split_gait_name
from ..authoring.settings import arguments as table_arguments
from ..authoring.settings import known
from ..authoring.toml_text import read_toml
from ..jobs import checks
from ..jobs.clips import DEFAULT_FPS
from ..jobs.exporting import engine_name
from ..scene.files import sample_name
from ..scene.own_species import find_species, is_path

CONFIG_VERSION = 1


@dataclass(frozen=True)
class Settings:
    """Each field is a key of the config file. None leaves the choice to Footfall."""

    armature: str | None = None
    hip_height: float | None = None
    species: str | None = None
    feet: tuple[str, ...] | None = None
    mapping: Path | None = None
    generate: tuple[str, ...] | None = None
    families: tuple[str, ...] = ()
    idles: tuple[str, ...] = ()
    fps: int = DEFAULT_FPS
    reverse_chain: bool = False
    root_motion: bool = False
    engine: str | None = None
    import_script: bool = False
    repair: bool = False
    retarget: str | None = None
    limits: dict[str, float] = field(default_factory=dict)
    blend_spaces: tuple[tuple[str, ...], ...] = ()
    transitions: tuple[tuple[str, ...], ...] = ()


def settings_from(arguments: argparse.Namespace) -> Settings:
    values = read_config(Path(arguments.config).expanduser()) if arguments.config else {}
    flags = {key: value for key, value in vars(arguments).items() if key in _READERS and value is not None}
    if "feet" in flags:
        values.pop("mapping", None)
    for key, value in flags.items():
        values[key] = _read(key, value, f"--{key.replace('_', '-')}")
    for flag in getattr(arguments, "limit", ()):
        kind, _, value = flag.partition("=")
        values["limits"] = values.get("limits", {}) | _read("limits", {kind: value}, f"--limit {flag}")
    return Settings(**values)


def read_config(path: Path) -> dict[str, Any]:
    """The checked values that a config file sets. Its paths are relative to its own folder."""
    values: dict[str, Any] = {}
    table = [
        (key.strip().lower().replace("-", "_").replace(" ", "_"), value)
        for key, value in read_toml(path, "config").items()
    ]
    _check_version(dict(table).get("version", CONFIG_VERSION), path)
    for key, value in table:
        if key == "version":
            continue
        with _located(str(path)):
            known(key, ["version", *_READERS], "setting")
        if key in values:
            raise FootfallError(f"{path}: '{key}' is set twice. Remove one.")
        is_file = key == "species" and isinstance(value, str) and is_path(value)
        values[key] = _read(key, str(path.parent / _path(value)) if is_file else value, f"{path}, {key}")
    if "retarget" in values and not sample_name(values["retarget"]):
        values["retarget"] = str(path.parent / _path(values["retarget"]))
    if "mapping" in values:
        if "feet" in values:
            raise FootfallError(f"{path}: 'feet' and 'mapping' both say where the legs are. Remove one.")
        values["mapping"] = path.parent / values["mapping"]
    return values


def _check_version(version: Any, path: Path) -> None:
    if str(version) not in (str(CONFIG_VERSION), f"{CONFIG_VERSION}.0"):
        raise FootfallError(
            f"{path}: this Footfall reads config version {CONFIG_VERSION}, not {version}. "
            "Update Footfall, or correct the number."
        )


def _read(key: str, value: Any, where: str) -> Any:
    with _located(where):
        return _READERS[key](value)


@contextmanager
def _located(where: str) -> Iterator[None]:
    try:
        yield
    except FootfallError as error:
        raise FootfallError(f"{where}: {error}") from error


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise FootfallError(f"{value!r} is not a name. Give some text, in quotes.")
    return value


def _number(value: Any) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise FootfallError(f"{value!r} is not a number. Write it like 30 or 0.75, with no unit.") from None


def _switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "false"):
        raise FootfallError(f"{value!r} is neither true nor false. Write one of those.")
    return word == "true"


def _names(value: Any) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(_text, value))
    return tuple(name.strip() for name in _text(value).split(",") if name.strip())


def _feet(value: Any) -> tuple[str, ...]:
    names = _names(value)
    if len(set(names)) != len(FEET) or len(names) != len(FEET):
        raise FootfallError("Name four different bones: front left, front right, hind left, hind right.")
    return names


def _gaits(value: Any) -> tuple[str, ...]:
    names = _names(value)
    if [name.lower() for name in names] == ["none"]:
        return ()
    return tuple("_".join(filter(None, split_gait_name(name))) for name in names)


def _path(value: Any) -> Path:
    return Path(_text(value).replace("\\", "/")).expanduser()


def _species(value: Any) -> str:
    find_species(_text(value))
    return str(value) if is_path(value) else value.strip().lower()


def _limits(value: Any) -> dict[str, float]:
    limits = {kind: _number(limit) for kind, limit in table_arguments(Limits, value, "limits").items()}
    Limits(**limits)
    return limits


def _groups(value: Any) -> tuple[tuple[str, ...], ...]:
    if not (isinstance(value, list) and all(isinstance(group, list) for group in value)):
        raise FootfallError('Give lists of clip names in a list, such as [["Walk", "Trot"]].')
    return tuple(map(_names, value))


_READERS: dict[str, Callable[[Any], Any]] = {
    "armature": _text,
    "hip_height": lambda value: checks.hip_height(_number(value)),
    "species": _species,
    "feet": _feet,
    "mapping": _path,
    "generate": _gaits,
    "families": _gaits,
    "idles": lambda value: tuple(known(name, MOODS, "mood") for name in _names(value)),
    "fps": lambda value: checks.frame_rate(_number(value)),
    "reverse_chain": _switch,
    "root_motion": _switch,
    "engine": lambda value: engine_name(_text(value)),
    "import_script": _switch,
    "repair": _switch,
    "retarget": _text,
    "limits": _limits,
    "blend_spaces": _groups,
    "transitions": _groups,
}
