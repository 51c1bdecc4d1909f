"""Lazy vectors whose entries are truncated series.

The coefficient of a morphism at a multiset m is that of t^m in its value on the jet Σ tₐ·eₐ. A jet of X & Y has two
sides, and a jet of !X ⊸ Y can be called; a jet that has no better way does both from its entries.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from pcoh.algebra.numbers import Number
from pcoh.model.analytic.series import Exponents, Ring, Scope, Series, Variable, constant, has_unknowns
from pcoh.model.composition import TERMS
from pcoh.model.entries import ONE
from pcoh.model.monoidal import SIDES
from pcoh.model.points import Arrow, Constructed, Multiset, Point
from pcoh.model.spaces import Hom, Space, With, unfold
from pcoh.trampoline import Recursion, each

# The points outside of which a jet is 0; None if they are not known to be finitely many.
type Support = Sequence[Any] | None

# The most distinct arguments on which a recursive function is tabulated.
CALLS = 300


def done[T](value: T) -> Recursion[T]:
    return value
    yield


class Jet:
    """`scope` holds the variables that may occur in the entries. `mass` gives their sum, where that can be found."""

    def __init__(
        self,
        ring: Ring,
        space: Space,
        scope: Scope,
        at: Callable[[Any], Recursion[Series]],
        support: Callable[[], Recursion[Support]] | None = None,
        side: Callable[[int], Jet] | None = None,
        call: Callable[[Jet], Jet] | None = None,
        mass: Callable[[], Number] | None = None,
    ) -> None:
        self.ring, self.space, self.scope, self.mass = ring, space, scope, mass
        self.side, self.call = cache(side or self._side), call or self._call
        self._at, self._support = at, support
        self._entries: dict[Point, Series] = {}
        self._supports: list[Support] = []

    def at(self, a: Point) -> Recursion[Series]:
        if a not in self._entries:
            self._entries[a] = yield self._at(a)
        return self._entries[a]

    def support(self) -> Recursion[Support]:
        if not self._supports:
            # A fixpoint that asks for its own support gets this first answer.
            web = self.space.web
            self._supports.append(list(web) if web.is_small else None)
            if self._support and self._supports[0] is None:
                self._supports[0] = yield self._support()
        return self._supports[0]

    def entries(self) -> Recursion[dict[Point, Series]]:
        """Those that are not 0. If they are not finitely many, the ring is told so."""
        if (points := (yield self.support())) is None:
            self.ring.reason = f"an infinite sum over the web of {self.space}, of which {TERMS} terms were added"
            points = list(islice(self.space.web, TERMS))
        return {a: value for a, value in zip(points, (yield each(map(self.at, points))), strict=True) if value}

    def monomial(self, m: Multiset) -> Recursion[Series]:
        """x^m."""
        result = constant(ONE)
        for a, n in m.counts:
            if result:
                result = self.ring.multiply(result, self.ring.power((yield self.at(a)), n))
        return result

    def polynomial(self, terms: Mapping[Multiset, Series]) -> Recursion[Series]:
        powers = yield each(map(self.monomial, terms))
        return self.ring.add(map(self.ring.multiply, terms.values(), powers, strict=True))

    def _side(self, i: int) -> Jet:
        def support() -> Recursion[Support]:
            points = yield self.support()
            return None if points is None else [a.arguments[0] for a in points if a.name == SIDES[i]]

        return Jet(self.ring, _part(self.space, i), self.scope, lambda a: self.at(Constructed(SIDES[i], [a])), support)

    def _call(self, x: Jet) -> Jet:
        def at(b: Point) -> Recursion[Series]:
            if (points := (yield self.support())) is None:
                entries = yield x.entries()
                return (yield sum_over(self.ring, entries, lambda m: self.at(Arrow(m, b)))) or {}
            points = [f for f in points if f.result == b]
            weights = yield each(map(self.at, points))
            total: Series = yield x.polynomial({f.argument: w for f, w in zip(points, weights, strict=True)})
            return total

        def support() -> Recursion[Support]:
            points = yield self.support()
            return None if points is None else list(dict.fromkeys(f.result for f in points))

        return Jet(self.ring, _part(self.space, 1), self.scope | x.scope, at, support)


def _part(space: Space, i: int) -> Space:
    space = unfold(space)
    assert isinstance(space, With | Hom)
    return (space.left, space.right)[i] if isinstance(space, With) else space.codomain


def sum_over(
    ring: Ring, entries: Mapping[Point, Series], coefficient: Callable[[Multiset], Recursion[Series | None]]
) -> Recursion[Series | None]:
    """Σₘ coefficient(m)·x^m, where x has these entries."""
    points = list(entries)

    def of(exponents: Exponents) -> Recursion[Series | None]:
        return coefficient(Multiset(counts=[(points[i], k) for i, k in exponents]))

    return ring.power_sum(list(entries.values()), of)


def listed(ring: Ring, space: Space, entries: Mapping[Point, Series], scope: Scope = frozenset()) -> Jet:
    return Jet(ring, space, scope, lambda a: done(entries.get(a, {})), lambda: done(list(entries)))


def generic(ring: Ring, space: Space, m: Multiset) -> tuple[Jet, dict[Variable, int]]:
    """The jet Σ tₐ·eₐ over the support of m, and the exponents of t^m."""
    variables = {a: ring.variable(n) for a, n in m.counts}
    jet = listed(ring, space, {a: {t.power(1): ONE} for a, t in variables.items()}, frozenset(variables.values()))
    return jet, {t: t.degree for t in variables.values()}


def paired(left: Jet, right: Jet) -> Jet:
    sides = left, right

    def support() -> Recursion[Support]:
        found = yield each(side.support() for side in sides)
        if None in found:
            return None
        return [Constructed(tag, [a]) for tag, points in zip(SIDES, found, strict=True) for a in points]

    def at(a: Any) -> Recursion[Series]:
        return sides[SIDES.index(a.name)].at(a.arguments[0])

    return Jet(left.ring, left.space & right.space, left.scope | right.scope, at, support, sides.__getitem__)


def combined(space: Space, terms: Sequence[tuple[Series, Jet]], ring: Ring, scope: Scope) -> Jet:
    """A linear combination."""

    def at(a: Point) -> Recursion[Series]:
        values = yield each(jet.at(a) for _, jet in terms)
        return ring.add(ring.multiply(weight, value) for (weight, _), value in zip(terms, values, strict=True))

    def support() -> Recursion[Support]:
        found = yield each(jet.support() for _, jet in terms)
        return None if None in found else list(dict.fromkeys(a for points in found for a in points))

    def side(i: int) -> Jet:
        return combined(_part(space, i), [(weight, jet.side(i)) for weight, jet in terms], ring, scope)

    def call(x: Jet) -> Jet:
        return combined(_part(space, 1), [(weight, jet.call(x)) for weight, jet in terms], ring, scope | x.scope)

    return Jet(ring, space, scope, at, support, side, call)


def deferred(ring: Ring, space: Space, scope: Scope, find: Callable[[], Recursion[Jet]]) -> Jet:
    """The jet that `find` computes, when it is first needed."""
    found: list[Jet] = []

    def then[T](use: Callable[[Jet], Recursion[T]]) -> Recursion[T]:
        if not found:
            found.append((yield find()))
        result: T = yield use(found[0])
        return result

    def side(i: int) -> Jet:
        return deferred(ring, _part(space, i), scope, lambda: then(lambda jet: done(jet.side(i))))

    def call(x: Jet) -> Jet:
        return deferred(ring, _part(space, 1), scope | x.scope, lambda: then(lambda jet: done(jet.call(x))))

    return Jet(ring, space, scope, lambda a: then(lambda jet: jet.at(a)), lambda: then(Jet.support), side, call)


def tabled(ring: Ring, space: Space, scope: Scope, body: Callable[[], Jet]) -> Jet:
    """The least jet equal to `body()`, which may refer to it. Each entry that is asked for becomes an equation."""
    body = cache(body)
    table: dict[object, Jet] = {}

    def define(unknowns: Series, a: Point) -> Recursion[None]:
        ring.define(unknowns, (yield body().at(a)))

    def at(a: Point) -> Recursion[Series]:
        unknowns = ring.unknowns(scope)
        ring.pending.append(define(unknowns, a))
        return done(unknowns)

    def side(i: int) -> Jet:
        return tabled(ring, _part(space, i), scope, lambda: body().side(i))

    def called(x: Jet) -> Recursion[Jet]:
        """Near 0 a function is known by its coefficients, and elsewhere by its value at each argument."""
        key: object = x
        if (yield x.support()) is not None:
            entries = yield x.entries()
            if not any(0 in value for value in entries.values()):
                return Jet(ring, space, scope, jet.at).call(x)
            if not has_unknowns(entries.values()):
                key = frozenset((a, frozenset(value.items())) for a, value in entries.items())
        if key not in table:
            if (calls := ring.calls + 1) > CALLS:
                ring.reason = f"a recursive function was called on more than {CALLS} distinct arguments"
                return combined(_part(space, 1), [], ring, scope)
            ring.calls, table[key] = calls, tabled(ring, _part(space, 1), scope | x.scope, lambda: body().call(x))
        return table[key]

    def call(x: Jet) -> Jet:
        return deferred(ring, _part(space, 1), scope | x.scope, lambda: called(x))

    jet = Jet(ring, space, scope, at, lambda: body().support(), side, call)
    return jet
