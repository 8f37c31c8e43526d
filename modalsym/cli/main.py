"""The `modalsym` command.

Each command is a module of this package with a docstring, `add_arguments(parser)` and `run(args)`.
All are imported to build the help, so at their top they import nothing heavier than the standard library.
`run` refuses what it can before it imports numba, pandas or scikit-learn.
"""

import argparse
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from modalsym.cli.output import note
from modalsym.errors import ModalsymError

COMMANDS = ("demo", "train", "predict", "rules", "check", "select", "report")
#: New objects between two runs of the garbage collector, in place of Python's 700.
_COLLECT_AFTER = 200_000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="modalsym",
        description="Learn and check rules of modal logic on series, images and tables.",
        epilog="Start with `modalsym demo`. `modalsym COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"modalsym.cli.{name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=description.split("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(f"modalsym {version('modalsym')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 for a mistake in the input, or 2 for one in the arguments.

    Without `argv` the command is that of this process, which is taken to end with it.
    """
    if argv is not None:
        return _run(argv)
    # Imports make some 400,000 objects that last. Searching them for garbage, as they come and once
    # more at exit, would take a quarter of a short run.
    gc.set_threshold(_COLLECT_AFTER)
    status = _run(sys.argv[1:])
    gc.freeze()
    return status


def _run(argv: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = build_parser()
        args = parser.parse_args(argv)
        if "run" not in args:
            parser.print_help(sys.stderr)
            return 2
        with _plain_warnings():
            args.run(args)
        sys.stdout.flush()
    except ModalsymError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("Out of memory. Use a larger step, fewer features or smaller instances.")
    except BrokenPipeError:
        # Python flushes once more on its way out, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except KeyboardInterrupt:
        note("modalsym: interrupted")
        return 130
    return 0


def _fail(message: str) -> int:
    note(f"modalsym: error: {message}")
    return 1


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Each warning once, without the line of source that raised it."""
    shown: set[str] = set()

    def show(message: object, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            note(f"modalsym: warning: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield
