"""Builds surveys of made-up animals, each awkward in one way, along with what detection should find."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from footfall.addon.authoring.rig.survey import Skin, Survey
from footfall.runtime import quat, rigid

# Joints of a left leg from the top to the tip of the foot, in hip heights: outward, forward, up.
DOG_FORE = [(0.13, 0.05, 0.9), (0.13, -0.08, 0.62), (0.12, -0.05, 0.25), (0.12, -0.02, 0.06), (0.12, 0.1, 0.02)]
DOG_HIND = [(0.12, 0, 1), (0.13, 0.13, 0.65), (0.13, -0.13, 0.32), (0.13, -0.1, 0.06), (0.13, 0.02, 0.02)]
PILLAR = [(0.15, 0, 1), (0.15, 0, 0.56), (0.15, 0, 0.12), (0.15, 0.03, 0.02)]
FOLDED_FORE = [(0.15, 0.05, 0.4), (0.16, -0.22, 0.2), (0.15, 0.1, 0.05), (0.15, 0.25, 0.02)]
FOLDED_HIND = [(0.14, 0, 0.45), (0.2, 0.33, 0.33), (0.18, -0.1, 0.07), (0.18, 0.2, 0.03), (0.18, 0.3, 0.02)]
SPRAWLED_FORE = [(0.12, 0, 0.3), (0.42, -0.1, 0.28), (0.47, 0, 0.04), (0.52, 0.15, 0.02)]
SPRAWLED_HIND = [(0.12, 0, 0.3), (0.45, 0.12, 0.3), (0.52, 0, 0.04), (0.6, 0.18, 0.02)]
BEAR_HIND = [(0.16, 0, 1), (0.17, 0.12, 0.55), (0.17, -0.08, 0.12), (0.17, 0.22, 0.03)]
ARM = [(0.12, 0, 1), (0.14, -0.06, 0.86), (0.13, 0.05, 0.76), (0.13, 0.1, 0.7)]
SIDES = (("L", 1), ("R", -1))


@dataclass
class Bone:
    parent: str | None
    head: np.ndarray
    tail: np.ndarray
    girth: float
    deform: bool


@dataclass
class Rig:
    """Faces -Y, with the hips over the origin."""

    bones: dict = field(default_factory=dict)
    segments: dict = field(default_factory=dict)
    feet: dict = field(default_factory=dict)
    tail: tuple = ()

    def chain(self, name, parent, points, girth=0.03, deform=True):
        """Bones `name0`, `name1`... through (left, forward, up) points. Those of no girth get no skin."""
        names = []
        for index, (head, tail) in enumerate(pairwise(np.array(points, float) * (1, -1, 1))):
            names.append(f"{name}{index}")
            self.bones[names[-1]] = Bone(parent, head, tail, girth, deform)
            parent = names[-1]
        return tuple(names)

    def both(self, name, parent, points, **options):
        for side, sign in SIDES:
            self.chain(f"{name}{side}", parent, np.array(points) * (sign, 1, 1), **options)

    def joints(self, names):
        points = [self.bones[name].head for name in names] + [self.bones[names[-1]].tail]
        return np.array(points) * (1, -1, 1)

    def survey(self, skin=True):
        names = []
        while len(names) < len(self.bones):
            names += [n for n, b in self.bones.items() if n not in names and b.parent in (None, *names)]
        bones = [self.bones[name] for name in names]
        matrices = np.array([_aimed(bone.head, bone.tail) for bone in bones])
        tubes = [_tube(bone, matrix) for bone, matrix in zip(bones, matrices, strict=True)]
        owners = np.repeat(np.arange(len(bones)), [len(tube) for tube in tubes])
        weights = np.tile([1.0, 0, 0, 0], (len(owners), 1))
        return Survey(
            name="Rig",
            names=tuple(names),
            parents=np.array([names.index(bone.parent) if bone.parent else -1 for bone in bones]),
            matrices=matrices,
            tails=np.array([bone.tail for bone in bones]),
            deform=np.array([bone.deform for bone in bones]),
            skin=Skin(np.vstack(tubes), np.tile(owners[:, None], 4), weights) if skin else Skin.empty(),
        )


def _aimed(head, tail):
    y = (tail - head) / np.linalg.norm(tail - head)
    x = np.cross(y, (0.3, 0.5, 0.81))
    x /= np.linalg.norm(x)
    matrix = np.eye(4)
    matrix[:3] = np.stack([x, y, np.cross(x, y), head], axis=1)
    return matrix


def _tube(bone, matrix):
    if not bone.girth:
        return np.zeros((0, 3))
    angles = np.linspace(0, 2 * np.pi, 4 + int(100 * bone.girth), endpoint=False)
    ring = bone.girth * (np.cos(angles)[:, None] * matrix[:3, 0] + np.sin(angles)[:, None] * matrix[:3, 2])
    return np.vstack([ring + point for point in np.linspace(bone.head, bone.tail, 3)])


def animal(fore=DOG_FORE, hind=DOG_HIND, *, length=1.2, neck=(0.3, 0.25), tail=True, ears=True, hind_foot=-1):
    rig = Rig()
    rump, withers = hind[0][2] + 0.05, fore[0][2] + 0.15
    rig.chain("root", None, [(0, 0, 0), (0, -0.3, 0)], girth=0)
    back = np.linspace((0, -0.05, rump), (0, length + 0.05, withers), 5)
    back[1:4, 2] += (0.02, 0.01, 0.02)
    rig.chain("back", "root0", back, girth=0.12)
    poll = back[-1] + (0, *neck)
    rig.chain("nape", "back3", [back[-1], (back[-1] + poll) / 2 - (0, 0, 0.02), poll], girth=0.08)
    rig.chain("face", "nape1", [poll, np.add(poll, (0, 0.3, -0.06))], girth=0.14)
    if ears:
        rig.both("lug", "face0", np.add(poll, [(0.07, 0.03, 0.08), (0.09, 0.03, 0.16), (0.1, 0.04, 0.22)]))
    if tail:
        points = np.add(back[0], [(0, -0.05, 0), (0, -0.25, -0.03), (0, -0.48, -0.1), (0, -0.65, -0.2)])
        rig.tail = rig.chain("brush", "back0", points)
    for end, parent, joints, ahead, foot in (("F", "back3", fore, length, -1), ("H", "back0", hind, 0, hind_foot)):
        for side, sign in SIDES:
            names = rig.chain(end + side, parent, np.add(joints, (0, ahead, 0)) * (sign, 1, 1), girth=0.02)
            rig.segments[end + side], rig.feet[end + side] = names[:foot], names[foot]
    return rig


def detached_feet(rig):
    for foot in rig.feet.values():
        rig.bones[foot].parent = "root0"


def loose_pieces(rig):
    for name in ("brush0", "back2", "nape0", *(segments[0] for segments in rig.segments.values())):
        rig.bones[name].parent = None


def flat_hierarchy(rig):
    for name, bone in rig.bones.items():
        bone.parent = None if name == "root0" else "root0"


def reverse_chains(rig):
    for leg, segments in rig.segments.items():
        for name, parent in pairwise([*segments, rig.feet[leg], "root0"]):
            rig.bones[name].parent = parent


def twist_halves(rig):
    for leg, segments in rig.segments.items():
        for name, below in pairwise([*segments, rig.feet[leg]]):
            bone = rig.bones[name]
            middle = (bone.head + bone.tail) / 2
            rig.bones[f"{name}b"] = replace(bone, parent=name, head=middle)
            bone.tail, rig.bones[below].parent = middle, f"{name}b"


def twist_leaves(rig):
    for name in (name for segments in rig.segments.values() for name in segments):
        bone = rig.bones[name]
        rig.bones[f"{name}b"] = replace(bone, parent=name, head=(bone.head + bone.tail) / 2)


def end_tips(rig):
    parents = {bone.parent for bone in rig.bones.values()}
    for name, bone in list(rig.bones.items()):
        if name not in parents:
            rig.bones[f"{name}_end"] = Bone(name, bone.tail, 2 * bone.tail - bone.head, 0, True)


def toes(rig):
    for foot in rig.feet.values():
        tip = rig.joints([foot])[-1]
        for digit, aside in enumerate((-0.03, 0, 0.03)):
            points = np.add(tip, [(aside, 0, 0), (aside, 0.04, 0), (aside, 0.07, -0.005)])
            rig.chain(f"{foot}digit{digit}", foot, points, girth=0.015)


def controls(rig):
    """Poles, targets and twin chains, all flagged as deforming, as they are after an import."""
    for leg, segments in rig.segments.items():
        joints = rig.joints(segments)
        rig.chain(f"{leg}twin", rig.bones[segments[0]].parent, joints, girth=0)
        rig.chain(f"{leg}pole", "root0", np.add(joints[1], [(0, 0.5, 0), (0, 0.6, 0)]), girth=0)
        rig.chain(f"{leg}target", "root0", np.add(joints[-1], [(0, 0, 0), (0, -0.2, 0)]), girth=0)


def girdles(rig):
    for leg, segments in rig.segments.items():
        top = rig.joints(segments)[0]
        start = top * (0.6, 1, 1) + (0, -0.15, 0.22) if leg[0] == "F" else top * (0, 1, 1)
        (girdle,) = rig.chain(f"{leg}girdle", rig.bones[segments[0]].parent, [start, top])
        rig.bones[segments[0]].parent = girdle


def spread_wings(rig):
    rig.both("wing", "back3", [(0.1, 1, 1.15), (0.7, 0.9, 1.8), (1.5, 1.2, 2.4), (2.6, 0.6, 2.1)])
    for side, sign in SIDES:
        for finger in range(3):
            points = np.array([(1.5, 1.2, 2.4), (1.8 - finger / 4, 0.5, 1.8), (2 - finger / 2, 0, 1.1)])
            rig.chain(f"rib{side}{finger}", f"wing{side}1", points * (sign, 1, 1))


def drooping_wings(rig):
    rig.both("wing", "back3", [(0.1, 1, 1.15), (0.4, 0.8, 1.4), (0.6, 0.7, 0.8), (0.7, 0.3, 0.25)])


def trunk(rig):
    nose = rig.joints(["face0"])[-1]
    points = np.linspace(nose, (0, nose[1] + 0.1, 0), 6)
    points[:, 1] += (0, 0.05, 0.08, 0.07, 0.04, 0)
    rig.chain("hose", "face0", points)


def dragging_tail(rig):
    points = [(0, -0.1, 1.05), (0, -0.3, 0.6), (0, -0.45, 0.15), (0.1, -0.9, 0.02), (0.4, -1.4, 0.02)]
    rig.tail = rig.chain("brush", "back0", points)


def curled_tail(rig):
    points = [(0, -0.1, 1.05), (0, -0.22, 1.3), (0, -0.05, 1.55), (0.05, 0.2, 1.45), (0.1, 0.2, 1.2)]
    rig.tail = rig.chain("brush", "back0", points)


def hanging_ears(rig):
    poll = rig.joints(["face0"])[0]
    rig.both("lug", "face0", np.add(poll, [(0.1, 0.03, 0.08), (0.2, 0.03, -0.4), (0.2, 0.04, -0.95)]))


def mid_stride(rig):
    for leg, lean in zip(rig.segments, (0.25, -0.25, -0.25, 0.25), strict=True):
        top = rig.bones[f"{leg}0"].head[2]
        for bone in (bone for name, bone in rig.bones.items() if name.startswith(leg)):
            bone.head, bone.tail = (p + np.array([0, lean * (top - p[2]), 0]) for p in (bone.head, bone.tail))


def altered(*changes, **options):
    rig = animal(**options)
    for change in changes:
        change(rig)
    return rig


KINDS = {
    "plain": altered(),
    "no tail": altered(tail=False),
    "no tail or ears": altered(tail=False, ears=False),
    "long neck": altered(neck=(0.5, 1.6), length=0.7),
    "grazing": altered(neck=(0.4, -0.75)),
    "long body": altered(length=3.5),
    "straight legs": altered(fore=PILLAR, hind=PILLAR),
    "straight legs with twist halves": altered(twist_halves, fore=PILLAR, hind=PILLAR),
    "folded legs": altered(fore=FOLDED_FORE, hind=FOLDED_HIND, hind_foot=-2),
    "sprawled legs": altered(fore=SPRAWLED_FORE, hind=SPRAWLED_HIND, neck=(0.3, 0.03)),
    "sprawled legs with girdles": altered(girdles, fore=SPRAWLED_FORE, hind=SPRAWLED_HIND, neck=(0.3, 0.03)),
    "straight legs with girdles": altered(girdles, fore=PILLAR, hind=PILLAR),
    "trunk and no ears": altered(trunk, ears=False),
    "ears on the ground": altered(hanging_ears, neck=(0.3, -0.1)),
    "plantigrade": altered(hind=BEAR_HIND),
    "trunk and dragging tail": altered(trunk, dragging_tail),
    "everything": altered(girdles, controls, toes, twist_halves, detached_feet, trunk, spread_wings, end_tips),
    **{
        change.__name__.replace("_", " "): altered(change)
        for change in (
            *(detached_feet, loose_pieces, flat_hierarchy, reverse_chains, twist_halves, twist_leaves),
            *(end_tips, toes, controls, girdles, spread_wings, drooping_wings, trunk, dragging_tail),
            *(curled_tail, hanging_ears, mid_stride),
        )
    },
}


def biped(upright):
    """A person with hanging arms, or a tyrannosaur."""
    if upright:
        return animal(np.add(DOG_FORE, (0.1, 0, 0.75)), BEAR_HIND, length=0.05, neck=(0, 0.2), tail=False)
    return animal(ARM, DOG_HIND, length=0.9)


def disguised(survey, seed, scale=1.0, yaw=0.0, shift=(0, 0, 0), lose_tails=False):
    """The rig renamed, rolled, turned, moved and scaled, and the old name of each new one.

    `lose_tails` points every bone anywhere, as some importers do.
    """
    random = np.random.default_rng(seed)
    count = len(survey.names)
    names = tuple(f"n{number}" for number in random.permutation(count))
    turns = random.normal(size=(count, 4)) * (1 if lose_tails else (1, 0, 1, 0))
    matrices = survey.matrices @ rigid.to_matrix(rigid.make(quat.normalize(turns), np.zeros(3)))
    lengths = np.linalg.norm(survey.tails - survey.heads, axis=1, keepdims=True)
    aims = matrices[:, :3, 1] / np.linalg.norm(matrices[:, :3, 1], axis=1, keepdims=True)
    rolled = replace(survey, names=names, matrices=matrices, tails=survey.heads + aims * lengths)
    world = np.eye(4)
    world[:2, :2] = [[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]]
    world[:3, 3] = shift
    world[:3] *= scale
    return rolled.moved(world @ matrices), dict(zip(names, survey.names, strict=True))
