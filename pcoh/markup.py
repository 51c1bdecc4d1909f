r"""Any text, as text: in LaTeX that pdflatex (with amsmath and amssymb) and MathJax both read, and in HTML.

>>> print(latex_name("a_b"), latex_name("dé"), latex_words("50% of α"))
\mathit{a\_b} \mathit{d\acute{e}} \text{50}\%\text{ of }\alpha
>>> print(html_name("a<b"))
<i>a&lt;b</i>
"""

import re
import unicodedata
from html import escape

from pcoh.errors import harmless

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau upsilon"
    " varphi chi psi omega"
)
_SIGNS = "infty cdot to Rightarrow multimap otimes oplus times top perp vdash leq geq neq in ldots langle rangle surd"
_SIGNS += " mapsto approx cup cap int sum prod partial"
_CHARACTERS = {
    **{chr(0x3B1 + index): f"\\{name} " for index, name in enumerate(_GREEK.split())},
    **{letter: f"\\{unicodedata.name(letter).split()[-1].title()} " for letter in "ΓΔΘΞΠΣΥΦΨΩ"},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο−’", "ABEZHIKMNOPTXo-'", strict=True)),
    **{chr(0x2080 + digit): f"{{}}_{digit}" for digit in range(10)},
    **{raised: f"{{}}^{plain}" for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ", "0123456789n", strict=True)},
    **{sign: f"\\{name} " for sign, name in zip("∞·→⇒⊸⊗⊕×⊤⊥⊢≤≥≠∈…⟨⟩√↦≈∪∩∫∑∏∂", _SIGNS.split(), strict=True)},
    **{sign: "\\" + sign for sign in "#$%&_{} "},
    **{sign: sign for sign in "()[],.;:!?+-*/=<>|@"},
    **{"\\": r"\backslash ", "^": r"{\wedge}", "~": r"{\sim}", "'": "{}'", "`": "{}'", '"': "{}''"},
    **{"–": r"\text{-}", "½": r"\frac12 ", "′": "{}'"},
    **{"Λ": r"\Lambda ", "⟦": r"[\![", "⟧": r"]\!]", "⅋": r"\mathbin{\wp}", "ℕ": r"\mathbb{N}", "ℝ": r"\mathbb{R}"},
}
_ACCENTS = {
    **{"\u0300": "grave", "\u0301": "acute", "\u0302": "hat", "\u0303": "tilde", "\u0304": "bar"},
    **{"\u0306": "breve", "\u0307": "dot", "\u0308": "ddot", "\u030a": "mathring", "\u030c": "check"},
}
# What reads the same in both engines' text mode. A run ends between two hyphens, which would make a dash.
_PLAIN = re.compile(r"((?:[A-Za-z0-9 ()\[\],.;:!?+*/=']|-(?!-))+|-)")
_SERIF = "font-family:'STIX Two Text',Cambria,'Times New Roman',serif;font-size:115%"


def latex_name(name: str, font: str = "mathit") -> str:
    """For math mode. A letter that pdflatex has no glyph for is shown as its code point."""
    if len(name) == 1 and name.isascii() and name.isalpha() and font == "mathit":
        return name
    return f"\\{font}{{{_math(name)}}}"


def latex_point(point: str) -> str:
    """A web point, given as text, for math mode."""
    return r" \to ".join(latex_name(part, "mathsf") for part in point.split(" -> "))


def latex_words(words: str) -> str:
    """A sentence, for math mode."""
    parts = _PLAIN.split(unicodedata.normalize("NFC", words.replace("->", "→")))
    return "".join(rf"\text{{{part}}}" if index % 2 else _math(part) for index, part in enumerate(parts)).strip()


def _math(text: str) -> str:
    written: list[str] = []
    for whole in harmless(text):
        for character in whole if whole in _CHARACTERS else unicodedata.normalize("NFD", whole):
            if character in _ACCENTS and written:
                written[-1] = f"\\{_ACCENTS[character]}{{{written[-1]}}}"
            elif character.isascii() and character.isalnum():
                written.append(character)
            else:
                written.append(_CHARACTERS.get(character, f"\\langle {ord(character):04X}\\rangle "))
    return "".join(written)


def html_text(text: str) -> str:
    return escape(harmless(text), quote=False)


def html_name(name: str) -> str:
    return f"<i>{html_text(name)}</i>"


def html_formula(text: str) -> str:
    """A type, a space or a web point, given as text."""
    signs = html_text(text.replace("->", "→").replace(" * ", " × ").replace("Prob∞", "Prob^∞"))
    return html_math(re.sub(r"\^([⊥∞]|[0-9]+)", r"<sup>\1</sup>", signs))


def html_math(html: str) -> str:
    return f'<span style="{_SERIF}">{html}</span>'


def html_output(*lines: str) -> str:
    """A whole output. It needs no script, and keeps MathJax away from any `$` in a user's text."""
    body = "".join(f'<div style="margin:0.2em 0">{line}</div>' for line in lines if line)
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def html_remark(text: str) -> str:
    return f'<span style="opacity:0.7">{html_text(text)}</span>'


def html_code(text: str) -> str:
    return '<pre style="margin:0;white-space:pre-wrap">' + "\n".join(map(html_text, text.split("\n"))) + "</pre>"


def html_table(rows: list[list[str]], align: str = "left") -> str:
    cell = f'<td style="text-align:{align};padding:0.25em 0.7em">'
    body = "".join("<tr>" + "".join(f"{cell}{entry}</td>" for entry in row) + "</tr>" for row in rows)
    return f'<table style="margin:0;table-layout:auto;font-size:100%">{body}</table>' if rows else ""
