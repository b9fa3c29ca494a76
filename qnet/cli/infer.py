"""`qnet infer`."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import qnet
from qnet._core.atomic import atomic_path
from qnet._core.checks import check_choice
from qnet._core.randomness import seeded_generator
from qnet.cli import _networks
from qnet.cli._output import USER_ERRORS, AsJson, Seed, Workers, complain, print_json
from qnet.cli._targets import check_targets, is_archive, save_picture

_ROW = "{:<{width}}  {:>8}  {:>9}  {:>10}  {:>8}  {:<9}  {}"


def infer(
    files: Annotated[
        list[Path], typer.Argument(help="Edge lists, or .mtx, .net, .gml, .graphml or .npz files.")
    ],
    columns: _networks.Columns = None,
    file_format: _networks.Format = None,
    header: _networks.Header = None,
    delimiter: _networks.Delimiter = None,
    method: Annotated[
        str, typer.Option(help="ensemble: the S¹ model's β, checked; or rewiring: the paper's.")
    ] = "ensemble",
    giant: Annotated[bool, typer.Option("--giant", help="Fit the largest component only.")] = False,
    beta_max: _networks.BetaMax = 10,
    full_curve: Annotated[
        bool, typer.Option("--full-curve", help="Measure clustering over the whole range of β.")
    ] = False,
    seed: Seed = None,
    workers: Workers = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the curves: .png, .pdf, .svg.")] = None,
    plot_check: Annotated[
        Path | None, typer.Option(help="Draw one network against the bands of its model.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option("--csv", help="Write a CSV table, a row for each file.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(help="Write one network's whole fit as .npz, or the .csv table.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the inverse temperature β of each network, with its 95% interval and a model check."""
    from qnet.ensemble.inference.infer import METHODS, check_beta_max

    check_choice("--method", method, METHODS)
    check_targets(pictures=[plot, plot_check], others=[table, save], inputs=files)
    if plot_check is not None and (len(files) > 1 or method != "ensemble"):
        raise ValueError("--plot-check takes one file, and the method ensemble")
    archive = save if save is not None and is_archive(save) else None
    if archive is not None and len(files) > 1:
        raise ValueError(f"{archive} holds one fit, so give one file, or --save a .csv table")
    tables = [path for path in (table, None if archive else save) if path is not None]
    for path in tables:
        if path.suffix.lower() != ".csv":
            raise ValueError(f"cannot write {path}: the table's suffix must be .csv")
    layout = {"format": file_format, "header": header, "delimiter": delimiter}
    node_columns, seed = _networks.parse_columns(columns), seeded_generator(seed)[1]
    options = {"method": method, "full_curve": full_curve, "rng": seed, "workers": workers}
    options["beta_max"] = check_beta_max(beta_max, "--beta-max")
    width = max(len("file"), *(len(str(path)) for path in files))
    fits: list[tuple[Path, qnet.BetaFit]] = []
    records: list[dict[str, Any]] = []
    for path in files:
        try:
            whole = _networks.read_network(path, columns=node_columns, **layout)
            graph = qnet.giant_component(whole) if giant else whole
            fit = _networks.fit_network(path, graph, **options)
        except USER_ERRORS as error:
            problem = error if str(path) in str(error) else f"{path}: {error}"
            complain(problem)
            records.append({"file": path, "error": str(problem)})
            continue
        fits.append((path, fit))
        records.append({"file": path, "nodes_in_file": whole.n, **fit.to_dict(), "seed": seed})
        if not as_json:
            _print_row(path, fit, whole.n, width, headed=len(fits) == 1)
    if as_json:
        print_json(records)
    elif fits:
        print(f"seed {seed}")
    for path in tables:
        _write_table([dict(_cells(record)) for record in records], path)
    if archive is not None and fits:
        qnet.save(fits[0][1], archive, metadata={"file": files[0].name, "seed": seed})
    if plot is not None and fits:
        _draw(fits, plot)
    if plot_check is not None and fits:
        save_picture(qnet.plot.model_check(fits[0][1]), plot_check)
    if len(fits) < len(files):
        raise typer.Exit(1)


def _print_row(path: Path, fit: "qnet.BetaFit", nodes: int, width: int, *, headed: bool) -> None:
    if headed:
        names = "file", "nodes", "links", "clustering", "at β = 0", "side of 1", "fit"
        print(_ROW.format(*names, width=width))
    sizes = fit.graph.n, len(fit.graph.edges)
    clusterings = (f"{value:.4f}" for value in (fit.clustering, fit.chance_clustering))
    cells = str(path), *sizes, *clusterings, fit.side or "", fit._headline()
    print(_ROW.format(*cells, width=width))
    notes = fit._notes()
    if fit.graph.n < nodes:
        notes.append(f"the largest component only, which has {fit.graph.n} of {nodes} nodes")
    print(*(f"    {note}\n" for note in notes), sep="", end="", flush=True)


def _cells(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield a record's cells, without its curve. Text that a spreadsheet would run is escaped."""
    from qnet.graph.files._edge_list.own import FORMULA

    for name, value in record.items():
        if name in ("file", "error"):
            yield name, re.sub(f"^({FORMULA})", r"'\1", str(value))
        elif name == "interval":
            yield from zip(("beta_low", "beta_high"), value or (None, None), strict=True)
        elif name not in ("curve", "check"):
            yield name, " ".join(value) if name == "departures" else value
    for name, row in (record.get("check") or {}).items():
        yield from ((f"{name}_{part}", row[part]) for part in ("observed", "expected", "z"))


def _write_table(rows: list[dict[str, Any]], path: Path) -> None:
    columns = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    with atomic_path(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def _draw(fits: list[tuple[Path, "qnet.BetaFit"]], picture: Path) -> None:
    from qnet.plot._canvas import axes_or_new

    ax = axes_or_new(None, (7.5, 5))
    names = [path.name for path, _ in fits]
    for path, fit in fits:
        label = path.name if names.count(path.name) == 1 else str(path)
        qnet.plot.beta_fit(fit, label=label, ax=ax)
    save_picture(ax, picture)
