"""The bundle: what it keeps, and what it refuses."""

import json
import re
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import footfall
from footfall.runtime import Bundle, FootfallError, GraphError, Herd, load_bundle, save_bundle

PAGE = Path(__file__).parents[2] / "docs" / "bundle.md"


@pytest.fixture(scope="module")
def saved(tmp_path_factory, wolf, wolf_clips, gaited):
    path = tmp_path_factory.mktemp("bundle") / "wolf.footfall"
    return path, save_bundle(Bundle(wolf, tuple(wolf_clips), gaited.graph), path)


def parts(path):
    data = path.read_bytes()
    head = struct.unpack_from("<I", data, 12)[0]
    return json.loads(zlib.decompress(data[24 : 24 + head])), data[24 + head :]


def sealed(description, blocks, version=2):
    head = zlib.compress(json.dumps(description).encode(), 1)
    return struct.pack("<8s4I", b"FOOTFALL", version, len(head), len(head + blocks), zlib.crc32(head + blocks)) + (
        head + blocks
    )


def loaded(folder, data):
    (folder / "other.footfall").write_bytes(data)
    return load_bundle(folder / "other.footfall")


def test_clips_come_back_small_and_close(saved, wolf, wolf_clips, gaited):
    path, stored = saved
    bundle = load_bundle(path)
    assert bundle.graph == gaited.graph
    assert bundle.anatomy.legs == wolf.legs
    for clip, copy in zip(wolf_clips, bundle.clips, strict=True):
        assert copy.metadata() == replace(clip, recipe={}).metadata()
        joints = wolf.skeleton.to_model(np.stack([clip.poses, copy.poses]))[..., 4:]
        assert np.linalg.norm(joints[0] - joints[1], axis=-1).max() < 5e-4 * wolf.body_length
        assert stored[clip.name].size < clip.poses.nbytes / 5
    herds = Herd(gaited), Herd(bundle.program)
    for herd in herds:
        herd.move(gaited.speeds["walk"], 0.3)
        herd.advance(0.5)
    joints = wolf.skeleton.to_model(np.stack([herd.poses for herd in herds]))[..., 4:]
    assert np.abs(joints[0] - joints[1]).max() < 2e-3 * wolf.body_length


def test_the_manuals_example_runs_without_blender(saved):
    example = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) <= 10
    start = f"""
import importlib.util, sys
sys.modules.update(bpy=None, mathutils=None)
spec = importlib.util.spec_from_file_location("footfall", {footfall.__file__!r})
sys.modules["footfall"] = importlib.util.module_from_spec(spec)
"""
    end = "assert herd.speeds.min() > 0 and not any('footfall.addon' in name for name in sys.modules)"
    subprocess.run([sys.executable, "-c", start + example + end], cwd=saved[0].parent, check=True, timeout=120)


def test_refusals_name_the_cause(saved, tmp_path):
    data = saved[0].read_bytes()
    description, blocks = parts(saved[0])
    clip, graph = description["clips"][0], description["graph"]
    cases = {
        "not a Footfall bundle": b"glTF" + data,
        "cut short": data[:-1],
        "checksum": data + b"!",
        "Update Footfall": sealed(description, blocks, version=3),
        "1,024 bones": sealed(description | {"skeleton": {"names": ["bone"] * 1025}}, blocks),
        "frames in one clip": sealed(description | {"clips": [clip | {"frames": 10**12}]}, blocks),
        "when unpacked": sealed(description | {"clips": [clip | {"frames": 99_999}] * 99}, blocks),
        "1,024 nodes": sealed(description | {"graph": graph | {"nodes": [{}] * 1025}}, blocks),
        "does not end within": sealed(description | {"padding": " " * (9 << 20)}, blocks),
    }
    for message, case in cases.items():
        with pytest.raises(FootfallError, match=f"other.footfall.*{message}"):
            loaded(tmp_path, case)
    for path in (tmp_path, tmp_path / "missing.footfall"):
        with pytest.raises(FootfallError, match="Cannot load"):
            load_bundle(path)


def test_random_damage_is_refused(saved, tmp_path):
    data, random = saved[0].read_bytes(), np.random.default_rng(1)
    for at in [*range(24), *random.integers(len(data), size=40)]:
        for case in (data[:at], data[:at] + bytes([data[at] ^ 1 << random.integers(8)]) + data[at + 1 :]):
            with pytest.raises(FootfallError):
                loaded(tmp_path, case)


def test_nonsense_under_a_good_checksum_is_refused_or_plays(saved, tmp_path):
    random = np.random.default_rng(2)
    nonsense = [None, -1, 0, 10**30, 1e300, float("nan"), "x", [], {}, [[]], True]
    for _ in range(40):
        description, blocks = parts(saved[0])
        value = description
        while isinstance(value, dict | list) and value and (value is description or random.random() < 0.85):
            holder, key = (
                value,
                list(value if isinstance(value, dict) else range(len(value)))[random.integers(len(value))],
            )
            value = holder[key]
        holder[key] = nonsense[random.integers(len(nonsense))]
        try:
            herd = Herd(loaded(tmp_path, sealed(description, blocks)).program)
        except FootfallError:
            continue
        herd.move(1.0)
        herd.advance(0.05)
        assert np.isfinite(herd.poses).all()


def test_a_failed_save_keeps_the_old_file(saved, wolf, wolf_clips, gaited):
    path, before = saved[0], saved[0].read_bytes()
    with pytest.raises(GraphError, match="no clip"):
        save_bundle(Bundle(wolf, tuple(wolf_clips[1:]), gaited.graph), path)
    with pytest.raises(FootfallError, match="Cannot write"):
        save_bundle(Bundle(wolf, tuple(wolf_clips), gaited.graph), path / "inside")
    assert path.read_bytes() == before
    assert not list(path.parent.glob(".*"))
