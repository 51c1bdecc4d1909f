"""Closed ground loops inside a term, replaced by their meanings.

Such a loop may have infinitely many states and still an exact meaning. If that is a finite vector, the vector takes its
place. If it is a generating function, an unknown does: the same one for all the loops that have that function.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import Number, equal
from pcoh.algebra.rational import RationalFunction
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.core import children, subterms
from pcoh.semantics.meaning.application import apply, returns_ground
from pcoh.semantics.meaning.methods import ground_meaning
from pcoh.semantics.normal.fixpoints import OPERATOR, abstract_loops, is_recursive
from pcoh.semantics.syntax.types import NAT, Arrow, F, Type, U

# How many loops of a program are tried, and how many of its terms are looked at in all.
_MOST_TRIED = 4
_MOST_TERMS = 100_000


class Generators:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.functions: list[Number] = []

    def solved(self, program: c.Core) -> c.Core:
        """The program itself, if it has no such loop."""
        if program.is_continuous:
            return program
        meanings: dict[Any, c.Core] = {}
        pending: list[tuple[Any, Type | None]] = [(program.main.body, None)]
        seen, tried, looked = set[c.Definition](), 0, 0
        while pending and tried < _MOST_TRIED and looked < _MOST_TERMS:
            node, type = pending.pop()
            if type and returns_ground(type, program):
                looked += len(inside := list(subterms(node)))
                alone = replace(program, main=c.Definition("main", type, node))
                if _is_closed(inside) and is_recursive(alone):
                    tried += 1
                    if meaning := self._meaning(alone):
                        meanings[node] = meaning
                        continue
            if isinstance(node, c.Use) and node.definition not in seen:
                seen.add(node.definition)
                pending.append((node.definition.body, None))
            pending += ((child, _type(child, node)) for child in children(node))
        if not meanings:
            return program
        found = abstract_loops(program, {}, {node: meaning.main.body for node, meaning in meanings.items()})
        variables = [variable for meaning in meanings.values() for variable in meaning.variables]
        effects = [effect for meaning in meanings.values() for effect in meaning.effects if effect.name == "weigh"]
        return replace(found, variables=tuple(variables), effects=(*program.effects, *effects))

    def _meaning(self, program: c.Core) -> c.Core | None:
        type = program.main.type
        with suppress(Exhausted):
            ground = ground_meaning(program, self.budget, enclosing=False)
            outcomes = ground.distribution.outcomes
            vector = {point: n for point, n in outcomes.items() if isinstance(n, fmpq | RationalFunction)}
            if ground.distribution.complete and len(vector) == len(outcomes):
                given = c.Variable("x", U(type))
                identity = c.Definition("main", Arrow(given.type, type), c.Lambda(given, c.Force(given)))
                return apply(replace(program, main=identity), [vector])
            if type == F(NAT) and (function := ground.generating_function()) is not None:
                self.functions.append(function)
                index = next((i for i, other in enumerate(self.functions) if equal(function, other)), None)
                unknown = c.Variable(f"{OPERATOR} {len(self.functions) - 1 if index is None else index}", U(type))
                return replace(program, variables=(unknown,), main=c.Definition("main", type, c.Force(unknown)))
        return None


def _type(child: Any, parent: Any) -> Type | None:
    """The type of a computation, where the core writes it down."""
    match child, parent:
        case (c.Use(c.Definition(_, type)) | c.Fix(c.Variable(_, U(type))), _) | (_, c.Thunk(_, type)):
            return type
        case _, c.Bind(variable, first) if child is first:
            return F(variable.type)
    return None


def _is_closed(terms: list[Any]) -> bool:
    bound = {term.variable for term in terms if isinstance(term, c.Bind | c.Lambda | c.Fix)}
    bound.update(variable for term in terms if isinstance(term, c.Branch) for variable in term.variables)
    return all(term in bound for term in terms if isinstance(term, c.Variable))
