"""What an engine needs to play an animal, as plain data.

Space is glTF's: metres, Y up, the animal facing +Z with +X to its left. Bones and clips go by their names in the file.
An array is one vector `[3]`, or many `[n, 3]`. Whatever has a row for each foot is in the order of `FEET`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....runtime.arrays import Array
from ....runtime.clip import Contacts
from ....runtime.motion.steering import Steering

Value = str | float
"""A number, or the name of a parameter, a `Formula` or one of the motion's values."""
Turns = tuple[tuple[str, float, float], ...]
"""Bones, each with its turn against its parent for one radian of each of two angles."""
Mask = tuple[str, ...] | None
"""The bones that a layer moves; None for all."""


@dataclass(frozen=True)
class SolePart:
    """One bone's share in a sole."""

    bone: str
    weights: tuple[float, ...]
    """For each of the leg's `points`."""
    toe: Array
    """At rest. The toe is the sum of these, each moved by its bone and times its weight."""
    toe_weight: float


@dataclass(frozen=True)
class Leg:
    name: str
    bones: tuple[str, ...]
    """The segments from the top down, and then the foot."""
    target: str
    last_folding: int
    """The segments from 1 up to this one fold against the others. It is 0 for a leg of one bone."""
    hinge: Array
    """The axis of that fold, at rest."""
    points: Array
    """Twelve of the sole at rest, of which one is nearly always its lowest."""
    sole: tuple[SolePart, ...]
    refits: int
    """How often the foot must be placed again, because the sole turns with the leg."""
    middle: float
    """The Z of the middle of the sole at rest."""
    heel: Array
    """From the toe."""


@dataclass(frozen=True)
class Body:
    trunk: str
    """The bone that carries the spine, and hangs from the root."""
    legs: tuple[Leg, ...]
    limb_bones: tuple[str, ...]
    """The root, the legs and their IK targets, which added poses leave to leg IK."""
    hip_height: float
    body_length: float
    gravity: float


@dataclass(frozen=True)
class ClipFacts:
    seconds: float
    loops: bool
    contacts: Contacts
    events: tuple[tuple[float, str], ...]
    """`(phase, name)`, each phase under 1."""
    is_from_first_frame: bool
    """For an additive: whether it is measured from its own first frame, and not from the rest pose."""


@dataclass(frozen=True)
class Cycle:
    """A gait, its other lead, the backward gait or a turn on the spot."""

    clip: str
    grounded: str | None
    speed: float
    """Metres a second, or for a turn radians."""
    by_speed: float
    """With `by_turn`: the factors of the animal's speed and turn rate that give what its feet must match."""
    by_turn: float
    toes: Array
    """`[frame * foot, 3]` each toe, with the height of its sole as Y."""
    steps: Array
    """`[frame * foot, 3]` the way to each foot's next landing, with its contact as Y."""
    grounded_toes: Array
    grounded_steps: Array
    squarest: tuple[float, float]
    """The phase in which it moves off, and the mirror image of that."""
    entries: tuple[tuple[int, ...], ...]
    """`[cycle, step]` where to enter each other cycle from each even step of this one's phase, in such steps."""


@dataclass(frozen=True)
class Play:
    """A clip on a clock of its own."""

    name: str
    clip: str
    rate: Value = 1.0


@dataclass(frozen=True)
class Space:
    """Clips along an axis."""

    name: str
    x: Value
    points: tuple[tuple[float, str], ...]


@dataclass(frozen=True)
class Blend:
    """One pose over another, or an additive on it."""

    name: str
    base: "Pose"
    other: "Pose"
    weight: Value
    adds: bool
    mask: Mask


@dataclass(frozen=True)
class Gaits:
    name: str
    cycles: tuple[Cycle, ...]
    by_lead: tuple[tuple[int, ...], ...]
    """`[gait, side]` the cycle to play before any turn, after one to the left, and after one to the right."""
    thresholds: tuple[float, ...]
    """The speed from which each gait but the first plays."""
    hysteresis: float
    blend: float
    speed: Value
    turn_rate: Value
    grounding: Value
    rate_range: float
    """With the next two, as in a stride warp."""
    shortest: float
    longest: float
    stride_drop: float
    """How far the trunk comes down for a stride of twice the length."""


@dataclass(frozen=True)
class Idle:
    clip: str
    chance: float
    homes: Array
    """`[foot, 3]` where it has the toes, with the height of each sole as Y."""


@dataclass(frozen=True)
class Stance:
    """The settings are those of a stand node."""

    name: str
    base: "Pose"
    idles: tuple[Idle, ...]
    speed: Value
    wait: float
    rise: float
    leave: float
    every: float
    blend: float
    """Seconds from one idle to the next."""


@dataclass(frozen=True)
class Variant:
    """As in a one-shot node, with "" for a clip that it lacks."""

    action: str
    clip: str
    loop: str
    leave: str
    after: str
    chance: float
    standing: bool
    stays: bool


@dataclass(frozen=True)
class Actions:
    name: str
    base: "Pose"
    variants: tuple[Variant, ...]
    fade_in: float
    fade_out: float
    settle: float
    adds: bool
    mask: Mask
    moves_feet: bool


Pose = Play | Space | Blend | Gaits | Stance | Actions


@dataclass(frozen=True)
class Formula:
    """A value node of the graph."""

    name: str
    kind: str
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Bend:
    turns: Turns
    bend: Value
    look: Value
    lean: Value


@dataclass(frozen=True)
class Shift:
    turns: Turns
    surge: Value
    room: float
    """The height that the drops of the trunk are shares of."""


@dataclass(frozen=True)
class SlopePose:
    clip: str
    angle: float
    steps: Array
    """`[foot, 3]` how far it moves the toes."""


@dataclass(frozen=True)
class Slope:
    pitches: tuple[SlopePose, ...]
    rolls: tuple[SlopePose, ...]


@dataclass(frozen=True)
class Look:
    clips: tuple[str, ...]
    """Left, right, up and down."""
    reaches: tuple[float, ...]
    """The radians by which each turns the head, to the left or up."""
    head: str
    has_head: bool
    target: str
    weight: Value


@dataclass(frozen=True)
class Chain:
    bones: tuple[str, ...]
    links: Array
    """`[bone, 3]` from each joint to the next, at rest."""
    length: float
    swing: float
    is_low: bool
    """Whether rough ground can reach it."""


@dataclass(frozen=True)
class Springs:
    chains: tuple[Chain, ...]


@dataclass(frozen=True)
class Modifier:
    """One step of the work that follows the blending."""

    kind: str
    """foot_goals, settle, spine_bend, weight_shift, slope, look_at, foot_lock, ground_placement, trunk_fit, leg_ik or
    springs. They run in this order."""
    settings: Mapping[str, float | bool]
    """What a user may tune."""
    facts: Bend | Shift | Slope | Look | Springs | None = None


@dataclass(frozen=True)
class Character:
    body: Body
    steering: Steering
    pose: Pose
    """The root of the blend tree, which has exactly one `Gaits` and at most one `Stance`."""
    still: str
    """A clip of the neutral pose."""
    values: tuple[Formula, ...]
    """Inputs before their users."""
    parameters: Mapping[str, float | Array]
    action_names: tuple[str, ...]
    clips: Mapping[str, ClipFacts]
    modifiers: tuple[Modifier, ...]
    notes: tuple[str, ...]
    """The nodes that could not be described as they are, each with what is done in its place."""
