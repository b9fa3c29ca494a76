"""Fock states and subspaces, as tables of occupations, and ideal gases."""

from typing import Any

import numpy as np

from qnet._core.scalars import as_scalar
from qnet.fock import BoseGas, FermiGas, FockState, Subspace
from qnet.fock._algebra.action import in_mode_order
from qnet.fock._algebra.keys import Families
from qnet.fock._matrices.table import MAX_OCCUPATION, Table, distinct_rows, in_table_order
from qnet.storage.forms import Int32s, Int64s, Number, Numbers, packed, unpacked
from qnet.storage.kind import Fields, Kind, Usage, require
from qnet.storage.kinds.operators import MODES, mode_parts, read_modes

# Basis state k has counts[j] particles in modes[occupied[j]], for starts[k] ≤ j < starts[k + 1].
_TABLE = MODES | {"starts": Int64s, "occupied": Int32s, "counts": Int32s}
STATE = _TABLE | {"amplitudes": Numbers, "from_vector": bool}


def _table_parts(item: FockState | Subspace, usage: Usage) -> Fields:
    table, families = item._table, item._families
    for family in {id(key.family): key.family for key in table.keys}.values():
        own = np.array([key.family.name == family.name for key in table.keys])[table.modes]
        for copy in family, families.get(family.name):
            usage.occupations[id(copy)].append(int(table.counts[own].max(initial=0)))
    arrays = {"starts": table.starts, "occupied": table.modes, "counts": table.counts}
    return mode_parts(families, table.keys) | arrays


def _read_table(starts: Any, occupied: Any, counts: Any, **modes: Any) -> tuple[Table, Families]:
    families, keys = read_modes(**modes)
    whole = starts[0] == 0 and starts[-1] == len(occupied) == len(counts)
    require(whole and (starts[:-1] <= starts[1:]).all(), "its basis states overlap")
    require(((occupied >= 0) & (occupied < len(keys))).all(), "a basis state has no such mode")
    falling = np.flatnonzero(occupied[1:] <= occupied[:-1]) + 1
    fermions_first = [key.fermionic for key in keys] == sorted(key.fermionic for key in keys)[::-1]
    require(fermions_first and np.isin(falling, starts).all(), "modes are out of order")
    levels = np.array([min(key.family.levels or np.inf, MAX_OCCUPATION + 1) for key in keys])
    require(((counts > 0) & (counts < levels[occupied])).all(), "an occupation is impossible")
    table = Table._trusted(keys=tuple(keys), starts=starts, modes=occupied, counts=counts)
    require(len(distinct_rows(table.fingerprints)[0]) == len(table), "a basis state is repeated")
    return table, families


def state_parts(state: FockState, usage: Usage) -> Fields:
    """Return the fields of `STATE`."""
    amplitudes = state._listed[1] if state._listed else packed(list(state._amplitudes.values()))
    own = {"amplitudes": amplitudes, "from_vector": bool(state._listed)}
    return _table_parts(state, usage) | own


def read_state(amplitudes: Any, from_vector: bool, **fields: Any) -> FockState:
    """Invert `state_parts`."""
    table, families = _read_table(**fields)
    require(len(amplitudes) == len(table), "a basis state has no amplitude")
    if from_vector and table.keys == in_table_order(table.keys):
        require(np.isfinite(amplitudes).all(), "an amplitude is not finite")
        return FockState._on(table, amplitudes, families)
    for value in (values := unpacked(amplitudes)):
        as_scalar(value)
    listed = in_mode_order(dict(zip(table.states(), values, strict=True)))
    return FockState._trusted(_amplitudes=listed, _families=families)


def _subspace(**fields: Any) -> Subspace:
    table, families = _read_table(**fields)
    require(len(table), "its subspace is empty")
    subspace = Subspace._trusted()
    subspace.__setstate__({"_table": table, "_families": families})
    return subspace


_GAS: Fields = {"levels": Numbers, "degeneracies": Numbers, "beta": Number}
_GAS |= {"chemical_potential": Number, "anchor": tuple[Number, Number]}
KINDS = [
    Kind("fock_state", FockState, read_state, state_parts, STATE),
    Kind("subspace", Subspace, _subspace, _table_parts, _TABLE),
    Kind("fermi_gas", FermiGas, forms=_GAS),
    Kind("bose_gas", BoseGas, forms=_GAS),
]
