import numpy as np
import pytest
from sklearn import metrics

import modalsym as ms
from modalsym.trees import scoring


def test_scores_are_scikit_learns():
    random = np.random.default_rng(0)
    X, y, truth = random.normal(size=(50, 2)), random.integers(3, size=50), random.integers(4, size=50)
    tree = ms.ModalTreeClassifier(prune=False).fit(X, y)
    with pytest.warns(UserWarning, match="never saw the label 3"):
        scores = scoring.evaluate(tree, X, truth)
    assert scores.confusion.to_numpy().tolist() == metrics.confusion_matrix(truth, y).tolist()
    assert scores.metrics == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, y),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, y),
            "macro_f1": metrics.f1_score(truth, y, average="macro"),
        }
    )


def test_another_spelling_of_a_label_is_that_label():
    X = [[1], [2], [8], [9]]
    tree = ms.ModalTreeClassifier().fit(X, ["1.0", "1.0", "2.0", "2.0"])
    assert scoring.evaluate(tree, X, [1, 1, 2, 2]).metrics["accuracy"] == 1


@pytest.mark.parametrize("kind", [ms.ModalTreeClassifier, ms.ModalTreeRegressor])
def test_rescoring_on_the_training_data_changes_nothing(kind):
    X, y = ms.datasets.response(60)
    tree = kind(max_depth=2, lookahead=False).fit(X, y)
    assert list(map(str, scoring.rescore(tree, X, y))) == list(map(str, tree.rules_))
