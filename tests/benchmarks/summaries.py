"""A forest's rule list against the single tree, on the panel: accuracy, printed atoms and fidelity."""

import time

import numpy as np
import pandas as pd

import modalsym as ms
from modalsym.trees.conditions import count_atoms
from tests.benchmarks.workloads import PANEL, load


def atoms(model):
    """Comparisons and scopes, counted each time that they are printed."""
    return sum(count_atoms(rule.formula) for rule in model.rules_)


def measure(name, seed):
    X, y, unseen, truth = load(name)
    tree = ms.ModalTreeClassifier().fit(X, y)
    forest = ms.ModalForestClassifier(random_state=seed).fit(X, y)
    start = time.perf_counter()
    summary = ms.summarize(forest, X, y, random_state=seed)
    seconds = time.perf_counter() - start
    return {
        "forest %": 100 * forest.score(unseen, truth),
        "tree %": 100 * tree.score(unseen, truth),
        "list %": 100 * summary.score(unseen, truth),
        "tree atoms": atoms(tree),
        "list atoms": atoms(summary),
        "list rules": len(summary.rules_),
        "fidelity_ %": 100 * summary.fidelity_,
        "test fidelity %": 100 * np.mean(summary.predict(unseen) == forest.predict(unseen)),
        "seconds": seconds,
    }


def main(seeds=3):
    means = {name: pd.DataFrame([measure(name, seed) for seed in range(seeds)]).mean() for name in PANEL}
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    print(table.round(1).to_string())
    print(
        f"Means of {seeds} seeds. Targets: the list as accurate as the tree, with half of its atoms or fewer."
    )


if __name__ == "__main__":
    main()
