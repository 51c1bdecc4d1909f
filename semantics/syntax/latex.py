r"""Terms and types as the papers print them, in the LaTeX that pdflatex and MathJax both read.

>>> from pcoh.semantics.syntax import parse
>>> print(latex(parse("\\x: nat. x <+> omega")))
\lambda x^{\mathsf{nat}}.\, x \oplus \Omega
"""

import unicodedata
from functools import partial

from pcoh.semantics.syntax.notation import Notation
from pcoh.semantics.syntax.printer import lines
from pcoh.semantics.syntax.program import Program
from pcoh.semantics.syntax.terms import Language, Term, TypedProgram
from pcoh.semantics.syntax.type_printer import write_type
from pcoh.semantics.syntax.types import Type, TypeVariable

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon"
)
_LETTERS = {
    **{chr(0x3B1 + index): f"\\{name} " for index, name in enumerate(f"{_GREEK} varphi chi psi omega".split())},
    **{letter: f"\\{unicodedata.name(letter).split()[-1].title()} " for letter in "ΓΔΘΞΠΣΥΦΨΩ"},
    **{chr(0x2080 + digit): f"{{}}_{digit}" for digit in range(10)},
    **{"Λ": "\\Lambda ", "ο": "o", "_": "\\_", "'": "{}'"},
}
_ACCENTS = {
    **{"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"},
    **{"\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030a": "mathring", "\u030c": "check"},
}
_OPERATORS = {
    **{symbol: symbol for symbol in "=<>+-/"},
    **{"⊕": r"\oplus", "||": r"\lor", "&&": r"\land", "!=": r"\neq", "<=": r"\leq", ">=": r"\geq"},
    **{"*": r"\times", "//": r"\mathbin{/\!/}", "%": r"\bmod"},
}
_FORMS = {
    **{symbol: f"$0 {written} $1" for symbol, written in _OPERATORS.items()},
    ";": r"$0;\, $1",
    "negate": "-$0",
    "fraction": r"\frac{$0}{$1}",
    "brackets": "($0)",
    "comma": "$0, $1",
    "apply": r"$0\;$1",
    "call": "$0($1)",
    "lambda": r"\lambda $0.\, $1",
    "typed lambda": r"\lambda $0^{$1}.\, $2",
    "annotated": "($0 : $1)",
    "let": r"\mathsf{let}\; $0 = $1 \;\mathsf{in}\; $2",
    "let rec": r"\mathsf{let\;rec}\; $0 = $1 \;\mathsf{in}\; $2",
    "if": r"\mathsf{if}\; $0 \;\mathsf{then}\; $1 \;\mathsf{else}\; $2",
    "ifz": r"\mathsf{ifz}($0, $1, $2)",
    "predecessor": r"\mathsf{ifz}($0, $1, $2 \cdot $3)",
    "case": r"\mathsf{case}\; $0 \;\mathsf{of}\; $1",
    "branch": r"$0 \mapsto $1",
    "bar": r"$0 \mid $1",
    **{word: rf"\mathsf{{{word}}}\; $0" for word in ("fix", "thunk", "force", "return", "param")},
    "omega": r"\Omega",
    "var": r"\mathsf{var}\; $0 : $1",
    "type": r"\mathsf{type}\; $0 = $1",
    "def": "$0 = $1",
    "typed def": "$0 : $1 = $2",
}
_TYPES = {
    "+": r"{} \oplus {}",
    "U": r"\mathsf{{U}}\,{}",
    "F": r"\mathsf{{F}}\,{}",
    "Fix": r"\mathsf{{Fix}}\,{}.\, {}",
}


def latex(item: Term | Program | TypedProgram, language: Language = "ppcf") -> str:
    """For math mode. A program knows its language."""
    language = language if isinstance(item, Term) else item.language
    written = lines(item, Notation(_FORMS, latex_name, partial(latex_type, language=language)), language)
    return written[0] if len(written) == 1 else r"\begin{array}{l} " + r" \\ ".join(written) + r" \end{array}"


def latex_type(type: Type, language: Language = "ppcf") -> str:
    linear = language == "cbpv"
    forms = _TYPES | {"->": r"{} \multimap {}" if linear else r"{} \to {}"}
    forms["*"] = r"{} \otimes {}" if linear else r"{} \times {}"
    return write_type(type, forms, lambda x: latex_name(x.name, "mathit" if isinstance(x, TypeVariable) else "mathsf"))


def latex_name(name: str, font: str = "mathit") -> str:
    """A letter that pdflatex has no glyph for is shown as its code point."""
    if len(name) == 1 and name.isascii() and name.isalpha() and font == "mathit":
        return name
    written: list[str] = []
    for character in unicodedata.normalize("NFD", name):
        if character in _ACCENTS and written:
            written[-1] = f"\\{_ACCENTS[character]}{{{written[-1]}}}"
        elif character.isascii() and character.isalnum():
            written.append(character)
        else:
            written.append(_LETTERS.get(character, f"\\langle {ord(character):04X}\\rangle "))
    return f"\\{font}{{{''.join(written)}}}"
