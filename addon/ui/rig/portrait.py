"""A small picture of the game rig with its detected parts in colour, for the Rig panel."""

import bpy.utils.previews
import numpy as np
from bpy.types import UILayout

from ....runtime.anatomy import FEET, Anatomy
from ....runtime.arrays import Array
from ...preview.hooks import Hooks
from ...preview.overlays import parts
from ...scene.bulk import positions
from ...scene.game_rig import GameRig, build_stamp

CLASSES = ()
_SIZE = 192  # pixels
_MOST_VERTICES = 1500
# Right and up on the picture: from the animal's left, a little ahead and above, so that all four legs show.
_VIEW = np.array([[0.5, 0.866, 0.0], [-0.27, 0.16, 0.95]]).T
_SKIN = (0.62, 0.62, 0.62, 0.4)
_icons: list[bpy.utils.previews.ImagePreviewCollection] = []


def draw_portrait(layout: UILayout, rig: GameRig) -> None:
    icons, key = _icons[-1], build_stamp(rig.anatomy)
    if key not in icons:
        skin = np.concatenate([np.zeros((0, 3)), *(positions(mesh.data) for mesh in rig.meshes)])
        icon = icons.new(key)
        icon.image_size = _SIZE, _SIZE
        icon.image_pixels_float.foreach_set(portrait(rig.anatomy, skin[:: 1 + len(skin) // _MOST_VERTICES]).ravel())
    layout.template_icon(icons[key].icon_id, scale=6)


def portrait(anatomy: Anatomy, skin: Array) -> Array:
    """`[row, column, 4]` premultiplied pixels, bottom row first. `skin` is `[vertex, 3]`."""
    joints, soles = anatomy.skeleton.model_rest[:, 4:], anatomy.soles.points.mean(1)
    head = [] if anatomy.head is None else [anatomy.head]
    legs = [
        (np.vstack([joints[[*leg.segments, leg.foot, *leg.toes]], sole]), parts.FOOT_COLOURS[foot])
        for foot, leg, sole in zip(FEET, anatomy.legs, soles, strict=True)
    ]
    body = [
        (joints[[*anatomy.spine, *(*anatomy.neck, *head)[:1]]], parts.SPINE),
        (joints[[*anatomy.neck, *head]], parts.NECK),
        (joints[list(anatomy.tail)], parts.TAIL),
    ]
    everything = np.vstack([skin, joints[1:], soles]) @ _VIEW
    middle, scale = (everything.min(0) + everything.max(0)) / 2, 0.94 * _SIZE / np.ptp(everything, axis=0).max()
    pixels = np.zeros((_SIZE, _SIZE, 4), np.float32)

    def dab(points: Array, colour: tuple[float, ...], radius: int) -> None:
        disc = np.argwhere(np.hypot(*np.indices((2 * radius + 1,) * 2) - radius) <= radius + 0.3) - radius
        x, y = (((points @ _VIEW - middle) * scale + _SIZE / 2).astype(int)[:, None] + disc).clip(0, _SIZE - 1).T
        pixels[y, x] = np.multiply(colour, (colour[3],) * 3 + (1,))

    dab(skin, _SKIN, 3)
    for chain, colour in (*legs[1::2], *body, *legs[::2]):
        dab(np.linspace(chain[:-1], chain[1:], _SIZE // 4).reshape(-1, 3), colour, 1)
        dab(chain, colour, 3)
    dab(joints[head], parts.HEAD, 5)
    return pixels


def register(hooks: Hooks) -> None:
    _icons.append(bpy.utils.previews.new())
    hooks.callback(lambda: bpy.utils.previews.remove(_icons.pop()))
