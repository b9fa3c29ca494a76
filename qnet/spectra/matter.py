"""Free particles that hop along the links of a geometry."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy import special

from qnet._core.checks import check_choice, check_count, check_real, check_type
from qnet._core.memory import check_memory
from qnet._core.types import Integers, Scalar
from qnet._numerics.dense import factorise
from qnet.graph.convert import GraphLike
from qnet.growth.history import History
from qnet.spectra.dense import dense_matrix, graph_of, with_ties

if TYPE_CHECKING:
    from qnet.fock.families import ModeFamily
    from qnet.fock.operators import Operator

_MATRICES = ("adjacency", "laplacian")
_BYTES_A_LINK = 3000  # Of an operator's two terms, while it is being summed.


def hopping_hamiltonian(
    geometry: GraphLike | History,
    family: "ModeFamily",
    *,
    hopping: Scalar = 1,
    matrix: Literal["adjacency", "laplacian"] = "adjacency",
) -> "Operator":
    """Return H = −t Σ (c†(i) c(j) + c†(j) c(i)) over the links, with one mode for each node.

    Parameters
    ----------
    geometry : History, or a graph in any form that `as_graph` takes
    family : ModeFamily
        The particles. The node with the label i has the mode ``family(i)``.
    hopping : number or expression
        The real t.
    matrix : {"adjacency", "laplacian"}
        One particle's Hamiltonian is −tA, or tL, which adds t Σ k(i) c†(i) c(i).

    Returns
    -------
    Operator

    Examples
    --------
    >>> import qnet
    >>> qnet.hopping_hamiltonian(qnet.Graph([(0, 1)]), qnet.Fermion("c"))
    -c†(0) c(1) - c†(1) c(0)
    """
    from qnet.fock.families import ModeFamily
    from qnet.fock.operators import Operator

    check_type("family", family, ModeFamily)
    check_choice("matrix", matrix, _MATRICES)
    graph = graph_of(geometry)
    check_memory(f"hopping on {len(graph.edges):,} links", _BYTES_A_LINK * len(graph.edges))
    modes = [family(node) for node in graph.labels]
    forward = Operator.sum(modes[i].dag() * modes[j] for i, j in graph.edges.tolist())
    hamiltonian = -(forward + forward.dag())
    if matrix == "laplacian":
        degrees = zip(graph.degrees.tolist(), modes, strict=True)
        hamiltonian += Operator.sum(degree * mode.dag() * mode for degree, mode in degrees)
    if isinstance(hopping, complex) or getattr(hopping, "is_real", None) is False:
        raise ValueError(f"hopping must be real, not {hopping}")
    return hamiltonian * Operator(hopping)


def _indices(nodes: Iterable[Hashable], labels: Iterable[Hashable]) -> Integers:
    index, indices = {label: place for place, label in enumerate(labels)}, []
    for node in nodes:
        if isinstance(node, bool | np.bool_) or node not in index:  # A mask would pass for 0 and 1.
            raise ValueError(f"nodes must be labels of the geometry's nodes, not {node!r:.60}")
        indices.append(index[node])
    if len(set(indices)) < len(indices):
        raise ValueError("nodes must hold each node once")
    return np.array(indices, dtype=np.int64)


def fermi_sea_entropy(
    geometry: GraphLike | History,
    nodes: Iterable[Hashable],
    *,
    particles: int,
    hopping: float = 1,
    matrix: Literal["adjacency", "laplacian"] = "adjacency",
) -> float:
    """Return the entanglement entropy of some nodes, in the ground state of free fermions.

    It is the entropy of the eigenvalues of ⟨c†(i) c(j)⟩ on those nodes, and costs n³.

    Parameters
    ----------
    geometry : History, or a graph in any form that `as_graph` takes
    nodes : iterable of labels
        A history's nodes, and those of a graph without labels, are 0 … n − 1.
    particles : int
        They must fill their last level, or there would be many ground states.
    hopping, matrix
        As for `hopping_hamiltonian`. Only the sign of `hopping` matters.

    Returns
    -------
    float
        In nats.

    Examples
    --------
    >>> import qnet
    >>> round(qnet.fermi_sea_entropy(qnet.Graph([(0, 1)]), [0], particles=1), 4)  # ln 2
    0.6931
    """
    check_choice("matrix", matrix, _MATRICES)
    graph = graph_of(geometry)
    region = _indices(nodes, graph.labels)
    filled = check_count("particles", particles, maximum=graph.n)
    hamiltonian = dense_matrix(graph, matrix, copies=5)
    hamiltonian *= np.sign(check_real("hopping", hopping)) * (-1 if matrix == "adjacency" else 1)
    levels, orbitals = factorise(np.linalg.eigh, hamiltonian)
    levels = with_ties(levels)
    if 0 < filled < graph.n and levels[filled - 1] == levels[filled]:
        shell = np.flatnonzero(levels == levels[filled])
        raise ValueError(
            f"particles = {filled} leaves a level of {len(shell)} states partly filled, so there "
            f"is no single ground state; take {shell[0]} or {shell[-1] + 1}"
        )
    occupations = factorise(np.linalg.svdvals, orbitals[region, :filled]).clip(max=1) ** 2
    return float(np.sum(special.entr(occupations) + special.entr(1 - occupations)))
