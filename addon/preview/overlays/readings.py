"""What the first animal of a herd is doing, in the words and numbers that the overlays show."""

from ....runtime import Herd
from ....runtime.graph.node import PoseOp
from ....runtime.graph.nodes import Fade, GaitSelector, Slope
from ....runtime.motion.states.walking import Procedural, Pushed
from ...authoring.graph.default_graph import GAITS


def gait_of(herd: Herd) -> str | None:
    """The gait that is playing, or None while the animal stands."""
    program, speed = herd.program, float(herd.speeds[0])
    if not (speed and program.speeds):
        return None
    if speed < 0:
        return "backward"
    selector = next((node for node in program.graph.nodes if node.name == GAITS), None)
    if isinstance(selector, GaitSelector) and GAITS in program.ops:
        index = herd.node_state(GAITS)["gait"][0]
        playing = selector.gaits[index].clip if index < len(selector.gaits) else ""
        return next((clip.gait or clip.name for clip in program.bank.clips if clip.name == playing), None)
    return min(program.speeds, key=lambda gait: abs(program.speeds[gait] - speed))


def state_of(herd: Herd) -> str:
    """The motion state if it is not walking, or else the action under way, or else the gait."""
    if (motion := str(herd.motion_states[0])) not in {Procedural.name, Pushed.name}:
        return motion
    acting = next((name for name, who in herd.state["performing"].items() if who[0]), None)
    return acting or gait_of(herd) or ("turning" if herd.state["motion"]["turn_rate"][0] else "standing")


def weights_of(herd: Herd) -> tuple[tuple[str, float], ...]:
    """Of gaits, fades and the nodes that start a pose. A node that only changes one always counts in full."""
    weights: list[tuple[str, float]] = []
    for node in herd.program.graph.nodes:
        op = herd.program.ops.get(node.name)
        if op and isinstance(node, GaitSelector):
            weights += _gait_weights(herd, node)
        elif op and isinstance(node, Fade):
            weights.append((node.name, float(herd.node_state(node.name)["progress"][0])))
        elif isinstance(op, PoseOp) and op.bypass is None:
            weights.append((node.name, float(herd.weight(node.name)[0])))
    return tuple(weights)


def method_of(herd: Herd) -> str | None:
    """How the graph meets uneven ground, if it does."""
    return next((node.method for node in herd.program.graph.nodes if isinstance(node, Slope)), None)


def _gait_weights(herd: Herd, selector: GaitSelector) -> list[tuple[str, float]]:
    progress = herd.node_state(selector.name)["progress"][0]
    shares = progress / progress.sum() * herd.weight(selector.name)[0]
    # After one cycle for each gait come the other leads, the backward gait and the turns on the spot.
    names = [gait.clip for gait in selector.gaits]
    others = [("other cycles", float(shares[len(names) :].sum()))] * (len(shares) > len(names))
    return [*zip(names, shares.tolist(), strict=False), *others]
