"""The Anatomy sub-panels of Rig: bone pickers that read and write the stored mapping."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import EnumProperty, PointerProperty, StringProperty
from bpy.types import Context, Object, PropertyGroup, UILayout

from ....runtime import FootfallError
from ....runtime.anatomy import FEET
from ...authoring.rig import corrections
from ...authoring.rig.corrections import CHAINS, SEGMENT_SLOTS
from ...authoring.rig.mapping import Mapping
from ...preview.hooks import Hooks
from ...preview.overlays.parts import FOOT_NAMES
from ...preview.viewport.framing import redraw_views
from ...scene.source.mappings import store_mapping, stored_mapping
from ..common import NO_SOURCE, SidebarPanel, SourceOperator, active_source, draw_refusal, editing, fact, title
from .detection import FOOTFALL_PT_anatomy, selected_bones

LEG_FIELDS = {
    "girdle": ("Girdle", "A shoulder blade or half pelvis that carries this leg alone. May be empty"),
    "segment_1": ("Upper", "The bone that starts at the hip or shoulder joint"),
    "segment_2": ("Lower", "The bone below the knee or elbow"),
    "segment_3": ("Third", "The cannon bone, or another below the lower leg. May be empty"),
    "segment_4": ("Fourth", "One more bone above the foot. May be empty"),
    "foot": ("Foot", "The paw or pastern. Empty if the leg's last bone reaches the ground"),
    "toe": ("Toe", "The first bone below the foot. May be empty"),
}
CHAIN_ENDS = {"spine": ("Hips", "Chest"), "neck": ("Base", "Top"), "tail": ("Base", "Tip")}
KNEES = [
    ("BACK", "Back", "The joint below the upper leg points backward, as an elbow does"),
    ("FORWARD", "Forward", "The joint below the upper leg points forward, as a stifle does"),
]
# Of the panel's width. Bones' names are long, and mostly differ at the end.
_LABELS = 0.24


def _source_and_mapping(context: Context) -> tuple[Object, Mapping]:
    source = active_source(context)
    if source is None:
        raise FootfallError(f"{NO_SOURCE}.")
    mapping = stored_mapping(source)
    if mapping is None:
        raise FootfallError(f"The anatomy of '{source.name}' is not known yet. Press Detect.")
    return source, mapping


def _view(topic: str, read: Callable[[Mapping], Any], write: Callable[[Mapping, Any], Mapping], blank: Any) -> dict:
    """The `get` and `set` of a field that shows a piece of the active animal's mapping."""

    def get(_group: PropertyGroup) -> Any:
        try:
            return read(_source_and_mapping(bpy.context)[1]) or blank
        except FootfallError:
            return blank

    def put(_group: PropertyGroup, value: Any) -> None:
        with editing(topic):
            source, mapping = _source_and_mapping(bpy.context)
            store_mapping(source, write(mapping, value or None))
        redraw_views()

    return {"get": get, "set": put}


def _leg_bone(index: int, slot: str) -> Any:
    view = _view(
        FEET[index],
        lambda mapping: corrections.leg_slots(mapping.legs[index])[slot],
        lambda mapping, bone: corrections.with_leg_bone(mapping, index, slot, bone),
        "",
    )
    return StringProperty(name=LEG_FIELDS[slot][0], description=LEG_FIELDS[slot][1], options=set(), **view)


def _knee(index: int) -> Any:
    view = _view(
        FEET[index],
        lambda mapping: int(mapping.legs[index].knee_forward),
        lambda mapping, choice: corrections.with_leg(mapping, index, knee_forward=bool(choice)),
        0,
    )
    return EnumProperty(name="Knee", description="Which way the leg bends", items=KNEES, options=set(), **view)


def _chain_end(chain: str, last: bool) -> Any:
    def write(mapping: Mapping, bone: str | None) -> Mapping:
        bones = _source_and_mapping(bpy.context)[0].data.bones
        parents = {bone.name: bone.parent and bone.parent.name for bone in bones}
        return corrections.with_chain_end(mapping, chain, last, bone, parents)

    view = _view(chain, lambda mapping: (getattr(mapping, chain) or [""])[-last], write, "")
    description = f"The {'last' if last else 'first'} bone of the {chain}. Those between the ends follow"
    return StringProperty(name=CHAIN_ENDS[chain][last], description=description, options=set(), **view)


def _fields() -> dict[str, Any]:
    head = _view("neck", lambda mapping: mapping.head, corrections.with_head, "")
    fields = {"head": StringProperty(name="Head", description="The skull. May be empty", options=set(), **head)}
    for index, foot in enumerate(FEET):
        fields |= {f"{foot.lower()}_{slot}": _leg_bone(index, slot) for slot in LEG_FIELDS}
        fields[f"{foot.lower()}_knee"] = _knee(index)
    for chain in CHAINS:
        fields |= {f"{chain}_first": _chain_end(chain, False), f"{chain}_last": _chain_end(chain, True)}
    return fields


class FootfallAnatomy(PropertyGroup):
    __annotations__ = _fields()


class FOOTFALL_OT_chain_from_selection(SourceOperator):
    """Make this part of the bones that are selected in Pose Mode, whatever their parents"""

    bl_idname = "footfall.chain_from_selection"
    bl_label = "Use Selected Bones"

    chain: EnumProperty(name="Part", description="Which part", items=[(name, title(name), "") for name in CHAINS])

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) or (None if selected_bones(context) else "Select bones in Pose Mode")

    def run(self, context: Context) -> None:
        source, mapping = _source_and_mapping(context)
        bones = source.data.bones
        # Every chain runs away from the hips.
        hips = [bones[leg.segments[0]].head_local for leg in mapping.legs[2:] if leg.segments[0] in bones]
        order = sorted(
            selected_bones(context), key=lambda name: sum((bones[name].head_local - hip).length for hip in hips)
        )
        store_mapping(source, corrections.with_chain(mapping, self.chain, order))
        redraw_views()


class _PartPanel(SidebarPanel):
    bl_parent_id = FOOTFALL_PT_anatomy.__name__
    bl_options = {"DEFAULT_CLOSED"}
    part: str

    @classmethod
    def poll(cls, context: Context) -> bool:
        try:
            return bool(_source_and_mapping(context))
        except FootfallError:
            return False


class _LegPanel(_PartPanel):
    def fill(self, layout: UILayout, context: Context) -> None:
        source, mapping = _source_and_mapping(context)
        fields, prefix = context.scene.footfall_anatomy, self.part.lower()
        leg = mapping.legs[FEET.index(self.part)]
        # One empty segment is enough to add another.
        unused = {*SEGMENT_SLOTS[len(leg.segments) + 1 :], *([] if leg.foot else ["toe"])}
        column = layout.column(align=True)
        for slot in (slot for slot in LEG_FIELDS if slot not in unused):
            _draw_picker(column, fields, f"{prefix}_{slot}", source)
        row = fact(layout, "Knee", _LABELS)
        row.use_property_split = False
        row.prop(fields, f"{prefix}_knee", expand=True)
        draw_refusal(layout, context, self.part)


class _ChainPanel(_PartPanel):
    def fill(self, layout: UILayout, context: Context) -> None:
        source, _ = _source_and_mapping(context)
        column = layout.column(align=True)
        for field in (f"{self.part}_first", f"{self.part}_last", *(["head"] if self.part == "neck" else [])):
            _draw_picker(column, context.scene.footfall_anatomy, field, source)
        layout.operator(FOOTFALL_OT_chain_from_selection.bl_idname, icon="RESTRICT_SELECT_OFF").chain = self.part
        draw_refusal(layout, context, self.part)


def _draw_picker(layout: UILayout, fields: PropertyGroup, name: str, source: Object) -> None:
    fact(layout, fields.bl_rna.properties[name].name, _LABELS).prop_search(fields, name, source.data, "bones", text="")


def _panel(base: type, part: str, label: str) -> type:
    return type(f"FOOTFALL_PT_{part.lower()}", (base,), {"part": part, "bl_label": label})


CLASSES = (
    FootfallAnatomy,
    FOOTFALL_OT_chain_from_selection,
    *(_panel(_LegPanel, foot, f"{name} Leg") for foot, name in FOOT_NAMES.items()),
    _panel(_ChainPanel, "spine", "Spine"),
    _panel(_ChainPanel, "neck", "Neck and Head"),
    _panel(_ChainPanel, "tail", "Tail"),
)


def register(hooks: Hooks) -> None:
    hooks.properties(bpy.types.Scene, footfall_anatomy=PointerProperty(type=FootfallAnatomy))
