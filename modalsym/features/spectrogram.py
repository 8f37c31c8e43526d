"""A spectrogram as variables: each channel becomes a series of power for each band of frequency."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.signal import ShortTimeFFT, get_window
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from modalsym.data.dataset import Axis, Dataset, as_dataset
from modalsym.data.distributed import map_instances
from modalsym.data.limits import check_size
from modalsym.data.schema import Schema
from modalsym.errors import DataError
from modalsym.runtime.threads import chunks, in_threads

_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "min": 60.0, "h": 3600.0}
_CHUNK_VALUES = 1 << 20


class Spectrogram(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turn each channel into a variable per band, named `channel/band`, by SciPy's short-time FFT.

    A point of the result is the power in a band over one window, less the window's mean. Only whole
    windows are used, and one that holds a missing point is missing.

    Parameters
    ----------
    rate
        Points per second. By default that of the data's axis; without one, frequencies are in cycles
        per point.
    length, hop
        The points in a window, and from one window to the next. By default a quarter of the shortest
        series, at most 256, and half of `length`.
    bands
        `{"alpha": (8, 13), ...}`, a list of edges, or a count of equal bands. A band holds its lower
        edge and not its upper one. By default each frequency of the FFT is a band.
    window
        The taper, as `scipy.signal.get_window` takes it.
    log
        Give decibels. A window with no power in a band then has no value there.

    >>> wave = np.sin(2 * np.pi * 10 * np.arange(256) / 128)
    >>> bands = {"alpha": (8, 13), "beta": (13, 30)}
    >>> X = Spectrogram(128, length=128, bands=bands).fit_transform(Dataset([[wave]], ["Cz"]))
    >>> X.variables, X.instance(0).round(2).tolist()
    (('Cz/alpha', 'Cz/beta'), [[0.5, 0.5, 0.5], [0.0, 0.0, 0.0]])
    """

    def __init__(
        self,
        rate: float | None = None,
        *,
        length: int | None = None,
        hop: int | None = None,
        bands: Any = None,
        window: Any = "hann",
        log: bool = False,
    ) -> None:
        self.rate, self.length, self.hop = rate, length, hop
        self.bands, self.window, self.log = bands, window, log

    def fit(self, X: Any, y: Any = None) -> "Spectrogram":
        data = as_dataset(X)
        if data.d != 1 or not len(data):
            raise DataError(f"A spectrogram takes series, (instances, channels, points), and got {data!r}.")
        self.schema_, axis = Schema.of(data), data.axes[0]
        if self.rate is not None:
            self.rate_, self.unit_ = self.rate, "s"
        elif axis and axis.unit in _SECONDS:
            self.rate_, self.unit_ = 1 / (axis.spacing * _SECONDS[axis.unit]), "s"
        else:
            self.rate_, self.unit_ = (1 / axis.spacing, axis.unit) if axis else (1.0, "")
        self.length_ = int(np.clip(data.shapes.min() // 4, 4, 256)) if self.length is None else self.length
        self.hop_ = max(1, self.length_ // 2) if self.hop is None else self.hop
        whole = all(isinstance(count, int | np.integer) for count in (self.length_, self.hop_))
        if not (whole and self.rate_ > 0 and self.length_ > 1 and self.hop_ > 0):
            raise DataError(
                "A spectrogram needs a rate above 0, and a whole length from 2 and hop from 1. Got "
                f"{self.rate_}, {self.length_} and {self.hop_}."
            )
        self._require_length(data)
        #: For each band's name, the first of its frequencies and the one after its last, as indices.
        self.bands_ = self._bins()
        return self

    def _bins(self) -> dict[str, tuple[int, int]]:
        spacing, top, bands = self.rate_ / self.length_, self.rate_ / 2, self.bands
        frequencies, unit = np.arange(self.length_ // 2 + 1) * spacing, "Hz" * (self.unit_ == "s")
        if bands is None:
            return {f"{value:g}{unit}": (index, index + 1) for index, value in enumerate(frequencies)}
        if not isinstance(bands, Mapping):
            edges = np.linspace(0, top, max(0, bands) + 1) if np.ndim(bands) == 0 else np.array(bands, float)
            pairs = edges if edges.ndim == 2 else zip(edges, edges[1:], strict=False)
            bands = {f"{low:g}-{high:g}{unit}": (low, high) for low, high in pairs}
        bins = {}
        for name, (low, high) in bands.items():
            first, stop = np.searchsorted(frequencies, np.array([low, high]) - 1e-6 * spacing).tolist()
            bins[str(name)] = first, len(frequencies) if high >= top else stop
            if first >= bins[str(name)][1]:
                raise DataError(
                    f"The band {name} holds none of the frequencies, which run to {top:g}{unit} in steps "
                    f"of {spacing:g}. Check `rate`, or give a greater `length`."
                )
        if not bins:
            raise DataError(f"bands={self.bands!r} makes no band.")
        return bins

    def _require_length(self, data: Dataset) -> None:
        for row in np.flatnonzero(data.shapes[:, 0] < self.length_)[:1]:
            raise DataError(
                f"Instance {row} has {data.shapes[row, 0]} points, too few for a window of {self.length_}."
            )

    def transform(self, X: Any) -> Dataset:
        check_is_fitted(self)
        data = self.schema_.align(X, "the spectrogram")
        self._require_length(data)
        names, counts = self.get_feature_names_out(), self._count(data.shapes[:, 0])
        check_size(8.0 * len(names) * counts.sum(), "The spectrogram")
        if data.ragged:
            values: Any = [self._powers(data[[row]])[0] for row in range(len(data))]
        else:
            values = map_instances(self._powers, data)
        axis = Axis(self.length_ / 2 / self.rate_, self.hop_ / self.rate_, self.unit_)
        return Dataset(values, list(names), axes=[axis])

    def _count(self, points: Any) -> Any:
        return (points - self.length_) // self.hop_ + 1

    def _powers(self, data: Dataset) -> np.ndarray:
        taper = get_window(self.window, self.length_)
        fft = ShortTimeFFT(taper, self.hop_, self.rate_, fft_mode="onesided2X", scale_to="psd")
        variables, count = list(map(data.index_of, self.schema_.variables)), self._count(data.shape[2])
        powers = np.empty((len(data), len(variables), len(self.bands_), count))

        def fill(rows: slice) -> None:
            points = data.block(rows, variables)
            density = fft.spectrogram(points, detr="constant", p0=0, p1=count, k_offset=fft.m_num_mid)
            for band, (first, stop) in enumerate(self.bands_.values()):
                powers[rows, :, band] = density[:, :, first:stop].sum(axis=2) * fft.delta_f
            if self.log:
                powers[rows] = 10 * np.log10(np.where(powers[rows] > 0, powers[rows], np.nan))

        in_threads(fill, chunks(len(data), _CHUNK_VALUES // (len(variables) * count * self.length_)))
        return powers.reshape(len(data), -1, count)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The variables of the result."""
        channels = self.schema_.variables if input_features is None else input_features
        return np.array([f"{channel}/{band}" for channel in channels for band in self.bands_], object)
