"""The filters and subset searches side by side, each before the same learner, on scikit-learn's digits.

python examples/searches.py
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import modalsym as ms


def main():
    X, y = load_digits(return_X_y=True)
    scorers = ("information_gain", "chi_square", "symmetric_uncertainty", "odds_ratio", "document_frequency")
    selectors = {name: ms.FeatureSelector(unsupervised=None, supervised=(name, 12)) for name in scorers} | {
        "ReliefF": ms.ReliefF(12),
        "FCBF": ms.FCBF(12),
        "MIFS": ms.MIFS(12),
        "mRMR": ms.MRMR(12),
        "consistency": ms.ConsistencySearch(),
        "per class": ms.PerClassSelector(12),
        "mRMR, then forward search": ms.ForwardSearch(n_features_to_select=12),
        "PCA": ms.FeatureSelector(unsupervised=("pca", 12), supervised=None),
    }
    for name, selector in selectors.items():
        model = make_pipeline(selector, KNeighborsClassifier()).fit(X[:1000], y[:1000])
        kept = len(selector.get_feature_names_out())
        print(f"{name:26} {kept:2} of 64 columns, accuracy {model.score(X[1000:], y[1000:]):.3f}")

    # Two spikes in `flow` are adjacent in one class only. No table of whole series shows that.
    X, y = np.random.default_rng(0).uniform(size=(80, 3, 10)), np.arange(80) % 2
    X[:, 1, 2], X[np.arange(80), 1, np.where(y, 3, 7)] = 5, 5
    search = ms.ForwardSearch(ms.ModalTreeClassifier(), features=("min", "max"))
    print("\nForward search by a modal tree:", search.fit(ms.Dataset(X, ["heat", "flow", "noise"]), y).path_)


if __name__ == "__main__":
    main()
