"""The inputs and calls of `sweep.py`, in one module for each part of qnet."""

from collections.abc import Callable
from dataclasses import dataclass

CASES = []


@dataclass(frozen=True)
class Call:
    """An expression in the input `x`, its size `n` and the names of its case's module.

    `cost` is the job's own cost at a size. One that is not linear needs `documented`, the words
    in which the docs say so. `huge` is a size at which this call takes long, for Ctrl-C.
    """

    code: str
    cost: Callable = float
    documented: str = ""
    huge: int = 0

    def __post_init__(self):
        if self.cost is not float and not self.documented:
            raise ValueError(f"quote the docs on the cost of {self.code}")


@dataclass(frozen=True)
class Case:
    name: str
    build: Callable
    sizes: tuple
    calls: list
    huge: int


def case(size, *calls, larger=None, huge=0):
    """Register the decorated function, which builds the input of a size, with the calls on it.

    The calls are timed at `size` and at `larger`, which is ten times that unless the job itself
    explodes. All of them are interrupted at `huge`, if it is given.
    """

    def register(build):
        name = f"{build.__module__.rpartition('.')[2]}: {build.__name__.replace('_', ' ')}"
        listed = [call if isinstance(call, Call) else Call(call) for call in calls]
        CASES.append(Case(name, build, (size, larger or 10 * size), listed, huge))
        return build

    return register
