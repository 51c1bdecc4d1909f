"""The entries of vectors and matrices: exact, non-negative numbers.

A symbol in an entry is a parameter, which ranges over (0, 1).

>>> as_entry("3/4"), as_entry(2)
(3/4, 2)
>>> as_entry(-1)
Traceback (most recent call last):
pcoh.errors.PcohError: an entry cannot be negative, and -1 is
"""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import reduce
from numbers import Rational
from operator import add, mul
from typing import Any

from flint import fmpq, fmpz
lazy import sympy

from pcoh.algebra import numbers
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import INFINITY, Algebraic, Bounds, ClosedForm, Infinity, Number
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, sign
from pcoh.errors import PcohError
from pcoh.model.inequalities import negative_at
from pcoh.model.points import parse_point

ZERO, ONE = fmpq(), fmpq(1)


def as_number(value: Any) -> Number:
    if isinstance(value, str):
        value = parse_point(value)
    if isinstance(value, fmpq | RationalFunction | Algebraic | ClosedForm | Infinity | Bounds):
        return value
    if isinstance(value, fmpz | Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, float) or (isinstance(value, sympy.Expr) and value.has(sympy.Float)):
        raise PcohError(f"{value} is a float, which is not exact: write a Fraction, or text such as '0.1' or '1/3'")
    if not isinstance(value, sympy.Expr) or value.has(sympy.nan, sympy.zoo, sympy.I):
        raise PcohError(f"{value!r} is not a real number")
    return from_sympy(plain(value))


def as_entry(value: Any) -> Number:
    number = as_number(value)
    if isinstance(number, Bounds):
        negative = number.upper < 0
    elif isinstance(number, RationalFunction):
        negative = sign(number) == -1
        if sign(number) is None and all(symbol.kind == "parameter" for symbol in number.symbols):
            with suppress(Exhausted):
                if where := negative_at(number):
                    values = ", ".join(f"{symbol.name} = {x}" for symbol, x in where.items())
                    raise PcohError(f"an entry cannot be negative, and {numbers.to_text(number)} is at {values}")
    elif numbers.is_symbolic(number):
        negative = False
    else:
        negative = numbers.enclosure(number, Budget.digits).upper < 0
    if negative:
        raise PcohError(f"an entry cannot be negative, and {numbers.to_text(number)} is")
    return number


def plain(expression: Any) -> Any:
    """Symbols go by their names, whatever SymPy was told to assume of them."""
    return expression.xreplace({symbol: sympy.Symbol(symbol.name) for symbol in expression.free_symbols})


def from_sympy(expression: Any, small: Collection[str] = ()) -> Number:
    """As a weight, if it is one. The symbols named in `small` are indeterminates."""
    if (weight := as_weight(expression, small)) is not None:
        return weight
    return numbers.add(expression)


def as_weight(expression: Any, small: Collection[str] = ()) -> Weight | None:
    if expression.is_Rational:
        return fmpq(expression.p, expression.q)
    if expression.is_Symbol:
        return RationalFunction.of(
            Symbol(expression.name, "indeterminate" if expression.name in small else "parameter")
        )
    if expression.is_Pow and expression.exp.is_Integer:
        base = as_weight(expression.base, small)
        return None if base is None else base ** int(expression.exp)
    if expression.is_Add or expression.is_Mul:
        parts = [as_weight(part, small) for part in expression.args]
        if all(part is not None for part in parts):
            return reduce(add if expression.is_Add else mul, parts)
    return None


def plus(a: Number, b: Number) -> Number:
    return a + b if a.__class__ is fmpq and b.__class__ is fmpq else numbers.add(a, b)


def times(a: Number, b: Number) -> Number:
    return a * b if a.__class__ is fmpq and b.__class__ is fmpq else numbers.multiply(a, b)


def collect[K](terms: Iterable[tuple[K, Number]]) -> dict[K, Number]:
    """The sum of the terms of each key, without the zeros."""
    totals: dict[K, Number] = {}
    for key, value in terms:
        if not numbers.is_zero(value):
            totals[key] = plus(totals[key], value) if key in totals else value
    return totals


def pairing[K](u: Mapping[K, Number], v: Mapping[K, Number]) -> Number:
    """⟨u, v⟩ = Σ uₐvₐ."""
    return numbers.add(*(times(value, v[key]) for key, value in u.items() if key in v))


def at_least(partial_sum: Number, reason: str) -> Number:
    """What is known of a sum of non-negative terms when only some have been added."""
    lower = ZERO if numbers.is_symbolic(partial_sum) else numbers.enclosure(partial_sum, Budget.digits).lower
    if isinstance(lower, fmpq) and lower.height_bits() > 8 * Budget.digits:
        lower = Bounds(lower, lower).rounded(Budget.digits).lower
    return INFINITY if lower == INFINITY else Bounds(max(lower, ZERO), INFINITY, reason)


def indeterminates(values: Iterable[Number]) -> set[str]:
    """The names of those in some numbers, which SymPy's symbols would forget."""
    symbolic = (value for value in values if isinstance(value, RationalFunction | ClosedForm))
    return {symbol.name for value in symbolic for symbol in value.symbols if symbol.kind == "indeterminate"}
