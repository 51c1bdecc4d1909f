"""SymPy's printers, for numbers of any length and symbols of any name."""

import builtins
import keyword
import re
from typing import Any

import sympy
from flint import fmpq
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from pcoh.algebra.numbers import Number, to_latex, to_sympy
from pcoh.algebra.rational import RationalFunction
from pcoh.markup import latex_name

# SymPy takes about a millisecond to build, sort and print one term.
_MOST_TERMS = 1000


class TextPrinter(StrPrinter):  # type: ignore[misc]
    def number(self, number: Number) -> str:
        if isinstance(number, RationalFunction) and len(number.numerator) + len(number.denominator) > _MOST_TERMS:
            return number.written([self.doprint(sympy.Symbol(symbol.name)) for symbol in number.symbols], "**")
        return str(self.doprint(to_sympy(number)))

    def _print_Rational(self, number: Any) -> str:
        return str(fmpq(number.p, number.q))

    _print_Integer = _print_Rational


class SourcePrinter(TextPrinter):
    """Text that `sympy.sympify` reads back as the same expression."""

    def _print_Symbol(self, symbol: Any) -> str:
        name: str = symbol.name
        taken = keyword.iskeyword(name) or hasattr(sympy, name) or hasattr(builtins, name)
        return name if name.isascii() and name.isidentifier() and not taken else f"Symbol({name!r})"


class TexPrinter(LatexPrinter):  # type: ignore[misc]
    def __init__(self, parameters: set[str]) -> None:
        super().__init__()
        self.parameters = parameters

    def _print_Rational(self, number: Any) -> str:
        return to_latex(fmpq(number.p, number.q))

    def _print_Symbol(self, symbol: Any, style: str = "plain") -> str:
        stem, _, entry = symbol.name.rpartition("_")
        if re.fullmatch(r"[A-Za-z]\d*", symbol.name) or symbol.name in sympy.core.alphabets.greeks:
            return str(super()._print_Symbol(symbol, style))
        if not stem or not entry or symbol.name in self.parameters:
            return _word(symbol.name, "mathit")
        subscript = rf"\geq {entry[2:]}" if re.fullmatch(r"ge\d+", entry) else _word(entry, "mathrm")
        return f"{_word(stem, 'mathit')}_{{{subscript}}}"


def _word(text: str, font: str) -> str:
    return text if text.isascii() and text.isdecimal() else latex_name(text, font)
