import pickle
from math import comb, prod

import pytest
from hypothesis import given, settings
from sympy import Lambda, LambertW, Poly, Rational, Symbol, exp, expand, log, oo, simplify, sqrt, symbols

from pcoh.algebra.numbers import Bounds, to_sympy
from pcoh.errors import PcohError
from pcoh.model import AtLeast, Bool, Kleisli, Morphism, Multiset, Nat, One, Top, Vector, bang, der, dig, promote
from pcoh.model.spaces import Real
from pcoh.proofs.laws import check_equation
from tests.model.strategies import Three, polynomials, vectors

t, f, q, n, x_true, x_false = symbols("t f q n x_true x_false")
HALF = Rational(1, 2)
few = settings(max_examples=10)


def on_bool(expression, cod=One):
    return Kleisli.from_function(Bool, cod, expression, {t: True, f: False})


def on_one(expression):
    return Kleisli.from_function(One, One, expression, {t: ()})


def doubling(asked=None):
    """λx. x + x, by its entries and rows alone."""

    def entry(m, b):
        if asked is not None:
            asked.append(m)
        return m.orderings() if len(m) == 2 and sum(m) == b else 0

    return Kleisli.from_entries(Nat, Nat, entry, row=lambda m: {sum(m): entry(m, sum(m))})


@settings(max_examples=25)
@given(polynomials(Bool, Bool), polynomials(Bool, One))
def test_composition_is_that_of_matrices_and_that_of_power_series(first, second):
    inner = first.closed_form()
    whole = second.closed_form()[()].xreplace({x_true: inner.get(True, 0), x_false: inner.get(False, 0)})
    series = Poly(whole, x_true, x_false)
    by_matrices = dig(Bool) >> bang(first.matrix) >> second.matrix
    for m in Bool.bang.web.up_to(4):
        wanted = series.coeff_monomial(x_true ** m.count(True) * x_false ** m.count(False))
        assert (first >> second)[m, ()] == by_matrices[m, ()] == wanted
    assert expand((first >> second).closed_form().get((), 0) - whole) == 0


@few
@given(polynomials(Three, Bool), polynomials(Bool, Bool), vectors(Three))
def test_a_morphism_is_its_function(first, second, x):
    assert (first >> second)(x) == second(dict(first(x).entries)) == second.matrix(promote(first(x)))
    assert first(x)[True] == sum(first[m, True] * prod(x[a] for a in m) for m in Three.bang.web.up_to(3))
    assert check_equation(Kleisli.identity(Three) >> first, Kleisli(der(Three)) >> first >> Kleisli.identity(Bool))


@settings(max_examples=6)
@given(polynomials(Bool & Bool, Bool, size=6), polynomials(Bool, Bool), polynomials(Bool, Bool))
def test_the_category_is_cartesian_closed(body, g, h):
    assert g.pair(h) >> Kleisli.projection(Bool, Bool, 1) == h
    assert body.curry().uncurry() == body
    by_entries = Kleisli(1 * body.curry().matrix)
    assert check_equation(by_entries.uncurry(), body, 6)
    assert check_equation(g >> body.curry(), ((g & Kleisli.identity(Bool)) >> body).curry(), 3)
    assert g.pair(h) >> body == (g >> body.curry()).pair(h) >> Kleisli.evaluation(Bool, Bool)


@few
@given(polynomials(Bool, One))
def test_derivatives(series):
    assert expand(series.derivative(True).closed_form().get((), 0) - series.closed_form()[()].diff(x_true)) == 0
    for m in Bool.bang.web.up_to(2):
        assert series.derivative(True)[m, ()] == (m.count(True) + 1) * series[m + Multiset([True]), ()]


def test_an_entry_on_an_infinite_web_costs_what_it_depends_on():
    asked = []
    twice = doubling(asked) >> doubling(asked)
    assert twice["[1, 1, 1, 1] -> 4"] == 1 and len(asked) < 15
    assert twice["[1, 2, 3, 1000000] -> 1000006"] == 24 and twice["[1, 1, 1] -> 3"] == 0


def test_a_constant_term_makes_the_sum_infinite_and_the_entry_says_so():
    shifted = Kleisli.from_entries(Nat, Nat, {"[] -> 0": HALF, "[1] -> 1": HALF})
    entry = (shifted >> doubling())["[1] -> 1"]
    assert isinstance(entry, Bounds) and HALF in entry
    assert "infinite sum" in entry.reason and entry.lower * 2 == 1


@pytest.mark.parametrize(
    "outer", [t / (2 - t), exp(t - 1), 1 - sqrt(1 - t), (1 - sqrt(1 - t)) / t, -log(1 - t / 2), 1 / (1 + sqrt(1 - t))]
)
@pytest.mark.parametrize("inner", [(t + t**2) / 2, (1 + t) / 3], ids=["no constant", "constant"])
def test_closed_forms_compose_as_sympy_expands_them(outer, inner):
    series = outer.subs(t, inner).series(t, 0, 3).removeO()
    for k in range(3):
        assert abs(((on_one(inner) >> on_one(outer))[[()] * k, ()] - series.coeff(t, k)).evalf(40)) < 1e-30


def test_a_coefficient_at_size_twenty():
    step = on_bool({True: t / (2 - f), False: f / (2 - t)}, Bool)
    both = (step >> step).closed_form()[True]
    wanted = both.series(x_true, 0, 4).removeO().coeff(x_true, 3).series(x_false, 0, 3).removeO().coeff(x_false, 2)
    assert (step >> step)[[True] * 3 + [False] * 2, True] == wanted
    entries = Kleisli.from_entries(Bool, Bool, lambda m, b: step[m, b] if len(m) <= 20 else 1 / 0)
    m = [True] * 17 + [False] * 3
    assert (entries >> entries)[m, True] == (step >> step)[m, True] > 0


def test_the_value_is_that_of_the_series_and_not_of_the_formula():
    fair = on_bool(2 * t * f / (1 - t**2 - f**2))
    assert fair[[True] * 5 + [False] * 7, ()] == 2 * comb(5, 2)
    assert fair([1, 0])[()] == 0 and fair(["1/3", "2/3"])[()] == 1 and fair([q, 1 - q])[()] == 1
    assert on_one(1 / (1 - 2 * t) ** 2)(["3/4"])[()] == oo == on_one(1 / (1 - t))([1])[()]
    assert on_one(1 - sqrt(1 - t))([1])[()] == 1 and on_one(1 - sqrt(1 - t)).derivative(())([1])[()] == oo
    assert isinstance(on_one(1 - sqrt(1 - t))([2])[()], Bounds)


def test_a_formula_that_is_zero_over_zero_at_the_origin():
    assert on_one((1 - sqrt(1 - 4 * t)) / (2 * t))[[()] * 20, ()] == comb(40, 20) // 21
    assert on_bool((sqrt(1 - f) - sqrt(1 - t)) / (t - f))["[true, false] -> ()"] == Rational(1, 16)


def test_tails_on_nat():
    zero, rest = symbols("x_0 x_ge1")
    retry = Kleisli.from_function(Nat, Nat, {7: rest / (1 - zero)})
    assert retry["[0, 0, 99] -> 7"] == 1 and retry["[3, 99] -> 7"] == 0
    assert retry(Vector(Nat, Lambda(n, 1 / 2 ** (n + 1)))) == {7: 1}
    assert retry.is_morphism()
    assert (retry >> Kleisli.from_function(Nat, One, t**2, {t: AtLeast(5)})).closed_form() == {
        (): rest**2 / (1 - zero) ** 2
    }


@pytest.mark.parametrize("expression", [t - f, t / (1 + f), 1 / t, sqrt(t), log(1 + t), t + 0.5, sqrt(t - 1)])
def test_what_is_not_a_non_negative_power_series_is_refused(expression):
    with pytest.raises(PcohError):
        on_bool(expression)


def test_least_fixpoints():
    assert on_one((1 + t**2) / 2).fixpoint()[()] == 1
    assert on_one((1 + 2 * t**2) / 3).fixpoint()[()] == HALF
    assert on_one(t).fixpoint()[()] == 0 and on_one(1 + t).fixpoint()[()] == oo
    assert simplify(on_one(1 / (3 - t)).fixpoint()[()] - (3 - sqrt(5)) / 2) == 0
    assert on_one(q + (1 - q) * t**2).fixpoint()[()].subs(q, Rational(1, 4)) == Rational(1, 3)
    poisson = on_one(exp(2 * t - 2)).fixpoint()[()]
    assert isinstance(poisson, Bounds) and -LambertW(-2 * exp(-2)) / 2 > to_sympy(poisson.lower) > 0.2031


def test_a_fixpoint_on_an_infinite_web():
    succ = Morphism(Nat, Nat, lambda a, b: int(b == a + 1), column=lambda b: {b - 1: 1} if b else {})
    geometric = HALF * (Kleisli.from_entries(Nat, Nat, {"[] -> 0": 1}) + Kleisli.linear(succ))
    assert geometric.fixpoint()[2000] == HALF**2001


def test_a_fixpoint_with_a_parameter():
    catalan = Kleisli.from_function(One & One, One, (t + f**2) / 2, {t: "inl(())", f: "inr(())"}).fix()
    assert catalan[[()] * 4, ()] == Rational(5, 128) and catalan([1])[()] == 1
    assert simplify(catalan.closed_form()[()] - 1 + sqrt(1 - Symbol("x_unit"))) == 0


def test_fixpoints_at_higher_types():
    functions = Bool.bang >> One
    rebuild = Kleisli.evaluation(Bool, One).pair(Kleisli.projection(functions, Bool, 1))
    names = {q: "inl(())", t: "inr(true)", f: "inr(false)"}
    step = rebuild >> Kleisli.from_function(One & Bool, One, 2 * t * f + (t**2 + f**2) * q, names)
    fair = step.curry().fixpoint()
    assert fair["[true, true, true, false, false, false] -> ()"] == 4
    constant = Kleisli.from_entries(Top, Bool, {"[] -> true": "1/3", "[] -> false": "2/3"})
    least = (Kleisli.projection(Top, functions, 1) >> step.curry()).fix()
    assert (least.pair(constant) >> Kleisli.evaluation(Bool, One))({}) == {(): 1}
    operator = Kleisli.evaluation(One, One).fix()
    assert operator["[[] -> (), [] -> (), [] -> (), [(), ()] -> (), [(), ()] -> ()] -> ()"] == 2


def test_expected_uses():
    walk = Kleisli.from_function(Nat, Nat, {0: (1 - sqrt(1 - 4 * q * (1 - q) * t**2)) / (2 * q)}, {t: 0})
    uses = walk.expected_uses({0: 1})
    for value in Rational(1, 10), Rational(2, 5):
        assert uses.subs(q, value) == 2 * (1 - value) / (1 - 2 * value)
    assert uses.subs(q, HALF) == oo and uses.subs(q, Rational(3, 4)) == 3
    assert on_bool(t / (1 - f)).expected_uses([q, 1 - q]) == 1 / q
    assert on_bool({True: t, False: f**3}, Bool).expected_uses([HALF, HALF], False) == 3
    with pytest.raises(PcohError, match="mass"):
        on_bool(t).expected_uses([0, 1])


def test_a_long_chain_is_not_deep_and_pickles():
    step = chain = on_one((1 + t) / 2)
    for _ in range(1500):
        chain >>= step
    assert pickle.loads(pickle.dumps(chain))[[()], ()] == HALF**1501


def test_a_morphism_shows_itself():
    series = Kleisli.from_function(Bool, One, t / (7 - f), {t: True, f: False}, name="<b>_")
    assert repr(series) == "<b>_ : Bool ⇒ 1" and r"\Rightarrow" in series._repr_latex_()
    assert "<b>_" not in series._repr_html_() and "49" in series._repr_html_()
    assert "Real" in Kleisli.identity(Real)._repr_html_()


def test_the_two_categories_are_not_mixed_silently():
    with pytest.raises(PcohError, match="across categories"):
        on_bool(t) >> der(One)
    with pytest.raises(PcohError, match="cannot compose: 1 is not Bool"):
        on_bool(t) >> on_bool(t)
