r"""Terms and types as the papers print them, in the LaTeX that pdflatex and MathJax both read.

>>> from pcoh.semantics.syntax import parse
>>> print(latex(parse("\\x: nat. x <+> omega")))
\lambda x^{\mathsf{nat}}.\, x \oplus \Omega
"""

from functools import partial

from pcoh.markup import latex_name
from pcoh.semantics.syntax.notation import Notation
from pcoh.semantics.syntax.printer import lines
from pcoh.semantics.syntax.program import Program
from pcoh.semantics.syntax.terms import Language, Term, TypedProgram
from pcoh.semantics.syntax.type_printer import write_type
from pcoh.semantics.syntax.types import Type, TypeVariable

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
