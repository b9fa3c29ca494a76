import math
import signal
import sys
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy import stats

import qnet
from qnet.growth._sampler import bands
from qnet.growth._sampler import draw as sampler
from qnet.growth.history import reduced
from tests.growth import oracle
from tests.laws import chi_square_p

LEVELS = {0: 0.4, 1: 0.6}
FAMILIES = {
    "fermi": lambda **given: qnet.FermiDiracNetwork(**given),
    "bose": lambda **given: qnet.BoseEinsteinNetwork(**given),
    "m=3": lambda **given: qnet.GeometricNetwork(3, **given),
    "d=1": lambda **given: qnet.FlavorNetwork(1, 1, **given),
    "d=3": lambda **given: qnet.FlavorNetwork(3, -1, **given),
    "s=0": lambda **given: qnet.FlavorNetwork(2, 0, **given),
    "s=-1/2": lambda **given: qnet.FlavorNetwork(2, -0.5, **given),
    "s=1/2": lambda **given: qnet.FlavorNetwork(2, 0.5, **given),
    "s=2": lambda **given: qnet.FlavorNetwork(2, 2, **given),
}


def growth_law(model, n):
    return {key: chance for key, (_, chance) in oracle.enumerate_histories(model, n).items()}


def frequencies(model, n, draws):
    generator = np.random.default_rng(1)
    grown = (model.grow(n, rng=generator) for _ in range(draws))
    return Counter(
        (tuple(history.energies.tolist()), tuple(map(tuple, history.parents.tolist())))
        for history in grown
    )


def assert_law_and_power(name, steps, draws):
    model = FAMILIES[name](beta=2, energies=LEVELS)
    n = model.dimension + 1 + steps
    counts = frequencies(model, n, draws)
    assert chi_square_p(counts, growth_law(model, n)) > 1e-3
    for wrong in 1.8, 2.2:
        assert chi_square_p(counts, growth_law(model.replace(beta=wrong), n)) < 1e-3


@pytest.mark.parametrize("name", ["fermi", "bose", "m=3"])
def test_whole_histories_follow_the_enumeration_and_reject_a_wrong_beta(name):
    assert_law_and_power(name, 2, 30_000)


@pytest.mark.long
@pytest.mark.parametrize("name", FAMILIES)
def test_longer_histories_follow_the_enumeration_and_reject_a_wrong_beta(name):
    assert_law_and_power(name, 3, 110_000)


def score_of_beta(history):
    """Return Σ(ε − ⟨ε⟩) over the steps in standard units: N(0, 1) if each step obeys Π."""
    residuals = history.face_energies[history._choices] - history.mean_link_energy()[:-1]
    return residuals.sum() / np.linalg.norm(residuals)


def score_of_probability(history):
    """The same for ln Π of the picked face, whose mean is −H¹."""
    log_ladder = history._log_ladder[history._step_occupations]
    energies = history.face_energies[history._choices]
    logs = log_ladder - history.model.beta * energies - history.log_normalization()[:-1]
    residuals = logs + history.attachment_entropy()[:-1]
    return residuals.sum() / np.linalg.norm(residuals)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize(
    ("beta", "energies"),
    [(0.1, None), (3, None), (2, stats.uniform()), (300, stats.uniform()), (1, stats.cauchy())],
    ids=["poisson", "cold poisson", "uniform", "cold uniform", "cauchy"],
)
def test_each_step_of_a_long_history_is_unbiased(name, beta, energies):
    model = FAMILIES[name](beta=beta, energies=energies)
    history = model.grow(15_000, rng=2)
    assert model.history(history.energies, history.parents) == history
    # Once one face takes nearly every step, the residuals are too few to be normal.
    if np.median(history.attachment_entropy()) > 0.05:
        assert abs(score_of_beta(history)) < 4
        assert abs(score_of_probability(history)) < 4


@pytest.mark.parametrize("name", ["fermi", "m=3", "d=3", "s=-1/2"])
@pytest.mark.parametrize(
    ("beta", "energies"), [(2, None), (40, stats.uniform()), (800, stats.uniform())]
)
def test_each_step_is_unbiased_while_new_faces_take_most(name, beta, energies):
    model = FAMILIES[name](beta=beta, energies=energies)
    history = model.grow(150_000, rng=2)
    assert model.history(history.energies, history.parents) == history
    assert abs(score_of_beta(history)) < 4
    assert abs(score_of_probability(history)) < 4


def test_the_scores_notice_a_wrong_beta_or_family():
    grown = qnet.FlavorNetwork(2, 0.5, beta=0.1).grow(15_000, rng=2)
    hotter = grown.model.replace(beta=0.085).history(grown.energies, grown.parents)
    bosonic = qnet.FlavorNetwork(2, 1, beta=0.1).history(grown.energies, grown.parents)
    assert abs(score_of_beta(hotter)) > 4
    assert abs(score_of_probability(bosonic)) > 4


@pytest.mark.parametrize("beta", [1000, math.inf])
@pytest.mark.parametrize("name", ["fermi", "bose"])
def test_the_coldest_models_pick_among_the_lowest_links_by_phi(name, beta):
    model = FAMILIES[name](beta=beta, energies={1: 0.5, 2: 0.5})
    law = {
        (energies, parents): chance
        for energies in product([1, 2], repeat=5)
        for parents, chance in oracle.geometry_law(model, energies).items()
    }
    assert chi_square_p(frequencies(model, 5, 4000), law) > 1e-3


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("energies", [None, stats.norm(), {0.1: 0.3, 0.2: 0.3, 2**0.5: 0.4}])
def test_at_zero_temperature_every_step_takes_a_lowest_face(name, energies):
    history = FAMILIES[name](beta=math.inf, energies=energies).grow(2000, rng=3)
    picked = history.face_energies[history._choices]
    assert np.array_equal(picked, history.mean_link_energy()[:-1])
    assert math.isfinite(history.log_probability())


def test_links_of_equal_energy_tie_although_their_float_sums_differ():
    model = qnet.FermiDiracNetwork(beta=math.inf, energies=dict.fromkeys([0, 0.1, 0.2, 0.3], 0.25))
    history = model.history([0.1, 0.3, 0.0, 0.2, 0.3], [(0, 2), (2, 3)])
    faces, chances = history.attachment_probabilities()
    assert faces[chances > 0].tolist() == [[1, 2], [0, 3], [2, 4]]


@pytest.mark.parametrize(
    "link_energy", [lambda a, b: a * b, max, lambda a, b: math.hypot(a, b), "quadratic"]
)
@pytest.mark.parametrize("energies", [stats.poisson(2), stats.uniform(0, 3)])
def test_any_link_energy_is_obeyed(link_energy, energies):
    model = qnet.FermiDiracNetwork(beta=0.7, energies=energies, link_energy=link_energy)
    history = model.grow(50_000, rng=1)  # enough for the link energy to be compiled
    assert abs(score_of_beta(history)) < 4
    if callable(link_energy):
        expected = [link_energy(*ends) for ends in history.energies[history.graph.edges[:50]]]
        assert history.face_energies[:50] == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_in_a_link_energy_reaches_the_caller(failure):
    def fragile(a, b):
        if 0.505 < a < 0.525:
            raise failure
        return float(a + b)

    model = qnet.FermiDiracNetwork(beta=1, energies=stats.uniform(), link_energy=fragile)
    with pytest.raises(failure):
        model.grow(1000, rng=1)


NEW_STYLE = [stats.Binomial(n=9, p=0.5)] if hasattr(stats, "Binomial") else []  # From SciPy 1.16.


@pytest.mark.parametrize(
    "energies", [stats.poisson(10), stats.binom(5, 0.3), stats.zipf(2), *NEW_STYLE]
)
def test_discrete_energies_follow_their_law(energies):
    drawn = qnet.FermiDiracNetwork(beta=0.1, energies=energies).grow(50_000, rng=1).energies
    law = {level: energies.pmf(level) for level in range(30)}
    law[30] = max(1 - sum(law.values()), 0)
    assert chi_square_p(Counter(drawn.clip(max=30).tolist()), law) > 1e-3


def test_degree_laws_at_infinite_temperature():
    n = 300_000
    fermi = qnet.FermiDiracNetwork(beta=0).grow(n, rng=1).graph
    law = {k: (1 / 3) * (2 / 3) ** (k - 2) for k in range(2, 100)}
    assert chi_square_p(Counter(fermi.degrees.tolist()), law) > 1e-3
    assert qnet.mean_clustering(fermi) == pytest.approx(0.6479, abs=1e-3)
    bose = qnet.BoseEinsteinNetwork(beta=0).grow(n, rng=1).graph
    assert np.bincount(bose.degrees)[2:4] / n == pytest.approx([3 / 5, 6 / 35], abs=2e-3)
    assert qnet.mean_clustering(bose) == pytest.approx(0.7934, abs=1e-3)
    tail = np.log((bose.degrees >= 20).mean() / (bose.degrees >= 160).mean()) / np.log(8)
    assert 1 + tail == pytest.approx(5 / 2, abs=0.1)


@pytest.mark.parametrize(("flavor", "name"), [(-1, "fermi"), (1, "bose")])
def test_the_flavors_of_triangles_are_the_quantum_networks_seed_for_seed(flavor, name):
    ours = qnet.FlavorNetwork(2, flavor, beta=0.1).grow(5000, rng=4)
    theirs = FAMILIES[name](beta=0.1).grow(5000, rng=4)
    assert np.array_equal(ours.parents, theirs.parents)
    assert np.array_equal(ours.energies, theirs.energies)


def test_dimension_one_with_flavor_one_is_the_bianconi_barabasi_model():
    history = qnet.FlavorNetwork(1, 1, beta=0.3).grow(200, rng=1)
    fitness = np.exp(-0.3 * history.energies) * history.graph.degrees
    assert history.attachment_probabilities()[1] == pytest.approx(fitness / fitness.sum())


def test_a_seed_gives_one_history_of_any_length():
    model = qnet.GeometricNetwork(4, beta=Fraction(1, 10))
    long = model.grow(sampler._STEPS_PER_CALL + 1000, rng=7)
    assert long.until(500) == model.grow(500, rng=np.random.default_rng(7))
    assert long.until(500) != model.grow(500, rng=8)
    fresh = model.grow(500)
    assert model.grow(500, rng=fresh.seed) == fresh


def test_ctrl_c_in_a_python_link_energy_is_not_lost():
    def interrupted(a, b):
        if 0.505 < a < 0.525:
            signal.raise_signal(signal.SIGINT)
        return a + b

    model = qnet.FermiDiracNetwork(beta=1, energies=stats.uniform(), link_energy=interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.grow(1000, rng=1)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("rare", "error", "message"),
    [(7, ValueError, "symmetric"), (math.nan, ValueError, "finite"), (None, TypeError, "None")],
)
def test_a_python_link_energy_that_fails_on_one_link_in_a_thousand_is_refused(rare, error, message):
    def flawed(a, b):
        return rare if 0.505 < a < 0.525 and 0.3 < b < 0.35 else a + b

    model = qnet.FermiDiracNetwork(beta=1, energies=stats.uniform(), link_energy=flawed)
    with pytest.raises(error, match=message):
        model.grow(10_000, rng=1)


def test_calls_of_a_python_link_energy_leave_no_objects_behind():
    model = qnet.FermiDiracNetwork(beta=1, energies=stats.uniform(), link_energy=math.hypot)
    model.grow(100, rng=1)
    before = sys.getallocatedblocks()
    model.grow(20_000, rng=1)
    assert sys.getallocatedblocks() - before < 2000


@pytest.mark.parametrize("name", ["fermi", "bose", "m=3", "s=2"])
@pytest.mark.parametrize("beta", [0.5, 30, 3000, math.inf])
def test_the_bands_hold_each_open_face_under_its_ceiling(name, beta, monkeypatch):
    made, no_faces = [], bands.no_faces
    monkeypatch.setattr(bands, "no_faces", lambda *given: made.append(no_faces(*given)) or made[0])
    model = FAMILIES[name](beta=beta, energies=stats.uniform())
    history, held = model.grow(20_000, rng=1), Counter()
    [faces] = made
    for band in faces.bands[: faces.marks[0].top + 1]:
        rows = faces.rows[band.start : band.end]
        energies = history.energies[rows["nodes"]].sum(axis=1)
        log_phi = np.log(model.family.ladder_weights(rows["occupation"].sum(axis=1)))
        assert (log_phi - reduced(beta, energies - band.energy) <= band.log_phi).all()
        held.update(map(tuple, rows["nodes"].tolist()))
    phi = model.family.ladder_weights(history.occupations)
    copies = phi if name == "bose" else np.sign(phi)
    assert held == Counter(dict(zip(map(tuple, history.faces().tolist()), copies, strict=True)))
