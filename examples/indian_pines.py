"""The Indian Pines study of Cavina et al., then a tree on the selected features and its land-cover map.

    python examples/indian_pines.py DATA [OUTPUT]

DATA holds images/Indian_pines_corrected.npy and images/Indian_pines_gt.npy, the scene of Baumgardner,
Biehl and Landgrebe (CC BY 3.0). The pictures are written to OUTPUT.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import modalsym as ms

BANDS = [f"band{number}" for number in range(1, 201)]


def sample_of_the_paper(cube, labels, seed=0):
    """100 patches of each class, drawn with replacement from the classes that have fewer.

    The draw matters a little: six seeds gave 45 to 46%, and 137 to 140 columns.
    """
    X, y = ms.patches(cube, labels, size=5, variables=BANDS, border="drop")
    rng, classes = np.random.default_rng(seed), [np.flatnonzero(y == label) for label in np.unique(y)]
    rows = np.concatenate([rng.choice(own, 100, replace=len(own) < 100) for own in classes])
    return X[rows], y[rows]


def paper_selector():
    return ms.FeatureSelector(
        windows=[np.s_[1:4, 1:4], np.s_[0:5, 0:5]],
        features=("mean", "max", "min"),
        scaling=None,
        unsupervised=("variance", 0.1),
        supervised=("mutual_info", 12),
        validation="paper",
    )


def beside_the_paper(selector):
    variances = np.sort(selector.scores_["unsupervised"])[::-1]
    shares = np.cumsum(variances) / variances.sum()
    bands = sorted(BANDS.index(name) + 1 for name in selector.scores_.query("selected")["variable"])
    passed = selector.validation_.groupby("column")["passed"].any()

    def commonest(key):
        counts = selector.aggregate(key)["count"]
        return f"{counts.index[0]} ({counts.iloc[0]} of {counts.sum()})"

    figures = {
        "columns": ("1200", len(shares)),
        "variance in the best 120": ("46%", f"{shares[119]:.0%}"),
        "columns that hold half": ("138", np.searchsorted(shares, 0.5) + 1),
        "selected bands": ("21 to 36", f"{bands[0]} to {bands[-1]}"),
        "commonest function": ("max", commonest("feature")),
        "commonest window": ("1:4, 1:4", commonest("window")),
        "pass validation": ("10 of 10", f"{passed.sum()} of {len(passed)}"),
    }
    return pd.DataFrame(figures, index=["paper", "here"]).T


def draw_maps(labels, predicted):
    figure = Figure((10, 4.6), layout="constrained")
    panels = {"ground truth": np.ma.masked_equal(labels, 0), "the tree's prediction": predicted}
    for ax, (title, classes) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        image = ax.imshow(classes, cmap="tab20", vmin=0.5, vmax=20.5, interpolation="nearest")
        ax.set(title=title, xticks=[], yticks=[])
    figure.colorbar(image, ax=figure.axes, label="class", boundaries=np.arange(17) + 0.5, ticks=range(1, 17))
    return figure


def main(data, output):
    cube, labels = (np.load(data / "images" / f"Indian_pines_{name}.npy") for name in ("corrected", "gt"))
    selector = paper_selector().fit(*sample_of_the_paper(cube, labels))
    print(beside_the_paper(selector))
    ms.plot_selection(selector).savefig(output / "indian_pines_selection.png")

    # Neighbouring patches share most of their pixels, so a random split would test on the training data.
    X, y = ms.patches(cube, labels, size=5, variables=BANDS)
    train, test = next(ms.DisjointSplit(4).split(X, y))
    print(f"\nTraining on {len(train)} patches, and testing on {len(test)} that share no pixel with them.")
    # The paper's filters keep adjacent bands, which say much the same. mRMR drops such repeats.
    varied = paper_selector().set_params(
        scaling="column", unsupervised=("variance", 0.5), supervised=("mrmr", 12)
    )
    for name, selector in (("the paper's filters", paper_selector()), ("mRMR", varied)):
        tree = ms.ModalTreeClassifier(features=selector, random_state=0).fit(X[train], y[train])
        print(f"With {name}: {len(tree.rules_)} rules, accuracy {tree.score(X[test], y[test]):.1%}, on")
        print("   ", *tree.selector_.selection_.features)
    print("The last tree's most used rule:", max(tree.rules_, key=lambda rule: rule.support))
    predicted = ms.predict_map(tree, cube, size=5, variables=BANDS)
    draw_maps(labels, predicted).savefig(output / "indian_pines_map.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path, nargs="?", default=Path())
    main(**vars(parser.parse_args()))
