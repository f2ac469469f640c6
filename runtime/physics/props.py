# SPDX-License-Identifier: MIT
"""Things that animals stand on and are tied to: moved by the caller, or afloat.

A floating prop is a rigid box on linear hydrostatic springs, stepped by semi-implicit Euler. Masses are in animals.
"""

from dataclasses import dataclass

import numpy as np

from .. import quat, rigid
from ..arrays import GRAVITY, UP, Array, cross, normalize
from ..errors import FootfallError
from ..motion.settings import require_in_range
from ..state import Arrays

# Of critical damping, for bobbing and rocking; and for the water's drag, as a share of the bobbing frequency.
_DAMPING, _DRAG = 0.22, 0.12
# Two wave trains: their directions in radians, and frequencies as shares of the first's. They never repeat together.
_DIRECTIONS, _PACES = np.array([0.35, 1.9]), np.array([1.0, 0.73])
# Radians by which water at the steepest of a wave also swings a prop about Z, for each radian of slope.
_YAWING = 0.6
# The water rises by this share of what its slope would gain from the middle of a prop to its edge.
_HEAVING = 0.25
# A spring that would turn more radians than this in a tick is softened to it, which keeps the step stable.
_STIFFEST = 0.7


@dataclass(frozen=True)
class Prop:
    """Its origin is the middle of its deck, which lies in its own X and Y."""

    name: str
    width: float
    """Metres along X."""
    length: float
    """Metres along Y."""
    floats: bool = False
    """Whether it bobs where it was put, and gives to what animals do. If not, only `Herd.move_prop` moves it."""
    mass: float = 4.0
    """In animals."""
    draught: float = 0.2
    """Metres by which its own weight sinks it. A deeper one bobs more slowly."""
    waves: float = 0.0
    """Degrees of the steepest slope of the water."""
    wave_period: float = 3.0
    """Seconds."""

    def __post_init__(self) -> None:
        require_in_range(self, f"prop '{self.name}'", ("waves",))
        if self.waves > 30:
            raise FootfallError(f"Waves of {self.waves} degrees would capsize '{self.name}'. Keep them to 30.")


class Props:
    """The props of one herd. `state` has `[prop, ...]` arrays in world space, and lives in the herd's."""

    def __init__(self, props: tuple[Prop, ...] = (), homes: Array | None = None) -> None:
        self.props, self.homes = props, np.zeros((0, 7)) if homes is None else homes
        self.names = tuple(prop.name for prop in props)
        self._halves = np.array([(prop.width / 2, prop.length / 2) for prop in props]).reshape(-1, 2)
        self.lightness = np.array([prop.floats / prop.mass for prop in props])
        """`[prop]` the inverse of the mass."""
        squares = self._halves**2 / 3
        self._agility = self.lightness[:, None] / np.column_stack([squares[:, ::-1], squares.sum(1)])
        self._floats = self.lightness > 0
        self._bobbing = np.sqrt(GRAVITY / np.array([prop.draught for prop in props]))
        self._slopes = np.radians([prop.waves for prop in props])
        self._paces = 2 * np.pi / np.array([prop.wave_period for prop in props])
        self.state = self.start()

    def __len__(self) -> int:
        return len(self.props)

    @property
    def transforms(self) -> Array:
        return self.state["transform"]

    def index(self, name: str) -> int:
        if name not in self.names:
            raise FootfallError(f"The herd has no prop '{name}'. It has: {', '.join(self.names) or 'none'}.")
        return self.names.index(name)

    def start(self) -> Arrays:
        names = ("velocity", "spin", "acceleration", "spin_up", "impulse", "twist")
        still = {name: np.zeros((len(self), 3)) for name in names}
        return still | {"transform": self.homes.copy(), "wanted": self.homes.copy(), "time": np.zeros(len(self))}

    def covers(self, props: Array, local_points: Array) -> Array:
        """Whether each point, in its prop's space, is over the deck."""
        return np.asarray((np.abs(local_points[..., :2]) <= self._halves[props]).all(-1))

    def under(self, points: Array) -> tuple[Array, Array]:
        """For world `points` `[point, 3]`: the highest deck below each, and its height, which is NaN for none."""
        if not len(self):
            return np.zeros(len(points), np.intp), np.full(len(points), np.nan)
        local = rigid.apply(rigid.inverse(self.transforms), points[:, None])
        is_over = self.covers(np.arange(len(self)), local) & (local[..., 2] >= 0)
        heights = np.where(is_over, points[:, 2:] - local[..., 2], -np.inf)
        return heights.argmax(1), np.where(is_over.any(1), heights.max(1), np.nan)

    def velocity_at(self, props: Array, points: Array) -> Array:
        return self.state["velocity"][props] + cross(self.state["spin"][props], points - self.transforms[props, 4:])

    def acceleration_at(self, props: Array, points: Array) -> Array:
        state, arm = self.state, points - self.transforms[props, 4:]
        spin = state["spin"][props]
        return state["acceleration"][props] + cross(state["spin_up"][props], arm) + cross(spin, cross(spin, arm))

    def push(self, props: Array, points: Array, impulses: Array) -> None:
        """World `impulses`, in animal masses times metres a second, which act in the next step."""
        impulses = np.broadcast_to(impulses, points.shape)
        np.add.at(self.state["impulse"], props, impulses)
        np.add.at(self.state["twist"], props, cross(points - self.transforms[props, 4:], impulses))

    def step(self, dt: float) -> None:
        state, before, floats = self.state, self.transforms, self._floats[:, None]
        state["time"] = state["time"] + dt
        wanted = state["wanted"]
        turn = quat.to_vector(quat.multiply(wanted[:, :4], quat.inverse(before[:, :4])))
        afloat = self._afloat(dt)
        velocity = np.where(floats, afloat[0], (wanted[:, 4:] - before[:, 4:]) / dt)
        spin = np.where(floats, afloat[1], turn / dt)
        state["acceleration"], state["spin_up"] = (velocity - state["velocity"]) / dt, (spin - state["spin"]) / dt
        turned = normalize(quat.multiply(quat.from_vector(spin * dt), before[:, :4]))
        state["transform"] = np.where(floats, rigid.make(turned, before[:, 4:] + velocity * dt), wanted)
        state["velocity"], state["spin"] = velocity, spin
        state["impulse"], state["twist"] = np.zeros_like(spin), np.zeros_like(spin)

    def _afloat(self, dt: float) -> tuple[Array, Array]:
        """The velocity and spin of each prop if it floats."""
        state, (rotation, place) = self.state, np.split(self.transforms, [4], axis=1)
        bobbing = np.minimum(self._bobbing, _STIFFEST / dt)[:, None]
        angles = state["time"][:, None] * self._paces[:, None] * _PACES
        # The waves fade in over the first one, so that nothing starts with a jolt.
        slopes = (self._slopes * np.minimum(angles[:, 0] / np.pi, 1))[:, None] / len(_PACES) ** 0.5
        slope = (slopes * np.sin(angles)) @ np.exp(1j * _DIRECTIONS)
        swell = (slopes * np.cos(angles)).sum(1) * self._halves.mean(1) * _HEAVING
        downhill = np.column_stack([-slope.real, -slope.imag, np.zeros(len(self))])

        sunk = state["wanted"][:, 6] + swell - place[:, 2]
        force = UP * (bobbing**2 * sunk[:, None]) + downhill * GRAVITY / 2
        damping = bobbing * [_DRAG, _DRAG, 2 * _DAMPING]
        velocity = state["velocity"] + state["impulse"] * self.lightness[:, None] + force * dt
        torque = bobbing**2 * cross(quat.rotate(rotation, UP), UP + downhill)
        torque[:, 2] = _YAWING * self._paces**2 * slope.real
        twist = quat.rotate(rotation, quat.rotate(quat.inverse(rotation), state["twist"]) * self._agility)
        spin = state["spin"] + twist + torque * dt
        return velocity / (1 + damping * dt), spin / (1 + damping[:, [2, 2, 0]] * dt)
