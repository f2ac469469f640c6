"""Poses of one animal as the keys of a behaviour, which then plays on any."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import FORWARD, LEFT, TINY, UP, Array, cross, dot, length, normalize
from ....runtime.errors import FootfallError
from ..posing.body import along_chain, euler, is_trunk, trunk_ends, turns_from_rest
from ..posing.hull import hull_of
from .behaviour import MAIN, VERSION, Behaviour
from .extremities import FOLLOWS_PITCH
from .legs import CANNON, LOWER, SIDES, UPPER, segment_roles
from .playing import player_of
from .poses import CHANNELS, FOOT_KEYS, Foot, Pose
from .trunk import chest_pitch

# In hip heights: skin that is lower than this is on the ground.
_TOUCHING = 0.03
# A foot on the ground is given by its place while its end of the trunk is at least this high, and it is this upright.
_STANDING, _UPRIGHT = 0.5, np.radians(40)
# A chest this far above its standing height is raised by a pitch.
_REARING = 1.1
# The angles of a foreleg and of a hind leg that stand, for the segments that a rig lacks.
_USUAL = (-28.0, 5.0, 5.0), (22.0, -38.0, 6.0)


def captured(anatomy: Anatomy, poses: Array, times: Sequence[float], name: str) -> Behaviour:
    """A behaviour of one clip, with a key for each of the local `poses` `[key, bone, 7]`, at `times` in seconds.

    A single pose becomes a posture, with a way in, a breathing loop and a way out.
    """
    poses = np.array(poses, float)
    if poses.shape != (len(times), len(anatomy.skeleton), 7) or not len(times) or not np.isfinite(poses).all():
        raise FootfallError("Capture one pose or more of this rig, each with its time.")
    poses[:, 0] = rigid.IDENTITY
    anatomy = anatomy.at_ease
    model = anatomy.skeleton.to_model(poses)
    channels, yaws, rolls = _trunk(anatomy, model)
    channels |= _head(anatomy, model, yaws[:, 0]) | _tail(anatomy, model, yaws[:, 1], rolls[:, 1])
    heights = np.column_stack([channels["chest"], channels["hips"]])
    feet = [_foot(anatomy, model, foot, yaws, rolls, heights[:, foot // 2]) for foot in range(len(FOOT_KEYS))]
    named = {}
    for key in range(len(poses)):
        numbers = {channel: _tidy(channel, values[key]) for channel, values in channels.items()}
        changed = {channel: value for channel, value in numbers.items() if value != getattr(Pose, channel)}
        named[f"pose_{key + 1}"] = changed | {
            foot: own[key] for foot, own in zip(FOOT_KEYS, feet, strict=True) if own[key]
        }
    beats = (np.asarray(times, float) - times[0]) / anatomy.beat
    keys = [{"at": round(float(at), 3), "pose": pose} for at, pose in zip(beats, named, strict=True)]
    clips = {MAIN: {"keys": keys}} if len(keys) > 1 else _posture(keys[0])
    return Behaviour.from_json({"version": VERSION, "name": name, "poses": named, "clips": clips})


def _posture(key: dict[str, Any]) -> dict[str, Any]:
    return {
        "in": {"keys": [{"at": 0}, key | {"at": 5}]},
        "loop": {"keys": [key, {"at": 12}], "waves": [{"on": "breath", "shape": "pulse"}]},
        "out": {"keys": [key, {"at": 4, "pose": "stand"}]},
    }


def _tidy(channel: str, value: float) -> float:
    limits = CHANNELS[channel].metadata
    return round(float(np.clip(value, limits["low"], limits["high"])), 2 if limits["high"] <= 5 else 0) + 0.0


def _yaw_and_roll(turns: Array) -> tuple[Array, Array]:
    """Radians, as `euler` takes them, of turns whose pitch does not matter. The animal's left shows both."""
    left, ahead = quat.rotate(turns, LEFT), quat.rotate(turns, FORWARD)
    # On its side, the left points up and says nothing of the heading.
    heading = cross(left, UP) * np.sign(quat.rotate(turns, UP)[..., 2:] + 0.7) + ahead * (1, 1, 0) * left[..., 2:] ** 2
    yaw = np.arctan2(heading[..., 0], -heading[..., 1])
    return yaw, np.arctan2(left[..., 2], dot(left, quat.rotate(euler(0.0, yaw), LEFT)))


def _pitch(turns: Array, yaw: Array, roll: Array) -> Array:
    """Radians nose down that remain of `turns` without that yaw and roll."""
    ahead = quat.rotate(quat.multiply(quat.inverse(euler(0.0, yaw, roll)), turns), FORWARD)
    return np.arctan2(-ahead[..., 2], -ahead[..., 1])


def _wrapped(angle: Array) -> Array:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def _trunk(anatomy: Anatomy, model: Array) -> tuple[dict[str, Array], Array, Array]:
    """Its channels, and the yaws and rolls `[key, end]`."""
    trunk, size = player_of(anatomy).trunk, anatomy.hip_height
    turns = turns_from_rest(anatomy.skeleton, model, [anatomy.spine[-1], anatomy.spine[0]])
    yaws, rolls = _yaw_and_roll(turns)
    pitches, ends = _pitch(turns, yaws, rolls), trunk_ends(anatomy, model)
    floor = trunk.floor(model)
    heights = (ends[..., 2] - floor) / np.maximum(trunk.rest[:, 2] - floor, TINY)
    heights[ends[..., 2] - floor < _TOUCHING * size] = 0
    # An end that is off its legs is given as an angle, which suits a trunk of any length.
    rears = (heights.max(1) > _REARING) & (heights.min(1) <= _REARING)
    level = np.where(rears[:, None], heights.min(1, keepdims=True), heights)
    shift = (ends - trunk.rest).mean(1) / size
    bend = _wrapped(yaws[:, 0] - yaws[:, 1])
    angles = {
        "pitch": chest_pitch(anatomy, model) * rears,
        "yaw": _wrapped(yaws[:, 1] + bend / 2),
        "bend": bend,
        "roll": -rolls[:, 0],
        "twist": _wrapped(rolls[:, 0] - rolls[:, 1]),
        "arch": _wrapped(pitches[:, 0] - pitches[:, 1]),
    }
    channels = {"chest": level[:, 0], "hips": level[:, 1], "forward": -shift[:, 1], "left": shift[:, 0]}
    return channels | {name: np.degrees(angle) for name, angle in angles.items()}, yaws, rolls


def _head(anatomy: Anatomy, model: Array, chest_yaw: Array) -> dict[str, Array]:
    head, skeleton = player_of(anatomy).head, anatomy.skeleton
    if not head.bones:
        return {}
    turns = turns_from_rest(skeleton, model, head.bones)
    yaws, rolls = _yaw_and_roll(turns)
    pitches = -_pitch(turns, yaws, rolls)
    is_down = head.skin.lowest(model) < _TOUCHING * anatomy.hip_height
    is_lying = player_of(anatomy).trunk.floor(model)[:, 0] > 0.8 * trunk_ends(anatomy, model)[:, 0, 2]
    angles = {"head": pitches[:, -1] - head.droop * is_down, "turn": _wrapped(yaws[:, -1] - chest_yaw)}
    angles["tilt"] = -rolls[:, -1]
    if len(head.bones) > 1:
        neck = pitches[:, :-1].mean(1) - FOLLOWS_PITCH * chest_pitch(anatomy, model)
        angles["neck"] = neck * (~is_down | (np.abs(rolls[:, -1]) > _UPRIGHT))
    if anatomy.jaw is not None:
        angles["jaw"] = _own_pitch(anatomy, model, anatomy.jaw, head.bones[-1])
    for chain in filter(is_trunk, anatomy.danglers):
        base, tip = (-_own_pitch(anatomy, model, bone, head.bones[-1]) for bone in (chain[0], chain[-1]))
        angles |= {"trunk": base, "trunk_curl": tip - base}
    if ears := [chain[0] for chain in anatomy.danglers if not is_trunk(chain)]:
        axes = cross(normalize(hull_of(anatomy).links[ears]), -FORWARD)
        own = quat.to_vector(quat.multiply(quat.inverse(turns[:, -1:]), turns_from_rest(skeleton, model, ears)))
        angles["ears"] = dot(own, axes).sum(1) / (dot(axes, axes).sum() + TINY)
    down = {"graze": is_down & ~is_lying, "head_rest": is_down & is_lying}
    return down | {name: np.degrees(angle) for name, angle in angles.items()}


def _own_pitch(anatomy: Anatomy, model: Array, bone: int, against: int) -> Array:
    own, other = turns_from_rest(anatomy.skeleton, model, [bone, against]).swapaxes(0, 1)
    return quat.to_vector(quat.multiply(quat.inverse(other), own))[:, 0]


def _tail(anatomy: Anatomy, model: Array, yaw: Array, roll: Array) -> dict[str, Array]:
    if not anatomy.tail:
        return {}
    rest, along = hull_of(anatomy).links[list(anatomy.tail)], along_chain(anatomy.tail)
    frame = quat.inverse(euler(0.0, yaw, roll))[:, None]
    links = normalize(quat.rotate(quat.multiply(frame, turns_from_rest(anatomy.skeleton, model, anatomy.tail)), rest))
    lift = _wrapped(np.arctan2(links[..., 2], links[..., 1]) - np.arctan2(rest[:, 2], rest[:, 1]))
    lift += FOLLOWS_PITCH * np.outer(chest_pitch(anatomy, model), 1 - along)
    aside = np.arcsin(links[..., 0].clip(-1, 1)) - np.arcsin(normalize(rest)[:, 0].clip(-1, 1))
    lifted, turned = lift.sum(1) / (0.6 + 0.4 * along).sum(), aside.sum(1) / along.sum()
    return {"tail": np.degrees(lifted), "tail_turn": np.degrees(turned)}


def _foot(anatomy: Anatomy, model: Array, at: int, yaws: Array, rolls: Array, height: Array) -> list[dict[str, Any]]:
    """The settings of one foot in each key."""
    leg, size, footing = anatomy.legs[at], anatomy.hip_height, player_of(anatomy).legs.footing
    prints = footing.prints(model)
    moved, is_down = (prints.toe - footing.rest.toe)[:, at] / size, prints.height[:, at] < _TOUCHING * size
    turn = turns_from_rest(anatomy.skeleton, model, leg.foot)
    yaw, roll = yaws[:, at // 2], rolls[:, at // 2]
    is_placed = is_down & (height > _STANDING) & (length(quat.to_vector(turn)) < _UPRIGHT)
    links = np.diff(model[:, [*leg.segments, leg.foot], 4:], axis=1)
    links = quat.rotate(quat.inverse(euler(0.0, yaw, roll))[:, None], links)
    own, roles = np.degrees(np.arctan2(-links[..., 1], -links[..., 2])), segment_roles(anatomy, at)
    usual = _USUAL[at // 2]
    angles = [own[:, roles.index(r)] if r in roles else np.full(len(own), usual[r]) for r in (UPPER, LOWER, CANNON)]
    if CANNON not in roles:
        angles[CANNON] = angles[LOWER] if at < 2 else angles[UPPER]
    whole = links.sum(1)
    spread = np.degrees(np.arctan2(SIDES[at] * whole[:, 0], length(links).sum(1)))
    pitch, flat = np.degrees(_pitch(turn, yaw, roll)), np.degrees(_pitch(turn, 0 * yaw, 0 * roll))
    rows = []
    for key in range(len(model)):
        if is_placed[key]:
            out, back = moved[key].clip(-2, 2).round(2).tolist()
            foot = Foot(-back, out * int(SIDES[at]), pitch=round(flat[key]))
        else:
            upper, lower, cannon = (round(angle[key]) for angle in angles)
            foot = Foot(pitch=round(pitch[key]), angles=(upper, lower, cannon), spread=round(spread[key]))
        given: dict[str, Any] = asdict(foot) | {"free": not is_down[key]}
        rows.append({name: list(value) if name == "angles" else value for name, value in given.items() if value})
    return rows
