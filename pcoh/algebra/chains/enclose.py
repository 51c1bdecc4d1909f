"""Proved bounds for a recursive Markov chain that is too large to solve.

The heaviest states are explored, and a run that leaves them has the outcome "unknown". Each true weight is at least
what was found, and a probability is at most that plus the weight of "unknown".

The work goes in rounds, each reaching three times as far as the last. What a round does depends on neither the
budget nor the digits, which only say when to stop, and the rounds' bounds are intersected.
So asking for more never widens a bound.
"""

from collections.abc import Callable
from typing import Any

from flint import fmpq

from pcoh.algebra.bounds import INFINITY, Bounds, End, Infinity
from pcoh.algebra.budget import Budget, Exhausted, progress
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.chains.explore import Exploration, require_numeric
from pcoh.algebra.chains.states import ONE, State
from pcoh.algebra.collector import no_collection
from pcoh.algebra.components import components
from pcoh.algebra.numbers import Number, add, is_zero
from pcoh.algebra.rational import Weight
from pcoh.algebra.solve import enclosing_solution, least_solution
from pcoh.algebra.system import System

FIRST_ROUND, GROWTH = 48, 3
# A state costs more here than where it is only tabulated, as every round solves it again.
STATES_PER_WORK = 13
NONLINEAR_EFFORT, DISTANT_EFFORT = 50, 12
ZERO = fmpq()


class _Enclosure:
    """Bounds on each outcome, on any other, and on the mass."""

    def __init__(self, stochastic: bool) -> None:
        self.stochastic = stochastic
        self.mass = self.elsewhere = Bounds(ZERO, ONE if stochastic else INFINITY)
        self.outcomes: dict[Any, Bounds] = {}

    def narrow(self, found: dict[Any, Bounds], unknown: End) -> None:
        """Takes in the weights of the runs that were followed to a value, and a bound on those that were cut."""
        if unknown and not self.stochastic:
            unknown = INFINITY
        lower: Any = sum((bounds.lower for bounds in found.values()), ZERO)
        upper = sum((bounds.upper for bounds in found.values()), unknown)
        self.mass = _meet(self.mass, Bounds(lower, upper))
        spare = INFINITY if self.mass.upper == INFINITY else self.mass.upper + -lower
        for value, bounds in found.items():
            new = Bounds(bounds.lower, min(bounds.upper + unknown, bounds.lower + spare))
            self.outcomes[value] = _meet(self.outcomes.get(value, self.elsewhere), new)
        self.elsewhere = _meet(self.elsewhere, Bounds(ZERO, min(unknown, spare)))

    def distribution(self, reason: str, digits: int | None = None) -> Distribution:
        def number(bounds: Bounds) -> Number:
            if bounds.lower == bounds.upper:
                return bounds.lower
            bounds = Bounds(bounds.lower, bounds.upper, reason)
            return bounds if digits is None else bounds.rounded(digits)

        outcomes = {value: number(bounds) for value, bounds in self.outcomes.items() if bounds.upper}
        return Distribution(outcomes, number(self.mass), reason, number(self.elsewhere))


def enclose(
    start: State, budget: Budget, reason: str, stochastic: bool = True, spent: Callable[[], int] = lambda: 0
) -> Distribution:
    """Bounds on what the chain returns; exact numbers if nothing had to be cut.

    It stops when the width is under 10^-digits times the mass, so that normalising keeps the digits, or when the
    budget ends. Unless `stochastic`, weights may grow after a cut, so a cut makes the upper bounds ∞. `spent` tells
    how much work the heads have done so far, in states, if they do any that the states' own numbers do not show.
    """
    exploration, enclosure = Exploration(start, spent), _Enclosure(stochastic)
    work, reached, allowed = FIRST_ROUND, 0, budget.states // STATES_PER_WORK
    with no_collection():
        while work == FIRST_ROUND or (work <= allowed and reached <= budget.digits and not exploration.finished):
            exploration.advance(work)
            progress.get()("enclosing", exploration.work)
            system, outcomes, cut = exploration.system(stochastic)
            values, wanted = list(outcomes), list(outcomes.values())
            if cut is None:
                if exact := _exactly(values, wanted, system, budget.digits):
                    return exact
            else:
                wanted.append(cut)
                if work > FIRST_ROUND and _effort(system, wanted) > allowed:
                    break
            precision = 30 + reached * GROWTH
            if exploration.finished:  # no round follows this one
                precision = max(precision, budget.digits + 10)
            found = enclosing_solution(system, wanted, precision)
            unknown = ZERO if cut is None else found.pop().upper
            enclosure.narrow(dict(zip(values, found, strict=True)), unknown)
            reached = _digits(enclosure.mass.width if stochastic else unknown, enclosure.mass.lower)
            exploration.work += len(system.equations) * precision >> 11
            work *= GROWTH
            while work <= exploration.work:
                work *= GROWTH
    return enclosure.distribution(reason or exploration.refusal or "", budget.digits + 3)


def widen(found: Distribution, unknown: Weight, reason: str, stochastic: bool, digits: int) -> Distribution:
    """Bounds, from the exact weights of the runs that returned and of those that were cut."""
    enclosure = _Enclosure(stochastic)
    weights: dict[Any, Any] = found.outcomes
    enclosure.narrow({value: Bounds(require_numeric(w), w) for value, w in weights.items()}, require_numeric(unknown))
    return enclosure.distribution(reason, digits + 3)


def _exactly(values: list[Any], wanted: list[int], system: System, digits: int) -> Distribution | None:
    try:
        numbers = least_solution(system, wanted, digits)
    except Exhausted:
        return None
    if any(isinstance(number, Bounds) for number in numbers):
        return None
    return Distribution({v: n for v, n in zip(values, numbers, strict=True) if not is_zero(n)}, add(*numbers))


def _effort(system: System, wanted: list[int]) -> int:
    """About how much work solving takes. Cycles cost more: most if they are not linear, or tie distant unknowns."""
    equations, effort = system.equations, 0
    for component in components(wanted, lambda i: [j for _, factors in equations[i] for j in factors]):
        effort += 2 * len(component)
        if len(component) > 1:
            rank = {i: place for place, i in enumerate(sorted(component))}
            ties = [(i, [rank[j] for j in js if j in rank]) for i in component for _, js in equations[i]]
            if any(len(places) > 1 for _, places in ties):
                effort += NONLINEAR_EFFORT * len(component)
            effort += sum(min(abs(rank[i] - place), DISTANT_EFFORT) for i, places in ties for place in places)
    return effort


def _meet(a: Bounds, b: Bounds) -> Bounds:
    return Bounds(max(a.lower, b.lower), min(a.upper, b.upper))


def _digits(width: End, mass: End) -> int:
    """A number d ≥ 0 such that the width is under 10^-d times the mass, if there is one."""
    if isinstance(width, Infinity) or not width or not mass:
        return 0
    ratio = width if isinstance(mass, Infinity) or mass > 1 else width / mass
    return max(int(ratio.q.bit_length() - ratio.p.bit_length() - 1) * 30102 // 100000, 0)
