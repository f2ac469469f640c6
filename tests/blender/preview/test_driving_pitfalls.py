"""Faults that users of other tools meet when an animal is driven: skating feet, and rigs that are linked."""

from dataclasses import replace

import bpy
import pytest
from animals import animal
from file_state import changed, failing, file_state
from game_rig_kit import MAPPING, overridden_animal

from footfall.addon import api
from footfall.addon.authoring.analysis import analyse
from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.preview import live
from footfall.addon.preview.control.history import History
from footfall.addon.preview.overlays.marks import SLIPS
from footfall.addon.scene.source.mappings import store_mapping, stored_mapping
from footfall.runtime import Graph, Herd, compile_graph
from footfall.runtime.graph.nodes import ClipPlayer

SPEED = 1.3


def worst_footprint(wolf, walk, speed):
    """A clip player keeps the authored rate, however fast the root goes."""
    herd, history = Herd(compile_graph(Graph((ClipPlayer("Walk", "walk"),), "Walk"), wolf, [walk])), History()
    herd.move(speed)
    herd.advance(1.5)
    assert herd.speeds[0] == pytest.approx(speed, rel=0.01)
    for _ in range(60):
        herd.step()
        history.add([herd], speed)
    return max(mark.slip for moment in history.before(history.last, 1) for mark in moment.prints if mark)


def test_a_walk_is_measured_and_is_flagged_when_driven_a_fifth_too_fast():
    wolf = animal("wolf")
    walk = generate_gait(wolf, GaitRecipe("walk", speed=SPEED))
    unknown = replace(walk, gait=None, velocity=(0, 0), contacts=((),) * 4)
    assert analyse(wolf, unknown).clip.speed == pytest.approx(SPEED, rel=0.01)

    green, _, red = SLIPS
    assert worst_footprint(wolf, walk, SPEED) < green
    assert worst_footprint(wolf, walk, 1.2 * SPEED) > red


@pytest.mark.slow
def test_an_override_can_be_renamed_and_previewed_and_its_library_is_untouched(addon, tmp_path):
    library = tmp_path / "library.blend"
    source, saved = overridden_animal(library)
    bpy.context.view_layer.objects.active = source
    store_mapping(source, corrected := replace(MAPPING, tail=()))
    source.name = "Rex"
    assert stored_mapping(source) == corrected

    before = file_state()
    with failing(api.FootfallError("Planted")), pytest.raises(api.FootfallError, match="Planted"):
        api.build_game_rig(source)
    assert not changed(before)

    api.set_up(source, gaits=["trot"])
    bpy.ops.footfall.preview()
    for _ in range(3):
        live.tick(1 / 60)
    assert (live.session.driver.herd.ticks > 0, live.failure) == (True, "")
    live.stop()
    assert library.read_bytes() == saved
