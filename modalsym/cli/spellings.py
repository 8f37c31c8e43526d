"""How values are written on the command line. Each function is a `type` for argparse."""

import argparse
import re
from typing import Any


def _whole(text: str) -> int:
    if abs(int(text)) >= 10**12:
        raise argparse.ArgumentTypeError(f"{text} is too large")
    return int(text)


def value(text: str) -> Any:
    """An option's text as what it spells: a number, a truth value, none, or else itself.

    >>> [value(text) for text in ("3", "0.5", "None", "false", "sqrt")]
    [3, 0.5, None, False, 'sqrt']
    """
    for kind in (_whole, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def world(text: str) -> tuple[slice, ...]:
    """A world written as slices.

    >>> world("2:5, :3")
    (slice(2, 5, None), slice(None, 3, None))
    """
    try:
        runs = [run.split(":") for run in text.split(",")]
        return tuple(slice(*(_whole(end) if end.strip() else None for end in (a, b))) for a, b in runs)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a slice per axis, as in 2:5,0:3") from None


def count(text: str) -> int:
    """A whole number from 1 up."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return _whole(text)


def counts(text: str) -> Any:
    """A count, or one for each axis, as in 3x2."""
    numbers = tuple(count(part.strip()) for part in text.lower().replace("x", ",").split(","))
    return numbers if len(numbers) > 1 else numbers[0]


def share(text: str) -> Any:
    """A number, or a share written as a percentage."""
    number = value(text.removesuffix("%"))
    if type(number) not in (int, float):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, such as 12, 0.1 or 10%")
    return number / 100 if text.endswith("%") else number


def seed(text: str) -> int:
    """A seed that NumPy takes."""
    if not text.isdecimal() or int(text) >> 32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**32 - 1}")
    return int(text)


def items(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quoted names."""
    found = re.findall(r'(?:"(?:[^"\\]|\\.)*"|\((?:"(?:[^"\\]|\\.)*"|[^)"])*\)|[^,])+', text)
    return [item.strip() for item in found]


def step(text: str) -> Any:
    """`auto`, a step, or one for each axis."""
    steps = tuple(value(part) for part in text.split(","))
    return steps if len(steps) > 1 else steps[0]


def start(text: str) -> Any:
    """A world, or the name of one."""
    return world(text) if ":" in text else text
