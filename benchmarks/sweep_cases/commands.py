"""The commands, inside this process. `startup.py` times what a new process adds."""

import qnet
from qnet.cli import main
from sweep_cases import Call, case


def run(line):
    if status := main(line.split()):
        raise KeyboardInterrupt if status == 130 else RuntimeError(f"qnet {line} failed")


def command(line, huge=0):
    return Call(f"run(f'{line}')", huge=huge)


@case(
    10_000,
    command("grow fermi -n {n} --save a.npz", 2 * 10**7),
    command("grow bose -n {n} --beta 5 --save a.csv", 10**7),
    command("grow bose -n {n} --beta inf --dimension 3 --modularity", 10**6),
    command("grow bose -n {n} --plot a.png"),
    command("sample -n {n} --beta 0 --save a.npz"),
    command("sample -n {n} --beta 2 --gamma 2.1 --save a.graphml", 2 * 10**6),
    command("sample -n {n} --beta inf --gamma 2.5 --plot a.png --layout disc", 10**6),
    command("ensemble -n {n} --beta 1 --gamma 2.5"),
    command("scan bose -n {n} --beta 0,0.05,5 --replicas 2 --workers 1 --plot a.png", 3 * 10**6),
    command("scan s1 -n {n} --beta 0,2,inf --replicas 2 --workers 1 --save a.nc", 10**6),
)
def no_file(n):
    return None


def network_file(n, gamma):
    ensemble = qnet.S1Ensemble(n=n, beta=2, mean_degree=10, gamma=gamma)
    qnet.write_graph(ensemble.sample(rng=1), "network.csv")


ON_A_FILE = (
    command("infer network.csv --seed 1 --plot a.png --plot-check b.png", 300_000),
    command("infer network.csv --seed 1 --method rewiring", 300_000),
    command("rewire network.csv --seed 1 --beta 2 --sweeps 20 --save a.csv", 10**6),
    command("embed network.csv --seed 1 --predict 10 --plot a.png --save a.csv", 100_000),
)


@case(1000, *ON_A_FILE)
def file_with_hubs(n):
    network_file(n, 2.2)


@case(1000, *(Call(call.code) for call in ON_A_FILE))
def file_without_hubs(n):
    network_file(n, None)
