import functools
import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import qnet
from qnet import testing
from tests.storage import examples
from tests.storage.examples import J, Ramp, b, example, f, model, process
from tests.storage.test_archive import again, edited, path  # noqa: F401

# ruff: noqa: F811


@settings(max_examples=60)
@given(
    item=st.one_of(
        testing.operators(),
        testing.fock_states(),
        testing.subspaces(),
        testing.graph_states(),
        testing.oscillators(),
        testing.network_states(),
        testing.evolutions(),
        testing.processes(),
        testing.s1_ensembles(),
        testing.placed_ensembles(),
        testing.embeddings(),
    )
)
def test_any_object_comes_back_equal(item, path):
    assert again(item, path) == item


@pytest.mark.parametrize(
    ("name", "draw"),
    [
        ("rewiring", lambda run: run.resume(3)),
        ("process", lambda item: item.run(40, rng=1)),
        ("bose-einstein", lambda item: item.grow(40, rng=1)),
        ("fermi-dirac", lambda item: item.grow(40, rng=1)),
        ("path integral", lambda item: item.sample(9, rng=1)),
        ("network state", lambda state: state.sample_history(rng=1)),
        ("named law", lambda item: item.sample(rng=1)),
        ("tabulated law", lambda item: item.sample(rng=1)),
        ("atoms", lambda item: item.sample(rng=1)),
        ("beta fit", lambda fit: next(fit.surrogates(rng=1))),
    ],
)
def test_a_seed_draws_the_same_from_what_was_loaded(name, draw, path):
    assert draw(again(example(name), path)) == draw(example(name))


@pytest.mark.parametrize(
    "number",
    [
        7**9000,
        Fraction(1, 7**9000),
        1 - 2j,
        -sympy.pi.evalf(50) * J,
        sympy.Float(2) ** 5000 * J,
        -J / 7**9000,
    ],
    ids=itertools.count(),
)
def test_a_coefficient_keeps_every_digit(number, path):
    state = number * b(0).dag() * qnet.vacuum()
    [(_, loaded)], [(_, original)] = again(state, path).terms(), state.terms()
    assert (type(loaded), loaded) == (type(original), original)


def test_what_is_zero_can_be_saved(path):
    for item in (
        qnet.Operator(0),
        qnet.vacuum(),
        0 * qnet.vacuum(),
        0 * example("graph state"),
        0 * example("network state"),
    ):
        loaded = again(item, path)
        assert (type(loaded), loaded) == (type(item), item)


def test_a_loaded_observable_still_refuses_a_state_that_it_does_not_cover(path):
    larger = qnet.Evolution(model(), measure="path").state(5)
    with pytest.raises(ValueError, match="taken from a state"):
        larger.expect(again(example("observable"), path))


def test_a_symbolic_formula_can_be_given_numbers_after_loading(path):
    original = model(energies=stats.uniform(), link_energy=lambda x, y: J * x * y)
    grown = [each.subs(J, 2).grow(30, rng=1) for each in (again(original, path), original)]
    assert grown[0] == grown[1]


def test_a_moves_formula_serves_continuous_energies(path):
    run = process(lambda x, y: max(x, y) + math.exp(x * y), stats.expon()).run(30, rng=1)
    loaded = again(run, path)
    assert loaded.log_probability() == pytest.approx(run.log_probability(), rel=1e-13)
    assert loaded.process.run(30, rng=1) == run


def test_a_run_keeps_the_energies_that_it_drew(path):
    run = process(energies=Ramp(a=0, b=1)).run(10, rng=1)
    loaded = again(run, path)
    assert loaded.log_probability() == pytest.approx(run.log_probability(), rel=1e-13)
    with pytest.raises(ValueError, match="build the model again"):
        loaded.process.run(3)


def test_a_state_keeps_the_energies_of_its_histories(path):
    own = model(energies=Ramp(a=0, b=1), link_energy=math.hypot)
    state = qnet.Evolution(own, measure="growth", node_energies=[0.1, 0.5, 0.3, 0.7]).state(4)
    loaded = again(state, path)
    assert loaded == state
    assert loaded.expect(loaded.energy()) == state.expect(state.energy())


def test_a_coded_ladder_ends_where_its_values_do(path):
    family = qnet.Oscillator("q", lambda nu: (1, 3)[nu % 2])
    assert again(family, path).ladder_weight(1023) == 3
    with pytest.raises(ValueError, match="build the model again"):
        again(family, path).ladder_weight(1024)
    full = qnet.FockState({family(0): 2000})
    assert (family(0) * again(full, path)).norm() ** 2 == pytest.approx(3)


class Steep(qnet.Boson):
    def ladder_weight(self, occupation):
        return 2**occupation


class Annotated(qnet.FermiGas):
    pass


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: model(energies=Ramp(a=0, b=1)), "the energies .* named"),
        (lambda: model(energies=stats.expon(), link_energy=math.hypot), "link_energy hypot"),
        (lambda: qnet.Move(examples.glue, 1, energy=math.hypot), "energy of the move glue"),
        (lambda: process(math.hypot, stats.expon()).run(2), "energy of the move glue"),
        (
            lambda: qnet.S1Ensemble(n=9, beta=2, hidden_degrees=2 * stats.Uniform(a=1, b=2)),
            "hidden",
        ),
        (lambda: Steep("s")(0), "qnet.Oscillator"),
        (lambda: Annotated([0, 1], beta=1), "subclass"),
        (lambda: f(range(3)), "range"),
        (lambda: f(np.datetime64(1, "ns")), "datetime64"),
        (lambda: sympy.Function("t")(J) * f(0), "undefined function"),
    ],
)
def test_what_data_cannot_replace_is_refused_and_nothing_is_written(make, message, tmp_path):
    item = make()
    with pytest.raises(TypeError, match=f"cannot save.*{message}"):
        qnet.save(item, tmp_path / "item.npz")
    assert not list(tmp_path.iterdir())


def test_another_class_than_expected_is_refused(path):
    qnet.save(f, path)
    with pytest.raises(ValueError, match="holds a Fermion, not a History"):
        qnet.load(path, qnet.History)


def change_array(kind, field, change, header, arrays):
    [record] = [each for each in header["records"] if each["kind"] == kind][-1:]
    name = record["fields"][field]["array"]
    arrays[name] = change(arrays[name])


@pytest.mark.parametrize("change", [lambda x: x + 10**6, lambda x: x - 10**6, lambda x: x[:-1]])
@pytest.mark.parametrize(
    ("name", "kind", "field"),
    [
        ("subspace", "subspace", "starts"),
        ("subspace", "subspace", "occupied"),
        ("float state", "fock_state", "counts"),
        ("run", "process_run", "steps"),
        ("run", "process_run", "nodes"),
        ("history", "history", "parents"),
    ],
)
def test_an_index_out_of_range_is_refused(name, kind, field, change, path):
    qnet.save(example(name), path)
    edited(path, functools.partial(change_array, kind, field, change))
    with pytest.raises(ValueError, match="cannot load"):
        qnet.load(path)


@pytest.mark.parametrize("change", [lambda x: x * np.nan, lambda x: x[..., :-1]])
@pytest.mark.parametrize(
    ("name", "kind", "field"),
    [
        ("embedding", "embedding", "theta"),
        ("embedding", "embedding", "draws"),
        ("placed ensemble", "s1_ensemble", "kappa"),
        ("fermi-dirac", "link_energy", "levels"),
        ("fermi-dirac", "link_energy", "table"),
        ("quench", "recorded_energies", "known_logs"),
        ("float state", "fock_state", "amplitudes"),
    ],
)
def test_an_array_that_kernels_read_must_be_whole(name, kind, field, change, path):
    qnet.save(example(name), path)
    edited(path, functools.partial(change_array, kind, field, change))
    with pytest.raises(ValueError, match="cannot load"):
        qnet.load(path)


def test_the_name_of_a_symbol_is_never_run(path, capsys):
    symbol = sympy.Symbol("print('ran')")
    operator = (0.5 * qnet.number(b(0))).apply_function(lambda x: sympy.exp(symbol * x))
    state = b(0).dag() * qnet.vacuum()
    assert state.expect(again(operator, path)) == sympy.exp(0.5 * symbol)
    assert capsys.readouterr().out == ""


class Peaked(stats.rv_discrete):
    def _pmf(self, k):
        return stats.poisson.pmf(k, 100)


def test_a_users_discrete_law_keeps_the_levels_that_only_sums_reach(path):
    original = model(beta=2, energies=Peaked(a=0))
    loaded = again(again(original, path), path)
    assert loaded == original
    sums = [qnet.PathIntegral(each).log_partition(3) for each in (loaded, original)]
    assert sums[0] == pytest.approx(sums[1], rel=1e-12)
    assert loaded.energies.probability(0) == pytest.approx(math.exp(-100), rel=1e-12, abs=0)
    assert loaded.energies.probability(0.5) == 0
    with pytest.raises(ValueError, match="build the model again"):
        loaded.history([0, 0, 10**5])


def test_a_symbolic_superposition_keeps_its_law(path):
    state = qnet.Evolution(model(beta=J, energies={0: 0.25, 1: 0.75}), measure="growth").state(4)
    loaded = again(state, path)
    degrees = [each.expect(each.degree(0)).subs(J, 2) for each in (loaded, state)]
    assert float(degrees[0]) == pytest.approx(float(degrees[1]), rel=1e-12)


def test_a_history_of_a_subclassed_family_keeps_its_weights_with_a_warning(path):
    history = qnet.GrowthModel(Steep("d"), beta=0.1).grow(30, rng=1)
    with pytest.warns(UserWarning, match="another family"):
        qnet.save(history, path)
    assert qnet.load(path).log_probability() == pytest.approx(history.log_probability(), rel=1e-14)


def test_the_degree_of_a_node_is_saved_as_an_operator(tmp_path):
    model = qnet.FermiDiracNetwork(beta=1, energies={0: 0.5, 1: 0.5})
    state = qnet.Evolution(model, measure="path").state(4)
    qnet.save(state.degree(0), tmp_path / "degree.npz")
    loaded = qnet.load(tmp_path / "degree.npz", qnet.Operator)
    assert loaded == state.degree(0)
    assert state.expect(loaded) == pytest.approx(state.expect(state.degree(0)))
