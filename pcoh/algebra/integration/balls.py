"""Expressions at a point, in ball arithmetic; and what that proves about their signs."""

from collections.abc import Mapping
from typing import Any

from flint import acb, arb, ctx, fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.integration.functions import derivative, expand
from pcoh.algebra.integration.ranges import Ranges, to_fmpq
from pcoh.algebra.integration.reals import ONE, Atom, Real
from pcoh.algebra.integration.work import NotClosed, allowance, spend

_PRECISIONS = (64, 256, 2048)
_WORK = 10_000
_ENTIRE = frozenset({"variable", "exp", "sin", "cos", "erf", "whole"})


def ball(x: Real, point: Mapping[Atom, Any]) -> Any:
    """The value at real or complex balls. At complex ones it is finite only if x is analytic all over them."""
    return _value(x, dict(point))


def _value(x: Real, known: dict[Atom, Any]) -> Any:
    result: Any = arb(0)
    for monomial, coefficient in x.terms.items():
        product: Any = coefficient
        exponent: Any = None
        for a, e in monomial:
            value = known.get(a)
            if value is None:
                value = known[a] = _atom(a, known)
            if a.kind == "exp":
                exponent = value * to_fmpq(e) + (0 if exponent is None else exponent)
            elif e == 1:
                product = value * product
            elif e.__class__ is int:
                product = _integer_power(value, e) * product
            else:
                product = (
                    value.pow(to_fmpq(e), analytic=True) if isinstance(value, acb) else value ** to_fmpq(e)
                ) * product
        result += product if exponent is None else exponent.exp() * product
    return result


def _integer_power(value: Any, exponent: Any) -> Any:
    # A real ball around 0 has no power in FLINT's general routine, and a wide ball is best inverted first.
    if exponent < 0:
        value, exponent = 1 / value, -exponent
    return (acb(value) ** exponent).real if isinstance(value, arb) and value.contains(0) else value**exponent


def _atom(a: Atom, known: dict[Atom, Any]) -> Any:
    """For an exponential, its exponent."""
    if not a.depth:
        return Ranges({}).atom(a).ball
    value = _value(a.argument, known)
    if a.kind in ("base", "whole", "exp"):
        return value
    if isinstance(value, acb):
        if a.kind == "log":
            return value.log(analytic=True)
        if a.kind in ("asin", "atan") and not abs(value.real if a.kind == "asin" else value.imag) < 1:
            return acb(arb.nan())
    return getattr(value, a.kind)()


def sign(constant: Real) -> int | None:
    """The sign of an expression without variables, if it can be proved."""
    if (value := constant.rational) is not None:
        return (value > 0) - (value < 0)
    if constant.is_positive:
        return 1
    for bits in _PRECISIONS:
        with ctx.workprec(bits):
            lower, upper = Ranges({}).of(constant)
        if lower > 0 or upper < 0:
            return 1 if lower > 0 else -1
        if lower == upper == 0 or not expand(constant).split(signed=True)[2]:
            return 0
    return None


def is_generic(x: Real, derivatives: int = 2) -> bool:
    """Whether x is proved to vanish on a null set only.

    That fails for √(x²) − x, though it is not the constant 0; so neither = nor the difference of < and ≤ is ignored.
    """
    if "generic" not in x.__dict__:
        try:
            with allowance(_WORK):
                found = _is_generic(x, derivatives)
        except Exhausted:
            found = False
        if not found and derivatives < 2:
            return False
        x.__dict__["generic"] = found
    return bool(x.__dict__["generic"])


def _is_generic(x: Real, derivatives: int) -> bool:
    if not x.variables:
        return bool(sign(x))
    if x.is_positive or all(a.kind in ("variable", "pi") for a in x.atoms):
        return True
    if len(x.terms) == 1:
        return all(_atom_is_generic(a, e > 0 and e.denominator == 1) for a, e in next(iter(x.terms)))
    if all(
        not a.variables or (a.kind in _ENTIRE and (a.kind == "exp" or (e > 0 and e.denominator == 1)))
        for a, e in x.nested()
    ):
        # An entire function that is not 0 somewhere is not 0 almost everywhere.
        spend(4 * len(x.terms))
        with ctx.workprec(_PRECISIONS[1]):
            value = ball(x, {v: arb(fmpq(7 + 3 * i, 19 + 4 * i * i)) for i, v in enumerate(sorted(x.variables))})
        return not value.contains(0)
    try:
        # On a set where a function vanishes, so almost everywhere do its derivatives.
        return derivatives > 0 and any(_has_generic_slope(x, v, derivatives) for v in sorted(x.variables)[:4])
    except NotClosed:
        return False


def _has_generic_slope(x: Real, variable: Atom, derivatives: int) -> bool:
    scale, monomial, rest = derivative(x, variable).split(signed=True)
    return is_generic(ONE.times(monomial, scale), derivatives - 1) and is_generic(rest, derivatives - 1)


def _atom_is_generic(a: Atom, may_vanish: bool) -> bool:
    if a.positive or a.kind == "variable" or not may_vanish:
        return True
    if not a.variables:
        return bool(sign(a.real))
    if a.kind in ("sin", "cos"):
        try:
            return any(is_generic(derivative(a.argument, v), 0) for v in sorted(a.variables))
        except NotClosed:
            return False
    return is_generic(a.argument - 1 if a.kind == "log" else a.argument)
