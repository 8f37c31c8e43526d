"""The searches by name, as a stage of `FeatureSelector` takes them."""

from typing import Any

from modalsym.selection.fsmsid import FSMSID
from modalsym.selection.redundancy import FCBF, MIFS, MRMR, ConsistencySearch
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
