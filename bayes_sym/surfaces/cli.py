"""The command `bayes-sym`."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from importlib import metadata

from bayes_sym.errors import BayesSymError, ModelError
from bayes_sym.surfaces import derive_command, export_command, verify_command

_COMMANDS = {
    "derive": (derive_command, "derive a posterior, a Bayes estimator and its risks"),
    "export": (export_command, "make a LaTeX, PDF, HTML or Markdown document of derivation files"),
    "verify": (verify_command, "check the claims of derivation files"),
}
_FORMULA_OPTIONS = ("--data", "--loss", "--assume", "--test")


def _version() -> str:
    try:
        return metadata.version("bayes_sym")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("bayes-sym", description="Symbolic derivations in Bayesian decision theory.")
    parser.add_argument("--version", action="version", version=f"bayes-sym {_version()}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (module, summary) in _COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=summary, description=summary.capitalize() + "."))
    return parser


def _attached(arguments: Sequence[str]) -> list[str]:
    """Join to its option a formula that starts with a minus, or further numbers: argparse would refuse either."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in _FORMULA_OPTIONS and re.match("-[^-]", argument):
            joined[-1] += "=" + argument
        elif _are_data(joined[-2:]) and re.fullmatch(r"[-+]?\.?\d[\d.,eE+-]*", argument):
            joined[-1] += " " + argument
        else:
            joined.append(argument)
    return joined


def _are_data(last: Sequence[str]) -> bool:
    return bool(last) and (last[-1].startswith("--data=") or (len(last) == 2 and last[0] == "--data"))


def _fail(message: object, status: int) -> int:
    print(f"bayes-sym: error: {message}", file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for a mistake in the input, and 1 if there is no answer or a claim fails."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    args = _parser().parse_args(_attached(sys.argv[1:] if argv is None else argv))
    try:
        status: int = _COMMANDS[args.command][0].run(args)
        sys.stdout.flush()
    except BayesSymError as error:
        return _fail(error, 2 if isinstance(error, ModelError) else 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again as it exits
        return 1
    except OSError as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    return status
