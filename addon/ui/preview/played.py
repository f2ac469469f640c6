"""Which gaits the running preview plays. An animal may have both its own and generated ones, and one set ships."""

from bpy.types import Context, UILayout

from ....runtime.graph.nodes import GaitSelector
from ...authoring.graph.gait_set import is_plain_gait
from ...preview import live
from ...preview.session import Session
from ...scene.clips.actions import clip_name
from ...scene.graph.own_graph import GRAPH_PROPERTY
from ..clips.playback import selected_clip
from ..common import active_rig, paragraph


def played_gaits(session: Session) -> list[str]:
    nodes = session.driver.herd.program.graph.nodes
    return [gait.clip for node in nodes if isinstance(node, GaitSelector) for gait in node.gaits]


def is_passed_over(session: Session, name: str) -> bool:
    """Whether the clip is a plain gait that is played neither itself nor repaired."""
    is_gait = any(clip.name == name and is_plain_gait(clip) for clip in session.library.clips)
    played = played_gaits(session)
    sources = [clip.source for clip in session.driver.herd.program.bank.clips if clip.name in played]
    return is_gait and name not in (*played, *sources)


def draw_trial(layout: UILayout, context: Context) -> None:
    """Says so when the selected gait is not the one on the screen, or those on the screen may not be exported."""
    session, rig, action = live.session, active_rig(context), selected_clip(context)
    if not (session and rig and rig.object.session_uid == session.rig_uid):
        return
    is_left_out = bool(action and is_passed_over(session, clip_name(action)))
    if GRAPH_PROPERTY in rig.object:
        if is_left_out:
            paragraph(layout, context, f"The graph does not play '{clip_name(action)}'. Pick it in a node.")
    elif is_left_out or context.window_manager.footfall_try_selected:
        box = layout.box()
        box.use_property_split = False
        if not context.window_manager.footfall_try_selected:
            paragraph(box, context, f"The exported graph does not play '{clip_name(action)}'.")
        elif is_left_out:
            paragraph(box, context, f"'{clip_name(action)}' does not fit among the gaits, even so.")
        elif session.lead.is_on_trial:
            paragraph(box, context, "To export these gaits, pick them under Played Gaits.")
        box.prop(context.window_manager, "footfall_try_selected")
