"""Prob and its powers, by the rules alone: nothing is folded."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted, progress
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.enclose import widen
from pcoh.algebra.chains.states import ONE
from pcoh.algebra.rational import Weight
from pcoh.semantics.reduction.effects import breadth, results
from pcoh.semantics.reduction.nodes import Node, Store
from pcoh.semantics.reduction.results import on_points, require_observable
from pcoh.semantics.reduction.rules import Effect, Frame, Rules
from pcoh.semantics.reduction.source import Writer, start
from pcoh.semantics.syntax.terms import TypedProgram

WIDEST_STEP = 100_000


def reducts(rules: Rules, redex: Node, most: int) -> Iterable[tuple[Node, Weight]] | None:
    """What a redex becomes in one step; None for a normal form. Raises `Exhausted` past `most` results."""
    reduct = None if redex.is_value else rules.contract(redex)
    if not isinstance(reduct, Effect):
        return None if reduct is None else [(reduct, ONE)]
    if breadth(reduct) > max(most, 2):
        raise Exhausted(f"one step has more than {most:,} results")
    return [(rules.resume(reduct, value), weight) for value, weight in results(reduct)] or [(rules.omega(redex), ONE)]


def successors(rules: Rules, term: Node, most: int) -> dict[Node, Weight] | None:
    """The row of Prob at a whole term; None for a normal form."""
    redex, context = rules.redex(term)
    found = reducts(rules, redex, most)
    if found is None:
        return None
    row: dict[Node, Weight] = {}
    for reduct, weight in found:
        successor = rules.plug(reduct, context)
        row[successor] = row.get(successor, 0) + weight
    return row


def step(program: TypedProgram, most: int = WIDEST_STEP) -> list[tuple[TypedProgram, Weight]]:
    """Each N with Prob(M, N) > 0, up to renaming, at any type. Raises `Exhausted` if there are more than `most`.

    A normal form loops on itself, and the one program listed is then `program` itself. A term that has to look at a
    free variable is normal.
    """
    rules, main = start(program, Store())
    row = successors(rules, main, most)
    if row is None:
        return [(program, ONE)]
    writer = Writer(program, rules.store)
    return [(replace(program, main=writer.term(term)), weight) for term, weight in row.items()]


def prob_after(program: TypedProgram, steps: int, budget: Budget = Budget()) -> Distribution:  # noqa: B008
    """Probⁿ(M, ·) on the values, for n = `steps`; bounds if the budget ends first."""
    require_observable(program)
    rules, main = start(program, Store())
    store, contexts = rules.store, _Contexts(rules)
    returned: dict[Any, Any] = {}
    running: dict[tuple[Node, Frame | None], Weight] = {}
    unknown: Weight = fmpq()
    reason = None

    def arrive(node: Node, context: Frame | None, weight: Weight) -> None:
        node, context = rules.redex(node, context)
        store.work += 2 + (weight.height_bits() >> 9)
        if node.is_value:
            returned[node] = returned.get(node, 0) + weight
        elif node.label.form != "omega":
            key = (node, contexts.shared(context))
            running[key] = running[key] + weight if key in running else weight

    arrive(main, None, ONE)
    for done in range(steps):
        if not running:
            break
        if done % 1024 == 0:
            progress.get()("reducing", done)
        before, running = running, {}
        for (redex, context), weight in before.items():
            try:
                if store.work > budget.states:
                    raise Exhausted(f"the budget of {budget.states:,} states ended after {done:,} steps")
                for reduct, probability in reducts(rules, redex, budget.states - store.work) or ():
                    arrive(reduct, context, weight * probability)
            except Exhausted as stop:
                unknown, reason = unknown + weight, reason or str(stop)
    found = Distribution(returned, sum(returned.values(), fmpq()))
    return on_points(widen(found, unknown, reason, not rules.scores, budget.digits) if reason else found)


class _Contexts:
    """One object for each evaluation context, so that runs merge without their terms being put back together."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.frames: dict[tuple[Node, int, Frame | None], Frame] = {}
        self.known: set[Frame] = set()

    def shared(self, context: Frame | None) -> Frame | None:
        new = []
        while context is not None and context not in self.known:
            new.append(context)
            context = context.outer
        for frame in reversed(new):
            key = (self.rules.hollow(frame.node, frame.index), frame.index, context)
            context = self.frames.setdefault(key, Frame(*key))
            self.known.add(context)
        return context
