"""What inference hands to elaboration: terms whose `type` is still a shape, and three forms of its own."""

from pcoh.errors import Span
from pcoh.semantics.checking.schemes import Scheme
from pcoh.semantics.checking.shapes import Shape
from pcoh.semantics.syntax.terms import Term, node


@node
class Use(Term):
    scheme: Scheme


@node
class LocalDefinition(Term):
    """Becomes one `let` for each type at which the body uses it."""

    scheme: Scheme
    bound: Term
    body: Term


@node
class Coerce(Term):
    """`term`, where its numbers may have to be reals."""

    term: Term


def draft[T: Term](term: T, shape: Shape, span: Span | None) -> T:
    term.type, term.span = shape, span  # type: ignore[assignment]
    return term


def shape(term: Term) -> Shape:
    return term.type  # type: ignore[return-value]
