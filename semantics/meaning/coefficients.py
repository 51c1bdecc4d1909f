"""Single entries of the matrix of a term, at any order.

The entry at ([a₁ … aₖ], b) is the coefficient of t₁ ⋯ tₖ in the term applied to Σ tᵢ·e(aᵢ). So the argument is a *pool*
that holds those points: each use takes one out and plays it, and only the runs that empty the pool count. Playing a
point of a function type tests its arguments against their own points in turn, with pools of their own.

What is left in the pools is threaded through the chain as part of each state and of each returned value, so weights
stay plain numbers.
"""

from dataclasses import dataclass
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.algebra.chains.table import Table
from pcoh.algebra.numbers import Number
from pcoh.model.points import Arrow as ArrowPoint
from pcoh.model.points import Interval, Multiset, Point
from pcoh.semantics.compiler import core as c
from pcoh.semantics.compiler.flatten import flatten
from pcoh.semantics.compiler.machine import Machine
from pcoh.semantics.meaning.application import whole_type
from pcoh.semantics.meaning.values import Points, parts
from pcoh.semantics.syntax.types import REAL, Arrow, F, Type, U, unfold
from pcoh.trampoline import Recursion, run

# Each state here wraps one of the machine, and costs about this many of them.
_COST = 4


@dataclass(frozen=True, eq=False)
class _Pool:
    points: tuple[Point, ...]
    type: Type


# The pools in use, oldest first, each with how many of each of its points are left.
type Pools = tuple[tuple[_Pool, tuple[int, ...]], ...]
# A thunk as the start of a state, with a point and the type to test it against.
type Test = tuple[State, Point, Type]


def _play(state: State) -> Moves:
    """The head of the thunk of a pool. Only a state that knows the pools can run it."""
    raise Exhausted("an argument is needed")


class Coefficients:
    def __init__(self, program: c.Core) -> None:
        self.program = program
        self.main = flatten(program)
        self.machine = Machine(self.main)
        self.type = whole_type(program)
        self._pools: dict[tuple[Multiset, Type], _Pool] = {}
        # A bound method is a new object each time that it is named.
        self.running, self.resume, self.test, self.check, self.next = (
            self._running,
            self._resume,
            self._test,
            self._check,
            self._next,
        )

    def entry(self, point: Point) -> State:
        """The start of a chain whose mass is the entry at `point`."""
        return (self.test, (self.machine.start(), point, self.type), ())

    def row(self, arguments: tuple[Point, ...]) -> State:
        """The start of a chain that returns the ground results with their entries, given a point for each argument."""
        pools: list[Any] = []
        values = [
            run(self._value(a, type, pools)) for a, type in zip(arguments, c.signature(self.type)[0], strict=True)
        ]
        return (CALL, (self.running, self.machine.start(*values), tuple(pools)), (_emptied,))

    def solve(self, start: State, budget: Budget) -> tuple[Distribution, int]:
        """The distribution of such a chain, and the work that it took. Raises Exhausted."""
        before = self.machine.work
        table = Table(start, overhead=lambda: self.machine.work - before)
        if not table.explore(budget.states // _COST):
            raise Exhausted(table.reason(budget.states))
        return table.solve(budget.digits, stochastic=False), table.work * _COST

    def outcomes(self, arguments: tuple[Point, ...], budget: Budget) -> tuple[dict[Point, Number], int]:
        distribution, work = self.solve(self.row(arguments), budget)
        points = Points()
        return {points.of(value): number for value, number in distribution.outcomes.items()}, work

    def _running(self, state: State) -> Moves:
        _, inner, pools = state
        head = inner[0]
        if head is RETURN:
            return [((RETURN, (inner[1], pools)), ONE)]
        if head is CALL:
            return [((CALL, (self.running, inner[1], pools), (self.resume, inner[2])), ONE)]
        if head is not _play:
            return [((self.running, target, pools), weight) for target, weight in head(inner)]
        _, place, *arguments = inner
        pool, left = pools[place]
        moves = []
        for index, point in enumerate(pool.points):
            tests: list[Test] = []
            type: Any = pool.type
            matches = left[index] > 0
            for argument in arguments:
                assert isinstance(point, ArrowPoint)
                matches = matches and self._matches(argument, point.argument, type.domain, tests)
                point, type = point.result, type.codomain
            if matches:
                taken = (pool, (*left[:index], left[index] - 1, *left[index + 1 :]))
                after = (*pools[:place], taken, *pools[place + 1 :])
                moves.append(((self.next, tuple(tests), (point, type.value), after), ONE))
        return moves

    def _resume(self, state: State) -> Moves:
        _, continuation, (value, pools) = state
        return self._running((self.running, (*continuation, value), pools))

    def _test(self, state: State) -> Moves:
        """Runs a thunk on the arguments of a point. Like the rest of a test, it returns what is left in the pools."""
        _, (thunk, point, type), outer = state
        pools = list(outer)
        while isinstance(type, Arrow):
            thunk = (*thunk, run(self._value(point.argument, type.domain, pools)))
            point, type = point.result, type.codomain
        assert isinstance(type, F)
        return [((CALL, (self.running, thunk, tuple(pools)), (self.check, point, type.value, len(outer))), ONE)]

    def _check(self, state: State) -> Moves:
        _, point, type, height, (value, pools) = state
        tests: list[Test] = []
        return [((self.next, tuple(tests), height, pools), ONE)] if self._matches(value, point, type, tests) else []

    def _next(self, state: State) -> Moves:
        """Runs tests in turn. Then it plays a point; or it closes the pools above a height, which must be empty."""
        _, tests, goal, pools = state
        if tests:
            return [((CALL, (self.test, tests[0], pools), (self.next, tests[1:], goal)), ONE)]
        if isinstance(goal, int):
            return [((RETURN, pools[:goal]), ONE)] if _are_empty(pools[goal:]) else []
        more = list(pools)
        value = run(self._value(goal[0], goal[1], more))
        return [((RETURN, (value, tuple(more))), ONE)]

    def _value(self, point: Any, type: Type, pools: list[Any]) -> Recursion[Any]:
        """The value that plays a point. Each multiset in it opens a pool."""
        if isinstance(shape := unfold(type), U):
            pool = self._pools.setdefault((point, type), _Pool(point.support, shape.computation))
            pools.append((pool, tuple(n for _, n in point.counts)))
            return self.machine.close((_play, len(pools) - 1))
        if compound := parts(point, type, self.program.datatypes):
            fields = []
            for field in compound[1]:
                fields.append((yield self._value(*field, pools)))
            return self.machine.build((compound[0], *fields))
        if isinstance(point, Interval):
            raise Exhausted("an argument is given by its atoms, not by an interval")
        return fmpq(point) if type == REAL else point

    def _matches(self, value: Any, point: Any, type: Type, tests: list[Test]) -> bool:
        """Whether the ground parts of a value are those of a point. Its thunks are added to `tests`."""
        pending = [(value, point, type)]
        while pending:
            value, point, type = pending.pop()
            if isinstance(shape := unfold(type), U):
                tests += ((value.parts, element, shape.computation) for element in point)
            elif compound := parts(point, type, self.program.datatypes):
                if value.parts[0] != compound[0]:
                    return False
                pending += ((part, *field) for part, field in zip(value.parts[1:], compound[1], strict=True))
            elif not _is_at(Points().of(value), point):
                return False
        return True


def _is_at(value: Any, point: Point) -> bool:
    return value in point if isinstance(point, Interval) else bool(value == point)


def _are_empty(pools: Pools) -> bool:
    return not any(any(left) for _, left in pools)


def _emptied(state: State) -> Moves:
    _, (value, pools) = state
    return [((RETURN, value), ONE)] if _are_empty(pools) else []
