"""A model's energy distribution and link energy.

What has a name or a formula is kept as that. A user's own distribution or function is kept as its
values: all of them if the levels are few, and else those that a result used.
"""

import contextlib
from itertools import chain
from typing import Any

import numpy as np

from qnet._core.scalars import as_scalar, is_float
from qnet._core.types import Floats, Scalar
from qnet._numerics.distributions import SciPyLaw
from qnet.growth.custom_energy import CustomEnergy
from qnet.growth.energies import EnergyDistribution, FiniteEnergies, SciPyEnergies, as_energies
from qnet.growth.face_energy import FaceEnergy
from qnet.growth.formula import link_symbols
from qnet.growth.symbolic_energy import SymbolicEnergy
from qnet.storage.expressions import storable
from qnet.storage.forms import FloatRows, Formula, Number, Numbers, packed, unpacked
from qnet.storage.kind import Fields, Kind, Usage, require
from qnet.storage.kinds.laws import has_name
from qnet.storage.recorded import RecordedEnergies, RecordedFunction, storable_formula

# The fields of a `RecordedFunction`.
FUNCTION: Fields = {"expression": Formula | None, "faces": FloatRows, "values": Numbers}
_RULE = FUNCTION | {"description": str, "fingerprint": str, "energies": EnergyDistribution}
_TOTAL_ERROR = 1e-3  # in the sum of g over the levels that can be drawn


def _rises(values: Floats) -> bool:
    return bool(len(values) and np.isfinite(values).all() and (values[:-1] < values[1:]).all())


def _levels_parts(energies: FiniteEnergies, _: Usage) -> Fields:
    return {"probabilities": dict(energies.items())}


def _levels(probabilities: dict[Number, object]) -> FiniteEnergies:
    return FiniteEnergies(probabilities)


def _scipy(law: SciPyLaw) -> EnergyDistribution:
    return as_energies(law.source)


def _recorded_parts(energies: EnergyDistribution, usage: Usage) -> Fields:
    if not (energies.tabulated or id(energies) in usage.energies):
        raise TypeError(
            f"cannot save the energies {energies}: they are not one of SciPy's named "
            "distributions, and a file cannot hold your code. Save a history or a run, which "
            "keeps the values that it used"
        )
    used = [energies.probes, *usage.energies.get(id(energies), [])]
    if energies.tabulated:  # Sums over paths also read levels that are too rare to be drawn.
        with contextlib.suppress(ArithmeticError), np.errstate(all="ignore"):
            levels = energies.candidate_levels()
            used.append(levels[~np.isnan(energies.log_probability(levels))])
    with np.errstate(all="ignore"):
        logs = energies.log_probability(known := np.unique(np.concatenate(used)))
    return {"known": known, "known_logs": logs, "known_entropy": energies.entropy()}


def _recorded(**fields: Any) -> RecordedEnergies:
    energies = RecordedEnergies._trusted(**fields)
    listed = _rises(energies.probes) and _rises(energies.known)
    complete = len(energies.known_logs) == len(energies.known)
    require(listed and complete and not np.isnan(energies.known_logs).any(), "in its energies")
    if energies.tabulated:
        total = np.exp(energies.log_probability(energies.probes)).sum()
        require(abs(total - 1) < _TOTAL_ERROR, "its energies are not normalised")
    return energies


def _used_faces(rule: FaceEnergy, size: int, usage: Usage, *, needed: bool) -> Floats:
    """Return the distinct rows of rising energies on the faces of the rule's histories."""
    if needed and id(rule) not in usage.histories:
        raise TypeError(
            f"cannot save the link_energy {rule.description}: it is no formula, its energies have "
            "too many levels for a table, and a file cannot hold your code. Write it as a "
            "formula, or save a history, which keeps the values that it used"
        )
    histories = chain(*usage.histories.get(id(rule), []))
    faces = [np.empty((0, size)), *(each.energies[each.faces()] for each in histories)]
    return _distinct(np.sort(np.vstack(faces), axis=1))


def _distinct(rows: Floats) -> Floats:
    rows = rows[np.lexsort(rows.T)]
    return np.vstack([rows[:1], rows[1:][(rows[1:] != rows[:-1]).any(axis=1)]])


def _tabulated(levels: Floats, table: Floats) -> tuple[Floats, Floats]:
    """Return the rising faces of a table, and its values on them."""
    indices = np.indices(table.shape, dtype=np.int32).reshape(table.ndim, -1)
    rising = indices[:, (indices[:-1] <= indices[1:]).all(axis=0)]
    return levels[rising.T], table[tuple(rising)]


def _custom_parts(rule: CustomEnergy, usage: Usage) -> Fields:
    expression, size, law = storable(rule.expression), rule.size, rule.energies
    faces = np.empty((0, size))
    if not (rule._complete and law.finite) and (expression is None or law.discrete):
        faces = _used_faces(rule, size, usage, needed=expression is None and not rule._complete)
    values = rule.of_faces(faces.ravel(), np.arange(faces.size).reshape(faces.shape))
    if expression is not None or not law.discrete:
        return {"expression": expression, "faces": faces, "values": values}
    # Exact results need the exact values, which neither a table of floats nor a formula gives.
    known = dict(zip(map(tuple, faces.tolist()), values.tolist(), strict=True))
    listed = map(tuple, _tabulated(rule.levels, rule.table)[0].tolist())
    exact = {level: law.exact(level) for level in np.union1d(rule.levels, faces).tolist()}
    for face in dict.fromkeys([*known, *listed]):
        value = rule.function(*map(exact.get, face))
        value = value.item() if isinstance(value, np.ndarray | np.generic) else value
        if not is_float(value := as_scalar(value)):
            known[face] = value
    faces = np.array(list(known)).reshape(-1, size)
    return {"expression": None, "faces": faces, "values": packed(list(known.values()))}


def _custom(levels: Floats, table: Any, faces: Floats, values: Any, **fields: Any) -> CustomEnergy:
    size, expression = faces.shape[1], fields["expression"]
    if expression is not None and not expression.free_symbols <= set(link_symbols(size)):
        raise ValueError("its link energy holds an unknown symbol")
    fits = table.shape == (len(levels),) * size and table.dtype == np.float64
    require(fits and _rises(levels) and np.isfinite(table).all(), "in its table of link energies")
    require(len(faces) == len(values), "in its link energies")
    listed, tabulated = _tabulated(levels, table)
    function = RecordedFunction(
        f"the link_energy {fields['description']}",
        expression,
        np.vstack([listed, faces]),
        tabulated.tolist() + unpacked(values),
        exact=False,
    )
    return CustomEnergy._trusted(function=function, levels=levels, table=table, **fields)


def _symbolic_parts(rule: SymbolicEnergy, usage: Usage) -> Fields:
    expression, law = storable_formula(rule.function, rule.size), rule.energies
    faces = np.array(rule.listed_faces, dtype=np.float64)
    complete = law.finite and faces[-1, 0] == law.probes[-1]  # The last face has the top level.
    if not complete:
        used = _used_faces(rule, rule.size, usage, needed=expression is None)
        faces = _distinct(np.vstack([faces, used]))
    values: list[Scalar] = [rule(*map(law.exact, face)) for face in faces.tolist()]
    return {"expression": expression, "faces": faces, "values": packed(values)}


def _symbolic(expression: Any, faces: Floats, values: Any, **fields: Any) -> SymbolicEnergy:
    text = f"the link_energy {fields['description']}"
    function = RecordedFunction(text, expression, faces, unpacked(values))
    return SymbolicEnergy._trusted(function=function, size=faces.shape[1], **fields)


_RECORDED: Fields = {"description": str, "discrete": bool, "support": tuple[float, float]}
_RECORDED |= {"tabulated": bool, "fingerprint": str, "probes": Floats, "known": Floats}
_RECORDED |= {"known_logs": Floats, "known_entropy": float}
_CUSTOM = _RULE | {"levels": Floats, "table": np.ndarray}
_SYMBOLIC = _RULE | {"symbols": frozenset[Formula]}
_UNNAMED = RecordedEnergies, SciPyEnergies
KINDS = [
    Kind("energy_levels", FiniteEnergies, _levels, _levels_parts),
    Kind("scipy_energies", SciPyEnergies, _scipy, when=lambda energies: has_name(energies.law)),
    Kind("recorded_energies", _UNNAMED, _recorded, _recorded_parts, _RECORDED),
    Kind("link_energy", CustomEnergy, _custom, _custom_parts, _CUSTOM),
    Kind("symbolic_link_energy", SymbolicEnergy, _symbolic, _symbolic_parts, _SYMBOLIC),
]
