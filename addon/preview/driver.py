"""One animal under an animator's hands: controls in, poses out. Nothing here touches Blender."""

import math
from collections.abc import Sequence
from typing import Literal

from ...runtime import TICK_RATE, Anatomy, Clip, Graph, Herd, Program, compile_graph
from ...runtime.arrays import GRAVITY, Array
from ...runtime.graph.nodes import GaitSelector
from ..authoring.graphs import GAITS, default_graph
from ..authoring.reverse import convert_clip, reverse_anatomy

Control = Literal["faster", "slower", "left", "right"]

TAP = 1.12
"""The ratio by which one press changes the speed."""
DOUBLING_TIME = 0.9
"""Seconds for which a control must be held to double or halve the speed."""
CRAWL, SPRINT = 0.5, 1.2
"""The speeds on offer, as shares of the slowest and of the fastest gait's own."""

# About a walk, a trot and a gallop, in units of sqrt(g * hip height).
_ANY_SPEEDS = (0.5, 1.0, 2.0)


class Driver:
    """The speed asked for holds until it is changed; steering lasts while its control is held."""

    def __init__(
        self, anatomy: Anatomy, clips: Sequence[Clip], reverse_chain: bool = False, graph: Graph | None = None
    ) -> None:
        self.anatomy = anatomy
        self.herd = Herd(_program(anatomy, clips, reverse_chain, graph))
        self.wanted_speed = 0.0
        self._held: set[Control] = set()

    def load(
        self, anatomy: Anatomy, clips: Sequence[Clip], reverse_chain: bool = False, graph: Graph | None = None
    ) -> None:
        """Carry on in mid-stride with other clips, legs or graph. One that does not compile changes nothing."""
        program, before = _program(anatomy, clips, reverse_chain, graph), self.herd.program.graph.parameters
        self.herd.load(program)
        for parameter in set(program.graph.parameters) - set(before):
            self.herd.set(parameter.name, bool(parameter.default) if parameter.kind == "bool" else parameter.default)
        self.anatomy = anatomy

    @property
    def gaits(self) -> list[str]:
        """Slowest first."""
        return list(self.herd.program.speeds)

    @property
    def gait(self) -> str | None:
        """The gait that is playing, or None while the animal stands."""
        program = self.herd.program
        if not (self.speed and program.speeds):
            return None
        selector = next((node for node in program.graph.nodes if node.name == GAITS), None)
        if isinstance(selector, GaitSelector) and GAITS in program.ops:
            index = self.herd.node_state(GAITS)["gait"][0]
            playing = selector.gaits[index].clip if index < len(selector.gaits) else ""
            return next((clip.gait or clip.name for clip in program.bank.clips if clip.name == playing), None)
        return min(program.speeds, key=lambda gait: abs(program.speeds[gait] - self.speed))

    @property
    def speed(self) -> float:
        return float(self.herd.speeds[0])

    @property
    def poses(self) -> Array:
        """`[1, bone, 7]` local poses of the game skeleton, whichever skeleton the graph plays on."""
        played, shown = self.herd.program.anatomy.skeleton, self.anatomy.skeleton
        if played is shown:
            return self.herd.poses
        order = [played.index(name) for name in shown.names]
        return shown.to_local(played.to_model(self.herd.poses)[:, order])

    def press(self, control: Control) -> None:
        if control not in self._held:
            self._held.add(control)
            self._scale_speed({"faster": TAP, "slower": 1 / TAP}.get(control, 1.0))

    def release(self, control: Control) -> None:
        self._held.discard(control)

    def release_all(self) -> None:
        self._held.clear()

    def choose_gait(self, index: int) -> None:
        """Go at the speed that one of `gaits` was made for. Past the last gait, that is the fastest."""
        speeds = self._speeds()
        self.wanted_speed = speeds[min(index, len(speeds) - 1)]

    def stop(self) -> None:
        self.release_all()
        self.wanted_speed = 0.0

    def advance(self, seconds: float) -> None:
        """Play on. Controls act once a tick, so the motion is the same however the time is divided."""
        whole, part = divmod(seconds * TICK_RATE, 1)
        for share in [1.0] * int(whole) + [part]:
            self.herd.move(self.wanted_speed, self._axis("left", "right"))
            if self.herd.advance(share / TICK_RATE):
                self._scale_speed(math.exp2(self._axis("faster", "slower") / (DOUBLING_TIME * TICK_RATE)))

    def _speeds(self) -> list[float]:
        """A graph with no gait in it can still be given speeds that suit the animal."""
        unit = math.sqrt(GRAVITY * self.anatomy.hip_height)
        return list(self.herd.program.speeds.values()) or [unit * share for share in _ANY_SPEEDS]

    def _axis(self, positive: Control, negative: Control) -> int:
        return (positive in self._held) - (negative in self._held)

    def _scale_speed(self, ratio: float) -> None:
        speeds = self._speeds()
        wanted = min(self.wanted_speed * ratio, SPRINT * max(speeds))
        if not wanted and ratio > 1:
            wanted = min(speeds)
        self.wanted_speed = wanted if wanted >= CRAWL * min(speeds) else 0.0


def _program(anatomy: Anatomy, clips: Sequence[Clip], reverse_chain: bool, graph: Graph | None) -> Program:
    if reverse_chain:
        reverse = reverse_anatomy(anatomy)
        anatomy, clips = reverse, [convert_clip(clip, anatomy, reverse) for clip in clips]
    return compile_graph(graph or default_graph(clips), anatomy, clips)
