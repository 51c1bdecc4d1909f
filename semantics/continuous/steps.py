"""One step between configurations. Variables that nothing mentions any more are integrated out on the way, so that a
loop can come back to where it was, and a long run does not carry its history."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.chains.states import State
from pcoh.algebra.integration.constants import finite_part
from pcoh.algebra.integration.elimination import eliminate, fresh, merge, mergeable
from pcoh.algebra.integration.functions import substitute
from pcoh.algebra.integration.integrals import Factors, Integrator, joined, separated
from pcoh.algebra.integration.pieces import Case, Piecewise, cases, constant, substituted, variables_of
from pcoh.algebra.integration.reals import NORMAL, ONE, Atom, Real, order, real
from pcoh.algebra.integration.work import allowance, spend
from pcoh.errors import PcohError
from pcoh.semantics.continuous.paths import Path, symbolic
from pcoh.semantics.continuous.process import Config, Frame, Head, Process

type Edges = list[tuple[Config, Real]]
# What it may cost to integrate a variable out early, and the most pieces that may come of it.
_EARLY_WORK, _MOST_PIECES = 100_000, 100
_MOST_TESTS = 8


class Steps:
    """`fixed` variables belong to a caller: they are never integrated, and the weights of edges may depend on them."""

    def __init__(self, process: Process, integrator: Integrator) -> None:
        self.process, self.integrator = process, integrator
        self.conserving = True  # whether every step so far kept its mass
        self.scored = False
        self._early: dict[tuple[Piecewise, Atom], Piecewise] = {}

    def taken(self, config: Config, fixed: frozenset[Atom]) -> frozenset[Atom]:
        return fixed.union(self.live(config), *map(variables_of, config.factors))

    def live(self, config: Config) -> frozenset[Atom]:
        return self.process.variables(config.state, config.stack, config.tally)

    def of(self, config: Config, fixed: frozenset[Atom], lazy: bool) -> Edges:
        """The edges of a configuration whose head is code."""
        if any(map(_is_tangled, config.factors)):
            raise Exhausted("a run makes too many tests of the same normal variables for its weight to be found")
        edges: Edges = []
        for region, (path, moves) in cases(partial(self._run, config.state, self.taken(config, fixed))):
            factors = times(config.factors, constant(ONE, region)) if region else config.factors
            tally, weight = config.tally, path.density
            if frozenset() in factors:
                continue
            if path.score is not None and lazy:
                tally *= path.score
            elif path.score is not None:
                weight, self.scored, self.conserving = weight * path.score, True, False
            if not any(isinstance(w, Real) for _, w in moves) and (total := sum(w for _, w in moves)) != 1:
                self.conserving, self.scored = False, self.scored or not total < 1
            for state, share in moves:
                stack = None if state[0] is Head.FAILED else config.stack
                edges += self.settled(
                    config, Config(state, stack, factors, tally), weight if share == 1 else weight * share, fixed
                )
        return edges

    def _run(self, state: State, taken: frozenset[Atom], case: Case) -> tuple[Path, list[tuple[State, Any]]]:
        path = Path(case, taken)
        spend(8)
        try:
            moves = list(self.process.moves(state, path))
            return path, [(s, w if isinstance(w, Real) else symbolic(w, None).rational) for s, w in moves]
        except PcohError as error:
            return path, [((Head.FAILED, error.message, error.span), 1)]

    def settled(self, before: Config, config: Config, weight: Real, fixed: frozenset[Atom]) -> Edges:
        """The edges that stand for a weighted configuration, one step after `before`."""
        spend(6 + len(config.factors))
        if not weight.variables <= fixed:
            config, weight = config._replace(factors=times(config.factors, constant(weight))), ONE
        if not weight or frozenset() in config.factors:
            return []
        if not config.factors:
            return [(config, weight)]
        live = self.live(config)
        dying = self.live(before) - live
        kept, outer = set(), []
        for function in sorted(config.factors, key=hash):
            for part in self._reduced(function, function not in before.factors, live, dying, fixed):
                if variables_of(part) <= fixed:
                    outer.append(part)
                elif (live | fixed).isdisjoint(variables_of(part)):
                    weight *= self.integrator.integral([part])
                else:
                    scale, part = _scaled(part)
                    kept.add(part)
                    weight *= scale
        config = config._replace(factors=frozenset(kept))
        for function in sorted(kept - before.factors, key=hash):
            config, scale = self._merged(config, function, fixed)
            weight *= scale
        edges = [(config, weight)]
        for function in outer:
            edges = [
                (c._replace(factors=times(c.factors, constant(ONE, region))), w * share)
                for c, w in edges
                for region, share in sorted(function, key=hash)
            ]
        return [(c, w) for c, w in edges if w and frozenset() not in c.factors]

    def _reduced(
        self, function: Piecewise, changed: bool, live: frozenset[Atom], dying: frozenset[Atom], fixed: frozenset[Atom]
    ) -> Iterator[Piecewise]:
        if not changed and dying.isdisjoint(variables_of(function)):
            yield function
            return
        for part in separated(function):
            variables = variables_of(part)
            if (live - fixed).isdisjoint(variables):
                yield self.integrator.reduced(part, fixed) if variables & fixed and variables - fixed else part
                continue
            # A normal variable is left for the end, where linear algebra can treat all of them together.
            for x in sorted(dying & variables - fixed):
                if x.law != NORMAL:
                    part = self._without(part, x)
            yield from separated(part)

    def _without(self, function: Piecewise, x: Atom) -> Piecewise:
        if (function, x) not in self._early:
            self._early[function, x] = function
            try:
                with allowance(_EARLY_WORK):
                    found = eliminate(function, x)
                if _is_manageable(found):
                    self._early[function, x] = found
            except Exhausted:
                pass
        return self._early[function, x]

    def _merged(self, config: Config, function: Piecewise, fixed: frozenset[Atom]) -> tuple[Config, Real]:
        """Two variables that are only ever used as one sum, or one product, become one variable."""
        guards = {g.real for region, _ in function for g in region if len(g.real.variables) > 1}
        candidates = {x for y in guards for x in y.variables if x.law != NORMAL} & self.live(config) - fixed
        if len(candidates) < 2:
            return config, ONE
        uses = sorted(guards | self.process.reals((config.state, config.stack, config.tally)), key=hash)
        if not (pair := mergeable(uses, candidates)):
            return config, ONE
        try:
            with allowance(_EARLY_WORK):
                found, change = merge(function, pair, self.taken(config, fixed))
        except Exhausted:
            return config, ONE
        if not _is_manageable(found):
            return config, ONE
        state, stack = self.process.substitute((config.state, config.stack), change)
        scale, found = _scaled(found)
        return Config(state, stack, times(config.factors - {function}, found), substitute(config.tally, change)), scale

    def grafted(
        self,
        caller: Config,
        stack: Frame | None,
        final: Config,
        weight: Real,
        shared: frozenset[Atom],
        fixed: frozenset[Atom],
    ) -> Edges:
        """The caller's edge to where a call has ended. The call's own variables are renamed apart from the caller's."""
        taken, own = self.taken(caller, fixed), self.taken(final, frozenset()) - shared
        indices, renaming = {x.index for x in taken}, dict[Atom, Real]()
        for x in sorted(own):
            if x.index in indices:
                renaming[x] = (new := fresh(x.law, taken | own)).real
                own |= {new}
        state, inner = self.process.substitute((final.state, final.stack), renaming)
        factors = caller.factors
        for function in sorted(final.factors, key=hash):
            clashes = not variables_of(function).isdisjoint(renaming)
            factors = times(factors, substituted(function, renaming) if clashes else function)
        continuations = []
        while inner is not None:
            continuations.append(inner.continuation)
            inner = inner.below
        for continuation in reversed(continuations):
            stack = self.process.push(continuation, stack)
        if state[0] is Head.FAILED:
            stack = None
        elif final.has_returned and stack is not None:
            state, stack = (*stack.continuation, state[1]), stack.below
        tally = caller.tally if final.tally is ONE else caller.tally * substitute(final.tally, renaming)
        return self.settled(caller, Config(state, stack, factors, tally), weight, fixed)


def times(factors: Factors, function: Piecewise) -> Factors:
    for part in separated(function):
        if part != constant():
            factors = joined(factors, part)
    return factors


def _is_tangled(function: Piecewise) -> bool:
    """Whether neither a closed form nor useful bounds are to be had for the integrals that following it leads to."""
    joint = ([g for g in region if sum(x.law == NORMAL for x in g.real.variables) > 2] for region, _ in function)
    return any(len(guards) > _MOST_TESTS for guards in joint)


def _is_manageable(function: Piecewise) -> bool:
    return len(function) <= _MOST_PIECES and not any(finite_part(weight)[1] for _, weight in function)


def _scaled(function: Piecewise) -> tuple[Real, Piecewise]:
    """Functions that differ by a rational factor become one, so that their configurations merge."""
    if not function:
        return ONE, function
    _, weight = min(function, key=lambda piece: hash(piece[0]))
    scale = abs(weight.terms[min(weight.terms, key=order)])
    return real(scale), function if scale == 1 else frozenset((region, w * (1 / scale)) for region, w in function)
