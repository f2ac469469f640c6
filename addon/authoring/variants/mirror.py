"""A clip with left and right exchanged."""

import re
from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import Array, length
from ....runtime.channels import Channel, Channels
from ....runtime.clip import Clip
from ..gaits.patterns import MIRRORED_FEET
from ..posing.body import aimed, along_axes_of, turns_from_rest
from ..posing.feet import Prints, footing_of

_FLIP_POINT = np.array([-1, 1, 1])
_FLIP_TURN = np.array([1, 1, -1, -1])
# Bones whose mirrored rest positions are farther apart than this many hip heights are no pair.
_PAIR_TOLERANCE = 0.1
_SIDES = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}
_SIDES |= {right: left for left, right in _SIDES.items()}
_SIDE_WORDS = re.compile(r"(?<![a-zA-Z])(left|right)(?![a-z])|(Left|Right)(?![a-z])")
# Also as in `blink.L`, `l_brow`, `BlinkR` and `SNARL_LEFT`.
_SIDE_MARKS = re.compile(rf"{_SIDE_WORDS.pattern}|LEFT|RIGHT|(?<![a-zA-Z])[lr](?![a-z])|(?<![A-Z])[LR](?![a-z])")


def mirrored(anatomy: Anatomy, clip: Clip) -> Clip:
    """`clip` as a mirror shows it. Feet land on the mirrored spots even where the rig is not quite symmetric."""
    skeleton, twins = anatomy.skeleton, _twins(anatomy)
    local = clip.poses.astype(np.float64)
    root = local[:, 0] * np.concatenate([_FLIP_TURN, _FLIP_POINT])
    local[:, 0] = rigid.IDENTITY
    model = skeleton.to_model(local)

    bones = np.arange(1, len(skeleton))
    result = aimed(anatomy, local, bones.tolist(), turns_from_rest(skeleton, model, twins[bones]) * _FLIP_TURN)
    parents = skeleton.model_rest[skeleton.parents[bones], :4]
    slides = quat.rotate(parents, local[:, bones, 4:] - skeleton.rest[bones, 4:])[:, twins[bones] - 1] * _FLIP_POINT
    result[:, bones, 4:] = skeleton.rest[bones, 4:] + quat.rotate(quat.inverse(parents), slides)

    footing = footing_of(anatomy)
    prints = footing.prints(model)
    rotation = skeleton.to_model(result)[:, anatomy.feet, :4]
    wanted = Prints(prints.toe[:, MIRRORED_FEET] * [-1, 1], prints.height[:, MIRRORED_FEET], rotation)
    result = footing.plant(result, wanted)
    result[:, 0] = root
    name, turns = _other_side(clip.name), skeleton.model_rest[:, :4]
    return replace(
        clip,
        name=f"{name}_mirrored" if name == clip.name else name,
        poses=result,
        curves={
            channel: along_axes_of(values, turns[twins[channel.target]], turns[channel.target], is_mirrored=True)
            if channel.kind == "scale"
            else values
            for channel, values in _exchanged(anatomy, twins, clip.curves).items()
        },
        holds=_exchanged(anatomy, twins, clip.holds),
        velocity=(0.0 - clip.velocity[0], clip.velocity[1]),
        turn_rate=0.0 - clip.turn_rate,
        contacts=tuple(clip.contacts[foot] for foot in MIRRORED_FEET),
        events=tuple((phase, _other_side(event)) for phase, event in clip.events),
        variant=_other_side(clip.variant) if clip.variant and clip.variant != _other_side(clip.variant) else "mirrored",
        origin="generated" if clip.origin in ("original", "repaired") else clip.origin,
        source=clip.name,
        recipe={"kind": "mirror"},
    )


def _other_side(words: str, sides: re.Pattern[str] = _SIDE_WORDS) -> str:
    return sides.sub(lambda found: _SIDES[found[0]], words)


def _exchanged(anatomy: Anatomy, twins: Array, channels: Channels) -> dict[Channel, Array]:
    """Each bone takes its twin's `channels`, and each shape key those of the one named for the other side."""
    exchanged = {}
    for (kind, target), values in channels.items():
        if isinstance(target, str):
            other = _other_side(target, _SIDE_MARKS)
            exchanged[Channel(kind, other if other in anatomy.shapes else target)] = values
        else:
            exchanged |= {Channel(kind, int(bone)): values for bone in np.flatnonzero(twins == target)}
    return exchanged


def _twins(anatomy: Anatomy) -> Array:
    """`[bone]` each bone's partner on the other side; itself on the midline or where it has none."""
    skeleton = anatomy.skeleton
    twins = np.arange(len(skeleton))
    known = np.zeros(len(skeleton), bool)
    known[[0, *anatomy.spine, *anatomy.neck, *anatomy.tail]] = True
    for leg, foot in zip(anatomy.legs, MIRRORED_FEET, strict=True):
        other = anatomy.legs[foot]
        pairs = [(leg.girdle, other.girdle), (leg.foot, other.foot), (leg.target, other.target)]
        for mine, theirs in (*pairs, *zip(leg.segments, other.segments), *zip(leg.toes, other.toes)):  # noqa: B905
            if mine is not None and theirs is not None:
                twins[mine], known[mine] = theirs, True

    # Parents come first, so a bone's partner is among the children of its parent's.
    points = skeleton.model_rest[:, 4:]
    for bone in np.flatnonzero(~known):
        others = np.flatnonzero((skeleton.parents == twins[skeleton.parents[bone]]) & ~known)
        gaps = length(points[others] - points[bone] * _FLIP_POINT) + 1e-6 * (others != bone)
        if len(others) and gaps.min() < _PAIR_TOLERANCE * anatomy.hip_height:
            twins[bone] = others[gaps.argmin()]
    return twins
