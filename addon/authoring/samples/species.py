"""The vocabulary in which a sample animal is described.

Lengths are centimetres, with Z up and the nose towards -Y. Only the left half (+X) is described.
The forms of all parts are blended into one solid, whose surface is meshed, decimated, painted and skinned.
"""

from dataclasses import dataclass

Point = tuple[float, float, float]
Station = tuple[float, float, float, float, float]
"""A cross-section: its centre (x, y, z), then its half-width and its half-depth."""

SIDEWAYS: Point = (1, 0, 0)
FORELEG = "shoulder upper_arm forearm metacarpus fore_paw fore_toe"
HIND_LEG = "thigh shin metatarsus hind_paw hind_toe"
PLANTIGRADE_FORELEG = "shoulder upper_arm forearm fore_paw fore_toe"
PLANTIGRADE_HIND_LEG = "thigh shin hind_paw hind_toe"
TORSO = "pelvis spine_01 spine_02 spine_03 spine_04 chest"
NECK = "neck_01 neck_02 head"
HOOFED_FORELEG = "shoulder upper_arm forearm metacarpus fore_pastern fore_hoof"
HOOFED_HIND_LEG = "thigh shin metatarsus hind_pastern hind_hoof"


@dataclass(frozen=True)
class Form:
    """A solid swept through elliptical cross-sections, with rounded ends."""

    stations: tuple[Station, ...]
    blend: float  # size of the fillet where it meets the forms before it
    across: Point  # the direction in which half-widths are measured
    colour: str | None
    carve: bool  # cut away instead of added
    rigid: bool = False  # moves as one piece with the last bone of its part


@dataclass(frozen=True)
class Part:
    """A chain of bones and the flesh that it moves. A part off the midline is mirrored."""

    bones: tuple[str, ...]
    parent: str
    joints: tuple[Point, ...]  # one more than there are bones
    forms: tuple[Form, ...]

    @property
    def is_paired(self) -> bool:
        return self.joints[0][0] > 0

    @property
    def is_torso(self) -> bool:
        return self.parent == "root"

    @property
    def is_neck(self) -> bool:
        return self.bones[-1] == "head"

    @property
    def is_leg(self) -> bool:
        return self.bones[-1].endswith(("_toe", "_hoof"))


@dataclass(frozen=True)
class Marking:
    """Colour on the skin that lies inside a solid."""

    colour: str
    form: Form
    on: tuple[str, ...]  # the parts it may cover, each by its first bone; empty for all
    fine: bool  # a detail such as an eye: moved onto the nearest skin, and given triangles of its own


@dataclass(frozen=True)
class Species:
    """One animal. Later markings cover earlier ones."""

    palette: dict[str, str]  # name to sRGB hex; the first is the coat
    cell: float  # sampling step: nothing may be thinner than about one and a half of these
    parts: tuple[Part, ...]  # the torso first, and parents before their children
    markings: tuple[Marking, ...]
    triangles: int = 2400  # before the markings are cut in


def form(
    blend: float, *stations: Station, across: Point = SIDEWAYS, colour: str | None = None, carve: bool = False
) -> Form:
    return Form(stations, blend, across, colour, carve)


def horn(colour: str, *stations: Station) -> Form:
    """A tusk or a branch of an antler."""
    return Form(stations, 0, SIDEWAYS, colour, carve=False, rigid=True)


def part(bones: str, parent: str, joints: tuple[Point, ...], *forms: Form) -> Part:
    """`bones` lists names, or gives one stem to be numbered when there are more than two joints."""
    names = bones.split()
    if len(names) == 1 and len(joints) > 2:
        names = [f"{bones}_{number:02}" for number in range(1, len(joints))]
    return Part(tuple(names), parent, joints, forms)


def mark(colour: str, *stations: Station, on: str = "", across: Point = SIDEWAYS) -> Marking:
    return Marking(colour, form(0, *stations, across=across), tuple(on.split()), fine=False)


def spot(colour: str, *stations: Station) -> Marking:
    return Marking(colour, form(0, *stations), (), fine=True)
