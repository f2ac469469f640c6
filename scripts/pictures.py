"""The scenes that `screenshots.py` takes pictures of. It runs inside Blender's real window."""

import json
from dataclasses import replace
from pathlib import Path

import bpy
import window
from mathutils import Euler, Vector
from window import Steps

import footfall
from footfall.addon import api, ui
from footfall.addon.preview import live
from footfall.addon.preview.overlays.chart import lay_out
from footfall.addon.preview.viewport.framing import bring_into_view
from footfall.addon.scene.clips.actions import clip_actions, clip_name, find_action, read_clip, write_clip
from footfall.addon.scene.files import loading
from footfall.addon.ui import common
from footfall.addon.ui.clips import chart, playback
from footfall.addon.ui.graph import editing
from footfall.runtime import rigid

VIEW = (1.3, 0.0, 1.0)
"""The view's Euler angles: from the animal's front left, a little above."""
SPOILED = 0.4
"""The share of the shoulders' swing that the sliding clip lacks."""
HILL_TICKS = 230
"""From the valley to the steepest part of the first hill."""
GRAPH_ZOOM = 9
"""Steps from the whole graph to nodes that can be read."""


def pictures(animal: str) -> Steps:
    yield from stage(animal, "rig")
    window.operate("footfall.set_up")
    yield from shoot("sidebar")

    yield from stage(animal, "rig", "anatomy", "fl")
    window.operate("footfall.detect")
    window.viewport().spaces.active.region_3d.view_distance *= 0.75
    yield from shoot("anatomy")

    yield from graph_picture(animal)
    yield from gait_pictures(animal)
    yield from ragdoll_picture(animal)
    yield from repair_picture(animal)
    yield from hill_picture(animal)
    yield from behaviour_picture(animal)
    yield from rigify_picture(animal)


def behaviour_picture(animal: str) -> Steps:
    yield from stage(animal, "behaviours")
    window.operate("footfall.set_up")
    rig = common.require_rig(bpy.context)
    for behaviour in ("sit", "lie", "attack"):
        api.generate_behaviour(rig.object, behaviour)
    playback.select_clip(bpy.context, rig, find_action(rig, "sit_loop"))
    show_alone(rig.object, 4 * rig.anatomy.hip_height)
    window.viewport().spaces.active.overlay.show_bones = False
    yield from shoot("behaviours")


def rigify_picture(animal: str) -> Steps:
    """Rigify's wolf, which has no mesh, in place of `animal`."""
    yield from stage(animal, "gaits", "controls")
    bpy.data.batch_remove(bpy.data.objects)
    with window.in_viewport():
        bpy.ops.preferences.addon_enable(module="rigify")
        bpy.ops.object.armature_wolf_metarig_add()
        metarig = bpy.context.object
        bpy.ops.pose.rigify_generate()
        bpy.data.objects.remove(metarig)
    window.operate("footfall.set_up")
    window.operate("footfall.write_to_controls")
    rig = common.require_rig(bpy.context)
    assert rig.source
    for group in rig.source.data.collections_all:
        group.is_visible = "DEF" in group.name or "(IK)" in group.name or group.name == "Spine"
    show_alone(rig.source, 4 * rig.anatomy.hip_height)
    yield from shoot("controls")


def show_alone(armature: bpy.types.Object, distance: float) -> None:
    with window.in_viewport():
        for obj in bpy.context.view_layer.objects:
            obj.hide_set(armature not in (obj, obj.parent))
        bring_into_view(armature)
    space = window.viewport().spaces.active
    space.overlay.show_cursor = False
    space.region_3d.view_rotation, space.region_3d.view_distance = Euler(VIEW).to_quaternion(), distance


def repair_picture(animal: str) -> Steps:
    """The Clips panel on a walk whose forelegs swing too little, and then the Export panel."""
    yield from stage(animal, "clips", "check")
    window.operate("footfall.set_up")
    rig = common.require_rig(bpy.context)
    walk, shoulders = read_clip(rig, find_action(rig, "walk")), list(rig.anatomy.tops[:2])
    poses = walk.poses.copy()
    swing = poses[:, shoulders]
    poses[:, shoulders] = rigid.blend(swing, swing[:1], SPOILED)
    action = write_clip(rig, replace(walk, name="Stroll", poses=poses, origin="original", recipe={}))
    api.analyse(rig.object, action, afresh=True)
    playback.select_clip(bpy.context, rig, action)
    window.operate("footfall.check")
    yield from shoot("clips", panels=555)

    yield from stage(animal, "export")
    window.operate("footfall.set_up")
    window.operate("footfall.export", filepath=str(Path(window.arguments()[0]) / "wolf"), engine="godot")
    yield from shoot("export", panels=595)


def hill_picture(animal: str) -> Steps:
    yield from stage(animal, "preview")
    bpy.context.scene.footfall_ground = "HILLS"
    space = window.viewport().spaces.active
    space.overlay.show_cursor = False
    window.operate("footfall.preview")
    assert live.session
    driver = live.session.driver
    driver.choose_gait(0)
    driver.step(HILL_TICKS)
    space.region_3d.view_rotation = Euler((1.4, 0, 1.6)).to_quaternion()
    yield from shoot("hill")
    live.stop()


def ragdoll_picture(animal: str) -> Steps:
    yield from stage(animal, "ragdoll", "ragdoll_part")
    with window.in_viewport():
        bpy.ops.footfall.set_up()
        bpy.ops.footfall.fit_ragdoll()
        fields, rig = bpy.context.window_manager.footfall_ragdoll, common.require_rig(bpy.context)
        fields.part_name = rig.anatomy.skeleton.names[rig.anatomy.tops[2]]
    show_alone(rig.object, 3.6 * rig.anatomy.hip_height)
    yield from shoot("ragdoll")


def graph_picture(animal: str) -> Steps:
    yield from stage(animal, "graph")
    window.operate("screen.back_to_previous")
    yield
    window.operate("footfall.build_graph")
    yield from window.settle()
    window.operate("footfall.preview")
    assert live.session
    live.session.driver.choose_gait(1)
    live.session.driver.advance(2)
    area = editing.editors()[0]
    with bpy.context.temp_override(area=area, region=next(part for part in area.regions if part.type == "WINDOW")):
        for _ in range(GRAPH_ZOOM):
            bpy.ops.view2d.zoom_in()
        bpy.ops.view2d.pan(deltax=-area.width // 2)
    yield from window.capture("graph")
    top = window.SIZE[1] - window.viewport().y - window.viewport().height
    (Path(window.arguments()[0]) / "graph.json").write_text(json.dumps((0, top, area.width, window.SIZE[1] - area.y)))
    live.stop()


def gait_pictures(animal: str) -> Steps:
    """The Gaits panel and the chart in the middle of a drag, and then the sub-panels."""
    for name, panels in (("chart", ("gaits", "variants")), ("curves", ("gaits", "curves"))):
        yield from stage(animal, *panels)
        window.operate("footfall.set_up")
        rig = common.require_rig(bpy.context)
        assert rig.source
        for obj in (rig.source, *rig.source.children):
            obj.hide_set(True)
        overlay = window.viewport().spaces.active.overlay
        overlay.show_bones = overlay.show_cursor = False
        view = window.viewport().spaces.active.region_3d
        view.view_rotation, view.view_distance = Euler(VIEW).to_quaternion(), 5 * rig.anatomy.hip_height
        view.view_location = rig.object.location
        view.view_location.z += 0.35 * rig.anatomy.hip_height
        view.view_location += view.view_rotation @ Vector((0.6 * rig.anatomy.hip_height, 0, 0))
        if name == "curves":
            bpy.context.window_manager.footfall_curve = "tail_lift"
            api.update_gait(rig.object, "walk", curves={"tail_lift": [(0, 0.2), (0.3, 0.8), (0.7, -0.3), (1, 0.2)]})
            api.refresh(rig.object)
            yield from window.settle()
            yield from shoot(name)
            continue
        api.generate_gait(rig.object, "walk", name="brisk", speed=1.3 * bpy.context.scene.footfall_gait.speed)
        playback.select_clip(bpy.context, rig, find_action(rig, "walk"))
        for action in clip_actions(rig):
            action.footfall_compare = clip_name(action) in ("trot", "brisk")
        bpy.context.window_manager.footfall_show_chart = True
        bpy.context.scene.frame_current = 8
        yield from window.settle()
        with window.in_viewport():
            shown = chart.chart_of(bpy.context)
            assert shown
            bar, region = lay_out(shown, bpy.context).bar(0, shown.contacts[0][0]), window.region("WINDOW")
        x, y = int(region.x + bar.right), int(region.y + bar.top - 6)
        yield from window.drag((x, y), (x + 25, y))
        yield from shoot(name)
        window.send("LEFTMOUSE", "RELEASE", (x + 25, y))
        yield from window.settle()


def stage(animal: str, *open_panels: str) -> Steps:
    """A fresh file with the animal in a full-window viewport, and only the named panels open."""
    # A script cannot open a panel, but it can decide how a new one starts.
    footfall.unregister()
    for cls in (cls for module in ui.MODULES for cls in module.CLASSES if issubclass(cls, bpy.types.Panel)):
        cls.bl_options = set() if cls.__name__.removeprefix("FOOTFALL_PT_") in open_panels else {"DEFAULT_CLOSED"}
    footfall.register()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    yield
    with window.in_viewport():
        if name := loading.sample_name(animal):
            bpy.ops.footfall.add_sample(animal=name)
        else:
            bpy.ops.import_scene.gltf(filepath=animal)
    yield
    window.operate("screen.screen_full_area")
    yield
    space = window.viewport().spaces.active
    space.shading.color_type = "TEXTURE"
    space.region_3d.view_rotation = Euler(VIEW).to_quaternion()
    yield from window.open_sidebar()


def shoot(name: str, panels: int = 0) -> Steps:
    """Capture the screen, and note the viewport's box in it, or that of the top `panels` pixels of the sidebar."""
    yield from window.capture(name)
    view, height = window.region("UI"), window.SIZE[1]
    box = (0, height - view.y - view.height, view.x + view.width, height - view.y)
    if panels:
        box = (view.x, box[1], box[2], box[1] + panels)
    (Path(window.arguments()[0]) / f"{name}.json").write_text(json.dumps(box))


if __name__ == "__main__":
    window.perform(pictures(window.arguments()[1]))
