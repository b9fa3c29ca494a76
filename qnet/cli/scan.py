"""`qnet scan`: the standard observables of a model over β and n."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

import qnet
from qnet._core.atomic import atomic_path
from qnet._core.checks import check_beta, check_choice, check_count
from qnet.cli import _models
from qnet.cli._output import AsJson, Seed, Workers, print_json
from qnet.cli._targets import check_targets, save_picture

if TYPE_CHECKING:
    import xarray

_DEFAULT_BETAS = {"growth": "0:0.1:6", "s1": "0.5:2:7"}
_MOST_STEPS = 10**6


def scan(
    model: Annotated[
        str | None, typer.Argument(help="fermi (the default), bose, or s1 for the ensemble.")
    ] = None,
    beta: Annotated[
        str | None, typer.Option(help="Values, as 0,0.5,inf, or first:last:count in even steps.")
    ] = None,
    n: Annotated[
        str,
        typer.Option("--n", "-n", help="Nodes, as 1e3,1e4, or first:last:count in even ratios."),
    ] = "1e3,1e4",
    replicas: Annotated[int | None, typer.Option(help="By default 10, or 1 to integrate.")] = None,
    observables: Annotated[
        str | None, typer.Option(help="Names, as clustering,modularity; by default the quick ones.")
    ] = None,
    energies: _models.Energies = _models.DEFAULT_ENERGIES,
    link_energy: _models.LinkEnergy = "linear",
    m: _models.MostTriangles = None,
    dimension: _models.Dimension = 2,
    flavor: _models.Flavor = None,
    method: Annotated[
        str | None, typer.Option(help="s1: sampling (the default), rewiring or integration.")
    ] = None,
    mean_degree: Annotated[float | None, typer.Option(help="s1: by default 10.")] = None,
    gamma: Annotated[float | None, typer.Option(help="s1: the power-law exponent.")] = None,
    cutoff_exponent: Annotated[float | None, typer.Option(help="s1: cut off at n^(α/2).")] = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    store: Annotated[Path | None, typer.Option(help="A folder to resume from and save to.")] = None,
    save: Annotated[Path | None, typer.Option(help="Write every replica (.csv, .nc).")] = None,
    plot: Annotated[Path | None, typer.Option(help="Write a picture (.png, .pdf, .svg).")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model over a grid of β and n, and print the means with their errors."""
    name = check_choice("the model", (model or "fermi").lower(), ["fermi", "bose", "s1"])
    betas = _values("--beta", beta or _DEFAULT_BETAS["s1" if name == "s1" else "growth"])
    sizes = [size if size >= 2**53 else check_count("--n", size) for size in _values("--n", n)]
    grid = {"beta": [check_beta(each, "--beta") for each in betas], "n": sizes}
    growth = _models.GrowthOptions(energies, link_energy, m, dimension, flavor)
    ensemble: dict[str, Any] = {"method": method, "mean_degree": mean_degree, "gamma": gamma}
    ensemble |= {"cutoff_exponent": cutoff_exponent}
    measure, settings = _observables(name, model, growth, ensemble)
    if observables is not None:
        measure = partial(measure, observables=observables.replace(",", " ").split())
    check_targets(pictures=[plot], others=[save], inputs=[store])
    if save is not None:
        check_choice("the suffix of --save", save.suffix.lower(), [".csv", ".nc"])

    replicas = (1 if method == "integration" else 10) if replicas is None else replicas
    options: dict[str, Any] = {"replicas": replicas, "workers": workers, "store": store}
    with contextlib.nullcontext() if scheduler is None else _client(scheduler) as client:
        try:
            data = qnet.scan(measure, grid, rng=seed, executor=client, **options)
        except qnet.ScanError as error:
            raise ValueError(str(error)) from None
    data.attrs = settings | data.attrs
    _print(qnet.summarize(data), replicas, as_json)
    if save is not None:
        _save(data, save)
    if plot is not None:
        _plot(data, plot)
    if "failures" in data.attrs:
        raise typer.Exit(1)


def _observables(
    name: str, model: str | None, growth: _models.GrowthOptions, ensemble: dict[str, Any]
) -> tuple[Callable[..., Any], dict[str, Any]]:
    """Return the function that the options describe, and the settings to show with its results."""
    given = {k: v for k, v in (growth._asdict() | ensemble).items() if v is not None}
    for_ensemble = {option: value for option, value in given.items() if option in ensemble}
    if name == "s1":
        if growth != _models.GrowthOptions():
            foreign = "--energies, --link-energy, --m, --dimension and --flavor"
            raise ValueError(f"{foreign} are not for s1")
        settings = {"method": "sampling", "mean_degree": 10.0, **for_ensemble}
        return partial(qnet.ensemble_observables, **settings), {"model": "s1", **settings}
    if for_ensemble:
        raise ValueError(f"--{next(iter(for_ensemble)).replace('_', '-')} is only for the model s1")
    network = _models.growth_model(model, 0, growth)
    return partial(qnet.growth_observables, network), {"model": network._name(), **given}


def _values(option: str, text: str) -> list[float]:
    """Parse a list of numbers and ranges."""
    values: list[float] = []
    try:
        for item in text.replace(",", " ").split():
            if ":" not in item:
                values.append(float(item))
                continue
            first, last, count = map(float, item.split(":"))
            steps = check_count(option, count, minimum=2, maximum=_MOST_STEPS)
            if not np.isfinite([first, last]).all() or (option == "--n" and min(first, last) <= 0):
                raise ValueError
            spaced = (np.geomspace if option == "--n" else np.linspace)(first, last, steps)
            # Rounded, so that a point is the same in every range that holds it.
            rounded = [float(f"{value:.12g}") for value in spaced]
            values += np.round(rounded).tolist() if option == "--n" else rounded
    except ValueError:
        raise ValueError(f"{option} must be like 1,2,5 or first:last:count, not {text!r}") from None
    return list(dict.fromkeys(values))


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: install qnet with the extra [dask]") from None
    return Client(address, timeout=10, set_as_default=False)


def _print(summary: "xarray.Dataset", replicas: int, as_json: bool) -> None:
    frame = summary.to_dataframe().reset_index()
    if as_json:
        points = frame.astype(object).where(frame.notna(), None).to_dict("records")
        print_json({**summary.attrs, "replicas": replicas, "points": points})
        return
    table = frame[["beta", "n"]].map(lambda value: f"{value:.10g}")
    for name in list(summary.data_vars)[::2]:
        table[name] = [
            f"{mean:.5g}" + f" ± {float(f'{error:.2g}'):g}" * (error > 0)
            for mean, error in zip(frame[name], frame[f"{name}_error"], strict=True)
        ]
    hidden = ("_version", "failures", "warnings")
    shown = {key: value for key, value in summary.attrs.items() if not key.endswith(hidden)}
    print(", ".join(f"{key} {value}" for key, value in (shown | {"replicas": replicas}).items()))
    print(table.to_string(index=False))


def _save(data: "xarray.Dataset", path: Path) -> None:
    with atomic_path(path) as temporary:
        if path.suffix.lower() == ".nc":
            data.to_netcdf(temporary, engine="h5netcdf")
        else:
            data.to_dataframe().assign(seed=data.attrs["seed"]).to_csv(temporary)


def _plot(data: "xarray.Dataset", path: Path) -> None:
    from matplotlib import pyplot

    names = [name for name in data.data_vars if name not in ("failed", "converged")]
    columns = min(len(names), 2 if len(names) < 5 else 3)
    rows = -(-len(names) // columns)
    figure = pyplot.figure(figsize=(4.2 * columns, 3.2 * rows), layout="constrained")
    unsettled = int((data["converged"] == 0).sum()) if "converged" in data else 0
    figure.suptitle(data.attrs["model"] + f" (runs not converged: {unsettled})" * (unsettled > 0))
    for place, name in enumerate(names, 1):
        ax = qnet.plot.means(data[name], ax=figure.add_subplot(rows, columns, place))
    save_picture(ax, path)
