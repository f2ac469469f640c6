"""Every type of node. A new one needs a `Node`, an `Op`, and a place in this list."""

from ..node import Node
from .additive import Additive
from .blend_space import BlendSpace1D, BlendSpace2D
from .fade import Fade
from .foot_lock import FootLock
from .gaits import GaitSelector
from .leg_ik import LegIK
from .player import ClipPlayer
from .spine_bend import SpineBend
from .stride_warp import StrideWarp
from .toe_blend import ToeBlend

NODE_TYPES: dict[str, type[Node]] = {
    node.__name__: node
    for node in (
        ClipPlayer,
        GaitSelector,
        BlendSpace1D,
        BlendSpace2D,
        StrideWarp,
        SpineBend,
        Fade,
        Additive,
        ToeBlend,
        FootLock,
        LegIK,
    )
}
