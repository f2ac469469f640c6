"""What each engine expects of a file, as data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Preset:
    """The defaults change nothing: names stay the animator's, and an FBX has Blender's usual axes."""

    name: str | None = None
    title: str = ""
    suffix: str = ".glb"
    """The format that suits the engine best."""
    script: str = ""
    """The import script's name. It is kept in `scripts/`."""
    script_collider: bool = False
    """Whether that script makes the collider, from the sidecar."""
    fbx_up: Literal["Y", "Z"] | None = None
    """The up axis that an FBX's bones and vertices are stored in, so that no node has to turn them."""
    fbx_units: int = 1
    """To the metre."""
    fbx_top_node: str | None = None
    """The name that makes the importer skip the armature's own node."""
    fbx_clip_files: bool = False
    """Whether each clip also gets an FBX of its own."""
    loop_suffix: str = ""
    """Marks a loop. The importer takes it off again."""
    clip_commands: str = ""
    """A pattern for clip names that the importer would act on."""
    object_commands: str = ""
    """The same for object names."""
    resamples: bool = False
    """Whether the importer samples clips at one rate, in place of keeping their keys."""


PLAIN = Preset()
ENGINES = {
    "unreal": Preset(
        "unreal",
        "Unreal",
        ".fbx",
        "footfall_unreal.py",
        fbx_up="Z",
        fbx_units=100,
        fbx_top_node="Armature",
        fbx_clip_files=True,
        resamples=True,
    ),
    "unity": Preset("unity", "Unity", ".fbx", "FootfallImporter.cs", script_collider=True, fbx_up="Y"),
    "godot": Preset(
        "godot",
        "Godot",
        ".glb",
        "footfall_import.gd",
        script_collider=True,
        fbx_up="Y",
        loop_suffix="_loop",
        clip_commands=r"^(loop|cycle)|(loop|cycle|loop_mode)[\d_]*$|^reset$",
        object_commands=r"_(noimp|(conv)?col(only)?|occ(only)?|navmesh|rigid|vehicle|wheel)[\d_]*$|^AnimationPlayer$",
        resamples=True,
    ),
    "threejs": Preset("threejs", "three.js", ".glb", "footfall.mjs", script_collider=True, fbx_up="Y"),
}
