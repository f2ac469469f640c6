"""The props of a take, in the scene and in each format."""

import bpy
import numpy as np
import pytest

from footfall.addon import api
from footfall.addon.authoring.scenario.scenarios import scenario_from
from footfall.addon.scene.scenario.props import props_in

RIDE = {
    "version": 1,
    "prop": [{"name": "cart", "kind": "cart"}],
    "command": [{"do": "haul", "prop": "cart", "by": [1, 2], "degrees": 40, "seconds": 0.5}],
}


def on_deck(frame):
    """The cart's place in the world, and the root's on the cart."""
    scene = bpy.context.scene
    scene.frame_set(frame)
    rig = next(
        obj for obj in scene.objects if obj.type == "ARMATURE" and obj.animation_data and obj.animation_data.action
    )
    cart = scene.objects["Cart"].evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world
    return np.array([cart.translation, cart.inverted() @ rig.matrix_world @ rig.pose.bones[0].head])


@pytest.mark.slow
def test_a_prop_moves_with_its_rider_in_every_format_and_the_next_take_replaces_it(addon, tmp_path):
    bpy.context.scene.render.fps = 30
    wolf = api.add_sample("wolf")
    for _ in range(2):
        take = api.play(wolf, scenario_from(RIDE, "ride"), gaits=("walk",))
    assert [obj.name for obj in props_in(bpy.context.scene)] == ["Cart"]
    wanted = on_deck(9)
    wanted[0] -= take.terrain.matrix_world.translation
    assert np.linalg.norm(wanted[0, :2]) > 0.5
    np.testing.assert_allclose(wanted[1], 0, atol=1e-4)

    readers = {
        "glb": lambda path: bpy.ops.import_scene.gltf(filepath=path),
        "fbx": lambda path: bpy.ops.import_scene.fbx(filepath=path, anim_offset=0),
        "blend": lambda path: bpy.ops.wm.open_mainfile(filepath=path),
    }
    for suffix in readers:
        scenery = [take.terrain, *take.props]
        api.export(take.rig, tmp_path / f"ride.{suffix}", root_motion=True, actions=[take.action], scenery=scenery)
    for suffix, read in readers.items():
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.scene.render.fps = 30
        read(str(tmp_path / f"ride.{suffix}"))
        assert "Terrain" in bpy.context.scene.objects
        np.testing.assert_allclose(on_deck(9), wanted, atol=1e-3, err_msg=suffix)
