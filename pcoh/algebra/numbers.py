"""The numbers that results are made of: exact values of several kinds, and bounds. All operations are proved.

>>> third = fmpq(1, 3)
>>> to_text(add(third, third)), decimal(third), to_json(multiply(INFINITY, third))
('2/3', '0.333333', {'exact': 'oo'})
>>> equal(third, Bounds(fmpq(0), fmpq(1))), equal(third, Bounds(fmpq(1, 2), fmpq(1)))
(None, False)
"""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from typing import Any

from flint import ctx, fmpq, fmpz
lazy from sympy import Expr

from pcoh.algebra.algebraic import Algebraic, ball
from pcoh.algebra.bounds import INFINITY, Bounds, End, Infinity, end_text, significant
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.closed.form import ClosedForm, NoClosedForm
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
lazy from pcoh.algebra.closed.arithmetic import combine, specialise
lazy from pcoh.algebra.closed.compare import same_function
lazy from pcoh.algebra.expressions import expression, expression_ball, same_expression
lazy from pcoh.algebra.printers import SourcePrinter, TexPrinter, TextPrinter

__all__ = [
    "INFINITY",
    "Algebraic",
    "Bounds",
    "ClosedForm",
    "Infinity",
    "NoClosedForm",
    "Number",
    "add",
    "decimal",
    "divide",
    "enclosure",
    "equal",
    "is_symbolic",
    "is_zero",
    "multiply",
    "not_negative",
    "overlap",
    "parameter_names",
    "substitute",
    "subtract",
    "to_json",
    "to_latex",
    "to_sympy",
    "to_text",
]

type Number = Weight | Algebraic | ClosedForm | Infinity | Bounds | Expr

_CONSTANT = (fmpq, Algebraic, Infinity)
_EXACT = (*_CONSTANT, RationalFunction, ClosedForm)


def _own(number: Number | int) -> Any:
    """Integers, and SymPy's rationals and infinities, as ours."""
    if isinstance(number, (*_EXACT, Bounds)):
        return number
    if isinstance(number, int | fmpz):
        return fmpq(number)
    if number.is_Rational:
        return fmpq(number.p, number.q)
    return Infinity(bool(number > 0)) if number.is_Number and number.is_infinite else number


def is_symbolic(number: Number) -> bool:
    return isinstance(number, RationalFunction | ClosedForm) or bool(getattr(number, "free_symbols", None))


def to_sympy(number: Number) -> Any:
    """A SymPy expression in plain symbols; bounds stay as they are."""
    if isinstance(number, Bounds):
        return number
    return expression(_own(number))


def to_json(number: Number) -> dict[str, str]:
    """`exact` is text that `sympy.sympify` reads back."""
    number = _own(number)
    if isinstance(number, Bounds):
        return {"lower": end_text(number.lower), "upper": end_text(number.upper)}
    if isinstance(number, fmpq | Infinity):
        return {"exact": str(number)}
    return {"exact": SourcePrinter().number(number)}


def to_text(number: Number) -> str:
    number = _own(number)
    if isinstance(number, fmpq | Infinity | Bounds):
        return str(number)
    return TextPrinter().number(number)


def to_latex(number: Number) -> str:
    number = _own(number)
    if isinstance(number, Bounds):
        return rf"\left[{_end_latex(number.lower)},\ {_end_latex(number.upper)}\right]"
    if isinstance(number, Infinity):
        return r"\infty" if number.positive else r"-\infty"
    if isinstance(number, fmpq):
        return str(number) if number.q == 1 else rf"{'-' * (number < 0)}\frac{{{abs(number.p)}}}{{{number.q}}}"
    return str(TexPrinter(parameter_names(number)).doprint(to_sympy(number)))


def parameter_names(number: Number) -> set[str]:
    """These are written as they were typed; in any other symbol, as in x_true, an underscore starts a subscript."""
    symbols = number.symbols if isinstance(number, RationalFunction | ClosedForm) else ()
    return {symbol.name for symbol in symbols if symbol.kind == "parameter"}


def _end_latex(end: End) -> str:
    figures, _, exponent = end_text(end).partition("e")
    if isinstance(end, Infinity) or "/" in figures:
        return to_latex(end)
    return rf"{figures} \cdot 10^{{{exponent}}}" if exponent else figures


def decimal(number: Number, digits: int = 6) -> str | None:
    """The value correctly rounded; None if it has symbols, or is not known to that many digits."""
    if is_symbolic(number):
        return None
    for extra in (10, 100, 1000):
        bounds = enclosure(number, digits + extra)
        lower = significant(bounds.lower, digits, "round")
        if bounds.lower == bounds.upper or lower == significant(bounds.upper, digits, "round"):
            # After rounding, zeros at the end would pass for digits of the value.
            return end_text(lower) if bounds.lower == lower == bounds.upper else end_text(lower, digits)
    return None


def enclosure(number: Number, digits: int) -> Bounds:
    """Bounds on a number without symbols: the number itself if it is rational, else decimals of that many digits."""
    number = _own(number)
    if isinstance(number, Bounds):
        return number
    if isinstance(number, fmpq | Infinity):
        return Bounds(number, number)
    if is_symbolic(number):
        raise NoClosedForm("a value that depends on symbols cannot be combined with one that is only enclosed")
    bits = 4 * digits + 32
    with ctx.workprec(bits):
        if isinstance(number, Algebraic):
            return Bounds.of_ball(ball(number, bits)).rounded(digits)
        return Bounds.of_ball(expression_ball(number, bits)).rounded(digits)


def equal(a: Number, b: Number) -> bool | None:
    """Whether they are the same number, or the same function of their symbols; None if neither is proved."""
    a, b = _own(a), _own(b)
    if isinstance(a, Bounds) or isinstance(b, Bounds):
        if is_symbolic(a) or is_symbolic(b):
            return None
        if not overlap(a, b):
            return False
        return True if all(enclosure(n, Budget.digits).width == 0 for n in (a, b)) else None
    if not isinstance(a, _EXACT) or not isinstance(b, _EXACT):
        return same_expression(to_sympy(a), to_sympy(b))
    if isinstance(a, ClosedForm) or isinstance(b, ClosedForm):
        return same_function(a, b)
    return type(a) is type(b) and bool(a == b)


def overlap(a: Number, b: Number) -> bool:
    """False only if they are proved to differ."""
    if not isinstance(a, Bounds) and not isinstance(b, Bounds):
        return equal(a, b) is not False
    if is_symbolic(a) or is_symbolic(b):
        return True
    one, other = _enclosures((a, b))
    return bool(one.lower <= other.upper and other.lower <= one.upper)


def is_zero(number: Number) -> bool:
    """Whether it is proved to be 0."""
    number = _own(number)
    return number == Bounds(fmpq(), fmpq()) if isinstance(number, Bounds) else isinstance(number, fmpq) and not number


def add(*numbers: Number) -> Number:
    if _are_rational(numbers):
        return reduce(operator.add, numbers, fmpq())
    return _apply(operator.add, [n for n in numbers if not is_zero(n)] or [fmpq()])


def multiply(*numbers: Number) -> Number:
    return fmpq() if any(map(is_zero, numbers)) else _apply(operator.mul, numbers or [fmpq(1)])


def dot(factors: Sequence[Any], numbers: Collection[Number]) -> Number:
    """The sum of the numbers, each times its factor, which is an integer or a rational."""
    if _are_rational(numbers):
        return sum(map(operator.mul, numbers, factors, strict=True), fmpq())
    return add(*map(multiply, map(fmpq, factors), numbers, strict=True))


def _are_rational(numbers: Collection[Number]) -> bool:
    return set(map(type, numbers)) <= {fmpq}


def subtract(a: Number, b: Number) -> Number:
    """∞ - b is ∞ for every b, so that a variance is infinite wherever the second moment is."""
    return a if is_zero(b) or _own(a) == INFINITY else _apply(operator.sub, (a, b))


def divide(a: Number, b: Number) -> Number:
    """Raises ZeroDivisionError if b is 0, and ArithmeticError for ∞/∞."""
    if is_zero(b):
        raise ZeroDivisionError("division by zero")
    return fmpq() if is_zero(a) else _apply(operator.truediv, (a, b))


def not_negative(number: Number) -> Number:
    """A number that is known not to be negative, with its bounds cut to say so."""
    return Bounds(max(number.lower, fmpq()), number.upper, number.reason) if isinstance(number, Bounds) else number


def substitute(number: Number, values: Mapping[Symbol, Weight | int]) -> Number:
    """A closed form is solved again at the values, so that it is right where its formula is 0/0."""
    number = _own(number)
    if isinstance(number, RationalFunction):
        return number.substitute(values)
    if isinstance(number, ClosedForm):
        return specialise(number, {symbol: _own(value) for symbol, value in values.items()})
    if not is_symbolic(number):
        return number
    return _own(
        number.subs({to_sympy(RationalFunction.of(s)): to_sympy(v) for s, v in values.items()}, simultaneous=True)
    )


def _apply(operation: Callable[[Any, Any], Any], numbers: Sequence[Number]) -> Number:
    operands = list(map(_own, numbers))
    if len(operands) == 1:
        return operands[0]
    if all(isinstance(n, fmpq | RationalFunction) for n in operands):
        return reduce(operation, operands)
    if any(isinstance(n, Bounds) for n in operands):
        return _on_bounds(operation, operands, next(n.reason for n in operands if isinstance(n, Bounds)))
    if not all(isinstance(n, _EXACT) for n in operands):
        return _own(reduce(operation, map(to_sympy, operands)))
    if not all(isinstance(n, _CONSTANT) for n in operands):
        return combine(operation, operands)
    try:
        return on_extended(operation, operands)
    except Exhausted as stop:
        return _on_bounds(operation, operands, str(stop))


def on_extended(operation: Callable[[Any, Any], Any], operands: Sequence[Any]) -> Any:
    """An operation folded over elements of an ordered field, and ±∞."""
    return reduce(lambda a, b: _on_two(operation, a, b), operands)


def _on_two(operation: Callable[[Any, Any], Any], a: Any, b: Any) -> Any:
    if operation is operator.sub:
        return a if a == INFINITY else a + -b
    if operation is operator.truediv:
        if isinstance(a, Infinity) and isinstance(b, Infinity):
            raise ArithmeticError("∞/∞ has no value")
        return fmpq() if isinstance(b, Infinity) else a * (1 / b)
    return operation(a, b)


def _enclosures(numbers: Sequence[Number]) -> list[Bounds]:
    """Exact numbers are enclosed more tightly than the bounds beside them."""
    ends = [end for n in numbers if isinstance(n, Bounds) for end in (n.lower, n.upper) if isinstance(end, fmpq)]
    digits = Budget.digits + min(max((end.height_bits() // 3 for end in ends), default=0), 10_000)
    return [enclosure(number, digits) for number in numbers]


def _on_bounds(operation: Callable[[Any, Any], Any], numbers: Sequence[Number], reason: str) -> Bounds:
    total, *others = _enclosures(numbers)
    for other in others:
        if operation is operator.sub:
            other = Bounds(-other.upper, -other.lower)
        elif operation is operator.truediv:
            other = _reciprocal(other)
        if operation in (operator.add, operator.sub):
            total = Bounds(_end_sum(total.lower, other.lower, -INFINITY), _end_sum(total.upper, other.upper, INFINITY))
        else:
            products = [a * b for a in (total.lower, total.upper) for b in (other.lower, other.upper)]
            total = Bounds(min(products), max(products))
    return Bounds(total.lower, total.upper, reason)


def _end_sum(a: End, b: End, undefined: Infinity) -> End:
    return undefined if undefined in (a, b) else a + b


def _reciprocal(bounds: Bounds) -> Bounds:
    if bounds.lower < 0 <= bounds.upper:
        return Bounds(-INFINITY, INFINITY)
    lower, upper = (
        fmpq() if isinstance(e, Infinity) else 1 / e if e else INFINITY for e in (bounds.upper, bounds.lower)
    )
    return Bounds(lower, upper)
