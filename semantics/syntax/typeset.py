"""Programs as the papers print them, in HTML: unlike a formula, it is broken into lines that fit the page.

>>> from pcoh.semantics.syntax import parse
>>> "λ<i>x</i><sup>nat</sup>. <i>x</i> ⊕ Ω" in html(parse("\\\\x: nat. x <+> omega"))
True
"""

import re

from pcoh.errors import abridged
from pcoh.markup import html_math, html_name, html_output, html_remark, html_text
from pcoh.semantics.syntax.notation import TEXT, Notation
from pcoh.semantics.syntax.printer import lines
from pcoh.semantics.syntax.program import Program
from pcoh.semantics.syntax.terms import Annotated
from pcoh.semantics.syntax.type_printer import show_type
from pcoh.semantics.syntax.types import Type

LINES, LINE = 30, 1000
_SIGNS = {"||": "∨", "&&": "∧", "!=": "≠", "<=": "≤", ">=": "≥", "*": "×", "-": "−", "⊕": "⊕"}
_FORMS = {
    **{name: re.sub("[a-z]{2,}(?!;)", r"<b>\g<0></b>", html_text(form)) for name, form in TEXT.forms.items()},
    **{symbol: f"$0 {sign} $1" for symbol, sign in _SIGNS.items()},
    "negate": "−$0",
    "lambda": "λ$0. $1",
    "typed lambda": "λ$0<sup>$1</sup>. $2",
    "predecessor": "<b>ifz</b>($0, $1, $2·$3)",
    "branch": "$0 ↦ $1",
    "omega": "Ω",
}


def html(program: Program, main: bool = False) -> str:
    """Abridged, if it is long. With `main`, the main term alone, without its type."""
    item = program.required_main() if main else program
    item = item.term if isinstance(item, Annotated) else item

    def type_html(type: Type) -> str:
        arrow, times, plus = "⊸⊗⊕" if program.language == "cbpv" else "→×+"
        return html_text(show_type(type).replace("->", arrow).replace("*", times).replace("+", plus))

    plain, written = (lines(item, each, program.language) for each in (TEXT, Notation(_FORMS, html_name, type_html)))
    shown = [
        html_math(line) if len(text) <= LINE else f"<code>{html_text(abridged(text, LINE))}</code>"
        for text, line in zip(plain[:LINES], written, strict=False)
    ]
    if len(plain) > LINES or max(map(len, plain), default=0) > LINE:
        shown.append(html_remark(f"Abridged: it has {sum(map(len, plain)):,} characters. `print` shows them all."))
    return html_output(*shown)
