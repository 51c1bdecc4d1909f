"""Calls that depend on themselves make a polynomial system, if their weights are rational and their results few."""

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import CALL, ONE, RETURN, Moves, State
from pcoh.algebra.chains.table import tabulate
from pcoh.algebra.integration import reals
from pcoh.algebra.integration.constants import given
from pcoh.algebra.integration.work import allowance
from pcoh.semantics.continuous.process import Config, Head
from pcoh.semantics.continuous.steps import Edges
lazy from pcoh.semantics.continuous.explore import Explorer, Finals

_LEAST_WORK = 20_000


def tabulated(explorer: Explorer, start: State, lazy: bool) -> Finals | None:
    nothing, budget = frozenset[reals.Atom](), explorer.budget

    # The weight of a result with factors is not its probability, so such weights can sum to more than 1.
    weighted: list[bool] = []

    def moves(edges: Edges) -> Moves:
        if any(weight.rational is None for _, weight in edges):
            raise Exhausted("a weight is not rational")
        return [((step, config), weight.terms[()]) for config, weight in edges]

    def step(state: State) -> Moves:
        config: Config = state[1]
        if config.has_returned or config.state[0] is Head.FAILED:
            weighted.append(bool(config.factors))
            return [((RETURN, config), ONE)]
        if config.state[0] is CALL and not explorer.process.reals(config.state[1]):
            return [((CALL, (step, Config(config.state[1])), (resume, config)), ONE)]
        return moves(explorer.step(config, nothing, lazy))

    def resume(state: State) -> Moves:
        _, caller, end = state
        stack = explorer.process.push(caller.state[2], caller.stack)
        return moves(explorer.steps.grafted(caller, stack, end, reals.ONE, nothing, nothing))

    try:
        with allowance(budget.states // 10 + _LEAST_WORK):
            table = tabulate((step, Config(start)), budget.states)
        solved = table.solve(budget.digits, stochastic=not explorer.steps.scored and not any(weighted))
    except Exhausted:
        return None
    explorer.steps.conserving = False  # A recursion can fail to end, though each step keeps its mass.
    return {config: given(weight, name) for name, (config, weight) in enumerate(solved.outcomes.items())}
