"""Find the variables, windows and functions that matter.

modalsym select trials.csv --groups subject --by variable --plot selection.png
modalsym select NATOPS_TRAIN.ts --windows 4 --supervised mutual_info:50 --supervised mrmr:10
modalsym select patches.npz --method mefs
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs, select_methods
from modalsym.cli.learners import _PARAMETERS, _features, _seed, _setting
from modalsym.cli.output import add_output_options, check_output, csv_text, emit, note
from modalsym.errors import ModalsymError

if TYPE_CHECKING:
    import pandas as pd

    from modalsym.io.record import Record
    from modalsym.selection.selector import FeatureSelector

_PICTURES = (".png", ".svg", ".pdf")
_TARGETS = {"classification": "classes", "regression": "numeric"}
_WINDOWS = ("windows", "overlap", "nested", "window")
_STAGES = ("unsupervised", "supervised", "scaling", "validation")
#: The options that belong to each method.
_METHODS = {
    "protocol": (*_WINDOWS, *_STAGES, "features", "all", "by", "parts", "plot"),
    "mefs": ("features", "relations", "start", "step", "set"),
    "fsmsid": (*_WINDOWS, "keep", "all", "set"),
    "fpca": ("components", "set"),
}


def _counts(text: str) -> Any:
    counts = tuple(inputs.count(part.strip()) for part in text.lower().replace("x", ",").split(","))
    return counts if len(counts) > 1 else counts[0]


def _share(text: str) -> Any:
    """A number, or a share written as a percentage."""
    number = inputs.value(text.removesuffix("%"))
    if type(number) not in (int, float):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, such as 12, 0.1 or 10%")
    return number / 100 if text.endswith("%") else number


def _components(text: str) -> tuple[Any, ...]:
    return tuple(inputs.value(part) for part in _names(text))


def _stage(text: str) -> Any:
    name, colon, keep = text.partition(":")
    if name.lower() in ("mefs", "fpca"):
        raise argparse.ArgumentTypeError(f"{name} is no stage. Run it with --method {name.lower()}")
    return None if name.lower() == "none" else (name, _share(keep) if colon else None)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=inputs.DATA_HELP)
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=_METHODS,
        default="protocol",
        help="stages on columns, relations by MEFS, intervals by FSMSID, or functional PCA (protocol)",
    )
    add = parser.add_argument_group(
        "the columns", "By default 5 windows and the whole, or 3 nested."
    ).add_argument
    add("--windows", type=_counts, metavar="N", help="so many windows along each axis, or as in 3x2")
    add("--overlap", type=_share, metavar="SHARE", help="the share of each that the next one covers (0)")
    add("--nested", type=inputs.count, metavar="N", help="so many windows about the centre")
    add("--window", type=inputs.world, action="append", default=[], metavar="WORLD", help="as in 1:4,1:4")
    add("--features", type=_features, metavar="LIST", help="such as std,catch22 or 'max(red)' (mean,max,min)")

    add = parser.add_argument_group(
        "the stages",
        "A stage is METHOD or METHOD:KEEP, where KEEP is a count or a share; or none.\n"
        "Repeat an option to run several in turn. An unknown method lists the known ones.",
    ).add_argument
    stage: dict[str, Any] = {"type": _stage, "action": "append", "metavar": "STAGE"}
    add(
        "--unsupervised",
        **stage,
        help="such as entropy:100, laplacian:10%% or pca:5 (variance:0.5 without labels)",
    )
    add("--supervised", **stage, help="such as fisher:12, relieff:5, mrmr:10 or fcbf (mutual_info:20)")
    add("--scaling", choices=("column", "function", "none"), help="for scoring (column)")
    add("--validation", choices=("corrected", "paper", "none"), help="(corrected)")
    add("--task", choices=_TARGETS, help="by default, regression for a measured target")
    add("--random-state", "--seed", type=_seed, default=0, metavar="N", help="the seed of the validation (0)")

    add = parser.add_argument_group("the other methods").add_argument
    for name in ("relations", "start", "step"):
        settings: dict[str, Any] = {**_PARAMETERS[name], "help": f"mefs: {_PARAMETERS[name]['help']}"}
        add(f"--{name}", **settings)
    add("--keep", type=_share, metavar="KEEP", help="fsmsid: the most intervals to keep, or their share")
    add(
        "--components",
        type=_components,
        metavar="LIST",
        help="fpca: of the curves and each derivative (3,3,3)",
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other parameter, such as penalty=0.5 or similarity=euclidean",
    )

    add = parser.add_argument_group("the result", "By default the selected columns, best first.").add_argument
    add("--all", action="store_true", help="list the dropped columns too")
    add("--by", type=_names, metavar="KEYS", help="count and score by variable, window, feature or a part")
    add("--parts", type=_names, metavar="NAMES", help="the parts of names like Cz/alpha, as in site,band")
    add("--plot", metavar="FILE", help="draw the plots in a .png, .svg or .pdf file")
    add("--table", metavar="FILE", help="write each instance's selected columns to a CSV file")
    inputs.add_reading_options(parser)
    add_output_options(parser)


def _check_options(args: argparse.Namespace) -> None:
    for method, names in _METHODS.items():
        for name in names:
            given = getattr(args, name)
            if name not in _METHODS[args.method] and given is not False and given not in (None, []):
                raise ModalsymError(f"--{name} is for --method {method}, and not for {args.method}.")
    if args.overlap is not None and not args.windows:
        raise ModalsymError("--overlap is that of --windows. Give their number too.")
    outputs = [output for output in (args.output, args.plot, args.table) if output]
    for output in outputs:
        check_output(output, *inputs.data_files(args))
    if len({Path(output).resolve() for output in outputs}) < len(outputs):
        raise ModalsymError("-o, --plot and --table each need a file of their own.")
    if args.plot and Path(args.plot).suffix.lower() not in _PICTURES:
        raise ModalsymError(f"--plot writes a {', '.join(_PICTURES)} file, not {args.plot}.")


def run(args: argparse.Namespace) -> None:
    _check_options(args)
    record = inputs.read_data(args.data, args)
    selector = _run_protocol(args, record) if args.method == "protocol" else _run_method(args, record)
    if args.table:
        _write_table(selector, record, args.table)


def _run_method(args: argparse.Namespace, record: Record) -> Any:
    if args.method != "fpca":
        inputs.labels_of(record, args.data)
        if inputs.is_regression(record, args.task):
            raise ModalsymError(
                f"--method {args.method} needs classes. If these are, pass --task classification."
            )
    fitted = select_methods.fit_method(args, record, _windows(args))
    if args.method == "mefs":
        emit(args, "tests", select_methods.mefs_tests(fitted))
    elif args.method == "fsmsid":
        emit(args, "intervals", select_methods.fsmsid_intervals(fitted, args.all))
    else:
        emit(args, "components", select_methods.functional_components(fitted))
    return fitted


def _run_protocol(args: argparse.Namespace, record: Record) -> FeatureSelector:
    if args.supervised and any(args.supervised):
        inputs.labels_of(record, args.data)
    elif record.labels is None:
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
        scaling=inputs.value(args.scaling or "column"),
        validation=inputs.value(args.validation or "corrected"),
        parts=args.parts,
        target=_TARGETS.get(args.task, "numeric" if record.numeric_target else "auto"),
        random_state=args.random_state,
        **{kind: [stage for stage in own if stage] for kind, own in stages.items()},
    )


def _columns(selector: FeatureSelector, dropped_too: bool) -> pd.DataFrame:
    table = selector.scores_.copy()
    if selector.validation_ is not None:
        best = selector.validation_.groupby("column").agg(
            adjusted=("adjusted", "min"), passed=("passed", "any")
        )
        best = best.reindex(selector.columns_.names()).set_index(table.index[table["selected"]])
        table = table.join(best)
    table = table.sort_values(["selected", "supervised", "unsupervised"], ascending=False, kind="stable")
    return table if dropped_too else table[table["selected"]].drop(columns="selected")


def _write_plot(selector: FeatureSelector, path: str) -> None:
    from modalsym.io.atomic import replacing
    from modalsym.views.selection_plots import plot_selection

    with replacing(path) as draft:
        plot_selection(selector).savefig(draft)
    note(f"Drew the plots in {path}")


def _write_table(selector: Any, record: Record, path: str) -> None:
    import pandas as pd

    from modalsym.io.atomic import write_text

    about = inputs.instance_names(record)
    for name, values in (("group", record.groups), (record.label_name or "label", record.labels)):
        about |= {} if values is None else {name: values}
    columns = pd.DataFrame(selector.transform(record.data), columns=selector.get_feature_names_out())
    text = csv_text(pd.concat([pd.DataFrame(about), columns], axis=1))
    write_text(path, text, "utf-8" if text.isascii() else "utf-8-sig")
    note(f"Wrote {columns.shape[1]:,} columns of {len(columns):,} instances to {path}")
