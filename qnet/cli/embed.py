"""`qnet embed`."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import qnet
from qnet._core.randomness import seeded_generator
from qnet.cli import _networks
from qnet.cli._output import AsJson, Seed, Workers, count_option, print_json, report
from qnet.cli._targets import check_targets, is_archive, save_picture

_DEFAULT_PREDICTIONS = 100
_CAPPED = "the top of the range; the network is colder"


def embed(
    file: Annotated[Path, typer.Argument(help="An edge list, or any other network file.")],
    columns: _networks.Columns = None,
    file_format: _networks.Format = None,
    header: _networks.Header = None,
    delimiter: _networks.Delimiter = None,
    beta: Annotated[float | None, typer.Option(min=0, help="By default it is fitted.")] = None,
    coordinates: Annotated[
        Path | None, typer.Option(help="Take the map from a .npz or .inf_coord file instead.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Compare the network with its map's graphs.")
    ] = False,
    predict: Annotated[int | None, count_option(help="List the N likeliest new links.")] = None,
    save: Annotated[
        list[Path] | None,
        typer.Option(
            help="Write the map: .npz (whole), .csv, .tsv, .graphml or .inf_coord. Can be repeated."
        ),
    ] = None,
    save_predictions: Annotated[
        Path | None, typer.Option(help="Write the new links, by default 100: .csv or .tsv.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the map: .png, .pdf, .svg.")] = None,
    color: Annotated[
        str, typer.Option(help="Colour it by community, degree, angular_spread or node data.")
    ] = "community",
    labels: Annotated[int | None, typer.Option(min=0, max=200, help="Hubs to name on it.")] = None,
    seed: Seed = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Map a network on the circle, and predict its missing links."""
    from qnet.ensemble.embedding.files import TABLE_SEPARATORS, check_writable, write_table

    save = save or []
    check_targets(pictures=[plot], others=[*save, save_predictions], inputs=[file, coordinates])
    if save_predictions is not None:
        predict = _DEFAULT_PREDICTIONS if predict is None else predict
        if save_predictions.suffix.lower() not in TABLE_SEPARATORS:
            raise ValueError(f"cannot write {save_predictions}: it must end in .csv or .tsv")
    if predict is not None and predict < 1:
        raise ValueError(f"--predict must be at least 1, not {predict}")
    if coordinates is not None and beta is not None:
        raise ValueError("--coordinates states its own β, so leave out --beta")
    layout = {"format": file_format, "header": header, "delimiter": delimiter}
    graph = _networks.read_network(file, columns=_networks.parse_columns(columns), **layout)
    for path in save:
        if not is_archive(path):
            check_writable(graph, path)
    if plot is not None:
        from qnet.plot.circle import check_color_name

        check_color_name("--color", color, graph, is_map=True)

    generator, seed = seeded_generator(seed)
    if coordinates is not None:
        embedding, origin = _read_map(coordinates, graph), "read"
    else:
        try:
            embedding = qnet.embed(graph, beta=beta, rng=generator, workers=workers)
        except ValueError as error:
            raise ValueError(f"{file}: {str(error).replace('beta=', '--beta ')}") from error
        origin = "fitted" if beta is None else "given"
    for path in save:
        if is_archive(path):
            made = {"file": file.name, "beta_is": origin, "seed": seed}
            qnet.save(embedding, path, metadata=made)
        else:
            qnet.write_embedding(embedding, path)
    if plot is not None:
        title = f"{file.name}, β = {embedding.beta:.3g}" + " (capped)" * embedding.beta_capped
        save_picture(qnet.plot.hyperbolic_disc(embedding, color=color, labels=labels), plot, title)
    tables = {}
    if check:
        tables["check"] = embedding.check(rng=generator, workers=workers).reset_index()
    if predict is not None:
        tables["predicted"] = embedding.link_table(embedding.predict_links(predict))
    if save_predictions is not None:
        write_table(tables.pop("predicted"), save_predictions, ["source", "target"])
    written = {"saved": save or None, "predictions": save_predictions, "picture": plot}
    _print({"file": file, **_summary(embedding, origin, seed), **written}, tables, as_json)


def _read_map(path: Path, graph: "qnet.Graph") -> "qnet.Embedding":
    if not is_archive(path):
        return qnet.read_embedding(path, graph)
    embedding = qnet.load(path, qnet.Embedding)
    if embedding.graph != graph:
        raise ValueError(f"{path} is the map of another network")
    return embedding


def _summary(embedding: "qnet.Embedding", origin: str, seed: int | None) -> dict[str, Any]:
    graph, routing = embedding.graph, embedding.greedy_routing(rng=seed)
    spread = None if embedding.draws is None else np.median(embedding.angular_spread)
    return {
        "nodes": graph.n,
        "links": len(graph.edges),
        "components": int(qnet.components(graph).max()) + 1,
        "beta": embedding.beta,
        "beta_is": _CAPPED if embedding.beta_capped else origin,
        "mu_hat": embedding.mu_hat,
        "log_likelihood_per_link": embedding.log_likelihood / len(graph.edges),
        "median_angular_spread": spread,
        "routing_success_rate": routing.success_rate,
        "routing_stretch": routing.stretch,
        "seed": seed,
    }


def _visible(value: object) -> object:
    """Return a label with its control characters spelled out, so that a terminal only shows it."""
    return repr(value) if isinstance(value, str) and not value.isprintable() else value


def _print(summary: dict[str, Any], tables: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(summary | {name: table.to_dict("records") for name, table in tables.items()})
        return
    report(summary | {"saved": ", ".join(map(str, summary["saved"] or [])) or None}, False)
    for table in tables.values():
        text = table.map(_visible).to_string(index=False, float_format="{:.4g}".format)
        print(f"\n{text if len(table) else 'Every pair is linked already.'}")
