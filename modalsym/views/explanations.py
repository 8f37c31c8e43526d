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
from modalsym.trees.rules import Rule, prediction_text
from modalsym.views.arguments import model_data, require_count
from modalsym.views.words import Words, maximal_part

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
        predicted = prediction_text(self.prediction, numeric=self.rule.lift is None)
        return f"Instance {self.instance}: predicted {predicted}"

    def findings(self, reason: int = 0) -> list[Finding]:
        """The worlds that a reader needs to see, in the order of the formula."""
        return list(self._findings(self._reason(reason).evidence, 0))

    def _reason(self, index: int) -> Reason:
        count = len(self.reasons)
        if not (isinstance(index, Integral) and -count <= index < count):
            raise ModalsymError(f"There is no reason {index!r} among the {count}, which count from 0.")
        return self.reasons[index]

    def _findings(self, evidence: Evidence, depth: int) -> Iterator[Finding]:
        root = evidence.role == "instance"
        if evidence.readings or not root:
            yield Finding(evidence, depth, self._line(evidence))
        # That nothing larger encloses a maximal world goes without saying, and its nearest miss is noise.
        known = [own.atom for own in evidence.readings]
        enclosing = maximal_part([*known, *(f.Not(own.formula) for own in evidence.steps if not own.holds)])
        for step in evidence.steps:
            if f.Not(step.formula) != enclosing:
                yield from self._findings(step, depth + (not root))

    def _line(self, evidence: Evidence) -> str:
        modal, world = evidence.formula, evidence.world
        whole = world == tuple((0, extent) for extent in self.data.shape[2:])
        if world is None:
            assert isinstance(modal, f.Modal)
            return f"{modal.relation} reaches no {self.words.noun} from there"
        if evidence.role == "instance":
            label = "the whole instance" if whole else f"start at {self._place(world)}"
        else:
            label = f"{_role(evidence)} at {'the whole instance' if whole else self._place(world)}"
        readings = [
            reading_text(reading)
            for reading in evidence.readings
            if not (reading.holds and isinstance(reading.atom, f.Scope))  # which the place shows
        ]
        return f"{label}: {'; '.join(readings)}" if readings else label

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
        formula = self._reason(reason).evidence.formula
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


def _role(evidence: Evidence) -> str:
    modal, nearest = evidence.formula, evidence.role == "nearest"
    assert isinstance(modal, f.Modal)
    if isinstance(modal, f.Diamond):
        return f"{'nearest miss' if nearest else 'witness'} of <{modal.relation}>"
    return f"{'tightest case' if nearest else 'counterexample'} of [{modal.relation}]"


def reading_text(reading: Reading) -> str:
    """An atom, with its value and whether it holds.

    >>> reading_text(Reading(parse("max(x) > 3"), 3.00002, True))
    'max(x) = 3.00002 > 3'
    """
    atom, value = reading.atom, reading.value
    if value is None or not isinstance(atom, f.Comparison):
        return f"{atom} {'holds' if reading.holds else 'fails'}"
    if math.isnan(value):
        return f"{atom.feature} has no value"
    test = f"{atom.comparator} {number(atom.threshold)}"
    return f"{atom.feature} = {value_text(value, atom.threshold)}{' ' if reading.holds else ', not '}{test}"


def value_text(value: float, threshold: float) -> str:
    """A value, with as many digits as it takes to be seen on the right side of a threshold."""
    side = (value > threshold, value < threshold)
    roundings = (float(f"{value:.{digits}g}") for digits in range(4, 18))
    return number(
        next(rounded for rounded in roundings if (rounded > threshold, rounded < threshold) == side)
    )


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
    require_count("max_rules", max_rules)
    if isinstance(model, str | f.Formula | Rule):
        one = _instance(as_dataset(X), instance)
        evidence = find_evidence(parse(model.formula if isinstance(model, Rule) else model), one, 0, world)
        return Explanation(int(instance), evidence.holds, (Reason(evidence),), one)
    require_rules(model)
    if world is not None:
        raise ModalsymError("A model reads its rules at the whole instance. Only a formula takes a `world`.")
    one = _instance(model_data(model, X), instance)
    (rules,) = weightiest_rules(model, one, max_rules)
    if isinstance(model, RuleList):
        rules += model.rules_[: model.apply(one)[0]]
    reasons = tuple(Reason(find_evidence(rule.formula, one, 0), rule) for rule in rules)
    return Explanation(int(instance), model.predict(one).tolist()[0], reasons, one)


def _instance(data: Dataset, instance: int) -> Dataset:
    if not (isinstance(instance, Integral) and -len(data) <= instance < len(data)):
        raise DataError(f"There is no instance {instance!r} among the {len(data)}, which count from 0.")
    return data[[int(instance)]]
