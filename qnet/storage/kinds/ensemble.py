"""The S¹ ensemble, and the rewirings, fits and maps of networks."""

from typing import Any

import numpy as np

from qnet._core.checks import check_beta, check_real
from qnet._core.types import Floats, Integers
from qnet._numerics.distributions import SciPyLaw
from qnet.ensemble import Embedding, Rewiring, Routing, S1Ensemble, parameters
from qnet.ensemble.circle import check_angles
from qnet.ensemble.distributions import Distribution
from qnet.ensemble.hidden import Atoms, PowerLaw
from qnet.ensemble.inference.check import ModelCheck
from qnet.ensemble.inference.fit import BetaFit, Crossing, CurvePoint, Findings
from qnet.graph.core import Graph
from qnet.storage.forms import FloatRows, Int32Rows, Int64Rows, annotated
from qnet.storage.kind import Fields, Kind, Usage, require
from qnet.storage.kinds.laws import has_name, is_table

# One of these describes an ensemble's hidden degrees, and the others are None.
_HIDDEN = {
    "kappa": Floats | None,
    "power_law": tuple[float, float, float] | None,  # mean, γ, cutoff exponent
    "atoms": tuple[Floats, Floats] | None,  # values, probabilities
    "law": SciPyLaw | None,
}


def _ensemble_parts(ensemble: S1Ensemble, _: Usage) -> Fields:
    hidden = ensemble._hidden
    fields: Fields = dict.fromkeys(_HIDDEN) | {"kappa": hidden.given}
    if isinstance(hidden, PowerLaw):
        fields["power_law"] = [hidden.mean, hidden.gamma, hidden.cutoff_exponent]
    elif isinstance(hidden, Atoms):
        fields["atoms"] = [hidden.values, hidden.probabilities]
    elif isinstance(hidden, Distribution):
        if not (has_name(hidden.law) or is_table(hidden.law)):
            raise TypeError(
                f"cannot save the hidden_degrees {hidden.law!r:.60}: they are not one of SciPy's "
                "named distributions, and a file cannot hold your code. Give a sample of them to "
                "S1Ensemble.from_hidden"
            )
        fields["law"] = hidden.law
    return fields


def _hidden_law(n: float, power_law: Any, atoms: Any, law: SciPyLaw | None) -> Any:
    if power_law is not None:
        return parameters.hidden_law(n, *power_law, None)  # type: ignore[call-arg]
    if law is not None:
        (distribution := Distribution(law.source, n))._set(law=law)
        return distribution
    values, chances = atoms
    hidden = Atoms(dict(zip(values.tolist(), chances.tolist(), strict=True)))
    require(np.array_equal(hidden.values, values), "its hidden degrees are out of order")
    hidden._set(probabilities=chances, mean=float(values @ chances))  # not normalised a second time
    return hidden


def _ensemble(
    n: float, mu_hat: float | None, kappa: Any, theta: Any, labels: Any, **fields: Any
) -> S1Ensemble:
    state = {name: fields.pop(name) for name in ("beta", "mean_degree")}
    if kappa is not None:
        ensemble = S1Ensemble.from_hidden(kappa, theta, labels=labels, **state)
    else:
        hidden = _hidden_law(n := parameters.check_size(n), **fields)
        ensemble = S1Ensemble._trusted(n=n, _hidden=hidden, theta=None, labels=None)
        ensemble._set_state(**state)
    if mu_hat is not None:
        ensemble._set(_mu_hat=check_real("mu_hat", mu_hat, above=0))
    return ensemble


def _rewiring(
    graph: Graph, beta: float, moves: str, trace: Floats, accepted: Integers, seed: int
) -> Rewiring:
    theta = graph.node_data["theta"]
    on_circle = np.array_equal(theta, check_angles("theta", theta, length=graph.n))
    require(on_circle and theta.dtype == np.float64, "its angles are not on the circle")
    require(len(accepted) == len(trace), "its trace is cut short")
    run = {"moves": moves, "trace": trace, "_accepted": accepted, "_seed": seed}
    return Rewiring._trusted(graph=graph, beta=check_beta(beta), **run)


def _fit_parts(fit: BetaFit, _: Usage) -> Fields:
    curve, crossing, ensemble, check = fit._findings
    found = {"curve": list(map(list, curve)), "crossing": crossing and list(crossing)}
    return found | {"ensemble": ensemble, "check": check}


def _fit(curve: Any, crossing: Any, ensemble: Any, check: Any, **fields: Any) -> BetaFit:
    points = tuple(CurvePoint(*point) for point in curve)
    if crossing is not None:
        check_beta((crossing := Crossing(*crossing)).beta)
    return BetaFit._trusted(_findings=Findings(points, crossing, ensemble, check), **fields)


def _embedding_parts(embedding: Embedding, _: Usage) -> Fields:
    return {"draw_kappa": None} if embedding.draws is None else {}


_ENSEMBLE: Fields = {"n": float, "beta": float, "mean_degree": float, "mu_hat": float | None}
_ENSEMBLE |= {"theta": Floats | None, "labels": tuple | None, **_HIDDEN}
_CHECK = {"statistics": FloatRows, "sizes": np.ndarray, "profiles": np.ndarray}
_Curve, _Crossing = list[tuple[float, float, bool]], tuple[float, float, float, bool]
_FIT: Fields = {"graph": Graph, "method": str, "clustering": float, "beta_max": float}
_FIT |= annotated(Findings) | {"curve": _Curve, "crossing": _Crossing | None}
_EMBEDDING = annotated(Embedding) | {"draws": FloatRows | None, "draw_kappa": Floats | None}
KINDS = [
    Kind("s1_ensemble", S1Ensemble, _ensemble, _ensemble_parts, _ENSEMBLE),
    Kind("rewiring", Rewiring, _rewiring),
    Kind("model_check", ModelCheck, forms=annotated(ModelCheck) | _CHECK),
    Kind("beta_fit", BetaFit, _fit, _fit_parts, _FIT),
    Kind("embedding", Embedding, Embedding, _embedding_parts, _EMBEDDING),
    Kind("routing", Routing, forms=annotated(Routing) | {"pairs": Int32Rows | Int64Rows}),
]
