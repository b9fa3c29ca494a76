"""Strategies for moves and processes."""

import math
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

from qnet.fock import Boson, Fermion, Operator, number
from qnet.quantum import Move, Process

_LINKS, _MARKS = Fermion("c", symmetric=True), Boson("d", symmetric=True)


@st.composite
def moves(draw: st.DrawFn, *, max_old_nodes: int = 3, max_new_nodes: int = 2) -> Move:
    """Local moves on the links ``Fermion("c", symmetric=True)`` and the bosons d that mark them.

    A move requires a random tree of links. Each of its outcomes may remove or mark those, and add
    others.

    Parameters
    ----------
    max_old_nodes, max_new_nodes : int
    """
    old, new = draw(st.integers(1, max_old_nodes)), draw(st.integers(0, max_new_nodes))
    tree = [(draw(st.integers(0, node - 1)), node) for node in range(1, old)]
    choices = [
        ["keep", "remove", "mark"] if pair in tree else ["ignore", "add"]
        for pair in combinations(range(old + new), 2)
    ]
    if old == 1 and new > 1:
        choices[0] = ["add"]  # A move on its new nodes alone would be refused.
    outcome = st.tuples(st.sampled_from([1, -1, Fraction(1, 2), 2]), *map(st.sampled_from, choices))
    outcomes = draw(st.lists(outcome, min_size=1, max_size=2, unique_by=lambda each: each[1:]))

    def act(action: str, i: int, j: int) -> Operator:
        link = _LINKS(i, j)
        kept = {"keep": number(link), "mark": _MARKS(i, j).dag() * number(link)}
        return {**kept, "remove": link, "add": link.dag(), "ignore": Operator(1)}[action]

    def drawn(*nodes: int) -> Operator:
        pairs = list(combinations(nodes, 2))
        return Operator.sum(
            math.prod((act(x, *pair) for x, pair in zip(actions, pairs, strict=True)), start=rate)
            for rate, *actions in outcomes
        )

    return Move(drawn, new, old_nodes=old)


def processes(source: st.SearchStrategy[Move] | None = None) -> st.SearchStrategy[Process]:
    """Processes of one or two moves, from a triangle with one more link hanging from it.

    Parameters
    ----------
    source : strategy, optional
        Of moves on the links of `moves`, which is the default.
    """
    lists = st.lists(moves() if source is None else source, min_size=1, max_size=2)
    return lists.map(lambda each: Process([(0, 1), (0, 2), (1, 2), (2, 3)], each, links=_LINKS))
