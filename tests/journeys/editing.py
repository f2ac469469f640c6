"""Edit, Drive, export, edit and export again, on an overridden control rig. It runs inside Blender's real window."""

import time
from pathlib import Path

import bpy
import numpy as np
import pictures
import window
from mathutils import Quaternion

from footfall.addon import api
from footfall.addon.export.readback.gltf import read_glb
from footfall.addon.preview import live
from footfall.addon.scene.rig.building import game_rig_of
from footfall.addon.scene.source.survey import find_rig

FRAME = 10


def key_the_tail(source, control, angle):
    """As an animator would, on one frame of the walk. Returns the height of the tail's tip that Blender then shows."""
    bpy.context.scene.frame_set(FRAME)
    bone = source.pose.bones[control]
    bone.matrix_basis = Quaternion((1, 0, 0), angle).to_matrix().to_4x4()
    bone.keyframe_insert("rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler")
    bpy.context.view_layer.update()
    rig = game_rig_of(source)
    tip = source.pose.bones[rig.record.link.drivers[rig.anatomy.tail[-1]]].head
    return (rig.record.link.to_game @ (*tip, 1))[2]


def exported_height(rig, path):
    with window.in_viewport():
        assert bpy.ops.footfall.export(filepath=str(path)) == {"FINISHED"}
    file = read_glb(path, {"Walk": np.array([(FRAME - 1) / 30])})
    tip = file.names.index(rig.anatomy.skeleton.names[rig.anatomy.tail[-1]])
    return file.matrices(file.takes["Walk"]().local, [tip])[0, 0, 2, 3]


def previewed_height(rig):
    (walk,) = (clip for clip in live.session.library.clips if clip.name == "Walk")
    return rig.anatomy.skeleton.to_model(walk.poses[FRAME - 1])[rig.anatomy.tail[-1], 6]


def journey():
    folder = Path(window.arguments()[0])
    yield from pictures.stage("sample:wolf", "rig", "gaits", "clips")
    bpy.ops.wm.open_mainfile(filepath=str(folder / "fox.blend"), load_ui=False)
    yield from window.settle()
    source = bpy.context.view_layer.objects.active = find_rig()
    with window.in_viewport():
        assert bpy.ops.footfall.set_up() == {"FINISHED"}
    rig, control = game_rig_of(source), api.find_controls(source).parts["tail"][0]

    first = key_the_tail(source, control, 0.6)
    window.operate("footfall.preview", "INVOKE_DEFAULT")
    yield from window.settle()
    assert abs(previewed_height(rig) - first) < 1e-3
    assert abs(exported_height(rig, folder / "fox.glb") - first) < 1e-3

    second, start = key_the_tail(source, control, -0.6), time.perf_counter()
    assert abs(second - first) > 0.05
    for _ in range(100):
        if abs(previewed_height(rig) - second) < 1e-3:
            break
        yield
    else:
        raise AssertionError("The preview never showed the edit")
    print(f"The preview showed the edit after {time.perf_counter() - start:.2f} s")
    yield from pictures.shoot("editing")
    live.stop()
    assert abs(exported_height(rig, folder / "fox.glb") - second) < 1e-3

    third = key_the_tail(source, control, 0.1)
    assert abs(exported_height(rig, folder / "fox.glb") - third) < 1e-3
    assert not any("edited" in action.name for action in bpy.data.actions)


window.perform(journey())
