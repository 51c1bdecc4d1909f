import pickle
from fractions import Fraction

import pytest
from sympy import Eq, Rational, Symbol, sqrt

import pcoh

PROGRAMS = ["coin + coin", r"fix (\t. if flip then () else (t; t; t))", r"fix (\g. ifz coin then 0 else succ g)"]


def test_the_interface_as_it_is_advertised():
    assert pcoh.denote(PROGRAMS[1]).mass == sqrt(5) / 2 - Rational(1, 2)
    double = pcoh.denote(r"\x: nat. x + x")
    assert double["[1, 2] -> 3"] == 2
    assert double({0: Fraction(1, 2), 1: Fraction(1, 2)})[1] == Rational(1, 2)
    assert (double.morphism >> double.morphism)["[1, 1, 1, 1] -> 4"] == 1


@pytest.mark.parametrize("make", [pcoh.denote, pcoh.prob, pcoh.adequacy, lambda text: pcoh.run(text, 10, steps=100)])
@pytest.mark.parametrize("text", PROGRAMS[:2])
def test_results_are_immutable_and_survive_pickling(make, text):
    result = make(text)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    with pytest.raises(AttributeError):
        result.mass = 2


def test_a_pickled_result_still_answers_new_questions():
    assert pickle.loads(pickle.dumps(pcoh.denote(PROGRAMS[2])))[100] == Rational(1, 2**101)
    applied = pcoh.denote(r"\(x: nat) (y: nat). x + y")("coin")
    assert pickle.loads(pickle.dumps(applied))["[1] -> 2"] == Rational(1, 2)
    assert pickle.loads(pickle.dumps(applied.morphism))["[1] -> 2"] == Rational(1, 2)


def test_true_is_not_the_point_one():
    with pytest.raises(pcoh.PcohError, match="not a point"):
        pcoh.denote("coin")[True]


def test_a_result_cannot_be_iterated_for_ever():
    with pytest.raises(TypeError):
        list(pcoh.denote("coin"))


@pytest.mark.parametrize("value", ["0.1", "1/10", "1e-1", 0.1, Fraction(1, 10), Rational(1, 10)])
def test_a_setting_is_read_as_it_is_written(value):
    assert pcoh.denote("param p\nflip(p)", set={"p": value})[True] == Rational(1, 10)


def test_a_long_result_is_abridged_in_repr_and_says_so():
    result = pcoh.denote("rand 500")
    assert "the first 20 of 500" in repr(result)
    assert len(str(result).splitlines()) == 502


def test_equations_are_named_after_the_source():
    t = Symbol("⟦t⟧[()]")
    assert pcoh.denote(PROGRAMS[1]).equations.to_sympy() == [Eq(t, t**3 / 2 + Rational(1, 2))]


def test_one_step():
    assert [(str(term), p) for term, p in pcoh.step("succ coin")] == [
        (str(pcoh.parse(f"(succ {n} : nat)")), Rational(1, 2)) for n in (0, 1)
    ]


def test_runs_that_never_end_get_fewer_steps_each():
    runs = pcoh.run(r"fix (\loop. coin; loop)", 9)
    assert runs.cut == 9
    assert "cut after 1,000 steps or more" in str(runs)


def test_a_parameter_called_z_is_not_taken_for_the_variable_of_a_generating_function():
    p, z = Symbol("p"), Symbol("z")
    assert pcoh.denote("param p\ncoin(p)").generating_function == p + (1 - p) * z
    assert pcoh.denote("param z\ncoin(z)").generating_function is None
    assert pcoh.denote(r"\x: bool. if x then 0 else 1")({True: z, False: 1 - z}).generating_function is None


def test_the_mean_of_a_nat_is_not_negative_even_if_no_outcome_is_found():
    text = "def f n m = if n = 1000 then m else f (n + coin) (m * 2 + coin)\ndef main = f 0 0"
    assert pcoh.denote(text, language="cbv", budget=500).mean.lower == 0


def test_what_is_left_has_no_more_digits_than_were_asked_for():
    text = "def f n = if flip(1 / n) then f (n + 1) else f (n * n)\ndef main = if flip(1e-300) then 0 else f 2"
    rows = str(pcoh.denote(text, budget=2000)).splitlines()
    assert [row.split("  ")[-1] for row in rows if "other results" in row or "not return" in row] == ["[0, 1]"] * 2
