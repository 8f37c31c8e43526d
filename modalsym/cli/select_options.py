"""The options of `select`, and which of them go together."""

import argparse
from pathlib import Path
from typing import Any

from modalsym.cli import inputs, learners
from modalsym.cli.output import add_output_options
from modalsym.cli.spellings import count, counts, items, share, value, world
from modalsym.errors import ModalsymError

_PICTURES = (".png", ".svg", ".pdf")
_WINDOWS = ("windows", "overlap", "nested", "window")
_STAGES = ("unsupervised", "supervised", "scaling", "validation")
_ABOUT_STAGES = """A stage is METHOD or METHOD:KEEP, where KEEP is a count or a share; or none.
Repeat an option to run several in turn. An unknown method lists the known ones."""
#: The options that belong to each method.
_METHODS = {
    "protocol": (*_WINDOWS, *_STAGES, "features", "all", "by", "parts", "plot"),
    "mefs": ("features", "relations", "start", "step", "set"),
    "fsmsid": (*_WINDOWS, "keep", "all", "set"),
    "fpca": ("components", "set"),
}


def _components(text: str) -> tuple[Any, ...]:
    return tuple(value(part) for part in items(text))


def _stage(text: str) -> Any:
    name, colon, keep = text.partition(":")
    if name.lower() in ("mefs", "fpca"):
        raise argparse.ArgumentTypeError(f"{name} is no stage. Run it with --method {name.lower()}")
    return None if name.lower() == "none" else (name, share(keep) if colon else None)


def add_select_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=inputs.DATA_HELP)
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=_METHODS,
        default="protocol",
        help="stages on columns, relations by MEFS, intervals by FSMSID, or functional PCA (protocol)",
    )
    _add_columns(parser.add_argument_group("the columns", "By default 5 windows and the whole, or 3 nested."))
    _add_stages(parser.add_argument_group("the stages", _ABOUT_STAGES))
    _add_other_methods(parser.add_argument_group("the other methods"))
    _add_result(parser.add_argument_group("the result", "By default the selected columns, best first."))
    inputs.add_reading_options(parser)
    add_output_options(parser)


def _add_columns(group: Any) -> None:
    add = group.add_argument
    add("--windows", type=counts, metavar="N", help="so many windows along each axis, or as in 3x2")
    add("--overlap", type=share, metavar="SHARE", help="the share of each that the next one covers (0)")
    add("--nested", type=count, metavar="N", help="so many windows about the centre")
    add("--window", type=world, action="append", default=[], metavar="WORLD", help="as in 1:4,1:4")
    add("--features", type=items, metavar="LIST", help="such as std,catch22 or 'max(red)' (mean,max,min)")


def _add_stages(group: Any) -> None:
    add = group.add_argument
    stage: dict[str, Any] = {"type": _stage, "action": "append", "metavar": "STAGE"}
    add(
        "--unsupervised",
        **stage,
        help="such as entropy:100, laplacian:10%% or pca:5 (variance:0.5 without labels)",
    )
    add("--supervised", **stage, help="such as fisher:12, relieff:5, mrmr:10 or fcbf (mutual_info:20)")
    add("--scaling", choices=("column", "function", "none"), help="for scoring (column)")
    add("--validation", choices=("corrected", "paper", "none"), help="(corrected)")
    learners.add_task_option(group)
    learners.add_seed_option(group, "the validation")


def _add_other_methods(group: Any) -> None:
    add = group.add_argument
    for name in ("relations", "start", "step"):
        settings = learners.PARAMETERS[name]
        add(f"--{name}", **settings | {"help": f"mefs: {settings['help']}"})
    add("--keep", type=share, metavar="KEEP", help="fsmsid: the most intervals to keep, or their share")
    add(
        "--components",
        type=_components,
        metavar="LIST",
        help="fpca: of the curves and each derivative (3,3,3)",
    )
    learners.add_set_option(group, "any other parameter, such as penalty=0.5 or similarity=euclidean")


def _add_result(group: Any) -> None:
    add = group.add_argument
    add("--all", action="store_true", help="list the dropped columns too")
    add("--by", type=items, metavar="KEYS", help="count and score by variable, window, feature or a part")
    add("--parts", type=items, metavar="NAMES", help="the parts of names like Cz/alpha, as in site,band")
    add("--plot", metavar="FILE", help="draw the plots in a .png, .svg or .pdf file")
    add("--table", metavar="FILE", help="write each instance's selected columns to a CSV file")


def check_select_options(args: argparse.Namespace) -> None:
    for method, names in _METHODS.items():
        for name in names:
            given = getattr(args, name)
            if name not in _METHODS[args.method] and given is not False and given not in (None, []):
                raise ModalsymError(f"--{name} is for --method {method}, and not for {args.method}.")
    if args.overlap is not None and not args.windows:
        raise ModalsymError("--overlap is that of --windows. Give their number too.")
    inputs.check_files(args, {"-o": args.output, "--plot": args.plot, "--table": args.table})
    if args.plot and Path(args.plot).suffix.lower() not in _PICTURES:
        raise ModalsymError(f"--plot writes a {', '.join(_PICTURES)} file, not {args.plot}.")
