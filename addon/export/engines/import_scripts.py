"""The import scripts that are copied into games."""

import re
import secrets
from pathlib import Path

from .... import runtime

_FOLDER = Path(__file__).with_name("scripts")
_NOTICE = Path(runtime.__file__).with_name("LICENSE")
_NAMESPACE = re.compile(r"(?<=^namespace Footfall\.Copy)\w*", re.MULTILINE)


def script_text(target: Path) -> str:
    """The script that is to be written at `target`, under its licence.

    Each C# copy has a namespace of its own, so that several compile in one project. It keeps that for good.
    """
    # Unreal's is kept as .txt, so that nothing takes it for a module of the add-on.
    first, _, body = next(_FOLDER.glob(f"{target.name}*")).read_text(encoding="utf-8").partition("\n")
    comment = first.split()[0]
    notice = "".join(f"{comment} {line}".rstrip() + "\n" for line in _NOTICE.read_text(encoding="utf-8").splitlines())
    earlier = _NAMESPACE.search(existing_text(target) or "")
    suffix = earlier[0] if earlier else f"_{secrets.token_hex(4)}"
    return f"{first}\n{comment}\n{notice}\n" + _NAMESPACE.sub(suffix, body)


def existing_text(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape") if path.is_file() else None
