"""A closed form, evaluated on truncated series."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from math import factorial, prod
from typing import Any

import sympy
from flint import fmpq

from pcoh.algebra import numbers
from pcoh.algebra.algebraic import DEGREE_LIMIT, least_positive_root
from pcoh.algebra.budget import Budget
from pcoh.algebra.numbers import INFINITY, Bounds, Infinity, Number
from pcoh.algebra.rational import RationalFunction, Weight, sign
from pcoh.errors import PcohError
from pcoh.model.analytic.jets import done
from pcoh.model.analytic.limits import RAY, at_end, critical, never_zero
from pcoh.model.analytic.series import Exponents, Ring, Scope, Series, constant, has_unknowns
from pcoh.model.entries import ONE, ZERO, as_weight, from_sympy, indeterminates
from pcoh.trampoline import Recursion, run

# The highest order to which a denominator is expected to vanish at 0.
VANISHING = 8

type Polynomial = dict[tuple[int, ...], Weight]


def evaluate(ring: Ring, scope: Scope, expression: Any, values: Mapping[str, Series], converges: bool) -> Series | None:
    """The series of `expression` with its variables replaced; None if it is not proved to be that."""
    symbols = {sympy.Symbol(name): value for name, value in values.items()}
    symbols = {symbol: value for symbol, value in symbols.items() if expression.has(symbol)}
    if (positive := positive_form(expression, tuple(symbols))) and not positive.loops:
        return _polynomial(ring, positive.numerator, list(symbols.values()))
    if not has_unknowns(symbols.values()):
        centre = {symbol: value.get(0, ZERO) for symbol, value in symbols.items()}
        if _is_regular(expression, centre) and (found := _expand(ring, expression, symbols)) is not None:
            return found
        moving = {symbol: {k: v for k, v in value.items() if k} for symbol, value in symbols.items()}

        def coefficient(exponents: Exponents) -> Recursion[Series | None]:
            orders = {list(symbols)[i]: k for i, k in exponents}
            value = taylor(expression, centre, orders, converges)
            return done(None if value is None else constant(value))

        if (found := run(ring.power_sum(list(moving.values()), coefficient))) is not None:
            return found
    if positive is None:
        return None
    result = _polynomial(ring, positive.numerator, list(symbols.values()))
    for loop in positive.loops:
        # y/(1 − D) is the least solution of z = y + D·z.
        unknowns = ring.unknowns(scope)
        again = ring.multiply(_polynomial(ring, loop, list(symbols.values())), unknowns)
        ring.define(unknowns, ring.add([result, again]))
        result = unknowns
    return result


@dataclass(frozen=True)
class Positive:
    """N/Π(1 − D), with no negative coefficient in N or in any of the `loops` D: evidently a non-negative series."""

    numerator: Polynomial
    loops: tuple[Polynomial, ...]


@lru_cache(maxsize=256)
def positive_form(expression: Any, variables: tuple[Any, ...]) -> Positive | None:
    if (weight := as_weight(expression)) is None:
        return None
    top, bottom = numbers.to_sympy(weight).as_numer_denom()
    whole = [(bottom, 1)]
    for factors in whole, [factor.as_base_exp() for factor in sympy.Mul.make_args(sympy.factor(bottom))]:
        origin = [factor.subs(dict.fromkeys(variables, 0)) for factor, _ in factors]
        if 0 in origin:
            return None
        scale = prod(f**n for f, (_, n) in zip(origin, factors, strict=True))
        loops = [1 - f / f0 for f0, (f, n) in zip(origin, factors, strict=True) if f.has(*variables) for _ in range(n)]
        numerator, *others = (terms_of(part, variables) for part in (top / scale, *loops))
        if all(sign(c) == 1 for part in (numerator, *others) for c in part.values()):
            return Positive(numerator, tuple(others))
    return None


def terms_of(polynomial: Any, variables: Sequence[Any]) -> dict[tuple[int, ...], Any]:
    terms = sympy.Poly(polynomial, *variables).terms() if variables else [((), polynomial)]
    found = {exponents: from_sympy(c) for exponents, c in terms}
    return {exponents: c for exponents, c in found.items() if not numbers.is_zero(c)}


def _polynomial(ring: Ring, polynomial: Polynomial, values: Sequence[Series]) -> Series:
    return ring.add(
        reduce(ring.multiply, map(ring.power, values, exponents, strict=True), constant(c))
        for exponents, c in polynomial.items()
    )


def _is_regular(expression: Any, centre: Mapping[Any, Number]) -> bool:
    """Whether the closed form is analytic on the ray from 0 to the centre, or to a rational point above it."""
    if all(map(numbers.is_zero, centre.values())):
        return True
    if (bases := critical(expression, centre)) is None:
        return False
    above = [n if numbers.is_symbolic(n) else numbers.enclosure(n, Budget.digits).upper for n in centre.values()]
    if INFINITY in above:
        return False
    small, ray = indeterminates(above), {x: RAY * numbers.to_sympy(n) for x, n in zip(centre, above, strict=True)}
    along = [base.xreplace(ray) for base in bases]
    return all(never_zero(base, small) and never_zero(base.subs(RAY, 1), small) for base in along)


def _expand(ring: Ring, expression: Any, values: Mapping[Any, Series]) -> Series | None:
    """By the arithmetic of series; None at a singular part, or a function that has no rule here."""
    if not expression.has(*values):
        return constant(from_sympy(expression))
    if expression.is_Symbol:
        return values[expression]
    parts = []
    for part in expression.args:
        if (found := _expand(ring, part, values)) is None:
            return None
        parts.append(found)
    if expression.is_Add or expression.is_Mul:
        return ring.add(parts) if expression.is_Add else reduce(ring.multiply, parts)
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        return ring.power(parts[0], int(expression.exp))
    start, rest = parts[0].get(0, ZERO), {k: v for k, v in parts[0].items() if k}
    if isinstance(expression, sympy.exp) and not isinstance(start, Bounds):
        series = _composed(ring, rest, lambda k: fmpq(1, factorial(k)))
        return ring.multiply(constant(_applied(sympy.exp, start)), series)
    rational = expression.is_Pow and expression.exp.is_Integer
    if (isinstance(start, Bounds) and not rational) or numbers.equal(start, ZERO) is not False:
        return None
    rest = ring.multiply(rest, constant(numbers.divide(ONE, start)))
    if isinstance(expression, sympy.log):
        series = _composed(ring, rest, lambda k: fmpq((-1) ** (k + 1), k) if k else ZERO)
        return ring.add([constant(_applied(sympy.log, start)), series])
    if not expression.is_Pow or not expression.exp.is_Rational:
        return None
    r = fmpq(expression.exp.p, expression.exp.q)
    series = _composed(ring, rest, lambda k: prod(((r - i) / (i + 1) for i in range(k)), start=ONE))
    return ring.multiply(constant(_power(start, r)), series)


def _composed(ring: Ring, nilpotent: Series, coefficient: Callable[[int], fmpq]) -> Series:
    terms: list[Series] = []
    power = constant(ONE)
    while power:
        terms.append(ring.multiply(constant(coefficient(len(terms))), power))
        power = ring.multiply(power, nilpotent)
    return ring.add(terms)


def _applied(function: Callable[[Any], Any], value: Number) -> Number:
    return from_sympy(function(numbers.to_sympy(value)), indeterminates([value]))


def _power(base: Number, r: fmpq) -> Number:
    if isinstance(base, fmpq) and base > 0 and 1 < r.q <= DEGREE_LIMIT:
        base, r = least_positive_root([-base, *[ZERO] * (int(r.q) - 1), ONE]), fmpq(r.p)
    if r.q != 1:
        return _applied(lambda x: x ** numbers.to_sympy(r), base)
    power = numbers.multiply(*[base] * abs(int(r.p)))
    return power if r > 0 else numbers.divide(ONE, power)


def taylor(expression: Any, centre: Mapping[Any, Number], orders: Mapping[Any, int], converges: bool) -> Number | None:
    """One coefficient of the series about `centre`, as a limit from below."""
    if all(map(numbers.is_zero, centre.values())):
        homogeneous = _homogeneous(expression, tuple(centre), sum(orders.values()))
        return homogeneous.get(tuple(orders.get(x, 0) for x in centre), ZERO)
    if any(isinstance(n, Bounds | Infinity) for n in centre.values()):
        return None
    for x, k in orders.items():
        expression = expression.diff(x, k) / factorial(k)
    along = expression.xreplace({x: RAY * numbers.to_sympy(n) for x, n in centre.items()})
    return at_end(along, indeterminates(centre.values()), converges)


@lru_cache(maxsize=256)
def _homogeneous(expression: Any, variables: tuple[Any, ...], degree: int) -> dict[tuple[int, ...], Number]:
    """The terms of one degree at 0, where the formula may be 0/0."""
    if (found := _by_division(expression, variables, degree)) is not None:
        return found
    scale = sympy.Dummy(positive=True)
    try:
        start = expression.xreplace({x: scale * x for x in variables}).series(scale, 0, degree + 1).removeO()
        return terms_of(sympy.cancel(sympy.Poly(sympy.expand(start), scale).coeff_monomial(scale**degree)), variables)
    except sympy.PolynomialError, sympy.PoleError, NotImplementedError, TypeError, ValueError:
        raise PcohError(f"{expression} has no power series at 0 that can be found") from None


def _by_division(expression: Any, variables: tuple[Any, ...], degree: int) -> dict[tuple[int, ...], Number] | None:
    """Each variable x is ε·x, and a power of ε cancels. This is far quicker than SymPy's `series`."""
    step = (ring := Ring()).variable(degree + VANISHING)
    values = {x: {step.power(1): from_sympy(x)} for x in variables}
    top, bottom = (_expand(ring, part, values) for part in sympy.together(expression).as_numer_denom())
    if not top or not bottom or (order := min(bottom)) > min(VANISHING, *top):
        return None
    if not all(isinstance(c, fmpq | RationalFunction) for c in (*top.values(), *bottom.values())):
        return None
    parts: list[Any] = []
    for n in range(order, order + degree + 1):
        known = sum((part * bottom.get(n - k, ZERO) for k, part in enumerate(parts)), ZERO)
        parts.append((top.get(n, ZERO) - known) / bottom[order])
    last = numbers.to_sympy(parts[-1])
    return terms_of(last, variables) if last.is_polynomial(*variables) else None
