"""One character's settings: flags laid over a config file, both checked the same way."""

import argparse
import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from ...runtime.anatomy import FEET
from ...runtime.clip import CLIP_KINDS
from ...runtime.errors import FootfallError
from ...runtime.parsing import arguments as table_arguments
from ...runtime.parsing import hints_of, known, located, parse, parse_value, table
from ..authoring.actions.idle import MOODS
from ..authoring.check import Limits
from ..authoring.gaits import GaitRecipe
from ..authoring.gaits.patterns import split_gait_name
from ..authoring.graph.gait_selection import PLACES
from ..authoring.graph.own_actions import MATCHABLE
from ..authoring.repair import RepairRecipe
from ..authoring.rig.sizing import checked_hip_height, checked_tempo
from ..authoring.timing.rates import checked_rate
from ..authoring.variants.splitting import Ranges
from ..jobs.clips.creating import DEFAULT_FPS
from ..jobs.export.exporting import engine_name, skeleton_name
from ..scene.files.loading import sample_name
from ..scene.files.own_files import OWN_BEHAVIOURS, OWN_SPECIES, find_species, is_path

# The repeatable NAME=VALUE flags, and the table of the config that each adds to.
_TABLE_FLAGS = {"limit": "limits", "gait_clip": "gait_clips", "kind": "kinds", "play_as": "plays_as"}


def typed_path(value: Any) -> Path:
    text = _text(value).strip()
    if any(letter < " " for letter in text):
        raise FootfallError(f"The path {text!r} has a backslash that TOML took for an escape. Use forward slashes.")
    return Path(text.replace("\\", "/")).expanduser()


def model_at(value: Any, folder: Path) -> str:
    """A sample, or the file that a path from `folder` means, though its capitals or its accents' encoding differ."""
    if sample_name(_text(value).strip()):
        return str(value).strip()
    path = folder
    for name in typed_path(value).parts:
        alike = [] if os.path.lexists(path / name) else [p for p in path.glob("*") if folded(p.name) == folded(name)]
        path = alike[0] if len(alike) == 1 else path / name
    return str(path)


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _read(key: str, value: Any, where: str) -> Any:
    with located(where):
        return parse_value(hints_of(Settings)[key], value, "It")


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


def _patterns(value: Any) -> tuple[str, ...]:
    """Commas stay, since they may be part of a name."""
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _gait_clips(value: Any) -> dict[str, str]:
    return {known(gait, PLACES, "gait"): _text(clip) for gait, clip in table(value, "It").items()}


def _kinds(value: Any) -> dict[str, str]:
    kinds = table(value, "It").items()
    return {_text(clip).strip(): known(_text(kind), (*CLIP_KINDS, "auto"), "kind") for clip, kind in kinds}


def _feet(value: Any) -> tuple[str, ...]:
    names = _names(value)
    if len(set(names)) != len(FEET) or len(names) != len(FEET):
        raise FootfallError("Name four different bones: front left, front right, hind left, hind right.")
    return names


def _gait_name(typed: str) -> str:
    return "_".join(filter(None, split_gait_name(typed)))


def _gaits(value: Any) -> tuple[str, ...]:
    names = _names(value)
    if [name.lower() for name in names] == ["none"]:
        return ()
    return tuple(map(_gait_name, names))


def _species(value: Any) -> str:
    """One that the user saved is given as its file, which a process with another profile can find too."""
    species, path = find_species(_text(value)), OWN_SPECIES.path_of(value)
    return str(path.absolute()) if path else species.name


def _behaviours(value: Any) -> tuple[str, ...]:
    """As for a species. Which built-in ones there are depends on the species, so those are checked later."""
    paths = {name: OWN_BEHAVIOURS.path_of(name) for name in _names(value) if folded(name) != "none"}
    for path in filter(None, paths.values()):
        OWN_BEHAVIOURS.read(path)
    return tuple(str(path.absolute()) if path else folded(name) for name, path in paths.items())


def _matches(value: Any) -> dict[str, str]:
    pairs = table(value, "It").items()
    return {_text(clip).strip(): known(_text(name), (*MATCHABLE, "auto", "none"), "behaviour") for clip, name in pairs}


def _engine(value: Any) -> str | None:
    return None if folded(_text(value)) == "none" else engine_name(value)


def _gait_recipes(value: Any) -> dict[str, dict[str, Any]]:
    recipes = {}
    for typed, data in table(value, "It").items():
        with located(typed):
            recipe = table_arguments(GaitRecipe, data, "The gait")
            if "species" in recipe:
                raise FootfallError("The species is the whole character's. Set it there.")
            name = typed.strip() if "gait" in recipe else _gait_name(typed)
            checked = GaitRecipe.from_json({"gait": name} | recipe)
            recipes[name] = recipe | ({"curves": checked.curves} if "curves" in recipe else {})
    return recipes


def _repair_recipes(value: Any) -> dict[str, dict[str, Any]]:
    recipes = {}
    for name, data in table(value, "It").items():
        with located(name):
            recipes[name] = table_arguments(RepairRecipe, data, "The repair")
            parse(RepairRecipe, recipes[name], "The repair")
    return recipes


def _splits(value: Any) -> dict[str, Ranges | None]:
    def ranges(name: str, data: Any) -> Ranges | None:
        if isinstance(data, str) and folded(data) == "markers":
            return None
        spans = data.values() if isinstance(data, dict) else ()
        if not (spans and all(isinstance(span, list) and len(span) == 2 for span in spans)):
            raise FootfallError(
                f"Split '{name}' by \"markers\", or by first and last frames such as {{walk = [1, 25]}}."
            )
        return {_text(clip): (_number(first), _number(last)) for clip, (first, last) in data.items()}

    return {name: ranges(name, data) for name, data in table(value, "It").items()}


def _limits(value: Any) -> dict[str, float]:
    limits = {kind: _number(limit) for kind, limit in table_arguments(Limits, value, "The limits").items()}
    Limits(**limits)
    return limits


def _groups(value: Any) -> tuple[tuple[str, ...], ...]:
    if not (isinstance(value, list) and all(isinstance(group, list) for group in value)):
        raise FootfallError('Give lists of clip names in a list, such as [["Walk", "Trot"]].')
    return tuple(map(_names, value))


def _hip_height(value: Any) -> float:
    return checked_hip_height(_number(value))


def _tempo(value: Any) -> float:
    return checked_tempo(_number(value))


def _rate(value: Any) -> int:
    return checked_rate(_number(value))


def _moods(value: Any) -> tuple[str, ...]:
    return tuple(known(name, MOODS, "mood") for name in _names(value))


_Switch = Annotated[bool, _switch]
_Patterns = Annotated[tuple[str, ...] | None, _patterns]


@dataclass(frozen=True)
class Settings:
    """Each field is a key of the config file, with the function that reads it. None leaves the choice to Footfall."""

    armature: Annotated[str | None, _text] = None
    hip_height: Annotated[float | None, _hip_height] = None
    species: Annotated[str | None, _species] = None
    tempo: Annotated[float | None, _tempo] = None
    neutral: Annotated[str | None, _text] = None
    """The clip whose first frame is the neutral pose."""
    feet: Annotated[tuple[str, ...] | None, _feet] = None
    mapping: Annotated[Path | None, typed_path] = None
    generate: Annotated[tuple[str, ...] | None, _gaits] = None
    families: Annotated[tuple[str, ...], _gaits] = ()
    idles: Annotated[tuple[str, ...], _moods] = ()
    behaviours: Annotated[tuple[str, ...], _behaviours] = ()
    fps: Annotated[int, _rate] = DEFAULT_FPS
    reverse_chain: _Switch = False
    root_motion: _Switch = False
    engine: Annotated[str | None, _engine] = None
    import_script: _Switch = False
    collider: _Switch = False
    character: _Switch = False
    skeleton: Annotated[str, skeleton_name] = "game"
    clips: _Patterns = None
    """Names or patterns of what is exported, as are the next two."""
    meshes: _Patterns = None
    sockets: _Patterns = None
    gait_clips: Annotated[dict[str, str], _gait_clips] = field(default_factory=dict)
    """The clip that plays each gait."""
    kinds: Annotated[dict[str, str], _kinds] = field(default_factory=dict)
    """By the clip's name."""
    plays_as: Annotated[dict[str, str], _matches] = field(default_factory=dict)
    """The behaviour that each of these clips stands in for."""
    repair: _Switch = False
    starts: _Switch = True
    """Whether each played gait gets a start and a stop clip."""
    retarget: Annotated[str | None, _text] = None
    gaits: Annotated[dict[str, dict[str, Any]], _gait_recipes] = field(default_factory=dict)
    """Settings of a gait recipe, by the clip's name."""
    repairs: Annotated[dict[str, dict[str, Any]], _repair_recipes] = field(default_factory=dict)
    split: Annotated[dict[str, Ranges | None], _splits] = field(default_factory=dict)
    """By the long clip's name. None splits it at its markers."""
    as_is: _Switch = False
    """Add none of the usual clips to a working file."""
    allow_scripts: bool = False
    """Only a flag: a config file is no more trusted than the .blend that it names."""
    limits: Annotated[dict[str, float], _limits] = field(default_factory=dict)
    blend_spaces: Annotated[tuple[tuple[str, ...], ...], _groups] = ()
    transitions: Annotated[tuple[tuple[str, ...], ...], _groups] = ()


KEYS = tuple(key for key in hints_of(Settings) if key != "allow_scripts")
_PARTS = ("clips", "meshes", "sockets")
EXPORT_KEYS = (
    "engine",
    "import_script",
    "collider",
    "character",
    "reverse_chain",
    "root_motion",
    "fps",
    "skeleton",
    *_PARTS,
)
"""Those that are arguments of `api.export`, which each output of a config may set for itself."""


def flag_values(arguments: argparse.Namespace) -> dict[str, Any]:
    """The checked values that the command line sets."""
    flags = {key: value for key, value in vars(arguments).items() if key in KEYS and value is not None}
    values = {key: _read(key, value, f"--{key.replace('_', '-')}") for key, value in flags.items()}
    for flag, key in _TABLE_FLAGS.items():
        for pair in getattr(arguments, flag, ()):
            # A clip's name may have an equals sign of its own.
            name, sign, value = pair.rpartition("=") if key in ("kinds", "plays_as") else pair.partition("=")
            where = f"--{flag.replace('_', '-')} {pair}"
            if not sign:
                raise FootfallError(f"{where}: It needs a name and a value, with = between.")
            values[key] = values.get(key, {}) | _read(key, {name: value}, where)
    return values | {"allow_scripts": arguments.allow_scripts}


def read_values(data: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The checked values of the `KEYS` in a table of a config file, with paths from `folder`."""
    if "feet" in data and "mapping" in data:
        raise FootfallError("'feet' and 'mapping' both say where the legs are. Remove one.")
    values = {key: value for key, value in data.items() if key in KEYS}
    for key, value in values.items():
        with located(key):
            is_file = key in ("mapping", "retarget") or (key == "species" and is_path(_text(value)))
            typed = model_at(value, folder) if is_file else value
            if key == "behaviours":
                typed = [model_at(name, folder) if is_path(name) else name for name in _names(value)]
            values[key] = parse_value(hints_of(Settings)[key], typed, "It")
    return values


def laid_over(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Two sets of values as one. Tables are merged, so that a character can change one slider of a shared gait."""
    merged = dict(under)
    if over.keys() & {"feet", "mapping"}:
        merged = {key: value for key, value in under.items() if key not in ("feet", "mapping")}
    for key, value in over.items():
        is_table = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = laid_over(merged[key], value) if is_table else value
    return merged
