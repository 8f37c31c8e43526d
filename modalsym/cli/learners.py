"""From a command's options to an estimator."""

from __future__ import annotations

import argparse
import re
from typing import Any

from modalsym.cli import spellings
from modalsym.cli.spellings import count, value
from modalsym.data.options import flag
from modalsym.errors import ModalsymError, unknown_name

#: The public name of each model, for classes and for a numeric target.
MODELS = {
    "tree": ("ModalTreeClassifier", "ModalTreeRegressor"),
    "forest": ("ModalForestClassifier", "ModalForestRegressor"),
    "rules": ("RuleList",),
    "mefs": ("MEFS",),
    "fsmsid": ("FSMSID",),
    "functional-knn": ("FunctionalKNN",),
}
#: A selector's `target` for each `--task`.
TARGETS = {"classification": "classes", "regression": "numeric"}
CLASSIC = {"features": ("min", "max"), "relations": "IA7", "step": 1, "scopes": False, "lookahead": False}


def _setting(text: str) -> tuple[str, Any]:
    name, equals, given = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    name = name.strip().replace("-", "_")
    if name in (*PARAMETERS, "random_state"):
        raise argparse.ArgumentTypeError(f"{name} has an option of its own, {flag(name)}")
    parts = tuple(value(part.strip()) for part in spellings.items(given))
    return name, parts[0] if len(parts) == 1 else parts


_SWITCH = {"action": argparse.BooleanOptionalAction}
_NUMBER = {"type": value, "metavar": "N"}
#: The estimators' parameters, under the same names.
PARAMETERS: dict[str, dict[str, Any]] = {
    "features": {
        "type": spellings.items,
        "metavar": "LIST",
        "help": "such as min,max or 'mean(red),quantile(0.9)'",
    },
    "relations": {"metavar": "LIST", "help": "IA, IA7, IA3, RCC8, RCC5, or names, as in EC,DC or 'A,= =,A'"},
    "step": {"type": spellings.step, "metavar": "N", "help": "the worlds' ends are multiples of it (auto)"},
    "start": {
        "type": spellings.start,
        "metavar": "WORLD",
        "help": "global, center, or slices such as 2:3,2:3",
    },
    "scopes": {**_SWITCH, "help": "whether rules may use size, at and within"},
    "lookahead": {**_SWITCH, "help": "whether to search for pair decisions"},
    "prune": {**_SWITCH, "help": "whether a tree drops the splits that do no better than chance"},
    "max_modal_depth": {**_NUMBER, "help": "how deep a rule may nest its modalities"},
    "max_depth": {**_NUMBER, "help": "the most decisions on the way to a leaf"},
    "max_leaf_nodes": {**_NUMBER, "help": "the most leaves"},
    "min_samples_leaf": {**_NUMBER, "help": "the fewest instances in a leaf, or their share"},
    "min_samples_split": {**_NUMBER, "help": "the fewest instances in a node that is split"},
    "min_impurity_decrease": {**_NUMBER, "help": "the least gain of a split"},
    "ccp_alpha": {**_NUMBER, "help": "the cost of a leaf, for cost-complexity pruning"},
    "max_features": {**_NUMBER, "help": "how many features a node tries: a count, a share, sqrt or log2"},
    "criterion": {"metavar": "NAME", "help": "entropy or gini"},
    "splitter": {"choices": ("best", "random"), "help": "how thresholds are chosen"},
    "class_weight": {"choices": ("balanced",), "help": "give each class the same weight"},
    "n_estimators": {"type": count, "metavar": "N", "help": "the trees of a forest"},
    "bootstrap": {**_SWITCH, "help": "whether each tree of a forest gets a resample"},
    "max_samples": {**_NUMBER, "help": "the size of that resample, or its share"},
    "oob_score": {"action": "store_true", "default": None, "help": "score a forest out of bag"},
    "n_jobs": {"type": int, "metavar": "N", "help": "threads (every core)"},
}
_ALIASES = {"n_estimators": ["--trees"]}


def add_learner_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the model")
    group.add_argument("--model", choices=MODELS, default="tree", help="(tree)")
    add_task_option(group)
    group.add_argument(
        "--classic", action="store_true", help="the learner of the literature: min, max, step 1"
    )
    group.add_argument(
        "--select", type=_selection, metavar="N", help="first select so many columns, or by mefs, in each fit"
    )
    for name, settings in PARAMETERS.items():
        group.add_argument(flag(name), *_ALIASES.get(name, ()), **settings)
    add_seed_option(group, "the model and the folds")
    add_set_option(group, "any other parameter")


def add_task_option(group: Any) -> None:
    group.add_argument("--task", choices=TARGETS, help="by default, regression for a measured target")


def add_seed_option(group: Any, purpose: str) -> None:
    about = f"the seed of {purpose} (0)"
    group.add_argument("--random-state", "--seed", type=spellings.seed, default=0, metavar="N", help=about)


def add_set_option(group: Any, about: str) -> None:
    group.add_argument("--set", type=_setting, action="append", default=[], metavar="NAME=VALUE", help=about)


def _selection(text: str) -> int | str:
    return text if text == "mefs" else count(text)


def build_model(args: argparse.Namespace, numeric: bool, d: int) -> Any:
    """The unfitted estimator, for data with `d` axes."""
    import modalsym

    names = MODELS[args.model]
    if numeric and len(names) < 2:
        raise needs_classes(f"--model {args.model}")
    model = getattr(modalsym, names[numeric])()
    given = {name: getattr(args, name) for name in PARAMETERS if getattr(args, name) is not None}
    if "relations" in given:
        given["relations"] = relation_names(given["relations"], d)
    given = (CLASSIC if args.classic else {}) | given
    if args.select:
        given["features"] = _selector(args, given.get("features"), numeric)
    known = model.get_params()
    for name in given.keys() - known.keys():
        raise ModalsymError(f"{flag(name)} does not apply to a {type(model).__name__}.")
    model.set_params(**given, **({"random_state": args.random_state} if "random_state" in known else {}))
    return with_settings(model, args)


def with_settings(model: Any, args: argparse.Namespace) -> Any:
    """The estimator with the parameters of `--set`."""
    known = model.get_params()
    for name, _ in args.set:
        if name not in known:
            raise ModalsymError(unknown_name("parameter", name, known))
    return model.set_params(**dict(args.set))


def needs_classes(choice: str) -> ModalsymError:
    return ModalsymError(f"{choice} needs classes. If these are, pass --task classification.")


def _selector(args: argparse.Namespace, features: Any, numeric: bool) -> Any:
    import modalsym as ms

    if args.model not in ("tree", "forest"):
        raise ModalsymError("--select applies to a tree or a forest.")
    if args.select == "mefs":
        return ms.MEFS(features)
    return ms.FeatureSelector(
        features=features,
        supervised=("mutual_info", args.select),
        validation=None,
        target="numeric" if numeric else "classes",
        random_state=args.random_state,
    )


def relation_names(text: str, d: int) -> list[str]:
    """Spaces separate relations. So do commas, unless they join one of Allen's relations for each axis."""
    from modalsym.logic.relations import ALLEN

    relations = []
    for item in re.sub(r"\s*([,|])\s*", r"\1", text).split():
        parts = item.split(",")
        product = d > 1 and all(name in ALLEN for part in parts for name in part.split("|"))
        relations += [item] if product else parts
    return relations
