"""The cartesian closed structure of Pcoh_!, as the action of each morphism on jets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pcoh.algebra import numbers
from pcoh.algebra.numbers import Bounds, Number
from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.model.analytic.closed import Closed, named
from pcoh.model.analytic.jets import Jet, Support, combined, generic, listed, paired, tabled
from pcoh.model.analytic.series import Ring, Series, constant
from pcoh.model.cells import Cells, Line
from pcoh.model.entries import ONE, ZERO, collect, from_sympy, times
from pcoh.model.points import Multiset, Point
from pcoh.model.spaces import Space
from pcoh.trampoline import Recursion, run


@dataclass(frozen=True, eq=False)
class Action:
    dom: Space
    cod: Space

    def on(self, x: Jet) -> Jet:
        raise NotImplementedError

    def entry(self, m: Multiset, b: Point) -> Number:
        x, exponents = generic(ring := Ring(), self.dom, m)
        return ring.solve([ring.coefficient(run(self.on(x).at(b)), exponents).get(0, ZERO)])[0]

    def row(self, m: Multiset) -> Line:
        x, exponents = generic(Ring(), self.dom, m)
        return solved(self.on(x), exponents)

    def column(self, b: Point) -> Line:
        return None

    def closed(self, argument: str) -> Closed | None:
        """The value on a vector of indeterminates."""
        if not self.dom.web.is_small:
            return None
        variables: Mapping[str, Any] = named(argument, self.dom.web)
        vector = {a: constant(RationalFunction.of(Symbol(name, "indeterminate"))) for name, a in variables.items()}
        return _closed(self.on(listed(Ring(), self.dom, vector)), variables)


def solved(jet: Jet, exponents: Any = None) -> Line:
    """One coefficient of each entry of a jet, if its support is finite."""
    if (points := run(jet.support())) is None or (jet.ring.reason and not jet.space.web.is_small):
        return None
    values = [jet.ring.coefficient(run(jet.at(b)), exponents or {}).get(0, ZERO) for b in points]
    return collect(zip(points, jet.ring.solve(values), strict=True))


def _closed(jet: Jet, variables: Any) -> Closed | None:
    if (line := solved(jet)) is None or any(isinstance(value, Bounds) for value in line.values()):
        return None
    return Closed({b: numbers.to_sympy(value) for b, value in line.items()}, variables)


@dataclass(frozen=True, eq=False)
class Chain(Action):
    """A composite; of no steps, the identity."""

    steps: tuple[Action, ...]

    def on(self, x: Jet) -> Jet:
        for step in self.steps:
            x = step.on(x)
        return x

    def closed(self, argument: str) -> Closed | None:
        if self.dom.web.is_small or not self.steps or (first := self.steps[0].closed(argument)) is None:
            return super().closed(argument)
        middle = {b: constant(from_sympy(value, first.variables)) for b, value in first.outcomes.items()}
        others = Chain(self.steps[0].cod, self.cod, self.steps[1:])
        return _closed(others.on(listed(Ring(), others.dom, middle)), first.variables)


def chain(first: Action, second: Action) -> Action:
    steps = (step for part in (first, second) for step in (part.steps if isinstance(part, Chain) else [part]))
    return Chain(first.dom, second.cod, tuple(steps))


@dataclass(frozen=True, eq=False)
class Linear(Action):
    matrix: Cells

    def on(self, x: Jet) -> Jet:
        def at(b: Point) -> Recursion[Series]:
            if (column := self.matrix.column(b)) is None:
                column = collect((a, self.matrix.entry(a, b)) for a in (yield x.entries()))
            total: Series = yield x.polynomial({Multiset([a]): constant(n) for a, n in column.items()})
            return total

        def support() -> Recursion[Support]:
            if (points := (yield x.support())) is None or None in (rows := [self.matrix.row(a) for a in points]):
                return None
            return list(dict.fromkeys(b for row in rows for b in row or ()))

        return Jet(x.ring, self.cod, x.scope, at, support)


@dataclass(frozen=True, eq=False)
class Mixture(Action):
    terms: tuple[tuple[Number, Action], ...]

    def on(self, x: Jet) -> Jet:
        return combined(self.cod, [(constant(weight), part.on(x)) for weight, part in self.terms], x.ring, x.scope)


def mixture(terms: Sequence[tuple[Number, Action]]) -> Action:
    """Flat, so that a long sum is not a deep one."""
    flat = collect(
        (part, times(weight, factor))
        for weight, term in terms
        for factor, part in (term.terms if isinstance(term, Mixture) else [(ONE, term)])
    )
    return Mixture(terms[0][1].dom, terms[0][1].cod, tuple((weight, part) for part, weight in flat.items()))


@dataclass(frozen=True, eq=False)
class Pairing(Action):
    left: Action
    right: Action

    def on(self, x: Jet) -> Jet:
        return paired(self.left.on(x), self.right.on(x))


@dataclass(frozen=True, eq=False)
class Projection(Action):
    side: int

    def on(self, x: Jet) -> Jet:
        return x.side(self.side)


@dataclass(frozen=True, eq=False)
class Evaluation(Action):
    def on(self, x: Jet) -> Jet:
        return x.side(0).call(x.side(1))


@dataclass(frozen=True, eq=False)
class Currying(Action):
    body: Action
    argument: Space

    def on(self, x: Jet) -> Jet:
        def call(y: Jet) -> Jet:
            return self.body.on(paired(x, y))

        def at(point: Any) -> Recursion[Series]:
            y, exponents = generic(x.ring, self.argument, point.argument)
            return x.ring.coefficient((yield call(y).at(point.result)), exponents)

        return Jet(x.ring, self.cod, x.scope, at, call=call)


@dataclass(frozen=True, eq=False)
class Fixpoint(Action):
    """Of `body` : Γ & X → X."""

    body: Action

    def on(self, x: Jet) -> Jet:
        least: Jet = tabled(x.ring, self.cod, x.scope, lambda: self.body.on(paired(x, least)))
        return least


@dataclass(frozen=True, eq=False)
class Derivative(Action):
    """The coefficient of ε in f(x + ε·eₐ)."""

    inner: Action
    point: Point

    def on(self, x: Jet) -> Jet:
        step, exponents = generic(x.ring, self.dom, Multiset([self.point]))
        moved = self.inner.on(combined(self.dom, [({0: ONE}, x), ({0: ONE}, step)], x.ring, x.scope | step.scope))

        def at(b: Point) -> Recursion[Series]:
            return x.ring.coefficient((yield moved.at(b)), exponents)

        return Jet(x.ring, self.cod, x.scope, at, moved.support)
