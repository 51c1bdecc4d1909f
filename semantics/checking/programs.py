"""Checking whole programs."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from flint import fmpq

from pcoh.algebra.collector import no_collection
from pcoh.algebra.components import components
from pcoh.errors import PcohError, abridged
from pcoh.semantics.checking.declarations import suggestion
from pcoh.semantics.checking.drafts import Use, draft, shape
from pcoh.semantics.checking.elaboration import Elaboration
from pcoh.semantics.checking.inference import Inference
from pcoh.semantics.checking.schemes import Scheme
from pcoh.semantics.checking.shapes import Blame, describe, shape_of
from pcoh.semantics.checking.solver import Solver
from pcoh.semantics.syntax.program import Program, same_language
from pcoh.semantics.syntax.terms import Term, TypedProgram
from pcoh.semantics.syntax.traversal import free_variables
from pcoh.semantics.syntax.types import Type
from pcoh.trampoline import run

_UNSET: Mapping[str, fmpq] = frozendict()


@no_collection()
def check(program: Program, settings: Mapping[str, fmpq] = _UNSET, expected: Type | None = None) -> TypedProgram:
    """The typed program, at the `expected` type if one is given, with the parameters in `settings` replaced."""
    _check_request([program], settings)
    inferred = _Inferred(program, settings, Solver(program.language))
    if expected is not None:
        inferred.solver.unify(Blame(inferred.main.span, shape(inferred.main), shape_of(expected)))
    return inferred.elaborate()


def check_together(
    left: Program, right: Program, settings: Mapping[str, fmpq] = _UNSET
) -> tuple[TypedProgram, TypedProgram]:
    """Two programs at one type, such as `omega` and `flip` at bool. A setting may concern either of them."""
    same_language(left, right)
    _check_request([left, right], settings)
    solver = Solver(left.language)
    first, second = _Inferred(left, settings, solver), _Inferred(right, settings, solver)
    for datatype in right.datatypes:
        ours = second.inference.declarations.datatypes[datatype.name]
        if first.inference.declarations.datatypes.get(datatype.name, ours) != ours:
            raise PcohError(f"the two programs declare the type `{datatype.name}` differently", datatype.span)
    shapes, span = (shape(first.main), shape(second.main)), second.main.span
    a, b = (abridged(text, 300) for text in describe(span, *shapes))
    try:
        solver.unify(Blame(span, *shapes))
    except PcohError:
        raise PcohError(f"the two programs have different types: {a} and {b}", span) from None
    first.datatypes = second.datatypes = second.datatypes | first.datatypes
    return first.elaborate(), second.elaborate()


def check_definitions(program: Program) -> None:
    """Raises the first error in a program that need not have a `main`."""
    _Inferred(program, _UNSET, Solver(program.language)).check_unused()


def _check_request(programs: Sequence[Program], settings: Mapping[str, fmpq]) -> None:
    for program in programs:
        program.required_main()
    declared = {parameter.name: parameter for program in programs for parameter in program.parameters}
    for name, value in settings.items():
        if name not in declared:
            advice = suggestion(name, declared) or f"; declare it with `param {abridged(name)}`"
            raise PcohError(f"there is no parameter `{abridged(name)}` to set{advice}", programs[0].span)
        if not 0 <= value <= 1:
            message = f"`{name}` is a probability, so it cannot be set to {abridged(str(value))}"
            raise PcohError(message, declared[name].span)


class _Inferred:
    """The definitions of a program, inferred group by group, each after those that it uses."""

    def __init__(self, program: Program, settings: Mapping[str, fmpq], solver: Solver) -> None:
        self.program, self.solver = program, solver
        self.inference = inference = Inference(program, {name: fmpq(value) for name, value in settings.items()}, solver)
        self.datatypes = inference.declarations.datatypes
        self.groups: dict[Scheme, tuple[Term, int]] = {}
        definitions = program.definitions
        numbers = {definition.name: number for number, definition in enumerate(definitions)}
        uses = [
            sorted(numbers[name] for name in free_variables(each.meaning) if name in numbers) for each in definitions
        ]
        solver.enter()
        for name in numbers:
            inference.schemes[name] = Scheme(name, inference.result(None), level=0, local=False)
        solver.leave()
        for group, members in enumerate(components(range(len(uses)), uses.__getitem__)):
            schemes = [inference.schemes[definitions[member].name] for member in sorted(members)]
            solver.enter()
            for scheme in schemes:
                body = definitions[numbers[scheme.name]].meaning
                self.groups[scheme] = run(inference.visit(body, scheme.shape)), group
            solver.leave()
            for scheme in schemes:
                scheme.complete = True

    @cached_property
    def main(self) -> Term:
        return self._use(self.inference.schemes["main"])

    def _use(self, scheme: Scheme) -> Term:
        span = self.groups[scheme][0].span
        return draft(Use(scheme), scheme.instantiate(self.solver, span), span)

    @cached_property
    def _elaboration(self) -> Elaboration:
        return Elaboration(self.program.language, self.datatypes, self.groups, self.inference.size)

    def check_unused(self) -> None:
        """Some errors show only once every type is known."""
        for scheme in reversed(self.groups):
            if scheme not in self._elaboration.copies:
                self._elaboration.complete(self._use(scheme))

    def elaborate(self) -> TypedProgram:
        main = self._elaboration.complete(self.main)
        definitions = dict(self._elaboration.definitions)
        if self._elaboration.uses["main"] == 1:
            main = definitions.pop("main")
        self.check_unused()
        parameters = tuple(name for name, setting in self.inference.parameters.items() if setting is None)
        variables = tuple(self.inference.declarations.variables.items())
        return TypedProgram(self.program.language, parameters, variables, self.datatypes, definitions, main)
