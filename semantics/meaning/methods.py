"""Which method solves a closed ground computation."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.numbers import NoClosedForm
from pcoh.algebra.rational import sign
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Machine
from pcoh.semantics.meaning.ground import Ground, explained
from pcoh.semantics.meaning.values import Points
from pcoh.semantics.unbounded.flow import Flow

if TYPE_CHECKING:
    from pcoh.semantics.unbounded.search import Search

_FIRST_TURN = 2000
# Unless the program looks like a count, the symbolic search gets this fraction of the plain table's work; and when the
# plain table has failed, this fraction of the budget.
_SMALL_SHARE = 16
_LAST_SHARE = 3


def is_stochastic(program: c.Core) -> bool:
    """Whether the moves of each state are proved to weigh at most 1."""
    return not any(map(_may_gain, program.effects))


def _may_gain(effect: c.Effect) -> bool:
    match effect:
        case c.Effect("weigh", (c.Constant(weights),)):
            total = sum(weights, fmpq())
            return sign(1 - total) not in (0, 1)
    return effect.name == "score"


def is_continuous(program: c.Core) -> bool:
    return any(effect.name not in ("flip", "rand", "weigh", "score") for effect in program.effects)


def ground_meaning(program: c.Core, budget: Budget, enclosing: bool = True) -> Ground:
    """Without `enclosing`, a program that no exact method closes raises Exhausted."""
    if is_continuous(program):
        from pcoh.semantics.continuous.meaning import continuous_meaning

        return continuous_meaning(program, budget, enclosing)
    stochastic = is_stochastic(program)
    with explained(enclosing):
        try:
            return _exactly(program, budget, stochastic, enclosing)
        except Exhausted as stop:
            if not enclosing or isinstance(stop, NoClosedForm):
                raise
            reason = f"{stop}; a larger --budget or more --digits narrows the bounds"
        from pcoh.algebra.chains.enclose import enclose

        machine = Machine(flatten(program))
        ground = Ground(by_point(enclose(machine.start(), budget, reason, stochastic, lambda: machine.work)))
    ground.method = "The heaviest states were explored, and the weight of the runs that leave them widens the bounds."
    return ground


def _exactly(program: c.Core, budget: Budget, stochastic: bool, explains: bool) -> Ground:
    """The plain table and the symbolic search take turns, each twice as long as the last, until one of them closes."""
    machine = Machine(flatten(program))
    table = machine.table(machine.start())
    symbolic = _Symbolic(program, machine, budget)
    states, reason = min(_FIRST_TURN, budget.states), ""
    while True:
        try:
            if not reason and table.explore(states):
                return Ground(by_point(table.solve(budget.digits, stochastic)))
        except Exhausted as stop:
            if isinstance(stop, NoClosedForm):
                raise
            reason = str(stop)
        if ground := symbolic.turn(states, table.recursive, stochastic, explains):
            return ground
        if states == budget.states:
            raise Exhausted((reason or table.reason(states)) + symbolic.reason)
        states = min(2 * states, budget.states)


class _Symbolic:
    """The symbolic search, which is not even loaded for a program whose values cannot grow."""

    def __init__(self, program: c.Core, machine: Machine, budget: Budget) -> None:
        self.program = program
        self.machine = machine
        self.budget = budget
        self.reason = ""
        self.stopped = False

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.machine.main, self.machine.sites.liveness, self.program.datatypes)

    @cached_property
    def search(self) -> "Search":
        from pcoh.semantics.unbounded.search import Search

        return Search(self.program)

    def turn(self, states: int, recursive: bool, stochastic: bool, explains: bool) -> Ground | None:
        """Goes on for its share of the `states` that the plain table has had, which may have met `recursive` calls."""
        if self.stopped or not self.flow.grows:
            return None
        most = self.budget.states // _LAST_SHARE
        share = states if self.flow.counts else states // _SMALL_SHARE
        if states == self.budget.states or (self.flow.counts and recursive and self.search.work):
            share = most
        self.reason = ", and no summary of its counters and stacks was found"
        try:
            root = self.search.explore(self.search.start, max(min(share, most), min(states, _FIRST_TURN)))
        except Exhausted as stop:
            self.stopped, self.reason = True, f", and {stop}"
            return None
        if root is None:
            return None
        from pcoh.semantics.unbounded.meaning import Unbounded

        return Unbounded(self.search, root, self.budget, stochastic, explains)


def by_point(distribution: Distribution) -> Distribution:
    points = Points()
    return replace(distribution, outcomes={points.of(value): n for value, n in distribution.outcomes.items()})
