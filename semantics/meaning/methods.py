"""Which method solves a closed ground computation."""

import math
from dataclasses import replace
from functools import cached_property

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.table import Table
from pcoh.algebra.collector import no_collection
from pcoh.algebra.numbers import NoClosedForm
from pcoh.algebra.rational import sign
from pcoh.errors import PcohError
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Machine
from pcoh.semantics.meaning.ground import Ground, explained
from pcoh.semantics.meaning.values import Points
from pcoh.semantics.syntax.types import NAT
from pcoh.semantics.unbounded.flow import Flow
lazy from pcoh.algebra.chains.enclose import enclose
lazy from pcoh.semantics.continuous.meaning import continuous_meaning
lazy from pcoh.semantics.unbounded.counted import Counted, Listed
lazy from pcoh.semantics.unbounded.grammar import Node
lazy from pcoh.semantics.unbounded.meaning import Unbounded
lazy from pcoh.semantics.unbounded.search import Search
lazy from pcoh.semantics.unbounded.tally import Tally

_FIRST_TURN = 2000
# The symbolic search gets a fraction of the plain table's work: the larger if the program counts, or in the end.
_LARGE_SHARE = 8
_SMALL_SHARE = 32
# A state that finds the meaning of a thunk is visited once, while one of an enclosure is solved again in every round.
_THUNK_SHARE = 128
# A tally that is all but sure to close gets this many turns for one.
_BOUNDED_TURNS = 64


def is_stochastic(program: c.Core) -> bool:
    """Whether the moves of each state are proved to weigh at most 1."""
    return not any(map(_may_gain, program.effects))


def _may_gain(effect: c.Effect) -> bool:
    match effect:
        case c.Effect("weigh", (c.Constant(weights),)):
            total = sum(weights, fmpq())
            return sign(1 - total) not in (0, 1)
    return effect.name == "score"


def ground_meaning(program: c.Core, budget: Budget, enclosing: bool = True) -> Ground:
    """Without `enclosing`, a program that no exact method closes raises Exhausted."""
    if program.is_continuous:
        return continuous_meaning(program, budget, enclosing)
    stochastic = is_stochastic(program)
    with explained(enclosing):
        try:
            with no_collection(), Machine(flatten(program)) as machine:
                return _exactly(program, machine, budget, enclosing)
        except Exhausted as stop:
            if not enclosing or isinstance(stop, NoClosedForm):
                raise
            reason = f"{stop}; a larger --budget or more --digits narrows the bounds"
        machine = Machine(flatten(program))
        ground = Ground(
            by_point(enclose(machine.start(), budget, reason, stochastic, lambda: machine.work // _THUNK_SHARE))
        )
    ground.method = "The heaviest states were explored, and the weight of the runs that leave them widens the bounds."
    return ground


def _exactly(program: c.Core, machine: Machine, budget: Budget, explains: bool) -> Ground:
    """The methods take turns, each twice as long as the last, until one of them closes."""
    stochastic = is_stochastic(program)
    table, symbolic = machine.table(machine.first()), _Symbolic(program, machine, budget)
    tallying = _Tallying(table, symbolic)
    states, reason = min(_FIRST_TURN, budget.states), ""
    summarised: Listed | None = None
    while True:
        try:
            share = states // _SMALL_SHARE if tallying.tally else min(states, budget.states - symbolic.borrowed)
            if not reason and table.explore(share, counts=tallying.stopped or bool(tallying.tally)):
                return Ground(by_point(table.solve(budget.digits, stochastic)))
        except NoClosedForm:
            raise
        except Exhausted as stop:
            reason = str(stop)
        if tallying.is_due:
            if counted := tallying.turn(states, stochastic, explains):
                if not counted.is_bulky():
                    return counted
                summarised = counted
            if tallying.stopped:
                continue
        if not summarised and (root := symbolic.turn(states, table.recursive, bool(tallying.tally))):
            summarised, symbolic.borrowed = Unbounded(symbolic.search, root, budget, stochastic, explains), 0
            if not summarised.is_bulky():
                return summarised
        if states == budget.states:
            if summarised:
                return summarised
            reason = reason or f"the program does not close within {states:,} states"
            raise Exhausted(f"{reason}, and {symbolic.reason}" if symbolic.reason else reason)
        states = min(2 * states, budget.states)


class _Tallying:
    """The turns of the tally, which takes over from a plain table that is counting, or that has an accumulator."""

    def __init__(self, table: Table, symbolic: _Symbolic) -> None:
        self.table = table
        self.symbolic = symbolic
        self.machine = symbolic.machine
        self.stopped = self.machine.main.result != NAT
        self.tally: Tally | None = None

    @property
    def is_due(self) -> bool:
        return not self.stopped and bool(self.table.counting or self.accumulates)

    @cached_property
    def accumulates(self) -> bool:
        sites = self.machine.sites
        return any(not sites.is_deterministic(procedure) for procedure, _ in sites.accumulators)

    def turn(self, states: int, stochastic: bool, explains: bool) -> Counted | None:
        budget, tally = self.symbolic.budget, self.tally or Tally(self.machine)
        most, self.tally, self.stopped = budget.states // 2, None, True
        try:
            counting = tally.explore(min(2 * states, most))
            if not counting and not self._grows():
                counting = tally.explore(min(_BOUNDED_TURNS * states, most))
        except Exhausted, PcohError:
            # The tally runs the rest of a sum even if the call before it never returns, so an error may not be real.
            return None
        if not counting and max(tally.work, states) <= most:
            self.tally, self.stopped = tally, False
        # A count that turns out to be bounded is no reason to leave the table.
        if not counting or (self.table.counting and counting.degree() < math.inf):
            return None
        return Counted(replace(counting, stochastic=stochastic), budget, explains)

    def _grows(self) -> bool:
        """Whether the arguments of the counting call may grow, so that the symbolic search may be needed."""
        site = self.machine.site_of.get(self.table.counting[0]) if self.table.counting else None
        return site is None or any(self.symbolic.flow.slots[variable].growing for variable in site.variables)


class _Symbolic:
    """The turns of the symbolic search, which is not even loaded for a program whose values cannot grow."""

    def __init__(self, program: c.Core, machine: Machine, budget: Budget) -> None:
        self.program = program
        self.machine = machine
        self.budget = budget
        self.reason = ""
        self.stopped = False
        # The states that it has taken from the plain table.
        self.borrowed = 0

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.machine.main, self.machine.sites.liveness, self.program.datatypes)

    @cached_property
    def search(self) -> Search:
        return Search(self.program)

    def turn(self, states: int, recursive: bool, tallied: bool) -> Node | None:
        """Goes on for its share of the `states` that the plain table has had, which may have met `recursive` calls."""
        if self.stopped or not self.flow.grows:
            return None
        share = states // (_LARGE_SHARE if self.flow.counts or states == self.budget.states else _SMALL_SHARE)
        share = states // 2 if tallied else share
        # A count that goes round a cycle of calls all but proves that the plain table is infinite.
        borrows = self.flow.counts and recursive and not tallied and states > _FIRST_TURN
        try:
            self.reason = "no finite summary of its counters and stacks was found"
            share = self.budget.states // 2 if borrows else max(share, min(states, 2 * _FIRST_TURN))
            return self.search.explore(self.search.start, share)
        except Exhausted as stop:
            self.stopped, self.reason = True, str(stop)
            return None
        finally:
            self.borrowed = min(self.search.work, self.budget.states // 2) if borrows else 0


def by_point(distribution: Distribution) -> Distribution:
    points = Points()
    return replace(distribution, outcomes={points.of(value): n for value, n in distribution.outcomes.items()})
