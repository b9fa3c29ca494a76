"""The keys of very many modes at once, as the nodes and links of a large network need."""

import contextlib
import gc
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import repeat

from qnet.fock._algebra.keys import Family, ModeKey, _code


@contextlib.contextmanager
def no_collection() -> Iterator[None]:
    """Pause the garbage collector, whose searches among new keys cost more than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class KeyMaker:
    """Makes keys whose labels recur, and encodes each label once."""

    def __init__(self) -> None:
        self._code = cache(_code)

    def __call__(self, family: Family, *columns: Sequence[Hashable]) -> list[ModeKey]:
        """Return a key for each row of labels. In a symmetric family's rows they must rise."""
        codes = zip(repeat(family.signature), *[map(self._code, column) for column in columns])
        keys, fermionic = [], family.anticommuting
        for text, labels in zip(map("".join, codes), zip(*columns, strict=True), strict=True):
            key = str.__new__(ModeKey, text)
            key.family, key.fermionic, key.labels = family, fermionic, labels
            keys.append(key)
        return keys
