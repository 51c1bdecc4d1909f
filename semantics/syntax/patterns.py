"""Patterns in binders, which the parser turns into names and `let (x, y)`."""

from dataclasses import dataclass

from pcoh.errors import PcohError, Span
from pcoh.semantics.syntax.terms import Apply, Lambda, LetPair, Term, Variable, generated
from pcoh.semantics.syntax.types import Type


@dataclass(eq=False, slots=True)
class Pattern:
    """A name for a whole value, and patterns for its components if it is a tuple."""

    name: str
    span: Span
    annotation: Type | None = None
    components: tuple[Pattern, ...] = ()
    # `(x y : A)` is two parameters.
    companions: tuple[Pattern, ...] = ()


def tuple_pattern(components: list[Pattern], span: Span) -> Pattern:
    return Pattern(generated("pair", span.start), span, None, tuple(components))


def unpack(patterns: tuple[Pattern, ...], body: Term) -> Term:
    """`body` in the scope of all the names in `patterns`, given that the name of each whole pattern is bound."""
    found, seen = list(patterns), set()
    for pattern in found:
        if pattern.companions:
            raise PcohError("patterns hold names and tuples only; to look deeper, use another `case`", pattern.span)
        if pattern.name in seen and pattern.name != "_":
            raise PcohError(f"`{pattern.name}` is bound twice in this pattern", pattern.span)
        seen.add(pattern.name)
        found.extend(pattern.components)
    for pattern in reversed(found):
        whole = Variable(pattern.name, span=pattern.span)
        if pattern.components:
            body = split([component.name for component in pattern.components], whole, body, pattern.span)
        if pattern.annotation is not None:
            function = Lambda(pattern.name, pattern.annotation, body, span=pattern.span)
            body = Apply(function, whole, span=pattern.span)
    return body


def split(names: list[str], whole: Term, body: Term, span: Span | None) -> Term:
    """`let (x, y, …) = whole in body`, by pairs that nest to the right."""
    right = names[-1]
    for index in range(len(names) - 2, 0, -1):
        rest = generated("rest", index)
        body, right = LetPair(names[index], right, Variable(rest, span=span), body, span=span), rest
    return LetPair(names[0], right, whole, body, span=span)


def abstract(patterns: list[Pattern], body: Term, span: Span) -> Term:
    """`\\p q …. body`."""
    for pattern in reversed([each for group in patterns for each in (*group.companions, group)]):
        if pattern.components:
            body = unpack((Pattern(pattern.name, pattern.span, None, pattern.components),), body)
        body = Lambda(pattern.name, pattern.annotation, body, span=span)
    return body
