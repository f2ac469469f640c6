"""The footfall chart and the dialogs in Blender's real window, with a simulated mouse.

The test starts Blender on this same file, whose `journey` then runs inside it.
"""

import shutil
import sys
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"


def shown(window):
    """The chart, and a function from a foot and a phase to window pixels."""
    import bpy

    from footfall.addon.preview.chart import lay_out
    from footfall.addon.ui.chart import chart_of

    with window.in_viewport():
        chart = chart_of(bpy.context)
        layout, region = lay_out(chart, bpy.context), window.region("WINDOW")
    return chart, lambda foot, phase: (round(region.x + layout.x_at(phase)), round(region.y + layout.bar(foot).top - 6))


def journey(window):
    import bpy

    from footfall.addon.ui import common, playback, status

    yield from window.open_sidebar()
    bpy.context.window_manager.footfall_show_chart = True
    with window.in_viewport():
        bpy.ops.footfall.add_sample("EXEC_DEFAULT", True, animal="wolf")
        bpy.ops.footfall.set_up("EXEC_DEFAULT", True)
    yield from window.settle()
    first, at = shown(window)
    land, lift = first.contacts[0][0]

    with window.in_viewport():
        bpy.ops.screen.animation_play()
    yield from window.drag(at(0, land + 0.2), at(0, land + 0.3))
    window.send("LEFTMOUSE", "RELEASE", at(0, land + 0.3))
    yield from window.settle()
    moved = shown(window)[0].contacts
    assert abs(moved[0][0][0] - land - 0.1) < 0.01, "a bar is dragged while the clip plays"
    assert len(status.stale_clips(common.active_rig(bpy.context))) == 1
    with window.in_viewport():
        bpy.ops.screen.animation_cancel()

    yield from window.drag(at(0, lift + 0.1), at(0, lift))
    assert abs(shown(window)[0].contacts[0][0][1] - lift) < 0.01, "an end is dragged"
    yield from window.tap("ESC", at(0, lift))
    window.send("LEFTMOUSE", "RELEASE", at(0, lift))
    assert shown(window)[0].contacts == moved
    yield from window.tap("Z", ctrl=True)
    assert shown(window)[0].contacts == first.contacts
    assert not status.stale_clips(common.active_rig(bpy.context))

    with window.in_viewport():
        bpy.ops.wm.call_menu(name="FOOTFALL_MT_species")
    yield from window.tap("ESC")
    for dialog in ("make_family", "make_additive", "apply_additive", "save_species"):
        with window.in_viewport():
            getattr(bpy.ops.footfall, dialog)("INVOKE_DEFAULT")
        yield from window.tap("ESC")
    assert playback.selected_clip(bpy.context)


if __name__ == "__main__":
    sys.path.insert(0, str(SCRIPTS))
    import window

    window.perform(journey(window))
else:
    # Blender's own Python need not have pytest.
    import pytest

    @pytest.mark.slow
    def test_dragging_footfalls(blender_executable, tmp_path, monkeypatch):
        if not shutil.which("xvfb-run"):
            pytest.skip("needs xvfb-run")
        monkeypatch.syspath_prepend(SCRIPTS)
        import window

        window.launch(blender_executable, Path(__file__), tmp_path)
        assert (tmp_path / window.DONE).exists()
