"""Find the variables, windows and functions that matter.

modalsym select trials.csv --groups subject --by variable --plot selection.png
modalsym select NATOPS_TRAIN.ts --windows 4 --supervised mutual_info:50 --supervised mrmr:10
modalsym select patches.npz --method mefs
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs, select_methods
from modalsym.cli.formats import csv_text
from modalsym.cli.learners import TARGETS, needs_classes
from modalsym.cli.output import announcing_compilation, emit, note, write_result
from modalsym.cli.predict import transformed
from modalsym.cli.select_options import add_select_options, check_select_options
from modalsym.cli.spellings import value
from modalsym.io.atomic import replacing

if TYPE_CHECKING:
    import pandas as pd

    from modalsym.io.record import Record
    from modalsym.selection.selector import FeatureSelector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_select_options(parser)


def run(args: argparse.Namespace) -> None:
    check_select_options(args)
    record = inputs.read_data(args.data, args)
    if args.method in ("mefs", "fsmsid") or any(args.supervised or ()):
        inputs.labels_of(record, args.data)
    if args.method in ("mefs", "fsmsid") and inputs.is_regression(record, args.task):
        raise needs_classes(f"--method {args.method}")
    with announcing_compilation():
        selector = _run_protocol(args, record) if args.method == "protocol" else _run_method(args, record)
        if args.table:
            _write_table(selector, record, args.table)


def _run_method(args: argparse.Namespace, record: Record) -> Any:
    fitted = select_methods.fit_method(args, record, _windows(args))
    if args.method == "mefs":
        emit(args, "tests", select_methods.mefs_tests(fitted))
    elif args.method == "fsmsid":
        emit(args, "intervals", select_methods.fsmsid_intervals(fitted, args.all))
    else:
        emit(args, "components", select_methods.functional_components(fitted))
    return fitted


def _run_protocol(args: argparse.Namespace, record: Record) -> FeatureSelector:
    if record.labels is None:
        note("There are no labels, so only the unsupervised stage runs. --label names them.")

    selector = _selector(args, record).fit(record.data, record.labels, record.groups)
    for outcome in selector.stages_:
        note(f"{outcome.name} kept {outcome.kept.sum():,} of {len(outcome.kept):,} columns")
    if (tests := selector.validation_) is not None:
        passed = tests.groupby("column")["passed"].any()
        note(f"{passed.sum():,} of {len(passed):,} tested columns passed the validation")
    if args.by:
        emit(args, "groups", selector.aggregate(args.by).reset_index())
    elif selector.projection_ is not None and not args.all:
        emit(args, "components", select_methods.projected_components(selector))
    else:
        emit(args, "columns", _columns(selector, args.all), validation=tests)
    if args.plot:
        _write_plot(selector, args.plot)
    return selector


def _windows(args: argparse.Namespace) -> list[Any]:
    import modalsym as ms

    windows: list[Any] = [ms.SlidingWindows(args.windows, args.overlap or 0.0)] if args.windows else []
    return windows + ([ms.NestedWindows(args.nested)] if args.nested else []) + args.window


def _selector(args: argparse.Namespace, record: Record) -> FeatureSelector:
    import modalsym as ms
    from modalsym.selection.aggregation import grouping_keys, split_variables

    grouping_keys(args.by or [], split_variables(record.data.variables, args.parts))  # before the long part
    stages = {kind: getattr(args, kind) for kind in ("unsupervised", "supervised") if getattr(args, kind)}
    return ms.FeatureSelector(
        _windows(args) or "auto",
        args.features,
        scaling=value(args.scaling or "column"),
        validation=value(args.validation or "corrected"),
        parts=args.parts,
        target=TARGETS.get(args.task, "numeric" if record.numeric_target else "auto"),
        random_state=args.random_state,
        **{kind: [stage for stage in own if stage] for kind, own in stages.items()},
    )


def _columns(selector: FeatureSelector, dropped_too: bool) -> pd.DataFrame:
    table = selector.scores_.copy()
    if selector.validation_ is not None:
        tests = selector.validation_.groupby("column")
        best = tests.agg(adjusted=("adjusted", "min"), passed=("passed", "any"))
        best = best.reindex(selector.columns_.names()).set_index(table.index[table["selected"]])
        table = table.join(best)
    table = table.sort_values(["selected", "supervised", "unsupervised"], ascending=False, kind="stable")
    return table if dropped_too else table[table["selected"]].drop(columns="selected")


def _write_plot(selector: FeatureSelector, path: str) -> None:
    from matplotlib.figure import Figure

    from modalsym.views.selection_plots import plot_selection

    with replacing(path) as draft:
        plot_selection(selector, Figure()).savefig(draft)
    note(f"Drew the plots in {path}")


def _write_table(selector: Any, record: Record, path: str) -> None:
    about = inputs.instance_names(record)
    for name, values in (("group", record.groups), (record.label_name or "label", record.labels)):
        about |= {} if values is None else {name: values}
    table = transformed(selector, record, about)
    write_result(path, csv_text(table))
    note(f"Wrote {len(table.names) - len(about):,} columns of {len(record.data):,} instances to {path}")
