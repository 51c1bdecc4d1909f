"""Equivalence of closed ground programs over the reals: equal measures, or a box that they weigh differently."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from typing import Any

import numpy as np
from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.integration.balls import sign
from pcoh.algebra.integration.constants import number
from pcoh.algebra.integration.integrals import Integrator
from pcoh.algebra.integration.reals import ZERO, Real
from pcoh.algebra.numbers import Number, enclosure, equal, overlap
from pcoh.errors import PcohError
from pcoh.model.points import Constructed, Interval, Point, order, show_point
from pcoh.proofs.equivalence.pair import Pair
from pcoh.proofs.equivalence.series import Series
from pcoh.proofs.equivalence.verdict import Verdict, Witness
from pcoh.semantics.checking import check
from pcoh.semantics.checking.composition import apply_context, merge
from pcoh.semantics.continuous import estimates
from pcoh.semantics.continuous.coins import with_coins
from pcoh.semantics.continuous.compiled import Compiled
from pcoh.semantics.continuous.measure import Measure
from pcoh.semantics.continuous.reduced import Reduced
from pcoh.semantics.continuous.sampler import WeightedSampler
from pcoh.semantics.meaning.boxes import has_interval, leaves
from pcoh.semantics.meaning.values import parts
from pcoh.semantics.syntax import parse
from pcoh.semantics.syntax.types import Datatypes, F, Type, constructors

_RUNS, _STEPS, _MOST_BOXES, _MOST_CONFIRMED, _MOST_LEAVES = 4000, 1000, 12, 3, 24


def compare_measures(pair: Pair, budget: Budget) -> Verdict | str:
    """A verdict, or what stands in the way of one."""
    if pair.parameters:
        cores = with_coins(pair.cores[0]), with_coins(pair.cores[1])
        if not any(core.is_continuous for core in cores) and (why := Series(cores, budget, enclosing=True).proof()):
            return Verdict("equivalent", f"{why}, for all {', '.join(pair.parameters)} strictly between 0 and 1")
        return "programs over the reals are compared at given parameters only; give them values with --set"
    integrator = Integrator(budget)
    left, right = (Measure(Compiled(core), budget, integrator=integrator) for core in pair.cores)
    for measure in left, right:
        # Many numbers are compared, and a few digits of each will part them.
        measure.budget = replace(budget, states=budget.states // 24 + 1)
    if reason := _proof(left, right):
        return Verdict("equivalent", reason)
    apart = (
        (box, weights)
        for box in _candidates(pair, left, right)
        if not overlap(*(weights := (left.at(box), right.at(box))))
    )
    for box, weights in islice(apart, _MOST_CONFIRMED):
        if witness := _confirmed(pair, box, weights, replace(budget, states=budget.states // 3 + 1)):
            return Verdict("distinguished", f"their measures differ at {show_point(box)}", witness)
    return "their measures have no closed forms that are seen to be equal, and no interval was shown to separate them"


def _proof(left: Measure, right: Measure) -> str | None:
    if left.cuts or right.cuts:
        return None
    if Counter(left.results) == Counter(right.results):
        return "they denote the same integrals"
    one, other = left.distribution, right.distribution
    if not all(equal(one[point], other[point]) for point in {*one.outcomes, *other.outcomes}):
        return None
    if one.complete and other.complete:
        return "they have the same distribution"
    atoms = left.irrational_atoms, right.irrational_atoms
    if any(sign(atoms[0].get(x, ZERO) - atoms[1].get(x, ZERO)) != 0 for x in {*atoms[0], *atoms[1]}):
        return None
    with suppress(Exhausted):
        if left.density is not None and right.density is not None and not left.density.minus(right.density).stretches:
            return "they have the same atoms and the same density"
    return None


def _candidates(pair: Pair, left: Measure, right: Measure) -> Iterator[Point]:
    """Atoms first, then where the runs differ most, then where the closed forms do, however little."""
    one, other = left.distribution, right.distribution
    listed = sorted({*one.outcomes, *other.outcomes}, key=order)
    yield from islice((point for point in listed if not overlap(one[point], other[point])), _MOST_BOXES)
    with suppress(PcohError):
        yield from _sampled(pair)
    for x in sorted({*left.irrational_atoms, *right.irrational_atoms}, key=hash)[:_MOST_BOXES]:
        yield from (Interval(_near(x, digits).lower, _near(x, digits).upper) for digits in (3, 30))
    with suppress(Exhausted):
        if left.density is not None and right.density is not None:
            for lower, upper, _ in left.density.minus(right.density).stretches[:_MOST_BOXES]:
                a = _near(lower, 30).upper if lower is not None else _near(upper or ZERO, 30).lower - 1
                b = _near(upper, 30).lower if upper is not None else a + 1
                yield from (Interval(a, a + (b - a) * share) for share in (fmpq(1), fmpq(1, 2), fmpq(1, 7)))


def _near(x: Real, digits: int) -> Any:
    return enclosure(number(x, Budget(1)), digits)


def _sampled(pair: Pair) -> Iterator[Point]:
    samples = [WeightedSampler(typed, 0, _STEPS).draws(_RUNS) for typed in pair.typed]
    found: list[Point] = []
    for shape, groups in islice(estimates.shapes(*samples).items(), _MOST_BOXES):
        columns = estimates.columns(groups)[:4]
        below = [[Interval(None, end) for end in estimates.cuts(column, 8)] for column in columns]
        found += [shape, *(estimates.box(shape, {i: side}) for i, sides in enumerate(below) for side in sides)]
        # Two reals can have the same laws apart, and not together.
        middles = {i: sides[len(sides) // 2] for i, sides in enumerate(below) if sides}
        found += [estimates.box(shape, {i: middles[i], j: middles[j]}) for i in middles for j in middles if i < j]

    def gap(box: Point) -> float:
        with np.errstate(all="ignore"):
            a, b = (np.exp(draws.log_weights[estimates.inside(draws, box)]).sum() for draws in samples)
            return float(np.nan_to_num(abs(a - b)))

    return iter(sorted(found, key=gap, reverse=True)[: _MOST_BOXES // 2])


def _confirmed(pair: Pair, box: Point, weights: tuple[Number, Number], budget: Budget) -> Witness | None:
    """The context that tests for a box, if the reduction rules show it to separate the programs."""
    if len(list(leaves(box))) > _MOST_LEAVES:
        return None
    language, type = pair.programs[0].language, pair.cores[0].main.type
    assert isinstance(type, F)
    test = _Test(pair.cores[0].datatypes, "return " * (language == "cbpv")).of([("y", box, type.value)])
    text = f"\\x. let y = {'force x' if language == 'cbpv' else 'x'} in {test}"
    context = parse(text, "<context>", language)
    found = []
    for program in pair.programs:
        typed = check(apply_context(context, merge(pair.types(), program)), pair.settings)
        found.append(Measure(Reduced(typed), budget).at(True))
    return (
        None
        if overlap(*found)
        else Witness(box, weights, text, True, (found[0], found[1]), tuple(pair.settings.items()))
    )


class _Test:
    def __init__(self, datatypes: Datatypes, returns: str) -> None:
        self.datatypes, self.returns, self.numbers = datatypes, returns, count(1)

    def of(self, wanted: list[tuple[str, Any, Type]]) -> str:
        """A computation that says whether each variable is in its box."""
        if not wanted:
            return f"{self.returns}true"
        (name, box, type), rest, no = wanted[0], wanted[1:], f"{self.returns}false"
        if compound := parts(box, type, self.datatypes):
            fields = [(f"y{next(self.numbers)}", *field) for field in compound[1]]
            names, body = ", ".join(field[0] for field in fields), self.of([*fields, *rest])
            if not isinstance(box, Constructed):
                return f"let ({names}) = {name} in {body}"
            arms = []
            for tag, types in constructors(type, self.datatypes).items():
                pattern = names if tag == box.name else ", ".join("_" * len(types))
                arms.append(f"{tag}{f'({pattern})' if types else ''} -> {f'({body})' if tag == box.name else no}")
            return f"case {name} of {' | '.join(arms)}"
        if has_interval(box):
            sides = [f"{box.lower} <= {name}"] * (box.lower is not None) + [f"{name} <= {box.upper}"] * (
                box.upper is not None
            )
        else:
            sides = [f"{name} = {show_point(box)}"]
        if not (test := " && ".join(sides)):
            return self.of(rest)
        return (
            f"if {test} then ({self.of(rest)}) else {no}"
            if rest
            else self.returns + (f"({test})" if self.returns else test)
        )
