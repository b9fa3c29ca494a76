"""Take a network from its file to its temperature, check, map and predicted links.

Run `python real_network.py FILE`. Without a file, it first samples a network of six regions.
The model's angles are uniform and this network's are bunched, so both checks report a departure.
"""

import math
import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import qnet

OUTPUT = Path("figures")


def sample_file(n=1500):
    """Write an S¹ graph whose angles are bunched, with its nodes named for their regions."""
    rng = np.random.default_rng(1)
    region = rng.choice(6, n, p=[0.24, 0.12, 0.2, 0.1, 0.19, 0.15])
    theta = rng.vonmises(region * math.tau / 6, 18)
    kappa = 4 * (1 + rng.pareto(1.5, n))
    names = [f"{'ABCDEF'[each]}{node}" for node, each in enumerate(region)]
    ensemble = qnet.S1Ensemble.from_hidden(kappa, theta, beta=2, labels=names)
    qnet.write_graph(qnet.giant_component(ensemble.sample(rng=rng)), OUTPUT / "regions.csv")
    return OUTPUT / "regions.csv"


OUTPUT.mkdir(exist_ok=True)
graph = qnet.read_graph(sys.argv[1] if sys.argv[1:] else sample_file())
print(graph)

fit = qnet.infer_beta(graph, rng=1)
print(f"\nTemperature: {fit}\n{fit.check().round(3)}")

embedding = qnet.embed(graph, rng=1)
print(f"\n{embedding}\n{embedding.check().round(4).to_string()}\n{embedding.greedy_routing(rng=1)}")
print(f"\nThe hubs:\n{embedding.node_table().nlargest(5, 'degree')}")
print(f"\nThe likeliest missing links:\n{embedding.link_table(embedding.predict_links(top=10))}")

figure, (left, right) = pyplot.subplots(
    1, 2, figsize=(12, 5.6), layout="constrained", width_ratios=[3, 2]
)
qnet.plot.hyperbolic_disc(embedding, ax=left)
qnet.plot.calibration(embedding, ax=right).set_box_aspect(1)
figure.savefig(OUTPUT / "map.png", dpi=100)
qnet.write_embedding(embedding, OUTPUT / "map.csv")
print(f"\nwrote {OUTPUT / 'map.png'} and {OUTPUT / 'map.csv'}")
