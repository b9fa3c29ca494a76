import math
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import sympy

import qnet
from qnet import FockState, Operator, number
from qnet.fock import gases  # noqa: F401
from sweep_cases import Call, case

c, b = qnet.Fermion("c"), qnet.Boson("b")
g = sympy.Symbol("g", real=True)
FIELD = b(0) + b(0).dag()
FLAVORED = qnet.FlavoredOscillator("d", flavor=Fraction(1, 2))
OWN = qnet.Oscillator("q", ladder=lambda nu: 1 + nu**2)
PAIRS = "has a term for each pair of terms"
POWER = "as the cube of the exponent"
DIGITS = "as the square of their length"
TRACES = "whose time grows as the square of the number of states"
DENSE = "as the cube of the number of states"


def square(n):
    return n**2


def cube(n):
    return n**3


def hamiltonian(bonds):
    hopping = Operator.sum(-1.0 * c(i).dag() * c(j) for i, j in bonds)
    return hopping + hopping.dag() + Operator.sum(number(c(i)) * number(c(j)) for i, j in bonds)


def ring(n):
    return hamiltonian([(i, (i + 1) % n) for i in range(n)])


def with_modes(operator, n):
    modes = [c(i) for i in range(n)]
    return SimpleNamespace(H=operator, modes=modes, psi=FockState({modes[0]: 1}))


LINEAR = (
    "Operator.sum(-x.H for _ in range(3)) + 1 - x.H / 2",
    "x.H.dag() == x.H",
    "hash(x.H), repr(x.H), x.H.modes, x.H.vacuum_expectation()",
    "(g * x.H).subs(g, 2).chop().isclose(x.H)",
    "x.H.terms()",
    "qnet.commutator(x.H, number(c(0))), qnet.anticommutator(x.H, qnet.projector(c(0), 0))",
    "x.H * (x.H * x.psi)",
    "x.H.to_sparse(x.modes, particles=1)",
    "x.psi.evolve(x.H, 0.01)",
)


@case(300, *LINEAR, "qnet.fock_basis(x.modes[:100], particles=1)", huge=50_000)
def chain(n):
    return with_modes(ring(n), n)


@case(300, *LINEAR)
def star(n):
    return with_modes(hamiltonian([(0, i) for i in range(1, n)]), n)


@case(
    20,
    Call("x.H * x.H", square, PAIRS, huge=1000),
    "Operator.from_sympy(x.H.to_sympy(), x.modes)",
    "x.H.to_matrix(x.modes, particles=1)",
    "Operator.sum(map(number, x.modes)).apply_function(sympy.exp) * c(0).dag()",
    larger=100,
)
def short_chain(n):
    return with_modes(ring(n), n)


@case(
    10,
    Call("FIELD**n", cube, POWER, huge=600),
    Call("(0.1 * FIELD) ** n", cube, POWER),
    Call("(g * b(0) + b(0).dag()) ** n", cube, POWER),
    Call("number(b(0)) ** n", cube, POWER),
)
def exponent(n):
    return None


@case(
    3000,
    Call("b(0).dag() ** n * qnet.vacuum()", square, DIGITS, huge=1_000_000),
    Call("b(0).dag() ** n * (1.0 * qnet.vacuum())", square, DIGITS, huge=1_000_000),
    Call("repr((b(0).dag() ** n * qnet.vacuum()).normalized())", square, DIGITS, huge=200_000),
    Call("b(0) ** (n // 10) * b(0).dag() ** (n // 10)", square, DIGITS, huge=300_000),
    "qnet.fock_basis([b(0), b(1)], particles=n)",
    Call("(b(0).dag() * b(1)).to_sparse([b(0), b(1)], particles=n)", huge=10_000_000),
    "FockState({b(0): n}).to_vector([b(0), b(1)], particles=n)",
    "[(f.ladder_weights(np.arange(n)), f.log_ladder(n)) for f in (b, FLAVORED, OWN)]",
    "[(f.ladder_weight(n), f.subs(g, 1), f.free_symbols) for f in (b, qnet.Oscillator('s', [g]))]",
    "qnet.Oscillator('s', range(1, n)), qnet.ModeFamily('m', 1, n, False).slope",
    "qnet.Fermion('c'), qnet.Boson('b', levels=n), qnet.FlavoredOscillator('d', flavor=-1 / n)",
    "b(n).family, b(n).labels, FLAVORED.flavor, qnet.Boson('b').free_symbols",
)
def particles(n):
    return None


def half_filled(states):
    """Return a ring with about so many states, and a random state of it."""
    sites = next(n for n in range(4, 64) if math.comb(n, n // 2) >= states)
    x = with_modes(ring(sites), sites)
    x.options, x.half = {"particles": sites // 2}, x.modes[: sites // 2]
    x.start = FockState(dict.fromkeys(x.half, 1))
    x.space = qnet.Subspace(x.start, closed_under=x.H)
    x.vector = np.random.default_rng(1).standard_normal(len(x.space))
    x.psi = x.space.state(x.vector)
    return x


ON_STATES = (
    "x.psi.expect(x.H)",
    "x.psi.expect(number(c(0)))",
    "(x.psi + x.psi / 2).chop().subs(g, 1).isclose(x.psi)",
    "x.psi.norm(), x.psi.normalized().inner(x.psi), x.psi.amplitude({c(0): 1})",
    "x.psi.probabilities(x.half), x.psi.sample(1000, rng=1)",
    "x.psi.measure([c(0)], rng=1)",
    "x.psi.project({c(0): 1})",
    "x.psi.density_matrix(x.modes[:4])",
    "x.psi.entanglement_entropy(x.half)",
    "x.psi.terms(), x.psi.modes, repr(x.psi)",
    "x.psi.to_vector(x.modes, **x.options)",
)


# The sizes are those of rings of 12 and 16 fermions, and of 24.
@case(
    924,
    *ON_STATES,
    "qnet.Subspace(x.start, closed_under=x.H)",
    "x.space.matrix(x.H + 1), x.space.occupations(), x.space.modes",
    "x.space.vector(x.space.state(x.vector)), x.start in x.space",
    "x.H.to_sparse(x.modes, **x.options)",
    "FockState.from_vector(x.vector, x.modes, **x.options)",
    "x.space.eigenstates(x.H)",
    "x.start.evolve(x.H, [1, 5])",
    "x.start.evolve(x.H, -1j)",
    larger=12_870,
    huge=2_704_156,
)
def states_in_an_array(n):
    return half_filled(n)


@case(924, *ON_STATES, larger=12_870)
def listed_states(n):
    x = half_filled(n)
    x.psi = FockState.from_vector(x.vector, x.modes, **x.options)
    return x


@case(
    126,
    Call("x.space.eigenstates(x.H, len(x.space))", cube, DENSE, huge=3432),
    Call("x.space.thermal_expectation(number(c(0)), x.H, [0, 1, 1e6, math.inf])", cube, DENSE),
    larger=924,
)
def whole_spectrum(n):
    return half_filled(n)


@case(
    3432,
    Call("x.space.thermal_expectation(number(c(0)), x.H, 0)", square, TRACES, huge=48_620),
    "x.space.thermal_expectation(number(c(0)), x.H, [1e6, math.inf])",
    larger=6435,
)
def thermal_means(n):
    return half_filled(n)


THERMODYNAMICS = (
    "[x.log_partition(), x.particle_number(), x.number_variance(), x.energy(), x.entropy()]"
)


@case(
    30_000,
    "[qnet.FermiGas(x, beta=beta, particles=n / 3).occupation() for beta in (0, 1, 1e9, math.inf)]",
    "[qnet.BoseGas(x, beta=b, particles=n / 3).occupation() for b in (0, 1, 1e9, math.inf)]",
    "[getattr(gases, name)(x) for name in dir(gases) if name.startswith(('fermi', 'bose'))]",
    huge=10_000_000,
)
def levels(n):
    return np.linspace(0.1, 4, n)


@case(1000, THERMODYNAMICS)
def gas(n):
    return qnet.BoseGas(np.linspace(0.1, 4, n), beta=1)


@case(5, THERMODYNAMICS)
def symbolic_gas(n):
    return qnet.FermiGas(range(n), beta=sympy.Symbol("beta", positive=True))


@case(
    20,
    "Operator.from_openfermion(x.H.to_openfermion())",
    "x.H.to_qutip(x.modes, particles=1), x.psi.to_qutip(x.modes, particles=1)",
)
def other_tools(n):
    return with_modes(ring(n), n)
