import dataclasses
import functools
import itertools
import math
import os
import pickle
import sys
import threading
import types
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import qnet
from qnet import testing

COUPLING = 1.0


def bose(link_energy, energies=None):
    return qnet.BoseEinsteinNetwork(beta=1, energies=energies, link_energy=link_energy)


def level_two_attracts(a, b):
    return -3 if a == 2 or b == 2 else 0


@settings(max_examples=200)
@given(testing.link_energies(), testing.energy_laws(), st.floats(0, 2), st.integers(0, 2**32))
def test_weights_are_those_of_calling_the_function(function, law, beta, seed):
    model = qnet.BoseEinsteinNetwork(beta=beta, energies={0: 1}, link_energy=function)
    history = model.replace(energies=law).grow(25, rng=seed)
    energies = history.energies.tolist()
    links = {(i, j): function(energies[i], energies[j]) for i, j in history.faces().tolist()}
    assert history.face_energies == pytest.approx(list(links.values()), rel=1e-12, abs=1e-12)
    assert history.model.face_energy(*energies[:2]) == pytest.approx(links[0, 1])
    if isinstance(law, dict):
        log_weight = sum(math.log(law[energy]) for energy in energies)
    else:
        log_weight = (law.logpmf if history.model.energies.discrete else law.logpdf)(energies).sum()
    picks = Counter()
    for link in map(tuple, history.parents.tolist()):
        picks[link] += 1
        log_weight += math.log(picks[link]) - beta * links[link]
    assert history.log_weight() == pytest.approx(log_weight, rel=1e-10, abs=1e-10)
    # At β = ∞ the sampler shows its own energies: it must pick a link of the least.
    cold = history.model.replace(beta=math.inf).grow(25, rng=seed)
    values = [function(*ends) for ends in cold.energies[cold.faces()].tolist()]
    for step, ends in enumerate(cold.energies[cold.parents].tolist()):
        assert function(*ends) == pytest.approx(min(values[: 3 + 2 * step]), rel=1e-12, abs=1e-12)


@pytest.mark.long
def test_a_level_between_the_probes_has_its_energy():
    model = bose(level_two_attracts, stats.geom(0.05))
    assert model.face_energy(2, 5) == -3
    neither = (1 - 0.05 * 0.95) ** 2
    expected = math.log(3 * (neither + (1 - neither) * math.exp(3)))
    assert qnet.PathIntegral(model).log_partition(4) == pytest.approx(expected)


def test_replace_keeps_the_function():
    model = bose(level_two_attracts, {0: 0.5, 1: 0.5})
    wider = model.replace(energies=dict.fromkeys(range(3), 1 / 3))
    expected = math.log(4 / 3 + 5 * math.exp(3) / 3)
    assert qnet.PathIntegral(wider).log_partition(4) == pytest.approx(expected)


def test_replace_drops_a_formula_that_floats_cannot_evaluate_on_the_new_energies():
    def shifted(a, b):
        return math.exp(a + b - 800.0)  # SymPy splits off e^(−800), which is 0 in floats.

    model = bose(shifted, stats.uniform()).replace(energies=stats.uniform(349, 1), beta=1e44)
    history = model.grow(3, rng=1)
    links = itertools.combinations(history.energies, 2)
    expected = math.log(sum(math.exp(-1e44 * shifted(*link)) for link in links))
    assert history.log_normalization()[0] == pytest.approx(expected)


def test_a_level_too_rare_to_draw_has_its_energy():
    model = bose(lambda a, b: -8 * (a == 60) - 8 * (b == 60))
    assert model.face_energy(60, 60) == -16
    assert model.history([60, 60, 1]).face_energies.tolist() == [-16, -8, -8]


def reads_a_global(a, b):
    return COUPLING * max(a, b) if a != b else 0


class ReadsAGlobal:
    def __call__(self, a, b):
        return self.helper(a, b)

    @staticmethod
    def helper(a, b):
        return reads_a_global(a, b)


@dataclasses.dataclass(slots=True)
class Coupled:
    strength: float

    def energy(self, a, b):
        return self.strength * max(a, b)


def closure():
    strength = 1.0

    def change():
        nonlocal strength
        strength = 2.0

    return lambda a, b: strength * max(a, b), change


def global_in(function):
    return lambda: (function, lambda: globals().update(COUPLING=2.0))


def array():
    table, lock = np.ones(3), threading.Lock()

    def function(a, b):
        with lock:
            return table[1] * max(a, b)

    return function, lambda: table.fill(2)


def method():
    owner = Coupled(1.0)
    return owner.energy, lambda: setattr(owner, "strength", 2.0)


def class_attribute():
    class Settings:
        strength = 1.0

    return lambda a, b: Settings.strength * max(a, b), lambda: setattr(Settings, "strength", 2.0)


def module():
    parameters = types.ModuleType("parameters")
    parameters.strength, parameters.sys = 1.0, sys
    return lambda a, b: parameters.strength * max(a, b), lambda: vars(parameters).update(strength=2)


@pytest.mark.parametrize(
    "make",
    [
        closure,
        array,
        method,
        class_attribute,
        module,
        global_in(reads_a_global),
        global_in(ReadsAGlobal()),
        global_in(functools.cache(reads_a_global)),
        global_in(np.vectorize(reads_a_global, otypes=[float])),
    ],
)
def test_a_model_keeps_the_function_as_it_was(make, monkeypatch):
    monkeypatch.setitem(globals(), "COUPLING", 1.0)
    function, change = make()
    model = bose(function, stats.uniform())
    history = model.grow(30, rng=1)
    change()
    assert history.face_energies.tolist() == history.energies[history.faces()].max(1).tolist()
    assert model.grow(30, rng=1) == history
    assert model.replace(energies={3: 0.5, 4: 0.5}).face_energy(3, 4) == 4
    if make is not array:
        assert pickle.loads(pickle.dumps(model)).face_energy(3, 4) == 4
    assert bose(function, stats.uniform()).face_energy(3, 4) == 8


class Tilted(stats.rv_continuous):
    def _pdf(self, x):
        return (1 + COUPLING) * x**COUPLING

    def _ppf(self, q):
        return q ** (1 / (1 + COUPLING))


def test_a_model_keeps_the_distribution_as_it_was(monkeypatch):
    law = stats.uniform(scale=1)
    models = bose("linear", law), bose("linear", Tilted(a=0, b=1))
    histories = [model.grow(30, rng=1) for model in models]
    weights = [history.log_weight() for history in histories]
    law.kwds["scale"] = 2
    monkeypatch.setitem(globals(), "COUPLING", 2.0)
    assert [history.log_weight() for history in histories] == weights
    assert [model.grow(30, rng=1) for model in models] == histories


def test_a_function_that_changes_out_of_reach_is_caught(monkeypatch):
    monkeypatch.setenv("COUPLING", "1")
    model = bose(lambda a, b: float(os.environ["COUPLING"]) * a * b, stats.uniform())
    monkeypatch.setenv("COUPLING", "2")
    with pytest.raises(ValueError, match="has changed"):
        model.grow(10, rng=1)


@pytest.mark.parametrize("law", [stats.uniform(0, 100), stats.geom(0.05), None])
def test_functions_that_differ_between_the_probes_make_unequal_models(law):
    def marking(level):
        return bose(lambda a, b: a + b - (level in (a, b)), law)

    assert marking(61) != marking(62)
    assert (marking(61), hash(marking(61))) == (marking(61), hash(marking(61)))


def test_distributions_that_differ_between_the_probes_make_unequal_models():
    def law(*weights):
        edges = [0, 64.5, 64.75, 65, 128]
        return stats.rv_histogram(([64.5, *weights, 63], edges), density=False)

    assert bose("linear", law(0.125, 0.375)) != bose("linear", law(0.375, 0.125))
    assert bose("linear", law(0.125, 0.375)) == bose("linear", law(0.125, 0.375))


@pytest.mark.parametrize(
    ("law", "function"),
    [
        (stats.uniform(), lambda a, b: a + b - (0.505 < a < 0.525)),
        (stats.geom(0.05), lambda a, b: -(a == 2)),
    ],
)
def test_an_asymmetry_between_the_probes_is_refused(law, function):
    with pytest.raises(ValueError, match="must be symmetric"):
        bose(function, law).grow(1000, rng=1)


@pytest.mark.parametrize(
    ("function", "compiled"),
    [
        (lambda a, b: COUPLING * max(a, b) + (a - b) ** 2, True),
        (lambda a, b: math.sqrt(a * b) + np.exp(-abs(a - b)) * math.pi, True),
        (lambda a, b: sympy.Piecewise((1, a + b < 1), (sympy.Max(a, b), True)), True),
        (functools.partial(lambda a, b, power: (a + b) ** power, power=3), True),
        (lambda a, b: a * b * (a != 7) * (b != 7), False),
        (lambda a, b: a * b * isinstance(a + b, float), False),
        (lambda a, b: a * b + {7: 1}.get(a + b, 0), False),
    ],
)
def test_only_a_formula_is_compiled(function, compiled):
    model = bose(function, stats.uniform())
    assert model.link_energy.vectorized == compiled
    history = model.grow(10, rng=1)
    expected = [float(function(*ends)) for ends in history.energies[history.faces()].tolist()]
    assert history.face_energies == pytest.approx(expected, rel=1e-14)


def test_a_compiled_formula_keeps_the_ties_between_levels():
    model = qnet.FermiDiracNetwork(
        beta=math.inf, energies=stats.geom(0.05), link_energy=lambda a, b: 0.1 * (a + b)
    )
    history = model.grow(50_000, rng=1)
    assert model.history(history.energies, history.parents) == history


def test_a_function_in_floats_does_not_pass_for_exact():
    levels = {1: Fraction(1, 2), 2: Fraction(1, 2)}
    assert type(bose(lambda a, b: math.sqrt(a * b), levels).face_energy(2, 2)) is float
    assert bose(lambda a, b: sympy.sqrt(a * b / 4), levels).face_energy(1, 2) == sympy.sqrt(2) / 2


@pytest.mark.parametrize(
    ("transform", "peer"),
    [
        (lambda law: stats.truncate(law, 0, 2), stats.truncnorm(0, 2)),
        (stats.exp, stats.lognorm(1)),
        (stats.abs, stats.halfnorm()),
        (lambda law: stats.order_statistic(law, r=2, n=2), stats.skewnorm(1)),
    ],
)
def test_a_transformed_distribution_gives_the_energies(transform, peer):
    history = bose("linear", transform(stats.Normal())).grow(300, rng=1)
    assert stats.kstest(history.energies, peer.cdf).pvalue > 1e-3
    same = bose("linear", peer).history(history.energies, history.parents)
    assert history.log_weight() == pytest.approx(same.log_weight())


@pytest.mark.parametrize("law", [None, stats.skewnorm(3)])
def test_the_seed_of_an_earlier_history_repeats_it(law):
    history = bose("linear", law).grow(100, rng=1)
    earlier = history.until(40)
    assert (earlier.seed is None and law) or history.model.grow(40, rng=earlier.seed) == earlier
    assert history.until(100).seed == 1


def _with_keyword(a, b, *, coupling=0.01):
    return coupling * a * b


@pytest.mark.parametrize("function", [lambda a, b, coupling=0.01: coupling * a * b, _with_keyword])
def test_a_compiled_formula_with_defaults_grows_as_the_function_does(function):
    law = stats.geom(0.05)
    plain = bose(lambda a, b: 0.01 * a * b, law).grow(1000, rng=1)
    large = bose(function, law).grow(50_000, rng=1)
    assert np.array_equal(large.until(1000).parents, plain.parents)


@pytest.mark.parametrize(
    "make",
    [
        lambda law: stats.truncate(law, 0, 3),
        lambda law: 2 * law + 1,
        lambda law: stats.Mixture([law, stats.Normal()]),
    ],
)
def test_using_a_distribution_leaves_its_models_equal(make):
    law = make(stats.Normal(mu=1, sigma=2))
    before = bose("linear", law)
    law.variance()
    assert bose("linear", law) == before != bose("linear", make(stats.Normal(mu=1, sigma=3)))


def test_two_models_of_one_method_are_equal():
    class Coupling:
        def energy(self, a, b):
            return a * b

    class Doubled(Coupling):
        def energy(self, a, b):
            return 2 * super().energy(a, b)

    energy = Doubled().energy
    assert bose(energy, stats.uniform()) == bose(energy, stats.uniform())


def test_a_function_that_dispatches_on_type_is_pickled():
    half = functools.singledispatch(lambda energy: energy / 2)
    half.register(int, lambda energy: energy // 2)
    model = pickle.loads(pickle.dumps(bose(lambda a, b: half(a) + half(b), {3: 0.5, 0.5: 0.5})))
    assert model.face_energy(3, 0.5) == 1.25
