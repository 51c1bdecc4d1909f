"""The three translations into the core.

By name  A → B is U A ⊸ B, and a variable is a thunk unless `let` or `case` stored a value in it.
By value A → B is U(A ⊸ F B).
pCBPV is the core already, but for its derived forms.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pcoh.algebra.collector import no_collection
from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.derived import Derived, Prefix, sequence
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.types import NAT, Arrow, Datatypes, F, Product, Type, U, constructors, unfold
from pcoh.trampoline import Recursion, each, run


@no_collection()
def lower(program: t.TypedProgram) -> c.Core:
    return {"ppcf": ByName, "cbv": ByValue, "cbpv": ByPushValue}[program.language](program).translate()


class Translation:
    """What the three have in common: everything but variables, functions and application."""

    def __init__(self, program: t.TypedProgram) -> None:
        self.program = program
        self.datatypes: Datatypes = {
            name: {tag: tuple(map(self.value_type, fields)) for tag, fields in cases.items()}
            for name, cases in program.datatypes.items()
        }
        self.derived = Derived(self.datatypes)
        # For each name, its binders from the outermost in.
        self.scope: dict[str, list[c.Variable]] = {}
        # The variables that stand for a computation, and so are forced at each use.
        self.delayed: set[c.Variable] = set()
        self.definitions = {
            name: c.Definition(name.partition("#")[0], self.named_type(term), c.Omega())
            for name, term in program.definitions.items()
        }

    def translate(self) -> c.Core:
        variables = tuple(self.parameter(name, type) for name, type in self.program.variables)
        with self.binding(*variables):
            for name, definition in self.definitions.items():
                definition.body = run(self.named(self.program.definitions[name]))
            main = self.program.main
            top = c.Definition("main", self.computation_type(main.type), run(self.computation(main)))
        definitions = (*self.definitions.values(), *self.derived.equalities.values())
        return c.Core(variables, self.datatypes, definitions, top, tuple(self.derived.effects))

    def value_type(self, type: Type) -> Type:
        return type

    def computation_type(self, type: Type) -> Type:
        return type

    def parameter(self, name: str, type: Type) -> c.Variable:
        """The variable of a `\\` or a `var`."""
        return c.Variable(name, self.value_type(type))

    def named(self, term: t.Term) -> Recursion[c.Computation]:
        """The computation that a name for `term` stands for."""
        return self.computation(term)

    def named_type(self, term: t.Term) -> Type:
        return self.computation_type(term.type)

    @contextmanager
    def binding(self, *variables: c.Variable) -> Iterator[None]:
        for variable in variables:
            self.scope.setdefault(variable.name, []).append(variable)
        yield
        for variable in variables:
            self.scope[variable.name].pop()

    def under(self, variables: Sequence[c.Variable], term: t.Term) -> Recursion[c.Computation]:
        with self.binding(*variables):
            body: c.Computation = yield self.computation(term)
        return body

    def standing_for(self, name: str, type: Type) -> c.Variable:
        variable = c.Variable(name, U(type))
        self.delayed.add(variable)
        return variable

    def thunk(self, term: t.Term) -> Recursion[c.Value]:
        body = yield self.computation(term)
        return body.value if isinstance(body, c.Force) else c.Thunk(body, self.computation_type(term.type))

    def value(self, term: t.Term, prefix: Prefix) -> Recursion[c.Value]:
        """The value of `term`, once `prefix`, to which this adds, has run."""
        match term:
            case t.Constant(value):
                return c.Constant(value)
            case t.Parameter(name):
                return c.Constant(RationalFunction.of(Symbol(name, "parameter")))
            case t.Variable(name) if self.scope[name][-1] not in self.delayed:
                return self.scope[name][-1]
            case t.Pair(left, right):
                return c.Build(c.PAIR, (yield self.values((left, right), prefix)))
            case t.Construct(name, arguments):
                return c.Build(name, (yield self.values(arguments, prefix)))
            case t.Thunk(computation):
                return c.Thunk((yield self.computation(computation)), computation.type)
            case t.Primitive():
                result = yield self.primitive(term, prefix)
            case _:
                result = yield self.computation(term)
        return self.derived.store(result, self.result_type(term), prefix)

    def values(self, terms: Sequence[t.Term], prefix: Prefix) -> Recursion[tuple[c.Value, ...]]:
        return each(self.value(term, prefix) for term in terms)

    def result_type(self, term: t.Term) -> Type:
        return self.value_type(term.type.value if isinstance(term.type, F) else term.type)

    def primitive(self, term: t.Primitive, prefix: Prefix) -> Recursion[c.Computation]:
        if term.name == "norm":
            return self.derived.effect("norm", ((yield self.thunk(term.arguments[0])),), term.span)
        arguments = yield from self.values(term.arguments, prefix)
        operands = self.value_type(term.arguments[0].type if term.arguments else term.type)
        return self.derived.primitive(term.name, arguments, operands, term.span, prefix)

    def computation(self, term: t.Term) -> Recursion[c.Computation]:
        prefix: Prefix = []
        last = yield from self.rule(term, prefix)
        return sequence(prefix, last)

    def rule(self, term: t.Term, prefix: Prefix) -> Recursion[c.Computation]:
        result: c.Computation
        match term:
            case t.Variable(name) if self.scope[name][-1] in self.delayed:
                result = c.Force(self.scope[name][-1])
            case t.Defined(name):
                result = c.Use(self.definitions[name])
            case t.Lambda(name, _, body):
                assert isinstance(term.type, Arrow)
                variable = self.parameter(name, term.type.domain)
                result = c.Lambda(variable, (yield self.under([variable], body)))
            case t.Fix(t.Lambda(name, _, body)):
                variable = self.itself(name, term)
                with self.binding(variable):
                    result = c.Fix(variable, (yield self.named(body)))
            case t.Fix(function):
                variable = self.itself("fix", term)
                result = c.Fix(variable, c.Apply((yield self.computation(function)), variable))
            case t.Let(name, bound, body) if self.is_named(bound):
                variable = self.name_for(name, bound)
                thunk = c.Thunk((yield self.named(bound)), self.named_type(bound))
                result = c.Apply(c.Lambda(variable, (yield self.under([variable], body))), thunk)
            case t.Let(name, bound, body):
                variable = c.Variable(name, self.result_type(bound))
                result = c.Bind(variable, (yield self.computation(bound)), (yield self.under([variable], body)))
            case t.Sequence(first, second):
                variable = c.Variable("_", self.result_type(first))
                result = c.Bind(variable, (yield self.computation(first)), (yield self.computation(second)))
            case t.LetPair(left, right, bound, body):
                pair = unfold(self.result_type(bound))
                assert isinstance(pair, Product)
                subject = yield self.value(bound, prefix)
                result = c.Case(subject, ((yield self.branch(c.PAIR, (left, right), (pair.left, pair.right), body)),))
            case t.Case(subject, branches):
                fields = constructors(self.result_type(subject), self.datatypes)
                arms = (self.branch(b.constructor, b.names, fields[b.constructor], b.body) for b in branches)
                result = c.Case((yield self.value(subject, prefix)), (yield each(arms)))
            case t.If(test, then, otherwise):
                condition = yield self.value(test, prefix)
                result = c.If(condition, (yield self.computation(then)), (yield self.computation(otherwise)))
            case t.Ifz(test, zero, predecessor, positive):
                number = self.derived.share((yield self.value(test, prefix)), NAT, prefix)
                names = [] if predecessor is None else [c.Variable(predecessor, NAT)]
                result = self.derived.ifz(
                    number, (yield self.computation(zero)), names, (yield self.under(names, positive))
                )
            case t.Choice(left, right):
                result = self.derived.choice((yield self.computation(left)), (yield self.computation(right)))
            case t.Omega():
                result = c.Omega()
            case t.Primitive():
                result = yield self.primitive(term, prefix)
            case t.Force(value):
                result = c.Force((yield self.value(value, prefix)))
            case t.Return(value):
                result = c.Return((yield self.value(value, prefix)))
            case t.Apply(function, argument):
                value = yield self.argument(argument, prefix)
                result = c.Apply((yield self.computation(function)), value)
            case _:
                result = c.Return((yield self.value(term, prefix)))
        return result

    def branch(self, tag: str, names: Sequence[str], types: Sequence[Type], body: t.Term) -> Recursion[c.Branch]:
        variables = tuple(map(c.Variable, names, types, strict=True))
        return c.Branch(tag, variables, (yield self.under(variables, body)))

    def argument(self, term: t.Term, prefix: Prefix) -> Recursion[c.Value]:
        return self.value(term, prefix)

    def is_named(self, bound: t.Term) -> bool:
        """Whether `let` names this term, rather than running it."""
        return False

    def name_for(self, name: str, term: t.Term) -> c.Variable:
        return self.standing_for(name, self.named_type(term))

    def itself(self, name: str, fixpoint: t.Term) -> c.Variable:
        return self.name_for(name, fixpoint)


class ByPushValue(Translation):
    def itself(self, name: str, fixpoint: t.Term) -> c.Variable:
        return c.Variable(name, U(fixpoint.type))


class ByName(Translation):
    def computation_type(self, type: Type) -> Type:
        if isinstance(type, Arrow):
            return Arrow(U(self.computation_type(type.domain)), self.computation_type(type.codomain))
        return F(type)

    def parameter(self, name: str, type: Type) -> c.Variable:
        return self.standing_for(name, self.computation_type(type))

    def argument(self, term: t.Term, prefix: Prefix) -> Recursion[c.Value]:
        return self.thunk(term)

    def is_named(self, bound: t.Term) -> bool:
        return isinstance(bound.type, Arrow)


class ByValue(Translation):
    """A name for `\\x y. M` stands for a computation of both arguments, so that a full call builds no closure."""

    def value_type(self, type: Type) -> Type:
        match type:
            case Arrow(domain, codomain):
                return U(Arrow(self.value_type(domain), self.computation_type(codomain)))
            case Product(left, right):
                return Product(self.value_type(left), self.value_type(right))
        return type

    def computation_type(self, type: Type) -> Type:
        return F(self.value_type(type))

    def is_named(self, bound: t.Term) -> bool:
        return isinstance(_inside_fix(bound), t.Lambda)

    def named_type(self, term: t.Term) -> Type:
        term = _inside_fix(term)
        if isinstance(term, t.Lambda) and isinstance(term.type, Arrow):
            return Arrow(self.value_type(term.type.domain), self.named_type(term.body))
        return self.computation_type(term.type)

    def named(self, term: t.Term) -> Recursion[c.Computation]:
        result: c.Computation
        if isinstance(term, t.Lambda) and isinstance(term.type, Arrow):
            variable = self.parameter(term.name, term.type.domain)
            with self.binding(variable):
                result = c.Lambda(variable, (yield self.named(term.body)))
        elif isinstance(term, t.Fix):
            result = yield super().rule(term, [])
        else:
            result = yield self.computation(term)
        return result

    def rule(self, term: t.Term, prefix: Prefix) -> Recursion[c.Computation]:
        arguments = []
        while isinstance(term, t.Apply):
            arguments.append(term.argument)
            term = term.function
        # `type` is that of `result`: an arrow while a named function lacks arguments, and F A otherwise.
        match term:
            case t.Lambda() | t.Fix():
                result, type = (yield self.named(term)), self.named_type(term)
            case t.Defined(name):
                result, type = c.Use(self.definitions[name]), self.definitions[name].type
            case t.Variable(name) if (variable := self.scope[name][-1]) in self.delayed:
                assert isinstance(variable.type, U)
                result, type = c.Force(variable), variable.type.computation
            case _:
                result, type = (yield super().rule(term, prefix)), self.computation_type(term.type)
        for argument in reversed(arguments):
            if isinstance(type, F):
                assert isinstance(type.value, U)
                result, type = c.Force(self.derived.store(result, type.value, prefix)), type.value.computation
            assert isinstance(type, Arrow)
            result, type = c.Apply(result, (yield self.value(argument, prefix))), type.codomain
        return _curried(result, type)[0]


def _inside_fix(term: t.Term) -> t.Term:
    while isinstance(term, t.Fix) and isinstance(term.function, t.Lambda):
        term = term.function.body
    return term


def _curried(function: c.Computation, type: Type) -> tuple[c.Computation, Type]:
    """A computation of several arguments as one that returns a function value for each, with its type."""
    if not isinstance(type, Arrow):
        return function, type
    if isinstance(function, c.Lambda):
        variable, applied = function.variable, function.body
    else:
        variable = c.Variable("x", type.domain)
        applied = c.Apply(function, variable)
    body, result = _curried(applied, type.codomain)
    arrow = Arrow(type.domain, result)
    return c.Return(c.Thunk(c.Lambda(variable, body), arrow)), F(U(arrow))
