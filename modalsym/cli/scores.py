"""`Scores` as a command shows them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from modalsym.cli.output import table_text

if TYPE_CHECKING:
    from modalsym.trees.scoring import Scores


def scores_text(scores: Mapping[str, Scores]) -> str:
    """A row for each set of instances."""
    import pandas as pd

    rows = [{"on": name, "instances": own.count, **own.metrics} for name, own in scores.items()]
    return table_text(pd.DataFrame(rows).rename(columns=lambda name: name.replace("_", " ")))


def confusion_text(scores: Scores) -> str:
    assert scores.confusion is not None
    table = scores.confusion.rename(index=str, columns=str)
    return table_text(table.reset_index(names="true \\ predicted", allow_duplicates=True))


def scores_json(scores: Scores) -> dict[str, Any]:
    document: dict[str, Any] = {"instances": scores.count, **scores.metrics}
    if scores.confusion is not None:
        document["confusion"] = {"classes": scores.confusion.index, "counts": scores.confusion.to_numpy()}
    return document
