"""SciPy's distributions, where a name and parameters, or a table, say all of one."""

import inspect
from typing import Any

import numpy as np

from qnet._core.types import Floats
from qnet._numerics.distributions import SciPyLaw
from qnet.growth.energies import NEW_STYLE, scipy_name
from qnet.storage.kind import Fields, Kind
from qnet.storage.values import decode_value, encode_value

_Parameter = float | list[float] | None
_COMPARED = np.linspace(0, 1, 9)[1:-1]  # quantiles


def _by_name(law: SciPyLaw, *_: Any) -> Fields:
    source = law.source
    if law.classic:
        args, keywords = list(source.args), source.kwds
    else:
        parameters = inspect.signature(type(source).__init__).parameters.values()
        names = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
        args, keywords = [], {each: getattr(source, each, None) for each in names}
    args, keywords = decode_value(encode_value([args, keywords]))  # as plain Python
    return {"name": scipy_name(source), "args": args, "keywords": keywords}


def _named(name: str, args: list[_Parameter], keywords: dict[str, _Parameter]) -> SciPyLaw:
    from scipy import stats

    family = getattr(stats, name, None)
    classic = isinstance(family, stats.rv_continuous | stats.rv_discrete)
    if family is None or not (classic or name in NEW_STYLE):
        raise ValueError(f"this SciPy has no distribution {name!r:.40}")
    return SciPyLaw("a distribution", family(*args, **keywords))


def has_name(law: SciPyLaw) -> bool:
    """Tell whether SciPy makes the same distribution from its name and parameters."""
    if scipy_name(law.source) is None:
        return False
    try:
        again = _NAMED.rebuild(_by_name(law))
    except (TypeError, ValueError):
        return False
    same = np.array_equal(again.quantiles(_COMPARED), law.quantiles(_COMPARED))
    return same and again.support == law.support


def is_table(law: SciPyLaw) -> bool:
    """Tell whether a distribution is SciPy's own ``rv_discrete(values=...)``."""
    return law.table is not None and type(law.source.dist).__module__.startswith("scipy.")


def _table_parts(law: SciPyLaw, *_: Any) -> Fields:
    listed = law.source.dist
    arrays = {"values": listed.xk.astype(np.float64), "probabilities": listed.pk.astype(np.float64)}
    return arrays | {"shift": law._shift}


def _table(values: Floats, probabilities: Floats, shift: float, digest: str) -> SciPyLaw:
    from scipy import stats

    law = SciPyLaw("a distribution", stats.rv_discrete(values=(values, probabilities))(loc=shift))
    law._set(digest=digest)
    return law


_NAMED = Kind("scipy_law", SciPyLaw, _named, _by_name, when=has_name)
KINDS = [_NAMED, Kind("scipy_table", SciPyLaw, _table, _table_parts, when=is_table)]
