"""A monitor lizard, 160 cm from nose to tail tip, whose legs sprawl to the sides."""

from .species import (
    NECK,
    PLANTIGRADE_FORELEG,
    PLANTIGRADE_HIND_LEG,
    TORSO,
    Form,
    Point,
    Species,
    form,
    mark,
    part,
    spot,
)

# The upper limbs run along X, so their widths cannot be measured along it.
_LENGTHWAYS: Point = (0, 1, 0)


def _digits(x: float, y: float, *tips: tuple[float, float]) -> list[Form]:
    """Clawed digits that fan out on the ground from the palm at (x, y) to each of the tips."""
    forms = []
    for tip_x, tip_y in tips:
        base, nail = ((x + share * (tip_x - x), y + share * (tip_y - y)) for share in (0.25, 0.78))
        forms.append(form(0.3, (*base, 0.9, 1.2, 1.5), (*nail, 0.6, 0.95, 1.15)))
        forms.append(form(0.2, (*nail, 0.6, 0.7, 0.9), (tip_x, tip_y, 0.4, 0.5, 0.55), colour="claw"))
    return forms


_TORSO = part(
    TORSO,
    "root",
    ((0, 26, 17.5), (0, 17, 18), (0, 8.5, 18.3), (0, 0, 18.4), (0, -8.5, 18.3), (0, -17, 18), (0, -27, 17.5)),
    form(
        0,
        (0, 24, 16, 7.8, 6.6),
        (0, 14, 14.9, 10, 8.2),
        (0, 3, 14.2, 12, 9.2),
        (0, -9, 14.3, 11.4, 9),
        (0, -23, 15.6, 8.2, 7),
    ),
)
_NECK = part(
    NECK,
    "chest",
    ((0, -27, 17.5), (0, -32, 18.6), (0, -37, 20.2), (0, -57, 20.4)),
    form(1.5, (0, -27, 16.4, 6.8, 6.1), (0, -32, 17.8, 5.4, 5.2), (0, -37, 19.5, 5, 4.6)),
    form(1, (0, -41, 21.2, 6.1, 3.6), (0, -46.5, 21.2, 4.8, 2.8), (0, -55.2, 20.5, 2.7, 1.7)),
    form(0.8, (3.1, -44.4, 23.1, 1.6, 1.6), (2.8, -46.2, 22.9, 1.5, 1.5)),
)
_JAW = part(
    "jaw",
    "head",
    ((0, -40, 18.2), (0, -56, 17.8)),
    form(0.3, (0, -41, 17.9, 5.2, 2.7), (0, -47, 17.8, 4.2, 1.9), (0, -54.8, 18.1, 2.4, 1.2)),
)
_TAIL = part(
    "tail",
    "pelvis",
    (
        (0, 28, 17),
        (0, 37.5, 15.8),
        (0, 47, 14),
        (0, 56.5, 12),
        (0, 66, 10.2),
        (0, 75.5, 8.7),
        (0, 85, 7.5),
        (0, 94.5, 6.6),
        (0, 104, 6),
    ),
    form(
        1,
        (0, 30, 16, 6.6, 6.1),
        (0, 39, 15.2, 5.3, 5.4),
        (0, 56.5, 12, 3.6, 4.2),
        (0, 75.5, 8.7, 2.3, 2.9),
        (0, 90, 7, 1.4, 1.8),
        (0, 103.3, 6, 0.7, 0.8),
    ),
)
_FORELEG = part(
    PLANTIGRADE_FORELEG,
    "chest",
    ((2.5, -22.5, 18), (7, -24, 16), (21, -20, 14.8), (22, -24.5, 3.2), (23, -29.5, 1.4), (24.2, -35.5, 0.6)),
    form(1.5, (8.5, -23.6, 15.8, 3.7, 4), (14, -22, 15.4, 3.5, 3.6), (20.8, -20, 14.6, 2.8, 2.8), across=_LENGTHWAYS),
    form(0.6, (21, -20, 14.4, 2.7, 2.8), (21.4, -21.5, 10.5, 2.8, 3), (22, -24.5, 3.6, 1.9, 2)),
    form(1, (22, -25, 1.3, 2.4, 2.3), (22.8, -28.4, 0.7, 3.2, 2)),
    *_digits(22.7, -27.6, (16.6, -32.8), (21.4, -36), (26.4, -35.4), (30, -31)),
)
_HIND_LEG = part(
    PLANTIGRADE_HIND_LEG,
    "pelvis",
    ((6.5, 24, 17), (22, 19.5, 15.5), (23.5, 25, 3.2), (25, 19, 1.4), (26.7, 12.2, 0.6)),
    form(1.5, (8, 23.8, 16.4, 4.7, 4.6), (14, 22, 16.1, 4.6, 4.3), (21.8, 19.6, 15.3, 3.1, 3.1), across=_LENGTHWAYS),
    form(0.6, (22, 19.6, 15, 3, 3.1), (22.6, 21.6, 11, 3.1, 3.4), (23.5, 25, 3.6, 2, 2.2)),
    form(1, (23.5, 24.8, 1.3, 2.5, 2.4), (24.7, 20.2, 0.7, 3.4, 2.1)),
    *_digits(24.5, 21, (18.8, 14.8), (23.8, 11.6), (29.2, 12.4), (32.6, 17.6)),
)

_BANDS = tuple(
    mark("band", (0, y, 40, 60, half), (0, y, low, 60, half), on="pelvis neck_01 tail_01")
    for y, half, low in (
        (-31, 1.3, 19),
        (-16, 1.8, 16),
        (-6.5, 2, 15),
        (3.5, 2, 15),
        (13.5, 1.9, 16),
        *((y, 2.3, 0) for y in (35, 46, 57, 68, 79, 89.5, 99)),
    )
)

LIZARD = Species(
    palette={
        "coat": "7c8545",
        "band": "4d562e",
        "belly": "d9d3a0",
        "claw": "3d382b",
        "iris": "e3b23c",
        "black": "1b1a1c",
    },
    cell=0.6,
    parts=(_TORSO, _NECK, _JAW, _TAIL, _FORELEG, _HIND_LEG),
    markings=(
        *_BANDS,
        mark(
            "belly",
            (0, -58, 13, 30, 6),
            (0, -41, 12.6, 30, 6),
            (0, -26, 7.4, 30, 6),
            (0, 0, 4.6, 30, 6),
            (0, 28, 7, 30, 6),
            (0, 40, 6.2, 30, 6),
            (0, 75, 1, 30, 6),
            on="pelvis neck_01 jaw tail_01",
        ),
        spot("iris", (4.4, -45.5, 23.2, 1.05, 1.05)),
        spot("black", (4.4, -45.6, 23.2, 0.6, 0.6)),
        spot("black", (1.5, -55.4, 21.7, 0.4, 0.4)),
    ),
    triangles=1900,  # the bands and eyes add as many again
)
