"""How an expression behaves at an end of an interval."""

from fractions import Fraction
from typing import NamedTuple

from pcoh.algebra.integration.balls import is_generic
from pcoh.algebra.integration.functions import FUNCTIONS, PI, derivative, exp, exponent_of, simplified, substitute
from pcoh.algebra.integration.pieces import Case
from pcoh.algebra.integration.reals import EXPONENTIAL, ONE, ZERO, Atom, Exponent, Monomial, Real, atom, total
from pcoh.algebra.integration.work import NotClosed

# The distance to the end, or its inverse if the end is infinite. It tends to 0.
T = atom("variable", (-1, EXPONENTIAL))


class Order(NamedTuple):
    """T^-pole·|log T|^logs; or, if `wild` is ±1, something larger or smaller than every power."""

    wild: int = 0
    pole: Exponent = 0
    logs: Exponent = 0


FINITE = Order()


class Divergent(Exception):
    """A limit is infinite."""


def _near(y: Real, x: Atom, end: Real | None, side: int) -> Real:
    """y near the lower end (side 1) or the upper end (side −1)."""
    return substitute(y, {x: -side / T.real if end is None else end + T.real * side})


def limit(case: Case, y: Real, x: Atom, end: Real | None, side: int) -> Real:
    if end is not None:
        try:
            return substitute(y, {x: end})
        except ZeroDivisionError:
            pass
    near = _near(y, x, end, side)
    terms = [(_monomial(case, m), c) for m, c in near.collect(T).items()]
    if all(order <= FINITE for (order, _), _ in terms):
        return total(lead * c for (order, lead), c in terms if order == FINITE)
    _leading(case, near)
    raise Divergent


def is_singular(case: Case, y: Real, x: Atom, end: Real | None, side: int) -> bool:
    """Whether y is proved not to be integrable near an end."""
    try:
        order, _ = _leading(case, _near(y, x, end, side))
    except NotClosed, ZeroDivisionError:
        return False
    return order >= Order(0, 1 if end is not None else -1, -1)


def _leading(case: Case, y: Real) -> tuple[Order, Real]:
    """The order of y and its coefficient, which is almost nowhere 0. For a wild order only the sign is meaningful."""
    terms = [(_monomial(case, m), c) for m, c in y.collect(T).items()]
    top = max((order for (order, _), _ in terms), default=FINITE)
    leads = [lead * c for (order, lead), c in terms if order == top]
    coefficient = simplified(total(leads))
    if top.wild and len(leads) > 1 and not all(lead.is_positive for lead in leads):
        raise NotClosed("the leading terms of a limit may cancel")
    if not is_generic(coefficient):
        raise NotClosed("the leading terms of a limit cancel")
    return top, coefficient


def _monomial(case: Case, monomial: Monomial) -> tuple[Order, Real]:
    wild, pole, logs, lead = 0, Fraction(), Fraction(), ONE
    if exponent := exponent_of(monomial):
        order, coefficient = _leading(case, exponent)
        if order.wild > 0 or order.pole > 0:
            wild = case.sign(coefficient)
        elif order > FINITE:
            raise NotClosed("a limit has an exponent that grows slowly")
        elif order == FINITE:
            lead = exp(coefficient)
    for a, e in monomial:
        if a.kind == "exp":
            continue
        if a.kind in ("sin", "cos") and wild < 0 and e > 0:
            continue
        order, coefficient = _atom(case, a)
        if order.wild:
            direction = order.wild * (1 if e > 0 else -1)
            if wild == -direction:
                raise NotClosed("a limit has exponentials that compete")
            wild = direction
        pole, logs, lead = pole + order.pole * e, logs + order.logs * e, lead * coefficient**e
    return Order(wild) if wild else Order(0, pole, logs), lead


def _atom(case: Case, a: Atom) -> tuple[Order, Real]:
    if a is T:
        return Order(0, -1), ONE
    order, lead = _leading(case, a.argument)
    if a.kind in ("base", "whole"):
        return order, lead
    if a.kind == "log" and order != FINITE:
        if order.wild or not order.pole:
            raise NotClosed("a limit of a logarithm")
        return Order(0, 0, 1), ONE * order.pole
    if order > FINITE:
        if a.kind not in ("erf", "atan"):
            raise NotClosed(f"a limit of {a.kind}")
        return FINITE, (ONE if a.kind == "erf" else PI / 2) * case.sign(lead)
    point = lead if order == FINITE else ZERO
    if a.kind == "gamma" and not point:
        raise NotClosed("a limit of gamma")
    if value := FUNCTIONS[a.kind](point):
        return FINITE, value
    # A simple zero: the function is close to its tangent.
    order, lead = _leading(case, a.argument - point)
    return order, lead * substitute(derivative(FUNCTIONS[a.kind](T.real), T), {T: point})
