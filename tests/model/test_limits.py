import pytest
from sympy import Min, Rational, oo, sqrt, symbols

from pcoh.algebra.numbers import to_sympy
from pcoh.model.analytic.limits import RAY, at_end

p, q = symbols("p q")
ROOT = sqrt(1 - 4 * q * (1 - q) * RAY)


@pytest.mark.parametrize(
    "series",
    [
        (1 - ROOT) / (2 * q),
        Min(q, Rational(1, 3)) * (1 - ROOT),
        1 - sqrt(1 - (1 - ROOT) * RAY),
        1 / ROOT,
        1 / (1 - 4 * q * (1 - q) * RAY),
        (1 - RAY + (1 - 2 * q) ** 2 * RAY) / (1 - 4 * q * (1 - q) * RAY**2),
        p * (1 - ROOT),
    ],
    ids=str,
)
def test_a_formula_by_cases_agrees_with_setting_the_parameter_first(series):
    found = to_sympy(at_end(series, converges=True))
    for value in Rational(1, 10), Rational(1, 2), Rational(3, 4):
        values = {q: value, p: Rational(1, 3)}
        wanted = to_sympy(at_end(series.subs(values), converges=True))
        assert found.subs(values) == wanted == oo or abs((found.subs(values) - wanted).evalf(40)) < 1e-30


def test_a_singularity_on_the_way_is_not_passed():
    assert at_end(1 - sqrt(1 - 2 * RAY), converges=True) is None
    assert at_end(1 / (1 - 2 * q * RAY)) is None
