"""The exceptions that a user's mistake can raise."""

import difflib
from collections.abc import Iterable


class ModalsymError(ValueError):
    """Base of every error that bad input raises. The command prints these without a traceback.

    >>> issubclass(DataError, ModalsymError)
    True
    """


class FormulaError(ModalsymError):
    """A formula cannot be read, or does not fit the data.

    >>> import modalsym as ms
    >>> ms.parse("<EQ>p")
    Traceback (most recent call last):
    modalsym.errors.FormulaError: ...
    """


class DataError(ModalsymError):
    """Data cannot be read, or does not fit the model.

    >>> import modalsym as ms
    >>> ms.Dataset([[float("inf")]])
    Traceback (most recent call last):
    modalsym.errors.DataError: ...
    """


class LimitError(ModalsymError):
    """The input is past a stated limit.

    >>> import modalsym as ms
    >>> ms.parse("!" * 1000 + "p")
    Traceback (most recent call last):
    modalsym.errors.LimitError: ...
    """


class ModelFileError(ModalsymError):
    """A saved model is damaged, newer than this release, or needs a function that is not registered.

    >>> issubclass(ModelFileError, ValueError)
    True
    """


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """A message for a name that is not among `known`, with the nearest one."""
    known = list(known)
    by_folded = {option.casefold(): option for option in reversed(known)}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.4)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(known[:30]) + (", ..." if len(known) > 30 else "")
    return f"Unknown {kind} {name!r}.{hint} Known: {listed or 'none'}."
