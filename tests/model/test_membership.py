from fractions import Fraction
from itertools import combinations

import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Lambda, Max, Rational, sqrt, symbols

from pcoh.errors import PcohError
from pcoh.model import Bool, Kleisli, Morphism, Nat, One, Vector, der, extreme_points, generated, identity, promote
from pcoh.model.polytopes import dot, maximise, polar_vertices
from tests.model.strategies import Three, matrices, polynomials, spaces, vectors

t, f, u, p, n = symbols("t f u p n")
rows = st.tuples(*[st.sampled_from([fmpq(0), fmpq(1), fmpq(1, 2), fmpq(2, 3)])] * 3)
generators = st.lists(rows, min_size=1, max_size=5).filter(lambda g: all(map(any, zip(*g, strict=True))))


def on_bool(expression):
    return Kleisli.from_function(Bool, One, expression, {t: True, f: False})


@given(generators, rows)
def test_vertices_and_simplex_against_brute_force(found, vector):
    faces = [(g, 1) for g in found] + [(tuple(fmpq(i == j) for j in range(3)), 0) for i in range(3)]
    corners = set()
    for three in combinations(faces, 3):
        if (normals := fmpq_mat([list(g) for g, _ in three])).det():
            y = tuple(normals.solve(fmpq_mat([[c] for _, c in three])).entries())
            corners |= {y} if min(y) >= 0 and all(dot(g, y) <= 1 for g in found) else set()
    assert polar_vertices(found, 3) == sorted(corners)
    assert maximise(vector, found)[0] == max(dot(vector, y) for y in corners)


@settings(max_examples=12)
@given(generators)
def test_a_generated_space_is_its_bipolar(found):
    space = generated([0, 1, 2], found)
    polar = generated([0, 1, 2], extreme_points(space.dual))
    assert [v.entries for v in extreme_points(polar.dual)] == [v.entries for v in extreme_points(space)]
    assert all(Vector(space, list(g)).is_member() for g in found)


@settings(max_examples=25)
@given(st.data(), spaces, spaces, st.sampled_from(["__matmul__", "__add__", "__and__", "__rshift__", "par"]))
def test_the_norm_is_reached_by_the_witness(data, x, y, connective):
    space = getattr(x, connective)(y)
    vector = data.draw(vectors(space))
    assert bool(vector.is_member()) == (vector.norm <= 1)
    if norm := vector.norm:
        assert (vector * (1 / norm)).is_member()
        beyond = vector * (Rational(1001, 1000) / norm)
        witness = beyond.is_member().witness
        assert beyond.pairing(witness) > 1 and Vector(space.dual, witness.entries).norm <= 1


def test_tensor_and_par_differ():
    square = One & One
    diagonal = {"(inl(()), inl(()))": 1, "(inr(()), inr(()))": 1}
    assert Vector(square @ square, diagonal).norm == 1 and Vector((One + One) @ (One + One), diagonal).norm == 2
    assert Vector(Bool.par(Bool), {(True, True): 1, (False, False): 1}).norm == 2
    assert Vector(Bool.dual.par(Bool), {(True, True): 1, (False, False): 1}).norm == 1
    assert len(extreme_points(Bool >> Bool)) == 9
    assert Vector(Bool.dual, [p, 1 - p]).norm == Max(p, 1 - p)


@given(st.data(), spaces, spaces)
def test_a_matrix_is_a_morphism_when_it_keeps_the_extreme_points_inside(data, x, y):
    matrix = data.draw(matrices(x, y))
    verdict = matrix.is_morphism()
    assert bool(verdict) == all(matrix(v).norm <= 1 for v in extreme_points(x))
    assert verdict or (matrix(verdict.witness).norm > 1 and verdict.witness.norm <= 1)


@pytest.mark.parametrize(
    "expression",
    [4 * t * f, Rational(27, 4) * t**2 * f, (t + f) ** 5, t / (1 - f), 2 * t * f / (1 - t**2 - f**2), p * t + f],
)
def test_morphisms_of_bool(expression):
    assert on_bool(expression).is_morphism()


@pytest.mark.parametrize(
    "expression",
    [
        5 * t * f,
        4 * t * f + t**2,
        (Rational(27, 4) + Rational(1, 10**30)) * t**2 * f,
        2 * t / (1 - f),
        3 * sqrt(2) * t * f,
    ],
)
def test_series_that_are_not_morphisms_have_a_witness(expression):
    witness = on_bool(expression).is_morphism().witness
    assert witness.mass <= 1 and expression.subs({t: witness[True], f: witness[False]}) > 1


def test_outcomes_with_different_denominators():
    def check(left, right):
        return Kleisli.from_function(Bool, Bool, {True: left, False: right}, {t: True, f: False}).is_morphism()

    assert check(t / (2 - f), f / (2 - t)) and check(t / (1 - f) / 2, f / (1 - t) / 2)
    assert not check(t / (1 - f), f / (9 - t)) and not check(t / (1 - 2 * f) ** 2 / 1000, f / (2 - t))
    assert not check(t / (1 - t - f) ** 2 / 1000, 0)


def test_a_composite_of_morphisms_is_one():
    assert (on_bool(t / (1 - f)) >> Kleisli.from_function(One, One, 1 / (3 - t) ** 2, {t: ()})).is_morphism()


def test_a_sum_that_touches_one_at_an_irrational_point_is_settled():
    # The polynomial is 1 − (2t² − 1)²/8 on t + f = 1, written with non-negative coefficients.
    touching = ((t + f) ** 4 - (2 * t**2 - (t + f) ** 2) ** 2 / 8).expand()
    assert on_bool(touching).is_morphism()
    assert not on_bool(touching + t**4 / 10**40).is_morphism()


@given(polynomials(Bool, Bool))
def test_the_verdict_on_a_polynomial_agrees_with_its_values(series):
    verdict = series.is_morphism()
    grid = [series([Fraction(k, 12), Fraction(12 - k, 12)]).mass for k in range(13)]
    assert max(grid) <= 1 if verdict else series(verdict.witness).mass > 1


def test_other_finite_ground_types():
    def check(expression):
        return Kleisli.from_function(Three, One, expression, {t: 0, f: 1, u: 2}).is_morphism()

    assert check(27 * t * f * u) and check(Rational(29, 10) * (t * f + f * u + u * t)) and check((t + f + u) ** 3)
    assert not check(28 * t * f * u) and not check(Rational(31, 10) * (t * f + f * u + u * t))
    assert check(3 * (t * f + f * u + u * t)).holds is not False
    both = {t: "inl(true)", f: "inr(true)"}
    assert Kleisli.from_function(Bool & Bool, One, t * f, both).is_morphism()
    assert not Kleisli.from_function(Bool & Bool, One, t + f, both).is_morphism()


def test_vectors_of_function_spaces_and_exponentials():
    assert Vector(Bool.bang >> One, {"[true, false] -> ()": 4}).is_member()
    assert not Vector(Bool.bang >> (Bool.bang >> One), {"[true, false] -> [true, false] -> ()": 17}).is_member()
    assert not promote(Vector(Bool, [1, 1])).is_member().holds
    assert der(Nat).is_morphism() and Morphism(Nat, Nat, {(0, 10**9): 1}).is_morphism()


def test_parameters_irrationals_and_infinite_supports():
    assert Vector(Bool, [p, 1 - p]).is_member() and "p = " in Vector(Bool, [p, p]).is_member().reason
    assert (
        Vector(Bool, [sqrt(2) / 2, 1 - sqrt(2) / 2]).is_member() and not Vector(Bool, [sqrt(2) / 2, "3/10"]).is_member()
    )
    assert Vector(Nat, Lambda(n, 1 / 2 ** (n + 1))).is_member() and not Vector(Nat, Lambda(n, 1 / 2**n)).is_member()
    assert not (2 * identity(Nat)).is_morphism()
    with pytest.raises(PcohError, match="unknown"):
        bool(Morphism(Nat, Nat, lambda a, b: 1 + (a > 10**6) if a == b else 0).is_morphism())


def test_a_generated_space_must_cover_its_web():
    with pytest.raises(PcohError, match="0 at b"):
        generated(["a", "b"], [[1, 0]])
