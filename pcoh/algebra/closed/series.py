"""Power series at 0 in the indeterminates, of any exact number.

The coefficients of a least solution are the least solution of a larger system, with one unknown for each of them.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from math import prod
from typing import Any

from flint import fmpq

from pcoh.algebra import expansion
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.closed.branches import Unknown, run
from pcoh.algebra.closed.form import ClosedForm, NoClosedForm
from pcoh.algebra.numbers import Number, add, divide, is_symbolic, is_zero, multiply, subtract
from pcoh.algebra.rational import RationalFunction, Symbol, sign
from pcoh.algebra.solve import least_solution
from pcoh.algebra.system import System

type Exponents = tuple[int, ...]
type Series = dict[Exponents, Number]

# The most products of two coefficients in one expansion.
PRODUCTS = 3_000_000
ONE = fmpq(1)


def indeterminates(number: Number) -> list[Symbol]:
    symbols = number.symbols if isinstance(number, ClosedForm | RationalFunction) else ()
    return [symbol for symbol in symbols if symbol.kind == "indeterminate"]


def series(number: Number, order: int, variables: Sequence[Symbol] | None = None) -> Series:
    """The non-zero coefficients of total degree at most `order`, lowest first, by the exponents of `variables`."""
    variables = indeterminates(number) if variables is None else variables
    if isinstance(number, RationalFunction):
        return dict(expansion.series(number, order, variables))
    return _Expansion(variables, (order,) * len(variables), order).of(number)


def coefficient(number: Number, exponents: Mapping[Symbol, int]) -> Number:
    """The coefficient of one monomial; an indeterminate that is not named has exponent 0."""
    if isinstance(number, RationalFunction):
        return expansion.coefficient(number, exponents)
    variables = sorted({*indeterminates(number), *exponents})
    top = tuple(exponents.get(symbol, 0) for symbol in variables)
    return _Expansion(variables, top, sum(top)).of(number, only=top).get(top, fmpq())


def truncated(number: Number, order: int) -> Number:
    """The sum of the terms of total degree at most `order`."""
    variables = [RationalFunction.of(symbol) for symbol in indeterminates(number)]
    terms = series(number, order).items()
    return add(
        *(multiply(c, prod(map(operator.pow, variables, monomial, strict=True), start=ONE)) for monomial, c in terms)
    )


class _Expansion:
    """Series cut to the monomials that divide `top` and have degree at most `order`."""

    def __init__(self, variables: Sequence[Symbol], top: Exponents, order: int) -> None:
        self.variables, self.order, self.origin = variables, order, (0,) * len(top)
        monomials: list[Exponents] = [()]
        self.left = PRODUCTS
        for limit in top:
            self.spend(sum(min(limit, order - sum(m)) + 1 for m in monomials))
            monomials = [(*m, k) for m in monomials for k in range(min(limit, order - sum(m)) + 1)]
        self.monomials = dict.fromkeys(sorted(monomials, key=sum))

    def spend(self, products: int) -> None:
        self.left -= products
        if self.left < 0:
            raise Exhausted(f"a power series needs more than {PRODUCTS:,} products of coefficients")

    def of(self, number: Number, only: Exponents | None = None) -> Series:
        if not isinstance(number, ClosedForm):
            if is_symbolic(number):
                raise NoClosedForm("it is not algebraic, and its power series is not known")
            return {} if is_zero(number) else {self.origin: number}
        wanted = [only] if only is not None and len(number.program) == 1 else list(self.monomials)
        found = run(
            number.program,
            lambda step: self.solve(step, wanted) if isinstance(step, Unknown) else self.weight(step),
            lambda function, operands: reduce(lambda a, b: self.combine(function, a, b), operands),
        )
        return {m: found[m] for m in self.monomials if m in found and not is_zero(found[m])}

    def weight(self, weight: Any) -> Series:
        if not isinstance(weight, RationalFunction):
            return {self.origin: weight}
        weight = weight.substitute({s: 0 for s in indeterminates(weight) if s not in self.variables})
        return {m: c for m, c in expansion.series(weight, self.order, self.variables).items() if m in self.monomials}

    def pairs(self, a: Mapping[Exponents, Any], b: Mapping[Exponents, Any]) -> dict[Exponents, list[tuple[Any, Any]]]:
        self.spend(len(a) * len(b) // 2)
        found = defaultdict(list)
        for m, x in a.items():
            for n, y in b.items():
                if (total := tuple(map(operator.add, m, n, strict=True))) in self.monomials:
                    found[total].append((x, y))
        return found

    def solve(self, unknown: Unknown, wanted: Sequence[Exponents]) -> Series:
        system, weight, equations = System(), cache(self.weight), unknown.solution.equations
        self.spend(len(equations) * len(self.monomials))
        products: dict[tuple[int, ...], dict[Exponents, int]] = {
            (i,): {m: system.unknown() for m in self.monomials} for i in equations
        }
        products[()] = {self.origin: system.unknown((ONE, ()))}
        for i, terms in equations.items():
            for w, factors in terms:
                for k in range(2, len(factors) + 1):
                    if factors[:k] not in products:
                        pairs = self.pairs(products[factors[: k - 1]], products[factors[k - 1],])
                        products[factors[:k]] = {m: system.unknown(*((ONE, p) for p in ps)) for m, ps in pairs.items()}
                if any(isinstance(c, fmpq | RationalFunction) and sign(c) != 1 for c in weight(w).values()):
                    raise NoClosedForm("a weight has a power series that was not proved positive")
                for m, scaled in self.pairs(weight(w), products[factors]).items():
                    system.add(products[i,][m], [(c, (j,)) for c, j in scaled])
        values = least_solution(system, [products[unknown.number,][m] for m in wanted], Budget.digits)
        return dict(zip(wanted, values, strict=True))

    def combine(self, function: Callable[[Any, Any], Any], a: Series, b: Series) -> Series:
        zero = fmpq()
        if function is operator.mul:
            return {m: add(*(multiply(x, y) for x, y in pairs)) for m, pairs in self.pairs(a, b).items()}
        if function is not operator.truediv:
            return {m: (add if function is operator.add else subtract)(a.get(m, zero), b.get(m, zero)) for m in a | b}
        ratio: Series = {}
        for m in self.monomials:
            self.spend(len(b))
            earlier = (multiply(y, ratio.get(tuple(map(operator.sub, m, n, strict=True)), zero)) for n, y in b.items())
            ratio[m] = divide(subtract(a.get(m, zero), add(*earlier)), b.get(self.origin, zero))
        return ratio
