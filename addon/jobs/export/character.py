"""What an export does besides when it is to give a character that can be played."""

from collections.abc import Sequence
from pathlib import Path

from ....runtime import Clip, FootfallError, Graph
from ...authoring.character import Character, describe, stance_clip, without_motion_states
from ...authoring.character.preparing import STANCE
from ...authoring.graph.node_fields import clip_names
from ...export import ENGINES, Contents, Preset
from ...export.engines.godot_character import check_files
from ...export.names import free_name
from ...scene.game_rig import GameRig
from ..graph.own_graph import shipped_graph

ARMATURE = "Armature"
"""Its name in every character. The user's nodes hang from it by name, and must stay when the rig is renamed."""

_GODOT = ENGINES["godot"]


def check_character(output: Path, preset: Preset, skeleton: str, reverse_chain: bool) -> None:
    """Refuse what cannot give a character."""
    if preset is not _GODOT:
        raise FootfallError("A character can only be written for Godot. Make the engine godot, or leave it off.")
    if output.suffix.lower() != _GODOT.suffix:
        raise FootfallError(f"A Godot character needs a .glb model, not '{output.name}'. Write '{output.stem}.glb'.")
    if reverse_chain:
        raise FootfallError("A character solves its legs from the hips down. Leave the reverse chain off.")
    if skeleton == "source":
        raise FootfallError("A character needs the game skeleton's IK targets. Use the game skeleton.")
    check_files(output)


def character_graph(
    rig: GameRig, clips: Sequence[Clip], is_whole: bool, fps: int
) -> tuple[Graph, list[Clip], list[str]]:
    """As `shipped_graph`, with the turns on the spot, the backward gait and the stance that the preview has."""
    graph, extras, notes = shipped_graph(rig, clips, is_whole, completes=True)
    if graph is None:
        why = notes[0].partition(". ")[2] if notes else "Export a walk, a trot or a gallop with it."
        raise FootfallError(f"The character has no graph to play. {why}")
    graph, left_out = without_motion_states(graph, _GODOT.title)
    extras = [clip for clip in extras if clip.name in clip_names(graph)]
    name = free_name(STANCE, "generated", [clip.name for clip in (*clips, *extras)])
    return graph, [*extras, stance_clip(rig.anatomy, name, fps)], [*notes, *left_out]


def character_of(contents: Contents) -> Character:
    assert contents.graph
    return describe(contents.graph, contents.anatomy, contents.clips, _GODOT.title)
