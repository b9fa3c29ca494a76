"""The process behind the `qnet` command and `python -m qnet`."""

import gc


def run() -> int:
    """Run the command, sparing it the searches for garbage that take a third of a short run."""
    gc.set_threshold(50_000)  # The libraries' imports make many objects, and no garbage.
    from qnet.cli import main

    status = main()
    gc.freeze()  # Python would search all of them again as it exits.
    return status


if __name__ == "__main__":
    raise SystemExit(run())
