"""Elementary functions of real expressions, substitution and derivatives.

>>> from pcoh.algebra.integration.reals import UNIFORM, variable
>>> x = variable(0, UNIFORM)
>>> exp(2 * log(x)) == x * x, cos(PI / 3) == real(HALF), derivative(log(x), x.atoms[0]) == 1 / x
(True, True, True)
"""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache

from flint import fmpq, fmpq_mpoly_ctx

from pcoh.algebra.integration.reals import (
    ONE,
    ZERO,
    Atom,
    Exponent,
    Monomial,
    Real,
    atom,
    fraction,
    order,
    primes,
    real,
    term,
    total,
)
from pcoh.algebra.integration.work import NotClosed, spend

HALF = Fraction(1, 2)
PI, INFINITE = atom("pi").real, atom("infinite").real
# Sines of these multiples of π are known.
_SINES = {
    Fraction(0): ZERO,
    Fraction(1, 6): real(HALF),
    Fraction(1, 4): real(HALF) ** HALF,
    Fraction(1, 3): real(3) ** HALF / 2,
    HALF: ONE,
}
_TANGENTS = {turn: sine / _SINES[HALF - turn] for turn, sine in _SINES.items() if turn != HALF}
_LARGEST_FACTORED = 400


def exp(x: Real) -> Real:
    result, powers = ONE, []
    for m, c in x.terms.items():
        if len(m) == 1 and m[0][0].kind == "log" and m[0][1] == 1:
            result *= m[0][0].argument ** fraction(c)
        else:
            powers.append((atom("exp", Real({m: fmpq(1)})), fraction(c)))
    return result.times(tuple(powers))


def exponent_of(monomial: Monomial) -> Real:
    """The logarithm of the exponentials in a monomial."""
    return Real({next(iter(a.argument.terms)): fmpq(*e.as_integer_ratio()) for a, e in monomial if a.kind == "exp"})


def log(x: Real) -> Real:
    scale, monomial, rest = x.split(signed=False)
    if not rest:
        raise ZeroDivisionError("the logarithm of 0")
    if rest == -ONE:
        raise NotClosed("the logarithm of a negative number")
    parts = [atom("log", real(p)).real * k for p, k in primes(scale)]
    parts += (
        (log(a.argument) if a.kind == "base" else atom("log", a.real).real) * e for a, e in monomial if a.kind != "exp"
    )
    return total([*parts, exponent_of(monomial), ZERO if rest == ONE else atom("log", rest).real])


def _is_negated(x: Real) -> bool:
    return bool(x) and x.terms[min(x.terms, key=order)] < 0


def _lone(x: Real, kind: str) -> Real | None:
    """y, if x is that function of y."""
    return x.atoms[0].argument if len(x.atoms) == 1 and x.atoms[0].kind == kind and x == x.atoms[0].real else None


def sin(x: Real) -> Real:
    turn = Fraction(fraction(x.terms.get(next(iter(PI.terms)), fmpq())))
    rest, turn = x - PI * turn, turn % 2
    if turn >= 1:
        return -sin(rest + PI * (turn - 1))
    if _is_negated(rest):
        return -sin(-rest - PI * turn)
    if not rest:
        turn = min(turn, 1 - turn)
        return _SINES[turn] if turn in _SINES else atom("sin", PI * turn).real
    if (inner := _lone(rest, "asin")) is not None and turn in (0, HALF):
        return (1 - inner * inner) ** HALF if turn else inner
    return atom("cos", rest + PI * (turn - HALF)).real if turn >= HALF else atom("sin", rest + PI * turn).real


def cos(x: Real) -> Real:
    return sin(x + PI / 2)


def _odd(kind: str, known: Mapping[Real, Real]) -> Callable[[Real], Real]:
    def function(x: Real) -> Real:
        if _is_negated(x):
            return -function(-x)
        short = simplified(x)
        return known[short] if short in known else atom(kind, x).real

    return function


erf = _odd("erf", {ZERO: ZERO})
asin = _odd("asin", {value: PI * turn for turn, value in _SINES.items()})
atan = _odd("atan", {value: PI * turn for turn, value in _TANGENTS.items()})


def gamma(x: Real) -> Real:
    """Of a positive argument."""
    if (value := x.rational) is None:
        return atom("gamma", x).real
    steps = int(value.ceil()) - 1
    spend(steps)
    start = value - steps
    if start == 1:
        return real(math.factorial(steps))
    rising = math.prod((start + k for k in range(steps)), start=fmpq(1))
    return (PI**HALF if 2 * start == 1 else atom("gamma", real(start)).real) * rising


def whole(x: Real) -> Real:
    """The same value, which products will not multiply out."""
    if len(x.terms) < 2 or not x.variables:
        return x
    scale, monomial, rest = x.split(signed=False)
    return (atom("whole", rest).real if len(rest.terms) > 1 else rest).times(monomial, scale)


FUNCTIONS: dict[str, Callable[[Real], Real]] = {
    **{"log": log, "sin": sin, "cos": cos, "erf": erf, "asin": asin, "atan": atan, "gamma": gamma},
    **{"base": lambda x: x, "whole": whole},
}


def _rebuild(x: Real, affected: Callable[[Atom], bool], image: Callable[[Atom], Real | None]) -> Real:
    """Replaces each affected atom by its image, or else rebuilds it from its argument."""

    @cache
    def value(a: Atom) -> Real:
        if (found := image(a)) is not None:
            return found
        return walk(a.argument) if a.kind == "exp" else FUNCTIONS[a.kind](walk(a.argument))

    ladders: dict[Atom, list[Real]] = {}

    def power(a: Atom, e: Exponent) -> Real:
        if not isinstance(e, int) or e < 0 or len(value(a).terms) < 2:
            return value(a) ** e
        ladder = ladders.setdefault(a, [ONE])
        while len(ladder) <= e:
            ladder.append(ladder[-1] * value(a))
        return ladder[e]

    def walk(y: Real) -> Real:
        groups: dict[Monomial, dict[Monomial, fmpq]] = {}
        for m, c in y.terms.items():
            groups.setdefault(tuple(p for p in m if affected(p[0])), {})[tuple(p for p in m if not affected(p[0]))] = c
        parts = []
        for changed, kept in groups.items():
            exponents = [value(a) * e for a, e in changed if a.kind == "exp"]
            factors = [power(a, e) for a, e in changed if a.kind != "exp"]
            parts.append(math.prod([*factors, exp(total(exponents))] if exponents else factors, start=Real(kept)))
        return total(parts)

    return walk(x)


def substitute(x: Real, values: Mapping[Atom, Real]) -> Real:
    """Raises ZeroDivisionError at a pole, and at the logarithm of 0."""
    if x.variables.isdisjoint(values):
        return x
    return _rebuild(x, lambda a: a in values or (a.depth > 0 and not a.variables.isdisjoint(values)), values.get)


def expand(x: Real, variable: Atom | None = None) -> Real:
    """With the wholes multiplied out: all of them, or those that depend on a variable."""

    @cache
    def affected(a: Atom) -> bool:
        if not a.depth or (variable is not None and variable not in a.variables):
            return False
        return a.kind == "whole" or any(map(affected, a.argument.atoms))

    def image(a: Atom) -> Real | None:
        return _rebuild(a.argument, affected, image) if a.kind == "whole" else None

    return _rebuild(x, affected, image) if any(map(affected, x.atoms)) else x


def derivative(x: Real, variable: Atom) -> Real:
    @cache
    def of_atom(a: Atom) -> Real:
        if a is variable:
            return ONE
        y = a.argument
        outer: dict[str, Callable[[], Real]] = {
            **{"base": lambda: ONE, "whole": lambda: ONE, "exp": lambda: a.real, "log": lambda: 1 / y},
            **{"sin": lambda: cos(y), "cos": lambda: -sin(y), "erf": lambda: 2 * exp(-y * y) / PI**HALF},
            **{"asin": lambda: (1 - y * y) ** -HALF, "atan": lambda: 1 / (1 + y * y)},
        }
        if a.kind not in outer:
            raise NotClosed(f"the derivative of {a.kind}")
        return outer[a.kind]() * walk(y)

    def walk(y: Real) -> Real:
        return total(
            (of_atom(a) * e).times((*m, (a, -1)), c)
            for m, c in y.terms.items()
            for a, e in m
            if variable in a.variables
        )

    return walk(x)


def factors(x: Real) -> tuple[fmpq, Monomial, list[tuple[Real, int]]]:
    """x as a rational, a monomial, and powers of sums that are irreducible as polynomials in their atoms."""
    scale, monomial, rest = x.split(signed=True)
    if len(rest.terms) < 2:
        return scale, monomial, [] if rest == ONE else [(rest, 1)]
    atoms = sorted(rest.atoms)
    rows = [[powers.get(a, 0) for a in atoms] for powers in map(dict, rest.terms)] if len(atoms) <= 12 else []
    units = [Fraction(1, math.lcm(*(e.denominator for e in column))) for column in zip(*rows, strict=True)]
    points = [tuple(int(e / unit) for e, unit in zip(row, units, strict=True)) for row in rows]
    if (
        not 0 < len(points) <= _LARGEST_FACTORED
        or min(map(min, points)) < 0
        or max(map(sum, points)) > _LARGEST_FACTORED
    ):
        return scale, monomial, [(rest, 1)]
    spend(20 + len(points) * len(atoms))
    ring = fmpq_mpoly_ctx.get(("a", len(atoms)), "lex")
    content, found = ring.from_dict(dict(zip(points, rest.terms.values(), strict=True))).factor()
    sums = []
    for polynomial, power in found:
        summed = total(
            ONE.times(tuple((a, int(k) * unit) for a, k, unit in zip(atoms, point, units, strict=True)), c)
            for point, c in polynomial.terms()
        )
        negated = _is_negated(summed)
        content *= (-1) ** (int(power) * negated)
        sums.append((-summed if negated else summed, int(power)))
    return scale * content, monomial, sums


def simplified(x: Real) -> Real:
    """The same value, with common factors of its numerator and denominator cancelled if that is shorter."""
    if len(x.terms) < 2 or not any(a.kind == "base" and e < 0 for m in x.terms for a, e in m):
        return x
    scale, monomial, sums = factors(x)
    bases, result, powers = {a.argument: a for a, _ in monomial if a.kind == "base"}, real(scale), list(monomial)
    for summed, power in sums:
        if base := bases.get(summed) or bases.get(-summed):
            powers.append((base, power))
            result *= 1 if base.argument == summed else (-1) ** power
        else:
            result *= summed**power
    result *= term(tuple(powers))
    return result if len(result.terms) <= len(x.terms) else x


def factored(x: Real) -> Real:
    """The same value with sums factored and squares completed, at any depth, for interval arithmetic to lose less.

    The result is for evaluation only: it is not in normal form.
    """

    @cache
    def inside(a: Atom) -> Atom:
        return atom(a.kind, walk(a.argument)) if a.depth and a.variables else a

    def rebuilt(y: Real) -> Real:
        return total(Real({tuple((inside(a), e) for a, e in m): c}) for m, c in y.terms.items())

    def walk(y: Real) -> Real:
        if len(y.terms) < 2:
            return rebuilt(y)
        scale, monomial, sums = (
            factors(y) if not all(len(m) < 2 and m[0][1] == 1 for m in y.terms if m) else (1, (), [])
        )
        if not sums or (len(sums) == 1 and sums[0][1] == 1 and not monomial):
            return _grouped(rebuilt(y))
        powers = [(inside(a), e) for a, e in monomial] + [(atom("whole", _grouped(rebuilt(s))), k) for s, k in sums]
        return Real({tuple(powers): fmpq(scale)})

    return walk(x)


def _grouped(x: Real) -> Real:
    """Terms with the same functions in them become one, with a polynomial as its coefficient."""
    groups: dict[Monomial, dict[Monomial, fmpq]] = {}
    for m, c in x.terms.items():
        functions = tuple(power for power in m if power[0].depth and power[0].variables)
        groups.setdefault(functions, {})[tuple(power for power in m if power not in functions)] = c
    parts = []
    for functions, terms in groups.items():
        polynomial = _with_squares(Real(terms))
        if functions and len(terms) > 1:
            polynomial = atom("whole", polynomial).real
        parts.append(Real({(*m, *functions): c for m, c in polynomial.terms.items()}))
    return total(parts)


def _with_squares(x: Real) -> Real:
    for v in x.atoms:
        a, b = x.terms.get(((v, 2),)), x.terms.get(((v, 1),))
        if v.kind == "variable" and a and b:
            square = Real({((atom("whole", v.real + b / (2 * a)), 2),): a})
            x = x - Real({((v, 2),): a, ((v, 1),): b, (): b * b / (4 * a)}) + square
    return x


def density(x: Atom) -> Real:
    """The density of a variable's law, on its support."""
    kind, a, b = x.law
    if kind == "uniform":
        return real(Fraction(1) / (b - a))
    if kind == "normal":
        return exp(-(x.real**2) / 2) / (2 * PI) ** HALF
    if kind == "gamma":
        return x.real ** (a - 1) * exp(-x.real) / gamma(real(a))
    return x.real ** (a - 1) * whole(1 - x.real) ** (b - 1) / beta(real(a), real(b))


def beta(a: Real, b: Real) -> Real:
    return gamma(a) * gamma(b) / gamma(a + b)
