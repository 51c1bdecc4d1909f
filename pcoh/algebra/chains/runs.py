"""A call that is on no cycle with a choice is simply run, and needs no chain.

A head offers that by three attributes. `routine` gives the result of a state: `Shares` if the head `draws`, and
otherwise a value. It is given the run too, which makes its calls. None says that there is no result: ever, or, if the
run is `suspended`, yet. `results` is the dict that gets each result, in which routines look calls up first.

Calls nest on Python's stack, but not deeply. Those that are suspended wait on a stack of the run's own, and are begun
again when the calls that they wait for have results.
"""

from typing import Any

from pcoh.algebra.chains.shares import Declined, Overdrawn, Shares, certain
from pcoh.algebra.chains.states import BITS, ONE, RETURN, STATE, State, length
from pcoh.algebra.rational import Weight

# A call that has returned takes about a quarter of the time and memory of a state.
_CALL = STATE // 4
# No sum can be stopped half way, so a longer one than this is left to the table.
_MOST_MOVES = 1 << 21
_OVERDRAFT = 4096 * STATE
_DEEPEST = 32
_KEPT_EVERY = 16
# A call that draws can have done much when it is suspended, and does it again each time.
_MOST_RESTARTS = 16


def decline(state: State, run: Run) -> None:
    """The routine of a head that has none."""
    raise Declined


def can_run(state: State) -> bool:
    return getattr(state[0], "routine", decline) is not decline


class Run:
    """Once it is over, `weights` is None if the call has to be left to the table."""

    def __init__(self, start: State) -> None:
        self.start = start
        self.weights: dict[Any, Weight] | None = None
        self.work = self.most = self._left = 0
        self._room = _DEEPEST
        # The calls that have just given up, the innermost first.
        self.suspended: list[State] = []
        self._results: dict[State, Any] = start[0].results
        # The calls that have no result yet, the innermost last, with how often each went too deep.
        self._waiting = {start: 0}
        self._drawing: set[State] = set()
        self._never: set[State] = set()

    def call(self, state: State) -> Any:
        """For a routine: the result of a call that it has looked up in vain."""
        if self._never and state in self._never:
            return None
        if self._room and self._left > 0:
            self._room -= 1
            self._left -= _CALL
            try:
                result = state[0].routine(state, self)
            except Declined:
                # No call that led here is expected to fare better next time.
                state[0].routine = decline
                raise
            self._room += 1
            if result is not None:
                self._results[state] = result
                return result
            if not self.suspended:
                self._never.add(state)
                return None
        self.suspended.append(state)
        return None

    def shares(self, state: State) -> Any:
        """`call`, for a head that draws."""
        if state in self._drawing:
            raise Declined
        self._drawing.add(state)
        result = self.call(state)
        self._drawing.remove(state)
        if result is not None:
            self._left -= STATE // 2 + result.work
            result.work = 0
            # Its callers could do far more with it before they make another call.
            if self._left < -_OVERDRAFT:
                self.suspended.append(state)
                return None
        return result

    def enter(self, state: State, draws: bool) -> Any:
        """The result of any state, for a caller that `draws` or not."""
        head = state[0]
        if head is RETURN:
            return certain(state[1]) if draws else state[1]
        if not can_run(state) or (head.draws and not draws):
            raise Declined
        if (result := self._results.get(state)) is None:
            result = self.shares(state) if head.draws else self.call(state)
        return certain(result) if draws and not head.draws and result is not None else result

    def advance(self, work: int, most: int) -> bool:
        """Goes on for about so much more work, but not much beyond the `most`, and says whether the run is over."""
        self.most = min(max(work, most), _MOST_MOVES)
        waiting, suspended = self._waiting, self.suspended
        # The longer the run, the more rarely it is made to begin its calls again.
        work = self._left = max(work, min(self.work, self.most))
        try:
            while waiting and self._left > 0:
                before, state = self._left, next(reversed(waiting))
                if (result := self._results.get(state)) is None:
                    result = self.shares(state) if state[0].draws else self.call(state)
                if suspended:
                    self._wait(suspended)
                else:
                    waiting.popitem()
                # One call and its result stand for all that were made with it.
                last = next(reversed(result.numerators), None) if result.__class__ is Shares else result
                self._left -= (1 + before - self._left) * length((*state, last)) // (BITS * _CALL)
        except (Declined, Overdrawn) as stop:
            if isinstance(stop, Declined) or self.most == _MOST_MOVES:
                for state in (*waiting, *self._drawing):
                    state[0].routine = decline
                return True
            self._left, self._room = self._left - self.most, _DEEPEST
            self._drawing.clear()
        self.work += work - self._left
        if not waiting:
            self.weights = {} if result is None else result.weights() if self.start[0].draws else {result: ONE}
        return not waiting

    def _wait(self, suspended: list[State]) -> None:
        waiting, first = self._waiting, suspended.pop()
        waiting[first] += self._left > 0
        if first[0].draws and waiting[first] > _MOST_RESTARTS:
            raise Declined
        self._left -= len(suspended) * (STATE - 2 * _CALL)
        # Those in between are begun again on the way.
        kept = suspended[:: 1 if first[0].draws else _KEPT_EVERY]
        suspended.clear()
        for state in reversed(kept):
            if state not in waiting:
                waiting[state] = 0
            elif state[0].draws:
                raise Declined
            else:
                # Nothing was chosen since this call began, so it goes round for ever.
                self._never.add(state)
                return
