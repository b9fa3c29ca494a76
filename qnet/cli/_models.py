"""The options that choose a growth model or an S¹ ensemble, which several commands share."""

import re
from fractions import Fraction
from typing import Annotated, Any, NamedTuple

import typer

import qnet
from qnet._core.checks import check_choice

Beta = Annotated[float, typer.Option(help="The inverse temperature, from 0 to inf.")]
MeanDegree = Annotated[float, typer.Option(help="The expected mean degree.")]
Gamma = Annotated[
    float | None, typer.Option(help="The exponent of the hidden degrees; by default all equal.")
]
CutoffExponent = Annotated[
    float | None, typer.Option(help="α in the cutoff n^(α/2); by default the natural one.")
]
DEFAULT_MEAN_DEGREE = 10.0

Energies = Annotated[
    str,
    typer.Option(help="A SciPy distribution, as 'uniform(0, 1)', or levels, as '0:1/2, 1:1/2'."),
]
LinkEnergy = Annotated[str, typer.Option(help="linear or quadratic.")]
MostTriangles = Annotated[float | None, typer.Option("--m", help="The most triangles on a link.")]
Dimension = Annotated[int, typer.Option(help="The dimension of the simplices.")]
Flavor = Annotated[str | None, typer.Option(help="The flavor s: -1, 0, 1 or -1/j.")]
DEFAULT_ENERGIES = "poisson(10)"


def _number(option: str, text: str) -> Any:
    try:
        number = Fraction(text)
        rounded = float(number)
    except (ValueError, ArithmeticError):
        raise ValueError(f"{option}: {text.strip()!r} is not a number") from None
    return int(number) if number.denominator == 1 else rounded if "/" not in text else number


def parse_energies(text: str) -> Any:
    """Return the distribution that the text of --energies names."""
    if text == DEFAULT_ENERGIES:
        return None
    if ":" in text:
        pairs = [item.partition(":")[::2] for item in text.strip("{} ").split(",")]
        table = {_number("--energies", key): _number("--energies", value) for key, value in pairs}
        if len(table) < len(pairs):
            raise ValueError(f"--energies names a level twice in {text!r}")
        return table
    from scipy import stats

    call = re.fullmatch(r"\s*(\w+)\s*(?:\((.*)\))?\s*", text)
    family = getattr(stats, call[1].lower(), None) if call else None
    if not call or not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise ValueError(f"--energies must be like 'poisson(10)' or '0:1/2, 1:1/2', not {text!r}")
    words = [word.rpartition("=") for word in (call[2] or "").split(",") if word.strip()]
    values = [(name.strip(), _number("--energies", value)) for name, _, value in words]
    values = [(name, value if isinstance(value, int) else float(value)) for name, value in values]
    try:
        return family(*(v for name, v in values if not name), **{k: v for k, v in values if k})
    except TypeError:
        shapes = family.shapes or "loc, scale"
        raise ValueError(f"--energies: {family.name} takes the parameters {shapes}") from None


class GrowthOptions(NamedTuple):
    """The values of the options that choose a growth model."""

    energies: str = DEFAULT_ENERGIES
    link_energy: str = "linear"
    m: float | None = None
    dimension: int = 2
    flavor: str | None = None


def growth_model(name: str | None, beta: float, options: GrowthOptions) -> "qnet.GrowthModel":
    """Return the model that the options describe. `name` is fermi, bose or None."""
    energies, link_energy, m, dimension, flavor = options
    if sum(choice is not None for choice in (name, m, flavor)) > 1:
        raise ValueError("give only one of a model's name, --m and --flavor")
    fermi = check_choice("the model", (name or "fermi").lower(), ["fermi", "bose"]) == "fermi"
    shared = {"beta": beta, "energies": parse_energies(energies)}
    if dimension != 2 or flavor is not None:
        if m is not None or link_energy != "linear":
            raise ValueError("--m and --link-energy do not go with --dimension or --flavor")
        s = (-1 if fermi else 1) if flavor is None else _number("--flavor", flavor)
        return qnet.FlavorNetwork(dimension, s, **shared)
    shared["link_energy"] = link_energy
    if m is not None:
        return qnet.GeometricNetwork(m, **shared)
    return (qnet.FermiDiracNetwork if fermi else qnet.BoseEinsteinNetwork)(**shared)
