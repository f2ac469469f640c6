"""Skin weights for a half mesh: first which part a vertex belongs to, then which bone along that part."""

import numpy as np

from ....runtime.arrays import smoothstep
from .field import solid_distance
from .species import Part, Species
from .surface import edges_of, sum_by

MOST_INFLUENCES = 4
LEAST_WEIGHT = 0.02
JOINT_SPREAD = 0.75  # half-width of a joint's blend, as a share of the vertex's distance from the joint
DIFFUSION_STEPS = 7
LEG_DIFFUSION_STEPS = 16
FREE_LEG = 0.36  # share of a leg's height below which the body has no hold on it


def part_shares(species: Species, vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """How much each part moves each vertex [vertex, part]; rows sum to one."""
    distances = np.stack([solid_distance(part.forms, vertices.T) for part in species.parts], axis=1)
    shares = np.exp((distances.min(axis=1, keepdims=True) - distances) / species.cell)
    shares /= shares.sum(axis=1, keepdims=True)
    legs = np.array([part.is_leg for part in species.parts])
    # A left limb must let go before the midline, or it would drag the right side along.
    allowed = ~np.outer(vertices[:, 0] == 0, [part.is_paired for part in species.parts])
    for index in np.flatnonzero(legs):
        lower_leg = (shares[:, index] > 0.5) & (vertices[:, 2] < FREE_LEG * species.parts[index].joints[0][2])
        allowed[lower_leg] = np.arange(len(legs)) == index

    edges, _ = edges_of(faces)
    here, there = edges.ravel(), edges[:, ::-1].ravel()
    pull = 1 / (np.linalg.norm(vertices[here] - vertices[there], axis=1, keepdims=True) + species.cell)
    total = sum_by(here, pull, len(vertices))

    def diffuse(values: np.ndarray, mask: np.ndarray, steps: int) -> np.ndarray:
        for _ in range(steps):
            values = mask * (values + 3 * sum_by(here, pull * values[there], len(vertices)) / total) + 1e-12
            values /= values.sum(axis=1, keepdims=True)
        return values

    # Legs swing much further than ears or tails, so they need a wider stretch of skin to do it in.
    grouped = np.column_stack([shares[:, legs], shares[:, ~legs].sum(axis=1)])
    grouped = diffuse(grouped, np.column_stack([allowed[:, legs], allowed[:, 0]]), LEG_DIFFUSION_STEPS)
    rest = diffuse(shares, allowed, DIFFUSION_STEPS)[:, ~legs]
    shares[:, ~legs] = grouped[:, -1:] * rest / rest.sum(axis=1, keepdims=True)
    # Only the stronger leg keeps any hold, and that fades to nothing where the two are level.
    shares[:, legs] = grouped[:, :-1] - grouped[:, :-1].min(axis=1, keepdims=True)
    return shares / shares.sum(axis=1, keepdims=True)


def skin_weights(species: Species, vertices: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Weights [vertex, bone] over the parts' bones in order: at most four a vertex, summing to one."""
    weights = np.hstack([shares[:, [index]] * _along_part(part, vertices) for index, part in enumerate(species.parts)])
    names = [name for part in species.parts for name in part.bones]
    for part in species.parts:
        if part.is_neck:
            _free_shoulders(weights, names, part, vertices)
        rigid = solid_distance([form for form in part.forms if form.rigid], vertices.T)
        held = smoothstep(2 - 0.7 * rigid / species.cell)
        weights *= 1 - held[:, None]
        weights[:, names.index(part.bones[-1])] += held
    # Taking the first loser's weight off the winners keeps the skin smooth where the winners change.
    cutoff = np.sort(weights, axis=1)[:, [-MOST_INFLUENCES - 1]]
    weights = np.maximum(weights - np.maximum(cutoff, LEAST_WEIGHT), 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _free_shoulders(weights: np.ndarray, names: list[str], neck: Part, vertices: np.ndarray) -> None:
    """Hand the chest whatever ruff or mane reaches back over it, which must not turn with the head."""
    base, following = np.array(neck.joints[:2], float)
    first, length = names.index(neck.bones[0]), float(np.linalg.norm(following - base))
    behind = weights[:, first] * _past(vertices, base, base - following, length)
    weights[:, first] -= behind
    weights[:, names.index(neck.parent)] += behind


def _along_part(part: Part, vertices: np.ndarray) -> np.ndarray:
    """Each vertex's split [vertex, bone] over one chain, blended across the plane that halves each joint."""
    joints = np.array(part.joints, float)
    spans = np.diff(joints, axis=0)
    lengths = np.linalg.norm(spans, axis=1)
    directions = spans / lengths[:, None]
    beyond = np.ones((len(vertices), len(spans) + 1))
    beyond[:, -1] = 0
    for bone in range(1, len(spans)):
        # Under an arched back those planes would meet, and leave all its bending to one strip of the belly.
        normal = joints[-1] - joints[0] if part.is_torso else directions[bone - 1] + directions[bone]
        passed = _past(vertices, joints[bone], normal, lengths[bone - 1 : bone + 1].mean())
        if part.is_leg and bone <= len(spans) - 2:
            # The sole is rigid with the foot, however far back the heel reaches.
            passed = np.maximum(passed, smoothstep(1.4 - 1.4 * vertices[:, 2] / joints[-3, 2]))
        beyond[:, bone] = beyond[:, bone - 1] * passed
    return -np.diff(beyond, axis=1)


def _past(vertices: np.ndarray, joint: np.ndarray, normal: np.ndarray, widest: float) -> np.ndarray:
    """From 0 to 1 [vertex] across a plane through `joint`; the thicker the flesh, the wider the blend."""
    offsets = vertices - joint
    spread = np.clip(JOINT_SPREAD * np.linalg.norm(offsets, axis=1), 1e-9, widest)
    return smoothstep(0.5 + 0.5 * (offsets @ normal) / (np.linalg.norm(normal) * spread))
