"""Take the manual's pictures of the panels, the overlays and the preview in Blender's real window.

python scripts/screenshots.py [--animal FILE] [-o DIR]

Needs Pillow, xvfb-run, and a Blender executable on the PATH or named by BLENDER.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import window
from window import Steps

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
DRIVING = IMAGES.parents[1] / "tests" / "journeys" / "driving.py"
"""It takes the pictures of the preview, with the sample wolf."""
COLOURS = 192
"""In a picture's palette, which keeps it small."""
VIEW = (1.3, 0.0, 1.0)
"""The view's Euler angles: from the animal's front left, a little above."""
SPOILED = 0.4
"""The share of the shoulders' swing that the sliding clip lacks."""
HILL_TICKS = 230
"""From the valley to the steepest part of the first hill."""
GRAPH_ZOOM = 9
"""Steps from the whole graph to nodes that can be read."""


def pictures(animal: str) -> Steps:
    import bpy

    yield from stage(animal, "rig", "gaits")
    with window.in_viewport():
        bpy.ops.footfall.set_up()
    yield from shoot("sidebar")

    yield from stage(animal, "rig", "anatomy", "fl")
    with window.in_viewport():
        bpy.ops.footfall.detect()
    window.viewport().spaces.active.region_3d.view_distance *= 0.75
    yield from shoot("anatomy")

    yield from graph_picture(animal)

    yield from authoring(animal)

    yield from ragdoll_picture(animal)

    yield from repair_picture(animal)

    yield from hill_picture(animal)


def repair_picture(animal: str) -> Steps:
    """The Clips panel on a walk whose forelegs swing too little, and then the Export panel."""
    import bpy

    from footfall.addon import api
    from footfall.addon.scene.clips.actions import find_action, read_clip, write_clip
    from footfall.addon.ui import common
    from footfall.addon.ui.clips import playback
    from footfall.runtime import rigid

    yield from stage(animal, "clips", "check")
    with window.in_viewport():
        bpy.ops.footfall.set_up()
    rig = common.require_rig(bpy.context)
    walk, shoulders = read_clip(rig, find_action(rig, "walk")), list(rig.anatomy.tops[:2])
    poses = walk.poses.copy()
    swing = poses[:, shoulders]
    poses[:, shoulders] = rigid.blend(swing, swing[:1], SPOILED)
    action = write_clip(rig, replace(walk, name="Stroll", poses=poses, origin="original", recipe={}))
    api.analyse(rig.object, action, afresh=True)
    playback.select_clip(bpy.context, rig, action)
    with window.in_viewport():
        bpy.ops.footfall.check()
    yield from shoot("clips", panels=555)

    yield from stage(animal, "export")
    with window.in_viewport():
        bpy.ops.footfall.set_up()
        bpy.ops.footfall.export(filepath=str(Path(window.arguments()[0]) / "wolf"), engine="godot")
    yield from shoot("export", panels=595)


def hill_picture(animal: str) -> Steps:
    import bpy
    from mathutils import Euler

    from footfall.addon.preview import live

    yield from stage(animal, "preview")
    bpy.context.scene.footfall_ground = "HILLS"
    space = window.viewport().spaces.active
    space.overlay.show_cursor = False
    with window.in_viewport():
        bpy.ops.footfall.preview()
    assert live.session
    driver = live.session.driver
    driver.choose_gait(0)
    driver.step(HILL_TICKS)
    space.region_3d.view_rotation = Euler((1.4, 0, 1.6)).to_quaternion()
    yield from shoot("hill")
    live.stop()


def ragdoll_picture(animal: str) -> Steps:
    import bpy
    from mathutils import Euler

    from footfall.addon.preview.viewport.framing import bring_into_view
    from footfall.addon.ui import common

    yield from stage(animal, "ragdoll", "ragdoll_part")
    with window.in_viewport():
        bpy.ops.footfall.set_up()
        bpy.ops.footfall.fit_ragdoll()
        fields, rig = bpy.context.window_manager.footfall_ragdoll, common.require_rig(bpy.context)
        fields.part_name = rig.anatomy.skeleton.names[rig.anatomy.tops[2]]
        for obj in bpy.context.scene.objects:
            obj.hide_set(obj not in (rig.object, *rig.meshes))
        bring_into_view(rig.object)
    view = window.viewport().spaces.active.region_3d
    view.view_rotation, view.view_distance = Euler(VIEW).to_quaternion(), 3.6 * rig.anatomy.hip_height
    yield from shoot("ragdoll")


def graph_picture(animal: str) -> Steps:
    import bpy

    from footfall.addon.preview import live
    from footfall.addon.ui.graph import editing

    yield from stage(animal, "graph")
    with window.in_viewport():
        bpy.ops.screen.back_to_previous()
    yield
    with window.in_viewport():
        bpy.ops.footfall.build_graph()
    yield from window.settle()
    with window.in_viewport():
        bpy.ops.footfall.preview()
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


def authoring(animal: str) -> Steps:
    """The Gaits panel and the chart in the middle of a drag, and then the sub-panels."""
    import bpy
    from mathutils import Euler, Vector

    from footfall.addon import api
    from footfall.addon.preview.overlays.chart import lay_out
    from footfall.addon.scene.clips.actions import clip_actions, clip_name, find_action
    from footfall.addon.ui import common
    from footfall.addon.ui.clips import chart, playback

    for name, panels in (("chart", ("gaits", "variants")), ("curves", ("gaits", "curves"))):
        yield from stage(animal, *panels)
        with window.in_viewport():
            bpy.ops.footfall.set_up()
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
    import bpy
    from mathutils import Euler

    import footfall
    from footfall.addon import ui
    from footfall.addon.scene.files import loading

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
    with window.in_viewport():
        bpy.ops.screen.screen_full_area()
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


def with_palette(picture: Any) -> Any:
    """Left to itself, the palette has too few greys for the viewport, which then shows bands."""
    from PIL import Image

    palette = Image.new("P", (1, 1))
    colours = picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).getpalette()[: 3 * COLOURS]
    palette.putpalette(colours + [grey for grey in range(0, 256, 4) for _ in "RGB"])
    return picture.quantize(palette=palette, dither=Image.Dither.NONE)


def save_pictures(folder: Path, output: Path) -> None:
    for dump in sorted(folder.glob("*.xwd")):
        picture = window.read_screen(dump).crop(json.loads(dump.with_suffix(".json").read_text()))
        path = output / f"{dump.stem}.png"
        with_palette(picture).save(path, optimize=True)
        print(path)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--animal", default="sample:wolf", help="a .glb file, or a sample's name")
    parser.add_argument("-o", "--output", type=Path, default=IMAGES, help="the folder for the pictures")
    options = parser.parse_args()
    blender = shutil.which(os.environ.get("BLENDER") or "blender")
    if not (blender and shutil.which("xvfb-run")):
        parser.error("needs xvfb-run, and a Blender executable on the PATH or named by BLENDER")
    options.output.mkdir(parents=True, exist_ok=True)
    for script in (Path(__file__).resolve(), DRIVING):
        # A folder each: the last virtual screen deletes its file late, after the next has made it again.
        with tempfile.TemporaryDirectory() as folder:
            window.launch(Path(blender), script, Path(folder), options.animal)
            save_pictures(Path(folder), options.output)
    return 0


if __name__ == "__main__":
    if "bpy" in sys.modules:
        window.perform(pictures(window.arguments()[1]))
    else:
        sys.exit(main())
