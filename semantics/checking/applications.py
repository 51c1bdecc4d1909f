"""Inference for names and applications: of variables, definitions, constructors and built-ins."""

from flint import fmpq

from pcoh.errors import PcohError, Span, abridged
from pcoh.semantics.checking import shapes
from pcoh.semantics.checking.context import Bound, Context
from pcoh.semantics.checking.declarations import suggestion
from pcoh.semantics.checking.drafts import Use, draft, shape
from pcoh.semantics.checking.schemes import Scheme
from pcoh.semantics.checking.shapes import Formed, Shape, find, shape_of
from pcoh.semantics.checking.signatures import BUILT_INS, NAMED, NUMBER, SIGNATURES, TRUTHS
from pcoh.semantics.primitives import DISTRIBUTIONS, EFFECTS
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax import types
from pcoh.semantics.syntax.lexer import KEYWORDS
from pcoh.semantics.syntax.terms import Term, spine
from pcoh.trampoline import Recursion, each

INJECTIONS = ("inl", "inr")


def application(context: Context, term: Term, expected: Shape | None, value: bool) -> Recursion[Term]:
    head, arguments = spine(term)
    function: Term
    if not isinstance(head, t.Variable):
        context.sort(term, False, value)
        function = yield context.visit(head, None)
    elif _is_declared(context, head.name):
        function = _declared(context, head, value, term if arguments else None)
    else:
        built, arguments = _saturate(context, head, arguments, term)
        if not arguments:
            return (yield context.visit(built, expected, value))  # type: ignore[no-any-return]
        function = yield context.visit(built, None, value)
    for argument in arguments:
        hint = (
            "it is given too many arguments"
            if isinstance(function, (t.Apply, t.Primitive))
            else "only a function takes an argument"
        )
        domain, codomain = context.apart(function, types.Arrow, hint)
        checked = yield context.visit(argument, domain, True)
        span = head.span and argument.span and Span(head.span.source, head.span.start, argument.span.end)
        function = draft(t.Apply(function, checked), codomain, span or term.span)
    return context.fit(function, expected)


def _is_declared(context: Context, name: str) -> bool:
    return name in context.scope or name in context.schemes or name in context.parameters


def _declared(context: Context, variable: t.Variable, value: bool, applied: Term | None) -> Term:
    name, span = variable.name, variable.span
    if applied:
        context.sort(applied, False, value)
    bound = context.scope.get(name) or (Bound(name, context.schemes[name]) if name in context.schemes else None)
    if bound is None:
        context.sort(variable, True, value)
        setting = context.parameters[name]
        return draft(t.Parameter(name) if setting is None else t.Constant(setting), shapes.REAL, span)
    if isinstance(bound.meaning, Scheme):
        found: Term = draft(Use(bound.meaning), bound.meaning.instantiate(context.solver, span), span)
    else:
        found = draft(t.Variable(bound.name), bound.meaning, span)
    if bound.forced and not value:
        return draft(t.Force(found), context.apart(found, types.U)[0], span)
    head = find(shape(found))
    thunk = applied or (isinstance(head, Formed) and head.former is types.U)
    advice = "force" if thunk else "return` or `force" if isinstance(head, shapes.Unknown) else "return"
    context.sort(variable, name in context.scope, value, advice)
    return found


def fields(context: Context, name: str, expected: Shape | None, term: Term) -> tuple[tuple[Shape, ...], Shape]:
    """The fields of a constructor, and the shape that it makes."""
    declarations = context.declarations
    if name in declarations.owners:
        owner = declarations.owners[name]
        return tuple(map(shape_of, declarations.datatypes[owner][name])), shapes.Fixed(types.Data(owner))
    parts = context.parts(expected, types.Sum, term.span) if expected else None
    if expected is None or parts is None:
        parts = context.solver.unknown(), context.solver.unknown()
        expected = Formed(types.Sum, parts)
    return (parts[INJECTIONS.index(name)],), expected


def is_constructor(context: Context, name: str) -> bool:
    return name in context.declarations.owners or (context.sorted and name in INJECTIONS)


def construct(context: Context, term: t.Construct, expected: Shape | None) -> Recursion[Term]:
    wanted, made = fields(context, term.name, expected, term)
    arguments = yield each(context.visit(*pair, True) for pair in zip(term.arguments, wanted, strict=True))
    return context.fit(draft(t.Construct(term.name, arguments), made, term.span), expected)


def primitive(context: Context, term: t.Primitive, expected: Shape | None) -> Recursion[Term]:
    match term:
        case t.Primitive("divide", (t.Constant(int() | fmpq() as a), t.Constant(int() | fmpq() as b))) if b:
            return context.fit(draft(t.Constant(fmpq(a) / b), shapes.REAL, term.span), expected)
    signature = SIGNATURES[term.name]
    shared = context.solver.number() if NUMBER in signature else context.solver.unknown()
    *wanted, result = (shared if isinstance(each, str) else each for each in signature)
    runs = term.name == "norm"
    arguments = []
    for argument, domain in zip(term.arguments, wanted, strict=True):
        arguments.append((yield context.visit(argument, context.returning(domain) if runs else domain, not runs)))
    result = context.returning(result) if term.name in EFFECTS else result
    built: Term = t.Primitive(term.name, tuple(arguments))
    if term.name in ("and", "or") and not context.sorted:
        decided = draft(t.Constant(term.name == "or"), shapes.BOOL, term.span)
        built = t.If(arguments[0], *((arguments[1], decided) if term.name == "and" else (decided, arguments[1])))
    hint = "a coin is a nat: test it with `ifz`, or use `flip`" if term.name == "coin" else ""
    return context.fit(draft(built, result, term.span), expected, hint if expected == shapes.BOOL else "")


def _saturate(context: Context, head: t.Variable, given: list[Term], whole: Term) -> tuple[Term, list[Term]]:
    """A built-in or a constructor with its arguments, and those left over; or with too few, its η-expansion."""
    name, data = head.name, is_constructor(context, head.name)
    if data:
        arity = len(fields(context, name, None, head)[0])
    elif name in NAMED:
        arity = len(SIGNATURES[NAMED[name]]) - 1
    elif name in BUILT_INS:
        arity = 2 * (name == "obs")
    else:
        raise _unknown(context, head)
    if not data and name in ("coin", "flip"):
        given = given or [t.Constant(fmpq(1, 2), span=head.span)]
    if not data and NAMED.get(name) in ("coin", "flip") and given:
        _refuse_slips(context, given[0])
    if 0 < len(given) < arity:
        given = _spread(given[0], arity) + given[1:] if len(given) == 1 else given
    if data and given and len(given) != arity:
        raise PcohError(f"`{name}` takes {arity} field{'s' * (arity != 1)}, but is given {len(given)}", whole.span)
    if name == "obs" and not data:
        return _observation(context, given, whole), given[2:]
    if len(given) < arity:
        if name == "norm" and (context.language != "ppcf"):
            raise PcohError("`norm` needs the term that it normalises, as in `norm (M)`", whole.span)
        return _expansion(context, head, arity, data), given
    span = whole.span if len(given) == arity else head.span
    if data:
        return t.Construct(name, tuple(given), span=span), []
    if name in NAMED:
        return t.Primitive(NAMED[name], tuple(given[:arity]), span=span), given[arity:]
    return (t.Constant(TRUTHS[name], span=span) if name in TRUTHS else t.Omega(span=span)), given


def _spread(argument: Term, arity: int) -> list[Term]:
    """`Cons(a, b)` and `min(a, b)` give their arguments as a tuple."""
    found: list[Term] = []
    while isinstance(argument, t.Pair) and len(found) < arity - 1:
        found.append(argument.left)
        argument = argument.right
    return [*found, argument]


def _expansion(context: Context, head: t.Variable, arity: int, data: bool) -> Term:
    names = ["xyz"[index] if index < 3 else f"x{index}" for index in range(arity)]
    names = [name + "'" * (name == head.name) for name in names]
    wanted = fields(context, head.name, None, head)[0] if data else SIGNATURES[NAMED[head.name]][:-1]
    variables = tuple(t.Variable(name, span=head.span) for name in names)
    body: Term = t.Construct(head.name, variables) if data else t.Primitive(NAMED[head.name], variables)
    body.span = head.span
    if context.sorted and (data or NAMED[head.name] not in EFFECTS):
        body = t.Return(body, span=head.span)
    for name, domain in reversed(list(zip(names, wanted, strict=True))):
        body = t.Lambda(name, types.REAL if domain is shapes.REAL else None, body, span=head.span)
    return body


def _observation(context: Context, given: list[Term], whole: Term) -> Term:
    """`obs (normal m s) x` is `score (normal_pdf m s x)`."""
    if len(given) >= 2:
        head, parameters = spine(given[0])
        if isinstance(head, t.Variable) and head.name in DISTRIBUTIONS and not _is_declared(context, head.name):
            name, arity = head.name, DISTRIBUTIONS[head.name]
            parameters = _spread(parameters[0], arity) if len(parameters) == 1 else parameters
            if len(parameters) == arity:
                if name == "sample":
                    name, parameters = "uniform", [t.Constant(end, span=head.span) for end in (0, 1)]
                density = t.Primitive(f"{name}_pdf", (*parameters, given[1]), span=whole.span)
                return t.Primitive("score", (density,), span=whole.span)
    advice = "as in `obs (normal 0 1) x`; for a discrete value, use `assume`"
    raise PcohError(f"`obs` takes a built-in continuous distribution and a real, {advice}", whole.span)


def _refuse_slips(context: Context, bias: Term) -> None:
    match bias:
        case t.Variable(name) if not (
            _is_declared(context, name) or is_constructor(context, name) or name in BUILT_INS
        ):
            raise _unknown(context, bias, f"; for a symbolic probability, declare `param {abridged(name)}`")
        case t.Pair(t.Constant(int(), span=Span() as whole), t.Constant(int(), span=Span() as decimals)):
            written = abridged(f"{whole.text}.{decimals.text}")
            raise PcohError(f"a bias is one real, not a pair; decimals take a point: `{written}`", bias.span)


def _unknown(context: Context, variable: t.Variable, advice: str = "") -> PcohError:
    name = variable.name
    if name in KEYWORDS["cbpv"] or name in INJECTIONS:
        return PcohError(f"unknown name `{name}`; it belongs to .cbpv, and this is .{context.language}", variable.span)
    known = [*sorted(BUILT_INS), *context.declarations.owners, *context.parameters, *context.schemes, *context.scope]
    return PcohError(f"unknown name `{abridged(name)}`{suggestion(name, known) or advice}", variable.span)
