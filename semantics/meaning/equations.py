"""The equations of a program, with unknowns named after its definitions and fixpoints."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from pcoh.algebra.budget import Budget
from pcoh.algebra.chains.polynomials import polynomials
from pcoh.algebra.chains.states import ONE, RETURN, State
from pcoh.algebra.system import System
from pcoh.errors import abridged
from pcoh.model.points import Point, show_point
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.flat import Procedure
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Cell, Machine, Vector
from pcoh.semantics.meaning.application import returns_ground, whole_type
from pcoh.semantics.meaning.closed_form import Tail, generic_machine
from pcoh.semantics.meaning.values import Points

# A step of this expansion costs about as much as this many states of a table.
_COST = 5
_DEEPEST_SHOWN = 6


@dataclass(frozen=True)
class Unknown:
    """The weight with which `call`, a use of `procedure`, returns `value`."""

    call: str
    value: str
    procedure: Procedure

    def __str__(self) -> str:
        return f"⟦{self.call}⟧[{self.value}]"


@dataclass(frozen=True)
class Equations:
    """⟦M⟧ at each of `results` is that unknown's value in the least solution of `system`. All others are 0."""

    system: System
    unknowns: list[Unknown]
    results: dict[Point, int]


def equations(program: c.Core, budget: Budget) -> Equations:
    """For a function of ground arguments, those on generic arguments. Raises Exhausted."""
    is_ground = returns_ground(whole_type(program), program)
    machine = Machine(flatten(program)) if is_ground else generic_machine(program, budget)

    def is_named(state: State) -> bool:
        site = machine.site_of.get(state[0])
        return site is not None and site.is_entry and site.procedure.name is not None

    start = machine.start()
    # A `main` that only names another call adds nothing.
    if len(moves := start[0](start)) == 1 and moves[0][1] == ONE and is_named(moves[0][0]):
        start = moves[0][0]
    system, meanings = polynomials(start, is_named, budget.states // _COST)
    points, names = Points(), _Names(machine)
    results = {points.of(value): unknown for unknown, (call, value) in enumerate(meanings) if call == start}
    # Calls in the order that they are met from the top, and no unknown that is simply 1 or is never needed.
    kept = list(results.values())
    numbers = {unknown: number for number, unknown in enumerate(kept)}
    written = System()
    for unknown in kept:
        total: dict[tuple[int, ...], Any] = {}
        for weight, factors in system.equations[unknown]:
            factors = tuple(x for x in factors if system.equations[x] != [(ONE, ())])
            for x in factors:
                if numbers.setdefault(x, len(kept)) == len(kept):
                    kept.append(x)
            factors = tuple(sorted(numbers[x] for x in factors))
            total[factors] = total.get(factors, 0) + weight
        written.unknown(*((total[factors], factors) for factors in sorted(total, key=lambda f: (len(f), f))))
    unknowns = [
        Unknown(names.call(call), names.value(value), machine.site_of[call[0]].procedure)
        for call, value in map(meanings.__getitem__, kept)
    ]
    return Equations(written, unknowns, {point: numbers[unknown] for point, unknown in results.items()})


class _Names:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.calls: dict[State, str] = {}
        self.taken: Counter[str] = Counter()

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

    def value(self, value: Any, depth: int = _DEEPEST_SHOWN) -> str:
        if isinstance(value, Tail):
            return f"≥{value.bound}"
        if not isinstance(value, Cell):
            text = show_point(value)
            return f"({text})" if " " in text else text
        head, *parts = value.parts
        if depth <= 0:
            return "…"
        if head is RETURN:
            return self.value(parts[0], depth)
        if isinstance(head, Vector):
            return "{" + ", ".join(f"{self.value(state[1], depth - 1)}: {w}" for state, w in head.moves) + "}"
        if not isinstance(head, str):
            text = self._applied(value.parts, depth)
            return f"({text})" if " " in text else text
        fields = f"({', '.join(self.value(part, depth - 1) for part in parts)})" if parts else ""
        return fields if head == c.PAIR else head + fields
