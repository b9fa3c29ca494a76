"""Occupation numbers: their operators, and the basis that they label."""

from collections.abc import Iterable

from qnet._core.checks import check_count
from qnet._core.types import Integers, Scalar
from qnet.fock._algebra import coverage, polynomials
from qnet.fock._algebra.factors import Factor, displace
from qnet.fock._algebra.functions import NO_FUNCTIONS
from qnet.fock._algebra.keys import Families, ModeKey, families_of
from qnet.fock.operators import Cutoff, Operator, Particles, finite_basis, mode_key


def _diagonal(
    terms: polynomials.Polynomial, families: Families, domain: coverage.Domain | None = None
) -> Operator:
    parts = {NO_FUNCTIONS: terms} if terms else {}
    return Operator._trusted(_parts=parts, _families=families, _domain=domain)


def number(mode: Operator) -> Operator:
    """Return the occupation of a mode. It is d†d for fermions and bosons, but not for a flavor.

    Parameters
    ----------
    mode : Mode

    Returns
    -------
    Operator

    Examples
    --------
    >>> import qnet
    >>> b = qnet.Boson("b")
    >>> qnet.FockState({b(0): 3}).expect(1 / (qnet.number(b(0)) + 1))
    Fraction(1, 4)
    """
    return number_products([([mode_key(mode)], 1)])


def number_products(
    terms: Iterable[tuple[Iterable[ModeKey], Scalar]],
    covered: coverage.Coverage | None = None,
) -> Operator:
    """Return Σ coefficient × Π n, given the pairs (different modes, coefficient).

    It refuses states with modes beyond those `covered`.
    """
    domain = coverage.Domain(covered) if covered else None
    polynomial = polynomials.collect(
        (tuple([Factor(key, 0, 1) for key in sorted(keys)]), value) for keys, value in terms
    )
    families = families_of((factor.mode for monomial in polynomial for factor in monomial), {})
    return _diagonal(polynomial, families, domain)


def projector(mode: Operator, occupation: int) -> Operator:
    """Return |ν⟩⟨ν|, the projector on one occupation of a mode.

    Parameters
    ----------
    mode : Mode
    occupation : int

    Returns
    -------
    Operator

    Examples
    --------
    >>> import qnet
    >>> qnet.projector(qnet.Fermion("c")(0), 0)
    1 - c†(0) c(0)
    """
    key = mode_key(mode)
    terms = displace(Factor(key, 0, 0, check_count("occupation", occupation)), 0)
    return _diagonal(dict(terms), families_of([key], {}))


def fock_basis(
    modes: Iterable[Operator], *, cutoff: Cutoff = None, particles: Particles = None
) -> Integers:
    """Return the occupations of the states of `Operator.to_sparse`, a row for each state.

    Parameters
    ----------
    modes : sequence of modes
        The first is the most significant.
    cutoff : int or dict, optional
        The number of levels to keep of each unbounded mode. A dict gives it by family or mode.
    particles : int, several ints or dict, optional
        Keep the states with this many particles in all, or any of these, as in ``range(4)``
        for at most 3. A dict gives that by family.

    Returns
    -------
    ndarray of int, of shape (states, modes)

    Examples
    --------
    >>> import qnet
    >>> b = qnet.Boson("b")
    >>> qnet.fock_basis([b(0), b(1)], particles=2).tolist()
    [[0, 2], [1, 1], [2, 0]]
    """
    basis = finite_basis(modes, cutoff, particles)
    basis.reserve(8 * len(basis.keys))
    return basis.table().occupations(basis.keys)
