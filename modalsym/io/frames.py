"""A table, from a file or from Python, as a record."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from modalsym.data.columns import is_text, label_array, place, refuse_missing
from modalsym.data.dataset import Dataset
from modalsym.data.labels import text_array
from modalsym.data.layouts import Arranged, arrange, flatten, join_recordings
from modalsym.data.options import option
from modalsym.data.roles import find_columns
from modalsym.errors import DataError
from modalsym.io.record import Options, Record, Table, has_labels


def table_record(table: Table, options: Options, suffix: str = "") -> Record:
    frame, options = flatten(table.frame, options)
    options = _for_columns(options, list(frame.columns))
    if not table.named and options.layout is None and options.id is None:
        if suffix not in (".tsv", ".txt") or options.label or not _begins_with_classes(frame):
            raise DataError(
                f"The table has no header. Pass {option('layout', 'ucr')} if each row is a label and a "
                f"series, {option('layout', 'wide')} if it is a series, or 'plain' or 'long'; options such "
                f"as {option('label')} then take column numbers, from 1."
            )
        options = replace(options, layout="ucr")
    ucr = options.layout == "ucr"
    if ucr:
        options = replace(options, layout="wide", label=options.label or frame.columns[0])
    record = as_record(arrange(frame, options, options.expected, named=table.named), options)
    if ucr and record.labels is not None and record.labels.dtype.kind == "i":
        # The archive's other formats have their classes as text.
        return record._replace(labels=record.labels.astype(np.str_))
    return record


def recordings_record(tables: Mapping[str, Table], options: Options, guess_label: bool) -> Record:
    """Tables that are one instance each, by name."""
    frame, options = join_recordings({name: table.frame for name, table in tables.items()}, options)
    options = _for_columns(options, list(frame.columns))
    named = next(iter(tables.values())).named
    return as_record(arrange(frame, options, options.expected, named=named, guess_label=guess_label), options)


def as_record(arranged: Arranged, options: Options) -> Record:
    converted, ids, labels, groups = arranged
    if groups is not None:
        refuse_missing(groups, "group")
    record = Record(Dataset(converted), ids=ids, groups=None if groups is None else text_array(groups))
    if labels is None:
        return record
    name = str(labels.name)
    complete = has_labels(labels.isna().to_numpy(), partial(place, labels), options, name)
    return record._replace(labels=label_array(labels) if complete else None, label_name=name)


def _begins_with_classes(frame: pd.DataFrame) -> bool:
    first = frame.iloc[:, 0]
    counts_rows = len(first) > 2 and first.is_unique and first.is_monotonic_increasing
    whole = first.dtype.kind == "f" and bool((first == first.round()).all())
    return frame.shape[1] > 2 and (is_text(first) or (whole and not counts_rows))


def _for_columns(options: Options, columns: list[str]) -> Options:
    """The options less the columns that a model was trained with, and that its new data need not have."""
    if options.expected is None:
        return options
    label, groups, ignore = (
        find_columns(names, columns, strict=False)
        for names in (options.label, options.groups, options.ignore)
    )
    return replace(options, label=next(iter(label), None), groups=next(iter(groups), None), ignore=ignore)
