"""The container of a binary glTF file: a JSON document and a buffer."""

import json
import struct
from pathlib import Path
from typing import Any

_HEADER = struct.Struct("<4sIII4s")
CHUNK_HEADER_BYTES = 8


def split(path: Path) -> tuple[dict[str, Any], bytes]:
    """The document, and the buffer's chunk with its header."""
    data = path.read_bytes()
    end = _HEADER.size + _HEADER.unpack_from(data)[3]
    return json.loads(data[_HEADER.size : end]), data[end:]


def lift_skinned_meshes(path: Path) -> None:
    """Move skinned meshes to the top of the scene, where glTF wants them. Blender hangs them under the armature."""
    document, rest = split(path)
    nodes = document["nodes"]
    for node in nodes:
        skinned = [child for child in node.get("children", ()) if "skin" in nodes[child]]
        if skinned:
            node["children"] = [child for child in node["children"] if child not in skinned]
            document["scenes"][0]["nodes"] += skinned
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    path.write_bytes(_HEADER.pack(b"glTF", 2, _HEADER.size + len(text) + len(rest), len(text), b"JSON") + text + rest)
