"""Moves, processes and their runs."""

import contextlib
from itertools import product
from typing import Any

import numpy as np

from qnet._core.scalars import as_scalar
from qnet._core.types import Floats
from qnet.fock.operators import Operator
from qnet.growth.energies import EnergyDistribution
from qnet.quantum import LogPartition, Process, ProcessRun
from qnet.quantum.processes.move import MAX_OLD_NODES, Move
from qnet.quantum.processes.tracing import Node
from qnet.storage.forms import Int32Rows, Int32s, Number, annotated, packed, unpacked
from qnet.storage.kind import Fields, Kind, Usage, require
from qnet.storage.kinds.energies import FUNCTION
from qnet.storage.recorded import RecordedFunction, storable_formula

_MOST_VALUES = 2**18  # of an energy that is no formula
_MOST_BESIDE_FORMULA = 2**12  # Values keep the rounding and the types of the function itself.


def _energy_values(move: Move, laws: list[EnergyDistribution], most: int) -> dict[Any, Any]:
    """Return ε for every choice of the old nodes' levels, if these are few enough."""
    assert move.energy is not None
    values = {}
    for law in laws:
        if law.tabulated and len(law.probes) ** move.old_nodes <= most:
            for levels in product(map(law.exact, law.probes.tolist()), repeat=move.old_nodes):
                # The process need not ever meet these levels together.
                with contextlib.suppress(ArithmeticError, LookupError, ValueError):
                    values[levels] = as_scalar(move.energy(*levels))
    return values


def _move_parts(move: Move, usage: Usage) -> Fields:
    expression, values = None, {}
    if move.energy is not None:
        expression = storable_formula(move.energy, move.old_nodes)
        most = _MOST_VALUES if expression is None else _MOST_BESIDE_FORMULA
        values = _energy_values(move, usage.laws[id(move)], most)
        if expression is None and not values:
            raise TypeError(
                f"cannot save the energy of the move {move.name}: it is no formula, and a file "
                "cannot hold your code. Write it as a formula, or save a process whose energies "
                f"have so few levels that it takes at most {_MOST_VALUES:,} values"
            )
    faces = np.array(list(values), dtype=np.float64).reshape(len(values), move.old_nodes)
    return {"expression": expression, "faces": faces, "values": packed(list(values.values()))}


def _move(expression: Any, faces: Floats, values: Any, fingerprint: str, **fields: Any) -> Move:
    energy = None
    if expression is not None or len(faces):
        text = f"the energy of the move {fields['name']}"
        energy = RecordedFunction(text, expression, faces, unpacked(values), symmetric=False)
    move = Move._trusted(energy=energy, _fingerprint=fingerprint, **fields)
    require(move.new_nodes >= 0 and move.old_nodes == faces.shape[1] <= MAX_OLD_NODES, "in a move")
    move._outcomes  # noqa: B018  A move that is not local is refused here.
    return move


def _note_process(process: Process, usage: Usage) -> None:
    for move in process.moves:
        usage.laws[id(move)] += [process.energies] * (process.energies is not None)


def _run_parts(run: ProcessRun, usage: Usage) -> Fields:
    usage.energies[id(run.process.energies)].append(run.energies)
    numbers = np.array([channel.numbers for channel in run.process._rules.channels], np.int32)
    return {"steps": numbers.reshape(-1, 2)[run._channels]}


def _run(process: Process, steps: Any, nodes: Any, start: int, **fields: Any) -> ProcessRun:
    rules = process._rules
    numbers = {channel.numbers: number for number, channel in enumerate(rules.channels)}
    channels = np.array([numbers[move, outcome] for move, outcome in steps.tolist()], np.int32)
    sizes = np.array([(move.old_nodes, move.new_nodes) for move in process.moves], np.int64)
    old, new = sizes[steps[:, 0]].T
    complete = len(nodes) == old.sum() and len(fields["energies"]) == rules.n + new.sum()
    require(complete and 0 <= start < len(rules.starts), "its run does not fit its process")
    step, present = np.repeat(np.arange(len(old)), old), rules.n + new.cumsum() - new
    distinct = len(np.unique(step * len(fields["energies"]) + nodes)) == len(nodes)
    require(distinct and ((nodes >= 0) & (nodes < present[step])).all(), "a step has no such node")
    return ProcessRun._trusted(
        process=process, _start=start, _channels=channels, _nodes=nodes, **fields
    )


_MOVE: Fields = {"name": str, "operator": Operator, "node_names": tuple[str, ...], "new_nodes": int}
_RUN: Fields = {"process": Process, "energies": Floats, "ended": bool, "seed": int | None}
_RUN |= {"start": int, "steps": Int32Rows, "nodes": Int32s}
KINDS = [
    Kind("placeholder", Node, Node, forms={"position": int, "name": str}),
    Kind("move", Move, _move, _move_parts, _MOVE | {"fingerprint": str} | FUNCTION),
    Kind("process", Process, Process, _note_process, annotated(Process) | {"beta": Number}),
    Kind("process_run", ProcessRun, _run, _run_parts, _RUN),
    Kind("log_partition", LogPartition),
]
