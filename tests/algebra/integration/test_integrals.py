"""Each rule for exact integrals, against subdivision, which uses none of them."""

from fractions import Fraction

import pytest
from flint import arb, ctx

from pcoh.algebra.budget import Budget
from pcoh.algebra.integration.constants import number
from pcoh.algebra.integration.functions import HALF, INFINITE, PI, asin, atan, cos, erf, exp, log, sin, whole
from pcoh.algebra.integration.integrals import Integrator
from pcoh.algebra.integration.pieces import constant, guard
from pcoh.algebra.integration.ranges import POSITIVE, Ranges
from pcoh.algebra.integration.reals import EXPONENTIAL, NORMAL, ONE, UNIFORM, Law, variable
from pcoh.algebra.integration.subdivision import Subdivision
from pcoh.algebra.numbers import Bounds

U, V, W = (variable(index, UNIFORM) for index in range(3))
Y, Z = variable(3, NORMAL), variable(4, NORMAL)
E, G = variable(5, EXPONENTIAL), variable(6, Law("gamma", Fraction(5, 2)))
B = variable(7, Law("beta", Fraction(1, 3), Fraction(3, 4)))

# A weight, and what has to be positive.
CLOSED = {
    "polytope": (U * V + W, [1 - U - V, V + W - HALF]),
    "hyperbola": (U, [U * V - Fraction(1, 3)]),
    "disc off centre": (V, [U - U * U + V - V * V - Fraction(1, 4), U - Fraction(1, 4)]),
    "logarithms": (log(U) ** 2 * U + log(2 + U), []),
    "root of a logarithm": ((-log(U)) ** HALF, [U - HALF]),
    "partial fractions": (U / (1 + U) ** 2 / (2 + U), []),
    "quadratic with no root": (U**3 / (1 + U + U * U) ** 2, []),
    "quadratic with roots": (1 / (3 - U * U), []),
    "root of a quadratic": (U * U * (2 + U + U * U) ** HALF + (2 - U * U) ** Fraction(-3, 2), []),
    "root of a hyperbola": ((U * U + 4 * U + 1) ** -HALF, []),
    "inverse functions": (U * atan(U) + asin(U / 2) + erf(U), []),
    "waves": (sin(E) ** 2 * cos(2 * E + 1) ** 2 * E, []),
    "periods": (U, [sin(3 * PI * U) - Fraction(1, 3)]),
    "logistic": (1 / (1 + exp(2 * U)), []),
    "gaussian tail": (Z**4 * exp(Z), [Z - 1]),
    "gaussian pair": (exp(-(whole(Y - 2 * Z) ** 2)), [Y + Z - 1]),
    "orthant": (ONE, [Y, Y + 2 * Z]),
    "chi-square": (ONE, [2 - Y * Y - Z * Z]),
    "gaussian and erf": (1 + erf(Z + 1), []),
    "gammas": (G, [3 - G]),
    "fractional moment": (E ** Fraction(1, 3), []),
    "beta": (B ** Fraction(1, 5) * (2 - B), []),
    "pole outside": (U**-HALF, []),
    "product of signs": (Z * Z, [Z**3 - Z]),
}
DIVERGENT = {
    "pole": (1 / U, []),
    "growth": (exp(E), []),
    "gaussian pole": (1 / whole(Z - 1) ** 2, []),
    "negative factors": (-Y / Z, [-Y / Z]),
    "along an edge": (V / U, [V - U]),
}


def integral(weight, positive):
    return Integrator(Budget()).integral([constant(weight, frozenset(map(guard, positive)))])


@pytest.mark.parametrize("name", CLOSED)
def test_the_closed_form_lies_in_the_enclosure(name):
    weight, positive = CLOSED[name]
    exact = integral(weight, positive)
    assert not isinstance(number(exact, Budget(1)), Bounds)
    boxes = Subdivision(frozenset(map(guard, positive)), weight, POSITIVE, 8)
    while not boxes.is_tight and boxes.work < 50_000:
        boxes.refine(10_000)
    with ctx.workprec(200):
        value = Ranges({}).of(exact)
    assert boxes.bounds.lower <= value.upper and value.lower <= boxes.bounds.upper
    assert boxes.bounds.upper - boxes.bounds.lower < value.upper * (0.01 if len(boxes.axes) == 1 else 1.5)


@pytest.mark.parametrize("name", DIVERGENT)
def test_divergence_is_infinity(name):
    assert str(number(integral(*DIVERGENT[name]), Budget())) == "oo"


def test_divergence_on_a_null_set_is_nothing():
    assert not integral(INFINITE, [U - V, V - U])


def test_bounds_tighten_with_the_budget():
    positive = [2 - exp(U * V) - sin(U + V)]
    wide, narrow = (number(integral(ONE, positive), Budget(work)) for work in (10_000, 100_000))
    assert wide.lower <= narrow.lower < narrow.upper <= wide.upper
    assert narrow.width < wide.width / 4


def test_a_smooth_integral_gets_its_digits():
    found = number(integral(exp(sin(Z)), []), Budget())
    with ctx.workprec(200):
        # exp(sin z) = I₀(1) + 2 Σ (−1)ᵏ I₂ₖ(1) cos 2kz + odd terms, and E cos tZ = exp(−t²/2).
        terms = (arb(1).bessel_i(2 * k) * arb(-2 * k * k).exp() * (-1) ** k * (2 if k else 1) for k in range(12))
        assert found.lower < sum(terms) < found.upper
    assert found.width * 10**19 < 1
