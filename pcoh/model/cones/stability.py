"""Stable functions on the unit ball of a cone.

f is 0-non-decreasing if it is non-decreasing, and n-non-decreasing if moreover each x ↦ f(x + u) − f(x) is
(n − 1)-non-decreasing. So no difference of order up to n + 1 is negative. A stable function is continuous, and is
n-non-decreasing for every n.

>>> from sympy import symbols
>>> from pcoh.model import One
>>> s, t = symbols("s t")
>>> square, names = SpaceCone(One & One), {s: "inl(())", t: "inr(())"}
>>> is_stable(square, s * t / (2 - s), names).holds, is_non_decreasing(square, s + t - s * t, 0, names).holds
(True, True)
>>> is_stable(square, s + t - s * t, names)
no: from {} with the steps {inl(()): 1}, {inr(()): 1}, the terms that are subtracted make 2 and the others 1
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations, combinations_with_replacement, islice
from operator import add
from typing import Any

from flint import fmpq
lazy import sympy

from pcoh.algebra import numbers
from pcoh.algebra.budget import Exhausted
from pcoh.algebra.rational import RationalFunction, Symbol, Weight, quotient
from pcoh.errors import PcohError
from pcoh.model.cones.cones import Cone, MeasureCone, SpaceCone, at_most
from pcoh.model.cones.kernels import Kernel, Measure
from pcoh.model.cones.polygons import at, slope
from pcoh.model.entries import ONE, ZERO, as_number, as_weight
from pcoh.model.generators import Generators
from pcoh.model.inequalities import negative_at
from pcoh.model.kleisli import Kleisli
from pcoh.model.matrices import Vector
from pcoh.model.spaces import point_of, require_same
from pcoh.model.verdicts import Verdict
lazy from pcoh.model.analytic.expansion import positive_form

# The highest order of the differences that are tried when all orders are asked for, and how many are tried.
ORDER, TRIALS = 6, 400


@dataclass(frozen=True)
class Difference:
    """The witness: a point and some steps that stay in the unit ball, along which the difference is negative."""

    start: Any
    steps: tuple[Any, ...]


def is_stable(cone: Cone[Any], function: Any, variables: Mapping[Any, Any] | None = None) -> Verdict:
    return is_non_decreasing(cone, function, None, variables)


def is_non_decreasing(
    cone: Cone[Any], function: Any, n: int | None, variables: Mapping[Any, Any] | None = None
) -> Verdict:
    """Whether a function is n-non-decreasing, or with n = None stable.

    A SymPy expression comes with the points that its `variables` stand for; a rational one is decided by the signs of
    its derivatives. A Python function, to numbers, vectors or measures, can only be refuted.
    """
    if n is not None and n < 0:
        raise PcohError("n cannot be negative")
    if isinstance(function, Kernel) and isinstance(cone, MeasureCone):
        return Verdict(True, "it is linear and positive")
    if isinstance(function, Kleisli) and isinstance(cone, SpaceCone):
        require_same(cone.space, function.dom, "apply the function")
        if function.is_morphism().holds:
            return Verdict(True, "it is a power series with non-negative coefficients")
    formula = None
    if variables is not None and isinstance(cone, SpaceCone):
        formula = _Formula(cone, numbers.to_sympy(as_number(function)), variables)
        function = formula.value
    elif not callable(function) or hasattr(function, "free_symbols"):
        raise PcohError("give a Python function, or on the cone of a space an expression with its variables")
    highest = ORDER if n is None else n + 1
    with suppress(Exhausted):
        if formula is not None and formula.proves(n):
            return Verdict(True, f"no derivative{'' if n is None else f' of order up to {highest}'} is negative")
    for difference in islice(_trials(cone, min(highest, ORDER)), TRIALS):
        if (verdict := _refutation(cone, function, difference)) is not None:
            return verdict
    for difference in formula.suspects() if formula else ():
        if (verdict := _refutation(cone, function, difference)) is not None:
            return verdict
    return Verdict(None, "no negative difference was found, and none was ruled out")


def _trials(cone: Cone[Any], highest: int) -> Iterator[Difference]:
    directions = cone.directions()
    for order in range(1, highest + 1):
        for steps in combinations_with_replacement(directions, order):
            for scale in dict.fromkeys([ONE, fmpq(1, order), fmpq(1, 2 * order)]):
                for start in [cone.zero, *(direction * fmpq(1, 2) for direction in directions)]:
                    yield Difference(start, tuple(step * scale for step in steps))


def _refutation(cone: Cone[Any], function: Callable[[Any], Any], difference: Difference) -> Verdict | None:
    start, steps = difference.start, difference.steps
    if not at_most(as_number(cone.norm(reduce(add, steps, start))), ONE):
        return None
    sides: list[list[Any]] = [[], []]
    for k in range(len(steps) + 1):
        sides[(len(steps) - k) % 2] += [function(reduce(add, some, start)) for some in combinations(steps, k)]
    if isinstance(first := sides[0][0], Vector | Measure):
        target: Cone[Any] = SpaceCone(first.space) if isinstance(first, Vector) else MeasureCone()
        added, subtracted = (reduce(add, side) for side in sides)
        holds, show = target.leq(subtracted, added).holds, partial(str)
    else:
        added, subtracted = (numbers.add(*map(as_number, side)) for side in sides)
        holds, show = at_most(subtracted, added), partial(numbers.to_text)
    if holds is not False:
        return None
    where = f"from {start} with the steps {', '.join(map(str, steps))}"
    return Verdict(
        False,
        f"{where}, the terms that are subtracted make {show(subtracted)} and the others {show(added)}",
        difference,
    )


class _Formula:
    def __init__(self, cone: SpaceCone, expression: Any, variables: Mapping[Any, Any]) -> None:
        self.space = cone.space
        names = {sympy.Symbol(str(x)): point_of(self.space, a) for x, a in variables.items()}
        if not expression.free_symbols <= names.keys():
            raise PcohError(f"every symbol of {expression} must be among the variables")
        self.points = {Symbol(f"x{i}", "parameter"): a for i, a in enumerate(dict.fromkeys(names.values()))}
        self.symbols = {a: sympy.Symbol(x.name) for x, a in self.points.items()}
        self.expression = expression.xreplace({x: self.symbols[a] for x, a in names.items()})
        self.negative: tuple[Sequence[Symbol], dict[Any, Any]] | None = None

    def value(self, x: Vector) -> Any:
        value = self.expression.subs({symbol: x[a] for a, symbol in self.symbols.items()})
        if not value.is_real:
            raise PcohError(f"the function has no real value at {x}, which is in the unit ball")
        return value

    def proves(self, n: int | None) -> bool:
        """Looks for a negative derivative in the ball, which is the vectors below a face."""
        if not isinstance(f := as_weight(self.expression), RationalFunction):
            return f is not None
        generators = Generators()
        face = generators.convex(self.space, list(self.symbols))
        ball: dict[Symbol, Weight] = {x: RationalFunction.of(x) * face[a] for x, a in self.points.items()}
        bottom = quotient(f.symbols, f.denominator, f.denominator**0)
        if not (origin := at(bottom, dict.fromkeys(ball, ZERO))):
            return False
        if negative_at(at(bottom / origin, ball) - fmpq(1, 2**30), generators.simplices) is not None:
            return False
        if positive_form(self.expression, tuple(self.symbols.values())) is not None:
            return True
        polynomial = f.denominator.is_constant()
        highest = int(f.numerator.total_degree()) if polynomial else ORDER if n is None else n + 1
        for order in range(1, 1 + (highest if n is None else min(highest, n + 1))):
            for along in combinations_with_replacement(ball, order):
                where = negative_at(at(reduce(slope, along, f), ball), generators.simplices)
                if where is not None:
                    for simplex in [*generators.simplices, *([x] for x in ball)]:
                        rest = 1 - sum((where.get(x, ZERO) for x in simplex), ZERO)
                        where = dict.fromkeys(simplex, rest / (len(simplex) + 1)) | where
                    self.negative = along, {self.points[x]: at(value, where) for x, value in ball.items()}
                    return False
        return polynomial or n is not None

    def suspects(self) -> Iterator[Difference]:
        """Where a derivative is negative, so is the difference with small enough steps."""
        if self.negative is not None and len(self.negative[0]) <= 2 * ORDER:
            along, start = self.negative
            for k in range(2, 200, 4):
                steps = tuple(Vector(self.space, {self.points[x]: fmpq(1, 2**k)}) for x in along)
                yield Difference(Vector(self.space, start), steps)
