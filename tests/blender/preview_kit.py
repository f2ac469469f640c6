"""Starting and driving the preview without a window."""

import bpy
import numpy as np

from footfall.addon.preview import live
from footfall.addon.preview.control import keys
from footfall.addon.preview.session import Session
from footfall.addon.scene.clips.actions import clip_actions, clip_name, remove_clip
from footfall.addon.ui import common
from footfall.addon.ui.preview.settings import choices


def wolf_to_drive(folder):
    """A fixture's body: the game rig of a wolf that is set up once and kept in `folder`."""
    path = folder / "preview_wolf.blend"
    if not path.exists():
        bpy.ops.footfall.add_sample(animal="wolf")
        bpy.ops.footfall.set_up()
        for action in clip_actions(common.active_rig(bpy.context)):
            # Reading clips is most of what a start costs.
            if not clip_name(action).startswith(("walk", "trot", "gallop", "idle", "rear_low")):
                remove_clip(action)
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(path))
    yield common.active_rig(bpy.context)
    live.stop()
    for name in ("legs", "rate", "method", "grounding", "hands_off", "try_selected"):
        bpy.context.window_manager.property_unset(f"footfall_{name}")


def scene_state():
    context = bpy.context
    context.view_layer.update()
    objects = {
        obj.name: (
            obj.hide_get(),
            obj.select_get(),
            np.array(obj.matrix_world).tolist(),
            obj.animation_data and obj.animation_data.action and obj.animation_data.action.name,
            obj.pose and [np.array(bone.matrix_basis).tolist() for bone in obj.pose.bones],
            obj.data.users,
        )
        for obj in bpy.data.objects
    }
    counts = [len(data) for data in (bpy.data.actions, bpy.data.meshes, bpy.data.collections, context.scene.keys())]
    return objects, counts, context.view_layer.objects.active.name, context.scene.frame_current_final, context.mode


def start():
    """Drive, without its set-up and ragdoll."""
    live.start(Session(common.active_rig(bpy.context), choices))


def press(*commands):
    for command in commands:
        keys.COMMANDS[command].press(live.session.driver)


def drive(command, seconds):
    press(command)
    for _ in range(round(seconds * 10)):
        live.tick(0.1)
    live.session.driver.release_all()
    bpy.context.view_layer.update()


def lead():
    return live.session.driver.run.moment.roots[0][0, 4:]


def add(operator, rig, at, **options):
    operator(location=np.add(rig.object.location, at), **options)
    obj, bpy.context.view_layer.objects.active = bpy.context.object, rig.object
    return obj
