"""List a saved model's rules, with their metrics on the training data or on other data.

modalsym rules model.json
modalsym rules forest.json test.ts --top 20 --csv
modalsym rules forest.json train.ts --summarize --save short.json
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs
from modalsym.cli.output import add_output_options, check_output, emit, note
from modalsym.errors import ModalsymError

if TYPE_CHECKING:
    import pandas as pd

    from modalsym.trees.rules import Rule

_BEST_OF_A_FOREST = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    parser.add_argument("data", metavar="DATA", nargs="?", help="labelled data on which to score the rules")
    parser.add_argument(
        "--top",
        type=inputs.count,
        metavar="N",
        help=f"only the first N rules; of a forest, the best ({_BEST_OF_A_FOREST})",
    )
    parser.add_argument(
        "--style", choices=("ascii", "unicode", "latex"), default="ascii", help="of the formulas"
    )
    parser.add_argument(
        "--summarize",
        action="store_true",
        help="boil a forest down to an ordered list; DATA is its training data",
    )
    parser.add_argument("--save", metavar="MODEL", help="save that list as a model")
    inputs.add_reading_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    from modalsym.trees import scoring

    check_output(args.output, args.model, *inputs.data_files(args))
    check_output(args.save, args.model, *inputs.data_files(args))
    if args.save and not args.summarize:
        raise ModalsymError("--save is for the list that --summarize makes. -o writes the table.")
    if args.save and args.output and Path(args.save).resolve() == Path(args.output).resolve():
        raise ModalsymError("--save and -o each need a file of their own.")
    model = inputs.load_model(args.model, "apply", "has no rules")
    if args.summarize:
        _summarize(args, model)
        return
    most = args.top or (_BEST_OF_A_FOREST if hasattr(model, "best_rules") else None)
    listed = scoring.leading_rules(model, most and most + 1)
    rules = listed[:most]
    if args.data:
        record = inputs.read_data(args.data, args, model)
        rules = scoring.rescore(model, record.data, inputs.labels_of(record, args.data), most)
    if len(rules) < len(listed):
        note(f"The first {len(rules)} rules. --top N shows more.")
    emit(args, "rules", rules_table(rules, args.style))


def _summarize(args: argparse.Namespace, forest: Any) -> None:
    import modalsym as ms

    if not args.data:
        raise ModalsymError("--summarize needs the forest's training data after the model.")
    record = inputs.read_data(args.data, args, forest)
    labels, size = inputs.labels_of(record, args.data), {"max_rules": args.top} if args.top else {}
    summary: Any = ms.summarize(forest, record.data, labels, groups=record.groups, **size)
    if args.save:
        summary.read_options_ = getattr(forest, "read_options_", {})
        ms.save(summary, args.save)
    emit(args, "rules", rules_table(summary.rules_, args.style), fidelity=summary.fidelity_)
    note(f"The first rule that is true decides. Agreement with the forest, held out: {summary.fidelity_:.1%}")


def rules_table(rules: Sequence[Rule], style: str = "ascii") -> pd.DataFrame:
    import pandas as pd

    table = pd.DataFrame({"rule": range(len(rules))})
    for name in ("prediction", "support", "confidence", "lift")[: 3 if rules[0].lift is None else 4]:
        table[name] = [getattr(rule, name) for rule in rules]
    table["formula"] = [
        str(own.formula) if style == "ascii" else getattr(own.formula, style)() for own in rules
    ]
    return table
