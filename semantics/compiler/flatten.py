"""From the core to procedures, by evaluating all that is known before the program runs.

η holds for computations, so each one is compiled with all its arguments and nothing is ever partly applied. A thunk
that only computes a value is replaced by that value, and a procedure has one version for each choice of the thunks
among its arguments that arrive so. That is how `play (n + 1)` becomes a state keyed by a number.
"""

from dataclasses import field

from pcoh.algebra.collector import no_collection
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.usage import forced_first, is_ground_thunk, is_safe, linear_parameters, parameters
from pcoh.semantics.compiler.width import Width
from pcoh.semantics.syntax.terms import node
from pcoh.semantics.syntax.types import BOOL, REAL, UNIT, F, Type, U
from pcoh.trampoline import Recursion, each, run
lazy from pcoh.semantics.compiler.reordering import reorder

LARGEST_INLINED = 24
_TESTS = frozenset({"equal", "unequal", "less", "at_most", "greater", "at_least"})


@node
class Scope:
    outer: Scope | None
    bindings: dict[c.Variable, Static] = field(default_factory=dict)

    def __getitem__(self, variable: c.Variable) -> Static:
        scope: Scope | None = self
        while scope is not None:
            if variable in scope.bindings:
                return self.bindings.setdefault(variable, scope.bindings[variable])
            scope = scope.outer
        raise KeyError(variable.name)


@node
class Known:
    """A thunk whose code is known, with its version for each choice of arguments that are values."""

    name: str | None
    body: c.Computation
    type: Type
    scope: Scope
    versions: dict[tuple[bool, ...], f.Procedure] = field(default_factory=dict)


@node
class Result:
    """The tail `return V`, where V may still be static."""

    value: Static


type Static = f.Atom | Known | f.Ready
type Statements = list[f.Statement]


@no_collection()
def flatten(program: c.Core) -> f.Procedure:
    """The procedure that takes the program's variables and then its arguments."""
    main = run(_Flattening(program).main())
    if not program.is_continuous and (width := Width(main)).wide():
        reorder(main, width)
    return main


class _Flattening:
    def __init__(self, program: c.Core) -> None:
        self.program = program
        self.linear = linear_parameters(program)
        self.safe = all(is_safe(effect.name, effect.arguments) for effect in program.effects)
        self.scope = Scope(None, {variable: variable for variable in program.variables})
        self.definitions = {d: Known(d.name, d.body, d.type, self.scope) for d in program.definitions}
        self.defined = set(self.definitions.values())
        # The versions of definitions, which see no variable of another procedure.
        self.outermost: set[f.Procedure] = set()
        # The small procedures that are known to make no choice.
        self.sure: set[f.Procedure] = set()
        self.inlined: set[f.Procedure] = set()

    def main(self) -> Recursion[f.Procedure]:
        main = self.program.main
        inner = yield self.general(Known(None, main.body, main.type, self.scope))
        return f.Procedure(main.name, (*self.program.variables, *inner.parameters), inner.result, inner.body)

    def general(self, known: Known) -> Recursion[f.Procedure]:
        return self.version(known, (False,) * len(c.signature(known.type)[0]))

    def version(self, known: Known, values: tuple[bool, ...]) -> Recursion[f.Procedure]:
        if values not in known.versions:
            domains, result = c.signature(known.type)
            names = [variable.name for variable in parameters(known.body)[0]] + ["x"] * len(domains)
            variables = tuple(
                c.Variable(name, _returned(type) if value else type)
                for name, type, value in zip(names, domains, values, strict=False)
            )
            arguments: list[Static] = [f.Ready(x) if value else x for x, value in zip(variables, values, strict=True)]
            # Until its body is there, a procedure is one that never returns, and so is not inlined.
            procedure = f.Procedure(known.name, variables, _returned(U(result)), f.Block([], f.Omega()))
            known.versions[values] = procedure
            if known in self.defined:
                self.outermost.add(procedure)
            scope = Scope(known.scope) if domains and known.body is not self.program.main.body else known.scope
            procedure.body = yield self.block(known.body, arguments, scope)
            self.classify(procedure)
        return known.versions[values]

    def block(self, computation: c.Computation, arguments: list[Static], scope: Scope) -> Recursion[f.Block]:
        out: Statements = []
        tail = yield from self.computation(computation, arguments[::-1], scope, out)
        if isinstance(tail, Result):
            tail = f.Return(*(yield from self.passed([tail.value], out)))
            if out and out[-1].variable is tail.value and isinstance(last := out[-1].step, f.Tail):
                return f.Block(out[:-1], last)
        return f.Block(out, tail)

    def computation(
        self, computation: c.Computation, stack: list[Static], scope: Scope, out: Statements
    ) -> Recursion[f.Tail | Result]:
        """Adds the statements of `computation` to `out`. Its next argument is the last of `stack`."""
        while True:
            match computation:
                case c.Return(value):
                    return Result((yield self.value(value, scope, out)))
                case c.Bind(variable, first, computation):
                    tail = yield self.computation(first, [], scope, out)
                    if isinstance(tail, f.Omega):
                        return tail
                    scope.bindings[variable] = self.result(tail, variable, out)
                case c.Lambda(variable, computation):
                    argument = scope.bindings[variable] = stack.pop()
                    if isinstance(argument, Known) and not argument.versions:
                        argument.name = argument.name or variable.name
                case c.Apply(computation, value):
                    stack.append((yield self.value(value, scope, out)))
                case c.Force(value):
                    thunk = yield self.value(value, scope, out)
                    break
                case c.Use(definition):
                    thunk = self.definitions[definition]
                    break
                case c.Fix(variable):
                    assert isinstance(variable.type, U)
                    thunk = self.known(computation, variable.type.computation, scope)
                    break
                case c.If(test, then, otherwise):
                    condition = yield self.value(test, scope, out)
                    if not isinstance(condition, c.Constant):
                        branches = yield each(self.block(branch, stack[::-1], scope) for branch in (then, otherwise))
                        return f.If(condition, *branches)
                    computation = then if condition.value else otherwise
                case c.Case(subject, cases):
                    atom = yield self.value(subject, scope, out)
                    return f.Case(atom, (yield each(self.branch(case, stack[::-1], scope) for case in cases)))
                case c.Effect(name, arguments, span):
                    return f.Effect(name, (yield from self.atoms(arguments, scope, out)), span)
                case c.Omega():
                    return f.Omega()
        if isinstance(thunk, f.Ready):
            return Result(thunk.value)
        return (yield from self.force(thunk, stack[::-1], out))

    def branch(self, branch: c.Branch, arguments: list[Static], scope: Scope) -> Recursion[f.Branch]:
        variables = tuple(c.Variable(variable.name, variable.type) for variable in branch.variables)
        scope.bindings.update(zip(branch.variables, variables, strict=True))
        return f.Branch(branch.tag, variables, (yield self.block(branch.body, arguments, scope)))

    def result(self, step: f.Step | Result, like: c.Variable, out: Statements) -> Static:
        if isinstance(step, (Result, f.Return)):
            return step.value
        return _assign(c.Variable(like.name, like.type), step, out)

    def known(self, body: c.Computation, type: Type, scope: Scope) -> Known:
        if not isinstance(body, c.Fix):
            return Known(None, body, type, scope)
        known = scope.bindings[body.variable] = Known(body.variable.name, body.body, type, scope)
        return known

    def value(self, value: c.Value, scope: Scope, out: Statements) -> Recursion[Static]:
        match value:
            case c.Variable():
                return scope[value]
            case c.Constant():
                return value
            case c.Operation(name, arguments, type, span):
                return _operate(f.Operation(name, (yield from self.atoms(arguments, scope, out)), type, span), out)
            case c.Build(tag, arguments):
                return _assign(c.Variable("v", UNIT), f.Build(tag, (yield from self.atoms(arguments, scope, out))), out)
            case c.Thunk(c.Return(c.Variable() | c.Constant() as inner)):
                return f.Ready(*(yield from self.atoms((inner,), scope, out)))
            case c.Thunk(body, type):
                known = self.known(body, type, scope)
                if not isinstance(type, F) or known.name:
                    return known
                block = (yield self.general(known)).body
                if not block.total:
                    return known
                out += block.statements
                return f.Ready(self.atom_of(block.tail, type.value, out))

    def atom_of(self, tail: f.Tail, type: Type, out: Statements) -> f.Atom:
        return tail.value if isinstance(tail, f.Return) else _assign(c.Variable("v", type), tail, out)

    def atoms(self, values: tuple[c.Value, ...], scope: Scope, out: Statements) -> Recursion[tuple[f.Atom, ...]]:
        statics = []
        for value in values:
            statics.append(scope[value] if isinstance(value, c.Variable) else (yield self.value(value, scope, out)))
        return (yield from self.passed(statics, out))

    def passed(self, statics: list[Static], out: Statements) -> Recursion[tuple[f.Atom, ...]]:
        atoms = []
        for static in statics:
            atoms.append((yield self.atom(static, out)) if isinstance(static, (Known, f.Ready)) else static)
        return tuple(atoms)

    def atom(self, static: Static, out: Statements) -> Recursion[f.Atom]:
        """The value as it is when the program runs."""
        if isinstance(static, Known):
            return _assign(c.Variable(static.name or "v", U(static.type)), f.Close((yield self.general(static))), out)
        return _assign(c.Variable("v", UNIT), static, out) if isinstance(static, f.Ready) else static

    def force(self, thunk: Static, arguments: list[Static], out: Statements) -> Recursion[f.Tail | Result]:
        if not isinstance(thunk, Known):
            assert not isinstance(thunk, f.Ready)
            return f.Enter(thunk, (yield from self.passed(arguments, out)))
        for position, formal in enumerate(parameters(thunk.body)[0]):
            argument = arguments[position]
            if formal in self.linear and not isinstance(argument, f.Ready) and self.may_run(argument, formal, thunk):
                tail = yield self.force(argument, [], out)
                value = self.result(tail, c.Variable(formal.name, _returned(formal.type)), out)
                arguments[position] = f.Ready((yield self.atom(value, out)))
        procedure = yield self.version(thunk, tuple(isinstance(argument, f.Ready) for argument in arguments))
        atoms = yield from self.passed([a.value if isinstance(a, f.Ready) else a for a in arguments], out)
        if procedure not in self.inlined:
            return f.Jump(procedure, atoms)
        tail = _copy(procedure.body, dict(zip(procedure.parameters, atoms, strict=True)), out)
        return Result(tail.value) if isinstance(tail, f.Return) else tail

    def may_run(self, argument: Static, formal: c.Variable, function: Known) -> bool:
        """Whether running an argument before the call cannot meet an error that the function would have avoided."""
        if self.safe or formal in forced_first(function.body):
            return True
        if not isinstance(argument, Known) or () not in argument.versions or argument.name:
            return False
        return all(
            is_safe(step.name, step.arguments)
            if isinstance(step, f.Effect)
            else not isinstance(step, (f.Jump, f.Enter))
            for step in f.walk(argument.versions[()].body)
        )

    def classify(self, procedure: f.Procedure) -> None:
        """A named procedure that draws is never inlined, since the equations that users read are written with it."""
        body, tail = procedure.body, procedure.body.tail
        if body.size > LARGEST_INLINED:
            return
        steps = f.walk(body)
        if not any(isinstance(step, (f.Effect, f.Enter)) for step in steps):
            callees = {step.procedure for step in steps if isinstance(step, f.Jump)}
            self.sure.update([procedure] * (callees - {procedure} <= self.sure))
        if any(isinstance(step, f.Close) for step in steps):
            return
        if isinstance(tail, f.Jump) and tail.procedure in self.outermost:
            passes_on = all(f.is_total(statement.step) for statement in body.statements)
            inlined = passes_on and (procedure.name is None or procedure in self.sure)
        else:
            inlined = body.total or (procedure.name is None and not body.statements and isinstance(tail, f.Effect))
        self.inlined.update([procedure] * inlined)


def _returned(type: Type) -> Type:
    """A, given U F A."""
    assert is_ground_thunk(type) and isinstance(type, U) and isinstance(type.computation, F)
    return type.computation.value


def _assign(variable: c.Variable, step: f.Step, out: Statements) -> c.Variable:
    out.append(f.Statement(variable, step))
    return variable


def _operate(operation: f.Operation, out: Statements) -> f.Atom:
    name = operation.name
    type = BOOL if name in _TESTS else REAL if name == "real" else operation.type
    return c.fold(name, operation.arguments) or _assign(c.Variable("v", type), operation, out)


def _copy(block: f.Block, renaming: dict[c.Variable, f.Atom], out: Statements) -> f.Tail:
    """Adds to `out` a small block, with new variables. No procedure that it mentions sees the old ones."""

    def atom(old: f.Atom) -> f.Atom:
        return renaming.get(old, old) if isinstance(old, c.Variable) else old

    def fresh(old: c.Variable) -> c.Variable:
        new = renaming[old] = c.Variable(old.name, old.type)
        return new

    def branch(old: f.Block) -> f.Block:
        statements: Statements = []
        return f.Block(statements, _copy(old, renaming, statements))

    def tail(old: f.Step) -> f.Tail:
        match old:
            case f.Return(value):
                return f.Return(atom(value))
            case f.If(test, then, otherwise) if isinstance(known := atom(test), c.Constant):
                return _copy(then if known.value else otherwise, renaming, out)
            case f.If(test, then, otherwise):
                return f.If(atom(test), branch(then), branch(otherwise))
            case f.Case(subject, cases):
                copies = (f.Branch(b.tag, tuple(map(fresh, b.variables)), branch(b.body)) for b in cases)
                return f.Case(atom(subject), tuple(copies))
            case f.Jump(procedure, arguments):
                return f.Jump(procedure, tuple(map(atom, arguments)))
        assert isinstance(old, f.Effect)
        return f.Effect(old.name, tuple(map(atom, old.arguments)), old.span)

    for statement in block.statements:
        match statement.step:
            case f.Operation(name, arguments, type, span):
                renaming[statement.variable] = _operate(f.Operation(name, tuple(map(atom, arguments)), type, span), out)
            case f.Build(tag, arguments):
                step: f.Step = f.Build(tag, tuple(map(atom, arguments)))
                _assign(fresh(statement.variable), step, out)
            case f.Ready(value):
                _assign(fresh(statement.variable), f.Ready(atom(value)), out)
            case old if isinstance(step := tail(old), f.Return):
                renaming[statement.variable] = step.value
            case _:
                _assign(fresh(statement.variable), step, out)
    return tail(block.tail)
