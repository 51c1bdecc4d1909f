"""Intervals with ends that may be infinite, and the range of an expression over a box.

A ball cannot be half infinite, and a wide one leaks past 0 under a square root; so the ends are kept apart.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb, fmpq

from pcoh.algebra.integration.reals import Atom, Exponent, Real
from pcoh.algebra.integration.work import spend

INF, NIL, UNIT = arb.pos_inf(), arb(0), arb(1)


def _below(x: arb) -> arb:
    return x.lower() if x.is_finite() else x if x == INF else -INF


def _above(x: arb) -> arb:
    return x.upper() if x.is_finite() else x if x == -INF else INF


class Range(NamedTuple):
    """Its ends are exact balls. As in measure theory, 0·∞ = 0."""

    lower: arb
    upper: arb

    @staticmethod
    def of(value: arb | fmpq | int) -> Range:
        ball = arb(value)
        return Range(_below(ball), _above(ball))

    @property
    def is_bounded(self) -> bool:
        return bool(self.lower.is_finite() and self.upper.is_finite())

    @property
    def magnitude(self) -> arb:
        return max(abs(self.lower), abs(self.upper))

    @property
    def ball(self) -> arb:
        return self.lower.union(self.upper) if self.is_bounded else arb.nan()

    def plus(self, other: Range) -> Range:
        return Range(_below(self.lower + other.lower), _above(self.upper + other.upper))

    def negated(self) -> Range:
        return Range(self.upper.neg(exact=True), self.lower.neg(exact=True))

    def times(self, other: Range) -> Range:
        if self.lower >= 0 and other.lower >= 0:
            return Range(_below(_product(self.lower, other.lower)), _above(_product(self.upper, other.upper)))
        products = [_product(a, b) for a in self for b in other]
        return Range(min(map(_below, products)), max(map(_above, products)))

    def hull(self, other: Range) -> Range:
        return Range(min(self.lower, other.lower), max(self.upper, other.upper))

    def clipped(self, limits: Range) -> Range:
        return Range(*(min(max(end, limits.lower), limits.upper) for end in self))

    def rising(self, function: Callable[[arb], arb], limits: Range) -> Range:
        """The image under an increasing function, whose values lie within `limits`."""
        lower = _below(function(self.lower)) if self.lower.is_finite() else -INF
        return Range(lower, _above(function(self.upper)) if self.upper.is_finite() else INF).clipped(limits)

    def power(self, exponent: Exponent) -> Range:
        if exponent == 1:
            return self
        spend(3)
        if isinstance(exponent, int) and exponent > 0 and self.lower > 0 and self.upper.is_finite():
            return Range(max(_below(self.lower**exponent), NIL), _above(self.upper**exponent))
        spend(5)
        if exponent.denominator > 1 or self.lower >= 0:
            base, size = self.clipped(POSITIVE), max(exponent, -exponent)
            raised = base.rising(lambda x: x if x.is_zero() else x ** to_fmpq(size), POSITIVE)
            if exponent > 0:
                return raised
            lower, upper = (INF if x.is_zero() else 1 / x if x.is_finite() else NIL for x in raised[::-1])
            return Range(_below(lower) if lower.is_finite() else NIL, _above(upper))
        mirrored = self.negated().clipped(POSITIVE).power(exponent)
        left = mirrored.negated() if exponent % 2 else mirrored
        return left if self.upper <= 0 else left.hull(Range(NIL, self.upper).power(exponent))


LINE, POSITIVE, SIGNS = Range(-INF, INF), Range(NIL, INF), Range(-UNIT, UNIT)
NOTHING = Range(NIL, NIL)
type Box = Mapping[Atom, Range]


def _product(a: arb, b: arb) -> arb:
    if a.is_finite() and b.is_finite():
        return a * b
    return NIL if a.is_zero() or b.is_zero() else INF if (a > 0) == (b > 0) else -INF


def to_fmpq(exponent: Exponent) -> Any:
    return fmpq(*exponent.as_integer_ratio()) if isinstance(exponent, Fraction) else exponent


def support(x: Atom) -> Range:
    lower, upper = x.law.support
    return Range(-INF if lower is None else arb(lower), INF if upper is None else arb(upper))


def _sine(turns: Range) -> Range:
    """sin(π·t): the values at the ends, and the extremes that lie between."""
    if not turns.is_bounded:
        return SIGNS
    result = Range.of(turns.lower.sin_pi()).hull(Range.of(turns.upper.sin_pi()))
    for side in 1, -1:
        first, last = ((end - fmpq(side, 2)) / 2 for end in turns)
        if not first.lower().ceil() > last.upper():
            result = result.hull(Range.of(side))
    return result.clipped(SIGNS)


def _gamma(x: Range) -> Range:
    """Γ is convex on the positive reals, with its least value, above 7/8, between 1 and 2."""
    ends = [Range.of(end.gamma()) if end > 0 and end.is_finite() else Range(UNIT, INF) for end in x]
    result = ends[0].hull(ends[1])
    return result if x.upper <= 1.4375 or x.lower >= 1.5 else result.hull(Range.of(fmpq(7, 8)))


def apply(kind: str, x: Range) -> Range:
    match kind:
        case "exp":
            return x.rising(arb.exp, POSITIVE)
        case "log":
            return x.clipped(POSITIVE).rising(arb.log, LINE)
        case "sin" | "cos":
            turns = x.times(Range.of(1 / arb.pi()))
            return _sine(turns if kind == "sin" else turns.plus(Range.of(fmpq(1, 2))))
        case "erf":
            return x.rising(arb.erf, SIGNS)
        case "asin" | "atan":
            limit = (arb.pi() / 2).upper()
            return (x.clipped(SIGNS) if kind == "asin" else x).rising(getattr(arb, kind), Range(-limit, limit))
        case "gamma":
            return _gamma(x)
    return x


class Ranges:
    """Evaluates expressions over one box. A range holds the values at the points where the expression is defined."""

    def __init__(self, box: Box) -> None:
        self.known = dict(box)

    def of(self, x: Real) -> Range:
        result = None
        for monomial, coefficient in x.terms.items():
            spend(2 + 3 * len(monomial))
            product, exponent = UNIT_RANGE, None
            for a, e in monomial:
                if a.kind == "exp":
                    part = self.of(a.argument).times(Range.of(to_fmpq(e)))
                    exponent = part if exponent is None else exponent.plus(part)
                else:
                    factor = self.atom(a).power(e)
                    product = factor if product is UNIT_RANGE else product.times(factor)
            if exponent is not None:
                product = product.times(apply("exp", exponent))
            if abs(coefficient) != 1:
                product = product.times(Range.of(abs(coefficient)))
            product = product if coefficient > 0 else product.negated()
            result = product if result is None else result.plus(product)
        return result or NOTHING

    def atom(self, a: Atom) -> Range:
        if a not in self.known:
            self.known[a] = self._atom(a)
        return self.known[a]

    def _atom(self, a: Atom) -> Range:
        match a.kind:
            case "variable":
                return support(a)
            case "pi":
                return Range.of(arb.pi())
            case "infinite":
                return POSITIVE
            case "given":
                return a.argument.range()  # type: ignore[no-any-return]
        return apply(a.kind, self.of(a.argument))


UNIT_RANGE = Range(UNIT, UNIT)
