"""Which bones of the animator's rig are which part of the animal, by name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LegMapping:
    """One leg. The bones need not be each other's parents."""

    girdle: str | None
    """A shoulder blade or half pelvis that carries this leg alone."""
    segments: tuple[str, ...]
    """Two to four bones from the hip or shoulder joint down to the foot; of twist halves, the first."""
    foot: str | None
    """The paw or pastern. None when the last segment reaches the ground itself."""
    toes: tuple[str, ...]
    """The chain below the foot, without tips."""
    knee_forward: bool
    """Whether the joint below the first segment points forward (a stifle) or back (an elbow)."""


@dataclass(frozen=True)
class Mapping:
    """The parts of an animal, as detected or as the animator corrected them."""

    legs: tuple[LegMapping, ...]
    """In the order of `FEET`."""
    spine: tuple[str, ...]
    """Hips to chest; at least one."""
    neck: tuple[str, ...]
    head: str | None
    tail: tuple[str, ...]
    danglers: tuple[tuple[str, ...], ...] = ()
    """Chains on the head that trail its motion, base to tip: ears, a trunk."""
    stance: tuple[str, float] | None = None
    """The action and frame to stand in when the rest pose is no stance."""
    doubts: tuple[str, ...] = ()
    """What detection is unsure of, in words for the animator."""
