"""Moves for the tests, and their laws found by applying the user's functions to Fock states."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import permutations, product
from math import prod
from typing import NamedTuple

import sympy

import qnet

N = qnet.number
c = qnet.Fermion("c", symmetric=True)
d = qnet.Fermion("d", symmetric=True)
b = qnet.Boson("b", symmetric=True)
q = qnet.Oscillator("q", ladder=lambda nu: 2 - Fraction(1, 2**nu), symmetric=True)
arrow, tag, fuel = qnet.Fermion("arrow"), qnet.Boson("tag"), qnet.Boson("fuel")


def made(*modes):
    return prod((mode.dag() for mode in modes), start=qnet.Operator(1)) * qnet.vacuum()


def linked(*pairs):
    return made(*(c(*pair) for pair in pairs))


TRIANGLE = linked((0, 1), (0, 2), (1, 2))
PATH = linked((0, 1), (1, 2), (2, 3))
STAR = linked((0, 1), (0, 2), (0, 3), (0, 4), (1, 2))


def glue_with(family):
    def glue(i, j, new):
        return c(i, new).dag() * c(j, new).dag() * family(i, j).dag() * N(c(i, j))

    return glue


def close_with(family):
    def close(i, j, k):
        marks = family(i, j).dag() * family(j, k).dag()
        return c(i, k).dag() * marks * N(c(i, j)) * N(c(j, k)) / 2

    return close


def triadic(i, j, k):
    return c(i, k).dag() * N(c(i, j)) * N(c(j, k))


def square(i, j, left, right):
    return c(i, left).dag() * c(left, right).dag() * c(right, j).dag() * d(i, j).dag() * N(c(i, j))


def subdivide(i, j, new):
    return c(i, new).dag() * c(j, new).dag() * c(i, j)


def remove(i, j):
    return c(i, j) / 2


def flip(i, j, k, m):
    return c(k, m).dag() * c(i, j) * N(c(i, k)) * N(c(j, k)) * N(c(i, m)) * N(c(j, m))


def close_square(i, j, k, m):
    return c(i, m).dag() * q(i, j).dag() * q(k, m).dag() * N(c(i, j)) * N(c(j, k)) * N(c(k, m))


def either_end(i, j, new):
    return (c(i, new).dag() + c(j, new).dag() + 2j * b(i, j).dag()) * N(c(i, j))


def lopsided(i, j, k):
    return triadic(i, j, k) * (1 + 2 * N(b(i, j))) * (1 - N(d(j, k))) * b(j, k).dag()


def entangled(i, j, k):
    return triadic(i, j, k) * b(i, j).dag() * (1 + N(b(i, j)) - 3 * N(b(j, k)))


def damped(i, j, k):
    return triadic(i, j, k) * tag(j).dag() * (1 + N(tag(j))) ** -1 * (2 + N(tag(i))) ** -1


def shared(i, j, k):
    return close_with(b)(i, j, k) * (1 + N(b(i, j)) + N(b(j, k)) + N(tag(j))) ** -2 * tag(j).dag()


def fill(i, j, k):
    return triadic(i, j, k) * qnet.Fermion("t", symmetric=True)(i, j, k).dag() * q(i, k).dag()


def reinforce(i, j, k):
    return b(i, k).dag() * N(c(i, j)) * N(c(j, k))


def crowd(i, j, new):
    return glue_with(b)(i, j, new) * fuel().dag() * (1 + N(fuel())) ** -2


def drain(i, j):
    return c(i, j) * (N(fuel()) - 2 * N(b(i, j)))


def prefer(i, new):
    return c(i, new).dag() * tag(i).dag() * tag(new).dag()


def burn(i, j, k):
    return triadic(i, j, k) * fuel()


def follow(i, j, k):
    return arrow(i, k).dag() * N(arrow(i, j)) * N(arrow(j, k))


def turn(i, j):
    return arrow(j, i).dag() * arrow(i, j)


def either_way(i, j, new):
    return arrow(new, i).dag() * (N(arrow(i, j)) + 2 * N(arrow(j, i)))


def paint(i, j):
    return (tag(i, "red").dag() + tag(j, "blue").dag() * N(tag(i, "red"))) * N(c(i, j))


def thicken(i, j, k):
    return b(i, k).dag() * b(i, j) * (1 - qnet.projector(b(j, k), 0))


def claw(i, j, k, centre):
    return qnet.Boson("t", levels=3, symmetric=True)(i, j, k).dag() * prod(
        N(c(centre, end)) for end in (i, j, k)
    )


def seed_link(left, right):
    return c(left, right).dag()


class Case(NamedTuple):
    initial: qnet.FockState
    n: int
    moves: list  # of (function, new nodes) or (function, new nodes, energy)
    steps: int = 3
    links: qnet.ModeFamily = c
    energies: dict | None = None  # With them, β = ln 2.

    def process(self):
        moves = [qnet.Move(f, new, energy=(*rest, None)[0]) for f, new, *rest in self.moves]
        thermal = {"beta": sympy.log(2), "energies": self.energies} if self.energies else {}
        return qnet.Process(self.initial, moves, links=self.links, **thermal)


TWO_LEVELS = {0: Fraction(1, 3), 2: Fraction(2, 3)}
CASES = {
    "glue and close": Case(TRIANGLE, 3, [(glue_with(d), 1), (close_with(d), 0)]),
    "bosons": Case(STAR, 5, [(glue_with(b), 1), (close_with(b), 0)], 2),
    "deformed": Case(PATH, 4, [(glue_with(q), 1), (close_square, 0)], 2),
    "squares": Case(TRIANGLE, 3, [(square, 2)], 2),
    "removals": Case(TRIANGLE, 3, [(subdivide, 1), (remove, 0), (triadic, 0)]),
    "ending": Case(linked((0, 1), (1, 2), (2, 3), (1, 4)), 5, [(close_with(d), 0)]),
    "flips": Case(TRIANGLE, 3, [(glue_with(d), 1), (flip, 0)]),
    "outcomes": Case(PATH, 4, [(either_end, 1)], 2),
    "unlike arms": Case(STAR, 5, [(lopsided, 0)], 2),
    "no product": Case(STAR, 5, [(entangled, 0)], 2),
    "functions": Case(STAR, 5, [(damped, 0)], 2),
    "nodes alone": Case(made(tag(0)), 1, [(prefer, 1), (seed_link, 2), (triadic, 0)]),
    "a global mode": Case(fuel().dag() ** 2 * PATH, 4, [(burn, 0), (remove, 0)]),
    "a reservoir": Case(fuel().dag() * PATH, 4, [(burn, 0), (crowd, 1), (drain, 0)], 2),
    "a function of both arms": Case(b(0, 3).dag() * STAR, 5, [(shared, 0)], 2),
    "three-node marks": Case(STAR, 5, [(fill, 0), (remove, 0)], 2),
    "rising ties": Case(STAR, 5, [(reinforce, 0)], 2),
    "directed": Case(
        made(arrow(0, 1), arrow(1, 2)), 3, [(follow, 0), (turn, 0), (either_way, 1)], 3, arrow
    ),
    "named labels": Case(linked((0, 1), (1, 2)), 3, [(paint, 0)]),
    "multiple links": Case(made(b(0, 1), b(0, 1), b(1, 2), b(1, 3)), 4, [(thicken, 0)], 3, b),
    "three arms": Case(STAR, 5, [(claw, 0)]),
    "superposed": Case(
        TRIANGLE + 2j * linked((0, 1), (1, 2)), 3, [(glue_with(d), 1), (triadic, 0)], 2
    ),
    "added energies": Case(PATH, 4, [(triadic, 0, lambda x, y, z: x + z - y)], 2, c, TWO_LEVELS),
    "joint energies": Case(
        linked((0, 1), (1, 2)),
        3,
        [(triadic, 0, lambda x, y, z: x * z), (glue_with(b), 1, max)],
        2,
        c,
        TWO_LEVELS,
    ),
}


@cache
def placements(function, new, n):
    """Return the pairs (old nodes, operator) on n nodes, once for each operator up to its sign."""
    found = {}
    for nodes in permutations(range(n), function.__code__.co_argcount - new):
        operator = function(*nodes, *range(n, n + new))
        alike = found.setdefault(frozenset(nodes), [])
        if not any(operator in (other, -other) for _, other in alike):
            alike.append((nodes, operator))
    return [pair for alike in found.values() for pair in alike]


def square_of(amplitude):
    value = sympy.nsimplify(sympy.expand(abs(amplitude) ** 2), rational=True)
    return Fraction(value.p, value.q)


def births(case, count):
    levels = case.energies or {0: 1}
    return [(w, prod(levels[x] for x in w)) for w in product(levels, repeat=count)]


def options(case, energies, state):
    """Yield (move, old nodes, e^(−βε), what the operator makes of the state)."""
    for move in case.moves:
        function, new, *energy = move
        for nodes, operator in placements(function, new, len(energies)):
            if image := operator * state:
                exponent = energy[0](*(energies[i] for i in nodes)) if energy else 0
                yield move, nodes, Fraction(1, 2) ** exponent, image


@cache
def laws(name):
    """Return the sums of W and of W/ΠZ, by (energies, basis state) at the end."""
    case, norm = CASES[name], sum(square_of(x) for x, _ in CASES[name].initial.terms())
    ends = {
        (energies, qnet.FockState(occupations)): [square_of(amplitude) / norm * g] * 2
        for amplitude, occupations in case.initial.terms()
        for energies, g in births(case, case.n)
    }
    for _ in range(case.steps):
        after = defaultdict(lambda: [0, 0])
        for (energies, state), (weight, chance) in ends.items():
            choices = [
                (move[1], qnet.FockState(occupations), factor * square_of(amplitude))
                for move, _, factor, image in options(case, energies, state)
                for amplitude, occupations in image.terms()
            ]
            if not (total := sum(choice[2] for choice in choices)):
                after[energies, state][1] += chance
            for new, image, share in choices:
                for more, g in births(case, new):
                    after[energies + more, image][0] += weight * share * g
                    after[energies + more, image][1] += chance * share * g / total
        ends = after
    return {end: x[0] for end, x in ends.items() if x[0]}, {end: x[1] for end, x in ends.items()}


def coherent(case, node_family):
    states = {w: case.initial.normalized() * sympy.sqrt(g) for w, g in births(case, case.n)}
    for _ in range(case.steps):
        after = defaultdict(int)
        for energies, state in states.items():
            for move, _, factor, image in options(case, energies, state):
                for more, g in births(case, move[1]):
                    after[energies + more] += image * sympy.sqrt(factor * g)
        states = after
    return sum(
        prod(node_family(*pair).dag() for pair in enumerate(energies) if case.energies) * state
        for energies, state in states.items()
    )


def graph_law(case, law):
    """Return the law of the graph, given weights by (energies, basis state)."""
    result, total = Counter(), sum(law.values())
    for (energies, state), weight in law.items():
        links = {tuple(sorted(m.labels)) for m in state.modes if m.family == case.links}
        data = {"energy": list(map(float, energies))} if case.energies else {}
        result[qnet.Graph(sorted(links), len(energies), node_data=data)] += weight / total
    return dict(result)
