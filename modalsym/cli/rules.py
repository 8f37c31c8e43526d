"""List a saved model's rules, with their metrics on the training data or on other data.

modalsym rules model.json
modalsym rules forest.json test.ts --top 20 --csv
modalsym rules forest.json train.ts --summarize --save short.json
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs, spellings
from modalsym.cli.formats import Table
from modalsym.cli.output import add_output_options, announcing_compilation, emit, note
from modalsym.errors import ModalsymError, ModelFileError

if TYPE_CHECKING:
    from modalsym.trees.rules import Rule

_BEST_OF_A_FOREST = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    parser.add_argument("data", metavar="DATA", nargs="?", help="labelled data on which to score the rules")
    parser.add_argument(
        "--top",
        type=spellings.count,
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
    inputs.check_files(args, {"--save": args.save, "-o": args.output}, args.model)
    if args.save and not args.summarize:
        raise ModalsymError("--save is for the list that --summarize makes. -o writes the table.")
    if args.summarize and not args.data:
        raise ModalsymError("--summarize needs the forest's training data after the model.")
    _list_rules(args)


@announcing_compilation()
def _list_rules(args: argparse.Namespace) -> None:
    import modalsym as ms
    from modalsym.trees import scoring

    model = ms.load(args.model)
    if not hasattr(model, "apply"):
        raise ModelFileError(f"{args.model} holds a {type(model).__name__}, which has no rules.")
    if args.summarize:
        _summarize(args, model)
        return
    most = args.top or (_BEST_OF_A_FOREST if hasattr(model, "best_rules") else None)
    listed = scoring.leading_rules(model, most and most + 1)
    rules = listed[:most]
    if args.data:
        record = inputs.read_for_model(args, model)
        rules = scoring.rescore(model, record.data, inputs.labels_of(record, args.data), most)
    if len(rules) < len(listed):
        note(f"The first {len(rules)} rules. --top N shows more.")
    emit(args, "rules", rules_table(rules, args.style))


def _summarize(args: argparse.Namespace, forest: Any) -> None:
    import modalsym as ms

    record = inputs.read_for_model(args, forest)
    labels, size = inputs.labels_of(record, args.data), {"max_rules": args.top} if args.top else {}
    summary: Any = ms.summarize(forest, record.data, labels, groups=record.groups, **size)
    if args.save:
        summary.read_options_ = getattr(forest, "read_options_", {})
        ms.save(summary, args.save)
    emit(args, "rules", rules_table(summary.rules_, args.style), fidelity=summary.fidelity_)
    note(f"The first rule that is true decides. Agreement with the forest, held out: {summary.fidelity_:.1%}")


def rules_table(rules: Sequence[Rule], style: str = "ascii") -> Table:
    """A row for each rule. Those of a numeric target have no lift."""
    table: dict[str, Any] = {"rule": range(len(rules))}
    for name in ("prediction", "support", "confidence", "lift")[: 3 if rules[0].lift is None else 4]:
        table[name] = [getattr(rule, name) for rule in rules]
    formulas = [rule.formula for rule in rules]
    table["formula"] = [str(own) if style == "ascii" else getattr(own, style)() for own in formulas]
    return Table.of(table)
