"""The density of an expression in weighted variables: solve for one of them, and integrate the others."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

lazy import sympy

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.integration.balls import is_generic, sign
from pcoh.algebra.integration.constants import Enclosed, expression
from pcoh.algebra.integration.functions import density, derivative, expand, simplified, substitute
from pcoh.algebra.integration.inequalities import interval
from pcoh.algebra.integration.integrals import Factors, Integrator
from pcoh.algebra.integration.pieces import (
    Piecewise,
    Region,
    cases,
    constant,
    guard,
    piecewise,
    product,
    substituted,
    variables_of,
)
from pcoh.algebra.integration.reals import NORMAL, Atom, Real, atom, total
from pcoh.algebra.integration.work import NotClosed, allowance
from pcoh.algebra.numbers import to_sympy

# Where the density is taken. Its law only says that it can be any real.
X = atom("variable", (-20, NORMAL))
_SLOPE_WORK = 50_000


class Stretch(NamedTuple):
    lower: Real | None
    upper: Real | None
    formula: Real


class Density(NamedTuple):
    """A formula in X on each of some intervals that do not overlap, in order; 0 elsewhere."""

    stretches: tuple[Stretch, ...]

    @staticmethod
    def sum_of(parts: list[Stretch]) -> Density:
        ends = sorted({end for part in parts for end in part[:2] if end is not None}, key=lambda end: hash(end))
        ends.sort(key=cmp_to_key(_compare))
        stretches: list[Stretch] = []
        for lower, upper in pairwise([None, *ends, None]):
            if lower is not None and upper is not None and not _compare(lower, upper):
                continue
            formula = simplified(expand(total(part.formula for part in parts if _covers(part, lower, upper))))
            if stretches and stretches[-1][1:] == (lower, formula):
                lower = stretches.pop().lower
            if formula.split(signed=True)[2]:
                stretches.append(Stretch(lower, upper, formula))
        return Density(tuple(stretches))

    def minus(self, other: Density) -> Density:
        return Density.sum_of([*self.stretches, *(part._replace(formula=-part.formula) for part in other.stretches)])

    def to_sympy(self, scaled: Callable[[Any], Any]) -> Any:
        x, branches = sympy.Symbol("x"), []
        for lower, upper, formula in self.stretches:
            sides = [x > expression(lower, {})] if lower is not None else []
            sides += [x < expression(upper, {})] if upper is not None else []
            branches.append((to_sympy(scaled(expression(formula, {X: x}))), sympy.And(*sides)))
        return sympy.Piecewise(*branches, (0, True))


def _compare(a: Real, b: Real) -> int:
    if (found := sign(a - b)) is None:
        raise NotClosed("two ends cannot be told apart")
    return found


def _covers(part: Stretch, lower: Real | None, upper: Real | None) -> bool:
    return all(
        own is None or (end is not None and _compare(end, own) * side >= 0)
        for own, end, side in ((part.lower, lower, 1), (part.upper, upper, -1))
    )


def is_atomless(value: Real) -> bool:
    """Whether it is proved to take no value on a set of positive measure."""
    try:
        with allowance(_SLOPE_WORK):
            return any(is_generic(derivative(value, x)) for x in sorted(value.variables)[:4])
    except Exhausted:
        return False


def density_of(integrator: Integrator, results: Iterable[tuple[Factors, Real, Real]]) -> Density | None:
    """Of the sum of several images: each is that of some factors, times a weight, under a value with no atom."""
    parts: list[Stretch] = []
    try:
        with allowance(integrator.budget.states // 2):
            for factors, weight, value in results:
                near = [f for f in sorted(factors, key=hash) if not value.variables.isdisjoint(variables_of(f))]
                weight *= integrator.integral(factors.difference(near))
                for region, formula in _image(integrator, reduce(product, near, constant(weight)), value):
                    parts += (Stretch(*ends, formula) for _, ends in cases(partial(interval, x=X), region))
            if any(
                a.kind == "infinite" or isinstance(a.argument, Enclosed) for p in parts for a, _ in p.formula.nested()
            ):
                return None
            return Density.sum_of(parts)
    except Exhausted, ZeroDivisionError:
        return None


def _image(integrator: Integrator, function: Piecewise, value: Real) -> Piecewise:
    for x in sorted(value.variables, key=lambda x: (value.coefficients(x, 1) is None, -x.key))[:4]:
        try:
            found = integrator.reduced(_solved(function, value, x), frozenset([X]), signed=True)
        except NotClosed, ZeroDivisionError:
            continue
        if variables_of(found) <= {X}:
            return found
    raise NotClosed("a density has no closed form")


def _solved(function: Piecewise, value: Real, x: Atom) -> Piecewise:
    """The derivative in X of the integral over the x at which value ≤ X: only the ends of those intervals move."""
    if not is_generic(derivative(value, x)):
        raise NotClosed("the value may not depend on this variable")
    pieces: list[tuple[Region, Real]] = []
    for region, ends in cases(partial(interval, x=x), frozenset([guard(X.real - value, strict=False)])):
        for end, side in zip(ends, (-1, 1), strict=True):
            if end is not None and X in end.variables:
                slope = substitute(density(x), {x: end}) * derivative(end, X) * side
                pieces += product(substituted(function, {x: end}), constant(slope, region))
    return piecewise(pieces)
