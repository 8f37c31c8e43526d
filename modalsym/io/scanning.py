"""The quick way through runs of short decimals, which is how nearly all archive files are written."""

import numpy as np

from modalsym.runtime.jit import kernel

# Whole numbers up to 2**53 and powers of ten up to 22 are exact in float64, so that their product
# or quotient is the correctly rounded value of the decimal.
_EXACT = 2**53
_POWERS = np.array([float(10**power) for power in range(23)])
_ZERO, _POINT, _MINUS, _PLUS, _COMMA, _UNKNOWN, _E = b"0.-+,?e"
_LOWER_CASE = 0x20


def scan_runs(text: str, separator: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The numbers of runs that each end in `separator`, and the count of numbers at each run's end.

    None if any is spelled in another way, or has more digits than can be converted exactly here.

    >>> scan_runs("1.5,-2e1:?:", ":")
    (array([  1.5, -20. ,   nan]), array([2, 3]))
    """
    characters = np.frombuffer(text.encode(), np.uint8)
    most = len(characters) // 2 + 1
    values, ends = np.empty(most), np.empty(most, np.int64)
    runs = _scan(characters, ord(separator), values, ends) if text.endswith(separator) else 0
    return (values[: ends[runs - 1]].copy(), ends[:runs]) if runs else None


@kernel
def _scan(text: np.ndarray, separator: int, values: np.ndarray, ends: np.ndarray) -> int:
    """The number of runs, or 0. The separator that ends the text stops each inner loop."""
    one = np.uint64(1)  # an unsigned index needs no test for wrapping
    at, count, runs = np.uint64(0), 0, 0
    while at < np.uint64(len(text)):
        if text[at] == _UNKNOWN:
            values[count] = np.nan
            at += one
        else:
            negative = text[at] == _MINUS
            at += np.uint64(negative)
            first, whole, power, marks = at, 0, 0, 0
            while _ZERO <= text[at] <= _ZERO + 9:
                whole = 10 * whole + int(text[at] - _ZERO)
                at += one
            if text[at] == _POINT:
                at += one
                marks = 1
                while _ZERO <= text[at] <= _ZERO + 9:
                    whole = 10 * whole + int(text[at] - _ZERO)
                    power -= 1
                    at += one
            if not 0 < np.int64(at - first) - marks <= 18 or whole > _EXACT:
                return 0
            if text[at] | _LOWER_CASE == _E:
                at += one
                sign = -1 if text[at] == _MINUS else 1
                at += np.uint64(text[at] == _MINUS or text[at] == _PLUS)
                first, exponent = at, 0
                while _ZERO <= text[at] <= _ZERO + 9:
                    exponent = 10 * exponent + int(text[at] - _ZERO)
                    at += one
                if not 0 < np.int64(at - first) <= 3:
                    return 0
                power += sign * exponent
            if abs(power) >= len(_POWERS):
                return 0
            value = whole / _POWERS[-power] if power <= 0 else whole * _POWERS[power]
            values[count] = -value if negative else value
        count += 1
        if text[at] == separator:
            ends[runs] = count
            runs += 1
        elif text[at] != _COMMA:
            return 0
        at += one
    return runs
