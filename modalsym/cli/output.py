"""Where a command's results and remarks go."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from modalsym.cli.formats import Table, csv_text, json_text, printable, table_text
from modalsym.errors import ModalsymError
from modalsym.io.atomic import write_text


def note(message: str) -> None:
    """Progress and remarks go to standard error, so that standard output holds only the result."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def add_output_options(parser: argparse.ArgumentParser, table: bool = True) -> None:
    """`--json`, and for a command whose result is one table `--csv` and `-o`, all of which `emit` obeys."""
    group = parser.add_argument_group("output").add_mutually_exclusive_group()
    group.add_argument("--json", action="store_true", help="print JSON")
    if table:
        group.add_argument("--csv", action="store_true", help="print CSV")
        parser.add_argument("-o", "--output", metavar="FILE", help="write a .csv or .json file instead")


def check_outputs(outputs: dict[str, str | None], *inputs: str | None) -> None:
    """Refuse, before any work is done, an output that cannot be written, or that is an input or another.

    `outputs` has the file of each flag.
    """
    given = {flag: output for flag, output in outputs.items() if output is not None}
    for output in given.values():
        _check_output(output, [source for source in inputs if source])
    if len({Path(output).expanduser().resolve() for output in given.values()}) < len(given):
        raise ModalsymError(f"{' and '.join(given)} each need a file of their own.")


def _check_output(output: str, inputs: list[str]) -> None:
    target = Path(output).expanduser()
    if target.is_dir() or output.endswith("/"):
        raise ModalsymError(f"Cannot write {output}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise ModalsymError(f"Cannot write {output}: there is no folder {target.parent}.")
    for given in inputs if target.exists() else ():
        source = Path(given).expanduser()
        # A folder's reader passes over models and pages, so those may be written again. Not so in Zarr.
        spared = target.suffix.lower() in (".json", ".html") and source.suffix.lower() != ".zarr"
        inside = not spared and target.parent.resolve().is_relative_to(source.resolve())
        if source.exists() and (inside or target.samefile(source)):
            raise ModalsymError(
                f"The output {output} would overwrite the input {given}. Choose another name."
            )


def emit(args: argparse.Namespace, name: str, source: Any, **extras: Any) -> None:
    """Give a table in the form asked for. In JSON it is a list of rows under `name`, beside `extras`."""
    table = Table.of(source)
    as_json = args.json or (not args.csv and (args.output or "").lower().endswith(".json"))
    if as_json:
        text = json_text({name: table, **extras})
    else:
        text = csv_text(table) if args.csv or args.output else table_text(table) + "\n"
    if args.output:
        write_result(args.output, text)
        note(f"Wrote {len(table.columns[0])} rows to {args.output}")
    else:
        sys.stdout.writelines(text.splitlines(keepends=True))


def write_result(path: str, text: str) -> None:
    """Write CSV, or JSON, which is all ASCII. Without the byte-order mark, Excel garbles accents."""
    write_text(path, text, "utf-8" if text.isascii() else "utf-8-sig")


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say why the first run is slow. Loading machine code from the cache raises no such event.

    This imports numba, so a command enters it after its quick refusals.
    """
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                note("Compiling for this machine. Each kind of work is compiled once, on its first use.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
