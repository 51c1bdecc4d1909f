"""The reduction rules, run on expressions: Prob∞(M, U) as a sum of integrals over the paths of the kernel.

It shares with the denotation the primitives on the reals and the integration, and knows nothing of the compiler.
"""

from collections.abc import Sequence
from typing import Any

from pcoh.algebra.chains.states import ONE, RETURN, Moves, State
from pcoh.algebra.integration.reals import Real
from pcoh.algebra.integration.work import spend
from pcoh.semantics.continuous.paths import Path
from pcoh.semantics.continuous.process import Head, Process
from pcoh.semantics.primitives import DIVISIONS, OPERATORS
from pcoh.semantics.reduction.chain import Chain, Folding
from pcoh.semantics.reduction.nodes import Node
from pcoh.semantics.reduction.results import Points, require_observable
from pcoh.semantics.reduction.rules import Effect
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import REAL, Type


class _Store(Folding):
    """Equal expressions are one term."""

    def __init__(self) -> None:
        super().__init__()
        self._reals: dict[Real, Node] = {}

    def constant(self, value: Any, type: Type = REAL) -> Node:
        if value.__class__ is not Real:
            return super().constant(value, type)
        if value not in self._reals:
            self._reals[value] = super().constant(value, type)
        return self._reals[value]


class _Chain(Chain):
    path: Path

    def __init__(self, program: TypedProgram) -> None:
        super().__init__(program, _Store())
        self.returns = program.language == "cbpv"
        self.normalised = self._normalised

    def _reduce(self, state: State) -> Moves:
        if self._call(state[1]):
            return super()._reduce(state)
        redex, context = self.rules.focus(state[1], None)
        effect = self.rules.contract(redex) if redex.label.form in ("effect", "operator") else None
        if not isinstance(effect, Effect) or effect.name == "rand":
            return super()._reduce(state)
        if effect.name == "norm":
            (term,) = effect.arguments
            callee = (RETURN if term.is_value else self.reduce, term)
            return [((Head.NORM, callee, (self.normalised, state[1]), effect.span), ONE)]
        return [
            move
            for value, weight in self._results(effect)
            for move in self._advance(self.rules.resume(effect, value), context, weight)
        ]

    def _results(self, effect: Effect) -> Sequence[tuple[Any, Any]]:
        name, values, path = effect.name, effect.arguments, self.path
        if name not in OPERATORS:
            return path.perform(name, values, effect.span)
        if isinstance(values[0], tuple):  # the reals of two pairs or data
            same = all(path.operate("equal", pair, effect.span) for pair in zip(*values, strict=True))
            return [(same == (name == "equal"), ONE)]
        if name in DIVISIONS and path.operate("equal", (values[1], 0), effect.span):
            return []
        return [(path.operate(name, values, effect.span), ONE)]

    def _normalised(self, state: State) -> Moves:
        _, term, value = state
        redex, context = self.rules.focus(term, None)
        return self._advance(self.rules.result(redex, value.parts[0] if self.returns else value), context)


class Reduced(Process):
    def __init__(self, program: TypedProgram) -> None:
        super().__init__()
        require_observable(program)
        self.chain = _Chain(program)
        self.start, self.scores = self.chain.start, self.chain.rules.scores
        self._points = Points()

    def moves(self, state: State, path: Path) -> Sequence[tuple[State, Any]]:
        self.chain.path, before = path, self.chain.store.work
        moves: Moves = state[0](state)
        spend((self.chain.store.work - before) // 2)
        return moves

    def parts(self, value: Any) -> Sequence[Any] | None:
        if value.__class__ is not Node:
            return None
        return (value.constant,) if value.constant.__class__ is Real else value.parts

    def rebuilt(self, value: Any, parts: tuple[Any, ...]) -> Any:
        store = self.chain.store
        return store.make(value.label, parts) if value.parts else store.constant(parts[0])

    def point(self, value: Any) -> Any:
        return self._points.of(value)
