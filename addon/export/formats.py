"""One writer for each format. Blender's exporters write the meshes and the rest skeleton, and we add the animation."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import bpy
from bpy.types import Object

from ...runtime import bundle
from ...runtime.errors import FootfallError
from ..scene.compat import call_operator
from ..scene.files import loading, outputs
from . import fbx, glb
from .actions import key_actions
from .animation import Animation
from .fbx_takes import replace_takes
from .staging import ExportScene


def check_output(path: str | os.PathLike[str]) -> Path:
    """`path` made absolute, once it is known that `write` can write there."""
    if Path(path).suffix.lower() not in OUTPUT_SUFFIXES:
        raise FootfallError(f"Cannot write '{path}': its name must end in {', '.join(OUTPUT_SUFFIXES)}.")
    path = outputs.check_writable(path)
    if path.exists() and Path(bpy.data.filepath).is_file() and path.samefile(bpy.data.filepath):
        raise FootfallError(f"Writing '{path}' would overwrite the open file. Choose another name.")
    return path


def write_file(export: ExportScene, path: Path) -> None:
    """Write the export scene in the format that the suffix names."""
    suffix = path.suffix.lower()
    # Exporters add their own suffix to one in capitals.
    written = path.with_suffix(suffix)
    with _explained(written):
        _WRITERS[suffix](export, written)
    written.replace(path)


def write_clip_files(export: ExportScene, paths: Mapping[str, Path]) -> None:
    """Write an FBX of the skeleton and one clip for each of `paths`, which go by the clips' names."""
    # Shape key curves need their meshes.
    shaped = {mesh for mesh, curves in export.animation.morphs.items() if curves and export.animation.shaped}
    objects, document = [obj for obj in export.scene.objects if obj.type != "MESH" or obj.name in shaped], None
    for take in (make() for name, make in export.animation.takes.items() if name in paths):
        path = paths[take.name]
        path.parent.mkdir(exist_ok=True)
        with _explained(path):
            document = document or _export_fbx(export, path, objects, has_textures=False)
        _save_fbx(document, export.animation.only(take), path)


def write_collider_file(export: ExportScene, path: Path) -> None:
    for obj in export.collider:
        export.scene.collection.objects.link(obj)
    with _explained(path):
        _export_fbx(export, path, export.collider, has_textures=False).save(path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise FootfallError(
            f"Blender could not write '{path.name}' ({loading.gist(error, path)}). "
            "Check the free space, or try another format."
        ) from error


def _write_gltf(export: ExportScene, path: Path) -> None:
    _require("io_scene_gltf2", "glTF 2.0")
    call_operator(
        bpy.ops.export_scene.gltf,
        filepath=str(path),
        export_format="GLB",
        use_active_scene=True,
        export_def_bones=False,
        export_leaf_bone=False,
        export_rest_position_armature=True,
        export_all_influences=export.is_source,
        export_animations=False,
        will_save_settings=False,
    )
    glb.finish(path, export.animation, export.stamp, export.collider[0] if export.collider else None)


def _write_fbx(export: ExportScene, path: Path) -> None:
    _require("io_scene_fbx", "FBX")
    _save_fbx(_export_fbx(export, path, list(export.scene.objects), has_textures=True), export.animation, path)


def _export_fbx(export: ExportScene, path: Path, objects: Sequence[Object], has_textures: bool) -> fbx.Document:
    bpy.context.view_layer.update()
    for obj in export.scene.objects:
        obj.select_set(obj in objects)
    up, forward = ("Z", "Y") if export.preset.fbx_up == "Z" else ("Y", "-Z")
    call_operator(
        bpy.ops.export_scene.fbx,
        filepath=str(path),
        use_selection=True,
        object_types={"ARMATURE", "EMPTY", "MESH"},
        axis_up=up,
        axis_forward=forward,
        # Either way no node is scaled: the first declares metres, and the second FBX's own centimetres.
        apply_scale_options="FBX_SCALE_ALL" if export.preset.fbx_units == 1 else "FBX_SCALE_NONE",
        use_mesh_modifiers=False,
        mesh_smooth_type="FACE",
        add_leaf_bones=False,
        use_armature_deform_only=False,
        # A take of the scene's one frame gives the file its templates for animation. `replace_takes` drops it.
        bake_anim=bool(export.animation.takes) and export.rig in objects,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
        bake_anim_simplify_factor=0.0,
        path_mode="COPY" if has_textures else "STRIP",
        embed_textures=has_textures,
    )
    document = fbx.Document(path)
    document.drop_folders()
    if export.rig in objects and export.preset.fbx_top_node:
        # In the file and not in the scene, where a library override may hold the name and cannot give it up.
        document.rename(export.rig.name, export.preset.fbx_top_node)
    return document


def _save_fbx(document: fbx.Document, animation: Animation, path: Path) -> None:
    if animation.takes:
        replace_takes(document, animation)
    document.save(path)


def _write_blend(export: ExportScene, path: Path) -> None:
    key_actions(export)
    blocks = {export.scene, *export.actions}
    bpy.data.libraries.write(str(path), blocks, path_remap="NONE", fake_user=True, compress=True)


def _require(module: str, title: str) -> None:
    if module not in bpy.context.preferences.addons:
        raise FootfallError(f"Blender's {title} add-on is off. Enable it in Preferences > Add-ons.")


_WRITERS: dict[str, Callable[[ExportScene, Path], None]] = {
    ".glb": _write_gltf,
    ".fbx": _write_fbx,
    ".blend": _write_blend,
}
OUTPUT_SUFFIXES = (*_WRITERS, bundle.SUFFIX)
