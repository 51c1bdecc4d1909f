"""What can still come of a run that was cut, by running the compiled program on intervals.

States of one shape are joined, and widened once they have grown a few times, so that loops end.
"""

import math
from collections import defaultdict
from functools import partial
from typing import Any

from flint import fmpq

from pcoh.algebra.bounds import INFINITY, Bounds, End
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, State
from pcoh.algebra.integration.pieces import Case, cases
from pcoh.algebra.integration.reals import Real
from pcoh.algebra.integration.work import allowance, spend
from pcoh.algebra.numbers import add, divide, multiply, subtract
from pcoh.errors import PcohError, Span
from pcoh.semantics.compiler.machine import Cell, uniform
from pcoh.semantics.continuous.process import ANY_NUMBER, Config, Head, Outlook
from pcoh.semantics.primitives import OPERATORS
lazy from pcoh.semantics.continuous.compiled import Compiled

_ZERO = fmpq()
_NATURAL, _UNIT, _SIGNS = Bounds(_ZERO, INFINITY), Bounds(_ZERO, ONE), Bounds(-ONE, ONE)
_RESULTS = {
    **dict.fromkeys(("sample", "beta"), _UNIT),
    **dict.fromkeys(("sin", "cos"), _SIGNS),
    **dict.fromkeys(("exp", "sqrt", "exponential", "rand", "quotient", "remainder", "abs", "beta_pdf"), _NATURAL),
}
_COMPARISONS = frozenset({"equal", "unequal", "less", "at_most", "greater", "at_least"})
_WORK, _MOST_STEPS, _LARGEST_STATE, _JOINS = 200_000, 600, 150, 6


def _bounds(value: Any) -> Bounds:
    if isinstance(value, int | fmpq):
        return Bounds(fmpq(value), fmpq(value))
    return (
        value
        if isinstance(value, Bounds)
        else _NATURAL
        if isinstance(value, Real) and value.is_positive
        else ANY_NUMBER
    )


def _hull(a: Bounds, b: Bounds) -> Bounds:
    return Bounds(min(a.lower, b.lower), max(a.upper, b.upper))


class Vague:
    """A path on which numbers are intervals. A comparison that they do not decide goes both ways."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.score: End = ONE

    def _either(self) -> bool:
        return bool(self.case.choose(lambda: ((), ())))

    def operate(self, name: str, values: tuple[Any, ...], span: Span | None) -> Any:
        if isinstance(values[0], bool | tuple):
            return OPERATORS[name](*values)
        a, b = _bounds(values[0]), _bounds(values[-1])
        if name in _COMPARISONS:
            lower, upper = (gap := _bounds(subtract(a, b))).lower, gap.upper
            signs = [s for s, may in ((-1, lower < 0), (0, lower <= 0 <= upper), (1, upper > 0)) if may]
            answers = {OPERATORS[name](s, 0) for s in signs}
            return answers.pop() if len(answers) == 1 else self._either()
        match name:
            case "real":
                return a
            case "add" | "succ":
                return _bounds(add(a, b if name == "add" else ONE))
            case "subtract" | "negate":
                return _bounds(subtract(a if name == "subtract" else _ZERO, b))
            case "monus" | "pred":
                gap = _bounds(subtract(a, b if name == "monus" else ONE))
                return Bounds(max(gap.lower, _ZERO), max(gap.upper, _ZERO))
            case "multiply":
                return _bounds(multiply(a, b))
            case "divide" if b.lower > 0:
                return _bounds(divide(a, b))
            case "min" | "max":
                pick = min if name == "min" else max
                return Bounds(pick(a.lower, b.lower), pick(a.upper, b.upper))
        return _RESULTS.get(name, ANY_NUMBER)

    def perform(self, name: str, values: tuple[Any, ...], span: Span | None) -> list[tuple[Any, Any]]:
        result = _RESULTS.get(name, ANY_NUMBER)
        match name, [_bounds(value) for value in values]:
            case "flip", _:
                return [(self._either(), ONE)]
            case "score", [r]:
                self.score = r.upper
                return [((), ONE)]
            case "uniform", [a, b]:
                result = _hull(a, b)
            case "exp", [x] if x.upper <= 0:
                result = _UNIT
            case "normal_pdf", [_, deviation, _] if deviation.lower > 0:
                result = _hull(_bounds(divide(fmpq(2, 5), deviation)), _bounds(0))  # 1/√(2π) < 2/5
            case "exponential_pdf", [rate, _]:
                result = _hull(rate, _bounds(0))
        return [(result, ONE)]


class Forecast:
    def __init__(self, process: Compiled) -> None:
        self.process = process
        self._left = _WORK
        self._known: dict[State, tuple[End, list[Any]]] = {}

    def of(self, config: Config) -> Outlook | None:
        """None if the analysis does not end within its limits."""
        with allowance(self._left) as meter:
            found = self._through(config)
        self._left -= meter.spent
        return found

    def _through(self, config: Config) -> Outlook | None:
        ceiling: End = ONE
        states, frame = [config.state], config.stack
        try:
            while True:
                found = [self._run(self._filled(*self._shape(state))) for state in states]
                ceiling *= max((weight for weight, _ in found), default=_ZERO)
                values = list({(v, type(v)): v for _, results in found for v in results}.values())
                if frame is None:
                    break
                states, frame = [(*frame.continuation, value) for value in values], frame.below
        except Exhausted, PcohError:
            return None
        if not values:
            return Outlook(_ZERO)
        return Outlook(ceiling, values[0] if len(values) == 1 and isinstance(values[0], Bounds) else ANY_NUMBER)

    def _shape(self, state: State) -> tuple[Any, list[Bounds]]:
        """A state with its numbers taken out, and the numbers."""
        numbers: list[Bounds] = []
        room = [_LARGEST_STATE]

        def visit(value: Any) -> Any:
            room[0] -= 1
            if room[0] < 0:
                raise Exhausted("a state is too large to analyse")
            if value.__class__ is tuple:
                if value and value[0] is uniform:
                    return visit((*value[1], _NATURAL))
                return tuple(map(visit, value))
            if value.__class__ is Cell:
                return Cell, visit(value.parts)
            if value.__class__ in (int, fmpq, Real, Bounds):
                numbers.append(_bounds(value))
                return Bounds
            return value

        shape = visit(state)
        spend(_LARGEST_STATE - room[0])
        return shape, numbers

    def _filled(self, shape: Any, numbers: list[Bounds]) -> Any:
        supply = iter(numbers)

        def visit(part: Any) -> Any:
            if part.__class__ is not tuple:
                return next(supply) if part is Bounds else part
            return self.process.machine.build(visit(part[1])) if part and part[0] is Cell else tuple(map(visit, part))

        return visit(shape)

    def _step(self, state: State, case: Case) -> tuple[End, list[State]]:
        path = Vague(case)
        moves = self.process.moves(state, path)
        weights = [w for _, w in moves if isinstance(w, fmpq)]
        if len(weights) < len(moves):
            raise Exhausted("a weight has parameters")
        return path.score * sum(weights, _ZERO), [target for target, _ in moves]

    def _run(self, start: State) -> tuple[End, list[Any]]:
        """The most that the runs of a state weigh, and their results."""
        if start in self._known:
            return self._known[start]
        seen: dict[tuple[Any, Any], tuple[list[Bounds], int]] = {}
        listeners: defaultdict[Any, dict[tuple[Any, State], None]] = defaultdict(dict)
        results: defaultdict[Any, dict[Any, Any]] = defaultdict(dict)
        pending: list[tuple[Any, State]] = [(None, start)]
        scores: list[End] = []
        repeats = False
        for _ in range(_MOST_STEPS):
            if not pending:
                ceiling = ONE if not scores else INFINITY if repeats else math.prod(scores, start=ONE)
                return self._known.setdefault(start, (ceiling, list(results[None].values())))
            entry, state = pending.pop()
            shape, numbers = self._shape(state)
            joins = 0
            if (entry, shape) in seen:
                repeats = repeats or state[0] is not RETURN
                old, joins = seen[entry, shape]
                numbers = [_widened(a, b, joins) for a, b in zip(old, numbers, strict=True)]
                if numbers == old:
                    continue
            seen[entry, shape] = numbers, joins + 1
            state = self._filled(shape, numbers)
            if state[0] is RETURN:
                results[entry][shape] = state[1]
                pending += ((caller, (*then, state[1])) for caller, then in listeners[entry])
            elif state[0] is CALL or state[0] is Head.NORM:
                callee = self._shape(state[1])[0]
                repeats = repeats or bool(listeners[callee])
                listeners[callee][entry, state[2]] = None
                pending += [(callee, state[1]), *((entry, (*state[2], v)) for v in results[callee].values())]
            else:
                for _, (weight, targets) in cases(partial(self._step, state)):
                    scores += [weight] * (weight > 1)
                    pending += ((entry, target) for target in targets)
        raise Exhausted("the analysis did not end")


def _widened(old: Bounds, new: Bounds, joins: int) -> Bounds:
    both = _hull(old, new)
    if joins < _JOINS:
        return both
    lower = old.lower if both.lower == old.lower else _ZERO if both.lower >= 0 else -INFINITY
    return Bounds(lower, old.upper if both.upper == old.upper else INFINITY)
