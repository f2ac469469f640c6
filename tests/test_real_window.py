"""Starts Blender's real window on each script in `journeys`, whose assertions run inside it."""

import shutil
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent


@pytest.mark.slow
@pytest.mark.parametrize("journey", ["driving", "dragging"])
def test_a_journey_through_the_window(journey, blender_executable, tmp_path, monkeypatch):
    if not shutil.which("xvfb-run"):
        pytest.skip("needs xvfb-run")
    monkeypatch.syspath_prepend(TESTS.parent / "scripts")
    import window

    window.launch(blender_executable, TESTS / "journeys" / f"{journey}.py", tmp_path)
    assert (tmp_path / window.DONE).exists()
