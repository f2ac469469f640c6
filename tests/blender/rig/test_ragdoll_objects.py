import bpy
import pytest

from footfall.addon import api
from footfall.addon.jobs.rig import lookup
from footfall.addon.scene.rig.ragdolls import stored_ragdolls
from footfall.runtime import Herd, load_bundle


@pytest.fixture
def rig():
    rig = api.build_game_rig(api.add_sample("wolf"))
    api.generate_gait(rig, "trot")
    return rig


def test_the_panel_fits_and_edits_set_ups_and_check_reports_broken_limits(addon, rig):
    bpy.ops.footfall.fit_ragdoll()
    bpy.ops.footfall.fit_ragdoll(name="Stiff")
    fields = bpy.context.window_manager.footfall_ragdoll
    fields.part_name, fields.tone = "shin_l", 0.8
    assert not api.check(rig)["findings"]
    fields.high = (0.1, 0.1, 0.1)
    default, stiff = stored_ragdolls(lookup.require_game_rig(rig))
    assert (default.tone, stiff.tone) == pytest.approx((0.25, 0.8))
    assert [(found["kind"], found["bone"]) for found in api.check(rig)["findings"]] == [("ragdoll", "shin_l")]
    bpy.ops.footfall.widen_ragdoll()
    assert not api.check(rig)["findings"]

    with pytest.raises(api.FootfallError, match="shin_l"):
        api.change_ragdoll(rig, "Stiff", "shin_l", radius=-1)
    bpy.ops.footfall.remove_ragdoll()
    assert stored_ragdolls(lookup.require_game_rig(rig)) == (default,)


@pytest.mark.slow
def test_a_set_up_grows_with_its_rig_and_ships_in_the_bundle(rig, tmp_path):
    mass = sum(part["mass"] for part in api.fit_ragdoll(rig)["parts"])
    api.set_up(rig, hip_height=2 * lookup.require_game_rig(rig).anatomy.hip_height)
    api.export(rig, tmp_path / "wolf.footfall")
    bundle = load_bundle(tmp_path / "wolf.footfall")
    assert sum(part.mass for part in bundle.anatomy.ragdolls[0].parts) == pytest.approx(8 * mass, rel=0.01)
    herd = Herd(bundle.program)
    herd.knock_down()
    assert herd.is_down.all()
    assert "get_up" in herd.program.roles


@pytest.mark.slow
def test_knockdown_ends_walking_and_stays_out_of_the_ground(shared, solecheck, tmp_path):
    bpy.ops.import_scene.gltf(filepath=str(shared / "rigs" / "fox_khronos.glb"))
    take = api.play(next(obj for obj in bpy.data.objects if obj.type == "ARMATURE"), "knockdown")
    api.export(take.rig, tmp_path / "take.glb", actions=[take.action], scenery=[take.terrain])
    row = solecheck(tmp_path / "take.glb", world=True, ground="Terrain")["take"]
    assert row["buried"] <= 8
    assert row["lowest"] < 50
    assert row["steps"] >= 8
