"""Each command's result in a few lines for a person. With `verbose`, every clip and every note is listed."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..jobs.notes import needing_attention
from .commands import Result

_AXIS_TOLERANCE = 0.999
_ORIGINS = {"original": "of your own", "repaired": "repaired"}


def demo(result: Result, verbose: bool) -> str:
    meanings = {
        "blend": "open it in Blender, then Sidebar > Footfall > Preview",
        "glb": "for a game engine",
        "sheet": "each gait, frame by frame",
        "movie": "from standing to full speed and back",
        "godot": "open it in Godot 4.6 and press F5 to drive the animal",
    }
    written = _table([(path, meanings[kind]) for kind, path in result["files"].items()])
    clips = _clip_summary(result["clips"], f"for the {result['species']}", verbose)
    return _lines(clips, "Wrote:", written, *_notes(result, verbose))


def inspect(result: Result, verbose: bool) -> str:
    parts = [
        ("Faces", _direction(result["forward"])),
        ("Hip height", f"{result['hip_height']:.3g} units, taken as {result['hip_height_metres']:.3g} m"),
        ("Species", result["species"]),
        ("Tempo", f"{result['tempo']:g}"),
        *((f"Leg {foot}", _chain(bones)) for foot, bones in result["legs"].items()),
        ("Spine", _chain(result["spine"])),
        ("Neck", _chain(result["neck"])),
        ("Head", result["head"] or "none"),
        ("Tail", _chain(result["tail"])),
    ]
    return _lines(
        f"Armature '{result['armature']}':",
        _table(parts),
        _lines("Clips:", _clips(result["clips"])) if result["clips"] else "No clips.",
        *(_sections(clip) for clip in result["clips"] if clip["sections"]),
        *(f"Unsure: {doubt}" for doubt in result["unsure"]),
        *_notes(result, verbose),
    )


def check(result: Result, verbose: bool) -> str:
    rows = [
        (
            found["clip"],
            f"frame {found['frame']}",
            found["foot"] or "",
            found["bone"],
            found["problem"] + (f" (against {found['other']})" if found["other"] else ""),
            f"{found['value']:g} > {found['limit']:g} ({found['unit']})",
        )
        for found in result["findings"]
    ]
    cures = dict.fromkeys(f"{found['problem']}: {found['cure']}" for found in result["findings"])
    can_repair = any(found["repair"] == {} for found in result["findings"])
    return _lines(
        f"Clips checked: {len(result['clips'])}. Findings: {len(rows) or 'none'}.",
        _table(rows),
        *cures,
        "`footfall bake --repair` repairs every gait." if can_repair else "",
        *_notes(result, verbose),
    )


def bake(result: Result, verbose: bool) -> str:
    body = _characters(result["characters"], verbose) if "characters" in result else _character(result, verbose)
    return _lines(body, f"Review page: {result['report']}" if result.get("report") else "")


def _characters(characters: Sequence[dict[str, Any]], verbose: bool) -> str:
    outputs = [(character["name"], output) for character in characters for output in character["outputs"]]
    statuses = [character["status"] for character in characters]
    baked = [(name, output) for name, output in outputs if output["status"] == "baked"]
    notes = (note for name, output in baked for note in _notes(output, verbose, f"{name}: "))
    return _lines(
        ", ".join(f"{statuses.count(status)} {status}" for status in ("baked", "skipped", "failed")) + ":",
        _table([(name, output["status"], output["file"]) for name, output in outputs]),
        *dict.fromkeys(notes),
    )


def _character(result: Result, verbose: bool) -> str:
    if "controls" in result:
        rows = [
            (clip["name"], f"{clip['keys']} keys", f"feet {clip['foot_error']:.2%}", f"trunk {clip['trunk_error']:.2%}")
            for clip in result["clips"]
        ]
        heading = f"Actions on '{result['armature']}', with their worst errors as shares of the hip height:"
        return _lines(f"Wrote {result['file']}", heading, _table(rows), *_notes(result, verbose))
    skeleton = "reverse-chain skeleton" if result["reverse_chain"] else f"{result['skeleton']} skeleton"
    travel = "with root motion" if result["root_motion"] else "in place"
    return _lines(
        f"Wrote {result['file']}",
        f"A {skeleton} of {result['bones']} bones, hips at {result['hip_height_metres']:.3g} m, "
        f"moving as a {result['species']}.",
        _clip_summary(result["clips"], f"at {result['fps']} fps, {travel}", verbose),
        *_proof(result),
        *_notes(result, verbose),
    )


def _proof(result: Result) -> list[str]:
    if not result["joint_error"]:
        return []
    beside = dict.fromkeys("".join(name.rpartition("/")[:2]) or name for name in result["beside"])
    return [
        f"Beside it: {', '.join(beside)}",
        f"Read back: the worst joint is off by {result['joint_error']['percent']:.3f}% of the body length.",
    ]


def play(result: Result, verbose: bool) -> str:
    seconds = result["clips"][0]["seconds"]
    return _lines(
        f"Wrote {result['file']}: {seconds:.1f} s of '{result['scenario']}' at {result['fps']} fps",
        f"Wrote {result['video']}" if "video" in result else "",
        *_notes(result, verbose),
    )


def _clip_summary(clips: Sequence[dict[str, Any]], how: str, verbose: bool) -> str:
    heading = f"{len(clips)} clip{'s' * (len(clips) != 1)} {how}"
    if verbose or not clips:
        return _lines(heading + (":" if clips else "."), _clips(clips))
    counts = Counter(_ORIGINS.get(clip["origin"], "generated") for clip in clips)
    parts = (f"{counts[words]} {words}" for words in (*_ORIGINS.values(), "generated") if counts[words])
    return f"{heading}: {', '.join(parts)}. --verbose lists them."


def _clips(clips: Sequence[dict[str, Any]]) -> str:
    return _table(
        [
            (
                clip["name"],
                clip["origin"],
                clip.get("kind", "").replace("_", "-"),
                "" if clip["gait"] == clip.get("kind") else clip["gait"] or "",
                f"{clip['seconds']:.2f} s",
                f"{clip['speed']:.2f} {'m/s' if 'frames' in clip else 'units/s'}" if clip["speed"] else "",
            )
            for clip in clips
        ]
    )


def _sections(clip: dict[str, Any]) -> str:
    parts = (f"{each['gait']} {each['start']:.1f}-{each['end']:.1f} s" for each in clip["sections"])
    return f"'{clip['name']}' is a long take: {', '.join(parts)}. `bake --repair` cuts a loop of each gait."


def _notes(result: Result, verbose: bool, prefix: str = "") -> list[str]:
    return [f"Note: {prefix}{note}" for note in (result["notes"] if verbose else needing_attention(result["notes"]))]


def _chain(bones: Sequence[str]) -> str:
    return " > ".join(bones) or "none"


def _direction(forward: Sequence[float]) -> str:
    for axis, value in zip("XYZ", forward, strict=True):
        if abs(value) > _AXIS_TOLERANCE:
            return ("+" if value > 0 else "-") + axis
    return ", ".join(f"{value:.2f}" for value in forward)


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = ((cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in rows)
    return _lines(*("  " + "  ".join(row).rstrip() for row in cells))


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
