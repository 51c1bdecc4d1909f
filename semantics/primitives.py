"""The primitive operators, which the operational semantics and the compiler share.

Values are ints (nat), bools, and rationals or rational functions of the parameters (real). Typing has resolved
overloading: both operands have one type, `real` turns a nat into a real, and subtraction on nat is `monus`.
"""

import operator
from collections.abc import Callable
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction, Weight, sign
from pcoh.errors import PcohError, Span

# Squaring doubles a number's length at each step, faster than any count of states can notice.
LONGEST_PRODUCT = 1 << 23


def _multiply(a: Any, b: Any) -> Any:
    product = a * b
    if _bits(product) > LONGEST_PRODUCT:
        raise Exhausted(f"a value grew past {LONGEST_PRODUCT:,} bits")
    return product


def _bits(number: Any) -> int:
    return int(number.bit_length() if number.__class__ is int else number.height_bits())


def _compare(holds: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(a: Any, b: Any) -> bool:
        if a.__class__ is RationalFunction or b.__class__ is RationalFunction:
            return holds(_sign(a - b), 0)
        return holds(a, b)

    return compare


def _sign(real: Weight) -> int:
    found = sign(real)
    if found is None:
        raise PcohError(f"the sign of {real} depends on the parameters; give them values with --set")
    return found


_less = _compare(operator.lt)

# `equal` and `unequal` are given base values only: each semantics takes its own pairs and data apart.
# A PcohError raised here has no place yet: the caller adds it.
OPERATORS: dict[str, Callable[..., Any]] = {
    "succ": lambda n: n + 1,
    "pred": lambda n: n and n - 1,
    "add": operator.add,
    "monus": lambda a, b: a - b if a > b else 0,
    "subtract": operator.sub,
    "multiply": _multiply,
    "divide": operator.truediv,
    "quotient": operator.floordiv,
    "remainder": operator.mod,
    "negate": operator.neg,
    "real": fmpq,
    "equal": _compare(operator.eq),
    "unequal": _compare(operator.ne),
    "less": _less,
    "at_most": _compare(operator.le),
    "greater": _compare(operator.gt),
    "at_least": _compare(operator.ge),
    "not": operator.not_,
    "and": operator.and_,
    "or": operator.or_,
    "min": lambda a, b: b if _less(b, a) else a,
    "max": lambda a, b: b if _less(a, b) else a,
    "abs": lambda a: -a if _less(a, 0) else a,
}

# These never return when their second operand is 0.
DIVISIONS = frozenset({"divide", "quotient", "remainder"})

# Functions on the reals whose values are not rational, and effects, each with its number of arguments.
FUNCTIONS = {
    **{"pi": 0, "log": 1, "exp": 1, "sqrt": 1, "sin": 1, "cos": 1},
    **{"uniform_pdf": 3, "normal_pdf": 3, "exponential_pdf": 2, "beta_pdf": 3},
}
DISCRETE_EFFECTS = {"coin": 1, "flip": 1, "rand": 1, "assume": 1}
DISTRIBUTIONS = {"sample": 0, "uniform": 2, "normal": 2, "exponential": 1, "beta": 2}
# The argument of `norm` is the one that is not run first: in all three languages it is a computation.
EFFECTS = {**DISCRETE_EFFECTS, **DISTRIBUTIONS, "score": 1, "norm": 1}


def bias(real: Weight, span: Span | None) -> Weight:
    """The bias of a coin, once it is known to be a probability."""
    if isinstance(real, RationalFunction):
        if sign(real) != 1 or sign(1 - real) != 1:
            raise PcohError(
                f"the bias {real} is not proved to stay strictly between 0 and 1; "
                "give the parameters values with --set",
                span,
            )
    elif not 0 <= real <= 1:
        written = span.source.text[span.start : span.end] if span else "this coin"
        raise PcohError(f"a probability must lie between 0 and 1, but the bias in {written[:60]} is {real}", span)
    return real
