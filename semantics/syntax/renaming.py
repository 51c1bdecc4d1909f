"""Terms up to the names of their bound variables."""

from collections.abc import Callable, Mapping

from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.program import Program
from pcoh.semantics.syntax.terms import Term
from pcoh.semantics.syntax.traversal import children, free_occurrences, transform
from pcoh.trampoline import Recursion, run


def alpha_equal(left: Term, right: Term) -> bool:
    """Whether two terms differ only in their places and the names that they bind."""
    scopes: tuple[dict[str, list[object]], ...] = ({}, {})

    def compare(a: Term, b: Term) -> Recursion[bool]:
        if isinstance(a, t.Variable) and isinstance(b, t.Variable):
            return (scopes[0].get(a.name) or [a.name])[-1] == (scopes[1].get(b.name) or [b.name])[-1]
        if a.__class__ is not b.__class__ or _label(a) != _label(b):
            return False
        for (ours, c), (theirs, d) in zip(children(a), children(b), strict=True):
            if len(ours) != len(theirs):
                return False
            for pair in zip(ours, theirs, strict=True):
                binder = object()
                for scope, name in zip(scopes, pair, strict=True):
                    scope.setdefault(name, []).append(binder)
            if not (yield compare(c, d)):
                return False
            for scope, names in zip(scopes, (ours, theirs), strict=True):
                for name in names:
                    scope[name].pop()
        return True

    return run(compare(left, right))


def _label(term: Term) -> object:
    match term:
        case t.Defined(name) | t.Parameter(name):
            return name
        case t.Primitive(name, arguments) | t.Construct(name, arguments):
            return name, len(arguments)
        case t.Constant(value):
            return value.__class__, value
        case t.Lambda() | t.Annotated():
            return term.annotation
        case t.Case(_, branches):
            return [branch.constructor for branch in branches]
    return None


def same_program(left: Program, right: Program) -> bool:
    def declarations(program: Program) -> object:
        simple = (program.parameters, program.variables, program.aliases)
        return (
            program.language,
            [[(each.name, each.meaning) for each in group] for group in simple],
            [(data.name, [(each.name, each.meaning) for each in data.meaning]) for data in program.datatypes],
            [each.name for each in program.definitions],
        )

    pairs = zip(left.definitions, right.definitions, strict=False)
    return declarations(left) == declarations(right) and all(alpha_equal(a.meaning, b.meaning) for a, b in pairs)


def replace_free(term: Term, replacements: Mapping[str, Callable[[t.Variable], Term]]) -> Term:
    """Each free occurrence of a name gives way to its replacement, whose own names must be `generated` ones."""
    free = {variable for variable in free_occurrences(term) if variable.name in replacements}
    return transform(term, lambda x: replacements[x.name](x) if isinstance(x, t.Variable) and x in free else x)
