"""A small Godot project to play a character in."""

from pathlib import Path

from ....scene.files import outputs
from .files import write_unless_edited
from .notation import Resources, section

_SCRIPTS = Path(__file__).with_name("demo_project")
_PROJECT = """config_version=5

[application]

config/name="Footfall demo"
run/main_scene="res://demo.tscn"

[physics]

3d/physics_engine="Jolt Physics"
common/physics_interpolation=true

[rendering]

renderer/rendering_method="gl_compatibility"
anti_aliasing/quality/msaa_3d=2
"""


def start_project(folder: Path) -> Path:
    """Make `folder` a project if it is none, so that a character can be exported into it. Returns its settings."""
    settings = folder / "project.godot"
    if not settings.exists():
        with outputs.atomic_output(settings) as temporary:
            temporary.write_text(_PROJECT, encoding="utf-8", newline="\n")
    return settings


def write_demo(folder: Path, scene: str, size: float) -> list[str]:
    """`scene` is the character's, relative to `folder`, and `size` about its length. Returns notes."""
    resources = Resources()
    root = {
        "script": resources.external("Script", "demo.gd"),
        "animal": resources.external("PackedScene", scene),
        "size": size,
    }
    files = {script.name: script.read_text(encoding="utf-8") for script in sorted(_SCRIPTS.glob("*.gd"))}
    files["demo.tscn"] = resources.scene(section("node", {"name": "Demo", "type": "Node3D"}, root))
    kept = (name for name, text in files.items() if not write_unless_edited(folder / name, text))
    return [f"'{folder / name}' has been edited, and is kept." for name in kept]
