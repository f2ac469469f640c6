"""What the motion states need of a graph: jump and brace clips, and the nodes that show them."""

from collections.abc import Iterable
from dataclasses import replace

from ....runtime import Anatomy, Clip, Graph
from ....runtime.graph.node import Node
from ....runtime.graph.nodes import Additive, FootLock, MotionSlot, PoseGrid, Slope
from ....runtime.graph.nodes.motion_slot import MotionClip
from ....runtime.graph.nodes.pose_grid import GridRow
from ....runtime.motion.states.jump import JUMP
from ..actions.bracing import BRACES, MOST_LEAN, brace_row
from ..actions.falling import fall_role
from ..actions.jumping import LEAPS, jump
from ..timing.travel import in_place
from .node_fields import spliced

MOTION_SLOT, BRACE_GRID, BRACE = "Motion Slot", "Brace Grid", "Brace"


def missing_motion_clips(anatomy: Anatomy, clips: Iterable[Clip], fps: float = 30) -> list[Clip]:
    """The jumps and brace poses that are not among `clips`. A reverse-chain skeleton has its clips converted."""
    if anatomy.is_reversed:
        return []
    made = {clip.variant for clip in clips}
    jumps = [jump(anatomy, style, fps) for style in LEAPS if f"{JUMP}_{style}" not in made]
    return jumps + [brace_row(anatomy, variant, fps) for variant in BRACES if variant not in made]


def as_played(anatomy: Anatomy, graph: Graph, clips: Iterable[Clip]) -> list[Clip]:
    """The clips made in place, except those of the motion slot, whose root motion the motion states use."""
    travelling = {row.clip for node in graph.nodes if isinstance(node, MotionSlot) for row in node.clips}
    return [clip if clip.name in travelling else in_place(anatomy, clip) for clip in clips]


def with_motion(graph: Graph, clips: Iterable[Clip]) -> Graph:
    """`graph` with a motion slot and the brace before its foot lock, as far as `clips` allow.

    A graph keeps what it has of these, and one without a foot lock is returned as it is.
    """
    clips, names = list(clips), {node.name for node in graph.nodes}
    lock = next((node for node in graph.nodes if isinstance(node, FootLock)), None)
    if lock is None:
        return graph
    # On terrain the lock follows the slope, and the new nodes go before both.
    user = next((node for node in graph.nodes if isinstance(node, Slope) and node.name == lock.pose), lock)
    added: list[Node] = []
    pose = user.pose
    rows = tuple(MotionClip(JUMP, clip.name) for clip in clips if clip.recipe.get("kind") == JUMP)
    rows += tuple(MotionClip(role, clip.name) for clip in clips if (role := fall_role(clip)))
    slot = next((node for node in graph.nodes if isinstance(node, MotionSlot)), None)
    if slot:
        roles = {row.role for row in slot.clips}
        fuller = replace(slot, clips=(*slot.clips, *(row for row in rows if row.role not in roles)))
        graph = spliced(graph, slot, fuller)
    elif rows and MOTION_SLOT not in names:
        added.append(MotionSlot(MOTION_SLOT, pose, rows))
        pose = MOTION_SLOT
    braces = {clip.variant: clip.name for clip in clips if clip.reference}
    if braces.keys() >= BRACES.keys() and not names & {BRACE, BRACE_GRID}:
        grid = tuple(GridRow(braces[variant], ahead) for variant, ahead in BRACES.items())
        added.append(PoseGrid(BRACE_GRID, grid, "brace_roll", "brace_pitch", -MOST_LEAN, MOST_LEAN))
        added.append(Additive(BRACE, pose, BRACE_GRID, "bracing"))
        pose = BRACE
    return spliced(graph, user, *added, replace(user, pose=pose))
