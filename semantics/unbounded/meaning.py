"""The meaning of a program whose grammar is whole."""

import math
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.states import CALL, RETURN
from pcoh.algebra.numbers import Number
from pcoh.model.points import Constructed, Point
from pcoh.semantics.compiler.core import PAIR
from pcoh.semantics.meaning.ground import explained
from pcoh.semantics.meaning.values import Points
from pcoh.semantics.syntax.types import NAT
from pcoh.semantics.unbounded.counted import FIRST_TERMS, Counted, Listed
from pcoh.semantics.unbounded.counting import Counting
from pcoh.semantics.unbounded.equations import Rule, counted, equations
from pcoh.semantics.unbounded.grammar import Node
from pcoh.semantics.unbounded.listing import LARGE, RESULTS, Listing
from pcoh.semantics.unbounded.search import Search
from pcoh.semantics.unbounded.symbolic import EXPECT, PART, Draw, Var
from pcoh.trampoline import Recursion, each, run

_FIRST_RULES = 5_000
# A rule, or a state with draws, costs several plain states.
_LISTING_SHARE = 8
_LARGEST_FIRST = 64


class Unbounded(Listed):
    method = (
        "Counters and stacks were summarised by calls that hide all but their top, and unbounded results were drawn "
        "only as far as they are inspected. That leaves finitely many polynomial equations."
    )

    def __init__(self, search: Search, root: Node, budget: Budget, stochastic: bool, explains: bool) -> None:
        super().__init__(budget, stochastic, explains)
        self._search = search
        self._grammar = search.grammar
        self._root = root
        self._results = self._results_of(root)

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
    def _counted(self) -> Counted | None:
        if self._search.machine.main.result == NAT:
            with suppress(Exhausted):
                return Counted(self._total(self._results, 1), self._budget, self._explains)
        return None

    @cached_property
    def mass(self) -> Number:
        if self._counted:
            return self._counted.mass
        with explained(self._explains):
            return self._total(self._results, 0).totals(1, self._budget.digits)[0]

    def first(self) -> tuple[dict[Any, Number], bool]:
        if self._counted:
            with suppress(Exhausted):
                return self._counted.first()
        return self._listed()

    @cached_property
    def _listing(self) -> Listing:
        return Listing(self._search.machine, self._grammar, self._results)

    def is_bulky(self) -> bool:
        if self._counted:
            return self._counted.is_bulky()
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

    def weight(self, point: Point) -> Number:
        if self._search.machine.main.result != NAT or not isinstance(point, int):
            return self._tested(point) if any(shape.parts for shape in self._root.shapes) else self.distribution[point]
        if self._counted:
            return self._counted.weight(point)
        values, rules = self._listing.rules(point, self._budget.states // _LISTING_SHARE)
        return self._weights([point] * (point in values), rules).get(point, fmpq())

    def _tested(self, point: Point) -> Number:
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
            return self._counted.moment(order) if self._counted else super().moment(order)

    def generating_function(self) -> Number | None:
        return self._counted.generating_function() if self._counted else None
