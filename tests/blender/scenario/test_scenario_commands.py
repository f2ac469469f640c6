import pytest
from io_support import Glb

from footfall.addon import api


@pytest.mark.slow
def test_a_herd_from_a_file_is_exported_with_its_collider(tmp_path):
    scenario, output = tmp_path / "pair.toml", tmp_path / "pair.glb"
    scenario.write_text('version = 1\ncount = 2\ncommand = [{ do = "move", seconds = 0.5 }]')
    take = api.play(api.add_sample("wolf"), scenario, gaits=["walk"])
    api.export(take.rig, output, actions=[take.action, *take.others], collider=True)
    file = Glb(output).json
    assert sorted(clip["name"] for clip in file["animations"]) == ["take", "take_2"]
    (body,) = [node for node in file["nodes"] if "OMI_physics_body" in node.get("extensions", ())]
    assert "mesh" not in body
