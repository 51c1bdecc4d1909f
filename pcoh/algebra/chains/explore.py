"""The heaviest part of a recursive Markov chain, as equations.

Each callee is explored once, whoever calls it. A *visit* is a state inside one callee, and its unknown is the total
weight of the paths to it from that callee's start. The visits that have not been followed are the frontier.
"""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from math import inf, log2
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State, length
from pcoh.algebra.rational import RationalFunction, Weight
from pcoh.algebra.system import Monomial, System
from pcoh.errors import PcohError

OLDEST_EVERY = 8  # one turn in so many goes to the oldest visit, so that an endless heavy path starves no other
OPENING = 5  # a new callee counts as 2^this times lighter: a call tells nothing until it returns, so finish those begun
WIDEST = 512  # moves that are taken at once
DEAR = 16  # a visit that would take more than this part of all the work so far waits for the others
# A weight of 2⁻ⁿ takes n bits to write. Outcomes that are FAINT bits lighter than the cut have this many bits in all:
FAINT, ROOM, ROOM_PER_WORK = 64, 1 << 20, 32


@dataclass(eq=False, slots=True)
class _Callee:
    depth: float  # −log₂ of the weight with which it is called; this and all such guesses only set the order
    visits: dict[State, int] = field(default_factory=dict)
    callers: list[int] = field(default_factory=list)
    returns: list[int] = field(default_factory=list)


class Exploration:
    """The order of the visits depends on the chain alone. `spent` tells the work that heads have done out of sight."""

    def __init__(self, start: State, spent: Callable[[], int]) -> None:
        self._outcomes: dict[Any, int] = {}
        self.refusal: str | None = None  # what the first head that gave up said
        self.work = 0
        self._spent, self._seen = spent, spent()
        self._root = _Callee(0.0)
        self._callees: dict[State, _Callee] = {}
        self._moves: dict[State, Moves] = {}
        # For each visit:
        self._states: list[State] = []
        self._owners: list[_Callee] = []
        self._equations: list[list[Monomial]] = []
        self._depths: list[float] = []
        self._prices: list[int] = []

        self._frontier: OrderedDict[int, None] = OrderedDict()  # oldest first
        self._refused: list[int] = []
        self._heaviest: list[tuple[float, int, int]] = []
        self._dear: list[tuple[int, int]] = []
        self._new: list[int] = []
        self._turns = 0
        self._reach(self._root, start, (ONE, ()), 0.0)

    @property
    def finished(self) -> bool:
        return not self._frontier

    def advance(self, work: int) -> None:
        """Follows visits until that much work has been done in all."""
        while self._frontier and self.work < work:
            visit = self._next()
            del self._frontier[visit]
            before, self._new = self.work, []
            self._follow(visit)
            seen, self._seen = self._seen, self._spent()
            self.work += 1 + self._seen - seen
            for new in self._new:
                self._prices[new] += (self.work - before) // len(self._new)
        self._weigh()

    def system(self, stochastic: bool) -> tuple[System, dict[Any, int], int | None]:
        """The equations so far, the unknown of each outcome, and that of the runs that are cut, if any are."""
        system = System(list(self._equations))
        cut: dict[_Callee, int] = {}
        faint = self._faint()
        outcomes = {value: visit for value, visit in self._outcomes.items() if visit not in faint}
        pending = [(visit, (visit,)) for visit in (*self._frontier, *self._refused, *faint)]
        for visit, factors in pending:
            owner = self._owners[visit]
            if owner not in cut:
                cut[owner] = system.unknown()
                pending += [(caller, (caller, cut[owner])) for caller in owner.callers]  # type: ignore[misc]
            system.add(cut[owner], [(ONE, factors)])
        if stochastic:
            for callee in (self._root, *self._callees.values()):
                ends = [*(outcomes.values() if callee is self._root else callee.returns)]
                system.subprobabilities.append([*ends, cut[callee]] if callee in cut else ends)
        return system, outcomes, cut.get(self._root)

    def _faint(self) -> set[int]:
        """The outcomes that count as cut for now, as their bounds would be very long and narrow next to nothing."""
        depths, room, faint = self._depths, ROOM + ROOM_PER_WORK * self.work, set()
        cut = min((self._owners[v].depth + depths[v] for v in (*self._frontier, *self._refused)), default=inf)
        for visit in sorted(self._outcomes.values(), key=depths.__getitem__):
            if depths[visit] > cut + FAINT and (room := room - int(depths[visit])) < 0:
                faint.add(visit)
        return faint

    def _next(self) -> int:
        self._turns += 1
        while self._dear and (self._dear[0][0] * DEAR <= self.work or not self._heaviest):
            visit = heappop(self._dear)[1]
            if visit in self._frontier:
                return visit
        if self._turns % OLDEST_EVERY == 0:
            visit = next(iter(self._frontier))
            self._frontier.move_to_end(visit)
            if self._ready(visit):
                return visit
        while self._heaviest:
            visit = heappop(self._heaviest)[2]
            if self._ready(visit):
                return visit
        return self._next()

    def _ready(self, visit: int) -> bool:
        if visit not in self._frontier:
            return False
        price = self._prices[visit]
        if price > DEAR and price * DEAR > self.work:
            heappush(self._dear, (price, visit))
            return False
        return True

    def _follow(self, visit: int) -> None:
        state, owner, depth = self._states[visit], self._owners[visit], self._depths[visit]
        if state[0] is RETURN:
            owner.returns.append(visit)
            for caller in owner.callers:
                self._resume(caller, visit)
        elif state[0] is CALL:
            callee = self._callees.get(state[1])
            if callee is None:
                callee = self._callees[state[1]] = _Callee(owner.depth + depth)
                self._reach(callee, state[1], (ONE, ()), 0.0)
            callee.callers.append(visit)
            for end in callee.returns:
                self._resume(visit, end)
        else:
            try:
                moves = self._moves_from(state)
            except Exhausted as stop:
                self._refused.append(visit)
                self.refusal = self.refusal or str(stop)
                return
            if len(moves) == 1 and moves[0][1] == ONE and moves[0][0] not in owner.visits:
                # The two states have one future, so they can share an unknown.
                self._states[visit], owner.visits[moves[0][0]] = moves[0][0], visit
                self._enter(visit)
                return
            for target, weight in moves:
                self.work += weight.height_bits() >> 11
                self._reach(owner, target, (weight, (visit,)), depth + _depth(weight))

    def _moves_from(self, state: State) -> Moves:
        moves = self._moves.get(state)
        if moves is None:
            moves = state[0](state)
            for _, weight in moves:
                require_numeric(weight)
            if len(moves) > WIDEST:
                self.work += len(moves) >> 4
                moves = _in_turns(moves)
            self._moves[state] = moves
        return moves

    def _resume(self, caller: int, end: int) -> None:
        state = (*self._states[caller][2], self._states[end][1])
        # One path says too little of a long chain of calls, whose paths merge: a call's first value counts as certain.
        depth = 0.0 if end == self._owners[end].returns[0] else self._depths[end]
        self._reach(self._owners[caller], state, (ONE, (caller, end)), self._depths[caller] + depth)

    def _reach(self, owner: _Callee, state: State, way: Monomial, depth: float) -> None:
        visit = owner.visits.setdefault(state, len(self._states))
        self.work += 1
        if visit < len(self._states):
            self._equations[visit].append(way)
            return
        self._states.append(state)
        self._owners.append(owner)
        self._equations.append([way])
        self._depths.append(depth)
        self._prices.append(0)
        self._enter(visit)

    def _enter(self, visit: int) -> None:
        state = self._states[visit]
        size = length(state) >> 11
        self._prices[visit] = size + (size * size >> 5)  # long numbers are multiplied, too
        self.work += self._prices[visit]
        self._new.append(visit)
        if self._owners[visit] is self._root and state[0] is RETURN:
            self._outcomes[state[1]] = visit
        else:
            self._frontier[visit] = None
            heappush(self._heaviest, self._place(visit))

    def _place(self, visit: int) -> tuple[float, int, int]:
        state = self._states[visit]
        opens = state[0] is CALL and state[1] not in self._callees
        return self._owners[visit].depth + self._depths[visit] + OPENING * opens, self._turns, visit

    def _weigh(self) -> None:
        """A visit is first weighed by the one path that found it. This adds the paths that were found later."""
        depths = self._depths
        for visit, ways in enumerate(self._equations):
            total = inf
            for weight, factors in ways:
                depth = 0.0 if weight is ONE else _depth(weight)
                for factor in factors:
                    depth += depths[factor]
                total = depth if total is inf else min(total, depth) - log2(1 + 2.0 ** -abs(total - depth))
            depths[visit] = min(max(total, 0.0), 1e100)
        for callee in self._callees.values():
            callee.depth = min(self._owners[caller].depth + depths[caller] for caller in callee.callers)
        self._heaviest = [self._place(visit) for visit in self._frontier]
        heapify(self._heaviest)


def require_numeric(weight: Weight) -> fmpq:
    if isinstance(weight, RationalFunction):
        names = ", ".join(symbol.name for symbol in weight.symbols)
        raise PcohError(
            f"no exact answer was found within the budget, and bounds cannot depend on {names}; "
            "give the parameters values with --set"
        )
    return weight


def _depth(weight: Any) -> float:
    return max(log2(int(weight.q)) - log2(int(weight.p)), 0.0)


def _in_turns(moves: Moves) -> Moves:
    """The same moves, a few at a time: the last of each batch leads to the next, with all the weight that is left."""
    rest: Moves = ()
    left: Any = fmpq()
    for first in reversed(range(0, len(moves), WIDEST - 1)):
        batch = list(moves[first : first + WIDEST - 1])
        if rest:
            batch.append(((lambda _, later=rest, total=left: [(s, w / total) for s, w in later],), left))
        rest, left = batch, sum(weight for _, weight in batch)
    return rest
