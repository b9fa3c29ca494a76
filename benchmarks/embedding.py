"""Maps: their quality and cost on sampled graphs, and on any networks that you give.

python benchmarks/embedding.py                  sampled graphs of 2,000 nodes
python benchmarks/embedding.py --nodes 100000   the same at another size; --case picks rows
python benchmarks/embedding.py --grid --limit   36 models, with a bound on the correlation
python benchmarks/embedding.py --grid --check   how many graphs of those models depart in `check`
python benchmarks/embedding.py FILE ...         real networks, with β fitted or set by --beta

Beside a file NAME.kept.EXT, the links in NAME.hidden.EXT are the ones to predict.
"""

import argparse
import itertools
import resource
import time
from pathlib import Path

from _timing import header, race, row

# isort: split
import igraph
import numpy as np

import qnet
from qnet.ensemble.embedding._fit.chain import PROPOSALS, Chain
from qnet.ensemble.embedding.spread import local_offsets

igraph.set_random_number_generator(None)  # Its own generator is faster than Python's.

# β, γ and the mean degree. At ⟨k⟩ = 10 a large cold graph with no hubs falls into pieces, and
# nothing says in what order those lie.
CASES = [(1.2, None, 10), (1.2, 2.5, 10), (2, None, 10), (2, 2.5, 10), (3, None, 20), (3, 2.5, 10)]
GRID = list(itertools.product((1.2, 1.5, 2, 3), (2.2, 2.5, None), (6, 10, 20)))
SETTLING, AVERAGED = 40, 200  # Sweeps from the true map.


def timed(graph, beta, workers=1):
    start = time.process_time()
    embedding = qnet.embed(graph, beta, rng=1, workers=workers)
    return embedding, time.process_time() - start


def shuffled_sample(n, beta, gamma, mean_degree, seed=1):
    """Return the true map of a graph whose numbering says nothing of its angles."""
    ensemble = qnet.S1Ensemble(n=n, beta=beta, gamma=gamma, mean_degree=mean_degree)
    sample = ensemble.sample(rng=seed, workers=1)
    order = np.random.default_rng(1).permutation(n)
    graph = qnet.Graph(np.argsort(order)[sample.edges], n)
    theta, kappa = (sample.node_data[name][order] for name in ("theta", "kappa"))
    return qnet.Embedding(graph, theta, kappa, beta, ensemble.mu_hat)


def correlation(first, second):
    """Return |⟨e^(i(θ ∓ θ′))⟩|, and the sign of θ′ that gives it."""
    return max((abs(np.exp(1j * (first - way * second)).mean()), way) for way in (1, -1))


def posterior_mean(truth):
    """Return the circular mean of a chain that starts at the true map, and keeps the true κ.

    No estimate has a higher expected correlation than the posterior mean. This one knows κ, and its
    chain cannot carry a whole group away from its true place, so it does better still.
    """
    linked, total = np.flatnonzero(truth.graph.degrees), np.zeros(truth.graph.n, complex)
    mu_hat = truth.mu_hat * (len(linked) / truth.graph.n) ** min(1, truth.beta)
    start = truth.theta[linked], truth.kappa[linked] * mu_hat**0.5
    links = truth.graph.to_scipy()[linked][:, linked]
    chain = Chain(links, *start, truth.beta, np.random.default_rng(1))
    for sweep in range(SETTLING + AVERAGED):
        chain.sweep(1, PROPOSALS, tune=sweep < SETTLING)
        total[linked] += (sweep >= SETTLING) * np.exp(1j * chain.angles())
    return np.angle(total)


def sampled(case, seed, options):
    """Compare with the true map, on the largest component unless the column says otherwise."""
    truth = shuffled_sample(options.nodes, *case, seed)
    found, seconds = timed(truth.graph, truth.beta, options.workers)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    giant = qnet.components(truth.graph) == 0
    maps = [found.theta, np.angle(np.exp(1j * found.draws).sum(axis=0))]
    maps += [posterior_mean(truth)] if options.limit else []
    matches = [correlation(each[giant], truth.theta[giant]) for each in maps]
    errors = np.abs(local_offsets(found.theta, matches[0][1] * truth.theta))
    bounds = *map(found.angular_margin, (0.68, 0.95)), *np.outer((1, 2), found.angular_spread)
    row(
        *case,
        *(f"{each.log_likelihood / len(truth.graph.edges):.3f}" for each in (found, truth)),
        float(giant.mean()),
        f"{correlation(found.theta, truth.theta)[0]:.4f}",
        *(f"{match[0]:.4f}" for match in matches),
        *(float(np.mean((errors < bound)[giant])) for bound in bounds),
        seconds,
        peak,
        *([int(found.check(workers=options.workers)["departs"].sum())] if options.check else []),
    )


def average_precision(score, graph, hidden):
    """Rank the hidden links among all the unlinked pairs, with ties counted against them."""
    unlinked = np.argwhere(np.triu(graph.to_scipy().toarray() == 0, 1))
    others, found = np.sort(score(unlinked)), np.sort(score(hidden))[::-1]
    ranks = len(others) - np.searchsorted(others, found)
    return float(np.mean(np.arange(1, len(found) + 1) / ranks))


def precisions(path, embedding):
    """Return the average precision of the map, of its blend and of resource allocation."""
    graph = embedding.graph
    if ".kept." not in path.name:
        return "", "", ""
    hidden = qnet.read_graph(path.with_name(path.name.replace(".kept.", ".hidden.")))
    index = {label: node for node, label in enumerate(graph.labels)}
    pairs = np.array([index[label] for label in hidden.labels])[hidden.edges]
    matrix = graph.to_scipy()
    shared = (matrix @ (matrix / np.maximum(graph.degrees, 1)[:, None])).toarray()
    scores = embedding.link_probability, embedding.link_scores, lambda ends: shared[tuple(ends.T)]
    return [average_precision(score, graph, pairs) for score in scores]


def real(path, beta):
    """Time the whole call, also in millions of attempts of igraph's `rewire` on the same graph."""
    graph = qnet.giant_component(qnet.read_graph(path))
    embedding, _ = timed(graph, beta)
    peer = graph.to_igraph()
    seconds, unit = race(lambda: timed(graph, beta), lambda: peer.rewire(10**6), rounds=2)
    likelihood = f"{embedding.log_likelihood / len(graph.edges):.3f}"
    routing = embedding.greedy_routing(20_000, rng=1).success_rate
    cells = embedding.beta, seconds, seconds / unit, likelihood, routing
    row(path.name, graph.n, *cells, *precisions(path, embedding))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--beta", type=float)
    parser.add_argument("--nodes", type=int, default=2000)
    parser.add_argument("--case", type=int, nargs="+")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    for flag in "--grid", "--limit", "--check":
        parser.add_argument(flag, action="store_true")
    options = parser.parse_args()
    timed(shuffled_sample(300, 2, 2.5, 10).graph, None)  # Loads the kernels.
    if options.files:
        precision = "average precision: map", "blend", "resource allocation"
        header("file", "n", "β", "s", "rewirings, 10⁶", "ln P a link", "routing", *precision)
        for path in options.files:
            real(path, options.beta)
    else:
        columns = ["β", "γ", "⟨k⟩", "ln P a link", "true", "in the giant", "correlation: all nodes"]
        columns += ["giant", "mean of the draws", *["bound"] * options.limit]
        columns += ["within the 68% margin", "95%", "1 spread", "2", "CPU s", "peak MiB so far"]
        header(*columns, *["rows that depart"] * options.check)
        cases = GRID if options.grid else CASES
        # Each graph has a seed of its own, or all would have the same angles.
        for seed, index in itertools.product(options.seeds, options.case or range(len(cases))):
            sampled(cases[index], 100 * seed + index, options)
