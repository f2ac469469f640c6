"""Which clip fills each gait, and the graph that is assembled from the choice."""

from dataclasses import replace

import numpy as np
import pytest
from animals import animal

from footfall.addon.authoring.actions.rearing import REARS, rear_up
from footfall.addon.authoring.gaits import GaitRecipe, family_recipes, generate_gait
from footfall.addon.authoring.graph.assembly import assemble, gait_choices
from footfall.addon.authoring.graph.default_clips import default_clips
from footfall.addon.authoring.graph.default_graph import GAITS
from footfall.addon.authoring.graph.gait_selection import GaitRequest, select_gaits
from footfall.addon.authoring.graph.node_fields import clip_names
from footfall.addon.authoring.timing.rates import usable_rate
from footfall.addon.authoring.variants.mirror import mirrored
from footfall.runtime import compile_graph


@pytest.fixture(scope="module")
def wolf():
    return animal("wolf")


@pytest.fixture(scope="module")
def wolf_clips(wolf):
    return default_clips(wolf)


def own(name, clip, **recipe):
    return replace(clip, name=name, origin="original", source=None, recipe=recipe)


def written(name, clip, polished=True):
    return own(name, clip, written_from=clip.name, polished=polished)


def rows(playable):
    (selector,) = (node for node in playable.graph.nodes if node.name == GAITS)
    return selector.gaits


def names(anatomy, clips, **wishes):
    return [clip.name for clip in select_gaits(anatomy, clips, GaitRequest(**wishes)).gaits]


def test_each_gait_says_why_its_clip_plays_and_the_others_do_not(wolf, wolf_clips):
    walk, trot, _ = select_gaits(wolf, [*wolf_clips, own("Walk", wolf_clips[0])]).choices
    assert (walk.gait, walk.clip.name, walk.reason) == ("walk", "Walk_repaired", "your own, repaired")
    assert [other[:2] for other in walk.others] == [("walk", "your own clip comes first")]
    assert (trot.reason, trot.others) == ("generated", ())


@pytest.mark.parametrize("origin", ["walk", None, "since renamed"])
def test_a_polished_gait_plays_as_it_is_with_a_grounded_variant_of_its_own(wolf, wolf_clips, origin):
    polished = own("Mine", wolf_clips[0], written_from=origin, polished=True)
    playable = assemble(wolf, [*wolf_clips, own("Walk", wolf_clips[0]), polished])
    clips = {clip.name: clip for clip in playable.clips}
    assert (rows(playable)[0].clip, clips[rows(playable)[0].grounded].source) == ("Mine", "Mine")
    assert np.allclose(clips["Mine"].poses, polished.poses, atol=1e-6)


def test_polish_takes_the_place_of_a_repair(wolf, wolf_clips):
    walk = own("Walk", wolf_clips[0])
    (repaired,) = select_gaits(wolf, [walk]).gaits
    for origin in (walk, repaired):
        assert names(wolf, [walk, repaired, written("Mine", origin)]) == ["Mine"]


def test_polish_leaves_the_other_gaits_alone(wolf, wolf_clips):
    clips = [*wolf_clips, generate_gait(wolf, GaitRecipe("sneak"))]
    before = names(wolf, clips)
    assert len(before) == 4
    assert names(wolf, [*clips, written("Mine", clips[-1])]) == [name.replace("sneak", "Mine") for name in before]


def test_written_and_duplicated_clips_displace_nothing_unless_picked(wolf, wolf_clips):
    walk = wolf_clips[0]
    copy = replace(walk, name="a walk", recipe=walk.recipe | {"copy_of": "walk"})
    clips = [copy, written("Walk", walk, polished=False), written("Stop", wolf_clips[3]), *wolf_clips]
    playable = assemble(wolf, clips)
    assert (rows(playable)[0].clip, rows(playable)[0].grounded) == ("walk", "Stop")
    assert names(wolf, clips, picks={"walk": "a walk"})[0] == "a walk"


def test_of_several_polished_clips_the_later_generation_or_the_first_name_plays(wolf, wolf_clips):
    first, second = written("A", wolf_clips[0]), written("B", wolf_clips[0])
    for clips in ([first, second], [second, first]):
        choice = select_gaits(wolf, [*wolf_clips, *clips]).choices[0]
        assert [choice.clip.name, *(other.name for other in choice.others)] == ["A", "B", "walk"]
    assert names(wolf, [*wolf_clips, first, written("C", first)])[0] == "C"
    for pick in ("B", "walk"):
        assert rows(assemble(wolf, [*wolf_clips, first, second], GaitRequest({"walk": pick})))[0].clip == pick


def test_a_polished_gallop_has_its_own_other_lead_and_no_family(wolf, wolf_clips):
    gallop = wolf_clips[2]
    members = family_recipes(wolf, GaitRecipe("gallop"), speeds=[0.8 * gallop.speed, 0.9 * gallop.speed], looks=())
    family = [generate_gait(wolf, recipe, name) for name, recipe in members.items()]
    clips = [*wolf_clips, mirrored(wolf, gallop), *family]
    assert rows(assemble(wolf, clips))[2].space
    playable = assemble(wolf, [*clips, written("Mine", gallop)])
    assert (rows(playable)[2].clip, rows(playable)[2].other_lead, rows(playable)[2].space) == (
        "Mine",
        "Mine_mirrored",
        None,
    )
    compile_graph(playable.graph, wolf, playable.clips)


def test_polish_reaches_a_graph_of_the_animals_own(wolf, wolf_clips):
    graph, clips = assemble(wolf, [*wolf_clips, rear_up(wolf, next(iter(REARS)))])
    rear = next(clip for clip in clips if clip.recipe.get("kind") == "rear")
    clips += [written("Mine", wolf_clips[2]), written("Rear Up", rear)]
    playable = assemble(wolf, clips, own=graph)
    gone, new = clip_names(graph) - clip_names(playable.graph), clip_names(playable.graph) - clip_names(graph)
    assert gone == {"gallop", "gallop_grounded", "gallop_mirrored", rear.name}
    assert new == {"Mine", "Mine_grounded", "Mine_mirrored", "Rear Up"}
    compile_graph(playable.graph, wolf, playable.clips)
    assert [each.clip.name for each in gait_choices(wolf, clips, GaitRequest(), graph)] == ["walk", "trot", "Mine"]
    assert rows(assemble(wolf, clips, GaitRequest({"gallop": "gallop"}), graph))[2].clip == "gallop"


def test_a_cycle_that_does_not_close_plays_repaired(wolf, wolf_clips):
    assert names(wolf, [replace(own("Walk", wolf_clips[0]), loop=False)]) == ["Walk_repaired"]


def test_only_gaits_that_ship_fill_a_gait_and_own_one_shots_pass_through(wolf, wolf_clips):
    charge = replace(own("Run", wolf_clips[2]), loop=False, gait=None)
    bite = own("Bite", rear_up(wolf, next(iter(REARS))))
    clips = [*wolf_clips, own("Walk", wolf_clips[0]), charge, bite]
    playable = assemble(wolf, clips, GaitRequest(left_out=("Walk", "trot")))
    assert [row.clip for row in rows(playable)] == ["walk", "gallop"]
    assert "Bite" in clip_names(playable.graph)


@pytest.mark.parametrize("fps", [24, 25, 30000 / 1001])
def test_repairs_and_families_last_whole_frames_of_the_scene(wolf, wolf_clips, fps):
    clips = [own("Walk", wolf_clips[0])]
    made = assemble(wolf, clips, GaitRequest(fps=fps), style="blended").clips
    assert len(made) > 10
    for clip in made:
        assert clip.duration * fps == pytest.approx(round(clip.duration * fps)), clip.name


def test_an_extreme_rate_gives_way_to_a_multiple_or_a_fraction():
    assert [usable_rate(fps) for fps in (1, 6, 24.0, 29.97, 240, 500)] == [10, 12, 24, 29.97, 240, 500 / 3]
