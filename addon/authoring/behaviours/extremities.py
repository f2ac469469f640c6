"""The neck, head, jaw, ears, trunk and tail of a behaviour. They are aimed against the ground, and rest on it."""

import numpy as np

from ....runtime import quat
from ....runtime.arrays import FORWARD, LEFT, TINY, UP, Array, cross, length, normalize, smoothstep
from ..posing.body import aimed, along_chain, euler, is_trunk, neck_and_head, pitch_bone, swung, turns_from_rest
from ..posing.hull import BodyHull
from ..posing.resting import RestingChain
from .tracks import Tracks
from .trunk import Facing, chest_pitch

FOLLOWS_PITCH = 0.45
"""The share of the trunk's pitch that the neck and the root of the tail take."""
# The steepest that a neck points down and up, and that a limp tail hangs.
_LOWEST_NECK, _HIGHEST_NECK, _LIMP_TAIL = np.radians([-72, 80, 55])
# The share of a grazer's nod that is left to an animal with a trunk.
_TRUNKED_NOD = 0.35
# In hip heights: the room under a grazing muzzle.
_MUZZLE_ROOM = 0.01
# A lowered neck curves: its first bone turns this much less than the whole, and its last this much more.
_NECK_CURVE = 0.15
# In hip heights: a tail this short goes with the rump, and one twice as long hangs freely.
_STUB = 0.2
# How far a head turns with no neck, and farther for each hip height of neck, before it would be in the shoulder.
_NECKLESS_TURN, _TURN_A_LENGTH = np.radians([30, 140])
_PASSES = 3


class Head:
    def __init__(self, hull: BodyHull) -> None:
        anatomy = self.anatomy = hull.anatomy
        self._hull, self.bones = hull, neck_and_head(anatomy)
        self._trunks = [chain for chain in anatomy.danglers if is_trunk(chain)]
        self._skull = hull.patch(hull.on(*self.bones[-1:]))
        self._mouth = hull.patch(hull.on(*self.bones[-1:], *(bone for chain in self._trunks for bone in chain)))
        self.skin = hull.patch(hull.on(*self.bones[1:], *self.bones[-1:]))
        self.neck_skin = hull.patch(hull.on(*self.bones))
        self._danglers = [RestingChain(hull, chain) for chain in anatomy.danglers]
        neck = length(np.diff(hull.starts[self.bones], axis=0)).sum() / anatomy.hip_height
        self._most_turn = _NECKLESS_TURN + _TURN_A_LENGTH * neck
        _, back, up = hull.muzzle()
        self.droop = 0.0 if self._trunks else float(np.clip(np.arctan2(-up, -back), -0.5, 1.2))
        """Radians below level at which the muzzle points at rest."""

    def aimed(self, local: Array, tracks: Tracks, facing: Facing) -> Array:
        """With the neck and the head as the keys have them, and a trunk hanging."""
        anatomy, bones = self.anatomy, self.bones
        if not bones:
            return local
        share, is_neck = along_chain(bones), np.arange(len(bones)) < len(bones) - 1
        down = np.maximum(tracks["graze"], tracks["head_rest"])
        nod = tracks.angle("head", 0.3)[:, 0] + self.droop * down
        nod *= 1 - (1 - _TRUNKED_NOD) * tracks["graze"] * bool(self._trunks)
        carried = FOLLOWS_PITCH * chest_pitch(anatomy, anatomy.skeleton.to_model(local))
        pitch = np.where(is_neck, (tracks.angle("neck") + carried)[:, None], nod[:, None])
        yaw = facing.yaw[:, :1] + np.outer(tracks.angle("turn").clip(-self._most_turn, self._most_turn), share)
        roll = facing.roll[:, :1] * (1 - share) - np.outer(tracks.angle("tilt"), share)
        local = aimed(anatomy, local, bones, quat.multiply(euler(0.0, yaw, roll), euler(-pitch)))
        if anatomy.jaw is not None:
            pitch_bone(anatomy.skeleton, local, anatomy.jaw, tracks.angle("jaw"))
        for chain in self._trunks:
            hanging = euler(-np.outer(nod, 1 - along_chain(chain)) / 2)
            local = aimed(anatomy, local, chain, quat.multiply(euler(0.0, yaw[:, -1:], roll[:, -1:]), hanging))
        return local

    def out_of_reach(self, model: Array) -> Array:
        """`[frame]` metres by which the mouth would miss the ground with the neck at its lowest; negative if not."""
        if not self._mouth.size:
            return np.zeros(len(model))
        neck = model[:, self.bones[-1], 4:] - model[:, self.bones[0], 4:]
        lowest = self._mouth.lowest(model) - neck[:, 2] + length(neck) * np.sin(_LOWEST_NECK)
        return lowest - _MUZZLE_ROOM * self.anatomy.hip_height

    def lowered(self, local: Array, tracks: Tracks, facing: Facing) -> Array:
        """With the neck swung down as far as `graze` and `head_rest` ask, or up out of the ground."""
        anatomy, skeleton, bones = self.anatomy, self.anatomy.skeleton, self.bones
        if len(bones) < 2 or not self._skull.size:
            return local
        model, graze, rest = skeleton.to_model(local), tracks["graze"], tracks["head_rest"]
        if not (graze.any() or rest.any()) and self.skin.lowest(model).min() >= 0:
            return local
        neck = model[:, bones[-1], 4:] - model[:, bones[0], 4:]
        heading = quat.rotate(euler(0.0, facing.yaw[:, 0] + tracks.angle("turn") / 2), FORWARD)
        way = normalize(neck * (1, 1, 0) + heading * np.abs(neck[:, 2:]))
        curve = 1 + _NECK_CURVE * np.linspace(-1, 1, len(bones) - 1) * (len(bones) > 2)
        axes = cross(way, UP)[:, None] * np.append(curve, 0)[:, None]
        turns = turns_from_rest(skeleton, model, bones)

        def swung_by(angle: Array) -> Array:
            return aimed(anatomy, local, bones, quat.multiply(quat.from_vector(axes * angle[:, None, None]), turns))

        def touching(is_mouth: bool) -> Array:
            angle, now = np.zeros(len(local)), model
            for _ in range(_PASSES):
                gap = self.skin.lowest(now)
                if is_mouth:
                    gap = np.minimum(gap, self._mouth.lowest(now) - _MUZZLE_ROOM * anatomy.hip_height)
                _, _, up = (arm := now[:, bones[-1], 4:] - now[:, bones[0], 4:]).T
                out = (arm * way).sum(1)
                wanted = np.arcsin(((up - gap) / (np.hypot(out, up) + TINY)).clip(-1, 1))
                angle = angle + wanted.clip(_LOWEST_NECK, _HIGHEST_NECK) - np.arctan2(up, out)
                now = skeleton.to_model(swung_by(angle))
            return angle

        least = touching(False)
        wanted = rest * least + (graze * (1 - rest) * touching(True) if graze.any() else 0)
        # A head that is clear of the ground is never raised, however low its neck is carried.
        is_sunk = self.skin.lowest(model) < 0
        return swung_by(np.where(is_sunk, np.maximum(wanted, least), np.minimum(wanted, 0)))

    def with_danglers(self, local: Array, tracks: Tracks, facing: Facing) -> Array:
        """With the ears laid back and the trunk curled, and all of them out of the ground."""
        anatomy, skeleton = self.anatomy, self.anatomy.skeleton
        if not anatomy.danglers:
            return local
        model = skeleton.to_model(local)
        for chain in anatomy.danglers:
            along = along_chain(chain)
            if is_trunk(chain):
                own = euler(-tracks.angle("trunk", along) - tracks.angle("trunk_curl", along) * along**1.3)
            else:
                push = tracks.angle("ears", along / 2)[..., None] * -FORWARD
                own = swung(normalize(self._hull.links[list(chain)]), push)
            local = aimed(anatomy, local, chain, quat.multiply(turns_from_rest(skeleton, model, chain), own))
        model = skeleton.to_model(local)
        for chain, resting in zip(anatomy.danglers, self._danglers, strict=True):
            heading = euler(0.0, facing.yaw[:, 0] + tracks.angle("turn"))
            # A trunk gives way to one side, so that it does not flip over as it curls back.
            aside = FORWARD / 2 - np.outer(np.tanh(4 * tracks.angle("tilt") + 0.7), LEFT)
            resting.lay(model, tracks.eased, quat.rotate(heading, aside if is_trunk(chain) else -FORWARD))
        return skeleton.to_local(model)


class Tail:
    def __init__(self, hull: BodyHull) -> None:
        self.anatomy = hull.anatomy
        self._resting = RestingChain(hull, hull.anatomy.tail)
        links = hull.links[list(hull.anatomy.tail)]
        self._droops = np.arctan2(-links[:, 2], links[:, 1])
        self._looseness = smoothstep((length(links).sum() / hull.anatomy.hip_height - _STUB) / _STUB)

    def posed(self, local: Array, tracks: Tracks, facing: Facing) -> Array:
        anatomy, skeleton = self.anatomy, self.anatomy.skeleton
        if not anatomy.tail:
            return local
        along, limp = along_chain(anatomy.tail), tracks["tail_rest"][:, None] * self._looseness
        follows = 1 - (1 - FOLLOWS_PITCH * (1 - along)) * self._looseness
        carried = np.outer(chest_pitch(anatomy, skeleton.to_model(local)), follows)
        lift = tracks.angle("tail", 0.5 + along) * (0.6 + 0.4 * along) + limp * self._droops - carried
        # Its turn is partly a swing to the side, so that a hanging tail shows it too.
        turn = tracks.angle("tail_turn", 1 + along) * along * (1 + 2 * self._looseness) / 3
        yaw = facing.yaw[:, 1:] - turn
        aside = quat.about(FORWARD, 0.7 * turn * (1 - limp) * np.sin(self._droops - lift).clip(0))
        turns = quat.multiply(euler(0.0, 0.0, facing.roll[:, 1:]), quat.multiply(aside, euler(lift)))
        turns = quat.multiply(euler(-_LIMP_TAIL * limp + 0 * yaw, yaw), turns)
        model = skeleton.to_model(aimed(anatomy, local, anatomy.tail, turns))
        hint = quat.rotate(euler(0.0, yaw.mean(1)), -FORWARD)
        self._resting.lay(model, tracks.eased, hint)
        return skeleton.to_local(model)
