"""The methods that a stage can name, and the reading of `unsupervised=` and `supervised=`."""

from numbers import Integral, Real
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.utils import get_tags

from modalsym.errors import DataError, unknown_name
from modalsym.selection import filters, scorers
from modalsym.selection.fsmsid import FSMSID
from modalsym.selection.redundancy import FCBF, MIFS, MRMR, ConsistencySearch
from modalsym.selection.stages import Stage
from modalsym.selection.wrappers import ForwardSearch, PerClassSelector

SEARCHES: dict[str, Any] = {
    "fcbf": FCBF,
    "mifs": MIFS,
    "mrmr": MRMR,
    "consistency": ConsistencySearch,
    "per_class": PerClassSelector,
    "forward": ForwardSearch,
    "fsmsid": FSMSID,
}
#: Every name that a stage takes: a scorer, or the class of an estimator.
METHODS: dict[str, Any] = {
    **scorers.UNSUPERVISED,
    **scorers.SUPERVISED,
    **filters.SCORERS,
    **SEARCHES,
    "pca": PCA,
    "svd": TruncatedSVD,
}
WITHOUT_LABELS = (*scorers.UNSUPERVISED, "document_frequency", "pca", "svd")


def stages_of(kind: str, spec: Any) -> list[Stage]:
    """The stages that `unsupervised=spec` or `supervised=spec` describes."""
    if spec is None:
        return []
    method, keep = spec, None
    if isinstance(spec, list | tuple):
        if len(spec) != 2 or not (spec[1] is None or isinstance(spec[1], Real)):
            return [stage for each in spec for stage in stages_of(kind, each)]
        method, keep = spec
    if keep is not None and not (int(keep) >= 1 if isinstance(keep, Integral) else 0 < keep <= 1):
        raise DataError(
            f"A stage keeps a count from 1 up, or a share above 0 and up to 1.0. {kind} asks for {keep!r}."
        )
    return [Stage(kind, *_named_method(kind, method), keep)]


def _named_method(kind: str, given: Any) -> tuple[str, Any]:
    """A name, and a score function or an estimator."""
    if isinstance(given, str):
        name = given.strip().casefold().replace("-", "_").replace(" ", "_")
        if name not in METHODS:
            known = WITHOUT_LABELS if kind == "unsupervised" else METHODS
            raise DataError(unknown_name("scorer", given, known))
        method = METHODS[name]
    else:
        name, method = getattr(given, "__name__", type(given).__name__), given
    method = method() if isinstance(method, type) else method
    chooses = hasattr(method, "get_support") or hasattr(method, "transform")
    if not (chooses if hasattr(method, "fit") else callable(method)):
        raise DataError(
            f"A stage is a scorer's name, a score function, a selector or a projection, alone or in a pair "
            f"with what to keep, such as ('variance', 0.1). {kind} is given {method!r}."
        )
    if isinstance(given, str):
        needs_labels = name not in WITHOUT_LABELS
    else:
        needs_labels = isinstance(method, BaseEstimator) and get_tags(method).target_tags.required
    if needs_labels and kind == "unsupervised":
        raise DataError(f"{name} needs labels, so it belongs in the supervised stage.")
    return name, method
