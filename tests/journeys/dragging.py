"""The footfall chart and the dialogs, with a simulated mouse. It runs inside Blender's real window."""

import bpy
import window

from footfall.addon.preview.overlays.chart import lay_out
from footfall.addon.ui import common
from footfall.addon.ui.clips import playback, status
from footfall.addon.ui.clips.chart import chart_of


def shown():
    """The chart, and a function from a foot and a phase to window pixels."""
    with window.in_viewport():
        chart = chart_of(bpy.context)
        layout, region = lay_out(chart, bpy.context), window.region("WINDOW")
    return chart, lambda foot, phase: (round(region.x + layout.x_at(phase)), round(region.y + layout.bar(foot).top - 6))


def journey():
    yield from window.open_sidebar()
    bpy.context.window_manager.footfall_show_chart = True
    window.operate("footfall.add_sample", "EXEC_DEFAULT", True, animal="wolf")
    window.operate("footfall.set_up", "EXEC_DEFAULT", True)
    yield from window.settle()
    first, at = shown()
    land, lift = first.contacts[0][0]

    window.operate("screen.animation_play")
    yield from window.drag(at(0, land + 0.2), at(0, land + 0.3))
    window.send("LEFTMOUSE", "RELEASE", at(0, land + 0.3))
    yield from window.settle()
    moved = shown()[0].contacts
    assert abs(moved[0][0][0] - land - 0.1) < 0.01, "a bar is dragged while the clip plays"
    stale = {action.name.removeprefix("Wolf_game|") for action in status.stale_clips(common.active_rig(bpy.context))}
    assert stale == {"walk_grounded", "walk_start", "walk_stop"}, stale
    window.operate("screen.animation_cancel")

    yield from window.drag(at(0, lift + 0.1), at(0, lift))
    assert abs(shown()[0].contacts[0][0][1] - lift) < 0.01, "an end is dragged"
    yield from window.tap("ESC", at(0, lift))
    window.send("LEFTMOUSE", "RELEASE", at(0, lift))
    assert shown()[0].contacts == moved
    yield from window.tap("Z", ctrl=True)
    assert shown()[0].contacts == first.contacts
    assert not status.stale_clips(common.active_rig(bpy.context))

    window.operate("wm.call_menu", name="FOOTFALL_MT_species")
    yield from window.tap("ESC")
    for dialog in (
        "make_family",
        "make_additive",
        "apply_additive",
        "save_species",
        "set_hip_height",
        "remove_game_rig",
    ):
        with window.in_viewport():
            getattr(bpy.ops.footfall, dialog)("INVOKE_DEFAULT")
        yield from window.tap("ESC")
    assert playback.selected_clip(bpy.context)


window.perform(journey())
