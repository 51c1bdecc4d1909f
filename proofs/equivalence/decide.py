"""The order in which proofs and refutations are tried: the cheap ones of both kinds come before the dear ones."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.numbers import overlap
from pcoh.algebra.rational import Weight
from pcoh.errors import PcohError
from pcoh.model.points import show_point
from pcoh.proofs.equivalence.generators import Generators
from pcoh.proofs.equivalence.laws import equal_by_laws
from pcoh.proofs.equivalence.pair import Pair
from pcoh.proofs.equivalence.plays import plays
from pcoh.proofs.equivalence.refute import Refuter
from pcoh.proofs.equivalence.series import Series, has_series
from pcoh.proofs.equivalence.verdict import Verdict, Witness
from pcoh.semantics.compiler import core as c
from pcoh.semantics.meaning.application import is_observable
from pcoh.semantics.normal.fixpoints import Unfolding, abstract_loops, is_recursive, loops
from pcoh.semantics.normal.forms import Normaliser
from pcoh.semantics.syntax import Program
lazy from pcoh.proofs.measures import compare_measures

# Fractions of the budget. A state on unknowns costs several times what a concrete one does.
_FIRST, _TRIAL, _SEARCH, _LAST = 75, 30, 12, 6
# With no recursion the work is finite, so it may go on for this many budgets.
_FINITE = 4
# Web points are drawn in rounds, each of which has about this many states.
_ROUND, _FEW_ROUNDS = 15_000, 4
_APPROXIMATIONS = 2, 5, 12
_SMALLEST = 150


def equivalence(
    left: Program, right: Program, settings: Mapping[str, fmpq] | None = None, budget: Budget | None = None
) -> Verdict:
    r"""Whether two programs are interchangeable in every context, for all values of the parameters that are not set.

    >>> from pcoh.semantics.syntax import parse
    >>> equivalence(parse(r"\x: nat. x + x"), parse(r"\x: nat. 2 * x")).witness.context
    '\\f: nat -> nat. f coin'
    """
    pair = Pair(left, right, settings or {})
    return _Decision(pair, budget or Budget()).verdict()


class _Decision:
    def __init__(self, pair: Pair, budget: Budget) -> None:
        self.pair, self.budget = pair, budget
        self.refuter = Refuter(pair, budget)
        self.recursive = any(map(is_recursive, pair.cores))
        self.continuous = any(core.is_continuous for core in pair.cores)
        # What stopped the last proof, and whether more work might get past it.
        self.obstacle, self.hopeful = "", True

    def verdict(self) -> Verdict:
        for verdict in self._attempts():
            if verdict is not None:
                return verdict
        return Verdict("unknown", f"{self.obstacle}; {self.refuter.summary()}")

    def _attempts(self) -> Iterator[Verdict | None]:
        states = self.budget.states
        solve = self._measures if self.pair.is_ground else self._normal_forms
        if self.continuous and all(map(is_observable, self.pair.cores)):
            yield from (step() for step in (self._same_term, self._laws, self._over_the_reals))
            return
        yield solve(states // _FIRST)
        yield self._same_term()
        if self.recursive or self.pair.is_ground:
            yield self._laws()
        if self.recursive and not self.pair.is_ground:
            if has_series(self.pair.cores[0]) and not self.continuous:
                with suppress(Exhausted, PcohError):
                    yield self._series(states // _TRIAL)
            yield self._generators()
        if self.hopeful:
            yield solve(states // _SEARCH)
        yield self._bounds() if self.pair.is_ground else self._entries()
        if self.hopeful:
            yield solve(states // _LAST if self.recursive else states * _FINITE)

    def _same_term(self) -> Verdict | None:
        left, right = self.pair.programs
        return Verdict("equivalent", "they are the same term") if left == right else None

    def _over_the_reals(self) -> Verdict:
        found = compare_measures(self.pair, self.budget)
        return found if isinstance(found, Verdict) else Verdict("unknown", found)

    def _measures(self, states: int) -> Verdict | None:
        self.obstacle = "their distributions have no closed forms to compare"
        try:
            return self._series(states)
        except Exhausted as stop:
            self.obstacle, self.hopeful = f"{self.obstacle}: {stop}", True
            return None

    def _series(self, states: int, enclosing: bool = False) -> Verdict | None:
        series = Series(self.pair.cores, replace(self.budget, states=states), enclosing)
        if reason := series.proof():
            return self._equivalent(reason)
        for point, coefficients in islice(series.differences(), 2):
            if witness := self.refuter.confirm(point, coefficients):
                return _distinguished(witness)
        if self.pair.is_ground:
            self.refuter.agreed, self.hopeful = len(series.results()), self.hopeful and enclosing
        return None

    def _normal_forms(self, states: int) -> Verdict | None:
        normaliser, forms = Normaliser(loopless=not self.recursive), []
        for side in 1, 2:
            try:
                forms = normaliser.forms(self.pair.cores[:side], states)
            except Exhausted as stop:
                self.obstacle = f"the {('left', 'right')[side - 1]} term has no normal form: {stop}"
                self.hopeful = normaliser.algebra.work > normaliser.algebra.limit
                return None
        if forms[0] == forms[1]:
            return self._equivalent("they have the same normal form")
        self.obstacle, self.hopeful = "their normal forms differ, which does not prove that the terms do", False
        return self._plays(normaliser, forms, _FEW_ROUNDS + self.budget.states // _ROUND)

    def _laws(self, *programs: c.Core) -> Verdict | None:
        left, right = programs or self.pair.cores
        with suppress(PcohError):
            if equal_by_laws(left, right, self.budget.states // _SEARCH):
                up_to = ", up to unfolding fixpoints" if self.recursive else ""
                return self._equivalent(f"they have the same normal form{up_to}")
        return None

    def _generators(self) -> Verdict | None:
        generators = Generators(replace(self.budget, states=self.budget.states // _TRIAL))
        with suppress(Exhausted, PcohError):
            solved = tuple(map(generators.solved, self.pair.cores))
            return None if solved == self.pair.cores else self._laws(*solved)
        return None

    def _bounds(self) -> Verdict | None:
        with suppress(Exhausted, PcohError):
            return self._series(self.budget.states // _SEARCH, enclosing=True) if self.hopeful else None
        return None

    def _entries(self) -> Verdict | None:
        """Compares the points that finite approximations of the loops suggest, and then the smallest points."""
        for times in _APPROXIMATIONS if self.recursive else ():
            normaliser = Normaliser()
            try:
                cut = [
                    abstract_loops(core, dict.fromkeys(loops(core), Unfolding(times, 0))) for core in self.pair.cores
                ]
                forms = normaliser.forms(cut, self.budget.states // _TRIAL)
            except Exhausted, PcohError:
                break
            if (verdict := self._plays(normaliser, forms, _FEW_ROUNDS)) is not None:
                return verdict
        # The points of a type with reals cannot be listed.
        with suppress(PcohError):
            witness = self.refuter.search(islice(self.refuter.functions[0].space.web, _SMALLEST))
            return _distinguished(witness) if witness else None
        return None

    def _plays(self, normaliser: Normaliser, forms: list[Weight], rounds: int) -> Verdict | None:
        algebra = normaliser.algebra
        algebra.limit = algebra.work + rounds * (algebra.work + _ROUND) // 3
        with suppress(Exhausted):
            witness = self.refuter.search(plays(algebra, forms, self.pair.cores[0], rounds))
            return _distinguished(witness) if witness else None
        return None

    def _equivalent(self, reason: str) -> Verdict:
        names = ", ".join(self.pair.parameters)
        return Verdict("equivalent", f"{reason}, for all {names} strictly between 0 and 1" if names else reason)


def _distinguished(witness: Witness) -> Verdict:
    if overlap(*witness.coefficients):
        return Verdict("distinguished", f"a context that tests for {show_point(witness.point)} separates them", witness)
    return Verdict("distinguished", f"their matrices differ at {show_point(witness.point)}", witness)
