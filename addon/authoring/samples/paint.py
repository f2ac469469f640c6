"""Colour a half mesh face by face, cutting its triangles so that every marking has a clean outline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .field import form_distance, solid_distance
from .species import Form, Marking, Species
from .surface import edges_of, face_normals

SNAP = 0.12  # an outline this near the end of an edge goes through the vertex, which avoids slivers
LINING = 0.5  # how far the colour of a hollow reaches into the flesh, in cells
PROBES = np.linspace(0.125, 0.875, 7)  # places along an edge
STEPS = 6  # into which an edge is divided to find an outline
MOST_REFINEMENTS = 4
FINE_EDGE = 1.3  # longest edge near a fine marking, in units of its radius

Outline = Callable[[np.ndarray], np.ndarray]
"""Maps points [3, n] to values [n] that are negative inside."""


@dataclass(frozen=True)
class PaintedMesh:
    vertices: np.ndarray  # [vertex, 3]
    faces: np.ndarray  # [face, 3]
    colours: np.ndarray  # [face], indices into the palette


def paint(species: Species, vertices: np.ndarray, faces: np.ndarray) -> PaintedMesh:
    """Apply the markings, then the colours of forms such as tusks, then the fine markings."""
    palette = list(species.palette)
    forms = [form for part in species.parts for form in part.forms]
    mesh = PaintedMesh(vertices, faces, np.zeros(len(faces), int))
    for marking in species.markings:
        if not marking.fine:
            mesh = _pierce(mesh, partial(form_distance, marking.form))
            mesh = _fill(mesh, partial(_marking_outline, species, marking), palette.index(marking.colour))
    for form in forms:
        if form.carve and form.colour:
            lining = partial(_hollow_outline, form, species.cell)
            mesh = _fill(_pierce(mesh, lining), lining, palette.index(form.colour))
    for colour in dict.fromkeys(form.colour for form in forms if form.colour and not form.carve):
        mesh = _fill(mesh, partial(_form_outline, forms, colour), palette.index(colour))
    for marking in species.markings:
        if marking.fine:
            form = _moved_onto(mesh, marking.form)
            mesh = _fill(_refine(mesh, form), partial(form_distance, form), palette.index(marking.colour))
    return mesh


def _moved_onto(mesh: PaintedMesh, form: Form) -> Form:
    """Shift `form` so that its middle lies on the skin, whose exact place its author cannot know."""
    middle = np.mean(form.stations, axis=0)[:3]
    corners = mesh.vertices[mesh.faces]
    normals = face_normals(corners)
    drops = normals * (((corners[:, 0] - middle) * normals).sum(axis=1) / (normals**2).sum(axis=1))[:, None]
    # The nearest point is on a face's plane if it falls within that face, or else close to an edge.
    turns = np.cross(np.roll(corners, -1, axis=1) - corners, (middle + drops)[:, None] - corners)
    within = ((turns * normals[:, None]).sum(axis=2) >= 0).all(axis=1)
    shifts = np.vstack([drops[within], mesh.vertices - middle])
    dx, dy, dz = shifts[np.linalg.norm(shifts, axis=1).argmin()].tolist()
    return replace(form, stations=tuple((x + dx, y + dy, z + dz, w, d) for x, y, z, w, d in form.stations))


def _hollow_outline(form: Form, cell: float, xyz: np.ndarray) -> np.ndarray:
    return form_distance(form, xyz) - LINING * cell


def _marking_outline(species: Species, marking: Marking, xyz: np.ndarray) -> np.ndarray:
    distance = form_distance(marking.form, xyz)
    if not marking.on:
        return distance
    own = [form for part in species.parts if part.bones[0] in marking.on for form in part.forms]
    others = [form for part in species.parts if part.bones[0] not in marking.on for form in part.forms]
    return np.maximum(distance, solid_distance(own, xyz) - solid_distance(others, xyz))


def _form_outline(forms: list[Form], colour: str, xyz: np.ndarray) -> np.ndarray:
    own = solid_distance([form for form in forms if form.colour == colour], xyz)
    return own - solid_distance([form for form in forms if form.colour != colour], xyz)


def _fill(mesh: PaintedMesh, outline: Outline, colour: int) -> PaintedMesh:
    edges, sides = edges_of(mesh.faces)
    values = outline(mesh.vertices.T)
    signs = np.sign(values)
    crossed = np.flatnonzero(signs[edges].prod(axis=1) < 0)
    shares = _crossings(outline, *mesh.vertices[edges[crossed].T])
    ends = edges[crossed]
    close = np.column_stack([shares, 1 - shares]) < SNAP
    # A vertex just inside a stripe may be all that carries it across a long edge.
    needed = ends[~close & (signs[ends] < 0)]
    signs[np.setdiff1d(ends[close], needed)] = 0
    cut = signs[ends].all(axis=1)
    mesh = _split(mesh, edges, sides, crossed[cut], shares[cut])
    votes = np.concatenate([signs, np.zeros(cut.sum())])[mesh.faces].sum(axis=1)
    if (undecided := votes == 0).any():
        votes[undecided] = outline(mesh.vertices[mesh.faces[undecided]].mean(axis=1).T)
    return PaintedMesh(mesh.vertices, mesh.faces, np.where(votes < 0, colour, mesh.colours))


def _crossings(outline: Outline, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """How far along each edge [edge] the outline is first crossed; the ends lie on opposite sides."""
    values = outline((start + np.linspace(0, 1, STEPS + 1)[:, None, None] * (end - start)).T)
    step = (values[:, 1:] * values[:, :1] <= 0).argmax(axis=1)
    near, far = np.take_along_axis(values, step[:, None] + (0, 1), axis=1).T
    return (step + near / (near - far)) / STEPS


def _pierce(mesh: PaintedMesh, outline: Outline) -> PaintedMesh:
    """Put a vertex inside a narrow marking wherever an edge would otherwise step right over it."""
    edges, sides = edges_of(mesh.faces)
    start, end = mesh.vertices[edges.T]
    ends = outline(mesh.vertices.T)[edges]
    near = np.flatnonzero((ends > 0).all(axis=1) & (ends.min(axis=1) < np.linalg.norm(end - start, axis=1)))
    probes = outline((start[near] + PROBES[:, None, None] * (end - start)[near]).T)
    hit = probes.min(axis=1) < 0
    return _split(mesh, edges, sides, near[hit], PROBES[probes.argmin(axis=1)[hit]])


def _refine(mesh: PaintedMesh, form: Form) -> PaintedMesh:
    """Halve the edges that pass through `form` until they are short enough to trace it."""
    radius = max(min(station[3:]) for station in form.stations)
    for _ in range(MOST_REFINEMENTS):
        edges, sides = edges_of(mesh.faces)
        start, end = mesh.vertices[edges.T]
        lengths = np.linalg.norm(end - start, axis=1)
        near = form_distance(form, (start + end).T / 2) < 0.35 * lengths
        halved = np.flatnonzero(near & (lengths > FINE_EDGE * radius))
        mesh = _split(mesh, edges, sides, halved, np.full(len(halved), 0.5))
    return mesh


def _split(mesh: PaintedMesh, edges: np.ndarray, sides: np.ndarray, cut: np.ndarray, shares: np.ndarray) -> PaintedMesh:
    """Add a vertex `shares` of the way along each of the `cut` edges."""
    start, end = mesh.vertices[edges[cut].T]
    vertices = np.concatenate([mesh.vertices, start + shares[:, None] * (end - start)])
    added = np.full(len(edges), -1)
    added[cut] = len(mesh.vertices) + np.arange(len(cut))
    faces, colours, pending = mesh.faces, mesh.colours, added[sides]
    while (todo := (pending >= 0).any(axis=1)).any():
        # Each round halves a face across its longest cut side, and hands its other cuts down.
        corners = vertices[faces[todo]]
        lengths = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        turn = (np.where(pending[todo] >= 0, lengths, -1).argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(faces[todo], turn, axis=1).T
        on_ab, on_bc, on_ca = np.take_along_axis(pending[todo], turn, axis=1).T
        none = np.full_like(a, -1)
        faces = np.vstack([faces[~todo], np.column_stack([a, on_ab, c]), np.column_stack([on_ab, b, c])])
        pending = np.vstack(
            [pending[~todo], np.column_stack([none, none, on_ca]), np.column_stack([none, on_bc, none])]
        )
        colours = np.concatenate([colours[~todo], colours[todo], colours[todo]])
    return PaintedMesh(vertices, faces, colours)
