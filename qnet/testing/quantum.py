"""Strategies for evolutions and the network states that they reach."""

import math

from hypothesis import strategies as st

from qnet.growth import GrowthModel
from qnet.quantum import Evolution, NetworkState
from qnet.quantum.counting import count_histories
from qnet.testing.growth import betas, energy_levels, growth_models


def evolutions(
    models: st.SearchStrategy[GrowthModel] | None = None, *, measure: str | None = None
) -> st.SearchStrategy[Evolution]:
    """Evolutions in one measure or either; by default of exact models with up to two levels."""
    if models is None:
        models = growth_models(beta=betas(exact=True), energies=energy_levels(2))
    measures = st.sampled_from([measure] if measure else ["path", "growth"])
    pairs = st.tuples(models, measures).filter(lambda p: (p[0].beta, p[1]) != (math.inf, "path"))
    return pairs.map(lambda pair: Evolution(pair[0], measure=pair[1]))  # type: ignore[arg-type]


@st.composite
def network_states(
    draw: st.DrawFn, source: st.SearchStrategy[Evolution] | None = None, *, max_histories: int = 500
) -> NetworkState:
    """States that the evolutions from `source` reach, by default from `evolutions()`.

    A state has at most `max_histories` histories, unless it is the first simplex.
    """
    evolution = draw(evolutions() if source is None else source)
    model, choices = evolution.model, len(evolution._levels(0))
    sizes, limit = [model.dimension + 1], len(evolution.node_energies or ()) or math.inf
    while sizes[-1] < limit and count_histories(model, sizes[-1] + 1, choices)[0] <= max_histories:
        sizes.append(sizes[-1] + 1)
    return evolution.state(draw(st.sampled_from(sizes[::-1])))
