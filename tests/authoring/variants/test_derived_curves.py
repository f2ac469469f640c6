"""Clips that are made from others keep their bone scale, shape keys, Constant keys and events."""

from dataclasses import replace

import numpy as np
import pytest
from animals import animal, gait
from curved import BLINK, SMILE, shaped_wolf, standing, stepped, with_curves

from footfall.addon.authoring.repair import RepairRecipe, cut_strides, repair
from footfall.addon.authoring.repair.retarget import retarget
from footfall.addon.authoring.timing.retiming import repeated
from footfall.addon.authoring.variants.additives import apply_additive, make_additive
from footfall.addon.authoring.variants.grounded import grounded
from footfall.addon.authoring.variants.mirror import mirrored
from footfall.runtime.channels import Channel
from footfall.runtime.scaling import model_matrices


@pytest.fixture(scope="module")
def wolf():
    return shaped_wolf()


@pytest.fixture(scope="module")
def walk(wolf):
    curves = {
        BLINK: (0, 0, 1, 0, 0),
        SMILE: 1,
        Channel("scale", wolf.tail[0]): 1e-4,
        Channel("scale", wolf.head): (1, 1.2, 1),
    }
    return with_curves(wolf, gait("walk"), curves, events=((0.5, "bell"),))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("blink.L", "blink.R"),
        ("l_brow", "r_brow"),
        ("eyeBlinkLeft", "eyeBlinkRight"),
        ("LipL", "LipR"),
        ("Lip_LEFT", "Lip_RIGHT"),
    ],
)
def test_a_mirror_swaps_twin_bones_and_sided_shape_keys(wolf, left, right):
    anatomy = replace(wolf, shapes=dict.fromkeys((left, right, "snarl.L"), 0.0))
    ours, twin = (Channel("scale", leg.segments[0]) for leg in wolf.legs[:2])
    clip = standing(anatomy, "wink", {Channel("shape", left): 1, Channel("shape", "snarl.L"): 0.5})
    clip = replace(clip, curves={**clip.curves, ours: np.tile([1.1, 1, 1.2], (31, 1))}, holds={ours: np.ones(30)})
    image = mirrored(anatomy, clip)
    assert image.curves.keys() == {Channel("shape", right), Channel("shape", "snarl.L"), twin}
    assert image.holds.keys() == {twin}
    before, after = (
        np.linalg.norm(model_matrices(wolf.skeleton, each.poses, each.scales)[0, bone.target, :3, :3], axis=1)
        for each, bone in ((clip, ours), (image, twin))
    )
    assert after == pytest.approx(before, abs=0.02)


def test_an_additive_laid_over_its_base_gives_the_curves_back(wolf):
    tail, nod = Channel("scale", wolf.tail[-1]), stepped(wolf)
    base = standing(wolf, "base", {tail: (2, 4), SMILE: 0.75})
    clip = replace(nod, curves={**nod.curves, tail: np.full((31, 3), 3)})
    again = apply_additive(wolf, make_additive(wolf, clip, base), base).sample_curves(np.array([0.1, 0.33, 0.5]))
    assert again[BLINK].ravel() == pytest.approx([0, 0, 1 / 3])
    assert again[tail] == pytest.approx(3, abs=1e-3)
    assert again[SMILE] == pytest.approx(0.25)


def test_a_stopped_animal_has_its_eyes_open_and_its_hidden_parts_hidden(wolf, walk):
    still = grounded(wolf, walk)
    for channel, value in {
        BLINK: 0,
        SMILE: 1,
        Channel("scale", wolf.tail[0]): 1e-4,
        Channel("scale", wolf.head): 1,
    }.items():
        assert still.curves[channel] == pytest.approx(value)
    assert still.poses == pytest.approx(
        grounded(wolf, with_curves(wolf, gait("walk"), {Channel("scale", wolf.tail[0]): 1e-4})).poses, abs=1e-5
    )


def test_repair_closes_curves_at_the_end_of_the_loop(wolf):
    clip = with_curves(wolf, gait("walk"), {BLINK: (0, 0, 0, 0.5)}, events=((0.5, "bell"),), loop=False)
    mended = repair(wolf, clip)
    blink = mended.curves[BLINK].ravel()
    assert (mended.loop, mended.events) == (True, ((0.5, "bell"),))
    assert blink[-1] == 0 == blink[: len(blink) // 2].max() == blink.min()
    assert np.abs(np.diff(blink)).max() < 0.2


def test_trimming_keeps_what_only_curves_and_events_do(wolf):
    nod = stepped(wolf, events=((0.0, "begin"),))
    smile = np.interp(nod.phases, (0.1, 0.2), (0, 1))[:, None]
    mended = repair(wolf, replace(nod, curves={**nod.curves, SMILE: smile}), RepairRecipe(close_loop=False))
    assert mended.curves[SMILE][[0, -1], 0] == pytest.approx([0, 1])
    assert mended.events == ((0, "begin"),)
    assert mended.holds.keys() == nod.holds.keys()


def test_repair_keeps_the_timing_and_steps_of_a_stepped_loop(wolf):
    nod = stepped(wolf, loop=True, gait="idle")
    mended = repair(wolf, nod)
    assert mended.poses[:-1, wolf.head] == pytest.approx(nod.poses[:-1, wolf.head], abs=1e-5)
    assert mended.curves[BLINK].ravel() == pytest.approx([*nod.curves[BLINK][:-1, 0], 0])


def test_a_cut_stride_keeps_curves_and_events(wolf, walk):
    (stride,) = cut_strides(wolf, replace(repeated(walk, 4), loop=False))
    assert stride.curves[BLINK].max() > 0.85
    assert stride.curves[BLINK][0] == stride.curves[BLINK][-1]
    assert [name for _, name in stride.events] == ["bell"]


def test_retargeting_drops_what_the_other_animal_lacks(wolf, walk):
    horse = replace(animal("horse"), shapes={"blink.L": 0.0})
    moved = retarget(wolf, walk, horse)
    assert SMILE not in moved.curves
    assert moved.curves[BLINK].max() > 0.85
    assert moved.curves[Channel("scale", horse.head)].max() == pytest.approx(1.2, abs=0.02)
