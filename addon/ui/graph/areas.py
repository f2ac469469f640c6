"""Opening a graph in a node editor, framed so that it can be read."""

import bpy
import numpy as np
from bpy.types import Area, Context, NodeTree, Region

from ...scene.graph import node_tree
from . import editing

_EDITOR_SHARE = 0.49
_FRAMING_DELAY = 0.2
_FILL, _MOST_ZOOM_STEPS = 0.89, 12


def open_editor(context: Context, tree: NodeTree) -> None:
    """In a graph editor that is open already, or else in a new one under the 3D view."""
    if bpy.app.background:
        return
    area = next(iter(editing.editors()), None)
    if area is None:
        area = _new_area(context)
        area.ui_type = node_tree.TREE_TYPE
        area.spaces.active.show_region_ui = False
    area.spaces.active.node_tree = tree
    editing.check(tree)
    # Nodes have no size until they have been drawn.
    bpy.app.timers.register(frame_all, first_interval=_FRAMING_DELAY)


def _new_area(context: Context) -> Area:
    screen = context.screen
    before = list(screen.areas)
    if context.area and not screen.show_fullscreen and bpy.ops.screen.area_split.poll():
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=_EDITOR_SHARE)
    if new := [area for area in screen.areas if area not in before]:
        return new[0]
    bpy.ops.wm.window_new()
    return context.window_manager.windows[-1].screen.areas[0]


def frame_all() -> None:
    for window in bpy.context.window_manager.windows:
        for area in set(window.screen.areas) & set(editing.editors()):
            region = next(region for region in area.regions if region.type == "WINDOW")
            with bpy.context.temp_override(window=window, area=area, region=region):
                if bpy.ops.node.view_all.poll():
                    _fill_view(area.spaces.active.edit_tree, region)


def _fill_view(tree: NodeTree, region: Region) -> None:
    """Blender's Frame All leaves a wide margin, in which the nodes of a long graph are too small to read."""
    view = bpy.context.preferences.view
    was_dirty, glide, view.smooth_view = bpy.context.preferences.is_dirty, view.smooth_view, 0
    bpy.ops.node.view_all()
    view.smooth_view, bpy.context.preferences.is_dirty = glide, was_dirty
    scale = bpy.context.preferences.system.ui_scale
    corners = [node.location * scale for node in tree.nodes if not node.parent]
    corners += [node.location * scale + node.dimensions.reflect((0, 1)) for node in tree.nodes if not node.parent]
    for _ in range(_MOST_ZOOM_STEPS if corners else 0):
        pixels = np.array([region.view2d.view_to_region(*corner, clip=False) for corner in corners])
        if (np.ptp(pixels, axis=0) / (region.width, region.height)).max() > _FILL:
            break
        bpy.ops.view2d.zoom_in()
