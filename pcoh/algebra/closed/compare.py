"""Whether two exact numbers are the same function of their symbols, and where they differ if not."""

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.closed.arithmetic import program_of, symbols_in
from pcoh.algebra.closed.branches import Site, germ_of, over_cells
from pcoh.algebra.closed.form import ClosedForm, NoClosedForm
from pcoh.algebra.closed.germs import Germ, Unlucky
from pcoh.algebra.closed.series import indeterminates, series
from pcoh.algebra.numbers import Number, equal
from pcoh.algebra.rational import Symbol

ORDER_LIMIT = 2048


def same_function(a: Number, b: Number) -> bool | None:
    if isinstance(a, ClosedForm) and a == b:
        return True
    try:
        return differing_parameters(a, b) is None
    except Exhausted:
        return None


def differing_parameters(a: Number, b: Number) -> dict[Symbol, fmpq] | None:
    """Values of the parameters at which two exact numbers differ; None if they are equal for all values."""
    left, right = program_of(a), program_of(b)

    def differ(site: Site) -> bool:
        one, other = germ_of(left, site), germ_of(right, site)
        if isinstance(one, Germ) and isinstance(other, Germ) and one != other and one.value == other.value:
            raise Unlucky
        return bool(one != other)

    cells, walls = over_cells(symbols_in(left + right), differ)
    for site, different in cells:
        if different:
            return {symbol: value for symbol, value in site.point.items() if symbol.kind == "parameter"}
    if walls and any(site.escapes for site, _ in cells):
        raise NoClosedForm("they agree in every cell, but one may be finite on a wall between infinite ones")
    return None


def first_difference(a: Number, b: Number) -> tuple[dict[Symbol, int], Number, Number]:
    """A monomial of least degree whose coefficients differ, and the two coefficients. May raise Exhausted."""
    variables, order = sorted({*indeterminates(a), *indeterminates(b)}), 1
    while order <= ORDER_LIMIT:
        left, right = series(a, order, variables), series(b, order, variables)
        for monomial in sorted(left.keys() | right.keys(), key=lambda m: (sum(m), m)):
            one, other = left.get(monomial, fmpq()), right.get(monomial, fmpq())
            if equal(one, other) is False:
                return {s: n for s, n in zip(variables, monomial, strict=True) if n}, one, other
        order *= 2
    raise Exhausted(f"the power series were not found to differ up to degree {ORDER_LIMIT:,}")
