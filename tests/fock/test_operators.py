import functools
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import qnet
from qnet import Operator, anticommutator, commutator, number, projector, vacuum
from qnet.fock import gases
from qnet.fock._algebra import equality, polynomials
from qnet.testing import coefficients, fock_states, operators
from qnet.testing.fock import MIXED_MODES
from tests.fock import oracle

c, b = qnet.Fermion("c"), qnet.Boson("b")
g, beta = sympy.symbols("g beta", positive=True)
HALF = Fraction(1, 2)
FAMILIES = [
    c,
    b,
    *(qnet.Boson("d", levels=levels) for levels in (2, 3, 8, 9, 12)),
    *(qnet.FlavoredOscillator("d", flavor=s) for s in (0, HALF, 1, 3, -1, -1 / 3, -1 / 10)),
]
exact = operators(values=coefficients(symbolic=True))
with_functions = operators([c(0), b(0), *MIXED_MODES[4:6]], functions=True, max_terms=2)


@given(st.sampled_from(MIXED_MODES), st.sampled_from(MIXED_MODES))
def test_commutation_relations(x, y):
    both_fermions = x.family.anticommuting and y.family.anticommuting
    bracket = anticommutator if both_fermions else commutator
    assert bracket(x, y) == 0
    if x != y:
        assert bracket(x, y.dag()) == 0
    elif x.family.levels is None:
        s = x.family.slope
        assert bracket(x, x.dag()) == s + (1 - s) * projector(x, 0)
    elif both_fermions:
        assert bracket(x, x.dag()) == 1
    assert commutator(number(x), y.dag()) == (y.dag() if x == y else 0)


@given(exact, exact, exact)
def test_products_are_associative_and_distributive(x, y, z):
    assert (x * y) * z == x * (y * z)
    assert x * (y - z) == x * y - x * z


@given(exact, exact)
def test_adjoint_reverses_products(x, y):
    assert (x * y).dag() == y.dag() * x.dag()
    assert x.dag().dag() == x


@given(exact, exact, exact)
def test_jacobi_identity(x, y, z):
    cycle = [(x, y, z), (y, z, x), (z, x, y)]
    assert sum(commutator(p, commutator(q, r)) for p, q, r in cycle) == 0


@given(with_functions, with_functions, with_functions)
def test_functions_of_occupations_keep_the_laws(x, y, z):
    assert (x * y) * z == x * (y * z)
    assert (x * y).dag() == y.dag() * x.dag()
    assert x * y != x * y + projector(b(0), 3) * (1 + number(b(0))) ** -1


@given(exact | with_functions, exact | with_functions, fock_states(), fock_states())
def test_algebra_and_action_on_states_agree(x, y, psi, phi):
    assert (x * y) * psi == x * (y * psi)
    assert sympy.expand(phi.inner(x * psi) - (x.dag() * phi).inner(psi)) == 0
    assert x.vacuum_expectation() == vacuum().inner(x * vacuum())


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@given(word=oracle.words([0], 7))
def test_one_mode_matches_its_ladder_matrices(family, word):
    modes = [family(0)]
    matrix = oracle.operator_of(word, modes, Operator(1)).to_sparse(modes, cutoff=9)
    np.testing.assert_allclose(matrix.toarray(), oracle.matrix_of(word, modes, 9), atol=1e-9)


@given(operators(max_terms=6), operators(max_terms=6))
def test_packed_and_plain_products_agree(x, y):
    products = []
    for threshold in (2, math.inf):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(polynomials, "_PACK_FROM_PAIRS", threshold)
            products.append((x * y * x).terms())
    assert products[0] == products[1]


def test_commutator_of_long_local_sums():
    chain = Operator.sum(c(i).dag() * c(i + 1) * (b(i) + i) for i in range(90)) + c(3)
    other = Operator.sum(number(c(i)) * b(i).dag() / (i + 1) for i in range(90)) + c(50).dag()
    assert commutator(chain, other) == chain * other - other * chain


@given(exact | with_functions)
def test_operator_is_a_value(x):
    assert pickle.loads(pickle.dumps(x)) == x
    assert hash(x + c(5) - c(5)) == hash(x)
    assert sum(value * product for value, product in x.terms()) == x
    assert repr(x)
    assert x._repr_latex_().count("{") == x._repr_latex_().count("}")
    with pytest.raises(AttributeError):
        x.name = 1


def test_faults_of_other_tools():
    n0, n1 = number(c(0)), number(c(1))
    assert n0 * n1 == n1 * n0
    assert [value for value, _ in (n0 + 1e-12 * n1).terms()] == [1, 1e-12]
    assert n0 + 1e-12 * n1 != n0
    assert ((n0 / 3 + n0 * HALF) * (n1 * Fraction(2, 7))).terms()[0][0] == Fraction(5, 21)
    assert c(0) * c(1) + c(1) * c(0) == 0
    x, f = b(0), c(0)
    assert g * x * f * x.dag() * f.dag() == g * (1 + x.dag() * x) * (1 - f.dag() * f)
    assert x * (x.dag() + x) == x * x.dag() + x * x == 1 + x.dag() * x + x**2


@pytest.mark.parametrize("levels", [2, 3, 8, 9, 40, 10**6])
def test_cut_off_boson_is_not_a_boson(levels):
    d = qnet.Boson("d", levels=levels)()
    assert commutator(d, d.dag()) == 1 - levels * projector(d, levels - 1) != 1
    if levels < 100:
        assert d**levels == 0 != d ** (levels - 1)
        assert sum(projector(d, level) for level in range(levels)) == 1
        top = d.dag() ** (levels - 1) * d ** (levels - 1)
        assert top == math.factorial(levels - 1) * projector(d, levels - 1)


def test_equality_sees_through_functions():
    n, m = number(b(0)), number(c(0))
    assert m**HALF == m
    assert hash(m**HALF * c(1)) == hash(m * c(1))
    assert (-beta * m).apply_function(sympy.exp) == 1 + (sympy.exp(-beta) - 1) * m
    assert (1 + n + m) ** -1 * (1 + n + m) == 1
    assert n**HALF * b(0).dag() == b(0).dag() * (n + 1) ** HALF != b(0).dag() * n**HALF
    phase = (n + 1) ** -HALF * b(0)
    assert phase * phase.dag() == 1
    assert phase.dag() * phase == 1 - projector(b(0), 0)
    heat = (-beta * n).apply_function(sympy.exp)
    assert heat * b(0).dag() * (beta * n).apply_function(sympy.exp) == sympy.exp(-beta) * b(0).dag()
    assert heat.subs(beta, 0) == 1
    assert n.apply_function(lambda x: sympy.KroneckerDelta(x, 30)) != 0


def test_undecided_equality_is_an_error_and_not_a_guess(monkeypatch):
    monkeypatch.setattr(equality, "MAX_WORK", 5000)
    z = 1 + sum(2**i * number(c(i)) for i in range(20))
    assert z**-1 * z != 2
    with pytest.raises(ValueError, match="cannot decide"):
        _ = z**-1 * z == 1


def test_function_needs_a_value_only_where_its_term_acts():
    n = number(b(0))
    assert b(0) * n**-HALF * vacuum() == 0
    with pytest.raises(ValueError, match="no value"):
        n**-HALF * vacuum()


def test_coefficients():
    x = c(0)
    assert (g + 1) ** 2 * x == (g**2 + 2 * g + 1) * x
    assert x / (1 + g) + g * x / (1 + g) == x != x / (1 + g)
    assert (g * x + beta).subs({g: beta, beta: 2}) == beta * x + 2
    assert (1j * x).dag() == -1j * x.dag()
    assert np.float64(2) * x == np.int32(2) * x == 2 * x
    assert sympy.sqrt(6) * x * sympy.sqrt(10) == 2 * sympy.sqrt(15) * x
    assert (1e-200 * x + c(1)) * (1e-200 * x.dag() + c(1)) != 1e-200 * (x - x.dag()) * c(1)
    assert (0.1 * x + 0.2 * x).isclose(0.3 * x)
    assert not (0.1 * x).isclose(0.1001 * x)
    assert (x + 1e-13 * c(1)).chop() == x
    assert hash(Operator(2)) == hash(2)


def test_printing():
    d = qnet.FlavoredOscillator("d", flavor=HALF)(2, "a")
    assert repr(c(1) * c(0).dag() / 2 + (g + 1) * b(0).dag() ** 2) == (
        "(g + 1) b†(0)^2 - 1/2 c†(0) c(1)"
    )
    assert repr(number(c(0)) * number(c(1))) == "c†(0) c†(1) c(1) c(0)"
    assert repr(d * d.dag()) == "1 + 1/2 n[d(2, 'a')]"
    assert repr(b(0) * number(b(0)) ** -HALF) == "b(0) 1/sqrt(b†(0) b(0))"
    assert (c(0).dag() * c(1))._repr_latex_() == r"$c^\dagger_{0} c_{1}$"
    long = repr(Operator.sum(c(i) for i in range(5000)))
    assert len(long) < 200
    assert "5000 terms" in long


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: c(0) * qnet.Boson("c")(1), ValueError, "two kinds"),
        (lambda: b(0) + qnet.Boson("b", levels=3)(0), ValueError, "two kinds"),
        (lambda: qnet.Boson("c")(0) * (c(0).dag() * vacuum()), ValueError, "two kinds"),
        (lambda: c(0) * math.nan, ValueError, "finite"),
        (lambda: c(0) * sympy.oo, ValueError, "finite"),
        (lambda: c(0) + "1", TypeError, "unsupported"),
        (lambda: c(0) / 0, ZeroDivisionError, "zero"),
        (lambda: b(0) ** -1, ValueError, "occupations"),
        (lambda: number(b(0)).apply_function(math.exp), TypeError, "sympy.exp"),
        (lambda: number(c(0).dag()), TypeError, "annihilation"),
        (lambda: projector(b(0), -1), ValueError, "occupation"),
    ],
)
def test_mistakes_are_named(build, error, words):
    with pytest.raises(error, match=words):
        build()


@settings(max_examples=30)
@given(operators(values=coefficients(symbolic=True), max_factors=2), st.integers(0, 4))
def test_power_is_a_repeated_product(operator, exponent):
    assert operator**exponent == math.prod([operator] * exponent, start=Operator(1))


@pytest.mark.parametrize("size", [Fraction(1, 3), 0.3, 1e-45, 1e45, sympy.sqrt(2)])
def test_long_power_keeps_every_scale(size):
    exact = (b(0) + b(0).dag() + c(0) + c(1).dag()) ** 12
    found = (size * (b(0) + b(0).dag() + c(0) + c(1).dag())) ** 12
    assert len(found) == len(exact)
    assert (found * sympy.sympify(size) ** -12).isclose(exact)
    assert exact == math.prod([b(0) + b(0).dag() + c(0) + c(1).dag()] * 12)


@pytest.mark.parametrize(("size", "exponent"), [(1e99, 100), (1.0, 180)])
def test_ladder_weights_do_not_overflow_floats(size, exponent):
    found = ((size * b(0) ** exponent) * (size * b(0).dag() ** exponent)).vacuum_expectation()
    assert float(found / sympy.factorial(exponent)) == pytest.approx(size**2)


def test_division_by_a_float_rounds_once():
    assert 49.0 * c(0) / 49.0 == c(0)
    assert 49.0 * qnet.vacuum() / 49.0 == qnet.vacuum()
    assert (7.0 * qnet.vacuum()).probabilities([c(0)]) == {(0,): 1}


def test_parity_is_a_power_of_minus_one():
    parity = (-1) ** qnet.number(c(0))
    assert parity == 1 - 2 * qnet.number(c(0))


def test_a_rational_base_stays_exact():
    assert qnet.FockState({b(0): 2}).expect(sympy.Rational(1, 3) ** number(b(0))) == Fraction(1, 9)


def test_a_long_coefficient_is_cut_short():
    assert len(repr(sympy.Add(*sympy.symbols("a:100")) * c(0))) < 100


def test_a_rational_flavor_stays_exact():
    flavor = Fraction(10**10 + 1, 10**10 + 3)
    assert qnet.FlavoredOscillator("s", flavor=flavor).flavor == flavor


def test_division_by_a_diagonal_operator():
    n, m = number(b(0)), number(c(0))
    for numerator in (1, 0.5, HALF, g, np.int64(3), m, c(1)):
        assert numerator / (n + g) == numerator * (n + g) ** -1
    assert (n + 1) / (n + 1) == 1
    assert b(0) / Operator(2) == b(0) / 2
    with pytest.raises(ValueError, match="ambiguous"):
        b(0) / (n + 1)
    with pytest.raises(ValueError, match="occupations"):
        1 / b(0)


def test_functions_of_a_function():
    n, psi = number(b(0)), qnet.FockState({b(0): 3})
    fermi = 1 / ((beta * n).apply_function(sympy.exp) + 1)
    assert psi.expect(fermi) == 1 / (sympy.exp(3 * beta) + 1)
    assert 1 / (1 / (n + 1)) == n + 1
    assert 1 / (n + sympy.Symbol("x")) == (n + sympy.Symbol("x")) ** -1
    assert (+psi).expect(abs(n - 5)) == 2
    with pytest.raises(ValueError, match="function of one"):
        1 / (n + n**HALF + c(0))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 if x == 60 else 0,
        lambda x: sympy.exp(x) * (x != 60),
        lambda x: 1 if x % 50 == 49 else 0,
        lambda x: 2 if x - 60 else 1,
        lambda x: 1 if x in (50, 60) else 0,
        lambda x: {60: 1}.get(x, 0),
        lambda x: 1 if x.is_zero else 0,
        lambda x: 1 if sympy.Mod(x, 2) == 0 else -1,
        lambda x: max(x, 60),
    ],
)
def test_a_function_that_asks_for_its_argument_is_refused(function):
    with pytest.raises(TypeError, match="Piecewise"):
        number(b(0)).apply_function(function)


class Decay:
    rate = beta

    def __call__(self, x):
        return sympy.exp(-self.rate * x)


@pytest.mark.parametrize(
    "function",
    [
        Decay(),
        sympy.sqrt,
        sympy.factorial,
        sympy.Lambda(g, g**2 / (g + 2)),
        lambda x: sympy.Piecewise((x, (x > 1) & (x <= 3)), (7, sympy.Eq(x, 0)), (-x, True)),
        lambda x: sympy.Max(x, 2) + sympy.Heaviside(x - 2) - sympy.binomial(x, 2),
        lambda x: HALF * x % 2 + 2**x - (x // 2) * np.float64(0.5) + abs(1 - x) + x.conjugate(),
        lambda x: sympy.log(1 + sympy.exp(-beta * x)) / (x + 1),
    ],
)
def test_a_function_has_the_values_that_it_returns(function):
    diagonal = number(b(0)).apply_function(function).to_matrix([b(0)], cutoff=6).diagonal()
    expected = [function(sympy.Integer(nu)) for nu in range(6)]
    assert all(sympy.simplify(x - y) == 0 for x, y in zip(diagonal, expected, strict=True))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: 1 if sympy.floor(x / 9) == 5 else 0,
        lambda x: 1 if sympy.Integer(5) != sympy.floor(x / 9) else 0,
        lambda x: x if sympy.floor(x / 9) - 5 else 0,
        lambda x: {5: 1}.get(sympy.floor(x / 9), 0),
        lambda x: int(sympy.sqrt(x) in (7, 8)),
        lambda x: 1 if sympy.Mod(x + 1, 50).is_zero else 0,
        lambda x: 1 if sympy.Or(x < 40, x > 50) else 0,
        lambda x: int((x > 40) == sympy.true),
    ],
)
def test_a_function_that_branches_on_what_sympy_returns_is_refused(function):
    methods = [dict(vars(kind)) for kind in (sympy.Basic, sympy.Expr)]
    with pytest.raises(TypeError, match="Piecewise"):
        number(b(0)).apply_function(function)
    assert [dict(vars(kind)) for kind in (sympy.Basic, sympy.Expr)] == methods


def test_a_function_may_branch_on_anything_but_its_argument():
    n = number(b(0))
    assert n.apply_function(lambda x: beta * x if beta != 0 and beta.is_real else x) == beta * n


def test_sympy_answers_as_usual_inside_a_function():
    def function(x):
        return x + (bool(sympy.Tuple()) + bool(sympy.Tuple(0)) + len(str(beta)))

    assert number(b(0)).apply_function(function) == number(b(0)) + 5


def test_a_rational_to_the_power_of_an_operator_is_exact():
    psi = qnet.FockState({b(0): 2})
    assert psi.expect(sympy.Rational(1, 3) ** number(b(0))) == Fraction(1, 9)
    assert type(psi.expect((1 / 3) ** number(b(0)))) is float


class _Bath:
    def __init__(self):
        self.betas = [beta]

    def weight(self, x):
        return sympy.exp(-self.betas[0] * x)


def _imports_its_own(x, *, unit=1):
    from sympy import exp

    return exp(-beta * x) * unit if isinstance(x, sympy.Basic) else math.nan


@pytest.mark.parametrize(
    "function",
    [
        _Bath().weight,
        _imports_its_own,
        functools.partial(_imports_its_own, unit=1),
        lambda x: _imports_its_own(x),
        lambda x, formula=sympy.exp(-beta * g): formula.subs({g: x}),  # noqa: B008
        lambda x: 1 / gases.fermi_occupation(-beta * x) - 1,
    ],
)
def test_a_function_may_be_written_in_any_way(function):
    assert number(b(0)).apply_function(function) == (-beta * number(b(0))).apply_function(sympy.exp)


def _swallows_errors(x):
    try:
        return {5000: 1}[sympy.floor(x)]
    except Exception:
        return 0


def _asks_in_a_helper(x):
    return x * _swallows_errors(x + 1)


@pytest.mark.parametrize("function", [_swallows_errors, _asks_in_a_helper])
def test_a_question_cannot_be_hidden(function):
    with pytest.raises(TypeError, match="Piecewise"):
        number(b(0)).apply_function(function)


def test_sympy_is_untouched_while_a_function_runs():
    kinds = (sympy.Basic, sympy.Expr)
    before, during = [dict(vars(kind)) for kind in kinds], []
    number(b(0)).apply_function(lambda x: during.append([dict(vars(k)) for k in kinds]) or x)
    assert during[0] == before


@pytest.mark.parametrize("size", [1, 0.5, 1e-9, 1e9j])
def test_a_long_power_has_the_coefficients_of_wicks_theorem(size):
    power, x = (size * (b(0) + b(0).dag())) ** 40, b(0)
    ways = Operator.sum(
        math.comb(40, 2 * pairs)
        * math.prod(range(1, 2 * pairs, 2))
        * math.comb(40 - 2 * pairs, up)
        * (x.dag() ** up * x ** (40 - 2 * pairs - up))
        for pairs in range(21)
        for up in range(41 - 2 * pairs)
    )
    for (found, term), (count, same) in zip(power.terms(), ways.terms(), strict=True):
        assert term == same
        assert complex(found / (count * sympy.sympify(size) ** 40).expand()) == pytest.approx(1)


def test_exact_terms_stay_exact_beside_floats_that_underflow():
    square = (Operator.sum(g * b(i) for i in range(8)) + 1e-200 * b(9)) ** 2
    values = {term: value for value, term in square.terms()}
    assert values[b(0) * b(1)] == 2 * g**2
    assert float(values[b(9) ** 2] * 10**400) == pytest.approx(1)


@pytest.mark.parametrize("flavor", [1, Fraction(2, 3)])
def test_the_root_of_a_long_ladder_is_reduced_as_by_sympy(flavor):
    d = qnet.FlavoredOscillator("d", flavor=flavor)(0)
    psi = d.dag() ** 200 * vacuum()
    root = sympy.sqrt(sympy.sympify(math.prod(1 + flavor * nu for nu in range(200))))
    assert psi.amplitude({d: 200}) == root == psi.norm()
    assert psi.normalized() == qnet.FockState({d: 200})


def test_a_huge_exact_amplitude_is_right_and_prints():
    psi = b(0).dag() ** 5000 * vacuum()
    assert psi.inner(psi) == math.factorial(5000)
    assert repr(psi) == "6.50275e+8162 |b(0)^5000⟩"
