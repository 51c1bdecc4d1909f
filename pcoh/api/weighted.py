"""What the weighted sampler gives: its runs, and their test against the denotation."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from pcoh.api.adequacy import Adequacy
from pcoh.api.measures import MeasureDenotation, MeasureProbabilities
from pcoh.api.report import Formula, Report
from pcoh.api.result import Result, in_order
from pcoh.api.subject import Subject
from pcoh.markup import latex_words
from pcoh.model.points import Point, show_point
from pcoh.proofs.adequacy import Comparison, compare
from pcoh.proofs.statistics import Trial, boxes, trial
from pcoh.semantics.continuous import estimates
from pcoh.semantics.continuous.sampler import Draws, Lanes, WeightedSampler
from pcoh.semantics.meaning.boxes import has_interval, leaves, with_leaves
from pcoh.semantics.syntax.types import NAT, REAL, F

_MOST_SHAPES, _PARTS, _SHARE = 20, 8, 8


def _lines(texts: list[str]) -> list[Formula]:
    return [Formula(text, latex_words(text)) for text in texts]


class WeightedRuns(Result):
    """Seeded runs, each with the product of its scores. Their floats estimate the measure and prove nothing."""

    seed: int
    steps: int
    _draws: Draws

    def __init__(self, subject: Subject, runs: int, seed: int, steps: int | None) -> None:
        sampler = WeightedSampler(subject.typed, seed, steps)
        super().__init__(subject, seed=seed, _draws=sampler.draws(runs), steps=sampler.steps)

    @property
    def runs(self) -> int:
        return len(self._draws.log_weights)

    @property
    def failed(self) -> int:
        """The runs that reached Ω, or scored 0."""
        return self._draws.failed

    @property
    def cut(self) -> int:
        return self._draws.cut

    @property
    def values(self) -> Any:
        """The result of each run that returned, in the order of the runs: an array for numbers, and else a list."""
        found: list[Any] = [None] * self.runs
        for point, runs in self._draws.groups:
            parts = [leaf.values.tolist() if isinstance(leaf, Lanes) else [leaf] * len(runs) for leaf in leaves(point)]
            for position, run in enumerate(runs.tolist()):
                found[run] = with_leaves(point, (part[position] for part in parts))
        listed = [value for value in found if value is not None]
        return np.array(listed) if self._is_number else listed

    @property
    def weights(self) -> Any:
        """The weight of each of `values`."""
        with np.errstate(over="ignore"):
            return np.exp(self._draws.log_weights[estimates.returned(self._draws)])

    @property
    def counts(self) -> Mapping[Point, int]:
        """How many runs gave each result, with `-oo..oo` standing for any real."""
        found = {shape: sum(len(g.runs) for g in groups) for shape, groups in estimates.shapes(self._draws).items()}
        return {shape: found[shape] for shape in in_order(found)}

    def estimate(self, index: object) -> float:
        """The mean weight of the runs that end at a point, or in an interval."""
        return self._mean_weight(estimates.inside(self._draws, self._point(index)))

    def _mean_weight(self, chosen: Any) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self._draws.log_weights[chosen]).sum() / self.runs)

    @property
    def _is_number(self) -> bool:
        return self._subject.type in (NAT, REAL, F(NAT), F(REAL))

    @cached_property
    def _summary(self) -> dict[str, float]:
        chosen = estimates.returned(self._draws)
        found, logs = {"mass": self._mean_weight(chosen)}, self._draws.log_weights[chosen]
        if len(logs) and np.isfinite(logs.max()):
            shares = np.exp(logs - logs.max())
            found["effective_runs"] = float(shares.sum() ** 2 / (shares**2).sum())
            if self._is_number and (values := self.values).dtype != object:
                with np.errstate(all="ignore"):
                    found["mean"] = float(np.average(values, weights=shares))
                    found["variance"] = float(np.average((values - found["mean"]) ** 2, weights=shares))
        return {name: value for name, value in found.items() if np.isfinite(value)}

    @cached_property
    def _cells(self) -> list[tuple[str, int, float]]:
        found = estimates.shapes(self._draws)
        commonest = in_order(islice(found, _MOST_SHAPES))
        cells = [
            cell for shape in commonest for cell in estimates.cells(shape, found[shape], max(_PARTS // len(found), 1))
        ]
        hits = (estimates.inside(self._draws, cell) for cell in cells)
        return [(show_point(cell), int(h.sum()), self._mean_weight(h)) for cell, h in zip(cells, hits, strict=True)]

    def _name(self) -> tuple[str, str]:
        words = f"{self.runs:,} weighted run{'s' * (self.runs != 1)} with seed {self.seed}"
        return words, rf"\text{{{words}}}"

    def report(self) -> Report:
        ends = {"failed": self.failed, f"cut after {self.steps:,} steps or more": self.cut}
        ends["other results"] = self.runs - sum(ends.values()) - sum(count for _, count, _ in self._cells)
        rows = [("", "runs", "weight"), *((cell, str(count), f"≈ {weight:.4g}") for cell, count, weight in self._cells)]
        rows += [(label, str(count), "") for label, count in ends.items() if count > 0]
        rows += [(name.replace("_", " "), "", f"≈ {value:.5g}") for name, value in self._summary.items()]
        width, digits = (max(len(row[i]) for row in rows) for i in (0, 1))
        lines = [f"{label:<{width}}  {count:>{digits}}  {weight}".rstrip() for label, count, weight in rows]
        return replace(
            self._report([], [], ["These are estimates from samples, and prove nothing."]), formulas=_lines(lines)
        )

    def to_json(self) -> dict[str, Any]:
        found = {"type": self.type, "runs": self.runs, "seed": self.seed, "counts": {c: n for c, n, _ in self._cells}}
        weights = {cell: weight for cell, _, weight in self._cells if np.isfinite(weight)}
        return found | {"failed": self.failed, "cut": self.cut, "estimates": {"weights": weights, **self._summary}}


class StatisticalAdequacy(Adequacy):
    """The denotation against the integrals over the paths of the reduction, and against the sampler's `trial`.

    There is no trial for a program with `norm`, which the sampler only approximates.
    """

    trial: Trial | None

    def __init__(self, subject: Subject) -> None:
        denotation, probabilities = MeasureDenotation(subject), MeasureProbabilities(subject, steps=None)
        # Many numbers are compared, so each gets a part of the budget.
        share = replace(subject, budget=replace(subject.budget, states=subject.budget.states // _SHARE + 1))
        left, right = MeasureDenotation(share)._meaning, MeasureProbabilities(share, steps=None)._meaning
        verdict, (*rows, mass) = compare(left, right)
        cells = [] if subject.parameters else boxes(subject.typed)
        rows += (Comparison(box, left.within(box), right.within(box)) for box in cells if has_interval(box))
        tested = None
        if not subject.parameters and all(effect.name != "norm" for effect in subject.core.effects):
            known = {row.point: row.left for row in rows}
            tested = trial(
                subject.typed, {**{b: known[b] if b in known else left.at(b) for b in cells}, None: mass.left}
            )
        if any(row.verdict == "violated" for row in rows) or (tested and tested.rejects):
            verdict = "violated"
        fields = {"denotation": denotation, "probabilities": probabilities, "_comparisons": [*rows, mass]}
        Result.__init__(self, subject, verdict=verdict, trial=tested, **fields)

    def report(self) -> Report:
        report, tested = super().report(), self.trial
        if tested is None or tested.p_value is None:
            why = (
                "the weights are too uneven"
                if tested
                else "the sampler only approximates `norm`, and takes no parameters"
            )
            return replace(report, notes=[*report.notes, f"There is no statistical test: {why}."])
        test = "a normal approximation" if tested.weighted else "binomial tests"
        outcome = f"{'disagree' if tested.rejects else 'agree'} with ⟦M⟧ at significance {tested.significance:g}"
        note = f"statistical, and no proof: {tested.runs:,} runs {outcome} (p = {tested.p_value:.2g}, by {test})."
        proved = any(row.verdict == "violated" for row in self._comparisons) or not tested.rejects
        return replace(
            report, notes=[*(report.notes if proved else [*report.notes[:-1], "violated, statistically"]), note]
        )

    def to_json(self) -> dict[str, Any]:
        if (tested := self.trial) is None:
            return super().to_json() | {"statistical": None}
        found = {name: getattr(tested, name) for name in ("runs", "seed", "significance", "p_value", "rejects")}
        return super().to_json() | {"statistical": found}
