"""Time stamps, as numbers, dates or clock times, turned into the time since each instance began."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from modalsym.data.columns import is_text, numbers, place, refuse_missing
from modalsym.data.names import unit_of, words
from modalsym.data.options import option, quoted
from modalsym.errors import DataError

_CLOCK = r"\d{1,5}:\d\d(:\d\d)?([.,]\d+)?"
_DURATION = r"-?\d{1,5} days? \+?[\d:.]{8,18}|-?\d{1,5}(\.\d+)? ?(us|ms|s|sec|min|h|days?)"


class Elapsed(NamedTuple):
    #: For each row, the time since the first stamp of its instance.
    times: np.ndarray
    #: The first stamp if it is a number that all instances share, and else 0.
    origin: float
    unit: str


def elapsed(stamps: pd.Series, instances: np.ndarray, dayfirst: bool | None) -> Elapsed:
    refuse_missing(stamps, "time")
    if stamps.dtype.kind in "iuf" and "date" in words(str(stamps.name))[:1]:
        stamps = _numbered_dates(stamps)
    if stamps.dtype.kind not in "mM" and not is_text(stamps):
        # Integers are subtracted as they are: float64 cannot hold nanoseconds since 1970.
        values = stamps if stamps.dtype.kind in "iu" else pd.Series(numbers(stamps))
        starts = values.groupby(instances).transform("min")
        origin = float(starts.iloc[0]) if starts.nunique() == 1 else 0.0
        return Elapsed((values - starts).to_numpy(float), origin, unit_of(str(stamps.name)))
    typed = stamps.dtype.kind in "mM"
    readings = [stamps] if typed else _parse(stamps.astype(str).str.strip(), instances, dayfirst)
    first, *others = (_since_start(reading, instances) for reading in readings)
    if any(other.unit != first.unit or (other.times != first.times).any() for other in others):
        row = int((readings[0] != readings[1]).to_numpy().argmax())
        raise DataError(
            f"The date {stamps.iloc[row]!r} in {place(stamps, row)} may have the day or the month first. "
            f"Pass {option('dayfirst', True)} or {option('dayfirst', False)}."
        )
    return first


def _numbered_dates(stamps: pd.Series) -> pd.Series:
    """A date column's 20240131, or a spreadsheet's 45322, as dates. Other numbers are left as they are."""
    if stamps.between(1000_01_01, 2999_12_31).all() and (stamps % 1 == 0).all():
        dates = pd.to_datetime(stamps.astype(int).astype(str), format="%Y%m%d", errors="coerce")
        return dates if dates.notna().all() else stamps
    if stamps.between(20_000, 80_000).all():  # 1954 to 2119
        return pd.to_datetime(stamps, unit="D", origin="1899-12-30").dt.round("ms")
    return stamps


def _since_start(moments: pd.Series, instances: np.ndarray) -> Elapsed:
    def since(values: pd.Series) -> pd.Series:
        return values - values.groupby(instances).transform("min")

    seconds = since(moments).dt.total_seconds().to_numpy(float)
    if moments.dtype.kind == "M" and seconds.any():
        # Months and calendar days differ in length, yet their stamps are evenly spaced.
        local = moments.dt.tz_localize(None)
        dates = local.dt.normalize()
        if not since(local - dates).any():
            if not since(local.dt.day).any() or local.dt.is_month_end.all():
                return Elapsed(since(local.dt.year * 12 + local.dt.month).to_numpy(float), 0.0, "month")
            seconds = since(dates).dt.total_seconds().to_numpy(float)
    return Elapsed(seconds, 0.0, "s")


def _parse(texts: pd.Series, instances: np.ndarray, dayfirst: bool | None) -> list[pd.Series]:
    """Each way in which the whole column can be read."""
    first = texts.iloc[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas remarks on each order of day and month that it tries
        if re.fullmatch(_CLOCK, first):
            readings = [_clock_times(texts, instances)]
        elif re.fullmatch(_DURATION, first):
            readings = [pd.to_timedelta(texts.where(texts.str.fullmatch(_DURATION)), errors="coerce")]
        else:
            year_first = first[:4].isdigit()
            orders = [False] if year_first else [False, True] if dayfirst is None else [dayfirst]
            readings = [_dates(texts, order) for order in orders]
    complete = [reading for reading in readings if reading.notna().all()]
    if not complete:
        row = max(int(reading.isna().to_numpy().argmax()) for reading in readings)
        like = f" written like {quoted([first])}" if row else ""
        raise DataError(f"{quoted([texts.iloc[row]])} in {place(texts, row)} is not a time{like}.")
    return complete


def _clock_times(texts: pd.Series, instances: np.ndarray) -> pd.Series:
    """`10:30` is hours and minutes, and `10:30.5` minutes and seconds."""
    full = texts.str.replace(",", ".").str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
    full = full.str.replace(r"^(\d+:\d\d\.\d+)$", r"0:\1", regex=True)
    times = pd.to_timedelta(full.where(texts.str.fullmatch(_CLOCK)), errors="coerce")
    # Rows that are in order but for a fall of over half a day have passed midnight.
    day = pd.Timedelta(days=1)
    days = (times.groupby(instances).diff() < -day / 2).groupby(instances).cumsum()
    running = times + pd.to_timedelta(days, unit="D")
    return running if running.groupby(instances).is_monotonic_increasing.all() else times


def _dates(texts: pd.Series, dayfirst: bool) -> pd.Series:
    # pandas would take even "now" and "T1" for dates.
    texts = texts.where(texts.str.contains(r"\d\D+\d|\d{4}|\d ?[AaPp][Mm]") & (texts.str.len() < 64), "")
    dates = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
    if pd.isna(dates.iloc[0]):
        # pandas would swap the day and month of just those dates that do not fit the order.
        no_month = r"(?:1[3-9]|[23]\d)[-/.]\d"
        texts = texts.mask(texts.str.match(rf"\d\d?[-/.]{no_month}" if dayfirst else no_month), "")
        try:
            spelling = guess_datetime_format(texts.iloc[0], dayfirst=dayfirst) or "mixed"
            dates = pd.to_datetime(texts, format=spelling, dayfirst=dayfirst, utc=True, errors="coerce")
        except (ValueError, ArithmeticError):
            pass
    return dates
