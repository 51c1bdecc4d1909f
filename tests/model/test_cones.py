import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Max, Min, Piecewise, Rational, sin, sqrt, symbols

from pcoh.errors import PcohError
from pcoh.model import Bool, Kernel, Measure, MeasureCone, Nat, One, SpaceCone, is_non_decreasing, is_stable
from tests.model.strategies import polynomials, vectors

r, s, t = symbols("r s t")
HALF = Rational(1, 2)
SQUARE, NAMES = SpaceCone(One & One), {s: "inl(())", t: "inr(())"}


def on(condition, value=1):
    return Piecewise((value, condition), (0, True))


KERNELS = [
    Kernel.identity(),
    Kernel(r, {1 - r: HALF, 0: on(r <= 0, HALF)}),
    Kernel(r, {2 * r: on(r > HALF)}, (t, on((t >= 0) & (t <= 1) & (r <= HALF), 2 * t))),
    Kernel(r, density=(t, Max(0, 1 - Abs(t - r)))),
    Kernel(r, density=(t, on((t >= 0) & (t <= r) & (r <= 1)))),
]
MEASURES = [
    Measure.dirac(0),
    Measure.dirac(HALF),
    Measure.uniform(-1, 1),
    Measure({1: HALF}, (t, on(Abs(t) < 1, t**2))),
]
kernels, measures = st.sampled_from(KERNELS), st.sampled_from(MEASURES)


@settings(max_examples=5)
@given(kernels, kernels, measures, measures)
def test_kernels_compose_and_are_linear(k, other, m, n):
    assert (k >> other)(m) == other(k(m))
    assert k(m + 2 * n) == k(m) + 2 * k(n)
    assert k.is_substochastic() and k(m).mass <= m.mass


def test_a_boundary_counts_for_an_atom():
    assert KERNELS[1](0).mass == 1 and KERNELS[1]("1/1000").mass == HALF
    assert Kernel(r, {0: on(r <= 0), 1: on(r >= 0)}).is_substochastic().witness == 0


def test_metropolis_hastings_leaves_its_target_invariant():
    def target(x):
        return Piecewise((3 * HALF, x < HALF), (HALF, True))

    inside = (t >= 0) & (t <= 1)
    accepted = on(inside, Piecewise((Rational(1, 3), (r < HALF) & (t >= HALF)), (1, True)))
    step = Kernel(r, {r: on(r < HALF, Rational(1, 3))}, (t, accepted))
    stationary = Measure(density=(t, on(inside, target(t))))
    assert step(stationary) == stationary != step(Measure.uniform(0, 1))
    assert pickle.loads(pickle.dumps(step))(0)["0..1/2"] == Rational(5, 6)


@pytest.mark.parametrize("density", [1, on((t > 0) & (t < 1), t - r), on((t > 0) & (t < 1), sin(t)), on(t * t < 1), s])
def test_a_density_outside_the_class_is_refused(density):
    with pytest.raises(PcohError):
        Kernel(r, density=(t, density))


@given(measures, measures)
def test_the_cone_of_measures(m, n):
    cone = MeasureCone()
    assert cone.leq(m, m + n) and cone.norm(m + n) == cone.norm(m) + cone.norm(n)
    witness = cone.leq(m + n, m).witness
    assert (m + n)[witness] > m[witness]


@given(vectors(Bool & One), vectors(Bool & One))
def test_the_cone_of_a_space(x, y):
    cone = SpaceCone(Bool & One)
    assert cone.norm(x) <= cone.norm(x + y) <= cone.norm(x) + cone.norm(y) and cone.norm(3 * x) == 3 * cone.norm(x)
    assert cone.leq(x, x + y) and bool(cone.leq(x + y, x)) == (y == cone.zero)


def test_an_order_between_infinite_vectors_is_not_guessed():
    assert SpaceCone(Nat).leq(lambda n: n > 10**6, {}).holds is None


def test_weak_parallel_or_is_monotone_and_not_stable():
    def weak_or(x):
        a, b = x["inl(())"], x["inr(())"]
        return a + b - a * b

    assert is_non_decreasing(SQUARE, s + t - s * t, 0, NAMES)
    for verdict in is_non_decreasing(SQUARE, s + t - s * t, 1, NAMES), is_stable(SQUARE, weak_or):
        x, (u, v) = verdict.witness.start, verdict.witness.steps
        assert weak_or(x + u + v) + weak_or(x) < weak_or(x + u) + weak_or(x + v) and (x + u + v).norm <= 1


def test_each_order_is_a_new_condition():
    cubic = s + s**2 - s**3 / 1000
    assert is_non_decreasing(SQUARE, cubic, 1, NAMES) and len(is_stable(SQUARE, cubic, NAMES).witness.steps) == 3
    assert not is_non_decreasing(SQUARE, (s - Rational(1, 3)) ** 3 + 1 - s / 10**6, 0, NAMES)
    assert not is_stable(SQUARE, sqrt(s), NAMES) and not is_stable(SQUARE, Min(s, t), NAMES)


@settings(max_examples=10)
@given(polynomials(Bool, One))
def test_power_series_are_stable(series):
    assert is_stable(SpaceCone(Bool), series.closed_form()[()], {"x_true": True, "x_false": False})


def test_functions_of_measures():
    assert is_stable(MeasureCone(), KERNELS[3])
    assert not is_stable(MeasureCone(), lambda m: m[0] + m[1] - m[0] * m[1])
    assert is_non_decreasing(MeasureCone(), lambda m: m * m.mass, 1).holds is None
