"""The operators, functions and distributions on reals that are expressions in the variables drawn so far."""

import operator
from collections.abc import Callable
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.integration import functions as f
from pcoh.algebra.integration.balls import is_generic
from pcoh.algebra.integration.elimination import fresh
from pcoh.algebra.integration.functions import HALF, PI, whole
from pcoh.algebra.integration.pieces import Case
from pcoh.algebra.integration.reals import EXPONENTIAL, NORMAL, ONE, UNIFORM, Atom, Law, Real, atom, fraction, real
from pcoh.algebra.rational import RationalFunction
from pcoh.errors import PcohError, Span
from pcoh.semantics.continuous.domains import DOMAINS

# A product with more terms than this is not multiplied out.
_LARGEST_PRODUCT = 256
_COMPARISONS = {"greater": (1, True), "at_least": (1, False), "less": (-1, True), "at_most": (-1, False)}
_ARITHMETIC: dict[str, Callable[..., Real]] = {"add": operator.add, "subtract": operator.sub, "negate": operator.neg}


def symbolic(value: Any, span: Span | None) -> Real:
    if isinstance(value, RationalFunction):
        if any(symbol.kind == "indeterminate" for symbol in value.symbols):
            raise Exhausted("a generic argument meets a continuous operation")
        raise PcohError(f"{value} meets a continuous operation; give the parameters values with --set", span)
    return real(value)


def plain(x: Real) -> Real | fmpq:
    """A rational is always held as one, so that the discrete rules apply to it."""
    return x if x.rational is None else x.rational


class Path:
    """One way through one step of a program. It forks by asking its case, and gathers what it draws and scores."""

    def __init__(self, case: Case, taken: frozenset[Atom]) -> None:
        self.case, self.taken = case, taken
        self.density = ONE  # of what was drawn, against the laws of the variables
        self.score: Real | None = None

    def operate(self, name: str, values: tuple[Any, ...], span: Span | None) -> Any:
        a, b = symbolic(values[0], span), symbolic(values[-1], span)
        if name in _ARITHMETIC:
            return plain(_ARITHMETIC[name](*(a, b)[: len(values)]))
        if name in _COMPARISONS:
            side, strict = _COMPARISONS[name]
            return self.case.holds((a - b) * side, strict)
        match name:
            case "equal" | "unequal":
                return self.is_zero(a - b) == (name == "equal")
            case "multiply":
                if len(a.terms) * len(b.terms) > _LARGEST_PRODUCT and a.variables and b.variables:
                    return _packed(a) * _packed(b)
                return plain(a * b)
            case "divide":
                return plain(f.simplified(a / b))
            case "abs":
                return plain(a if self.case.holds(a, strict=False) else -a)
        return plain(a if self.case.holds(a - b, strict=False) == (name == "max") else b)

    def is_zero(self, x: Real) -> bool:
        return not is_generic(x) and self.case.holds(x, strict=False) and not self.case.holds(x)

    def perform(self, name: str, values: tuple[Any, ...], span: Span | None) -> list[tuple[Any, Real]]:
        """Each result of an effect, with its weight."""
        arguments = [symbolic(value, span) for value in values]
        for condition in DOMAINS.get(name, ()):
            if not self.case.holds(condition.margin(*arguments), condition.strict):
                raise condition.error(span)
        match name, arguments:
            case "flip" | "coin", [p]:
                sides = (True, False) if name == "flip" else (0, 1)
                return [(side, whole(w)) for side, w in zip(sides, (p, 1 - p), strict=True) if w]
            case "score", [r]:
                self.score = whole(f.simplified(r))
                return [((), ONE)]
        return [(plain(self._value(name, arguments)), ONE)]

    def _value(self, name: str, arguments: list[Real]) -> Real:
        holds = self.case.holds
        match name, arguments:
            case "sample", []:
                return self._draw(UNIFORM)
            case "uniform", [a, b]:
                return a + (b - a) * self._draw(UNIFORM)
            case "normal", [mean, deviation]:
                return mean + deviation * self._draw(NORMAL)
            case "exponential", [rate]:
                return self._draw(EXPONENTIAL) / rate
            case "beta", [a, b] if a.rational is not None and b.rational is not None:
                return self._draw(UNIFORM if a == b == ONE else Law("beta", fraction(a.rational), fraction(b.rational)))
            case "beta", [a, b]:
                x = self._draw(UNIFORM)
                self.density = _beta(a, b, x)
                return x
            case "pi", []:
                return PI
            case "sqrt", [x]:
                return self._root(x) if holds(x) else real(0)
            case "uniform_pdf", [a, b, x]:
                return 1 / (b - a) if holds(x - a, False) and holds(b - x, False) else real(0)
            case "normal_pdf", [mean, deviation, x]:
                return f.exp(-((whole(x - mean) / deviation) ** 2) / 2) / deviation / (2 * PI) ** HALF
            case "exponential_pdf", [rate, x]:
                return whole(rate) * f.exp(-rate * x) if holds(x, False) else real(0)
            case "beta_pdf", [a, b, x]:
                if holds(x) and holds(1 - x):
                    return _beta(a, b, x)
                # At an end the density is its limit where that is finite, and otherwise 0 like everywhere outside.
                near, far = (a, b) if self.is_zero(x) else (b, a) if self.is_zero(1 - x) else (real(0), real(0))
                return far if self.is_zero(near - 1) else real(0)
        return f.exp(arguments[0]) if name == "exp" else f.FUNCTIONS[name](arguments[0])

    def _root(self, x: Real) -> Real:
        """The root of a square is ± what was squared, which the rules for integrals can work with."""
        scale, monomial, sums = f.factors(x)
        powers = [(a.real, int(e)) for a, e in monomial if not a.positive and e.denominator == 1] + sums
        if not x.variables or all(abs(k) < 2 for _, k in powers):
            return x**HALF
        inside = ONE.times(tuple((a, e) for a, e in monomial if a.positive or e.denominator > 1), scale)
        outside = ONE
        for y, k in powers:
            inside *= y ** (k % 2)
            outside *= (y if k // 2 % 2 == 0 or self.case.holds(y) else -y) ** (k // 2)
        return outside * inside**HALF

    def _draw(self, law: Law) -> Real:
        return fresh(law, self.taken).real


def _packed(x: Real) -> Real:
    return atom("whole", x).real if len(x.terms) > 1 else x


def _beta(a: Real, b: Real, x: Real) -> Real:
    powers = [
        whole(y) ** fraction(k.rational) if k.rational is not None else f.exp(k * f.log(y))
        for y, k in ((x, a - 1), (1 - x, b - 1))
    ]
    return powers[0] * powers[1] / f.beta(a, b)
