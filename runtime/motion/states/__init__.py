# SPDX-License-Identifier: MIT
"""The motion states, which move each animal's root. `base.py` says how to add one."""

import numpy as np

from ...errors import FootfallError
from ...graph.definition import Graph
from ...graph.node import Context, GraphError
from ...graph.nodes import FootLock, FootPlacement, GiveWay, LegIK, LookAt, MotionSlot, Slope
from ..incline import Incline
from ..root_motion import RootMotion
from ..steering import Steered
from .airborne import Airborne
from .animated import Animated
from .attached import Attached
from .base import MotionState, StateContext
from .fallen import Blasted, GettingUp, Jolted, Limp
from .jump import Jump
from .machine import Machine
from .walking import Procedural, Pushed, Recovering

STATE_TYPES: tuple[type[MotionState], ...] = (
    Procedural,
    Pushed,
    Recovering,
    Animated,
    Jump,
    Airborne,
    Attached,
    Jolted,
    Limp,
    Blasted,
    GettingUp,
)
"""A herd's `state` array indexes this."""

_STAGE_OF = {LookAt: "aim", Slope: "slope", FootPlacement: "terrain", GiveWay: "terrain", FootLock: "ik", LegIK: "ik"}


def compile_states(graph: Graph, context: Context, steered: Steered) -> Machine:
    slots = [node for node in context.nodes.values() if isinstance(node, MotionSlot)]
    if len(slots) > 1:
        raise GraphError(slots[1].name, f"a graph has one motion slot, and '{slots[0].name}' is that. Merge them.")
    rows = [row for slot in slots for row in slot.clips]
    roles = {row.role: np.array([context.indices[r.clip] for r in rows if r.role == row.role]) for row in rows}
    anatomy, bank = context.anatomy, context.bank
    shared = StateContext(graph, anatomy, bank, roles, RootMotion(bank.clips), steered, Incline(anatomy))
    stages = {name: _STAGE_OF[type(node)] for name, node in context.nodes.items() if type(node) in _STAGE_OF}
    try:
        return Machine(shared, [state(shared) for state in STATE_TYPES], stages)
    except FootfallError as error:
        raise GraphError(slots[0].name if slots else graph.output, str(error)) from error
