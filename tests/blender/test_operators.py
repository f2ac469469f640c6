"""What holds for every operator, and for enabling the add-on. A new operator is tried here without being listed."""

import re

import bpy
import pytest
from file_state import changed, file_state
from game_rig_kit import add_action, add_animal, bend

from footfall.addon import api, ui
from footfall.addon.preview import live
from footfall.addon.preview.control import keys
from footfall.addon.scene.clips.actions import find_action
from footfall.addon.scene.rig.building import GameRig
from footfall.addon.ui import common
from footfall.addon.ui.clips import playback

CLASSES = [cls for module in ui.MODULES for cls in module.CLASSES]
OPERATORS = {cls.bl_idname.split(".")[1]: cls for cls in CLASSES if issubclass(cls, bpy.types.Operator)}
UNDOABLE = [name for name, cls in OPERATORS.items() if "UNDO" in cls.bl_options and issubclass(cls, common.Operator)]
ARGUMENTS = {
    "set_hip_height": {"metres": 1.1},
    "set_species": {"species": "horse"},
    "add_gait": {"gait": "pace"},
    "make_family": {"speeds": 2, "looks": 0},
    "make_idle": {"mood": "alert", "seconds": 2},
    "make_additive": {"base": "trot_grounded"},
    "apply_additive": {"additive": "look_left"},
}
# The sample takes long, and dragging needs a mouse.
LEFT_OUT = ("add_sample", "drag_footfall")


def operator(name):
    return getattr(bpy.ops.footfall, name)


@pytest.fixture
def dog(addon):
    """With a trot selected, and an undo step to come back to."""
    source, _ = add_animal()
    add_action(source, "wag", bend("tail", {0: 0, 3: 0.4, 6: 0}))
    rig = GameRig(api.set_up(source, gaits=["trot"]))
    playback.select_clip(bpy.context, rig, find_action(rig, "trot"))
    return source, rig


def try_each(names):
    """Run each operator that is enabled, check that it undoes or else changed nothing, and return those that ran."""
    bpy.ops.ed.undo_push()
    before, done = file_state(with_keys=False), set()
    for name in names:
        if name in LEFT_OUT or not operator(name).poll():
            continue
        try:
            result = operator(name)("EXEC_DEFAULT", True, **ARGUMENTS.get(name, {}))
        except RuntimeError as error:
            result = str(error)
            assert "Traceback" not in result, name
        if result == {"FINISHED"}:
            done.add(name)
            bpy.ops.ed.undo()
        assert not changed(before), f"{name}: {result}"
    return done


def test_every_operator_and_field_has_a_tooltip(addon):
    for name in OPERATORS:
        rna = operator(name).get_rna_type()
        assert len(rna.description) > 20, name
        fields = (field for field in rna.properties if field.identifier != "rna_type" and not field.is_hidden)
        assert [field.identifier for field in fields if not field.description] == [], name


@pytest.mark.parametrize("has_animal", [False, True])
def test_a_disabled_button_says_why(addon, has_animal):
    if has_animal:
        add_animal()
    # A key that finds its operator disabled is passed on in silence.
    disabled = [name for name, cls in OPERATORS.items() if cls.bl_idname != keys.OPERATOR and not operator(name).poll()]
    assert ("set_up" in disabled, "export" in disabled) == (not has_animal, True)
    for name in disabled:
        with pytest.raises(RuntimeError) as refusal:
            operator(name)()
        assert "context is incorrect" not in str(refusal.value), name


@pytest.mark.slow
def test_every_operator_undoes(dog):
    done = try_each(UNDOABLE)
    assert done >= {*ARGUMENTS, "build", "build_graph", "remove_clip", "make_reverse_chain", "add_ik_controls"}
    assert done >= {"remove_game_rig", "toggle_rig"}


@pytest.mark.slow
@pytest.mark.parametrize("harmed", ["source", "game rig"])
def test_after_a_bone_is_renamed_every_operator_works_or_changes_nothing(dog, harmed):
    source, rig = dog
    (source if harmed == "source" else rig.object).data.bones["lowerFL"].name = "shin"
    if harmed == "game rig":
        with pytest.raises(api.FootfallError, match="lowerFL"):
            api.generate_gait(source, "walk")
    # Those that only write clips do not read the source.
    tried = ("build", "set_hip_height", "write_to_controls", "find_controls", "add_ik_controls", "dismiss_warnings")
    done = try_each(tried if harmed == "source" else UNDOABLE)
    assert "build" in done


def test_an_operator_that_fails_in_its_second_step_takes_back_its_first(addon, monkeypatch):
    def refuse(*_):
        raise api.FootfallError("No.")

    add_animal()
    monkeypatch.setattr(ui.rig.operators, "select_some_clip", refuse)
    before = file_state()
    with pytest.raises(RuntimeError, match="No"):
        bpy.ops.footfall.build()
    assert not changed(before)


def hooks():
    handlers = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    menus = (getattr(bpy.types, name) for name in dir(bpy.types) if re.match(r"(VIEW3D|NODE|TOPBAR)_[MH]T_", name))
    drawers = (draw for menu in menus for draw in getattr(getattr(menu, "draw", None), "_draw_funcs", ()))
    kinds = (bpy.types.Scene, bpy.types.WindowManager, bpy.types.Object, bpy.types.Action, bpy.types.NodeTree)
    config = bpy.context.window_manager.keyconfigs.addon
    timers = (ui.graph.editing._watch, ui.graph.areas.frame_all, ui.gaits.curves.sync, live._on_timer)
    return {
        "handlers": sum("footfall" in f.__module__ for found in handlers if isinstance(found, list) for f in found),
        "menu entries": sum("footfall" in draw.__module__ for draw in drawers),
        "properties": sum(field.identifier.startswith("footfall") for k in kinds for field in k.bl_rna.properties),
        "keys": sum(item.idname == keys.OPERATOR for keymap in config.keymaps for item in keymap.keymap_items),
        "timers": sum(map(bpy.app.timers.is_registered, timers)),
        "classes": sum("bl_rna" in vars(cls) for cls in CLASSES),
    }


def test_disabling_and_enabling_leaks_nothing(addon):
    enabled = hooks()
    assert all(enabled[kind] for kind in ("handlers", "menu entries", "properties", "classes"))
    for timer in (ui.graph.areas.frame_all, ui.gaits.curves.sync):
        bpy.app.timers.register(timer, first_interval=60)
    addon.unregister()
    disabled = hooks()
    addon.register()
    assert disabled == dict.fromkeys(enabled, 0)
    assert hooks() == enabled


@pytest.mark.slow
def test_disabling_in_mid_preview_leaks_nothing_either(dog, addon, monkeypatch):
    # Blender does not list its draw handlers.
    drawing, view = set(), bpy.types.SpaceView3D
    exporter = bpy.types.EXPORT_SCENE_OT_fbx
    enabled, execute = hooks(), exporter.execute
    addon.unregister()
    with monkeypatch.context() as patch:
        patch.setattr(view, "draw_handler_add", lambda draw, *_: drawing.add(draw) or draw)
        patch.setattr(view, "draw_handler_remove", lambda draw, _: drawing.remove(draw))
        addon.register()
        resting = len(drawing)
        bpy.ops.footfall.preview()
        driving = len(drawing)
        addon.unregister()
    disabled = hooks()
    addon.register()
    assert 0 < resting < driving
    assert (drawing, disabled, exporter.execute) == (set(), dict.fromkeys(enabled, 0), execute)
    assert hooks() == enabled
