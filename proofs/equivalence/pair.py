"""Two programs, closed over the same variables and checked at one type."""

from collections.abc import Mapping
from dataclasses import replace

from flint import fmpq

from pcoh.semantics.checking import check_together
from pcoh.semantics.checking.composition import abstract, merge
from pcoh.semantics.compiler.lower import lower
from pcoh.semantics.meaning.application import returns_ground
from pcoh.semantics.syntax import Program
from pcoh.semantics.syntax.terms import generated


class Pair:
    def __init__(self, left: Program, right: Program, settings: Mapping[str, fmpq]) -> None:
        self.settings = dict(settings)
        if left.variables or right.variables:
            # An error is best reported in the programs as they were written.
            check_together(left, right, settings)
        self.programs = _closed(left, left, right), _closed(right, left, right)
        self.typed = check_together(*self.programs, settings)
        self.cores = lower(self.typed[0]), lower(self.typed[1])
        self.parameters = list(dict.fromkeys(name for typed in self.typed for name in typed.parameters))
        self.is_ground = returns_ground(self.cores[0].main.type, self.cores[0])

    def types(self) -> Program:
        """The declarations of types in either."""
        return merge(*map(_types, self.programs))


def _types(program: Program) -> Program:
    return Program(program.language, aliases=program.aliases, datatypes=program.datatypes)


def _closed(program: Program, left: Program, right: Program) -> Program:
    """Variables are matched by name: those of the left program come first, then those that only the right one has."""
    unused = {x.name: replace(x, name=generated(x.name, "unused")) for x in (*left.variables, *right.variables)}
    variables = tuple((unused | {x.name: x for x in program.variables}).values())
    if len(variables) > len(program.variables):
        program = merge(_types(right if program is left else left), program)
    return abstract(replace(program, variables=variables)) if variables else program
