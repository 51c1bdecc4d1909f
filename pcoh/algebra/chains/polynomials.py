"""The equations of a chain as they are written by hand: one unknown for each named call and each of its values.

This is the slow, obvious counterpart of `table`. Nothing is solved on the way, and a call is expanded again whenever
something that it calls gains a value.
"""

from collections import deque
from collections.abc import Callable
from typing import Any, TypeAlias

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, State
from pcoh.algebra.rational import Weight
from pcoh.algebra.system import System
from pcoh.trampoline import Recursion, run

# For each product of unknowns, in order and with repeats, its coefficient.
Polynomial: TypeAlias = dict[tuple[int, ...], Weight]


def polynomials(start: State, is_named: Callable[[State], bool], work: int) -> tuple[System, list[tuple[State, Any]]]:
    """The system, and the call and value of each unknown. Every cycle must pass through a named state."""
    return _Expansion(start, is_named, work).system()


class _Expansion:
    def __init__(self, start: State, is_named: Callable[[State], bool], work: int) -> None:
        self.is_named, self.work = is_named, work
        self.meanings: list[tuple[State, Any]] = []
        self.unknowns: dict[State, dict[Any, int]] = {start: {}}
        self.callers: dict[State, dict[State, None]] = {start: {}}
        self.pending = deque([start])
        self.current = start
        self.known: dict[State, dict[Any, Polynomial]] = {}

    def system(self) -> tuple[System, list[tuple[State, Any]]]:
        vectors: dict[State, dict[Any, Polynomial]] = {}
        while self.pending:
            call = self.current = self.pending.popleft()
            self.known = {}
            vectors[call] = run(self.moves(call))
            new = [value for value in vectors[call] if value not in self.unknowns[call]]
            for value in new:
                self.unknowns[call][value] = len(self.meanings)
                self.meanings.append((call, value))
            if new:
                self.pending += (caller for caller in self.callers[call] if caller not in self.pending)
        equations = [[(w, factors) for factors, w in vectors[call][value].items()] for call, value in self.meanings]
        return System(equations), self.meanings

    def vector(self, state: State) -> Recursion[dict[Any, Polynomial]]:
        if state[0] is not RETURN and state[0] is not CALL and self.is_named(state):
            if state not in self.unknowns:
                self.unknowns[state], self.callers[state] = {}, {}
                self.pending.append(state)
            self.callers[state][self.current] = None
            return {value: {(unknown,): ONE} for value, unknown in self.unknowns[state].items()}
        if state[0] is RETURN:
            return {state[1]: {(): ONE}}
        if state not in self.known:
            self.known[state] = yield self.moves(state)
        return self.known[state]

    def moves(self, state: State) -> Recursion[dict[Any, Polynomial]]:
        if state[0] is CALL:
            called = yield self.vector(state[1])
            moves = [((*state[2], value), polynomial) for value, polynomial in called.items()]
        else:
            moves = [(target, {(): weight}) for target, weight in state[0](state)]
        total: dict[Any, Polynomial] = {}
        for target, first in moves:
            for value, second in (yield self.vector(target)).items():
                self._add_product(total.setdefault(value, {}), first, second)
        self._spend(1)
        return total

    def _add_product(self, total: Polynomial, first: Polynomial, second: Polynomial) -> None:
        self._spend(len(first) * len(second))
        for a, x in first.items():
            for b, y in second.items():
                factors = tuple(sorted(a + b))
                total[factors] = total.get(factors, 0) + x * y

    def _spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise Exhausted("there are too many equations to write out, or infinitely many")
