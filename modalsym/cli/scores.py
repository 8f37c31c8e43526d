"""`Scores` as a command shows them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from modalsym.cli.formats import Table, table_text

if TYPE_CHECKING:
    from modalsym.trees.scoring import Scores


def scores_text(scores: Mapping[str, Scores]) -> str:
    """A row for each set of instances."""
    rows = [{"on": name, "instances": own.count, **own.metrics} for name, own in scores.items()]
    table = Table.of_rows(rows)
    return table_text(Table([name.replace("_", " ") for name in table.names], table.columns))


def confusion_text(scores: Scores) -> str:
    assert scores.confusion is not None
    table = scores.confusion.rename(index=str, columns=str)
    return table_text(table.reset_index(names="true \\ predicted", allow_duplicates=True))


def scores_json(scores: Scores) -> dict[str, Any]:
    document: dict[str, Any] = {"instances": scores.count, **scores.metrics}
    if scores.confusion is not None:
        document["confusion"] = {"classes": scores.confusion.index, "counts": scores.confusion.to_numpy()}
    return document
