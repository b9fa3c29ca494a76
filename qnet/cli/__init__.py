"""The `qnet` command. Each public module here holds the subcommand of its own name."""

import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from qnet._version import __version__
from qnet.cli._output import USER_ERRORS, complain


def _show_version(asked: bool) -> None:
    if asked:
        print(f"qnet {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Quantum and statistical mechanics of networks."""


def _show_warning(message: Warning | str, *_where: Any, **_options: Any) -> None:
    complain(f"warning: {message}")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's mistake gets one line."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_root)
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            app.command()(getattr(import_module(f"{__name__}.{module.name}"), module.name))
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return int(app(words, prog_name="qnet", standalone_mode=False) or 0)
    except typer.TyperException as error:
        complain(error.format_message())
        return 2
    except USER_ERRORS as error:
        complain(error)
        return 1
