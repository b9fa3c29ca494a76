"""The points of a scan, and the random stream of each."""

import functools
import hashlib
import itertools
import json
import math
import numbers
from collections.abc import Iterable, Mapping, Set
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from qnet._core.memory import check_memory

REPLICA = "replica"
_BYTES_A_POINT = 1500

# What stands for a parameter's value in the results.
Label = int | float | str


class Choice(NamedTuple):
    """One value of a parameter. Equal values have the same `key`, however they are written."""

    key: str
    label: Label
    value: Any


class Point(NamedTuple):
    """One call of the measure: an index along each axis, and a replica."""

    indices: tuple[int, ...]
    replica: int


def _choice(name: str, value: Any) -> Choice:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bool):
        return Choice(repr(value), "None" if value is None else value, value)
    if not isinstance(value, numbers.Real) and not getattr(value, "is_extended_real", False):
        raise TypeError(
            f"grid[{name!r}] must hold numbers, text, booleans or None, not {value!r:.60}; give "
            "other values names, in a dict of name: value"
        )
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
    elif math.isfinite(value):
        # The shortest decimal, so that 0.1 is 1/10 and 1e30 is 10**30.
        exact = Fraction(repr(float(value)))
    elif math.isnan(value):
        raise ValueError(f"grid[{name!r}] must not hold NaN")
    else:
        return Choice(repr(float(value)), float(value), value)
    whole = isinstance(value, numbers.Integral) and abs(exact) < 2**63
    return Choice(str(exact), int(exact) if whole else float(exact), value)


def _axis(name: str, values: Iterable[Any]) -> list[Choice]:
    if isinstance(values, Mapping):
        choices = [_choice(name, label)._replace(value=value) for label, value in values.items()]
    elif isinstance(values, Set):
        raise TypeError(f"grid[{name!r}] must be in an order, so a list and not a set")
    else:
        listed = np.asarray(values).tolist() if hasattr(values, "__array__") else values
        if isinstance(listed, range):
            check_memory(f"grid[{name!r}]", len(listed) * _BYTES_A_POINT)
        choices = [_choice(name, value) for value in listed]
    if not choices:
        raise ValueError(f"grid[{name!r}] must hold at least one value")
    if len(np.unique(coordinate([choice.label for choice in choices]))) < len(choices):
        raise ValueError(f"grid[{name!r}] holds a value twice; use replicas to repeat a point")
    return choices


def label_order(label: Label) -> tuple[bool, Label]:
    """Return a key that sorts numbers before text."""
    return isinstance(label, str), label


def described(labels: Mapping[str, Label], replica: int) -> str:
    """Return "beta=0.5, n=100, replica=3"."""
    return ", ".join(f"{name}={label!r}" for name, label in {**labels, REPLICA: replica}.items())


def coordinate(labels: list[Label]) -> NDArray[Any]:
    """Return labels as an array: of numbers if they all are, and otherwise of text."""
    return np.array(labels, str if any(isinstance(label, str) for label in labels) else None)


class Grid:
    """The parameters of a scan. One that was given as a single value is an axis of length 1."""

    def __init__(self, grid: Mapping[str, Any]) -> None:
        if not isinstance(grid, Mapping):
            raise TypeError(f"grid must be a dict of name: values, not {type(grid).__name__}")
        self.axes: dict[str, list[Choice]] = {}
        self.fixed: list[str] = []
        # The values that go by a name, which alone would not tell if they were changed.
        self.named: dict[str, Any] = {}
        self._named_axes = {name for name, values in grid.items() if isinstance(values, Mapping)}
        for name, values in grid.items():
            if not isinstance(name, str) or name in ("rng", REPLICA):
                raise ValueError(f"grid cannot have a parameter named {name!r}")
            if getattr(values, "ndim", None) == 0 and hasattr(values, "item"):
                values = values.item()
            if isinstance(values, str) or not isinstance(values, Iterable):
                self.fixed.append(name)
                values = [values]
            self.axes[name] = _axis(name, values)
            if isinstance(values, Mapping):
                self.named |= {f"grid[{name!r}][{c.key}]": c.value for c in self.axes[name]}

    def extended(self, labels: Mapping[str, Set[Label]]) -> "Grid":
        """Return the grid with these labels too, after its own, unless they are names of values."""
        wide = Grid({})
        wide.axes = dict(self.axes)
        for name in self.axes.keys() - self._named_axes:
            more = labels[name] - {choice.label for choice in self.axes[name]}
            values = (None if label == "None" else label for label in sorted(more, key=label_order))
            wide.axes[name] = self.axes[name] + [_choice(name, value) for value in values]
        return wide

    def labels(self) -> dict[str, list[Label]]:
        """Return the labels along each axis."""
        return {name: [choice.label for choice in choices] for name, choices in self.axes.items()}

    def points(self, replicas: int) -> list[Point]:
        """Return every point, one replica after another, so that a stopped scan covers the grid."""
        shape = [len(choices) for choices in self.axes.values()]
        size = math.prod(shape) * replicas
        check_memory(f"a grid of {size} points, replicas included,", size * _BYTES_A_POINT)
        cells = list(itertools.product(*map(range, shape)))
        return [Point(cell, replica) for replica in range(replicas) for cell in cells]

    def choices(self, point: Point) -> dict[str, Choice]:
        """Return the choice of each parameter at a point."""
        axes = zip(self.axes.items(), point.indices, strict=True)
        return {name: choices[index] for (name, choices), index in axes}

    @functools.cached_property
    def _keys(self) -> list[tuple[int, list[str]]]:
        """The position of each axis, in the order of the names, and its (name, key)s as JSON."""
        axes = sorted((name, axis) for axis, name in enumerate(self.axes))
        return [(i, [json.dumps([name, c.key]) for c in self.axes[name]]) for name, i in axes]

    def identity(self, point: Point, seed: int) -> bytes:
        """Return a digest of the seed, the point's parameters and its replica, and nothing else."""
        keys = ", ".join([texts[point.indices[axis]] for axis, texts in self._keys])
        text = f"[{seed}, [{keys}], {point.replica}]"
        return hashlib.sha256(text.encode()).digest()

    def generator(self, point: Point, seed: int) -> np.random.Generator:
        """Return the point's own random stream."""
        return np.random.default_rng(np.frombuffer(self.identity(point, seed), "<u4"))

    def describe(self, point: Point) -> str:
        """Return "beta=0.5, n=100, replica=3"."""
        return described({name: c.label for name, c in self.choices(point).items()}, point.replica)
