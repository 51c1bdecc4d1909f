"""The value of a power series with non-negative coefficients, from its closed form.

A closed form is right near 0. By Pringsheim's theorem it stays right along a ray as far as its first singularity, and
by monotone convergence the value at the end of the ray is its limit there, even where the formula is 0/0.

>>> from sympy import sqrt, symbols
>>> at_end(1 / (1 - RAY / 2)), at_end(1 / (1 - 2 * RAY) ** 2), at_end((1 - sqrt(1 - RAY)) / RAY)
(2, oo, 1)
>>> q = symbols("q")
>>> at_end((1 - sqrt(1 - 4 * q * (1 - q) * RAY)) / (2 * q))
Piecewise((1, q <= 1/2), ((1 - q)/q, True))
"""

from collections.abc import Collection
from typing import Any

import sympy

from pcoh.algebra import numbers
from pcoh.algebra.numbers import INFINITY, Number
from pcoh.algebra.rational import RationalFunction, Symbol, quotient, sign
from pcoh.model.entries import as_weight, from_sympy

# It runs over (0, 1), as a parameter does. No user's symbol has this name.
RAY = sympy.Symbol("·λ")
_RAY = Symbol(RAY.name, "parameter")
_ENTIRE = (sympy.exp, sympy.sinh, sympy.cosh)


def critical(expression: Any, variables: Collection[Any]) -> set[Any] | None:
    """What must not vanish for the expression to be analytic in the variables; None if that is not known."""
    found = set()
    for part in sympy.preorder_traversal(expression):
        if part.is_Atom or part.is_Add or part.is_Mul or isinstance(part, _ENTIRE) or not part.has(*variables):
            continue
        if not part.is_Pow and not isinstance(part, sympy.log):
            return None
        if not (part.is_Pow and part.exp.is_Integer and part.exp > 0) and part.args[0].has(*variables):
            found.add(part.args[0])
    return found


def never_zero(base: Any, small: Collection[str]) -> bool | None:
    """Along the open ray, for all parameters. None if it is not rational, and not evidently positive."""
    if (weight := as_weight(base, small)) is not None:
        return bool(sign(weight))
    positive = [*base.free_symbols, *base.atoms(sympy.exp), *(p for p in base.atoms(sympy.Pow) if not p.exp.is_Integer)]
    return True if base.xreplace({part: sympy.Dummy(positive=True) for part in positive}).is_positive else None


def at_end(expression: Any, small: Collection[str] = (), converges: bool = False) -> Number | None:
    """The sum at `RAY` = 1 of a non-negative series in `RAY`; None if it is not proved.

    `converges` vouches for the singularities that cannot be located.
    """
    if expression.has(sympy.nan, sympy.zoo):
        return None
    weight: Any = as_weight(expression, small)
    if weight is not None:
        moves = isinstance(weight, RationalFunction) and _RAY in weight.symbols
        if moves and not sign(quotient(weight.symbols, weight.denominator, weight.denominator**0)):
            return INFINITY if weight.symbols == (_RAY,) else None
        expression = numbers.to_sympy(weight)
    elif (bases := critical(expression, [RAY])) is None or not all(
        converges if (found := never_zero(base, small)) is None else found for base in bases
    ):
        return None
    return limit(expression, small)


def limit(expression: Any, small: Collection[str] = ()) -> Number | None:
    """The limit of a non-negative expression as `RAY` increases to 1, by cases if it has one parameter."""
    parameters = expression.free_symbols - {RAY}
    if len(parameters) != 1 or (q := parameters.pop()).name in small:
        value = _end(expression)
        return None if value is None else from_sympy(value, small)
    bases = (base.subs(RAY, 1) for base in critical(expression, [RAY, q]) or ())
    cuts = sorted({root for base in bases if as_weight(base) is not None for root in _roots(base, q)})
    pieces: list[tuple[Any, Any]] = []
    for lower, upper in zip([0, *cuts], [*cuts, 1], strict=True):
        if (value := _end(expression, (q, lower, upper))) is None:
            return None
        if pieces and pieces[-1][0] == value:
            pieces.pop()
        if upper == 1:
            pieces.append((value, True))
        elif (cut := _end(expression.subs(q, upper))) is None:
            return None
        elif (
            cut != sympy.oo
            and not (left := value.subs(q, upper)).has(sympy.nan, sympy.zoo)
            and numbers.equal(cut, left)
        ):
            pieces.append((value, q <= upper))
        else:
            pieces += [(value, q < upper), (cut, sympy.Eq(q, upper))]
    return from_sympy(sympy.Piecewise(*pieces), small)


def _roots(base: Any, q: Any) -> list[Any]:
    top = sympy.Poly(sympy.cancel(base).as_numer_denom()[0], q)
    return [] if top.is_ground else [root for root in top.real_roots() if 0 < root < 1]


def _end(expression: Any, near: tuple[Any, Any, Any] | None = None) -> Any:
    """The limit. `near` is the parameter, and the ends of an open interval that it is in."""
    if expression.has(sympy.nan, sympy.zoo):
        return None
    top, bottom = (_without_squares(part.subs(RAY, 1), near) for part in sympy.together(expression).as_numer_denom())
    if not any(part.has(sympy.nan, sympy.zoo, sympy.oo) for part in (top, bottom)):
        empty = [numbers.equal(part, sympy.S.Zero) for part in (top, bottom)]
        if empty[1] is False:
            return _tidy(top / bottom)
        if empty == [False, True]:
            return sympy.oo
    if expression.free_symbols - {RAY}:
        return None
    gap = sympy.Dummy(positive=True)
    value = sympy.limit(expression.subs(RAY, 1 - gap), gap, 0)
    return value if value.is_extended_nonnegative and not value.has(sympy.Limit, sympy.AccumBounds) else None


def _without_squares(value: Any, near: tuple[Any, Any, Any] | None) -> Any:
    """√(u²) is u or −u, on an interval where u has no root."""
    if near is None:
        return value
    q, lower, upper = near

    def root(power: Any) -> Any:
        inside, factors = sympy.factor_list(power.base)
        outside = sympy.S.One
        for factor, n in factors:
            pairs = 0 if any(lower < x < upper for x in _roots(factor, q)) else n // 2
            outside *= (factor * sympy.sign(factor.subs(q, (lower + upper) * sympy.S.Half))) ** pairs
            inside *= factor ** (n - 2 * pairs)
        return outside ** (2 * power.exp) * inside**power.exp

    def is_root(part: Any) -> bool:
        halves = part.is_Pow and part.exp.is_Rational and part.exp.q == 2
        return bool(halves and part.has(q) and part.base.is_polynomial() and as_weight(part.base) is not None)

    return value.replace(is_root, root)


def _tidy(value: Any) -> Any:
    if (weight := as_weight(value)) is not None:
        return numbers.to_sympy(weight)
    return value if value.free_symbols else sympy.expand(sympy.radsimp(value))
