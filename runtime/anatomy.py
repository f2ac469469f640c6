# SPDX-License-Identifier: MIT
"""Which bones of a game skeleton are which part of the animal."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import rigid
from .arrays import GRAVITY, Array, normalize
from .physics.setup import RagdollSetup
from .skeleton import Skeleton

FEET = ("FL", "FR", "HL", "HR")
"""The order of every per-foot axis."""
FORE = np.s_[:2]
HIND = np.s_[2:]
TEMPOS = (0.01, 100.0)
"""The least and the most `Anatomy.tempo`."""
DOWNWARDS = np.array([[0, 0, -1], [0, -0.7, -0.7], [0, 0.7, -0.7], [0, 0.95, -0.3]])
"""The ways in which the belly or the tail of a standing animal may meet the ground."""


@dataclass(frozen=True)
class Leg:
    """Bone indices of one leg.

    Girdle, segments, foot and toes each hang directly from the one before; twist halves and tips hang beside
    that chain. In a reverse-chain skeleton the foot hangs from the root, and each segment from the one below.
    """

    girdle: int | None
    """A shoulder blade or half pelvis that carries this leg alone."""
    segments: tuple[int, ...]
    """One to four bones from the hip or shoulder joint down to the foot. A leg of one bone swings as a pendulum."""
    foot: int
    """The paw or pastern: what lies on the ground as one piece, and what the IK target follows."""
    toes: tuple[int, ...]
    """The chain below the foot, without tips; may be empty."""
    target: int
    """The IK target, a child of the root that has the foot's model transform in every clip."""
    knee_forward: bool
    """Whether the joint below the first segment points forward (a stifle) or back (an elbow)."""


@dataclass(frozen=True, eq=False)
class Soles:
    """The skin of the four feet, so that contact is judged as a viewer sees it. Short rows repeat a vertex."""

    points: Array
    """`[foot, vertex, 3]` in model space at rest: the underside, toe tips and heel."""
    bones: Array
    """`[foot, vertex, influence]` bone indices."""
    weights: Array
    """`[foot, vertex, influence]`, summing to 1."""


@dataclass(frozen=True, eq=False)
class Hull:
    """The outermost vertices of each part of the body, by which it rests on the ground however it lies."""

    points: Array
    """`[vertex, 3]` in model space at rest."""
    bones: Array
    """`[vertex, influence]` bone indices, the strongest first."""
    weights: Array
    """`[vertex, influence]`, summing to 1."""

    def fits(self, skeleton: Skeleton) -> bool:
        is_shaped = self.bones.ndim == 2 and self.bones.size > 0 and self.bones.shape == self.weights.shape
        is_finite = np.isfinite(self.points).all() and np.isfinite(self.weights).all()
        has_bones = ((self.bones >= 0) & (self.bones < len(skeleton))).all()
        return bool(is_shaped and self.points.shape == (len(self.bones), 3) and is_finite and has_bones)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """A skeleton and the parts of the animal in it.

    The spine bones are one connected piece of the tree, in any direction. Exactly one of them, `body`, is a child
    of the root. Legs, neck (or head) and tail hang from spine bones.
    """

    skeleton: Skeleton
    legs: tuple[Leg, ...]
    """In the order of `FEET`."""
    spine: tuple[int, ...]
    """Hips to chest; at least one."""
    neck: tuple[int, ...]
    head: int | None
    tail: tuple[int, ...]
    """Base to tip."""
    danglers: tuple[tuple[int, ...], ...]
    """Chains on the head that trail its motion, base to tip: ears, a trunk."""
    soles: Soles
    ragdolls: tuple[RagdollSetup, ...] = ()
    """What it falls as. Without one it cannot be hit or knocked down."""
    shapes: Mapping[str, float] = field(default_factory=dict)
    """The shape keys of its meshes, each with the value that it has where no clip sets it."""
    hull: Hull | None = None
    """None for an animal without skin."""
    tempo: float = 1.0
    """How many times as quickly it moves as a real animal of its size would. A giant model of a dog has more than 1."""
    jaw: int | None = None
    gape: float = 0.0
    """Radians by which the jaw is open at rest."""
    wings: tuple[tuple[int, ...], ...] = ()
    """Base to tip, the leading chain of each wing that is spread at rest."""
    neutral: Array | None = None
    """`[bone, 7]` the local pose in which it stands at ease, if that is not the rest pose. Its feet are flat."""

    @cached_property
    def at_ease(self) -> "Anatomy":
        """The same animal with its `neutral` pose as the rest pose. Local poses made for one suit the other."""
        if self.neutral is None:
            return self
        # Stored rotations are rounded, and the leg solver needs them of unit length.
        local = self.neutral.astype(np.float64)
        return self.rested_in(self.skeleton.to_model(rigid.make(normalize(local[:, :4]), local[:, 4:])))

    def rested_in(self, model: Array) -> "Anatomy":
        """With the model pose `[bone, 7]` as its rest pose, and its soles and hull bound anew."""
        skeleton = Skeleton.from_model(self.skeleton.names, self.skeleton.parents, model)
        soles = replace(self.soles, points=self.sole_points(model).astype(np.float32))
        if hull := self.hull:
            moves = rigid.compose(model, rigid.inverse(self.skeleton.model_rest))
            points = (rigid.apply(moves[hull.bones], hull.points[:, None]) * hull.weights[..., None]).sum(1)
            hull = replace(hull, points=points.astype(np.float32))
        return replace(self, skeleton=skeleton, soles=soles, hull=hull, neutral=None)

    @cached_property
    def body(self) -> int:
        """The spine bone that carries all the others."""
        return min(self.spine)

    @cached_property
    def feet(self) -> Array:
        return np.array([leg.foot for leg in self.legs])

    @cached_property
    def targets(self) -> Array:
        return np.array([leg.target for leg in self.legs])

    @cached_property
    def tops(self) -> Array:
        """`[foot]` the first segment of each leg, whose origin is the shoulder or hip joint."""
        return np.array([leg.segments[0] for leg in self.legs])

    @property
    def is_reversed(self) -> bool:
        """Whether the feet hang from the root, as in a reverse-chain skeleton."""
        return bool(self.skeleton.parents[self.legs[0].foot] == 0)

    @cached_property
    def hip_height(self) -> float:
        """Metres from the ground to the hip joints at rest: the size that timing scales with."""
        return float(self.skeleton.model_rest[self.tops[HIND], 6].mean())

    @property
    def gravity(self) -> float:
        """Metres a second squared at which it falls, and with which its gaits are timed: g at its `tempo`."""
        return GRAVITY * self.tempo**2

    @property
    def beat(self) -> float:
        """sqrt(hip height / g) seconds: the unit of times that suit an animal of any size."""
        return math.sqrt(self.hip_height / self.gravity)

    @property
    def unit_speed(self) -> float:
        """sqrt(g * hip height) metres a second: the same for speeds."""
        return math.sqrt(self.gravity * self.hip_height)

    @cached_property
    def body_length(self) -> float:
        """Metres between the fore and hind soles at rest: the unit of quality limits."""
        along = self.soles.points[..., 1].mean(1)
        return float(along[HIND].mean() - along[FORE].mean())

    @cached_property
    def _sole_skinning(self) -> tuple[Array, Array]:
        """The bones that move the soles, and `[bone * 4, foot * vertex]` weighted points in each one's space."""
        soles = self.soles
        bones = np.unique(soles.bones[soles.weights > 0])
        weights = ((soles.bones[..., None] == bones) * soles.weights[..., None]).sum(2).reshape(-1, len(bones), 1)
        points = rigid.apply(rigid.inverse(self.skeleton.model_rest[bones]), soles.points.reshape(-1, 1, 3))
        return bones, np.concatenate([points * weights, weights], axis=2).reshape(len(points), -1).T.copy()

    def sole_points(self, model: Array) -> Array:
        """`[..., foot, vertex, 3]` skinned soles for model poses `[..., bone, 7]`."""
        return self.skinned_soles(model[..., self.sole_bones, :])

    @property
    def sole_bones(self) -> Array:
        """The bones that move the soles."""
        return self._sole_skinning[0]

    def skinned_soles(self, bones: Array) -> Array:
        """`sole_points`, given the model transforms `[..., bone, 7]` of just the `sole_bones`."""
        points = self._sole_skinning[1]
        rows = rigid.to_matrix(bones)[..., :3, :].swapaxes(-2, -3)
        moved = np.dot(rows.reshape(-1, len(points)), points).reshape(*bones.shape[:-2], 3, len(FEET), -1)
        return np.moveaxis(moved, -3, -1)

    @cached_property
    def carriers(self) -> Array:
        """`[bone]` the part that each bone is or hangs from. A toe counts with its foot, and a wing with the back."""
        parts = {*self.spine, *self.neck, self.head, *self.tail, *(bone for chain in self.danglers for bone in chain)}
        parts |= {bone for leg in self.legs for bone in (leg.girdle, *leg.segments, leg.foot)}
        carriers = np.arange(len(self.skeleton))
        for bone in range(1, len(carriers)):
            carriers[bone] = bone if bone in parts else carriers[self.skeleton.parents[bone]]
        return carriers

    @cached_property
    def underside(self) -> Array:
        """`[spine bone then tail bone, point, 3]` the lowest of each one's `hull`, in its own space, or its joint."""
        chain = [*self.spine, *self.tail]
        rows = np.zeros((len(chain), len(DOWNWARDS), 3), np.float32)
        for row, bone in zip(rows, chain, strict=True):
            if self.hull and len(own := self.hull.points[self.carriers[self.hull.bones[:, 0]] == bone]):
                row[:] = rigid.apply(rigid.inverse(self.skeleton.model_rest[bone]), own[(own @ DOWNWARDS.T).argmax(0)])
        return rows

    def underside_points(self, model: Array) -> tuple[Array, Array]:
        """`[..., bone, point, 3]` the `underside` of the spine and that of the tail, for model poses."""
        bones = model[..., [*self.spine, *self.tail], None, :]
        points = rigid.apply(bones, self.underside)
        return points[..., : len(self.spine), :, :], points[..., len(self.spine) :, :, :]

    @cached_property
    def is_sprawled(self) -> bool:
        """Whether its limbs stick out more than they hang down, to feet that are set wide, as a lizard's do."""
        rest = self.skeleton.model_rest[:, 4:]
        upper = np.abs(rest[[(*leg.segments, leg.foot)[1] for leg in self.legs]] - rest[self.tops])
        whole = rest[self.feet] - rest[self.tops]
        is_wide = np.abs(rest[self.feet, 0]).mean() > 0.9 * self.hip_height
        sticks_out = is_wide and np.median(np.hypot(whole[:, 0], whole[:, 1]) + whole[:, 2] / 2) > 0
        return bool(sticks_out or np.median(upper[:, 0] - upper[:, 2]) > 0)

    def with_targets(self, local: Array) -> Array:
        """A copy of local poses `[..., bone, 7]` with each IK target on its foot."""
        feet = self.skeleton.model_of(self.feet, local)
        local = local.copy()
        local[..., self.targets, :] = rigid.relative(local[..., :1, :], feet)
        return local

    def fault(self) -> str | None:
        """For one that was read from a file: what is wrong with it, if anything."""
        soles, skeleton = self.soles, self.skeleton
        chains = [self.spine, self.neck, self.tail, *self.danglers, *self.wings, soles.bones.ravel().tolist()]
        chains += [(*leg.segments, leg.foot, *leg.toes, leg.target) for leg in self.legs]
        chains.append([bone for bone in (self.head, self.jaw, *(leg.girdle for leg in self.legs)) if bone is not None])
        if not all(isinstance(name, str) for name in skeleton.names):
            return "a bone has no name"
        if not all(type(bone) is int and 0 <= bone < len(skeleton) for chain in chains for bone in chain):
            return "its anatomy names a bone that it lacks"
        has_legs = all(len(leg.segments) >= 1 and leg.knee_forward in (True, False) for leg in self.legs)
        if not (has_legs and self.spine and len(self.legs) == len(soles.points) == len(FEET)):
            return "the animal does not have four feet and a spine"
        if soles.bones.shape != soles.weights.shape or soles.bones.shape[:-1] != soles.points.shape[:-1]:
            return "its soles have no weights"
        numbers = skeleton.rest, soles.points, soles.weights, list(self.shapes.values()), self.tempo, self.gape
        if self.neutral is not None and not (
            self.neutral.shape == skeleton.rest.shape and np.isfinite(self.neutral).all()
        ):
            return "its neutral pose does not match its skeleton"
        if self.hull and not self.hull.fits(skeleton):
            return "its hull does not match its skeleton"
        if not all(np.isfinite(values).all() for values in numbers):
            return "it holds a number that is not finite"
        return (
            None
            if self.hip_height > 0 and self.body_length > 0 and TEMPOS[0] <= self.tempo <= TEMPOS[1]
            else "the animal has no size"
        )

    def to_json(self) -> dict[str, Any]:
        """Everything but the skeleton."""
        optional = {
            "shapes": dict(self.shapes),
            "hull": self.hull and {key: _rounded(value) for key, value in asdict(self.hull).items()},
            "tempo": self.tempo != 1 and self.tempo,
            "jaw": self.jaw,
            "gape": self.gape,
            "wings": self.wings,
            "neutral": self.neutral is not None and self.neutral.tolist(),
        }
        return {
            "legs": [asdict(leg) for leg in self.legs],
            "spine": self.spine,
            "neck": self.neck,
            "head": self.head,
            "tail": self.tail,
            "danglers": self.danglers,
            "soles": {key: value.tolist() for key, value in asdict(self.soles).items()},
            "ragdolls": [setup.to_json() for setup in self.ragdolls],
        } | {name: value for name, value in optional.items() if value}

    @classmethod
    def from_json(cls, skeleton: Skeleton, data: dict[str, Any]) -> "Anatomy":
        return cls(
            skeleton,
            tuple(
                Leg(**{**leg, "segments": tuple(leg["segments"]), "toes": tuple(leg["toes"])}) for leg in data["legs"]
            ),
            tuple(data["spine"]),
            tuple(data["neck"]),
            data["head"],
            tuple(data["tail"]),
            tuple(map(tuple, data["danglers"])),
            Soles(*_skin_arrays(data["soles"])),
            tuple(map(RagdollSetup.from_json, data.get("ragdolls", ()))),
            {str(name): float(value) for name, value in data.get("shapes", {}).items()},
            Hull(*_skin_arrays(data["hull"])) if "hull" in data else None,
            float(data.get("tempo", 1)),
            data.get("jaw"),
            float(data.get("gape", 0)),
            tuple(map(tuple, data.get("wings", ()))),
            np.array(data["neutral"], np.float32) if "neutral" in data else None,
        )


def _skin_arrays(data: dict[str, Any]) -> tuple[Array, Array, Array]:
    return np.array(data["points"], np.float32), np.array(data["bones"], np.intp), np.array(data["weights"], np.float32)


def _rounded(values: Array) -> list[Any]:
    """To six decimals, which more than halves the JSON."""
    return (values.astype(float).round(6) if values.dtype.kind == "f" else values).tolist()
