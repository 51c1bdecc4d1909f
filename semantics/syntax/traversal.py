"""The one place that knows which terms a term holds, and which names it binds in them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.terms import Term
from pcoh.trampoline import Recursion, each, run

# A subterm, after the names that are bound in it.
type Scoped = tuple[tuple[str, ...], Term]


def children(term: Term) -> list[Scoped]:
    match term:
        case t.Variable() | t.Constant():
            return []
        case t.Primitive() | t.Construct():
            return [((), argument) for argument in term.arguments]
        case t.Apply(a, b) | t.Pair(a, b) | t.Choice(a, b) | t.Sequence(a, b):
            return [((), a), ((), b)]
        case t.Lambda(name, _, body):
            return [((name,), body)]
        case t.Let(name, bound, body):
            return [((), bound), ((name,), body)]
        case t.If(test, then, otherwise):
            return [((), test), ((), then), ((), otherwise)]
        case t.Ifz(test, zero, predecessor, positive):
            return [((), test), ((), zero), (() if predecessor is None else (predecessor,), positive)]
        case t.Fix(a) | t.Thunk(a) | t.Force(a) | t.Return(a) | t.Annotated(a, _):
            return [((), a)]
        case t.LetPair(left, right, bound, body):
            return [((), bound), ((left, right), body)]
        case t.LetRec(name, bound, body):
            return [((name,), bound), ((name,), body)]
        case t.Case(subject, branches):
            return [((), subject), *((branch.names, branch.body) for branch in branches)]
    return []


def rebuild(term: Term, parts: Sequence[Term], names: Sequence[tuple[str, ...]] | None = None) -> Term:
    """A new term like `term`, with its span and type, with `parts` for its children and `names` bound in them."""
    new: Term
    match term:
        case t.Apply():
            new = t.Apply(*parts)
        case t.Constant():
            new = t.Constant(term.value)
        case t.Variable() | t.Defined() | t.Parameter():
            new = term.__class__(term.name)
        case t.Primitive() | t.Construct():
            new = term.__class__(term.name, tuple(parts))
        case _:
            new = _rebound(term, parts, names or [bound for bound, _ in children(term)])
    new.span, new.type = term.span, term.type
    return new


def _rebound(term: Term, parts: Sequence[Term], names: Sequence[tuple[str, ...]]) -> Term:
    new: Term
    match term:
        case t.Lambda(_, annotation, _):
            new = t.Lambda(names[0][0], annotation, parts[0])
        case t.Let() | t.LetRec():
            new = term.__class__(names[1][0], parts[0], parts[1])
        case t.LetPair():
            new = t.LetPair(names[1][0], names[1][1], parts[0], parts[1])
        case t.Ifz():
            new = t.Ifz(parts[0], parts[1], names[2][0] if names[2] else None, parts[2])
        case t.Case(_, branches):
            arms = zip(branches, names[1:], parts[1:], strict=True)
            new = t.Case(parts[0], tuple(t.Branch(old.constructor, *arm, span=old.span) for old, *arm in arms))  # type: ignore[arg-type]
        case t.Annotated(_, annotation):
            new = t.Annotated(parts[0], annotation)
        case _:
            new = term.__class__(*parts)
    return new


def transform(term: Term, change: Callable[[Term], Term]) -> Term:
    """A copy of `term` in which each subterm with no children has been through `change`."""

    def visit(term: Term) -> Recursion[Term]:
        found = children(term)
        return rebuild(term, (yield each(visit(child) for _, child in found))) if found else change(term)

    return run(visit(term))


def subterms(term: Term) -> Iterator[Term]:
    """Every subterm, from left to right and each before those that it holds."""
    pending = [term]
    while pending:
        term = pending.pop()
        yield term
        pending.extend(child for _, child in reversed(children(term)))


def free_occurrences(term: Term) -> Iterator[t.Variable]:
    bound: Counter[str] = Counter()
    pending: list[Scoped | tuple[tuple[str, ...], None]] = [((), term)]
    while pending:
        names, inner = pending.pop()
        for name in names:
            bound[name] += -1 if inner is None else 1
        if inner is not None:
            if names:
                pending.append((names, None))
            if not isinstance(inner, t.Variable):
                pending += children(inner)[::-1]
            elif not bound[inner.name]:
                yield inner


def free_variables(term: Term) -> set[str]:
    """Before typing, this includes the definitions and built-ins that `term` names."""
    return {variable.name for variable in free_occurrences(term)}
