"""The mass that a law gives an interval; and bounds on integrals over boxes where the integrand is unbounded."""

from typing import NamedTuple

from flint import arb, fmpq

from pcoh.algebra.integration.balls import ball
from pcoh.algebra.integration.functions import density
from pcoh.algebra.integration.ranges import INF, NIL, NOTHING, POSITIVE, UNIT, Box, Range, Ranges, apply, to_fmpq
from pcoh.algebra.integration.reals import Atom, Exponent, Law, Monomial, Real
from pcoh.algebra.integration.work import spend

# |log t| ≤ t^-ε / (e·ε) on (0, 1], and likewise at ∞.
_EPSILON = fmpq(1, 16)


def mass(law: Law, ends: Range) -> Range:
    spend(6)
    if law.kind == "uniform":
        return Range.of((ends.upper - ends.lower) / to_fmpq(law.b - law.a))
    if law.kind == "normal" and ends.upper <= 0:
        ends = ends.negated()
    return Range.of(_beyond(law, ends.lower) - _beyond(law, ends.upper)).clipped(Range(NIL, UNIT))


def _beyond(law: Law, point: arb) -> arb:
    if not point.is_finite():
        return NIL if point > 0 else UNIT
    if law.kind == "normal":
        return (point / arb(2).sqrt()).erfc() / 2
    if law.kind == "gamma":
        return point.gamma_upper(to_fmpq(law.a), regularized=1) if point > 0 else UNIT
    spend(20)
    return (1 - point).beta_lower(to_fmpq(law.b), to_fmpq(law.a), regularized=1) if 0 < point < 1 else 1 - point


class Growth(NamedTuple):
    """tᵖᵒʷᵉʳ·exp(rate·t + bend·t²), where t is the size of a variable in a tail, or its distance to an end."""

    power: fmpq = fmpq()
    rate: arb = NIL
    bend: arb = NIL


type Majorant = tuple[arb, dict[Atom, Growth]]
_NONE: Majorant = INF, {}


class Tails:
    """Bounds an expression by a constant times a growth in each variable that the box leaves unbounded, or lets reach
    0 (or 1, for a beta or uniform law); those are integrated against the laws in closed form."""

    def __init__(self, box: Box) -> None:
        self.box, self.ranges = box, Ranges(box)
        self.distances = {1 - x.real: x for x, ends in box.items() if x.law.support == (0, 1) and ends.upper == 1}
        self.distances = {y: x for y, x in self.distances.items() if box[x].lower > 0}

    def integral(self, y: Real) -> arb:
        """An upper bound on the integral of |y|."""
        result = NOTHING
        for monomial, coefficient in y.terms.items():
            scale, growths = self._monomial(monomial)
            product = Range(NIL, scale).times(Range.of(abs(coefficient)))
            for x, ends in self.box.items():
                product = product.times(self._moment(x, growths[x]) if x in growths else mass(x.law, ends))
            result = result.plus(product)
        return result.upper

    def _is_tail(self, x: Atom) -> bool:
        return bool(not self.box[x].is_bounded and (self.box[x].lower >= 1 or self.box[x].upper <= -1))

    def _end(self, y: Real) -> Atom | None:
        """The variable, if y is ± its distance to an end of its support, and at most 1."""
        (x, *more) = y.variables or [None]
        if x is None or more:
            return None
        if y == x.real:
            return x if x.positive and self.box[x].lower == 0 and self.box[x].upper < 1 else None
        return self.distances.get(y) or self.distances.get(-y)

    def _moment(self, x: Atom, growth: Growth) -> Range:
        ends, (kind, a, b) = self.box[x], x.law
        if ends.is_bounded:
            # The density is t^(shape − 1) times something bounded.
            at_zero = ends.lower == 0
            shape = 1 if kind == "uniform" else a if at_zero else b
            smooth = density(x) * (x.real if at_zero else 1 - x.real) ** (1 - shape) if kind != "beta" else None
            if smooth is None:
                other = (1 - x.real) if at_zero else x.real
                top = Ranges({x: ends}).of(other).power((b if at_zero else a) - 1).times(_beta_scale(a, b))
            else:
                top = self.ranges.of(smooth)
            order = growth.power + to_fmpq(shape)
            return top.times(Range.of((ends.upper - ends.lower) ** order / order)) if order > 0 else POSITIVE
        start = ends.lower if ends.lower > 0 else -ends.upper
        power = growth.power + (to_fmpq(a - 1) if kind == "gamma" else 0)
        bend = growth.bend - (fmpq(1, 2) if kind == "normal" else 0)
        # From `start` on, the logarithm of the integrand falls at least this fast.
        decay = (kind == "gamma") - growth.rate - 2 * bend * start - max(power, fmpq()) / start
        if not (decay > 0 and bend <= 0):
            return POSITIVE
        height = start**growth.power * (growth.rate * start + growth.bend * start**2).exp()
        return Range.of(height * ball(density(x), {x: start}) / decay)

    def _monomial(self, monomial: Monomial) -> Majorant:
        spend(4 * len(monomial))
        scale, exponent, growths = Range(UNIT, UNIT), NOTHING, dict[Atom, Growth]()
        for a, e in monomial:
            if a.kind == "exp":
                part = self.ranges.of(a.argument).times(Range.of(to_fmpq(e)))
                found = None if part.upper.is_finite() and not self._is_plain(a) else self._exponential(a, e)
                if found is None:
                    exponent = exponent.plus(part)
                    continue
            else:
                size, found = self._power(a, e)
                scale = scale.times(Range(NIL, size))
            for x, growth in found.items():
                old = growths.get(x, Growth())
                growths[x] = Growth(
                    old.power + growth.power, (old.rate + growth.rate).upper(), (old.bend + growth.bend).upper()
                )
        return scale.times(apply("exp", exponent)).upper, growths

    def _is_plain(self, a: Atom) -> bool:
        return all(b.kind == "variable" or not b.variables for b in a.argument.atoms) and len(a.variables) == 1

    def _exponential(self, a: Atom, e: Exponent) -> dict[Atom, Growth] | None:
        """exp(c·x), exp(c·x²) or exp(c·x·y), where c is bounded and the variables are in their tails."""
        (monomial,) = a.argument.terms
        tails = [(x, k) for x, k in monomial if x.kind == "variable" and self._is_tail(x)]
        if not tails or sum(k for _, k in tails) > 2 or any(k not in (1, 2) for _, k in tails):
            return None
        factor = self.ranges.of(Real({tuple(p for p in monomial if p not in tails): fmpq(1)})).times(
            Range.of(to_fmpq(e))
        )
        for x, k in tails:
            factor = factor.negated() if k == 1 and self.box[x].upper < 0 else factor
        if not factor.upper.is_finite():
            return None
        if len(tails) == 2:
            return {x: Growth(bend=(max(factor.upper, NIL) / 2).upper()) for x, _ in tails}
        return {tails[0][0]: Growth(rate=factor.upper) if tails[0][1] == 1 else Growth(bend=factor.upper)}

    def _power(self, a: Atom, e: Exponent) -> Majorant:
        k = fmpq(to_fmpq(e))
        inner = a.argument if a.kind in ("base", "whole") else a.real
        if x := (a if a.kind == "variable" and self._is_tail(a) else self._end(inner)):
            return UNIT, {x: Growth(k)}
        size = self.ranges.atom(a).power(e).magnitude
        if size.is_finite():
            return size, {}
        if e < 0 or a.kind not in ("base", "whole", "log"):
            return _NONE
        if a.kind == "log":
            limit = Range.of(1 / (arb.const_e() * _EPSILON))
            if x := self._end(a.argument):
                return limit.power(e).upper, {x: Growth(-_EPSILON * k)}
            if not self.ranges.of(a.argument).lower > 0:
                return _NONE
            # |log y| ≤ |log(least y)| + y^ε/(e·ε), and the majorant of a sum is at least its constant.
            size, growths = self._sum(a.argument)
            floor = Range.of(abs(self.ranges.of(a.argument).lower.log()))
            size, k = floor.plus(limit.times(Range(NIL, size).plus(Range(UNIT, UNIT)))).upper, k * _EPSILON
        else:
            size, growths = self._sum(a.argument)
        scaled = {x: Growth(g.power * k, (g.rate * k).upper(), (g.bend * k).upper()) for x, g in growths.items()}
        return Range(NIL, size).power(e).upper, scaled

    def _sum(self, y: Real) -> Majorant:
        """Each growth is at least 1, and at least that of every term."""
        size, growths = NOTHING, dict[Atom, Growth]()
        for monomial, coefficient in y.terms.items():
            scale, found = self._monomial(monomial)
            size = size.plus(Range(NIL, scale).times(Range.of(abs(coefficient))))
            for x, growth in found.items():
                old, larger = growths.get(x, Growth()), min if self.box[x].is_bounded else max
                growths[x] = Growth(
                    larger(old.power, growth.power), max(old.rate, growth.rate), max(old.bend, growth.bend)
                )
        return size.upper, growths


def _beta_scale(a: Exponent, b: Exponent) -> Range:
    p, q = arb(to_fmpq(a)), arb(to_fmpq(b))
    return Range.of((p + q).gamma() / (p.gamma() * q.gamma()))
