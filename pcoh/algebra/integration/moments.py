"""Moments. Integrating in turn is only valid for what is absolutely integrable, or has one sign."""

from flint import ctx

from pcoh.algebra.integration.functions import whole
from pcoh.algebra.integration.integrals import Factors, Integrator, joined
from pcoh.algebra.integration.pieces import BITS, constant, guard, tidy
from pcoh.algebra.integration.ranges import Ranges
from pcoh.algebra.integration.reals import NORMAL, ZERO, Atom, Exponent, Real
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
        with allowance(integrator.budget.states):
            power = value**order
        return integrator.expectation(factors, power), ZERO, ZERO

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
