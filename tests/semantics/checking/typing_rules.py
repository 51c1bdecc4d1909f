"""The typing rules for typed programs, the slow and obvious way: no inference, and no nat taken for a real."""

from flint import fmpq

from pcoh.semantics.primitives import EFFECTS, FUNCTIONS, OPERATORS
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.types import BOOL, NAT, REAL, UNIT, Arrow, F, Product, U, constructors, parts, unfold

ON_REALS = {"subtract", "divide", "negate", *FUNCTIONS, "sample", "uniform", "normal", "exponential", "beta"}
FIXED = {
    **dict.fromkeys(["succ", "pred", "rand", "monus", "quotient", "remainder"], (NAT, NAT)),
    **dict.fromkeys(["not", "and", "or"], (BOOL, BOOL)),
    **dict.fromkeys(ON_REALS, (REAL, REAL)),
    **{"real": (NAT, REAL), "coin": (REAL, NAT), "flip": (REAL, BOOL), "assume": (BOOL, UNIT), "score": (REAL, UNIT)},
}


def same(a, b, depth=12):
    if a == b or not depth:
        return True
    a, b = unfold(a), unfold(b)
    pairs = zip(parts(a), parts(b), strict=False)
    return type(a) is type(b) and (all(same(*pair, depth - 1) for pair in pairs) if parts(a) else a == b)


def verify(program):
    for term in (program.main, *program.definitions.values()):
        type_of(term, dict(program.variables), program)


def type_of(term, scope, program):
    found = _rule(term, scope, program)
    assert same(found, term.type), (type(term), found, term.type)
    assert term.span is not None
    return unfold(found)


def _rule(term, scope, program):
    sorted = program.language == "cbpv"

    def of(inner, *bound):
        assert not {name for name, _ in bound} & set(dict(program.variables))
        return type_of(inner, scope | dict(bound), program)

    def agreed(first, *others):
        assert all(same(first, other) for other in others), (first, others)
        return first

    match term:
        case t.Variable(name):
            return scope[name]
        case t.Defined(name):
            return program.definitions[name].type
        case t.Parameter(name):
            assert name in program.parameters
            return REAL
        case t.Constant(value):
            return {int: NAT, bool: BOOL, tuple: UNIT, fmpq: REAL}[type(value)]
        case t.Lambda(name, annotation, body):
            return Arrow(annotation, of(body, (name, annotation)))
        case t.Apply(function, argument):
            arrow = of(function)
            agreed(arrow.domain, of(argument))
            return arrow.codomain
        case t.Fix(function):
            assert program.language != "cbv" or isinstance(function, t.Lambda)
            arrow = of(function)
            agreed(arrow.domain, U(arrow.codomain) if sorted else arrow.codomain)
            return arrow.codomain
        case t.Let(name, bound, body):
            return of(body, (name, of(bound).value if sorted else of(bound)))
        case t.LetPair(left, right, bound, body):
            pair = of(bound)
            assert isinstance(pair, Product)
            return of(body, (left, pair.left), (right, pair.right))
        case t.Pair(left, right):
            return Product(of(left), of(right))
        case t.If(test, then, otherwise):
            agreed(BOOL, of(test))
            return agreed(of(then), of(otherwise))
        case t.Ifz(test, zero, name, positive):
            agreed(NAT, of(test))
            return agreed(of(zero), of(positive, (name, NAT)))
        case t.Choice(left, right):
            return agreed(of(left), of(right))
        case t.Sequence(first, second):
            assert not isinstance(of(first), Arrow)
            return of(second)
        case t.Omega():
            return term.type
        case t.Thunk(inner):
            return U(of(inner))
        case t.Force(inner):
            return of(inner).computation
        case t.Return(inner):
            return F(of(inner))
        case t.Construct(name, arguments):
            for field, argument in zip(constructors(term.type, program.datatypes)[name], arguments, strict=True):
                agreed(field, of(argument))
            return term.type
        case t.Case(subject, branches):
            fields = constructors(of(subject), program.datatypes)
            assert {branch.constructor for branch in branches} == set(fields) and len(branches) == len(fields)
            return agreed(*(of(b.body, *zip(b.names, fields[b.constructor], strict=True)) for b in branches))
        case t.Primitive("norm", (inner,)):
            return of(inner)
        case t.Primitive(name, arguments):
            assert name in OPERATORS or name in EFFECTS or name in FUNCTIONS
            given = [of(argument) for argument in arguments]
            if name in FIXED:
                domain, result = FIXED[name]
            else:
                domain = given[0]
                assert name in ("equal", "unequal") or domain in (NAT, REAL)
                result = domain if name in ("add", "multiply", "min", "max", "abs") else BOOL
            agreed(domain, *given)
            return F(result) if sorted and name in EFFECTS else result
    raise AssertionError(f"{type(term).__name__} is not a typed term")
