"""The equations of a chain as they are written by hand: one unknown for each named call and each of its values.

This is the slow, obvious counterpart of `table`. Nothing is solved on the way, and a call is expanded again whenever
something that it calls gains a value.
"""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, State
from pcoh.algebra.components import components
from pcoh.algebra.rational import Weight
from pcoh.algebra.system import System
from pcoh.trampoline import Recursion, run

# For each product of unknowns, in order and with repeats, its coefficient.
type Polynomial = dict[tuple[int, ...], Weight]


class Expansion:
    """Every cycle must pass through a named state. `meanings` has the call and the value of each unknown."""

    def __init__(self, start: State, is_named: Callable[[State], bool], work: int) -> None:
        self.is_named, self.work = is_named, work
        self.meanings: list[tuple[State, Any]] = []
        self.unknowns: dict[State, dict[Any, int]] = {start: {}}
        self.callers: dict[State, dict[State, None]] = {start: {}}
        self.pending: OrderedDict[State, None] = OrderedDict({start: None})
        self.current = start
        self.known: dict[State, dict[Any, Polynomial]] = {}
        self.vectors: dict[State, dict[Any, Polynomial]] = {}

    def expand(self) -> None:
        """Raises Exhausted, and then leaves a part of the system."""
        while self.pending:
            call = self.current = next(iter(self.pending))
            self.known = {}
            self.vectors[call] = run(self.moves(call))
            del self.pending[call]
            new = [value for value in self.vectors[call] if value not in self.unknowns[call]]
            for value in new:
                self.unknowns[call][value] = len(self.meanings)
                self.meanings.append((call, value))
            if new:
                self.pending.update(self.callers[call])

    def system(self) -> System:
        return System([[(w, xs) for xs, w in self.vectors[call][value].items()] for call, value in self.meanings])

    def unfinished(self) -> set[State]:
        """The calls that may have more values, and more terms in their equations, than have been found."""
        return {call for part in components(self.pending, self.callers.__getitem__) for call in part}

    def vector(self, state: State) -> Recursion[dict[Any, Polynomial]]:
        if state[0] is not RETURN and state[0] is not CALL and self.is_named(state):
            if state not in self.unknowns:
                self.unknowns[state], self.callers[state] = {}, {}
                self.pending[state] = None
            self.callers[state][self.current] = None
            return {value: {(unknown,): ONE} for value, unknown in self.unknowns[state].items()}
        if state[0] is RETURN:
            return {state[1]: {(): ONE}}
        if state not in self.known:
            self.known[state] = yield self.moves(state)
        return self.known[state]

    def moves(self, state: State) -> Recursion[dict[Any, Polynomial]]:
        self._spend(1)
        if state[0] is CALL:
            called = yield self.vector(state[1])
            moves = [((*state[2], value), polynomial) for value, polynomial in called.items()]
        else:
            moves = [(target, {(): weight}) for target, weight in state[0](state)]
        self._spend(len(moves) // 4)
        total: dict[Any, Polynomial] = {}
        for target, first in moves:
            for value, second in (yield self.vector(target)).items():
                self._add_product(total.setdefault(value, {}), first, second)
        return total

    def _add_product(self, total: Polynomial, first: Polynomial, second: Polynomial) -> None:
        self._spend(len(first) * len(second))
        for a, x in first.items():
            for b, y in second.items():
                factors = tuple(sorted(a + b))
                weight = total[factors] = total.get(factors, 0) + x * y
                self._spend((weight.height_bits() >> 9) + (len(factors) >> 4))

    def _spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise Exhausted("there are too many equations to write out, or infinitely many")
