"""Predict each instance with a saved model, and score the result if the data has labels.

modalsym predict model.json new.csv -o predictions.csv
modalsym predict selector.json new.csv --csv        # a selector gives its columns
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from modalsym.cli import inputs
from modalsym.cli.output import add_output_options, check_output, emit, note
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
    import pandas as pd

    import modalsym as ms
    from modalsym.trees import scoring

    check_output(args.output, args.model, *inputs.data_files(args))
    model = ms.load(args.model)
    if args.proba and not hasattr(model, "predict_proba"):
        raise ModalsymError(f"--proba does not apply: a {type(model).__name__} gives no probabilities.")
    record = inputs.read_data(args.data, args, model)
    table = pd.DataFrame(inputs.instance_names(record))
    if not hasattr(model, "predict"):
        emit(args, "instances", pd.concat([table, _transformed(model, record)], axis=1))
        return
    table["prediction"] = predicted = model.predict(record.data)
    if record.labels is not None:
        table["label"] = record.labels
    if hasattr(model, "apply") and not hasattr(model, "estimators_"):
        table["rule"] = model.apply(record.data)
    if args.proba:
        names = [f"p({label})" for label in model.classes_.tolist()]
        table = pd.concat([table, pd.DataFrame(model.predict_proba(record.data), columns=names)], axis=1)
    scores = None if record.labels is None else scoring.score(model, record.labels, predicted)
    emit(args, "predictions", table, **({"scores": scores_json(scores)} if scores else {}))
    if scores:
        note(scores_text({"this data": scores}))


def _transformed(model: Any, record: Record) -> Any:
    import numpy as np
    import pandas as pd

    values = np.asarray(model.transform(record.data))
    if values.ndim != 2:
        raise ModalsymError(f"A {type(model).__name__} gives series and not a table. Use it from Python.")
    return pd.DataFrame(values, columns=model.get_feature_names_out())
