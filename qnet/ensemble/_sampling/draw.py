"""Drawing a graph from the S¹ ensemble, exactly and in O(n + E)."""

import math
from contextlib import closing
from functools import partial

import numpy as np

from qnet._core.memory import check_memory
from qnet._core.progress import progress
from qnet._core.randomness import as_generator
from qnet._core.types import Floats, Integers, RandomSource
from qnet._core.workers import resolve_workers, thread_map
from qnet._numerics.compile import inline, kernel
from qnet.ensemble._sampling.walkers import KAPPA, NAME, THETA, Layers, Names, walk
from qnet.ensemble._solvers.base import Solver
from qnet.ensemble.circle import angular_order
from qnet.ensemble.parameters import Labels
from qnet.graph.core import MAX_NODES, Graph

# Work is cut into pieces of this size whatever `workers` is, so one seed gives one graph.
_BLOCK_LINKS = 1 << 17
# In κ. Wider layers waste more landings on their light nodes, and narrower ones need more walkers.
_LAYERS_PER_OCTAVE = 1 / math.log2(3)
_BYTES_PER_LINK, _BYTES_PER_NODE = 9, 60
_SMALLEST = 1e-280
_SAME_ORDER: Names = np.empty(0, np.int32)

Placed = tuple[Floats, Floats, Names]


def sample_graph(
    solver: Solver, labels: Labels = None, *, rng: RandomSource = None, workers: int | None = None
) -> Graph:
    """Draw the angles, hidden degrees and links of one graph; see `S1Ensemble.sample`."""
    # Counting the cores takes longer than a small graph, so the default is left open.
    generator, workers = as_generator(rng), None if workers is None else resolve_workers(workers)
    if solver.n > MAX_NODES:
        raise ValueError(f"n must be at most {MAX_NODES} to sample a graph, not {solver.n:g}")
    n = int(solver.n)
    size = _BYTES_PER_LINK * solver.links + _BYTES_PER_NODE * n
    check_memory(f"a graph with n = {n} and mean_degree = {solver.mean_degree:g}", size)
    theta, kappa, order = _place_nodes(solver, generator, workers)
    edges = _draw_links(_sort_into_layers(theta, kappa, order), solver, generator, workers)
    if len(order):
        theta[order] = theta.copy()
    return Graph._unchecked(edges, n, labels, {"theta": theta, "kappa": kappa})


def _check_resolved(theta: Floats, least_range: float) -> None:
    """Refuse sorted angles whose odds the kernel would lose, as it holds powers within e^±690."""
    spacings = np.diff(theta)
    close = spacings[spacings < _SMALLEST]
    if close.any() or (len(close) and least_range < _SMALLEST):
        raise ValueError(
            f"to sample, angles must be {_SMALLEST:g} apart, or else equal with "
            f"mu_hat * kappa**2 above {_SMALLEST:g}"
        )


def _ascending_angles(n: int, generator: np.random.Generator) -> Floats:
    """Draw n uniform angles already sorted, from their exponential spacings."""
    theta = generator.standard_exponential(n)
    np.cumsum(theta, out=theta)
    theta *= math.tau / (theta[-1] + generator.standard_exponential())
    theta[np.searchsorted(theta, math.tau) :] = math.nextafter(math.tau, 0)
    return theta


def _place_nodes(solver: Solver, generator: np.random.Generator, workers: int | None) -> Placed:
    """Return the angles in ascending order, κ by node, and the node at each of those angles."""
    n = int(solver.n)
    if solver.theta is not None:
        order = angular_order(solver.theta).astype(np.int32)
        theta, kappa = solver.theta[order], solver.hidden.draw(n, generator)
        _check_resolved(theta, solver.mu_hat * kappa.min() ** 2)
        return theta, kappa, order
    for_angles = np.random.Generator(np.random.SFC64(generator.integers(2**63, size=4)))
    draws = [partial(_ascending_angles, n, for_angles), partial(solver.hidden.draw, n, generator)]
    theta, kappa = thread_map(lambda draw: draw(), draws, workers if n > _BLOCK_LINKS else 1)
    # Nodes that drew their κ have no identity yet, so they can be numbered round the circle.
    if solver.hidden.given is None:
        return theta, kappa, _SAME_ORDER
    return theta, kappa, generator.permutation(n).astype(np.int32)


def _sort_into_layers(theta: Floats, kappa: Floats, order: Names) -> Layers:
    n = len(theta)
    kappa = kappa[order] if len(order) else np.require(kappa, np.float64, ["C", "W"])
    lightest, heaviest = kappa.min(), kappa.max()
    if lightest == heaviest and not len(order):
        return Layers(theta.reshape(n, 1), np.array([0, n]), np.array([heaviest]), _SAME_ORDER)

    # Nodes far below the median share one layer: every heavier node has to visit each layer.
    # The median is that of about 255 of them.
    some = np.sort(kappa[:: max(1, n // 255)])
    floor = max(lightest, some[len(some) // 2] / 4)
    bands = int(math.log2(heaviest / floor) * _LAYERS_PER_OCTAVE) + 2
    counts, largest = np.zeros(bands, np.int64), np.zeros(bands)
    _survey(kappa, floor, counts, largest)
    # The bands that hold a node are the layers.
    sizes, layer_of_band = counts[counts > 0], np.cumsum(counts > 0) - 1
    starts = np.append(0, np.cumsum(sizes))
    entries = np.append(0, np.cumsum(sizes * np.arange(len(sizes))))
    check_memory(f"a graph with {len(sizes)} scales of hidden degree", 4 * entries[-1])
    layers = Layers(np.empty((n, 3)), starts, largest[counts > 0], np.empty(entries[-1], np.int32))
    _scatter((theta, kappa, order), floor, layer_of_band, entries, layers)
    return layers


def _plan_blocks(layers: Layers, expected_links: float) -> Integers:
    """Cut the nodes into runs of about equal work, taking a node's links to go as its κ."""
    sizes = np.diff(layers.starts)
    weights = sizes * layers.largest_kappas
    # A node makes the links to lighter nodes, and half of those within its layer.
    links = weights * (2 * np.cumsum(weights) - weights) / weights.sum() ** 2 * expected_links
    work = np.append(0, np.cumsum(links + sizes))
    cuts = np.linspace(0, work[-1], math.ceil(work[-1] / _BLOCK_LINKS) + 1)
    bounds: Integers = np.unique(np.interp(cuts, work, layers.starts).round().astype(np.int64))
    return bounds


def _draw_links(
    layers: Layers, solver: Solver, generator: np.random.Generator, workers: int | None
) -> Names:
    expected_links, mu_hat = solver.links, solver.mu_hat
    bounds = _plan_blocks(layers, expected_links)
    streams = generator.integers(2**64, size=(len(bounds) - 1, 4), dtype=np.uint64)

    def draw(block: int) -> Names:
        space = np.empty(4 * int(min(_BLOCK_LINKS, expected_links)), np.int32)
        return walk(layers, solver.beta, mu_hat, bounds[block : block + 2], streams[block], space)

    if len(streams) == 1:
        return draw(0).reshape(-1, 2).copy()
    # Blocks are copied in as they finish, so the links are never held twice.
    # There is room for two ends a link, and 5% to spare.
    ends, filled = np.empty(int(2.1 * expected_links), np.int32), 0
    blocks = thread_map(draw, range(len(streams)), workers)
    with progress("sampling", expected_links, "link") as bar, closing(blocks):
        for found in blocks:
            if filled + len(found) > len(ends):
                size = int(1.1 * (filled + len(found)))
                check_memory(f"a sample of over {filled // 2} links", 4 * (size - filled))
                ends.resize(size, refcheck=False)
            ends[filled : filled + len(found)] = found
            filled += len(found)
            bar.update(len(found) // 2)
    ends.resize(filled, refcheck=False)
    return ends.reshape(-1, 2)


@inline
def _band_of(kappa: float, floor: float) -> np.uint32:
    """Count layers' widths from the floor up to κ, taking a float's bits for its log₂."""
    bits = np.float64(kappa).view(np.int64) - np.float64(floor).view(np.int64)
    return np.uint32(max(int(bits), 0) * (_LAYERS_PER_OCTAVE * 2.0**-52))


@kernel
def _survey(kappa: Floats, floor: float, counts: Integers, largest: Floats) -> None:
    for value in kappa:
        band = _band_of(value, floor)
        counts[band] += 1
        if value > largest[band]:
            largest[band] = value


@kernel
def _scatter(
    placed: Placed, floor: float, layer_of_band: Integers, entries: Integers, layers: Layers
) -> None:
    """Fill `layers`. `rows` and `entries` are each layer's next places in `nodes` and `ahead`."""
    (theta, kappa, order), rows = placed, layers.starts.copy()
    for node in range(len(theta)):
        layer = np.uint32(layer_of_band[_band_of(kappa[node], floor)])
        row = np.uint32(rows[layer])
        layers.nodes[row, THETA], layers.nodes[row, KAPPA] = theta[node], kappa[node]
        layers.nodes[row, NAME] = order[node] if len(order) else node
        rows[layer] += 1
        for lighter in range(layer):
            layers.ahead[entries[layer]] = rows[lighter]
            entries[layer] += 1
