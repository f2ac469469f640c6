import html
import json
import os
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from animals import animal
from curved import SMILE, with_curves

from footfall.addon.authoring.gaits import GaitRecipe, generate_gait
from footfall.addon.authoring.review import animal_data, bone_figure, clip_data, page, simplified
from footfall.runtime import rigid
from footfall.runtime.channels import Channel
from footfall.runtime.scaling import model_matrices

HOSTILE = '</script><b>$x "é" <!-- <img src=x onerror=alert(1)>'
# Uses the page as a reader would, from a frame round it, and leaves what it saw as the document's text.
READER = """<meta charset="utf-8"><iframe src="review.html" width="1200" height="800"></iframe><script>
onload = () => {
  const inner = frames[0], all = (query) => [...inner.document.querySelectorAll(query)];
  const [canvas] = all("canvas"), [slider] = all("input[type=range]");
  const scrubbed = (frame) => { slider.value = frame; slider.oninput(); return canvas.toDataURL(); };
  const pictures = [scrubbed(0), scrubbed(9), scrubbed(0)];
  all("#view button")[1].click();
  pictures.push(scrubbed(0));
  const data = JSON.parse(all("#data")[0].textContent).characters[0];
  const [Animal, Motion] = READ_CLASSES, figure = new Animal(data);
  all(".finding")[0].click();
  document.body.textContent = JSON.stringify({
    names: [inner.document.title, ...all("h1, h2, h3, nav a, .error, .notes li").map((each) => each.textContent)],
    injected: all("b, img").length,
    pictures: pictures.map((picture) => pictures.indexOf(picture)),
    playhead: all(".playhead")[0].style.left,
    bars: all(".lane").map((lane) => lane.children.length),
    figures: all("dd").map((each) => each.textContent),
    points: [...figure.skin(new Motion(figure, data.clips[0]), 0.5)],
  });
};
</script>"""


@pytest.fixture(scope="module")
def wolf():
    return animal("wolf")


@pytest.fixture(scope="module")
def walk(wolf):
    return generate_gait(wolf, GaitRecipe(gait="walk"))


def test_a_heavy_mesh_is_thinned_and_keeps_its_extent():
    side = 80
    points = np.stack([*np.mgrid[:side, :side], np.zeros((side, side))], axis=-1).reshape(-1, 3)
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    triangles = np.concatenate([corner + np.array([0, 1, side]), corner + np.array([1, side + 1, side])])
    vertices, kept, thinned = simplified(points, triangles, 1000)
    assert 500 < len(kept) == len(thinned) <= 1000
    assert np.ptp(points[vertices][thinned], axis=(0, 1))[:2].min() > 0.9 * side
    assert len(simplified(points, triangles, len(triangles))[1]) == len(triangles)
    assert len(simplified(np.zeros_like(points), triangles, 1000)[1]) == 0


def test_a_print_lies_under_its_planted_foot(wolf, walk):
    data = clip_data(wolf, walk)
    assert data["stride"] == pytest.approx(walk.speed * walk.duration)
    assert len(data["prints"]) == 4
    for foot, land, x, y in data["prints"]:
        phase = land + 0.2
        sole = wolf.sole_points(wolf.skeleton.to_model(walk.sample(np.array([phase % 1]))))[0, foot].mean(axis=0)
        assert [x, y] == pytest.approx(sole[:2] + np.multiply(walk.velocity, phase * walk.duration), abs=0.01)


def test_the_page_plays_in_a_browser_and_names_stay_text(chromium, wolf, walk, tmp_path):
    figure = bone_figure(wolf)
    offsets = (np.arange(len(figure.skin.points)) % 2)[:, None] * np.array([0.1, 0, 0.05])
    figure = figure._replace(shapes={"smile": offsets})
    walk = with_curves(wolf, walk, {SMILE: (0, 1), Channel("scale", wolf.neck[0]): (1, 2)})
    finding = {"problem": "Feet slide", "foot": None, "bone": HOSTILE, "other": HOSTILE, "phase": 0.5}
    finding |= {"value": 9, "limit": 3, "unit": "%", "cure": "Repair it."}
    clip = clip_data(wolf, replace(walk, name=HOSTILE, source=HOSTILE)) | {"checked": True, "findings": [finding]}
    character = animal_data(wolf, figure) | {"name": HOSTILE, "facts": [HOSTILE], "notes": [HOSTILE], "clips": [clip]}
    text = page(HOSTILE, [character, {"name": HOSTILE, "error": HOSTILE}])
    assert "default-src 'none'" in text and not re.search(r"https?:|url\(|@import", text)
    (tmp_path / "review.html").write_text(text, encoding="utf-8")
    scene = re.search(r"<script>(.*?)// Builds the page", text, re.DOTALL)[1]
    reader = READER.replace("READ_CLASSES", f"(() => {{{scene}\nreturn [Animal, Motion];}})()")
    (tmp_path / "reader.html").write_text(reader, encoding="utf-8")

    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", "--allow-file-access-from-files", *(f"--disable-{each}" for each in quiet)]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [chromium, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    done = subprocess.run([*command, (tmp_path / "reader.html").as_uri()], capture_output=True, check=True, timeout=180)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.stdout.decode(), re.DOTALL)[1]))

    assert seen["names"] == [f"{HOSTILE} · Footfall review", *[HOSTILE] * 8]
    assert seen["injected"] == 0
    assert seen["pictures"] == [0, 1, 0, 3]
    assert seen["playhead"] == "50%"
    assert seen["bars"] == [len(bars) for bars in clip["bars"]]
    assert seen["figures"][0] == f"{walk.speed:.2f} m/s"
    bones, skeleton = figure.skin.bones[:, 0], wolf.skeleton
    middle = walk.at(np.array([0.5, 0.5]))
    posed = model_matrices(skeleton, middle.poses, middle.scales)[0, bones]
    points = rigid.apply(rigid.inverse(skeleton.model_rest[bones]), figure.skin.points + offsets / 2)
    expected = (posed[:, :3, :3] @ points[..., None])[..., 0] + posed[:, :3, 3]
    assert np.abs(np.reshape(seen["points"], (-1, 3)) - expected).max() < 0.005 * wolf.body_length
