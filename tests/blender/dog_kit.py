"""A dog as a capture studio delivers it, animated without any of Footfall's own gaits.

Y is up and lengths are centimetres. Every bone lies along X at rest, and each leg ends in a long bone and an end site.
"""

from typing import NamedTuple

import numpy as np
from mathutils import Matrix

RATE = 120
FLOOR = 7.0


class Gait(NamedTuple):
    speed: float
    frequency: float
    duty: float
    lift: float
    middles: tuple[float, float, float, float]
    """The phase of each foot's mid-stance: fore left, fore right, hind left, hind right."""


GAITS = {
    "stand": Gait(0, 1.2, 0.7, 0, (0.2, 0.7, 0, 0.5)),
    "walk": Gait(75, 1.4, 0.64, 4, (0.2, 0.7, 0, 0.5)),
    "pace": Gait(125, 1.9, 0.5, 4.5, (0.04, 0.54, 0, 0.5)),
    "trot": Gait(190, 2.3, 0.42, 6, (0.48, 0.98, 0, 0.5)),
    "canter": Gait(290, 2.6, 0.32, 8, (0.3, 0.56, 0, 0.28)),
    "gallop": Gait(430, 3.0, 0.22, 10, (0.58, 0.44, 0, 0.13)),
}
# Name: parent, offset and, for the last bone of a chain, its end site.
JOINTS = {
    "Hips": (None, (0, 0, 0), None),
    "Spine": ("Hips", (0, 0, 0), None),
    "Spine1": ("Spine", (19, 0, 0), None),
    "Neck": ("Spine1", (22.5, 0.6, 0), None),
    "Head": ("Neck", (14, 0, 0), (17, 0, 0)),
    "Tail": ("Hips", (-7, 0, 0), None),
    "Tail1": ("Tail", (12, 0, 0), (12, 0, 0)),
}
for _side, _z in (("Left", -1), ("Right", 1)):
    JOINTS |= {
        f"{_side}Shoulder": ("Spine1", (20, -1, 4.5 * _z), None),
        f"{_side}Arm": (f"{_side}Shoulder", (8, 0, 0), None),
        f"{_side}ForeArm": (f"{_side}Arm", (15, 0, 0), None),
        f"{_side}Hand": (f"{_side}ForeArm", (18, 0, 0), (7, 0, 0)),
        f"{_side}UpLeg": ("Hips", (-4, -6, 5 * _z), None),
        f"{_side}Leg": (f"{_side}UpLeg", (16, 0, 0), None),
        f"{_side}Foot": (f"{_side}Leg", (18, 0, 0), (11, 0, 0)),
    }
_UP = np.array([0.0, 1, 0])


def write_take(path, strides, seed=0, curve=0.35, jitter=0.25, heights=(0, 2.5, 1, -0.5), tilt=0.004):
    """`strides` lists `(gait, how many)`, with one stride between each two in which the gait changes.

    `curve` is radians a second, `jitter` the markers' noise, `heights` how high each foot's marker sits, and `tilt`
    the slope of the floor.
    """
    random = np.random.default_rng(seed)
    phase, speed, duty, lift, middles = _schedule(strides)
    time = np.arange(len(phase)) / RATE

    def wander(seconds):
        knots = random.normal(size=int(time[-1] / seconds) + 2)
        return _blurred(np.interp(time, np.arange(len(knots)) * seconds, knots), seconds * RATE / 3)

    speed = speed * (1 + 0.08 * wander(0.6))
    heading = random.uniform(0, 6) + np.cumsum(curve * (1 + wander(1.2)) * (speed > 1)) / RATE
    ahead = np.stack([np.cos(heading), 0 * heading, -np.sin(heading)], axis=1)
    right = np.cross(ahead, _UP)
    ground = np.cumsum(ahead * speed[:, None], axis=0) / RATE + (130, 0, -210)

    def pitched(angle):
        angle = angle + 0 * time
        return _frame(ahead * np.cos(angle)[:, None] + _UP * np.sin(angle)[:, None], right)

    effort, leaping = np.minimum(speed / 100, 1), np.clip((speed - 200) / 200, 0, 1)
    rock = 0.1 * leaping * np.sin(2 * np.pi * (phase - 0.05))
    bob = 0.8 * effort * np.cos(4 * np.pi * phase) - 2 * leaping * np.cos(2 * np.pi * phase) + 0.5 * wander(0.5)
    places = {"Hips": ground + _UP * (45 - 2 * effort + bob)[:, None]}
    turns = {"Hips": pitched(rock), "Spine": pitched(rock), "Spine1": pitched(-0.3 * rock - 0.02)}
    turns |= {"Neck": pitched(0.5 + 0.15 * wander(0.7)), "Head": pitched(-0.3 + 0.15 * wander(0.7))}
    turns |= {"Tail": pitched(3.4 + 0.2 * wander(0.3)), "Tail1": pitched(3.7 + 0.3 * wander(0.3))}
    turns |= {"LeftShoulder": pitched(-1.4), "RightShoulder": pitched(-1.4)}

    def place(name):
        parent, offset, _ = JOINTS[name]
        return places[name] if name in places else place(parent) + turns[parent] @ np.array(offset, float)

    for foot, side in enumerate(("Left", "Right") * 2):
        is_fore = foot < 2
        names = [side + part for part in (("Arm", "ForeArm", "Hand") if is_fore else ("UpLeg", "Leg", "Foot"))]
        under = ground + ahead * (41 if is_fore else -5) + right * (4.5 if foot % 2 else -4.5)
        toe, stroke, swing = _steps(phase - middles[:, foot], duty, under)
        toe[:, 1] = lift * swing**0.9 + heights[foot] + 0.3 * wander(0.25)
        toe += random.normal(0, jitter, toe.shape) + 0.3 * np.stack([wander(0.08) for _ in range(3)], axis=1)
        last = pitched(-1.25 - effort * (0.55 * stroke + (1.1 if is_fore else 0.3) * swing))
        upper, lower = (JOINTS[name][1][0] for name in names[1:])
        top = place(names[0])
        leg = toe - last[..., 0] * JOINTS[names[2]][2][0] - top
        span = np.linalg.norm(leg, axis=1, keepdims=True)
        along, span = leg / span, np.minimum(span, 0.995 * (upper + lower))
        out = (upper**2 - lower**2 + span**2) / (2 * span)
        knee = along * out + np.cross(right, along) * np.sqrt(upper**2 - out**2) * (-1 if is_fore else 1)
        turns |= dict(zip(names, (_frame(knee, right), _frame(along * span - knee, right), last), strict=True))

    hips = places["Hips"] + random.normal(0, jitter / 3, ground.shape)
    hips[:, 1] += FLOOR + tilt * (ground[:, 0] - ground[0, 0])
    return _write(path, hips, turns, random.normal(0, jitter / 2, (len(time), len(JOINTS), 3)))


def _schedule(strides):
    """For each frame: the strides so far, the speed, duty and lift, and `[foot]` the phases."""
    starts = np.cumsum([0, *(count + 1 for _, count in strides)])
    knots = [at for start, (_, count) in zip(starts, strides, strict=False) for at in (start, start + count)]
    rows = np.repeat([[*GAITS[name][:4], *GAITS[name].middles] for name, _ in strides], 2, axis=0)
    rows[:, 4:] = np.unwrap(rows[:, 4:], period=1, axis=0)
    phase = [0.0]
    while phase[-1] < knots[-1]:
        phase.append(phase[-1] + np.interp(phase[-1], knots, rows[:, 1]) / RATE)
    speed, _, duty, lift, *middles = (np.interp(phase, knots, column) for column in rows.T)
    return np.array(phase), speed, duty, lift, np.transpose(middles)


def _steps(phase, duty, under):
    """A toe's path over the ground, how far back the leg is from -1 to 1, and how far up from 0 to 1."""
    step, within = np.divmod(phase + duty / 2, 1)
    swung = np.clip((within - duty) / (1 - duty), 0, 1)
    # Past the ends of the take, the dog goes on as it was going.
    far = [phase[0] - 2, *phase, phase[-1] + 2]
    beyond = [under[a] + (under[a] - under[b]) * 2 / abs(phase[a] - phase[b]) for a, b in ((0, 1), (-1, -2))]
    line = np.array([beyond[0], *under, beyond[1]])
    start, end = (np.transpose([np.interp(at, far, axis) for axis in line.T]) for at in (step, step + 1))
    eased = 0.75 * swung**2 * (3 - 2 * swung) + 0.25 * swung
    stroke = np.where(swung > 0, np.cos(np.pi * swung), 2 * within / duty - 1)
    return start + (end - start) * eased[:, None], stroke, np.sin(np.pi * swung).clip(0)


def _blurred(signal, spread):
    bell = np.exp(-0.5 * (np.arange(-int(3 * spread), int(3 * spread) + 1) / spread) ** 2)
    return np.convolve(np.pad(signal, len(bell) // 2, mode="edge"), bell / bell.sum(), "valid")


def _frame(along, right):
    """`[frame, 3, 3]` with X `along`, and Z to the `right`."""
    x = along / np.linalg.norm(along, axis=1, keepdims=True)
    y = np.cross(right, x)
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    return np.stack([x, y, np.cross(x, y)], axis=2)


def _write(path, hips, turns, noise):
    lines, channels = ["HIERARCHY"], [hips]

    def describe(name):
        parent, offset, end = JOINTS[name]
        lines.append(f"{'JOINT' if parent else 'ROOT'} {name}\n{{\nOFFSET {' '.join(map(str, offset))}")
        lines.append(f"CHANNELS {'3' if parent else '6 Xposition Yposition Zposition'} Zrotation Xrotation Yrotation")
        local = turns[parent].swapaxes(1, 2) @ turns[name] if parent else turns[name]
        eulers = np.degrees([Matrix(matrix).to_euler("YXZ") for matrix in local.tolist()])
        channels.append(eulers[:, [2, 0, 1]] + noise[:, len(channels) - 1])
        for child in (child for child in JOINTS if JOINTS[child][0] == name):
            describe(child)
        lines.append(f"End Site\n{{\nOFFSET {' '.join(map(str, end))}\n}}\n}}" if end else "}")

    describe("Hips")
    lines.append(f"MOTION\nFrames: {len(hips)}\nFrame Time: {1 / RATE:.7f}")
    lines += [" ".join(f"{value:.4f}" for value in row) for row in np.hstack(channels)]
    path.write_text("\n".join(lines) + "\n")
    return path
