"""The normal form, ranges and derivatives, against plain evaluation in balls."""

from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from pcoh.algebra.budget import Exhausted
from pcoh.algebra.integration import functions as f
from pcoh.algebra.integration.balls import ball, is_generic, sign
from pcoh.algebra.integration.ranges import Range, Ranges
from pcoh.algebra.integration.reals import DEEPEST, NORMAL, UNIFORM, real, variable

U, Z = variable(0, UNIFORM), variable(1, NORMAL)
AXES = U.atoms[0], Z.atoms[0]
# Each is an operation on expressions, and the same on balls.
UNARY = [
    (lambda x: f.exp(f.sin(x)), lambda x: x.sin().exp()),
    (lambda x: f.exp(-x * x), lambda x: (-x * x).exp()),
    (lambda x: f.log(2 + 6 * x * x), lambda x: (2 + 6 * x * x).log()),
    (lambda x: (3 + 12 * x * x) ** Fraction(-3, 2), lambda x: (3 + 12 * x * x) ** fmpq(-3, 2)),
    (lambda x: f.cos(x + f.PI / 3), lambda x: (x + arb.pi() / 3).cos()),
    (lambda x: f.whole(x - 1) ** 3, lambda x: (x - 1) * (x - 1) * (x - 1)),
    (f.erf, arb.erf),
    (f.atan, arb.atan),
]
BINARY = [lambda x, y: x + y, lambda x, y: x - y, lambda x, y: x * y, lambda x, y: x / (2 + y * y)]
TREES = st.recursive(
    st.sampled_from(["u", "z", fmpq(1, 3), fmpq(-2)]),
    lambda inner: st.tuples(st.sampled_from(UNARY), inner) | st.tuples(st.sampled_from(BINARY), inner, inner),
    max_leaves=4,
)
POINTS = st.tuples(st.integers(1, 63), st.integers(-200, 200)).map(lambda p: tuple(arb(n) / 64 for n in p))


def built(tree, u, z, side=0):
    if not isinstance(tree, tuple):
        return {"u": u, "z": z}[tree] if isinstance(tree, str) else (real, arb)[side](tree)
    parts = [built(part, u, z, side) for part in tree[1:]]
    return tree[0][side](*parts) if len(parts) == 1 else tree[0](*parts)


@settings(max_examples=120)
@given(TREES, POINTS)
def test_every_form_has_the_same_value(tree, point):
    x, at = built(tree, U, Z), dict(zip(AXES, point, strict=True))
    with ctx.workprec(200):
        wanted = built(tree, *point, side=1)
        for form in x, f.expand(x), f.simplified(x), f.factored(x):
            found = ball(form, at)
            assert found.is_finite() and found.overlaps(wanted)
        constant = f.substitute(x, {a: real(value.fmpq()) for a, value in at.items()})
        assert ball(constant, {}).overlaps(wanted)


@settings(max_examples=120)
@given(TREES, POINTS, st.sampled_from([0.0, 0.015625, 3.0, float("inf")]))
def test_a_range_holds_the_values_in_its_box(tree, point, reach):
    x, (u, z) = built(tree, U, Z), point
    box = {AXES[0]: Range(u, arb(1)), AXES[1]: Range(arb(float(z) - reach), arb(float(z) + reach / 2))}
    wanted = built(tree, *point, side=1)
    for form in x, f.factored(x):
        lower, upper = Ranges(box).of(form)
        assert not wanted < lower and not wanted > upper


@given(TREES, POINTS)
def test_a_derivative_is_the_slope(tree, point):
    (u, z), step = point, arb(2) ** -100
    with ctx.workprec(400):
        slope = (built(tree, u, z + step, side=1) - built(tree, u, z, side=1)) / step
        found = ball(f.derivative(built(tree, U, Z), AXES[1]), dict(zip(AXES, point, strict=True)))
        assert abs(found - slope) < 1e-15 * (1 + abs(slope))


def test_a_hidden_zero_is_not_taken_for_a_null_set():
    assert not is_generic((Z * Z) ** f.HALF - Z)
    assert not is_generic(f.sin(Z) ** 2 + f.cos(Z) ** 2 - 1)
    assert is_generic(f.log(U) * f.cos(Z) - 1)


def test_signs_of_constants():
    close = f.exp(f.PI * real(163) ** f.HALF) - 262537412640768744
    assert (sign(close), sign(f.log(real(6)) - f.log(real(2)) - f.log(real(3)))) == (-1, 0)
    assert sign(f.sin(real(1)) ** 2 + f.cos(real(1)) ** 2 - 1) is None


def test_nesting_has_a_limit():
    x = U
    with pytest.raises(Exhausted, match="nested"):
        for _ in range(DEEPEST + 1):
            x = f.sin(x)
