"""Bone scale, shape keys and Constant keys through the graph, takes and the bundle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from curved import BLINK, SHAPES, SMILE, shaped_wolf, standing, stepped, with_curves
from test_bundle import loaded, parts, sealed

from footfall.runtime import Bundle, FootfallError, Graph, Herd, compile_graph, load_bundle, save_bundle
from footfall.runtime.channels import Channel
from footfall.runtime.control.take import TakeRecorder
from footfall.runtime.graph.bank import ClipBank
from footfall.runtime.graph.definition import Parameter
from footfall.runtime.graph.masks import Part
from footfall.runtime.graph.nodes import ClipPlayer, CrossFade, Layer, RestPose, StateMachine
from footfall.runtime.graph.nodes.machine import State, Transition

FIXTURE = Path(__file__).parents[2] / "fixtures" / "version_2" / "wolf.footfall"


@pytest.fixture(scope="module")
def wolf():
    return shaped_wolf()


def program_of(anatomy, clips, *nodes):
    return compile_graph(Graph(nodes, nodes[-1].name, (Parameter("go", "bool"),)), anatomy, clips)


def playing(anatomy, clip, count=1):
    return Herd(program_of(anatomy, [clip], ClipPlayer("player", clip.name)), count)


def test_a_rig_without_curves_has_no_columns(wolf):
    herd = playing(wolf, standing(wolf, "plain"), 3)
    assert (herd.curves.shape, herd.scales) == ((3, 0), None)
    assert herd.shapes["smile"].tolist() == [0.25] * 3


@pytest.mark.parametrize(
    ("mask", "has_head", "tail", "smile"),
    [
        ((), True, 2, 0.625),
        ((Part("tail"),), True, 2, 0.25),
        ((Part("head"),), True, 1, 0.625),
        ((Part("tail"),), False, 2, 0.625),
    ],
)
def test_a_blend_takes_a_missing_curve_at_rest_and_follows_the_mask(wolf, mask, has_head, tail, smile):
    anatomy = wolf if has_head else replace(wolf, head=None)
    clips = [standing(wolf, "plain"), standing(wolf, "big", {Channel("scale", wolf.tail[0]): 3, SMILE: 1})]
    nodes = ClipPlayer("a", "plain"), ClipPlayer("b", "big"), CrossFade("fade", "a", "b", 0.5, mask)
    herd = Herd(program_of(anatomy, clips, *nodes))
    assert herd.scales[0, wolf.tail[0]] == pytest.approx([tail] * 3)
    assert herd.shapes["smile"][0] == pytest.approx(smile)


@pytest.mark.parametrize(("reference", "scale", "smile"), [("rest", 7, 0.75), ("first_frame", 4, 0.625)])
def test_an_additive_multiplies_scale_and_adds_to_shape_keys(wolf, reference, scale, smile):
    tail = Channel("scale", wolf.tail[0])
    base = standing(wolf, "base", {tail: 2, SMILE: 0.5})
    puff = standing(wolf, "puff", {tail: (2, 6), SMILE: (0.5, 0.75)}, frames=3, reference=reference)
    herd = Herd(program_of(wolf, [base, puff], ClipPlayer("a", "base"), Layer("layer", "a", "puff", 0.5)))
    herd.advance(0.2)
    assert (herd.scales[0, wolf.tail[0], 0], herd.shapes["smile"][0]) == pytest.approx((scale, smile))


@pytest.mark.parametrize("blend", ["cross_fade", "inertialize"])
def test_a_transition_eases_curves_and_survives_a_program_with_other_curves(wolf, blend):
    ways = (Transition("open", "shut", "go", duration=0.5, blend=blend),)
    machine = StateMachine("machine", (State("open", "rest"), State("shut", "b")), ways)
    first, second = (
        program_of(wolf, [standing(wolf, "shut", curves)], RestPose("rest"), ClipPlayer("b", "shut"), machine)
        for curves in ({BLINK: 1}, {Channel("scale", wolf.head): 2, BLINK: 1})
    )
    herd, seen = Herd(first), []
    herd.step()
    herd.set("go", True)
    for tick in range(40):
        if tick == 10:
            snapshot = herd.snapshot()
            herd.load(second)
        herd.step()
        seen.append(herd.shapes["blink.L"][0])
    assert np.diff(seen).min() >= 0 and np.diff([0, *seen]).max() < 0.06
    assert (seen[-1], herd.scales[0, wolf.head, 0]) == (1, 2)
    herd.restore(snapshot)
    herd.step()
    assert herd.shapes["blink.L"][0] == pytest.approx(seen[10])


def test_constant_keys_hold_in_the_bank_up_to_and_on_their_keys(wolf):
    clips = [standing(wolf, "plain"), stepped(wolf)]
    bank, phases = ClipBank(wolf, clips), np.array([0, 0.33, 1 / 3 - 1e-9, 0.66, 0.999, 1])
    mix = bank.mix(np.array([1]), phases[:, None], np.ones((6, 1)))
    pose = bank.sample(mix)
    assert bank.curves.shapes(pose.curves)["blink.L"] * 3 == pytest.approx([0, 0, 1, 1, 2, 3])
    assert pose.local[:, wolf.head] == pytest.approx(clips[1].poses[[0, 0, 10, 10, 20, 30], wolf.head], abs=1e-6)
    assert bank.unmixed(mix)[0].ravel().tolist() == [1] * 6
    assert bank.unmixed(mix)[1].ravel() == pytest.approx(phases)


@pytest.mark.parametrize(("fps", "clip_fps"), [(24, 30), (30, 30), (30, 120)])
def test_a_take_has_the_curves_the_steps_and_the_events(wolf, fps, clip_fps):
    nod, tail = stepped(wolf, events=((0.49, "hit"),)), Channel("scale", wolf.tail[-1])
    clip = replace(nod, curves={**nod.curves, tail: np.linspace([1] * 3, [2] * 3, 31)})
    herd = playing(wolf, clip.at(np.linspace(0, 1, clip_fps + 1), fps=clip_fps))
    reel = TakeRecorder(herd, fps=fps)
    reel.add()
    for _ in range(60):
        herd.step()
        reel.add()
    take, phases = reel.clip(), np.linspace(0, 1, 97)
    assert take.events == ((0.5, "hit"),)
    assert take.curves.keys() == {BLINK, tail}
    assert take.sample_curves(phases)[tail][:, 0] == pytest.approx(1 + phases)
    assert take.sample_curves(phases)[BLINK] == pytest.approx(nod.sample_curves(phases)[BLINK])
    assert take.sample(phases)[:, wolf.head] == pytest.approx(nod.sample(phases)[:, wolf.head], abs=1e-5)


def curved_bundle(wolf):
    nod = stepped(wolf, kind="hold")
    hide = with_curves(wolf, standing(wolf, "Hide"), {Channel("scale", wolf.tail[0]): (1, 1e-4), SMILE: 1})
    return Bundle(
        wolf, (nod, hide), Graph((ClipPlayer("a", "Hide"), Layer("b", "a", "Nod", mask=(Part("head"),))), "b")
    )


def test_a_bundle_keeps_curves_holds_kinds_and_rest_shapes(wolf, tmp_path):
    bundle = curved_bundle(wolf)
    save_bundle(bundle, tmp_path / "wolf.footfall")
    copy = load_bundle(tmp_path / "wolf.footfall")
    assert copy.anatomy.shapes == SHAPES
    for clip, read in zip(bundle.clips, copy.clips, strict=True):
        assert read.kind == clip.kind
        np.testing.assert_equal((read.curves, read.holds), (clip.curves, clip.holds))


def test_a_version_2_bundle_plays():
    herd = Herd(load_bundle(FIXTURE).program)
    herd.advance(0.65)
    assert herd.shapes["blink.L"][0] == pytest.approx(1 / 3)
    assert herd.scales.min() == pytest.approx(0.35, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"curves": [["scale", 999]]}, "damaged"),
        ({"curves": [["rotation", 1]]}, "damaged"),
        ({"curves": []}, "damaged"),
        ({"holds": [["shape", 1], ["rotation", "head"]]}, "damaged"),
        ({"kind": "dance"}, "described wrongly"),
        ({"curves": [["shape", str(n)] for n in range(9000)]}, "8,192 curves"),
        ({"curves": [["shape", str(n)] for n in range(8000)], "frames": 20_000}, "when unpacked"),
    ],
)
def test_damaged_curves_are_refused(tmp_path, change, message):
    description, blocks = parts(FIXTURE)
    description["clips"][0] |= change
    with pytest.raises(FootfallError, match=message):
        loaded(tmp_path, sealed(description, blocks))
