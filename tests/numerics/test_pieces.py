"""A function's pieces against the function itself."""

import math
from fractions import Fraction
from itertools import takewhile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qnet
from qnet._numerics.pieces import log_of_pieces, pieces_of

ROW, TABLE, TWO = [3, Fraction(1, 7), 0.25], {40: 5, 0: 3, 41: 0.5, 2: 7}, np.float64(2)
HALVES = {2.5: 3}


def assert_same(function, start=0, stop=300):
    logs = log_of_pieces(pieces_of(function, range(2**53)), start, stop)
    assert logs == pytest.approx([math.log(function(nu)) for nu in range(start, stop)], abs=1e-12)


def stepped(nu, edge=100):
    if nu == edge or not nu:
        return 9
    half = nu // 2
    return Fraction(half, 3) if 7 < half <= 120.5 and nu not in (20, 31) else 1 + nu % 2


@pytest.mark.parametrize(
    "function",
    [
        stepped,
        lambda nu: stepped(nu + 5, 77) * 2,
        lambda nu: ROW[nu % len(ROW)] * (nu + 1),
        lambda nu: ROW[min(nu, 2)],
        lambda nu: TABLE.get(nu, nu),
        lambda nu: TABLE.get(200 - 2 * nu, 1) + TABLE.get(nu % 3, 2) + TABLE[2],
        lambda nu: TABLE[Fraction(nu, 3)] if Fraction(nu, 3) in TABLE else len(TABLE),
        lambda nu: ROW[nu] if nu < len(ROW) else nu,
        lambda nu: [1, 2][nu > 150] + (nu != 9),
        lambda nu: 2 - Fraction(1, 2**nu) if nu else 3,
        lambda nu: TWO * math.sqrt(nu) if nu % 4 == 1 else float(max(nu, 50)),
        lambda nu: 1000 - 3 * nu if -nu < -17 else 1 + Fraction(1, 2) ** nu,
        lambda nu: 1 if math.sqrt(4) == 2 else 5,
    ],
)
def test_branches_remainders_and_look_ups_are_followed(function):
    assert_same(function)


@given(st.integers(-4, 4), st.integers(-90, 90), st.sampled_from([-3, 1, 2, Fraction(3, 2)]))
def test_a_branch_turns_at_the_right_number(slope, edge, period):
    def function(nu):
        line = (slope * nu + edge) // period
        return 1 + (line < 5) + 2 * (line == -3) + 4 * (nu >= edge) + (line > 2.5) * nu

    assert_same(function, abs(edge) // 4, 150)


@pytest.mark.parametrize(
    "function",
    [
        lambda nu: 1 + 1000 / math.log(2 + 2**nu),
        lambda nu: min(5, math.log(2 + 2**nu) / nu),
        lambda nu: min(2**nu, 100) + max(0, 1 - nu / 1e3),
        lambda nu: 9 + max(-nu / 1e4, -0.25) + min(-nu / 1e4, -0.25, math.sin(nu)),
    ],
)
def test_a_number_beyond_floats_may_stand_inside_a_formula(function):
    assert_same(function, 2400, 2600)


@pytest.mark.parametrize(
    "function",
    [
        lambda nu: max(0, 1 - nu / 3007),
        lambda nu: abs(1 - nu / 3009),
        lambda nu: math.tanh(1 - nu / 3007),
        lambda nu: math.log(2 - nu / 3007),
        lambda nu: 2 + math.cos(nu**5),
        lambda nu: 1 + math.atan(nu / math.log(2 + 2**nu)),
    ],
)
def test_rounding_neither_hides_a_ladders_end_nor_changes_a_rung(function):
    logs = qnet.Oscillator("d", function).log_ladder(3020)
    weights = list(takewhile(bool, map(function, range(3020))))
    assert logs[logs > -math.inf] == pytest.approx(np.log(weights), abs=1e-9)


def guarded(nu):
    try:
        return ROW[nu]
    except (IndexError, TypeError):
        return 1


@pytest.mark.parametrize(
    "function",
    [
        guarded,
        lambda nu: HALVES.get(Fraction(nu, 2), 1),
        lambda nu: TABLE.get(nu / 2, 1),
        lambda nu: 2 if nu in TABLE.keys() else 1,  # noqa: SIM118
        lambda nu: 2 if nu in {3, 4} else 1,
        lambda nu: 2 if isinstance(nu, int) else 1,
        lambda nu: 2 if nu / 10 * 3 == 3.3 else 1,
        lambda nu: 2 if nu * nu == 49 else 1,
        lambda nu: 2 if math.sqrt(nu) == 7 else 1,
        lambda nu: 1 + (nu * 0.1) % 1,
        lambda nu: 1 + nu % 1000,
        lambda nu: len("%s" % nu),  # noqa: UP031
    ],
)
def test_what_a_stand_in_could_get_wrong_is_left_to_calls(function):
    assert pieces_of(function, range(2**53)) is None


@pytest.mark.parametrize(
    "ladder", [lambda nu: 0 if nu == 40_000 else 1, lambda nu: Fraction(40_000 - nu, 3)]
)
def test_a_single_zero_far_up_ends_a_ladder(ladder):
    assert np.isfinite(qnet.Oscillator("d", ladder).log_ladder(70_000)).sum() == 40_000
