"""Learn two trees from built-in data, and print their rules. Nothing is downloaded."""

import argparse
from textwrap import indent

from modalsym.cli.formats import Table, table_text
from modalsym.cli.output import announcing_compilation
from modalsym.cli.rules import rules_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The demo has no options."""


def run(args: argparse.Namespace) -> None:
    with announcing_compilation():
        _planted_rule()
        _digits()
    print("\nOn your own data:  modalsym train DATA --cv 5 -o model.json")


def _planted_rule() -> None:
    import modalsym as ms

    X, y = ms.datasets.patches(400, seed=0)
    print(f"1. {len(X)} generated colour images. The label is 1 where every red pixel touches a dark one.\n")
    print(f"   true rule     {ms.datasets.RULES['patches']}", flush=True)
    tree = ms.ModalTreeClassifier().fit(X, y)
    for rule in tree.rules_:
        if rule.prediction == 1:
            print(f"   learned rule  {rule.formula}")
    fresh = ms.datasets.patches(400, seed=1)
    print(f"\n   Accuracy on {len(fresh[1])} fresh images: {tree.score(*fresh):.1%}")
    print("   [U] is 'for every rectangle', and <EC> is 'some rectangle that touches it'.")


def _digits() -> None:
    from sklearn.datasets import load_digits
    from sklearn.tree import DecisionTreeClassifier

    import modalsym as ms

    digits = load_digits()
    X, y = ms.Dataset(digits.images[:, None], ["ink"]), digits.target
    train, test = slice(0, 1000), slice(1000, None)
    print(
        f"\n2. Handwritten digits of 8 x 8 pixels, from scikit-learn: {len(y[train])} to learn from.\n",
        flush=True,
    )
    tree = ms.ModalTreeClassifier().fit(X[train], y[train])
    print(indent(ms.export_text(tree, max_depth=3), "   "))
    shortest = sorted(tree.rules_, key=lambda rule: len(str(rule.formula)) / rule.support)[:2]
    print(f"\n   Two of its {len(tree.rules_)} rules:\n")
    table = rules_table(shortest)
    print(indent(table_text(Table(table.names[1:], table.columns[1:])), "   "))  # without their numbers
    plain = DecisionTreeClassifier(random_state=0).fit(digits.data[train], y[train])
    print(
        f"\n   Accuracy on the other {len(y[test])}: {tree.score(X[test], y[test]):.1%}.\n"
        f"   An ordinary tree on the pixels gets {plain.score(digits.data[test], y[test]):.1%}, "
        f"with {plain.get_n_leaves()} leaves."
    )
