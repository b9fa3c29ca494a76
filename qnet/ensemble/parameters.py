"""Checks that turn the arguments of `S1Ensemble` into its fields, or into arrays."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qnet._core.checks import check_count, check_real, check_vector
from qnet._core.labels import in_node_order, keys_of
from qnet._core.types import Floats, Integers
from qnet.ensemble.circle import check_angles
from qnet.ensemble.distributions import Distribution
from qnet.ensemble.hidden import Atoms, HiddenDegrees, PowerLaw, check_hidden_degrees
from qnet.graph.core import Graph

MAX_N = 1e100
MIN_MEAN_DEGREE = 1e-12

Labels = tuple[Hashable, ...] | None


def check_size(n: Any) -> int | float:
    if check_real("n", n, infinite=True) == math.inf:
        return math.inf
    return check_count("n", n, minimum=2, maximum=MAX_N)


def check_mean_degree(value: Any, n: float, name: str = "mean_degree") -> float:
    mean_degree = check_real(name, value, minimum=MIN_MEAN_DEGREE)
    if mean_degree >= n - 1:
        raise ValueError(f"{name} must be below n - 1 = {n - 1:g}, not {mean_degree:g}")
    return mean_degree


def hidden_law(
    n: float, mean_degree: Any, gamma: Any, cutoff_exponent: Any, hidden_degrees: Any
) -> HiddenDegrees:
    if gamma is None and cutoff_exponent is not None:
        raise ValueError("cutoff_exponent belongs to a power law, so it needs gamma")
    if hidden_degrees is not None:
        if gamma is not None:
            raise ValueError("give gamma or hidden_degrees, not both")
        if isinstance(hidden_degrees, Mapping):
            return Atoms(hidden_degrees)
        return Distribution(hidden_degrees, n)
    if mean_degree is None:
        raise TypeError("mean_degree is needed, unless hidden_degrees is given")
    mean = check_mean_degree(mean_degree, n)
    if gamma is not None:
        gamma = check_real("gamma", gamma, minimum=0, maximum=1000)
    if cutoff_exponent is not None:
        cutoff_exponent = check_real("cutoff_exponent", cutoff_exponent, minimum=0)
    if gamma is None or cutoff_exponent == 0:
        return Atoms({mean: 1})
    return PowerLaw(n, mean, gamma, cutoff_exponent)


def _by_label(name: str, values: Any, labels: Any, names: Sequence[Hashable]) -> Any:
    """Return `values` in the order of `names`, which were given as `labels`, or else found."""
    keys = keys_of(values)
    if keys is not None and not isinstance(values, Mapping):
        if keys in (keys_of(labels), list(names)):  # Columns of one table, or in order already.
            return values.to_numpy()
        if labels is not None and keys == list(range(len(names))) and set(keys) == set(names):
            raise ValueError(
                f"the index of {name} is 0, 1, 2, ..., which may count rows or name the labels; "
                f"give {name}.to_numpy() for the first, or {name}.to_dict() for the second"
            )
    return in_node_order(name, values, names)


def given_nodes(
    kappa: Any, theta: Any, labels: Iterable[Hashable] | None
) -> tuple[Floats, Floats | None, Labels]:
    """Return hidden degrees, angles and labels in one order."""
    names: Sequence[Hashable] = range(np.size(kappa))
    if labels is not None:
        names = Graph([], labels=labels).labels
    elif (keys := keys_of(kappa)) is not None and keys != list(names):
        names = Graph([], labels=keys).labels
    degrees = check_hidden_degrees("kappa", _by_label("kappa", kappa, labels, names))
    n = len(degrees)
    if n < 2:
        raise ValueError(f"kappa must have at least 2 values, not {n}")
    if len(names) != n:
        raise ValueError(f"labels must be {n} distinct names, one for each node")
    if theta is not None:
        theta = check_angles("theta", _by_label("theta", theta, labels, names), length=n)
    return degrees, theta, None if names == range(n) else tuple(names)


def node_positions(graph: Graph, labels: Sequence[Hashable] | None) -> Integers:
    """Return the ensemble's index of each node of `graph`.

    Nodes are matched by label, and by position only where one side has no labels to match.
    """
    names = range(graph.n) if labels is None else labels
    if graph.labels == names:
        return np.arange(graph.n)
    if labels is None or graph.labels == range(graph.n):
        # Labels such as "1" and 1 are too alike to be passed over, unless their order agrees.
        theirs, ours = list(map(str, graph.labels)), list(map(str, names))
        if theirs == ours or set(theirs) != set(ours):
            return np.arange(graph.n)
    positions = dict(zip(names, range(graph.n), strict=True))
    return np.array(in_node_order("the ensemble, for the graph's labels,", positions, graph.labels))


def hidden_array(name: str, values: ArrayLike) -> Floats:
    """Return hidden degrees of any shape."""
    return check_hidden_degrees(name, np.ravel(values)).reshape(np.shape(values))


def length_array(name: str, values: ArrayLike) -> Floats:
    """Return arc lengths of any shape."""
    lengths = check_vector(name, np.ravel(values))
    if (lengths < 0).any():
        raise ValueError(f"{name} must not be negative")
    return lengths.reshape(np.shape(values))
