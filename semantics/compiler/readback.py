"""The core as a pCBPV program, which shows how a program by name or by value is translated."""

from functools import reduce
from typing import Any

from flint import fmpq

from pcoh.algebra.rational import RationalFunction
from pcoh.semantics.compiler import core as c
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.types import REAL
from pcoh.trampoline import Recursion, each, run


def read_back(program: c.Core, parameters: tuple[str, ...]) -> t.TypedProgram:
    """Only the definitions carry their types, which is enough to print it."""
    reader = _Reader()
    reader.names.update((variable, variable.name) for variable in program.variables)
    definitions = {reader.name(definition): reader.definition(definition) for definition in program.definitions}
    variables = tuple((variable.name, variable.type) for variable in program.variables)
    return t.TypedProgram(
        "cbpv", parameters, variables, program.datatypes, definitions, reader.definition(program.main)
    )


class _Reader:
    def __init__(self) -> None:
        self.names: dict[object, str] = {}

    def name(self, named: c.Variable | c.Definition) -> str:
        hint = named.name.partition("#")[0]
        return self.names.setdefault(named, "_" if named.name == "_" else t.generated(hint, len(self.names)))

    def definition(self, definition: c.Definition) -> t.Term:
        term = run(self.term(definition.body))
        term.type = definition.type
        return term

    def term(self, core: c.Value | c.Computation) -> Recursion[t.Term]:
        term, name = self.term, self.name
        match core:
            case c.Variable():
                return t.Variable(name(core))
            case c.Constant(value):
                return _rational(value) if isinstance(value, RationalFunction) else t.Constant(value)
            case c.Operation("real", (argument,)):
                # A nat is accepted as a real, but `-` would then stop at 0.
                return t.Annotated((yield term(argument)), REAL)
            case c.Effect("norm", (thunk,)):
                return t.Primitive("norm", (t.Force((yield term(thunk))),))
            case c.Operation(operator, arguments) | c.Effect(operator, arguments):
                return t.Primitive(operator, (yield each(map(term, arguments))))
            case c.Build(tag, arguments):
                fields = yield each(map(term, arguments))
                return t.Pair(*fields) if tag == c.PAIR else t.Construct(tag, fields)
            case c.Thunk(body):
                return t.Thunk((yield term(body)))
            case c.Return(value):
                return t.Return((yield term(value)))
            case c.Force(value):
                return t.Force((yield term(value)))
            case c.Bind(variable, first, rest):
                return t.Let(name(variable), (yield term(first)), (yield term(rest)))
            case c.Lambda(variable, body):
                return t.Lambda(name(variable), variable.type, (yield term(body)))
            case c.Apply(function, argument):
                return t.Apply((yield term(function)), (yield term(argument)))
            case c.Use(definition):
                return t.Defined(name(definition))
            case c.Fix(variable, body):
                return t.Fix(t.Lambda(name(variable), variable.type, (yield term(body))))
            case c.If(test, then, otherwise):
                return t.If((yield term(test)), (yield term(then)), (yield term(otherwise)))
            case c.Case(subject, (c.Branch(c.PAIR, (left, right), body),)):
                return t.LetPair(name(left), name(right), (yield term(subject)), (yield term(body)))
            case c.Case(subject, cases):
                bodies = yield each(term(case.body) for case in cases)
                branches = (
                    t.Branch(b.tag, tuple(map(name, b.variables)), body) for b, body in zip(cases, bodies, strict=True)
                )
                return t.Case((yield term(subject)), tuple(branches))
            case c.Omega():
                return t.Omega()


def _rational(function: RationalFunction) -> t.Term:
    """Constants are folded as they are translated, so one may be a formula in the parameters."""

    def binary(name: str) -> Any:
        return lambda left, right: t.Primitive(name, (left, right))

    def polynomial(part: Any) -> t.Term:
        total: t.Term | None = None
        for exponents, coefficient in sorted(part.terms(), key=lambda term: term[1] < 0):
            factors = [t.Parameter(s.name) for s, n in zip(function.symbols, exponents, strict=True) for _ in range(n)]
            scale = [t.Constant(fmpq(abs(coefficient)))] * (abs(coefficient) != 1 or not factors)
            monomial = reduce(binary("multiply"), [*scale, *factors])
            if total is None:
                total = monomial if coefficient > 0 else t.Primitive("negate", (monomial,))
            else:
                total = binary("add" if coefficient > 0 else "subtract")(total, monomial)
        assert total is not None
        return total

    top = polynomial(function.numerator)
    return top if function.denominator.is_one() else t.Primitive("divide", (top, polynomial(function.denominator)))
