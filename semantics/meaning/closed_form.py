"""The analytic function of ground arguments, found by applying the term to vectors of indeterminates.

An argument of type nat has the entries x_0 … x_(k−1), and x_gek for all the others, which the machine runs as one
value "at least k". The cut-off k is the least for which no test tells those others apart.
"""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.table import Table
from pcoh.algebra.rational import RationalFunction, Symbol, Weight
from pcoh.model.analytic.closed import AtLeast, entry_name
from pcoh.model.spaces import Real, leaves
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler import flat as f
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Cell, Machine
from pcoh.semantics.meaning.application import apply, argument_names, returns_ground, space, supplied, whole_type
from pcoh.semantics.meaning.ground import Ground
from pcoh.semantics.meaning.methods import by_point, ground_meaning, is_stochastic
from pcoh.semantics.primitives import OPERATORS
from pcoh.semantics.syntax.types import NAT, F

MOST_ENTRIES = 64
# A state with polynomial weights costs far more than one with rational weights.
_COST = 50


@dataclass(frozen=True)
class Tail:
    """Any natural from `bound` up. It comes from the arguments at `positions`."""

    bound: int
    positions: frozenset[int]


@dataclass(frozen=True)
class Analytic:
    """The result on generic arguments, and for each argument the symbol of each point or tail."""

    result: Ground
    entries: tuple[dict[Any, Symbol], ...]


class _Undecided(Exhausted):
    """A larger cut-off would settle a test."""

    def __init__(self, tail: Tail) -> None:
        super().__init__(f"the result depends on more than {MOST_ENTRIES} entries of an argument")
        self.positions = tail.positions


def closed_form(program: c.Core, budget: Budget) -> Analytic:
    """Raises Exhausted, with the reason, when there is none."""
    budget = replace(budget, states=budget.states // _COST)
    entries = _entries(program, budget)
    applied = apply(program, _generic(entries))
    if not any(isinstance(point, Tail) for argument in entries for point in argument):
        return Analytic(ground_meaning(applied, budget, enclosing=False), tuple(entries))
    distribution = _tabulate(applied, budget).solve(budget.digits, is_stochastic(program))
    return Analytic(Ground(by_point(distribution)), tuple(entries))


def generic_machine(program: c.Core, budget: Budget) -> tuple[Machine, list[dict[Any, Symbol]]]:
    """The machine that runs a function on generic arguments, and the entries of each. Raises Exhausted."""
    entries = _entries(program, replace(budget, states=budget.states // _COST))
    return _TailMachine(flatten(apply(program, _generic(entries)))), entries


def _entries(program: c.Core, budget: Budget) -> list[dict[Any, Symbol]]:
    domains, result = c.signature(whole_type(program))
    sources = [supplied(domain) for domain in domains]
    if not all(returns_ground(type, program) for type in (*sources, result)):
        raise Exhausted("it is not a function from ground arguments to a ground result")
    names = argument_names(program)
    entries: list[dict[Any, Symbol]] = [{} for _ in sources]
    cutoffs = {position: 0 for position, source in enumerate(sources) if source == F(NAT)}
    for position, source in enumerate(sources):
        if position not in cutoffs:
            points = [] if Real in leaves(web := space(source, program)) else list(islice(web.web, MOST_ENTRIES + 1))
            if not 0 < len(points) <= MOST_ENTRIES:
                raise Exhausted(f"the argument {names[position]} has more than {MOST_ENTRIES} entries")
            entries[position] = {a: Symbol(entry_name(names[position], a), "indeterminate") for a in points}
    while cutoffs:
        for position, cutoff in cutoffs.items():
            entries[position] = _natural(names[position], position, cutoff)
        # Numbers find the cut-offs at a fraction of the cost of polynomials.
        vectors = [dict.fromkeys(points, fmpq(1, len(points) + 1)) for points in entries]
        try:
            _tabulate(apply(program, vectors), budget)
            break
        except _Undecided as test:
            for position in test.positions:
                cutoffs[position] += 1
            if sum(cutoffs.values()) >= MOST_ENTRIES:
                raise
            budget = replace(budget, states=budget.states * 15 // 16)
    return entries


def _natural(name: str, position: int, cutoff: int) -> dict[Any, Symbol]:
    entries: dict[Any, Symbol] = {n: Symbol(entry_name(name, n), "indeterminate") for n in range(cutoff)}
    return entries | {Tail(cutoff, frozenset({position})): Symbol(entry_name(name, AtLeast(cutoff)), "indeterminate")}


def _generic(entries: list[dict[Any, Symbol]]) -> list[dict[Any, Weight]]:
    return [{point: RationalFunction.of(symbol) for point, symbol in argument.items()} for argument in entries]


def _tabulate(program: c.Core, budget: Budget) -> Table:
    machine = _TailMachine(flatten(program))
    table = machine.table(machine.start())
    if not table.explore(budget.states):
        raise Exhausted("its equations on a generic argument do not close")
    if any(map(_has_tail, table.values())):
        raise Exhausted("it can return infinitely many values")
    return table


def _has_tail(value: Any) -> bool:
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, Tail):
            return True
        if isinstance(value, Cell) and value not in seen:
            seen.add(value)
            pending += value.parts
    return False


class _TailMachine(Machine):
    """Each rule below holds for every number that a tail stands for."""

    concrete = False

    def operate(self, operation: f.Operation, *values: Any) -> Any:
        tails = [value for value in values if isinstance(value, Tail)]
        if not tails:
            return super().operate(operation, *values)
        name, tail = operation.name, tails[0]
        bounds = [value.bound if isinstance(value, Tail) else value for value in values]
        if name == "multiply" and 0 in values:
            return 0
        rises = name in ("monus", "quotient") and isinstance(values[1], int)
        if rises or name in ("succ", "pred", "add", "multiply", "max"):
            return Tail(OPERATORS[name](*bounds), frozenset().union(*(tail.positions for tail in tails)))
        if len(values) != 2 or len(tails) == 2 or (name == "remainder" and values[0] is tail):
            raise Exhausted("it tells infinitely many values of an argument apart")
        # From `settled` up, the operator no longer depends on the tail.
        constant = values[values[0] is tail]
        results = [OPERATORS[name](*(n if v is tail else v for v in values)) for n in (max(constant, 1), constant + 1)]
        settled = constant if results[0] == results[1] and constant else constant + 1
        if tail.bound < settled:
            raise _Undecided(tail)
        return results[1]

    def perform(self, effect: f.Effect, continuation: tuple[Any, ...], *values: Any) -> Any:
        if any(isinstance(value, Tail) for value in values):
            raise Exhausted("it tells infinitely many values of an argument apart")
        return super().perform(effect, continuation, *values)
