"""From candidate points to a witness: compare the two entries, fix the parameters, and run contexts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import Bounds, ClosedForm, Number, is_symbolic, overlap, substitute
from pcoh.algebra.rational import Symbol
from pcoh.errors import PcohError
from pcoh.model.points import Point, order, show_point
from pcoh.proofs.equivalence.contexts import contexts
from pcoh.proofs.equivalence.pair import Pair
from pcoh.proofs.equivalence.verdict import Witness
from pcoh.semantics.checking import check
from pcoh.semantics.checking.composition import apply_context
from pcoh.semantics.meaning.function import Function
from pcoh.semantics.reduction.limit import prob
from pcoh.semantics.syntax import parse, show
lazy from pcoh.algebra.closed.compare import differing_parameters

# The parts of the budget for one entry, and for one run of a context.
_ENTRY, _RUN = 20, 10
# How many searches may use up their part before the rest are given up.
_MOST_FAILURES = 4
_MOST_POINTS = 3
_FAVOURITES = [fmpq(1, 2), fmpq(1, 3), fmpq(2, 3), fmpq(1, 4), fmpq(3, 4), fmpq(1, 10), fmpq(9, 10), fmpq(1, 100)]
_SETTINGS = 20


class Refuter:
    def __init__(self, pair: Pair, budget: Budget) -> None:
        self.pair, self.budget = pair, budget
        self.functions = [Function(core, replace(budget, states=budget.states // _ENTRY)) for core in pair.cores]
        self.seen: set[Point] = set()
        # The points at which the entries agree; and those at which they differ, but no context was confirmed.
        self.agreed = 0
        self.unconfirmed: list[Point] = []
        self.obstacle: str | None = None
        self._failures = 0

    def search(self, points: Iterable[Point]) -> Witness | None:
        failures = 0
        for point in points:
            if failures >= _MOST_FAILURES or len(self.unconfirmed) >= _MOST_POINTS:
                break
            if point in self.seen or point not in self.functions[0].space.web:
                continue
            self.seen.add(point)
            try:
                left, right = (function.entry(point) for function in self.functions)
            except (Exhausted, PcohError) as stop:
                failures += isinstance(stop, Exhausted)
                self.obstacle = stop.message if isinstance(stop, PcohError) else str(stop)
                continue
            inexact = isinstance(left, Bounds) or isinstance(right, Bounds)
            failures += inexact
            # Bounds on probabilities are often narrow where those on coefficients are not.
            if (inexact or not overlap(left, right)) and (witness := self.confirm(point, (left, right))):
                return witness
            self.agreed += not inexact and overlap(left, right)
        return None

    def confirm(self, point: Point, coefficients: tuple[Number, Number]) -> Witness | None:
        """A context that the reduction rules show to separate the terms, whose entries at the point may differ."""
        pair = self.pair
        settings = next(self._settings(coefficients), None)
        taken = {definition.name for program in pair.programs for definition in program.definitions}
        simple, general = contexts(pair.typed[0], pair.cores[0], point, taken)
        tried = set()
        for candidates in simple, general:
            allowed = self._failures if candidates is simple else _MOST_FAILURES
            for text, observe in candidates:
                if settings is None or self._failures > min(allowed, _MOST_FAILURES):
                    break
                if text not in tried and (found := self._run(text, observe, settings)):
                    return Witness(point, coefficients, *found, tuple(settings.items()))
                tried.add(text)
        if not overlap(*coefficients):
            self.unconfirmed.append(point)
        return None

    def _settings(self, coefficients: tuple[Number, Number]) -> Iterator[dict[str, fmpq]]:
        """Values for the parameters at which the coefficients still differ."""
        symbols = [Symbol(name, "parameter") for name in self.pair.parameters]
        for at in _values(symbols, coefficients):
            try:
                left, right = (substitute(n, at) if is_symbolic(n) else n for n in coefficients)
            except Exhausted, ZeroDivisionError:
                continue
            if isinstance(left, Bounds) or isinstance(right, Bounds) or not overlap(left, right):
                yield self.pair.settings | {symbol.name: at[symbol] for symbol in symbols}

    def _run(
        self, text: str, observe: Point, settings: dict[str, fmpq]
    ) -> tuple[str, Point, tuple[Number, Number]] | None:
        pair, language = self.pair, self.pair.programs[0].language
        budget = replace(self.budget, states=self.budget.states // _RUN)
        types = pair.types()
        try:
            context = replace(parse(text, "<context>", language), aliases=types.aliases, datatypes=types.datatypes)
            sides = []
            for program in pair.programs:
                own = {each.name: settings[each.name] for each in program.parameters if each.name in settings}
                sides.append(prob(check(apply_context(context, program), own), budget, [observe]))
        except (Exhausted, PcohError) as stop:
            self._failures += isinstance(stop, Exhausted)
            self.obstacle = stop.message if isinstance(stop, PcohError) else str(stop)
            return None
        left, right = sides
        self._failures += isinstance(left[observe], Bounds) or isinstance(right[observe], Bounds)
        for result in observe, *sorted({*left.outcomes, *right.outcomes}, key=order):
            if not overlap(left[result], right[result]):
                return show(context.required_main(), language), result, (left[result], right[result])
        return None

    def summary(self) -> str:
        if self.unconfirmed:
            why = f" ({self.obstacle})" if self.obstacle else ""
            return (
                f"the matrices differ at {show_point(self.unconfirmed[0])}, but no run of a context confirmed it{why}"
            )
        if not self.agreed:
            return "no entries could be compared" + (f" ({self.obstacle})" if self.obstacle else "")
        return f"no difference shows at the {self.agreed:,} entries that were compared"


def _values(symbols: list[Symbol], coefficients: tuple[Number, Number]) -> Iterator[dict[Symbol, fmpq]]:
    """Simple values first. Piecewise forms may differ in one small piece only."""
    for first in range(len(_FAVOURITES)):
        yield {symbol: _FAVOURITES[(first + i) % len(_FAVOURITES)] for i, symbol in enumerate(symbols)}
    if any(isinstance(number, ClosedForm) for number in coefficients):
        with suppress(Exhausted):
            yield dict.fromkeys(symbols, _FAVOURITES[0]) | (differing_parameters(*coefficients) or {})
    random = Random(0)
    for _ in range(_SETTINGS):
        yield {symbol: fmpq(random.randrange(1, 1000), 1000) for symbol in symbols}
