"""Enclosing an integral by cutting the sample space into boxes, the most uncertain first.

A box contributes its mass times the range of the integrand. Where all guards are decided and the integrand is
analytic, a Gauss–Legendre rule does better: with n nodes on [−1, 1] its error is at most 64M / (15(ρ − 1)ρ²ⁿ⁻¹) if the
integrand is bounded by M on the ellipse with foci ±1 and semi-axes that sum to ρ. The errors of the axes add up.
"""

import heapq
import math
from dataclasses import dataclass
from functools import cache
from itertools import count, product

from flint import acb, arb, ctx, fmpq

from pcoh.algebra.budget import progress
from pcoh.algebra.integration.balls import ball
from pcoh.algebra.integration.functions import density, factored
from pcoh.algebra.integration.masses import Tails, mass
from pcoh.algebra.integration.pieces import Guard, Region, in_order, variables_of
from pcoh.algebra.integration.ranges import LINE, NIL, NOTHING, POSITIVE, UNIT, Range, Ranges, support
from pcoh.algebra.integration.reals import Atom, Real
from pcoh.algebra.integration.work import allowance, spend

# Nodes on each axis, by the number of axes.
_NODES = {1: 24, 2: 12, 3: 7, 4: 5, 5: 3, 6: 3, 7: 2, 8: 2}
_ELLIPSES = (fmpq(8), fmpq(5, 2))
_UNLIMITED = 1 << 62


@dataclass(slots=True)
class _Box:
    ends: tuple[Range, ...]
    cuts: tuple[int, ...]
    guards: list[tuple[Guard, Real]]  # those not yet decided, each with the form in which it is evaluated
    value: Range = NOTHING
    axis: int = 0  # the next to cut
    error: arb | None = None  # of a quadrature whose sum is still to be taken


@cache
def _rule(nodes: int, bits: int) -> list[tuple[arb, arb]]:
    with ctx.workprec(bits):
        return [arb.legendre_p_root(nodes, k, weight=True) for k in range(nodes)]


class Subdivision:
    """The integral of a weight over a region, against the laws. The weight is known to lie within `limits`."""

    def __init__(self, region: Region, weight: Real, limits: Range, digits: int) -> None:
        self.axes = sorted(variables_of([(region, weight)]))
        self.weight, self.limits, self.digits = factored(weight), limits, digits
        self.integrand = math.prod(map(density, self.axes), start=self.weight)
        self.size = 4 + len(list(self.integrand.nested())) + len(self.integrand.terms)
        self.bits = 4 * digits + 64
        self.work = 0
        self._settled, self._ticket = NOTHING, count()
        self._heap: list[tuple[arb, int, _Box]] = []
        self.bounds = LINE
        with ctx.workprec(self.bits), allowance(_UNLIMITED):
            self._add(
                _Box(
                    tuple(map(support, self.axes)),
                    (0,) * len(self.axes),
                    [(g, factored(g.real)) for g in in_order(region)],
                )
            )
            self._total()

    @property
    def is_tight(self) -> bool:
        lower, upper = self.bounds
        with ctx.workprec(self.bits):
            return not self._heap or bool(
                self.bounds.is_bounded and (upper - lower) * 10**self.digits <= self.bounds.magnitude
            )

    def refine(self, work: int) -> None:
        with ctx.workprec(self.bits), allowance(_UNLIMITED) as meter:
            while self._heap and meter.spent < work:
                box = heapq.heappop(self._heap)[2]
                for half in _halves(box.ends[box.axis]):
                    ends = (*box.ends[: box.axis], half, *box.ends[box.axis + 1 :])
                    self._add(_Box(ends, tuple(n + (i == box.axis) for i, n in enumerate(box.cuts)), box.guards))
            self._total()
        self.work += meter.spent
        progress.get()("subdividing", self.work)

    def _total(self) -> None:
        total = self._settled
        for _, _, box in self._heap:
            if box.error is not None:
                box.value = Range.of(self._quadrature(box) + arb(0, box.error)).clipped(box.value)
                box.error = None
            total = total.plus(box.value)
        self.bounds = total.clipped(self.bounds)

    def _add(self, box: _Box) -> None:
        spend(12)
        ends = dict(zip(self.axes, box.ends, strict=True))
        ranges, undecided = Ranges(ends), []
        for guard, form in box.guards:
            truth = guard.truth(ranges.of(form))
            if truth is False:
                return
            if truth is None:
                undecided.append((guard, form))
        box.guards = undecided
        measure = Range(UNIT, UNIT)
        for x, interval in ends.items():
            measure = measure.times(mass(x.law, interval))
        values = ranges.of(self.weight).clipped(self.limits)
        box.value = measure.times(values.hull(NOTHING) if undecided else values)
        if not box.value.is_bounded:
            size = Tails(ends).integral(self.weight)
            box.value = box.value.clipped(Range(-size, size))
        width = box.value.upper - box.value.lower if box.value.is_bounded else None
        box.axis = self._axis(box, values)
        if not undecided and len(self.axes) in _NODES and all(interval.is_bounded for interval in box.ends):
            width = self._estimate(box, width)
        if width is None:
            # An unbounded box may stay so for ever, and must not starve the others.
            floor = min(abs(box.value.lower), abs(box.value.upper))
            width = (measure.upper * 2**40 + (floor if floor.is_finite() else 0)).upper()
        if width > 0 and self.axes and (not undecided or box.value != NOTHING):
            heapq.heappush(self._heap, (-width.mid(), next(self._ticket), box))
        else:
            self._settled = self._settled.plus(box.value)

    def _axis(self, box: _Box, values: Range) -> int:
        """The axis that has been cut least, among those that matter; an unbounded one gets more turns."""
        steady = values.is_bounded and (values.upper - values.lower) * 2 <= values.magnitude
        relevant = frozenset().union(*(g.real.variables for g, _ in box.guards))
        if not (relevant and steady):
            relevant |= self.weight.variables
        turns = [
            (x not in relevant, n if ends.is_bounded else n // 4 - 1, i)
            for i, (x, ends, n) in enumerate(zip(self.axes, box.ends, box.cuts, strict=True))
        ]
        return min(turns, default=(False, 0, 0))[2]

    def _estimate(self, box: _Box, width: arb | None) -> arb | None:
        """Turns to quadrature if its error is much smaller than `width`, and gives the smaller."""
        nodes, point = _NODES[len(self.axes)], {x: acb(ends.ball) for x, ends in zip(self.axes, box.ends, strict=True)}
        volume, errors = math.prod((upper - lower for lower, upper in box.ends), start=UNIT), []
        for x, (lower, upper) in zip(self.axes, box.ends, strict=True):
            found = []
            for rho in _ELLIPSES:
                spend(self.size)
                along, across = ((upper - lower) * (rho + side / rho) / 4 for side in (1, -1))
                ellipse = acb((lower + upper) / 2 + arb(0, along.upper()), arb(0, across.upper()))
                height = abs(ball(self.integrand, {**point, x: ellipse}))
                if height.is_finite():
                    found.append((height * volume * 32 / (15 * (rho - 1) * rho ** (2 * nodes - 1))).upper())
            if not found:
                if self._is_edge(box, x):
                    box.axis = self.axes.index(x)
                return width
            errors.append(min(found))
        error = sum(errors, NIL).upper()
        if width is not None and not error * 2 ** (2 + len(self.axes)) < width:
            return width
        spend(nodes ** len(self.axes) * self.size * 2 // 3)
        box.error, box.axis = error, errors.index(max(errors))
        return 2 * error

    def _is_edge(self, box: _Box, x: Atom) -> bool:
        """Whether the integrand is singular at an end of this axis, so that cutting the others would not help."""
        point = {v: (ends.lower + ends.upper) / 2 for v, ends in zip(self.axes, box.ends, strict=True)}
        ends, limits = box.ends[self.axes.index(x)], support(x)
        spend(self.size)
        return box.cuts[self.axes.index(x)] < 8 * min(box.cuts) + 8 and any(
            end == limit and not ball(self.integrand, {**point, x: acb(end + arb(0, 2.0**-80))}).is_finite()
            for end, limit in zip(ends, limits, strict=True)
        )

    def _quadrature(self, box: _Box) -> arb:
        rule = _rule(_NODES[len(self.axes)], self.bits)
        grids = [
            [((lower + upper + (upper - lower) * node) / 2, (upper - lower) * weight / 2) for node, weight in rule]
            for lower, upper in box.ends
        ]
        total = NIL
        for corner in product(*grids):
            value = ball(self.integrand, {x: node for x, (node, _) in zip(self.axes, corner, strict=True)})
            for _, weight in corner:
                value *= weight
            total += value
        return total


def _halves(ends: Range) -> tuple[Range, Range]:
    lower, upper = ends
    if ends.is_bounded:
        middle = ((lower + upper) / 2).mid()
    elif lower.is_finite():
        middle = (lower + 1 + lower / 2).floor().mid()
    else:
        middle = (upper - 1 + upper / 2).ceil().mid() if upper.is_finite() else NIL
    return Range(lower, middle), Range(middle, upper)


def weight_limits(weight: Real, signed: bool) -> Range:
    """What is known of a weight, and so of its averages."""
    return Ranges({}).of(weight).clipped(LINE if signed else POSITIVE)
