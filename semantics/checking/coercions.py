"""The terms that take a nat for a real, on its own or inside a pair, a function or a computation."""

from itertools import count

from flint import fmpq

from pcoh.errors import Span
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.terms import Language, Term, generated
from pcoh.semantics.syntax.types import NAT, REAL, Arrow, F, Product, Type, U, parts


def typed[T: Term](term: T, type: Type, span: Span | None) -> T:
    term.type, term.span = type, span
    return term


class Coercions:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._tags = count()

    def variable(self, hint: str, type: Type, span: Span | None) -> t.Variable:
        return typed(t.Variable(generated(hint, f"c{next(self._tags)}")), type, span)

    def coerce(self, term: Term, wanted: Type) -> Term:
        if not _differ(term.type, wanted):
            return term
        span, new = term.span, Term()
        match term.type, wanted:
            case Product(a, b), Product(c, d):
                x, y = self.variable("x", a, span), self.variable("y", b, span)
                new = t.LetPair(x.name, y.name, term, typed(t.Pair(self.coerce(x, c), self.coerce(y, d)), wanted, span))
            case Arrow(a, b), Arrow(c, d):
                x = self.variable("x", c, span)
                f = self.variable("f", term.type, span)
                call = typed(t.Apply(f if self.language == "cbv" else term, self.coerce(x, a)), b, span)
                new = typed(t.Lambda(x.name, c, self.coerce(call, d)), wanted, span)
                new = t.Let(f.name, term, new) if self.language == "cbv" else new
            case F(a), F(b):
                x = self.variable("x", a, span)
                new = t.Let(x.name, term, typed(t.Return(self.coerce(x, b)), wanted, span))
            case U(a), U(b):
                new = t.Thunk(self.coerce(typed(t.Force(term), a, span), b))
            case _:
                assert (term.type, wanted) == (NAT, REAL)
                numeral = term.value if isinstance(term, t.Constant) else None
                new = t.Constant(fmpq(numeral)) if isinstance(numeral, int) else t.Primitive("real", (term,))
        return typed(new, wanted, span)


def _differ(a: Type, b: Type) -> bool:
    """For two types that agree but for their numbers, and for how far `Fix` is unfolded."""
    if a is b:
        return False
    if a.__class__ is b.__class__ and isinstance(a, (Product, Arrow, U, F)):
        return any(map(_differ, parts(a), parts(b), strict=True))
    return a in (NAT, REAL) and b in (NAT, REAL) and a != b
