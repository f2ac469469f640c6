"""The parts of an animal as coloured chains of joints, drawn over its rig."""

from collections.abc import Sequence
from typing import NamedTuple

from bpy.types import Object
from mathutils import Vector

from ....runtime.anatomy import FEET
from ...authoring.rig.mapping import Mapping
from . import drawing
from .cards import Card, top_left
from .drawing import Colour

FOOT_NAMES = dict(zip(FEET, ("Front Left", "Front Right", "Hind Left", "Hind Right"), strict=True))
FOOT_COLOURS: dict[str, Colour] = {
    "FL": (1.0, 0.36, 0.3, 1.0),
    "FR": (0.3, 0.62, 1.0, 1.0),
    "HL": (1.0, 0.68, 0.15, 1.0),
    "HR": (0.2, 0.88, 0.85, 1.0),
}
"""Warm on the left, cool on the right."""
SPINE: Colour = (1.0, 0.95, 0.4, 1.0)
NECK: Colour = (0.45, 0.88, 0.35, 1.0)
HEAD: Colour = (1.0, 0.55, 0.85, 1.0)
TAIL: Colour = (0.68, 0.5, 1.0, 1.0)

_BARB = 0.15
# In pixels, before Blender's interface scale.
_KEY_WIDTH, _KEY_INDENT = 108, 18
# Radians by which a bone may miss its child and still count as pointing at it.
_AIMED = 0.3


class Part(NamedTuple):
    label: str
    colour: Colour
    points: list[Vector]
    """In world space, as the rig is posed."""


def parts_of(rig: Object, mapping: Mapping) -> list[Part]:
    """Parts that the animal lacks are left out, and so are bones that the rig has lost."""
    chains: list[tuple[str, Colour, Sequence[str | None]]] = [
        *(
            (FOOT_NAMES[foot], FOOT_COLOURS[foot], (leg.girdle, *leg.bones))
            for foot, leg in zip(FEET, mapping.legs, strict=True)
        ),
        ("Spine", SPINE, mapping.spine),
        ("Neck", NECK, mapping.neck),
        ("Head", HEAD, (mapping.head,)),
        ("Tail", TAIL, mapping.tail),
    ]
    # Importers guess bones' tails, so a chain ends on the next one's first joint where there is one.
    next_joint = {"Spine": _joints(rig, (*mapping.neck, mapping.head))[:1], "Neck": _joints(rig, (mapping.head,))}
    return [
        Part(label, colour, joints + (next_joint.get(label) or _tip(rig, bones)))
        for label, colour, bones in chains
        if (joints := _joints(rig, bones))
    ]


def facing_of(rig: Object, mapping: Mapping) -> Vector:
    """The level world vector from hips to shoulders; zero if the rig has lost one of them."""
    tops = _joints(rig, [leg.segments[0] for leg in mapping.legs])
    return (tops[0] + tops[1] - tops[2] - tops[3]).xy.to_3d() / 2 if len(tops) == len(FEET) else Vector()


def draw_parts(rig: Object, mapping: Mapping) -> None:
    """For a `POST_PIXEL` handler."""
    parts, facing = parts_of(rig, mapping), facing_of(rig, mapping)
    rows = [("●", part.label, part.colour) for part in parts]
    if facing.length:
        feet = [part.points[-1] for part in parts[: len(FEET)]]
        middle = sum(feet, Vector()) / len(feet)
        tip, across = middle + 1.2 * facing, facing.cross((0, 0, 0.6 * _BARB))
        barbs = [tip - _BARB * facing + across, tip, tip - _BARB * facing - across]
        for line in ([middle, tip], barbs):
            drawing.draw_chain(line, drawing.WHITE, width=3, dot=1.5)
        rows.append(("→", "Facing", drawing.WHITE))
    for part in parts:
        drawing.draw_chain(part.points, part.colour)
    card = Card(*top_left(), _KEY_WIDTH, len(rows))
    for sign, label, colour in rows:
        card.down()
        card.text(sign, colour)
        card.text(label, drawing.GREY, at=_KEY_INDENT)


def _joints(rig: Object, names: Sequence[str | None]) -> list[Vector]:
    bones = rig.pose.bones
    return [rig.matrix_world @ bones[name].head for name in names if name and name in bones]


def _tip(rig: Object, names: Sequence[str | None]) -> list[Vector]:
    """The end of a chain's last bone, if the bones of this rig point along their chains."""
    last = next(rig.pose.bones[name] for name in reversed(names) if name and name in rig.pose.bones)
    parent = last.parent
    is_aimed = parent and parent.vector.angle(last.head - parent.head, 0.0) < _AIMED
    return [rig.matrix_world @ last.tail] if is_aimed else []
