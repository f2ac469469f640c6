"""The sidebar and the preview in Blender's real window, driven with simulated keys.

The test starts Blender on this same file, whose `journey` then runs inside it.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[1] / "scripts"


def state(window):
    import bpy

    view = window.viewport().spaces.active.region_3d
    objects = {obj.name: (obj.hide_get(), obj.select_get()) for obj in bpy.data.objects}
    return objects, bpy.context.scene.frame_current, (*view.view_location, *view.view_rotation, view.view_distance)


def until(condition):
    for _ in range(2000):
        if condition():
            return
        yield
    raise AssertionError("The preview never got there")


def drive(window):
    import bpy

    with window.in_viewport():
        bpy.ops.footfall.preview("INVOKE_DEFAULT")
    yield from window.settle(1)


def journey(window):
    import bpy

    from footfall.addon import ui
    from footfall.addon.preview import live
    from footfall.addon.scene import mappings

    # Every panel starts open, so that each one is drawn.
    ui.unregister()
    for cls in (cls for module in ui.MODULES for cls in module.CLASSES if issubclass(cls, bpy.types.Panel)):
        cls.bl_options = set()
    ui.register()
    yield from window.open_sidebar()
    with window.in_viewport():
        bpy.ops.footfall.add_sample("EXEC_DEFAULT", True, animal="wolf")
        bpy.ops.footfall.detect("EXEC_DEFAULT", True)
        bpy.ops.footfall.set_up("EXEC_DEFAULT", True)
    source = bpy.data.objects["Wolf"]
    mappings.store_mapping(source, replace(mappings.stored_mapping(source), doubts=("A warning to draw.",)))
    for menu in ("VIEW3D_MT_armature_add", "FOOTFALL_MT_samples", "FOOTFALL_MT_add_gait"):
        with window.in_viewport():
            bpy.ops.wm.call_menu(name=menu)
        yield from window.tap("ESC")
    before = state(window)

    yield from drive(window)
    driver, view = live.session.driver, window.viewport().spaces.active.region_3d
    start = view.view_location.copy()
    yield from window.tap("TWO")
    yield from until(lambda: driver.gait == "trot")
    window.send("A", "PRESS")
    yield from until(lambda: driver.herd.headings[0] > 0.3)
    window.send("A", "RELEASE")
    yield from window.tap("NUMPAD_7")
    assert view.view_perspective == "ORTHO", "navigation passes through"
    yield from window.tap("SPACE")
    yield from until(lambda: driver.speed == 0)
    assert abs((view.view_location - start).y - driver.herd.roots[0, 5]) < 1e-3, "the view follows"
    yield from window.tap("ESC")
    assert live.session is None
    assert state(window) == before

    yield from drive(window)
    yield from window.tap("Z", ctrl=True)
    assert live.session is None, "undo took the game rig away"
    assert not any("preview" in obj.name for obj in bpy.data.objects)
    assert bpy.data.objects["Wolf"].visible_get()

    yield from drive(window)
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yield
    yield from window.tap("W")
    assert live.session is None


if __name__ == "__main__":
    sys.path.insert(0, str(SCRIPTS))
    import window

    window.perform(journey(window))
else:
    # Blender's own Python need not have pytest.
    import pytest

    @pytest.mark.slow
    def test_driving_with_the_keyboard(blender_executable, tmp_path, monkeypatch):
        if not shutil.which("xvfb-run"):
            pytest.skip("needs xvfb-run")
        monkeypatch.syspath_prepend(SCRIPTS)
        import window

        window.launch(blender_executable, Path(__file__), tmp_path)
        assert (tmp_path / window.DONE).exists()
