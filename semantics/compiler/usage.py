"""Which arguments passed by name are run exactly once.

The model is commutative, so such an argument may be run before the call and passed as a value.
"""

from pcoh.errors import PcohError
from pcoh.semantics.compiler import core as c
from pcoh.semantics.primitives import bias
from pcoh.semantics.syntax.types import F, Type, U
from pcoh.trampoline import Recursion, run

# The parameters that a computation mentions, and for each whether every run that returns forces it exactly once.
type Uses = dict[c.Variable, bool]


def is_ground_thunk(type: Type) -> bool:
    return isinstance(type, U) and isinstance(type.computation, F)


def is_safe(name: str, arguments: tuple[object, ...]) -> bool:
    """Whether an effect can never be an error, so that running it early is harmless."""
    if name == "flip" and isinstance(arguments[0], c.Constant):
        try:
            bias(arguments[0].value, None)
        except PcohError:
            return False
        return True
    return name in ("rand", "weigh", "sample")


def parameters(body: c.Computation) -> tuple[list[c.Variable], c.Computation]:
    found = []
    while isinstance(body, (c.Lambda, c.Fix)):
        if isinstance(body, c.Lambda):
            found.append(body.variable)
        body = body.body
    return found, body


def forced_first(body: c.Computation) -> set[c.Variable]:
    """The variables that a function forces before it does anything else."""
    found, pending = set(), [parameters(body)[1]]
    while pending:
        match pending.pop():
            case c.Bind(_, first, rest):
                pending += rest, first
            case c.Force(c.Variable() as variable):
                found.add(variable)
            case c.Return():
                pass
            case _:
                break
    return found


def linear_parameters(program: c.Core) -> set[c.Variable]:
    analysis = _Analysis()
    for definition in (*program.definitions, program.main):
        run(analysis.computation(definition.body))
    failed = [parameter for parameter in analysis.passed if parameter not in analysis.linear]
    while failed:
        for variable in analysis.passed.pop(failed.pop(), ()):
            analysis.linear.discard(variable)
            failed.append(variable)
    return analysis.linear


def _both(one: Uses, other: Uses) -> Uses:
    if len(one) < len(other):
        one, other = other, one
    for variable, once in other.items():
        one[variable] = once and variable not in one
    return one


def _many(uses: Uses) -> Uses:
    return dict.fromkeys(uses, False)


class _Analysis:
    def __init__(self) -> None:
        self.tracked: set[c.Variable] = set()
        self.linear: set[c.Variable] = set()
        # For each parameter, the variables that are linear only if it is, because they occur in its argument.
        self.passed: dict[c.Variable, list[c.Variable]] = {}
        self.known: dict[c.Variable, c.Computation] = {}

    def value(self, value: c.Value) -> Recursion[Uses]:
        uses: Uses = {}
        match value:
            case c.Variable() if value in self.tracked:
                uses[value] = False
            case c.Thunk(body):
                uses = _many((yield self.computation(body)))
            case c.Operation(_, arguments) | c.Build(_, arguments):
                for argument in arguments:
                    if not isinstance(argument, c.Constant):
                        uses = _both(uses, (yield self.value(argument)))
        return uses

    def computation(self, computation: c.Computation) -> Recursion[Uses]:
        uses: Uses = {}
        match computation:
            case c.Force(c.Variable() as variable) if variable in self.tracked:
                uses[variable] = True
            case c.Return(value) | c.Force(value):
                uses = yield from self.value(value)
            case c.Bind(_, first, rest):
                uses = _both((yield self.computation(first)), (yield self.computation(rest)))
            case c.Lambda(variable, body):
                if is_ground_thunk(variable.type):
                    self.tracked.add(variable)
                uses = yield self.computation(body)
                if uses.pop(variable, False):
                    self.linear.add(variable)
            case c.Fix(variable, body):
                self.known[variable] = body
                uses = _many((yield self.computation(body)))
            case c.Apply():
                uses = yield from self.call(computation)
            case c.If(test, then, otherwise):
                uses = _both((yield self.value(test)), (yield self.either([then, otherwise])))
            case c.Case(subject, branches):
                uses = _both((yield self.value(subject)), (yield self.either([branch.body for branch in branches])))
            case c.Effect(_, arguments):
                for argument in arguments:
                    uses = _both(uses, (yield self.value(argument)))
        return uses

    def either(self, branches: list[c.Computation]) -> Recursion[Uses]:
        found = []
        for branch in branches:
            if not isinstance(branch, c.Omega):
                found.append((yield self.computation(branch)))
        return {variable: all(uses.get(variable) for uses in found) for variable in set().union(*found)}

    def call(self, head: c.Computation) -> Recursion[Uses]:
        arguments: list[c.Value] = []
        while isinstance(head, c.Apply):
            arguments.append(head.argument)
            head = head.function
        arguments.reverse()
        match head:
            case c.Use(definition):
                formals = parameters(definition.body)[0]
            case c.Force(c.Variable() as variable) if variable in self.known:
                formals = parameters(self.known[variable])[0]
            case _:
                formals = parameters(head)[0]
        if isinstance(head, c.Lambda) and isinstance(arguments[0], c.Thunk):
            self.known[head.variable] = arguments[0].body
        uses: Uses = yield self.computation(head)
        for position, argument in enumerate(arguments):
            if position < len(formals) and is_ground_thunk(formals[position].type):
                inside = yield self.computation(argument.body if isinstance(argument, c.Thunk) else c.Force(argument))
                self.passed.setdefault(formals[position], []).extend(inside)
            else:
                inside = yield self.value(argument)
            uses = _both(uses, inside)
        return uses
