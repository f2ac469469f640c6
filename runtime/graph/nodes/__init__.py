# SPDX-License-Identifier: MIT
"""Every type of node. A new one needs a `Node`, an `Op`, and a place in this list."""

from ..node import Node
from .additive import Additive
from .blend_space import BlendSpace1D, BlendSpace2D
from .cross_fade import CrossFade
from .foot_lock import FootLock
from .foot_placement import FootPlacement
from .gaits import GaitSelector
from .give_way import GiveWay
from .leg_ik import LegIK
from .look_at import LookAt
from .machine import StateMachine
from .motion_slot import MotionSlot
from .one_shot import OneShot
from .player import ClipPlayer, Layer, RestPose
from .pose_grid import PoseGrid
from .slope import Slope
from .spine_bend import SpineBend
from .springs import Springs
from .stand import Stand
from .stride_warp import StrideWarp
from .toe_blend import ToeBlend
from .values import Asked, Choose, Compare, Component, Fade, Filter, Logic, Math, Remap
from .weight_shift import WeightShift

NODE_TYPES: dict[str, type[Node]] = {
    node.__name__: node
    for node in (
        ClipPlayer,
        GaitSelector,
        BlendSpace1D,
        BlendSpace2D,
        StrideWarp,
        Stand,
        SpineBend,
        WeightShift,
        Fade,
        Additive,
        ToeBlend,
        FootLock,
        Slope,
        FootPlacement,
        GiveWay,
        LegIK,
        Springs,
        Layer,
        RestPose,
        CrossFade,
        StateMachine,
        OneShot,
        MotionSlot,
        LookAt,
        PoseGrid,
        Filter,
        Remap,
        Math,
        Compare,
        Logic,
        Choose,
        Component,
        Asked,
    )
}
