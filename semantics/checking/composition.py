"""Programs made from other programs."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from pcoh.errors import PcohError
from pcoh.semantics.checking.signatures import BUILT_INS
from pcoh.semantics.syntax import terms as t
from pcoh.semantics.syntax.program import Declared, Program, same_language
from pcoh.semantics.syntax.renaming import replace_free
from pcoh.semantics.syntax.terms import Term, generated
from pcoh.semantics.syntax.traversal import free_occurrences


def merge(earlier: Program, later: Program) -> Program:
    """The declarations of both, as for two cells of a notebook.

    A later declaration replaces an earlier one of the same name, everywhere. The earlier `main` is dropped.
    """
    same_language(earlier, later)
    constructors = [constructor for datatype in later.datatypes for constructor in datatype.meaning]
    named = {each.name for each in (*later.parameters, *later.variables, *later.definitions, *constructors)} | {"main"}
    types = {each.name for each in (*later.aliases, *later.datatypes)}

    def kept(declarations: Iterable[Declared[Any]], replaced: set[str]) -> tuple[Declared[Any], ...]:
        return tuple(each for each in declarations if each.name not in replaced)

    datatypes = [each for each in kept(earlier.datatypes, types) if kept(each.meaning, named) == each.meaning]
    return replace(
        later,
        parameters=kept(earlier.parameters, named) + later.parameters,
        variables=kept(earlier.variables, named) + later.variables,
        aliases=kept(earlier.aliases, types) + later.aliases,
        datatypes=(*datatypes, *later.datatypes),
        definitions=kept(earlier.definitions, named) + later.definitions,
    )


def abstract(program: Program) -> Program:
    """The closed program that takes the variables of an open one as its leading arguments, in order."""
    if not program.variables:
        return program
    definitions, main = _set_apart(program, "open")
    for variable in reversed(program.variables):
        main = t.Lambda(variable.name, variable.meaning, main, span=variable.span)
    return replace(program, variables=(), definitions=(*definitions, Declared("main", main, main.span)))


def apply_context(context: Program, program: Program) -> Program:
    """C applied to the program: to its thunk in pCBPV, and with its variables as its leading arguments.

    The two share their parameters and their types. Each keeps its own definitions.
    """
    same_language(context, program)
    if context.variables:
        raise PcohError("a context must be closed", context.variables[0].span)
    program = abstract(program)
    _refuse_capture(context, program)
    _refuse_capture(program, context)
    (outer, function), (inner, argument) = _set_apart(context, "context"), _set_apart(program, "hole")
    argument = t.Thunk(argument, span=argument.span) if program.language == "cbpv" else argument
    main = Declared("main", t.Apply(function, argument, span=function.span), function.span)
    return merge(replace(context, definitions=outer), replace(program, definitions=(*inner, main)))


def _refuse_capture(program: Program, other: Program) -> None:
    """A parameter of `other` must not take the place of a built-in that `program` uses."""
    foreign = {each.name for each in other.parameters} - {
        each.name for each in (*program.parameters, *program.definitions)
    }
    for definition in program.definitions if foreign & BUILT_INS else ():
        for variable in free_occurrences(definition.meaning):
            if variable.name in foreign & BUILT_INS:
                raise PcohError(
                    f"`{variable.name}` is a built-in here, but a parameter of the other program", variable.span
                )


def _set_apart(program: Program, tag: str) -> tuple[tuple[Declared[Term], ...], Term]:
    """The definitions under names of their own, each taking the variables as arguments; and the use of `main`."""
    variables = [(generated(each.name, tag), each.meaning) for each in program.variables]
    passed = [name for name, _ in variables]
    uses: dict[str, Callable[[Term], Term]] = {
        **{each.name: partial(_use, generated(each.name, tag), []) for each in program.variables},
        **{each.name: partial(_use, generated(each.name, tag), passed) for each in program.definitions},
    }
    definitions = []
    for each in program.definitions:
        body = replace_free(each.meaning, uses)
        for name, type in reversed(variables):
            body = t.Lambda(name, type, body, span=body.span)
        definitions.append(Declared(generated(each.name, tag), body, each.span))
    return tuple(definitions), _use(
        generated("main", tag), [each.name for each in program.variables], program.required_main()
    )


def _use(name: str, arguments: list[str], place: Term) -> Term:
    parts: list[Term] = [t.Variable(each, span=place.span) for each in (name, *arguments)]
    return reduce(lambda a, b: t.Apply(a, b, span=place.span), parts)
