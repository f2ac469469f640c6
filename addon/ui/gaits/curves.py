"""A gait's curves, one body part at a time, in Blender's own curve widget.

Only a node has that widget, so there is a hidden node group. It has no users, and so is never saved. The widget has
no update callback: the panel notices a change as it draws, and since drawing may not write, schedules `sync`.
"""

import json

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Node, NodeTree, UILayout, WindowManager

from ... import api
from ...authoring.gaits import CURVES
from ...preview.hooks import Hooks
from ...preview.viewport.framing import redraw_views
from ..common import title
from .details import GaitOperator
from .fields import GaitSubPanel, change_gait, selected_gait, settings_of, show_changes

Keys = list[list[float]]

TREE = ".Footfall Curve"
_FLAT: Keys = [[0.0, 0.0], [1.0, 0.0]]
_DIGITS = 4


def widget() -> Node | None:
    tree = bpy.data.node_groups.get((TREE, None))
    return tree.nodes[0] if tree and tree.nodes else None


def sync() -> None:
    """Carry a change in the widget to the clip, or else show the clip's curve in the widget."""
    context = bpy.context
    if (settings := settings_of(context)) is None:
        return
    node = widget() or _new_widget()
    tree, part = node.id_data, context.window_manager.footfall_curve
    if tree.get("stored") != _stored(context):
        _show(node, [list(key) for key in settings.recipe.curves.get(part, ())] or _FLAT)
    elif tree["shown"] != json.dumps(_keys(node)):
        _join_ends(node, json.loads(tree["shown"]))
        curves = settings.recipe.curves | {part: _keys(node)}
        change_gait(context, curves={name: keys for name, keys in curves.items() if keys != _FLAT})
    tree["stored"], tree["shown"] = _stored(context), json.dumps(_keys(node))
    redraw_views()


def _is_synced(context: Context, node: Node) -> bool:
    tree = node.id_data
    return (tree.get("stored"), tree.get("shown")) == (_stored(context), json.dumps(_keys(node)))


def _stored(context: Context) -> str:
    """Which curve of which clip is wanted, and its keys."""
    settings, part = settings_of(context), context.window_manager.footfall_curve
    action = selected_gait(context)
    return json.dumps([action and action.name, part, settings and settings.recipe.curves.get(part)])


def _new_widget() -> Node:
    tree: NodeTree = bpy.data.node_groups.get((TREE, None)) or bpy.data.node_groups.new(TREE, "ShaderNodeTree")
    node = tree.nodes.new("ShaderNodeFloatCurve")
    node.mapping.clip_min_y, node.mapping.extend = -1, "HORIZONTAL"
    node.mapping.reset_view()
    return node


def _keys(node: Node) -> Keys:
    """Within range, even if the widget's clipping has been switched off."""
    points = (point.location for point in node.mapping.curves[0].points)
    return [[round(min(max(x, 0.0), 1.0), _DIGITS), round(min(max(y, -1.0), 1.0), _DIGITS)] for x, y in points]


def _show(node: Node, keys: Keys) -> None:
    points = node.mapping.curves[0].points
    keys = sorted(keys) if len(keys) > 1 else [[0.0, keys[0][1]], [1.0, keys[0][1]]]
    while len(points) > 2:
        points.remove(points[1])
    points[0].location, points[1].location = keys[0], keys[-1]
    for key in keys[1:-1]:
        points.new(*key)
    for point in points:
        # Like the generator's spline, these never overshoot.
        point.handle_type, point.select = "AUTO_CLAMPED", False
    node.mapping.update()


def _join_ends(node: Node, before: Keys) -> None:
    """Phases 0 and 1 are the same moment, so the key that was moved takes the other along."""
    points = node.mapping.curves[0].points
    first, last = points[0].location, points[-1].location
    if first.x <= 0 and last.x >= 1 and first.y != last.y:
        first.y = last.y = first.y if _keys(node)[0] != before[0] else last.y
    for point in points:
        point.handle_type = "AUTO_CLAMPED"
    node.mapping.update()


class FOOTFALL_OT_reset_curve(GaitOperator):
    """Flatten this body part's curve, so that it adds nothing"""

    bl_idname = "footfall.reset_curve"
    bl_label = "Reset Curve"

    def run(self, context: Context) -> None:
        settings, part = settings_of(context), context.window_manager.footfall_curve
        curves = {name: keys for name, keys in settings.recipe.curves.items() if name != part} if settings else {}
        show_changes(context, self.rig, api.update_gait(self.rig.object, selected_gait(context), curves=curves))


class FOOTFALL_PT_curves(GaitSubPanel):
    bl_label = "Curves"

    def fill(self, layout: UILayout, context: Context) -> None:
        manager, node, settings = context.window_manager, widget(), settings_of(context)
        if not (node and _is_synced(context, node)) and not bpy.app.timers.is_registered(sync):
            bpy.app.timers.register(sync)
        layout.use_property_split = False
        row = layout.row(align=True)
        row.prop(manager, "footfall_curve", text="")
        row.operator(FOOTFALL_OT_reset_curve.bl_idname, text="", icon="LOOP_BACK")
        if node:
            layout.template_curve_mapping(node, "mapping")
        if settings and settings.recipe.curves:
            shaped = layout.grid_flow(columns=2, align=True)
            for name in settings.recipe.curves:
                shaped.prop_enum(manager, "footfall_curve", name)


CLASSES = (FOOTFALL_OT_reset_curve, FOOTFALL_PT_curves)


def register(hooks: Hooks) -> None:
    part = EnumProperty(
        name="Body Part",
        description="The curve to shape. It runs over one stride, and adds to the generated motion",
        items=[(name, title(name), description) for name, (_, description) in CURVES.items()],
    )
    hooks.properties(WindowManager, footfall_curve=part)
    hooks.may_time(sync)
