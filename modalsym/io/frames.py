"""A table, from a file or from Python, as a record."""

from dataclasses import replace
from typing import cast

import numpy as np

from modalsym.data.columns import is_text
from modalsym.data.layouts import arrange, flatten
from modalsym.data.options import option
from modalsym.data.roles import find_columns
from modalsym.errors import DataError
from modalsym.io.record import Options, Record, as_record
from modalsym.io.sheets import Table


def table_record(table: Table, options: Options, suffix: str = "") -> Record:
    frame, flat_options = flatten(table.frame, options)
    options = for_columns(cast(Options, flat_options), list(frame.columns))
    if not table.named and options.layout is None and options.id is None:
        first = frame.iloc[:, 0]
        counts = len(first) > 2 and first.is_unique and first.is_monotonic_increasing
        classes = is_text(first) or (
            first.dtype.kind == "f" and (first == first.round()).all() and not counts
        )
        if suffix not in (".tsv", ".txt") or options.label or not (classes and frame.shape[1] > 2):
            raise DataError(
                f"The table has no header. Pass {option('layout', 'ucr')} if each row is a label and "
                "a series, "
                f"{option('layout', 'wide')} if it is a series, or 'plain' or 'long'; options such as "
                f"{option('label')} then take column numbers, from 1."
            )
        options = replace(options, layout="ucr")
    ucr = options.layout == "ucr"
    if ucr:
        options = replace(options, layout="wide", label=options.label or frame.columns[0])
    record = as_record(arrange(frame, options, options.expected, named=table.named), options)
    if ucr and record.labels is not None and record.labels.dtype.kind == "i":
        return record._replace(
            labels=record.labels.astype(np.str_)
        )  # as the archive's other formats have them
    return record


def for_columns(options: Options, columns: list[str]) -> Options:
    """The options less the columns that a model was trained with, and that its new data need not have."""
    if options.expected is None:
        return options
    label, groups, ignore = (
        find_columns(names, columns, strict=False)
        for names in (options.label, options.groups, options.ignore)
    )
    return replace(options, label=next(iter(label), None), groups=next(iter(groups), None), ignore=ignore)
