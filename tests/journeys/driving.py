"""The sidebar and the preview, with simulated keys. It runs inside Blender's real window.

`scripts/screenshots.py` puts the pictures that it takes on the way in the manual.
"""

from dataclasses import replace
from pathlib import Path

import bpy
import pictures
import window
from mathutils import Euler, Vector

import footfall
from footfall.addon import ui
from footfall.addon.preview import live
from footfall.addon.preview.control import keys
from footfall.addon.scene.source import mappings
from footfall.addon.ui.preview.settings import OVERLAYS, overlay_property


def state():
    view = window.viewport().spaces.active.region_3d
    objects = {obj.name: (obj.hide_get(), obj.select_get()) for obj in bpy.data.objects}
    return objects, bpy.context.scene.frame_current, (*view.view_location, *view.view_rotation, view.view_distance)


def until(condition):
    for _ in range(2000):
        if condition():
            return
        yield
    raise AssertionError("The preview never got there")


def drive():
    window.operate("footfall.preview", "INVOKE_DEFAULT")
    yield from window.settle(1)


def press(*keys):
    for key in keys:
        window.send(key, "PRESS")
        window.send(key, "RELEASE")
    yield from window.settle(1)
    yield


def on_the_course():
    """The slow software window is paused, and the animal played on in whole ticks."""
    yield from pictures.stage("sample:wolf", "preview", "preview_run", "preview_overlays")
    scene, manager, space = bpy.context.scene, bpy.context.window_manager, window.viewport().spaces.active
    scene.footfall_ground, space.overlay.show_cursor = "COURSE", False
    yield from drive()
    session, view = live.session, space.region_3d
    driver, size = session.driver, session.lead.anatomy.hip_height
    yield from press("P", "U", "P", "ONE")
    for name, *_ in OVERLAYS:
        setattr(manager, overlay_property(name), True)
    while driver.herd.roots[0, 6] < 0.45 * size:
        driver.step()
    driver.step(60)
    end = driver.run.tick
    yield from press("LEFT_BRACKET", "LEFT_BRACKET", "COMMA", "PERIOD", "PERIOD")
    assert driver.run.tick == end - 59
    view.view_rotation = Euler((1.2, 0, 1.85)).to_quaternion()
    view.view_location.z -= 0.5 * size
    bpy.context.preferences.system.viewport_aa = "FXAA"
    yield from pictures.shoot("preview")

    for name in ("WEIGHTS", "CHART", "TARGETS", "COLLIDER"):
        setattr(manager, overlay_property(name), False)
    scene.footfall_herd, scene.footfall_armatures = 7, 4
    yield from press("C")
    driver = session.driver
    yield from press("P", "U", "P", "TWO")
    driver.step(115)
    assert abs(session.view.angles(session.scenery.space)[0]) < 0.01, "the third person starts behind"
    view.view_rotation, view.view_distance = Euler((1.1, 0, 2.75)).to_quaternion(), 19 * size
    yield from pictures.shoot("preview-herd")
    space.show_region_ui = False
    scene.footfall_herd, bpy.context.preferences.system.viewport_aa = 1, "OFF"
    yield from window.settle(1)


def with_other_keys():
    driver = live.session.driver
    keys.bindings()["gait_3"][0].type = "NUMPAD_0"
    yield from press("L", "ONE", "ESC")
    assert live.session and driver.wanted_speed == 0, "hands off"
    yield from press("L", "NUMPAD_0")
    assert driver.wanted_speed == driver.herd.program.speeds["gallop"]
    assert any(keys.bindings()["gait_3"][0].to_string(compact=True) in row for row, _ in keys.legend(driver))
    outside = (window.SIZE[0] // 2, window.SIZE[1] - 4)
    window.send("ONE", "PRESS", outside)
    window.send("ONE", "RELEASE", outside)
    yield from window.settle(1)
    assert driver.wanted_speed == driver.herd.program.speeds["gallop"], "keys over another editor are not taken"
    bpy.context.scene.footfall_ground = "FLAT"


def through_disabling():
    footfall.unregister()
    yield from press("ONE")
    assert not (live.session or bpy.context.window.modal_operators or keys.bindings()["stop"])
    footfall.register()
    yield from drive()
    yield from press("ONE")
    assert live.session.driver.wanted_speed > 0
    assert len(keys.bindings()["stop"]) == 1


def through_an_export_dialog():
    path = Path(window.arguments()[0]) / "scene.obj"
    window.operate("wm.obj_export", "INVOKE_DEFAULT", filepath=str(path))
    yield from until(lambda: len(bpy.context.window_manager.windows) > 1 and not live.session.preview_rig)
    dialog = bpy.context.window_manager.windows[-1]
    with bpy.context.temp_override(window=dialog, area=dialog.screen.areas[0]):
        bpy.ops.file.execute()
    yield from until(lambda: path.exists() and live.session.preview_rig)
    names = [line for line in path.read_text().splitlines() if line.startswith("o ")]
    assert len(names) == 2 and "preview" not in str(names), names


def journey():
    # Smoothing takes most of the time of a frame that is drawn in software.
    bpy.context.preferences.system.viewport_aa = "OFF"
    # Every panel starts open, so that each one is drawn.
    ui.unregister()
    for cls in (cls for module in ui.MODULES for cls in module.CLASSES if issubclass(cls, bpy.types.Panel)):
        cls.bl_options = set()
    ui.register()
    yield from window.open_sidebar()
    window.operate("footfall.add_sample", "EXEC_DEFAULT", True, animal="wolf")
    window.operate("footfall.detect", "EXEC_DEFAULT", True)
    window.operate("footfall.set_up", "EXEC_DEFAULT", True)
    source = bpy.data.objects["Wolf"]
    mappings.store_mapping(source, replace(mappings.stored_mapping(source), doubts=("A warning to draw.",)))
    for menu in ("VIEW3D_MT_armature_add", "FOOTFALL_MT_samples", "FOOTFALL_MT_add_gait"):
        window.operate("wm.call_menu", name=menu)
        yield from press("ESC")
    before = state()

    yield from drive()
    driver, view = live.session.driver, window.viewport().spaces.active.region_3d
    window.viewport().spaces.active.show_region_ui = False
    window.send("MOUSEMOVE", "NOTHING")
    yield from press("TWO")
    driver.advance(1)
    assert driver.gait == "trot"
    window.send("A", "PRESS")
    yield from until(lambda: driver.herd.headings[0] > 0.3)
    window.send("A", "RELEASE")
    yield from press("C", "C")
    assert view.view_distance < 0.1, "first person"
    yield from press("C", "C")
    start = view.view_location.copy() - Vector(driver.run.moment.roots[0][0, 4:])
    yield from press("NUMPAD_7")
    assert view.view_perspective == "ORTHO", "navigation passes through"
    yield from press("SPACE")
    driver.advance(1.5)
    yield from window.settle(1)
    assert driver.speed == 0
    assert abs((view.view_location - start).y - driver.herd.roots[0, 5]) < 1e-3, "the view follows"
    yield from press("ESC")
    assert live.session is None
    assert state() == before

    yield from drive()
    yield from window.tap("Z", ctrl=True)
    assert live.session is None, "undo took the game rig away"
    assert not any("preview" in obj.name for obj in bpy.data.objects)
    assert bpy.data.objects["Wolf"].visible_get()

    yield from on_the_course()
    yield from with_other_keys()
    yield from through_an_export_dialog()
    yield from through_disabling()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yield
    yield from press("W")
    assert live.session is None


window.perform(journey())
