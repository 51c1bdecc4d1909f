"""The meaning of a program whose grammar is whole. Each question solves only the equations that it needs."""

import math
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.states import CALL, RETURN
from pcoh.algebra.expansion import coefficient, indeterminates_of
from pcoh.algebra.numbers import INFINITY, Bounds, Number, add, enclosure, is_symbolic, is_zero, subtract
from pcoh.algebra.rational import RationalFunction
from pcoh.model.points import Constructed, Point
from pcoh.semantics.compiler.core import PAIR
from pcoh.semantics.meaning.ground import Ground, explained
from pcoh.semantics.meaning.values import Points
from pcoh.semantics.syntax.types import NAT
from pcoh.semantics.unbounded.counting import Counting, Z
from pcoh.semantics.unbounded.equations import Rule, counted, equations
from pcoh.semantics.unbounded.grammar import Node
from pcoh.semantics.unbounded.listing import LARGE, RESULTS, Listing
from pcoh.semantics.unbounded.search import Search
from pcoh.semantics.unbounded.series import Series
from pcoh.semantics.unbounded.symbolic import EXPECT, PART, Draw, Var
from pcoh.trampoline import Recursion, each, run

FIRST_TERMS = 10
# How much work, in terms of equations, the search for the first few outcomes may take.
_FIRST_WORK = 200_000
_FIRST_TERM_WORK = 100
_FIRST_RULES = 5_000
# A rule, or a state with draws, costs several plain states.
_LISTING_SHARE = 8
_BULK = 5_000_000
_LARGEST_FIRST = 64
_UNLISTED = "only the first outcomes are listed; ask for any other with --at"


class Unbounded(Ground):
    method = (
        "Counters and stacks were summarised by calls that hide all but their top, and unbounded results were drawn "
        "only as far as they are inspected. That leaves finitely many polynomial equations."
    )

    def __init__(self, search: Search, root: Node, budget: Budget, stochastic: bool, explains: bool) -> None:
        """If it `explains`, a question that cannot be answered is an error for the user, rather than Exhausted."""
        self._search = search
        self._grammar = search.grammar
        self._root = root
        self._results = self._results_of(root)
        self._budget = budget
        self._stochastic = stochastic
        self._explains = explains

    def _results_of(self, root: Node) -> list[tuple[Any, list[Draw]]]:
        """The values that a node returns, each with its draws."""
        results = []
        for shape in root.shapes:
            origin = root.nonterminal(shape)
            parts = {Var(PART, 0, part): Var(origin, -1, part) for part in range(shape.parts)}
            results.append((self._search.machine.substitute(shape.state[1], parts.get), [(origin, -1), *shape.draws]))
        return results

    def _equations(self, wanted: list[Hashable], rules: dict[Hashable, list[Rule]]) -> Counting:
        found = equations(wanted, rules, self._budget.states)
        found.stochastic = self._stochastic
        return found

    def _total(self, results: list[tuple[Any, list[Draw]]], factor: int) -> Counting:
        return self._equations([RESULTS], {RESULTS: [counted([value], [factor], draws) for value, draws in results]})

    @cached_property
    def _counting(self) -> Counting | None:
        if self._search.machine.main.result == NAT:
            with suppress(Exhausted):
                return self._total(self._results, 1)
        return None

    @cached_property
    def _series(self) -> Series:
        assert self._counting
        return Series(self._counting, self._budget.digits)

    @cached_property
    def mass(self) -> Number:
        with explained(self._explains):
            return (self._counting or self._total(self._results, 0)).totals(1, self._budget.digits)[0]

    @cached_property
    def distribution(self) -> Distribution:
        with explained(self._explains):
            outcomes, complete = self._coefficients() or self._listed()
            outcomes = {point: weight for point, weight in outcomes.items() if not is_zero(weight)}
            if complete:
                return Distribution(outcomes, self.mass)
            most: Any = fmpq(1) if self._stochastic else INFINITY
            if not any(map(is_symbolic, (self.mass, *outcomes.values()))):
                most = min(most, enclosure(subtract(self.mass, add(*outcomes.values())), self._budget.digits).upper)
            return Distribution(outcomes, self.mass, None, Bounds(fmpq(), most, _UNLISTED))

    def _coefficients(self) -> tuple[dict[Any, Number], bool] | None:
        """The outcomes of a nat from its generating function, unless they lie too far apart."""
        if (counting := self._counting) is None:
            return None
        degree, span = counting.degree(), FIRST_TERMS - 1
        with suppress(Exhausted):
            if degree < math.inf:
                return self._series.first(int(degree)), True
            while True:
                found = self._series.first(self._series.lowest + span)
                span += max(FIRST_TERMS - len(found), span // 4) if found else span
                if len(found) >= FIRST_TERMS or span * (counting.size + _FIRST_TERM_WORK) > _FIRST_WORK:
                    return (dict(islice(found.items(), FIRST_TERMS)), False) if found else None
        return None

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self._search.machine, self._grammar, self._results)

    def is_bulky(self) -> bool:
        """Whether it has finitely many outcomes, but so many that a plain table may list them better."""
        if self._counting:
            return self._counting.degree() < math.inf and self._counting.degree() * self._counting.size > _BULK
        try:
            if self._listing.finite:
                self._listing.rules(math.inf, _FIRST_RULES + len(self._results))
        except Exhausted:
            return True
        return False

    def _listed(self) -> tuple[dict[Any, Number], bool]:
        listing = self._listing
        values: list[Any] = [LARGE]
        rules: dict[Hashable, list[Rule]] = {}
        if listing.finite:
            with suppress(Exhausted):
                values, rules = listing.rules(math.inf, self._budget.states // _LISTING_SHARE)
        with suppress(Exhausted):
            bound = 1
            while LARGE in values and len(values) <= FIRST_TERMS and bound.bit_length() <= _LARGEST_FIRST:
                values, rules = listing.rules(bound, _FIRST_RULES)
                bound += 1 + bound // 8
        return self._weights(values, rules), LARGE not in values

    def _weights(self, values: list[Any], rules: dict[Hashable, list[Rule]]) -> dict[Any, Number]:
        small = [value for value in values if value is not LARGE]
        counting = self._equations([(RESULTS, (value,)) for value in small], rules)
        return dict(zip(map(Points().of, small), counting.totals(len(small), self._budget.digits), strict=True))

    def at(self, point: Point) -> Number:
        known = self.__dict__.get("distribution")
        if known and (known.complete or point in known.outcomes):
            return known[point]
        with explained(self._explains):
            try:
                if self._search.machine.main.result == NAT and isinstance(point, int):
                    return self._coefficient(point)
                return (
                    self._weight(point) if any(shape.parts for shape in self._root.shapes) else self.distribution[point]
                )
            except Exhausted as stop:
                found = self.distribution[point]
                return Bounds(found.lower, found.upper, str(stop)) if isinstance(found, Bounds) else found

    def _coefficient(self, n: int) -> Number:
        if self._counting is None:
            values, rules = self._listing.rules(n, self._budget.states // _LISTING_SHARE)
            return self._weights([n] * (n in values), rules).get(n, fmpq())
        if n > self._counting.degree():
            return fmpq()
        far = (n - self._series.lowest) * self._counting.size > _FIRST_WORK // 16
        if far and isinstance(form := self._closed_form, RationalFunction) and indeterminates_of(form) == [Z]:
            return coefficient(form, {Z: n})
        return self._series.at(n)

    def _weight(self, point: Point) -> Number:
        """The mass of the program followed by a test for the point, which opens only what it must."""
        search = self._search
        test = (CALL, search.start, (EXPECT, run(self._value(point)), (RETURN, ())))
        search.forget()
        root = search.explore(test, search.work + self._budget.states // 2)
        if root is None:
            raise Exhausted("testing for that result takes more than the budget")
        return self._total(self._results_of(root), 0).totals(1, self._budget.digits)[0]

    def _value(self, point: Any) -> Recursion[Any]:
        if not isinstance(point, Constructed) and not (isinstance(point, tuple) and point):
            return point
        tag, fields = (point.name, point.arguments) if isinstance(point, Constructed) else (PAIR, point)
        return self._search.machine.build((tag, *(yield each(map(self._value, fields)))))

    def moment(self, order: int) -> Number:
        with explained(self._explains):
            return self._counting.moment(order, self._budget.digits) if self._counting else super().moment(order)

    @cached_property
    def _closed_form(self) -> Number | None:
        return self._counting.closed_form(self._budget.digits) if self._counting else None

    def generating_function(self) -> Number | None:
        return self._closed_form
