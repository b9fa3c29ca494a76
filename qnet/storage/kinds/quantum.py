"""Superpositions of histories and of graphs, and the sums and evolutions that make them."""

from typing import Any

import numpy as np

from qnet.fock.families import ModeFamily
from qnet.growth.models import GrowthModel
from qnet.quantum import Evolution, GraphState, NetworkState, PathIntegral, SpinNetwork
from qnet.quantum.encoding import NODES
from qnet.storage.forms import Number, annotated
from qnet.storage.kind import Fields, Kind, Usage
from qnet.storage.kinds.growth import note_use
from qnet.storage.kinds.states import STATE, read_state, state_parts


def _network_parts(state: NetworkState, usage: Usage) -> Fields:
    energies = [key.labels[1] for key in state._keys if key.family.name == NODES.name]
    histories = map(state._decode, state._amplitudes)  # decoded only if they are needed
    note_use(usage, state.model, np.array(energies, dtype=np.float64), histories)
    return state_parts(state, usage)


def _network_state(model: GrowthModel, n: int, **fields: Any) -> NetworkState:
    state = read_state(**fields)
    return NetworkState(model, state) if state else NetworkState._reading(model, n, {})


def _graph_state(links: ModeFamily, nodes: tuple[Any, ...], **fields: Any) -> GraphState:
    state = read_state(**fields)
    if state:
        return GraphState(state, links, nodes)
    return GraphState._trusted(**state.__getstate__(), links=links, nodes=nodes)


_NETWORK_STATE = {"model": GrowthModel, "n": int} | STATE
_GRAPH_STATE = {"links": ModeFamily, "nodes": tuple} | STATE
_EVOLUTION = annotated(Evolution) | {"node_energies": tuple[Number, ...] | None}
KINDS = [
    Kind("network_state", NetworkState, _network_state, _network_parts, _NETWORK_STATE),
    Kind("graph_state", GraphState, _graph_state, state_parts, _GRAPH_STATE),
    Kind("evolution", Evolution, Evolution, forms=_EVOLUTION),
    Kind("path_integral", PathIntegral, PathIntegral),
    Kind("spin_network", SpinNetwork, SpinNetwork),
]
