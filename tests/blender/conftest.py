"""Fixtures for the tests that need Blender, as the bpy module or as an executable with the extension.

bpy and footfall are imported late, since pytest-blender reads this file outside Blender too.
"""

import importlib.util
import os

import pytest


def clear_scene():
    import bpy

    # Unlike `read_factory_settings`, this leaves add-ons enabled.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


@pytest.fixture(autouse=True)
def empty_scene():
    return clear_scene()


@pytest.fixture
def addon(empty_scene):
    """The `footfall` package, registered."""
    import bpy

    import footfall

    if extension := os.environ.get("FOOTFALL_TEST_EXTENSION"):
        assert extension in bpy.context.preferences.addons, "an earlier test disabled the extension"
        yield footfall
        return
    footfall.register()
    yield footfall
    footfall.unregister()


@pytest.fixture
def three(node_readers):
    """`three(path, rate=30)`: a .glb, validated, as three.js plays it."""
    from export_kit import Three

    return Three


@pytest.fixture
def ufbx(fbx_reader):
    """`ufbx(path, rate=30)`: an .fbx as ufbx plays it."""
    from export_kit import Ufbx

    return Ufbx


@pytest.fixture(scope="session")
def solecheck(shared):
    """`solecheck(path, clip="", world=False, ground=None)`: the skin's measurements, by clip name.

    The file replaces the open scene.
    """
    import bpy

    spec = importlib.util.spec_from_file_location("solecheck", shared / "tools" / "solecheck.py")
    tool = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(tool)

    def load_keeping_addons(path):
        if path.suffix == ".blend":
            bpy.ops.wm.open_mainfile(filepath=str(path))
            return
        clear_scene().render.fps = 30
        importer = bpy.ops.import_scene.fbx if path.suffix == ".fbx" else bpy.ops.import_scene.gltf
        importer(filepath=str(path))

    tool.load = load_keeping_addons

    def measure(path, **options):
        try:
            return {row["clip"]: row for row in tool.check(path, **options)}
        except SystemExit as refusal:
            pytest.fail(f"solecheck refused {path}: {refusal}")

    return measure
