"""A scenario played through the graph and recorded as one clip for each animal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....runtime import Anatomy, Clip, Collider, Crowd, FootfallError, Graph, Herd, MeshGround, compile_graph, rigid
from ....runtime.arrays import Array
from ....runtime.control.take import TAKE, TakeRecorder
from ....runtime.herd import TICK_RATE
from ....runtime.motion.collider import fit_collider
from ..graph.default_graph import FOOT_LOCK, LEG_IK, SPINE_BEND, default_graph
from ..graph.gait_set import choose_gaits, completed
from ..graph.motion_layers import with_motion
from ..graph.terrain_layers import with_terrain
from .commands.base import FARTHEST, MAX_SECONDS, Command, CommandContext, wait
from .commands.moving import Move, Stand, Wait
from .courses import HALF_WIDTH, Terrain, sheet, track
from .obstacles import with_obstacles
from .props import Moving, PropRecorder, set_stage
from .scenarios import Scenario, load_scenario

MAX_ANIMAL_SECONDS = 3000
"""The most that the takes of a herd last in all."""

# In body lengths: the ground on every side of the course, and the lanes of a herd on a track.
_MARGIN, _LANE = 6, 1.5
# An animal that tries for this many ticks to go on, and gains less than this many body lengths, is stuck.
_PATIENCE, _HEADWAY = 20 * TICK_RATE, 0.25


@dataclass(frozen=True, eq=False)
class Take:
    clip: Clip
    """With the travel on the root bone, and the IK targets on the feet."""
    terrain: Terrain
    others: tuple[Clip, ...] = ()
    """The rest of the herd: `take_2` and on."""
    props: tuple[Moving, ...] = ()


def play_scenario(
    anatomy: Anatomy,
    clips: Iterable[Clip],
    scenario: str | Path | Scenario,
    fps: float = 30,
    style: str = "gaited",
    graph: Graph | None = None,
    terrain: str | None = None,
    collider: Collider | None = None,
) -> Take:
    """Run a built-in scenario or a TOML file. `fps` changes the sampling, never the motion.

    Clips that the style lacks are made on the way, by `completed`. A `graph` plays in place of the style's.
    `terrain` is the method for uneven ground, in place of the graph's own. A scenario that needs a `collider`
    and is given none has one fitted to the bones.
    """
    course = load_scenario(scenario)
    mesh = _ground(anatomy, course)
    clips = list(clips) if graph else completed(anatomy, list(clips), style)
    graph = with_motion(graph or default_graph(clips, style, anatomy.gravity), clips)
    if mesh or terrain:
        graph = with_terrain(graph, clips, terrain)
    herd = Herd(compile_graph(graph, anatomy, clips), course.options.count, MeshGround(*mesh) if mesh else None)
    if course.options.collider:
        herd.collider = collider or fit_collider(anatomy)
    if any(map(_may_turn, course.commands)) or herd.collider or course.props:
        # A reverse chain does without these on the straight, but nothing else holds its feet in a turn.
        for stage in {SPINE_BEND, FOOT_LOCK, LEG_IK} & {stage.name for stage in herd.program.stages}:
            herd.switch(stage, True)
    recorders = [TakeRecorder(herd, animal, fps) for animal in range(herd.count)]
    crowd, props = _lined_up(herd, course), PropRecorder(herd, course.props)
    set_stage(herd, course.props)
    for _ in _run(crowd, course, choose_gaits(clips)):
        props.add()
        for recorder in recorders:
            recorder.add()
    if not herd.ticks:
        raise FootfallError(f"Scenario '{course.name}' takes no time. Give a command some strides or seconds.")

    recipe = {"kind": "take", "scenario": course.name, "style": style}
    names = [TAKE, *(f"{TAKE}_{number}" for number in range(2, herd.count + 1))]
    takes = [replace(recorder.clip(name), recipe=recipe) for recorder, name in zip(recorders, names, strict=True)]
    if not (mesh and course.ground):
        path = np.concatenate([take.poses[:, 0][rigid.TRANSLATION] for take in takes])
        mesh = with_obstacles(anatomy, _floor(path, _MARGIN * anatomy.body_length), course.obstacles)
    return Take(takes[0], mesh, tuple(takes[1:]), props.moving(takes[0].frames, fps))


def _may_turn(command: Command) -> bool:
    if isinstance(command, Move):
        return bool(command.turn) or command.heading is not None
    return not isinstance(command, Stand | Wait)


def _ground(anatomy: Anatomy, course: Scenario) -> Terrain | None:
    if course.ground:
        ground = track(anatomy, course.ground, HALF_WIDTH + course.options.count // 2 * _LANE)
    elif course.obstacles:
        ground = _floor(np.zeros((1, 3)), 2 * FARTHEST * anatomy.body_length)
    else:
        return None
    return with_obstacles(anatomy, ground, course.obstacles)


def _lined_up(herd: Herd, course: Scenario) -> Crowd:
    """A herd starts in a cluster round the first animal, or abreast on a track."""
    crowd, number = Crowd([herd]), np.arange(herd.count)
    if herd.count > 1 and course.ground:
        lanes = (number + 1) // 2 * (-1.0) ** number * _LANE
        herd.place(np.stack([lanes, number % 3 / 2], axis=1) * herd.program.anatomy.body_length)
    elif herd.count > 1:
        crowd.scatter()
    return crowd


def _run(crowd: Crowd, course: Scenario, gaits: list[Clip]) -> Iterator[None]:
    """Play the commands, pausing at the start and after every tick."""
    context, numbered = CommandContext(crowd.pilots[0], gaits, course.ground), list(enumerate(course.commands, 1))
    queues = [_in_turn(context, course.name, [item for item in numbered if item[1].at is None])]
    queues += [_in_turn(context, course.name, [item]) for item in numbered if item[1].at is not None]
    longest = min(MAX_SECONDS, MAX_ANIMAL_SECONDS // crowd.count)
    herd, pilot = context.herd, context.pilot
    since, place = 0, herd.roots[0, 4:6].copy()
    yield
    while busy := {queue: number for queue in queues if (number := next(queue, None))}:
        if herd.time >= longest:
            raise FootfallError(
                f"Scenario '{course.name}' takes over {longest} seconds, the most for a count of {crowd.count}. "
                f"Shorten it, or check that command {min(busy.values())} can finish and that the gaits have speed."
            )
        has_moved = np.linalg.norm(herd.roots[0, 4:6] - place) > _HEADWAY * context.length
        if has_moved or pilot.arrived[0] or not pilot.orders["speed"][0]:
            since, place = herd.ticks, herd.roots[0, 4:6].copy()
        elif herd.ticks - since > _PATIENCE:
            raise FootfallError(
                f"Scenario '{course.name}', command {min(busy.values())}: the animal is stuck. "
                "Clear its way, or lead it round with 'follow'."
            )
        queues = list(busy)
        crowd.step()
        yield


def _in_turn(context: CommandContext, name: str, commands: list[tuple[int, Command]]) -> Iterator[int]:
    """Run commands one after another. Wherever a tick is due, it yields the number of the one that is running."""
    for number, command in commands:
        try:
            yield from (number for _ in wait(command.at or 0))
            yield from (number for _ in command.run(context))
        except FootfallError as error:
            raise FootfallError(f"Scenario '{name}', command {number}: {error}") from None


def _floor(path: Array, margin: float) -> Terrain:
    (left, near), (right, far) = path[:, :2].min(0) - margin, path[:, :2].max(0) + margin
    return sheet(np.array([[(x, y, 0) for x in (left, right)] for y in (near, far)]))
