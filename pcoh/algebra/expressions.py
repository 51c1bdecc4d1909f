"""Our numbers as SymPy expressions, and SymPy expressions as balls."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy
from flint import arb, ctx, fmpq, fmpz, fmpz_mpoly, fmpz_poly

from pcoh.algebra.algebraic import Algebraic, ball, roots
from pcoh.algebra.bounds import Infinity
from pcoh.algebra.closed.form import ClosedForm
from pcoh.algebra.factoring import factorise
from pcoh.algebra.rational import RationalFunction, Symbols
lazy from pcoh.algebra.numbers import to_latex
lazy from pcoh.algebra.printers import TextPrinter
lazy from pcoh.algebra.radicals import constant_in_radicals

# Python refuses to print an integer of more than 4,300 digits, which is a little over this many bits.
PRINTABLE_BITS = 14_000
FACTORED_TERMS = 200
RADICALS_LENGTH = 160


class _Long:
    """A rational that prints through FLINT, and is otherwise SymPy's own."""

    __slots__ = ()
    p: int
    q: int

    def _sympystr(self, printer: Any) -> str:
        return str(fmpq(self.p, self.q))

    def _latex(self, printer: Any) -> str:
        return to_latex(fmpq(self.p, self.q))

    def __hash__(self) -> int:
        return hash(sympy.Rational.from_coprime_ints(self.p, self.q))


class LongRational(_Long, sympy.Rational):  # type: ignore[misc]
    __slots__ = ()


class LongInteger(_Long, sympy.Integer):  # type: ignore[misc]
    __slots__ = ()


def expression(number: Any) -> Any:
    match number:
        case fmpq() if number.height_bits() > PRINTABLE_BITS:
            p, q = int(number.p), int(number.q)
            return LongInteger(p) if q == 1 else LongRational.from_coprime_ints(p, q)
        case fmpq():
            return sympy.Rational.from_coprime_ints(int(number.p), int(number.q))
        case Infinity():
            return sympy.oo if number.positive else -sympy.oo
        case RationalFunction():
            return _fraction(number)
        case Algebraic():
            return _algebraic(number)
        case ClosedForm():
            return number.formula
    return number


def polynomial_expression(polynomial: fmpz_mpoly, symbols: Symbols) -> Any:
    variables = [sympy.Symbol(symbol.name) for symbol in symbols]
    return sympy.Add(
        *(
            sympy.Mul(int(coefficient), *(v ** int(e) for v, e in zip(variables, exponents, strict=True) if e))
            for exponents, coefficient in polynomial.terms()
        )
    )


def _fraction(function: RationalFunction) -> Any:
    """Factored where that is no longer, and with 1 - p rather than p - 1."""
    scale, parts = fmpq(1), []
    for polynomial, side in ((function.numerator, 1), (function.denominator, -1)):
        content, primitive = polynomial.primitive()
        factors = [(primitive, 1)]
        if len(polynomial) <= FACTORED_TERMS and polynomial.total_degree() <= FACTORED_TERMS:
            unit, irreducible = factorise(polynomial)
            if sum(len(factor) - 1 for factor, _ in irreducible) <= len(polynomial) + 1:
                content, factors = unit, irreducible
        scale *= fmpq(content) ** side
        for factor, power in factors:
            if min(factor.terms(), key=lambda term: sum(term[0]))[1] < 0:
                factor, scale = -factor, scale * (-1) ** int(power)
            parts.append((factor, side * int(power)))
    # A minus sign goes into a factor that changes sign anyway: 1/(2p - 1).
    turning = next((k for k, (factor, power) in enumerate(parts) if power % 2 and sum(factor.coeffs()) < 0), None)
    if scale < 0 and turning is not None:
        scale, parts[turning] = -scale, (-parts[turning][0], parts[turning][1])
    return sympy.Mul(expression(scale), *(polynomial_expression(f, function.symbols) ** power for f, power in parts))


def _algebraic(number: Algebraic) -> Any:
    field = number.own_field()
    radicals = constant_in_radicals(number)
    if radicals is not None and (field.degree == 2 or len(TextPrinter().doprint(radicals)) <= RADICALS_LENGTH):
        return radicals
    # `CRootOf` itself would factor the polynomial again, and may rescale it.
    polynomial = sympy.PurePoly([int(c) for c in reversed(field.coefficients)], sympy.Symbol("x"))
    return sympy.CRootOf._new(polynomial, field.index)


_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "Add": lambda *terms: reduce(operator.add, terms),
    "Mul": lambda *factors: reduce(operator.mul, factors),
    "Min": lambda *values: reduce(arb.min, values),
    "Max": lambda *values: reduce(arb.max, values),
    "Pow": operator.pow,
    "Abs": abs,
    "Pi": arb.pi,
    "Exp1": arb.const_e,
    "EulerGamma": arb.const_euler,
    "beta": lambda a, b: a.gamma() * b.gamma() / (a + b).gamma(),
    "uppergamma": lambda s, x: x.gamma_upper(s),
    "lowergamma": lambda s, x: x.gamma_lower(s),
    "Ei": arb.ei,
    "Si": arb.si,
    "Ci": arb.ci,
}
_FUNCTIONS |= {name: getattr(arb, name) for name in ("exp", "log", "erf", "erfc", "erfi", "gamma")}
_FUNCTIONS |= {name: getattr(arb, name) for f in ("sin", "cos", "tan") for name in (f, f"a{f}", f"{f}h", f"a{f}h")}


def expression_ball(value: Any, bits: int) -> arb:
    """A ball around an expression without symbols; the whole line if it has a function that balls lack."""
    for working in (bits + 16, 4 * bits, 16 * bits):
        with ctx.workprec(working):
            result = _ball(value, working)
        if result.rel_accuracy_bits() >= bits:
            break
    return result


def _ball(value: Any, bits: int) -> arb:
    if value.is_Rational:
        return arb(fmpq(value.p, value.q))
    if isinstance(value, sympy.CRootOf) and value.is_real:
        return ball(sorted(roots(fmpz_poly([fmpz(int(c)) for c in value.poly.all_coeffs()[::-1]])))[value.index], bits)
    function = _FUNCTIONS.get(type(value).__name__)
    return function(*(_ball(argument, bits) for argument in value.args)) if function else arb.nan()


def same_expression(a: Any, b: Any) -> bool | None:
    """Equal if their difference cancels; different if balls part them at some small value of the symbols."""
    if a == b:
        return True
    symbols = sorted((a - b).free_symbols, key=str)
    difference = (a - b).subs({symbol: sympy.Rational(1, 101 + 6 * i) for i, symbol in enumerate(symbols)})
    if not expression_ball(difference, 256).contains(0):
        return False
    return True if sympy.expand(sympy.together(a - b).as_numer_denom()[0]) == 0 else None
