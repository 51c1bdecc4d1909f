"""The measure that a closed program of ground type denotes. Nothing is integrated until it is asked for."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from flint import fmpq

from pcoh.algebra.budget import Budget, Exhausted
from pcoh.algebra.chains.distribution import Distribution
from pcoh.algebra.integration.balls import is_generic, sign
from pcoh.algebra.integration.constants import given, number, refined_sign, shortened
from pcoh.algebra.integration.densities import Density, density_of, is_atomless
from pcoh.algebra.integration.integrals import Factors, Integrator
from pcoh.algebra.integration.moments import parts_of
from pcoh.algebra.integration.pieces import Guard, constant, guard, tidy
from pcoh.algebra.integration.ranges import LINE, NIL, NOTHING, POSITIVE, UNIT, Range, Ranges
from pcoh.algebra.integration.reals import ONE, ZERO, Real, real, total
from pcoh.algebra.numbers import (
    INFINITY,
    Bounds,
    Number,
    add,
    divide,
    enclosure,
    is_zero,
    multiply,
    not_negative,
    subtract,
)
from pcoh.errors import PcohError
from pcoh.model.points import Interval, Point
from pcoh.semantics.continuous.explore import Explorer
from pcoh.semantics.continuous.paths import plain
from pcoh.semantics.continuous.process import ANY_NUMBER, Head, Outlook, Process
from pcoh.semantics.continuous.steps import times
from pcoh.semantics.meaning.boxes import conditions, leaves
from pcoh.semantics.meaning.ground import Ground

_METHOD = (
    "The program was run on expressions in its random variables, and runs that reach the same state were merged. "
    "Each number is a sum of integrals over those variables."
)


class Result(NamedTuple):
    """The runs that return `point`, whose reals are expressions in variables weighted by `weight` and `factors`."""

    point: Any
    factors: Factors
    weight: Real


class Cut(NamedTuple):
    """Runs that were not followed to their end. They weigh at most `most`."""

    most: Bounds
    results: Bounds


class Undefined(PcohError):
    """A mean or a variance that does not exist."""


class Measure(Ground):
    """In the lazy reading it is a measure on pairs: the product of a run's scores, and its result."""

    def __init__(
        self, process: Process, budget: Budget, lazy: bool = False, integrator: Integrator | None = None
    ) -> None:
        self.budget, self.integrator = budget, integrator or Integrator(budget)
        explorer = Explorer(process, self.integrator)
        finals = explorer.finals(process.start, lazy)
        self.reason = explorer.reason
        self.method = _METHOD
        self.results: list[Result] = []
        self.cuts: list[Cut] = []
        self.integrator.renew(8)
        for config, weight in finals.items():
            if config.has_returned:
                point = process.point(config.state[1])
                self.results.append(Result((plain(config.tally), point) if lazy else point, config.factors, weight))
                continue
            reached = weight * self.integrator.integral(config.factors)
            if config.state[0] is Head.FAILED:
                if found := refined_sign(reached, Budget(budget.states // 4, budget.digits)):
                    raise PcohError(*config.state[1:])
                if found == 0:
                    continue
                self.reason = f"an error is neither shown to occur nor ruled out ({config.state[1].split(',')[0]})"
                outlook = Process.outlook(process, config)
            else:
                outlook = process.outlook(config)
            self._cut(reached, Outlook(fmpq(1)) if lazy else outlook, len(finals))
        self._conserving = explorer.steps.conserving and not self.cuts
        self._limits = Range(NIL, UNIT) if lazy or not process.scores else POSITIVE

    def _cut(self, reached: Real, outlook: Outlook, count: int) -> None:
        upper = enclosure(number(reached, Budget(self.budget.states // (4 * count), 3), POSITIVE), 6).upper
        if most := upper * outlook.ceiling:
            self.cuts.append(Cut(Bounds(fmpq(), most, self.reason), outlook.results))

    def _number(self, found: Real, unknown: Number, limits: Range, share: int = 1) -> Number:
        if not is_zero(unknown):
            found += given(Bounds(unknown.lower, unknown.upper, self.reason))  # type: ignore[union-attr]
        return number(found, Budget(self.budget.states // share, self.budget.digits), limits)

    def weight(self, result: Result) -> Real:
        return result.weight * self.integrator.integral(result.factors)

    @cached_property
    def mass(self) -> Number:
        if self._conserving:
            return fmpq(1)
        self.integrator.renew()
        return self._number(total(map(self.weight, self.results)), add(*(cut.most for cut in self.cuts)), self._limits)

    def at(self, point: Point) -> Number:
        """The weight of a point, or of a box: a point with intervals in place of reals."""
        self.integrator.renew()
        return self._number(self._matching(point, self.results), self._unknown(point), self._limits)

    def within(self, box: Point) -> Number:
        return self.at(box)

    def _matching(self, point: Point, results: list[Result]) -> Real:
        parts = []
        for result in results:
            if (pairs := conditions(result.point, point)) is not None:
                region = tidy(g for value, wanted in pairs for g in _guards(real(value), wanted))
                if region is not None:
                    parts.append(self.weight(result._replace(factors=times(result.factors, constant(ONE, region)))))
        return total(parts)

    def _unknown(self, point: Point) -> Number:
        if isinstance(point, Interval):
            lower, upper = (
                -INFINITY if point.lower is None else point.lower,
                INFINITY if point.upper is None else point.upper,
            )
        else:
            lower, upper = (fmpq(point),) * 2 if point.__class__ in (int, fmpq) else (-INFINITY, INFINITY)
        return add(*(cut.most for cut in self.cuts if cut.results.lower <= upper and cut.results.upper >= lower))

    @cached_property
    def _kinds(self) -> tuple[dict[Any, list[Result]], list[Result], list[Result]]:
        """The results that are rational points, by point; those proved to have no atom; and the others."""
        atoms: dict[Any, list[Result]] = {}
        diffuse, others = list[Result](), list[Result]()
        for result in self.results:
            reals = [leaf for leaf in leaves(result.point) if isinstance(leaf, Real)]
            if not reals:
                atoms.setdefault(result.point, []).append(result)
            else:
                (diffuse if any(map(is_atomless, reals)) else others).append(result)
        return atoms, diffuse, others

    @cached_property
    def distribution(self) -> Distribution:
        """The atoms at rational points. It is complete only if there is nothing else."""
        atoms, diffuse, others = self._kinds
        self.integrator.renew()
        outcomes = {
            point: self._number(
                total(map(self.weight, results)) + self._matching(point, others),
                self._unknown(point),
                self._limits,
                len(atoms),
            )
            for point, results in atoms.items()
        }
        rest = add(
            *(cut.most for cut in self.cuts), self._number(total(map(self.weight, others)), fmpq(), self._limits, 8)
        )
        if is_zero(rest) and all(sign(self.weight(result)) == 0 for result in diffuse):
            return Distribution(outcomes, self.mass)
        reason = self.reason if self.cuts else "the measure is not made of atoms at rational points"
        return Distribution(outcomes, self.mass, reason, Bounds(fmpq(), enclosure(rest, 6).upper, reason))

    @cached_property
    def irrational_atoms(self) -> dict[Real, Real]:
        found: dict[Real, Real] = {}
        for result in self._kinds[2]:
            if isinstance(result.point, Real) and not result.point.variables:
                found[result.point] = found.get(result.point, ZERO) + self.weight(result)
        return found

    @cached_property
    def density(self) -> Density | None:
        """Of the part of a real result that is not atoms; None if no closed form is found."""
        _, diffuse, others = self._kinds
        if (
            self.cuts
            or not all(isinstance(r.point, Real) for r in diffuse + others)
            or any(r.point.variables for r in others)
        ):
            return None
        self.integrator.renew()
        return density_of(self.integrator, [(r.factors, r.weight, r.point) for r in diffuse])

    def moment(self, order: int) -> Number:
        """Raises Undefined if the positive and the negative part are both infinite."""
        self.integrator.renew()
        signed, above, below = list[Real](), list[Real](), list[Real]()
        for result in self.results:
            try:
                parts = parts_of(self.integrator, result.factors, real(result.point), order)
            except Exhausted as stop:
                return Bounds(-INFINITY if order % 2 else fmpq(), INFINITY, str(stop))
            for side, part in zip((signed, above, below), parts, strict=True):
                side.append(part * result.weight)
        unknown = [multiply(cut.most, *[cut.results] * order) for cut in self.cuts]
        if order % 2 == 0:
            unknown = [Bounds(fmpq(), enclosure(n, 6).upper) for n in unknown]
        if not any(below):
            return self._number(total(signed + above), add(*unknown), self._moment_limits(order))
        positive, negative = (self._number(total(side), fmpq(), POSITIVE, 2) for side in (above, below))
        if positive == negative == INFINITY:
            raise Undefined(
                "the mean is undefined: the positive and the negative results both have an infinite integral"
            )
        rest = self._number(total(signed), add(*unknown), LINE, 2)
        found = add(positive, multiply(fmpq(-1), negative), rest)
        return Bounds(-INFINITY, INFINITY, "the mean is not proved to exist") if found == ANY_NUMBER else found

    def _moment_limits(self, order: int) -> Range:
        values, ranges = LINE if self.cuts else NOTHING, Ranges({})
        for result in self.results:
            values = values.hull(ranges.of(real(result.point)))
        return values.power(order).times(self._limits)

    @cached_property
    def _mean(self) -> Number:
        return quotient(self.moment(1), self.mass, self.budget)

    def mean(self) -> Number:
        return self._mean

    def variance(self) -> Number:
        try:
            mean = self.mean()
        except Undefined:
            raise Undefined("the variance is undefined, as the mean is") from None
        if mean in (INFINITY, -INFINITY):
            raise Undefined("the variance is undefined: the mean is infinite")
        found = not_negative(subtract(divide(self.moment(2), self.mass), multiply(mean, mean)))
        return quotient(found, fmpq(1), self.budget)


def quotient(a: Number, b: Number, budget: Budget) -> Number:
    """In the form that is shown: bounds as short decimals, and an expression with its common factors cancelled."""
    found: Any = divide(a, b)
    if isinstance(found, Bounds):
        return shortened(found, budget.digits)
    return (
        add(found.expand(power_exp=False).powsimp(combine="exp"))
        if hasattr(found, "expand") and found.count_ops() < 500
        else found
    )


def _guards(value: Real, wanted: Interval) -> Iterator[Guard]:
    lower, upper = wanted.lower, wanted.upper
    if lower is not None and lower == upper and is_generic(value - lower):
        yield guard(-ONE)
        return
    if lower is not None:
        yield guard(value - lower, strict=False)
    if upper is not None:
        yield guard(-value + upper, strict=False)
