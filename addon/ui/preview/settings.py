"""The preview's properties.

Those that describe the shot are on the scene, and are saved once set. Viewing options, and all that a key can
change, are on the window manager, which is not saved.
"""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Collection, Context, Object, Scene, WindowManager

from ...preview import live
from ...preview.choices import ARMATURES, NEED_TARGET, Choices, Playing, Stage
from ...preview.control import timeline
from ...preview.control.herd_commands import available_actions
from ...preview.hooks import Hooks
from ...preview.rig.preview_rig import MARK
from ..common import title

MOST_ANIMALS = 500

# Files store the numbers.
GROUNDS = [
    ("FLAT", "Flat", "An endless level floor", 0),
    ("HILLS", "Hills", "Rolling hills on every side, sized to the animal", 5),
    ("COURSE", "Obstacle Course", "Stairs, ramps, a hill, logs, slabs and a wall with a gap, sized to the animal", 1),
    ("RAFT", "Raft", "Stand and walk on a raft, which rocks on waves and dips under each footfall", 2),
    ("OBJECT", "Object", "Walk on an object of the scene, which may move", 3),
    ("COLLECTION", "Collection", "Walk on everything in a collection", 4),
]
CONTROLLERS = [
    ("CAR", "Steer", "Steer like a car"),
    ("VIEW", "View Direction", "Move at once the way that the keys point in the view. The head follows the view"),
    ("FOLLOW", "Follow Curve", "Follow a curve object, in arcs that the animal can turn"),
    ("GO_TO", "Go To", "Go to an object, and stop beside it"),
    ("CIRCLE", "Circle", "Go round an object"),
    ("CHARGE", "Charge", "Run through an object, come round, and do it again"),
    ("WANDER", "Wander", "Roam about the start, each animal on its own path"),
]
CAMERAS = [
    ("ORBIT", "Orbit", "Keep up with the animal, from whichever side you choose"),
    ("THIRD", "Third Person", "Behind the animal, turning with it"),
    ("FIRST", "First Person", "From before its head, without the bob of the head"),
    ("FREE", "Free", "Leave the view where you put it"),
]
METHODS = [
    ("GRAPH", "As in the Graph", "The full method, unless the rig's own graph has another"),
    ("TILT", "Tilt", "Tilt the whole body to the ground's normal"),
    ("PITCH", "Pitch", "Pitch the body smoothly from the ground under the fore and hind feet"),
    ("FULL", "Full", "Blend slope poses, place each foot, and let the body give way"),
]
STYLES = [
    ("GAITED", "Gaited", "Change gait with speed"),
    ("BLENDED", "Blended", "Blend one gait's family by speed and by the way that the animal faces"),
]
LEGS = [
    ("IK", "Leg IK", "Solve each leg to its IK target, as an engine's foot IK would"),
    ("REVERSE", "Reverse Chain", "Hang the legs from the feet, which then stay put with no IK at all"),
]
RATES = [(str(n), "1×" if n == 1 else f"1/{n}", f"Play a second in {n} s") for n in (1, 2, 4, 10)]
OVERLAYS = [
    ("STATE", "State", "The gait or action, and where in the run it is"),
    ("SPEED", "Speed", "The speed over the ground"),
    ("WEIGHTS", "Weights", "How much each gait, fade and clip counts"),
    ("CHART", "Footfall Chart", "Which feet were down in the last seconds"),
    ("FOOTPRINTS", "Footprints", "Green where the sole stood still, and red where it slid"),
    ("TARGETS", "IK Targets", "Where the graph wants each foot"),
    ("COLLIDER", "Collider", "The hull that slides along walls"),
    ("TICK_TIME", "Tick Time", "How long a tick takes, with recording and without drawing"),
    ("LEGEND", "Legend", "The keys"),
]

_SHOWN_AT_FIRST = ("STATE", "SPEED", "FOOTPRINTS", "LEGEND")
# Blender does not keep the strings of a dynamic enum alive.
_action_items: dict[str, tuple[str, str, str, int]] = {"": ("NONE", "None", "No action", 0)}


def overlay_property(name: str) -> str:
    return f"footfall_overlay_{name.lower()}"


def choices() -> Choices:
    scene, manager = bpy.context.scene, bpy.context.window_manager
    ground, controller, method = scene.footfall_ground, scene.footfall_controller, manager.footfall_method
    terrain = _chosen(scene, f"footfall_terrain_{ground.lower()}") if ground in {"OBJECT", "COLLECTION"} else None
    return Choices(
        Playing(
            scene.footfall_style.lower(),
            manager.footfall_legs == "REVERSE",
            None if method == "GRAPH" else method.lower(),
            manager.footfall_grounding,
            manager.footfall_collider,
            manager.footfall_try_selected,
        ),
        Stage(
            ground,
            terrain,
            scene.footfall_herd,
            scene.footfall_others,
            scene.footfall_timeline,
            scene.footfall_play_scene,
        ),
        controller,
        _chosen(scene, "footfall_target") if controller in NEED_TARGET else None,
        manager.footfall_camera,
        1 / int(manager.footfall_rate),
        manager.footfall_hands_off,
        frozenset(name for name, *_ in OVERLAYS if getattr(manager, overlay_property(name))),
        scene.footfall_armatures,
    )


def _chosen(scene: Scene, pointer: str) -> int | None:
    """Merely reading a pointer that was never set would add it to the file."""
    found = getattr(scene, pointer) if scene.is_property_set(pointer) else None
    return found.session_uid if found else None


def _actions(_scene: Scene, _context: Context | None) -> list[tuple[str, str, str, int]]:
    for name in available_actions(live.session.driver.herd) if live.session else ():
        _action_items.setdefault(name, (name, title(name), "Start this at the key", timeline.action_number(name)))
    return list(_action_items.values())


def _is_scenery(_scene: Scene, obj: Object) -> bool:
    return MARK not in obj and obj.type != "ARMATURE"


def _is_target(scene: Scene, obj: Object) -> bool:
    return MARK not in obj and (obj.type == "CURVE" or scene.footfall_controller != "FOLLOW")


def _timeline_chosen(scene: Scene, _context: Context) -> None:
    # The range of the selected clip would loop the shot after one stride.
    if scene.footfall_timeline:
        scene.use_preview_range = False


def _playhead(_manager: WindowManager) -> float:
    return 100 * live.session.driver.run.playhead if live.session else 0.0


def _scrub(_manager: WindowManager, percent: float) -> None:
    if live.session:
        history = live.session.driver.run.history
        live.session.driver.scrub(round(history.first + percent / 100 * (history.last - history.first)))


def _menu(name: str, description: str, items: Any) -> Any:
    return EnumProperty(name=name, description=description, items=items, options=set())


def _switch(name: str, description: str, default: bool = False, **more: Any) -> Any:
    return BoolProperty(name=name, description=description, default=default, options=set(), **more)


def _pointer(name: str, description: str, to: type, **more: Any) -> Any:
    return PointerProperty(name=name, description=description, type=to, **more)


_OF_SCENE = {
    "footfall_ground": _menu("Ground", "What the animals walk on", GROUNDS),
    "footfall_terrain_object": _pointer("Terrain", "The object to walk on", Object, poll=_is_scenery),
    "footfall_terrain_collection": _pointer("Terrain", "The collection to walk on", Collection),
    "footfall_play_scene": _switch(
        "Play Its Animation",
        "Play the scene's frames along with the run, if the terrain or the target is animated. "
        "Switch this off to have the current frame to yourself",
        True,
    ),
    "footfall_controller": _menu("Control", "What tells the animal where to go", CONTROLLERS),
    "footfall_target": _pointer("Target", "The object or curve that the controller makes for", Object, poll=_is_target),
    "footfall_style": _menu("Style", "How the ready-made graph moves the animal", STYLES),
    "footfall_herd": IntProperty(
        name="Herd Size",
        description="How many there are of each animal",
        default=1,
        min=1,
        soft_max=250,
        max=MOST_ANIMALS,
        options=set(),
    ),
    "footfall_armatures": IntProperty(
        name="Full Quality",
        description="How many of the nearest animals have an armature. The others move just the same, "
        "but are drawn much faster, with plain shading and no shape keys",
        default=ARMATURES,
        min=1,
        soft_max=50,
        max=MOST_ANIMALS,
        options=set(),
    ),
    "footfall_others": _switch("Other Game Rigs", "Let every visible game rig in the scene join in"),
    "footfall_timeline": _switch(
        "Timeline", "Take speed, turn and actions from keys, and show the current frame", update=_timeline_chosen
    ),
    timeline.SPEED: FloatProperty(
        name="Speed", description="The speed to go at", min=0, soft_max=20, max=1000, unit="VELOCITY"
    ),
    timeline.TURN: FloatProperty(
        name="Turn", description="From 1, the tightest turn to the left, to -1", min=-1, max=1
    ),
    timeline.ACTION: EnumProperty(name="Action", description="Each key of this starts its action once", items=_actions),
}
_OF_MANAGER = {
    "footfall_camera": _menu("Camera", "How the view keeps up with the animal", CAMERAS),
    "footfall_method": _menu("Method", "How the animal meets uneven ground", METHODS),
    "footfall_legs": _menu("Legs", "What keeps the feet still under the idle", LEGS),
    "footfall_rate": _menu("Slow Motion", "How fast the preview plays", RATES),
    "footfall_grounding": _switch("Grounding", "Put the feet down at a stop, instead of freezing the gait", True),
    "footfall_collider": _switch("Collider", "Slide along walls and stop at cliffs", True),
    "footfall_try_selected": _switch(
        "Try Selected Gait",
        "Drive with the selected gait, or with all the generated ones if it is generated, in place of those that "
        "the exported graph plays. Exports stay as they are",
    ),
    "footfall_hands_off": _switch(
        "Hands Off", "Keep playing, but show your rigs again and leave the keyboard to Blender"
    ),
    **{overlay_property(name): _switch(label, tip, name in _SHOWN_AT_FIRST) for name, label, tip in OVERLAYS},
    "footfall_engine_terms": _menu(
        "Engine",
        "The engine whose equivalent is shown under each stage",
        [(name, name, f"Label the stages in {name}'s terms") for name in ("Unreal", "Unity", "Godot")],
    ),
    "footfall_playhead": FloatProperty(
        name="Rewind",
        description="Drag to go back through the run. Drive from there to record over the rest",
        subtype="PERCENTAGE",
        min=0,
        max=100,
        precision=0,
        options=set(),
        get=_playhead,
        set=_scrub,
    ),
}

CLASSES = ()


def register(hooks: Hooks) -> None:
    hooks.properties(Scene, **_OF_SCENE)
    hooks.properties(WindowManager, **_OF_MANAGER)
