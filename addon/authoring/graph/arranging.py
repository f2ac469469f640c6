"""Places for the nodes of a graph: inputs to the left of their users, and no two overlapping."""

from collections.abc import Mapping, Sequence

Pair = tuple[float, float]

GAP = (40.0, 30.0)


def arrange(inputs: Mapping[str, Sequence[str]], sizes: Mapping[str, Pair], last: str) -> dict[str, Pair]:
    """Each node's top left corner, with Y up. First inputs form a level line to `last`; the others hang below."""
    columns: dict[str, int] = {}
    order: list[str] = []
    seen: set[str] = set()
    used = {source for sources in inputs.values() for source in sources}
    roots = sorted(sizes, key=lambda name: (name != last, name in used))

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for source in inputs[name]:
                visit(source)
            order.append(name)

    for root in roots:
        visit(root)
    for name in reversed(order):
        users = [columns[user] for user in columns if name in inputs[user]]
        columns[name] = max(users, default=-1) + 1

    count = max(columns.values(), default=0) + 1
    widths = [max(sizes[name][0] for name in columns if columns[name] == column) for column in range(count)]
    floors = [0.0] * count
    places: dict[str, Pair] = {}

    def place(name: str, highest: float) -> None:
        if name not in places:
            column = columns[name]
            top = min(highest, floors[column])
            places[name] = (-sum(widths[:column]) - column * GAP[0] - sizes[name][0], top)
            floors[column] = top - sizes[name][1] - GAP[1]
            for source in inputs[name]:
                place(source, top)

    for root in roots:
        place(root, min(floors))
    return places
