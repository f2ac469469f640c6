"""TOML files, which the standard library reads but does not write."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from ...runtime.errors import FootfallError

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
# Strings and comments come first, so that the words inside them are passed over.
_SWITCH = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|'
    r"'''.*?'{3,5}|"
    r'"(?:\\.|[^"\\\n])*"|'
    r"'[^'\n]*'|#[^\n]*|(=[ \t]*(?:true|false)\b)",
    re.IGNORECASE | re.DOTALL,
)


def read_toml(path: Path, what: str) -> dict[str, Any]:
    """`what` names the kind of file in errors. A byte-order mark, and capitals in `True`, are forgiven."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(_SWITCH.sub(lambda found: found[0].lower() if found[1] else found[0], text))
    except OSError as error:
        raise FootfallError(f"Cannot read the {what} '{path}' ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise FootfallError(f"The {what} '{path}' is not UTF-8 text. Save it again as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise FootfallError(
            f"The {what} '{path}' is not valid TOML: {error}. Text needs straight quotes, "
            "and paths need forward slashes."
        ) from error
    except (ValueError, RecursionError) as error:
        raise FootfallError(f"The {what} '{path}' nests too deeply or holds too long a number. Correct it.") from error


def to_toml(table: dict[str, Any]) -> str:
    """Text that `tomllib` reads back as `table`. Keys whose value is None are left out, as TOML has none."""
    return "\n\n".join(_sections(table, ())) + "\n"


def _sections(table: dict[str, Any], path: tuple[str, ...]) -> list[str]:
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    lines = _pairs({key: value for key, value in table.items() if key not in tables})
    if path and (lines or not tables):
        lines.insert(0, f"[{'.'.join(map(_key, path))}]")
    below = [section for key, value in tables.items() for section in _sections(value, (*path, key))]
    return ["\n".join(lines), *below] if lines else below


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items() if value is not None]


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _value(key)


def _value(value: Any) -> str:
    if isinstance(value, str | bool):
        # JSON's escapes are all TOML's too, but TOML also forbids a bare delete character.
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(_pairs(value))}}}"
    raise TypeError(f"TOML cannot hold a {type(value).__name__}")
