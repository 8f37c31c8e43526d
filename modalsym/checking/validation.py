"""Whether a formula makes sense on some data, decided before any work is done."""

import warnings

from modalsym.data.dataset import Dataset
from modalsym.errors import FormulaError, unknown_name
from modalsym.features.registry import resolve
from modalsym.logic import formulas as f
from modalsym.logic.relations import SAME, B, D, E

#: All that the whole of an axis is related to.
_INWARD = B | D | E | SAME


def _table_error(what: object) -> FormulaError:
    return FormulaError(
        f"{what} needs an axis, and this data is a table, on which atoms read `x0 > 1`. Arrays are laid "
        "out (instances, variables, *axes), so a 2-D array is a table. For rows that are series, pass "
        "X[:, None, :]."
    )


def validate(formula: f.Formula, data: Dataset) -> None:
    variables = set(data.variables)
    for part in dict.fromkeys(formula.body.walk()):
        if isinstance(part, f.Comparison):
            if data.d == 0 and part.feature.function is not None:
                raise _table_error(part.feature)
            if part.feature.variable not in variables:
                raise FormulaError(unknown_name("variable", part.feature.variable, data.variables))
            if data.d:
                resolve(part.feature, data.d)
        elif isinstance(part, f.Letter) and part.name not in data.letters:
            if part.name in variables:
                example = f.Feature("max" if data.d else None, part.name)
                raise FormulaError(f"{part} is a variable, so compare it with a number, as in {example} > 0.")
            raise FormulaError(unknown_name("propositional letter", part.name, data.letters))
        elif isinstance(part, f.Modal):
            if data.d == 0:
                raise _table_error(f"The modality <{part.relation}>")
            part.relation.products(data.d)
        elif isinstance(part, f.At | f.Within) and len(part.runs) != data.d:
            raise FormulaError(f"{part} has {len(part.runs)} slices, and the data has {data.d} axes.")


def warn_of_dead_ends(formula: f.Formula, d: int) -> None:
    """Warn of an outermost modality that reaches nothing from the whole instance."""
    pending = [formula]
    while pending:
        part = pending.pop()
        if not isinstance(part, f.Modal):
            pending += part.children
        elif not any(all(mask & _INWARD for mask in product) for product in part.relation.products(d)):
            warnings.warn(
                f"The relation {part.relation} reaches nothing from the whole instance, so there "
                f"<{part.relation}> is false and [{part.relation}] is true. Put it inside <U>(...), or give "
                "a `world`.",
                stacklevel=3,
            )
            return
