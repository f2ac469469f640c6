import numpy as np
import pytest

from footfall.addon.authoring.graph.default_graph import default_graph
from footfall.runtime import Crowd, Curve, FootfallError, Herd, Recorder, compile_graph


def recorded(program, **limits):
    """A recorder, and the roots and poses at each tick."""
    crowd = Crowd([herd := Herd(program, 2)])
    recorder, pilot, seen = Recorder(crowd, every=0.2, **limits), crowd.pilots[0], [None]
    inputs = {
        0: lambda: herd.move(1.0, animals=0),
        5: lambda: pilot.follow(Curve([(2, 0), (4, -3)]), 2, animals=1),
        20: lambda: herd.place((3, 3), 1, animals=0),
        33: lambda: pilot.view(2, (1, 0), 0.3, animals=0),
    }
    for tick in range(60):
        inputs.get(tick, lambda: None)()
        recorder.step()
        seen.append(np.concatenate([herd.roots[:, None], herd.poses], axis=1))
    return recorder, seen


def test_scrubbing_gives_each_tick_exactly_and_a_take_leaves_the_run_alone(gaited):
    recorder, seen = recorded(gaited)
    herd = recorder.crowd.herds[0]
    for tick in (21, 3, 48, 49, 36, 60):
        recorder.seek(tick)
        assert (herd.roots == seen[tick][:, 0]).all() and (herd.poses == seen[tick][:, 1:]).all()
    take = recorder.take(30, 50, animal=1)
    assert (take.frames, recorder.tick, recorder.last) == (10, 60, 60)
    assert take.poses[:, 0] == pytest.approx(np.array(seen[30:51:2])[:, 1, 0], abs=1e-5)
    with pytest.raises(FootfallError, match="0 to 60"):
        recorder.take(50, 61)


def test_the_same_input_plays_through_another_graph(bare, wolf, wolf_clips):
    recorder, seen = recorded(bare)
    herd = recorder.crowd.herds[0]
    herd.load(compile_graph(default_graph(wolf_clips), wolf, wolf_clips))
    recorder.replay()
    assert herd.roots == pytest.approx(seen[-1][:, 0])
    assert np.abs(herd.poses - seen[-1][:, 1:]).max() > 0.1


def test_recording_after_a_rewind_replaces_the_rest(bare):
    recorder, _ = recorded(bare)
    recorder.seek(15)
    recorder.crowd.herds[0].stop(0)
    recorder.advance(0.5)
    recorder.replay()
    assert recorder.last == 45
    assert np.abs(recorder.crowd.herds[0].roots[0, 4:]).max() < 0.5


@pytest.mark.parametrize("limits", [{"seconds": 0.5}, {"megabytes": 0.05}, {"megabytes": 0.005}])
def test_memory_is_bounded_and_what_is_left_still_plays(bare, limits):
    (recorder, seen), (whole, _) = recorded(bare, **limits), recorded(bare)
    assert recorder.nbytes < whole.nbytes and recorder.last == 60
    recorder.replay()
    assert (recorder.crowd.herds[0].roots == seen[-1][:, 0]).all()
