"""The method of the EEG study of Cavina et al., on the trials of 20 subjects, half of them alcoholic.

    python examples/eeg.py DATA [OUTPUT]

DATA holds eeg/uci_alcoholism_eegkitdata.npz, recorded by H. Begleiter; the subset is N. Helwig's. The
paper's own recordings are other ones. The plots are written to OUTPUT.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score

import modalsym as ms


def main(data, output):
    stored = np.load(data / "eeg" / "uci_alcoholism_eegkitdata.npz")
    trials = ms.Dataset(stored["X"], stored["channels"], axes=[ms.Axis(spacing=1 / 256, unit="s")])
    y, subjects = stored["y"], stored["subject"]

    # 40 bands of 2 Hz. The spectrogram learns nothing from the values, so it may come before the split.
    X = ms.Spectrogram(length=128, hop=8, bands=np.arange(1, 83, 2), log=True).fit_transform(trials)
    selector = ms.FeatureSelector(
        windows=ms.SlidingWindows(5, overlap=0.05),
        features=("mean", "max", "min"),
        unsupervised=("variance", 960),
        supervised=("mutual_info", 10),
        parts=("electrode", "band"),
    ).fit(X, y, groups=subjects)
    print(f"{X}: {len(selector.scores_):,} columns")
    for by in ("electrode", "band", "window", "feature"):
        print(selector.aggregate(by).query("count > 0").round(3), end="\n\n")
    ms.plot_selection(selector).savefig(output / "eeg_selection.png")

    by_subject = selector.validation_["passed"].sum()
    by_trial = selector.set_params(validation="paper").fit(X, y).validation_["passed"].sum()
    print(f"Of 10 columns, {by_subject} pass with the subject as the unit, and {by_trial} the paper's test.")

    # The selector is fitted inside each fold. A split by trial lets the forest recognise the subjects.
    forest = ms.ModalForestClassifier(features=selector.set_params(validation=None), random_state=0)
    for unit, splitter, groups in (
        ("subject", StratifiedGroupKFold, subjects),
        ("trial", StratifiedKFold, None),
    ):
        scores = cross_val_score(forest, X, y, groups=groups, cv=splitter(5, shuffle=True, random_state=0))
        print(f"Accuracy of a forest on the selected features, split by {unit}: {scores.mean():.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=Path())
    main(**vars(parser.parse_args()))
