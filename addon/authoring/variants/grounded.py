"""The grounded variant of a clip: what the animal settles into if it stops on that frame."""

from dataclasses import replace

import numpy as np

from ....runtime import quat, rigid
from ....runtime.anatomy import Anatomy
from ....runtime.arrays import TINY, UP, Array, length, normalize, smoothstep
from ....runtime.channels import Channel, bone_scales
from ....runtime.clip import ALWAYS_DOWN, Clip
from ....runtime.scaling import from_inherited, to_inherited
from ..posing.body import raised, trunk_ends, turns_from_rest
from ..posing.feet import Footing, Prints, footing_of
from ..signals.smoothing import envelope
from ..timing.travel import headings

SETTLE = 0.025
"""Hip heights that the body comes down, at the least."""
# The height, in hip heights, from which a foot counts as wholly in the air.
_AIRBORNE = 0.06
# In beats: how gradually it comes to count as down. A folded foot that snapped between the two would jolt the body.
_TOUCH_DOWN = 0.1
_EXTENSION = 0.965
# Rather than squat lower than this share of a leg's height, the animal draws in a far-flung foot.
_DEEPEST_DROP = 0.4
# A bone that is scaled to less than this along some axis hides its skin.
_HIDDEN = 0.05


def grounded(anatomy: Anatomy, clip: Clip, settle: float = SETTLE) -> Clip:
    """`clip` with the same timing and foot positions, every foot flat on the ground, and the body lower.

    Each curve stands still, so that the animal does not stop in the middle of a blink.
    """
    skeleton, footing = anatomy.skeleton, footing_of(anatomy, steady=True)
    curves = {channel: _settled(anatomy, channel, values) for channel, values in clip.curves.items()}
    local = to_inherited(skeleton, clip.poses.astype(np.float64), clip.scales)
    local = from_inherited(skeleton, local, bone_scales(curves, len(skeleton)))
    root = _ground_level(local[:, 0])
    local[:, anatomy.body] = rigid.compose(rigid.relative(root, local[:, 0]), local[:, anatomy.body])
    local[:, 0] = rigid.IDENTITY
    model = skeleton.to_model(local)
    now = footing.prints(model)
    touching = 1 - smoothstep(now.height / (_AIRBORNE * anatomy.hip_height))
    airborne = (1 - envelope(touching, _TOUCH_DOWN * anatomy.beat * clip.fps, clip.loop)).clip(0, 1)

    # A foot that is down keeps its toe where it is. One in the air comes straight down from the ankle.
    yaw = quat.about(UP, headings(turns_from_rest(skeleton, model, anatomy.feet)))
    rest_toe = np.pad(footing.rest.toe[0], [(0, 0), (0, 1)]) - skeleton.model_rest[anatomy.feet, 4:]
    under_ankle = (model[:, anatomy.feet, 4:] + quat.rotate(yaw, rest_toe))[..., :2]
    toe = now.toe + airborne[..., None] * (under_ankle - now.toe)
    prints = Prints(toe, np.zeros_like(now.height), quat.multiply(yaw, footing.rest.rotation))

    local = _lowered(footing, _unfolded(anatomy, local, airborne), prints, settle)
    local = footing.plant(local, _drawn_in(footing, skeleton.to_model(local), prints))
    local[:, 0] = root
    return replace(
        clip,
        name=f"{clip.name}_grounded",
        poses=local,
        curves=curves,
        holds={channel: held for channel, held in clip.holds.items() if channel not in curves},
        contacts=ALWAYS_DOWN,
        events=(),
        origin="grounded",
        source=clip.name,
        recipe={"kind": "grounded", "settle": settle},
    )


def _settled(anatomy: Anatomy, channel: Channel, values: Array) -> Array:
    """A curve that keeps the nearest of its `values` to rest. A part that is mostly hidden stays hidden."""
    sizes = np.abs(values).min(1)
    if channel.kind == "scale" and np.median(sizes) < _HIDDEN:
        frame = sizes.argmin()
    else:
        frame = length(values - channel.at_rest(anatomy.shapes)).argmin()
    return np.tile(values[frame], (len(values), 1))


def _ground_level(root: Array) -> Array:
    """Root transforms without their height and tilt, which belong to the body."""
    return rigid.make(quat.about(UP, headings(root)), root[:, 4:] * [1, 1, 0])


def _unfolded(anatomy: Anatomy, local: Array, airborne: Array) -> Array:
    """Lifted legs return to their standing shape, and all toes lie flat."""
    rest, local = anatomy.skeleton.rest, local.copy()
    for foot, leg in enumerate(anatomy.legs):
        segments, toes = list(leg.segments), list(leg.toes)
        local[:, segments, :4] = quat.blend(local[:, segments, :4], rest[segments, :4], airborne[:, foot, None])
        local[:, toes] = rest[toes]
    return local


def _lowered(footing: Footing, local: Array, prints: Prints, settle: float) -> Array:
    """Each end of the body comes down by `settle`, or as far as its feet need."""
    anatomy = footing.anatomy
    least = settle * anatomy.hip_height
    for _ in range(2):
        model = anatomy.skeleton.to_model(local)
        tops = model[:, anatomy.tops, 4:]
        need = footing.shortfall(model, footing.ankles(model, prints), footing.extension_limit(_EXTENSION))
        need = np.minimum(need, tops[..., 2] - (1 - _DEEPEST_DROP) * anatomy.skeleton.model_rest[anatomy.tops, 6])
        blur = 0.006 * anatomy.hip_height
        drop = blur * np.logaddexp(least / blur, np.logaddexp(need[:, ::2] / blur, need[:, 1::2] / blur))
        local = raised(anatomy, local, trunk_ends(anatomy, model), -drop)
        least = 0.0
    return local


def _drawn_in(footing: Footing, model: Array, prints: Prints) -> Prints:
    """`prints`, with any foot that is still out of reach moved along the ground towards its leg."""
    offset = footing.ankles(model, prints)[..., 4:] - model[:, footing.anatomy.tops, 4:]
    radius = np.sqrt(np.maximum((0.995 * footing.span(model)) ** 2 - offset[..., 2] ** 2, TINY))
    excess = np.maximum(length(offset[..., :2]) - radius, 0)
    return replace(prints, toe=prints.toe - normalize(offset[..., :2]) * excess[..., None])
