"""Sums over the energies are right or refused, whatever a user's link energy hides."""

import math

import numpy as np
import pytest
from scipy import optimize, special, stats

import qnet


def band(low, width, depth):
    return lambda a, b: a + b - depth * (low < a < low + width) - depth * (low < b < low + width)


def log_two_steps(law, link_energy, levels):
    """ln 𝒵(5) of the Bose-Einstein network at β = 1: a link twice, or two that share a node."""
    logs = law.logpmf(levels)
    table = np.array([[link_energy(a, b) for b in levels] for a in levels], dtype=float)
    twice = special.logsumexp(logs[:, None] + logs - 2 * table)
    shared = special.logsumexp(logs + 2 * special.logsumexp(logs - table, axis=1))
    return np.logaddexp(math.log(6) + twice, math.log(12) + shared)


@pytest.mark.parametrize(
    ("energies", "link_energy"),
    [
        (stats.uniform(), band(0.52, 0.02, 5)),
        pytest.param(stats.uniform(), band(0.3, 1e-3, 1e-3), marks=pytest.mark.long),
        pytest.param(stats.norm(), band(1, 0.005, -2), marks=pytest.mark.long),
        (stats.norm(), band(5, 0.3, 30)),
        pytest.param(
            stats.uniform(),
            lambda a, b: a * b - 3 * (abs(a + b - 0.777) < 7e-4),
            marks=pytest.mark.long,
        ),
    ],
)
def test_a_narrow_feature_is_not_overlooked(energies, link_energy):
    model = qnet.FermiDiracNetwork(beta=1, energies=energies, link_energy=link_energy)
    with pytest.raises(qnet.ConvergenceError):
        qnet.PathIntegral(model).log_partition(4)


def test_a_narrow_feature_is_not_overlooked_in_the_growth_rate():
    well = band(0.52, 0.02, 5)
    model = qnet.FermiDiracNetwork(beta=1, energies=stats.uniform(), link_energy=well)
    with pytest.raises(qnet.ConvergenceError):
        qnet.QuantumStatistics(model).growth_rate  # noqa: B018


def test_a_smooth_well_is_resolved():
    def well(a):
        return a - 2 * np.exp(-(((a - 0.53) / 0.25) ** 2))

    model = qnet.FermiDiracNetwork(
        beta=1, energies=stats.uniform(), link_energy=lambda a, b: well(a) + well(b)
    )
    once = stats.uniform().expect(lambda a: np.exp(-well(a)), epsabs=1e-12)
    expected = math.log(3 * once**2)
    assert qnet.PathIntegral(model).log_partition(4) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    "link_energy",
    [
        lambda a, b: abs(a - b) - 90 * (a == 100) - 90 * (b == 100),
        lambda a, b: a + b - 400 * ({a, b} == {70, 81}),
        lambda a, b: a + b - 300 * (a == b == 83),
        lambda a, b: abs(a - b),
    ],
)
def test_rare_levels_that_a_link_energy_favours_are_summed(link_energy):
    model = qnet.BoseEinsteinNetwork(beta=1, link_energy=link_energy)
    expected = log_two_steps(stats.poisson(10), link_energy, range(200))
    assert qnet.PathIntegral(model).log_partition(5) == pytest.approx(expected, abs=1e-9)


def test_a_favoured_level_too_rare_for_floats_is_refused():
    model = qnet.BoseEinsteinNetwork(beta=1, link_energy=lambda a, b: -300 * (201 in (a, b)))
    with pytest.raises(ValueError, match="too rare"):
        qnet.PathIntegral(model).log_partition(5)


def test_an_endless_history_finds_a_rare_hub():
    model = qnet.BoseEinsteinNetwork(beta=1, link_energy=lambda a, b: -3 * (201 in (a, b)))
    # Alone among ordinary nodes, that hub has Σ g ⟨ν⟩ = 1 at λ = 2e³.
    rate = optimize.brentq(lambda rate: 1 / (rate / math.exp(3) - 1) - 1, 21, 100)
    assert qnet.QuantumStatistics(model).growth_rate == pytest.approx(rate, rel=1e-7)


def test_a_cut_far_in_the_tail_changes_nothing():
    model = qnet.BoseEinsteinNetwork(beta=1, energies=stats.poisson(100)).truncated(250)
    assert qnet.PathIntegral(model).log_partition(30) == pytest.approx(-134.3438, abs=1e-4)


def pair_well(first, second, depth):
    return lambda a, b: -depth * ({a, b} == {first, second})


@pytest.mark.parametrize(
    ("law", "first", "second", "depth"),
    [
        (stats.geom(0.35), 300, 350, 290),
        (stats.dlaplace(1), -150, 140, 295),
        pytest.param(stats.geom(0.05), 600, 700, 80, marks=pytest.mark.long),
    ],
)
def test_a_well_of_one_pair_of_rare_levels_is_summed(law, first, second, depth):
    well = pair_well(first, second, depth)
    model = qnet.BoseEinsteinNetwork(beta=1, energies=law, link_energy=well)
    expected = math.log(3 * (1 + 2 * law.pmf(first) * law.pmf(second) * math.expm1(depth)))
    assert qnet.PathIntegral(model).log_partition(4) == pytest.approx(expected, abs=1e-9)


def test_a_formula_can_hide_a_well_too():
    def well(a, b):
        return -290 * np.exp(-30 * (a + b - 650) ** 2 - 30 * (abs(a - b) - 50) ** 2)

    law = stats.geom(0.35)
    model = qnet.BoseEinsteinNetwork(beta=1, energies=law, link_energy=well)
    assert model.link_energy.expression is not None
    expected = math.log(3 * (1 + 2 * law.pmf(300) * law.pmf(350) * math.expm1(290)))
    assert qnet.PathIntegral(model).log_partition(4) == pytest.approx(expected, abs=1e-9)


def test_a_well_of_three_different_rare_levels_is_summed():
    law, face = stats.poisson(0.01), {9, 11, 14}
    model = qnet.GrowthModel(
        qnet.Boson("d"), 3, beta=1, energies=law, link_energy=lambda *w: -215 * (set(w) == face)
    )
    expected = math.log(4 * (1 + 6 * law.pmf(list(face)).prod() * math.exp(215)))
    assert qnet.PathIntegral(model).log_partition(5) == pytest.approx(expected, abs=1e-9)


def test_a_wall_at_a_rare_pair_counts_in_the_mean_energy():
    law = stats.poisson(3)
    model = qnet.BoseEinsteinNetwork(beta=0, energies=law, link_energy=pair_well(30, 33, -1e42))
    expected = 2e42 * law.pmf(30) * law.pmf(33)
    assert qnet.PathIntegral(model).mean_energy(4) == pytest.approx(expected, rel=1e-8)


def test_an_endless_history_finds_a_rare_pair():
    model = qnet.BoseEinsteinNetwork(
        beta=1, energies=stats.poisson(1), link_energy=pair_well(90, 95, 5)
    )
    # That link alone grows as e^(wt), and the others only at the rate 3.
    assert qnet.QuantumStatistics(model).log_growth_rate == pytest.approx(5, abs=1e-7)


@pytest.mark.parametrize(
    "family", [qnet.Fermion("d", symmetric=True), qnet.Oscillator("d", lambda nu: 2 - 0.5**nu)]
)
def test_a_rare_low_level_counts_where_no_hub_takes_over(family):
    def rate(model):
        return qnet.QuantumStatistics(model).log_growth_rate

    law, d = stats.poisson(80), 2 if family.anticommuting else 1
    model = qnet.GrowthModel(family, d, beta=1, energies=law, link_energy=lambda *w: -75 * (2 in w))
    lumped = model.replace(energies={2: law.pmf(2), 80: 1.0})
    assert rate(lumped) > 1
    assert rate(model) == pytest.approx(rate(lumped), abs=1e-7)


@pytest.mark.parametrize(
    ("law", "link_energy", "message"),
    [
        (stats.poisson(1), pair_well(140, 150, 1200), "too rare"),
        (stats.geom(0.01), pair_well(3000, 3500, 80), r"too many.*truncated\(k\)"),
        (stats.zipf(20), pair_well(800, 900, 300), r"too many.*truncated\(k\)"),
    ],
)
def test_a_well_beyond_reach_is_refused(law, link_energy, message):
    model = qnet.BoseEinsteinNetwork(beta=1, energies=law, link_energy=link_energy)
    with pytest.raises(ValueError, match=message):
        qnet.PathIntegral(model).log_partition(4)
    with pytest.raises(ValueError, match="truncated"):
        qnet.QuantumStatistics(model).growth_rate  # noqa: B018
    assert qnet.PathIntegral(model.truncated(20)).log_partition(4) == pytest.approx(math.log(3))


def test_a_polynomial_that_only_rises_needs_no_search():
    shared = {"beta": 1, "energies": stats.zipf(20)}
    own = qnet.BoseEinsteinNetwork(link_energy=lambda a, b: a + b - 1, **shared)
    named = qnet.PathIntegral(qnet.BoseEinsteinNetwork(**shared)).log_partition(6)
    assert qnet.PathIntegral(own).log_partition(6) == pytest.approx(named + 3, abs=1e-9)


def box_well(low, high, width, depth):
    return lambda a, b: -depth * (0 < min(a, b) - low < width and 0 < max(a, b) - high < width)


@pytest.mark.parametrize(
    ("law", "well"),
    [
        (stats.norm(), box_well(8, 11, 0.5, 150)),
        (stats.expon(), box_well(15, 30, 3, 80)),
        pytest.param(stats.expon(), box_well(8, 14, 2, 40), marks=pytest.mark.long),
    ],
)
def test_a_well_of_two_rare_parts_of_a_continuum_is_not_overlooked(law, well):
    model = qnet.BoseEinsteinNetwork(beta=1, energies=law, link_energy=well)
    with pytest.raises(qnet.ConvergenceError):
        qnet.PathIntegral(model).log_partition(4)


@pytest.mark.long
def test_the_spread_of_a_face_has_a_growth_rate_with_the_default_energies():
    model = qnet.GrowthModel(
        qnet.Boson("d", symmetric=True), 3, beta=0.02, link_energy=lambda *w: max(w) - min(w)
    )
    assert model.link_energy.expression is not None
    whole, cut = (qnet.QuantumStatistics(each) for each in (model, model.truncated(55)))
    assert whole.growth_rate == pytest.approx(cut.growth_rate, rel=1e-8)
