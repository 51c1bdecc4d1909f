"""Moments. Integrating in turn is only valid for what is absolutely integrable, or has one sign."""

from itertools import pairwise

from flint import ctx, fmpq

from pcoh.algebra.integration.functions import whole
from pcoh.algebra.integration.integrals import Factors, Integrator, joined
from pcoh.algebra.integration.pieces import BITS, constant, guard, tidy
from pcoh.algebra.integration.ranges import Ranges
from pcoh.algebra.integration.reals import NORMAL, ZERO, Atom, Exponent, Monomial, Real, total
from pcoh.algebra.integration.work import allowance


def parts_of(integrator: Integrator, factors: Factors, value: Real, order: int) -> tuple[Real, Real, Real]:
    """s, p and n, where the integral of valueᵒʳᵈᵉʳ is s + p − n. Only p and n can be infinite, and they are ≥ 0."""
    with ctx.workprec(BITS):
        ranges = Ranges({})
        bounded = all(ranges.of(w).upper.is_finite() for function in factors for _, w in function)
        tame = bounded and all(_has_moments(ranges, *power) for m in value.terms for power in m)
        values = ranges.of(value)
    if not value.variables:
        return value**order * integrator.integral(factors), ZERO, ZERO
    if tame:
        return _tame(integrator, factors, value, order), ZERO, ZERO

    def side(sign: int) -> Real:
        region = tidy([guard(value * sign)] if order % 2 else [])
        if region is None:
            return ZERO
        return integrator.integral(joined(factors, constant(whole(value * sign) ** order, region)))

    if order % 2 == 0 or values.lower >= 0:
        return ZERO, integrator.integral(joined(factors, constant(whole(value) ** order))), ZERO
    # |v| ≤ 1 + v², so a finite second moment spares the split by sign, whose guard may have no solution.
    if _is_finite(integrator.integral(joined(factors, constant(whole(value) ** (order + 1))))) and _is_finite(
        integrator.integral(factors)
    ):
        return integrator.integral(joined(factors, constant(value**order)), signed=True), ZERO, ZERO
    return ZERO, side(1), side(-1)


def _tame(integrator: Integrator, factors: Factors, value: Real, order: int) -> Real:
    if order == 2 and not factors and len(addends := _independent(value)) > 1:
        # Variances add, which spares the square of a long sum.
        means = [_tame(integrator, factors, addend, 1) for addend in addends]
        squares = (_tame(integrator, factors, addend, 2) - mean**2 for addend, mean in zip(addends, means, strict=True))
        return total(means) ** 2 + total(squares)
    with allowance(integrator.budget.states // 2):
        power = value**order
    return integrator.expectation(factors, power)


def _independent(value: Real) -> list[Real]:
    """Addends with no variable in common."""
    parents: dict[Atom | None, Atom | None] = {}

    def root(x: Atom | None) -> Atom | None:
        while (above := parents.get(x, x)) is not x:
            parents[x], x = parents.get(above, above), above
        return x

    variables = {m: sorted({x for a, _ in m for x in a.variables}) for m in value.terms}
    for found in variables.values():
        for x, y in pairwise(found):
            parents[root(x)] = root(y)
    groups: dict[Atom | None, dict[Monomial, fmpq]] = {}
    for m, c in value.terms.items():
        groups.setdefault(root(next(iter(variables[m]), None)), {})[m] = c
    return [Real(terms) for terms in groups.values()]


def _is_finite(x: Real) -> bool:
    with ctx.workprec(BITS):
        return bool(Ranges({}).of(x).upper.is_finite())


def _has_moments(ranges: Ranges, a: Atom, exponent: Exponent) -> bool:
    """Whether a power has all its moments under the laws. Sums and products of such powers have too."""
    if not a.variables or ranges.atom(a).power(exponent).is_bounded:
        return True
    if a.kind == "exp":
        (monomial,) = a.argument.terms
        return [(b.kind == "variable" and b.law == NORMAL, e) for b, e in monomial if b.variables] == [(True, 1)]
    if exponent < 0:
        return False
    if a.kind == "log":
        return len(a.variables) == 1 and a.argument in (
            *(x.real for x in a.variables),
            *(1 - x.real for x in a.variables),
        )
    return a.kind == "variable" or (
        a.kind in ("base", "whole") and all(_has_moments(ranges, *power) for m in a.argument.terms for power in m)
    )
