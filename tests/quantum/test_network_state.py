import math
import pickle
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import entr

import qnet
from qnet import Evolution, NetworkState
from qnet.testing import energy_levels, evolutions, growth_models, histories, network_states
from tests.growth.oracle import key, occupations
from tests.laws import chi_square_p

HALVES = {0: Fraction(1, 2), 1: Fraction(1, 2)}
FERMI = qnet.FermiDiracNetwork(beta=sympy.log(2), energies=HALVES)
in_floats = network_states(
    evolutions(growth_models(beta=st.floats(0, 2), energies=energy_levels(2), dimensions=(1, 3))),
    max_histories=200,
)


@pytest.fixture(scope="module")
def psi():
    return Evolution(FERMI, measure="growth").state(5)


@given(histories(growth_models(dimensions=(1, 4))))
def test_history_is_a_basis_state(history):
    state = NetworkState.from_history(history)
    assert state.histories() == [(history, 1)]
    assert state.probability(history) == state.amplitude(history) == 1
    assert state.probability(history.until(history.dimension + 1)) == (history.times[-1] == 1)
    assert NetworkState(history.model, qnet.Operator(1) * state).to_history() == history
    assert pickle.loads(pickle.dumps(state)).to_history() == history


@pytest.mark.parametrize("n", [2000, pytest.param(10**5, marks=pytest.mark.long)])
def test_long_history_with_continuous_energies(n):
    from scipy import stats

    history = qnet.BoseEinsteinNetwork(beta=1, energies=stats.uniform()).grow(n, rng=1)
    state = NetworkState.from_history(history)
    assert state.to_history() == history
    assert state.expect(state.degree(0)) == history.graph.degrees[0]
    assert state.expect(state.energy()) == pytest.approx(
        history.face_energies @ history.occupations
    )
    assert state.entanglement_entropy(state.node_modes([0])) == 0
    assert state.geometries()[0][0].n == n
    assert len(str(state)) < 1000


@settings(max_examples=20)
@given(in_floats, st.data())
def test_expectations_are_averages_over_histories(state, data):
    model, d = state.model, state.model.dimension
    nodes = data.draw(st.permutations(range(state.n)))
    node, face, pairs = nodes[0], tuple(sorted(nodes[:d])), state.histories()

    def check(operator, observable):
        mean = sum(probability * observable(history) for history, probability in pairs)
        assert state.expect(operator) == pytest.approx(mean)

    def faces(history):
        return occupations(d, key(history)[1])

    check(state.degree(node), lambda h: h.graph.degrees[node])
    check(state.degree(node) ** 2, lambda h: h.graph.degrees[node] ** 2)
    check(state.link(*nodes[:2]), lambda h: sorted(nodes[:2]) in h.graph.edges.tolist())
    check(state.node_energy(node), lambda h: h.energies[node])
    check(state.occupation(face), lambda h: faces(h).get(face, 0))
    check(
        state.face_energy(face),
        lambda h: (face in faces(h)) * model.face_energy(*h.energies[list(face)]),
    )
    check(state.energy(), lambda h: h.face_energies @ h.occupations)
    if d == 2:
        check(state.curvature(node), lambda h: h.curvature()[node])


def test_total_curvature_is_one_on_every_history(psi):
    assert sum(psi.curvature(node) for node in range(5)) * psi == psi


@settings(max_examples=15)
@given(in_floats)
def test_geometries_are_the_isomorphism_classes(state):
    classes = [(graph.to_networkx(), probability) for graph, probability in state.geometries()]
    totals = np.zeros(len(classes))
    for history, probability in state.histories():
        graph = history.graph.to_networkx()
        (index,) = [i for i, (other, _) in enumerate(classes) if nx.is_isomorphic(graph, other)]
        totals[index] += probability
    assert totals == pytest.approx([float(probability) for _, probability in classes])


def test_the_three_triangulations_of_a_hexagon():
    state = Evolution(qnet.FermiDiracNetwork(beta=0, energies={0: 1}), measure="path").state(6)
    law = {tuple(sorted(graph.degrees)): p for graph, p in state.geometries()}
    assert law == {
        (2, 2, 3, 3, 3, 5): Fraction(2, 5),
        (2, 2, 3, 3, 4, 4): Fraction(2, 5),
        (2, 2, 2, 4, 4, 4): Fraction(1, 5),
    }


def test_measurement_conditions_the_state(psi):
    energy, after = psi.measure_energy(0, rng=1)
    linked, last = after.measure_link(4, 0, rng=1)
    kept = {
        history: probability
        for history, probability in psi.histories()
        if history.energies[0] == energy and (0 in history.parents[1]) == linked
    }
    assert dict(last.histories()) == {h: p / sum(kept.values()) for h, p in kept.items()}
    assert last.norm() == 1


def test_outcomes_follow_the_born_rule():
    state, rng = (
        Evolution(FERMI.replace(beta=2.0), measure="path").state(4),
        np.random.default_rng(0),
    )
    draws = Counter(key(state.sample_history(rng=rng)) for _ in range(2000))
    assert chi_square_p(draws, {key(h): p for h, p in state.histories()}) > 1e-3
    high = state.expect(state.node_energy(0))
    draws = Counter(state.measure_energy(0, rng=rng)[0] for _ in range(400))
    assert chi_square_p(draws, {0: 1 - high, 1: high}) > 1e-3
    link = state.expect(state.link(0, 3))
    draws = Counter(state.measure_link(0, 3, rng=rng)[0] for _ in range(400))
    assert chi_square_p(draws, {False: 1 - link, True: link}) > 1e-3


def test_entanglement_between_energies_and_geometry(psi):
    hot = Evolution(FERMI.replace(beta=0), measure="growth").state(5)
    assert hot.entanglement_entropy(hot.node_modes()) == pytest.approx(0, abs=1e-12)
    # The signs depend on the geometry alone, so the roots of the probabilities will do.
    table = np.zeros((32, 12))
    for index, (_, probability) in enumerate(sorted((key(h), p) for h, p in psi.histories())):
        table.flat[index] = math.sqrt(probability)
    expected = entr(np.linalg.svd(table, compute_uv=False) ** 2).sum()
    assert psi.entanglement_entropy(psi.node_modes()) == pytest.approx(expected)
    assert psi.entanglement_entropy(psi.link_modes() + psi.face_modes()) == pytest.approx(expected)
    assert len(psi.link_modes([4])) == 4


def test_superposing_histories():
    first, second = (FERMI.history([0, 0, 1, 1], [face]) for face in [(0, 1), (0, 2)])
    cat = NetworkState.from_history(first) + 2j * NetworkState.from_history(second)
    assert dict(cat.histories()) == pytest.approx({first: 0.2, second: 0.8})
    assert [p for _, p in cat.geometries()] == pytest.approx([1])
    phase = sympy.exp(sympy.I * sympy.Symbol("t", real=True))
    assert (phase * NetworkState.from_history(first)).norm() == 1


def test_mistakes_are_named(psi):
    solid = NetworkState.from_history(qnet.FlavorNetwork(3, 0, beta=0).grow(6, rng=0))
    for build, words in [
        (lambda: psi.degree(5), "node"),
        (lambda: psi.link(1, 1), "different"),
        (lambda: psi.occupation((0, 1, 2)), "2 different"),
        (lambda: psi.to_history(), "384 histories"),
        (lambda: psi.probability(solid.to_history()), "another kind"),
        (lambda: solid.curvature(0), "triangles"),
        (lambda: NetworkState(FERMI, qnet.vacuum()), "no history"),
        (lambda: NetworkState(FERMI, psi.link_modes()[0] * psi), "no history"),
        (lambda: NetworkState(FERMI, FERMI.family(0, 1).dag() * psi), "no history"),
    ]:
        with pytest.raises(ValueError, match=words):
            build()


@pytest.mark.parametrize(
    "observable",
    [
        lambda state: state.energy(),
        lambda state: state.node_energy(0),
        lambda state: state.face_energy((0, 1)),
        lambda state: state.degree(0),
    ],
)
def test_operators_refuse_a_state_that_they_would_miscount(psi, observable):
    single = NetworkState.from_history(FERMI.history([0, 0, 1, 1], [(1, 2)]))
    partial, whole = observable(single), observable(psi)
    assert single.expect(whole) == single.expect(partial)
    for derived in [
        partial,
        (2 * partial + 1) ** 2 / 3,
        qnet.Operator(partial).dag().subs({}).chop(),
        whole - partial,
        partial.apply_function(sympy.exp),
        qnet.commutator(partial, whole),
        pickle.loads(pickle.dumps(partial)),
    ]:
        with pytest.raises(ValueError, match="taken from a state without"):
            psi.expect(derived)


def test_operators_refuse_other_faces_later_steps_and_wider_bases():
    first, second = (
        NetworkState.from_history(FERMI.history([1, 1, 1, 1], [face])) for face in [(0, 1), (0, 2)]
    )
    step, degree = Evolution(FERMI, measure="path").step(5), first.degree(0)
    assert (step * degree) * first == 3 * (step * first)
    assert second.expect(first.node_energy(0)) == 1
    assert second.expect((first + second).energy()) == 2
    for misuse in [
        lambda: second.expect(first.energy()),
        lambda: degree * step,
        lambda: step.dag() * degree,
        lambda: first.node_energy(0).to_sparse(
            [qnet.Fermion("b")(0, level) for level in (0, 1, 2)]
        ),
    ]:
        with pytest.raises(ValueError, match="taken from a state without"):
            misuse()


@pytest.mark.parametrize(
    ("d", "flavor", "n"), [(2, -1, 6), (2, 1, 6), (1, -1, 5), (1, 0, 5), (3, -1, 7), (4, 1, 7)]
)
def test_a_history_has_one_sign_whichever_way_it_was_made(d, flavor, n):
    model = qnet.FlavorNetwork(d, flavor, beta=0, energies={0: 1})
    state = Evolution(model, measure="path").state(n)
    pairs = state.histories()
    assert sum(sympy.sqrt(p) * NetworkState.from_history(h) for h, p in pairs) == state
    assert all(state.amplitude(history) == sympy.sqrt(p) for history, p in pairs)


@pytest.mark.parametrize("name", ["a", "bond", "D"])
def test_a_fermion_may_be_named_before_the_nodes_or_the_links(name):
    model = qnet.GrowthModel(qnet.Fermion(name, symmetric=True), beta=0, energies={7: 1})
    state = Evolution(model, measure="path").state(6)
    pairs = state.histories()
    assert sum(sympy.sqrt(p) * NetworkState.from_history(h) for h, p in pairs) == state
    grown = model.grow(30, rng=1)
    one = NetworkState.from_history(grown)
    assert NetworkState(model, 1 * one).to_history() == grown
    assert [one.expect(one.degree(node)) for node in range(30)] == grown.graph.degrees.tolist()
    assert one.measure_energy(2, rng=1)[0] == 7


@pytest.mark.parametrize("n", [6, 70])
def test_curvature_is_right_or_refuses_where_a_move_breaks_the_triangles(n):
    model, c = qnet.FermiDiracNetwork(beta=0, energies={0: 1}), qnet.Fermion("c", symmetric=True)
    strip = model.history([0] * n, [(new - 2, new - 1) for new in range(3, n)])
    state = NetworkState.from_history(strip)
    R = state.curvature(0)
    assert 3 * state.expect(R) == 1
    assert (c(1, 2) * state).expect(R) == 0
    moved = c(1, 5).dag() * c(1, 2) * state  # As many links, but node 0 lies in no triangle.
    if n == 6:
        assert moved.expect(R) == 0
    else:
        with pytest.raises(ValueError, match="taken from a state"):
            moved.expect(R)


def test_the_degree_is_the_sum_of_the_links_however_it_is_used():
    model = qnet.BoseEinsteinNetwork(beta=0, energies={0: 1})
    psi, smaller = (qnet.Evolution(model, measure="path").state(n) for n in (6, 5))
    degree, written = psi.degree(1), sum(psi.link(1, other) for other in (0, 2, 3, 4, 5))
    assert degree == written == pickle.loads(pickle.dumps(degree))
    assert psi.expect(degree) == psi.expect(written) == qnet.PathIntegral(model).mean_degree(6)
    assert smaller.expect(degree) == qnet.PathIntegral(model).mean_degree(5)
    with pytest.raises(ValueError, match="overlook"):
        psi.expect(smaller.degree(1))


def test_a_degree_is_saved_as_any_operator_is(tmp_path):
    history = qnet.BoseEinsteinNetwork(beta=1).grow(9, rng=1)
    degree = qnet.NetworkState.from_history(history).degree(0)
    qnet.save(degree, tmp_path / "degree.npz")
    assert qnet.load(tmp_path / "degree.npz") == degree
