"""The result of sampling."""

from collections.abc import Mapping
from typing import Any

from flint import fmpq

from pcoh.api.report import Report, Row
from pcoh.api.result import Result, in_order
from pcoh.model.points import Point, show_point
from pcoh.semantics.reduction.sampler import Samples


class Runs(Result):
    """How many seeded runs gave each result. These are counts: they estimate the probabilities and prove nothing."""

    seed: int
    _samples: Samples

    @property
    def runs(self) -> int:
        return self._samples.runs

    @property
    def counts(self) -> Mapping[Point, int]:
        return {point: self._samples.counts[point] for point in in_order(self._samples.counts)}

    @property
    def failed(self) -> int:
        """The runs that reached Ω, as a failed `assume` does."""
        return self._samples.failed

    @property
    def cut(self) -> int:
        """The runs that were stopped at the limit on steps."""
        return self._samples.cut

    def _name(self) -> tuple[str, str]:
        words = f"{self.runs:,} run{'s' * (self.runs != 1)} with seed {self.seed}"
        return words, rf"\text{{{words}}}"

    def report(self) -> Report:
        ends = {"failed": self.failed, f"cut after {self._samples.steps:,} steps or more": self.cut}
        rows = [Row(show_point(point), fmpq(count)) for point, count in self.counts.items()]
        return self._report(rows, [Row(label, fmpq(count)) for label, count in ends.items() if count], [])

    def to_json(self) -> dict[str, Any]:
        counts = {show_point(point): count for point, count in self.counts.items()}
        found = {"type": self.type, "runs": self.runs, "seed": self.seed, "counts": counts}
        return found | {"failed": self.failed, "cut": self.cut}
