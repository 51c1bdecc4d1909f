"""Reading a morphism of Pcoh_! from SymPy expressions."""

from collections.abc import Mapping
from itertools import combinations_with_replacement, islice
from typing import Any

import sympy

from pcoh.algebra import numbers
from pcoh.errors import PcohError
from pcoh.model.analytic.closed import AtLeast, Closed, variables_of
from pcoh.model.analytic.expansion import positive_form, terms_of
from pcoh.model.analytic.given import Coefficients, Given
from pcoh.model.cells import Table
from pcoh.model.entries import as_entry, as_number, collect
from pcoh.model.points import Multiset, Point
from pcoh.model.spaces import Naturals, Space, point_of, unfold

# How many coefficients are searched for a negative one at once. Any other is refused when it is computed.
CHECKED, CHECKED_DEGREE = 40, 5


def from_function(dom: Space, cod: Space, function: Any, variables: Mapping[Any, Any] | None) -> Given:
    closed = _read(dom, cod, function, variables)
    symbols = tuple(map(sympy.Symbol, closed.variables))
    points: list[Any] = list(closed.variables.values())
    if all(e.is_polynomial(*symbols) for e in closed.outcomes.values()) and AtLeast not in map(type, points):
        table = collect(
            ((Multiset(counts=zip(points, exponents, strict=True)), b), c)
            for b, expression in closed.outcomes.items()
            for exponents, c in terms_of(expression, symbols).items()
        )
        return Given(dom, cod, Table(dom.bang, cod, {key: as_entry(c) for key, c in table.items()}))
    matrix = Coefficients(dom.bang, cod, closed)
    distinct = list(dict.fromkeys(a.start if isinstance(a, AtLeast) else a for a in points))
    for b, expression in closed.outcomes.items():
        if positive_form(expression, symbols) is None:
            smallest = (m for n in range(CHECKED_DEGREE + 1) for m in combinations_with_replacement(distinct, n))
            for m in islice(smallest, CHECKED):
                matrix.entry(Multiset(m), b)
    return Given(dom, cod, matrix, closed)


def _read(dom: Space, cod: Space, function: Any, variables: Mapping[Any, Any] | None) -> Closed:
    if not isinstance(function, Mapping) and () not in cod.web:
        raise PcohError(f"give a dictionary with an expression for each point of {cod}")
    outcomes = {}
    for b, value in (function if isinstance(function, Mapping) else {(): function}).items():
        if isinstance(value, str | numbers.Bounds):
            raise PcohError(f"a closed form is a SymPy expression, and not {value!r}")
        if not numbers.is_zero(number := as_number(value)):
            outcomes[point_of(cod, b)] = numbers.to_sympy(number)
    if variables is None:
        named = variables_of(dom, "x", outcomes.values())
        if named is None or not (named or all(not e.free_symbols for e in outcomes.values())):
            raise PcohError(f"say which point of {dom} each variable stands for, as in variables={{t: True}}")
        return Closed(outcomes, named)
    return Closed(outcomes, {str(symbol): _meaning(dom, a) for symbol, a in variables.items()})


def _meaning(dom: Space, value: Any) -> Point | AtLeast:
    if not isinstance(value, AtLeast):
        return point_of(dom, value)
    if not isinstance(unfold(dom), Naturals):
        raise PcohError(f"AtLeast stands for entries of Nat, and not of {dom}")
    point_of(dom, value.start)
    return value
