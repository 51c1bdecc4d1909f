"""Solving guards for one variable, by factoring and by inverting monotone functions."""

import math
from fractions import Fraction

from pcoh.algebra.integration.balls import is_generic
from pcoh.algebra.integration.functions import (
    HALF,
    PI,
    asin,
    cos,
    exp,
    expand,
    exponent_of,
    factors,
    log,
    simplified,
    sin,
)
from pcoh.algebra.integration.pieces import Case, Guard, Impossible, box_of, guard, in_order
from pcoh.algebra.integration.ranges import Ranges
from pcoh.algebra.integration.reals import ZERO, Atom, Monomial, Real, is_positive, real, term
from pcoh.algebra.integration.work import NotClosed

_MOST_PERIODS = 16


def interval(case: Case, x: Atom) -> tuple[Real | None, Real | None]:
    """Restricts a case to one interval of x, with ends that are infinite (None) or free of x. No guard on x is left."""
    mentions = [g for g in in_order(case.region) if x in g.real.variables]
    solver = _Solver(case, x)
    # Inner functions first: their guards say where the outer ones are defined.
    mentions.sort(key=lambda g: g.real.depth)
    case.region = case.region.difference(mentions)
    for g in mentions:
        solver.require(g)
    ends: dict[int, list[Real]] = {1: [], -1: []}
    for side, limit in zip(ends, x.law.support, strict=True):
        if limit is not None:
            ends[side].append(real(limit))
    bounds = [g for g in in_order(case.region) if x in g.real.variables]
    case.region = case.region.difference(bounds)
    for g in bounds:
        line = g.real.coefficients(x, 1)
        if line is None:
            raise NotClosed("a guard was not solved")
        ends[case.sign(line[1])].append(simplified(-line[0] / line[1]))
    lower, upper = (_tightest(case, list(dict.fromkeys(found)), side) for side, found in ends.items())
    if lower is not None and upper is not None:
        case.assume(guard(upper - lower))
    return lower, upper


def _tightest(case: Case, ends: list[Real], side: int) -> Real | None:
    """The largest of several lower ends, or the least of several upper ones; the first, where they tie."""
    if len(ends) < 2:
        return ends[0] if ends else None
    return ends[
        case.choose(
            lambda: (
                [guard((end - other) * side, strict=j < i) for j, other in enumerate(ends) if j != i]
                for i, end in enumerate(ends)
            )
        )
    ]


class _Solver:
    """Finds the truth of a guard by asking only about expressions that are linear in x."""

    def __init__(self, case: Case, x: Atom) -> None:
        self.case, self.x = case, x

    def require(self, g: Guard) -> None:
        line = g.real.coefficients(self.x, 1)
        if line and is_generic(line[1]):
            self.case.assume(g)
        elif not self.holds(expand(g.real, self.x), g.strict):
            raise Impossible

    def holds(self, y: Real, strict: bool) -> bool:
        if self.x not in y.variables or ((line := y.coefficients(self.x, 1)) and is_generic(line[1])):
            return self.case.holds(y, strict)
        scale, monomial, sums = factors(y)
        parts = [(a.real, int(e)) for a, e in monomial if not is_positive(a, e)] + sums
        if len(parts) == 1 and parts[0][1] == 1:
            return self._irreducible(parts[0][0] * (1 if scale > 0 else -1), strict)
        if not all(is_generic(part) for part, _ in parts):
            raise NotClosed("a factor of a guard may vanish")
        negatives = sum(not self.holds(part, True) for part, power in parts if power % 2)
        return (scale > 0) == (negatives % 2 == 0)

    def _irreducible(self, y: Real, strict: bool) -> bool:
        found = y.collect(self.x)
        if () not in found and (divisor := next((m for m in found if all(is_positive(*p) for p in m)), None)):
            found = y.times(tuple((a, -e) for a, e in divisor)).collect(self.x)
        free = found.pop((), ZERO)
        if not found:
            return self.case.holds(free, strict)
        if len(found) == 1:
            ((u, slope),) = found.items()
            side = self.case.sign(slope)
            return self._beyond(u, simplified(-free / slope), side, strict)
        for u, square in (list(found), list(found)[::-1]) if len(found) == 2 else ():
            if square == tuple((a, 2 * e) for a, e in u):
                a, b = found[square], found[u]
                side, discriminant = self.case.sign(a), b * b - 4 * a * free
                if self.case.sign(discriminant) < 0:
                    return side > 0
                root = discriminant**HALF * side
                outside = self._beyond(u, (root - b) / (2 * a), 1, strict == (side > 0)) or self._beyond(
                    u, (-root - b) / (2 * a), -1, strict == (side > 0)
                )
                return outside == (side > 0)
        raise NotClosed("a guard cannot be solved")

    def _beyond(self, u: Monomial, level: Real, side: int, strict: bool) -> bool:
        """Whether side·(u − level) is positive."""
        if side < 0:
            return not self._beyond(u, level, 1, not strict)
        if all(is_positive(*power) for power in u) and not self.case.holds(level):
            return True
        if all(a.kind == "exp" for a, _ in u):
            return self.holds(exponent_of(u) - log(level), strict)
        if len(u) > 1:
            if (k := math.lcm(*(e.denominator for _, e in u))) > 1 and all(is_positive(*power) for power in u):
                return self.holds(term(tuple((a, e * k) for a, e in u)) - level**k, strict)
            if level or len(term(u).terms) > 1:
                raise NotClosed("a guard cannot be solved")
            return self.holds(term(u), strict)
        ((a, e),) = u
        if e == 1:
            return self._inverted(a, level, strict)
        inverse = 1 / Fraction(e)
        if a.positive or e.denominator > 1:
            return self.holds((a.real - level**inverse) * (1 if e > 0 else -1), strict)
        if e < 0:
            raise NotClosed("a guard cannot be solved")
        side = self.case.sign(level)
        root = (level * side) ** inverse * side
        return self.holds(a.real - root, strict) or (e % 2 == 0 and self.holds(-a.real - root, strict))

    def _inverted(self, a: Atom, level: Real, strict: bool) -> bool:
        if a is self.x:
            return self.case.holds(a.real - level, strict)
        if a.kind == "log":
            return self.holds(a.argument - exp(level), strict)
        if a.kind in ("erf", "asin", "atan") and not level:
            return self.holds(a.argument, strict)
        if a.kind in ("asin", "atan") and is_generic(a.real - level):
            if not self.case.holds(PI / 2 - level) or not self.case.holds(PI / 2 + level):
                return not self.case.holds(level)
            return self.holds(a.argument - (sin(level) if a.kind == "asin" else sin(level) / cos(level)), True)
        if a.kind not in ("sin", "cos") or not is_generic(a.real - level):
            raise NotClosed("a guard cannot be solved")
        if not self.case.holds(1 - level) or not self.case.holds(1 + level):
            return not self.case.holds(level)
        angle = a.argument + (PI / 2 if a.kind == "cos" else 0)
        turns = Ranges(box_of(self.case.region)).of(angle / (2 * PI))
        if not turns.upper - turns.lower < _MOST_PERIODS or not turns.magnitude < 1 << 40:
            raise NotClosed("a guard has too many periods")
        for k in range(math.floor(float(turns.lower)) - 1, math.ceil(float(turns.upper)) + 2):
            if not self.holds(angle - 2 * k * PI - asin(level), True):
                return False
            if not self.holds(angle - (2 * k + 1) * PI + asin(level), True):
                return True
        return False
