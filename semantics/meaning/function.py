"""The meaning of a program that is not a closed ground computation: a matrix, and where it closes a formula."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import Bounds, Number, add, is_zero, multiply
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.model.analytic.closed import entry_name
from pcoh.model.points import Arrow, Multiset, Point, order, size
from pcoh.model.spaces import One, Space
from pcoh.semantics.compiler import core as c
from pcoh.semantics.meaning.application import (
    apply,
    argument_names,
    is_runnable,
    returns_ground,
    space,
    supplied,
    whole_type,
)
from pcoh.semantics.meaning.closed_form import Analytic, closed_form
from pcoh.semantics.meaning.coefficients import Coefficients
from pcoh.semantics.meaning.methods import ground_meaning
lazy from pcoh.algebra.chains.enclose import enclose
lazy from pcoh.algebra.closed.series import coefficient, truncated

# A first try at an entry, and each try in a listing, has this part of the budget.
_TRIAL = 100
# What a listing is charged for a point, besides its states.
_POINT = 60


class Function:
    def __init__(self, program: c.Core, budget: Budget) -> None:
        self.program, self.budget = program, budget
        self.domains, self.result = c.signature(whole_type(program))
        self.space = space(whole_type(program), program)
        self.returns_ground = returns_ground(self.result, program)
        self.is_first_order = self.returns_ground and all(returns_ground(supplied(a), program) for a in self.domains)
        self._trial = replace(budget, states=budget.states // _TRIAL)

    @cached_property
    def _coefficients(self) -> Coefficients:
        return Coefficients(self.program)

    @cached_property
    def analytic(self) -> Analytic | str:
        """The closed form, or the reason that there is none."""
        try:
            found = closed_form(self.program, self.budget)
            found.result.distribution  # noqa: B018  (it may be found lazily, and fail then)
        except Exhausted as stop:
            return str(stop)
        return found

    def entry(self, point: Point) -> Number:
        coefficients = self._coefficients
        with suppress(Exhausted):
            return coefficients.solve(coefficients.entry(point), self._trial)[0].mass
        if self.is_first_order and (found := self._from_series(point)) is not None:
            return found
        try:
            return coefficients.solve(coefficients.entry(point), self.budget)[0].mass
        except Exhausted as stop:
            reason = str(stop)
        if self.returns_ground and not self.is_first_order and (found := self._from_series(point)) is not None:
            return found
        return enclose(Coefficients(self.program).entry(point), self.budget, reason, False).mass

    def _from_series(self, point: Point) -> Number | None:
        *arguments, result = self.split(point)
        if all(is_runnable(a) for m in arguments for a in (m.support if isinstance(m, Multiset) else [m])):
            with suppress(Exhausted):
                if not isinstance(found := self.taylor([{}] * len(arguments), arguments, result), Bounds):
                    return found
        return None

    def split(self, point: Any) -> list[Point]:
        """The point of each argument, and then that of the result."""
        pieces = []
        for _ in self.domains:
            pieces.append(point.argument)
            point = point.result
        return [*pieces, point]

    def row(self, arguments: Sequence[Point]) -> dict[Point, Number] | None:
        """Every non-zero entry at these arguments, if a short search finds them all."""
        if self.returns_ground:
            with suppress(Exhausted):
                return self._coefficients.outcomes(tuple(arguments), self._trial)[0]
        return None

    def taylor(self, centres: Sequence[Mapping[Any, Weight]], arguments: Sequence[Point], result: Point) -> Number:
        """The coefficient of the monomial `arguments` in the series around `centres`. Raises Exhausted."""
        return self._series(centres, arguments)(result)

    def _series(self, centres: Sequence[Mapping[Any, Weight]], arguments: Sequence[Point]) -> Callable[[Point], Number]:
        vectors, exponents = [], dict[Symbol, int]()
        for centre, argument in zip(centres, arguments, strict=True):
            vector = dict(centre)
            for point, exponent in argument.counts if isinstance(argument, Multiset) else [(argument, 1)]:
                symbol = Symbol(f"t {len(exponents)}", "indeterminate")
                exponents[symbol] = exponent
                vector[point] = vector.get(point, 0) + RationalFunction.of(symbol)
            vectors.append(vector)
        budget = replace(self.budget, states=self.budget.states // 10)
        meaning = ground_meaning(apply(self.program, vectors), budget, enclosing=False)
        return lambda result: coefficient(meaning.at(result), exponents)

    def series(self, degree: int) -> dict[Point, Number]:
        """For each result, the polynomial of its terms up to a total degree. Raises Exhausted."""
        if not isinstance(self.analytic, str) and self.analytic.result.distribution.complete:
            outcomes = self.analytic.result.distribution.outcomes
            return {point: truncated(outcomes[point], degree) for point in sorted(outcomes, key=order)}
        if not self.is_first_order or not all(space(supplied(a), self.program).web.is_finite for a in self.domains):
            raise Exhausted("the terms of one degree are not finitely many; ask for single entries")
        names, found, work = argument_names(self.program), dict[Point, Number](), 0
        for level in range(degree + 1):
            for arguments in self._candidates(level):
                outcomes, spent = self._coefficients.outcomes(
                    arguments, replace(self.budget, states=self.budget.states - work)
                )
                work += spent + _POINT
                drawn = [
                    (x, a)
                    for x, m in zip(names, arguments, strict=True)
                    for a in (m if isinstance(m, Multiset) else [m])
                ]
                entries = [RationalFunction.of(Symbol(entry_name(x, a), "indeterminate")) for x, a in drawn]
                for point, number in outcomes.items() if len(drawn) <= degree else ():
                    found[point] = add(found.get(point, 0), multiply(number, *entries))
        return {point: found[point] for point in sorted(found, key=order)}

    def smallest(self, wanted: int) -> tuple[dict[Point, Number], int]:
        """The first non-zero entries by size, and a size up to which none is left out."""
        found: dict[Point, Number] = {}
        whole, work = -1, 0
        with suppress(Exhausted):
            while sum(size(point) <= whole for point in found) < wanted:
                work += _POINT
                for candidate in self._candidates(whole + 1):
                    entries, spent = self._entries(candidate, wanted)
                    found |= entries
                    work += spent + _POINT
                    if work > self.budget.states // 4:
                        raise Exhausted
                whole += 1
                if work > self.budget.states // 4:
                    break
        points = sorted(sorted(found, key=order), key=size)
        whole = min([whole, *(size(point) - 1 for point in points[wanted : wanted + 1])])
        return {point: found[point] for point in points[:wanted]}, whole

    def _candidates(self, level: int) -> Iterator[Any]:
        """Whole points of one size; or if the result is ground, which one run finds, the points of the arguments."""
        if not self.returns_ground:
            yield from self.space.web.of_size(level)
            return
        spaces: Space = One
        for domain in reversed(self.domains):
            spaces = space(domain, self.program) >> spaces
        for point in spaces.web.of_size(level):
            yield tuple(self.split(point)[:-1])

    def _entries(self, candidate: Any, wanted: int) -> tuple[dict[Point, Number], int]:
        coefficients = self._coefficients
        if not self.returns_ground:
            distribution, work = coefficients.solve(coefficients.entry(candidate), self._trial)
            return {} if is_zero(distribution.mass) else {candidate: distribution.mass}, work
        try:
            outcomes, work = coefficients.outcomes(candidate, self._trial)
        except Exhausted:
            if not self.is_first_order:
                raise
            # The row is infinite, and of its entries only the first can be among the smallest.
            series = self._series([{}] * len(candidate), candidate)
            results = islice(space(self.result, self.program).web, 4 * wanted)
            outcomes, work = {b: n for b in results if not is_zero(n := series(b))}, self._trial.states
        return {join(candidate, result): number for result, number in outcomes.items()}, work


def join(arguments: Sequence[Point], result: Point) -> Point:
    for argument in reversed(arguments):
        result = Arrow(argument, result)
    return result
