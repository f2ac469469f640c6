# SPDX-License-Identifier: MIT
"""Standing and walking in the space of a moving prop."""

import numpy as np

from ... import quat, rigid
from ...anatomy import FEET
from ...arrays import GRAVITY, UP, Array
from ...physics.proxy import ProxyBody, brace_for
from ...plane import flat, heading_of, spatial, upright, wrapped
from ...state import Arrays
from .base import STAGES, MotionState, StateContext, Step
from .walking import fade_clip, take_off

# In units of sqrt(hip height / g): the half-life of the height and tilt by which an animal boards off the deck.
_BOARDING = 0.25
_LEVEL = ("slope_pitch", "slope_roll", "ground_gradients", "incline", "fall_speed")


class Attached(MotionState):
    """Steering works on the deck, and the graph holds the feet there. Past the deck's edge the animal falls."""

    name = "attached"
    stages = ("aim", "ik")

    def __init__(self, context: StateContext) -> None:
        super().__init__(context)
        self._riding, self._proxy = context.graph.riding, ProxyBody(context.graph.proxy, context.anatomy)
        events = context.bank.events.names
        strengths = {row.event: row.strength for row in self._riding.impulses}
        speeds = [*[self._riding.footfall] * len(FEET), *(strengths.get(name, 0) for name in events[len(FEET) :])]
        self._impulses = np.array(speeds) * GRAVITY * self.beat

    def start(self, count: int) -> Arrays:
        return {
            "parent": np.zeros(count, np.intp),
            # In the parent's space: where it stands, X + iY, and its heading.
            "place": np.zeros(count, complex),
            "heading": np.zeros(count),
            # What is left of the way onto the deck, in model space.
            "gap": np.tile(rigid.IDENTITY.astype(float), (count, 1)),
        }

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        props, parent, dt = step.props, own["parent"][animals], step.dt
        deck = props.transforms[parent]
        yaw = heading_of(deck)
        before = upright(spatial(own["place"][animals]), own["heading"][animals])
        with step.part(animals) as part:
            requests = {name: part[name] for name in ("wanted_heading", "wanted_course", "face_target")}
            heading = part["heading"]
            part["root"], part["heading"] = before.copy(), own["heading"][animals]
            part["wanted_heading"], part["drift"] = part["wanted_heading"] - yaw, part["drift"] / np.exp(1j * yaw)
            part["wanted_course"] = part["wanted_course"] - yaw
            part["face_target"] = spatial((flat(part["face_target"]) - flat(deck[:, 4:])) / np.exp(1j * yaw))[:, :2]
            for name in _LEVEL:
                part[name][:] = 0
            self.context.steered.step(part, step.ground, dt)
            self._proxy.skid(part, dt)
            local = part["root"]
            own["place"][animals], own["heading"][animals] = flat(local[:, 4:]), part["heading"]
            closed = 1 - 0.5 ** (dt / (_BOARDING * self.beat))
            own["gap"][animals] = gap = rigid.blend(own["gap"][animals], rigid.IDENTITY, closed)
            part["root"] = rigid.compose(rigid.compose(deck, local), gap)
            part["heading"] = heading + wrapped(yaw + part["heading"] - heading)
            part["drift"] = part["drift"] * np.exp(1j * yaw)
            part.update(requests)
            self._brace(step, part, parent)
        step.carried_root[animals] = rigid.compose(rigid.compose(deck, before), gap)
        fade_clip(step, animals)
        places = step.body["root"][animals, 4:]
        props.push(parent, places, -UP * (GRAVITY * dt))
        if (is_off := ~props.covers(parent, local[:, 4:])).any():
            leave(step, animals[is_off])

    def stand(self, step: Step, animals: Array) -> None:
        """Put the roots on the deck at once."""
        own = step.own(self.name)
        local = upright(spatial(own["place"][animals]), own["heading"][animals])
        step.body["root"][animals] = rigid.compose(step.props.transforms[own["parent"][animals]], local)
        step.state["stages"]["skipped"][animals] = [stage not in self.stages for stage in STAGES]

    def _brace(self, step: Step, part: Arrays, parent: Array) -> None:
        """Lean along apparent gravity (gravity plus the deck's acceleration), predicted a little ahead."""
        props, root = step.props, part["root"]
        felt = GRAVITY * UP + props.acceleration_at(parent, root[:, 4:] + UP * self.context.anatomy.hip_height / 2)
        ahead = quat.from_vector(props.state["spin"][parent] * (self._riding.foresight * self.beat))
        felt = quat.rotate(quat.inverse(quat.multiply(ahead, root[:, :4])), felt)
        lag = self._riding.lag * self.beat
        brace_for(part, flat(felt) / np.maximum(felt[:, 2], GRAVITY / 2), np.ones(len(root)), lag, step.dt)

    def react(self, step: Step, own: Arrays, animals: Array, fired: Array) -> None:
        """A footfall pushes the deck down under that foot, and any other event under the root."""
        rows, events = np.nonzero(fired * self._impulses)
        who, is_foot = animals[rows], events < len(FEET)
        prints = spatial(step.state["pose"]["toes"][who, events * is_foot] * is_foot)
        impulses = -UP * (fired[rows, events] * self._impulses[events])[:, None]
        step.props.push(own["parent"][who], rigid.apply(step.body["root"][who], prints), impulses)


def board(step: Step, animals: Array, parents: Array, velocity: Array) -> None:
    """Onto props, from where the animals are. Of their world `velocity`, they keep what the deck does not share."""
    body, own, props = step.body, step.own(Attached.name), step.props
    deck, root = props.transforms[parents], body["root"][animals]
    own["parent"][animals], own["place"][animals] = parents, flat(rigid.relative(deck, root)[:, 4:])
    own["heading"][animals] = body["heading"][animals] - heading_of(deck)
    standing = rigid.compose(deck, upright(spatial(own["place"][animals]), own["heading"][animals]))
    own["gap"][animals] = rigid.relative(standing, root)
    relative = velocity - props.velocity_at(parents, root[:, 4:])
    step.carry_on(animals, relative)
    props.push(parents, root[:, 4:], UP * np.minimum(relative[:, 2:], 0))
    step.switch(animals, Attached.name)


def leave(step: Step, animals: Array) -> None:
    """Off their props and into the air, with the velocity that they had in the world."""
    body = step.body
    body["root"][animals] = upright(body["root"][animals, 4:], body["heading"][animals])
    take_off(step, animals, body["velocity"][animals])
