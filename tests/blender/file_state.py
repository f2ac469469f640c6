"""A deep fingerprint of the open file, and a way to make any step of a job fail."""

import inspect
import sys
from contextlib import contextmanager
from pathlib import Path
from types import NoneType

import bpy
import numpy as np

from footfall.addon import api
from footfall.addon.scene import compat, transaction

KINDS = ("objects", "actions", "armatures", "meshes", "materials", "collections", "node_groups", "scenes", "libraries")
WRITERS = tuple(str(Path(api.__file__).with_name(layer)) for layer in ("scene", "jobs", "ui", "export"))
# What follows from the rest, or is Blender's own bookkeeping.
DERIVED = {"matrix", "matrix_basis", "matrix_local", "matrix_world", "dimensions", "tag", "active_material_index"}
# Reading these warns from Blender 5.
DERIVED |= {"use_nodes", "compositing_node_group"}


def plain(value):
    if isinstance(value, (str, bytes, int, float, set, NoneType)):
        return value
    if isinstance(value, bpy.types.bpy_struct):
        return getattr(value, "name", "")
    if hasattr(value, "items"):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value]


def settings(struct):
    fields = (f.identifier for f in struct.bl_rna.properties if not f.is_readonly)
    return {name: plain(getattr(struct, name)) for name in fields if name not in DERIVED}


def packed(items, name, width, kind="f"):
    values = np.empty(width * len(items), kind)
    items.foreach_get(name, values)
    return values.tobytes()


def of_curve(curve):
    keys = curve.keyframe_points
    columns = [packed(keys, name, 2) for name in ("co", "handle_left", "handle_right")]
    look = packed(keys, "interpolation", 1, "i"), curve.mute, curve.group and curve.group.name
    return curve.data_path, curve.array_index, hash((*columns, look)), [of_modifier(m) for m in curve.modifiers]


def of_modifier(modifier):
    return modifier.mode_after if modifier.type == "CYCLES" else settings(modifier)


def of_object(obj):
    animation = obj.animation_data
    return {
        "settings": settings(obj),
        "shown": obj.name in bpy.context.view_layer.objects and (obj.hide_get(), obj.select_get()),
        "animation": animation and (settings(animation), [curve.data_path for curve in animation.drivers]),
        "modifiers": [settings(modifier) for modifier in obj.modifiers],
        "groups": obj.vertex_groups.keys(),
        "pose": obj.pose and {b.name: (settings(b), [settings(c) for c in b.constraints]) for b in obj.pose.bones},
    }


def of_tree(tree):
    links = sorted((link.from_node.name, link.to_node.name, link.to_socket.name) for link in tree.links)
    return {"nodes": {node.name: settings(node) for node in tree.nodes}, "links": links}


def of_armature(data):
    # Edit Mode rounds afresh.
    bones = [(b.name, plain(b.parent), (np.round(b.matrix_local, 3) + 0).tolist()) for b in data.bones]
    return {"bones": bones, "collections": data.collections_all.keys(), "settings": settings(data)}


DETAILS = {
    "objects": of_object,
    "armatures": of_armature,
    "node_groups": of_tree,
    "actions": lambda action: {
        "settings": (action.frame_range[:], action.use_frame_range, action.use_cyclic),
        "markers": [(marker.name, marker.frame) for marker in action.pose_markers],
    },
    "meshes": lambda mesh: {"points": hash(packed(mesh.vertices, "co", 3)), "materials": mesh.materials.keys()},
    "collections": lambda collection: {"objects": sorted(collection.objects.keys())},
    "scenes": lambda scene: {"settings": settings(scene), "objects": sorted(scene.objects.keys())},
}


def file_state(with_keys=True):
    """Reading the keys takes most of the time. Without them, a clip that was made again still shows by its token."""
    layer = bpy.context.view_layer
    layer.update()
    state = {"active": plain(layer.objects.active), "with keys": with_keys}
    for action in bpy.data.actions if with_keys else ():
        state["actions", action.name, "curves"] = [of_curve(curve) for curve in compat.fcurves(action)]
    for kind in KINDS:
        for block in getattr(bpy.data, kind):
            details = {"kept": block.use_fake_user, **DETAILS.get(kind, lambda _: {})(block)}
            details |= {key: plain(value) for key, value in block.items() if key != "cycles"}
            state |= {(kind, block.name, key): value for key, value in details.items()}
    return state


def changed(before):
    """What differs from the `file_state` that was `before`."""
    now = file_state(before["with keys"])
    return sorted(str(key) for key in before | now if before.get(key, ()) != now.get(key, ()))


@contextmanager
def failing(error, at=None):
    """Raise `error` from the call numbered `at`, or else when the outermost transaction is about to succeed.

    Gives the list of the calls so far: those of the layers that write, while a transaction is open.
    """
    calls, entered = [], transaction._entered

    def watch(frame, _event, _argument):
        code = frame.f_code
        if transaction._open and code.co_filename.startswith(WRITERS) and not code.co_flags & inspect.CO_GENERATOR:
            calls.append(code.co_qualname)
            if len(calls) - 1 == at:
                raise error

    @contextmanager
    def doomed(journal):
        with entered(journal):
            yield
        if not transaction._open:
            raise error

    sys.settrace(watch)
    transaction._entered = doomed
    try:
        yield calls
    finally:
        sys.settrace(None)
        transaction._entered = entered
