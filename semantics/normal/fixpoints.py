"""Fixpoints as unknown functions.

Whatever holds for every operator Y holds for the least fixpoint. So `fix F` may be replaced by Y F, and likewise by
Fⁿ (Y Fᵐ); the program that is left has no recursion, and so has a normal form. With Ω for Y F it is an approximation.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.components import components
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.core import subterms
from pcoh.semantics.syntax.types import Arrow, Type, U
from pcoh.trampoline import Recursion, each, run

type Loop = c.Fix | c.Definition

# The first word in the name of a variable that is the same unknown in every program. It is a keyword.
OPERATOR = "fix"
_LARGEST = 200_000


class Unfolding(NamedTuple):
    """F applied `outside` times to Y (F composed `inside` times), or to Ω if `inside` is 0."""

    outside: int = 0
    inside: int = 1


def _used(definition: c.Definition) -> list[c.Definition]:
    return [node.definition for node in subterms(definition.body) if isinstance(node, c.Use)]


def _groups(program: c.Core) -> list[list[c.Definition]]:
    return [list(group) for group in components([program.main], _used)]


def loops(program: c.Core) -> list[Loop]:
    """The fixpoints and the recursive definitions."""
    found: list[Loop] = []
    for group in _groups(program):
        found += group if len(group) > 1 or group[0] in _used(group[0]) else ()
        found += (node for definition in group for node in subterms(definition.body) if isinstance(node, c.Fix))
    return found


def is_recursive(program: c.Core) -> bool:
    return bool(loops(program))


def abstract_loops(
    program: c.Core, unfoldings: Mapping[Loop, Unfolding], solved: Mapping[Any, c.Computation] | None = None
) -> c.Core:
    """The program with a variable named `OPERATOR` for each type of fixpoint. A loop with no unfolding stays.

    The terms in `solved` give way to the computations there.
    """
    rewriting = _Rewriting(program, unfoldings, solved or {})
    main = c.Definition("main", program.main.type, run(rewriting.term(program.main.body, {})))
    operators = rewriting.operators.values()
    definitions = tuple(rewriting.definitions.values())
    return replace(program, variables=(*operators, *program.variables), definitions=definitions, main=main)


class _Rewriting:
    def __init__(
        self, program: c.Core, unfoldings: Mapping[Loop, Unfolding], solved: Mapping[Any, c.Computation]
    ) -> None:
        self.unfoldings, self.solved = unfoldings, solved
        self.loops = set(loops(program))
        self.group = {definition: group for group in _groups(program) for definition in group}
        self.operators: dict[Type, c.Variable] = {}
        self.definitions: dict[c.Definition, c.Definition] = {}
        self.size = 0

    def term(self, node: Any, scope: dict[Any, c.Variable]) -> Recursion[Any]:
        """A copy with new binders. `scope` has the new variable of each old one, and of each open definition."""
        self.size += 1
        if self.size > _LARGEST:
            raise Exhausted("its mutually recursive definitions are too many to nest")
        match node:
            case tuple():
                return (yield each(self.term(part, scope) for part in node))
            case c.Variable():
                return scope.get(node, node)
            case _ if isinstance(node, c.Computation) and node in self.solved:
                return self.solved[node]
            case c.Use(definition) if definition in scope:
                return c.Force(scope[definition])
            case c.Use(definition) if any(other in scope for other in self.group[definition]):
                # Bekić: a group of definitions is a nest of fixpoints.
                return (yield self.loop(definition, definition, definition.type, scope))
            case c.Use(definition):
                if definition not in self.definitions:
                    new = self.definitions[definition] = c.Definition(definition.name, definition.type, c.Omega())
                    is_loop = definition in self.loops
                    new.body = (
                        yield self.loop(definition, definition, new.type, {})
                        if is_loop
                        else self.term(definition.body, {})
                    )
                return c.Use(self.definitions[definition])
            case c.Fix(c.Variable(_, U(type)) as variable):
                return (yield self.loop(node, variable, type, scope))
            case c.Bind(variable) | c.Lambda(variable):
                scope[variable] = c.Variable(variable.name, variable.type)
            case c.Branch(_, variables):
                scope.update((variable, c.Variable(variable.name, variable.type)) for variable in variables)
        if isinstance(node, c.Constant) or not isinstance(node, c.Value | c.Computation | c.Branch):
            return node
        return node.__class__(*(yield each(self.term(getattr(node, name), scope) for name in node.__slots__)))  # type: ignore[union-attr]

    def loop(self, loop: Loop, name: Any, type: Type, scope: dict[Any, c.Variable]) -> Recursion[c.Computation]:
        itself = scope[name] = c.Variable(name.name, U(type))
        body = yield self.term(loop.body, scope)
        del scope[name]
        if loop not in self.unfoldings:
            return c.Fix(itself, body)
        outside, inside = self.unfoldings[loop]
        functional = Arrow(U(type), type)
        step, start = c.Variable("step", U(functional)), c.Variable("start", U(type))

        def iterated(times: int, result: c.Computation) -> c.Computation:
            for _ in range(times):
                result = c.Apply(c.Force(step), c.Thunk(result, type))
            return result

        rest: c.Computation = c.Omega()
        if inside:
            operator = self.operators.setdefault(type, c.Variable(OPERATOR, U(Arrow(step.type, type))))
            rest = c.Apply(c.Force(operator), c.Thunk(c.Lambda(start, iterated(inside, c.Force(start))), functional))
        return c.Apply(c.Lambda(step, iterated(outside, rest)), c.Thunk(c.Lambda(itself, body), functional))
