"""An algebraic function near one point: its minimal polynomial over the rational functions, and its value there."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

from flint import arb, ctx, fmpq, fmpz_mpoly

from pcoh.algebra.algebraic import Algebraic, Real, ball
from pcoh.algebra.bounds import Infinity
from pcoh.algebra.closed.form import NoClosedForm
from pcoh.algebra.factoring import factorise
from pcoh.algebra.fixpoint.structure import Terms
from pcoh.algebra.rational import RationalFunction, Symbol, Symbols, Weight, polynomials, quotient, ring, symbols_of
from pcoh.algebra.signs import coefficients_in

type Point = Mapping[Symbol, fmpq]

# The limits of one resultant: the order of its determinant, and that times the terms of its two polynomials.
ORDER, TERMS = 24, 6000
# The most steps in a formula that is built from others.
RECIPE = 200
ONE = fmpq(1)
_TOO_LARGE = "the polynomials that define the value are too large"
_most_terms: ContextVar[int | None] = ContextVar("most_terms", default=None)


class Unlucky(Exception):
    """The point is special, or its indeterminates are not small enough: another must be tried."""


@dataclass(frozen=True)
class Germ:
    """`minimal` is monic, with the constant first, and `value` is a simple root of it at `point`.

    So equal germs are the same function near the point. `recipe` is a function and the germs to apply it to.
    """

    minimal: tuple[Weight, ...]
    value: Real
    point: Point = field(compare=False)
    recipe: tuple[Any, ...] = field(default=(), compare=False)
    length: int = field(default=1, compare=False)

    @staticmethod
    def of(number: Any, point: Point) -> Any:
        if isinstance(number, Germ | Infinity):
            return number
        if isinstance(number, Algebraic):
            minimal = number.minimal_polynomial()
            return Germ(tuple(fmpq(c, minimal.leading_coefficient()) for c in minimal.coeffs()), number, point)
        return Germ((-ONE * number, ONE), value_at(ONE * number, point), point)

    @property
    def rational(self) -> Weight | None:
        return -self.minimal[0] if len(self.minimal) == 2 else None

    def made(self, function: Callable[..., Any], *operands: Germ) -> Germ:
        """With that recipe, if it is short and the polynomial has no simple formula of its own."""
        length = 1 + sum(operand.length for operand in operands)
        if len(self.minimal) <= 3 or length > RECIPE:
            return self
        return replace(self, recipe=(function, *operands), length=length)

    def _combine(self, operation: Callable[[Any, Any], Any], other: Any) -> Any:
        if isinstance(other, Infinity):
            return NotImplemented
        other = Germ.of(other, self.point)
        point, value = {**self.point, **other.point}, operation(self.value, other.value)
        if self.rational is not None and other.rational is not None:
            return Germ((-operation(self.rational, other.rational), ONE), value, point)
        terms = [(self,), (other,)] if operation is operator.add else [(self, other)]
        inputs = [self] if self == other else [self, other]
        equation = [(ONE, tuple(1 + inputs.index(germ) for germ in term)) for term in terms]
        germ = _eliminate([[*equation, (-ONE, (0,))]], {0: value}, dict(enumerate(inputs, 1)), 0, point)
        return germ.made(operation, self, other)

    def __add__(self, other: Any) -> Any:
        return self._combine(operator.add, other) if other else self

    def __mul__(self, other: Any) -> Any:
        return self._combine(operator.mul, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rtruediv__(self, other: Any) -> Any:
        if self and not self.value:
            raise Unlucky
        minimal = tuple(c / self.minimal[0] for c in reversed(self.minimal))
        return Germ(minimal, 1 / self.value, self.point).made(lambda x: 1 / x, self) * other

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    def __bool__(self) -> bool:
        return bool(self.minimal[0])

    def __gt__(self, other: int) -> bool:
        if self and not self.value:
            raise Unlucky
        return self.value > other


def value_at(weight: Weight, point: Point) -> Any:
    try:
        return weight.substitute(point) if isinstance(weight, RationalFunction) else weight
    except ZeroDivisionError:
        raise Unlucky from None


def solution_germs(block: Mapping[int, Terms], values: Mapping[int, Real], point: Point) -> dict[int, Germ]:
    """The solution of a block with germs for coefficients, given its values. It must exist near the point."""
    names: dict[Germ, int] = {}
    equations = [
        [(-ONE, (i,))]
        + [(w.rational, js) if w.rational else (ONE, (*js, names.setdefault(w, ~len(names)))) for w, js in terms]
        for i, terms in block.items()
    ]
    return {i: _eliminate(equations, values, {name: w for w, name in names.items()}, i, point) for i in block}


def _eliminate(
    equations: Sequence[Terms], values: Mapping[int, Real], inputs: Mapping[int, Germ], keep: int, point: Point
) -> Germ:
    """Resultants remove all variables but `keep`. A factor that is not 0 at the point is dropped at once."""
    equations = [*equations, *([(c, (i,) * k) for k, c in enumerate(g.minimal)] for i, g in inputs.items())]
    values = {**values, **{i: germ.value for i, germ in inputs.items()}}
    symbols = symbols_of(weight for terms in equations for weight, _ in terms)
    places = {i: place for place, i in enumerate(values, len(symbols))}
    balls = [ball(x, 512) for x in (*(point[symbol] for symbol in symbols), *values.values())]

    def relevant(polynomial: fmpz_mpoly) -> fmpz_mpoly:
        factors = [f for f, _ in factorise(polynomial)[1] if any(f.degrees()[len(symbols) :])]
        if len(factors) > 1:
            factors = [factor for factor in factors if _ball_at(factor, balls).contains(0)]
        if len(factors) != 1 and keep_only(polynomial):
            raise Unlucky
        return prod(factors, start=polynomial**0)

    def keep_only(polynomial: fmpz_mpoly) -> bool:
        return all(i == keep or not polynomial.degrees()[place] for i, place in places.items())

    pending = [relevant(_polynomial(terms, symbols, places)) for terms in equations]
    others = [place for i, place in places.items() if i != keep]
    while not (found := [p for p in pending if keep_only(p)]):
        if not others:
            raise NoClosedForm("the equations have a curve of solutions, which resultants cannot separate")
        place = min(others, key=lambda v: sorted(p.degrees()[v] for p in pending if p.degrees()[v] > 0))
        others.remove(place)
        using = sorted((p for p in pending if p.degrees()[place] > 0), key=lambda p: (p.degrees()[place], len(p)))
        pending = [p for p in pending if p.degrees()[place] <= 0]
        pending += [relevant(r) for p in using[1:] if not (r := resultant(using[0], p, place)).is_zero()]
    if not _ball_at(found[0].derivative(places[keep]), balls) != 0:
        raise Unlucky
    powers = {
        k: c.project_to_context(ring(len(symbols))) for (k,), c in coefficients_in(found[0], [places[keep]]).items()
    }
    top = powers[max(powers)]
    minimal = tuple(quotient(symbols, powers[k], top) if k in powers else fmpq() for k in range(max(powers) + 1))
    for coefficient in minimal:
        value_at(coefficient, point)
    return Germ(minimal, values[keep], point)


def resultant(a: fmpz_mpoly, b: fmpz_mpoly, variable: int) -> fmpz_mpoly:
    order = a.degrees()[variable] + b.degrees()[variable]
    if order > ORDER or (order - 1) * (len(a) + len(b)) > TERMS:
        raise NoClosedForm(_TOO_LARGE)
    if (most := _most_terms.get()) is not None:
        m, n = a.degrees()[variable], b.degrees()[variable]
        degrees = [m * j + n * i + 1 for i, j in zip(a.degrees(), b.degrees(), strict=True)]
        del degrees[variable]
        # Most terms are in the two variables of highest degree.
        if prod(sorted(degrees)[-2:]) > most:
            raise NoClosedForm(_TOO_LARGE)
    return a.resultant(b, variable)


@contextmanager
def within(terms: int) -> Iterator[None]:
    """For a formula that can be done without: no resultant is tried that may have many more terms than this."""
    token = _most_terms.set(terms)
    try:
        yield
    finally:
        _most_terms.reset(token)


def _polynomial(terms: Terms, symbols: Symbols, places: Mapping[int, int]) -> fmpz_mpoly:
    """The sum of the terms, without its denominator."""
    context = ring(len(symbols) + len(places))
    total, common = context.constant(0), context.constant(1)
    for weight, factors in terms:
        top, bottom = (part.project_to_context(context) for part in polynomials(weight, symbols))
        shared = common.gcd(bottom)
        monomial = prod((context.gen(places[j]) for j in factors), start=top)
        total, common = total * (bottom / shared) + monomial * (common / shared), common * (bottom / shared)
    return total


def _ball_at(polynomial: fmpz_mpoly, balls: Sequence[arb]) -> arb:
    with ctx.workprec(512):
        terms = (prod((x**e for x, e in zip(balls, m, strict=True) if e), start=arb(c)) for m, c in polynomial.terms())
        return sum(terms, arb(0))
