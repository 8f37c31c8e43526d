"""Functional PCA on the Tecator spectra, and derivatives of growth curves in a modal tree.

python examples/functional.py DATA

DATA holds tables/tecator.csv (Tecator AB; Borggaard and Thodberg) and growth.csv (Tuddenham and Snyder).
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

import modalsym as ms


def tecator(path):
    table = pd.read_csv(path)
    X, y = table.filter(like="nm_"), table.fat > 20
    print(ms.FunctionalKNN().fit(X, y).cv_results_.head().to_string(index=False))
    repeats = np.unique(X, axis=0, return_inverse=True)[1]
    accuracies = []
    for seed in range(5):
        folds = StratifiedGroupKFold(10, shuffle=True, random_state=seed)
        accuracies.append((cross_val_predict(ms.FunctionalKNN(), X, y, groups=repeats, cv=folds) == y).mean())
    print(
        f"Tecator, nested, with repeated spectra in one fold: {np.mean(accuracies):.3f} "
        f"({min(accuracies):.3f} to {max(accuracies):.3f}). The paper has 0.977, and 0.996 on its test set.\n"
    )


def growth(path):
    table = pd.read_csv(path)
    y = table.pop("sex")
    ages = [float(name.removeprefix("age_")) for name in table]
    X = ms.Dataset(table.to_numpy()[:, None], ["height"])
    model = make_pipeline(ms.CurveDerivatives(grid=ages), ms.ModalTreeClassifier())
    print(f"Growth, on {len(ages)} uneven ages: {cross_val_score(model, X, y).mean():.3f}")
    print(ms.export_text(model.fit(X, y)[-1]))


def main(data):
    tecator(data / "tables/tecator.csv")
    growth(data / "tables/growth.csv")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
