import io

import numpy as np
import pytest
from animals import animal, skin_of

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.gif import choose_palette, write_gif
from footfall.addon.authoring.scenario.scenarios import SCENARIOS, load_scenario
from footfall.addon.authoring.scenario.takes import play_scenario
from footfall.runtime import FootfallError, fit_collider

MOVE = 'version = 1\n[[command]]\ndo = "move"\n'


@pytest.fixture(scope="module")
def wolf():
    return animal("wolf")


@pytest.fixture(scope="module")
def wolf_clips(wolf):
    return [generate_gait(wolf, GaitRecipe(gait)) for gait in ("walk", "trot")]


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "own.TOML").write_bytes(text.encode())
        return tmp_path / "own.TOML"

    return saved


def test_the_built_in_files_load():
    assert {"stop-and-go", "gears", "slalom", "hills", "stairs"} <= set(SCENARIOS)
    assert all(load_scenario(name.upper()).options.description for name in SCENARIOS)


def test_marks_line_ends_and_case_are_forgiven(saved):
    plain = load_scenario(saved('version = 1\n[[command]]\ndo = "go_to"\ntarget = [1, 2]\nstop = false\n'))
    typed = '\ufeffVersion = 1\r\n[[Command]]\r\nDO = "Go-To"\r\nTarget = [1.0, 2]\r\nstop = False\r\n'
    assert load_scenario(saved(typed)) == plain


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MOVE + "strids = 2", "command 1.*Did you mean 'strides'"),
        (MOVE.replace("move", "mvoe"), "Did you mean 'move'"),
        (MOVE + "seconds = 1e9", "from 0 to 600"),
        (MOVE + "pace = nan", "finite"),
        (MOVE + "degrees = 90", "turn"),
        (MOVE + "to_section = 2", "past"),
        (MOVE + "turn = 1\nTurn = 0", "turn"),
        (MOVE.replace("move", "go_to") + "target = [1]", "two numbers"),
        ("count = 51\n" + MOVE, "from 1 to 50"),
        (MOVE.replace("1", "2") + "novel = 1", "version 2"),
        (MOVE.removeprefix("version = 1"), "version = 1"),
        ("version = 1\ncommand = [3]", "table"),
        ("version = 1", "no command"),
    ],
)
def test_a_bad_file_is_named_with_the_cure(saved, text, message):
    with pytest.raises(FootfallError, match=f"own.TOML.*{message}"):
        load_scenario(saved(text))


def test_a_timed_command_stops_a_herd_that_is_out_of_step(saved, wolf, wolf_clips):
    path = saved(f'count = 3\n{MOVE}gait = "Trot"\nseconds = 2\n[[command]]\ndo = "stand"\nat = 0.75\nseconds = 0')
    take = play_scenario(wolf, wolf_clips, path)
    assert [clip.name for clip in take.others] == ["take_2", "take_3"]
    assert take.clip.duration == pytest.approx(2)
    moved = np.abs(np.diff(take.clip.poses[:, 0, 5]))
    assert moved.argmax() == pytest.approx(0.75 * 30, abs=1.5) and moved[-1] == 0
    assert take.clip.contacts != take.others[0].contacts


def test_a_command_that_the_animal_cannot_obey_is_named(saved, wolf, wolf_clips):
    with pytest.raises(FootfallError, match=r"'own', command 1.*Did you mean 'trot'"):
        play_scenario(wolf, wolf_clips, saved(MOVE + 'gait = "trott"'))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "end"), [("curve", (34, -8))])
def test_courses_are_run_to_their_end(wolf, wolf_clips, name, end):
    clip = play_scenario(wolf, wolf_clips, name).clip
    assert clip.poses[-1, 0, 4:6] / wolf.body_length == pytest.approx(end, abs=0.5)


@pytest.mark.parametrize("shape", [(1, 1), (16, 16), (90, 120)])
def test_another_reader_gets_the_pixels_and_length_of_a_gif(shape):
    image = pytest.importorskip("PIL.Image")
    random, file = np.random.default_rng(0), io.BytesIO()
    frames = (random.integers(0, 64, (200, 3), np.uint8) * 4)[random.integers(0, 200, (3, *shape))]
    write_gif(file, frames, choose_palette(frames), 15)
    gif, milliseconds = image.open(file), 0
    for number, frame in enumerate(frames):
        gif.seek(number)
        milliseconds += gif.info["duration"]
        assert (np.array(gif.convert("RGB")) == frame).all()
    assert milliseconds == 200


@pytest.mark.slow
def test_a_stout_animal_is_not_hooked_by_the_end_of_a_wall():
    rabbit = animal("rabbit")
    walk = generate_gait(rabbit, GaitRecipe("walk"))
    clip = play_scenario(rabbit, [walk], "walls", collider=fit_collider(rabbit, skin_of("rabbit")[0])).clip
    assert clip.poses[-1, 0, 5] / rabbit.body_length == pytest.approx(-22, abs=0.5)
