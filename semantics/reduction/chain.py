"""Reduction as a recursive Markov chain whose states are closed terms.

Three things keep the chain small, and none changes Prob∞. Closed arithmetic is folded. A run of certain steps is one
move. And E[M] calls M, then goes on from E[V]: a term runs in the same way in every evaluation context.
"""

from math import inf
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.errors import PcohError
from pcoh.semantics.reduction.effects import results
from pcoh.semantics.reduction.nodes import Label, Node, Store
from pcoh.semantics.reduction.rules import Effect, Frame, hole
from pcoh.semantics.reduction.source import start
from pcoh.semantics.syntax.terms import TypedProgram
from pcoh.semantics.syntax.types import Arrow

LONGEST_MOVE = 1000  # certain steps; recursive types can loop with no `fix`
LONGEST_ARGUMENT = 200  # certain steps spent to find that an argument is a numeral in disguise
MOST_ARGUMENTS = 16  # that stay with their function, as one call
WIDEST_MOVE = 256  # results of a `rand`; the rest wait in a state of their own


class Folding(Store):
    """Closed arithmetic is its result, wherever it stands, unless it fails or never returns. So are `&&` and `||`."""

    def fold(self, label: Label, parts: tuple[Node, ...]) -> Node | None:
        if not parts or parts[0].constant is None:
            return None
        if label.form == "operator":
            value = self.attempt(label.datum, parts)
            return None if value is None else self.constant(value)
        kept = self.branch(label, parts[0])
        return parts[kept] if kept else None

    def branch(self, label: Label, test: Node) -> int | None:
        if label.form == "if":
            return 1 if test.constant else 2
        if label.form == "ifz":
            return 1 if test.constant == 0 else None if label.names[2] else 2
        return None


class Chain:
    """Its heads raise `Exhausted` once the store's work passes `limit`."""

    TOO_MANY = "the terms that the program reduces to are too many, or too large, for the budget"

    def __init__(self, program: TypedProgram, store: Store) -> None:
        self.rules, main = start(program, store)
        self.store, self.limit = store, inf
        self.by_name = program.language == "ppcf"
        self.stops: set[Node] = set()  # terms whose next step is not made on the way to another state
        self.uncertain: set[Node] = set()  # arguments that were not found to be values
        # A bound method is a new object at each mention.
        self.reduce, self.resume, self.draw = self._reduce, self._resume, self._draw
        self.start: State = (RETURN if main.is_value else self.reduce, main)

    def answer(self, effect: Effect) -> Any:
        """The one result of an effect, if this chain knows better than the discrete rules; else None."""
        return None

    # The heads.

    def _reduce(self, state: State) -> Moves:
        self._charge()
        call = self._call(state[1])
        if call:
            return [(call, ONE)]
        redex, context = self.rules.focus(state[1], None)
        reduct = self.contract(redex)
        if isinstance(reduct, Node):
            return self._advance(reduct, context)
        if reduct.name == "rand" and reduct.arguments[0] > WIDEST_MOVE:
            return self._draw((self.draw, state[1], 0))
        return [
            move
            for value, weight in results(reduct)
            for move in self._advance(self.rules.resume(reduct, value), context, weight)
        ]

    def _draw(self, state: State) -> Moves:
        """`rand n`, given that its result is at least `low`."""
        self._charge()
        _, term, low = state
        redex, context = self.rules.focus(term, None)
        n = redex.parts[0].constant
        high, weight = min(n, low + WIDEST_MOVE), fmpq(1, n - low)
        self.store.work += high - low
        moves = [((self.draw, term, high), weight * (n - high))] if high < n else []
        for k in range(low, high):
            moves += self._advance(self.rules.result(redex, self.store.constant(k)), context, weight)
        return moves

    def _resume(self, state: State) -> Moves:
        self._charge()
        _, frame, index, value = state
        return self._advance(self.store.replace(frame, index, value), None)

    def _charge(self) -> None:
        self.store.work += 4
        if self.store.work > self.limit:
            raise Exhausted(self.TOO_MANY)

    # From a term to the next state.

    def _advance(self, node: Node, context: Frame | None, weight: Any = ONE) -> list[tuple[State, Any]]:
        """The move that makes all certain steps up to a value, an effect or a recursion; none if they reach Ω."""
        rules, stops = self.rules, self.stops
        self.store.work += 1
        node, context = rules.focus(node, context, stops)
        for _ in range(LONGEST_MOVE):
            if node.is_value:
                return [((RETURN, node), weight)]
            if node.label.form == "omega":
                return []
            if node.label.form in ("defined", "fix") or node in stops:
                break
            try:
                reduct = self.contract(node)
            except Exhausted:  # this state alone is to be cut
                break
            if not isinstance(reduct, Node):
                break
            node, context = rules.focus(reduct, context, stops)
        while context is not None:
            node, context = self.store.replace(context.node, context.index, node), context.outer
            stops.add(node)  # so that no search walks down through it again
        return [(self._call(node) or (self.reduce, node), weight)]

    def _call(self, term: Node) -> State | None:
        """A term as a call in its outermost frame; None if its redex is near enough to be reduced in place."""
        first = hole(term)
        if first is None:
            return None
        inner = term.parts[first]
        if inner.label.form in ("effect", "choice") and hole(inner) is None:
            return None
        head = term
        for _ in range(MOST_ARGUMENTS):
            index = hole(head)
            if index is None:
                return None
            if index != 0 or head.label.form != "apply":
                break
            head = head.parts[0]
        return CALL, (self.reduce, inner), (self.resume, self.rules.hollow(term, first), first)

    def contract(self, redex: Node) -> Node | Effect:
        """One step, after the argument of a call by name has been settled."""
        self.store.work += 1
        if self.by_name and redex.label.form == "apply" and not redex.parts[1].is_value:
            redex = self.store.replace(redex, 1, self._settle(redex.parts[1]))
        return self._step(redex)

    def _step(self, redex: Node) -> Node | Effect:
        reduct = self.rules.unfold(redex) if redex.label.form == "defined" else self.rules.contract(redex)
        assert reduct is not None  # the term is closed
        if isinstance(reduct, Effect) and (value := self.answer(reduct)) is not None:
            return self.rules.resume(reduct, value)
        return reduct

    def _settle(self, argument: Node) -> Node:
        """An argument of ground type is its value, if a few certain steps reach one: `loop (next 3)` is `loop 4`."""
        if isinstance(argument.label.type, Arrow) or argument in self.uncertain:
            return argument
        node, context = self.rules.focus(argument, None, self.uncertain)
        for _ in range(LONGEST_ARGUMENT):
            if node.is_value:
                return node
            if node.label.form == "omega" or node in self.uncertain:
                break
            self.store.work += 1
            try:
                reduct = self._step(node)
            except PcohError, Exhausted:  # it may never be used
                break
            if not isinstance(reduct, Node):
                break
            node, context = self.rules.focus(reduct, context, self.uncertain)
        self.uncertain.add(argument)
        return argument
