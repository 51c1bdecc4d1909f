"""Evaluation with a table.

Each state that is called gets an entry: the Markov chain of the states that it reaches without returning. Entries are
explored depth first. One that only calls finished entries becomes plain weights at once. One that is on a cycle of
calls, or waits for one that is, stays open: its states become the unknowns of a polynomial system, each standing for
the total weight of the runs from the entry's start to it.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from flint import fmpq, fmpq_poly

from pcoh.algebra.budget import Exhausted, progress
from pcoh.algebra.chains.counts import Counts
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.entries import Entry, write_equations
from pcoh.algebra.chains.runs import Run, can_run
from pcoh.algebra.chains.states import BITS, CALL, ONE, RETURN, STATE, State, length
from pcoh.algebra.collector import no_collection
from pcoh.algebra.linear import Diverges, Unproved, absorb
from pcoh.algebra.numbers import add
from pcoh.algebra.rational import Weight
from pcoh.algebra.system import System
lazy from pcoh.algebra.solve import least_solution

_SOLVING = 6 * STATE
# Most of so many moves lead to new states, which take memory long before they are visited.
_WIDE = 513
_CHECK_EVERY = 64 * STATE
_LONGEST_WEIGHT = 1 << 24
_FEWEST_COUNTS = 8
_SMALL_ENTRY = 16
_TAIL: State = (RETURN,)


type Memo = dict[State, Any]


def tabulate(start: State, states: int) -> Table:
    """The whole table of a chain, if that takes no more than `states` states."""
    table = Table(start)
    if not table.explore(states):
        raise Exhausted(table.reason(states))
    return table


class Table:
    """The head of a continuation may make a promise by an attribute.

    `additive`: it returns its value plus something independent of it. `straight`: its one move returns, with weight 1.
    """

    def __init__(self, start: State, memo: Memo | None = None, overhead: Callable[[], int] = int) -> None:
        self.start = start
        self._overhead = overhead
        # The work so far, and the most that is left of this turn.
        self._work = self._most = 0
        # For each state that was called: its Entry, or once finished its weights, as a dict or as Counts.
        self._memo: Memo = {} if memo is None else memo
        self._stack: list[Entry] = []
        self._woken: deque[Entry] = deque()
        self._open: list[Entry] = []
        # The states of finished entries: one that is met again gets an entry, lest many entries repeat one chain.
        self._met: set[State] = set()
        # The call that is being run, for the entry on top of the stack or as the start.
        self._run: Run | None = None
        # A call that was met on a cycle of calls, with its value to be added to. Its values are unlikely to end.
        self.counting: State | None = None
        self._begun = start in self._memo

    @property
    def work(self) -> int:
        """The states visited so far, with moves and long numbers counted as fractions of a state."""
        return self._work // STATE + self._overhead()

    @property
    def recursive(self) -> bool:
        """Whether a cycle of calls has been met."""
        return bool(self._open)

    def reason(self, states: int) -> str:
        return f"the program has more than {states:,} states"

    def explore(self, states: int, counts: bool = True) -> bool:
        """Goes on until the table is whole or the work passes `states`, and says whether it is whole.

        Unless it `counts`, it also stops once there is a `counting` call.
        """
        with no_collection():
            while self._stack or self._woken or not self._begun:
                if self.work > states or (self.counting and not counts):
                    return False
                self._most = (states - self.work) * STATE
                if self._begun:
                    self._advance(self._work + _CHECK_EVERY)
                else:
                    self._evaluate(self.start)
                    self._begun = self._run is None
                progress.get()("exploring states", self.work)
        for entry in self._open:
            # Without these cycles, the table is freed as soon as it is dropped.
            entry.listeners = None
        return True

    def release(self) -> None:
        """Leaves only finished entries in the memo, so that another table can use it."""
        for entry in (*self._stack, *self._open):
            if self._memo.get(entry.states[0]) is entry:
                del self._memo[entry.states[0]]

    def _begin(self, start: State) -> None:
        entry = self._memo[start] = Entry(start)
        self._stack.append(entry)

    def _advance(self, until: int) -> None:
        memo, met, stack = self._memo, self._met, self._stack
        work, state = self._work, self.start
        self._work = 0
        try:
            while work < until and (stack or self._woken):
                if not stack:
                    stack.append(self._woken.popleft())
                entry = stack[-1]
                states, number, edges, source = entry.states, entry.index.setdefault, entry.edges, entry.done
                count = len(states)
                while source < count and work + self._work < until:
                    state = states[source]
                    head = state[0]
                    if head is RETURN:
                        self._returns(entry, source)
                        source, count = source + 1, len(states)
                        continue
                    if head is CALL or (source and (state in memo or (met and state in met))):
                        moves = self._call(entry, source, state)
                        if moves is None:
                            break
                        count = len(states)
                    else:
                        moves = head(state)
                        work += STATE
                    for target, weight in moves:
                        known = number(target, count)
                        if known == count:
                            states.append(target)
                            count += 1
                        edges += source, known, weight
                    work += len(moves) if len(moves) < _WIDE else len(moves) * STATE // 2
                    source += 1
                entry.done = source
                if source == count:
                    self._finish(entry)
                work, self._work = work + self._work, 0
        finally:
            self._work += work
        # One state stands for all since the last check.
        self._work += length(state) * (_CHECK_EVERY // STATE) // BITS

    def _returns(self, entry: Entry, final: int) -> None:
        if isinstance(entry.finals, list):
            entry.finals.append(final)
        else:
            entry.finals = [final]
        for caller, source, continuation in entry.listeners or ():
            self._deliver(caller, source, continuation, entry, [final])

    def _call(self, entry: Entry, source: int, state: State) -> list[tuple[State, Weight]] | None:
        """The moves of a call, or None if another entry has to be explored first."""
        callee, continuation = state[1:] if state[0] is CALL else (state, _TAIL)
        if callee[0] is RETURN:
            return [((*continuation, callee[1]), ONE)]
        found = self._memo.get(callee)
        if found is None and (found := self._evaluate(callee)) is None:
            return None
        if found.__class__ is Entry:
            if entry.calls is None:
                entry.calls = []
                self._open.append(entry)
            if found.queued and getattr(continuation[0], "additive", False):
                self.counting = callee
            if found.listeners is None:
                found.listeners = []
            found.listeners.append((entry, source, continuation))
            self._deliver(entry, source, continuation, found, found.finals)
            return []
        head = continuation[0]
        if found.__class__ is dict and len(found) < _FEWEST_COUNTS:
            if len(found) == 1 and head is not RETURN and (*continuation, *found) not in entry.index:
                # A call with one value and the state after it are one step of the caller.
                self._work -= STATE
        elif getattr(head, "additive", False) or (found.__class__ is Counts and continuation == _TAIL):
            counts = self._counts(callee, 0)
            rest = (*continuation, 0)
            if counts and continuation != _TAIL and rest not in self._memo:
                self._begin(rest)
                return None
            if counts and (
                other := Counts(fmpq_poly([1])) if continuation == _TAIL else self._counts(rest, counts.degree)
            ):
                entry.sums = entry.sums or []
                entry.sums.append((source, counts, other))
                return []
        moves = [((*continuation, value), weight) for value, weight in found.items()]
        if len(moves) > 1 and getattr(head, "straight", False):
            moves = [(head(target)[0][0], weight) for target, weight in moves]
            self._work += len(moves) * (STATE // 2 + length(moves[-1][0]) // BITS)
        return moves

    def _evaluate(self, callee: State) -> dict[Any, Weight] | None:
        """The weights of a new call, if it can simply be run. None says to come back to it."""
        run, self._run = self._run, None
        if can_run(callee):
            run = run if run and run.start is callee else Run(callee)
            self._work -= run.work
            if not run.advance(_CHECK_EVERY, self._most):
                self._work, self._run = self._work + run.work, run
                return None
            if run.weights is not None:
                self._work += run.work
                self._memo[callee] = run.weights
                return run.weights
        self._begin(callee)
        return None

    def _counts(self, start: State, slack: int) -> Counts | None:
        found = self._memo[start]
        if found.__class__ is dict and (counts := Counts.of(found, slack + 64)):
            found = self._memo[start] = counts
        return found if isinstance(found, Counts) else None

    def _deliver(
        self, caller: Entry, source: int, then: State, callee: Entry, finals: tuple[int, ...] | list[int]
    ) -> None:
        assert caller.calls is not None
        targets = list(map(callee.states.__getitem__, finals))
        if then != _TAIL:
            targets = [(*then, value) for _, value in targets]
        numbers = list(map(caller.index.get, targets))
        if None in numbers:
            numbers = list(map(caller.number, targets))
        caller.calls.append((source, callee.states[0], len(callee.finals) - len(finals), numbers))
        self._work += len(finals) * STATE // 4
        if not caller.queued and caller.done < len(caller.states):
            caller.queued = True
            self._woken.append(caller)

    def _finish(self, entry: Entry) -> None:
        """Called when an entry has no state left to visit."""
        result = self._weights(entry) if entry.calls is None else None
        if result is None and entry.sums:
            for source, counts, other in entry.sums:
                for value, weight in Counts(other.polynomial(), counts).items():
                    entry.edges += source, entry.number((RETURN, value)), weight
                    self._work += STATE // 4 + weight.height_bits() // BITS
            entry.sums = None
            return
        self._stack.pop()
        entry.queued = False
        if result is not None:
            self._memo[entry.states[0]] = result
            if len(entry.states) > _SMALL_ENTRY and self._stack:
                self._met.update(entry.index)

    def _weights(self, entry: Entry) -> dict[Any, Weight] | Counts | None:
        states, edges, sums = entry.states, entry.edges, entry.sums or []
        finals = [*entry.finals, *(source for source, _, _ in sums)]
        weights = edges[2::3]
        if not finals:
            return {}
        if len(weights) == len(states) - 1 <= _SMALL_ENTRY and all(weight is ONE for weight in weights):
            totals: list[Weight] = [ONE] * len(finals)
        else:
            try:
                totals = absorb(len(states), edges[::3], edges[1::3], weights, finals)
            except Diverges, Unproved:
                # ∞ is no weight: leave the entry to the solver.
                entry.calls = []
                self._open.append(entry)
                return None
            longest = max(total.height_bits() for total in totals)
            if longest > _LONGEST_WEIGHT:
                raise Exhausted(f"a probability grew past {_LONGEST_WEIGHT:,} bits")
            self._work += _SOLVING + longest * len(totals) // BITS
        returned = {states[final][1]: total for final, total in zip(entry.finals, totals, strict=False)}
        return self._sum(returned, sums, totals[len(returned) :]) if sums else returned

    def _sum(
        self, returned: dict[Any, Weight], sums: list[tuple[int, Counts, Counts]], totals: list[Any]
    ) -> Counts | None:
        plain = Counts.of(returned, sums[0][1].degree + 64)
        if plain is None or any(total.__class__ is not fmpq for total in totals):
            return None
        factors: dict[Counts, fmpq_poly] = {}
        for (_, counts, other), total in zip(sums, totals, strict=True):
            factors[counts] = factors.get(counts, 0) + other.polynomial() * total
        products = [Counts(factor, counts) for counts, factor in factors.items()]
        if len(products) == 1 and not returned:
            return products[0]
        for counts in factors:
            counts.polynomial()  # Other entries are likely to need it too.
        whole = Counts(sum((product.polynomial() for product in products), plain.factor))
        self._work += whole.degree * whole.bits // BITS
        return whole

    def rational(self) -> dict[Any, Weight] | None:
        """The weight of each value of a whole table, unless they have to be solved for."""
        found = self._memo[self.start]
        return None if isinstance(found, Entry) else dict(found.items())

    def values(self) -> list[Any]:
        """What a whole table can return."""
        found = self._memo[self.start]
        return (
            [found.states[final][1] for final in found.finals] if isinstance(found, Entry) else [*dict(found.items())]
        )

    def equations(self, stochastic: bool = True) -> tuple[System, dict[Any, int]]:
        """The system of a whole table, and the unknown of each value that it returns."""
        system = System()
        if (weights := self.rational()) is not None:
            return system, {value: system.unknown((weight, ())) for value, weight in weights.items()}
        finals = write_equations(self._open, system)
        if stochastic:
            system.subprobabilities += finals.values()
        return system, dict(zip(self.values(), finals[self.start], strict=True))

    def solve(self, digits: int, stochastic: bool = True) -> Distribution:
        """The distribution of a whole table. Unless `stochastic`, the moves of a state may weigh more than 1."""
        if (weights := self.rational()) is not None:
            found = self._memo[self.start]
            mass = found.polynomial()(1) if isinstance(found, Counts) else add(*weights.values())
            return Distribution({**weights}, mass)
        system, unknowns = self.equations(stochastic)
        total = system.unknown(*((ONE, (unknown,)) for unknown in unknowns.values()))
        if stochastic:
            system.subprobabilities.append([total])
        *values, mass = least_solution(system, [*unknowns.values(), total], digits)
        return Distribution(dict(zip(unknowns, values, strict=True)), mass)
