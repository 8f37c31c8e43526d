"""What a user can say about the columns of a table, and how messages name these options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from modalsym.errors import DataError, unknown_name

Names = str | Sequence[str] | None
CHOICES = {"layout": ("long", "wide", "plain", "ucr"), "gaps": ("refuse", "fill", "ignore")}


@dataclass(frozen=True)
class TableOptions:
    label: str | None = None
    id: Names = None
    time: Names = None
    groups: str | None = None
    variables: Names = None
    ignore: Names = None
    layout: str | None = None
    gaps: str = "refuse"
    dayfirst: bool | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise DataError(unknown_name(name, str(getattr(self, name)), choices))


class Expected(NamedTuple):
    """What a fitted model knows, which settles what the table alone leaves open."""

    d: int
    #: Empty if the model's variables have no names.
    variables: tuple[str, ...] = ()


def flag(name: str) -> str:
    """An option as the command spells it."""
    return "--" + name.replace("_", "-")


def option(name: str, value: object = ...) -> str:
    """An option as Python and the command spell it.

    >>> option("layout", "long"), option("label"), option("dayfirst", False)
    ("layout='long' (--layout long)", 'label= (--label)', 'dayfirst=False (--no-dayfirst)')
    """
    if value is ...:
        return f"{name}= ({flag(name)})"
    if isinstance(value, bool):
        return f"{name}={value} ({flag(name if value else 'no_' + name)})"
    return f"{name}={value!r} ({flag(name)} {value})"


def quoted(names: Sequence[object]) -> str:
    """A few names, for a message."""
    return ", ".join(repr(str(name)[:60]) for name in names[:5]) + (", ..." if len(names) > 5 else "")
