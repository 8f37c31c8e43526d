"""Learn a model from labelled data, score it, and save it.

modalsym train NATOPS_TRAIN.ts --test NATOPS_TEST.ts
modalsym train trials.csv --groups subject --cv 5 --model forest -o model.json
"""

from __future__ import annotations

import argparse
import time
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs, spellings
from modalsym.cli.formats import json_text, printable, table_text
from modalsym.cli.learners import add_learner_options, build_model
from modalsym.cli.output import add_output_options, announcing_compilation, note
from modalsym.cli.rules import rules_table
from modalsym.cli.scores import confusion_text, scores_json, scores_text
from modalsym.errors import ModalsymError

if TYPE_CHECKING:
    from modalsym.io.record import Record
    from modalsym.trees.scoring import Scores

#: A larger tree's rules would bury its scores. `modalsym rules` prints them.
_MOST_RULES = 30
_LARGEST_CONFUSION = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=inputs.DATA_HELP)
    parser.add_argument("-o", "--output", metavar="MODEL", help="save the model in this JSON file")
    scoring = parser.add_argument_group("scoring")
    scoring.add_argument("--test", metavar="DATA", help="score on this data too")
    scoring.add_argument("--test-label", metavar="NAME", help="its labels, where they are not at --label")
    scoring.add_argument("--cv", type=spellings.count, metavar="K", help="cross-validate in K folds")
    add_learner_options(parser)
    inputs.add_reading_options(parser)
    add_output_options(parser, table=False)


def run(args: argparse.Namespace) -> None:
    test_labels = args.test_label if inputs.names_a_file(args.test_label) else None
    inputs.check_files(args, {"-o": args.output}, args.test, test_labels)
    if args.test_label and not args.test:
        raise ModalsymError("--test-label names the labels of --test. Give that too.")
    record = inputs.read_data(args.data, args)
    inputs.labels_of(record, args.data)
    # A mistake in the test data or the folds should show before the long part.
    _train(args, record, _read_test(args, record) if args.test else None)


@announcing_compilation()
def _train(args: argparse.Namespace, record: Record, test: Record | None) -> None:
    import modalsym as ms
    from modalsym.trees import scoring

    labels = inputs.labels_of(record, args.data)
    model = build_model(args, inputs.is_regression(record, args.task), record.data.d)
    folds = args.cv and scoring.folds(model, record.data, labels, record.groups, args.cv, args.random_state)

    started = time.perf_counter()
    scoring.fit(model, record.data, labels, record.groups)
    note(f"Fitted a {type(model).__name__} in {time.perf_counter() - started:.1f} s")
    if args.output:
        model.read_options_ = inputs.lasting_options(args)
        ms.save(model, args.output)
        note(f"Saved it as {args.output}")

    scores = {"training": scoring.evaluate(model, record.data, labels)}
    if hasattr(model, "oob_score_") and (out_of_bag := scoring.out_of_bag(model, labels)):
        scores["out of bag"] = out_of_bag
    if folds:
        from tqdm import tqdm

        progress = tqdm(folds, unit="fold", delay=1, disable=None, leave=False)
        pooled = scoring.cross_validate(model, record.data, labels, record.groups, progress)
        scores["cross-validation"] = pooled
    if test:
        scores["test"] = scoring.evaluate(model, test.data, test.labels)
    if args.json:
        print(json_text(_document(model, scores)), end="")
    else:
        print("\n\n".join(_sections(model, scores)))
    if len(scores) == 1:
        note("\nA score on the training data flatters a model. --cv 5 or --test DATA gives a fair one.")


def _read_test(args: argparse.Namespace, training: Record) -> Record:
    from modalsym.data.schema import Schema

    schema = Schema.of(training.data)
    if inputs.names_a_file(args.label) and not args.test_label:
        raise ModalsymError(f"{args.label} labels the training data. Name the test's with --test-label.")
    options = dict.fromkeys(name for name in ("id", "groups") if inputs.names_a_file(getattr(args, name)))
    options["label"] = args.test_label or args.label
    test = inputs.read_data(args.test, args, schema, **options)
    inputs.labels_of(test, args.test)
    schema.align(test.data)
    return test


def _sections(model: Any, scores: dict[str, Scores]) -> list[str]:
    import modalsym as ms

    sections = []
    if hasattr(model, "tree_"):
        sections.append("\n".join(map(printable, ms.export_text(model).rstrip().split("\n"))))
        if model.get_n_leaves() <= _MOST_RULES:
            sections.append(table_text(rules_table(model.rules_)))
    elif hasattr(model, "importances"):
        sections.append(table_text(model.importances().head(10).reset_index()))
    elif hasattr(model, "rules_"):
        sections.append(table_text(rules_table(model.rules_)))
    elif hasattr(model, "get_feature_names_out"):
        sections.append("\n".join(["Selected:", *map(printable, model.get_feature_names_out())]))
    sections.append(scores_text(scores))
    name, last = list(scores.items())[-1]
    if last.confusion is not None and len(last.confusion) <= _LARGEST_CONFUSION:
        sections.append(f"Confusion matrix ({name})\n{confusion_text(last)}")
    return sections


def _document(model: Any, scores: dict[str, Scores]) -> dict[str, Any]:
    document: dict[str, Any] = {"model": type(model).__name__}
    document["scores"] = {name: scores_json(own) for name, own in scores.items()}
    if not hasattr(model, "n_estimators") and hasattr(model, "rules_"):
        document["rules"] = rules_table(model.rules_)
    if hasattr(model, "importances"):
        document["importances"] = model.importances().reset_index()
    return document
