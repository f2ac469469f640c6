"""A scenario played through the graph and recorded as one clip."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...runtime import TICK_RATE, Anatomy, Clip, FootfallError, Graph, Herd, MeshGround, compile_graph, rigid
from ...runtime.arrays import GRAVITY, Array
from ...runtime.clip import Contacts
from .courses import Section, Terrain, distance_to, track
from .gears import choose_gaits, completed
from .graphs import FOOT_LOCK, LEG_IK, SPINE_BEND, default_graph
from .scenarios import Stretch, scenario_named
from .terrain_layers import with_terrain

TAKE = "take"
MAX_FPS = 1000
MAX_SECONDS = 600

# Body lengths of ground on every side of the course.
_MARGIN = 6
# Typical v² / (g * hip height), to find the nearest gait to one that an animal lacks.
_FROUDE = {"walk": 0.2, "trot": 1.0, "gallop": 4.0}


@dataclass(frozen=True, eq=False)
class Take:
    clip: Clip
    """With the travel on the root bone, and the IK targets on the feet."""
    terrain: Terrain


def play_scenario(
    anatomy: Anatomy,
    clips: Iterable[Clip],
    scenario: str,
    fps: float = 30,
    style: str = "gaited",
    graph: Graph | None = None,
    terrain: str | None = None,
) -> Take:
    """Run one animal over a course. `fps` changes the sampling, never the motion.

    Clips that the style lacks are made on the way, by `completed`. A `graph` plays in place of the style's.
    `terrain` is the method for uneven ground, in place of the graph's own.
    """
    course = scenario_named(scenario)
    stretches, mesh = course.stretches, track(anatomy, course.ground) if course.ground else None
    if not 1 <= fps <= MAX_FPS:
        raise FootfallError(f"A take cannot have {fps} frames a second. Choose from 1 to {MAX_FPS}.")
    clips = list(clips) if graph else completed(anatomy, list(clips), style)
    graph = graph or default_graph(clips, style)
    if mesh or terrain:
        graph = with_terrain(graph, clips, terrain)
    herd = Herd(compile_graph(graph, anatomy, clips), ground=MeshGround(*mesh) if mesh else None)
    if any(stretch.turn for stretch in stretches):
        # A reverse chain does without these on the straight, but nothing else holds its feet in a turn.
        for stage in {SPINE_BEND, FOOT_LOCK, LEG_IK} & {stage.name for stage in herd.program.stages}:
            herd.switch(stage, True)
    poses, contacts = [], []
    for _ in _run(herd, stretches, choose_gaits(clips), course.ground):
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
        recipe={"kind": "take", "scenario": scenario, "style": style},
    )
    return Take(clip, mesh or _floor(clip.poses[:, 0][rigid.TRANSLATION], _MARGIN * anatomy.body_length))


def _run(herd: Herd, stretches: Iterable[Stretch], gaits: list[Clip], ground: tuple[Section, ...]) -> Iterator[None]:
    """Drive a herd of one, pausing at the start and after every tick."""
    yield
    for stretch in stretches:
        for _ in _actions(herd, stretch, _nearest_gait(herd.program.anatomy, gaits, stretch.gait), ground):
            herd.step()
            yield


def _actions(herd: Herd, stretch: Stretch, gait: Clip, ground: tuple[Section, ...]) -> Iterator[None]:
    """Give the actions of one stretch, pausing wherever a tick is due."""
    program = herd.program
    speed, left = gait.speed * stretch.pace, gait.speed * gait.duration * stretch.strides
    herd.move(speed, stretch.turn)
    while stretch.steady and herd.speeds[0] != speed:
        yield
    began = herd.headings[0]
    while math.degrees(herd.headings[0] - began) * np.sign(stretch.turn) < stretch.degrees:
        yield
    while stretch.to_section and -herd.roots[0, 5] < distance_to(program.anatomy, ground, stretch.to_section):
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


def _nearest_gait(anatomy: Anatomy, gaits: list[Clip], gait: str) -> Clip:
    by_name = {str(clip.gait): clip for clip in gaits}
    if gait in by_name:
        return by_name[gait]
    if gait not in _FROUDE:
        raise FootfallError(f"The animal has no gait '{gait}'. It has: {', '.join(by_name)}.")
    typical = math.sqrt(_FROUDE[gait] * GRAVITY * anatomy.hip_height)
    return min(gaits, key=lambda clip: abs(math.log(clip.speed / typical)))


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
