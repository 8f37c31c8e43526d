"""`explain`: why a model predicted what it did on one instance, or why a formula holds or fails there."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from modalsym.checking.witnesses import Evidence, Reading, World, find_evidence
from modalsym.data.dataset import Dataset, as_dataset
from modalsym.errors import DataError, ModalsymError
from modalsym.logic import formulas as f
from modalsym.logic.parsing import parse
from modalsym.logic.printing import number, slice_text
from modalsym.trees.reasons import require_rules, weightiest_rules
from modalsym.trees.rule_list import RuleList
from modalsym.trees.rules import Rule
from modalsym.views.words import Words, maximal_part

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROLES = {
    "instance": "the whole instance",
    "witness": "witness",
    "counterexample": "counterexample",
    "nearest": "nearest miss",
}


class Reason(NamedTuple):
    evidence: Evidence
    #: None where a bare formula was explained.
    rule: Rule | None = None


class Finding(NamedTuple):
    """One line of an explanation, and one mark in its plot."""

    evidence: Evidence
    #: How many findings lead to this one.
    depth: int
    text: str


@dataclass(frozen=True)
class Explanation:
    """What `explain` found. Print it, or call `plot`.

    >>> why = explain("<U>min(x0) > 4", [[[1, 5, 6, 0]]])
    >>> why.prediction, why.witnesses[0].world
    (True, ((1, 3),))
    """

    instance: int
    #: The model's prediction, or the formula's truth value.
    prediction: Any
    #: The rule that fired. Then a forest's other weighty rules, or a list's earlier ones, which failed.
    reasons: tuple[Reason, ...]
    #: The one instance.
    data: Dataset = field(repr=False)

    @property
    def rule(self) -> Rule | None:
        return self.reasons[0].rule

    @property
    def evidence(self) -> Evidence:
        return self.reasons[0].evidence

    @property
    def witnesses(self) -> list[Evidence]:
        """For each modality of the first reason, its witness, counterexample or nearest miss."""
        return list(self.evidence.walk())[1:]

    @property
    def words(self) -> Words:
        return Words(self.data.axes)

    @property
    def headline(self) -> str:
        if self.rule is None:
            return f"Instance {self.instance}: the formula {'holds' if self.prediction else 'fails'}"
        predicted = f"{self.prediction:.6g}" if self.rule.lift is None else self.prediction
        return f"Instance {self.instance}: predicted {predicted}"

    def findings(self, reason: int = 0) -> list[Finding]:
        """The worlds that a reader needs to see, in the order of the formula."""
        return list(self._findings(self.reasons[reason].evidence, 0))

    def _findings(self, evidence: Evidence, depth: int) -> Iterator[Finding]:
        root = evidence.role == "instance"
        shown = bool(evidence.readings) or not root
        if shown:
            yield Finding(evidence, depth, self._line(evidence))
        # That nothing larger encloses a maximal world goes without saying, and its nearest miss is noise.
        known = [own.atom for own in evidence.readings]
        enclosing = maximal_part([*known, *(f.Not(own.formula) for own in evidence.steps if not own.holds)])
        for step in evidence.steps:
            if f.Not(step.formula) != enclosing:
                yield from self._findings(step, depth + (not root))

    def _line(self, evidence: Evidence) -> str:
        modal, label = evidence.formula, _ROLES[evidence.role]
        if evidence.role != "instance" and isinstance(modal, f.Modal):
            if evidence.role == "nearest" and isinstance(modal, f.Box):
                label = "tightest case"
            label += f" of <{modal.relation}>" if isinstance(modal, f.Diamond) else f" of [{modal.relation}]"
            if evidence.world is None:
                return f"{modal.relation} reaches no {self.words.noun} from there"
        if evidence.world and evidence.world != tuple((0, extent) for extent in self.data.shape[2:]):
            label = label.replace(_ROLES["instance"], "start") + f" at {self._place(evidence.world)}"
        elif evidence.role != "instance":
            label += " at the whole instance"
        # Scopes that hold are plain from the place.
        readings = [
            own
            for own in evidence.readings
            if not (own.holds and isinstance(own.atom, f.At | f.Within | f.Size))
        ]
        return label + ": " * bool(readings) + "; ".join(map(reading_text, readings))

    def _place(self, world: World) -> str:
        measured = self.words.measured(world)
        return slice_text(world) + (f" ({measured})" if measured else "")

    def __str__(self) -> str:
        lines = [self.headline]
        for index, (evidence, rule) in enumerate(self.reasons):
            lines += ["", str(evidence.formula if rule is None else rule)]
            if rule is not None and not evidence.holds:
                lines[-1] = f"failed: {lines[-1]}"
            lines.append(f"  in words: {self.sentence(index)}")
            lines += ["  " * (own.depth + 1) + f"- {own.text}" for own in self.findings(index)]
        return "\n".join(lines)

    def sentence(self, reason: int = 0) -> str:
        formula = self.reasons[reason].evidence.formula
        last_resort = formula == f.TRUE and not self.reasons[-1].evidence.holds
        return "no earlier rule holds" if last_resort else self.words.sentence(formula)

    def plot(self, reason: int = 0, figure: "Figure | None" = None) -> "Figure":
        """One of the `reasons` drawn on the instance: spans on a series, rectangles on an image."""
        from modalsym.views.witness_plots import plot_explanation  # matplotlib is slow to import

        return plot_explanation(self, reason, figure)

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        from modalsym.views.notebook import explanation_html

        return explanation_html(self)


def reading_text(reading: Reading) -> str:
    """An atom's value, with as many digits as it takes to be seen on the right side of the threshold.

    >>> reading_text(Reading(parse("max(x) > 3"), 3.00002, True))
    'max(x) = 3.00002 > 3'
    """
    atom, value = reading.atom, reading.value
    if value is None or not isinstance(atom, f.Comparison):
        return f"{atom} {'holds' if reading.holds else 'fails'}"
    if math.isnan(value):
        return f"{atom.feature} has no value"
    side = (value > atom.threshold) - (value < atom.threshold)
    rounded = (float(f"{value:.{digits}g}") for digits in range(4, 18))
    shown = next(own for own in rounded if (own > atom.threshold) - (own < atom.threshold) == side)
    test = f"{atom.comparator} {number(atom.threshold)}"
    return f"{atom.feature} = {number(shown)}{' ' if reading.holds else ', not '}{test}"


def explain(model: Any, X: Any, instance: int = 0, *, world: Any = None, max_rules: int = 3) -> Explanation:
    """Why a model predicts what it does on one instance, or why a formula holds or fails on it.

    Each `<R>` that holds gets a witness world, and each `[R]` that fails a counterexample. Where all the
    worlds are spoken of, the one that came nearest to overturning the claim is given. For a forest the
    `max_rules` rules that weighed most are explained. A formula may be read at a `world`, as in `check`.

    >>> print(explain("[U](min(x0) > 4 -> <A>max(x0) < 1)", [[[5, 0, 6, 2]]]))
    Instance 0: the formula fails
    <BLANKLINE>
    [U](min(x0) > 4 -> <A>max(x0) < 1)
      in words: every interval where x0 stays above 4 is directly followed by an interval where ...
      - counterexample of [U] at 2:3: min(x0) = 6 > 4
        - nearest miss of <A> at 3:4: max(x0) = 2, not < 1
    """
    bare = isinstance(model, str | f.Formula | Rule)
    if not bare:
        require_rules(model)
        if world is not None:
            raise ModalsymError(
                "A model reads its rules at the whole instance. Only a formula takes a `world`."
            )
    if not (isinstance(max_rules, Integral) and max_rules >= 1):
        raise ModalsymError(f"max_rules must be a whole number from 1 up, not {max_rules!r}.")
    data = as_dataset(X) if bare else model._align(X)
    if not (isinstance(instance, Integral) and -len(data) <= instance < len(data)):
        raise DataError(f"There is no instance {instance!r} among the {len(data)}, which count from 0.")
    one = data[[instance]]
    if bare:
        evidence = find_evidence(parse(getattr(model, "formula", model)), one, 0, world)
        return Explanation(int(instance), evidence.holds, (Reason(evidence),), one)
    (rules,) = weightiest_rules(model, one, max_rules)
    if isinstance(model, RuleList):
        rules += model.rules_[: model.apply(one)[0]]
    reasons = tuple(Reason(find_evidence(rule.formula, one, 0), rule) for rule in rules)
    return Explanation(int(instance), model.predict(one).tolist()[0], reasons, with_axes(one, model))


def with_axes(data: Dataset, model: Any) -> Dataset:
    """The data, with the model's units for the axes that have none of their own."""
    return Dataset(
        data, axes=[own or known for own, known in zip(data.axes, model.schema_.axes, strict=True)]
    )
