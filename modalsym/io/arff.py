"""Weka's `.arff` format: flat, or with the series of an instance in one relational attribute."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from modalsym.data.columns import refuse_missing
from modalsym.data.conversion import Converted
from modalsym.data.dataset import Dataset
from modalsym.data.labels import text_array
from modalsym.data.layouts import arrange
from modalsym.data.names import role_of
from modalsym.data.options import option, quoted
from modalsym.data.roles import find_columns
from modalsym.data.series import without_padding
from modalsym.errors import DataError
from modalsym.io.column_types import typed_frame
from modalsym.io.frames import as_record
from modalsym.io.record import Options, Record
from modalsym.io.series_text import Runs, content_lines, declared_labels

_QUOTED = r"""'[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+\""""
_FIELD = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,]*+)\s*+(,|$)""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_NUMERIC = ("numeric", "real", "integer")
Lines = Iterator[tuple[int, str]]


@dataclass
class _Attribute:
    name: str
    kind: str
    classes: list[str] = field(default_factory=list)
    #: The attributes inside a relational one.
    parts: list[str] = field(default_factory=list)


def read_arff(path: Path, options: Options) -> Record:
    lines = content_lines(path, options)
    attributes = _header(lines)
    names = [attribute.name for attribute in attributes]
    relational = [attribute for attribute in attributes if attribute.kind == "relational"]
    if len(relational) > 1:
        raise DataError("Only one relational attribute is read, with a row in it for each variable.")
    label = _label(attributes, options)
    numbers, rows, runs = [], [], Runs("\n")
    for number, line in lines:
        if line.startswith("{"):
            raise DataError(
                f"Line {number} is in the sparse form of ARFF, which is not read. Save it as dense."
            )
        cells = _fields(line, number)
        if len(cells) != len(attributes):
            raise DataError(f"Line {number} has {len(cells)} values for {len(attributes)} attributes.")
        if relational:
            at = names.index(relational[0].name)
            runs.add(number, cells[at].rstrip("\n"))
            cells[at] = ""
        numbers.append(number)
        rows.append(cells)
    if not rows:
        raise DataError("There is no instance after @data.")
    columns = list(zip(*rows, strict=True))
    kept = [index for index, attribute in enumerate(attributes) if attribute is not label]
    frame = typed_frame(
        [names[index] for index in kept],
        [pa.array(columns[index], pa.string()) for index in kept],
        pd.Index(numbers, name="line"),
        replace(options, decimal="."),
    )
    options = replace(options, label=None)
    record = _relational(runs, relational[0], frame, options) if relational else _flat(frame, options)
    if label is None:
        return record
    if len(record.data) != len(rows):
        raise DataError(f"Each line of an ARFF file is one instance. Pass {option('layout', 'plain')}.")
    numeric = label.kind in _NUMERIC
    texts = columns[names.index(label.name)]
    labels = declared_labels(texts, numbers, None if numeric else label.classes, options)
    return record._replace(labels=labels, numeric_target=numeric, label_name=label.name)


def _flat(frame: pd.DataFrame, options: Options) -> Record:
    arranged = arrange(frame, options, options.expected, guess_label=False)
    # Attribute numbers such as att1 only count the points, and say nothing of time.
    return as_record(arranged._replace(converted=arranged.converted._replace(grids=None)), options)


def _relational(runs: Runs, attribute: _Attribute, others: pd.DataFrame, options: Options) -> Record:
    values, lengths, counts = runs.finish()
    width = len(attribute.parts)
    if (lengths != width).any():
        line = np.repeat(runs.lines, counts)[(lengths != width).argmax()]
        raise DataError(
            f"Line {line} has a series without the {width} values that {attribute.name!r} declares."
        )
    if len({_stem(name) for name in attribute.parts}) > 1:  # as Weka has it: a row per point
        bags = np.split(values.reshape(-1, width), np.cumsum(counts)[:-1])
        converted = Converted([bag.T for bag in bags], attribute.parts)
    else:
        converted = Converted(without_padding(values.reshape(-1, runs.same_width(counts), width)))
    names = list(others.columns)
    ids = find_columns(options.id, names) or [name for name in names if role_of(name) == "id"]
    groups = find_columns(options.groups, names)
    used = {attribute.name, *ids, *groups, *find_columns(options.ignore, names)}
    if unused := [name for name in names if name not in used]:
        raise DataError(
            f"The attributes {quoted(unused)} are not series. Leave them out with {option('ignore')}."
        )
    for own, role in ((ids, "id"), (groups, "group")):
        if own:
            refuse_missing(others[own[0]], role)
    id_texts, group_texts = (text_array(others[own[0]]) if own else None for own in (ids, groups))
    return Record(Dataset(converted), None, id_texts, group_texts)


def _stem(name: str) -> str:
    return name.rstrip("0123456789")


def _label(attributes: list[_Attribute], options: Options) -> _Attribute | None:
    """The attribute that is named so, or else the last, as in Weka, unless it is plainly a variable."""
    by_name = {attribute.name: attribute for attribute in attributes}
    if named := find_columns(options.label, list(by_name), strict=options.expected is None):
        return by_name[named[0]]
    for attribute in reversed(attributes):
        if role_of(attribute.name) == "label":
            return attribute
    *others, last = attributes
    variables = [
        *find_columns(options.variables, list(by_name)),
        *(options.expected.variables if options.expected else ()),
    ]
    continues = others and last.kind in _NUMERIC and _stem(last.name) == _stem(others[-1].name)
    return None if not others or continues or last.name in variables or last.parts else last


def _header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    parent = None
    for number, line in lines:
        tag = line.split(maxsplit=1)[0].lower()
        if tag == "@data":
            if not attributes or len({attribute.name for attribute in attributes}) < len(attributes):
                raise DataError("The header needs @attribute lines, each with a name of its own.")
            return attributes
        if tag == "@end":
            parent = None
        elif match := _ATTRIBUTE.fullmatch(line):
            name, kind = _unquote(match[1]), match[2]
            if parent:
                parent.parts.append(name)
            elif kind.startswith("{"):
                attributes.append(_Attribute(name, "nominal", _fields(kind[1:].rpartition("}")[0], number)))
            else:
                attributes.append(_Attribute(name, kind.split()[0].lower()))
                parent = attributes[-1] if attributes[-1].kind == "relational" else None
        elif tag != "@relation":
            raise DataError(f"Line {number} begins {quoted([line])} where a header line or @data should be.")
    raise DataError("There is no line @data.")


def _fields(line: str, number: int) -> list[str]:
    if "'" not in line and '"' not in line:
        return [cell.strip() for cell in line.split(",")]
    cells, at = [], 0
    while match := _FIELD.match(line, at):
        cells.append(_unquote(match[1].strip()))
        if not match[2]:
            return cells
        at = match.end()
    raise DataError(f"Line {number} has a quote that is not closed where its value ends.")


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"":
        return text
    return re.sub(r"\\(.)", lambda match: {"n": "\n", "t": "\t", "r": ""}.get(match[1], match[1]), text[1:-1])
