"""Clips that lead from the stance into a gait and back, recorded from the runtime with the travel on the root."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ....runtime import TICK_RATE, Anatomy, Clip, FootfallError, Herd, compile_graph, rigid
from ....runtime.arrays import Array, smoothstep
from ....runtime.control.take import Frame, tick_clip
from ....runtime.parsing import known
from ..gaits import GaitRecipe, generate_gait
from ..gaits.species import Species
from ..memo import Memo
from ..rig.essentials import Essentials, essentials_of
from ..timing.travel import in_place
from ..variants.grounded import grounded
from .default_graph import GAITS, STAND, gaited_graph
from .gait_set import goes_forward, species_of

PARTS = ("start", "stop")
"""Each is the `variant` of its clips, and the `kind` of their recipes."""

# A gait on the way is at most this share as fast as the one that the clip is for.
_SLOWER = 0.7
# In strides: how long each takes to join the gait's own poses. A stop comes out of a steady run, which matches them.
_JOIN = {"start": 0.75, "stop": 0.01}
# In units of gravity: a surge that the join can hide.
_CALM = 0.12
# It runs steadily before the stop, for the shorter of these.
_STEADY_STRIDES, _STEADY_BEATS = 2, 4
_LONGEST = 120  # seconds

_pairs, _usual_gaits = Memo[dict[str, Clip]](), Memo[dict[str, Clip]]()


def start_or_stop(anatomy: Anatomy, gait: Clip, part: str) -> Clip:
    """A `start` goes from the neutral pose to the first frame of `gait`, and a `stop` from there back to it.

    Both pass through the species' slower gaits.
    """
    part = known(part, PARTS, "part")
    return _pairs.get("latest", (anatomy, gait), lambda: _start_and_stop(anatomy, gait))[part]


def _start_and_stop(anatomy: Anatomy, gait: Clip) -> dict[str, Clip]:
    """Both are cut from one run."""
    loop = in_place(anatomy, gait)
    if loop.reference or loop.origin == "grounded" or not goes_forward(loop):
        raise FootfallError(f"Clip '{gait.name}' is not a loop that travels forward. Choose a walk or another gait.")
    slower = _slower_gaits(anatomy, loop)
    essentials = Essentials(anatomy, [loop, *slower])
    anatomy = essentials.anatomy
    run = _Run(anatomy, essentials.reduced(loop), list(map(essentials.reduced, slower)))
    run.herd.move(loop.speed)
    run.until(run.is_under_way)
    steady = max(min(_STEADY_STRIDES, _STEADY_BEATS * anatomy.beat / loop.duration), _JOIN["start"] / 2)
    first, last = (math.ceil(run.strides[-1] + more) for more in (_JOIN["start"] / 2, steady))
    at_seam = run.until_stride(first)
    start = _cut(anatomy, run, gait, "start", (first, at_seam))
    at_seam = run.until_stride(last)
    run.herd.stop()
    run.until(run.stands)
    stop = _cut(anatomy, run, gait, "stop", (last, at_seam))
    return {"start": essentials.completed(start), "stop": essentials.completed(stop)}


def _cut(anatomy: Anatomy, run: "_Run", gait: Clip, part: str, join: tuple[int, float]) -> Clip:
    """`join` is where the clip meets the gait, in strides and in seconds of `run`."""
    loop, (seam, at_seam) = run.loop, join
    ticks = tick_clip(anatomy, run.frames)
    frames = math.ceil((at_seam if part == "start" else ticks.duration - at_seam) * gait.fps)
    seconds = at_seam + (np.arange(frames + 1) - frames * (part == "start")) / gait.fps
    clip = _between(ticks, seconds / ticks.duration)
    strides = np.interp(seconds * TICK_RATE, np.arange(len(run.strides)), run.strides) - seam
    away = np.maximum(np.abs(strides), np.abs(seconds - at_seam) / loop.duration)
    poses = rigid.blend(clip.poses, loop.sample(strides % 1), smoothstep(1 - away / _JOIN[part])[:, None])
    poses[:, 0] = rigid.relative(clip.poses[0, 0], clip.poses[:, 0])
    return replace(
        clip,
        name=f"{gait.name}_{part}",
        poses=anatomy.with_targets(poses),
        fps=gait.fps,
        variant=part,
        source=gait.name,
        recipe={"kind": part},
        kind="one_shot",
    )


def _slower_gaits(anatomy: Anatomy, loop: Clip) -> list[Clip]:
    species = species_of(anatomy, [loop])
    usual = _usual_gaits.get("latest", (anatomy, species), lambda: _default_gaits(anatomy, species))
    return [
        replace(clip, name=f"{loop.name} {name}") for name, clip in usual.items() if clip.speed < _SLOWER * loop.speed
    ]


def _default_gaits(anatomy: Anatomy, species: Species) -> dict[str, Clip]:
    essentials = essentials_of(anatomy)
    recipes = (GaitRecipe(name, species) for name in species.default_gaits)
    return {recipe.gait: essentials.completed(generate_gait(essentials.anatomy, recipe)) for recipe in recipes}


class _Run:
    """One animal, recorded tick by tick."""

    def __init__(self, anatomy: Anatomy, loop: Clip, slower: list[Clip]) -> None:
        gaits = [*slower, replace(loop, gait=loop.gait or "gait", variant=None, origin="generated", recipe={})]
        clips = [*gaits, grounded(anatomy, min(gaits, key=lambda clip: clip.speed))]
        self.herd = Herd(compile_graph(gaited_graph(clips, anatomy.gravity), anatomy, clips))
        self.loop, self._row = loop, len(gaits) - 1
        self.frames = [Frame.of(self.herd, 0)]
        self.strides = [0.0]
        """At each tick, the phase of `loop`, which does not wrap."""

    def until(self, is_over: Callable[[], bool]) -> None:
        while not is_over():
            if self.herd.time > _LONGEST:
                raise FootfallError(f"Clip '{self.loop.name}' takes too long to start or stop. Check its speed.")
            self.herd.step()
            self.frames.append(Frame.of(self.herd, 0))
            phase = self.herd.node_state(GAITS)["phases"][0, self._row]
            self.strides.append(self.strides[-1] + (phase - self.strides[-1]) % 1)

    def until_stride(self, stride: int) -> float:
        """Returns the time at which that stride began, in seconds."""
        self.until(lambda: self.strides[-1] >= stride)
        return float(np.interp(stride, self.strides[-2:], np.arange(len(self.strides))[-2:])) / TICK_RATE

    def is_under_way(self) -> bool:
        herd = self.herd
        is_steady = herd.speeds[0] == self.loop.speed and herd.state["motion"]["surge"][0] < _CALM
        is_alone = herd.node_state(GAITS)["progress"][0, self._row] == 1
        return bool(is_steady and is_alone and not herd.node_state(STAND)["leaving"][0])

    def stands(self) -> bool:
        state = self.herd.node_state(STAND)
        return bool(state["is_settled"][0] and state["share"][0] == 1)


def _between(ticks: Clip, phases: Array) -> Clip:
    """The part of `ticks` at evenly spaced `phases`, which may run past its ends."""
    first, span = float(phases[0]), float(phases[-1] - phases[0])

    def moved(phase: float) -> float:
        return min(max((phase - first) / span, 0.0), 1.0) if 0 < phase < 1 else phase

    spans = ([(moved(land), moved(lift)) for land, lift in foot] for foot in ticks.contacts)
    return ticks.at(
        phases,
        contacts=tuple(tuple((land, lift) for land, lift in foot if lift > land) for foot in spans),
        events=tuple((moved(phase), name) for phase, name in ticks.events if 0 < moved(phase) < 1),
    )
