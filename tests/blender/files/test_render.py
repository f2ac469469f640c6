"""Contact sheets and movies, judged by their pixels."""

import sys

import bpy
import numpy as np
import pytest

from footfall.addon.scene import render, studio
from footfall.runtime.errors import FootfallError

CELL = (64, 64)
FRAME = (64, 48)


def make_rig(scale=1.0, *, skinned=True):
    """A red box, long in Y, a little above a root at the origin."""
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    root, body = rig.data.edit_bones.new("root"), rig.data.edit_bones.new("body")
    root.tail = (0, 0.5, 0)
    body.head, body.tail, body.parent = (0, -1, 0.3), (0, 1, 0.3), root
    bpy.ops.object.mode_set(mode="OBJECT")
    rig.scale = (scale,) * 3
    if skinned:
        bpy.ops.mesh.primitive_cube_add(size=1)
        skin = bpy.context.object
        for vertex in skin.data.vertices:
            vertex.co = np.array(vertex.co) * (0.5, 2, 0.6) + (0, 0, 0.3)
        skin.vertex_groups.new(name="body").add(range(8), 1.0, "REPLACE")
        skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
        skin.data.materials.append(bpy.data.materials.new("Red"))
        skin.data.materials[0].diffuse_color = (0.8, 0.02, 0.02, 1)
    return rig


def make_action(rig, bone="body", location=(0, 0, 1), start=0, end=4):
    rig.animation_data_create().action = None
    for frame, value in ((start, (0, 0, 0)), (end, location)):
        rig.pose.bones[bone].location = value
        rig.pose.bones[bone].keyframe_insert("location", frame=frame)
    return rig.animation_data.action


def pixels(path):
    """[row from the bottom, column, rgb]; of a movie, the first frame."""
    image = bpy.data.images.load(str(path))
    return np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[..., :3]


def animal(picture):
    return picture[..., 0] > picture[..., 2] + 0.15


def cells(picture):
    """Where the animal is: [row from the top][column] masks."""
    rows = np.split(animal(picture), len(picture) // CELL[1])[::-1]
    return [np.split(row, row.shape[1] // CELL[0], axis=1) for row in rows]


def middle(mask):
    return np.argwhere(mask).mean(0)


def is_framed(mask):
    return mask.mean() > 0.01 and mask.sum() == mask[1:-1, 1:-1].sum()


def snapshot(rig):
    blocks = sorted((type(block).__name__, block.name, block.users) for block in bpy.data.user_map())
    scene = bpy.context.scene
    pose = [np.array(bone.matrix_basis).tolist() for bone in rig.pose.bones]
    handlers = len(bpy.app.handlers.render_write)
    return (
        blocks,
        pose,
        handlers,
        rig.animation_data.action,
        scene.name,
        scene.frame_current,
        bpy.context.mode,
    )


@pytest.mark.parametrize("engine", [pytest.param(None, marks=pytest.mark.slow), studio.CYCLES])
def test_a_sheet_shows_each_view_of_each_moment(tmp_path, engine):
    rig = make_rig()
    path = tmp_path / "new" / "take #1.png"
    render.contact_sheet(rig, [make_action(rig)], path, columns=3, cell=CELL, engine=engine)
    picture = pixels(path)
    assert picture.shape[:2] == (2 * CELL[1], 3 * CELL[0])
    assert np.median(picture) > 0.7
    side, front = cells(picture)
    assert all(map(is_framed, side + front))
    assert side[0].any(0).sum() > 3 * front[0].any(0).sum()
    assert np.all(np.diff([middle(mask)[0] for mask in side]) > 2)


@pytest.mark.parametrize("scale", [0.01, 100])
def test_a_sheet_follows_a_travelling_animal_of_any_size(tmp_path, scale):
    rig = make_rig(scale)
    action = make_action(rig, "root", (0, -30, 4))
    path = tmp_path / "sheet.png"
    render.contact_sheet(rig, [action], path, views=["side"], columns=3, cell=CELL, engine=studio.CYCLES)
    (row,) = cells(pixels(path))
    assert all(mask.any(0).mean() > 0.8 for mask in row)
    assert np.ptp([middle(mask) for mask in row], axis=0).max() < 1


def test_a_rig_without_a_skin_is_drawn_as_bones(tmp_path):
    rig = make_rig(skinned=False)
    path = tmp_path / "sheet.png"
    render.contact_sheet(rig, [make_action(rig)], path, columns=2, cell=CELL, engine=studio.CYCLES)
    first, second = cells(pixels(path))[0]
    assert middle(second)[0] > middle(first)[0] + 2


@pytest.mark.parametrize("engine", [pytest.param(None, marks=pytest.mark.slow), studio.CYCLES])
def test_a_movie_follows_the_animal_in_real_time(tmp_path, engine):
    rig = make_rig()
    action = make_action(rig, "root", (0, -3, 0), start=-12, end=36)
    path, shares = tmp_path / "take.mp4", []
    render.movie(rig, action, path, size=FRAME, step=12, engine=engine, progress=shares.append)
    assert shares == [0.2, 0.4, 0.6, 0.8, 1.0]
    clip = bpy.data.movieclips.load(str(path))
    assert (clip.frame_duration, clip.fps, tuple(clip.size)) == (5, 2, FRAME)
    assert is_framed(animal(pixels(path)))


def test_a_movie_stands_on_the_terrain(tmp_path):
    rig = make_rig()
    action = make_action(rig, end=1)
    bpy.ops.mesh.primitive_plane_add(size=2)
    bpy.context.object.name = render.TERRAIN
    render.movie(rig, action, tmp_path / "take.mp4", size=FRAME, engine=studio.CYCLES)
    picture = pixels(tmp_path / "take.mp4")
    sky = picture[..., 2] > picture[..., 0] + 0.025
    assert sky[-4:].mean() > 0.9
    assert (~sky & ~animal(picture)).mean() > 0.03


def test_rendering_leaves_the_file_as_it_was(tmp_path):
    rig = make_rig()
    shown, playing = make_action(rig, "root", end=1), make_action(rig)
    bpy.context.scene.frame_set(3)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    rig.pose.bones["body"].scale = (1, 2, 3)
    before = snapshot(rig)
    render.contact_sheet(rig, [shown, playing], tmp_path / "a.png", columns=1, cell=CELL, engine=studio.CYCLES)
    render.movie(rig, shown, tmp_path / "a.mp4", size=FRAME, engine=studio.CYCLES)
    assert snapshot(rig) == before
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.mp4", "a.png"]


def test_bad_requests_are_explained_and_write_nothing(tmp_path):
    rig = make_rig()
    action = make_action(rig)
    (tmp_path / "file").touch()
    before = snapshot(rig)
    with pytest.raises(FootfallError, match="three_quarter"):
        render.contact_sheet(rig, [action], tmp_path / "a.png", views=["under"])
    with pytest.raises(FootfallError, match="empty"):
        render.contact_sheet(rig, [], tmp_path / "a.png")
    with pytest.raises(FootfallError, match="no bones"):
        render.contact_sheet(rig.children[0], [action], tmp_path / "a.png", engine=studio.CYCLES)
    with pytest.raises(FootfallError, match="even"):
        render.movie(rig, action, tmp_path / "a.mp4", size=(65, 48))
    with pytest.raises(FootfallError, match="Cannot write"):
        render.movie(rig, action, tmp_path / "file" / "a.mp4")
    assert snapshot(rig) == before
    assert [file.name for file in tmp_path.iterdir()] == ["file"]


@pytest.mark.skipif(sys.platform != "linux", reason="hides the drivers from Linux's EGL loader")
def test_without_opengl_the_engine_is_cycles(monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert studio.best_engine.__wrapped__() == studio.CYCLES


def test_a_gif_is_chosen_by_its_suffix(tmp_path):
    rig = make_rig()
    action = make_action(rig, "root", (0, -3, 0), start=0, end=12)
    render.movie(rig, action, tmp_path / "take.GIF", size=FRAME, step=12, engine=studio.CYCLES)
    clip = bpy.data.movieclips.load(str(tmp_path / "take.GIF"))
    assert (tmp_path / "take.GIF").read_bytes().startswith(b"GIF89a")
    assert tuple(clip.size) == FRAME
