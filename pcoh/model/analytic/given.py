"""A morphism of Pcoh_! that is given by its matrix, by its closed form, or by both.

On an argument x₀ + n, with n nilpotent, its value is a finite sum of Taylor coefficients at x₀. At x₀ = 0 those are
its entries. Elsewhere each is an infinite sum, which a closed form or a callback may know, and which is otherwise cut.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

lazy import sympy

from pcoh.algebra import numbers
from pcoh.algebra.numbers import Bounds, Number
from pcoh.model.analytic.actions import Action
from pcoh.model.analytic.closed import AtLeast, Closed, entry_name, named, variables_of
from pcoh.model.analytic.jets import Jet, Support, done, generic, sum_over
from pcoh.model.analytic.series import Ring, Series, constant, has_unknowns
from pcoh.model.cells import Cells, Line, Table, read_line
from pcoh.model.entries import ZERO, as_entry, as_number, collect
from pcoh.model.matrices import Vector
from pcoh.model.points import Multiset, Point
from pcoh.model.spaces import point_of
from pcoh.trampoline import Recursion, each, run
lazy from pcoh.model.analytic.expansion import evaluate

# Above this degree, one closed form costs less than the entries that it replaces.
HIGH_DEGREE = 6


@dataclass(frozen=True, eq=False)
class Given(Action):
    matrix: Cells
    closed_form: Closed | Callable[[], Mapping[Any, Any] | None] | None = None
    apply: Callable[[Mapping[Point, Number]], Any] | None = None
    taylor: Callable[[Mapping[Point, Number], Multiset, Point], Any] | None = None
    argument_name: str = "x"
    proved: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def _known(self) -> dict[object, Any]:
        return {}

    def entry(self, m: Multiset, b: Point) -> Number:
        if (m, b) not in self._known:
            row = self._known.get(m)
            self._known[m, b] = self.matrix.entry(m, b) if row is None else row.get(b, ZERO)
        value: Number = self._known[m, b]
        return value

    def row(self, m: Multiset) -> Line:
        self._known[m] = row = self.matrix.row(m)
        return row

    def column(self, b: Point) -> Line:
        return self.matrix.column(b)

    @cached_property
    def _closed(self) -> Closed | None:
        if not callable(self.closed_form):
            return self.closed_form
        if (found := self.closed_form()) is None:
            return None
        outcomes = {point_of(self.cod, b): numbers.to_sympy(as_number(value)) for b, value in found.items()}
        if any(isinstance(value, Bounds) for value in outcomes.values()):
            return None
        variables = variables_of(self.dom, self.argument_name, outcomes.values())
        return None if variables is None else Closed(outcomes, variables)

    def closed(self, argument: str) -> Closed | None:
        if (closed := self._closed) is not None:
            names = {sympy.Symbol(old): sympy.Symbol(entry_name(argument, a)) for old, a in closed.variables.items()}
            outcomes = {b: value.xreplace(names) for b, value in closed.outcomes.items()}
            return Closed(outcomes, named(argument, closed.variables.values()))
        if (table := self.matrix.table()) is None or any(isinstance(value, Bounds) for value in table.values()):
            return None
        outcomes = {}
        for (m, b), value in table.items():
            monomial = sympy.Mul(*(sympy.Symbol(entry_name(argument, a)) ** n for a, n in m.counts))
            outcomes[b] = outcomes.get(b, 0) + numbers.to_sympy(value) * monomial
        return Closed(outcomes, named(argument, (a for m, _ in table for a in m.support)))

    def on(self, x: Jet) -> Jet:
        return Jet(x.ring, self.cod, x.scope, lambda b: self._at(x, b), lambda: self._support(x))

    def _at(self, x: Jet, b: Point) -> Recursion[Any]:
        if (column := self.column(b)) is not None:
            found = yield x.polynomial({m: constant(value) for m, value in column.items()})
            return found or {}
        if (yield x.support()) is None and (found := (yield self._by_closed_form(x, b))) is not None:
            return found
        entries = yield x.entries()
        centre, moving = _split(entries)
        numeric = not has_unknowns([centre]) and not any(map(numbers.is_symbolic, centre.values()))
        if centre and numeric and not moving and (value := self._taylor(centre, Multiset(), b)) is not None:
            return constant(value)
        high = isinstance(self.closed_form, Closed) or (
            self.dom.web.is_small and sum(v.degree for v in x.scope) > HIGH_DEGREE
        )
        if (centre or high) and (found := (yield self._by_closed_form(x, b))) is not None:
            return found

        def about_centre(m: Multiset) -> Recursion[Series | None]:
            value = self._taylor(centre, m, b)
            return done(None if value is None else constant(value))

        if (
            centre
            and not has_unknowns([centre])
            and (found := (yield sum_over(x.ring, moving, about_centre))) is not None
        ):
            return found

        def at_zero(m: Multiset) -> Recursion[Series | None]:
            # An infinite sum meets the same multisets for every b.
            if centre and not self.cod.web.is_small:
                self.row(m)
            return done(constant(self.entry(m, b)))

        return (yield sum_over(x.ring, entries, at_zero)) or {}

    def _taylor(self, centre: Mapping[Point, Number], m: Multiset, b: Point) -> Number | None:
        if not m and (applied := self._applied(centre)) is not None:
            return as_entry(applied(b)) if callable(applied) else applied.get(b, ZERO)
        value = None if self.taylor is None else self.taylor(centre, m, b)
        return None if value is None else as_entry(value)

    def _applied(self, centre: Mapping[Point, Number]) -> Any:
        if (key := frozenset(centre.items())) not in self._known:
            found = None if self.apply is None else self.apply(centre)
            self._known[key] = found if callable(found) else read_line(self.cod, found)
        return self._known[key]

    def _by_closed_form(self, x: Jet, b: Point) -> Recursion[Series | None]:
        if (closed := self._closed) is None:
            return None
        if b not in closed.outcomes:
            return {}
        used = {symbol.name for symbol in closed.outcomes[b].free_symbols}
        values = {}
        for name, a in closed.variables.items():
            if name in used:
                values[name] = yield _tail(x, a.start) if isinstance(a, AtLeast) else x.at(a)
        converges = self.proved and (yield _is_member(x))
        return evaluate(x.ring, x.scope, closed.outcomes[b], values, converges)

    def _support(self, x: Jet) -> Recursion[Support]:
        if isinstance(self.matrix, Table):
            return list(dict.fromkeys(b for _, b in self.matrix.values))
        if not isinstance(self.closed_form, Closed) and (yield x.support()) is not None:
            entries = yield x.entries()
            centre, moving = _split(entries)
            points: dict[Point, Number] = {}

            def visit(m: Multiset) -> Recursion[Series | None]:
                points.update(row := self.row(m) or {})
                return done(None if not row and self.row(m) is None else {})

            if not centre and (yield sum_over(x.ring, moving, visit)) is not None:
                return list(points)
            if not moving and not has_unknowns([centre]) and isinstance(applied := self._applied(centre), Mapping):
                return list(applied)
        return None if self._closed is None else list(self._closed.outcomes)


def _split(entries: Mapping[Point, Series]) -> tuple[dict[Any, Any], dict[Point, Series]]:
    """The constant part of a vector of series, and the nilpotent part."""
    moving = {a: {k: v for k, v in value.items() if k} for a, value in entries.items()}
    return {a: value[0] for a, value in entries.items() if 0 in value}, {a: n for a, n in moving.items() if n}


def _tail(x: Jet, start: int) -> Recursion[Series]:
    if x.mass and (yield x.support()) is None and not isinstance(mass := x.mass(), Bounds):
        head = yield each(map(x.at, range(start)))
        return constant(numbers.subtract(mass, x.ring.add(head).get(0, ZERO)))
    return x.ring.add(value for a, value in (yield x.entries()).items() if a >= start)


def _is_member(x: Jet) -> Recursion[bool]:
    if (yield x.support()) is None:
        return False
    centre, _ = _split((yield x.entries()))
    return not has_unknowns([centre]) and Vector(x.space, centre).is_member().holds is True


@dataclass(frozen=True, eq=False)
class Coefficients(Cells):
    """The matrix of a closed form."""

    closed: Closed

    def entry(self, a: Any, b: Any) -> Number:
        if b not in self.closed.outcomes:
            return ZERO
        x, exponents = generic(ring := Ring(), self.dom, a)
        values = {
            name: run(_tail(x, point.start) if isinstance(point, AtLeast) else x.at(point))
            for name, point in self.closed.variables.items()
        }
        series = evaluate(ring, x.scope, self.closed.outcomes[b], values, False) or {}
        return as_entry(ring.solve([ring.coefficient(series, exponents).get(0, ZERO)])[0])

    def _row(self, a: Any) -> Line:
        return collect((b, self.entry(a, b)) for b in self.closed.outcomes)
