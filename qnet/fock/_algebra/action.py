"""How operators act on basis states.

A basis state lists only what is occupied. It stands for the product of its creation operators in
the order of the modes, on the vacuum, normalised.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from qnet._core import scalars
from qnet._core.memory import no_collection
from qnet._core.progress import each
from qnet._core.types import Scalar
from qnet.fock._algebra.factors import Factor, Monomial, ladder_element
from qnet.fock._algebra.functions import Parts, evaluate
from qnet.fock._algebra.keys import ModeKey
from qnet.fock._algebra.polynomials import Terms, collect, reordering_sign

# The occupied fermionic modes, and the other occupied modes with their occupations. Both sorted.
BasisState: TypeAlias = tuple[tuple[ModeKey, ...], tuple[tuple[ModeKey, int], ...]]
Amplitudes: TypeAlias = dict[BasisState, Scalar]
Occupations: TypeAlias = dict[ModeKey, int]
_Entry: TypeAlias = tuple[list[ModeKey], tuple[Monomial, Scalar]]  # A term, after what it needs

EMPTY: BasisState = ((), ())
_LEAF_SIZE = 2  # So few terms are checked one by one sooner than through a further branch.
# Terms × states between two updates of the progress, where a state itself counts as some terms.
_WORK_PER_LOOK, _STATE_COST = 2**18, 128


def basis_state(occupations: Mapping[ModeKey, int]) -> BasisState:
    occupied = sorted([mode for mode, count in occupations.items() if count])
    return (
        tuple([mode for mode in occupied if mode.fermionic]),
        tuple([(mode, occupations[mode]) for mode in occupied if not mode.fermionic]),
    )


def occupations_of(state: BasisState) -> Occupations:
    occupations = dict.fromkeys(state[0], 1)
    occupations.update(state[1])
    return occupations


def in_mode_order(amplitudes: Amplitudes) -> Amplitudes:
    """Sort basis states that were written for another order of the modes."""
    result = {}
    for (fermions, oscillators), value in amplitudes.items():
        ordered = tuple(sorted(fermions))
        signed = value if ordered == fermions else scalars.times(value, reordering_sign(fermions))
        result[ordered, tuple(sorted(oscillators))] = signed
    return result


def needs_particle(factor: Factor) -> bool:
    return factor.shift < 0 or factor.degree > 0 or factor.level > 0


class _Term:
    """One term, laid out for acting on many states.

    It `flips` fermions, of which some are `created`, and `steps` oscillators up or down. Its
    matrix element depends on the occupations of the `watched` modes, and is kept in `values`.
    """

    __slots__ = ("coefficient", "created", "flips", "oscillators", "steps", "values", "watched")

    def __init__(self, monomial: Monomial, coefficient: Scalar) -> None:
        self.coefficient = coefficient
        self.flips: tuple[tuple[ModeKey, bool], ...] = ()
        self.steps: tuple[tuple[ModeKey, int], ...] = ()
        self.oscillators: Monomial = ()
        self.created: tuple[ModeKey, ...] = ()
        self.watched: tuple[ModeKey, ...] = ()
        for factor in reversed(monomial):
            mode, shift = factor.mode, factor.shift
            if not mode.fermionic:
                self.oscillators += (factor,)
                self.watched += (mode,)
                self.steps += ((mode, shift),) * (shift != 0)
            elif shift:
                self.flips += ((mode, shift > 0),)
                self.created += (mode,) * (shift > 0)
        self.values: dict[Any, tuple[Scalar, Scalar]] = {}

    def value(self, counts: tuple[Any, ...]) -> tuple[Scalar, Scalar]:
        """Return ± the matrix element. `counts` is (whether floats will do, *occupations)."""
        value, weights = self.coefficient, list[Scalar]()
        for factor, count in zip(self.oscillators, counts[1:], strict=True):
            profile, rungs = ladder_element(factor, count or 0)
            value, weights = scalars.times(value, profile), weights + rungs
        inexact = counts[0] or type(value) in scalars.INEXACT
        if value and weights.count(1) < len(weights):
            value = scalars.times(value, scalars.square_root(*weights, *[1.0] * inexact))
        if inexact and not scalars.has_symbols(value):
            value = scalars.times(value, 1.0)
        pair = self.values[counts] = (value, scalars.times(value, -1))
        return pair


class _Node(dict[ModeKey, "_Node"]):
    """Terms that share the last `met` of the modes that they need.

    A few are kept `here`, with their other needs. The rest are `waiting` by their next mode, whose
    branch is made when a state first takes it.
    """

    __slots__ = ("here", "met", "waiting")

    def __init__(self, group: list[_Entry], met: int) -> None:
        self.met, self.here, self.waiting = met, [], defaultdict(list)
        for entry in group:
            needs, term = entry
            if (unmet := len(needs) - met) and len(group) > _LEAF_SIZE:
                self.waiting[needs[unmet - 1]].append(entry)
            else:
                self.here.append((needs[:unmet], _Term(*term)))

    def __missing__(self, mode: ModeKey) -> "_Node":
        return self.setdefault(mode, _Node(self.waiting[mode], self.met + 1))


class _Index:
    """A polynomial's terms, filed in a tree by the modes that they need to find occupied.

    A state visits only the terms that can act on it, however many others there are.
    """

    def __init__(self, terms: Terms) -> None:
        needs = [([f.mode for f in term[0] if needs_particle(f)], term) for term in terms]
        uses = Counter([mode for modes, _ in needs for mode in modes])
        for modes, _ in needs:
            if len(modes) > 1:
                modes.sort(key=uses.__getitem__, reverse=True)  # The rarest prunes best.
        self.root = _Node(needs, 0)

    def _terms(self, occupations: Occupations) -> list[_Term]:
        terms, nodes, occupied = [], [self.root], occupations.__contains__
        for node in nodes:
            for unchecked, term in node.here:
                if not unchecked or all(map(occupied, unchecked)):
                    terms.append(term)
            for mode in occupations if len(node.waiting) > len(occupations) else node.waiting:
                if mode in node.waiting and mode in occupations:
                    nodes.append(node[mode])
        return terms

    def column(
        self, state: BasisState, occupations: Occupations, inexact: bool
    ) -> list[tuple[BasisState, Scalar]]:
        """Return the states that the terms lead to, with their matrix elements."""
        images, diagonal = [], []
        all_empty, count = occupations.keys().isdisjoint, occupations.get
        for term in self._terms(occupations):
            if not all_empty(term.created):
                continue
            counts = (inexact, *map(count, term.watched))
            values = term.values.get(counts) or term.value(counts)
            if not values[0]:
                continue
            if not (term.flips or term.steps):
                diagonal.append(values[0])
                continue
            fermions, oscillators = state
            passed = 0
            if term.flips:
                row = list(fermions)
                for mode, creates in term.flips:
                    place = bisect_left(row, mode)
                    passed += place
                    if creates:
                        row.insert(place, mode)
                    else:
                        del row[place]
                fermions = tuple(row)
            if term.steps:
                pairs = list(oscillators)
                for mode, shift in term.steps:
                    before = count(mode, 0)
                    place = bisect_left(pairs, (mode, 0))
                    after = [(mode, before + shift)] if before + shift else []
                    pairs[place : place + (before > 0)] = after
                oscillators = tuple(pairs)
            images.append(((fermions, oscillators), values[passed & 1]))
        if diagonal and (value := diagonal[0] if len(diagonal) == 1 else scalars.total(diagonal)):
            images.append((state, value))
        return images


class Products:
    """Multiplies exact scalars, and remembers the results by the identity of the factors.

    A large exact state has few distinct amplitudes, and even hashing one is slow.
    """

    def __init__(self) -> None:
        self.known: dict[tuple[int, int], tuple[Scalar, Scalar, Scalar]] = {}
        self.distinct: dict[tuple[type, Scalar], Scalar] = {}

    def __call__(self, left: Scalar, right: Scalar) -> Scalar:
        if type(left) in scalars.INEXACT and type(right) in scalars.INEXACT:
            product = left * right
            in_range = scalars.TINY < abs(product) < scalars.HUGE
            return product if in_range else scalars.times(left, right)
        entry = self.known.get((id(left), id(right)))
        if entry is None:
            product = scalars.times(left, right)
            product = self.distinct.setdefault((type(product), product), product)
            # Holding the factors keeps their identities from being reused.
            entry = self.known[id(left), id(right)] = (product, left, right)
        return entry[0]


class Action:
    """An operator, ready to act on states."""

    @no_collection()
    def __init__(self, parts: Parts) -> None:
        self.parts = [
            (_Index(polynomial.items()), [(f, _Index(f.argument)) for f in functions])
            for functions, polynomial in parts.items()
        ]
        self.states_per_look = _WORK_PER_LOOK // (sum(map(len, parts.values())) + _STATE_COST)

    def images(
        self, state: BasisState, amplitude: Scalar, times: Products
    ) -> Iterator[tuple[BasisState, Scalar]]:
        """Yield the terms of operator × amplitude × state. A state may come more than once."""
        occupations = occupations_of(state)
        inexact = type(amplitude) in scalars.INEXACT
        for index, functions in self.parts:
            column, factor = index.column(state, occupations, inexact), amplitude
            if functions and len({image for image, _ in column}) < len(column):
                column = list(collect(column).items())
            # A function need have no value on a state that the rest of its term annihilates.
            for function, argument in functions if column else ():
                diagonal = argument.column(state, occupations, False)
                factor = times(factor, evaluate(function, diagonal[0][1] if diagonal else 0))
            for image, value in column:
                yield image, times(factor, value)

    def __call__(self, amplitudes: Amplitudes) -> Amplitudes:
        times = Products()
        items = each("applying an operator", amplitudes.items(), self.states_per_look)
        return collect(term for item in items for term in self.images(*item, times))
