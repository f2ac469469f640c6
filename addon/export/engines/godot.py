"""Godot's import settings: the `NAME.glb.import` beside a model, of which all but a few lines are the user's."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....runtime.errors import FootfallError
from .import_scripts import existing_text

_NEW = '[remap]\n\nimporter="scene"\nimporter_version=1\ntype="PackedScene"\n\n[params]\n\n'
# Godot takes a file without these for one from an old version, and imports it the old way.
_OF_FORMAT = {
    ".glb": {"gltf/naming_version": "2"},
    ".blend": {"gltf/naming_version": "2"},
    ".fbx": {"fbx/importer": "0", "fbx/naming_version": "2"},
}
_OPTIMISER = ('"nodes"', '"PATH:AnimationPlayer"', '"optimizer/enabled"')
_SCRIPT = "import_script/path"
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|;[^\n]*|.', re.DOTALL)


def import_path(model: Path) -> Path:
    return model.with_name(f"{model.name}.import")


def import_settings(model: Path, fps: int, script: str | None) -> tuple[str, list[str]]:
    """The text of the model's import file, and notes. `script` is the name of an import script beside it."""
    path = import_path(model)
    earlier = (existing_text(path) or "").strip()
    try:
        lines = list(_split(earlier or _NEW, "\n"))
        if not any(line.strip() == "[remap]" for line in lines) or any(line.startswith("<<<<") for line in lines):
            raise ValueError("it has no [remap] section, or has a merge conflict")
        present = dict(_params(lines).values())
        optimiser = _with_entry(present.get("_subresources", "{}"), _OPTIMISER, "false")
    except ValueError as error:
        raise FootfallError(f"Cannot read '{path}': {error}. Mend it, or delete it to start afresh.") from error
    wanted = ({} if earlier else _OF_FORMAT[model.suffix.lower()]) | {"animation/fps": str(fps)}
    wanted["_subresources"], notes = optimiser, []
    if script and _is_ours(present.get(_SCRIPT, "").strip('"'), model.with_name(script)):
        wanted[_SCRIPT] = json.dumps(_resource_path(model.with_name(script)), ensure_ascii=False)
    elif script:
        notes.append(f"'{path.name}' keeps your own import script. Have that extend '{script}' and call `super`.")
    return "\n".join(_with_params(lines, wanted)).rstrip() + "\n", notes


def _is_ours(address: str, script: Path) -> bool:
    """Whether the import script that is set is none, or a copy of `script`."""
    uid = existing_text(script.with_name(f"{script.name}.uid")) or ""
    return address in ("", uid.strip()) or address.rpartition("/")[2] == script.name


def _resource_path(file: Path) -> str:
    """Outside a project it is relative to the model, so that the folder can be copied into any."""
    file = file.resolve()
    project = next((folder for folder in file.parents if (folder / "project.godot").is_file()), None)
    return f"res://{file.relative_to(project).as_posix()}" if project else file.name


def _params(lines: Sequence[str]) -> dict[int, tuple[str, str]]:
    """The name and the value in each line of the [params] section."""
    found, section = {}, ""
    for at, line in enumerate(map(str.strip, lines)):
        name, is_set, value = line.partition("=")
        if line.startswith("["):
            section = line
        elif is_set and section == "[params]":
            found[at] = name.strip(), value.strip()
    return found


def _with_params(lines: Sequence[str], wanted: dict[str, str]) -> list[str]:
    params, changed = _params(lines), list(lines)
    for at, (name, _) in params.items():
        if name in wanted:
            changed[at] = f"{name}={wanted[name]}"
    if "[params]" not in map(str.strip, changed):
        changed += ["", "[params]"]
    end = max(params) + 1 if params else len(changed)
    changed[end:end] = [f"{name}={value}" for name, value in wanted.items() if name not in dict(params.values())]
    return changed


def _with_entry(dictionary: str, keys: Sequence[str], value: str) -> str:
    """A dictionary in Godot's notation with `value` under nested `keys`. Other values are kept as they are written."""
    if not (dictionary.startswith("{") and dictionary.endswith("}")):
        raise ValueError("its _subresources are no dictionary")
    pairs = (list(_split(entry, ":")) for entry in _split(dictionary[1:-1], ",") if entry.strip())
    entries = {key.strip(): ":".join(rest).strip() for key, *rest in pairs}
    key = f"&{keys[0]}" if f"&{keys[0]}" in entries else keys[0]
    entries[key] = _with_entry(entries.get(key, "{}"), keys[1:], value) if keys[1:] else value
    return "{\n" + ",\n".join(f"{key}: {each}" for key, each in entries.items()) + "\n}"


def _split(text: str, separator: str) -> Iterator[str]:
    """At each `separator` that is in no string, comment or brackets."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth < 0 or token[0] == '"':
            break
        if token[0] == separator and depth == 0:
            yield text[start : token.start()]
            start = token.end()
    else:
        if depth == 0:
            yield text[start:]
            return
    raise ValueError("a bracket or a quote is not closed")
