"""Damaged copies of plain data, for trying readers on."""

import copy
import random

ODD_VALUES = (
    *(None, True, "", "x", "\0", [], [[]], [1, "a"], {}, {"x": 1}),
    *(0, -1, 2, 0.5, 10**6, 10**400, 1e-30, 1e30, -1e300, float("nan"), float("inf")),
)


def places(data, most_items=3):
    """The path of keys to every value, with only the start of each list of plain values."""
    items = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    for key, value in items:
        if isinstance(data, list) and key >= most_items and not isinstance(value, dict):
            break
        yield (key,)
        yield from ((key, *path) for path in places(value, most_items))


def mutations(data, count, seed=0):
    """`(what was done, the copy)`: one value is dropped, or replaced by an odd one or by another of the data's."""
    chance, paths = random.Random(seed), list(places(data))
    for _ in range(count):
        damaged, path, luck = copy.deepcopy(data), chance.choice(paths), chance.random()
        holder = _at(damaged, path[:-1])
        if luck < 0.1:
            del holder[path[-1]]
            yield f"{path} dropped", damaged
            continue
        holder[path[-1]] = copy.deepcopy(_at(data, chance.choice(paths)) if luck < 0.25 else chance.choice(ODD_VALUES))
        yield f"{path} = {holder[path[-1]]!r:.60}", damaged


def _at(data, path):
    for key in path:
        data = data[key]
    return data
