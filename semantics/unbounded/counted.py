"""The meaning of a nat, from the equations of its generating function."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.expansion import coefficient, indeterminates_of
from pcoh.algebra.numbers import INFINITY, Bounds, Number, add, enclosure, is_symbolic, is_zero, subtract
from pcoh.algebra.rational import RationalFunction
from pcoh.model.points import Point
from pcoh.semantics.meaning.ground import Ground, explained
from pcoh.semantics.unbounded.counting import Counting, Z
from pcoh.semantics.unbounded.series import Series

FIRST_TERMS = 10
# How much work, in terms of equations, the search for the first few outcomes may take.
_FIRST_WORK = 200_000
_FIRST_TERM_WORK = 100
_BULK = 5_000_000
_UNLISTED = "only the first outcomes are listed; ask for any other with --at"


class Listed(Ground, ABC):
    """A measure that may have too many outcomes to list. Each question solves only the equations that it needs."""

    def __init__(self, budget: Budget, stochastic: bool, explains: bool) -> None:
        """If it `explains`, a question that cannot be answered is an error for the user, rather than Exhausted."""
        self._budget = budget
        self._stochastic = stochastic
        self._explains = explains

    @abstractmethod
    def first(self) -> tuple[dict[Any, Number], bool]:
        """The first outcomes, and whether they are all."""

    @abstractmethod
    def weight(self, point: Point) -> Number:
        """That of a point which is not listed. Raises Exhausted."""

    @abstractmethod
    def is_bulky(self) -> bool:
        """Whether it has finitely many outcomes, but so many that a plain table may list them better."""

    @cached_property
    def distribution(self) -> Distribution:
        with explained(self._explains):
            outcomes, complete = self.first()
            outcomes = {point: weight for point, weight in outcomes.items() if not is_zero(weight)}
            if complete:
                return Distribution(outcomes, self.mass)
            most: Any = fmpq(1) if self._stochastic else INFINITY
            if not any(map(is_symbolic, (self.mass, *outcomes.values()))):
                most = min(most, enclosure(subtract(self.mass, add(*outcomes.values())), self._budget.digits).upper)
            return Distribution(outcomes, self.mass, None, Bounds(fmpq(), most, _UNLISTED))

    def at(self, point: Point) -> Number:
        known = self.__dict__.get("distribution")
        if known and (known.complete or point in known.outcomes):
            return known[point]
        with explained(self._explains):
            try:
                return self.weight(point)
            except Exhausted as stop:
                found = self.distribution[point]
                return Bounds(found.lower, found.upper, str(stop)) if isinstance(found, Bounds) else found


class Counted(Listed):
    method = (
        "The result is a sum, so each call has an unknown for its generating function, and a sum of independent "
        "results has the product of theirs. That leaves finitely many polynomial equations."
    )

    def __init__(self, counting: Counting, budget: Budget, explains: bool) -> None:
        super().__init__(budget, counting.stochastic, explains)
        self.counting = counting
        self._moments: dict[int, Number] = {}

    @cached_property
    def _series(self) -> Series:
        return Series(self.counting, self._budget.digits)

    @cached_property
    def mass(self) -> Number:
        with explained(self._explains):
            return self.counting.totals(1, self._budget.digits)[0]

    def first(self) -> tuple[dict[Any, Number], bool]:
        if (degree := self.counting.degree()) < math.inf:
            return self._series.first(int(degree)), True
        found, span = self._series.first(self._series.lowest), FIRST_TERMS - 1
        with suppress(Exhausted):
            while len(found := self._series.first(self._series.lowest + span)) < FIRST_TERMS:
                span += max(FIRST_TERMS - len(found), span // 4)
                if span * (self.counting.size + _FIRST_TERM_WORK) > _FIRST_WORK:
                    break
        return dict(islice(found.items(), FIRST_TERMS)), False

    def is_bulky(self) -> bool:
        return _BULK < self.counting.degree() * self.counting.size < math.inf

    def weight(self, point: Point) -> Number:
        assert isinstance(point, int)
        if point > self.counting.degree():
            return fmpq()
        far = (point - self._series.lowest) * self.counting.size > _FIRST_WORK // 16
        if far and isinstance(form := self._closed_form, RationalFunction) and indeterminates_of(form) == [Z]:
            return coefficient(form, {Z: point})
        return self._series.at(point)

    def moment(self, order: int) -> Number:
        if order not in self._moments:
            with explained(self._explains):
                self._moments[order] = self.counting.moment(order, self._budget.digits)
        return self._moments[order]

    @cached_property
    def _closed_form(self) -> Number | None:
        return self.counting.closed_form(self._budget.digits)

    def generating_function(self) -> Number | None:
        return self._closed_form
