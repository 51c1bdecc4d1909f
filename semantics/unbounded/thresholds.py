"""Comparing a sum of draws with a large constant by its series, rather than one unit at a time."""

from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.states import State
from pcoh.algebra.numbers import add, subtract
from pcoh.algebra.rational import RationalFunction, Weight
from pcoh.semantics.unbounded.counting import Counting
from pcoh.semantics.unbounded.equations import counted, equations
from pcoh.semantics.unbounded.machine import LARGE_CONSTANT, compare
from pcoh.semantics.unbounded.series import Series
from pcoh.semantics.unbounded.symbolic import TESTS, Affine, operate


def is_threshold(state: State) -> bool:
    if state[0] is not compare or state[1] not in TESTS:
        return False
    _, _, a, b = state
    n, bound = (a, b) if isinstance(a, Affine) else (b, a)
    return isinstance(bound, int) and bound >= LARGE_CONSTANT and all(x.is_drawn for x, _ in n.terms)


def operand_equations(state: State) -> Counting:
    """The generating function of the operand that is drawn, as far as the grammar has got."""
    operand = next(n for n in state[2:] if isinstance(n, Affine))
    return equations([operand], {operand: [counted([operand], [1])]}, Budget.states)


def verdicts(state: State, counting: Counting) -> dict[bool, Weight]:
    """The weight of each answer to the comparison. Raises Exhausted unless they are rational."""
    _, name, a, b = state
    bound = b if isinstance(a, Affine) else a
    (mass,) = counting.totals(1, Budget.digits)
    if not isinstance(mass, fmpq | RationalFunction):
        raise Exhausted("the mass of a draw is not rational")
    first = Series(counting, Budget.digits).first(bound)
    equal = first.pop(bound, fmpq())
    below = add(*first.values())
    found: dict[bool, Any] = {}
    for n, weight in (bound - 1, below), (bound, equal), (bound + 1, subtract(mass, add(below, equal))):
        if not isinstance(weight, fmpq | RationalFunction):
            raise Exhausted("the coefficients of a draw are not rational")
        if weight != 0:
            verdict = operate(name, *(n if isinstance(x, Affine) else x for x in (a, b)))
            found[verdict] = found.get(verdict, 0) + weight
    return found
