"""Check formulas on data: where they hold, and how well they tell the labels apart.

modalsym check '<U>(min(red) > 125 & <EC>max(green) < 64)' images/
modalsym check --file formulas.txt data.ts
modalsym check 'min(temp) > 38' patients.csv --worlds 3
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs, spellings
from modalsym.cli.formats import Table, table_text
from modalsym.cli.learners import add_task_option
from modalsym.cli.output import add_output_options, announcing_compilation, emit, note
from modalsym.errors import DataError, FormulaError, LimitError, ModalsymError, unknown_name
from modalsym.io.failures import naming

if TYPE_CHECKING:
    import numpy as np

    from modalsym.io.record import Record
    from modalsym.logic.formulas import Formula

#: The most worlds that are listed, and the largest file of formulas.
MAX_LISTED, MAX_FILE_BYTES = 1_000_000, 10**8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("formula", metavar="FORMULA", help="a formula, or with --file the file's name")
    parser.add_argument("data", metavar="DATA", help=inputs.DATA_HELP)
    parser.add_argument(
        "-f",
        "--file",
        action="store_true",
        help="FORMULA is a file with a formula on each line; # is a comment",
    )
    view = parser.add_mutually_exclusive_group()
    view.add_argument("--each", action="store_true", help="a row for each instance (so for one formula)")
    view.add_argument("--summary", action="store_true", help="a row for each formula (so for a file)")
    view.add_argument(
        "--worlds", metavar="INSTANCE", help="list where it holds in one instance, by id or number"
    )
    parser.add_argument(
        "--world", type=spellings.world, metavar="SLICES", help="check at this world, such as 2:5,0:3"
    )
    parser.add_argument(
        "--class", dest="positive", metavar="LABEL", help="the class that the formulas stand for"
    )
    add_task_option(parser)
    inputs.add_reading_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    from modalsym.logic.parsing import parse

    if not args.file and inputs.names_a_file(args.formula):
        raise FormulaError(
            f"{args.formula} is a file. The formula comes first; or pass --file for a file of them."
        )
    if args.worlds is not None and (args.file or args.world):
        raise ModalsymError("--worlds takes one formula, and neither --file nor --world.")
    inputs.check_files(args, {"-o": args.output}, args.formula if args.file else None)
    formulas = _read_formulas(args.formula) if args.file else {1: parse(args.formula)}
    record = inputs.read_data(args.data, args)
    _refuse_large(args, formulas, record)
    with announcing_compilation():
        if args.worlds is not None:
            emit(args, "worlds", _worlds(formulas[1], record, args.worlds))
        else:
            _check(args, formulas, record)


def _naming_line(args: argparse.Namespace, number: int) -> AbstractContextManager[None]:
    return naming(f"{args.formula}, line {number}") if args.file else nullcontext()


def _refuse_large(args: argparse.Namespace, formulas: dict[int, Formula], record: Record) -> None:
    """The checker would too, but only after its kernels are imported. `--worlds` sizes up one instance."""
    from modalsym.checking.room import checking_step

    for number, formula in formulas.items() if args.worlds is None else ():
        with _naming_line(args, number):
            checking_step(formula, record.data, at_whole=args.world is None)


def _read_formulas(path: str) -> dict[int, Formula]:
    """The formulas by their line numbers."""
    from modalsym.logic.parsing import parse

    with naming(path), Path(path).expanduser().open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise LimitError(f"A file of formulas may have {MAX_FILE_BYTES // 10**6} MB.")
    try:
        lines = [line.decode("utf-8-sig") for line in content.splitlines()]
    except UnicodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    formulas = {}
    for number, line in enumerate(lines, start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            with naming(f"{path}, line {number}"):
                formulas[number] = parse(line)
    if not formulas:
        raise FormulaError(f"{path} holds no formula.")
    return formulas


def _check(args: argparse.Namespace, formulas: dict[int, Formula], record: Record) -> None:
    from modalsym.checking.checker import check_many
    from modalsym.checking.validation import validate, warn_of_dead_ends

    for number, formula in formulas.items():
        with _naming_line(args, number):
            validate(formula, record.data)
        if args.world is None:
            warn_of_dead_ends(formula, record.data.d)
    measure = _measure(args, record)
    truth = check_many(list(formulas.values()), record.data, args.world)
    rows = [
        ({"line": number} if args.file else {})
        | {"support": int(holds.sum()), "share": float(holds.mean())}
        | measure(holds)
        | {"formula": str(formula)}
        for (number, formula), holds in zip(formulas.items(), truth, strict=True)
    ]
    summary = Table.of_rows(rows)
    if args.summary or (args.file and not args.each):
        emit(args, "formulas", summary, instances=len(record.data))
        return
    columns = inputs.instance_names(record) | ({} if record.labels is None else {"label": record.labels})
    names = [f"line_{number}" for number in formulas] if args.file else ["holds"]
    emit(args, "instances", columns | dict(zip(names, truth, strict=True)), formulas=summary)
    note(table_text(summary))


def _measure(args: argparse.Namespace, record: Record) -> Callable[[np.ndarray], dict[str, Any]]:
    """From where a formula holds to how well that agrees with the labels."""
    from modalsym.checking.agreement import against_class, against_measure

    if record.labels is None and args.positive is None:
        return lambda holds: {}
    labels = inputs.labels_of(record, args.data)
    if args.positive is None and inputs.is_regression(record, args.task):
        return lambda holds: against_measure(holds, labels)
    positive = None if args.positive is None else _class(args.positive, labels)
    return lambda holds: against_class(holds, labels, positive)


def _class(text: str, labels: np.ndarray) -> Any:
    import numpy as np

    from modalsym.data.labels import respelled

    classes = np.unique(labels).tolist()
    (label,) = respelled([text], classes)
    if label not in classes:
        raise DataError(unknown_name("class", text, map(str, classes)))
    return label


def _worlds(formula: Formula, record: Record, wanted: str) -> dict[str, Any]:
    from modalsym.checking.checker import worlds

    ids = [] if record.ids is None else record.ids.tolist()
    if wanted in ids:
        instance = ids.index(wanted)
    elif wanted.isdecimal() and len(wanted) < 19 and int(wanted) < len(record.data):
        instance = int(wanted)
    else:
        raise DataError(
            f"There is no instance {wanted!r}. Give an id, or a number from 0 to {len(record.data) - 1}."
        )
    found = worlds(formula, record.data, instance)
    known_as = f", id {ids[instance]}" if ids else ""
    note(f"It holds at {len(found):,} worlds of instance {instance}{known_as}.")
    if len(found) > MAX_LISTED:
        raise LimitError(
            f"At most {MAX_LISTED:,} worlds are listed. Narrow the formula with `size` or `within`."
        )
    texts = [", ".join(f"{start}:{stop}" for start, stop in world) for world in found.tolist()]
    table: dict[str, Any] = {"world": [f"at({text})" if text else "true" for text in texts]}
    for axis in range(record.data.d):
        table[f"start_{axis}"], table[f"stop_{axis}"] = found[:, axis].T
    return table
