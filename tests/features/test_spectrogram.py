import numpy as np
import pytest
from scipy import signal
from sklearn.pipeline import make_pipeline

import modalsym as ms

NOISE = np.random.default_rng(0).normal(size=(3, 2, 100))


@pytest.mark.parametrize("length", [20, 25])
def test_powers_are_those_of_scipys_older_routine(length):
    frequencies, times, density = signal.spectrogram(NOISE, 50, "hann", length, length - 7)
    X = ms.Spectrogram(50, length=length, hop=7).fit_transform(ms.Dataset(NOISE, ["Cz", "Pz"]))
    np.testing.assert_allclose(np.asarray(X), density.reshape(X.shape) * 50 / length)
    assert X.variables[-2] == f"Pz/{frequencies[-2]:g}Hz"
    assert X.axes[0].position(3) == pytest.approx(times[3])
    bands = ms.Spectrogram(50, length=length, hop=7, bands=[0, 10, 25]).fit_transform(NOISE)
    assert bands.variables[:2] == ("x0/0-10Hz", "x0/10-25Hz")
    expected = density[:, 0, frequencies >= 10].sum(axis=1) * 50 / length
    np.testing.assert_allclose(np.asarray(bands)[:, 1], expected)


def test_unequal_lengths_gaps_and_flat_channels():
    short = NOISE[1, :, :45].copy()
    short[0, 25], short[1] = np.nan, 3
    X = ms.Spectrogram(length=20, hop=10, bands=1, log=True).fit_transform([NOISE[0], short])
    assert X.shapes.tolist() == [[9], [3]]
    assert np.isnan(X.instance(1)).tolist() == [[False, True, True], [True] * 3]


def test_the_selector_finds_the_electrode_and_the_band():
    values, y = np.random.default_rng(0).normal(size=(40, 2, 256)), np.arange(40) % 2
    values[y == 1, 1] += np.sin(2 * np.pi * 10 * np.arange(256) / 125)
    trials = ms.Dataset(values, ["Cz", "Oz"], axes=[ms.Axis(spacing=8, unit="ms")])
    selector = ms.FeatureSelector(None, supervised=("fisher", 2), parts=("electrode", "band"))
    pipeline = make_pipeline(
        ms.Spectrogram(bands={"theta": (4, 8), "alpha": (8, 13), "beta": (13, 30)}), selector
    )
    pipeline.fit(trials, y)
    assert selector.aggregate(["electrode", "band"])["count"].head(1).to_dict() == {("Oz", "alpha"): 2}
    assert all("Oz/alpha" in name for name in pipeline.get_feature_names_out())


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, NOISE[0], "takes series"),
        ({"length": 128}, NOISE, "too few"),
        ({"hop": 0}, NOISE, "hop from 1"),
        ({"bands": {"alpha": (8, 13)}}, NOISE, "alpha holds none"),
    ],
)
def test_mistakes(options, X, message):
    with pytest.raises(ms.DataError, match=message):
        ms.Spectrogram(**options).fit(X)
