"""The equations of a result that is only added up, such as a running time, straight from the plain machine.

A state's unknown is the generating function of its result. That of a call whose value is only added to the rest is the
product of those of the call and of the rest, and what an accumulator holds is a power of z, so no state holds a
count. Any other call must have rational weights.
"""

from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import Any

from pcoh.algebra.budget import Exhausted, progress
from pcoh.algebra.chains.runs import Run, can_run
from pcoh.algebra.chains.states import BITS, CALL, ONE, RETURN, STATE, State, length
from pcoh.algebra.chains.table import Memo, Table
from pcoh.algebra.components import components
from pcoh.algebra.fixpoint.lumping import Row
from pcoh.algebra.rational import Weight
from pcoh.semantics.compiler.machine import Machine
from pcoh.semantics.unbounded.counting import Counting, Product, assemble

_CHECK_EVERY = 64
_LONGEST_PRODUCT = 2


class _Nodes(dict[State, int]):
    """The number of each state. A new one waits in `states`."""

    def __init__(self) -> None:
        self.states: list[State] = []

    def __missing__(self, state: State) -> int:
        self.states.append(state)
        return self.setdefault(state, len(self.states) - 1)


class _Resumed(dict[Any, int]):
    """The node that each value leads to from a continuation."""

    def __init__(self, nodes: _Nodes, continuation: State) -> None:
        self.nodes, self.continuation = nodes, continuation

    def __missing__(self, value: Any) -> int:
        return self.setdefault(value, self.nodes[(*self.continuation, value)])


class Tally:
    """A node is a sum of nodes with weights, or else a power of z times a product of nodes."""

    def __init__(self, machine: Machine) -> None:
        # For each head, the places of its accumulators in a state.
        self._places: dict[object, list[int]] = {}
        self._machine, self._before = machine, machine.work
        self._nodes = _Nodes()
        self._root = self._nodes[machine.first()]
        self._sums: dict[int, Row] = {}
        self._products: dict[int, Product] = {}
        self._resumed: dict[State, _Resumed] = {}
        self._memo: dict[State, dict[Any, Weight]] = {}
        self._tabled: Memo = {}
        # What is finding the weights of a call.
        self._solver: Run | Table | None = None
        # The work so far, and the most that is left of this turn.
        self._work = self._most = 0

    @property
    def work(self) -> int:
        """In states of a plain table."""
        return self._work // STATE + self._machine.work - self._before

    def explore(self, states: int) -> Counting | None:
        """The equations, or None if the work passes `states` first. It can be resumed, unless it raises Exhausted."""
        waiting, sums, products = self._nodes.states, self._sums, self._products
        while self.work <= states:
            self._most = (states - self.work) * STATE
            until = self._work + _CHECK_EVERY * STATE
            while self._work < until:
                if (node := len(sums) + len(products)) == len(waiting):
                    return self._equations()
                self._visit(node, until)
            self._work += length(waiting[node]) * _CHECK_EVERY // BITS
            progress.get()("exploring states", self.work)
        return None

    def _visit(self, node: int, until: int) -> None:
        """A node whose one move leads to a new state takes that state on."""
        nodes, state = self._nodes, self._nodes.states[node]
        while self._work < until:
            self._work += STATE
            if (head := state[0]) is RETURN:
                self._products[node] = state[1], ()
                return
            if head is not CALL:
                if self._machine.sites.accumulators and (emptied := self._emptied(state)):
                    self._products[node] = emptied[0], (nodes[emptied[1]],)
                    return
                moves = head(state)
                self._work += len(moves)
                if len(moves) != 1 or moves[0][1] is not ONE:
                    runs = groupby(moves, itemgetter(1))
                    self._sums[node] = [(weight, [nodes[target] for target, _ in run]) for weight, run in runs]
                    return
                state = moves[0][0]
            elif getattr(state[2][0], "additive", False):
                self._products[node] = 0, (nodes[state[1]], nodes[(*state[2], 0)])
                return
            elif (weights := self._memo.get(state[1]) or self._weights(state[1])) is None:
                continue
            elif len(weights) != 1 or ONE not in weights.values():
                self._sums[node] = self._resume(state[2], weights)
                return
            else:
                state = (*state[2], *weights)
            if state in nodes:
                self._products[node] = 0, (nodes[state],)
                return
            nodes[state], nodes.states[node] = node, state

    def _emptied(self, state: State) -> tuple[int, State] | None:
        """What the accumulators of a state hold, if anything, and the state with 0 in them."""
        if (places := self._places.get(state[0])) is None:
            places = self._places[state[0]] = []
            if (site := self._machine.site_of.get(state[0])) and site.is_entry:
                sums = self._machine.sites.accumulators
                places += (place for place, x in enumerate(site.variables, 1) if (site.procedure, x) in sums)
        if not (held := sum(map(state.__getitem__, places))):
            return None
        return held, tuple([0 if place in places else value for place, value in enumerate(state)])

    def _resume(self, continuation: State, weights: dict[Any, Weight]) -> Row:
        self._work += len(weights)
        if continuation not in self._resumed:
            self._resumed[continuation] = _Resumed(self._nodes, continuation)
        target = self._resumed[continuation].__getitem__
        return [(weight, list(map(target, run))) for weight, run in groupby(weights, weights.__getitem__)]

    def _weights(self, callee: State) -> dict[Any, Weight] | None:
        """Those of a new call, or None to be asked again."""
        solver = self._solver or (Run(callee) if can_run(callee) else Table(callee, self._tabled))
        before = solver.work
        if isinstance(solver, Run):
            over = solver.advance(_CHECK_EVERY * STATE, self._most)
            self._work += solver.work - before
            weights = solver.weights
        else:
            over = solver.explore(before + _CHECK_EVERY)
            self._work += (solver.work - before) * STATE
            if solver.recursive:
                raise Exhausted("a call that is not added up is on a cycle")
            weights = solver.rational() if over else None
        self._solver = None if over else solver
        if weights is not None:
            self._memo[callee] = weights
        return weights

    def _equations(self) -> Counting:
        """A short product that is on no cycle of products is written out where it is used."""
        rows, products = self._sums, self._products
        written: list[Product] = [(0, (node,)) for node in range(len(self._nodes.states))]

        def factors(node: int) -> Iterable[int]:
            return filter(products.__contains__, products[node][1])

        for component in components(products, factors):
            for node in component:
                power, unknowns = products[node][0], tuple[int, ...]()
                for factor in products[node][1]:
                    power, unknowns = power + written[factor][0], unknowns + written[factor][1]
                if len(component) == 1 and node not in unknowns and len(unknowns) <= _LONGEST_PRODUCT:
                    written[node] = power, unknowns
                else:
                    rows[node] = [(ONE, [len(written)])]
                    written.append((power, unknowns))
        rows[-1] = [(ONE, [self._root])]
        return assemble(rows, written, [-1])
