"""Numbers in HTML that needs no script. Where a viewer drops the styles, a formula is still right, on one line.

>>> from flint import fmpq
>>> to_html(fmpq(-1, 3))
'−1/3'
"""

import re
from typing import Any

from flint import fmpq
lazy import sympy

from pcoh.algebra.numbers import Bounds, Infinity, Number, parameter_names, to_sympy, to_text
from pcoh.markup import html_name, html_text

_SHORT_NUMBER = 200
_SHORT_FORMULA = 600
_LONGEST_INLINE = 50
_CONSTANTS = {"pi": "π", "E": "<i>e</i>", "oo": "∞", "-oo": "−∞"}
_RELATIONS = {"<": "&lt;", ">": "&gt;", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_STACK = '<span style="display:inline-block;vertical-align:middle;text-align:{}">{}</span>'


def shortened(number: Number, longest: int = _SHORT_NUMBER) -> str | None:
    """The two ends of a number that is too long to read, and None for any other."""
    text = to_text(number)
    if len(text) <= (longest if isinstance(number, fmpq) else max(longest, _SHORT_FORMULA)):
        return None
    return f"{text[:12]}…{text[-12:]} ({len(text):,} characters)"


def to_html(number: Number) -> str:
    if short := shortened(number):
        return html_text(short)
    if isinstance(number, fmpq) and number > 0 and number.q.bit_length() > _LONGEST_INLINE:
        return _stacked(str(number.p), str(number.q))
    if isinstance(number, fmpq | Infinity | Bounds):
        return to_text(number).replace("oo", "∞").replace("-", "−")
    # A wild symbol stands for one whose name is shown whole.
    whole = {sympy.Symbol(name): sympy.Wild(name) for name in parameter_names(number) if "_" in name}
    return _html(to_sympy(number).xreplace(whole))


def _unseen(text: str) -> str:
    return f'<span style="display:none">{text}</span>'


def _html(x: Any) -> str:
    if getattr(x, "is_Wild", False):
        return html_name(x.name)
    if x.is_Atom:
        return _symbol(x.name) if x.is_Symbol else _CONSTANTS.get(str(x)) or html_text(str(x)).replace("-", "−")
    if x.is_Add and not x.free_symbols and (common := x.primitive())[0].q > 1:
        return _quotient([*_integers(common[0].p), common[1]], _integers(common[0].q))
    if x.is_Add:
        first, *others = sorted(x.as_ordered_terms(order="rev-grlex"), key=_is_negative)
        return _html(first) + "".join(f" − {_factor(-t)}" if _is_negative(t) else f" + {_html(t)}" for t in others)
    if x.is_Mul or (x.is_Pow and _is_negative(x.exp)):
        return f"−{_factor(-x)}" if _is_negative(x) else _product(x)
    if x.is_Pow:
        return _power(x.base, x.exp)
    if x.is_Relational:
        return f"{_html(x.lhs)} {_RELATIONS[x.rel_op]} {_html(x.rhs)}"
    if x.is_Piecewise:
        cases = [f"{_html(e)} &nbsp; {'otherwise' if c.is_Atom else 'if ' + _html(c)}" for e, c in x.args]
        return _STACK.format("left;border-left:1px solid;padding-left:0.4em", "<br>".join(cases))
    if (name := type(x).__name__) in ("And", "Or"):
        return f" {name.lower()} ".join(_html(a) if a.is_Relational else f"({_html(a)})" for a in x.args)
    if x.is_Function or name in ("Min", "Max"):
        return f"{name.lower() if name in ('Min', 'Max', 'Abs') else name}({', '.join(map(_html, x.args))})"
    return html_text(to_text(x))


def _is_negative(x: Any) -> bool:
    return bool(x.as_coeff_Mul()[0].is_extended_negative)


def _symbol(name: str) -> str:
    stem, _, entry = name.rpartition("_")
    if not stem or not entry:
        return html_name(name)
    return f"{html_name(stem)}<sub>{html_text(re.sub(r'^ge(?=[0-9]+$)', '≥', entry))}</sub>"


def _factor(x: Any) -> str:
    return f"({_html(x)})" if x.is_Add else _html(x)


def _power(base: Any, exponent: Any) -> str:
    if 2 * exponent == 1:
        return f'√<span style="border-top:1px solid">{_unseen("(")}{_html(base)}{_unseen(")")}</span>'
    plain = base.is_Symbol or base.is_NumberSymbol or (base.is_Integer and base > 0)
    return f"{_html(base) if plain else f'({_html(base)})'}<sup>{_html(exponent)}</sup>"


def _product(x: Any) -> str:
    above, below = [], []
    for factor in x.as_ordered_factors():
        if factor.is_Rational:
            above += _integers(factor.p)
            below += _integers(factor.q)
        elif factor.is_Pow and _is_negative(factor.exp):
            below.append(factor.base**-factor.exp)
        else:
            above.append(factor)
    return _quotient(above, below)


def _quotient(above: list[Any], below: list[Any]) -> str:
    if not below:
        return "·".join(map(_factor, above))
    top, bottom = (_html(fs[0]) if len(fs) == 1 else "·".join(map(_factor, fs)) or "1" for fs in (above, below))
    return _stacked(top, bottom)


def _stacked(top: str, bottom: str) -> str:
    line = '<span style="display:block;padding:0.1em 0.2em{}">{}</span>'
    parts = line.format(";border-bottom:1px solid", top), line.format("", bottom)
    return _STACK.format("center", _unseen("(") + _unseen(")/(").join(parts) + _unseen(")"))


def _integers(n: int) -> list[Any]:
    return [] if n == 1 else [to_sympy(fmpq(n))]
