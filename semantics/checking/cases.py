"""Inference for the forms that take a value apart."""

from pcoh.errors import PcohError, Span, abridged
from pcoh.semantics.checking.applications import INJECTIONS, fields, is_constructor
from pcoh.semantics.checking.context import Context
from pcoh.semantics.checking.declarations import suggestion
from pcoh.semantics.checking.drafts import draft, shape
from pcoh.semantics.checking.shapes import Blame, Shape
from pcoh.semantics.checking.signatures import NAMED, TRUTHS
from pcoh.semantics.primitives import EFFECTS
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.patterns import split
from pcoh.semantics.syntax.terms import Term, generated, spine
from pcoh.trampoline import Recursion


def let_pair(context: Context, term: t.LetPair, expected: Shape | None) -> Recursion[Term]:
    _refuse_constructors(context, (term.left, term.right), term.span)
    if context.sorted and not _is_value(context, term.bound):
        whole = t.Variable(generated("pair", "run"), span=term.bound.span)
        inner = t.LetPair(term.left, term.right, whole, term.body, span=term.span)
        return (yield context.visit(t.Let(whole.name, term.bound, inner, span=term.span), expected))  # type: ignore[no-any-return]
    bound = yield context.visit(term.bound, None, True)
    parts = list(zip((term.left, term.right), context.apart(bound, types.Product), strict=True))
    body = yield context.under(parts, context.visit(term.body, expected))
    return draft(
        t.LetPair(context.renamed(term.left), context.renamed(term.right), bound, body), shape(body), term.span
    )


def _is_value(context: Context, term: Term) -> bool:
    """In pCBPV, `let (x, y) =` takes a pair or a computation that returns one."""
    while isinstance(term, t.Annotated):
        term = term.term
    head, arguments = spine(term)
    if not isinstance(head, t.Variable):
        return isinstance(term, (t.Pair, t.Constant, t.Primitive, t.Thunk))
    if head.name in context.scope:
        return not arguments and not context.scope[head.name].forced
    return head.name not in context.schemes and head.name != "omega" and NAMED.get(head.name) not in EFFECTS


def case(context: Context, term: t.Case, expected: Shape | None) -> Recursion[Term]:
    subject = yield context.visit(term.subject, None, True)
    written = _branches(context, term)
    first = term.branches[0].constructor
    context.solver.unify(Blame(subject.span, shape(subject), fields(context, first, shape(subject), term)[1]))
    result, built = context.result(expected), {}
    otherwise = None
    for name, branch in written.items():
        wanted = fields(context, name, shape(subject), term)[0]
        if branch.constructor == "_":
            otherwise = otherwise or (yield context.visit(branch.body, result))
            built[name] = t.Branch(name, ("_",) * len(wanted), otherwise, span=branch.span)
        else:
            names, body = _bind_fields(context, branch, len(wanted))
            body = yield context.under(list(zip(names, wanted, strict=True)), context.visit(body, result))
            built[name] = t.Branch(name, tuple(map(context.renamed, names)), body, span=branch.span)
    return draft(t.Case(subject, tuple(built.values())), result, term.span)


def _branches(context: Context, term: t.Case) -> dict[str, t.Branch]:
    """The branch that each constructor takes."""
    declarations, first = context.declarations, term.branches[0]
    if first.constructor == "_":
        raise PcohError("`_` takes what the branches before it leave; put a constructor first", first.span)
    owner = declarations.owners.get(first.constructor)
    names = declarations.datatypes[owner] if owner else dict.fromkeys(INJECTIONS, ())
    taken: dict[str, t.Branch] = {}
    for branch in term.branches:
        name, shown = branch.constructor, abridged(branch.constructor)
        if name != "_" and not is_constructor(context, name):
            advice = "; test a bool with `if`" if name in TRUTHS else suggestion(name, declarations.owners)
            raise PcohError(f"unknown constructor `{shown}`{advice or '; for all other cases, write `_`'}", branch.span)
        if name != "_" and name not in names:
            advice = "if it belongs to an outer `case`, put the inner one in brackets"
            raise PcohError(f"`{shown}` is not a constructor of {owner or 'a sum'}; {advice}", branch.span)
        if name in taken or len(taken) == len(names):
            advice = "the branches before it cover it; a `case` inside a branch needs brackets"
            raise PcohError(f"this branch is never taken: {advice}", branch.span)
        if name == "_" and branch.names:
            raise PcohError("`_` has no fields", branch.span)
        taken |= {each: branch for each in (names if name == "_" else [name]) if each not in taken}
    if missing := [f"`{name}`" for name in names if name not in taken]:
        raise PcohError(f"this `case` has no branch for {abridged(', '.join(missing), 300)}", term.span)
    return taken


def _bind_fields(context: Context, branch: t.Branch, arity: int) -> tuple[tuple[str, ...], Term]:
    """One name for each field. Tuples nest to the right, so further names take the last field apart."""
    names = branch.names
    _refuse_constructors(context, names, branch.span)
    if names == ("_",) and arity:
        return names * arity, branch.body
    if len(names) == arity:
        return names, branch.body
    if len(names) > arity > 0 and _may_be_pair(context, branch.constructor):
        last = t.Variable(generated("pair", "field"), span=branch.span)
        return (*names[: arity - 1], last.name), split(list(names[arity - 1 :]), last, branch.body, branch.span)
    message = f"`{branch.constructor}` has {arity} field{'s' * (arity != 1)}, but this pattern has {len(names)}"
    raise PcohError(message, branch.span)


def _may_be_pair(context: Context, constructor: str) -> bool:
    owner = context.declarations.owners.get(constructor)
    return not owner or isinstance(types.unfold(context.declarations.datatypes[owner][constructor][-1]), types.Product)


def _refuse_constructors(context: Context, names: tuple[str, ...], span: Span | None) -> None:
    """`Cons(x, Nil)` would otherwise match every tail, and call it `Nil`."""
    for name in names:
        if name in TRUTHS or is_constructor(context, name):
            advice = "patterns hold names and tuples only; to look deeper, use another `case` or an `if`"
            raise PcohError(f"`{abridged(name)}` cannot be matched here: {advice}", span)
