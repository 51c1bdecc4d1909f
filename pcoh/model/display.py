"""Spaces as text and as LaTeX."""

from pcoh.markup import latex_name
from pcoh.model.points import show_point
from pcoh.model.spaces import (
    Bang,
    Dual,
    Flat,
    Generated,
    Hom,
    Naturals,
    Recursive,
    Space,
    Sum,
    Tensor,
    Variable,
    With,
)

_ATOM, _PREFIX, _INFIX, _ARROW = range(4)
_LATEX = {
    "⊗": r"\otimes",
    "⅋": r"\mathbin{\wp}",
    "⊕": r"\oplus",
    "&": r"\mathbin{\&}",
    "⊸": r"\multimap",
    "⊤": r"\top",
    "^⊥": r"^{\perp}",
    "!": "{!}",
    "?": "{?}",
    "Fix ": r"\mathrm{Fix}\,",
    ". ": r".\,",
}


def space_text(space: Space) -> str:
    return _show(space, _ARROW, False)


def space_latex(space: Space) -> str:
    return _show(space, _ARROW, True)


def _show(space: Space, allowed: int, latex: bool) -> str:
    def sign(text: str) -> str:
        return _LATEX[text] if latex else text

    def name(text: str) -> str:
        return latex_name(text, "mathsf") if latex else text

    def infix(left: Space, operator: str, right: Space) -> tuple[int, str]:
        return _INFIX, f"{_show(left, _PREFIX, latex)} {sign(operator)} {_show(right, _PREFIX, latex)}"

    match space:
        case Flat(_, "⊤"):
            level, text = _ATOM, sign("⊤")
        case Flat(points, label):
            level, text = _ATOM, name(label or f"{{{', '.join(map(show_point, points))}}}")
        case Generated(points, generators):
            vectors = ", ".join(f"({', '.join(map(str, vector))})" for vector in generators)
            level, text = _ATOM, name(f"⟨{vectors} on {', '.join(map(show_point, points))}⟩")
        case Variable(label) | Recursive(label, _, True):
            level, text = _ATOM, name(label)
        case Recursive(label, equations):
            body = _show(dict(equations)[label], _ARROW, latex)
            level, text = _ARROW, sign("Fix ") + name(label) + sign(". ") + body
        case Dual(Bang(inner)):
            level, text = _PREFIX, sign("?") + _show(inner.dual, _PREFIX, latex)
        case Dual(Tensor(left, right)):
            level, text = infix(left.dual, "⅋", right.dual)
        case Dual(inner):
            level, text = _PREFIX, _show(inner, _ATOM, latex) + sign("^⊥")
        case Bang(inner):
            level, text = _PREFIX, sign("!") + _show(inner, _PREFIX, latex)
        case Tensor(left, right):
            level, text = infix(left, "⊗", right)
        case With(left, right):
            level, text = infix(left, "&", right)
        case Sum((("inl", (left,)), ("inr", (right,)))):
            level, text = infix(left, "⊕", right)
        case Sum(cases):
            shown = [
                name(label) + (f"({', '.join(_show(part, _ARROW, latex) for part in parts)})" if parts else "")
                for label, parts in cases
            ]
            level, text = _INFIX, f" {sign('⊕')} ".join(shown)
        case Hom(left, right):
            level, text = _ARROW, f"{_show(left, _INFIX, latex)} {sign('⊸')} {_show(right, _ARROW, latex)}"
        case _:
            level, text = _ATOM, name("Nat" if isinstance(space, Naturals) else "Real")
    return text if level <= allowed else f"({text})"
