"""Definite integrals whose integrands have no elementary antiderivative: Beta, Gamma, and a Gaussian times erf."""

from fractions import Fraction

from pcoh.algebra.integration.functions import HALF, PI, atan, beta, erf, exp, exponent_of, gamma, substitute
from pcoh.algebra.integration.pieces import Case
from pcoh.algebra.integration.reals import EXPONENTIAL, NORMAL, UNIFORM, ZERO, Atom, Monomial, Real, atom, real, total
from pcoh.algebra.integration.work import NotClosed

_UNIT, _HALF_LINE, _LINE = (atom("variable", (-9, law)) for law in (UNIFORM, EXPONENTIAL, NORMAL))
_REST = atom("base", 1 - _UNIT.real)


def definite(case: Case, y: Real, x: Atom, lower: Real | None, upper: Real | None) -> Real:
    """Each term has to converge absolutely."""
    if lower is not None and upper is not None:
        t, moved = _UNIT, substitute(y, {x: lower + (upper - lower) * _UNIT.real}) * (upper - lower)
    elif lower is not None:
        t, moved = _HALF_LINE, substitute(y, {x: lower + _HALF_LINE.real})
    elif upper is not None:
        t, moved = _HALF_LINE, substitute(y, {x: upper - _HALF_LINE.real})
    else:
        t, moved = _LINE, substitute(y, {x: _LINE.real})
    if t is _UNIT and any(a.kind == "log" for a, _ in moved.nested() if t in a.variables):
        t, moved = _HALF_LINE, substitute(moved * t.real, {t: exp(-_HALF_LINE.real)})
    return total((_beta(m) if t is _UNIT else _decaying(case, m, t)) * c for m, c in moved.collect(t).items())


def _beta(m: Monomial) -> Real:
    powers = dict(m)
    p, q = powers.pop(_UNIT, 0) + 1, powers.pop(_REST, 0) + 1
    if powers or p <= 0 or q <= 0:
        raise NotClosed("no rule integrates this")
    return beta(real(p), real(q))


def _decaying(case: Case, m: Monomial, t: Atom) -> Real:
    n, exponent = dict(m).get(t, 0), exponent_of(m).collect(t)
    others = [(a, e) for a, e in m if a is not t and a.kind != "exp"]
    if not others and t is _HALF_LINE and len(exponent) == 1 and n > -1:
        # ∫ tⁿ·exp(−c·tᵏ) = Γ(s) / (k·cˢ), with s = (n + 1)/k
        ((power, c),) = exponent.items()
        if len(power) == 1 and power[0][0] is t and (k := power[0][1]) > 0 and case.sign(c) < 0:
            return gamma(real(s := Fraction(n + 1) / k)) * (-c) ** -s / k
    quadratic = exponent_of(m).coefficients(t, 2)
    if len(others) == 1 and others[0][0].kind == "erf" and others[0][1] == 1 and quadratic and not n:
        line, (_, b, a) = others[0][0].argument.coefficients(t, 1), quadratic
        if line and case.sign(a) < 0:
            if t is _LINE:
                centre = line[0] - line[1] * b / (2 * a)
                return (-PI / a) ** HALF * exp(-b * b / (4 * a)) * erf(centre * (1 - line[1] ** 2 / a) ** -HALF)
            if b == line[0] == ZERO:
                return atan(line[1] * (-a) ** -HALF) * (-a * PI) ** -HALF
    raise NotClosed("no rule integrates this")
