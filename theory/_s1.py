"""The integral that the derivations for the S¹ ensemble share."""

import sympy as sp


def line_integral(beta):
    """Return ∫ dt / (1 + t^β) over t > 0, for β > 1."""
    t, u = sp.symbols("t u", positive=True)
    s = sp.Symbol("s")
    # SymPy cannot do it as it stands, but with u = t^β it is a Mellin transform at s = 1/β.
    integrand = (1 / (1 + t**beta)).subs(t, u ** (1 / beta)) * sp.diff(u ** (1 / beta), u)
    assert sp.simplify(integrand - u ** (1 / beta - 1) / (1 + u) / beta) == 0
    transform, strip, _ = sp.mellin_transform(1 / (1 + u), u, s)
    assert strip == (0, 1)  # So it converges exactly when β > 1.
    return sp.gammasimp(transform).subs(s, 1 / beta) / beta
