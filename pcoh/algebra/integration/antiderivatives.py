"""Antiderivatives of monomials: a table for powers, exponentials and quadratics, and the usual reductions to it."""

import math
from fractions import Fraction

from flint import fmpq

from pcoh.algebra.integration import functions as f
from pcoh.algebra.integration.balls import is_generic
from pcoh.algebra.integration.functions import HALF, PI, derivative, exp, exponent_of, log, substitute
from pcoh.algebra.integration.pieces import Case
from pcoh.algebra.integration.reals import (
    EXPONENTIAL,
    NORMAL,
    ONE,
    ZERO,
    Atom,
    Exponent,
    Law,
    Monomial,
    Real,
    atom,
    term,
    total,
)
from pcoh.algebra.integration.work import NotClosed, spend

_DEEPEST = 40


class Antiderivatives:
    """They hold on an interval with no pole inside. `path` writes x in terms of the variable that the case knows."""

    def __init__(self, case: Case, x: Atom, path: tuple[tuple[Atom, Real], ...] = (), depth: int = 0) -> None:
        self.case, self.x, self.path, self.depth = case, x, path, depth
        self.known: dict[Monomial, Real] = {}
        self.open: set[Monomial] = set()

    def of(self, y: Real) -> Real:
        return total(self.monomial(m) * c for m, c in y.collect(self.x).items())

    def monomial(self, m: Monomial) -> Real:
        if m not in self.known:
            if m in self.open or self.depth + len(self.open) > _DEEPEST:
                raise NotClosed("the reductions of an integral do not end")
            spend(5)
            self.open.add(m)
            try:
                self.known[m] = self._rule(m)
            finally:
                self.open.remove(m)
        return self.known[m]

    def sign(self, y: Real) -> int:
        for variable, meaning in reversed(self.path):
            y = substitute(y, {variable: meaning})
        return self.case.sign(y)

    def _rule(self, m: Monomial) -> Real:
        x, exponent = self.x, exponent_of(m)
        n = dict(m).get(x, 0)
        others = [(a, e) for a, e in m if a is not x and a.kind != "exp"]
        if not others and not exponent:
            return log(x.real * self.sign(x.real)) if n == -1 else x.real ** (n + 1) / (n + 1)
        if not others and _is_natural(n) and (quadratic := exponent.coefficients(x, 2)):
            return self._exponential(int(n), quadratic[1], quadratic[2], exp(exponent))
        if others and all(a.kind in ("sin", "cos") and _is_natural(e) for a, e in others):
            return self._trigonometric(m, n, exponent, others)
        if not exponent and all(a.kind == "base" for a, _ in others) and (found := self._algebraic(m, n, others)):
            return found
        for a, e in others:
            if a.kind in ("log", "erf", "asin", "atan") and _is_natural(e):
                return self._by_parts(m, a, int(e))
        return self._substituted(m)

    def _exponential(self, n: int, b: Real, a: Real, e: Real) -> Real:
        """xⁿ·exp(a·x² + b·x)."""
        x = self.x.real
        if not a:
            if not is_generic(b):
                raise NotClosed("a rate may vanish")
            return e * total(x ** (n - k) * b ** (-k - 1) * ((-1) ** k * math.perm(n, k)) for k in range(n + 1))
        # Each integral is p·e + q·∫e, and (xᵏ·e)' = (k·xᵏ⁻¹ + b·xᵏ + 2a·xᵏ⁺¹)·e gives the next.
        before, (p, q), inverse = (ZERO, ZERO), (ZERO, ONE), 1 / (2 * a)
        for k in range(n):
            before, p, q = (p, q), (x**k - b * p - k * before[0]) * inverse, (-b * q - k * before[1]) * inverse
        if self.sign(a) > 0 and q:
            raise NotClosed("the integral of exp(x²)")
        if not q:
            return p * e
        root = (-a) ** HALF
        return p * e + q * exp(-b * b * inverse / 2) * PI**HALF / (2 * root) * f.erf(root * x - b / (2 * root))

    def _trigonometric(self, m: Monomial, n: Exponent, exponent: Real, others: list[tuple[Atom, Exponent]]) -> Real:
        first, count = others[0]
        if count > 1 or len(others) > 1:
            second = first if count > 1 else others[1][0]
            u, v = (a.argument - (PI / 2 if a.kind == "sin" else 0) for a in (first, second))
            return self.of((f.cos(u + v) + f.cos(u - v)).times((*m, (first, -1), (second, -1)), fmpq(1, 2)))
        rate, line = exponent.coefficients(self.x, 1), first.argument.coefficients(self.x, 1)
        if not rate or not line or not _is_natural(n) or not is_generic(line[1]):
            return self._substituted(m)
        wave: Real = (
            (first.real * rate[1] - derivative(first.real, self.x)) * exp(exponent) / (rate[1] ** 2 + line[1] ** 2)
        )
        return self.x.real**n * wave - (self.of(self.x.real ** (n - 1) * wave * n) if n else ZERO)

    def _algebraic(self, m: Monomial, n: Exponent, bases: list[tuple[Atom, Exponent]]) -> Real | None:
        x = self.x
        for a, e in bases:
            scale, monomial, sums = f.factors(a.argument)
            if e.denominator == 1 and sum(k for _, k in sums) > 1:
                parts = math.prod(((s**-1) ** (-e * k) for s, k in sums), start=ONE.times(monomial, scale) ** e)
                if a not in parts.atoms:
                    return self.of(parts.times((*m, (a, -e))))
        poles = [(a, line) for a, e in m if e < 0 and e.denominator == 1 and (line := a.real.coefficients(x, 1))]
        if len(poles) > 1:
            (p, (p0, p1)), (q, (q0, q1)) = poles[:2]
            if not is_generic(gap := q1 * p0 - p1 * q0):
                raise NotClosed("two poles may coincide")
            return self.of((q1.times((*m, (p, 1))) - p1.times((*m, (q, 1)))) / gap)
        if len(m) == 2 and all(e.denominator == 2 and a.real.coefficients(x, 1) for a, e in m):
            # The roots of two lines are the root of a quadratic.
            least = min(e for _, e in m)
            joint = atom("base", m[0][0].real * m[1][0].real)
            return self.of(term((*((a, e - least) for a, e in m), (joint, least))))
        if len(bases) == 1 and _is_natural(n) and (quadratic := bases[0][0].argument.coefficients(x, 2)):
            c, b, a2 = quadratic
            if a2 and (2 * bases[0][1]).denominator == 1:
                return self._quadratic(int(n), bases[0][0], bases[0][1], a2, b, c)
        return None

    def _quadratic(self, n: int, base: Atom, e: Exponent, a: Real, b: Real, c: Real) -> Real:
        """xⁿ·Qᵉ, where Q = a·x² + b·x + c = a·t² + d."""
        x, q = self.x.real, base.argument
        t, d = x + b / (2 * a), f.simplified(c - b * b / (4 * a))
        side, height = self.sign(a), self.sign(d)

        def power(k: Exponent) -> Real:
            return term(((base, k),))

        if n and n + 2 * e + 1:
            # From the derivative of xⁿ⁻¹·Qᵉ⁺¹.
            rest = b * (n + e) * x ** (n - 1) + (c * (n - 1) * x ** (n - 2) if n > 1 else ZERO)
            return (x ** (n - 1) * power(e + 1) - self.of(rest * power(e))) / (a * (n + 2 * e + 1))
        if n > 1:
            return self.of(x ** (n - 2) * (power(e + 1) - (b * x + c) * power(e)) / a)
        if n:
            return (log(q * self.sign(q)) - self.of(b * power(e))) / (2 * a)
        if e > 0:
            return (t * power(e) + 2 * e * d * self.of(power(e - 1))) / (2 * e + 1)
        if e < -1:
            lower = self.of(power(e + 1)) * (2 * e + 3) if 2 * e + 3 else ZERO
            return (lower - t * power(e + 1)) / (d * (2 * e + 2))
        ratio = (a * side) ** HALF * (d * height) ** -HALF
        if e == -1 and side == height:
            return f.atan(t * ratio) / (ratio * d)
        if e == -1:
            plus, minus = 1 + t * ratio, 1 - t * ratio
            return (log(plus * self.sign(plus)) - log(minus * self.sign(minus))) / (2 * ratio * d)
        if side < 0:
            return f.asin(t * ratio) * (-a) ** -HALF
        turn = 1 if height > 0 else self.sign(t)
        return log(t * a**HALF * turn + power(HALF)) * a**-HALF * turn

    def _by_parts(self, m: Monomial, a: Atom, power: int) -> Real:
        rest, slope = term((*m, (a, -power))), derivative(a.real, self.x)
        if a.argument.coefficients(self.x, 1) and self.x not in (ratio := f.simplified(rest / slope)).variables:
            return ratio * a.real ** (power + 1) / (power + 1)
        if not _is_squarefree(a.argument):
            raise NotClosed("a function may be singular inside the interval")
        first = self.of(rest)
        return first * a.real**power - self.of(first * slope * a.real ** (power - 1) * power)

    def _substituted(self, m: Monomial) -> Real:
        """Takes as the new variable t a line under a power, a root, a logarithm or an exponential."""
        x, y = self.x, term(m)
        powers = [(a, e) for a, e in y.nested() if x in a.variables]
        t = self._fresh(EXPONENTIAL)
        for a, _ in powers:
            if a.kind == "log" and a.argument == x.real:
                side = self.sign(a.real)
                return self._change(y, t, exp(t.real * side), a.real * side)
        for a, _ in powers:
            if a.kind in ("base", "log") and (line := a.argument.coefficients(x, 1)) and is_generic(line[1]):
                side = self.sign(a.argument)
                return self._change(y, t, (t.real * side - line[0]) / line[1], a.argument * side)
        if (root := math.lcm(*(e.denominator for a, e in powers if a is x))) > 1:
            return self._change(y, t, t.real**root, x.real ** Fraction(1, root))
        if all(a is x or a.kind == "base" or a.argument == x.real for a, _ in powers) and x not in dict(m):
            rates = [e for a, e in powers if a.kind == "exp"]
            if rates and not self.path:
                return self._change(y, t, log(t.real) / rates[0], exp(x.real * rates[0]))
        if (n := dict(m).get(x, 0)) % 2 == 1 and all(e % 2 == 0 for a, e in y.times(((x, -n),)).nested() if a is x):
            return self._change(y, t, t.real**HALF, x.real**2)
        raise NotClosed("no rule integrates this")

    def _fresh(self, law: Law = NORMAL) -> Atom:
        if len(self.path) > 2:
            raise NotClosed("the changes of variable do not end")
        return atom("variable", (-2 - len(self.path), law))

    def _change(self, y: Real, t: Atom, forward: Real, backward: Real) -> Real:
        inner = Antiderivatives(self.case, t, (*self.path, (t, backward)), self.depth + len(self.open))
        return substitute(inner.of(substitute(y, {self.x: forward}) * derivative(forward, t)), {t: backward})


def _is_natural(exponent: Exponent) -> bool:
    return exponent >= 0 and exponent.denominator == 1


def _is_squarefree(y: Real) -> bool:
    return all(power == 1 for _, power in f.factors(y)[2]) and all(a.kind not in ("sin", "cos") for a, _ in y.nested())
