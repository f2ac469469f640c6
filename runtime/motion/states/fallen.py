# SPDX-License-Identifier: MIT
"""The states in which a ragdoll has the body: jolted on its feet, limp, blown through the air, and getting up."""

from typing import ClassVar

import numpy as np

from ... import quat, rigid
from ...anatomy import Anatomy
from ...arrays import Array, cross, dot, length, smoothstep
from ...errors import FootfallError
from ...feet.toes import footprints, toe_shares
from ...graph.pose import FinalPose
from ...physics.ragdoll import Ragdoll
from ...physics.setup import GROUPS
from ...physics.solver import Drive, Solver
from ...plane import flat, spatial, upright, wrapped
from ...state import Arrays
from .base import MotionState, StateContext, Step
from .walking import Pushed

GET_UP, FLAIL = "get_up", "flail"
"""The roles of their clips in the graph's motion slot."""

# Times are in units of sqrt(hip height / g), speeds in sqrt(g * hip height), and lengths in hip heights.
_BLOW_SPREAD = 0.7
_SLOW, _WILD = 0.06, 60.0
_MATCHING, _MATCHING_STRENGTH = 2.4, 0.5
_BLEND_IN = 1.3
_ROOT_LAG = 0.5
_TOUCHING = 0.02
_SOLVER_ARRAYS = ("joints", "velocities", "loads")


class Physical(MotionState):
    """A state that runs a ragdoll after the graph. `Falling` names the set-up of each."""

    setting: ClassVar[str]

    def __init__(self, context: StateContext) -> None:
        super().__init__(context)
        self.settings, setups = context.graph.falling, {setup.name: setup for setup in context.anatomy.ragdolls}
        wanted = getattr(self.settings, self.setting)
        if wanted and setups and wanted not in setups:
            raise FootfallError(f"there is no ragdoll '{wanted}' for '{self.setting}'. There is: {', '.join(setups)}.")
        self._setup = setups.get(wanted) or next(iter(setups.values()), None)
        if self._setup:
            self.doll = Ragdoll(self._setup, context.anatomy)
            self.solver = Solver(self.doll)
            self.shares = np.array([getattr(self.settings.strengths, group) for group in GROUPS])[self.doll.groups]

    def start(self, count: int) -> Arrays:
        if not self._setup:
            return {}
        parts, rest = len(self.doll.bones), self.context.anatomy.skeleton.rest
        own = self.solver.start(np.tile(rigid.IDENTITY.astype(float), (count, parts, 1)), np.zeros((count, parts, 6)))
        # `aim` is where the motors pulled last, and `local` poses the bones that are no part.
        own |= {"aim": own["joints"].copy(), "local": np.tile(rest, (count, 1, 1))}
        own |= {name: np.zeros((count, 3)) for name in ("kick", "spin", "at")}
        own |= {name: np.zeros(count) for name in ("clock", "still", "matching")}
        return own | {name: np.zeros(count, bool) for name in ("is_new", "was_animated")}

    def strike(self, step: Step, animals: Array, kick: Array, at: Array, spin: Array) -> None:
        """Enter the state with a world velocity `kick` that is strongest `at` a point (NaN for all alike)."""
        own, entering = step.own(self.name), animals[~step.is_in(self.name)[animals]]
        own["is_new"][entering] = True
        own["was_animated"][entering] = ~step.is_in(*PHYSICAL)[entering]
        own["kick"][entering] = own["spin"][entering] = 0
        own["kick"][animals] += kick
        own["spin"][animals] += spin
        own["at"][animals] = at
        own["clock"][animals] = own["still"][animals] = own["matching"][animals] = 0
        step.switch(animals, self.name)

    def simulate(self, step: Step, own: Arrays, animals: Array, pose: FinalPose, strength: Array) -> Array:
        """Step the ragdolls, with motors of `strength` `[animal, part]` towards `pose`. Returns who diverged."""
        aim = self.doll.joints(step.body["root"][animals], pose.local)
        self._take_over(step, own, animals, aim)
        self._apply_blows(own, animals)
        before = {name: own[name][animals] for name in _SOLVER_ARRAYS}
        drive = Drive(aim, own["aim"][animals], strength) if strength.any() else None
        with np.errstate(all="ignore"):
            after = self.solver.step(before, step.ground, step.dt, drive)
            is_sound = self.solver.restlessness(after) < _WILD
        for name in _SOLVER_ARRAYS:
            own[name][animals[is_sound]] = after[name][is_sound]
        own["aim"][animals] = aim
        own["clock"][animals] += step.dt / self.beat
        own["local"][animals] = rigid.blend(own["local"][animals], pose.local, strength.max(1)[:, None])
        return ~is_sound

    def _take_over(self, step: Step, own: Arrays, animals: Array, aim: Array) -> None:
        """Newcomers start from the pose last shown, moving as the animation was."""
        is_new = own["is_new"][animals]
        if not is_new.any():
            return
        new, doll = animals[is_new], self.doll
        local = step.previous_pose.local[new]
        joints = doll.joints(step.previous_root[new], local)
        carried = np.pad(step.body["velocity"][new], [(0, 0), (3, 0)])[:, None]
        animated = doll.velocities(joints, aim[is_new], step.dt)
        velocities = np.where(own["was_animated"][new, None, None], animated, carried)
        own["joints"][new], own["velocities"][new], own["loads"][new] = joints, velocities, 0
        own["aim"][new], own["local"][new], own["is_new"][new] = joints, local, False

    def _apply_blows(self, own: Arrays, animals: Array) -> None:
        """A blow gives the whole body its velocity, but the parts near where it lands more than the rest."""
        struck = animals[own["kick"][animals].any(1) | own["spin"][animals].any(1)]
        if not len(struck):
            return
        doll = self.doll
        centres, weights = rigid.apply(doll.to_world(own["joints"][struck]), doll.centres), doll.mass / doll.mass.sum()
        far = np.nan_to_num(length(centres - own["at"][struck, None])) / (_BLOW_SPREAD * doll.size)
        near = np.exp(far.min(1, keepdims=True) ** 2 - far**2) + 0.2
        spin, arms = own["spin"][struck, None], centres - (weights @ centres)[:, None]
        moving = own["kick"][struck, None] * (near / (near @ weights)[:, None])[..., None] + cross(spin, arms)
        own["velocities"][struck] += np.concatenate([np.broadcast_to(spin, moving.shape), moving], axis=-1)
        own["kick"][struck] = own["spin"][struck] = 0

    def shown(self, step: Step, own: Arrays, animals: Array) -> Array:
        """The local poses of the ragdolls, or the last ones for those that have not begun."""
        local = self.doll.poses(own["joints"][animals], step.body["root"][animals], own["local"][animals])
        is_new = own["is_new"][animals]
        local[is_new] = step.previous_pose.local[animals[is_new]]
        return local


def _posed(anatomy: Anatomy, local: Array, graph: FinalPose) -> FinalPose:
    """Physics moves only the joints, so the curves stay those of the `graph`."""
    model = anatomy.skeleton.to_model(local)
    local[:, anatomy.targets] = model[:, anatomy.feet]
    prints = footprints(anatomy.sole_points(model), toe_shares(anatomy))
    contacts = (prints[..., 2] < _TOUCHING * anatomy.hip_height).astype(np.float32)
    return FinalPose(local, flat(prints), contacts, graph.curves)


class Jolted(Physical, Pushed):
    """It keeps its feet and its gait. Motors that a blow has weakened pull the ragdoll back to the animation."""

    name = "jolted"
    setting = "jolt_ragdoll"

    def _leave(self, step: Step, animals: Array) -> None:
        step.switch(animals[step.own(self.name)["clock"][animals] >= self.settings.recovery], Pushed.name)

    def finish(self, step: Step, own: Arrays, animals: Array, pose: FinalPose) -> FinalPose:
        recovered = own["clock"][animals, None] / self.settings.recovery
        if step.dt:
            strength = self.shares + (1 - self.shares) * recovered.clip(0, 1) ** 3
            failed = self.simulate(step, own, animals, pose, strength)
            step.switch(animals[failed], Pushed.name)
        local = rigid.blend(self.shown(step, own, animals), pose.local, smoothstep(3 * recovered - 2))
        return _posed(self.context.anatomy, local, pose)._replace(contacts=pose.contacts)


class Limp(Physical):
    """It falls, lies, is drawn into the first pose of the nearest get-up clip, and hands over to that."""

    name = "ragdoll"
    stages = ("slope",)
    setting = "fall_ragdoll"

    def __init__(self, context: StateContext) -> None:
        super().__init__(context)
        self._clips = context.roles.get(GET_UP, np.empty(0, int))
        if self._setup:
            first = [context.bank.clips[clip].poses[0] for clip in self._clips] or [context.anatomy.skeleton.rest]
            self._middles, self._axes, self._ups = self._lie(self.doll.joints(rigid.IDENTITY, np.array(first)))

    def _lie(self, joints: Array) -> tuple[Array, Array, Array]:
        """Each trunk's centre and forward axis as world X + iY, and the world's up axis in the trunk's frame."""
        doll = self.doll
        trunk = doll.groups == GROUPS.index("trunk")
        world, weights = doll.to_world(joints)[:, trunk], doll.mass[trunk] / doll.mass[trunk].sum()
        turns = quat.to_matrix(world[..., :4])
        middles = weights @ rigid.apply(world, doll.centres[trunk])
        return flat(middles), flat(weights @ -turns[..., 1]), weights @ turns[..., 2, :]

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        is_new = own["is_new"][animals]
        # For one more tick the gait goes on, which tells how the limbs were moving.
        step.body["root"][animals[is_new], 4:] += step.body["velocity"][animals[is_new]] * step.dt
        step.hold_still(animals[~is_new])
        loose = animals[~is_new & (own["matching"][animals] == 0)]
        if len(loose):
            share = 1 - np.exp(-step.dt / (_ROOT_LAG * self.beat))
            self._follow(step, own, loose, np.zeros(len(loose), int), share)
            self._choose(step, own, loose[own["still"][loose] > self.settings.lies_for])
        is_overdue = (own["clock"][animals] > self.settings.patience) & (own["matching"][animals] == 0)
        self._rise(step, own, animals[(own["matching"][animals] > _MATCHING) | is_overdue])

    def _follow(self, step: Step, own: Arrays, animals: Array, clips: Array, share: float) -> None:
        """Move the root towards where it would be if the get-up `clips` were showing the trunk where it lies."""
        body = step.body
        middles, axes, _ = self._lie(own["joints"][animals])
        turn = wrapped(np.angle(axes / self._axes[clips]) - body["heading"][animals])
        body["heading"][animals] += turn * (share if share == 1 else share * np.abs(axes) ** 2)
        place = middles - self._middles[clips] * np.exp(1j * body["heading"][animals])
        body["root"][animals] = upright(spatial(place, own["joints"][animals, 0, 6]), body["heading"][animals])
        self.context.incline.settle(body, animals, step.ground)

    def _choose(self, step: Step, own: Arrays, animals: Array) -> None:
        if not len(self._clips):
            self._rise(step, own, animals)
        elif len(animals):
            nearest = dot(self._lie(own["joints"][animals])[2][:, None], self._ups).argmax(1)
            self._follow(step, own, animals, nearest, 1)
            step.show(animals, self._clips[nearest], 0.0)
            own["matching"][animals] = step.dt / self.beat

    def _rise(self, step: Step, own: Arrays, animals: Array) -> None:
        """Start getting up. A ragdoll that timed out or diverged has no matched clip, and only blends back."""
        animals = animals[step.is_in(self.name)[animals]]
        if not len(animals):
            return
        rising, is_matched = step.own(GettingUp.name), own["matching"][animals] > 0
        rising["local"][animals], rising["clock"][animals] = self.shown(step, own, animals), 0
        step.show(animals[~is_matched], 0, 0.0, 0.0)
        step.switch(animals, GettingUp.name)

    def _strength(self, step: Step, own: Arrays, animals: Array) -> Array:
        matching = smoothstep(own["matching"][animals, None] / _MATCHING)
        return _MATCHING_STRENGTH * np.sqrt(matching) * np.ones(len(self.doll.bones))

    def finish(self, step: Step, own: Arrays, animals: Array, pose: FinalPose) -> FinalPose:
        if step.dt:
            beats, is_matching = step.dt / self.beat, own["matching"][animals] > 0
            # The pose to match is still, however the root and the clip were changed to show it.
            own["aim"][animals[is_matching]] = self.doll.joints(step.body["root"][animals], pose.local)[is_matching]
            failed = self.simulate(step, own, animals, pose, self._strength(step, own, animals))
            is_slow = self.solver.restlessness({"velocities": own["velocities"][animals]}) < _SLOW
            own["still"][animals] = (own["still"][animals] + beats) * is_slow
            own["matching"][animals[is_matching]] += beats
            self._rise(step, own, animals[failed])
        return _posed(self.context.anatomy, self.shown(step, own, animals), pose)


class Blasted(Limp):
    """As `Limp`, but at first the limbs are driven towards a flailing clip, each animal at a phase of its own."""

    name = "blasted"
    setting = "blast_ragdoll"

    def start(self, count: int) -> Arrays:
        own = super().start(count)
        return own and own | {"flail_phase": np.zeros(count)}

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        flailing = animals[~own["is_new"][animals] & (own["matching"][animals] == 0)]
        for clip in self.context.roles.get(FLAIL, [])[:1]:
            own["flail_phase"][flailing] += step.dt / self.context.roots.durations[clip]
            step.show(flailing, clip, own["flail_phase"][flailing] % 1, np.minimum(2 * own["clock"][flailing], 1))
        super().move(step, own, animals)

    def _strength(self, step: Step, own: Arrays, animals: Array) -> Array:
        is_down = own["loads"][animals][:, self.doll.groups[self.doll.ball_parts] == GROUPS.index("trunk")].any(1)
        left = smoothstep(2 - 2 * own["clock"][animals] / self.settings.flails_for) * ~is_down
        flailing = np.outer(left * (FLAIL in self.context.roles), self.shares * (self.doll.parents >= 0))
        return np.maximum(flailing, super()._strength(step, own, animals))


class GettingUp(MotionState):
    """The get-up clip plays, blended in from where the ragdoll lay, and then the graph resumes."""

    name = "getting_up"
    stages = ("slope",)

    def start(self, count: int) -> Arrays:
        rest = self.context.anatomy.skeleton.rest
        return (
            {"local": np.tile(rest, (count, 1, 1)), "clock": np.zeros(count)} if self.context.anatomy.ragdolls else {}
        )

    def move(self, step: Step, own: Arrays, animals: Array) -> None:
        clips, phases, shares = (step.body[name][animals] for name in ("clip", "clip_phase", "clip_share"))
        own["clock"][animals] += step.dt / self.beat
        phases = np.minimum(phases + step.dt / self.context.roots.durations[clips], 1)
        step.hold_still(animals)
        step.show(animals, clips, phases, shares)
        done = animals[(own["clock"][animals] >= _BLEND_IN) & ((phases >= 1) | (shares == 0))]
        if len(done):
            step.walk_on(done, np.zeros((len(done), 3)))

    def finish(self, step: Step, own: Arrays, animals: Array, pose: FinalPose) -> FinalPose | None:
        share = smoothstep(own["clock"][animals, None] / _BLEND_IN)
        if (share == 1).all():
            return None
        return _posed(self.context.anatomy, rigid.blend(own["local"][animals], pose.local, share), pose)


PHYSICAL = (Jolted.name, Limp.name, Blasted.name)
DOWN = (Limp.name, Blasted.name, GettingUp.name)
