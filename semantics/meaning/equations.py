"""The equations of a program, with unknowns named after its definitions and fixpoints."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.polynomials import Expansion
from pcoh.algebra.chains.states import ONE, RETURN, State
from pcoh.algebra.rational import RationalFunction, Weight
from pcoh.algebra.system import System
from pcoh.errors import abridged
from pcoh.model.points import Point, order, show_point
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Cell, Machine, Vector
from pcoh.semantics.meaning.application import argument_names, domains, is_observable, whole_type
from pcoh.semantics.meaning.closed_form import Tail, generic_machine
from pcoh.semantics.meaning.methods import is_stochastic
from pcoh.semantics.meaning.values import Points
from pcoh.semantics.syntax.types import Arrow, F, U

# A step of this expansion costs about as much as this many states of a table.
_COST = 5
_FIRST_WORK = 4000
_DEEPEST_SHOWN = 6


@dataclass(frozen=True)
class Unknown:
    """The weight with which `call` returns `value`. Unless `is_whole`, its equation may have more terms."""

    call: str
    value: str
    is_whole: bool

    def __str__(self) -> str:
        return f"⟦{self.call}⟧[{self.value}]"


@dataclass(frozen=True)
class Equations:
    """⟦M⟧ at each of `results` is that unknown's value in the least solution of `system`. All others are 0.

    That is, if `is_whole`. `origins` has the number that each unknown had in `expansion`.
    """

    system: System
    unknowns: list[Unknown]
    results: dict[Point, int]
    is_whole: bool
    expansion: Expansion
    origins: list[int]


class Calls:
    """The named calls of a program; for a function of ground arguments, on generic ones. Raises Exhausted."""

    def __init__(self, program: c.Core, budget: Budget, traced: bool = False) -> None:
        if program.is_continuous:
            raise Exhausted("it computes with real numbers in ways that rational coefficients do not describe")
        self.budget, self.program = budget, _called(program)
        self.is_ground = is_observable(program)
        self.calls_a_value = self.program is not program
        self.machine, entries = (
            (Machine(flatten(program)), []) if self.is_ground else generic_machine(self.program, budget)
        )
        if traced:
            self.machine.trace()
        self.names = _Names(self.machine)
        for name, symbols in zip(argument_names(self.program), entries, strict=True):
            self.names.arguments[name] = {RationalFunction.of(x): self.names.value(a) for a, x in symbols.items()}
        self.start = start = self.machine.start()
        # A `main` that only names another call adds nothing.
        if len(moves := start[0](start)) == 1 and moves[0][1] == ONE and self.is_named(moves[0][0]):
            self.start = moves[0][0]

    def is_named(self, state: State) -> bool:
        site = self.machine.site_of.get(state[0])
        return site is not None and site.is_entry and site.procedure.name is not None

    def equations(self, every_state: bool = False) -> Equations:
        """With `every_state`, points inside a body get unknowns too, so products stay short. Raises Exhausted."""
        is_named = (lambda state: state[0] in self.machine.site_of) if every_state else self.is_named
        expansion = Expansion(self.start, is_named, self.budget.states // _COST)
        expansion.expand()
        return self._written(expansion)

    def first_equations(self) -> Equations:
        """All the equations if the budget reaches, and otherwise a part."""
        with suppress(Exhausted):
            return self.equations()
        expansion = Expansion(self.start, self.is_named, min(self.budget.states // _COST, _FIRST_WORK))
        with suppress(Exhausted):
            expansion.expand()
        return self._written(expansion)

    def _written(self, expansion: Expansion) -> Equations:
        """Calls in the order that they are met from the top, and no unknown that is simply 1 or is never needed."""
        system, meanings, unfinished = expansion.system(), expansion.meanings, expansion.unfinished()
        points = Points()
        results = {points.of(value): unknown for value, unknown in expansion.unknowns[self.start].items()}
        results = {point: results[point] for point in sorted(results, key=order)}
        kept = list(results.values())
        numbers = {unknown: number for number, unknown in enumerate(kept)}
        written = System()
        for unknown in kept:
            total: dict[tuple[int, ...], Any] = {}
            for weight, factors in system.equations[unknown]:
                factors = tuple(
                    x for x in factors if system.equations[x] != [(ONE, ())] or meanings[x][0] in unfinished
                )
                for x in factors:
                    if numbers.setdefault(x, len(kept)) == len(kept):
                        kept.append(x)
                factors = tuple(sorted(numbers[x] for x in factors))
                total[factors] = total.get(factors, 0) + weight
            written.unknown(*((total[factors], factors) for factors in sorted(total, key=lambda f: (len(f), f))))
        if self.is_ground and is_stochastic(self.program):
            groups = ([numbers[x] for x in values.values() if x in numbers] for values in expansion.unknowns.values())
            written.subprobabilities += filter(None, groups)
        unknowns = [
            Unknown(self.names.call(call), self.names.value(value), call not in unfinished)
            for call, value in map(meanings.__getitem__, kept)
        ]
        results = {point: numbers[unknown] for point, unknown in results.items()}
        return Equations(written, unknowns, results, not unfinished, expansion, kept)


def _called(program: c.Core) -> c.Core:
    """A program that returns a function value, as the program that goes on to call it on new variables."""
    body, type, variables = program.main.body, program.main.type, list(program.variables)
    wanted = len(domains(program))
    if wanted == len(c.signature(whole_type(program))[0]):
        return program
    while len(variables) < wanted:
        if isinstance(type, F) and isinstance(type.value, U):
            function = c.Variable("f", type.value)
            body, type = c.Bind(function, body, c.Force(function)), type.value.computation
        assert isinstance(type, Arrow)
        variables.append(c.Variable("_", type.domain))
        body, type = c.Apply(body, variables[-1]), type.codomain
    return replace(program, variables=tuple(variables), main=c.Definition("main", type, body))


class _Names:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.calls: dict[State, str] = {}
        self.taken: Counter[str] = Counter()
        # For each generic argument, the value that each of its entries weighs.
        self.arguments: dict[str, dict[Weight, str]] = {}

    def call(self, state: State) -> str:
        """Different calls that would read the same are told apart by a number."""
        if state not in self.calls:
            text = abridged(self._applied(state, _DEEPEST_SHOWN), 120)
            self.taken[text] += 1
            self.calls[state] = text if self.taken[text] == 1 else f"{text} #{self.taken[text]}"
        return self.calls[state]

    def _applied(self, state: State, depth: int) -> str:
        site = self.machine.site_of[state[0]]
        values = dict(zip(site.variables, state[1:], strict=False))
        parameters = site.procedure.parameters if len(values) == len(site.variables) else ()
        arguments = [self.value(values.pop(x), depth - 1) if x in values else "_" for x in parameters]
        context = [f"{x.name.partition('#')[0]} = {self.value(value, depth - 1)}" for x, value in values.items()]
        name = (site.procedure.name or "λ").partition("#")[0]
        return " ".join([name, *arguments]) + (f" where {', '.join(context)}" if context else "")

    def vector(self, vector: Vector, depth: int = _DEEPEST_SHOWN) -> str:
        entries = [(weight, self.value(state[1], depth - 1)) for state, weight in vector.moves]
        for name, generic in self.arguments.items():
            if len(entries) == len(generic) and dict(entries) == generic:
                return name
        return "{" + ", ".join(f"{value}: {weight}" for weight, value in entries) + "}"

    def value(self, value: Any, depth: int = _DEEPEST_SHOWN) -> str:
        if isinstance(value, Tail):
            return f"≥{value.bound}"
        if not isinstance(value, Cell):
            text = str(value) if isinstance(value, RationalFunction) else show_point(value)
            return f"({text})" if " " in text else text
        head, *parts = value.parts
        if depth <= 0:
            return "…"
        if head is RETURN:
            return self.value(parts[0], depth)
        if isinstance(head, Vector):
            return self.vector(head, depth)
        if not isinstance(head, str):
            text = self._applied(value.parts, depth)
            return f"({text})" if " " in text else text
        fields = f"({', '.join(self.value(part, depth - 1) for part in parts)})" if parts else ""
        return fields if head == c.PAIR else head + fields
