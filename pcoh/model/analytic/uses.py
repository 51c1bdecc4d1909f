"""How often a morphism uses its argument. In φ(z) = Σ_b f(z·x)_b, the power of z counts the uses."""

from collections.abc import Sequence

from pcoh.algebra import numbers
from pcoh.algebra.numbers import INFINITY, Bounds, Number
from pcoh.algebra.rational import RationalFunction, Symbol
from pcoh.errors import PcohError
from pcoh.model.analytic.actions import Action
from pcoh.model.analytic.jets import combined
from pcoh.model.analytic.limits import RAY, at_end, limit
from pcoh.model.analytic.series import Ring, Scope, Series
from pcoh.model.analytic.views import jet_of
from pcoh.model.cells import Cells
from pcoh.model.entries import ONE, ZERO
from pcoh.model.points import Point
from pcoh.trampoline import run


def expected_uses(action: Action, x: Cells, outcomes: Sequence[Point] | None, converges: bool) -> Number:
    """φ′(1)/φ(1): a limit of the closed form of φ if there is one, and otherwise read off φ(1 + ε) with ε² = 0."""

    def phi(ring: Ring, z: Series, scope: Scope) -> Series:
        value = action.on(combined(action.dom, [(z, jet_of(ring, x))], ring, scope))
        return ring.add(run(value.entries()).values() if outcomes is None else (run(value.at(b)) for b in outcomes))

    z = RationalFunction.of(Symbol("·z", "indeterminate"))
    (closed,) = (ring := Ring()).solve([phi(ring, {0: z}, frozenset()).get(0, ZERO)])
    if not isinstance(closed, Bounds):
        formula = numbers.to_sympy(closed).subs(numbers.to_sympy(z), RAY)
        if (mass := at_end(formula, (), converges)) is not None:
            _require_finite(mass)
            if (ratio := limit(RAY * formula.diff(RAY) / formula)) is not None:
                return ratio
    step = (ring := Ring()).variable(1)
    series = phi(ring, {0: ONE, step.power(1): ONE}, frozenset([step]))
    mass, slope = ring.solve([series.get(0, ZERO), series.get(step.power(1), ZERO)])
    _require_finite(mass)
    return numbers.divide(slope, mass)


def _require_finite(mass: Number) -> None:
    if numbers.is_zero(mass) or mass == INFINITY:
        raise PcohError(f"there is no expected number of uses: the mass on this argument is {mass}")
