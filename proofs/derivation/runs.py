"""The runs of a body, up to the calls that it makes. Each term of an equation is the weight of some of them."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from pcoh.algebra.chains.states import CALL, ONE, RETURN, State
from pcoh.algebra.rational import Weight
from pcoh.errors import abridged
from pcoh.semantics.compiler.flat import Effect
from pcoh.semantics.compiler.machine import Vector
from pcoh.semantics.meaning.equations import Calls, Equations

# More steps than this would not fit on a board.
_MOST_STEPS = 2000


class Event(NamedTuple):
    """`what` has one of `values` as its result. `rule` names the rule of the interpretation that weighs that."""

    rule: str
    what: str
    values: tuple[str, ...]


class Ending(NamedTuple):
    """A state that returns a value, or a call. `rest` is what the body still has to do after the call."""

    state: State
    rest: tuple[State, ...]


@dataclass(frozen=True)
class Run:
    """Its weight is `weight` times the unknowns `factors`."""

    events: tuple[Event, ...] = ()
    weight: Weight = ONE
    factors: tuple[int, ...] = ()


class Runs:
    """Needs traced calls."""

    def __init__(self, calls: Calls, equations: Equations) -> None:
        self.calls, self.equations = calls, equations
        self.numbers = {origin: number for number, origin in enumerate(equations.origins)}
        self._found: dict[State, list[tuple[Ending, Run]] | None] = {}

    def of(self, unknown: int) -> dict[tuple[int, ...], list[Run]] | None:
        """The runs behind each monomial of an unknown's equation; None if they are too many to follow."""
        call, value = self.equations.expansion.meanings[self.equations.origins[unknown]]
        if call not in self._found:
            self._found[call] = self._follow(call)
        if (found := self._found[call]) is None:
            return None
        groups: dict[tuple[int, ...], list[Run]] = {}
        for ending, run in found:
            if ending.state[1] == value:
                groups.setdefault(tuple(sorted(run.factors)), []).append(run)
        return {factors: _merged(runs) for factors, runs in groups.items()}

    def unfoldings(self, most: int) -> list[tuple[State, dict[Ending, Weight]]]:
        """For the first calls, the weight of each way that the body stops or makes its first call."""
        found, calls = [], [self.calls.start]
        for call in islice(calls, most):
            if (ends := self._follow(call, through_calls=False)) is not None:
                total: dict[Ending, Weight] = {}
                for ending, run in ends:
                    total[ending] = total.get(ending, 0) + run.weight
                found.append((call, total))
                calls += dict.fromkeys(
                    e.state for e in total if e.state[0] is not RETURN and e.state not in calls[:most]
                )
        return found

    def _follow(self, call: State, through_calls: bool = True) -> list[tuple[Ending, Run]] | None:
        names, ended = self.calls.names, list[tuple[Ending, Run]]()
        pending: list[tuple[State, tuple[State, ...], Run]] = [(call, (), Run())]
        for step, (state, stack, run) in enumerate(pending):
            if len(pending) > _MOST_STEPS:
                return None
            is_call = step > 0 and self.calls.is_named(state)
            if (state[0] is RETURN and not stack) or (is_call and not through_calls):
                ended.append((Ending(state, stack), run))
            elif state[0] is RETURN:
                pending.append(((*stack[-1], state[1]), stack[:-1], run))
            elif state[0] is CALL:
                pending.append((state[1], (*stack, state[2]), run))
            elif is_call:
                for value, origin in self.equations.expansion.unknowns.get(state, {}).items():
                    event = Event("call", names.call(state), (names.value(value),))
                    # An unknown that is not written is 1, or is in no run that is asked for.
                    factors = run.factors + ((self.numbers[origin],) if origin in self.numbers else ())
                    pending.append(((RETURN, value), stack, Run((*run.events, event), run.weight, factors)))
            else:
                for target, weight, events in self._moves(state):
                    pending.append((target, stack, Run(run.events + events, run.weight * weight, run.factors)))
        return ended

    def _moves(self, state: State) -> list[tuple[State, Weight, tuple[Event, ...]]]:
        performed, names = self.calls.machine.performed, self.calls.names
        assert performed is not None
        # The first visit may work out the meaning of a thunk, whose effects are not those of this state.
        state[0](state)
        performed.clear()
        moves = state[0](state)
        if isinstance(state[0], Vector):
            what = abridged(names.vector(state[0]))
            return [(to, w, (Event("argument", what, (names.value(to[1]),)),)) for to, w in moves]
        if state[0] not in self.calls.machine.site_of or not performed:
            return [(to, w, ()) for to, w in moves]
        [(effect, arguments)] = performed
        if effect.name == "weigh":
            [(name, values)] = (each for each in names.arguments.items() if moves[0][1] in each[1])
            return [(to, w, (Event("argument", name, (values[w],)),)) for to, w in moves]
        return [(to, w, (_event(effect, arguments[0], to[-1]),)) for to, w in moves]


def _event(effect: Effect, argument: Any, result: Any) -> Event:
    if effect.name == "score":
        return Event("score", f"score({argument})", ())
    if effect.name == "rand":
        return Event("rand", f"rand {argument}", (str(result),))
    # The core has one coin, and only the source tells which of the three it was.
    if effect.span is None:
        return Event("⊕", "⊕", ("its left side" if result else "its right side",))
    bias = "" if 2 * argument == 1 else f"({argument})"
    if re.match(r"\W*coin", effect.span.text):
        return Event("coin", f"coin{bias}", (str(1 - result),))
    return Event("flip", f"flip{bias}", (str(result).lower(),))


def _merged(runs: list[Run]) -> list[Run]:
    """Runs that differ in the result of one event are told as one."""
    for position in reversed(range(max(len(run.events) for run in runs))):
        alike: dict[object, Run] = {}
        for number, run in enumerate(runs):
            before, here, after = run.events[:position], run.events[position:][:1], run.events[position + 1 :]
            key = (before, here[0][:2], after) if here else number
            if (other := alike.setdefault(key, run)) is not run:
                values = tuple(dict.fromkeys(other.events[position].values + here[0].values))
                events = (*before, here[0]._replace(values=values), *after)
                alike[key] = replace(run, events=events, weight=other.weight + run.weight)
        runs = list(alike.values())
    return runs
