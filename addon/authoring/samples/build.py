"""From a species' description to a whole, coloured and skinned animal."""

from dataclasses import dataclass

import numpy as np

from .decimate import decimate
from .field import form_distance, sample_body
from .paint import paint
from .skin import part_shares, skin_weights
from .species import Part, Species
from .surface import extract_surface

METRES_PER_UNIT = 0.01
ROOT_LENGTH = 0.4  # of the pelvis's height
MIRROR = np.array([-1.0, 1.0, 1.0])
FACE_IMPORTANCE = 12.0
JOINT_IMPORTANCE = 5.0
SLENDER_IMPORTANCE = 5.0
HORN_IMPORTANCE = 12.0
SLENDER = 2.5  # radius in cells below which a tusk, claw or antler counts as thin


@dataclass(frozen=True)
class SampleBone:
    name: str
    parent: str | None
    head: np.ndarray  # [3]
    tail: np.ndarray  # [3]
    deforms: bool = True


@dataclass(frozen=True)
class Sample:
    """A standing animal in metres: Z up, facing -Y, its left side at +X and its soles on z = 0."""

    vertices: np.ndarray  # [vertex, 3]
    faces: np.ndarray  # [face, 3], anticlockwise from outside
    colours: np.ndarray  # [face], indices into `palette`
    palette: dict[str, tuple[float, ...]]  # name to linear RGB
    bones: tuple[SampleBone, ...]  # parents before their children
    weights: np.ndarray  # [vertex, bone]

    def __post_init__(self) -> None:
        ends = [end for bone in self.bones for end in (bone.head, bone.tail)]
        for array in (self.vertices, self.faces, self.colours, self.weights, *ends):
            array.setflags(write=False)


def build_species(species: Species) -> Sample:
    vertices, faces = extract_surface(*sample_body(species), species.cell)
    half = paint(species, *decimate(vertices, faces, _importance(species, vertices), species.triangles // 2))
    weights = skin_weights(species, half.vertices, part_shares(species, half.vertices, half.faces))

    off_midline = half.vertices[:, 0] > 0
    count = len(half.vertices)
    twins = np.where(off_midline, count + np.cumsum(off_midline) - 1, np.arange(count))
    bones = _bones(species)
    columns = {bone.name: index for index, bone in enumerate(bones)}
    whole = np.zeros((count + off_midline.sum(), len(bones)))
    for side, rows in (("l", np.arange(count)), ("r", twins)):
        names = [_sided(species, name, side) for part in species.parts for name in part.bones]
        whole[rows[:, None], [columns[name] for name in names]] = weights
    return Sample(
        vertices=np.vstack([half.vertices, half.vertices[off_midline] * MIRROR]) * METRES_PER_UNIT,
        faces=np.vstack([half.faces, twins[half.faces[:, ::-1]]]),
        colours=np.tile(half.colours, 2),
        palette={name: _linear_rgb(code) for name, code in species.palette.items()},
        bones=bones,
        weights=whole,
    )


def _importance(species: Species, vertices: np.ndarray) -> np.ndarray:
    """Where triangles matter most [vertex]: the face is looked at, joints bend, thin parts waste away."""
    importance = np.ones(len(vertices))
    for part in species.parts:
        for centre, reach, gain in _places_of_interest(part):
            importance += gain * np.exp(-((vertices - centre) ** 2).sum(axis=1) / reach**2)
        for form in part.forms:
            if form.colour and not form.carve and max(form.stations[0][3:]) < SLENDER * species.cell:
                importance[form_distance(form, vertices.T) < species.cell] += HORN_IMPORTANCE
    return importance


def _places_of_interest(part: Part) -> list[tuple[np.ndarray, float, float]]:
    """The centre [3], reach and importance of each."""
    joints = np.array(part.joints, float)
    halves = np.linalg.norm(np.diff(joints, axis=0), axis=1) / 2
    if part.is_neck:
        return [(joint, halves[-1], FACE_IMPORTANCE) for joint in joints[-2:]]
    if part.is_leg:
        reach = joints[0, 2] / 10
        places = [(joint, reach, JOINT_IMPORTANCE) for joint in joints[-5:-1]]
        # A stride stretches most the skin in front of the knee and behind the elbow.
        stretched = joints[1] + (0, -reach, reach) if part.parent == "pelvis" else joints[2] + (-reach, 1.5 * reach, 0)
        return [*places, (stretched, (2.5 if part.parent == "pelvis" else 1.5) * reach, JOINT_IMPORTANCE)]
    if part.bones[0].startswith(("ear", "tail", "trunk")):
        return [(joint, halves[0], SLENDER_IMPORTANCE) for joint in joints]
    return []


def _bones(species: Species) -> tuple[SampleBone, ...]:
    root_tail = np.array([0, -ROOT_LENGTH * species.parts[0].joints[0][2] * METRES_PER_UNIT, 0])
    bones = [SampleBone("root", None, np.zeros(3), root_tail, deforms=False)]
    for part in species.parts:
        for side in "lr" if part.is_paired else "l":
            joints = np.array(part.joints) * METRES_PER_UNIT * (MIRROR if side == "r" else 1)
            names = [_sided(species, name, side) for name in (part.parent, *part.bones)]
            bones += map(SampleBone, names[1:], names, joints, joints[1:])
    return tuple(bones)


def _sided(species: Species, bone: str, side: str) -> str:
    paired = any(part.is_paired and bone in part.bones for part in species.parts)
    return f"{bone}_{side}" if paired else bone


def _linear_rgb(code: str) -> tuple[float, ...]:
    channels = [byte / 255 for byte in bytes.fromhex(code)]
    return tuple(value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels)
