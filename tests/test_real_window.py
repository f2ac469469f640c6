"""Starts Blender's real window on each script in `journeys`, whose assertions run inside it."""

import shutil
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent

pytestmark = pytest.mark.slow


@pytest.fixture
def travel(blender_executable, tmp_path, monkeypatch):
    if not shutil.which("xvfb-run"):
        pytest.skip("needs xvfb-run")
    monkeypatch.syspath_prepend(TESTS.parent / "scripts")
    import window

    def run(journey):
        print(window.launch(blender_executable, TESTS / "journeys" / f"{journey}.py", tmp_path))
        return (tmp_path / window.DONE).exists()

    return run


@pytest.mark.parametrize("journey", ["driving", "dragging", "cancelling"])
def test_a_journey_through_the_window(journey, travel):
    assert travel(journey)


def test_each_export_from_the_window_has_the_latest_edit(travel, shared, tmp_path):
    bpy = pytest.importorskip("bpy")
    if bpy.app.version[:2] != (4, 5):
        pytest.skip("only Blender 4.5 reads the walk's file and saves one that older versions can open")
    bpy.ops.wm.open_mainfile(filepath=str(shared / "rigs" / "m2m_fox_ctrl_walk.blend"), use_scripts=False)
    bpy.data.libraries[0].filepath = str(shared / "rigs" / "m2m_fox_ctrl.blend")
    bpy.data.libraries[0].reload()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "fox.blend"), copy=True)
    assert travel("editing")
