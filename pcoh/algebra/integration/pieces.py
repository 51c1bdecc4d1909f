"""Piecewise functions, and reasoning by cases."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from flint import ctx

from pcoh.algebra.integration.balls import is_generic, sign
from pcoh.algebra.integration.functions import factored, substitute
from pcoh.algebra.integration.ranges import Range, Ranges, support
from pcoh.algebra.integration.reals import ONE, ZERO, Atom, Real, real
from pcoh.algebra.integration.work import NotClosed, spend

BITS = 96


class Guard(NamedTuple):
    """real > 0, or real ≥ 0. Where the two differ on a null set only, it is strict."""

    real: Real
    strict: bool

    def negated(self) -> Guard:
        return Guard(-self.real, not self.strict or is_generic(self.real))

    def truth(self, values: Range) -> bool | None:
        """Whether it holds almost everywhere or almost nowhere, given the range of its expression."""
        if values.lower > 0 or values.upper < 0:
            return bool(values.lower > 0)
        if values.lower >= 0 and (not self.strict or is_generic(self.real)):
            return True
        return False if values.upper <= 0 and self.strict else None


type Region = frozenset[Guard]
# The sum of its pieces, each a weight on a region. Regions may overlap.
type Piecewise = frozenset[tuple[Region, Real]]
EVERYWHERE: Region = frozenset()


def guard(x: Real, strict: bool = True) -> Guard:
    rest = x.split(signed=False)[2]
    if len(rest.terms) == 1:
        ((monomial, side),) = rest.terms.items()
        if [(a.kind, e) for a, e in monomial] == [("whole", 1)]:
            return guard(monomial[0][0].argument * side, strict)
    return Guard(rest, strict or is_generic(rest))


def in_order(region: Region) -> list[Guard]:
    return sorted(region, key=hash)


def piecewise(pieces: Iterable[tuple[Region, Real]]) -> Piecewise:
    merged: dict[Region, Real] = {}
    for region, weight in pieces:
        merged[region] = merged[region] + weight if region in merged else weight
    return frozenset(piece for piece in merged.items() if piece[1])


def variables_of(function: Iterable[tuple[Region, Real]]) -> frozenset[Atom]:
    return frozenset().union(*(x.variables for region, w in function for x in (w, *(g.real for g in region))))


def product(left: Piecewise, right: Piecewise) -> Piecewise:
    meets = ((meet(a, b), v, w) for a, v in left for b, w in right)
    return piecewise((region, v * w) for region, v, w in meets if region is not None)


def substituted(function: Piecewise, values: dict[Atom, Real]) -> Piecewise:
    pieces = ((tidy(guard(substitute(g.real, values), g.strict) for g in region), w) for region, w in function)
    return piecewise((region, substitute(w, values)) for region, w in pieces if region is not None)


def meet(a: Region, b: Region) -> Region | None:
    return a if b <= a else b if a <= b else tidy(a | b)


def _bound(g: Guard) -> tuple[Atom, int, Real] | None:
    """x, ±1 and c, if the guard says ±(x − c) > 0 for a constant c."""
    if "bound" not in g.real.__dict__:
        found = None
        if len(g.real.variables) == 1:
            (x,) = g.real.variables
            if (line := g.real.coefficients(x, 1)) and (side := sign(line[1])):
                found = x, side, -line[0] / line[1]
        g.real.__dict__["bound"] = found
    return g.real.__dict__["bound"]  # type: ignore[no-any-return]


def box_of(region: Iterable[Guard]) -> dict[Atom, Range]:
    """What the guards on single variables say."""
    box: dict[Atom, Range] = {}
    for x, side, end in filter(None, map(_bound, region)):
        (lower, upper), ends = box.get(x) or support(x), Ranges({}).of(end)
        box[x] = Range(max(lower, ends.lower), upper) if side > 0 else Range(lower, min(upper, ends.upper))
    return box


def tidy(guards: Iterable[Guard]) -> Region | None:
    """The region without guards that are seen to be implied; None if it is seen to be null."""
    ends: dict[tuple[Atom, int], tuple[Real, Guard | None]] = {}
    others = []
    for g in sorted(set(guards), key=hash):
        spend(3)
        if not g.real.variables and (found := sign(g.real)) is not None:
            if found < 0 or (found == 0 and g.strict):
                return None
        elif bound := _bound(g):
            x, side, end = bound
            for s, limit in zip((1, -1), x.law.support, strict=True):
                if limit is not None and (x, s) not in ends:
                    ends[x, s] = real(limit), None
            tighter = sign(end - ends[x, side][0]) if (x, side) in ends else side
            if tighter == side:
                ends[x, side] = end, g
            elif tighter is None:
                others.append(g)
        else:
            others.append(g)
    for (x, side), (end, _) in ends.items():
        if side > 0 and (x, -1) in ends and sign(ends[x, -1][0] - end) in (0, -1):
            return None
    kept = [g for _, g in ends.values() if g]
    with ctx.workprec(BITS):
        ranges = Ranges(box_of(kept)) if others else None
        for g in others:
            assert ranges is not None
            truth = _truth(g, ranges)
            if truth is False or any(_excludes(g, other) for other in others):
                return None
            if truth is None and not any(_implies(other, g) for other in others):
                kept.append(g)
    return frozenset(kept)


def _truth(g: Guard, ranges: Ranges) -> bool | None:
    truth = g.truth(ranges.of(g.real))
    if truth is None and any(e != 1 for m in g.real.terms for _, e in m):
        if "factored" not in g.real.__dict__:
            g.real.__dict__["factored"] = factored(g.real)
        return g.truth(ranges.of(g.real.__dict__["factored"]))
    return truth


def _excludes(a: Guard, b: Guard) -> bool:
    if a is b or a.real.variables != b.real.variables or (gap := (a.real + b.real).rational) is None:
        return False
    return gap < 0 or (gap == 0 and (a.strict or b.strict))


def _implies(a: Guard, b: Guard) -> bool:
    if a is b or a.real.variables != b.real.variables or (gap := (b.real - a.real).rational) is None:
        return False
    return gap > 0 or (gap == 0 and a.strict)


class Impossible(Exception):
    """The case at hand is a null set."""


class Case:
    """One way through a function that asks about signs. `cases` runs the function again for each other way."""

    def __init__(self, region: Region, script: list[tuple[int, Region]]) -> None:
        self.region = region
        self.script = script
        self.position = 0
        self.alternatives: list[list[tuple[int, Region]]] = []

    def choose(self, options: Callable[[], Iterable[Iterable[Guard]]]) -> int:
        """The index of the option that holds. No two may hold together; where none does, the case is dropped."""
        if self.position == len(self.script):
            regions = ((index, tidy([*self.region, *guards])) for index, guards in enumerate(options()))
            possible = [(index, region) for index, region in regions if region is not None]
            if not possible:
                raise Impossible
            self.alternatives += ([*self.script, other] for other in possible[:0:-1])
            self.script.append(possible[0])
        index, self.region = self.script[self.position]
        self.position += 1
        return index

    def assume(self, *guards: Guard) -> None:
        self.choose(lambda: [guards])

    def holds(self, x: Real, strict: bool = True) -> bool:
        """Whether x > 0, or x ≥ 0."""
        if not x.variables and (found := sign(x)) is not None:
            return found > 0 or (found == 0 and not strict)
        if x.is_positive or (-x).is_positive:
            return x.is_positive
        before, forks, g = self.region, self.position, guard(x, strict)
        if forks == len(self.script):
            sides = [tidy([*before, side]) for side in (g, g.negated())]
            if sides[0] is None and sides[1] is None:
                raise Impossible
            if sides[0] is not None and sides[1] is not None:
                self.alternatives.append([*self.script, (1, sides[1])])
                self.script.append((0, sides[0]))
            else:
                self.script.append((int(sides[0] is None), before))
        index, self.region = self.script[forks]
        self.position += 1
        return index == 0

    def sign(self, x: Real) -> int:
        """±1, for an expression that is not 0."""
        if not is_generic(x):
            raise NotClosed("a formula may vanish")
        return 1 if self.holds(x) else -1


def cases[T](function: Callable[[Case], T], region: Region = EVERYWHERE) -> Iterator[tuple[Region, T]]:
    """The results of a function on regions that partition `region`."""
    pending: list[list[tuple[int, Region]]] = [[]]
    while pending:
        case = Case(region, pending.pop())
        spend(2 + len(case.script))
        try:
            result = function(case)
        except Impossible:
            continue
        finally:
            pending += case.alternatives
        yield case.region, result


def constant(weight: Real = ONE, region: Region = EVERYWHERE) -> Piecewise:
    return frozenset([(region, weight)] if weight != ZERO else [])
