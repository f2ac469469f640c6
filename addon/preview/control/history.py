"""A run as it was seen, tick by tick: what the viewport needs to show any moment of it again."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ....runtime import FEET, TICK_RATE, Anatomy, Clip, FootfallError, Herd, Prop, rigid
from ....runtime.arrays import Array
from ....runtime.clip import Contacts
from ....runtime.control.take import Frame, tick_clip
from ....runtime.graph.curves import CurveTable
from ..overlays.readings import gait_of, state_of, weights_of

# Below this contact weight a foot is landing or lifting, so its motion does not count as slip.
_FIRMLY_DOWN = 0.9
# In hip heights: how far above a sole the ground under it is sought.
_PROBE = 0.2


class Footprint(NamedTuple):
    tick: int
    """When the foot landed."""
    place: Array
    normal: Array
    heading: float
    slip: float
    """How far the sole has slid since, in body lengths."""


class Moment(NamedTuple):
    """`poses`, `roots`, `curves` and `tables` are of every herd. The rest is of the lead animal."""

    tick: int
    poses: tuple[Array, ...]
    roots: tuple[Array, ...]
    curves: tuple[Array, ...]
    tables: tuple[CurveTable, ...]
    frame: Frame
    speed: float
    wanted_speed: float
    heading: float
    gait: str | None
    state: str
    weights: tuple[tuple[str, float], ...]
    prints: tuple[Footprint | None, ...]
    """For each foot, the one that it stands in."""
    soles: Array
    """`[foot, vertex, 3]` in model space."""
    targets: Array
    """`[foot, 2, 3]` in model space: the IK target, and the foot's own joint."""
    rope: Array
    """`[2, 3]` its ends in the world, or NaN."""
    props: dict[Prop, Array]
    """Each with its world transform."""


class History:
    def __init__(self) -> None:
        self._moments: deque[Moment] = deque()

    @property
    def first(self) -> int:
        return self._moments[0].tick

    @property
    def last(self) -> int:
        return self._moments[-1].tick

    @property
    def first_second(self) -> float:
        return self.first / TICK_RATE

    def at(self, tick: int) -> Moment:
        return self._moments[tick - self.first]

    def before(self, tick: int, seconds: float) -> list[Moment]:
        """Up to `tick`, oldest first."""
        skipped = self.last - tick
        return list(islice(reversed(self._moments), skipped, skipped + round(seconds * TICK_RATE) + 1))[::-1]

    def keep(self, first: int, last: int) -> None:
        while self._moments and self.last > last:
            self._moments.pop()
        while self._moments and self.first < first:
            self._moments.popleft()

    def add(self, herds: Sequence[Herd], wanted_speed: float, carried: Array | None = None) -> None:
        """Record the herds as they are, in place of any moment from their tick on.

        `carried` is the lead's root before the tick but after the ground moved it: riding along is not slipping.
        """
        lead = herds[0]
        anatomy = lead.program.anatomy
        self.keep(0, lead.ticks - 1)
        model = anatomy.skeleton.to_model(lead.poses[0])
        soles = anatomy.sole_points(model)
        moment = Moment(
            lead.ticks,
            tuple(herd.poses.copy() for herd in herds),
            tuple(herd.roots.copy() for herd in herds),
            tuple(herd.curves.copy() for herd in herds),
            tuple(herd.program.bank.curves for herd in herds),
            Frame.of(lead, 0),
            float(lead.speeds[0]),
            wanted_speed,
            float(lead.headings[0]),
            gait_of(lead),
            state_of(lead),
            weights_of(lead),
            self._prints(lead, soles, carried),
            soles,
            model[np.stack([anatomy.targets, anatomy.feet], axis=1), 4:],
            lead.ropes[0],
            {prop: transform.copy() for prop, transform in lead.props.items()},
        )
        self._moments.append(moment)

    def clip(self, anatomy: Anatomy) -> Clip:
        """The lead's whole run, with a pose for each tick. `anatomy` is the one that it was played on."""
        if len(self._moments) < 2:
            raise FootfallError("Nothing has been recorded yet. Drive the animal first.")
        return tick_clip(anatomy, [moment.frame for moment in self._moments])

    def _prints(self, lead: Herd, soles: Array, carried: Array | None) -> tuple[Footprint | None, ...]:
        """Slip is measured on the skin, at the point of each sole that moves least, so that rolling is free."""
        anatomy, world = lead.program.anatomy, rigid.apply(lead.roots[0], soles)
        last = self._moments[-1] if self._moments else None
        prints: list[Footprint | None] = list(last.prints) if last else [None] * len(FEET)
        slides = np.zeros(len(FEET))
        if last and last.soles.shape == soles.shape:
            root = last.roots[0][0] if carried is None else carried
            if deck := _ridden_prop(lead):
                root = rigid.compose(lead.props[deck], rigid.relative(last.props[deck], root))
            moved = world - rigid.apply(root, last.soles)
            slides = np.hypot(moved[..., 0], moved[..., 1]).min(1) / anatomy.body_length
        for foot, (old, contact) in enumerate(zip(prints, lead.contacts[0], strict=True)):
            if contact < _FIRMLY_DOWN:
                prints[foot] = None
            elif old:
                prints[foot] = old._replace(slip=old.slip + float(slides[foot]))
            else:
                prints[foot] = _landed(lead, world[foot])
        return tuple(prints)


def _ridden_prop(lead: Herd) -> Prop | None:
    """What the lead is riding on."""
    is_riding = lead.motion_states[0] == "attached"
    return list(lead.props)[lead.state["motion/attached"]["parent"][0]] if is_riding else None


def contacts_of(moments: Iterable[Moment], ticks: float) -> Contacts:
    """As shares of `ticks`, from the first of `moments`."""
    down = np.array([moment.frame.down for moment in moments])
    edges = (np.flatnonzero(np.diff(foot, prepend=False, append=False)).reshape(-1, 2) for foot in down.T)
    return tuple(tuple(map(tuple, np.minimum(spans / ticks, 1).tolist())) for spans in edges)


def footprints(moments: Iterable[Moment]) -> list[Footprint]:
    """Each footprint once, with its latest slip."""
    return list({(foot, p.tick): p for moment in moments for foot, p in enumerate(moment.prints) if p}.values())


def _landed(lead: Herd, sole: Array) -> Footprint:
    place, reach = sole.mean(0), _PROBE * lead.program.anatomy.hip_height
    heights, normals = lead.ground.probe(place[None] + (0, 0, reach))
    place[2] = heights[0] if abs(heights[0] - place[2]) < reach else sole[:, 2].min()
    return Footprint(lead.ticks, place, np.array(normals[0]), float(lead.headings[0]), 0.0)
