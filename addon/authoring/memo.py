"""Results that are kept for as long as what they were made from stays the same."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Generic, TypeVar

import numpy as np

_Result = TypeVar("_Result")


class Memo(Generic[_Result]):
    """The latest result for each subject, such as a clip's name. Nobody may change a result."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[bytes, _Result]] = {}

    def get(self, subject: Hashable, inputs: object, make: Callable[[], _Result]) -> _Result:
        """What `make` gives. `inputs` must hold all that it depends on."""
        stamp = stamp_of(inputs)
        if subject not in self._latest or self._latest[subject][0] != stamp:
            self._latest[subject] = stamp, make()
        return self._latest[subject][1]


def stamp_of(value: object) -> bytes:
    """A digest of the contents of arrays, dataclasses, mappings and sequences, and of the `repr` of anything else."""
    digest = hashlib.sha256()
    for part in _parts(value):
        digest.update(part)
    return digest.digest()


def _parts(value: object) -> Iterator[bytes]:
    if isinstance(value, np.ndarray):
        yield f"{value.dtype.char}{value.shape}".encode() + value.tobytes()
    elif is_dataclass(value):
        yield from _parts([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, Mapping):
        yield from _parts(list(value.items()))
    elif isinstance(value, list | tuple):
        yield b"[%d" % len(value)
        for each in value:
            yield from _parts(each)
    else:
        yield f"{value!r},".encode()
