"""Growth models, their histories, fits and statistics."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from qnet import growth
from qnet._core.checks import check_count
from qnet._core.types import Floats
from qnet.fock.families import ModeFamily
from qnet.growth import GrowthFit, GrowthModel, History
from qnet.growth.custom_energy import CustomEnergy
from qnet.growth.energies import EnergyDistribution
from qnet.growth.history import Attachments
from qnet.growth.statistics.emergent import EnergyLaw, QuantumStatistics
from qnet.growth.statistics.measured import MeasuredSlope, MeasuredStatistics, Profile
from qnet.growth.symbolic_energy import SymbolicEnergy
from qnet.storage.forms import Int32Rows, Number, annotated
from qnet.storage.kind import Fields, Kind, Usage, require

_Rule = str | CustomEnergy | SymbolicEnergy
_Stages = list[tuple[GrowthModel, int, int | None]]


def _model_parts(model: GrowthModel, _: Usage) -> Fields:
    rule: Any = model.link_energy
    return {"link_energy": rule.name if rule.summed else rule}


def _model(name: str, cls: type[GrowthModel], **forms: Any) -> Kind:
    forms |= {"beta": Number, "energies": EnergyDistribution}
    return Kind(name, cls, cls, _model_parts, forms, subclasses=True)


def note_use(
    usage: Usage, model: GrowthModel, energies: Floats, histories: Iterable[History]
) -> None:
    """Note that a result has used a model at these energies, and on these histories' faces."""
    for law in model.energies, model.link_energy.energies:
        usage.energies[id(law)].append(energies)
    usage.histories[id(model.link_energy)].append(histories)


def _note_history(history: History, usage: Usage) -> None:
    for stage in [*(history._under(model, n) for model, n, _ in history._stages), history]:
        note_use(usage, stage.model, stage.energies, [stage])
        if not (family := stage.model.family).is_linear:
            usage.occupations[id(family)].append(int(stage.occupations.max()))
        usage.histories[id(family)].append([stage])


def _history(
    model: GrowthModel, energies: Floats, parents: np.ndarray, seed: int | None, stages: _Stages
) -> History:
    earlier: _Stages = []
    for start, n, start_seed in stages:
        require(start.dimension == model.dimension, "a stage has another dimension")
        least = earlier[-1][1] if earlier else model.dimension + 1
        n = check_count("the n of a stage", n, minimum=least, maximum=len(energies))
        earlier.append((start, n, start_seed))
    history = History._trusted()
    history._read(model, energies, parents, tuple(earlier))
    history._set(seed=seed)
    return history


def _note_fit(fit: GrowthFit, usage: Usage) -> None:
    note_use(usage, fit.model, np.empty(0), [])


_PROFILE = annotated(Profile) | {"values": np.ndarray, "errors": np.ndarray}
_ATTACHMENTS = annotated(Attachments) | {"faces": Int32Rows}
KINDS = [
    _model("growth_model", GrowthModel, family=ModeFamily, dimension=int, link_energy=_Rule),
    _model("geometric_network", growth.GeometricNetwork, m=float, link_energy=_Rule),
    _model("fermi_dirac_network", growth.FermiDiracNetwork, link_energy=_Rule),
    _model("bose_einstein_network", growth.BoseEinsteinNetwork, link_energy=_Rule),
    _model("flavor_network", growth.FlavorNetwork, dimension=int, flavor=Number),
    Kind("history", History, _history, _note_history, subclasses=True),
    Kind("growth_fit", GrowthFit, parts=_note_fit),
    Kind("quantum_statistics", QuantumStatistics, QuantumStatistics),
    Kind("measured_statistics", MeasuredStatistics),
    Kind("attachments", Attachments, Attachments, forms=_ATTACHMENTS),
    Kind("energy_law", EnergyLaw, EnergyLaw),
    Kind("profile", Profile, Profile, forms=_PROFILE),
    Kind("measured_slope", MeasuredSlope, MeasuredSlope),
]
