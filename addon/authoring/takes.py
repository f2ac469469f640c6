"""A scenario played through the graph and recorded as one clip."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...runtime import TICK_RATE, Anatomy, Clip, FootfallError, Herd, Program, compile_graph, rigid
from ...runtime.arrays import GRAVITY, Array
from ...runtime.clip import Contacts
from .graphs import gaited_graph
from .scenarios import Stretch, scenario_named

TAKE = "take"
MAX_FPS = 1000
MAX_SECONDS = 600

# Body lengths of ground on every side of the course.
_MARGIN = 6
# Typical v² / (g * hip height), to find the nearest gait to one that an animal lacks.
_FROUDE = {"walk": 0.2, "trot": 1.0, "gallop": 4.0}


class Terrain(NamedTuple):
    vertices: Array
    """`[vertex, 3]` in game space."""
    faces: Array
    """`[face, corner]` vertex indices, anticlockwise from above."""


@dataclass(frozen=True, eq=False)
class Take:
    clip: Clip
    """With the travel on the root bone, and the IK targets on the feet."""
    terrain: Terrain


def play_scenario(anatomy: Anatomy, clips: Iterable[Clip], scenario: str, fps: float = 30) -> Take:
    """Run one animal over a course in the gaited style. `fps` changes the sampling, never the motion."""
    stretches = scenario_named(scenario).stretches
    if not 1 <= fps <= MAX_FPS:
        raise FootfallError(f"A take cannot have {fps} frames a second. Choose from 1 to {MAX_FPS}.")
    clips = list(clips)
    herd = Herd(compile_graph(gaited_graph(clips), anatomy, clips))
    poses, contacts = [], []
    for _ in _run(herd, stretches):
        if herd.time > MAX_SECONDS:
            raise FootfallError(f"'{scenario}' takes over {MAX_SECONDS} seconds. Check the speeds of the gaits.")
        poses.append(np.concatenate([herd.roots, herd.poses[0, 1:]]))
        contacts.append(herd.contacts[0] > 0.5)

    ticks = Clip(TAKE, np.array(poses), TICK_RATE)
    phases = np.arange(math.ceil(ticks.duration * fps) + 1) / (fps * ticks.duration)
    clip = replace(
        ticks,
        poses=anatomy.with_targets(ticks.sample(phases)),
        fps=fps,
        contacts=_spans(np.array(contacts), phases[-1]),
        origin="generated",
        recipe={"kind": "take", "scenario": scenario},
    )
    return Take(clip, _floor(clip.poses[:, 0][rigid.TRANSLATION], _MARGIN * anatomy.body_length))


def _run(herd: Herd, stretches: Iterable[Stretch]) -> Iterator[None]:
    """Drive a herd of one, pausing at the start and after every tick."""
    yield
    for stretch in stretches:
        for _ in _actions(herd, stretch):
            herd.step()
            yield


def _actions(herd: Herd, stretch: Stretch) -> Iterator[None]:
    """Give the actions of one stretch, pausing wherever a tick is due."""
    program = herd.program
    gait = _nearest_gait(program, stretch.gait)
    speed, left = program.speeds[gait] * stretch.pace, program.strides[gait] * stretch.strides
    herd.move(speed, stretch.turn)
    while stretch.steady and herd.speeds[0] != speed:
        yield
    while left > (program.motion.stopping_distance(herd.speeds)[0] if stretch.stand else 0):
        yield
        left -= herd.speeds[0] / TICK_RATE
    if stretch.stand:
        herd.stop()
        while herd.speeds[0]:
            yield
        for _ in range(round(stretch.stand * TICK_RATE)):
            yield


def _nearest_gait(program: Program, gait: str) -> str:
    if gait in program.speeds:
        return gait
    if gait not in _FROUDE:
        raise FootfallError(f"The animal has no gait '{gait}'. It has: {', '.join(program.speeds)}.")
    typical = math.sqrt(_FROUDE[gait] * GRAVITY * program.anatomy.hip_height)
    return min(program.speeds, key=lambda name: abs(math.log(program.speeds[name] / typical)))


def _spans(down: Array, end: float) -> Contacts:
    """Contacts from `[tick, foot]` flags, for a clip that is `end` times as long as they last."""
    spans = []
    for foot in down.T:
        edges = np.flatnonzero(np.diff(foot, prepend=False, append=False)).reshape(-1, 2) - [0, 1]
        phases = np.where(edges == len(foot) - 1, 1.0, edges / ((len(foot) - 1) * end))
        spans.append(tuple((land, lift) for land, lift in phases.tolist()))
    return tuple(spans)


def _floor(path: Array, margin: float) -> Terrain:
    (left, near), (right, far) = path[:, :2].min(0) - margin, path[:, :2].max(0) + margin
    corners = [(left, near, 0), (right, near, 0), (right, far, 0), (left, far, 0)]
    return Terrain(np.array(corners, np.float32), np.array([[0, 1, 2, 3]]))
