"""The experiments of Guo and Liu on interval-valued data, beside their figures.

python examples/fsmsid.py [DATA]

DATA holds tables/car.csv and fish.csv, with columns such as price_lo and price_hi. Without it only the
generated data is used.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneOut, cross_val_score

import modalsym as ms

PAPER = {
    "car": {"hausdorff": 0.152, "euclidean": 0.152, "intersym": 0.212},
    "fish": {"hausdorff": 0.083, "euclidean": 0.083, "intersym": 0.25},
}


def four_groups(size=500, seed=0):
    """The class is the signs of x and y. v follows the group, and z is noise."""
    random = np.random.default_rng(seed)
    means = np.repeat([(-1, -1, -1), (-1, 1, -0.4), (1, -1, 0.3), (1, 1, 1)], size, axis=0)
    centres = np.c_[random.normal(means, (0.4, 0.8, 0.4)), random.uniform(-2, 2, len(means))]
    radii = random.uniform(0, 0.5, centres.shape)
    X = ms.Dataset(np.stack([centres - radii, centres + radii], axis=2), ["x", "y", "v", "z"])
    return X, 2 * (centres[:, 0] > 0) + (centres[:, 1] > 0)


def main(data):
    draws = [four_groups(seed=seed) for seed in range(20)]
    errors = 1 - pd.DataFrame([ms.FSMSID(3).fit(X, y).path_ for X, y in draws]).mean()
    print("Generated data, mean error of 20 draws")
    print(f"  after {errors.round(3).to_dict()}; the paper has 0.355, 0.116, 0.064")
    best = [max(ms.FSMSID(similarity="intersym").fit(X, y).path_.values()) for X, y in draws]
    print(f"  InterSym at best {1 - np.mean(best):.3f}; the paper has 0.313")

    for name, published in PAPER.items() if data else ():
        table = pd.read_csv(data / f"tables/{name}.csv")
        y = table.pop("class")
        print(f"{name}, leave-one-out error")
        for similarity, error in published.items():
            model = ms.FSMSID(similarity=similarity, cv=LeaveOneOut()).fit(table, y)
            # The path is scored on the folds that chose it. Here each held-out row has no say in the choice.
            nested = 1 - cross_val_score(model, table, y, cv=LeaveOneOut()).mean()
            print(
                f"  {similarity}: paper {error:.3f}, here {1 - max(model.path_.values()):.3f}, "
                f"nested {nested:.3f}, on {', '.join(model.path_)}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    main(parser.parse_args().data)
