"""The keys of very many modes at once, as the nodes and links of a large network need."""

from collections.abc import Hashable, Sequence
from functools import cache
from itertools import repeat

from qnet.fock._algebra.keys import Family, ModeKey, _code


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
