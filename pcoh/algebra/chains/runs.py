"""A call that makes no choice is simply run, on a stack, and needs no chain.

A head whose `results` is a dict is expected to make none. That dict gets the value of each state that the run meets,
and heads may look calls up in it.
"""

from typing import Any

from pcoh.algebra.chains.states import CALL, ONE, RETURN, State
from pcoh.algebra.rational import Weight


class Choice(Exception):
    """The run has met a state with several moves, or with a weight."""


class Run:
    def __init__(self, start: State) -> None:
        self.start = self.state = start
        self.weights: dict[Any, Weight] | None = None
        self.calls = 0
        self._results: dict[State, Any] = start[0].results
        # The states whose value is not known yet, oldest first; and for each call, its continuation and their number.
        self._pending: dict[State, None] = {}
        self._frames: list[Any] = []

    def advance(self, steps: int) -> None:
        """Goes on for so many steps, or until `weights` is set. A run that meets its own state never returns."""
        state, results, pending, frames = self.state, self._results, self._pending, self._frames
        calls = 0
        # A state that goes on after a call is not worth remembering.
        resumed = False
        while steps:
            head = state[0]
            if head is CALL:
                frames += state[2], len(pending)
                state = state[1]
                continue
            if not resumed:
                value = state[1] if head is RETURN else results.get(state)
                if value is not None:
                    older = frames.pop() if frames else 0
                    while len(pending) > older:
                        results[pending.popitem()[0]] = value
                    if not frames:
                        self.weights = {value: ONE}
                        break
                    state = (*frames.pop(), value)
                    resumed = state[0] is not RETURN
                    continue
                if state in pending:
                    self.weights = {}
                    break
                pending[state] = None
                calls += 1
            moves = head(state)
            if not moves:
                self.weights = {}
                break
            if len(moves) > 1 or moves[0][1] is not ONE:
                raise Choice
            state, resumed = moves[0][0], False
            steps -= 1
        self.state = state
        self.calls += calls

    def abandon(self) -> None:
        """No call that led to the choice is expected to be without one again."""
        for head in {state[0] for state in self._pending}:
            if getattr(head, "results", None) is not None:
                head.results = None
