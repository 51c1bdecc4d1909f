"""Prob∞: exactly if the chain of terms closes, else within proved bounds."""

from collections.abc import Sequence
from typing import Any

from flint import fmpq

from pcoh.algebra.bounds import INFINITY, Bounds
from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.enclose import enclose
from pcoh.algebra.chains.table import Table
from pcoh.algebra.numbers import Number, is_symbolic
from pcoh.model.points import Interval
from pcoh.semantics.reduction.chain import Chain, Folding
from pcoh.semantics.reduction.lumping import LumpedChain, is_lumped, parts
from pcoh.semantics.reduction.results import on_points, require_observable
from pcoh.semantics.syntax.terms import TypedProgram

TRIAL = 12  # a first attempt has this part of the budget
NODES_PER_STATE = 6  # what `enclose` is told that a state is worth
# Bounds that are this good this soon come from a thin tail, whose end more work is unlikely to reach.
PROBE = Budget(states=60_000, digits=20)


def prob(program: TypedProgram, budget: Budget = Budget(), at: Sequence[Any] = ()) -> Distribution:  # noqa: B008
    """Prob∞(M, ·) on web points. If `at` names points, the bounds on all others may be left wide.

    Each attempt that succeeds would also succeed with a larger budget, so a larger one never loses an exact answer.
    """
    require_observable(program)
    if any(isinstance(part, Interval) for part in parts(at)):
        at = ()
    attempt = _Attempt(Chain(program, Folding()), budget)
    if exact := attempt.solve(budget.states // TRIAL):
        return exact
    known = _lumped(program, budget, at, attempt.reason)
    if known and (known.complete or at):
        return known
    if (program.parameters or not _thin_tailed(program)) and (exact := attempt.solve(budget.states)):
        return exact
    if known and any(map(is_symbolic, known.outcomes.values())):
        return known
    reason = attempt.reason
    del attempt
    bounds = _enclose(program, budget, reason)
    if known is None or bounds.complete:
        return bounds
    return Distribution({**bounds.outcomes, **known.outcomes}, known.mass, reason, bounds.elsewhere)


class _Attempt:
    """A search for the whole table, which can be taken further. Each node of a term that is built counts as a state."""

    def __init__(self, chain: Chain, budget: Budget) -> None:
        self.chain, self.digits = chain, budget.digits
        self.table: Table | None = Table(chain.start, overhead=lambda: chain.store.work)
        self.reason = ""
        chain.limit = budget.states

    def solve(self, work: int) -> Distribution | None:
        if self.table is None:
            return None
        try:
            if self.table.explore(work):
                return on_points(self.table.solve(self.digits, not self.chain.rules.scores))
            self.reason = Chain.TOO_MANY
        except Exhausted as stop:
            self.table, self.reason = None, str(stop)
        return None


def _enclose(program: TypedProgram, budget: Budget, reason: str) -> Distribution:
    # A new chain: what an attempt left in the store would make the rounds depend on the budget.
    chain = Chain(program, Folding())
    stochastic = not chain.rules.scores
    return on_points(enclose(chain.start, budget, reason, stochastic, lambda: chain.store.work // NODES_PER_STATE))


def _thin_tailed(program: TypedProgram) -> bool:
    bounds = _enclose(program, PROBE, "")
    mass, rest = bounds.mass, bounds.elsewhere
    return isinstance(rest, Bounds) and isinstance(mass, Bounds) and rest.upper * 10**PROBE.digits < mass.lower


def _lumped(program: TypedProgram, budget: Budget, at: Sequence[Any], reason: str) -> Distribution | None:
    """The exact mass, and the exact weights of the small values and of those asked for, if lumping finds them."""
    work = budget.states // (2 if at else TRIAL)
    chain = LumpedChain(program, at)
    found = _Attempt(chain, budget).solve(work)
    if found is None and chain.top < chain.largest < work:  # it may compare a number with one of its own constants
        chain = LumpedChain(program, at, chain.largest)
        found = _Attempt(chain, budget).solve(work)
    if found is None or not is_lumped(found.outcomes):
        return found
    if isinstance(found.mass, Bounds):
        return None
    outcomes: dict[Any, Number] = {point: fmpq() for point in at}
    outcomes.update((point, weight) for point, weight in found.outcomes.items() if chain.is_apart(point))
    elsewhere = Bounds(fmpq(), INFINITY if chain.rules.scores else fmpq(1), reason)
    return Distribution(outcomes, found.mass, reason, elsewhere)
