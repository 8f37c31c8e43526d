"""Predict each instance with a saved model, and score the result if the data has labels.

modalsym predict model.json new.csv -o predictions.csv
modalsym predict selector.json new.csv --csv        # a selector gives its columns
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs
from modalsym.cli.formats import Table
from modalsym.cli.output import add_output_options, announcing_compilation, emit, note
from modalsym.cli.scores import scores_json, scores_text
from modalsym.errors import ModalsymError

if TYPE_CHECKING:
    from modalsym.io.record import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    parser.add_argument("data", metavar="DATA", help=inputs.DATA_HELP)
    parser.add_argument("--proba", action="store_true", help="add the probability of each class")
    inputs.add_reading_options(parser)
    add_output_options(parser)


def run(args: argparse.Namespace) -> None:
    inputs.check_files(args, {"-o": args.output}, args.model)
    _predict(args)


@announcing_compilation()
def _predict(args: argparse.Namespace) -> None:
    import modalsym as ms
    from modalsym.trees import scoring

    model = ms.load(args.model)
    if args.proba and not hasattr(model, "predict_proba"):
        raise ModalsymError(f"--proba does not apply: a {type(model).__name__} gives no probabilities.")
    record = inputs.read_for_model(args, model)
    table = inputs.instance_names(record)
    if not hasattr(model, "predict"):
        emit(args, "instances", transformed(model, record, table))
        return
    table["prediction"] = predicted = model.predict(record.data)
    if record.labels is not None:
        table["label"] = record.labels
    if hasattr(model, "apply") and not hasattr(model, "estimators_"):
        table["rule"] = model.apply(record.data)
    if args.proba:
        names = [f"p({label})" for label in model.classes_.tolist()]
        table |= zip(names, model.predict_proba(record.data).T, strict=True)
    scores = None if record.labels is None else scoring.score(model, record.labels, predicted)
    emit(args, "predictions", table, **({"scores": scores_json(scores)} if scores else {}))
    if scores:
        note(scores_text({"this data": scores}))


def transformed(selector: Any, record: Record, about: dict[str, Any]) -> Table:
    """A selector's columns for each instance, after the columns `about` it, whose names they may share."""
    import numpy as np

    values = np.asarray(selector.transform(record.data))
    if values.ndim != 2:
        raise ModalsymError(f"A {type(selector).__name__} gives series and not a table. Use it from Python.")
    return Table.of_columns([*about.items(), *zip(selector.get_feature_names_out(), values.T, strict=True)])
