"""SymPy expressions as nested lists, ``[operation, arguments…]``. No text is ever parsed."""

from typing import Any

LONGEST_DECIMAL = 10**1000  # Python refuses to read or write decimals that are much longer.
_DOUBLE_PRECISION = 53
_CONSTANTS = (
    *("Pi", "Exp1", "EulerGamma", "GoldenRatio", "Catalan", "true", "false"),
    *("ImaginaryUnit", "Infinity", "NegativeInfinity"),
)
_OPERATIONS = (
    *("Add", "Mul", "Pow", "Max", "Min", "Mod", "And", "Or", "Not", "Equality", "Unequality"),
    *("LessThan", "StrictLessThan", "GreaterThan", "StrictGreaterThan", "Tuple"),
)


def _operation(name: str) -> Any:
    import sympy

    if name == "ExprCondPair":
        return sympy.functions.elementary.piecewise.ExprCondPair
    if name in _OPERATIONS:
        return getattr(sympy, name)
    function = getattr(sympy.functions, name, None)
    return function if isinstance(function, sympy.FunctionClass) else None


def _written(number: int) -> int | str:
    return int(number) if abs(number) < LONGEST_DECIMAL else hex(number)


def _read(number: int | str) -> int:
    return int(number, 16) if isinstance(number, str) else int(number)


def encode_expression(expression: Any) -> list[Any]:
    """Return an expression as JSON data, or raise TypeError."""
    import sympy
    from sympy.core.function import AppliedUndef

    if type(expression) is sympy.Symbol:
        return ["Symbol", expression.name, expression.assumptions0]
    if isinstance(expression, sympy.Rational):
        return ["Rational", _written(expression.p), _written(expression.q)]
    if isinstance(expression, sympy.Float):
        if expression._prec == _DOUBLE_PRECISION and sympy.Float(float(expression)) == expression:
            return ["Float", float(expression)]
        sign, mantissa, exponent, _ = expression._mpf_
        return ["Binary", _written(-mantissa if sign else mantissa), exponent, expression._prec]
    for name in _CONSTANTS:
        if expression is getattr(sympy.S, name):
            return [name]
    if _operation(name := type(expression).__name__) is not type(expression):
        own = isinstance(expression, AppliedUndef)
        reason = "an undefined function" if own else f"a {name}"
        raise TypeError(f"cannot save the expression {expression!s:.60}, which is {reason}")
    return [name, *map(encode_expression, expression.args)]


def storable(expression: Any) -> Any:
    """Return a formula if a file can hold it, and else None."""
    try:
        return None if expression is None else encode_expression(expression) and expression
    except TypeError:
        return None


def decode_expression(data: list[Any]) -> Any:
    """Invert `encode_expression`."""
    import sympy

    name, *parts = data
    if name == "Symbol":
        return sympy.Symbol(parts[0], **parts[1])
    if name == "Rational":
        return sympy.Rational(*map(_read, parts))
    if name == "Float":
        return sympy.Float(float(parts[0]))
    if name == "Binary":
        mantissa, exponent, precision = map(_read, parts)
        digits = int(mantissa < 0), f"{abs(mantissa):x}", exponent, mantissa.bit_length()
        return sympy.Float(digits, precision=precision)
    if name in _CONSTANTS:
        return getattr(sympy.S, name)
    if (operation := _operation(name)) is None:
        raise ValueError(f"it holds the unknown operation {name!r:.40}")
    # Evaluating could turn a few bytes, such as 9^9^9, into endless work.
    with sympy.evaluate(False):
        return operation(*map(decode_expression, parts))
