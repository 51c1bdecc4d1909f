"""Where the runs of a program end: each final configuration, with the total weight of the ways to it.

Configurations are explored heaviest first, and equal ones are one node, so a loop that comes back closes into an
equation. A call that has no variable in it, or that recurs, is solved once. What the budget does not reach is left as
it stands: it is cut.
"""

import heapq
import math
from dataclasses import dataclass, field

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted, progress
from pcoh.algebra.chains.states import CALL, RETURN, State
from pcoh.algebra.integration.balls import is_generic
from pcoh.algebra.integration.constants import finite_part, given, refined_sign
from pcoh.algebra.integration.functions import INFINITE
from pcoh.algebra.integration.integrals import Integrator
from pcoh.algebra.integration.pieces import Piecewise
from pcoh.algebra.integration.ranges import Ranges
from pcoh.algebra.integration.reals import ONE, Atom, Real
from pcoh.algebra.integration.work import Meter, allowance, spend
from pcoh.algebra.numbers import INFINITY, Bounds
from pcoh.semantics.continuous.flows import Graph, flows
from pcoh.semantics.continuous.posterior import normalised
from pcoh.semantics.continuous.process import Config, Head, Process
from pcoh.semantics.continuous.recursion import tabulated
from pcoh.semantics.continuous.steps import Edges, Steps
from pcoh.trampoline import Recursion, run

type Finals = dict[Config, Real]
type Key = tuple[State, bool]
_STEP = 1 / 64  # in bits, the guessed loss of weight in a step that does not branch
_LONGEST_LOOP, _LOOP_WORK, _LEAST_WORK = 64, 150_000, 10_000


@dataclass
class _Search:
    fixed: frozenset[Atom]
    lazy: bool
    # An inner search has to close, and gives up by raising Exhausted.
    inner: bool
    configs: list[Config] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    graph: Graph = field(default_factory=list)
    numbers: dict[Config, int] = field(default_factory=dict)
    heap: list[tuple[float, int]] = field(default_factory=list)

    first_return: float = math.inf  # the cost of the heaviest result so far

    def number(self, config: Config, parent: int, cost: float) -> int:
        if config not in self.numbers:
            self.numbers[config] = len(self.configs)
            if not config.has_returned and config.state[0] is not Head.FAILED:
                heapq.heappush(self.heap, (cost, len(self.configs)))
            elif config.has_returned:
                self.first_return = min(self.first_return, cost)
            self.configs.append(config)
            self.parents.append(parent)
            self.graph.append(None)
        return self.numbers[config]

    def has_come_back(self, node: int) -> bool:
        """Whether a run was in the same state not long ago, with other weights on its variables."""
        config = self.configs[node]
        for _ in range(_LONGEST_LOOP):
            if (node := self.parents[node]) < 0:
                break
            if self.configs[node].stack is config.stack and self.configs[node].state == config.state:
                return True
        return False


class Explorer:
    def __init__(self, process: Process, integrator: Integrator) -> None:
        self.process, self.integrator, self.budget = process, integrator, integrator.budget
        self.steps = Steps(process, integrator)
        self.reason = "the runs of the program do not come back to a state that they were in, and some were cut"
        self.depth = 0  # of `norm`
        self.posteriors: dict[State, tuple[Finals, Piecewise]] = {}
        self._solved: dict[Key, Finals] = {}
        self._running: dict[Key, None] = {}
        self._endless: set[object] = set()  # heads whose calls did not close
        self._recursive = False
        self._met: set[State] = set()

    def finals(self, start: State, lazy: bool = False, work: int | None = None) -> Finals:
        """As a function of the variables of `start`."""
        running, self._running = self._running, {}
        try:
            with allowance(work or self.budget.states * 2 // 3) as meter:
                return run(self._search(start, lazy, meter))
        finally:
            self._running = running

    def _search(self, start: State, lazy: bool, meter: Meter | None) -> Recursion[Finals]:
        search = _Search(self.process.variables(start), lazy, inner=meter is None)
        search.number(Config(start), -1, 0)
        negligible: float = 4 * self.budget.digits
        tabling = not search.fixed
        while search.heap:
            cost, node = heapq.heappop(search.heap)
            if meter is None:
                edges = yield self._edges(search, node, 0)
            else:
                if self._recursive and tabling:
                    self._recursive = tabling = False
                    if solved := tabulated(self, start, lazy):
                        return solved
                if cost > negligible + search.first_return:
                    # What is left weighs next to nothing, and is only worth some more work if that ends it.
                    meter.limit, negligible = min(meter.limit, 2 * meter.spent + meter.limit // 12), math.inf
                try:
                    edges = run(self._edges(search, node, meter.limit - meter.spent))
                except Exhausted as stop:
                    if meter.spent >= meter.limit:
                        break
                    self.reason = str(stop)
                    continue
                progress.get()("exploring states", len(search.configs))
            out = search.graph[node] = dict[int, Real]()
            for config, weight in edges:
                target = search.number(config, node, cost + _cost(weight, len(edges)))
                out[target] = out[target] + weight if target in out else weight
        found = self._flows(search)
        # The heaviest come first, and so get most of the budget for integrals.
        return {search.configs[node]: found[node] for node in sorted(found)}

    def _flows(self, search: _Search) -> dict[int, Real]:
        """If the weights are out of reach, all but the earliest configurations are cut after all."""
        graph, kept = search.graph, len(search.graph)
        while True:
            try:
                with allowance(self.budget.states + _LEAST_WORK):
                    return flows(graph, self._star)
            except Exhausted as stop:
                if search.inner:
                    raise
                self.reason, kept = str(stop), kept // 4
                graph = [*graph[:kept], *[None] * (len(graph) - kept)]

    def _edges(self, search: _Search, node: int, work: int) -> Recursion[Edges]:
        config, fixed, lazy = search.configs[node], search.fixed, search.lazy
        state, stack = config.state, config.stack
        if state[0] is CALL and self._is_worth_solving(state[1]):
            callee, stack = state[1], self.process.push(state[2], stack)
        elif config.factors and state[0] is not RETURN and search.has_come_back(node):
            # A loop that depends on variables from outside is solved as a function of them.
            callee, work = state, min(work, _LOOP_WORK)
        else:
            return self.step(config, fixed, lazy)
        finals = self._solved.get((callee, lazy))
        if finals is None and (callee, lazy) in self._running:
            if callee is not state:
                self._recursive |= not self.process.reals(callee)
                raise Exhausted("a call depends on itself")
        elif finals is None and callee[0] not in self._endless:
            finals = (yield self._inner(callee, lazy)) if search.inner else self._attempt(callee, lazy, work * 3 // 4)
        if finals is None:
            return self.step(config, fixed, lazy)
        shared = self.process.variables(callee)
        return [e for end, w in finals.items() for e in self.steps.grafted(config, stack, end, w, shared, fixed)]

    def _is_worth_solving(self, callee: State) -> bool:
        """Solved apart, a call loses what its caller knows of its variables, so it has to be met twice for that."""
        if not self.process.reals(callee) or callee in self._met:
            return True
        self._met.add(callee)
        return False

    def step(self, config: Config, fixed: frozenset[Atom], lazy: bool) -> Edges:
        """The edges of a configuration, with a call going on the stack."""
        state, stack = config.state, config.stack
        spend(4)
        if state[0] is RETURN:
            assert stack is not None
            return self.steps.settled(
                config, config._replace(state=(*stack.continuation, state[1]), stack=stack.below), ONE, fixed
            )
        if state[0] is CALL:
            return [(config._replace(state=state[1], stack=self.process.push(state[2], stack)), ONE)]
        if state[0] is Head.NORM:
            return normalised(self, config, fixed, lazy)
        return self.steps.of(config, fixed, lazy)

    def _inner(self, callee: State, lazy: bool) -> Recursion[Finals]:
        self._running[callee, lazy] = None
        self._solved[callee, lazy] = yield self._search(callee, lazy, None)
        del self._running[callee, lazy]
        return self._solved[callee, lazy]

    def _attempt(self, callee: State, lazy: bool, work: int) -> Finals | None:
        try:
            with allowance(work):
                return run(self._inner(callee, lazy))
        except Exhausted:
            self._endless.update(state[0] for state, _ in self._running)
            self._running.clear()
            return None

    def _star(self, weight: Real) -> Real:
        weight, unbounded = finite_part(weight)
        if weight.variables or unbounded:
            if unbounded and not unbounded.variables and refined_sign(unbounded, self.budget):
                return INFINITE
            bounded = not self.steps.scored or Ranges({}).of(weight).upper <= 1
            if unbounded or not bounded or not is_generic(1 - weight):
                raise Exhausted("a loop is not proved to converge")
            return 1 / (1 - weight)
        side = refined_sign(1 - weight, Budget(self.budget.states // 8, self.budget.digits))
        self.steps.conserving &= side == 1
        if side is None:
            return given(Bounds(fmpq(1), INFINITY, "a loop is not proved to converge"))
        return 1 / (1 - weight) if side > 0 else INFINITE


def _cost(weight: Real, siblings: int) -> float:
    """A guess at −log₂ of the share of the mass that takes an edge. It only decides the order of the search."""
    share = weight.rational
    if share is None or share >= 1 or siblings == 1:
        return math.log2(siblings) + _STEP
    return min(math.log2(int(share.q)) - math.log2(int(share.p)), 8.0) + _STEP
