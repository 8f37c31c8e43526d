"""The methods of `select` that have tables of their own: MEFS, FSMSID, functional PCA and projections."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from modalsym.cli.learners import relation_names, with_settings
from modalsym.cli.output import note

if TYPE_CHECKING:
    import pandas as pd

    from modalsym.io.record import Record
    from modalsym.selection.selector import FeatureSelector


def fit_method(args: argparse.Namespace, record: Record, windows: list[Any]) -> Any:
    """The fitted estimator of `--method`."""
    import modalsym as ms

    estimator = getattr(ms, {"mefs": "MEFS", "fsmsid": "FSMSID", "fpca": "FunctionalPCA"}[args.method])()
    given = {
        "features": args.features,
        "relations": args.relations and relation_names(args.relations, record.data.d),
        "start": args.start,
        "step": args.step,
        "windows": windows or None,
        "n_features_to_select": args.keep,
        "n_components": args.components,
    }
    estimator.set_params(**{name: own for name, own in given.items() if own is not None})
    grouped = {"groups": record.groups} if args.method == "fsmsid" else {}
    return with_settings(estimator, args).fit(record.data, record.labels, **grouped)


def mefs_tests(mefs: Any) -> pd.DataFrame:
    """Each kept (test, class) pair, class by class, with the weightiest first."""
    if mefs.tests_:
        note("Relations, besides U and the identity: " + (" ".join(mefs.selection_.relations) or "none"))
        note("Features: " + ", ".join(map(str, mefs.selection_.features)))
    else:
        note("No test does better than chance. --set penalty=0.5 asks for less.")
    return mefs.scores_.sort_values(["class", "weight"], ascending=[True, False], kind="stable")


def fsmsid_intervals(fsmsid: Any, dropped_too: bool) -> pd.DataFrame:
    """The chosen intervals in the order of their choice, and then perhaps the others by weight."""
    import pandas as pd

    table = pd.DataFrame({"interval": fsmsid.intervals_, "weight": fsmsid.weights_})
    chosen = table.iloc[fsmsid.chosen_].assign(accuracy=list(fsmsid.path_.values()))
    note(f"Kept {len(chosen):,} of {len(table):,} intervals. The accuracy is on the folds that chose them.")
    if not dropped_too:
        return chosen
    others = table.drop(chosen.index).sort_values("weight", ascending=False, kind="stable")
    return pd.concat([chosen.assign(selected=True), others.assign(selected=False)])


def functional_components(pca: Any) -> pd.DataFrame:
    """Each component, with its share of the variance of its variable's derivative."""
    import pandas as pd

    return pd.DataFrame(
        {
            "component": pca.get_feature_names_out(),
            "variable": [name for name in pca.variables_ for _ in pca.orders_],
            "derivative": pca.orders_.tolist() * len(pca.variables_),
            "share": pca.explained_variance_ratio_,
        }
    )


def projected_components(selector: FeatureSelector) -> pd.DataFrame:
    """The kept components of `pca` or `svd`, each with the column that weighs most in it."""
    import pandas as pd

    assert selector.projection_ is not None
    estimator, kept = selector.projection_.estimator, selector.projection_.components.triples[:, 0]
    loadings = estimator.components_[kept]
    heaviest = abs(loadings).argmax(axis=1)
    return pd.DataFrame(
        {
            "component": selector.get_feature_names_out(),
            "share": estimator.explained_variance_ratio_[kept],
            "heaviest": selector.columns_[heaviest].names(),
            "loading": loadings[range(len(kept)), heaviest],
        }
    )
