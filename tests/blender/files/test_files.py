from pathlib import Path

import bpy
import pytest

from footfall.addon.scene.files import loading, outputs
from footfall.runtime.errors import FootfallError

BVH = """HIERARCHY
ROOT hips
{
OFFSET 0 0 0
CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
End Site
{
OFFSET 0 1 0
}
}
MOTION
Frames: 3
Frame Time: 0.00833333
0 0 0 0 0 0
1 0 0 0 0 0
2 0 0 0 0 0
"""


def test_an_output_appears_only_when_it_is_complete(tmp_path):
    path = tmp_path / "new" / "földer" / "out.txt"
    with outputs.atomic_output(path) as temporary:
        temporary.write_text("done")
        assert not path.exists()
    assert path.read_text() == "done"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("name", ["earlier.txt", "new/folder/out.txt"])
def test_a_failed_output_leaves_everything_as_it_was(tmp_path, name):
    (tmp_path / "earlier.txt").write_text("whole")
    with pytest.raises(KeyboardInterrupt), outputs.atomic_output(tmp_path / name) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("earlier.txt", "whole")]


@pytest.mark.parametrize("name", ["file/out.glb", "folder", "x" * 300])
def test_an_unwritable_path_is_refused_by_name(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(FootfallError, match=f"Cannot write .*{Path(name).name}"):
        outputs.check_writable(tmp_path / name)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_bvh_keeps_its_rate(tmp_path):
    (tmp_path / "Take.BVH").write_text(BVH)
    loading.load(tmp_path / "Take.BVH")
    render = bpy.context.scene.render
    assert render.fps / render.fps_base == pytest.approx(120, abs=0.01)
    start, end = bpy.data.actions[0].frame_range
    assert end - start == 2


def test_scripts_in_a_blend_do_not_run(tmp_path):
    script = bpy.data.texts.new("on_load.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    outputs.save_copy(tmp_path / "scripted.blend")
    loading.load(tmp_path / "scripted.blend")
    assert bpy.data.texts["on_load.py"].use_module
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("suffix", loading.INPUT_SUFFIXES)
@pytest.mark.parametrize("content", [b"", b"not a model\xff\x00"])
def test_a_damaged_file_gets_one_line(tmp_path, suffix, content):
    path = tmp_path / f"animal{suffix}"
    path.write_bytes(content)
    with pytest.raises(FootfallError, match=f"Cannot read .*animal{suffix}") as caught:
        loading.load(path)
    assert "\n" not in str(caught.value)


def test_a_large_file_pointer_is_recognised(tmp_path):
    (tmp_path / "fox.glb").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(FootfallError, match="git lfs pull"):
        loading.load(tmp_path / "fox.glb")
