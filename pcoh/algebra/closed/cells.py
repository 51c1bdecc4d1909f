"""A point in each connected piece of the box of parameters, once the zeros of some polynomials are taken out.

This is the open part of a cylindrical algebraic decomposition.
"""

from collections.abc import Iterable
from itertools import combinations, pairwise

from flint import fmpq

from pcoh.algebra.algebraic import Real, roots
from pcoh.algebra.closed.form import NoClosedForm
from pcoh.algebra.closed.germs import Point, resultant
from pcoh.algebra.factoring import factorise
from pcoh.algebra.rational import RationalFunction, Symbol, Symbols, Weight, polynomials, quotient, sign
from pcoh.algebra.signs import coefficients_in, univariate

CELLS = 200


def factors(weight: Weight) -> list[RationalFunction]:
    """The irreducible factors of the numerator and the denominator."""
    if not isinstance(weight, RationalFunction):
        return []
    parts = (weight.numerator, weight.denominator)
    found = (quotient(weight.symbols, factor, factor**0) for part in parts for factor, _ in factorise(part)[1])
    return [factor for factor in found if isinstance(factor, RationalFunction)]


def walls(weights: Iterable[Weight]) -> set[RationalFunction]:
    """The factors that may vanish in the box."""
    return {factor for weight in weights for factor in factors(weight) if sign(factor) is None}


def powers(polynomial: Weight, symbol: Symbol) -> dict[int, Weight]:
    """The non-zero coefficients of a polynomial in one of its symbols."""
    if not isinstance(polynomial, RationalFunction) or symbol not in polynomial.symbols:
        return {0: polynomial}
    parts = coefficients_in(polynomial.numerator, [polynomial.symbols.index(symbol)])
    return {k: quotient(polynomial.symbols, part, polynomial.denominator) for (k,), part in parts.items()}


def crossings(weights: Iterable[Weight]) -> list[Real]:
    """The zeros in (0, 1) of polynomials in one parameter, in order."""
    found = {x for w in weights if isinstance(w, RationalFunction) for x in roots(univariate(w.numerator))}
    return sorted(x for x in found if 0 < x < 1)


def samples(boundary: set[RationalFunction], parameters: Symbols, attempt: int) -> list[Point]:
    """With one parameter, they are in increasing order. Each `attempt` gives other points."""
    if not parameters:
        return [{}]
    last = parameters[-1]
    using = sorted((wall for wall in boundary if last in wall.symbols), key=str)
    shadows: list[Weight] = [wall for wall in boundary if last not in wall.symbols]
    if len(parameters) > 1:
        for wall in using:
            coefficients = powers(wall, last)
            shadows += [coefficients[max(coefficients)], wall.substitute({last: 0}), wall.substitute({last: 1})]
        for a, b in [*combinations(using, 2), *((wall, wall.derivative(last)) for wall in using)]:
            one, other = polynomials(a, parameters)[0], polynomials(b, parameters)[0]
            shadows.append(quotient(parameters, resultant(one, other, len(parameters) - 1), one**0))
    points: list[Point] = []
    for base in samples(walls(shadows), parameters[:-1], attempt):
        ends = [fmpq(0), *crossings(wall.substitute(base) for wall in using), fmpq(1)]
        points += [{**base, last: _between(a, b, 4 * attempt + 2 * len(parameters))} for a, b in pairwise(ends)]
        if len(points) > CELLS:
            raise NoClosedForm(f"the parameters fall into more than {CELLS} regions")
    return points


def _between(low: Real, high: Real, skip: int) -> fmpq:
    """A short fraction in the interval, but not one of the shortest, which are the likeliest to be special."""
    for _ in range(2):
        high = _simplest(low, high) if skip % 3 else high
        low = _simplest(low, high)
    assert isinstance(low, fmpq)
    return (low * (skip + 2) + _simplest(low, high) * 3) / (skip + 5)


def _simplest(low: Real, high: Real) -> fmpq:
    below, above = fmpq(0), fmpq(1)
    while not low < (middle := (below + above) / 2) < high:
        below, above = (middle, above) if middle <= low else (below, middle)
    return middle
