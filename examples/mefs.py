"""MEFS on generated images, and beside ReliefF with an entropy tree on Landsat.

python examples/mefs.py [DATA]

DATA holds images/satellite_train.csv and satellite_test.csv: the Statlog Landsat set of A. Srinivasan,
labelled by K. Hall. Without it only the generated images are used.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import modalsym as ms


def touching_specks(count, seed=0, flipped=0.0):
    """5 x 5 images with bright specks in every colour. The class: whether a red one touches the centre."""
    random = np.random.default_rng(seed)
    specks = random.uniform(size=(count, 3, 5, 5)) < 0.08
    touching = specks[:, 0, 1:4, 1:4].sum(axis=(1, 2)) > specks[:, 0, 2, 2]
    X = ms.Dataset(random.uniform(0, 100, specks.shape) + 150 * specks, ["red", "green", "blue"])
    return X, touching ^ (random.uniform(size=count) < flipped)


def read_landsat(path):
    table = pd.read_csv(path)
    y = table.pop("classes")
    return table.to_numpy(float).reshape(-1, 3, 3, 4).transpose(0, 3, 1, 2), y


def main(data):
    X, y = touching_specks(400)
    print(ms.MEFS().fit(X, y).scores_.to_string(index=False), end="\n\n")
    tree = ms.ModalTreeClassifier(features=ms.MEFS(), start="center").fit(X, y)
    print(ms.export_text(tree))
    if data is None:
        return

    X, y = read_landsat(data / "images/satellite_train.csv")
    X_test, y_test = read_landsat(data / "images/satellite_test.csv")
    pixels = [np.s_[row : row + 1, column : column + 1] for row in range(3) for column in range(3)]
    entropy_tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    models = {
        "MEFS": ms.MEFS(),
        "MEFS, then a modal tree": ms.ModalTreeClassifier(features=ms.MEFS(), start="center"),
        "ReliefF (18 of 36 values), then an entropy tree": make_pipeline(
            ms.ReliefF(0.5, features="mean", windows=pixels), entropy_tree
        ),
    }
    for name, model in models.items():
        model.fit(X[::20], y[::20])  # compiles the kernels
        start = time.process_time()
        model.fit(X, y)
        spent = time.process_time() - start
        print(f"{name}: accuracy {model.score(X_test, y_test):.3f}, fitted in {spent:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    main(parser.parse_args().data)
