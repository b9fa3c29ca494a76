"""A move: an operator on a few old nodes and any number of new ones."""

import functools
import inspect
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from qnet._core import scalars
from qnet._core.checks import check_count
from qnet._core.freezing import freeze
from qnet._core.parameters import check_number
from qnet._core.pickling import Portable
from qnet._core.types import Scalar
from qnet._numerics.formulas import formula_of
from qnet.fock.operators import Operator
from qnet.quantum.processes.configuration import Picker, picker
from qnet.quantum.processes.outcomes import Order, Outcome, outcomes_of, symmetries
from qnet.quantum.processes.tracing import Node, placed, trace

MAX_OLD_NODES = 8  # Every order of them is tried, to find the move's symmetries.
_ROUNDING = 1e-12  # By which the order of a sum may change an energy, relatively.


def _node_names(function: Callable[..., Any], size: int | None) -> list[str]:
    """Return the names of the function's nodes: `size` of them, or all that have no default."""
    parameters = inspect.signature(function).parameters.values()
    plain = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if size is not None:
        return [plain[index].name if index < len(plain) else f"x{index}" for index in range(size)]
    if any(p.kind is p.VAR_POSITIONAL for p in parameters):
        raise ValueError("a function of any number of nodes needs old_nodes")
    return [p.name for p in plain if p.default is p.empty]


class Move(Portable):
    """One way in which a network can change, written as an operator.

    A placement is a tuple of distinct old nodes. Placements that give the same operator, up to its
    sign, count once. Each outcome of each placement has the weight |amplitude|² e^(−βε).

    Parameters
    ----------
    function : callable
        Takes nodes and returns an `Operator`. It may use them only as labels of modes, and the
        modes that it requires to be occupied must tie the old nodes together. It is read once,
        here. Arguments with defaults are not nodes.
    new_nodes : int
        How many of the last arguments are new nodes, whose modes are all empty.
    energy : callable, optional
        Takes the energies of the old nodes and returns ε, which is otherwise 0. It must not tell
        apart placements that count once.
    old_nodes : int, optional
        The number of old nodes, for a function of ``*nodes``. At most 8.

    Attributes
    ----------
    name : str
        The function's name.
    operator : Operator
        The move on placeholders. ``move(3, 4, 7)`` is the same on those nodes.

    Examples
    --------
    >>> import qnet
    >>> c = qnet.Fermion("c", symmetric=True)
    >>> def close(i, j, k):
    ...     return c(i, k).dag() * qnet.number(c(i, j)) * qnet.number(c(j, k))
    >>> qnet.Move(close)(0, 1, 2) == close(0, 1, 2)
    True
    """

    _fields = ("name", "operator", "node_names", "new_nodes", "energy", "_fingerprint")
    name: str
    operator: Operator
    node_names: tuple[str, ...]
    new_nodes: int
    energy: Callable[..., Scalar] | None
    _fingerprint: str

    def __init__(
        self,
        function: Callable[..., Operator],
        new_nodes: int = 0,
        *,
        energy: Callable[..., Scalar] | None = None,
        old_nodes: int | None = None,
    ) -> None:
        if not callable(function):
            raise TypeError(
                f"function must take nodes and return an Operator, not be {function!r:.60}"
            )
        new = check_count("new_nodes", new_nodes)
        size = None if old_nodes is None else check_count("old_nodes", old_nodes) + new
        names = _node_names(function, size)
        name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        if not 0 <= (old := len(names) - new) <= MAX_OLD_NODES:
            raise ValueError(
                f"the move {name} takes {len(names)} nodes, of which new_nodes = {new}; "
                f"that must leave from 0 to {MAX_OLD_NODES} old ones"
            )
        if energy is not None:
            try:
                inspect.signature(energy).bind(*range(old))
            except TypeError:
                raise TypeError(
                    f"energy must be a function of the energies of {name}'s {old} old nodes"
                ) from None
            except ValueError:  # Some built-in functions, such as max, show no signature.
                pass
        energy, fingerprint = (None, "") if energy is None else freeze(energy)
        self._set(name=name, node_names=tuple(names), new_nodes=new)
        self._set(energy=energy, _fingerprint=fingerprint)
        self._set(operator=trace(function, name, self._nodes))
        self._outcomes  # noqa: B018  A move that is not local is refused here.

    @property
    def old_nodes(self) -> int:
        """The number of nodes that a placement has."""
        return len(self.node_names) - self.new_nodes

    @property
    def outcomes(self) -> tuple[Operator, ...]:
        """The parts of `operator` that change the occupations in different ways.

        Of those that differ only by a symmetry of the move, one is listed.
        """
        return tuple(outcome.operator for outcome in self._outcomes)

    @functools.cached_property
    def _nodes(self) -> list[Node]:
        return [Node(*pair) for pair in enumerate(self.node_names)]

    @functools.cached_property
    def _symmetries(self) -> list[Order]:
        return symmetries(self.operator, self._nodes, self.old_nodes)

    @functools.cached_property
    def _outcomes(self) -> list[Outcome]:
        return outcomes_of(self.name, self.operator, self._nodes, self.old_nodes, self._symmetries)

    @functools.cached_property
    def _reorderings(self) -> list[Picker]:
        return list(map(picker, self._symmetries))

    @functools.cached_property
    def _formula(self) -> tuple[Sequence[Scalar], Scalar]:
        """Symbols for the old nodes' energies, and ε in them, or None if it is no formula."""
        import sympy

        assert self.energy is not None
        symbols = sympy.symbols(f"energy:{self.old_nodes}", real=True)
        return symbols, formula_of(self.energy, lambda: symbols)

    def _energy_of(self, energies: tuple[Scalar, ...]) -> Scalar:
        """Return ε, which must be the same for every order of the nodes that counts once."""
        if self.energy is None:
            return 0
        values = [self.energy(*each) for each in {pick(energies) for pick in self._reorderings}]
        for value in values:
            plain = type(value) in (int, float) and math.isfinite(value)
            if not (plain or scalars.has_symbols(value)):
                check_number(f"the energy of {self.name} at {energies}", value)
        first = values[0]
        for value in values[1:]:
            if value == first:
                continue
            if scalars.has_symbols(gap := value - first):
                differs = not scalars.is_zero(gap)
            else:
                differs = abs(gap) > _ROUNDING * max(abs(value), *map(abs, energies))
                first = min(first, value)  # So any order gives one float, and ties stay ties.
            if differs:
                raise ValueError(
                    f"the move {self.name} is the same operator for several orders of its nodes, "
                    f"which count once, so its energy must be too; but it is not for {energies}"
                )
        return first

    def __call__(self, *nodes: Hashable) -> Operator:
        """Return the operator on these distinct nodes, the new ones last."""
        if not len(nodes) == len(set(nodes)) == len(self.node_names):
            raise ValueError(
                f"{self.name} takes {len(self.node_names)} distinct nodes, not {nodes}"
            )
        return placed(self.operator, nodes)

    def _identity(self) -> tuple[Any, ...]:
        nameless = [Node(position) for position in range(len(self.node_names))]
        return placed(self.operator, nameless), self.old_nodes, self.new_nodes, self._fingerprint

    def __repr__(self) -> str:
        options = f", new_nodes={self.new_nodes}" * bool(self.new_nodes)
        options += ", with an energy" * (self.energy is not None)
        return f"Move({self.name}({', '.join(self.node_names)}) = {self.operator}{options})"
