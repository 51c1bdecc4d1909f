"""Truncated power series in nilpotent variables. A coefficient is a number, or an unknown of a least fixpoint.

>>> ring = Ring()
>>> t = ring.variable(2)
>>> one_plus_t = {0: ONE, t.power(1): ONE}
>>> ring.coefficient(ring.power(one_plus_t, 5), {t: 2})
{0: 10}
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from flint import fmpq

from pcoh.algebra import numbers
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import Bounds, Infinity, Number
from pcoh.algebra.rational import RationalFunction, Weight
from pcoh.algebra.system import System
from pcoh.model.entries import ONE, ZERO, at_least
from pcoh.trampoline import Recursion, run
lazy from pcoh.algebra.solve import least_solution

EQUATIONS = 200_000
MONOMIALS = 200_000
# Of a sum that is known to be infinite, only the start is worth adding.
INFINITE_DEGREE, INFINITE_MONOMIALS, INFINITE_SUMS = 12, 300, 10


@dataclass(frozen=True, slots=True)
class Unknown:
    index: int


@dataclass(frozen=True, slots=True)
class Variable:
    """Its powers above `degree` are 0. A monomial is an int, in which its exponent starts at bit `offset`."""

    offset: int
    degree: int

    def power(self, exponent: int) -> int:
        return exponent << self.offset


type Scope = frozenset[Variable]
# From monomials to non-zero coefficients.
type Series = dict[int, Any]
# The exponents that are not 0, by the place of the variable in a list.
type Exponents = tuple[tuple[int, int], ...]


def constant(value: Number) -> Series:
    return {} if numbers.is_zero(value) else {0: value}


def has_unknowns(series: Iterable[Series]) -> bool:
    return any(value.__class__ is Unknown for one in series for value in one.values())


def monomials(scope: Scope) -> list[int]:
    return [sum(powers) for powers in product(*([v.power(k) for k in range(v.degree + 1)] for v in scope))]


class Ring:
    """The series of one question. Every coefficient is non-negative, so leaving a term out gives a lower bound.

    `reason` says that some term was left out, and why; then every answer is only a lower bound.
    """

    def __init__(self) -> None:
        self.reason: str | None = None
        self.system = System()
        self.pending: deque[Recursion[None]] = deque()
        self.calls = 0
        self._spare = INFINITE_SUMS * INFINITE_MONOMIALS
        self._bits = self._bias = self._guard = 0

    def variable(self, degree: int) -> Variable:
        # With the bias added, an exponent reaches the guard bit just when it passes the degree.
        variable, top = Variable(self._bits, degree), 1 << degree.bit_length()
        self._bias |= variable.power(top - 1 - degree)
        self._guard |= variable.power(top)
        self._bits += top.bit_length()
        return variable

    def coefficient(self, series: Series, exponents: Mapping[Variable, int]) -> Series:
        """A series in the other variables."""
        mask = sum(v.power((1 << v.degree.bit_length()) - 1) for v in exponents)
        wanted = sum(v.power(k) for v, k in exponents.items())
        return {monomial - wanted: value for monomial, value in series.items() if monomial & mask == wanted}

    def add(self, terms: Iterable[Series]) -> Series:
        total: Series = {}
        for term in terms:
            for monomial, value in term.items():
                total[monomial] = self._plus(total[monomial], value) if monomial in total else value
        return _without_zeros(total)

    def multiply(self, left: Series, right: Series) -> Series:
        total: Series = {}
        bias, guard = self._bias, self._guard
        for i, u in left.items():
            for j, v in right.items():
                if not (bias + (k := i + j)) & guard:
                    value = u * v if u.__class__ is fmpq is v.__class__ else self._times(u, v)
                    total[k] = self._plus(total[k], value) if k in total else value
        return _without_zeros(total)

    def power(self, series: Series, exponent: int) -> Series:
        result = constant(ONE)
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            result = self.multiply(result, series) if bit == "1" else result
        return result

    def power_sum(
        self, values: Sequence[Series], coefficient: Callable[[Exponents], Recursion[Series | None]]
    ) -> Recursion[Series | None]:
        """Σₚ coefficient(p)·values^p, asking only for the p whose power is not 0; None if a coefficient is None."""
        infinite = any(0 in value for value in values)
        budget = MONOMIALS
        if infinite:
            budget = len(values) + min(INFINITE_MONOMIALS, max(self._spare, 0))
            self.reason = "an infinite sum over multisets, of which only the smallest were added"
        terms = []
        pending: deque[tuple[Exponents, Series]] = deque([((), constant(ONE))])
        while pending:
            exponents, power = pending.popleft()
            if (found := (yield coefficient(exponents))) is None:
                return None
            terms.append(self.multiply(found, power))
            if infinite and sum(k for _, k in exponents) >= INFINITE_DEGREE:
                continue
            last, k = exponents[-1] if exponents else (0, 0)
            for i in range(last, len(values)):
                if budget <= 0:
                    self.reason = self.reason or f"a sum over more than {MONOMIALS:,} multisets"
                    break
                if higher := self.multiply(power, values[i]):
                    budget -= 1
                    self._spare -= infinite
                    pending.append(((*exponents[:-1], (i, k + 1)) if i == last else (*exponents, (i, 1)), higher))
        return self.add(terms)

    def unknowns(self, scope: Scope) -> Series:
        """A series whose coefficients are 0 until they are defined."""
        return {monomial: Unknown(self.system.unknown()) for monomial in monomials(scope)}

    def define(self, unknowns: Series, series: Series) -> None:
        for monomial, value in series.items():
            self.system.add(unknowns[monomial].index, [self._monomial(value)])

    def solve(self, wanted: Sequence[Any]) -> list[Number]:
        """The values of some coefficients."""
        for _ in range(EQUATIONS):
            if not self.pending:
                break
            run(self.pending.popleft())
        if self.pending:
            self.reason = f"the equations of a fixpoint did not close within {EQUATIONS:,} entries"
        found = list(wanted)
        if places := [i for i, value in enumerate(wanted) if value.__class__ is Unknown]:
            try:
                solution = least_solution(self.system, [wanted[i].index for i in places], Budget.digits)
            except Exhausted as stop:
                solution, self.reason = [ZERO] * len(places), str(stop)
            for i, value in zip(places, solution, strict=True):
                found[i] = value
        return [at_least(value, self.reason) for value in found] if self.reason else found

    def _plus(self, a: Any, b: Any) -> Any:
        if a.__class__ is fmpq is b.__class__:
            return a + b
        if a.__class__ is Unknown or b.__class__ is Unknown:
            return Unknown(self.system.unknown(self._monomial(a), self._monomial(b)))
        return _expanded(numbers.add(a, b))

    def _times(self, a: Any, b: Any) -> Any:
        if a.__class__ is not Unknown and b.__class__ is not Unknown:
            return _expanded(numbers.multiply(a, b))
        (u, left), (v, right) = self._monomial(a), self._monomial(b)
        if u * v == 1 and len(left + right) == 1:
            return Unknown(*left, *right)
        return Unknown(self.system.unknown((u * v, left + right)))

    def _monomial(self, value: Any) -> tuple[Weight, tuple[int, ...]]:
        if value.__class__ is Unknown:
            return ONE, (value.index,)
        if isinstance(value, fmpq | RationalFunction):
            return value, ()
        if isinstance(value, Infinity):
            infinite = self.system.unknown((ONE, ()))
            self.system.add(infinite, [(ONE, (infinite,))])
            return ONE, (infinite,)
        self.reason = "the equations of a fixpoint have a coefficient that is not rational"
        bounds = at_least(value, self.reason)
        if isinstance(bounds, Bounds) and isinstance(bounds.lower, fmpq) and bounds.lower:
            return bounds.lower, ()
        return ONE, (self.system.unknown(),)


def _expanded(value: Number) -> Number:
    """SymPy keeps products of sums apart, and so would not see them cancel."""
    if hasattr(value, "free_symbols") and not numbers.is_symbolic(value):
        return numbers.add(value.expand())  # type: ignore[union-attr]
    return value


def _without_zeros(series: Series) -> Series:
    return {monomial: value for monomial, value in series.items() if value.__class__ is not fmpq or value}
