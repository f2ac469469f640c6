"""The part of a graph that blends clips, as a tree of the few kinds of node that every engine has."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ....runtime import Clip, FootfallError, Program
from ....runtime.graph import nodes
from ....runtime.graph.masks import Part, bone_weights
from ....runtime.graph.node import Node, sockets
from ....runtime.graph.nodes.gaits import Gait
from ....runtime.graph.stance import IDLE_BLEND
from .cycles import gaits_of, idle_of
from .description import Actions, Blend, Mask, Play, Pose, Space, Stance, Variant
from .modifiers import MODIFIED

_HALF = 0.5
_Space = nodes.BlendSpace1D | nodes.BlendSpace2D


class TreeReader:
    """Reads one program. What it could not read as it is, it tells in `notes`."""

    def __init__(self, program: Program, still: str, engine: str, clips: Iterable[Clip]) -> None:
        self._program, self._still, self._engine = program, still, engine
        self._nodes = {node.name: node for node in program.graph.nodes if node.name in program.ops}
        self._clips = {clip.name: clip for clip in clips}
        self._gaits: str | None = None
        self._selector = next((n for n in self._nodes.values() if isinstance(n, nodes.GaitSelector)), None)
        self.stand: nodes.Stand | None = None
        """The node that became the tree's `Stance`."""
        self.actions: list[str] = []
        """The names that the tree answers to."""
        self.notes: list[str] = []

    def read(self) -> Pose:
        pose = self._pose(self._program.graph.output)
        if self._gaits is None:
            raise FootfallError("A character needs gaits, and the graph plays none. Link a Gait Selector into it.")
        return pose or self._standing("Still")

    def _note(self, node: Node, instead: str) -> None:
        if (note := f"No {self._engine} form for '{node.name}': {instead}.") not in self.notes:
            self.notes.append(note)

    def _standing(self, name: str) -> Play:
        return Play(name, self._still)

    def _full(self, name: str) -> Pose:
        return self._pose(name) or self._standing(name)

    def _pose(self, name: str) -> Pose | None:
        """None for a node that shows nothing."""
        match node := self._nodes[name]:
            case nodes.ClipPlayer():
                return Play(name, node.clip, node.rate)
            case nodes.RestPose():
                return self._standing(name)
            case nodes.GaitSelector():
                return self._gait_choice(node)
            case nodes.BlendSpace1D() | nodes.BlendSpace2D():
                return self._space(node)
            case nodes.Stand():
                return self._stance(node)
            case nodes.OneShot():
                return self._actions(node)
            case nodes.Layer():
                adds = bool(self._clips[node.clip].reference)
                return self._blend(node, self._full(node.base), Play(node.clip, node.clip, node.rate), adds)
            case nodes.Additive():
                return self._blend(node, self._full(node.base), self._pose(node.additive), adds=True)
            case nodes.CrossFade():
                return self._blend(node, self._full(node.base), self._pose(node.other), adds=False)
        inputs = [link for _, kind, link in sockets(node) if kind == "pose"]
        if isinstance(node, MODIFIED):
            return self._pose(inputs[0])
        if not inputs:
            self._note(node, "it is left out")
            return None
        shown = next((link for link in inputs if self._has_gaits(link)), inputs[0])
        self._note(node, f"'{shown}' plays in its place")
        return self._pose(shown)

    def _has_gaits(self, name: str) -> bool:
        found = [name]
        for each in found:
            found += {link for _, kind, link in sockets(self._nodes[each]) if kind == "pose"} - {*found}
        return any(isinstance(self._nodes[each], nodes.GaitSelector | _Space) for each in found)

    def _blend(
        self, node: nodes.Layer | nodes.Additive | nodes.CrossFade, base: Pose, other: Pose | None, adds: bool
    ) -> Pose:
        if other is None:
            return base
        if adds and getattr(node, "space", "local") == "model":
            self._note(node, "it is added about each bone's own axes, and not the animal's")
        return Blend(node.name, base, other, node.weight, adds, self._mask(node, node.mask))

    def _mask(self, node: Node, parts: tuple[Part, ...]) -> Mask:
        anatomy = self._program.anatomy
        weights = bone_weights(anatomy, parts)
        if (weights % 1).any():
            self._note(node, "its mask takes in whole each bone of half weight or more, and leaves out the others")
        return tuple(anatomy.skeleton.names[bone] for bone in np.flatnonzero(weights >= _HALF)) if parts else None

    def _gait_choice(self, node: nodes.GaitSelector) -> Pose | None:
        if self._gaits is not None:
            self._note(node, f"a character plays its gaits in one place, which is the first use of '{self._gaits}'")
            return None
        self._gaits, rows = node.name, []
        for row in node.gaits:
            if isinstance(space := self._nodes.get(row.space or ""), _Space):
                self._note(space, f"'{row.clip}' plays at all its speeds, with a longer or a shorter stride")
                grounded = next((sample.grounded for sample in space.samples if sample.clip == row.clip), None)
                rows.append(replace(row, space=None, grounded=row.grounded or grounded))
            else:
                rows.append(row)
        warps = (n for n in self._nodes.values() if isinstance(n, nodes.StrideWarp) and n.gaits == node.name)
        clips = list(self._program.bank.clips)
        return gaits_of(replace(node, gaits=tuple(rows)), next(warps, None), self._program.anatomy, clips)

    def _space(self, node: _Space) -> Pose | None:
        samples = sorted(node.samples, key=lambda sample: sample.x)
        if isinstance(node, nodes.BlendSpace2D):
            y = min((sample.y for sample in node.samples), key=abs)
            samples = [sample for sample in samples if getattr(sample, "y", y) == y]
            self._note(node, f"only its row at Y = {y:g} plays")
        by_speed = {clip.speed: s for s in samples if (clip := self._clips[s.clip]).velocity[1] < 0}
        if self._selector or self._gaits or not by_speed:
            if by_speed:
                self._note(node, "its clips blend at their own rates, whatever the animal's speed")
            return Space(node.name, node.x, tuple((sample.x, sample.clip) for sample in samples))
        self._note(node, "its travelling clips play one at a time, as gaits that are chosen by speed")
        speeds = sorted(by_speed)
        starts = [0.0, *((slower * faster) ** 0.5 for slower, faster in pairwise(speeds))]
        rows = (Gait(by_speed[s].clip, by_speed[s].grounded, start) for s, start in zip(speeds, starts, strict=True))
        return self._gait_choice(nodes.GaitSelector(node.name, tuple(rows), node.speed, node.grounding))

    def _stance(self, node: nodes.Stand) -> Pose | None:
        base, anatomy = self._full(node.pose), self._program.anatomy
        if node.frozen:
            return base
        if self.stand:
            self._note(node, f"a character has one stance, which is '{self.stand.name}'")
            return base
        self.stand, rows = node, [(idle.clip, idle.chance) for idle in node.idles] or [(self._still, 1.0)]
        idles = tuple(idle_of(anatomy, self._clips[clip], chance) for clip, chance in rows)
        times = node.wait, node.rise, node.leave, node.every, IDLE_BLEND * anatomy.beat
        return Stance(node.name, base, idles, node.speed, *times)

    def _actions(self, node: nodes.OneShot) -> Pose:
        variants = tuple(
            Variant(
                row.action, row.clip, row.loop or "", row.leave or "", row.after, row.chance, row.standing, row.stays
            )
            for row in node.variants
        )
        anatomy, adds = self._program.anatomy, bool(self._clips[node.variants[0].clip].reference)
        moves_feet = not adds and bool((bone_weights(anatomy, node.mask)[anatomy.feet] >= _HALF).any())
        self.actions += self._program.ops[node.name].actions
        times = node.fade_in, node.fade_out, node.settle
        return Actions(
            node.name, self._full(node.base), variants, *times, adds, self._mask(node, node.mask), moves_feet
        )
